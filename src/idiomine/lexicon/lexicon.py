"""The `Lexicon` class."""

import io
import math
from bisect import bisect
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any, Self

import polars as pl

from idiomine.errors import IdiomineError, ParameterError
from idiomine.io.arrays import scan_parquet
from idiomine.io.paths import check_outputs
from idiomine.io.run_directory import LEXICON_FILE, read_lexicon_bytes, read_manifest
from idiomine.io.table_writer import TableFormat, check_cell_lengths, resolve_table_format, write_table
from idiomine.lexicon.edit_detection import add_checksums
from idiomine.lexicon.match_options import MatchOptions, check_match_options
from idiomine.lexicon.match_settings import MATCHING_COLUMN, MatchSettings
from idiomine.lexicon.models import LexiconModels, read_run_tagger
from idiomine.lexicon.selection import drop_flagged, select_rows
from idiomine.lexicon.structure import NAME, get_pattern
from idiomine.matching.results import Match, WordMatch
from idiomine.patterns.categories import CategoryArgument
from idiomine.runtime.batching import batch_by_size
from idiomine.runtime.validation import StrPath, check_boolean, check_optional_number, check_path
from idiomine.text.normalizer import WordNormalizer
lazy from idiomine.lexicon.matcher_builder import build_matcher
lazy from idiomine.matching.matcher import Matcher
lazy from idiomine.pos.tagger import PosTagger
lazy from idiomine.readers.texts import is_missing_value

DEFAULT_LANG = "en"
DOCUMENT_SEPARATOR = "\n\n"

_MAX_CACHED_MATCHERS = 4
_CHARACTER_BATCH_SIZE = 1 << 21
_WORD_BATCH_SIZE = 1 << 18
_MATCH_SCHEMA = {
    "row": pl.Int64(),
    "expression": pl.String(),
    "compositionality": pl.Float64(),
    "text": pl.String(),
    "start": pl.Int64(),
    "end": pl.Int64(),
    "category": pl.String(),
    "probability": pl.Float64(),
}


