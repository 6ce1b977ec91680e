"""Tuning of the feature weights to maximize expected BLEU on held-out pairs."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

from idiomine.mt.decoding.decoder import Decoder
from idiomine.mt.decoding.transfer import CLASS_MODEL, FEATURES, NETWORK, WORD_MODEL
from idiomine.mt.hashing import hash_to_symbol
from idiomine.mt.models.dictionary import COMPOSITE_FEATURES
from idiomine.runtime.array_types import BoolArray, Float32Array, Float64Array, FloatArray, Int64Array, UInt32Array
from idiomine.runtime.jit import kernel
from idiomine.runtime.progress import logger, track_progress

BASELINE_FEATURES = tuple(name for name in FEATURES if name not in COMPOSITE_FEATURES)

# Approximately the result of tuning on parliamentary debates.
_INITIAL_WEIGHTS = {
    "word_model": 0.25, "class_model": 0.05, "network": 0.7, "order": 1.3, "swaps": -0.3, "jumps": 0.4, "maxent": 0.75,
    "sense": 0.25, "reverse": 0.23, "lexical": 0.15, "words": 1.4, "dropped_lemma": -1.6, "dropped_function": -0.75,
    "filled_formeme": 1.1, "unseen": 0.9, "seen_once": 0.15, "sense_once": 0.3, "copied": -0.2,
}  # fmt: skip
_SAMPLE_COUNT = 60  # for each sentence and round; divisible by every layout count up to 6
_INVERSE_TEMPERATURE = 3.0  # of the softmax over a sentence's translations
_L2_STRENGTH = 60.0  # on the change of the weights in one round, in reference words
_BLEU_ORDER = 4


def get_initial_weights() -> Float64Array:
    return np.array([_INITIAL_WEIGHTS.get(name, 0.0) for name in FEATURES])


def tune_weights(
    decoder: Decoder,
    references: Sequence[list[str]],
    weights: Float64Array,
    tuned_features: Sequence[str],
    round_count: int,
    seed: int,
    worker_count: int,
) -> Float64Array:
    """Each round samples translations with the current weights, then fits `tuned_features` to all samples so far."""
    reference_symbols = [np.array([hash_to_symbol(word) for word in words], np.uint32) for words in references]
    symbols = np.array([hash_to_symbol(word) for text in decoder.option_texts for word in text.split()], np.uint32)
    reference_length = sum(map(len, reference_symbols))
    is_tuned = np.isin(FEATURES, tuned_features)

    def sample_sentence(weights: Float64Array, round_seed: int, index: int) -> tuple[Float32Array, Float32Array]:
        samples_per_layout = _SAMPLE_COUNT // len(decoder.sentence_layouts[index])
        results = decoder.decode_sentence(index, weights, samples_per_layout, round_seed + index)
        statistics = [
            _count_ngram_matches(hypotheses.options, decoder.phrases.word_offsets, symbols, reference_symbols[index])
            for hypotheses in results
        ]
        return np.concatenate([hypotheses.features for hypotheses in results]), np.concatenate(statistics)

    features, statistics = [], []
    with (
        track_progress("tuning weights", round_count) as report_progress,
        ThreadPoolExecutor(worker_count) as pool,
        threadpool_limits(1),
    ):
        for round_index in range(round_count):
            round_seed = (seed * round_count + round_index) << 20
            samples = list(pool.map(partial(sample_sentence, weights, round_seed), range(len(references))))
            features.append(np.stack([sample[0] for sample in samples]))
            statistics.append(np.stack([sample[1] for sample in samples]))
            log_bleu, _ = _compute_log_bleu(statistics[-1][:, 0].sum(0), reference_length)
            logger.debug("round %d: BLEU %.2f", round_index, 100 * np.exp(log_bleu))
            weights = _fit_weights(
                np.concatenate(features, 1), np.concatenate(statistics, 1), reference_length, weights, is_tuned
            )
            report_progress(1)
    return weights


def _fit_weights(
    features: Float32Array, statistics: Float32Array, reference_length: int, weights: Float64Array, is_tuned: BoolArray
) -> Float64Array:
    """Maximize log BLEU of the expected `statistics` (sentences, samples, 8), given `features` of the same samples."""
    features = features - features[:, :1]
    scale = features.std((0, 1)) + 1e-3
    features /= scale
    # With only a few tuned weights, the samples remain representative over a larger change.
    l2_strength = _L2_STRENGTH if is_tuned[WORD_MODEL] else _L2_STRENGTH / 10

    def compute_loss(delta: Float64Array) -> tuple[float, Float64Array]:
        scores = features @ (_INVERSE_TEMPERATURE * (weights * scale + delta)).astype(np.float32)
        probabilities = np.exp(np.maximum(scores - scores.max(1, keepdims=True), -40))
        probabilities /= probabilities.sum(1, keepdims=True)
        expected_totals = (probabilities[:, None] @ statistics).sum((0, 1), np.float64)
        log_bleu, totals_gradient = _compute_log_bleu(expected_totals, reference_length)
        gains = statistics @ totals_gradient.astype(np.float32)
        score_gradients = probabilities * (gains - (probabilities * gains).sum(1, keepdims=True))
        gradient = _INVERSE_TEMPERATURE * (score_gradients[:, None] @ features).sum((0, 1), np.float64)
        loss = l2_strength * delta @ delta - reference_length * log_bleu
        return float(loss), 2 * l2_strength * delta - reference_length * gradient * is_tuned

    delta = minimize(compute_loss, np.zeros(len(weights)), jac=True, method="L-BFGS-B", options={"maxiter": 30}).x
    fitted_weights: Float64Array = weights + delta / scale
    fitted_weights /= np.abs(fitted_weights[[WORD_MODEL, CLASS_MODEL, NETWORK]]).sum()  # the beam margin assumes this
    return fitted_weights


def _compute_log_bleu(totals: FloatArray, reference_length: int) -> tuple[float, Float64Array]:
    """Return log BLEU and its gradient, from summed `_count_ngram_matches`. Softplus smooths the brevity penalty."""
    match_counts, ngram_counts = totals[:_BLEU_ORDER] + 0.1, totals[_BLEU_ORDER:] + 0.1
    brevity = 200 * (reference_length / ngram_counts[0] - 1)
    gradient = np.r_[1 / match_counts, -1 / ngram_counts] / _BLEU_ORDER
    gradient[_BLEU_ORDER] += (1 + np.tanh(brevity / 2)) / 2 * reference_length / ngram_counts[0] ** 2
    return np.log(match_counts / ngram_counts).mean() - np.logaddexp(0, brevity) / 200, gradient


@kernel()
def _count_ngram_matches(
    paths: Int64Array, word_offsets: Int64Array, words: UInt32Array, reference: UInt32Array
) -> Float32Array:
    """Return (paths, 8): for each row of options, its clipped n-gram matches for n = 1 to 4, then its n-gram counts."""
    statistics = np.zeros((len(paths), 2 * _BLEU_ORDER), np.float32)
    for path in range(len(paths)):
        is_matched = np.zeros((_BLEU_ORDER, len(reference)), np.bool_)
        match_lengths = np.zeros(len(reference) + 1, np.int64)  # of the match that ends before each reference word
        length = 0
        for option in paths[path]:
            for word in words[word_offsets[option] : word_offsets[option + 1]]:
                length += 1
                counted_orders = 0  # a bit for each n
                for position in range(len(reference) - 1, -1, -1):
                    match_lengths[position + 1] = match_lengths[position] + 1 if reference[position] == word else 0
                    for order in range(min(match_lengths[position + 1], _BLEU_ORDER)):
                        if not is_matched[order, position] and not counted_orders >> order & 1:
                            is_matched[order, position], counted_orders = True, counted_orders | 1 << order
                            statistics[path, order] += 1
        for order in range(_BLEU_ORDER):
            statistics[path, _BLEU_ORDER + order] = max(length - order, 0)
    return statistics
