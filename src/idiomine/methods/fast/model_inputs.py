"""The inputs of the compositionality model: the semantic features, and how little evidence they rest on."""

import numpy as np

from idiomine.methods.fast.features import compute_semantic_features
from idiomine.methods.fast.model import UNCERTAINTY
from idiomine.methods.fast.statistics import PhraseStatistics, WordStatistics
from idiomine.methods.fast.unit_features import compute_name_capital_shares
from idiomine.runtime.array_types import FloatArray
from idiomine.text.function_words import WordClass

_HALF_RELIABILITY_PASSAGE_COUNT = 5
_HALF_RELIABILITY_WORD_COUNT = 30  # occurrences of a word outside the phrase
_RELIABILITY_BY_CONTENT_WORD_COUNT = np.array([0.7, 0.85, 1])


def compute_model_inputs(word_statistics: WordStatistics, statistics: PhraseStatistics) -> dict[str, FloatArray]:
    features = compute_semantic_features(word_statistics.tagged, statistics)
    return features | {UNCERTAINTY: _compute_uncertainty(word_statistics, statistics)}


def _compute_uncertainty(word_statistics: WordStatistics, statistics: PhraseStatistics) -> FloatArray:
    """Return 1 minus a product of three reliabilities, each from 0 to 1.

    A phrase also differs from its words if it is rare or mostly a title, if one of them rarely occurs without it, or if
    they are function words.
    """
    capital_shares = compute_name_capital_shares(word_statistics, statistics).max(axis=1)
    passage_counts = statistics.usage.passage_counts * (1 - capital_shares)
    outside_counts = (statistics.word_counts - statistics.counts[:, None]).clip(0)
    outside_counts = np.where(statistics.is_compared, outside_counts, outside_counts.max(axis=1)[:, None]).min(axis=1)
    words = statistics.fixed.words
    is_content_word = (word_statistics.tagged.words.word_classes[words] == WordClass.OPEN) & (words >= 0)
    uncertainties: FloatArray = 1 - (
        (passage_counts / (passage_counts + _HALF_RELIABILITY_PASSAGE_COUNT))
        * (outside_counts / (outside_counts + _HALF_RELIABILITY_WORD_COUNT))
        * _RELIABILITY_BY_CONTENT_WORD_COUNT.take(is_content_word.sum(axis=1), mode="clip")
    )
    return uncertainties
