"""Queries on a corrupt run, and its repair. `benchmarks/corruption.py` tries every combination."""

import os
import shutil
import tarfile
from contextlib import chdir
from pathlib import Path

import pytest

import idiomine
from idiomine import IdiomineError
from idiomine.explore.workspace import Workspace
from idiomine.runs import artifacts

CORRUPT_MESSAGE = "is corrupt: .* `idiomine mine` again"


def corrupt_file(path, corruption):
    content = path.read_bytes()
    length = len(content) // 3
    if corruption == "deleted":
        path.unlink()
    elif corruption == "zeroed":
        path.write_bytes(content[:length] + bytes(length) + content[2 * length :])
    else:
        os.truncate(path, length if corruption == "truncated" else 0)


def mine_corpus(run_directory):
    with chdir(run_directory.parent):  # the run stores the name of its input
        return idiomine.mine("corpus.txt", run_directory, lang="en", workers=1, top=300)


def query_run(run):
    return run.score(["red tape", "the old boat"]).rows(), run.concordance("red tape").rows(), len(run.lexicon)


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """The runs `fast` and `paper` of format 1, and `current`."""
    directory = tmp_path_factory.mktemp("stored")
    with tarfile.open(Path(__file__).parents[1] / "compatibility" / "format_1.tar.xz") as archive:
        archive.extractall(directory)
    mine_corpus(shutil.copytree(directory / "fast", directory / "current"))
    return directory


@pytest.fixture
def run_factory(stored, tmp_path):
    shutil.copy(stored / "corpus.txt", tmp_path)
    return lambda name="current": shutil.copytree(stored / name, tmp_path / "run")


@pytest.mark.parametrize(
    ("name", "corruption"),
    [
        ("current", "zeroed"),
        ("current", "deleted"),
        ("paper", "truncated"),
        ("paper", "deleted"),
        ("paper", "emptied"),
    ],
)
def test_query_each_corrupt_file_is_reported_or_unused(run_factory, name, corruption):
    run_directory = run_factory(name)
    expected, reported_names = query_run(idiomine.Run(run_directory)), set()
    for path in sorted(run_directory.rglob("[!.]*.*")):
        content = path.read_bytes()
        corrupt_file(path, corruption)
        try:
            assert query_run(idiomine.Run(run_directory)) == expected
        except IdiomineError as error:
            assert "is corrupt" in str(error)
            reported_names.add(path.name)
        path.write_bytes(content)
    assert reported_names >= {"run.json", "step.json", "lexicon.parquet", "tokens.npy"}


@pytest.mark.parametrize("pattern", ["steps/corpus-*/shards/*/tokens.npy", "steps/*/*/shards.json", "lexicon.parquet"])
@pytest.mark.parametrize("corruption", ["zeroed", "truncated", "deleted"])
def test_query_corrupt_legacy_run_raises_before_its_upgrade(run_factory, pattern, corruption):
    run_directory = run_factory("fast")
    step_names = os.listdir(run_directory / "steps")
    corrupt_file(next(run_directory.glob(pattern)), corruption)
    with pytest.raises(IdiomineError, match=CORRUPT_MESSAGE):
        idiomine.Run(run_directory).score("red tape")
    assert os.listdir(run_directory / "steps") == step_names


@pytest.mark.parametrize("file_name", ["tokens.npy", "of_spelling.npy", "counts.npy", "keys.npy", "lexicon.parquet"])
def test_query_zeroed_format_1_file_raises(run_factory, file_name):
    run_directory = run_factory("paper")
    for path in run_directory.rglob(file_name):
        if path.parent.name not in ("ranked", "list"):  # no query reads it
            content = path.read_bytes()
            corrupt_file(path, "zeroed")
            with pytest.raises(IdiomineError, match=CORRUPT_MESSAGE):
                query_run(run := idiomine.Run(run_directory))
                _ = run._artifacts.ngrams
            path.write_bytes(content)


@pytest.mark.parametrize(
    ("pattern", "corruption", "rebuilt_steps"),
    [
        ("run.json", "deleted", set()),
        ("run.json", "zeroed", set()),
        ("lexicon.parquet", "truncated", set()),
        ("steps/corpus-*/shards/*/tokens.npy", "zeroed", {"corpus"}),
        ("steps/vectors-*/step.json", "emptied", {"vectors"}),
    ],
)
def test_mine_corrupt_run_rebuilds_only_what_is_affected(run_factory, pattern, corruption, rebuilt_steps):
    run_directory = run_factory()
    run, marks = idiomine.Run(run_directory), (run_directory / "marks.tsv").read_bytes()
    expected = query_run(run)
    timestamps = {path: path.stat().st_mtime_ns for path in run_directory.glob("steps/*/step.json")}
    corrupt_file(next(run_directory.glob(pattern)), corruption)
    (run_directory / "pending.json").write_text('{"inp')
    with pytest.raises(IdiomineError, match=CORRUPT_MESSAGE):
        query_run(run)
    with pytest.raises(IdiomineError, match="`force=True`"):
        idiomine.mine(["Another corpus."], run_directory)
    mine_corpus(run_directory)
    assert query_run(run) == expected
    assert (run_directory / "marks.tsv").read_bytes() == marks
    changed_paths = [path for path, timestamp in timestamps.items() if path.stat().st_mtime_ns != timestamp]
    assert {path.parent.name.rpartition("-")[0] for path in changed_paths} == rebuilt_steps


def test_query_large_step_hashes_files_modified_after_its_manifest(run_factory, monkeypatch):
    monkeypatch.setattr(artifacts, "_MAX_HASHED_STEP_BYTES", 0)
    run_directory = run_factory()
    corrupt_file(next(run_directory.rglob("tokens.npy")), "zeroed")
    with pytest.raises(IdiomineError, match=CORRUPT_MESSAGE):
        idiomine.Run(run_directory).concordance("red tape")


def test_web_ui_file_truncated_while_mapped_raises(run_factory):
    handlers = Workspace(run_directory := run_factory()).get_handlers().lexicon
    handlers.get_entry({"phrase": "red tape"})
    corrupt_file(next(run_directory.rglob("tokens.npy")), "emptied")
    with pytest.raises(IdiomineError, match=CORRUPT_MESSAGE):
        handlers.get_concordance({"phrase": "olive oil"})


def test_list_command_corrupt_lexicon_names_the_repair(cli, run_factory):
    corrupt_file((run_directory := run_factory()) / "lexicon.parquet", "zeroed")
    assert "is corrupt: lexicon.parquet" in cli("list", run_directory, ok=False).stderr
