"""The upgrade of legacy runs, and the migration of marks. `tests/compatibility` checks what an upgraded run answers."""

import json
import logging
import os
import shutil
import subprocess
import sys
import tarfile
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import polars as pl
import pytest

import idiomine
from idiomine import IdiomineError
from idiomine.corpus import encoder
from idiomine.corpus.shard_partitions import list_shard_partitions
from idiomine.execution.executor import open_executor
from idiomine.execution.step_cache import StepCache, open_step_cache
from idiomine.lexicon.marks import read_marks
from idiomine.readers.blocks import Block
from idiomine.runs.counting_steps import encode_corpus
from idiomine.runs.mark_migration import migrate_marks

SENTENCE = "She lost my temper over red tapes and olive oil."
OLD_ROW_COUNT = 279


class InterruptionError(BaseException):
    pass


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """The runs `fast` and `paper` of format 1; `upgraded`; and `built`, whose upgrade stopped before publication."""
    directory = tmp_path_factory.mktemp("stored")
    with tarfile.open(Path(__file__).parents[1] / "compatibility" / "format_1.tar.xz") as archive:
        archive.extractall(directory)
    idiomine.Run(shutil.copytree(directory / "fast", directory / "upgraded")).score("red tape")
    shutil.copytree(directory / "upgraded" / "steps", directory / "built" / "steps")
    shutil.copytree(directory / "fast", directory / "built", dirs_exist_ok=True)
    return directory


@pytest.fixture
def run_factory(stored, tmp_path):
    return lambda name="built": shutil.copytree(stored / name, tmp_path / "run")


def write_marks(run_directory, *rows):
    (run_directory / "marks-history.jsonl").unlink(missing_ok=True)
    (run_directory / "marks.tsv").write_text("".join(f"{row}\n" for row in ["expression\tmark\tnote", *rows]))
    os.utime(run_directory / "marks.tsv", (1e9, 1e9))  # a reader waits for a file that has just been changed


def list_marks(run_directory):
    return read_marks(run_directory / "marks.tsv").select("expression", "mark", "note").rows()


def read_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def test_upgrade_keeps_the_settings_and_the_stored_corpus(stored):
    old_info, info = (idiomine.Run(stored / name).info for name in ("fast", "upgraded"))
    for key in ("method", "lang", "measure", "min_count", "top", "seed", "inputs", "documents"):
        assert info[key] == old_info[key]
    assert (info["format"], info["max_length"], info["keep_duplicates"]) == (2, 5, True)
    assert set(os.listdir(stored / "upgraded" / "steps")) == set(info["steps"].values())
    old_files, files = (
        read_files(stored / name / "steps" / old_info["steps"]["corpus"]) for name in ("fast", "upgraded")
    )
    assert sorted(files.values()) == sorted(old_files.values())


def test_upgrade_happens_once_and_refreshes_open_runs(run_factory, caplog):
    run_directory = run_factory()
    runs = [idiomine.Run(run_directory) for _ in range(2)]
    assert all(run.lexicon.full_table.height == OLD_ROW_COUNT for run in runs)
    for run in [*runs, idiomine.Run(run_directory)]:
        assert run.concordance("red tape").height == 147
        assert "tags" in run.info["steps"]
        assert "pattern" in run.lexicon.full_table
    assert caplog.text.count("Rebuilding it once") == 1


def test_upgrade_format_2_run_reuses_its_corpus_step(run_factory, stored):
    run_directory = run_factory("upgraded")
    manifest = json.loads((run_directory / "run.json").read_text())
    corpus_name = manifest["steps"]["corpus"]
    manifest |= {"steps": {"corpus": corpus_name}, "max_length": 2, "keep_duplicates": False}
    (run_directory / "run.json").write_text(json.dumps(manifest))
    (run_directory / "legacy-lexicon.parquet").unlink()
    run = idiomine.Run(run_directory)
    assert run.score("red tape")["count"].item() == 147
    assert (run.info["steps"]["corpus"], run.info["max_length"], run.info["keep_duplicates"]) == (corpus_name, 2, False)
    assert len(idiomine.load(run_directory / "legacy-lexicon.parquet")) == len(idiomine.load(stored / "upgraded"))


