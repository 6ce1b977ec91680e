"""Filtering and sorting of a lexicon's rows."""

import math
from collections.abc import Callable, Collection

import polars as pl

from idiomine.errors import ParameterError
from idiomine.io.table_reader import normalize_column_name
from idiomine.lexicon.match_settings import MATCHING_COLUMN, PROBABILITY_KEY
from idiomine.lexicon.structure import NAME, complete_categories, complete_dictionary_flags, get_category, get_pattern
from idiomine.patterns.categories import CATEGORIES, DEFAULT_CATEGORIES, CategoryArgument, resolve_categories
from idiomine.runtime.validation import check_boolean, check_optional_integer, check_optional_number, check_string
lazy from idiomine.lexicon.word_filter import filter_by_phrase
lazy from idiomine.pos.tagger import PosTagger

_ASCENDING_NUMERIC_COLUMNS = ("compositionality", "length")  # other numeric columns sort descending
_MAX_ROW_COUNT = (1 << 32) - 1  # Polars indexes rows with 32 bits


def select_rows(
    rows: pl.LazyFrame,
    lang: str | None,
    load_tagger: Callable[[], PosTagger | None],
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
) -> pl.LazyFrame:
    """Validate the options of `Lexicon.select`, and add them to the query `rows`.

    `load_tagger` returns the tagger whose lemmas `contains` compares, or None if the rows are not matched by lemma.
    """
    top = check_optional_integer("top", top, 0)
    min_count = check_optional_integer("min_count", min_count, 0)
    length = check_optional_integer("length", length, 2)
    reverse, new, categories = (
        check_boolean("reverse", reverse),
        check_boolean("new", new),
        resolve_categories(category),
    )
    if not check_boolean("all", all):
        rows = drop_flagged(rows, categories)
    if threshold is not None:
        rows = apply_threshold(rows, threshold)
    if min_count is not None:
        rows = rows.filter(pl.col("count") >= min_count)
    if length is not None:
        rows = rows.filter(_get_length(rows) == length)
    if contains is not None:
        rows = filter_by_phrase(rows, check_string("contains", contains), load_tagger())
    rows = select_categories(rows, categories, lang)
    if new:
        rows = rows.filter(~complete_dictionary_flags(rows, lang))
    if not all:
        rows = rows.drop("flag", strict=False)
    if sort is not None or reverse:
        rows = _sort_rows(rows, "" if sort is None else check_string("sort", sort), reverse)
    if top is None:
        return rows
    return rows.head(min(top, _MAX_ROW_COUNT))


def drop_flagged(rows: pl.LazyFrame, categories: Collection[str] | None = None) -> pl.LazyFrame:
    """Keep the rows without a flag and, if `categories` has it, those flagged as a name."""
    if "flag" not in rows.collect_schema():
        return rows
    is_unflagged = pl.col("flag").is_null()
    return rows.filter(is_unflagged | (pl.col("flag") == NAME) if NAME in (categories or ()) else is_unflagged)


def select_categories(rows: pl.LazyFrame, categories: Collection[str] | None, lang: str | None) -> pl.LazyFrame:
    """Keep the rows of `categories`. A row without a category gets that of its parse; one that has none may be any."""
    if categories is None or len(categories) == len(CATEGORIES):
        return rows
    completed_categories = complete_categories(rows, lang)
    is_selected = completed_categories.is_in(categories).fill_null(set(categories) >= set(DEFAULT_CATEGORIES))
    return rows.with_columns(pl.coalesce(get_category(rows), completed_categories)).filter(is_selected)


def apply_threshold(rows: pl.LazyFrame, threshold: float | None) -> pl.LazyFrame:
    return rows.filter(passes_threshold(rows, threshold))


def passes_threshold(rows: pl.LazyFrame, threshold: float | None) -> pl.Expr:
    """Whether the score is at most `threshold`.

    Without a score, a user's row always passes and a mined row never does. An inventory's row, whose matching cell has
    a probability, passes if `threshold` is None.
    """
    threshold = check_optional_number("threshold", threshold)
    passes_without_score = ~_is_mined(rows)
    if threshold is None and MATCHING_COLUMN in rows.collect_schema():
        passes_without_score |= pl.col(MATCHING_COLUMN).str.contains(PROBABILITY_KEY, literal=True)
    return (get_rounded_score(rows) <= (math.inf if threshold is None else threshold)).fill_null(passes_without_score)


def get_rounded_score(rows: pl.LazyFrame) -> pl.Expr:
    """Return the score as tables print it, so that a row passes a threshold that was copied from its printed score."""
    score = pl.col("compositionality").cast(pl.Float64)
    return pl.when(_is_mined(rows)).then(score.round_sig_figs(6)).otherwise(score)


def _is_mined(rows: pl.LazyFrame) -> pl.Expr:
    return pl.col(MATCHING_COLUMN).is_not_null() if MATCHING_COLUMN in rows.collect_schema() else pl.lit(False)


def _get_length(rows: pl.LazyFrame) -> pl.Expr:
    """A table with patterns has the number of fixed words in the column length. In any other, that is the user's."""
    schema, word_count = rows.collect_schema(), pl.col("expression").str.count_matches(" ", literal=True) + 1
    if "length" not in schema or not schema["length"].is_integer():
        return word_count
    return pl.coalesce(pl.when(get_pattern(rows).is_not_null()).then("length"), word_count)


def _sort_rows(rows: pl.LazyFrame, sort: str, reverse: bool) -> pl.LazyFrame:
    column = normalize_column_name(sort or "compositionality")
    sortable_dtypes = {
        name: dtype
        for name, dtype in rows.collect_schema().items()
        if not dtype.is_nested() and name != MATCHING_COLUMN
    }
    if column not in sortable_dtypes:
        raise ParameterError("sort", f"one of {', '.join(sortable_dtypes)}", sort)
    key = pl.col(column).str.to_lowercase() if sortable_dtypes[column] == pl.String else pl.col(column)
    is_descending = sortable_dtypes[column].is_numeric() and column not in _ASCENDING_NUMERIC_COLUMNS
    return rows.sort(key, descending=is_descending != reverse, nulls_last=True, maintain_order=True)
