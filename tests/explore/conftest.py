import json
import os
import random
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.client import HTTPConnection
from urllib.parse import parse_qs, urlencode, urlsplit

import polars as pl
import psutil
import pytest
from filelock import FileLock
lazy from playwright.sync_api import expect, sync_playwright

import idiomine
from idiomine.explore.server import WebUIServer
from idiomine.explore.workspace import Workspace
from idiomine.io.checksums import compute_content_checksum
from idiomine.io.run_directory import read_manifest, write_manifest
from idiomine.lexicon.marks_cells import group_cells
from idiomine.lexicon.marks_sheet import MarkSheet

SYSTEM_CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
TIMEOUT_MILLISECONDS = 120_000  # the first response may wait for Numba to compile

INSERTED_SENTENCES = [
    *["They cut the red tape at last."] * 2,
    "The Red Tape & <img src=x onerror=window.ran=1> went on.",
    "He lost his temper again, and she loses her temper too.",
    "He lost his temper there.",
    "It was red, (tape) was not.",
    "They took the cost into account. We take part in it, and they took off.",
]


def write_corpus(path):
    """Write documents of synthetic words, each with one of INSERTED_SENTENCES."""
    rng = random.Random(1)
    words = [f"{onset}{vowel}{coda}x" for onset in "bdfg" for vowel in "aeiou" for coda in "klmnp"]
    words = ["the", "of", "and", "a", "in", *words]
    weights = [1 / rank for rank in range(3, len(words) + 3)]
    documents = []
    for _ in range(200):
        sentences = [" ".join(rng.choices(words, weights, k=12)).capitalize() + "." for _ in range(25)]
        sentences.insert(rng.randrange(25), rng.choice(INSERTED_SENTENCES))
        documents.append(" ".join(sentences))
    path.write_text("\n\n".join(documents), encoding="utf-8")


def replace_flags(run_directory):
    """Flag names and long rows. The unithood model would flag nearly every row of a synthetic corpus."""
    manifest, path = read_manifest(run_directory), run_directory / "lexicon.parquet"
    flag = pl.when(category="name").then(pl.lit("name")).when(pl.col("length") > 3).then(pl.lit("fragment"))
    pl.read_parquet(path.read_bytes()).with_columns(flag=flag).write_parquet(path)
    manifest["checksums"][path.name] = compute_content_checksum(path.read_bytes())
    write_manifest(run_directory, manifest)


@pytest.fixture(scope="session")
def shared_directory(tmp_path_factory):
    """A directory with `corpus.txt` and one run of it for each method. All xdist workers share it."""
    base_directory = tmp_path_factory.getbasetemp()
    is_xdist_worker = base_directory.name.startswith("popen-gw")
    directory = (base_directory.parent if is_xdist_worker else base_directory) / "explore"
    with FileLock(f"{directory}.lock"):
        if not (directory / "paper" / "lexicon.parquet").exists():
            directory.mkdir(exist_ok=True)
            write_corpus(directory / "corpus.txt")
            for method in ("fast", "paper"):
                idiomine.mine(directory / "corpus.txt", directory / method, lang="en", method=method, workers=1)
            replace_flags(directory / "fast")
    return directory


@pytest.fixture
def corpus_text(shared_directory):
    return (shared_directory / "corpus.txt").read_text(encoding="utf-8")


@pytest.fixture
def method():
    return "fast"


@pytest.fixture
def run_directory(shared_directory, method, tmp_path):
    return shutil.copytree(shared_directory / method, tmp_path / "run")


@pytest.fixture(autouse=True)
def user_directory(tmp_path, monkeypatch):
    """Keep the token's secret and the decisions on built-in lists out of the user's real directory."""
    monkeypatch.setenv("XDG_DATA_HOME", os.fspath(tmp_path / "data"))
    return tmp_path / "data" / "idiomine" / "explore"


@pytest.fixture
def read_decisions(run_directory):
    """Return the cells of `marks.tsv` by expression."""
    return lambda: group_cells((MarkSheet.read_file(run_directory / "marks.tsv") or MarkSheet()).cells)


