"""The features of the unithood model. None names a word or a language, and none comes from a dictionary."""

import numpy as np

from idiomine.methods.fast import usage as counters
from idiomine.methods.fast.contexts import RIGHT_CONTEXT, WIDE_CONTEXT
from idiomine.methods.fast.features import estimate_concentration
from idiomine.methods.fast.statistics import PhraseStatistics, WordStatistics
from idiomine.methods.fast.usage import LEFT, RIGHT
from idiomine.patterns.model import DETERMINER_SLOT, OBJECT_SLOT, POSSESSIVE_SLOT, PREFIX, REFLEXIVE_SLOT
from idiomine.pos import tags
from idiomine.runtime.array_types import AnyArray, FloatArray
from idiomine.text.function_words import WordClass

# Trees split on thresholds, so a tag is encoded as its index in this order, where similar tags are adjacent.
_TAG_ORDER = (
    *(tags.X, tags.PROPN, tags.NOUN, tags.ADJ, tags.PARTICIPLE, tags.VERB, tags.INTJ, tags.ADV, PREFIX, tags.PARTICLE),
    *(tags.ADP, tags.SCONJ, tags.PART, tags.CCONJ, tags.AUX, tags.PRON, tags.REFLEXIVE, tags.POSSESSIVE, tags.DET),
    *(tags.NUM, tags.SYM, tags.PUNCT),
)
_NEIGHBOR_CLASSES = {
    "boundary": [tags.PUNCT],
    "noun": [tags.NOUN, tags.PROPN],
    "adjective": [tags.ADJ, tags.NUM],
    "determiner": [tags.DET, tags.POSSESSIVE],
    "adposition": [tags.ADP, tags.PARTICLE],
    "verb": [tags.VERB, tags.PARTICIPLE],
    "auxiliary": [tags.AUX, tags.PART],
    "pronoun": [tags.PRON, tags.REFLEXIVE],
    "conjunction": [tags.CCONJ, tags.SCONJ],
    "adverb": [tags.ADV],
}
_USAGE_SHARES = {
    "sentence_initial": counters.SENTENCE_INITIAL,
    "short_gap": counters.SHORT_GAP,
    "long_gap": counters.LONG_GAP,
    "reordered": counters.REORDERED,
    "participle_head": counters.PARTICIPLE_HEAD,
    "tagged_as_pattern": counters.TAGGED_AS_PATTERN,
    "particle": counters.HAS_PARTICLE,
    "proper_noun": counters.HAS_PROPER_NOUN,
    "left_capital": counters.CAPITAL_LEFT,
    "right_capital": counters.CAPITAL_RIGHT,
}
_SLOTS = {
    "object_slot": OBJECT_SLOT,
    "possessive_slot": POSSESSIVE_SLOT,
    "reflexive_slot": REFLEXIVE_SLOT,
    "determiner_slot": DETERMINER_SLOT,
}


def compute_unit_features(word_statistics: WordStatistics, statistics: PhraseStatistics) -> dict[str, AnyArray]:
    return (
        _compute_shape_features(word_statistics, statistics)
        | _compute_frequency_features(word_statistics, statistics)
        | _compute_usage_features(word_statistics, statistics)
    )


def compute_name_capital_shares(word_statistics: WordStatistics, statistics: PhraseStatistics) -> FloatArray:
    """Return the (phrases, elements) shares of occurrences with a capital that orthography does not require."""
    shares = statistics.usage.capital_shares
    if word_statistics.has_capitalized_nouns:
        return np.where(statistics.phrases.tags == tags.NOUN, 0, shares)
    return shares


