"""The table of a text's candidates: the columns of a match, and what the classifier adds to them."""

from idiomine.matching.classifier_protocol import NO_CATEGORY, NO_ENTRY
from idiomine.patterns.categories import CATEGORIES
from idiomine.patterns.model import ENTRY, FIRST, GAP_MASK, LINK, MATCH_COLUMN_COUNT, MAX_GAPPED_SPAN, STOP
from idiomine.runtime.array_types import Int32Array
from idiomine.runtime.jit import subroutine

# WORD_MASK has bit i set if token FIRST + i is a fixed word. NEXT_ROW links the candidates with the same FIRST.
WORD_MASK, ORIGINS, CATEGORY, NEXT_ROW = range(MATCH_COLUMN_COUNT, MATCH_COLUMN_COUNT + 4)
CANDIDATE_COLUMN_COUNT = NEXT_ROW + 1

# The bits of ORIGINS: what proposed the candidate.
ORIGIN_NAMES = ("entry", "seen", "name", "particle", "reflexive", "light_verb", "compound", "other_pattern")
FROM_ENTRY, FROM_SEEN, FROM_NAME, FROM_PARTICLE, FROM_REFLEXIVE, FROM_LIGHT_VERB, FROM_COMPOUND, FROM_OTHER = (
    1 << bit for bit in range(len(ORIGIN_NAMES))
)
ORIGIN_COUNT = len(ORIGIN_NAMES)

VERB_PARTICLE, VERB_PREPOSITION, VERB_REFLEXIVE, LIGHT_VERB_CONSTRUCTION, VERB_IDIOM = range(5)
NOMINAL, MODIFIER, NAME = map(CATEGORIES.index, ("nominal", "modifier", "name"))

_NO_ROW = 0  # the table's first row is a header, whose NEXT_ROW is the number of candidates


@subroutine(inline=True)
def get_span_mask(token_count: int) -> int:
    """Return the word mask of `token_count` adjacent tokens. It leaves out those after MAX_GAPPED_SPAN."""
    return (1 << min(int(token_count), MAX_GAPPED_SPAN)) - 1


@subroutine()
def append_candidate(
    rows: Int32Array, heads: Int32Array, first: int, stop: int, word_mask: int, link: int, origin: int, category: int
) -> int:
    """Add a candidate without an entry, and return its row. If `rows` is full, only count it, and return 0.

    `heads` (tokens,) has the latest row that starts at each token.
    """
    rows[0, NEXT_ROW] += 1
    row = int(rows[0, NEXT_ROW])
    if row >= len(rows):
        return _NO_ROW
    rows[row, FIRST], rows[row, STOP], rows[row, ENTRY], rows[row, LINK] = first, stop, NO_ENTRY, link
    rows[row, GAP_MASK], rows[row, WORD_MASK] = get_span_mask(stop - first) & ~word_mask, word_mask
    rows[row, ORIGINS], rows[row, CATEGORY], rows[row, NEXT_ROW] = origin, category, heads[first]
    heads[first] = row
    return row


@subroutine()
def merge_candidate(
    rows: Int32Array, heads: Int32Array, first: int, stop: int, word_mask: int, link: int, origin: int, category: int
) -> None:
    """Add `origin` to the candidates that have these fixed words, or add a candidate if there is none."""
    row, is_new = int(heads[first]), True
    while row != _NO_ROW:
        if rows[row, WORD_MASK] == word_mask and rows[row, STOP] == stop:
            rows[row, ORIGINS] |= origin
            if rows[row, CATEGORY] == NO_CATEGORY:
                rows[row, CATEGORY] = category
            is_new = False
        row = int(rows[row, NEXT_ROW])
    if is_new:
        append_candidate(rows, heads, first, stop, word_mask, link, origin, category)


@subroutine()
def merge_pair(
    rows: Int32Array, heads: Int32Array, token: int, other_token: int, link: int, origin: int, category: int
) -> None:
    """Call `merge_candidate` for two tokens in either order, or for one token given twice."""
    first, last = int(min(token, other_token)), int(max(token, other_token))
    if last - first < MAX_GAPPED_SPAN:
        merge_candidate(rows, heads, first, last + 1, 1 | 1 << last - first, link, origin, category)
