"""The reordering model: logistic regression on whether two items of a node are swapped in Spanish."""

import numpy as np

from idiomine.mt.analysis import slots
from idiomine.mt.analysis.slots import END_CHILD, END_SLOT, FIRST_CHILD, FIRST_SLOT, MAIN_SLOT, PARENT
from idiomine.mt.hashing import hash_to_index, mix_hash
from idiomine.runtime.array_types import Float32Array, Int32Array, Int64Array, UInt32Array, UInt64Array
from idiomine.runtime.jit import kernel

_FEATURE_COUNT = 24
_LEARNING_RATE = 0.12
_INITIAL_ACCUMULATOR = 0.2  # of AdaGrad
_MIN_GRADIENT = 0.003
_WEIGHTS_PER_ITEM = 4


def train_weights(
    context: UInt32Array, items: Int32Array, item_ranks: Int32Array, offsets: Int64Array, schedule: Int64Array
) -> Float32Array:
    """Run AdaGrad over the sentences in `schedule`. `offsets` (sentences + 1, 2) has their first slots and items."""
    weights = np.zeros(_WEIGHTS_PER_ITEM * len(items), np.float32)
    _run_adagrad(weights, np.full_like(weights, _INITIAL_ACCUMULATOR), context, items, item_ranks, offsets, schedule)
    return weights


@kernel()
def compute_precedence(weights: Float32Array, context: UInt32Array, items: Int32Array) -> Float32Array:
    """Return (items, items): for siblings a and b, log p(a before b) - log p(their more probable order)."""
    precedence = np.zeros((len(items), len(items)), np.float32)
    weight_indices = np.empty(_FEATURE_COUNT, np.uint64)
    for left in range(1, len(items)):
        for right in range(left + 1, items[items[left, PARENT], END_CHILD]):
            logit = _compute_swap_logit(weights, context, items, left, right, weight_indices)
            precedence[left, right], precedence[right, left] = min(0, -logit), min(0, logit)
    return precedence


@kernel(inline="numba")
def _extract_item_features(
    context: UInt32Array, items: Int32Array, item: int
) -> tuple[np.uint64, np.uint64, np.uint64, int, np.uint64]:
    """Return an item's role in its node, tag, lemma, size bucket and function words."""
    slot = items[item, MAIN_SLOT]
    size = items[item, END_SLOT] - items[item, FIRST_SLOT]
    if items[item, END_CHILD]:
        role = mix_hash(context[slot, slots.NODE_FORMEME], context[slot, slots.RELATION])
    else:
        role = mix_hash(0, context[slot, slots.TAG])
    tag = mix_hash(role, context[slot, slots.TAG])
    lemma = mix_hash(items[item, END_CHILD] > 0, context[slot, slots.LEMMA_KEY])
    size_bucket = min(size, 4) + (size > 6) + (size > 12)
    return role, tag, lemma, size_bucket, mix_hash(role, context[slot, slots.FUNCTION_WORDS])


@kernel()
def _compute_swap_logit(
    weights: Float32Array, context: UInt32Array, items: Int32Array, left: int, right: int, weight_indices: UInt64Array
) -> float:
    """Return the log odds that `right` precedes its sibling `left`, and fill `weight_indices` (_FEATURE_COUNT)."""
    node = items[left, PARENT]
    head, left_main, right_main = items[node, MAIN_SLOT], items[left, MAIN_SLOT], items[right, MAIN_SLOT]
    left_role, left_tag, left_lemma, left_size, left_function_words = _extract_item_features(context, items, left)
    right_role, right_tag, right_lemma, right_size, right_function_words = _extract_item_features(context, items, right)
    sides = mix_hash(left_main < head, right_main > head)
    roles, distance = mix_hash(mix_hash(left_role, right_role), sides), min(right - left, 4)
    left_first, right_first = items[left, FIRST_SLOT], items[right, FIRST_SLOT]
    left_last, right_last = items[left, END_SLOT] - 1, items[right, END_SLOT] - 1
    features = (
        mix_hash(sides, distance),
        mix_hash(left_role, sides),
        mix_hash(right_role, sides),
        roles,
        mix_hash(mix_hash(left_tag, right_tag), distance),
        mix_hash(mix_hash(roles, left_size), right_size),
        mix_hash(left_lemma, sides),
        mix_hash(right_lemma, sides),
        mix_hash(left_lemma, right_role),
        mix_hash(left_role, right_lemma),
        mix_hash(left_lemma, right_lemma),
        mix_hash(mix_hash(left_lemma, left_size), right_tag),
        mix_hash(left_function_words, right_function_words),
        mix_hash(roles, context[head, slots.LEMMA_KEY]),
        mix_hash(roles, context[head, slots.NODE_FORMEME]),
        mix_hash(mix_hash(roles, context[head, slots.GRAMMATEMES]), context[head, slots.SENTENCE_END]),
        mix_hash(mix_hash(roles, left - items[node, FIRST_CHILD]), items[node, END_CHILD] - right),
        mix_hash(roles, context[left_first, slots.PREVIOUS_WORD]),
        mix_hash(roles, context[right_last, slots.NEXT_WORD]),
        mix_hash(mix_hash(roles, context[right_first, slots.PREVIOUS_WORD]), distance),
        mix_hash(mix_hash(roles, context[left_last, slots.NEXT_TAG]), context[left_first, slots.PREVIOUS_TAG]),
        mix_hash(mix_hash(roles, context[left_main, slots.SHAPE]), context[right_main, slots.SHAPE]),
        mix_hash(roles, context[left_main, slots.LEFT_LEMMA]),
        mix_hash(mix_hash(left_lemma, right_role), context[head, slots.LEMMA_KEY]),
    )
    logit = 0.0
    for feature in range(_FEATURE_COUNT):
        weight_indices[feature] = hash_to_index(mix_hash(features[feature], feature), len(weights))
        logit += weights[weight_indices[feature]]
    return logit


@kernel()
def _run_adagrad(
    weights: Float32Array,
    accumulators: Float32Array,
    corpus_context: UInt32Array,
    corpus_items: Int32Array,
    item_ranks: Int32Array,
    offsets: Int64Array,
    schedule: Int64Array,
) -> None:
    """Minimize log loss over all pairs of siblings. The gradient is p(swap), minus 1 if they are swapped."""
    weight_indices = np.empty(_FEATURE_COUNT, np.uint64)
    for sentence in schedule:
        first_item = offsets[sentence, 1]
        context, items = corpus_context[offsets[sentence, 0] :], corpus_items[first_item : offsets[sentence + 1, 1]]
        for left in range(1, len(items)):
            for right in range(left + 1, items[items[left, PARENT], END_CHILD]):
                odds = np.exp(-_compute_swap_logit(weights, context, items, left, right, weight_indices))
                gradient = 1 / (1 + odds) - (item_ranks[first_item + left] > item_ranks[first_item + right])
                if abs(gradient) > _MIN_GRADIENT:
                    for index in weight_indices:
                        accumulators[index] += gradient * gradient
                        weights[index] -= _LEARNING_RATE * gradient / np.sqrt(accumulators[index])
