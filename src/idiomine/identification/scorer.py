"""The classifier's inference: candidates, a linear first stage that discards most of them, and trees."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from idiomine.boosting.ensemble import TreeEnsemble
from idiomine.identification.candidate_table import (
    CATEGORY,
)
from idiomine.identification.entry_table import build_entry_table
from idiomine.identification.parameters import Parameters
from idiomine.identification.proposer import propose_candidates
from idiomine.identification.routing import NEUTRAL_ROUTE, TRAINED_ROUTE, fill_routes
from idiomine.identification.sparse_features import hash_features, sum_weights
from idiomine.identification.token_table import FormEncoder, build_token_table, hash_word
from idiomine.identification.tree_features import compute_features
from idiomine.identification.word_vectors import BLOCK_COUNT, SIMILARITY_NAMES, add_vector_scores
from idiomine.matching.classifier_protocol import Candidates, ScorerInput
from idiomine.patterns.grammar import build_grammar
from idiomine.patterns.model import ENTRY, MATCH_COLUMN_COUNT, NO_WORD
from idiomine.pos import tags as pos
from idiomine.pos.readings import Reading
from idiomine.runtime.array_types import Float32Array, Int32Array, Int64Array, UInt8Array

# F1 is highest if occurrences are accepted from a probability of about 0.4. Probabilities near it are therefore raised,
# by at most 0.09, so that the default limit of 0.5 selects them.
_LOG_ODDS_GRID = np.linspace(-10, 10, 401)
_PROBABILITY_GRID = np.interp(1 / (1 + np.exp(-_LOG_ODDS_GRID)), (0, 0.25, 0.41, 0.7, 1), (0, 0.25, 0.5, 0.7, 1))
_UP_HASH, _TO_HASH = hash_word("up"), hash_word("to")
_QUANTITY_TAGS = pos.create_tag_set(pos.NUM, pos.SYM)


class Scorer:
    """Implements `CandidateScorer`."""

    def __init__(
        self,
        parameters: Parameters,
        trees: tuple[TreeEnsemble, TreeEnsemble],
        lang: str | None,
        entries: pl.DataFrame,
        vocabulary: Mapping[str, int],
        has_open_patterns: bool,
    ) -> None:
        self._parameters, self._trees, self._has_open_patterns = parameters, trees, has_open_patterns
        self._form_encoder = FormEncoder(lang, parameters.word_vectors.word_hashes)
        self.entry_table = build_entry_table(entries)
        self.grammar = build_grammar(lang, lambda word: vocabulary.get(word, NO_WORD))

    def encode_forms(self, forms: list[str], readings: list[Reading]) -> Int32Array:
        return self._form_encoder.encode_forms(forms, readings)

    def score_candidates(self, scorer_input: ScorerInput, min_probability: float) -> Candidates:
        text, form_features, _ = scorer_input
        table = build_token_table(text.tokens, text.tags, form_features)
        candidates = propose_candidates(scorer_input, table, self.entry_table, self.grammar, self._parameters.seen)
        rows, routes, features = select_candidates(table, candidates, self.entry_table, self._parameters)
        probabilities = np.zeros(len(candidates), np.float32)
        for route, trees in zip((TRAINED_ROUTE, NEUTRAL_ROUTE), self._trees, strict=True):
            if len(indices := (routes == route).nonzero()[0]):
                log_odds = trees.predict(features if len(indices) == len(rows) else features.take(indices, axis=0))
                probabilities[rows.take(indices)] = np.interp(log_odds, _LOG_ODDS_GRID, _PROBABILITY_GRID)
        is_reported = probabilities >= min_probability
        if not self._has_open_patterns:
            is_reported &= candidates[:, ENTRY] >= 0
        elif min_probability <= 0:
            is_reported = (candidates[:, ENTRY] >= 0) | (probabilities > 0)
        candidates = candidates.compress(is_reported, axis=0)
        return Candidates(
            np.ascontiguousarray(candidates[:, :MATCH_COLUMN_COUNT]),
            probabilities[is_reported],
            candidates[:, CATEGORY].astype(np.uint8),
        )


def select_candidates(
    table: Int32Array, candidates: Int32Array, entry_table: Int64Array, parameters: Parameters
) -> tuple[Int64Array, UInt8Array, Float32Array]:
    """Return the rows of `candidates` that pass the first stage, their routes, and their features for the trees."""
    hashes = hash_features(table, candidates, entry_table)
    scores = sum_weights(hashes, parameters.sparse_weights)
    routes = np.empty(len(candidates), np.uint8)
    fill_routes(table, candidates, entry_table, scores, parameters.annotated_categories, routes)
    rows = routes.nonzero()[0]
    candidates, scores = candidates.take(rows, axis=0), scores.take(rows, axis=0)
    similarities = np.zeros((len(candidates), len(SIMILARITY_NAMES)), np.float32)
    vectors = parameters.word_vectors.vectors
    if vectors.size:
        buffer = np.zeros((1, BLOCK_COUNT, vectors.shape[1]), np.float32)
        add_vector_scores(table, candidates, vectors, parameters.dense_weights, buffer, scores, similarities)
    counts = parameters.key_counts.get_counts(hashes.take(rows, axis=0))
    return rows, routes.take(rows), compute_features(table, candidates, entry_table, scores, similarities, counts)
