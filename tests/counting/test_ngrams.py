"""N-gram counts against brute force, and the counting errors that users of similar tools report."""

import io
import random
from collections import Counter

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import idiomine
from idiomine.corpus import encoder
from idiomine.counting import sorted_counts
from idiomine.readers.blocks import Block


def count_ngrams(*documents, **options):
    table = idiomine.ngrams(list(documents), **{"min_count": 1, "layout": "lines"} | options)
    return dict(table.select("expression", "count").rows())


def count_brute_force(sentences, max_length, min_count):
    counts = Counter(
        " ".join(words[start : start + length])
        for words in sentences
        for length in range(2, max_length + 1)
        for start in range(len(words) - length + 1)
    )
    return {ngram: count for ngram, count in counts.items() if count >= min_count}


@settings(max_examples=25)
@given(
    st.lists(st.lists(st.sampled_from(["a", "b", "Bé", "c_c"]), min_size=1, max_size=12), min_size=1, max_size=20),
    st.integers(2, 5),
    st.integers(1, 3),
)
def test_ngrams_on_random_sentences_equal_brute_force(sentences, max_length, min_count):
    text = "".join(" ".join(words) + " ; " for words in sentences)
    expected = count_brute_force(sentences, max_length, min_count)
    assert count_ngrams(text, max_length=max_length, min_count=min_count) == expected


@pytest.mark.parametrize("cross_punctuation", [False, True])
@pytest.mark.parametrize(
    "documents",
    [
        ["the door was red", "tape was sold out"],
        ["It was red. Tape held it."],
        ["the door was red\ntape was sold out"],
        ["it is red https://example.org/x tape"],
    ],
)
def test_ngrams_across_boundary_are_not_counted(documents, cross_punctuation):
    counts = count_ngrams(*documents, cross_punctuation=cross_punctuation)
    assert counts
    assert not [ngram for ngram in counts if ngram.lower() == "red tape" or "example" in ngram]


def test_ngrams_across_comma_are_counted_only_with_cross_punctuation():
    assert "red tape" not in count_ngrams("it was red, tape too")
    assert count_ngrams("it was red, tape too", cross_punctuation=True)["red tape"] == 1


def test_ngrams_around_rare_word_do_not_skip_it():
    assert count_ngrams("kick the bucket", "kick a bucket", "kick that bucket", min_count=2) == {}


def test_ngrams_with_underscore_in_word_do_not_split_it():
    assert count_ngrams(*["snake_case !"] * 5) == {}


def test_ngrams_that_overlap_are_all_counted():
    assert count_ngrams(*["red tape measure"] * 3) == {"red tape": 3, "tape measure": 3, "red tape measure": 3}


def test_ngrams_with_equivalent_unicode_forms_are_merged():
    assert count_ngrams("don't go", "don’t go", "café x", "cafe\u0301 x") == {"don't go": 2, "café x": 2}


@pytest.mark.parametrize("worker_count", [1, 2])
def test_ngrams_over_many_shards_and_key_ranges_equal_brute_force(tmp_path, monkeypatch, worker_count):
    monkeypatch.setattr(encoder, "SHARD_BYTES", 1)
    monkeypatch.setattr(sorted_counts, "_SAMPLING_INTERVAL", 2)
    monkeypatch.setattr(sorted_counts, "_KEYS_PER_RANGE", 200)
    rng = random.Random(1)
    sentences = []
    for shard in range(50):
        words = [f"once{shard}x{index}" for index in range(5)] + ["cold", "feet"] + rng.choices("pqrstuvw", k=40)
        (tmp_path / f"{shard}.txt").write_text(" ".join(words))
        sentences.append(words)
    table = idiomine.ngrams(tmp_path, min_count=3, workers=worker_count)
    assert dict(table.select("expression", "count").rows()) == count_brute_force(sentences, 3, 3)
    assert table.filter(expression="cold feet")["count"].item() == 50


def test_ngrams_of_single_word_are_empty():
    assert count_ngrams("one !") == {}


def test_encode_partition_with_document_across_blocks_stores_one_title(tmp_path):
    class StubPartition:
        def read_blocks(self):
            yield Block(b"one\n\ntwo a", "file", ["One", "Two"])
            yield Block(b"two b\n\nthree", "file", ["Two", "Three"], continues=True)

    encoder.encode_partition(tmp_path / "partition", StubPartition())
    documents = pl.read_parquet(tmp_path / "partition" / "000000" / "documents.parquet")
    assert documents.select("title", "position").rows() == [("One", 0), ("Two", 1), ("Three", 5)]


def test_ngrams_command_in_pipe_prints_tsv(cli):
    output = cli("ngrams", "-", "--min-count", 2, "--measure", "LogDice", stdin="red tape, red tape, red wine").stdout
    rows = pl.read_csv(io.StringIO(output), separator="\t").rows()
    assert rows == [("red tape", 2, pytest.approx(13.678, abs=1e-3))]


def test_ngrams_command_without_results_prints_header(cli):
    assert cli("ngrams", "-", stdin="too little text").stdout == "expression\tcount\tassociation\n"


@pytest.mark.parametrize(
    "text",
    [
        "我们今天在北京大学的图书馆里学习。他们明天要去上海参加一个很重要的会议。",
        "今日は天気がとても良いので、公園へ散歩に行きました。",
        "วันนี้อากาศดีมากฉันจึงไปเดินเล่นที่สวนสาธารณะ และพรุ่งนี้จะไปโรงเรียน",
    ],
)
def test_ngrams_on_unsegmented_text_raise_error(text):
    with pytest.raises(idiomine.IdiomineError, match="segmenting"):
        count_ngrams(text)


def test_ngrams_on_segmented_chinese_are_counted():
    assert count_ngrams("我们 在 北京 大学 学习", "他们 在 北京 大学", min_count=2)["北京 大学"] == 2
