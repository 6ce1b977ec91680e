import bz2
import doctest
import gzip
import re
import subprocess
import sys

import pytest
from xopen import xopen

import idiomine
from idiomine.errors import IdiomineError, ParameterError


@pytest.mark.parametrize("suffix", ["", ".gz", ".bz2", ".xz", ".zst"])
def test_extract_output_suffix_selects_compression(tmp_path, suffix):
    output = tmp_path / f"out.txt{suffix}"
    idiomine.extract(iter(["red tape\nagain", "cold feet"]), str(output), workers=2)
    with xopen(output, "rb", threads=0) as file:
        assert file.read() == b"red tape\nagain\n\ncold feet\n"
    assert output.read_bytes().startswith(b"red tape") == (not suffix)


def test_extract_without_output_writes_to_standard_output(capsys):
    idiomine.extract(["red tape", "cold feet"])
    assert capsys.readouterr().out == "red tape\n\ncold feet\n"


def test_extract_docstring_example_passes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    [example] = doctest.DocTestFinder().find(idiomine.extract, globs={"idiomine": idiomine})
    assert doctest.DocTestRunner().run(example) == (0, 3)


@pytest.mark.parametrize(
    ("parameter", "value"),
    [
        ("output", 5),
        ("workers", 0),
        ("workers", "2"),
        ("encoding", "rot13"),
        ("encoding", None),
        ("layout", "prose"),
        ("text_column", 1),
    ],
)
def test_extract_invalid_argument_raises_before_reading(parameter, value):
    texts = iter(["red tape"])
    with pytest.raises(ParameterError, match=f"`{parameter}` must be .*, got {value!r}"):
        idiomine.extract(texts, **{parameter: value})
    assert list(texts) == ["red tape"]


def test_extract_output_that_is_input_or_run_file_raises(tmp_path, file_factory):
    path = file_factory("corpus/a.txt", "red tape")
    file_factory("run/run.json", '{"format": 2, "generator": "idiomine"}')
    for inputs in (path, path.parent, path.parent.glob("*.txt")):
        with pytest.raises(IdiomineError, match="also an input"):
            idiomine.extract(inputs, path)
    with pytest.raises(IdiomineError, match="part of the run"):
        idiomine.extract(path, tmp_path / "run/marks.tsv")
    with pytest.raises(IdiomineError, match="is a directory"):
        idiomine.extract(path, tmp_path)
    assert path.read_text() == "red tape"


def test_extract_input_without_text_raises_and_preserves_output(file_factory):
    output = file_factory("out.txt", "previous content")
    with pytest.raises(IdiomineError, match="contains no text"):
        idiomine.extract(file_factory("a.txt", " \n"), output)
    assert output.read_text() == "previous content"


def test_extract_plain_text_does_not_import_polars_or_numba(file_factory):
    code = "import sys, idiomine; idiomine.extract(sys.argv[1]); assert not {'polars', 'numba'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code, file_factory("a.txt", "red tape")], check=True)


def test_extract_command_dump_gives_same_text_and_ngram_counts(cli, file_factory, dump_factory, tmp_path):
    dump = dump_factory(*["The [[red]] ''tape'' is {{x|1}} long.\n\nCold feet"] * 5)
    path = file_factory("dump.xml.bz2", bz2.compress(dump))
    text = cli("extract", path, "--workers", 1).stdout
    assert text == "\n".join(["The red tape is […] long.\nCold feet\n"] * 5)
    cli("extract", path, "--workers", 3, "-o", tmp_path / "out.txt.gz")
    assert gzip.decompress((tmp_path / "out.txt.gz").read_bytes()).decode() == text
    assert "also an input" in cli("extract", path, "--output", path, ok=False).stderr
    counts = cli("ngrams", path).stdout
    assert "red tape\t5" in counts
    assert "is long" not in counts
    assert cli("ngrams", "-", stdin=text).stdout == counts


def test_extract_command_reading_options_change_output(cli, file_factory):
    path = file_factory("a.csv", 'text,review\nother,"Déjà\nvu"\n'.encode("cp1252"))
    assert "--encoding cp1252" in cli("extract", path, ok=False).stderr
    options = ["--encoding", "cp1252", "--text-column", "review"]
    assert cli("extract", path, *options, "--layout", "lines").stdout == "Déjà\nvu\n"
    assert cli("extract", path, *options, "--layout", "wrapped").stdout == "Déjà vu\n"
    assert "--workers must be an integer" in cli("extract", path, "--workers", 0, ok=False).stderr


def test_extract_command_redirected_standard_input_is_not_overwritten(file_factory):
    path = file_factory("a.txt", "red tape")
    with path.open("rb") as file:
        command = [sys.executable, "-m", "idiomine", "extract", "-", "-o", path]
        result = subprocess.run(command, stdin=file, capture_output=True, text=True)
    assert "also an input" in result.stderr
    assert path.read_text() == "red tape"


def test_extract_command_on_terminal_shows_text_and_progress(terminal_cli):
    output = terminal_cli("extract", "-", stdin="red tape\n")
    assert "red tape\n" in output
    assert "%" in output
    assert re.search(r"extracting text: [\d.]+ s", output)


def test_extract_command_reads_archive_from_standard_input(archive_factory):
    content = archive_factory({"a.html": "<p><em>red</em> tape</p>", "b": "cold feet", "SHA256SUMS": "0 a"}, "tar:gz")
    command = [sys.executable, "-m", "idiomine", "extract", "-"]
    result = subprocess.run(command, input=content, capture_output=True, check=True)
    assert result.stdout == b"red tape\n\ncold feet\n"
    assert b"standard input/SHA256SUMS" in result.stderr
