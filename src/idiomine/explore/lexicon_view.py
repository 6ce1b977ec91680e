"""A lexicon in memory, where a million rows can be searched, filtered and sorted on each keystroke."""

import re
from collections.abc import Sequence
from functools import cached_property

import polars as pl
import polars.selectors as cs

from idiomine.explore.query import Query, parse_number
from idiomine.lexicon.match_settings import MATCHING_COLUMN
from idiomine.lexicon.selection import get_rounded_score
from idiomine.runtime.validation import check_choice
from idiomine.text.characters import normalize_unicode

ROW_INDEX_COLUMN = "row"
ANY_FLAG = "*"

_VARIANT_TEXTS = pl.col("variants").list.eval(pl.element().struct.field("text"))
_DEFAULT_COLUMNS = {
    "length": pl.col("expression").str.count_matches(" ", literal=True) + 1,
    "variants": pl.concat_list(pl.struct(text="expression", count=pl.lit(None, pl.Int64))),
    **dict.fromkeys(["flag", "category", "pattern"], pl.lit(None, pl.String)),
    "in_dictionary": pl.lit(None, pl.Boolean),
}


class LexiconView:
    """Selects rows as boolean masks and row indices, so that a request copies only the rows that it returns.

    Attributes:
        added_columns: The columns that the lexicon lacks, and that have default values here.
        table: The row index and the scalar columns, with scores rounded as they are printed.
        numeric_columns: The columns of `table` that have range filters and can be plotted.
    """

    def __init__(self, rows: pl.LazyFrame) -> None:
        """`rows` are a lexicon's. Their variants, the slowest column to load, are loaded on first use."""
        schema = rows.collect_schema()
        self._rows = rows = rows.with_columns(
            **{name: default for name, default in _DEFAULT_COLUMNS.items() if name not in schema}
        )
        self.added_columns = [name for name in _DEFAULT_COLUMNS if name not in schema]
        scalar_rows = rows.with_columns(get_rounded_score(rows)).select(~cs.nested()).drop(MATCHING_COLUMN)
        self.table = scalar_rows.with_row_index(ROW_INDEX_COLUMN).collect().rechunk()
        self.numeric_columns = self.table.select(cs.numeric()).drop(ROW_INDEX_COLUMN).columns
        self._row_index_cache: dict[str, int | None] = {}

    @cached_property
    def complete_table(self) -> pl.DataFrame:
        """The lexicon's rows with all their columns, unrounded."""
        return self._rows.collect()

    @cached_property
    def _alphabetical_ranks(self) -> pl.Series:
        return self.table["expression"].str.to_lowercase().rank("ordinal")

    @cached_property
    def _search_texts(self) -> pl.Series:
        """Each row's expression, variants and lemmas as one lower-case string, with spaces around each word."""
        lemmas = pl.col("pattern").str.replace_all(r"/[A-Z]+\b| <[a-z?]+>", "")
        text = pl.concat_str(
            "expression", _VARIANT_TEXTS.list.join(" \n "), lemmas, separator=" \n ", ignore_nulls=True
        )
        return (
            " "
            + self.complete_table.lazy().select(text.str.to_lowercase()).collect(engine="streaming").to_series()
            + " "
        )

    def precompute_keys(self) -> None:
        """Compute the search and sort keys before the first request that needs them."""
        _ = self._search_texts, self._alphabetical_ranks

    def find_row_indices(self, expressions: Sequence[str]) -> list[int | None]:
        """Return the index of each expression's row, or else of the first row that has it as a variant, or None."""
        if uncached := {expression for expression in expressions if expression not in self._row_index_cache}:
            row_indices = _find_first_rows(self.table, "expression", uncached)
            if unlisted := uncached - row_indices.keys():
                rows = self.complete_table.select("variants").with_row_index(ROW_INDEX_COLUMN)
                if len(unlisted) == 1:
                    rows = rows.filter(self._compute_search_mask(min(unlisted)))
                variants = rows.select(ROW_INDEX_COLUMN, text=_VARIANT_TEXTS).explode("text")
                row_indices |= _find_first_rows(variants, "text", unlisted)
            self._row_index_cache |= {expression: row_indices.get(expression) for expression in uncached}
        return [self._row_index_cache[expression] for expression in expressions]

    def find_entry_row(self, forms: Sequence[str], pattern: str | None) -> int | None:
        """Return the index of the row of `forms[0]`, or else of `pattern`, or else of any of `forms` as a variant."""
        for column, text in ("expression", forms[0]), ("pattern", pattern):
            if text and (row_indices := _find_first_rows(self.table, column, {text})):
                return row_indices[text]
        # A variant of an unlisted pattern may also be a variant of another, listed one.
        return None if pattern else next((index for index in self.find_row_indices(forms) if index is not None), None)

    def gather_rows(self, expressions: pl.Series, row_indices: pl.Series) -> pl.DataFrame:
        """Return complete rows. Where the index is null, the row has no statistics, as in a user's plain list."""
        rows = self.complete_table.select(pl.all().gather(row_indices)).with_columns(expression=expressions)
        return rows.with_columns(pl.col(name).fill_null(_DEFAULT_COLUMNS[name]) for name in ("length", "variants"))

    def compute_filter_mask(self, query: Query) -> pl.Series:
        """Return whether each row passes the parameters `search`, `flag`, `length`, `new`, `min_*` and `max_*`."""
        predicates = [pl.col(ROW_INDEX_COLUMN).is_not_null()]
        if not (flag := query.get("flag")):  # whether names pass depends on the parameter `category`
            predicates.append(pl.col("flag").is_null() | ((pl.col("flag") == "name") & (pl.col("category") == "name")))
        elif flag != ANY_FLAG:
            predicates.append(pl.col("flag") == pl.lit(flag))
        if (length := parse_number(query, "length")) is not None:
            predicates.append(pl.col("length") == length)
        if query.get("new"):
            predicates.append(~pl.col("in_dictionary"))
        for column in self.numeric_columns:
            if (minimum := parse_number(query, f"min_{column}")) is not None:
                predicates.append(pl.col(column) >= minimum)
            if (maximum := parse_number(query, f"max_{column}")) is not None:
                predicates.append(pl.col(column) <= maximum)
        mask = self.table.select(pl.all_horizontal(predicates).fill_null(False)).to_series()
        return mask & self._compute_search_mask(search) if (search := query.get("search", "").strip()) else mask

    def sort_row_indices(self, mask: pl.Series, query: Query) -> pl.LazyFrame:
        """Return the indices of the rows in `mask`, stably sorted by the column `sort`; "-count" is descending."""
        sort = query.get("sort") or "compositionality"
        column = check_choice("sort", sort.removeprefix("-"), ["expression", *self.numeric_columns])
        key = self._alphabetical_ranks if column == "expression" else column
        keys = self.table.select(ROW_INDEX_COLUMN, key=key).filter(mask).lazy()
        keys = keys.sort("key", ROW_INDEX_COLUMN, descending=[sort != column, False], nulls_last=True)
        return keys.select(ROW_INDEX_COLUMN)

    def _compute_search_mask(self, search: str) -> pl.Series:
        """Match whole words in any variant, ignoring case. The wildcard * matches any characters within a word."""
        literals = re.split(r"\*+", f" {' '.join(normalize_unicode(search).lower().split())} ")
        if len(literals) == 2 and " " in literals:  # one leading or trailing wildcard needs no regex, which is slower
            literals = [max(literals, key=len)]
        is_literal = len(literals) == 1
        pattern = literals[0] if is_literal else "[^ \n]*".join(map(pl.escape_regex, literals))
        is_match = pl.first().str.contains(pattern, literal=is_literal)
        return self._search_texts.to_frame().lazy().select(is_match).collect(engine="streaming").to_series()


def _find_first_rows(table: pl.DataFrame, column: str, texts: set[str]) -> dict[str, int]:
    """Map each of `texts` that occurs in `column` to the index of its first row."""
    is_match = pl.col(column) == pl.lit(min(texts)) if len(texts) == 1 else pl.col(column).is_in(list(texts))
    return dict(table.select(column, ROW_INDEX_COLUMN).filter(is_match).reverse().iter_rows())
