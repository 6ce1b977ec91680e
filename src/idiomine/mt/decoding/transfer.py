"""Transfer: scoring each slot's options from the English tree alone, and shortlisting the best for the search."""

from typing import NamedTuple

import numpy as np

from idiomine.mt.analysis.slots import LEMMA_KEY
from idiomine.mt.models import language_model, maxent, network
from idiomine.mt.models.dictionary import OPTION_FEATURES
from idiomine.mt.models.options import OptionTable
from idiomine.runtime.array_types import Float32Array, Float64Array, Int64Array, UInt32Array
from idiomine.runtime.jit import kernel

# A translation's score is a weighted sum of these features. Those before MAXENT depend on the preceding Spanish.
# The names are the keys of `weights` in a model's `model.json`.
FEATURES = ("word_model", "class_model", "network", "order", "swaps", "jumps", "maxent", *OPTION_FEATURES)
WORD_MODEL, CLASS_MODEL, NETWORK, ORDER, SWAPS, JUMPS, MAXENT = range(7)

SHORTLIST_SIZE = 16

_LANGUAGE_MODEL_ESTIMATE_SCALE = 0.6  # a phrase usually scores better in context than in isolation


class ModelArrays(NamedTuple):
    word_language_model: Float32Array
    class_language_model: Float32Array
    maxent_weights: Float32Array
    network_input_vectors: Float32Array
    network_output_vectors: Float32Array
    ordering_weights: Float32Array
    composite_maxent_weights: Float32Array


class PhraseTable(NamedTuple):
    """The features and Spanish words of each option in an `OptionTable`."""

    features: Float32Array  # (options, OPTION_FEATURES)
    word_offsets: Int64Array  # (options + 1): the index of each option's first word
    words: UInt32Array  # (words, 2), from `encode_word`


class Shortlists(NamedTuple):
    """The best options of each slot. Shapes are (slots, SHORTLIST_SIZE) unless stated."""

    sizes: Int64Array  # (slots)
    hidden_inputs: Float32Array  # (slots, HIDDEN_SIZE): the English context's input to the network's hidden layer
    options: Int64Array
    output_vectors: Float32Array  # (slots * SHORTLIST_SIZE, HIDDEN_SIZE)
    biases: Float32Array
    maxent_scores: Float32Array  # log(p(sense | context) / prior(sense))
    # The score of the features from MAXENT on, minus the slot's best estimate. Hypotheses that cover different slots
    # are then comparable.
    scores: Float32Array


@kernel(fastmath=True)
def build_shortlists(
    arrays: ModelArrays,
    weights: Float64Array,
    options: OptionTable,
    phrases: PhraseTable,
    context: UInt32Array,
    entry_indices: Int64Array,
) -> Shortlists:
    """Rank each slot's options by their estimated score. `context` and `entry_indices` have a row for each slot."""
    slot_count, hidden_size = len(entry_indices), arrays.network_input_vectors.shape[1]
    shortlists = Shortlists(
        np.zeros(slot_count, np.int64),
        np.zeros((slot_count, hidden_size), np.float32),
        np.zeros((slot_count, SHORTLIST_SIZE), np.int64),
        np.zeros((slot_count * SHORTLIST_SIZE, hidden_size), np.float32),
        np.zeros((slot_count, SHORTLIST_SIZE), np.float32),
        np.zeros((slot_count, SHORTLIST_SIZE), np.float32),
        np.zeros((slot_count, SHORTLIST_SIZE), np.float32),
    )
    feature_offsets, sense_probabilities = maxent.allocate_buffers()
    for slot, entry in enumerate(entry_indices):
        first_option, option_count = options.offsets[entry], options.offsets[entry + 1] - options.offsets[entry]
        maxent_weights, slot_context = arrays.maxent_weights, context[slot].copy()
        if options.composite_symbols[entry]:
            maxent_weights, slot_context[LEMMA_KEY] = arrays.composite_maxent_weights, options.composite_symbols[entry]
        priors = options.sense_priors[entry]
        maxent.predict_senses(maxent_weights, slot_context, priors, feature_offsets, sense_probabilities)
        network.add_vectors(arrays.network_input_vectors, context[slot], 0, shortlists.hidden_inputs[slot])
        vectors = np.zeros((option_count, hidden_size), np.float32)
        biases, maxent_scores = np.zeros(option_count), np.zeros(option_count)
        static_scores, estimates = np.zeros(option_count), np.zeros(option_count)
        log_normalizer = -1e30
        for index in range(option_count):
            option = first_option + index
            network.add_vectors(arrays.network_output_vectors, options.factors[option], 0, vectors[index])
            logit = biases[index] = network.compute_count_bias(options.counts[option, 0], options.counts[option, 1])
            for unit in range(hidden_size):
                logit += vectors[index, unit] * max(shortlists.hidden_inputs[slot, unit], 0)
            log_normalizer = np.logaddexp(log_normalizer, logit)
            sense = options.sense_classes[option]
            maxent_scores[index] = np.log((sense_probabilities[sense] + 1e-9) / (priors[sense] + 1e-9))
            static_scores[index] = weights[MAXENT] * maxent_scores[index]
            for feature in range(phrases.features.shape[1]):
                static_scores[index] += weights[MAXENT + 1 + feature] * phrases.features[option, feature]
            estimates[index] = (
                static_scores[index]
                + weights[NETWORK] * logit
                + _estimate_language_model_score(arrays, weights, phrases, option)
            )
        best_estimate = estimates.max() - weights[NETWORK] * log_normalizer
        shortlists.sizes[slot] = min(option_count, SHORTLIST_SIZE)
        for rank in range(shortlists.sizes[slot]):
            best_index = estimates.argmax()
            estimates[best_index] = -1e30
            shortlists.options[slot, rank] = first_option + best_index
            shortlists.biases[slot, rank] = biases[best_index]
            shortlists.maxent_scores[slot, rank] = maxent_scores[best_index]
            shortlists.scores[slot, rank] = static_scores[best_index] - best_estimate
            for unit in range(hidden_size):
                shortlists.output_vectors[slot * SHORTLIST_SIZE + rank, unit] = vectors[best_index, unit]
    return shortlists


@kernel()
def _estimate_language_model_score(
    arrays: ModelArrays, weights: Float64Array, phrases: PhraseTable, option: int
) -> float:
    """Return the scaled, weighted sum of both language models' scores for `option` without context."""
    total = 0.0
    for model in range(2):  # WORD_MODEL, CLASS_MODEL
        table = arrays.class_language_model if model else arrays.word_language_model
        history = np.full(language_model.ORDER - 1, language_model.END_SYMBOL, np.uint32)
        backoffs = np.zeros(language_model.ORDER - 1, np.float32)
        for index in range(phrases.word_offsets[option], phrases.word_offsets[option + 1]):
            total += weights[model] * language_model.score_word(table, history, backoffs, phrases.words[index, model])
    return _LANGUAGE_MODEL_ESTIMATE_SCALE * total
