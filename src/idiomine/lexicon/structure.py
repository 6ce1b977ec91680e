"""The columns category and in_dictionary for rows that lack them, such as typed rows, from a parse of each."""

import polars as pl

from idiomine.matching.entries import parse_entries
from idiomine.patterns.categories import CATEGORIES
lazy from idiomine.dictionaries.headwords import is_in_dictionary
lazy from idiomine.matching.pattern_column import is_valid_pattern
lazy from idiomine.patterns.classification import classify_pattern
lazy from idiomine.patterns.notation import parse_alternatives

NAME = "name"  # a category, and the flag of its rows


def get_pattern(rows: pl.LazyFrame) -> pl.Expr:
    """Return the pattern of each row, or null. A user's table may have a column of this name with other content."""
    if rows.collect_schema().get("pattern") != pl.String:
        return pl.lit(None, pl.String).alias("pattern")
    return pl.when(is_valid_pattern(pl.col("pattern"))).then("pattern")


def get_category(rows: pl.LazyFrame) -> pl.Expr:
    """Return the category cell of each row, or null."""
    schema = rows.collect_schema()
    has_column = "category" in schema and not schema["category"].is_nested()
    category = pl.col("category").cast(pl.String) if has_column else pl.lit(None, pl.String).alias("category")
    return pl.coalesce(category, pl.when(pl.col("flag") == NAME).then(pl.lit(NAME))) if "flag" in schema else category


def complete_categories(rows: pl.LazyFrame, lang: str | None) -> pl.Series:
    """Return the category of each row. Where its cell has none of CATEGORIES, its pattern decides."""
    table = rows.select("expression", get_pattern(rows), get_category(rows)).collect()
    indices = (~table["category"].is_in(CATEGORIES).fill_null(False)).arg_true()
    if indices.is_empty():
        return table["category"]
    categories = []
    for cell in _complete_patterns(table[indices], lang):
        patterns = parse_alternatives(cell or "")
        categories.append(classify_pattern(patterns[0], lang) if patterns else None)
    return table["category"].clone().scatter(indices, pl.Series(categories, dtype=pl.String))


def complete_dictionary_flags(rows: pl.LazyFrame, lang: str | None) -> pl.Series:
    """Return whether a built-in dictionary has each row."""
    cell = pl.col("in_dictionary") if "in_dictionary" in rows.collect_schema() else pl.lit(None)
    flag = cell.cast(pl.String).str.to_lowercase().replace_strict({"true": True, "false": False}, default=None)
    table = rows.select("expression", get_pattern(rows), in_dictionary=flag).collect()
    if (indices := table["in_dictionary"].is_null().arg_true()).is_empty():
        return table["in_dictionary"]
    flags = is_in_dictionary(_complete_patterns(table[indices], lang), lang).fill_null(False)
    return table["in_dictionary"].clone().scatter(indices, flags)


def _complete_patterns(table: pl.DataFrame, lang: str | None) -> pl.Series:
    if (indices := table["pattern"].is_null().arg_true()).is_empty():
        return table["pattern"]
    return table["pattern"].clone().scatter(indices, parse_entries(table["expression"].gather(indices), lang, True))
