"""The interface through which a `Matcher` asks a classifier which occurrences are expressions.

    scorer = classifier.create_scorer(entries, vocabulary, has_open_patterns)  # once for each matcher
    form_features = scorer.encode_forms(forms, readings)  # once for each new surface form
    candidates = scorer.score_candidates(ScorerInput(text, form_features, matches), min_probability)

The matcher then filters the candidates by probability and category, and resolves overlaps by descending probability.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

import numpy.typing as npt
lazy import polars as pl

from idiomine.patterns.model import TaggedTokens
from idiomine.runtime.array_types import Float32Array, Int32Array, UInt8Array
lazy from idiomine.pos.readings import Reading

NO_ENTRY = -1  # the ENTRY of a candidate from an open pattern
NO_CATEGORY = 255


class ScorerInput(NamedTuple):
    """A text of any number of sentences. Its tokens' form ids index `text.form_table` and `form_features`."""

    text: TaggedTokens
    form_features: npt.NDArray[Any]  # (forms, columns): rows of `encode_forms`, also of forms that the text lacks
    matches: Int32Array  # (matches, MATCH_COLUMN_COUNT): the entries' matches, sorted by FIRST


class Candidates(NamedTuple):
    """Parallel arrays, in any order."""

    matches: Int32Array  # (candidates, MATCH_COLUMN_COUNT)
    probabilities: Float32Array  # (candidates,)
    categories: UInt8Array  # (candidates,): indices in CATEGORIES, or NO_CATEGORY


class CandidateScorer(Protocol):
    """A classifier that is bound to one table of entries.

    Threads share it. Neither its methods nor unpickling may call Polars, which deadlocks in a forked process.
    """

    def encode_forms(self, forms: list[str], readings: list[Reading]) -> npt.NDArray[Any]:
        """Return a row for each Unicode-normalized surface form, independent of the others. `forms` may be empty."""

    def score_candidates(self, scorer_input: ScorerInput, min_probability: float) -> Candidates:
        """Return the matches and the candidates from open patterns. Those below `min_probability` may be omitted."""


class Classifier(Protocol):
    """A trained model. It can be pickled."""

    def create_scorer(
        self, entries: pl.DataFrame, vocabulary: Mapping[str, int], has_open_patterns: bool
    ) -> CandidateScorer:
        """Bind the model to a matcher.

        Args:
            entries: Row i is ENTRY i. It has the columns expression, compositionality, pattern and category, of which
                the last three may be null, and the lexicon's other scalar columns. For a short text, it may have only
                the rows that can match there.
            vocabulary: The word ids of the form table, by spelling-folded word: those of the patterns and the grammar.
            has_open_patterns: Whether candidates that no entry has are proposed too.
        """
