"""A lexicon joined with the user's decisions."""

import math
from functools import cached_property
from pathlib import Path
from threading import Lock

import polars as pl

from idiomine.errors import IdiomineError
from idiomine.explore.lexicon_view import ANY_FLAG, ROW_INDEX_COLUMN, LexiconView
from idiomine.explore.query import Query
from idiomine.io.paths import check_outputs
from idiomine.io.run_directory import LEXICON_FILE, MANIFEST_FILE, MARKS_FILE, MARKS_HISTORY_FILE
from idiomine.io.table_writer import TABLE_FORMATS, detect_table_format
from idiomine.lexicon import Lexicon
from idiomine.lexicon.marks import ACCEPT, REJECT
from idiomine.lexicon.marks_cells import CONFLICT_COLUMN, SHEET_COLUMNS, Cells, group_cells, merge_rows
from idiomine.lexicon.marks_store import MarkStore
from idiomine.lexicon.match_settings import MATCHING_COLUMN
from idiomine.patterns.categories import CATEGORIES, resolve_categories
from idiomine.runtime.validation import StrPath, check_choice, check_path

UNMARKED = "none"  # as a value of the `mark` filter
MARK_FILTERS = {  # each selects among the expressions that have a decision
    ACCEPT: pl.col("mark") == ACCEPT,
    REJECT: pl.col("mark") == REJECT,
    "note": pl.col("note").is_not_null(),
    "conflict": pl.col(CONFLICT_COLUMN).is_not_null(),
    "unlisted": pl.col(ROW_INDEX_COLUMN).is_null(),
}


def export_accepted(run: StrPath, output: StrPath) -> int:
    """Write the accepted expressions of `run` to `output` as a lexicon, and return the row count."""
    run_directory, output_path = check_path("run", run), check_path("output", output)
    check_export_path(output_path, run_directory)
    review = Review(Lexicon._from_run(run_directory), MarkStore(run_directory))
    review.store.check_file()
    return review.export_rows({"mark": ACCEPT}, output_path)


def check_export_path(output_path: Path, run_directory: Path) -> None:
    # The run's files are listed as inputs because they may be links to files outside the run.
    names = (MANIFEST_FILE, LEXICON_FILE, MARKS_FILE, MARKS_HISTORY_FILE)
    check_outputs([output_path], [run_directory / name for name in names])
    if detect_table_format(output_path) is None:
        raise IdiomineError(
            f"cannot infer a format from the name {output_path}. Use one of the suffixes .{', .'.join(TABLE_FORMATS)}."
        )


class Decisions:
    """One version of the stored cells, by listed expression.

    Mining again may change an expression's citation form, so a decision stored for a variant applies to its row.

    Attributes:
        rows: The cells of each expression that are in `marks.tsv`. Forms that disagree are merged into conflicts.
        stored_forms: The names under which each expression's cells are stored.
        row_indices: The index of each expression in the view, or None if it is unlisted.
    """

    def __init__(self, cells: Cells, view: LexiconView) -> None:
        self.cells = cells
        stored_rows = group_cells({key: value for key, value in cells.items() if key[1] in SHEET_COLUMNS})
        row_indices = view.find_row_indices(list(stored_rows))
        listed_forms = view.table["expression"].gather(pl.Series(row_indices, dtype=pl.UInt32)).to_list()
        self.stored_forms: dict[str, list[str]] = {}
        self.row_indices: dict[str, int | None] = {}
        for form, listed_form, row_index in zip(stored_rows, listed_forms, row_indices, strict=True):
            forms = self.stored_forms.setdefault(listed_form or form, [])
            forms.insert(0 if form == listed_form else len(forms), form)
            self.row_indices[listed_form or form] = row_index
        self.rows = {
            expression: stored_rows[forms[0]] if len(forms) == 1 else merge_rows({f: stored_rows[f] for f in forms})
            for expression, forms in self.stored_forms.items()
        }

    @cached_property
    def table(self) -> pl.DataFrame:
        """`expression`, its row index and SHEET_COLUMNS."""
        columns = {column: [row.get(column) for row in self.rows.values()] for column in SHEET_COLUMNS}
        table = pl.DataFrame(
            {"expression": list(self.rows), **columns}, dict.fromkeys(["expression", *columns], pl.String)
        )
        return table.with_columns(pl.Series(ROW_INDEX_COLUMN, list(self.row_indices.values()), pl.UInt32))