def test_query_paper_run_changes_no_file(run_factory):
    files = read_files(run_directory := run_factory("paper"))
    idiomine.Run(run_directory).explain("squeezed lemon juice")
    assert read_files(run_directory) == files


def test_upgrade_interrupted_at_each_write_leaves_a_usable_run(stored, tmp_path, monkeypatch):
    """A snapshot before each rename or deletion is what a killed process would leave."""
    run_directory, snapshots, numbers = shutil.copytree(stored / "built", tmp_path / "run"), [], count()
    states = set()

    def wrap(function):
        def take_snapshot_and_call(*arguments, **options):
            steps = frozenset(os.listdir(run_directory / "steps"))
            names = (path for path in run_directory.iterdir() if path.is_file() and "partial" not in path.name)
            state = len(steps) // 4, frozenset((path.name, path.stat().st_size) for path in names)
            if state not in states:
                states.add(state)
                snapshots.append(shutil.copytree(run_directory, tmp_path / f"snapshot-{next(numbers)}"))
            return function(*arguments, **options)

        return take_snapshot_and_call

    with monkeypatch.context() as patch:
        for name in ("replace", "rename", "unlink"):
            patch.setattr(os, name, wrap(getattr(os, name)))
        expected = idiomine.Run(run_directory).score(["red tape", "the old boat"])
    assert len(snapshots) >= 7
    old_matches, new_matches = (idiomine.load(path).find(SENTENCE, 1) for path in (stored / "fast", run_directory))
    for snapshot in snapshots:
        is_upgraded = idiomine.Run(snapshot).info["format"] == 2
        assert idiomine.load(snapshot).find(SENTENCE, 1) == (new_matches if is_upgraded else old_matches)
        assert idiomine.Run(snapshot).score(["red tape", "the old boat"]).equals(expected)
        assert idiomine.load(snapshot / "legacy-lexicon.parquet").full_table.height == OLD_ROW_COUNT
        assert list_marks(snapshot) == list_marks(run_directory)
        assert set(os.listdir(snapshot / "steps")) == set(os.listdir(run_directory / "steps"))
        assert not (snapshot / ".previous-lexicon.parquet").exists()


def test_upgrade_interrupted_between_steps_resumes(run_factory, monkeypatch):
    run_directory, get_or_build = run_factory("fast"), StepCache.get_or_build

    def interrupt_at_vectors(cache, name, settings, build):
        if name == "vectors":
            raise InterruptionError
        return get_or_build(cache, name, settings, build)

    with monkeypatch.context() as patch, pytest.raises(InterruptionError):
        patch.setattr(StepCache, "get_or_build", interrupt_at_vectors)
        idiomine.Run(run_directory).score("red tape")
    assert idiomine.load(run_directory).full_table.height == OLD_ROW_COUNT
    assert idiomine.Run(run_directory).score("red tape")["count"].item() == 147


def test_upgrade_two_processes_wait_and_one_rebuilds(run_factory):
    run_directory = run_factory()
    command = [sys.executable, "-m", "idiomine", "score", run_directory, "red tape"]
    with open_step_cache(run_directory):
        processes = [subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) for _ in "ab"]
        assert all("Waiting for another" in process.stderr.readline() for process in processes)
    outputs, messages = zip(*(process.communicate() for process in processes), strict=True)
    assert outputs[0] == outputs[1]
    assert "red tape\t147\t" in outputs[0]
    assert "".join(messages).count("Rebuilding it once") == 1


def test_upgrade_read_only_run_names_the_remedy_and_still_lists(run_factory, monkeypatch):
    files = read_files(run_directory := run_factory("fast"))
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)  # permissions do not bind the root user
    run = idiomine.Run(run_directory)
    with pytest.raises(IdiomineError, match="must be upgraded once .* writable copy"):
        run.score("red tape")
    assert run.lexicon.full_table.height == OLD_ROW_COUNT
    assert read_files(run_directory) == files


