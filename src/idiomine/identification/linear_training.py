"""Logistic regression over hashed and dense features, by stochastic gradient descent."""

import numpy as np

from idiomine.identification.sparse_features import WEIGHT_SCALE
from idiomine.runtime.array_types import BoolArray, Float32Array, Int8Array, Int32Array, Int64Array
from idiomine.runtime.jit import kernel

WEIGHT_COUNT = 1 << 18

_EPOCH_COUNT = 4
_SPARSE_LEARNING_RATE = 0.1  # of AdaGrad
_INITIAL_ACCUMULATOR = 0.5
_DENSE_LEARNING_RATE = 0.08  # it decays linearly to 0


def train_linear_model(
    hashes: Int32Array, dense_features: Float32Array, labels: BoolArray, rows: Int64Array
) -> tuple[Int8Array, Float32Array]:
    """Fit the examples `rows`. Return WEIGHT_COUNT quantized weights, and one for each column of `dense_features`."""
    rng = np.random.default_rng(0)
    order = np.concatenate([rng.permutation(rows) for _ in range(_EPOCH_COUNT)])
    weights, dense_weights = np.zeros(WEIGHT_COUNT, np.float32), np.zeros(dense_features.shape[1], np.float32)
    accumulators = np.full(WEIGHT_COUNT, _INITIAL_ACCUMULATOR, np.float32)
    rates = (_SPARSE_LEARNING_RATE, _DENSE_LEARNING_RATE)
    _descend_gradients(hashes, dense_features, labels, order, *rates, weights, accumulators, dense_weights)
    return (weights / WEIGHT_SCALE).round().clip(-127, 127).astype(np.int8), dense_weights


@kernel(allocates=False, fastmath=True, checks_division=False)
def _descend_gradients(
    hashes: Int32Array,
    dense_features: Float32Array,
    labels: BoolArray,
    order: Int64Array,
    sparse_rate: float,
    dense_rate: float,
    weights: Float32Array,
    accumulators: Float32Array,
    dense_weights: Float32Array,
) -> None:
    for step in range(len(order)):
        row, score = order[step], np.float32(0)
        for column in range(hashes.shape[1]):
            score += weights[hashes[row, column] & WEIGHT_COUNT - 1]
        for column in range(len(dense_weights)):
            score += dense_weights[column] * dense_features[row, column]
        gradient = np.float32(1 / (1 + np.exp(min(max(-float(score), -30.0), 30.0))) - labels[row])
        for column in range(hashes.shape[1]):
            index = hashes[row, column] & WEIGHT_COUNT - 1
            accumulators[index] += gradient * gradient
            weights[index] -= np.float32(sparse_rate) * gradient / np.sqrt(accumulators[index])
        dense_step = np.float32(dense_rate * (1 - step / len(order)) * gradient)
        for column in range(len(dense_weights)):
            dense_weights[column] -= dense_step * dense_features[row, column]
