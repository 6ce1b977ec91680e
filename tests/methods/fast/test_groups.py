from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from idiomine.methods.fast.groups import sum_weights_by_key, summarize_groups

GROUPS = st.lists(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 3))))  # of (key, weight)


def build_arrays(groups):
    keys, weights = np.array([row for group in groups for row in group], np.int64).reshape(-1, 2).T
    return keys.astype(np.uint64), weights.astype(np.int32), np.cumsum([0, *map(len, groups)])


def count_keys(group):
    return Counter(key for key, weight in group for _ in range(weight))


@given(GROUPS)
def test_sum_weights_by_key_any_groups_matches_counter(groups):
    keys, weights, offsets = build_arrays(groups)
    totals = sum_weights_by_key(keys, weights, offsets)
    for group, start in zip(groups, offsets, strict=False):
        actual = [(keys[row], totals[row]) for row in range(start, start + len(group)) if totals[row]]
        assert actual == list(count_keys(group).items())


@given(GROUPS)
def test_summarize_groups_any_groups_matches_counter(groups):
    summary = summarize_groups(*build_arrays(groups))
    for group, actual in zip(groups, summary.T.tolist(), strict=True):
        key_counts = count_keys(group)
        [(key, count)] = key_counts.most_common(1) or [(0, 0)]
        assert actual == [len(key_counts), count, key]
