"""The first stage's decision: whether a candidate is discarded and, if not, which trees score it."""

from idiomine.identification.candidate_table import (
    CATEGORY,
    FROM_ENTRY,
    FROM_NAME,
    FROM_PARTICLE,
    FROM_SEEN,
    NOMINAL,
    ORIGINS,
    VERB_PARTICLE,
)
from idiomine.identification.entry_table import IN_IDIOM_LIST, SOURCES, WORD_COUNT
from idiomine.identification.token_table import FORM, TAG, get_neighbor, has_tag, hash_word
from idiomine.patterns.categories import CATEGORIES
from idiomine.patterns.model import ENTRY, FIRST, GAP_MASK, STOP
from idiomine.pos import tags as pos
from idiomine.runtime.array_types import Float32Array, Int32Array, Int64Array, UInt8Array
from idiomine.runtime.jit import kernel, subroutine

DISCARDED, TRAINED_ROUTE, NEUTRAL_ROUTE = range(3)

_MIN_FIRST_STAGE_SCORE = -3.5  # log-odds
_NEUTRAL_ORIGINS = FROM_ENTRY | FROM_NAME | FROM_PARTICLE
_CATEGORY_COUNT = len(CATEGORIES)
_UP_HASH, _TO_HASH = hash_word("up"), hash_word("to")
_QUANTITY_TAGS = pos.create_tag_set(pos.NUM, pos.SYM)
_SECOND_TOKEN_MASK = 0b10


@kernel(interpretable=True, allocates=False)
def fill_routes(
    table: Int32Array,
    candidates: Int32Array,
    entry_table: Int64Array,
    scores: Float32Array,
    annotated_categories: int,
    routes: UInt8Array,
) -> None:
    """Fill `routes` (candidates,). An idiom passes whatever its score, because the first stage has seen few idioms."""
    for row in range(len(candidates)):
        origins, category = candidates[row, ORIGINS], int(candidates[row, CATEGORY])
        if _ends_in_upper_bound(table, candidates, row) or _has_detached_idiom(table, candidates, entry_table, row):
            routes[row] = DISCARDED
        elif origins & FROM_SEEN or annotated_categories >> min(category, _CATEGORY_COUNT) & 1:
            is_idiom = entry_table[candidates[row, ENTRY], SOURCES] & IN_IDIOM_LIST
            routes[row] = TRAINED_ROUTE if is_idiom or scores[row, 0] > _MIN_FIRST_STAGE_SCORE else DISCARDED
        else:
            routes[row] = NEUTRAL_ROUTE if origins & _NEUTRAL_ORIGINS else DISCARDED


@subroutine(inline=True)
def _ends_in_upper_bound(table: Int32Array, candidates: Int32Array, row: int) -> bool:
    """Whether a verb's particle starts *up to* and a quantity. Annotated text has too few of these to learn from."""
    last = int(candidates[row, STOP]) - 1
    return bool(
        candidates[row, CATEGORY] == VERB_PARTICLE
        and table[last, FORM] == _UP_HASH
        and table[get_neighbor(table, last, 1), FORM] == _TO_HASH
        and has_tag(table, get_neighbor(table, last, 2), _QUANTITY_TAGS)
    )


@subroutine(inline=True)
def _has_detached_idiom(table: Int32Array, candidates: Int32Array, entry_table: Int64Array, row: int) -> bool:
    """Whether an inserted determiner parts an entry's verb from a nominal idiom, which then stands on its own.

    An example is *cut red tape* in *cut the red tape*.
    """
    first, stop, entry = int(candidates[row, FIRST]), int(candidates[row, STOP]), candidates[row, ENTRY]
    if candidates[row, GAP_MASK] != _SECOND_TOKEN_MASK or table[first + 1, TAG] != pos.DET:
        return False
    if entry_table[entry, WORD_COUNT] != stop - first - 1:
        return False
    for other in range(row + 1, len(candidates)):
        if candidates[other, FIRST] > first + 2:
            break
        has_same_words = candidates[other, FIRST] == first + 2 and candidates[other, STOP] == stop
        is_idiom = entry_table[candidates[other, ENTRY], SOURCES] & IN_IDIOM_LIST
        if has_same_words and is_idiom and candidates[other, CATEGORY] == NOMINAL:
            return True
    return False
