import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from idiomine.matching.overlaps import select_matches
from idiomine.matching.writers.segments import split_segments
from idiomine.patterns.model import ENTRY

TOKEN_COUNT = 12
TOKEN_SETS = st.lists(st.frozensets(st.integers(0, TOKEN_COUNT - 1), min_size=1, max_size=4), unique=True, max_size=8)


def get_gap_mask(tokens):
    return sum(1 << token - min(tokens) for token in range(min(tokens), max(tokens)) if token not in tokens)


def build_rows(token_sets, *extra_columns):
    """Entry i has the fixed words `token_sets[i]`."""
    rows = [
        [min(tokens), max(tokens) + 1, entry, get_gap_mask(tokens), 0, *(column[entry] for column in extra_columns)]
        for entry, tokens in enumerate(token_sets)
    ]
    return np.array(sorted(rows), np.int32).reshape(len(rows), 5 + len(extra_columns))


def select_by_brute_force(token_sets, ranks):
    def get_priority(entry):
        return ranks[entry], min(token_sets[entry]), -max(token_sets[entry]), get_gap_mask(token_sets[entry])

    accepted_entries = set()
    for entry in sorted(range(len(token_sets)), key=get_priority):
        if all(token_sets[entry].isdisjoint(token_sets[other]) for other in accepted_entries):
            accepted_entries.add(entry)
    return accepted_entries


@given(TOKEN_SETS, st.randoms())
def test_select_matches_by_score_equals_brute_force(token_sets, rng):
    ranks, has_pattern = [rng.randrange(3) for _ in token_sets], [rng.random() < 0.5 for _ in token_sets]
    inherited_ranks = [
        min(rank for other, rank in zip(token_sets, ranks, strict=True) if other == tokens or (other < tokens and flag))
        for tokens, flag in zip(token_sets, has_pattern, strict=True)
    ]
    arrays = np.array(ranks, np.int32), np.array(has_pattern, bool)
    matches = select_matches(build_rows(token_sets), *arrays, TOKEN_COUNT, overlaps=False)
    assert set(matches[:, ENTRY].tolist()) == select_by_brute_force(token_sets, inherited_ranks)


@given(TOKEN_SETS, st.randoms())
def test_select_matches_by_probability_equals_brute_force(token_sets, rng):
    probabilities = [rng.choice([0, 5000, 10_000]) for _ in token_sets]
    rows = build_rows(token_sets, [0] * len(token_sets), probabilities)
    arrays = np.arange(len(token_sets), dtype=np.int32), np.ones(len(token_sets), bool)
    matches = select_matches(rows, *arrays, TOKEN_COUNT, overlaps=False)
    assert set(matches[:, ENTRY].tolist()) == select_by_brute_force(token_sets, [-value for value in probabilities])


@given(TOKEN_SETS)
def test_split_segments_covers_fixed_words_and_gaps_of_one_token(token_sets):
    rows = build_rows(token_sets)
    segments = split_segments(rows).tolist()
    assert [first for first, _, _ in segments] == sorted(first for first, _, _ in segments)
    for row, entry in enumerate(rows[:, ENTRY]):
        tokens = token_sets[entry]
        covered_tokens = [token for first, stop, match in segments if match == row for token in range(first, stop)]
        assert covered_tokens == sorted(tokens | {token + 1 for token in tokens if token + 2 in tokens})