class Review:
    """Filters and exports the rows of one lexicon, with the decisions in `store`."""

    def __init__(self, lexicon: Lexicon, store: MarkStore) -> None:
        self.lexicon, self.store = lexicon, store
        self.view = LexiconView(lexicon._rows)
        self._decisions = Decisions({}, self.view)
        self._lock = Lock()

    def load_decisions(self) -> Decisions:
        """The result is the same object until a decision changes."""
        return self.resolve_cells(self.store.load_cells())

    def resolve_cells(self, cells: Cells) -> Decisions:
        """`cells` must not be modified later."""
        with self._lock:
            if cells is not self._decisions.cells and cells != self._decisions.cells:
                self._decisions = Decisions(cells, self.view)
            return self._decisions

    def find_canonical_form(self, expression: str) -> str:
        """Return the listed expression that has `expression` as a variant, or else `expression`."""
        [row_index] = self.view.find_row_indices([expression])
        return expression if row_index is None else str(self.view.table["expression"][row_index])

    def filter_rows(self, query: Query) -> tuple[LexiconView, pl.Series]:
        """Return a view and the mask of its rows that pass `query`.

        A filter for rows with a decision includes names, and rows that are flagged or unlisted.
        """
        if mark := query.get("mark"):
            check_choice("mark", mark, [*MARK_FILTERS, UNMARKED])
        decisions, view = self.load_decisions().table, self.view
        if mark in MARK_FILTERS:
            view = LexiconView(self.select_decided_rows(MARK_FILTERS[mark]).lazy())
            query = {**query, "flag": query.get("flag") or ANY_FLAG}
            categories = self.apply_corrections(view.table)["category"]
        else:
            corrections = decisions.drop_nulls(ROW_INDEX_COLUMN).filter(pl.col("category").is_in(CATEGORIES))
            categories = view.table["category"]
            if corrections.height:
                categories = (
                    categories.cast(pl.String).clone().scatter(corrections[ROW_INDEX_COLUMN], corrections["category"])
                )
        mask = view.compute_filter_mask(query)
        selected_categories = resolve_categories(query.get("category"))
        if selected_categories is None and not query.get("flag"):
            mask &= categories.ne_missing("name")
        elif selected_categories is not None and selected_categories != CATEGORIES:
            mask &= categories.is_in(selected_categories).fill_null(False)
        if mark == UNMARKED:
            mask = mask.scatter(decisions.drop_nulls([ROW_INDEX_COLUMN, "mark"])[ROW_INDEX_COLUMN], False)
        return view, mask

    def select_decided_rows(self, predicate: pl.Expr) -> pl.DataFrame:
        """Return the complete lexicon rows, listed or not, whose decisions pass `predicate`."""
        decisions = self.load_decisions().table.filter(predicate)
        decisions = decisions.sort(ROW_INDEX_COLUMN, nulls_last=True, maintain_order=True)
        return self.view.gather_rows(decisions["expression"], decisions[ROW_INDEX_COLUMN])

    def apply_corrections(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Correct the `category` of `rows`, and add `mark`, `note`, `citation_form` and `picked_examples`."""
        corrected_category = pl.when(pl.col("category").is_in(CATEGORIES)).then("category")
        decisions = self.load_decisions().table.select(
            "expression", "mark", "note", "citation_form", picked_examples="examples", correction=corrected_category
        )
        rows = rows.join(decisions, on="expression", how="left", maintain_order="left")
        return rows.with_columns(
            category=pl.coalesce("correction", pl.col("category").cast(pl.String)),
            citation_form=pl.coalesce("citation_form", "expression"),
        ).drop("correction")

    def export_rows(self, query: Query, output_path: Path) -> int:
        """Write the rows that pass `query`, corrected, as a lexicon without a threshold, and return the row count.

        Rejected rows are omitted unless `query` selects only those.
        """
        view, mask = self.filter_rows(query)
        rows = self.apply_corrections(view.complete_table[view.sort_row_indices(mask, query).collect().to_series()])
        if query.get("mark") != REJECT:
            rows = rows.filter(pl.col("mark").ne_missing(REJECT))
        lexicon = self.create_lexicon(rows.with_columns(expression="citation_form", examples="picked_examples"))
        has_flags = rows.filter(pl.col("mark").is_null())["flag"].is_not_null().any()
        # An infinite threshold would exclude a built-in list's rows that have no score.
        lexicon.export(
            output_path, threshold=None if self.lexicon.threshold is None else math.inf, all=has_flags, category="all"
        )
        return rows.height

    def create_lexicon(self, rows: pl.DataFrame) -> Lexicon:
        """Convert a result of `apply_corrections`. A marked row loses its flag, and matches even without a score."""
        rows = rows.with_columns(pl.when(pl.col("mark").is_null()).then("flag").alias("flag"))
        if self.lexicon.threshold is not None:  # a row without a score passes only if its `matching` cell is null
            has_score = pl.col("compositionality").is_not_null()
            rows = rows.with_columns(pl.when(has_score).then(MATCHING_COLUMN).alias(MATCHING_COLUMN))
        optional_columns = [name for name in (*self.view.added_columns, "examples") if name in rows]
        empty_columns = [name for name in optional_columns if rows[name].is_null().all()]
        rows = rows.drop("mark", "citation_form", "picked_examples", *empty_columns)
        return self.lexicon._copy_with(rows.lazy(), self.lexicon._match_settings)
