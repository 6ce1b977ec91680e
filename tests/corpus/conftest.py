import pytest

from idiomine.corpus import encoder
from idiomine.corpus.encoded import VOCABULARY_DIRECTORY, Corpus
from idiomine.corpus.vocabulary import merge_vocabulary, renumber_shard
from idiomine.readers.blocks import Block


class BlockPartition:
    def __init__(self, blocks):
        self.blocks = blocks

    def read_blocks(self):
        return (Block(block.encode(), "a.txt") if isinstance(block, str) else block for block in self.blocks)


@pytest.fixture
def corpus_factory(tmp_path, monkeypatch):
    """Encodes each block, or string, as one shard."""
    monkeypatch.setattr(encoder, "SHARD_BYTES", 1)

    def create_corpus(*blocks):
        corpus = Corpus(tmp_path / "corpus")
        encoder.encode_partition(tmp_path / "partition", BlockPartition(blocks))
        shards = encoder.list_shards([tmp_path / "partition"])
        vocabulary_directory = corpus.directory / VOCABULARY_DIRECTORY
        merge_vocabulary(vocabulary_directory, shards)
        for index, shard in enumerate(shards):
            renumber_shard(corpus.get_shard_directory(index), shard, vocabulary_directory, index)
        return corpus

    return create_corpus
