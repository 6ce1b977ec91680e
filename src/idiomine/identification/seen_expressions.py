"""The expressions of the training data, and a search for their lemmas that needs no grammar."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from idiomine.identification.candidate_table import FROM_OTHER, FROM_SEEN, NOMINAL, merge_candidate, merge_pair
from idiomine.identification.token_table import (
    CONTENT_WORD,
    FLAGS,
    LEMMA,
    SENTENCE_START,
    SENTENCE_STOP,
    TAG,
    get_neighbor,
)
from idiomine.patterns.categories import CATEGORIES
from idiomine.patterns.model import ADJACENT, MAX_GAPPED_SPAN
from idiomine.pos import tags as pos
from idiomine.runtime.array_types import Int32Array
from idiomine.runtime.jit import subroutine

# The columns of an expression. The search starts at its rarest lemma, whose index among its lemmas is ANCHOR.
LEMMA_START, LEMMA_COUNT, ANCHOR, EXPRESSION_CATEGORY, MAX_GAP, IS_PRODUCTIVE = range(6)
EXPRESSION_COLUMN_COUNT = 6
BUCKET_COUNT = 1 << 13

_MAX_LEMMA_COUNT = 12
_GAP_QUANTILE = 0.98
_MIN_PRODUCTIVE_PARTNERS = 5
_MAX_PARTNER_DISTANCE = 3


class SeenOccurrence(NamedTuple):
    lemmas: tuple[int, ...]  # in text order
    category: int
    longest_gap: int  # tokens


class SeenExpressions(NamedTuple):
    """A hash table of expressions by their anchor. A verbal expression matches in any order.

    A productive row has one lemma that forms many expressions, such as a reflexive pronoun. It matches with any nearby
    word that has no part of speech, and so replaces the open patterns in a language without a tagger.
    """

    bucket_offsets: Int32Array  # (BUCKET_COUNT + 1,)
    expressions: Int32Array  # (expressions, EXPRESSION_COLUMN_COUNT)
    lemmas: Int32Array


def build_seen_expressions(occurrences: Sequence[SeenOccurrence], lemma_counts: Mapping[int, int]) -> SeenExpressions:
    """Index the distinct expressions. A gap may be as long as nearly all gaps of the expression's category."""
    gaps, variants = defaultdict(list), defaultdict[tuple[int, ...], Counter[tuple[tuple[int, ...], int]]](Counter)
    for lemmas, category, longest_gap in occurrences:
        if len(lemmas) <= _MAX_LEMMA_COUNT:
            gaps[category].append(longest_gap)
            variants[tuple(sorted(lemmas)) if category < NOMINAL else lemmas][lemmas, category] += 1
    max_gaps = {category: int(np.quantile(lengths, _GAP_QUANTILE)) for category, lengths in gaps.items()}
    expressions = [(*counts.most_common(1)[0][0], False) for counts in variants.values()]
    partner_categories = defaultdict[int, Counter[int]](Counter)
    for lemmas, category, _ in expressions:
        if len(lemmas) == 2:
            partner_categories[max(lemmas, key=lemma_counts.__getitem__)][category] += 1
    for lemma, counts in partner_categories.items():
        if counts.total() >= _MIN_PRODUCTIVE_PARTNERS:
            expressions.append(((lemma,), counts.most_common(1)[0][0], True))

    rows, all_lemmas = [], list[int]()
    for lemmas, category, is_productive in expressions:
        anchor = lemmas.index(min(lemmas, key=lemma_counts.__getitem__))
        rows.append((len(all_lemmas), len(lemmas), anchor, category, max_gaps[category], is_productive))
        all_lemmas += lemmas
    table, lemma_array = np.array(rows, np.int32).reshape(-1, EXPRESSION_COLUMN_COUNT), np.array(all_lemmas, np.int32)
    buckets = lemma_array[table[:, LEMMA_START] + table[:, ANCHOR]] % BUCKET_COUNT
    bucket_offsets = np.sort(buckets).searchsorted(np.arange(BUCKET_COUNT + 1)).astype(np.int32)
    return SeenExpressions(bucket_offsets, table[buckets.argsort(stable=True)], lemma_array)


