"""The rows of a matcher's matches: the columns of `patterns.model`, and two more if a classifier scored them."""

from typing import NamedTuple

from idiomine.matching.classifier_protocol import NO_CATEGORY
from idiomine.patterns.categories import CATEGORIES
from idiomine.patterns.model import ENTRY, FIRST, GAP_MASK, MATCH_COLUMN_COUNT, MAX_GAPPED_SPAN, STOP
from idiomine.runtime.array_types import Int32Array, UInt8Array, UInt32Array
from idiomine.runtime.jit import kernel
from idiomine.text.tokenizer import Tokens

CATEGORY, PROBABILITY = range(MATCH_COLUMN_COUNT, MATCH_COLUMN_COUNT + 2)
SCORED_COLUMN_COUNT = MATCH_COLUMN_COUNT + 2
PROBABILITY_SCALE = 10_000  # the value of PROBABILITY for 1
NO_PROBABILITY = -1
LITERAL_LINK = -1  # the LINK of a literal pattern's match, among those of other patterns
REMOVED = -2  # the ENTRY of a row that `compact_matches` removes
CATEGORY_NAMES = (*CATEGORIES, *[None] * (NO_CATEGORY + 1 - len(CATEGORIES)))  # by the value of CATEGORY


class SearchResult(NamedTuple):
    text: bytes
    tokens: Tokens
    matches: Int32Array  # (matches, columns), sorted by FIRST
    packed_tokens: UInt32Array  # (tokens,)
    forms: list[str]  # the Unicode-normalized form of each form id in `packed_tokens`
    tags: UInt8Array  # (tokens,); all X if the matcher needs none

    @property
    def is_scored(self) -> bool:
        return bool(self.matches.shape[1] == SCORED_COLUMN_COUNT)


def list_fixed_tokens(first: int, stop: int, gap_mask: int) -> range | list[int]:
    if not gap_mask:
        return range(first, stop)
    return [token for token in range(first, stop) if not gap_mask >> token - first & 1]


@kernel(interpretable=True, inline="llvm")
def is_fixed_token(matches: Int32Array, match: int, token: int) -> bool:
    """Whether `token` is a fixed word of the match in row `match`."""
    offset = token - matches[match, FIRST]
    if offset < 0 or token >= matches[match, STOP]:
        return False
    return bool(offset >= MAX_GAPPED_SPAN or matches[match, GAP_MASK] >> offset & 1 == 0)


@kernel(interpretable=True, inline="llvm")
def compact_matches(matches: Int32Array) -> int:
    """Move the rows whose ENTRY is not REMOVED to the front, and return their number."""
    match_count = 0
    for match in range(len(matches)):
        for column in range(matches.shape[1]):
            matches[match_count, column] = matches[match, column]
        match_count += matches[match, ENTRY] != REMOVED
    return match_count
