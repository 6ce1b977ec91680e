"""Collection of a text's candidates: the lexicon's matches, the training data's expressions and the open patterns."""

import numpy as np

from idiomine.identification.candidate_table import (
    CANDIDATE_COLUMN_COUNT,
    CATEGORY,
    FROM_ENTRY,
    MODIFIER,
    NAME,
    NEXT_ROW,
    NOMINAL,
    append_candidate,
    get_span_mask,
)
from idiomine.identification.entry_table import ENTRY_CATEGORY
from idiomine.identification.open_patterns import add_contiguous_candidates, add_verbal_candidates
from idiomine.identification.seen_expressions import SeenExpressions, add_seen_candidates
from idiomine.identification.token_table import CAPITALIZED, FLAGS, TAG
from idiomine.matching.classifier_protocol import ScorerInput
from idiomine.patterns.grammar import Grammar
from idiomine.patterns.links import MAX_ANCHORS
from idiomine.patterns.model import ENTRY, FIRST, GAP_MASK, LINK, STOP, TaggedTokens
from idiomine.pos import tags as pos
from idiomine.runtime.array_types import Int32Array, Int64Array
from idiomine.runtime.jit import kernel


def propose_candidates(
    scorer_input: ScorerInput, table: Int32Array, entry_table: Int64Array, grammar: Grammar, seen: SeenExpressions
) -> Int32Array:
    """Return a candidate table without its header, sorted by FIRST. `table` is the text's token table.

    Candidates have distinct words, unless they are matches of different entries.
    """
    text, _, matches = scorer_input
    capacity = len(matches) + len(table)
    while True:
        rows, heads = np.zeros((capacity + 1, CANDIDATE_COLUMN_COUNT), np.int32), np.zeros(len(table), np.int32)
        anchor_buffers = np.empty((2, MAX_ANCHORS), np.int32)
        count = _add_candidates(table, text, grammar, matches, entry_table, *seen, anchor_buffers, rows, heads)
        if count <= capacity:
            break
        capacity = count
    candidates = np.empty((count, CANDIDATE_COLUMN_COUNT), np.int32)
    _collect_candidates(table, rows, heads, candidates)
    return candidates


@kernel(interpretable=True, allocates=False)
def _add_candidates(
    table: Int32Array,
    text: TaggedTokens,
    grammar: Grammar,
    matches: Int32Array,
    entry_table: Int64Array,
    bucket_offsets: Int32Array,
    expressions: Int32Array,
    lemmas: Int32Array,
    anchor_buffers: Int32Array,
    rows: Int32Array,
    heads: Int32Array,
) -> int:
    """Return the number of candidates. If `rows` is too small, it is an upper bound."""
    for match in range(len(matches)):
        first, stop, entry = int(matches[match, FIRST]), int(matches[match, STOP]), matches[match, ENTRY]
        word_mask = get_span_mask(stop - first) & ~int(matches[match, GAP_MASK])
        category = int(entry_table[entry, ENTRY_CATEGORY])
        row = append_candidate(rows, heads, first, stop, word_mask, int(matches[match, LINK]), FROM_ENTRY, category)
        rows[row, ENTRY] = entry
    add_seen_candidates(table, bucket_offsets, expressions, lemmas, rows, heads)
    add_verbal_candidates(table, text, grammar, anchor_buffers[0], anchor_buffers[1], rows, heads)
    add_contiguous_candidates(table, rows, heads)
    return int(rows[0, NEXT_ROW])


@kernel(interpretable=True, allocates=False)
def _collect_candidates(table: Int32Array, rows: Int32Array, heads: Int32Array, candidates: Int32Array) -> None:
    """Copy `rows` in the order of FIRST.

    A capitalized nominal is a name if it starts or ends with a proper noun, and a modifier if it does both.
    """
    count = 0
    for first in range(len(heads)):
        row = heads[first]
        while row:
            for column in range(CANDIDATE_COLUMN_COUNT):
                candidates[count, column] = rows[row, column]
            last = rows[row, STOP] - 1
            proper_noun_count = int(table[first, TAG] == pos.PROPN) + int(table[last, TAG] == pos.PROPN)
            category, is_capitalized = rows[row, CATEGORY], table[first, FLAGS] & table[last, FLAGS] & CAPITALIZED
            if is_capitalized and category in (NOMINAL, MODIFIER) and proper_noun_count > int(category == MODIFIER):
                candidates[count, CATEGORY] = NAME
            count, row = count + 1, rows[row, NEXT_ROW]
