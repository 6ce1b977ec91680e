"""An interpolated modified Kneser-Ney model over symbols, stored in back-off form in a hash table.

The table has shape (rows, 3). A row has an n-gram's fingerprint (0 if the row is empty), its log probability and its
log back-off weight.
"""

from collections.abc import Sequence

import numpy as np

from idiomine.mt.hashing import hash_to_index, mix_hash
from idiomine.runtime.array_types import Float32Array, Float64Array, Int64Array, UInt32Array, UInt64Array
from idiomine.runtime.jit import kernel

ORDER = 5
START_SYMBOL, END_SYMBOL = 0, 1

_UNKNOWN_WORD_ROW = 0


def estimate_model(sentences: Sequence[UInt32Array]) -> Float32Array:
    start_padding, end_padding = np.full(ORDER - 1, START_SYMBOL, np.uint32), np.array([END_SYMBOL], np.uint32)
    text = np.concatenate([chunk for sentence in sentences for chunk in (start_padding, sentence, end_padding)])
    # For each order: the distinct n-grams, where each first ends, and the index of the n-gram ending at each position.
    hashes, first_positions, ngram_ids = [], [], []
    position_hashes = np.zeros(len(text), np.uint64)
    for order in range(ORDER):
        position_hashes = _extend_hashes(position_hashes, np.roll(text, order))
        distinct_hashes, positions, ids = np.unique(position_hashes, return_index=True, return_inverse=True)
        hashes.append(distinct_hashes)
        first_positions.append(positions)
        ngram_ids.append(ids)
    # Lower orders use continuation counts: the number of distinct words before the n-gram.
    counts = [np.bincount(ngram_ids[-1][text != START_SYMBOL], minlength=len(hashes[-1]))]
    for order in reversed(range(ORDER - 1)):
        suffix_ids = ngram_ids[order][first_positions[order + 1][counts[0] > 0]]
        counts.insert(0, np.bincount(suffix_ids, minlength=len(hashes[order])))

    uniform_probability = 1 / len(hashes[0])  # the start symbol's share goes to the unknown word
    probabilities: list[Float64Array] = []
    weights = []
    for order, (count, positions) in enumerate(zip(counts, first_positions, strict=True)):
        context_ids = ngram_ids[order - 1][positions - 1] if order else np.zeros(len(positions), np.int64)
        context_count = len(hashes[order - 1]) if order else 1
        discount = _estimate_discounts(count)[np.minimum(count, 3)]
        total = np.bincount(context_ids, count, context_count)
        weight = np.where(total > 0, np.bincount(context_ids, discount, context_count) / np.maximum(total, 1), 1)
        lower_order = probabilities[-1][ngram_ids[order - 1][positions]] if order else uniform_probability
        probabilities.append((count - discount) / np.maximum(total, 1)[context_ids] + weight[context_ids] * lower_order)
        weights.append(weight)
    backoffs = np.concatenate([*weights[1:], np.ones(len(hashes[-1]))])
    is_stored = (np.concatenate(counts) > 0) | (backoffs != 1)
    table = np.zeros((int(1.6 * is_stored.sum()) + 4, 3), np.float32)
    table[_UNKNOWN_WORD_ROW] = -1, np.log(weights[0][0] * uniform_probability), 0
    log_probabilities = np.log(np.concatenate(probabilities)[is_stored])
    _insert_ngrams(table, np.concatenate(hashes)[is_stored], log_probabilities, np.log(backoffs[is_stored]))
    return table


@kernel(allocates=False)
def score_word(table: Float32Array, history: UInt32Array, backoffs: Float32Array, word: int) -> float:
    """Return log p(word | history), and append `word` to the state.

    The state is `history` (ORDER - 1), nearest word first, and the log back-off weight of each length of that history.
    """
    digest = mix_hash(0, word)
    score: float = table[_UNKNOWN_WORD_ROW, 1]
    matched_length = 0
    previous_backoff = np.float32(0)  # of the current length, before this call updated it
    for length in range(ORDER):
        row = _find_row(table, digest) if matched_length == length else -1
        if row >= 0:
            score, matched_length = table[row, 1], length + 1
        else:
            score += previous_backoff  # type: ignore[assignment]
        if length < ORDER - 1:
            previous_backoff = backoffs[length]
            backoffs[length] = table[row, 2] if row >= 0 else 0
            digest = mix_hash(digest, history[length])
    for index in range(ORDER - 2, 0, -1):
        history[index] = history[index - 1]
    history[0] = word
    return score


@kernel(allocates=False)
def reset_state(table: Float32Array, history: UInt32Array, backoffs: Float32Array) -> None:
    """Set the state to the start of a sentence."""
    for index in range(ORDER - 1):
        history[index] = START_SYMBOL
    score_word(table, history, backoffs, np.uint32(START_SYMBOL))


def _estimate_discounts(counts: Int64Array) -> Float64Array:
    """For counts of 0, 1, 2 and more: D_k = k - (k + 1) Y n_(k+1) / n_k, with Y = n_1 / (n_1 + 2 n_2)."""
    n = np.bincount(np.minimum(counts, 5), minlength=6) + 1.0
    k = np.arange(1, 4)
    discounts = k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k]
    return np.concatenate([[0.0], np.clip(discounts, 0.1, k - 0.01)])


@kernel()
def _extend_hashes(hashes: UInt64Array, words: UInt32Array) -> UInt64Array:
    for index in range(len(hashes)):
        hashes[index] = mix_hash(hashes[index], words[index])
    return hashes


@kernel(inline="numba")
def _compute_fingerprint(digest: np.uint64) -> np.float32:
    return np.float32((digest & np.uint64(0xFFFFFF)) + np.uint64(1))  # float32 represents 24 bits exactly


@kernel(allocates=False)
def _find_row(table: Float32Array, digest: np.uint64) -> int:
    """Return the n-gram's row by linear probing, or -1."""
    row, fingerprint = np.int64(hash_to_index(digest, len(table))), _compute_fingerprint(digest)
    while table[row, 0] != fingerprint:
        if table[row, 0] == 0:
            return -1
        row = row + 1 if row + 1 < len(table) else 0  # type: ignore[assignment]
    return row  # type: ignore[return-value]


@kernel()
def _insert_ngrams(table: Float32Array, hashes: UInt64Array, scores: Float64Array, backoffs: Float64Array) -> None:
    for index, digest in enumerate(hashes):
        row = np.int64(hash_to_index(digest, len(table)))
        while table[row, 0]:
            row = (row + 1) % len(table)
        table[row, 0], table[row, 1], table[row, 2] = _compute_fingerprint(digest), scores[index], backoffs[index]
