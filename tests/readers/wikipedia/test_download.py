"""`wiki:CODE` with a loopback server that has Wikimedia's directory layout."""

import bz2
import hashlib
import threading
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

import idiomine
from idiomine.errors import IdiomineError
from idiomine.readers.wikipedia import http_client
from idiomine.readers.wikipedia.download import fetch_dump

DUMP_NAME = "euwiki-20240101-pages-articles-multistream.xml.bz2"
DUMP_PATH, CHECKSUMS_PATH = f"/euwiki/20240101/{DUMP_NAME}", "/euwiki/latest/euwiki-latest-sha1sums.txt"


class DumpRequestHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests.append((self.path, self.headers))
        if self.path not in server.files:
            return self.send_error(404)
        failure = server.failures.pop(0) if self.path == server.failing_path and server.failures else None
        if isinstance(failure, dict):
            self.send_response(429)
            self.send_header("Retry-After", failure["Retry-After"])
            return self.end_headers()
        if isinstance(failure, int):
            return self.send_error(failure)
        content = server.files[self.path]
        start = 0 if failure == "ignore range" else int(self.headers.get("Range", "bytes=0-")[6:-1])
        if start >= len(content):
            return self.send_error(416)
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(content) - start))
        self.end_headers()
        return self.wfile.write(content[start : start + 100] if failure == "disconnect" else content[start:])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(dump_factory, tmp_path, monkeypatch):
    content = bz2.compress(dump_factory("Kaixo [[mundu]]a."))
    checksums = f"{'0' * 40}  euwiki-20240101-pages-articles.xml.bz2\n"
    checksums += f"{hashlib.sha1(content).hexdigest()}  {DUMP_NAME}\n"
    with HTTPServer(("127.0.0.1", 0), DumpRequestHandler) as server:
        server.files = {DUMP_PATH: content, CHECKSUMS_PATH: checksums.encode()}
        server.failing_path, server.failures, server.requests = DUMP_PATH, [], []
        monkeypatch.setenv("IDIOMINE_WIKI_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("IDIOMINE_CACHE", str(tmp_path))
        monkeypatch.setenv("IDIOMINE_CONTACT", "me@example.org")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(http_client, "_RETRY_DELAYS_SECONDS", (0, 0))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_extract_command_run_twice_downloads_once(server, cli):
    assert cli("extract", "wiki:eu").stdout == cli("extract", "wiki:eu").stdout == "Kaixo mundua.\n"
    assert [path for path, _ in server.requests] == [CHECKSUMS_PATH, DUMP_PATH]
    for _, headers in server.requests:
        assert headers["User-Agent"].startswith("idiomine/")
        assert "(me@example.org)" in headers["User-Agent"]


def test_extract_output_that_is_cached_dump_raises(server):
    dump_path = fetch_dump("eu")
    with pytest.raises(IdiomineError, match="also an input"):
        idiomine.extract("wiki:eu", dump_path)


@pytest.mark.parametrize(
    ("failures", "expected_ranges"),
    [
        (["disconnect", 503, "disconnect"], [None, "bytes=100-", "bytes=100-", "bytes=200-"]),
        (["disconnect", "ignore range"], [None, "bytes=100-"]),
    ],
)
def test_fetch_dump_interrupted_download_resumes(server, failures, expected_ranges):
    server.failures = failures
    assert fetch_dump("eu").read_bytes() == server.files[DUMP_PATH]
    assert [headers["Range"] for _, headers in server.requests[1:]] == expected_ranges


def test_fetch_dump_after_failed_call_resumes(server):
    server.failures = ["disconnect", 503, 503]
    with pytest.raises(IdiomineError, match="again to resume"):
        fetch_dump("eu")
    assert fetch_dump("eu").read_bytes() == server.files[DUMP_PATH]
    assert server.requests[-1][1]["Range"] == "bytes=100-"


def test_fetch_dump_wrong_checksum_is_not_cached(server, tmp_path):
    server.files[DUMP_PATH] += b"?"
    with pytest.raises(IdiomineError, match="checksum"):
        fetch_dump("eu")
    assert not list(tmp_path.rglob("*.bz2*"))


@pytest.mark.parametrize(
    ("code", "message"), [("xx", "no dump for wiki:xx"), ("../eu", "not a valid Wikipedia code"), ("eu", "CONTACT")]
)
def test_fetch_dump_invalid_code_or_http_error_raises(server, code, message):
    server.failures = [403]
    with pytest.raises(IdiomineError, match=message):
        fetch_dump(code)


def add_dump_run(server, date, content, wiki_name="euwiki"):
    """Serve a dated directory, and list it in the wiki's index. If `content` is None, the run is under way."""
    checksums = f"{'0' * 40}  {wiki_name}-{date}-site_stats.sql.gz\n"
    if content is not None:
        name = f"{wiki_name}-{date}-pages-articles-multistream.xml.bz2"
        server.files[f"/{wiki_name}/{date}/{name}"] = content
        checksums += f"{hashlib.sha1(content).hexdigest()}  {name}\n"
    server.files[f"/{wiki_name}/{date}/{wiki_name}-{date}-sha1sums.txt"] = checksums.encode()
    index = server.files.get(f"/{wiki_name}/", b'<a href="../">../</a>\n')
    server.files[f"/{wiki_name}/"] = index + f'<a href="{date}/">{date}/</a>  02-Jan-2024 09:00  -\n'.encode()
    return checksums.encode()


@pytest.mark.parametrize("has_latest", [True, False])
def test_fetch_dump_unfinished_runs_takes_newest_complete_dump(server, tmp_path, has_latest):
    add_dump_run(server, "20240120", b"older")
    add_dump_run(server, "20240201", b"newest complete")
    add_dump_run(server, "20240220", b"listed, but not yet mirrored")
    del server.files["/euwiki/20240220/euwiki-20240220-pages-articles-multistream.xml.bz2"]
    server.files[CHECKSUMS_PATH] = add_dump_run(server, "20240301", None)
    if not has_latest:
        del server.files[CHECKSUMS_PATH]
    assert fetch_dump("eu").read_bytes() == b"newest complete"
    assert not list(tmp_path.rglob("*.part"))


@pytest.mark.parametrize("failure", [503, "disconnect"])
@pytest.mark.parametrize("path", [CHECKSUMS_PATH, "/euwiki/", "/euwiki/20240201/euwiki-20240201-sha1sums.txt"])
def test_fetch_dump_failed_listing_is_retried(server, path, failure):
    add_dump_run(server, "20240120", b"older")
    add_dump_run(server, "20240201", b"dump")
    server.files[CHECKSUMS_PATH] = add_dump_run(server, "20240301", None)
    server.failing_path, server.failures = path, [failure]
    assert fetch_dump("eu").read_bytes() == b"dump"


@pytest.mark.parametrize(
    ("retry_after", "expected_seconds"),
    [("7", 7), (formatdate(1090, usegmt=True), 90), ("Thu Jan  1 00:18:10 1970", 90), (formatdate(0), 0), ("soon", 0)],
)
def test_fetch_dump_retry_after_sets_delay(server, monkeypatch, retry_after, expected_seconds):
    delays = []
    monkeypatch.setattr(http_client, "time", SimpleNamespace(time=lambda: 1000, sleep=delays.append))
    server.failures = [{"Retry-After": retry_after}]
    assert fetch_dump("eu").exists()
    assert delays == [expected_seconds]


def test_fetch_dump_retry_after_over_limit_raises(server):
    server.failures = [{"Retry-After": "86400"}]
    with pytest.raises(IdiomineError, match="try later"):
        fetch_dump("eu")


def test_extract_command_renamed_wiki_and_non_ascii_contact_downloads(server, cli, monkeypatch):
    monkeypatch.setenv("IDIOMINE_CONTACT", "Jiří <j@example.org>\n")
    add_dump_run(server, "20240101", server.files[DUMP_PATH], "be_x_oldwiki")
    assert cli("extract", "wiki:be-tarask").stdout == "Kaixo mundua.\n"
    assert "(Ji%C5%99%C3%AD <j@example.org>)" in server.requests[-1][1]["User-Agent"]


@pytest.mark.parametrize("is_still_served", [True, False])
def test_fetch_dump_partial_download_of_older_date_resumes_if_served(server, tmp_path, is_still_served):
    (tmp_path / "dumps").mkdir()
    (tmp_path / "dumps" / f"{DUMP_NAME}.part").write_bytes(b"old")
    add_dump_run(server, "20240101", b"older dump")
    server.files[CHECKSUMS_PATH] = add_dump_run(server, "20240201", b"newer dump")
    if not is_still_served:
        del server.files[DUMP_PATH]
    assert fetch_dump("eu").read_bytes() == (b"older dump" if is_still_served else b"newer dump")
    assert server.requests[-1][1]["Range"] == ("bytes=3-" if is_still_served else None)
    assert not list(tmp_path.rglob("*.part"))
