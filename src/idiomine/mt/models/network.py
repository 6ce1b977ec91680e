"""A network with one hidden layer that chooses among a slot's options, and thereby enforces agreement.

Its inputs are the slot's context in the English tree and its Spanish history: the last three words, and the options
selected for the slot's subject or noun and for its parent, at any distance.

    hidden = max(0, sum of the input features' vectors)
    logit(option) = hidden . (sum of the vectors of the option's factors) + a log(text count) + b log(sense count)
"""

from typing import NamedTuple

import numpy as np

from idiomine.mt.analysis.slots import CONTEXT_SIZE, FORM_KEY
from idiomine.mt.hashing import hash_to_index, mix_hash
from idiomine.mt.models.dictionary import MAX_OPTIONS
from idiomine.mt.models.options import FACTOR_COUNT, SENSE, TEXT, WORD_CLASS, OptionTable
from idiomine.runtime.array_types import Float32Array, Int32Array, Int64Array, UInt32Array
from idiomine.runtime.jit import kernel

HIDDEN_SIZE = 96
HISTORY_SIZE = 11  # features of the Spanish history

_INPUT_LEARNING_RATE, _OUTPUT_LEARNING_RATE = 0.035, 0.04
_INITIAL_ACCUMULATOR = 1.0  # of AdaGrad
_DROPOUT_RATE = 0.15  # of input features
_MIN_PROBABILITY = 0.01  # a less probable option gets no update
_COUNT_WEIGHTS = (0.4, 0.4)  # a and b


class Network(NamedTuple):
    input_vectors: Float32Array  # (rows, HIDDEN_SIZE), indexed by feature hash
    output_vectors: Float32Array  # (rows, HIDDEN_SIZE), indexed by factor hash


class TrainingSet(NamedTuple):
    """One row for each slot of the corpus."""

    context: UInt32Array  # (slots, CONTEXT_SIZE)
    history: UInt32Array  # (slots, HISTORY_SIZE)
    entry_indices: Int64Array
    labels: Int64Array  # the index of the reference option