def is_valid_index(seen: SeenExpressions) -> bool:
    """Whether a search with `seen` stays within its arrays."""
    bucket_offsets, expressions, lemmas = seen
    if (bucket_offsets.shape, expressions.shape[1:], lemmas.ndim) != (
        (BUCKET_COUNT + 1,),
        (EXPRESSION_COLUMN_COUNT,),
        1,
    ):
        return False
    columns = expressions.T.astype(np.int64)
    return bool(
        ((bucket_offsets >= 0) & (bucket_offsets <= len(expressions))).all()
        and (columns >= 0).all()
        and (columns[LEMMA_START] + columns[LEMMA_COUNT] <= len(lemmas)).all()
        and (columns[ANCHOR] < columns[LEMMA_COUNT]).all()
        and (columns[EXPRESSION_CATEGORY] < len(CATEGORIES)).all()
        and (columns[MAX_GAP] < MAX_GAPPED_SPAN).all()
    )


@subroutine()
def add_seen_candidates(
    table: Int32Array,
    bucket_offsets: Int32Array,
    expressions: Int32Array,
    lemmas: Int32Array,
    rows: Int32Array,
    heads: Int32Array,
) -> None:
    """Merge the occurrences of a `SeenExpressions` in the token table `table` into the candidates `rows`."""
    for token in range(len(table) - 1):
        bucket = table[token, LEMMA] & BUCKET_COUNT - 1
        for index in range(bucket_offsets[bucket], bucket_offsets[bucket + 1]):
            if lemmas[expressions[index, LEMMA_START] + expressions[index, ANCHOR]] != table[token, LEMMA]:
                continue
            if not expressions[index, IS_PRODUCTIVE]:
                _add_occurrence(table, token, expressions[index], lemmas, rows, heads)
                continue
            for offset in range(-_MAX_PARTNER_DISTANCE, _MAX_PARTNER_DISTANCE + 1):
                partner = get_neighbor(table, token, offset)
                if offset and table[partner, TAG] == pos.X and table[partner, FLAGS] & CONTENT_WORD:
                    category = int(expressions[index, EXPRESSION_CATEGORY])
                    merge_pair(rows, heads, token, partner, ADJACENT, FROM_OTHER, category)


@subroutine()
def _add_occurrence(
    table: Int32Array, token: int, expression: Int32Array, lemmas: Int32Array, rows: Int32Array, heads: Int32Array
) -> None:
    """Find the lemmas after the anchor `token`, then those before it, each as near as possible to the previous one."""
    anchor, lemma_count, category = (
        int(expression[ANCHOR]),
        int(expression[LEMMA_COUNT]),
        expression[EXPRESSION_CATEGORY],
    )
    first, last, previous, word_mask = token, token, token, 1
    for step in range(1, lemma_count):
        index, direction = (anchor + step, 1) if anchor + step < lemma_count else (lemma_count - 1 - step, -1)
        if index == anchor - 1:
            previous = token
        lemma, position = lemmas[expression[LEMMA_START] + index], -1
        start = max(int(table[token, SENTENCE_START]), last + 1 - MAX_GAPPED_SPAN)
        stop = min(int(table[token, SENTENCE_STOP]), first + MAX_GAPPED_SPAN)
        for attempt in range(2, 2 * int(expression[MAX_GAP]) + 4, 1 if category < NOMINAL else 2):
            other = previous + (attempt >> 1) * (-direction if attempt & 1 else direction)
            if start <= other < stop and table[other, LEMMA] == lemma:
                is_used = other >= first and word_mask >> other - first & 1 != 0
                if not is_used:
                    position = other
                    break
        if position < 0:
            return
        if position < first:
            word_mask, first = word_mask << first - position, position
        word_mask, last, previous = word_mask | 1 << position - first, max(last, position), position
    merge_candidate(rows, heads, first, last + 1, word_mask, ADJACENT, FROM_SEEN, int(category))
