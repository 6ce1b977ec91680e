"""The text of an encoded corpus as input partitions, so that it can be tokenized again."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from idiomine.corpus.encoded import Corpus
from idiomine.corpus.locations import drop_empty_rows
from idiomine.readers.blocks import Block, Partition
from idiomine.runtime.hashing import hash_json
from idiomine.text.tokenizer import BOUNDARY_MASK, ID_SHIFT, PARAGRAPH, SPACE_BEFORE_FLAG

_SEPARATORS = ("", " ", "\n", "\n\n")  # before a token: none, and between words, paragraphs and documents


@dataclass(frozen=True)
class ShardPartition:
    """Implements `Partition`. Sources and titles are preserved, and locations are not."""

    corpus: Corpus
    shard: int
    continues: bool  # the first document started in the previous shard

    @property
    def name(self) -> str:
        return str(self.corpus.get_shard_directory(self.shard))

    @property
    def size(self) -> int:
        return self.corpus.load_tokens(self.shard).nbytes

    @property
    def paths(self) -> list[Path]:
        return []

    @property
    def fingerprint(self) -> str:
        return hash_json([self.corpus.directory.name, self.shard])

    def read_blocks(self) -> Iterator[Block]:
        """Yield a block for each run of documents with one source."""
        tokens = self.corpus.load_tokens(self.shard)
        documents = drop_empty_rows(self.corpus.load_documents(self.shard), len(tokens))
        separator_ids = np.where(tokens & BOUNDARY_MASK >= PARAGRAPH, 2, tokens & SPACE_BEFORE_FLAG > 0)
        separator_ids[documents["position"].to_numpy()] = 3
        forms = pl.Series(_SEPARATORS).gather(separator_ids) + self.corpus.surface_forms.gather(tokens >> ID_SHIFT)
        sources = documents.group_by(group=pl.col("source").rle_id(), maintain_order=True).agg(
            pl.col("source", "position").first(), "title"
        )
        sources = sources.with_columns(stop=pl.col("position").shift(-1, fill_value=len(tokens)))
        for group, source, start, titles, stop in sources.iter_rows():
            text = forms[start:stop].str.join("").item().lstrip("\n").encode()
            yield Block(text, source, titles, self.continues and group == 0, (stop - start) * tokens.itemsize)


def list_shard_partitions(corpus: Corpus) -> list[Partition]:
    partitions: list[Partition] = []
    last_document = -1
    for shard in corpus.shard_indices:
        documents = corpus.load_documents(shard)["document"]
        partitions.append(ShardPartition(corpus, shard, documents[0] == last_document))
        last_document = documents[-1]
    return partitions
