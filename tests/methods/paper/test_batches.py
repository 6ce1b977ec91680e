"""Batch assignment, and the rewriting of a text with one batch, against brute force."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from idiomine.methods.paper.batches import DISCARDED, assign_batches
from idiomine.methods.paper.rewrite import Rewriter

VOCABULARY_SIZE = 5
PHRASE_LISTS = st.lists(
    st.lists(st.integers(0, VOCABULARY_SIZE - 1), min_size=2, max_size=5).map(tuple), unique=True, max_size=40
)


def pad_rows(phrases):
    width = max(map(len, phrases), default=2)
    return np.array([[*phrase, *[-1] * (width - len(phrase))] for phrase in phrases], np.int32).reshape(-1, width)


def has_substring(phrase, substring):
    return any(phrase[start : start + len(substring)] == substring for start in range(len(phrase)))


def has_overlap(left, right):
    sizes = range(1, min(len(left), len(right)))
    has_shared_edge = any(left[:size] == right[-size:] or right[:size] == left[-size:] for size in sizes)
    return has_substring(left, right) or has_substring(right, left) or has_shared_edge


@given(PHRASE_LISTS, st.integers(1, 10))
def test_assign_batches_selects_first_batch_without_overlap(phrases, batch_count):
    batches, expected = [[] for _ in range(batch_count)], []
    for phrase in phrases:
        has_conflict = [any(has_overlap(phrase, member) for member in batch) for batch in batches]
        if all(has_conflict):
            expected.append(DISCARDED)
        else:
            expected.append(has_conflict.index(False))
            batches[expected[-1]].append(phrase)
    assert assign_batches(pad_rows(phrases), batch_count).tolist() == expected


@given(PHRASE_LISTS, st.lists(st.integers(-1, VOCABULARY_SIZE - 1), max_size=30), st.randoms(use_true_random=False))
def test_rewriter_on_random_text_matches_greedily_from_left(phrases, words, rng):
    assignments = assign_batches(pad_rows(phrases))
    batch = [phrase for phrase, batch_index in zip(phrases, assignments, strict=True) if batch_index == 0]
    segments = [*batch, *batch, *[(word,) for word in words]]
    rng.shuffle(segments)
    text = remainder = sum(segments, ())
    expected = []
    while remainder:
        match = next((phrase for phrase in batch if remainder[: len(phrase)] == phrase), None)
        expected.append(VOCABULARY_SIZE + batch.index(match) if match else remainder[0])
        remainder = remainder[len(match) if match else 1 :]
    assert Rewriter(pad_rows(batch), VOCABULARY_SIZE).rewrite_sequence(np.array(text, np.int32)).tolist() == expected
