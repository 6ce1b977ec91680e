import os
import pty
import re
import subprocess
import sys
from contextlib import suppress

import pytest
from filelock import FileLock
from hypothesis import settings
lazy import openpyxl

import idiomine
lazy from idiomine.runs.mining import get_sample_corpus

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def cli():
    """Run the real command. `stdin` is text or an open file. With `ok=False` it must fail, without a traceback."""

    def run_command(*arguments, stdin=None, ok=True, **options):
        command = [sys.executable, "-m", "idiomine", *map(str, arguments)]
        options["stdin" if hasattr(stdin, "fileno") else "input"] = stdin
        result = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
        assert (result.returncode == 0) == ok, result.stderr
        assert "Traceback" not in result.stderr
        return result

    return run_command


@pytest.fixture(scope="session")
def sample_run(tmp_path_factory):
    """The directory of a fast run of the sample corpus, shared by all workers. Copy it before changing it."""
    base_directory = tmp_path_factory.getbasetemp()
    shared_directory = base_directory.parent if os.environ.get("PYTEST_XDIST_WORKER") else base_directory
    with FileLock(shared_directory / "sample.lock"):
        if not (shared_directory / "sample" / "lexicon.parquet").exists():
            idiomine.mine(get_sample_corpus(), shared_directory / "sample")
    return shared_directory / "sample"


@pytest.fixture(scope="session")
def run_examples():
    """Run the shell and Python blocks of a page of the manual in a directory, except those marked `not run`."""
    interpreters = {"sh": ["bash", "-euo", "pipefail", "-c"], "python": [sys.executable, "-c"]}

    def run_code_blocks(page, directory):
        blocks = re.findall(r"(<!-- not run: .*\n)?```(sh|python)\n((?s:.*?))```", page.read_text(encoding="utf-8"))
        assert blocks
        environment = os.environ | {"PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]}
        for skip_marker, language, code in blocks:
            if not skip_marker:
                command = [*interpreters[language], code]
                result = subprocess.run(command, cwd=directory, env=environment, input=b"", capture_output=True)
                assert result.returncode == 0, code + result.stderr.decode()

    return run_code_blocks


@pytest.fixture(scope="session")
def terminal_cli():
    """Run the real command with standard output and standard error on a terminal of 120 columns. Returns its output."""

    def run_in_terminal(*arguments, stdin="", env=None, **options):
        controller, terminal = pty.openpty()
        environment = os.environ | {"COLUMNS": "120", "TERM": "xterm", "NO_COLOR": ""} | (env or {})
        command = [sys.executable, "-m", "idiomine", *map(str, arguments)]
        streams = {"stdin": subprocess.PIPE, "stdout": terminal, "stderr": terminal}
        with subprocess.Popen(command, env=environment, **streams, **options) as process:
            os.close(terminal)
            process.stdin.write(stdin.encode())
            process.stdin.close()
            output = b""
            with suppress(OSError):  # Linux reports the end of a terminal's output as EIO
                while chunk := os.read(controller, 1 << 16):
                    output += chunk
        os.close(controller)
        assert process.returncode == 0, output
        return output.decode().replace("\r\n", "\n")

    return run_in_terminal


@pytest.fixture
def workbook_factory(tmp_path):
    """Saves a workbook with openpyxl, which shares no code with the reader. Each sheet is a list of rows."""

    def create_workbook(sheets, name="a.xlsx"):
        workbook = openpyxl.Workbook()
        workbook.remove(workbook.active)
        for title, rows in (sheets if isinstance(sheets, dict) else {"Sheet1": sheets}).items():
            sheet = workbook.create_sheet(title)
            for row in rows:
                sheet.append(row)
        workbook.save(tmp_path / name)
        return tmp_path / name

    return create_workbook