class ApiClient:
    def __init__(self, url):
        parts = urlsplit(url)
        self.url, self.origin, self.port = url, f"http://{parts.netloc}/", parts.port
        [self.token] = parse_qs(parts.query)["token"]

    def send_request(self, http_method, path, body=None, headers=None):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=TIMEOUT_MILLISECONDS / 1000)
        try:
            connection.request(http_method, path, body, {"Authorization": f"Bearer {self.token}"} | (headers or {}))
            response = connection.getresponse()
            response.body = response.read()
            return response
        finally:
            connection.close()

    def get_json(self, endpoint, expected_status=200, **query):
        return parse_response(self.send_request("GET", f"/api/{endpoint}?{urlencode(query)}"), expected_status)

    def post_json(self, endpoint, expected_status=200, **body):
        headers = {"Content-Type": "application/json"}
        return parse_response(self.send_request("POST", f"/api/{endpoint}", json.dumps(body), headers), expected_status)

    def set_decisions(self, expression, **values):
        for column, value in values.items():
            self.post_json("decision", expression=expression, column=column, value=value)

    def get_expressions(self, **query):
        return [row["expression"] for row in self.get_json("rows", **query)["rows"]]

    def upload_document(self, content, name="", expected_status=200):
        body = content.encode() if isinstance(content, str) else content
        return parse_response(
            self.send_request("POST", f"/api/upload?{urlencode({'name': name})}", body), expected_status
        )

    def search_text(self, text, **query):
        return self.get_json("document", document=self.upload_document(text)["id"], **query)

    def download_file(self, name, **query):
        response = self.send_request("GET", f"/download/{name}?{urlencode(query)}")
        assert response.status == 200, response.body
        return response.body


def parse_response(response, expected_status):
    assert response.status == expected_status, response.body
    return json.loads(response.body)


@contextmanager
def serve_in_thread(run_directory):
    workspace = Workspace(run_directory)
    workspace.run_warmup_tasks = lambda: None  # they would outlast a short test
    server = WebUIServer(workspace, 0)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield ApiClient(server.url)
    server.request_shutdown()


@pytest.fixture
def client(run_directory):
    with serve_in_thread(run_directory) as client:
        yield client


@pytest.fixture
def built_in_client():
    with serve_in_thread(None) as client:
        yield client


@pytest.fixture
def start_process():
    """Start `idiomine explore ARGUMENTS`, and return the process and a client. It is killed after the test."""
    processes = []

    def start_command(*arguments):
        command = [sys.executable, "-m", "idiomine", "explore", *map(str, arguments)]
        processes.append(psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True))
        return processes[-1], ApiClient(processes[-1].stdout.readline().strip())

    yield start_command
    for process in processes:
        with process:
            if process.poll() is None:
                process.kill()


@pytest.fixture(scope="module")
def browser():
    """The Chromium on PATH, or else Playwright's."""
    with sync_playwright() as playwright:
        executable_path = SYSTEM_CHROMIUM or playwright.chromium.executable_path
        if not os.path.exists(executable_path) and not os.environ.get("CI"):
            pytest.skip("requires chromium on PATH, or `playwright install chromium`")
        expect.set_options(timeout=TIMEOUT_MILLISECONDS)
        browser = playwright.chromium.launch(executable_path=executable_path, args=["--disable-gpu", "--disable-quic"])
        yield browser
        browser.close()


class Tab:
    """A Playwright page of the web UI, with helpers."""

    def __init__(self, page, client):
        self._page, self.client = page, client

    def __getattr__(self, name):
        return getattr(self._page, name)

    def open_url(self, **state):
        """By default, flagged rows are listed too."""
        self.goto(f"{self.client.url}&{urlencode({'flag': '*'} | state)}")
        self.wait_until_idle()

    def wait_until_idle(self):
        self.wait_for_selector("body.is-ready[aria-busy=false]")

    def wait_until_saved(self):
        self.wait_for_selector("#save-status[data-status=saved]")

    def get_expressions(self):
        self.wait_until_idle()
        return self.locator("#list td.expression bdi").all_text_contents()

    def download_file(self, selector):
        """Activate `selector` with the keyboard, and return the path of the download."""
        with self.expect_download() as download:
            self.press(selector, "Enter")
        return download.value.path()


@pytest.fixture
def open_tab(browser):
    """Open tabs of one browser profile. The test fails if a script throws an error or requests another origin."""
    context = browser.new_context(viewport={"width": 1400, "height": 800})
    context.set_default_timeout(TIMEOUT_MILLISECONDS)
    errors, requested_urls, origins = [], [], []
    context.on("weberror", lambda error: errors.append(error.error))
    context.on("request", lambda request: requested_urls.append(request.url))

    def open_client_tab(client, width=1400, **state):
        origins.append(client.origin)
        tab = Tab(context.new_page(), client)
        tab.set_viewport_size({"width": width, "height": 800})
        tab.open_url(**state)
        return tab

    yield open_client_tab
    context.close()
    assert not errors
    assert all(url.removeprefix("blob:").startswith(tuple(origins)) for url in requested_urls)
