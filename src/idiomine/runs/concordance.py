"""Concordances: the occurrences of a phrase in context, in their surface forms."""

from typing import Literal, get_args

import numpy as np
import polars as pl

from idiomine.runtime.array_types import BoolArray, Int64Array, IntegerArray, UInt32Array
from idiomine.text.tokenizer import BOUNDARY_MASK, ID_SHIFT, PARAGRAPH, SPACE_BEFORE_FLAG
lazy from idiomine.corpus.encoded import Corpus
lazy from idiomine.corpus.locations import format_locations, select_rows
lazy from idiomine.counting.occurrences import Occurrences

Side = Literal["left", "right"]
SIDES: tuple[Side, ...] = get_args(Side)
MAX_WIDTH = 200  # tokens on each side

_LINE_BATCH_SIZE = 10_000
_SCHEMA = {
    **dict.fromkeys(["left", "match", "right", "source", "title"], pl.String()),
    "document": pl.Int64(),
    "location": pl.String(),
}


def build_concordance(
    corpus: Corpus, occurrences: list[Occurrences], sort: Side | None, sample: int | None, width: int, seed: int
) -> pl.DataFrame:
    """`occurrences` has an item for each shard, or is empty. The context ends at paragraph boundaries."""
    shard_offsets = np.cumsum([0, *(len(shard_occurrences.starts) for shard_occurrences in occurrences)])
    selected_indices = np.arange(shard_offsets[-1])
    if sample is not None and sample < len(selected_indices):
        selected_indices = np.sort(np.random.default_rng(seed).choice(selected_indices, sample, replace=False))
    if not len(selected_indices):
        return pl.DataFrame(schema=_SCHEMA)
    spans = np.concatenate([shard_occurrences.spans for shard_occurrences in occurrences])[selected_indices]
    token_offsets = np.arange(-width, int(spans.max()) + width)
    shard_windows, shard_documents, shard_locations = [], [], []
    for shard, indices in enumerate(np.split(selected_indices, selected_indices.searchsorted(shard_offsets[1:-1]))):
        if len(indices):
            starts = occurrences[shard].starts[indices - shard_offsets[shard]]
            shard_windows.append(_extract_windows(corpus.load_tokens(shard), starts[:, None] + token_offsets, width))
            shard_documents.append(select_rows(corpus.load_documents(shard), starts))
            shard_locations.append(select_rows(corpus.load_locations(shard), starts))
    windows, is_visible = map(np.concatenate, zip(*shard_windows, strict=True))
    batches = [slice(start, start + _LINE_BATCH_SIZE) for start in range(0, len(spans), _LINE_BATCH_SIZE)]
    lines = pl.concat(_format_lines(corpus, windows[rows], is_visible[rows], spans[rows], width) for rows in batches)
    lines = lines.hstack(pl.concat(shard_documents).select("source", "title", pl.col("document").cast(pl.Int64) + 1))
    lines = lines.with_columns(format_locations(pl.concat(shard_locations)))
    return _sort_lines(lines, sort) if sort else lines


def _extract_windows(tokens: UInt32Array, positions: Int64Array, width: int) -> tuple[UInt32Array, BoolArray]:
    """Return the tokens at `positions`, and whether each is in the paragraph of the token in column `width`."""
    windows = tokens.take(positions, mode="clip")
    paragraph_ids = np.cumsum(windows & BOUNDARY_MASK >= PARAGRAPH, axis=1)
    return windows, (paragraph_ids == paragraph_ids[:, [width]]) & (positions >= 0) & (positions < len(tokens))


def _format_lines(
    corpus: Corpus, windows: UInt32Array, is_visible: BoolArray, spans: IntegerArray, width: int
) -> pl.DataFrame:
    """Join each window's visible tokens into the columns `left`, `match` and `right`."""
    token_offsets = np.arange(windows.shape[1]) - width
    match_ends = spans.astype(np.int64)[:, None]
    column_masks = {
        "left": token_offsets < 0,
        "match": (token_offsets >= 0) & (token_offsets < match_ends),
        "right": (token_offsets >= match_ends) & (token_offsets < match_ends + width),
    }
    forms = corpus.surface_forms.gather((windows >> ID_SHIFT).ravel())
    spaced_forms = (
        pl.when(pl.Series((windows & SPACE_BEFORE_FLAG > 0).ravel())).then(pl.lit(" ") + forms).otherwise(forms)
    )
    return pl.select(
        pl.when(pl.Series((is_visible & mask).ravel()))
        .then(spaced_forms)
        .reshape(windows.shape)
        .arr.join("")
        .str.strip_chars(" ")
        .alias(name)
        for name, mask in column_masks.items()
    )


def _sort_lines(lines: pl.DataFrame, side: Side) -> pl.DataFrame:
    """Sort by the context words on `side`, starting with the one next to the match."""
    words = pl.col(side).str.to_lowercase().str.extract_all(r"[\w']+")
    return lines.sort((words.list.reverse() if side == "left" else words).list.join(" "), maintain_order=True)
