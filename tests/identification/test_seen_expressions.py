from itertools import combinations

import numpy as np
import pytest

from idiomine.identification import candidate_table as columns
from idiomine.identification.seen_expressions import SeenOccurrence, add_seen_candidates, build_seen_expressions
from idiomine.identification.token_table import CONTENT_WORD, FLAGS, LEMMA, TAG, build_token_table
from idiomine.matching.match_rows import list_fixed_tokens
from idiomine.patterns.model import FIRST, GAP_MASK, STOP
from idiomine.runtime.jit import interpret_kernels
from idiomine.text.tokenizer import ID_SHIFT, SENTENCE


def search(occurrences, lemmas, sentence_starts=()):
    """Return the token tuples of the candidates. A lemma's count is its own value, so the lowest is the anchor."""
    form_features = np.zeros((max(lemmas) + 1, TAG), np.int32)
    form_features[:, LEMMA], form_features[:, FLAGS] = np.arange(len(form_features)), CONTENT_WORD
    tokens = np.array(lemmas, np.uint32) << ID_SHIFT
    tokens[list(sentence_starts)] |= SENTENCE
    rows, heads = np.zeros((500, columns.CANDIDATE_COLUMN_COUNT), np.int32), np.zeros(len(lemmas) + 1, np.int32)
    with interpret_kernels():
        table = build_token_table(tokens, np.zeros(len(tokens), np.uint8), form_features)
        add_seen_candidates(table, *build_seen_expressions(occurrences, range(100)), rows, heads)
    found_rows = rows[1 : rows[0, columns.NEXT_ROW] + 1, [FIRST, STOP, GAP_MASK]].tolist()
    return sorted(tuple(list_fixed_tokens(*row)) for row in found_rows)


@pytest.mark.parametrize("category", [columns.VERB_IDIOM, columns.NOMINAL])
@pytest.mark.parametrize("seed", range(20))
def test_search_with_distinct_lemmas_equals_brute_force(category, seed):
    rng = np.random.default_rng(seed)
    lemmas = rng.permutation(9).tolist()
    expressions = [tuple(rng.permutation(9)[: rng.integers(2, 5)].tolist()) for _ in range(4)]
    expressions = list({frozenset(expression): expression for expression in expressions}.values())
    expected = []
    for expression in expressions:
        steps = np.diff(positions := list(map(lemmas.index, expression)))
        if (abs(steps) <= 4).all() and (category == columns.VERB_IDIOM or (steps > 0).all()):
            expected.append(tuple(sorted(positions)))
    assert search([SeenOccurrence(expression, category, 3) for expression in expressions], lemmas) == sorted(expected)


def test_search_with_repeated_lemma_uses_each_token_once():
    occurrences = [SeenOccurrence((1, 2, 1), columns.VERB_IDIOM, 2)]
    assert search(occurrences, [1, 2, 3]) == []
    assert search(occurrences, [1, 2, 1]) == [(0, 1, 2)]


def test_search_stops_at_sentence_boundary():
    assert search([SeenOccurrence((1, 2), columns.VERB_IDIOM, 2)], [1, 2, 1], sentence_starts=[1]) == [(1, 2)]


def test_search_limits_span_to_gap_mask_width():
    occurrences = [SeenOccurrence((1, 2, 3), columns.VERB_IDIOM, 20)]
    assert search(occurrences, [1, *[9] * 14, 2, *[9] * 14, 3]) == [(0, 15, 30)]
    assert search(occurrences, [1, *[9] * 14, 2, *[9] * 15, 3]) == []


def test_productive_lemma_pairs_with_nearby_untagged_words():
    occurrences = [SeenOccurrence((50, verb), columns.VERB_REFLEXIVE, 0) for verb in range(5)]
    expected = [pair for pair in combinations(range(6), 2) if 1 in pair and pair[1] - pair[0] <= 3]
    assert search(occurrences, [10, 50, 11, 12, 13, 14]) == expected
    assert search(occurrences[:4], [10, 50, 11]) == []
