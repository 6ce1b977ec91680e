import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

BLOCKED_TASK_SCRIPT = """
import sys, threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from idiomine.cli.termination import clean_up_on_termination
from idiomine.io.atomic import write_atomically

def write_forever():
    with write_atomically(Path(sys.argv[1])) as partial_path:
        partial_path.write_text("text")
        threading.Event().wait()

with clean_up_on_termination(), ThreadPoolExecutor() as pool:
    pool.submit(write_forever).result()
"""


@contextmanager
def start_until_temporary_file(arguments, directory, pattern, **options):
    """Yield the process once a file matches `pattern`. Its standard input stays open."""
    environment = os.environ | {"TMPDIR": str(directory)}
    command = [sys.executable, *arguments]
    with subprocess.Popen(command, cwd=directory, env=environment, stdin=subprocess.PIPE, **options) as process:
        try:
            process.stdin.write(b"They cut the red tape.\n" * 1000)
            process.stdin.flush()
            while not any(path.is_file() for path in directory.glob(pattern)):
                assert process.poll() is None
                time.sleep(0.01)
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("arguments", "pattern", "signal_number"),
    [
        (["ngrams", "-"], "idiomine-*/spool/*", signal.SIGTERM),
        (["mine", "-", "-o", "run"], "run/spool/*", signal.SIGHUP),
        (["tag", "-o", "matches.jsonl"], ".partial-*", signal.SIGTERM),
    ],
)
def test_command_signal_removes_temporary_files(tmp_path, arguments, pattern, signal_number):
    with start_until_temporary_file(["-m", "idiomine", *arguments], tmp_path, pattern) as process:
        process.send_signal(signal_number)
        assert process.wait(60) in (-signal_number, 128 + signal_number)
    assert {path.name for path in tmp_path.rglob("*")} <= {"run", "run.json", ".lock"}


def test_command_ignored_hangup_stays_ignored(tmp_path):
    def ignore_hangup():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)

    arguments = ["-m", "idiomine", "extract", "-", "-o", "text.txt"]
    with start_until_temporary_file(arguments, tmp_path, "**/*", preexec_fn=ignore_hangup) as process:
        process.send_signal(signal.SIGHUP)
        process.stdin.close()
        assert process.wait(60) == 0


def test_clean_up_on_termination_blocked_task_does_not_delay_the_exit(tmp_path):
    arguments = ["-c", BLOCKED_TASK_SCRIPT, "output"]
    with start_until_temporary_file(arguments, tmp_path, ".partial-*") as process:
        process.terminate()
        assert process.wait(60) in (-signal.SIGTERM, 128 + signal.SIGTERM)  # the first if the task was not yet blocked
    assert not list(tmp_path.iterdir())