def test_upgrade_moves_marks_and_shows_conflicts(run_factory, caplog):
    run_directory = run_factory()
    rows = ["lost his temper\taccept\tfirst", "loses her temper\treject\t", "blue moon\taccept\t", "red tape\treject\t"]
    write_marks(run_directory, *rows, f"{'very ' * 40}long\taccept\t")
    idiomine.Run(run_directory).score("red tape")
    marks = read_marks(run_directory / "marks.tsv")
    assert marks["expression"].to_list()[:3] == ["lose one's temper", "blue moon", "red tape"]
    assert marks.height == 4
    mark, note, conflict = marks.select("mark", "note", "conflict").row(0)
    assert (note, {mark, conflict.rpartition(" ")[2]}) == ("first", {"accept", "reject"})
    assert "Some marks conflict" in caplog.text


def test_upgrade_invalid_marks_are_unchanged_and_move_once_corrected(run_factory, caplog):
    run_directory = run_factory()
    write_marks(run_directory, "lost his temper\tmaybe\t")
    content = (run_directory / "marks.tsv").read_bytes()
    assert idiomine.Run(run_directory).score("red tape")["count"].item() == 147
    assert (run_directory / "marks.tsv").read_bytes() == content
    assert any(record.levelno == logging.WARNING and "not been moved" in record.message for record in caplog.records)
    write_marks(run_directory, "lost his temper\taccept\t")
    idiomine.Run(run_directory).score("red tape")
    assert list_marks(run_directory) == [("lose one's temper", "accept", None)]


def test_migrate_marks_follows_the_previous_pattern(run_factory, tmp_path):
    run_directory = run_factory("upgraded")
    lexicon = pl.read_parquet(run_directory / "lexicon.parquet")
    lexicon.with_columns(pl.col("expression").replace("red tape", "an unrelated form")).write_parquet(tmp_path / "old")
    write_marks(run_directory, "an unrelated form\taccept\tnote", "olive oil\treject\t")
    migrate_marks(run_directory, tmp_path / "old")
    assert list_marks(run_directory) == [("red tape", "accept", "note"), ("olive oil", "reject", None)]


def test_mine_changed_citation_form_keeps_its_mark(documents, tmp_path):
    options = {"lang": "en", "workers": 1, "layout": "lines", "top": 200, "max_length": 2, "force": True}
    idiomine.mine(documents, tmp_path / "run", **options)
    write_marks(tmp_path / "run", "red tape\taccept\tnote")
    run = idiomine.mine([text.replace("red tape ", "red tapes ") for text in documents], tmp_path / "run", **options)
    assert list_marks(run.path) == [("red tapes", "accept", "note")]
    assert not (run.path / "legacy-lexicon.parquet").exists()


@pytest.mark.parametrize(("shard_bytes", "shard_count"), [(1, 3), (1000, 1)])
def test_shard_partitions_reproduce_tokens_and_documents(tmp_path, monkeypatch, shard_bytes, shard_count):
    monkeypatch.setattr(encoder, "SHARD_BYTES", shard_bytes)
    blocks = [
        Block("One _line_, l'eau!\nAnother  one… «Fin.»\n\nA second document".encode(), "a.txt"),
        Block(b"continues here.\n\nA third.", "a.txt", continues=True),
        Block(b"Titled text.\n\nMore.", "b.jsonl", ["First", "Second"]),
    ]
    partitions = [SimpleNamespace(name="", size=1, paths=[], fingerprint="", read_blocks=lambda: iter(blocks))]
    with open_step_cache(tmp_path / "run") as cache, open_executor(1) as executor:
        corpus = encode_corpus(cache, executor, partitions)
        copy = encode_corpus(cache, executor, list_shard_partitions(corpus))
    assert (len(corpus.shard_indices), corpus.document_count) == (shard_count, 5)
    assert (copy.shard_indices, copy.document_count) == (corpus.shard_indices, corpus.document_count)
    assert copy.load_vocabulary().equals(corpus.load_vocabulary())
    for shard in corpus.shard_indices:
        assert copy.load_tokens(shard).tolist() == corpus.load_tokens(shard).tolist()
        assert copy.load_documents(shard).equals(corpus.load_documents(shard))
