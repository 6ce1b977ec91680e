"""Tokenization of one partition into shards, each with a local vocabulary of surface forms."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, TypedDict

import numpy as np
import polars as pl

from idiomine.corpus.encoded import DOCUMENTS_FILE, LOCATIONS_FILE, TOKENS_ARRAY
from idiomine.corpus.locations import drop_empty_rows, tabulate_locations
from idiomine.io.arrays import save_arrays
from idiomine.readers.blocks import Block, Partition
from idiomine.runtime.array_types import AnyArray, Int32Array, UInt8Array
from idiomine.runtime.batching import batch_by_size
from idiomine.runtime.jit import kernel
from idiomine.runtime.parallel import map_on_idle_workers
from idiomine.runtime.progress import ProgressCallback
from idiomine.text.interner import intern_slices
from idiomine.text.tokenizer import FLAG_MASK, ID_SHIFT, KIND_SHIFT, tokenize

SHARD_BYTES = 20 << 20  # with one more block, still below the 2^25 positions that counting.occurrences can pack

# The names of a shard's local vocabulary and metadata are part of the file format.
FORMS_ARRAY, COUNTS_ARRAY, KINDS_ARRAY = "spellings", "counts", "kinds"
_SHARD_METADATA_FILE = "shard.json"
_LINE_COUNTS_FILE = "lines.json"  # in a partition's directory: the number of lines that it read of each source


class _ShardMetadata(TypedDict):
    """The contents of _SHARD_METADATA_FILE."""

    tokens: int  # the token count
    documents: int  # the document count
    continues: bool  # the first document started in the previous shard
    first_source: str
    last_source: str


class LocalShard(NamedTuple):
    """A shard whose tokens have the ids of its local vocabulary."""

    directory: Path
    token_count: int
    document_count: int
    continues: bool  # the first document started in the previous shard
    starts_file: bool  # the previous shard ends in another source
    line_offsets: dict[str, int]  # by source: the lines that earlier partitions read


def encode_partition(directory: Path, partition: Partition, report_progress: ProgressCallback | None = None) -> None:
    """Write the shards of `partition` to numbered subdirectories of `directory`."""
    directory.mkdir()
    line_counts: Counter[str] = Counter()

    def read_nonempty_blocks() -> Iterator[Block]:
        for block in partition.read_blocks():
            line_counts[block.source] += block.line_count
            if block.text:
                yield block

    def encode_batch(indexed_batch: tuple[int, list[Block]]) -> int:
        shard_index, blocks = indexed_batch
        _encode_shard(directory / f"{shard_index:06}", blocks)
        return sum(block.consumed_bytes for block in blocks)

    batches = batch_by_size(read_nonempty_blocks(), lambda block: len(block.text), SHARD_BYTES)
    for consumed_bytes in map_on_idle_workers(encode_batch, enumerate(batches)):
        if report_progress:
            report_progress(consumed_bytes)
    (directory / _LINE_COUNTS_FILE).write_text(json.dumps(line_counts))


def list_shards(partition_directories: list[Path]) -> list[LocalShard]:
    """Return the shards that `encode_partition` wrote, in corpus order."""
    shards, previous_source = [], None
    total_line_counts: Counter[str] = Counter()
    for partition_directory in partition_directories:
        line_counts: dict[str, int] = json.loads((partition_directory / _LINE_COUNTS_FILE).read_text())
        line_offsets = {source: total_line_counts[source] for source in line_counts if total_line_counts[source]}
        total_line_counts.update(line_counts)
        for directory in sorted(filter(Path.is_dir, partition_directory.iterdir())):
            metadata: _ShardMetadata = json.loads((directory / _SHARD_METADATA_FILE).read_text())
            starts_file = metadata["first_source"] != previous_source
            continues = metadata["continues"] and not starts_file
            shards.append(
                LocalShard(directory, metadata["tokens"], metadata["documents"], continues, starts_file, line_offsets)
            )
            previous_source = metadata["last_source"]
    return shards


def _encode_shard(directory: Path, blocks: list[Block]) -> None:
    chunks, document_tables, location_tables, offset = [], [], [], 0
    for index, block in enumerate(blocks):
        continues = block.continues and index > 0 and block.source == blocks[index - 1].source
        document_tables.append(_find_document_starts(block, offset + 2).slice(int(continues)))
        location_tables.append(tabulate_locations(block, offset + 2))
        chunks += [b" \n" if continues else b"\n\n", block.text]
        offset += 2 + len(block.text)
    text = b"".join(chunks)
    starts, ends, flags = tokenize(text)
    if not len(starts):
        return
    ids, forms = intern_slices(np.frombuffer(text, np.uint8), starts, ends)
    counts, kinds = _pack_tokens(ids, flags)
    local_vocabulary: dict[str, AnyArray] = {FORMS_ARRAY: forms, COUNTS_ARRAY: counts, KINDS_ARRAY: kinds}
    save_arrays(directory, **{TOKENS_ARRAY: ids.view(np.uint32)}, **local_vocabulary)
    documents = _convert_offsets(pl.concat(document_tables), starts)
    documents.write_parquet(directory / DOCUMENTS_FILE)
    locations = _convert_offsets(pl.concat(location_tables), starts)
    drop_empty_rows(locations, len(ids)).write_parquet(directory / LOCATIONS_FILE)
    metadata: _ShardMetadata = {
        "tokens": len(ids),
        "documents": documents.height,
        "continues": blocks[0].continues,
        "first_source": blocks[0].source,
        "last_source": blocks[-1].source,
    }
    (directory / _SHARD_METADATA_FILE).write_text(json.dumps(metadata))


def _convert_offsets(table: pl.DataFrame, token_starts: Int32Array) -> pl.DataFrame:
    """Replace the column `offset`, in bytes, with the `position` of the first token that starts there or later."""
    positions = np.searchsorted(token_starts, table["offset"].to_numpy().astype(np.int32)).astype(np.int32)
    return table.drop("offset").with_columns(position=positions)


@kernel()
def _pack_tokens(ids: Int32Array, flags: UInt8Array) -> tuple[Int32Array, UInt8Array]:
    """Overwrite each id with `id << ID_SHIFT | flags & FLAG_MASK`, and return each surface form's count and kind.

    The arguments have shape (token_count,), and the results have shape (form_count,).
    """
    counts, kinds = np.zeros(len(ids), np.int32), np.empty(len(ids), np.uint8)
    form_count = 0
    for position in range(len(ids)):
        form_id = np.uint32(ids[position])
        counts[form_id] += 1
        kinds[form_id] = flags[position] >> KIND_SHIFT
        ids[position] = form_id << ID_SHIFT | flags[position] & FLAG_MASK
        form_count += form_id == form_count
    return counts[:form_count], kinds[:form_count]


def _find_document_starts(block: Block, offset: int) -> pl.DataFrame:
    """Return each document's byte offset, source and title."""
    newline_offsets = np.flatnonzero(np.frombuffer(block.text, np.uint8) == ord("\n"))
    starts = np.concatenate([[0], newline_offsets[1:][np.diff(newline_offsets) == 1]])
    titles = pl.Series(block.titles, dtype=pl.String) if block.titles else pl.lit(None, pl.String)
    return pl.DataFrame({"offset": starts + offset}).with_columns(source=pl.lit(block.source), title=titles)
