"""What `mine` does with repeated text, and where `concordance` says that a match comes from."""

import json
from functools import partial

import pytest

import idiomine
from idiomine.errors import IdiomineError, ParameterError
from idiomine.readers.inputs import partition_inputs
from idiomine.runs import mining


def test_mine_command_backup_copy_gives_same_lexicon_and_message(cli, documents, synthetic_run, tmp_path):
    (tmp_path / "a.txt").write_text("\n\n".join(documents))
    (tmp_path / "b.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in documents))
    arguments = ["--quiet", "mine", "a.txt", "b.jsonl", "-o", "run", "--lang=en", "--workers=1", "--layout=lines"]
    message = cli(*arguments, cwd=tmp_path).stderr
    run, word_count = idiomine.Run(tmp_path / "run"), synthetic_run.info["words"]
    assert f"1,200 document(s), 7,200 paragraph(s) and {word_count:,} words" in message
    assert "--keep-duplicates" in message
    assert run.info["duplicates"] == {"documents": 1200, "paragraphs": 7200, "words": word_count}
    assert "|keep_duplicates:false|" in run.info["signature"]
    assert run.lexicon.full_table.equals(synthetic_run.lexicon.full_table)

    assert "Dropped" not in cli(*arguments, "--keep-duplicates", cwd=tmp_path).stderr
    info = idiomine.Run(tmp_path / "run").info
    assert (info["words"], info["documents"], info["duplicates"]["words"]) == (2 * word_count, 2400, 0)
    assert "|keep_duplicates:true|" in info["signature"]


def test_mine_corpus_too_small_without_duplicates_names_the_cause(documents, tmp_path):
    with pytest.raises(IdiomineError, match=r"too small.* without its duplicates"):
        idiomine.mine(documents[:100] * 12, tmp_path, lang="en")


def test_mine_non_boolean_keep_duplicates_raises(documents, tmp_path):
    with pytest.raises(ParameterError, match="keep_duplicates"):
        idiomine.mine(documents, tmp_path, keep_duplicates="no")


def test_ngrams_repeated_documents_are_all_counted():
    assert idiomine.ngrams(["red tape"] * 5)["count"].to_list() == [5]


def test_concordance_of_file_in_several_byte_ranges_gives_true_lines(documents, tmp_path, monkeypatch):
    monkeypatch.setattr(mining, "partition_inputs", partial(partition_inputs, partition_bytes=1 << 20))
    padding = "\r\n" * 700_000  # longer than a byte range
    text = "\r\n\r\n \r\n".join([padding, *documents[:600], documents[3], padding, *documents[600:], ""])
    (tmp_path / "a.txt").write_text(text, newline="")
    run = idiomine.mine(tmp_path / "a.txt", tmp_path / "run", lang="en", layout="lines", top=10)
    first_numbers = {}
    for number, line in enumerate(text.split("\n"), 1):
        first_numbers.setdefault(line, number)
    expected = [f"line {number}" for line, number in first_numbers.items() for _ in range(line.count("Wanda Quill"))]
    lines = run.concordance("Wanda Quill")
    assert lines.columns[-1] == "location"
    assert lines["location"].to_list() == expected
    assert run.concordance("flurble wug").schema == lines.schema
