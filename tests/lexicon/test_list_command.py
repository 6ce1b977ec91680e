import json
import subprocess
import sys

import pytest

CSV_CONTENT = "expression,compositionality\nred tape,0.1\nat large,0.2\nolive oil,0.9\n"


def test_list_in_pipe_writes_sorted_tsv(cli, run_directory):
    lines = cli("list", run_directory, "--sort", "count", "--top", 2, "--threshold", 0.3).stdout.splitlines()
    assert [line.split("\t")[:3] for line in lines] == [
        ["expression", "count", "compositionality"],
        ["give up", "300", "0.2"],
        ["red tape", "40", "0.01"],
    ]
    assert len(cli("list", run_directory, "--contains", "nothing").stdout.splitlines()) == 1


def test_list_with_filters_applies_them_in_pipe_and_on_terminal(cli, terminal_cli, run_directory):
    arguments = ["list", run_directory, "--all", "--reverse", "--length", 2, "--min-count", 41]
    expected = ["olive oil", "give up", "and then"]
    lines = cli(*arguments, "--format", "jsonl").stdout.splitlines()
    assert [json.loads(line)["expression"] for line in lines] == expected
    header, _, *rows = terminal_cli(*arguments).splitlines()
    assert "flag" in header and "variants" not in header
    assert [" ".join(row.split()[:2]) for row in rows] == expected


def test_list_on_terminal_without_top_prints_40_rows_and_hint(terminal_cli):
    *lines, hint = terminal_cli("list").splitlines()
    assert len(lines) == 2 + 40
    assert hint.startswith("These are the first 40 rows")
    assert len(terminal_cli("list", "--top", 45).splitlines()) == 2 + 45


def test_list_with_encoding_and_output_writes_file_without_numba(cli, file_factory, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    path = file_factory("excel.txt", "café society".encode("cp1252"))
    result = cli("list", path, "--encoding", "cp1252", "-o", tmp_path / "export.csv")
    assert (tmp_path / "export.csv").read_text() == "expression,count,compositionality\ncafé society,,\n"
    assert not {"numba", "scipy", "matplotlib"} & set(result.stderr.split())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--sort", "size"], "--sort must be one of expression, count"),
        (["--length", 1], "--length must be an integer of at least 2, got 1"),
    ],
)
def test_list_with_invalid_option_names_it(cli, run_directory, arguments, message):
    assert message in cli("list", run_directory, *arguments, ok=False).stderr


def test_list_to_run_file_is_refused(cli, marks_path):
    run_directory = marks_path.parent
    assert "would be lost" in cli("list", "en", "-o", marks_path, ok=False).stderr
    assert "would be lost" in cli("list", run_directory, "-o", run_directory / "lexicon.parquet", ok=False).stderr


def test_list_to_source_file_is_refused(cli, file_factory):
    path = file_factory("my.csv", CSV_CONTENT)
    assert "also an input" in cli("list", "my.csv", "--top", 2, "-o", "my.csv", ok=False, cwd=path.parent).stderr
    command = [sys.executable, "-m", "idiomine", "list", "-", "--top", "2", "-o", path]
    with path.open() as file:
        assert "also an input" in subprocess.run(command, stdin=file, capture_output=True, text=True).stderr
    assert path.read_text() == CSV_CONTENT
