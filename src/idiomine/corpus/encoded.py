"""An encoded corpus: shards of tokens, and the vocabulary that maps them back to surface forms."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NotRequired, TypedDict

import polars as pl

from idiomine.io.arrays import open_array, read_parquet
from idiomine.runtime.array_types import UInt32Array

# These names are part of the file format.
VOCABULARY_DIRECTORY = "vocabulary"
VOCABULARY_FILE = "spellings.parquet"
FORM_COLUMN = "spelling"
SHARD_INDEX_FILE = "shards.json"
TOKENS_ARRAY = "tokens"
DOCUMENTS_FILE = "documents.parquet"
LOCATIONS_FILE = "locations.parquet"
DUPLICATES_FILE = "duplicates.json"

_MAX_CACHED_SHARDS = 100


class ShardIndexEntry(TypedDict):
    tokens: int  # the token count
    first_document: int


class ShardIndex(TypedDict):
    """The contents of SHARD_INDEX_FILE."""

    documents: int  # the document count
    shards: list[ShardIndexEntry]
    has_locations: NotRequired[bool]  # release 0.1.0 stored none


class DuplicateCounts(TypedDict):
    """The contents of DUPLICATES_FILE: how much was dropped. The larger units' paragraphs and words are included."""

    documents: int
    paragraphs: int
    words: int


@dataclass(frozen=True)
class Corpus:
    directory: Path

    def __reduce__(self) -> tuple[type[Corpus], tuple[Path]]:
        return Corpus, (self.directory,)  # a cluster's workers receive the path, not the cached properties

    @cached_property
    def _shard_index(self) -> ShardIndex:
        shard_index: ShardIndex = json.loads((self.directory / VOCABULARY_DIRECTORY / SHARD_INDEX_FILE).read_text())
        return shard_index

    @property
    def shard_indices(self) -> range:
        return range(len(self._shard_index["shards"]))

    @property
    def document_count(self) -> int:
        return self._shard_index["documents"]

    @cached_property
    def surface_forms(self) -> pl.Series:
        return read_parquet(self.directory / VOCABULARY_DIRECTORY / VOCABULARY_FILE, columns=[FORM_COLUMN]).to_series()

    def load_vocabulary(self) -> pl.DataFrame:
        """Return the columns FORM_COLUMN, `count` and `kind`. A surface form's id is its row index."""
        return read_parquet(self.directory / VOCABULARY_DIRECTORY / VOCABULARY_FILE)

    def get_shard_directory(self, shard: int) -> Path:
        return self.directory / "shards" / f"{shard:06}"

    def load_tokens(self, shard: int) -> UInt32Array:
        return open_array(self.get_shard_directory(shard), TOKENS_ARRAY)

    def load_documents(self, shard: int) -> pl.DataFrame:
        """Return each document's corpus-wide `document` index, `source`, `title`, and first token's `position`."""
        documents = read_parquet(self.get_shard_directory(shard) / DOCUMENTS_FILE)
        return documents.with_row_index("document", self._shard_index["shards"][shard]["first_document"])

    def load_locations(self, shard: int) -> pl.DataFrame:
        """Return the table that `corpus.locations` describes. Without stored locations, it is one row of nulls."""
        if not self._shard_index.get("has_locations"):
            return pl.select(line=pl.lit(None, pl.Int64), label=pl.lit(None, pl.String), position=0)
        return read_parquet(self.get_shard_directory(shard) / LOCATIONS_FILE)

    def load_duplicate_counts(self) -> DuplicateCounts:
        counts: DuplicateCounts = json.loads((self.directory / DUPLICATES_FILE).read_text())
        return counts


class CachedCorpus(Corpus):
    """A corpus that caches the tokens, documents and locations of recently used shards between queries."""

    @cached_property
    def _token_cache(self) -> Callable[[int], UInt32Array]:
        return lru_cache(_MAX_CACHED_SHARDS)(super().load_tokens)

    @cached_property
    def _document_cache(self) -> Callable[[int], pl.DataFrame]:
        return lru_cache(_MAX_CACHED_SHARDS)(super().load_documents)

    @cached_property
    def _location_cache(self) -> Callable[[int], pl.DataFrame]:
        return lru_cache(_MAX_CACHED_SHARDS)(super().load_locations)

    def load_tokens(self, shard: int) -> UInt32Array:
        return self._token_cache(shard)

    def load_documents(self, shard: int) -> pl.DataFrame:
        return self._document_cache(shard)

    def load_locations(self, shard: int) -> pl.DataFrame:
        return self._location_cache(shard)
