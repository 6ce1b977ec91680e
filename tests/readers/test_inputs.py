import os
import pickle
from functools import partial
from pathlib import Path

import pandas as pd
import polars as pl
import pytest

from idiomine.errors import IdiomineError
from idiomine.readers import texts
from idiomine.readers.inputs import PARTITION_BYTES, get_wiki_language, partition_inputs
from idiomine.readers.source import ReadOptions


def compute_fingerprints(inputs, spool_directory, partition_bytes=PARTITION_BYTES, **options):
    partitions = partition_inputs(inputs, ReadOptions(**options), spool_directory, partition_bytes)
    return [partition.fingerprint for partition in pickle.loads(pickle.dumps(partitions))]


def test_inputs_directory_skips_hidden_system_run_and_duplicate_files(tmp_path, file_factory, text_reader):
    for name in ["c/b.txt", "c/a/z.txt", "c/.git/x", "c/Thumbs.db", "c/run/run.json", "c/run/marks.tsv"]:
        file_factory(name, name)
    file_factory("c/run/run.json", '{"format": 2, "generator": "idiomine"}')
    file_factory("c/empty.txt", "")
    (tmp_path / "c/a/loop").symlink_to(tmp_path / "c")
    assert text_reader([tmp_path / "c", tmp_path / "c/b.txt"]) == "c/a/z.txt\n\nc/b.txt"
    with pytest.raises(IdiomineError, match="is a run"):
        text_reader(tmp_path / "c/run")


def test_inputs_iterable_is_classified_as_paths_or_texts(tmp_path, file_factory, text_reader, monkeypatch):
    monkeypatch.chdir(tmp_path)
    file_factory("my corpus.txt", "from a file")
    assert text_reader(["my corpus.txt"]) == text_reader(Path().glob("*.txt")) == "from a file"
    assert text_reader(iter(["red\n\ntape", "", "See notes.txt", "Yes."])) == "red\ntape\n\nSee notes.txt\n\nYes."


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        (["corpsu.txt"], "does not exist"),
        (["my corpus.txt", "my other corpus"], "does not exist"),
        ("some text", "does not exist"),
        ([["red", "tape"]], "Text 1 is of type list"),
        (["my corpus.txt", None], "Input 2 is of type NoneType"),
        (["My Corpus/part one.txt"], "does not exist"),
        (["chapter one.docx", "chapter two.PDF"], "does not exist"),
        (["corpsu"], "does not exist"),
        (["./my other corpus"], "does not exist"),
        (["my corpus.txt", "They cut the red tape.", "He got cold feet."], "mixes texts with the path"),
        ({"first text": "red tape"}, "is a dict"),
        (pd.DataFrame({"the text": ["red tape"]}), "is a DataFrame"),
        (pl.DataFrame({"the text": ["red tape"]}), "is a DataFrame"),
        (["red tape", 1.5], "Text 2 is of type float"),
        ([None], "is empty"),
        ([], "no input"),
        (None, "`inputs` must be a path"),
    ],
)
def test_inputs_invalid_value_raises(tmp_path, file_factory, text_reader, monkeypatch, inputs, message):
    monkeypatch.chdir(tmp_path)
    file_factory("my corpus.txt", "from a file")
    with pytest.raises(IdiomineError, match=message):
        text_reader(inputs)


@pytest.mark.parametrize(
    ("inputs", "expected"),
    [("wiki:eu", "eu"), ([Path("wiki:EU")], "eu"), ("wiki:simple", "en"), (["wiki:eu", "a"], None)],
)
def test_get_wiki_language_single_wikipedia_returns_its_code(inputs, expected):
    assert get_wiki_language(inputs) == expected


def test_fingerprint_depends_on_content_and_options_only(tmp_path, file_factory):
    path = file_factory("a/corpus.txt", "red tape")
    original_fingerprints, status = compute_fingerprints(path, tmp_path), path.stat()
    assert compute_fingerprints(file_factory("moved/corpus.txt", "red tape"), tmp_path) == original_fingerprints
    assert compute_fingerprints(path, tmp_path, layout="lines") != original_fingerprints
    path.write_text("red tide")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert compute_fingerprints(path, tmp_path) != original_fingerprints
    first, second, third = (compute_fingerprints([text], tmp_path) for text in ["red tape", "red tape", "red tide"])
    assert first == second != third


def test_fingerprint_of_options_ranges_and_texts_equals_release_0_1_0(tmp_path, file_factory):
    path = file_factory("it's.jsonl", '{"a": "red tape"}\n' * 2)
    options = {"encoding": "latin-1", "layout": "wrapped", "text_column": "a"}
    assert compute_fingerprints(path, tmp_path, **options) == ["0907d50bbe99ba083c7d98929d593bc1"]
    assert compute_fingerprints(path, tmp_path, 20) == [
        "545e7c53ca4ea6fd2330e26f59ebfd06",
        "f37c4d67d5b668d2cd53acaf9b4a8e62",
    ]
    assert compute_fingerprints(["red tape"], tmp_path) == ["d2f81c4ec9872700d4940e8afbab8841"]


def test_partition_file_modified_after_fingerprinting_raises(tmp_path, file_factory):
    [partition] = partition_inputs(file_factory("a.txt", "red tape"), ReadOptions(), tmp_path / "spool")
    file_factory("a.txt", "red")
    with pytest.raises(IdiomineError, match="a.txt changed"):
        list(partition.read_blocks())


@pytest.mark.parametrize("convert", [iter, pl.Series, pd.Series, partial(pd.Series, dtype="string")])
def test_inputs_texts_skip_missing_values_and_are_numbered(block_reader, convert):
    [block] = block_reader(convert([None, "red tape", "", None, "déjà vu\n\ncold feet", "thin ice"]))
    assert block.text.decode() == "red tape\n\ndéjà vu\ncold feet\n\nthin ice"
    assert list(zip(*block.get_locations(), strict=True)) == [(0, "text 2"), (10, "text 5"), (31, "text 6")]


@pytest.mark.parametrize("partition_bytes", [50, 333, 10_000])
def test_inputs_texts_in_any_partitions_keep_their_numbers(block_reader, monkeypatch, partition_bytes):
    monkeypatch.setattr(texts, "BLOCK_BYTES", 100)
    documents = [f"text {number}" + " x" * (number % 7 * 10) for number in range(1, 60)]
    blocks = block_reader(documents, partition_bytes)
    assert b"\n\n".join(block.text for block in blocks).decode() == "\n\n".join(documents)
    assert sum(block.consumed_bytes for block in blocks) == sum(len(document) + 2 for document in documents)
    for block in blocks:
        assert all(
            block.text.startswith(label.encode(), offset) for offset, label in zip(*block.locations, strict=True)
        )
