"""The features of the compositionality model, which compare a phrase with its words.

Feature names are part of the file format: they are the keys of weights.json and of each run's stored weights, and the
unithood trees read them. `explanation.DEFINITIONS` defines each.
"""

import numpy as np

from idiomine.corpus.tagged import TaggedCorpus
from idiomine.methods.fast.contexts import MAX_SUBTRACTED_SHARE, RIGHT_CONTEXT, WIDE_CONTEXT
from idiomine.methods.fast.statistics import PhraseStatistics
from idiomine.patterns.model import PREFIX
from idiomine.pos.tags import CCONJ, PARTICLE, SCONJ, TAG_COUNT
from idiomine.runtime.array_types import FloatArray

_DEFAULT_SUBSTITUTABILITY = -2.5  # a typical value, for a word that is too rare to have nearest neighbors
_MAX_CONJUNCTION_SHARE = 0.2  # an idiom that is often one half of a pair, as in *red tape and delay*, has more


def compute_word_similarities(phrases: PhraseStatistics, context_type: int) -> FloatArray:
    """Return the (phrases, positions) cosines of a phrase's mean context with each word's, corrected for noise.

    Sampling noise inflates the observed norm of a mean. Dividing by it would lower the cosines of every rare phrase.
    """
    context_counts = phrases.context_counts[:, context_type].clip(1)
    norms = np.sqrt(estimate_concentration(phrases, context_type) ** 2 + 0.01 + 0.02 / np.sqrt(context_counts))
    similarities: FloatArray = np.clip(phrases.projections[:, context_type] / norms[:, None], -1, 1)
    return similarities


def estimate_concentration(phrases: PhraseStatistics, context_type: int) -> FloatArray:
    """Return the norm L of each true mean context. The mean of n unit vectors has squared norm L^2 + (1 - L^2) / n."""
    context_counts = phrases.context_counts[:, context_type].clip(1)
    squares = (context_counts * phrases.squared_norms[:, context_type] - 1) / (context_counts - 1).clip(1)
    concentrations: FloatArray = np.sqrt(np.maximum(0, squares))
    return concentrations


def compute_semantic_features(tagged: TaggedCorpus, phrases: PhraseStatistics) -> dict[str, FloatArray]:
    """Each feature is higher for a literal phrase."""
    is_compared = phrases.is_compared
    first_positions = is_compared.argmax(axis=1)[:, None]

    def compute_mean(values: FloatArray, default: float = 0) -> FloatArray:
        totals = (np.where(np.isnan(values), default, values) * is_compared).sum(axis=1)
        means: FloatArray = totals / is_compared.sum(axis=1).clip(1)
        return means

    def compute_minimum(values: FloatArray) -> FloatArray:
        minima: FloatArray = np.where(is_compared, values, 1).min(axis=1)
        return minima

    def select_first(values: FloatArray) -> FloatArray:
        return np.take_along_axis(values, first_positions, axis=1)[:, 0]

    # A word that rarely occurs outside the phrase (*alia*) has no true nearest neighbors, so its value is noise.
    shrinkage = np.minimum(1, phrases.counts[:, None] / phrases.word_counts.clip(1)) ** 2
    substitutability = (1 - shrinkage) * phrases.substitutability + shrinkage * _DEFAULT_SUBSTITUTABILITY
    wide_projections, right_projections = phrases.projections[:, WIDE_CONTEXT], phrases.projections[:, RIGHT_CONTEXT]
    recurrence_shares = phrases.recurrence_counts / phrases.usage.sample_sizes[:, None]
    # A word's vector was also trained on its occurrences in the phrase.
    phrase_shares = np.minimum(MAX_SUBTRACTED_SHARE, phrases.counts[:, None] / tagged.lemmas.counts[phrases.rows])
    vector_projections = phrases.vector_projections * (1 - phrase_shares)
    conjunction_counts = phrases.usage.neighbor_tag_counts[:, :, [CCONJ, SCONJ]].sum(axis=(1, 2))
    features = {
        "topic_likeness": compute_mean(compute_word_similarities(phrases, WIDE_CONTEXT)),
        "first_word_topic": select_first(wide_projections),
        "first_word_sequel": select_first(right_projections),
        "least_sequel": compute_minimum(right_projections),
        "substitutability": compute_mean(substitutability, default=_DEFAULT_SUBSTITUTABILITY),
        "least_echo": compute_minimum(np.sqrt(recurrence_shares)),
        "first_word_relatedness": select_first(vector_projections),
        "least_relatedness": compute_minimum(vector_projections),
        "word_similarity": phrases.right_context_cosines,
        "coordination": np.sqrt(np.minimum(conjunction_counts / phrases.usage.sample_sizes, _MAX_CONJUNCTION_SHARE)),
        "usual_tags": compute_mean(_compute_tag_shares(tagged, phrases)),
    }
    return {name: np.nan_to_num(values) for name, values in features.items()}


def _compute_tag_shares(tagged: TaggedCorpus, phrases: PhraseStatistics) -> FloatArray:
    """Return (phrases, positions): the share of a word's tokens that have its tag in the pattern; 1 for a rare word."""
    rows = np.minimum(phrases.fixed.words, len(tagged.tag_counts) - 1)
    tags = np.where(phrases.fixed.tags == PREFIX, PARTICLE, phrases.fixed.tags.clip(max=TAG_COUNT - 1))
    totals = tagged.tag_counts.sum(axis=1)[rows]
    return np.where(totals > 0, tagged.tag_counts[rows, tags] / totals.clip(1), 1)
