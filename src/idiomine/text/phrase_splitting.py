"""Tokenization of many phrases at once, such as the expressions of a lexicon."""

from collections.abc import Callable
from itertools import chain, filterfalse

import numpy as np
import polars as pl

from idiomine.runtime.array_types import Int64Array
from idiomine.text.characters import RULES_VERSION, normalize_unicode
from idiomine.text.tokenizer import tokenize


def split_phrases(
    phrases: pl.Series, version: int = RULES_VERSION, is_ignored: Callable[[str], object] | None = None
) -> tuple[list[str], Int64Array, Int64Array]:
    """Return a list of forms, the concatenated indices of the phrases' tokens in it, and each phrase's token count.

    A segment is the text between two spaces. Each distinct segment is tokenized once. A token that `is_ignored` is
    omitted unless it is a whole segment.
    """
    if phrases.is_empty():
        return [], np.zeros(0, np.int64), np.zeros(0, np.int64)
    segments_by_phrase = phrases.str.split(" ")
    segments = segments_by_phrase.explode()
    distinct_segments = segments.unique()
    tokens_by_segment = _split_segments(distinct_segments.to_list(), version)
    if is_ignored:
        tokens_by_segment = [
            tokens if len(tokens) == 1 else tuple(filterfalse(is_ignored, tokens)) for tokens in tokens_by_segment
        ]
    token_counts = np.fromiter(map(len, tokens_by_segment), np.int64)
    codes = segments.cast(pl.Enum(distinct_segments)).to_physical().to_numpy()
    ends = np.cumsum(token_counts[codes])
    indices = np.repeat(np.cumsum(token_counts)[codes] - ends, token_counts[codes]) + np.arange(ends[-1])
    lengths = np.diff(ends[segments_by_phrase.list.len().cum_sum().to_numpy() - 1], prepend=0)
    return list(chain.from_iterable(tokens_by_segment)), indices, lengths


def _split_segments(segments: list[str], version: int) -> list[tuple[str, ...]]:
    """Return the tokens of each segment, a string without spaces. An alphabetic segment bypasses the scanner."""
    tokens: list[tuple[str, ...]] = [(segment,) if _is_plain_word(segment) else () for segment in segments]
    pending_indices = [index for index, segment_tokens in enumerate(tokens) if not segment_tokens]
    lines = [normalize_unicode(segments[index]).encode() + b"\n" for index in pending_indices]
    text = b"".join(lines)
    starts, ends, _ = tokenize(text, version)
    line_indices = np.searchsorted(np.cumsum(list(map(len, lines))), starts, side="right")
    for line_index, start, end in zip(line_indices.tolist(), starts.tolist(), ends.tolist(), strict=True):
        tokens[pending_indices[line_index]] += (text[start:end].decode(),)
    return tokens


def _is_plain_word(segment: str) -> bool:
    """U+02BC is a letter to Python, and an apostrophe to the scanner."""
    return segment.isalnum() if segment.isascii() else segment.isalpha() and "\u02bc" not in segment
