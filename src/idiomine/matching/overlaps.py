"""Ordering of matches, and resolution of their overlaps. Two matches overlap if they share a fixed word."""

import numpy as np

from idiomine.matching.match_rows import (
    LITERAL_LINK,
    PROBABILITY,
    PROBABILITY_SCALE,
    REMOVED,
    compact_matches,
    is_fixed_token,
)
from idiomine.patterns.model import ENTRY, FIRST, GAP_MASK, LINK, STOP
from idiomine.runtime.array_types import BoolArray, Int32Array, Int64Array, UInt8Array
from idiomine.runtime.jit import kernel

_INDEX_BITS = 32  # of a priority
_INDEX_MASK = (1 << _INDEX_BITS) - 1


def select_matches(
    matches: Int32Array, score_ranks: Int32Array, has_pattern: BoolArray, token_count: int, overlaps: bool
) -> Int32Array:
    """Remove duplicates and, unless `overlaps` is set, overlapping matches. Modifies `matches`, sorted by FIRST.

    The match with the higher probability wins or, without probabilities, the one with the lower score; then the
    leftmost, then the longest. `score_ranks` and `has_pattern` have shape (entries,).
    """
    if len(matches) < 2:
        return matches
    matches = matches[: _sort_distinct_matches(matches, has_pattern, 1 if overlaps else -1)]
    if overlaps:
        return matches
    priorities = np.empty(len(matches), np.int64)
    _compute_priorities(matches, score_ranks, has_pattern, priorities)
    priorities.sort()
    return matches[: _accept_matches(matches, priorities, np.zeros(token_count, np.uint8))]


@kernel(interpretable=True, allocates=False)
def _sort_distinct_matches(matches: Int32Array, has_pattern: BoolArray, direction: int) -> int:
    """Sort the matches with equal FIRST by `direction` * STOP, then by `_get_tie_key`.

    Return the number that remain. A match is a duplicate of an earlier one with the same span if they have the same
    entry, or the same fixed words and entries without a pattern.
    """
    has_equal_spans = False
    for match in range(1, len(matches)):
        row = match
        while row and matches[row - 1, FIRST] == matches[row, FIRST]:
            difference = np.int64(direction * (matches[row - 1, STOP] - matches[row, STOP]))
            if difference == 0:
                has_equal_spans = True
                difference = _get_tie_key(matches, row - 1) - _get_tie_key(matches, row)
            if difference <= 0:
                break
            for column in range(matches.shape[1]):
                matches[row - 1, column], matches[row, column] = matches[row, column], matches[row - 1, column]
            row -= 1
    if not has_equal_spans:
        return len(matches)
    for match in range(len(matches) - 1, 0, -1):
        entry, row = matches[match, ENTRY], match - 1
        while row >= 0 and matches[row, FIRST] == matches[match, FIRST] and matches[row, STOP] == matches[match, STOP]:
            other_entry, has_same_words = matches[row, ENTRY], matches[row, GAP_MASK] == matches[match, GAP_MASK]
            if min(entry, other_entry) >= 0 and (
                entry == other_entry or (has_same_words and not has_pattern[entry] and not has_pattern[other_entry])
            ):
                matches[match, ENTRY] = REMOVED
                break
            row -= 1
    return compact_matches(matches)


@kernel(interpretable=True, inline="llvm")
def _get_tie_key(matches: Int32Array, match: int) -> np.int64:
    """Of matches with one span, fewer gaps go first, then a literal pattern before a parsed one, then the entry."""
    is_parsed = np.int64(matches[match, LINK] != LITERAL_LINK)
    return (np.int64(matches[match, GAP_MASK]) << 32 | is_parsed << 31) + np.int64(matches[match, ENTRY])


@kernel(interpretable=True, allocates=False)
def _compute_priorities(
    matches: Int32Array, score_ranks: Int32Array, has_pattern: BoolArray, priorities: Int64Array
) -> None:
    """Fill `priorities`, of shape (matches,), with rank << 32 | row index. The lowest wins.

    An entry with a pattern takes the lowest score rank of the matches that it contains, so it wins against them.
    """
    if matches.shape[1] > PROBABILITY:
        for match in range(len(matches)):
            probability = np.int64(matches[match, PROBABILITY])
            priorities[match] = (0 if probability < 0 else PROBABILITY_SCALE + 1 - probability) << _INDEX_BITS | match
        return
    for match in range(len(matches)):
        rank, other = np.int64(score_ranks[matches[match, ENTRY]]), match + 1
        if has_pattern[matches[match, ENTRY]]:
            while other < len(matches) and matches[other, FIRST] < matches[match, STOP]:
                if score_ranks[matches[other, ENTRY]] < rank and _contains_match(matches, match, other):
                    rank = np.int64(score_ranks[matches[other, ENTRY]])
                other += 1
        priorities[match] = rank << _INDEX_BITS | match


@kernel(interpretable=True, inline="llvm")
def _contains_match(matches: Int32Array, match: int, other: int) -> bool:
    """Whether each fixed word of row `other` is one of row `match`."""
    is_contained = True
    for token in range(matches[other, FIRST], matches[other, STOP]):
        is_contained &= is_fixed_token(matches, match, token) or not is_fixed_token(matches, other, token)
    return is_contained


@kernel(interpretable=True, allocates=False)
def _accept_matches(matches: Int32Array, priorities: Int64Array, is_covered: UInt8Array) -> int:
    """Accept matches greedily by sorted `priorities`. Move them to the front of `matches`, and return their number.

    `is_covered` has shape (tokens,) and starts as zeros.
    """
    for priority in priorities:
        match = priority & _INDEX_MASK
        first, stop = matches[match, FIRST], matches[match, STOP]
        token = first
        while token < stop and not (is_covered[token] and is_fixed_token(matches, match, token)):
            token += 1
        if token < stop:
            matches[match, ENTRY] = REMOVED
            continue
        for token in range(first, stop):
            is_covered[token] |= is_fixed_token(matches, match, token)
    return compact_matches(matches)
