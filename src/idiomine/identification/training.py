"""Training of a classifier, by stacking.

The trees' features include linear scores, counts, and whether an expression was seen in training. For each fold these
come from the other folds, so the trees learn how far to trust them on new text.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from idiomine.boosting.ensemble import TreeEnsemble
from idiomine.boosting.training import train_trees
from idiomine.errors import IdiomineError, import_extra
from idiomine.identification.annotated_text import convert_sentences
from idiomine.identification.candidate_table import CATEGORY, FROM_ENTRY, FROM_SEEN, ORIGINS
from idiomine.identification.classifier import OccurrenceClassifier, load_classifier
from idiomine.identification.entry_table import FIRST_TAG, LAST_TAG
from idiomine.identification.gold import GoldSentence
from idiomine.identification.key_counts import count_keys
from idiomine.identification.linear_training import train_linear_model
from idiomine.identification.parameters import Parameters, create_untrained_parameters
from idiomine.identification.routing import TRAINED_ROUTE, fill_routes
from idiomine.identification.scorer import select_candidates
from idiomine.identification.sparse_features import hash_features
from idiomine.identification.token_table import CONTENT_WORD, FLAGS, TAG
from idiomine.identification.training_corpus import (
    FOLD_COUNT,
    NEGATIVE,
    POSITIVE,
    UNLABELED,
    TrainingCorpus,
)
from idiomine.identification.tree_features import (
    ANNOTATION_NAMES,
    COMPLETE,
    FEATURE_NAMES,
    NEUTRAL_FEATURE_NAMES,
    PARTIAL,
    SCORE_NAMES,
)
from idiomine.identification.word_vectors import BLOCK_COUNT, SIMILARITY_NAMES, add_vector_scores
from idiomine.matching.classifier_protocol import NO_CATEGORY
from idiomine.patterns.categories import CATEGORIES
from idiomine.patterns.model import ENTRY, FIRST
from idiomine.pos import tags as pos
from idiomine.pos.tagger import PosTagger, load_tagger
from idiomine.runtime.array_types import BoolArray, Float32Array, Float64Array, Int8Array, Int32Array

MIN_EXPRESSION_COUNT = 20

_NEUTRAL_POSITIVE_WEIGHT = 1.3
_MONOTONE_SIGNS = {
    **dict.fromkeys(("gap_separator_count", "gap_verb_count", "changed_word_count", "compositionality"), -1),
    **dict.fromkeys(("unithood", *SCORE_NAMES), 1),
    **{name: 1 for name in FEATURE_NAMES if name.startswith(ANNOTATION_NAMES) and not name.endswith("_negatives")},
    **{name: -1 for name in FEATURE_NAMES if name.endswith("_score_difference")},
}
_TREE_OPTIONS = {"tree_count": 160, "leaf_count": 24, "max_depth": 6, "learning_rate": 0.075, "feature_fraction": 0.4}


class TreeExamples(NamedTuple):
    features: Float32Array  # (examples, FEATURE_NAMES)
    labels: BoolArray
    weights: Float64Array


class _HashedExamples(NamedTuple):
    candidates: Int32Array
    hashes: Int32Array
    labels: BoolArray
    annotations: Int8Array
    folds: Int8Array


def train_classifier(
    sentences: Sequence[GoldSentence], lang: str, inventory: pl.DataFrame | None, tagger: PosTagger | None = None
) -> OccurrenceClassifier:
    """Train on completely annotated `sentences`.

    Args:
        sentences: The categories that they never mark get the shipped language-neutral trees.
        lang: The language code. The word vectors of its shipped classifier are reused, if it has any.
        inventory: The table of the lexicon that the classifier will be used with.
        tagger: The part-of-speech tagger that it will be used with; by default the shipped one.
    """
    import_extra("lightgbm", "train")
    if (expression_count := sum(len(sentence.expressions) for sentence in sentences)) < MIN_EXPRESSION_COUNT:
        raise IdiomineError(
            f"training needs at least {MIN_EXPRESSION_COUNT} annotated expressions, got {expression_count}."
        )
    if inventory is None:
        inventory = pl.DataFrame(schema={"expression": pl.String, "compositionality": pl.Float64})
    shipped_classifier = load_classifier(lang)
    word_vectors = shipped_classifier.parameters.word_vectors
    corpus = TrainingCorpus(convert_sentences(sentences), lang, inventory, tagger or load_tagger(lang), word_vectors)
    return fit_classifier(corpus, shipped_classifier.neutral_trees)


def fit_classifier(
    corpus: TrainingCorpus, neutral_trees: TreeEnsemble, positive_weight: float = 1.0
) -> OccurrenceClassifier:
    """`positive_weight` multiplies the odds of every expression. It makes up for those that annotators missed."""
    parameters, examples = fit_parameters(corpus)
    if not examples.labels.any():
        raise IdiomineError(
            "no annotated expression is in the lexicon, fits an open pattern, or occurs in more than one part of the "
            "training data, so there is nothing to learn from. Annotate more sentences, or set `lexicon`."
        )
    trees = _fit_trees(examples, positive_weight, _TREE_OPTIONS)
    return OccurrenceClassifier(corpus.lang, corpus.sentence_count, parameters, trees, neutral_trees)


def fit_parameters(corpus: TrainingCorpus) -> tuple[Parameters, TreeExamples]:
    """Return the parameters of all folds, and the examples of each fold with the parameters of the others."""
    seen, categories = corpus.build_seen_expressions(), corpus.annotated_categories
    fold_candidates = [
        corpus.propose_candidates(corpus.build_seen_expressions(fold), fold) for fold in range(FOLD_COUNT)
    ]
    examples = _hash_examples(corpus, np.concatenate(fold_candidates), categories)
    candidates = corpus.propose_candidates(seen)
    counted = _hash_examples(corpus, candidates[candidates[:, ORIGINS] & (FROM_ENTRY | FROM_SEEN) != 0], categories)
    dense_features = _compute_dense_features(corpus, examples.candidates)

    def fit_without_fold(fold: int | None) -> Parameters:
        rows = [
            np.flatnonzero((examples.annotations == index) & (examples.folds != fold))
            for index in range(len(ANNOTATION_NAMES))
        ]
        no_features = np.empty((len(dense_features), 0), np.float32)
        models = [train_linear_model(examples.hashes, no_features, examples.labels, rows[COMPLETE])]
        models += [train_linear_model(examples.hashes, dense_features, examples.labels, indices) for indices in rows]
        is_counted = counted.folds != fold
        return Parameters(
            categories,
            seen,
            count_keys(counted.hashes[is_counted], counted.annotations[is_counted], counted.labels[is_counted]),
            corpus.word_vectors,
            np.column_stack([sparse_weights for sparse_weights, _ in models]),
            np.stack([dense_weights.reshape(BLOCK_COUNT, -1) for _, dense_weights in models[1:]]),
        )

    parts = []
    for fold, candidates in enumerate(fold_candidates):
        candidates = candidates[corpus.annotations[candidates[:, FIRST]] != PARTIAL]
        rows, routes, features = select_candidates(corpus.table, candidates, corpus.entry_table, fit_without_fold(fold))
        is_trained = routes == TRAINED_ROUTE
        parts.append(_label_features(corpus, candidates[rows[is_trained]], features[is_trained]))
    return fit_without_fold(None), concatenate_examples(parts)


def build_neutral_examples(corpus: TrainingCorpus) -> TreeExamples:
    """Return examples that have only NEUTRAL_FEATURE_NAMES. Half are as in a language without a tagger."""
    candidates = corpus.propose_neutral_candidates()
    candidates = candidates[corpus.annotations[candidates[:, FIRST]] != PARTIAL]
    candidates = candidates[corpus.annotated_categories >> candidates[:, CATEGORY].clip(max=len(CATEGORIES)) & 1 != 0]
    is_damped = (candidates[:, ENTRY] >= 0) & (corpus.annotations[candidates[:, FIRST]] == COMPLETE)
    entry_counts = np.bincount(candidates[:, ENTRY] + 1, is_damped)[candidates[:, ENTRY] + 1].clip(1)
    factors = np.where(is_damped, entry_counts**-0.5, 1)  # or a few frequent entries would dominate
    table, entry_table, parts = corpus.table.copy(), corpus.entry_table.copy(), []
    for is_untagged in (False, True):
        if is_untagged:
            table[table[:, FLAGS] & CONTENT_WORD != 0, TAG] = entry_table[:, [FIRST_TAG, LAST_TAG]] = pos.X
            candidates[candidates[:, ORIGINS] & FROM_ENTRY != 0, CATEGORY] = NO_CATEGORY
        rows, _, features = select_candidates(table, candidates, entry_table, create_untrained_parameters())
        features[:, [name not in NEUTRAL_FEATURE_NAMES for name in FEATURE_NAMES]] = 0
        parts.append(_label_features(corpus, candidates[rows], features, factors[rows]))
    return concatenate_examples(parts)


def fit_neutral_classifier(examples: Sequence[TreeExamples], sentence_count: int) -> OccurrenceClassifier:
    """Train on the pooled results of `build_neutral_examples` for several languages."""
    options = _TREE_OPTIONS | {"tree_count": 120, "learning_rate": 0.07, "min_leaf_rows": 100}
    trees = _fit_trees(concatenate_examples(examples), _NEUTRAL_POSITIVE_WEIGHT, options)
    return OccurrenceClassifier(None, sentence_count, create_untrained_parameters(), trees, trees)


def concatenate_examples(parts: Sequence[TreeExamples]) -> TreeExamples:
    return TreeExamples(*map(np.concatenate, zip(*parts, strict=True)))


def _fit_trees(examples: TreeExamples, positive_weight: float, options: Mapping[str, Any]) -> TreeEnsemble:
    features, labels, weights = examples
    weights = weights * np.where(labels, positive_weight, 1)
    return train_trees(
        features, labels, weights, feature_names=FEATURE_NAMES, monotone_signs=_MONOTONE_SIGNS, **options
    )


def _hash_examples(corpus: TrainingCorpus, candidates: Int32Array, annotated_categories: int) -> _HashedExamples:
    """Select the labeled candidates of the annotated categories."""
    labels, routes = corpus.get_labels(candidates), np.empty(len(candidates), np.uint8)
    scores = np.zeros((len(candidates), 1), np.float32)
    fill_routes(corpus.table, candidates, corpus.entry_table, scores, annotated_categories, routes)
    is_selected = (routes == TRAINED_ROUTE) & ((labels == NEGATIVE) | (labels == POSITIVE))
    candidates = candidates[is_selected]
    hashes, firsts = hash_features(corpus.table, candidates, corpus.entry_table), candidates[:, FIRST]
    return _HashedExamples(
        candidates, hashes, labels[is_selected] == POSITIVE, corpus.annotations[firsts], corpus.folds[firsts]
    )


def _compute_dense_features(corpus: TrainingCorpus, candidates: Int32Array) -> Float32Array:
    """Return the features of shape (candidates, BLOCK_COUNT * dimensions)."""
    vectors, count = corpus.word_vectors.vectors, len(candidates)
    features = np.zeros((count, BLOCK_COUNT, vectors.shape[1]), np.float32)
    if vectors.size:
        scores, similarities = (np.zeros((count, width), np.float32) for width in (0, len(SIMILARITY_NAMES)))
        add_vector_scores(corpus.table, candidates, vectors, features[:0].copy(), features, scores, similarities)
    return features.reshape(count, BLOCK_COUNT * vectors.shape[1])


def _label_features(
    corpus: TrainingCorpus, candidates: Int32Array, features: Float32Array, factors: Float64Array | float = 1
) -> TreeExamples:
    labels = corpus.get_labels(candidates)
    weights = corpus.get_weights(candidates, labels) * factors
    is_labeled = labels != UNLABELED
    return TreeExamples(features[is_labeled], labels[is_labeled] == POSITIVE, weights[is_labeled])
