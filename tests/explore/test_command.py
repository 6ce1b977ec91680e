"""`idiomine explore` as a process."""

import os
import signal
import time
from pathlib import Path

import pytest

import idiomine

TIMEOUT_SECONDS = 60


@pytest.fixture
def browser_log(tmp_path, monkeypatch):
    """The file to which a stub browser writes the URL that it is given."""
    script_path = tmp_path / "browser.sh"
    script_path.write_text('#!/bin/sh\nprintf %s "$1" > "$0.partial" && mv "$0.partial" "$0.log"\n')
    script_path.chmod(0o755)
    monkeypatch.setenv("BROWSER", os.fspath(script_path))
    return tmp_path / "browser.sh.log"


def interrupt_process(process):
    process.send_signal(signal.SIGINT)
    stderr = process.communicate()[1]
    assert "Traceback" not in stderr and "marks.tsv" in stderr
    assert process.returncode == 0


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_explore_no_browser_serves_on_loopback_until_interrupted(run_directory, start_process, cli, browser_log):
    process, client = start_process(run_directory, "--port", 0, "--no-browser")
    [connection] = process.net_connections()
    assert tuple(connection.laddr) == ("127.0.0.1", client.port)
    assert client.get_expressions()
    stderr = cli("explore", run_directory, "--port", client.port, ok=False).stderr
    assert f"port {client.port}" in stderr and "--port" in stderr
    interrupt_process(process)
    assert not browser_log.exists()


def test_explore_without_a_run_opens_a_private_redirect_to_the_built_in_list(start_process, browser_log):
    process, client = start_process("--port", 0, "--lang", "de")
    wait_until(browser_log.exists)
    redirect_path = Path.from_uri(browser_log.read_text())
    assert client.token not in str(redirect_path) and client.url in redirect_path.read_text()
    assert not redirect_path.parent.stat().st_mode & 0o077
    metadata = client.get_json("metadata")
    assert (metadata["name"], metadata["has_run"]) == ("de", False)
    interrupt_process(process)
    assert not redirect_path.exists()


def test_explore_export_writes_the_lexicon_and_prints_the_count(run_directory, terminal_cli, tmp_path):
    (run_directory / "marks.tsv").write_text("expression\tmark\nred tape\tyes\nat last\tno\n")
    output = terminal_cli("explore", run_directory, "--export", "accepted.csv", cwd=tmp_path)
    assert output == "Wrote 1 accepted expressions to accepted.csv.\n"
    assert idiomine.load(tmp_path / "accepted.csv").table["expression"].to_list() == ["red tape"]


def test_explore_invalid_option_fails_with_a_message(run_directory, cli):
    assert "would be lost" in cli("explore", run_directory, "--export", run_directory / "marks.tsv", ok=False).stderr
    stderr = cli("explore", run_directory, "--port", 65_536, ok=False).stderr
    assert "--port must be an integer between 0 and 65535, got 65536" in stderr
    assert "--export needs a run" in cli("explore", "--export", "a.tsv", ok=False).stderr


@pytest.mark.parametrize("name", [".", "missing", "file.txt"])
def test_explore_path_that_is_not_a_run_fails(cli, tmp_path, name):
    (tmp_path / "file.txt").touch()
    assert "idiomine mine" in cli("explore", tmp_path / name, "--port", 0, "--no-browser", ok=False).stderr
