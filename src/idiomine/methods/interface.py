"""The interface of a scoring method."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, Protocol

lazy import polars as pl

lazy from idiomine.corpus.tagged import TaggedCorpus
lazy from idiomine.corpus.word_types import WordTypes, WordTypeSettings
lazy from idiomine.counting.ngrams import Ngrams
lazy from idiomine.counting.occurrences import Occurrences
lazy from idiomine.counting.phrases import Phrases
lazy from idiomine.execution.executor import Executor
lazy from idiomine.execution.step_cache import StepCache
lazy from idiomine.io.run_directory import RunInfo
lazy from idiomine.methods.settings import MiningSettings
lazy from idiomine.runtime.array_types import NumberArray


class RunArtifacts(Protocol):
    """The stored results of a finished run, which a scorer reads."""

    path: Path
    info: RunInfo

    @property
    def words(self) -> WordTypes: ...

    @property
    def tagged(self) -> TaggedCorpus | None: ...

    @property
    def tagger_path(self) -> Path | None: ...

    @property
    def trie_directory(self) -> Path: ...

    def get_step_directory(self, step_name: str) -> Path: ...


class Scorer(Protocol):
    """Scores phrases against a finished run.

    `phrases` are distinct and encoded. `occurrences` has their occurrences in each shard.
    """

    def resolve_phrases(self, phrases: list[str]) -> Phrases:
        """Return the pattern under which each typed phrase is counted."""

    def encode_rows(self, rows: pl.DataFrame) -> Phrases:
        """Return the pattern of each row of another run's lexicon."""

    def score_phrases(self, phrases: Phrases, occurrences: list[Occurrences]) -> pl.DataFrame:
        """Return a row for each phrase, with at least the method's `score_columns`."""

    def explain_phrase(
        self, phrase: Phrases, occurrences: list[Occurrences]
    ) -> tuple[dict[str, pl.DataFrame], NumberArray | None]:
        """Return the tables `score`, `words`, `signals` and `variants` of one phrase, and its vector if it has one."""

    def load_frequent_word_vectors(self) -> tuple[pl.Series, NumberArray]:
        """Return the words that are frequent enough to show as neighbors, and their vectors."""

    def load_vectors(self) -> tuple[pl.Series, NumberArray]:
        """Return the names and vectors of all words, followed by those of the listed expressions."""


class CountedCorpus(NamedTuple):
    """The results of the counting steps. The last two exist only for word types with lemmas."""

    ngrams: Ngrams
    candidates_directory: Path  # for `open_pattern_candidates` if `tagged`, else for `open_candidates`
    tagged: TaggedCorpus | None = None
    trie_directory: Path | None = None  # of the n-grams and the verbal proposals


class ScoringResult(NamedTuple):
    lexicon_path: Path
    manifest_fields: dict[str, float]  # `threshold`, and any statistics of the method


class Method(NamedTuple):
    """A scoring method. Each package under `methods` defines one as `METHOD`."""

    default_min_count: int
    default_max_length: int
    score_columns: tuple[str, ...]  # of `Run.score`, after `expression`
    create_word_type_settings: Callable[[str | None], WordTypeSettings]  # from the language code
    score_candidates: Callable[[StepCache, Executor, CountedCorpus, MiningSettings], ScoringResult]
    open_scorer: Callable[[RunArtifacts], Scorer]
