"""The expressions of one headword."""

import polars as pl

from idiomine.explore.lexicon_view import ANY_FLAG, ROW_INDEX_COLUMN
from idiomine.explore.review import MARK_FILTERS, Review
from idiomine.lexicon.marks import ACCEPT
lazy from idiomine.runs.run import Run

_COLUMNS = pl.col(
    "category", "expression", "pattern", "count", "compositionality", "^unithood$", "in_dictionary", "flag"
)


def select_headword_rows(
    review: Review, run: Run | None, word: str, *, is_new_only: bool, includes_flagged: bool
) -> pl.DataFrame:
    """Return the default list's rows with `word`, and every accepted one, most frequent first.

    Without a `run` that has patterns, `word` is looked up as in the list's search field.
    """
    accepted = review.load_decisions().table.filter(MARK_FILTERS[ACCEPT])
    is_accepted = pl.col("expression").is_in(accepted["expression"].implode())
    if run is None or len(word.split()) != 1:
        rows = _search_rows(review, {"search": word, "flag": ANY_FLAG})
    else:
        table = review.view.table
        if not includes_flagged:  # most rows are flagged, and the search of their patterns is slow
            table = table.filter(table["flag"].is_null().scatter(accepted[ROW_INDEX_COLUMN].drop_nulls(), True))
        rows = table.filter(run._get_entry_builder()._create_headword_filter(word))
    if not includes_flagged:
        rows = rows.filter(is_accepted | pl.col("flag").is_null() & pl.col("category").ne_missing("name"))
    unlisted_rows = _search_rows(review, {"search": word, "mark": "unlisted"}).filter(is_accepted)
    if run is not None and unlisted_rows.height:
        unlisted_rows = run.score(unlisted_rows["expression"])
    rows = pl.concat([rows.select(_COLUMNS), unlisted_rows.select(_COLUMNS)], how="diagonal_relaxed").with_columns(
        is_accepted=is_accepted
    )
    if is_new_only:
        rows = rows.filter(~pl.col("in_dictionary"))
    return rows.sort("count", descending=True, nulls_last=True, maintain_order=True)


def limit_categories(rows: pl.DataFrame, max_row_count: int) -> pl.DataFrame:
    """Keep the first rows of each category, and the accepted ones."""
    return rows.filter(pl.col("is_accepted") | (pl.int_range(pl.len()).over("category") < max_row_count))


def add_usage(rows: pl.DataFrame, run: Run | None) -> pl.DataFrame:
    """Add `fillers` and `examples`, which are empty without a `run`."""
    rows = rows.drop("is_accepted")
    if run is not None and rows.height:
        return run._get_entry_builder().add_usage(rows)
    filler_dtype = pl.Struct({"text": pl.String, "count": pl.Int64})
    return rows.with_columns(fillers=pl.lit([], pl.List(filler_dtype)), examples=pl.lit([], pl.List(pl.String)))


def _search_rows(review: Review, query: dict[str, str]) -> pl.DataFrame:
    view, mask = review.filter_rows(query)
    return view.table.filter(mask)
