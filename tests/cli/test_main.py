import re
import subprocess
import sys

import pytest

import idiomine
from idiomine.cli import format_message

IMPORT_REPORT = """
import atexit, sys
atexit.register(lambda: print("imported:", *sorted({"numpy", "polars", "numba", "scipy"} & set(sys.modules))))
from idiomine.cli import main
main()
"""


def test_version_option_prints_the_package_version(cli):
    assert cli("--version").stdout == f"idiomine {idiomine.__version__}\n"


def test_quiet_option_hides_progress_but_not_results(cli):
    verbose, quiet = (cli(*flags, "ngrams", "-", stdin="red tape\n" * 5) for flags in ([], ["--quiet"]))
    assert "2-grams" in verbose.stderr
    assert (quiet.stderr, quiet.stdout) == ("", verbose.stdout)


@pytest.mark.parametrize(
    ("arguments", "expected"), [(["--help"], []), (["tag"], ["numpy", "polars"]), (["mt", "train", "--help"], [])]
)
def test_short_command_imports_only_the_libraries_that_it_needs(arguments, expected):
    command = [sys.executable, "-c", IMPORT_REPORT, *arguments]
    output = subprocess.check_output(command, input="They cut the red tape.\n", text=True)
    assert output.splitlines()[-1].split()[1:] == expected


def test_parameters_in_messages_are_printed_as_options():
    message = 'Lower `min_count`, set `force=True` or `encoding="cp1252"`, or run `idiomine mine`.\x1b[2J'
    expected = "Lower --min-count, set --force or --encoding cp1252, or run `idiomine mine`.\ufffd[2J"
    assert format_message(message) == expected


def test_terminal_shows_a_progress_bar_and_an_aligned_table(terminal_cli):
    output = terminal_cli("ngrams", "-", stdin="red tape\n" * 5)
    assert "━" in output
    assert "\t" not in output
    assert re.search(r"(?m)^red tape +5 ", output)


def test_closed_pipe_ends_the_command_silently():
    command = [sys.executable, "-m", "idiomine", "list", "en"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"expression\t")
        process.stdout.close()
        assert process.stderr.read() == b""