def _compute_shape_features(word_statistics: WordStatistics, statistics: PhraseStatistics) -> dict[str, AnyArray]:
    words, fixed_tags = statistics.fixed
    lengths, row_indices = (words >= 0).sum(axis=1), np.arange(len(words))
    tag_codes = np.full(256, -1)
    tag_codes[list(_TAG_ORDER)] = np.arange(len(_TAG_ORDER))
    is_content_word = (word_statistics.tagged.words.word_classes[words] == WordClass.OPEN) & (words >= 0)
    features: dict[str, AnyArray] = {
        "length": lengths,
        "content_words": is_content_word.sum(axis=1),
        "first_is_content": is_content_word[:, 0],
        "last_is_content": is_content_word[row_indices, lengths - 1],
        "first_tag": tag_codes[fixed_tags[:, 0]],
        "second_tag": tag_codes[fixed_tags[:, 1]],
        "penultimate_tag": tag_codes[fixed_tags[row_indices, lengths - 2]],
        "last_tag": tag_codes[fixed_tags[row_indices, lengths - 1]],
        "nouns": (fixed_tags == tags.NOUN).sum(axis=1),
        "has_conjunction": (fixed_tags == tags.CCONJ).any(axis=1),
        "repeats_word": (words[:, 1:] == words[:, :1]).any(axis=1),
    }
    return features | {name: (statistics.phrases.tags == slot).any(axis=1) for name, slot in _SLOTS.items()}


def _compute_frequency_features(word_statistics: WordStatistics, statistics: PhraseStatistics) -> dict[str, AnyArray]:
    """Each is a logarithm."""
    tagged, parts = word_statistics.tagged, statistics.part_counts
    counts, word_counts, corpus_size = statistics.counts.clip(1), statistics.word_counts, tagged.words.token_count
    is_word = word_counts > 0
    lengths, row_indices = is_word.sum(axis=1), np.arange(len(counts))
    log_counts, log_probabilities = np.log(counts), np.log(word_counts.clip(1) / corpus_size)
    rarest_log_probabilities = np.where(is_word, log_probabilities, 0).min(axis=1)
    return {
        "log_count": log_counts,
        "log_frequency": log_counts - np.log(corpus_size),
        "first_word_frequency": log_probabilities[:, 0],
        "last_word_frequency": log_probabilities[row_indices, lengths - 1],
        "rarest_word_frequency": rarest_log_probabilities,
        "share_of_rarest_word": log_counts - np.log(corpus_size) - rarest_log_probabilities,
        "share_of_first_word": log_counts - np.log(word_counts[:, 0].clip(1)),
        "share_of_suffix": log_counts - np.log(np.maximum(parts.without_first, counts)),
        "share_of_prefix": np.where(parts.without_last > 0, log_counts - np.log(parts.without_last.clip(1)), np.nan),
        "cohesion": log_counts + np.log(corpus_size / np.maximum(parts.max_product, counts.astype(np.float64) ** 2)),
        "mutual_information": log_counts - np.log(corpus_size) - (log_probabilities * is_word).sum(axis=1),
    }


def _compute_usage_features(word_statistics: WordStatistics, statistics: PhraseStatistics) -> dict[str, AnyArray]:
    usage, choice, sample_sizes = statistics.usage, statistics.form_choice, statistics.usage.sample_sizes
    features: dict[str, AnyArray] = {
        "passages": usage.passage_counts / sample_sizes,
        "distinct_contexts": usage.distinct_context_counts / sample_sizes,
        "capitals": compute_name_capital_shares(word_statistics, statistics).max(axis=1),
        "verb_form_share": choice.verb_shares,
        "tail_form_share": choice.tail_shares,
        "wide_concentration": estimate_concentration(statistics, WIDE_CONTEXT),
        "right_concentration": estimate_concentration(statistics, RIGHT_CONTEXT),
    }
    features |= {name: usage.totals[row] / sample_sizes for name, row in _USAGE_SHARES.items()}
    words = word_statistics.tagged.words
    for side, side_name in ((LEFT, "left"), (RIGHT, "right")):
        tag_counts, neighbors = usage.neighbor_tag_counts[:, side], usage.dominant_neighbors[side]
        for class_name, class_tags in _NEIGHBOR_CLASSES.items():
            features[f"{side_name}_{class_name}"] = tag_counts[:, class_tags].sum(axis=1) / sample_sizes
        features[f"{side_name}_dominance"] = (usage.dominant_neighbor_counts[side] - 1).clip(0) / (
            sample_sizes - 1
        ).clip(1)
        features[f"{side_name}_variety"] = usage.distinct_neighbor_counts[side] / sample_sizes
        features[f"{side_name}_dominant_class"] = np.where(
            neighbors >= 0, words.word_classes[neighbors].astype(np.int8), -1
        )
    return features
