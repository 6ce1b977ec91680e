"""`Run`: queries on a finished run."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from threading import Lock

import numpy as np
import polars as pl

from idiomine.embeddings.similarity import compute_query_cosines
from idiomine.errors import IdiomineError, ParameterError
from idiomine.io.arrays import scan_parquet
from idiomine.io.paths import check_outputs
from idiomine.io.run_directory import PREVIOUS_LEXICON_FILE, RunInfo, is_legacy_run
from idiomine.patterns.categories import CategoryArgument
from idiomine.runs.artifacts import StoredArtifacts
from idiomine.runtime.array_types import Int64Array, NumberArray
from idiomine.runtime.validation import (
    StrPath,
    check_choice,
    check_integer,
    check_optional_integer,
    check_path,
    check_string,
)
lazy from idiomine.counting.occurrences import Occurrences
lazy from idiomine.counting.phrases import Phrases
lazy from idiomine.embeddings.word2vec import write_word2vec
lazy from idiomine.lexicon.lexicon import Lexicon
lazy from idiomine.runs.concordance import MAX_WIDTH, SIDES, Side, build_concordance
lazy from idiomine.runs.entry import EntryBuilder
lazy from idiomine.runs.upgrade import upgrade_run

_SCORE_DTYPES = {
    "count": pl.Int64(),
    "compositionality": pl.Float32(),
    "confidence": pl.Float32(),
    "unithood": pl.Float32(),
    "per_million": pl.Float32(),
    "documents": pl.Int64(),
    "log_dice": pl.Float32(),
    "flag": pl.String(),
    "category": pl.String(),
    "pattern": pl.String(),
    "in_dictionary": pl.Boolean(),
}
_FREQUENCY_COLUMNS = ("count", "documents", "per_million")  # 0, not null, for a phrase that does not occur
_COSINE_SCHEMA = {"word": pl.String(), "cosine": pl.Float32()}
_SIGNAL_SCHEMA = {
    "signal": pl.String(),
    "value": pl.Float32(),
    "effect": pl.Float32(),
    "toward": pl.String(),
    "definition": pl.String(),
}
_VARIANT_SCHEMA = {"text": pl.String(), "count": pl.Int64()}
_SEARCH_CACHE_SIZE = 4  # phrases
_NEIGHBOR_COUNT = 10
_MAX_EXAMPLE_COUNT = 100


# The field names, in this order, are the keys of the output of `idiomine explain`.
@dataclass(frozen=True)
class Explanation:
    """The statistics behind a phrase's score. A table is empty if the run has no data for it.

    Attributes:
        score: The phrase's row of `Run.score`.
        words: Each `word` of the phrase, and its `cosine` with the phrase. The fast method adds `count`,
            `substitutability` and `echo`.
        signals: With the fast method, the baseline and then each feature (`signal`): its `value` relative to a typical
            phrase, its contribution (`effect`), the direction of a positive effect (`toward`), and its `definition`.
            The effects add up to the compositionality.
        neighbours: The ten frequent words that are most similar to the phrase: `word` and `cosine`.
        variants: The phrase's surface forms: `text` and `count`.
        concordance: A random sample of its occurrences, as from `Run.concordance`.
    """

    score: pl.DataFrame
    words: pl.DataFrame
    signals: pl.DataFrame
    neighbours: pl.DataFrame
    variants: pl.DataFrame
    concordance: pl.DataFrame


class Run:
    """A finished run: the directory that `mine` wrote.

    A fast run of release 0.1.0 has no parts of speech. Its first query rebuilds it from the corpus that it holds,
    which changes `info` and `lexicon`, and keeps the old lexicon in the file `legacy-lexicon.parquet`.

    Args:
        path: The run directory.

    Attributes:
        path: The run directory.
        info: The run's settings, signature and corpus size.

    Raises:
        IdiomineError: `path` is not a finished run. Any query raises it if a file that it needs is corrupt.

    Example:
        >>> run = idiomine.Run("sample")
        >>> run.info["lang"]
        'en'
    """

    def __init__(self, path: StrPath) -> None:
        self.path: Path = check_path("path", path)
        self._search_lock = Lock()
        self._open_artifacts()

    def __reduce__(self) -> tuple[type[Run], tuple[Path]]:
        return Run, (self.path,)

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r}, {self.info['signature']})"

    @cached_property
    def lexicon(self) -> Lexicon:
        """The run's expressions, most idiomatic first."""
        return Lexicon._from_run(self.path)

    def score(self, phrases: str | Iterable[str]) -> pl.DataFrame:
        """Score phrases, whether or not they are in the run's lexicon.

        Args:
            phrases: One phrase or several, each of up to 30 words. With the fast method, any inflected form and
                dictionary notation find the same expression.

        Returns:
            A row for each phrase, in the order given: `expression`, `count`, `compositionality`, `per_million`,
            `log_dice` and `flag`; with the fast method also `confidence`, `unithood`, `documents`, `category`,
            `pattern` and `in_dictionary`. The scores are null for a phrase with too few occurrences, and with the
            method "paper" for one that was no candidate.

        Example:
            >>> table = idiomine.Run("sample").score(["red tape", "flurble wug"])
            >>> table["compositionality"].is_null().to_list()
            [False, True]
        """
        queries = pl.Series("expression", _check_phrases(phrases), pl.String).to_frame()
        self._upgrade()
        scores = (
            scan_parquet(self._artifacts.lexicon_path)
            .select("expression", *self._schema)
            .filter(pl.col("expression").is_in(queries["expression"].implode()))
            .cast(self._schema)
            .collect()
        )
        unlisted_phrases = queries.join(scores, on="expression", how="anti")["expression"].unique(maintain_order=True)
        if len(unlisted_phrases):
            scores = pl.concat([scores, self._score_from_corpus(unlisted_phrases.to_list())])
        return queries.join(scores, on="expression", how="left", maintain_order="left")

    def concordance(
        self, phrase: str, sort: Side | None = None, sample: int | None = None, width: int = 10, seed: int = 1
    ) -> pl.DataFrame:
        """List the occurrences of a phrase in context.

        Args:
            phrase: Any phrase, whether or not it is in the run's lexicon.
            sort: "left" or "right" sorts by the context on that side. The default is corpus order.
            sample: Return a random sample of this many occurrences. The default is all of them.
            width: The number of context tokens on each side, from 1 to 200. The context stays within the paragraph.
            seed: The random seed of the sample.

        Returns:
            A table with the columns `left`, `match`, `right`, `source`, `title`, `document` (a number from 1) and
            `location` (null in a run of format 1).

        Example:
            >>> idiomine.Run("sample").concordance("carry out", sample=5).shape
            (5, 7)
        """
        sort = None if sort is None else check_choice("sort", sort, SIDES)
        sample = check_optional_integer("sample", sample, 1)
        width = check_integer("width", width, 1, MAX_WIDTH)
        seed = check_integer("seed", seed, 0)
        _, occurrences = self._find_phrase(phrase)
        return build_concordance(self._artifacts.words.corpus, occurrences, sort, sample, width, seed)

    def explain(self, phrase: str, sample: int | None = 10) -> Explanation:
        """Return the statistics behind a phrase's score.

        Args:
            phrase: Any phrase, whether or not it is in the run's lexicon.
            sample: The number of concordance lines, or None for all.

        Returns:
            The phrase's score, words, features, nearest words, variants and concordance.

        Example:
            >>> idiomine.Run("sample").explain("red tape").words["word"].to_list()
            ['red', 'tape']
        """
        sample = check_optional_integer("sample", sample, 1)
        pattern, occurrences = self._find_phrase(phrase)
        tables = {
            "score": pl.DataFrame(schema=self._schema),
            "words": pl.DataFrame(schema=_COSINE_SCHEMA),
            "signals": pl.DataFrame(schema=_SIGNAL_SCHEMA),
            "neighbours": pl.DataFrame(schema=_COSINE_SCHEMA),
            "variants": pl.DataFrame(schema=_VARIANT_SCHEMA),
        }
        if any(len(shard_occurrences.starts) for shard_occurrences in occurrences):
            method_tables, vector = self._artifacts.scorer.explain_phrase(pattern, occurrences)
            tables |= method_tables
            if vector is not None:
                tables["neighbours"] = _find_nearest_words(*self._artifacts.scorer.load_frequent_word_vectors(), vector)
        tables["score"] = self._build_score_table([phrase], tables["score"], np.zeros(1, np.int64))
        return Explanation(**tables, concordance=self.concordance(phrase, sample=sample))

    def entry(
        self,
        word: str,
        *,
        category: CategoryArgument = None,
        top: int | None = None,
        all: bool = False,
        new: bool = False,
        sort: str | None = None,
        examples: int = 3,
    ) -> pl.DataFrame:
        """Draft a dictionary entry: the expressions that have a headword, with slot fillers and example sentences.

        Args:
            word: The headword, in any of its forms. A German or Dutch verb also finds its particle verbs.
            category: Keep these categories, which may include `verbal` and `all`. The default is all but `name`.
            top: Keep the first `top` expressions of each category.
            all: Include the expressions that a filter flagged, with the reason in the column `flag`.
            new: Keep the expressions that no built-in dictionary has.
            sort: The column that orders each category, such as "count". The default is most idiomatic first.
            examples: The number of example sentences for each expression, from 0 to 100.

        Returns:
            A row for each expression, grouped by category: `category`, `expression`, `pattern`, `count`,
            `compositionality`, `unithood`, `in_dictionary`, `fillers` and `examples`. `fillers` has the ten most
            frequent words in the expression's slots or as its object, as `text` and an exact `count`. `examples`
            has the most readable sentences in an evenly spaced sample of 500 to 1,000 occurrences, or in all of them
            if there are fewer.

        Raises:
            IdiomineError: The run has the method "paper", which stores no lemmas or categories.

        Example:
            >>> table = idiomine.Run("sample").entry("took", category="verbal")
            >>> "take place" in table["expression"]
            True
        """
        if len(check_string("word", word).split()) != 1:
            raise ParameterError("word", "one word", word)
        example_count = check_integer("examples", examples, 0, _MAX_EXAMPLE_COUNT)
        builder = self._get_entry_builder()
        rows = builder.select_rows(word.strip(), category=category, top=top, all=all, new=new, sort=sort)
        return builder.add_usage(rows, example_count)

    def export_vectors(self, path: StrPath) -> None:
        """Write the vectors of words and expressions in word2vec format. The key of "red tape" is `red_tape`.

        Args:
            path: The output file. The format is binary if the suffix is .bin, and otherwise text. A further suffix
                such as .gz compresses it.

        Example:
            >>> idiomine.Run("sample").export_vectors("vectors.bin")
        """
        output_path = check_path("path", path)
        check_outputs([output_path])
        self._upgrade()
        write_word2vec(output_path, *self._artifacts.scorer.load_vectors())

    def _open_artifacts(self) -> None:
        self._artifacts = StoredArtifacts(self.path)
        self.info: RunInfo = self._artifacts.info
        self._needs_upgrade = is_legacy_run(self.info) or (self.path / PREVIOUS_LEXICON_FILE).exists()
        self._schema = pl.Schema((name, _SCORE_DTYPES[name]) for name in self._artifacts.method.score_columns)
        self._search_cache = lru_cache(_SEARCH_CACHE_SIZE)(self._search_corpus)
        self._entry_builder: EntryBuilder | None = None

    def _upgrade(self) -> None:
        """Prepare for a query: upgrade a legacy run, and discard everything cached if the run's files have changed."""
        with self._search_lock:
            self._reopen_if_stale()
            if self._needs_upgrade:
                upgrade_run(self.path)
                self._reopen_if_stale()
                self._needs_upgrade = False

    def _reopen_if_stale(self) -> None:
        if self._artifacts.is_stale():
            self._open_artifacts()
            vars(self).pop("lexicon", None)

    def _get_entry_builder(self) -> EntryBuilder:
        self._upgrade()
        with self._search_lock:
            if self._entry_builder is None:
                if not self._artifacts.tagged:
                    raise IdiomineError(
                        f"an entry needs lemmas and categories, and {self.path} has the method {self.info['method']}, "
                        f"which stores neither. Mine with the default method, or use: idiomine list RUN --contains WORD"
                    )
                self._entry_builder = EntryBuilder(self._artifacts, self._artifacts.tagged)
            return self._entry_builder

    def _score_from_corpus(self, phrases: list[str]) -> pl.DataFrame:
        """`score` for phrases that are not in the lexicon in this form."""
        scorer = self._artifacts.scorer
        distinct_phrases, score_indices = scorer.resolve_phrases(phrases).find_distinct()
        scores = pl.DataFrame(schema=self._schema)
        if len(distinct_phrases.tags):
            scores = scorer.score_phrases(distinct_phrases, self._artifacts.searcher.find_by_shard(distinct_phrases))
        return self._build_score_table(phrases, scores, score_indices)

    def _build_score_table(self, phrases: list[str], scores: pl.DataFrame, score_indices: Int64Array) -> pl.DataFrame:
        """Pair each phrase with a row of `scores`. The index `len(scores)` stands for a phrase that does not occur."""
        scores = scores.select(*self._schema).cast(self._schema)
        table = pl.concat([scores, scores.clear(1)])[score_indices]
        frequencies = [pl.col(name).fill_null(0) for name in _FREQUENCY_COLUMNS if name in self._schema]
        return table.with_columns(frequencies).insert_column(0, pl.Series("expression", phrases, pl.String))

    def _find_phrase(self, phrase: str) -> tuple[Phrases, list[Occurrences]]:
        """Return the phrase's pattern and occurrences. Queries for one phrase share a search, even if concurrent."""
        check_string("phrase", phrase)
        self._upgrade()
        with self._search_lock:
            return self._search_cache(phrase)

    def _search_corpus(self, phrase: str) -> tuple[Phrases, list[Occurrences]]:
        pattern = self._artifacts.scorer.resolve_phrases([phrase])
        return pattern, self._artifacts.searcher.find_by_shard(pattern) if pattern.is_encoded[0] else []


def resolve_run(parameter: str, value: object) -> Run:
    """Validate a public parameter that takes a `Run` or the path of one."""
    if isinstance(value, Run):
        value._upgrade()
        return value
    try:
        path = check_path(parameter, value)
    except ParameterError:
        raise ParameterError(parameter, "a Run or the path of one", value) from None
    return resolve_run(parameter, Run(path))


def _check_phrases(phrases: object) -> list[str]:
    items = phrases if isinstance(phrases, Iterable) and not isinstance(phrases, str | bytes) else [phrases]
    checked_phrases = []
    for item in items:
        if not isinstance(item, str):
            raise ParameterError("phrases", "a string or an iterable of strings", item)
        checked_phrases.append(item)
    return checked_phrases


def _find_nearest_words(words: pl.Series, vectors: NumberArray, query: NumberArray) -> pl.DataFrame:
    """Tokens without letters are excluded: numbers have similar vectors, and would fill the result."""
    table = pl.DataFrame({"word": words, "cosine": compute_query_cosines(vectors, query)})
    table = table.filter(~pl.col("word").str.contains(r"^\P{L}*$"))
    return table.top_k(_NEIGHBOR_COUNT, by="cosine").sort("cosine", descending=True)