class Lexicon:
    """A list of expressions, most idiomatic first, that can be found in text. Create one with `idiomine.load`.

    A lexicon can be pickled, and threads can share one.

    Attributes:
        name: The name in messages: a path, or the code of a built-in list.
        info: The contents of `run.json` for a run or a built-in list. Otherwise empty.

    Example:
        >>> lexicon = idiomine.load({"red tape": 0.1, "olive oil": 0.9})
        >>> len(lexicon)
        2
    """

    __module__ = "idiomine"  # pickles store the public path

    def __init__(
        self, rows: pl.LazyFrame, match_settings: MatchSettings, name: str, info: Mapping[str, Any] | None = None
    ) -> None:
        # `rows` has at least the columns expression, count and compositionality. Mined rows also have a matching cell.
        self._rows = rows
        self._match_settings = match_settings
        self.name = name
        self.info: dict[str, Any] = dict(info or {})
        self._source_path: Path | None = None  # absolute; no output may replace this file
        self._models = LexiconModels()
        self._matchers: dict[MatchOptions, Matcher] = {}

    @classmethod
    def _from_run(cls, path: StrPath) -> Self:
        directory = Path(path)
        manifest = read_manifest(directory)
        try:
            # Read into memory, because mining into the directory again replaces the file.
            rows = scan_parquet(read_lexicon_bytes(directory, manifest))
            rows.select("expression", "count", "compositionality").collect_schema()
        except (ValueError, KeyError, TypeError, pl.exceptions.PolarsError) as error:
            raise IdiomineError(f"{directory} is corrupt ({error}). Mine it again.") from error
        match_settings = MatchSettings.from_manifest(manifest)
        rows = rows.with_columns(pl.lit(str(match_settings)).alias(MATCHING_COLUMN))
        lexicon = cls(rows, match_settings, str(directory), manifest)
        lexicon._source_path = (directory / LEXICON_FILE).absolute()
        lexicon._models = LexiconModels(tagger_file=read_run_tagger(directory, manifest))
        return lexicon

    @property
    def threshold(self) -> float | None:
        """The default threshold. A built-in list and a user's table have none, so all of their rows are matched."""
        return self._match_settings.threshold

    @property
    def lang(self) -> str | None:
        """The language code for matching by lemma, or None if it is unknown."""
        return self._match_settings.normalizer.lang

    @cached_property
    def table(self) -> pl.DataFrame:
        """The rows that no filter has flagged."""
        return self.select()

    @cached_property
    def full_table(self) -> pl.DataFrame:
        """All rows, including the flagged ones."""
        return self.select(all=True)

    def select(
        self,
        *,
        top: int | None = None,
        all: bool = False,
        contains: str | None = None,
        threshold: float | None = None,
        sort: str | None = None,
        reverse: bool = False,
        min_count: int | None = None,
        length: int | None = None,
        category: CategoryArgument = None,
        new: bool = False,
    ) -> pl.DataFrame:
        """Filter and sort the rows, as `idiomine list` does.

        Args:
            top: Keep the first `top` rows, after filtering and sorting.
            all: Include the rows that a filter flagged, with the reason in the column `flag`.
            contains: Keep the rows that have this word or phrase in any case and, by lemma, in any form.
            threshold: Keep the scores up to and including this value. None keeps all rows.
            sort: The column to sort by. Text, `compositionality` and `length` ascend; other numbers descend.
            reverse: Reverse the sort order.
            min_count: Keep the rows with at least this count.
            length: Keep the expressions of this many fixed words.
            category: Keep these categories, which may include `verbal` and `all`. The default is all but `name`.
            new: Keep the expressions that no built-in dictionary has.

        Returns:
            The rows, with at least the columns `expression`, `count` and `compositionality`.

        Example:
            >>> lexicon = idiomine.load({"red tape": 0.1, "tape measure": 0.6, "olive oil": 0.9})
            >>> lexicon.select(contains="tape", reverse=True)["expression"].to_list()
            ['tape measure', 'red tape']
        """
        rows = select_rows(
            self._rows,
            self._pattern_lang,
            self._load_lemma_tagger,
            top=top,
            all=all,
            contains=contains,
            threshold=threshold,
            sort=sort,
            reverse=reverse,
            min_count=min_count,
            length=length,
            category=category,
            new=new,
        )
        return rows.drop(MATCHING_COLUMN, strict=False).collect()

    def export(
        self,
        path: StrPath | None,
        format: TableFormat | None = None,
        *,
        top: int | None = None,
        all: bool = False,
        contains: str | None = None,
        threshold: float | None = None,
        sort: str | None = None,
        reverse: bool = False,
        min_count: int | None = None,
        length: int | None = None,
        category: CategoryArgument = None,
        new: bool = False,
    ) -> None:
        """Write the rows that `select` returns, with their matching rules, as a table that `idiomine.load` reads.

        Args:
            path: The output file, or None for standard output.
            format: `tsv`, `csv`, `jsonl`, `parquet` or `xlsx`. By default the suffix of `path` selects it.
            top: Keep the first `top` rows, after filtering and sorting.
            all: Include the rows that a filter flagged.
            contains: Keep the rows that have this word or phrase in any case and, by lemma, in any form.
            threshold: Keep the scores up to and including this value. It becomes the export's default threshold.
            sort: The column to sort by.
            reverse: Reverse the sort order.
            min_count: Keep the rows with at least this count.
            length: Keep the expressions of this many fixed words.
            category: Keep these categories, which may include `verbal` and `all`. The default is all but `name`.
            new: Keep the expressions that no built-in dictionary has.

        Raises:
            IdiomineError: If `path` is the file that the lexicon was loaded from, or belongs to a run.

        Example:
            >>> idiomine.load("en").export("strict.csv", threshold=0.2)
            >>> idiomine.load("strict.csv").threshold
            0.2
        """
        path = None if path is None else check_path("path", path)
        threshold = check_optional_number("threshold", threshold)
        check_outputs([path], [self._source_path])
        table_format = resolve_table_format(format, path)
        rows = select_rows(
            self._rows,
            self._pattern_lang,
            self._load_lemma_tagger,
            top=top,
            all=all,
            contains=contains,
            threshold=threshold,
            sort=sort,
            reverse=reverse,
            min_count=min_count,
            length=length,
            category=category,
            new=new,
        )
        if threshold is not None:
            default_threshold = threshold if math.isfinite(threshold) else None
            rows = replace_matching_cells(rows, self._match_settings._replace(threshold=default_threshold))
        table = add_checksums(rows.collect())
        if table_format == "xlsx":
            check_cell_lengths(table.select(pl.col("expression", "^variants$")))
        write_table(table, format, path)

    def restrict(self, expressions: Iterable[str]) -> Self:
        """Return a lexicon with the same matching rules and a subset of the rows.

        Args:
            expressions: The expressions to keep, such as those in the training data. Unlisted ones are ignored.

        Returns:
            A new lexicon.

        Example:
            >>> idiomine.load("idioms.csv").restrict(["red tape"]).table["expression"].to_list()
            ['red tape']
        """
        if isinstance(expressions, str) or not isinstance(expressions, Iterable):
            raise ParameterError("expressions", "an iterable of strings", expressions)
        expressions = list(expressions)
        try:
            selected_expressions = pl.Series(expressions, dtype=pl.String).implode()
        except (TypeError, pl.exceptions.PolarsError) as error:
            raise ParameterError("expressions", "an iterable of strings", expressions) from error
        rows = self._rows.filter(pl.col("expression").is_in(selected_expressions)).collect().lazy()
        return self._copy_with(rows, self._match_settings, self._models._replace(is_restricted=True))

    def find(
        self,
        text: str,
        threshold: float | None = None,
        overlaps: bool = False,
        *,
        category: CategoryArgument = None,
        min_probability: float | None = None,
    ) -> list[Match]:
        """Find the expressions in a string. No match crosses a line end, or punctuation that its entry lacks.

        Args:
            text: The text to search.
            threshold: The highest score that matches. None selects the lexicon's default.
            overlaps: Return all matches. By default, of two that share a word, the higher probability wins or, without
                probabilities, the lower score.
            category: The categories to report, which may include `verbal` and `all`. The default is all but `name`.
            min_probability: The lowest probability that is reported. None selects 0.5 for a built-in list or a model,
                and otherwise reports every match, without running a classifier.

        Returns:
            The matches, from left to right.

        Example:
            >>> [match] = idiomine.load("en").find("They cut the red tape.")
            >>> match.expression, match.start, match.end
            ('red tape', 13, 21)
        """
        if not isinstance(text, str):
            raise ParameterError("text", "a string (for a list, see find_all and find_in_words)", text)
        overlaps = check_boolean("overlaps", overlaps)
        return self._get_matcher(check_match_options(threshold, category, min_probability)).find(text, overlaps)

    def find_all(
        self,
        texts: Iterable[str | None],
        threshold: float | None = None,
        overlaps: bool = False,
        *,
        category: CategoryArgument = None,
        min_probability: float | None = None,
    ) -> pl.DataFrame:
        """Apply `find` to many strings.

        Args:
            texts: The texts to search. A missing value (None, NaN or `pandas.NA`) counts as an empty text.
            threshold: The highest score that matches. None selects the lexicon's default.
            overlaps: Also return matches that overlap.
            category: The categories to report. The default is all but `name`.
            min_probability: The lowest probability that is reported. None selects the lexicon's default.

        Returns:
            One row for each match, with the fields of `Match`, and in `row` the index of its text.

        Example:
            >>> matches = idiomine.load("idioms.csv").find_all(["No idiom.", "Cut red tape."])
            >>> matches.select("row", "expression", "start", "end").rows()
            [(1, 'red tape', 4, 12)]
        """
        if not isinstance(texts, Iterable) or isinstance(texts, Mapping) or hasattr(texts, "columns"):
            raise ParameterError("texts", "an iterable of strings, such as one column of a data frame", texts)
        overlaps = check_boolean("overlaps", overlaps)
        matcher = self._get_matcher(check_match_options(threshold, category, min_probability))
        strings = map(_check_optional_text, [texts] if isinstance(texts, str) else texts)
        rows: list[tuple[object, ...]] = []
        word_spans: list[tuple[int, int, int]] = []  # flat, because Polars converts nested lists slowly
        first_row = 0
        for batch in batch_by_size(strings, lambda text: len(text) + 1, _CHARACTER_BATCH_SIZE):
            text_offsets = [0, *accumulate(len(text) + len(DOCUMENT_SEPARATOR) for text in batch)]
            for expression, score, text, start, end, words, *labels in matcher.find(
                DOCUMENT_SEPARATOR.join(batch), overlaps
            ):
                offset = text_offsets[text_index := bisect(text_offsets, start) - 1]
                word_spans += [(len(rows), word_start - offset, word_end - offset) for word_start, word_end in words]
                rows.append((first_row + text_index, expression, score, text, start - offset, end - offset, *labels))
            first_row += len(batch)
        spans = pl.DataFrame(word_spans, dict.fromkeys(["match", "start", "end"], pl.Int64), orient="row")
        spans_by_match = spans.group_by("match", maintain_order=True).agg(words=pl.concat_list("start", "end"))
        table = pl.DataFrame(rows, _MATCH_SCHEMA, orient="row").with_columns(spans_by_match["words"])
        return table.select("row", *Match._fields)

    def find_in_words(
        self,
        words: Sequence[str],
        threshold: float | None = None,
        overlaps: bool = False,
        *,
        category: CategoryArgument = None,
        min_probability: float | None = None,
    ) -> list[WordMatch]:
        """Find the expressions in a sentence that is already tokenized.

        Args:
            words: The words of the sentence, from any tokenizer.
            threshold: The highest score that matches. None selects the lexicon's default.
            overlaps: Also return matches that overlap.
            category: The categories to report. The default is all but `name`.
            min_probability: The lowest probability that is reported. None selects the lexicon's default.

        Returns:
            The matches, from left to right.

        Example:
            >>> [match] = idiomine.load("idioms.csv").find_in_words(["Cut", "red", "tape"])
            >>> match.words
            (1, 2)
        """
        options = check_match_options(threshold, category, min_probability)
        return self._find_in_sentences([words], options, overlaps, "words", "a list of strings")[0]

    def find_in_sentences(
        self,
        sentences: Sequence[Sequence[str]],
        threshold: float | None = None,
        overlaps: bool = False,
        *,
        category: CategoryArgument = None,
        min_probability: float | None = None,
    ) -> list[list[WordMatch]]:
        """Apply `find_in_words` to many sentences, several times faster than one call for each.

        Args:
            sentences: The words of each sentence.
            threshold: The highest score that matches. None selects the lexicon's default.
            overlaps: Also return matches that overlap.
            category: The categories to report. The default is all but `name`.
            min_probability: The lowest probability that is reported. None selects the lexicon's default.

        Returns:
            The matches of each sentence.

        Example:
            >>> matches = idiomine.load("idioms.csv").find_in_sentences([["Hello"], ["Cut", "red", "tape"]])
            >>> [len(sentence_matches) for sentence_matches in matches]
            [0, 1]
        """
        requirement = "a list of lists of strings"
        if not isinstance(sentences, Iterable):
            raise ParameterError("sentences", requirement, sentences)
        options = check_match_options(threshold, category, min_probability)
        return self._find_in_sentences(list(sentences), options, overlaps, "sentences", requirement)

    def _find_in_sentences(
        self, sentences: list[Sequence[str]], options: MatchOptions, overlaps: bool, parameter: str, requirement: str
    ) -> list[list[WordMatch]]:
        for words in sentences:
            if isinstance(words, str) or not hasattr(words, "__len__"):
                raise ParameterError(parameter, f"{requirement} (for a string, see find)", words)
        overlaps = check_boolean("overlaps", overlaps)
        matcher = self._get_matcher(options)
        matches = []
        for batch in batch_by_size(sentences, len, _WORD_BATCH_SIZE):
            try:
                matches += matcher.find_in_sentences(batch, overlaps=overlaps)
            except TypeError:  # checking each word in advance would slow down valid input
                for words in batch:
                    if not all(isinstance(word, str) for word in words):
                        raise ParameterError(parameter, requirement, words) from None
                raise
        return matches

    @property
    def _pattern_lang(self) -> str | None:
        """The language of the patterns and the notation. A run's may be unknown."""
        lang = self.lang or self._models.lang
        return lang if self._match_settings.normalizer.by == "lemma" else lang or DEFAULT_LANG

    def _load_lemma_tagger(self) -> PosTagger | None:
        has_patterns = self._rows.select(get_pattern(self._rows).is_not_null().any()).collect().item()
        is_lemmatized = has_patterns or self._match_settings.normalizer.by == "lemma"
        return self._models.load_tagger(self._pattern_lang) if is_lemmatized else None

    def _copy_with(
        self, rows: pl.LazyFrame, match_settings: MatchSettings, models: LexiconModels | None = None
    ) -> Self:
        lexicon = type(self)(rows, match_settings, self.name, self.info)
        lexicon._source_path, lexicon._models = self._source_path, models or self._models
        return lexicon

    def _with_counts(self, counts: Mapping[str, int]) -> Self:
        """Return a lexicon of the expressions in `counts`, with these counts instead of the corpus statistics."""
        lexicon = self.restrict(counts)
        count = pl.col("expression").replace_strict(counts, default=0, return_dtype=pl.Int64).alias("count")
        columns = "expression", count, "compositionality", f"^(category|pattern|variants|{MATCHING_COLUMN})$"
        rows = drop_flagged(lexicon._rows, [NAME]).select(columns).collect()
        if unlisted := counts.keys() - set(rows["expression"]):  # candidates from open patterns
            unlisted_rows = pl.DataFrame({"expression": sorted(unlisted)}).with_columns(count)
            rows = pl.concat([rows, unlisted_rows], how="diagonal_relaxed")
        return lexicon._copy_with(rows.lazy(), self._match_settings)

    def _without_classifier(self) -> Self:
        """Return a lexicon that reports every strict match. A built-in list gets the threshold of its manifest."""
        if self._match_settings.min_probability is None and self._models.classifier_file is None:
            return self
        threshold = self.info.get("threshold") if self.threshold is None else self.threshold
        settings = self._match_settings._replace(threshold=threshold, min_probability=None)
        models = self._models._replace(classifier_file=None, is_built_in=False)
        return self._copy_with(replace_matching_cells(self._rows, settings), settings, models)

    def _get_matcher(self, options: MatchOptions = MatchOptions()) -> Matcher:  # noqa: B008 (immutable)
        """Return the cached matcher for `options`."""
        if (matcher := self._matchers.get(options)) is None:
            matcher = build_matcher(self._rows, self._match_settings, self._models, self._pattern_lang, options)
            # Replaced, not mutated, because other threads may be reading it.
            self._matchers = dict([*self._matchers.items(), (options, matcher)][-_MAX_CACHED_MATCHERS:])
        return matcher

    def __len__(self) -> int:
        return int(drop_flagged(self._rows).select(pl.len()).collect().item())

    def __repr__(self) -> str:
        return f"<Lexicon {self.name}: {len(self):,} expressions, {self._match_settings}>"

    def __getstate__(self) -> dict[str, Any]:
        """Return plain data, so that a pickle depends on neither internal modules nor the version of Polars."""
        self._rows.collect().write_parquet(buffer := io.BytesIO())
        return {"rows": buffer.getvalue(), **self._get_settings()}

    def _get_settings(self) -> dict[str, Any]:
        return {
            "by": self._match_settings.normalizer.by,
            "lang": self.lang,
            "threshold": self.threshold,
            "min_probability": self._match_settings.min_probability,
            "models": self._models._asdict(),
            "name": self.name,
            "info": self.info,
            "source_path": None if self._source_path is None else str(self._source_path),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        normalizer = WordNormalizer(state["by"], state["lang"])
        match_settings = MatchSettings(normalizer, state["threshold"], state.get("min_probability"))
        Lexicon.__init__(self, scan_parquet(state["rows"]), match_settings, state["name"], state["info"])
        self._source_path = None if state["source_path"] is None else Path(state["source_path"])
        self._models = LexiconModels(**state.get("models", {}))


def replace_matching_cells(rows: pl.LazyFrame, match_settings: MatchSettings) -> pl.LazyFrame:
    if MATCHING_COLUMN not in rows.collect_schema():
        return rows
    cell = pl.when(pl.col(MATCHING_COLUMN).is_not_null()).then(pl.lit(str(match_settings)))
    return rows.with_columns(cell.alias(MATCHING_COLUMN))


def _check_optional_text(text: object) -> str:
    if isinstance(text, str):
        return text
    if not is_missing_value(text):
        raise ParameterError("texts", "an iterable of strings or None", text)
    return ""