def train_network(examples: TrainingSet, options: OptionTable, schedule: Int64Array, seed: int) -> Network:
    row_count = int(400 * len(examples.context) ** 0.5)  # a vocabulary grows with about the square root of the corpus
    rng = np.random.default_rng(seed)
    output_vectors = rng.standard_normal((row_count // 3, HIDDEN_SIZE), np.float32) * np.float32(0.025)
    network = Network(np.zeros((row_count, HIDDEN_SIZE), np.float32), output_vectors)
    _run_adagrad(network, examples, options, schedule, seed)
    return network


@kernel(inline="numba")
def extract_history(
    words: UInt32Array,
    context: UInt32Array,
    factors: UInt32Array,
    previous_slot: int,
    factor_rows: tuple[int, int, int],
    history: UInt32Array,
) -> None:
    """Fill `history` (HISTORY_SIZE).

    `words` (3 or more, 2) has the last Spanish words, nearest first, from `encode_word`. `factor_rows` has the rows of
    `factors` for `previous_slot` and for the two controllers. A slot or row is -1 if it has no translation yet.
    """
    previous_row, agreement_row, governor_row = factor_rows
    history[0], history[1], history[2] = words[0, 0], words[1, 0], words[2, 0]
    history[3], history[4] = words[0, 1], words[1, 1]
    history[5] = context[previous_slot, FORM_KEY] if previous_slot >= 0 else 0
    history[6] = factors[previous_row, TEXT] if previous_row >= 0 else 1
    history[7] = factors[agreement_row, WORD_CLASS] if agreement_row >= 0 else 1
    history[8] = factors[agreement_row, TEXT] if agreement_row >= 0 else 1
    history[9] = factors[governor_row, WORD_CLASS] if governor_row >= 0 else 1
    history[10] = factors[governor_row, SENSE] if governor_row >= 0 else 1


@kernel()
def extract_sentence_histories(
    preceding_words: UInt32Array,
    context: UInt32Array,
    controllers: Int32Array,
    factors: UInt32Array,
    slot_order: Int32Array,
) -> UInt32Array:
    """Return the histories (slots, HISTORY_SIZE) of a training sentence. `factors` has a row for each slot."""
    histories = np.empty((len(slot_order), HISTORY_SIZE), np.uint32)
    slot_rows = np.full(len(slot_order) + 1, -1)  # -1 until translated; the last element is for controller -1
    previous_slot = -1
    for slot in slot_order:
        factor_rows = (previous_slot, slot_rows[controllers[slot, 0]], slot_rows[controllers[slot, 1]])
        extract_history(preceding_words[slot], context, factors, previous_slot, factor_rows, histories[slot])
        previous_slot = slot_rows[slot] = slot
    return histories


@kernel(fastmath=True, inline="numba")
def add_vectors(vectors: Float32Array, symbols: UInt32Array, first_feature: int, total: Float32Array) -> None:
    """Add to `total` (HIDDEN_SIZE) the vector of each symbol. `symbols[i]` is the value of `first_feature + i`."""
    for index in range(len(symbols)):
        row = hash_to_index(mix_hash(first_feature + index, symbols[index]), len(vectors))
        for unit in range(len(total)):
            total[unit] += vectors[row, unit]


@kernel(fastmath=True, inline="numba")
def compute_count_bias(text_count: float, sense_count: float) -> float:
    bias: float = _COUNT_WEIGHTS[0] * np.log(text_count + 0.5) + _COUNT_WEIGHTS[1] * np.log(sense_count + 0.5)
    return bias


@kernel(fastmath=True, inline="numba")
def compute_dot_product(vectors: Float32Array, row: int, vector: Float32Array) -> np.float32:
    total = np.float32(0)
    for unit in range(len(vector)):
        total += vectors[row, unit] * vector[unit]
    return total


@kernel(fastmath=True, inline="numba")
def _compute_mean_square(vector: Float32Array) -> np.float32:
    total = np.float32(0)
    for unit in range(len(vector)):
        total += vector[unit] * vector[unit]
    return total / len(vector)


@kernel(fastmath=True, inline="numba")
def _update_vector(vectors: Float32Array, row: int, step_size: float, direction: Float32Array) -> None:
    for unit in range(len(direction)):
        vectors[row, unit] -= np.float32(step_size) * direction[unit]


@kernel(fastmath=True)
def _run_adagrad(
    network: Network, examples: TrainingSet, options: OptionTable, schedule: Int64Array, seed: int
) -> None:
    """Minimize cross-entropy, with one accumulator for each row and a learning rate that decays linearly to zero."""
    input_vectors, output_vectors = network
    context, history, entry_indices, labels = examples
    offsets, factors, counts = options.offsets, options.factors, options.counts
    input_accumulators = np.full(len(input_vectors), _INITIAL_ACCUMULATOR, np.float32)
    output_accumulators = np.full(len(output_vectors), _INITIAL_ACCUMULATOR, np.float32)
    hidden_size = input_vectors.shape[1]
    hidden, hidden_gradient = np.empty(hidden_size, np.float32), np.empty(hidden_size, np.float32)
    input_rows = np.empty(CONTEXT_SIZE + HISTORY_SIZE, np.uint64)
    outputs = np.empty(MAX_OPTIONS + 2, np.float32)  # logits, then probabilities, then gradients
    output_rows, biases = np.empty(factors.shape, np.uint32), np.empty((len(factors), 3), np.float32)
    for option in range(len(factors)):
        text_count, sense_count = counts[option]
        # Leave-one-out counts: if an example counted itself, a translation that occurs once would always look right.
        biases[option, 0] = compute_count_bias(text_count, sense_count)
        biases[option, 1] = compute_count_bias(text_count, max(sense_count - 1, 0))
        biases[option, 2] = compute_count_bias(max(text_count - 1, 0), max(sense_count - 1, 0))
        for factor in range(FACTOR_COUNT):
            output_rows[option, factor] = hash_to_index(mix_hash(factor, factors[option, factor]), len(output_vectors))
    for step, slot in enumerate(schedule):
        input_count, random_state = 0, mix_hash(seed, step)
        for feature in range(CONTEXT_SIZE + HISTORY_SIZE):
            random_state = mix_hash(random_state, feature)
            value = context[slot, feature] if feature < CONTEXT_SIZE else history[slot, feature - CONTEXT_SIZE]
            input_rows[input_count] = hash_to_index(mix_hash(feature, value), len(input_vectors))
            input_count += hash_to_index(random_state, 1000) >= 1000 * _DROPOUT_RATE  # type: ignore[assignment]
        hidden[:] = 0
        for index in range(input_count):
            row = input_rows[index]
            for unit in range(hidden_size):
                hidden[unit] += input_vectors[row, unit]
        for unit in range(hidden_size):
            hidden[unit] = max(hidden[unit], np.float32(0)) / np.float32(1 - _DROPOUT_RATE)
        first_option, label = offsets[entry_indices[slot]], labels[slot]
        option_count = offsets[entry_indices[slot] + 1] - first_option
        for index in range(option_count):
            option = first_option + index
            logit = biases[option, (option == label) + (factors[option, SENSE] == factors[label, SENSE])]
            for factor in range(FACTOR_COUNT):
                logit += compute_dot_product(output_vectors, output_rows[option, factor], hidden)
            outputs[index] = logit
        max_logit, total = outputs[:option_count].max(), np.float32(0)
        for index in range(option_count):
            outputs[index] = np.exp(outputs[index] - max_logit)
            total += outputs[index]
        outputs[label - first_option], error_probability = 0, np.float32(0)
        for index in range(option_count):
            outputs[index] = outputs[index] / total if outputs[index] > _MIN_PROBABILITY * total else 0
            error_probability += outputs[index]
        if not error_probability:
            continue
        outputs[label - first_option] = -error_probability  # the gradients must sum to zero, or all logits drift
        decay = 2 * (1 - step / len(schedule))
        mean_square = _compute_mean_square(hidden)
        hidden_gradient[:] = 0
        for index in range(option_count):
            gradient = outputs[index]
            if not gradient:
                continue
            for factor in range(FACTOR_COUNT):
                row = np.uint64(output_rows[first_option + index, factor])
                for unit in range(hidden_size):
                    hidden_gradient[unit] += gradient * output_vectors[row, unit]
                output_accumulators[row] += gradient * gradient * mean_square
                output_step_size = decay * _OUTPUT_LEARNING_RATE * gradient / np.sqrt(output_accumulators[row])
                _update_vector(output_vectors, row, output_step_size, hidden)
        for unit in range(hidden_size):
            hidden_gradient[unit] *= hidden[unit] > 0 or step < 100  # every unit is initially zero
        mean_square = _compute_mean_square(hidden_gradient)
        for index in range(input_count):
            input_accumulators[input_rows[index]] += mean_square
            input_step_size = decay * _INPUT_LEARNING_RATE / np.sqrt(input_accumulators[input_rows[index]])
            _update_vector(input_vectors, input_rows[index], input_step_size, hidden_gradient)
