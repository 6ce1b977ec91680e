"""Estimation of the dictionary and the statistical models from derivations."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import polars as pl

from idiomine.mt.analysis.slots import LEMMA_KEY, Layout, SlotKey
from idiomine.mt.analysis.tokenizer import normalize_word
from idiomine.mt.decoding.transfer import ModelArrays
from idiomine.mt.models import language_model, maxent, network, ordering
from idiomine.mt.models.dictionary import Dictionary, build_count_table
from idiomine.mt.models.options import OptionTable, build_option_table, extract_factors
from idiomine.mt.spanish.morphology import analyze_phrase, encode_word
from idiomine.mt.training.derivation import Derivation
from idiomine.runtime.array_types import Float32Array, Int64Array, UInt32Array

_MAXENT_EPOCHS = 1
_NETWORK_EPOCHS = 2
_ORDERING_EPOCHS = 2

type SentenceExample = tuple[Layout, Derivation]
type LanguageModels = tuple[Float32Array, Float32Array]  # of words and of word classes


class CompositeOccurrence(NamedTuple):
    key: SlotKey
    text: str  # its Spanish phrase
    context: UInt32Array


class _LabeledSlots(NamedTuple):
    options: OptionTable
    entry_indices: Int64Array  # (slots)
    labels: Int64Array  # (slots): the index of the reference option
    trainable_slots: Int64Array  # the slots whose label is valid


def train_language_models(targets: Sequence[list[str]]) -> LanguageModels:
    sentences = [np.array([encode_word(normalize_word(word)) for word in words], np.uint32) for words in targets]
    word_model, class_model = (
        language_model.estimate_model([sentence[:, column] for sentence in sentences]) for column in range(2)
    )
    return word_model, class_model


def train_transfer_models(
    examples: Sequence[SentenceExample], language_models: LanguageModels, seed: int, worker_count: int
) -> tuple[Dictionary, ModelArrays]:
    """Train on trees without composites."""
    distinct_pairs, pair_indices, count_table = _count_pairs(
        pair for layout, derivation in examples for pair in zip(layout.keys, derivation.texts, strict=True)
    )
    dictionary = Dictionary(count_table)
    options, entry_indices, labels, trainable_slots = _label_slots(dictionary, distinct_pairs, pair_indices)
    offsets = np.cumsum([(0, 0)] + [(len(layout.keys), len(layout.items)) for layout, _ in examples], 0)
    pair_factors = np.array([extract_factors(key, text) for key, text in distinct_pairs], np.uint32)
    sentence_factors = np.split(pair_factors[pair_indices], offsets[1:-1, 0])
    history = np.concatenate(
        [
            network.extract_sentence_histories(
                derivation.preceding_words, layout.context, layout.controllers, factors, derivation.slot_order
            )
            for (layout, derivation), factors in zip(examples, sentence_factors, strict=True)
        ]
    )
    context = np.concatenate([layout.context for layout, _ in examples])
    items = np.concatenate([layout.items for layout, _ in examples])
    item_ranks = np.concatenate([derivation.item_ranks for _, derivation in examples])

    rng = np.random.default_rng(seed)

    def build_schedule(indices: Int64Array, epoch_count: int) -> Int64Array:
        return np.concatenate([rng.permutation(indices) for _ in range(epoch_count)])

    with ThreadPoolExecutor(worker_count) as pool:
        training_set = network.TrainingSet(context, history, entry_indices, labels)
        schedule = build_schedule(trainable_slots, _NETWORK_EPOCHS)
        network_future = pool.submit(network.train_network, training_set, options, schedule, seed)
        schedule = build_schedule(trainable_slots, _MAXENT_EPOCHS)
        maxent_future = pool.submit(
            maxent.train_weights, context, entry_indices, options.sense_classes[labels], options.sense_priors, schedule
        )
        schedule = build_schedule(np.arange(len(examples)), _ORDERING_EPOCHS)
        ordering_future = pool.submit(ordering.train_weights, context, items, item_ranks, offsets, schedule)
    return dictionary, ModelArrays(
        *language_models,
        maxent_future.result(),
        *network_future.result(),
        ordering_future.result(),
        maxent.allocate_weights(),
    )


def train_composite_models(
    dictionary: Dictionary, arrays: ModelArrays, occurrences: Sequence[CompositeOccurrence], seed: int
) -> tuple[Dictionary, ModelArrays]:
    """Return copies that include the composites. The translation of a sentence without one does not change."""
    distinct_pairs, pair_indices, count_table = _count_pairs((key, text) for key, text, _ in occurrences)
    dictionary = dictionary.copy_with_composites(count_table)
    options, entry_indices, labels, trainable_slots = _label_slots(dictionary, distinct_pairs, pair_indices)
    context = np.array([occurrence.context for occurrence in occurrences])
    context[:, LEMMA_KEY] = options.composite_symbols[entry_indices]
    schedule = np.random.default_rng(seed).permutation(trainable_slots)
    weights = maxent.train_weights(
        context, entry_indices, options.sense_classes[labels], options.sense_priors, schedule
    )
    return dictionary, arrays._replace(composite_maxent_weights=weights)


def _count_pairs(pairs: Iterable[tuple[SlotKey, str]]) -> tuple[list[tuple[SlotKey, str]], Int64Array, pl.DataFrame]:
    """Return the distinct (key, text) pairs, the index of each input pair among them, and their count table."""
    indices: dict[tuple[SlotKey, str], int] = {}
    pair_indices = np.array([indices.setdefault(pair, len(indices)) for pair in pairs])
    return list(indices), pair_indices, build_count_table(zip(indices, np.bincount(pair_indices).tolist(), strict=True))


def _label_slots(
    dictionary: Dictionary, distinct_pairs: list[tuple[SlotKey, str]], pair_indices: Int64Array
) -> _LabeledSlots:
    key_indices = {key: index for index, key in enumerate(dict.fromkeys(key for key, _ in distinct_pairs))}
    options = build_option_table(dictionary, list(key_indices))
    entry_indices = np.array([key_indices[key] for key, _ in distinct_pairs])[pair_indices]
    ranks = np.array([_find_option_rank(dictionary, key, text) for key, text in distinct_pairs])[pair_indices]
    return _LabeledSlots(options, entry_indices, options.offsets[entry_indices] + ranks, np.flatnonzero(ranks >= 0))


def _find_option_rank(dictionary: Dictionary, key: SlotKey, text: str) -> int:
    """Return the index of `text` among the options of `key`, or -1 if it would not be one without this example."""
    for rank, option in enumerate(dictionary.get_entry(key).options):
        if option.text == text:
            is_generated = key.is_content and option.sense_count > 1 and not analyze_phrase(text, True).prefix
            return rank if option.text_count > 1 or is_generated or text == key.form else -1
    return -1
