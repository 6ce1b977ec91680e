"""Maximum-entropy models of a slot's sense: one for each English lemma or formeme, all in one hashed table.

p(sense | context) = prior(sense) * exp(sum over features of weight[lemma key, feature, sense]) / Z
"""

import numpy as np

from idiomine.mt.analysis import slots
from idiomine.mt.hashing import hash_to_index, mix_hash
from idiomine.mt.models.dictionary import SENSE_CLASS_COUNT
from idiomine.runtime.array_types import Float32Array, Int8Array, Int64Array, UInt32Array, UInt64Array
from idiomine.runtime.jit import kernel

# Each feature is the conjunction of two context columns. A single column is paired with itself.
_FEATURE_TEMPLATES = np.array(
    [(column, column) for column in range(slots.CONTEXT_SIZE) if column not in (slots.LEMMA_KEY, slots.NEXT_WORD_3)]
    + [
        (slots.PREVIOUS_WORD, slots.PREVIOUS_WORD_2),
        (slots.PREVIOUS_WORD, slots.NEXT_WORD),
        (slots.NEXT_WORD, slots.NEXT_WORD_2),
        (slots.PARENT_LEMMA, slots.NODE_FORMEME),
        (slots.PARENT_LEMMA, slots.NODE_LEMMA),
    ]
)
_LEARNING_RATE = 0.06
_INITIAL_ACCUMULATOR = 0.3  # of AdaGrad; it limits the weight of a feature that occurs once
_MIN_GRADIENT = 0.005
_WEIGHTS_PER_EXAMPLE = 16


def allocate_weights(example_count: int = 0) -> Float32Array:
    """Return a zeroed table sized for `example_count`. With zero weights, the probabilities are the priors."""
    size = max(_WEIGHTS_PER_EXAMPLE * example_count, min(500 * example_count, 1 << 21))
    return np.zeros(size + 2 * SENSE_CLASS_COUNT, np.float32)


def train_weights(
    context: UInt32Array, entry_indices: Int64Array, labels: Int8Array, priors: Float32Array, schedule: Int64Array
) -> Float32Array:
    """Run AdaGrad over the slots in `schedule`. Each slot has a sense class in `labels` and a row of `priors`."""
    weights = allocate_weights(len(context))
    _run_adagrad(weights, np.full_like(weights, _INITIAL_ACCUMULATOR), context, entry_indices, labels, priors, schedule)
    return weights


@kernel(fastmath=True)
def predict_senses(
    weights: Float32Array, context: UInt32Array, priors: Float32Array, offsets: UInt64Array, probabilities: Float32Array
) -> None:
    """For one slot's `context`, fill `probabilities` (SENSE_CLASS_COUNT) and each feature's `offsets` in `weights`."""
    for feature in range(len(_FEATURE_TEMPLATES)):
        digest = mix_hash(mix_hash(context[slots.LEMMA_KEY], feature), context[_FEATURE_TEMPLATES[feature, 0]])
        digest = mix_hash(digest, context[_FEATURE_TEMPLATES[feature, 1]])
        offsets[feature] = hash_to_index(digest, len(weights) - SENSE_CLASS_COUNT)
    probabilities[:] = 0
    for feature in range(len(_FEATURE_TEMPLATES)):
        for sense in range(SENSE_CLASS_COUNT):
            probabilities[sense] += weights[offsets[feature] + np.uint64(sense)]
    total = np.float32(0)
    for sense in range(SENSE_CLASS_COUNT):
        probabilities[sense] = priors[sense] * np.exp(probabilities[sense]) if priors[sense] else 0
        total += probabilities[sense]
    for sense in range(SENSE_CLASS_COUNT):
        probabilities[sense] /= total


@kernel()
def allocate_buffers() -> tuple[UInt64Array, Float32Array]:
    """Return the `offsets` and `probabilities` arguments of `predict_senses`."""
    return np.empty(len(_FEATURE_TEMPLATES), np.uint64), np.empty(SENSE_CLASS_COUNT, np.float32)


@kernel(fastmath=True)
def _run_adagrad(
    weights: Float32Array,
    accumulators: Float32Array,
    context: UInt32Array,
    entry_indices: Int64Array,
    labels: Int8Array,
    priors: Float32Array,
    schedule: Int64Array,
) -> None:
    """Minimize cross-entropy. The gradient for a class is its probability, minus 1 if it is the label."""
    offsets, gradients = allocate_buffers()
    for slot in schedule:
        predict_senses(weights, context[slot], priors[entry_indices[slot]], offsets, gradients)
        gradients[labels[slot]] -= 1
        for sense in range(SENSE_CLASS_COUNT):
            gradient = gradients[sense]
            if abs(gradient) > _MIN_GRADIENT:
                for offset in offsets:
                    index = offset + np.uint64(sense)
                    accumulators[index] += gradient * gradient
                    weights[index] -= np.float32(_LEARNING_RATE) * gradient / np.sqrt(accumulators[index])
