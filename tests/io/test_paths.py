import bz2
import gzip
import lzma
import os
import shutil
from compression import zstd

import polars as pl
import pytest

from idiomine import IdiomineError
from idiomine.io.paths import check_outputs, get_format_suffix, open_output

TEXT = "expression,text,rating\nred tape,red tape,1\n"


@pytest.fixture
def run_copy(sample_run, tmp_path):
    return shutil.copytree(sample_run, tmp_path / "run")


@pytest.mark.parametrize(
    "command",
    [
        "ngrams FILE",
        "ngrams DIRECTORY",
        "extract FILE",
        "score RUN --file FILE",
        "evaluate RUN --gold FILE",
        "evaluate RUN --known FILE",
        "tag FILE",
        "tag OTHER --lexicon FILE",
        "unjoin FILE",
        "list FILE",
    ],
)
def test_command_refuses_to_replace_an_input(cli, sample_run, tmp_path, command):
    file, other = tmp_path / "input.csv", tmp_path / "other.txt"
    file.write_text(TEXT)
    other.write_text("Cut the red tape.")
    paths = {"FILE": file, "OTHER": other, "DIRECTORY": tmp_path, "RUN": sample_run}
    assert "also an input" in cli(*(paths.get(word, word) for word in command.split()), "-o", file, ok=False).stderr
    assert file.read_text() == TEXT


def test_command_refuses_to_replace_the_marks_of_any_run(cli, run_copy, tmp_path):
    (run_copy / "marks.tsv").write_text(TEXT)
    (tmp_path / "text.txt").write_text("red tape\n")
    commands = ["score run tape", "concordance run tape", "vectors run", "evaluate run --known text.txt", "list en"]
    commands += ["compare run run", "ngrams text.txt", "extract text.txt", "tag text.txt", "unjoin text.txt"]
    for command in commands:
        assert "part of the run" in cli(*command.split(), "-o", "run/marks.tsv", ok=False, cwd=tmp_path).stderr
    assert (run_copy / "marks.tsv").read_text() == TEXT


def test_command_refuses_to_replace_the_file_behind_standard_input(cli, tmp_path):
    (path := tmp_path / "text.txt").write_text(TEXT)
    with path.open() as file:
        assert "also an input" in cli("tag", "-o", path, stdin=file, ok=False).stderr
    assert path.read_text() == TEXT


@pytest.mark.parametrize("name", ["marks.tsv", "Marks.TSV", "run.json", "lexicon.parquet", "steps/new/table.tsv"])
def test_guard_protects_reserved_names_of_a_run_also_through_a_link(run_copy, tmp_path, name):
    (tmp_path / "link.tsv").symlink_to(run_copy / name)
    for output in (run_copy / name, tmp_path / "link.tsv"):
        with pytest.raises(IdiomineError, match="part of the run"):
            check_outputs([output])


@pytest.mark.parametrize("create_link", [os.link, os.symlink])
def test_guard_sees_through_links_to_inputs_and_outputs(tmp_path, create_link):
    (tmp_path / "input.txt").write_text(TEXT)
    create_link(tmp_path / "input.txt", tmp_path / "link.txt")
    with pytest.raises(IdiomineError, match="also an input"):
        check_outputs([tmp_path / "link.txt"], [tmp_path / "input.txt"])
    with pytest.raises(IdiomineError, match="two outputs"):
        check_outputs([tmp_path / "link.txt", tmp_path / "input.txt"])


def test_guard_refuses_two_spellings_of_one_new_output(tmp_path):
    with pytest.raises(IdiomineError, match="two outputs"):
        check_outputs([tmp_path / "new.tsv", tmp_path / "other" / ".." / "new.tsv"])


def test_command_may_replace_an_earlier_export_inside_the_run(cli, run_copy):
    for row_count in (3, 2):
        cli("list", run_copy, "--top", row_count, "-o", run_copy / "top.tsv")
        assert len((run_copy / "top.tsv").read_text().splitlines()) == row_count + 1


@pytest.mark.parametrize(
    ("suffix", "decompress"),
    [(".gz", gzip.decompress), (".BZ2", bz2.decompress), (".xz", lzma.decompress), (".Zst", zstd.decompress)],
)
def test_open_output_compression_suffix_compresses(tmp_path, suffix, decompress):
    table = pl.DataFrame({"count": range(50_000)})
    with open_output(path := tmp_path / f"table.parquet{suffix}") as file:
        table.write_parquet(file)
    assert pl.read_parquet(decompress(path.read_bytes())).equals(table)
    assert get_format_suffix(path) == ".parquet"


def test_mine_refuses_an_input_that_it_would_replace(cli, run_copy):
    content = (path := run_copy / "lexicon.parquet").read_bytes()
    result = cli("mine", path, "--text-column", "expression", "-o", run_copy, "--force", ok=False)
    assert "both an input and part of the run" in result.stderr
    assert path.read_bytes() == content
