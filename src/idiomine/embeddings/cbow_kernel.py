"""The inner loops of CBOW with negative sampling (Mikolov et al. 2013)."""

from collections.abc import Callable
from functools import cache

import numpy as np

from idiomine.embeddings.simd import add_to_rows, backpropagate_gradients, compute_dot_products, sum_rows
from idiomine.runtime.array_types import Float32Array, Int32Array, Int64Array, UInt32Array
from idiomine.runtime.jit import kernel

# Loading a row from memory costs more than the arithmetic on it. So a step samples only a few new negatives and reuses
# the others from earlier steps, whose rows are still in the CPU cache. Steps that share a negative are more than a
# window apart, so they share no context.
NEW_NEGATIVES_PER_STEP = 2
NEGATIVE_REUSE_INTERVAL = 12  # steps
PREFETCH_DISTANCE = 2  # steps

_MAX_LOGIT = 8
_SIGMOID_RESOLUTION = 64  # table entries per unit of the logit
_SIGMOID_TABLE = (
    1 / (1 + np.exp(-np.linspace(-_MAX_LOGIT, _MAX_LOGIT, 2 * _MAX_LOGIT * _SIGMOID_RESOLUTION + 1)))
).astype(np.float32)


def count_noise_samples(step_count: int, negative_count: int) -> int:
    """Return the number of noise samples that the training kernel reads in `step_count` steps."""
    group_count = -(-negative_count // NEW_NEGATIVES_PER_STEP)
    return (step_count + PREFETCH_DISTANCE + group_count * NEGATIVE_REUSE_INTERVAL) * NEW_NEGATIVES_PER_STEP


@kernel()
def subsample_ids(
    word_ids: Int32Array, keep_thresholds: UInt32Array, random_values: UInt32Array, output: Int32Array
) -> int:
    """Copy to `output` each word id whose random value is at most its threshold. Return the number copied."""
    size = 0
    for index in range(len(word_ids)):
        output[size] = word_ids[index]
        size += random_values[index] <= keep_thresholds[word_ids[index]]
    return size


@cache
def create_training_kernel(row_width: int, negative_count: int) -> Callable[..., None]:
    """Return a kernel that is specialized for rows of `row_width` floats and `negative_count` negative samples."""
    row_bytes = 4 * row_width
    target_count = negative_count + 1
    group_size = min(NEW_NEGATIVES_PER_STEP, negative_count)
    reuse_interval = NEGATIVE_REUSE_INTERVAL
    noise_prefetch_distance = (negative_count - 1) // group_size * reuse_interval + PREFETCH_DISTANCE

    @kernel(fastmath=True, checks_division=False)
    def run_sgd(
        inputs_address: int,  # of a matrix (vocabulary, row_width)
        outputs_address: int,  # of a matrix (vocabulary, row_width)
        hidden_address: int,  # of one scratch row
        words: Int32Array,  # (steps,): negative between sentences and at both ends
        window_sizes: Int32Array,  # (steps,)
        noise_words: Int32Array,  # (count_noise_samples(steps, negative_count),)
        initial_rate: float,
        final_rate: float,
        context_rows: Int64Array,  # scratch: (2 * the maximum window size,) addresses
        target_rows: Int64Array,  # scratch: (target_count,) addresses
        prefetch_rows: Int64Array,  # scratch: (max(2, group_size),) addresses
        gradients: Float32Array,  # scratch: (target_count,)
    ) -> None:
        """Take a step of stochastic gradient descent for each of `words`. Its targets are itself and its negatives.

        hidden = mean(inputs[context])
        gradient[target] = rate * (label[target] - sigmoid(outputs[target] . hidden))
        inputs[context] += sum(gradient[target] * outputs[target])
        outputs[target] += gradient[target] * hidden
        """
        last_step = len(words) - 1
        input_prefetch_distance = len(context_rows) // 2 + PREFETCH_DISTANCE
        rate_increment = (final_rate - initial_rate) / len(words)
        for step in range(1, last_step):
            word = words[step]
            if word < 0:
                continue
            context_size = 0
            for direction in (-1, 1):
                for distance in range(1, window_sizes[step] + 1):
                    neighbor = words[np.uint64(step + direction * distance)]
                    if neighbor < 0:
                        break
                    context_rows[context_size] = inputs_address + neighbor * row_bytes
                    context_size += 1
            if context_size == 0:
                continue
            target_rows[0] = outputs_address + word * row_bytes
            for index in range(negative_count):
                noise_index = (step + index // group_size * reuse_interval) * group_size + index % group_size
                target_rows[index + 1] = outputs_address + noise_words[np.uint64(noise_index)] * row_bytes

            sum_rows(row_width, context_rows, context_size, 1 / context_size, hidden_address)
            prefetch_rows[0] = inputs_address + words[min(step + input_prefetch_distance, last_step)] * row_bytes
            prefetch_rows[1] = outputs_address + words[min(step + PREFETCH_DISTANCE, last_step)] * row_bytes
            compute_dot_products(row_width, target_rows, target_count, hidden_address, gradients, prefetch_rows, 2)

            # Replace each logit with its gradient. A negative that equals the word itself gets 0.
            rate = np.float32(initial_rate + rate_increment * step)
            for index in range(target_count):
                position = (gradients[index] + np.float32(_MAX_LOGIT)) * np.float32(_SIGMOID_RESOLUTION)
                table_index = min(max(np.int32(position + np.float32(0.5)), 0), len(_SIGMOID_TABLE) - 1)
                gradients[index] = (
                    rate
                    * (np.float32(index == 0) - _SIGMOID_TABLE[table_index])
                    * np.float32(index == 0 or target_rows[index] != target_rows[0])
                )

            for index in range(group_size):
                noise_word = noise_words[np.uint64((step + noise_prefetch_distance) * group_size + index)]
                prefetch_rows[index] = outputs_address + noise_word * row_bytes
            backpropagate_gradients(
                row_width, target_rows, target_count, hidden_address, gradients, prefetch_rows, group_size
            )
            add_to_rows(row_width, context_rows, context_size, hidden_address)

    return run_sgd
