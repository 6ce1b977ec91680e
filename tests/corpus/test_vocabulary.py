import random
from collections import Counter

import pytest

from idiomine.errors import IdiomineError
from idiomine.readers.blocks import Block
from idiomine.text.tokenizer import ID_SHIFT


def test_merge_vocabulary_several_shard_batches_equals_counter(corpus_factory):
    rng = random.Random(1)
    shards = [[f"w{rng.randrange(200)}" for _ in range(20)] for _ in range(70)]
    corpus = corpus_factory(*map(" ".join, shards))
    expected = Counter(word for words in shards for word in words).most_common()
    assert corpus.load_vocabulary().select("spelling", "count").rows() == expected
    assert [
        corpus.surface_forms[corpus.load_tokens(shard) >> ID_SHIFT].to_list() for shard in corpus.shard_indices
    ] == shards


def test_load_documents_document_spanning_shards_has_one_index(corpus_factory):
    corpus = corpus_factory(
        Block(b"one\n\ntwo a", "a.txt", ["One", "Two"]),
        Block(b"two b\n\nthree", "a.txt", ["Two", "Three"], continues=True),
    )
    assert corpus.document_count == 3
    assert [
        corpus.load_documents(shard).select("document", "title", "position").rows() for shard in corpus.shard_indices
    ] == [
        [(0, "One", 0), (1, "Two", 1)],
        [(1, "Two", 0), (2, "Three", 2)],
    ]


@pytest.mark.parametrize(("text", "message"), [("... !", "no words"), ("今天天气很好我们去公园散步。", "segmenting")])
def test_merge_vocabulary_text_without_separate_words_raises(corpus_factory, text, message):
    with pytest.raises(IdiomineError, match=message):
        corpus_factory(text)
