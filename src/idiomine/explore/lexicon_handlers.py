"""The requests for a lexicon's rows, and for a run's evidence about them."""

from collections.abc import Callable, Iterator
from pathlib import Path
from threading import Lock
from typing import Literal

import polars as pl

from idiomine.errors import IdiomineError, ParameterError
from idiomine.explore.headword import add_usage, limit_categories, select_headword_rows
from idiomine.explore.lexicon_view import ANY_FLAG, ROW_INDEX_COLUMN
from idiomine.explore.query import Query, Response, parse_integer
from idiomine.explore.review import Review
from idiomine.explore.scatter import compute_scatter_plot
from idiomine.io.table_writer import write_table
from idiomine.lexicon.loading import list_built_in_codes
from idiomine.lexicon.marks_cells import normalize_whitespace
from idiomine.patterns.categories import CATEGORIES
from idiomine.runtime.validation import check_choice
lazy from idiomine.explore.headword_export import write_headword
lazy from idiomine.runs.run import Run

_PAGE_SIZE = 100  # rows
_MAX_IDIOMATIC_SCORE = 0.5  # higher scores get the color of literal phrases
_HEADWORD_ROWS_PER_CATEGORY = 30
_DEFAULT_CONCORDANCE_LINES, _MAX_CONCORDANCE_LINES = 100, 10_000
_MAX_INTEGER_PARAMETER = 1 << 31
_DISPLAY_CONTEXT_TOKENS = 50  # on each side; a line is clipped until the user expands it
_EXPORT_CONTEXT_TOKENS = 10
_SORT_SIDES: tuple[Literal["left", "right"], ...] = ("left", "right")


class LexiconHandlers:
    """`run` is None for a built-in list, which has no corpus."""

    def __init__(self, review: Review, run: Run | None) -> None:
        self._review = review
        self._run = run
        self._scorer_lock = Lock()

    def iter_warmup_tasks(self) -> Iterator[Callable[[], object]]:
        view = self._review.view
        expression = view.table["expression"][0]
        if self._run is not None:
            yield lambda: self._load_run().explain(expression)
            yield lambda: self._load_run().concordance(expression.upper(), sample=1)
        yield view.precompute_keys
        yield lambda: self.get_headword({"word": expression.split()[-1]})

    def get_metadata(self) -> Response:
        lexicon, table = self._review.lexicon, self._review.view.table
        return {
            "name": lexicon.name if self._run is None else self._run.path.resolve().name,
            "has_run": self._run is not None,
            "manifest": lexicon.info,
            "max_idiomatic_score": min(lexicon.threshold or _MAX_IDIOMATIC_SCORE, _MAX_IDIOMATIC_SCORE),
            "flag_counts": table["flag"].drop_nulls().value_counts().sort("flag"),
            "lengths": table["length"].unique().sort().to_list(),
            "columns": [column.name for column in table if column.null_count() < table.height],
            "categories": CATEGORIES,
            "built_in_lists": list_built_in_codes(),
            "page_size": _PAGE_SIZE,
        }

    def get_rows(self, query: Query) -> Response:
        """Return the page at the offset `start`, or the last page if `start` is past the end."""
        view, mask = self._review.filter_rows(query)
        row_count = int(mask.sum())
        start = parse_integer(query, "start", 0, _MAX_INTEGER_PARAMETER)
        if start >= row_count:
            start = max(0, row_count - 1) // _PAGE_SIZE * _PAGE_SIZE
        row_indices = view.sort_row_indices(mask, query).slice(start, _PAGE_SIZE).collect().to_series()
        return {"rows": view.table[row_indices].drop(ROW_INDEX_COLUMN), "start": start, "row_count": row_count}

    def get_plot(self, query: Query) -> Response:
        view, mask = self._review.filter_rows(query)
        measure = check_choice("measure", query.get("measure") or "association", view.numeric_columns)
        plot = compute_scatter_plot(view.table, mask, measure)
        return {"points": [], "row_count": 0} if plot is None else plot._asdict()

    def get_entry(self, query: Query) -> Response:
        """Explain `phrase`. The response's row has the `expression` to which decisions on the phrase apply."""
        view, phrase = self._review.view, normalize_whitespace(query.get("phrase", ""))
        forms, tables = [phrase], {}
        row = pl.DataFrame({"expression": forms})
        if self._run is not None:
            explanation = self._load_run().explain(phrase, sample=1)
            forms.extend(explanation.variants["text"].head(1))
            row = explanation.score
            tables = {
                "words": explanation.words,
                "features": explanation.signals,
                "neighbors": explanation.neighbours,
                "variants": explanation.variants,
            }
        if (row_index := view.find_entry_row(forms, row["pattern"][0] if "pattern" in row else None)) is not None:
            row = row.with_columns(view.table[row_index].drop(ROW_INDEX_COLUMN))
        return {"rows": row, "is_listed": row_index is not None, **tables}

    def get_concordance(self, query: Query) -> Response:
        sample_size = parse_integer(query, "lines", _DEFAULT_CONCORDANCE_LINES, _MAX_CONCORDANCE_LINES)
        return {"lines": self._build_concordance(query, sample_size, _DISPLAY_CONTEXT_TOKENS)}

    def get_headword(self, query: Query) -> Response:
        """Return the first `top` rows of each category."""
        rows = self._select_headword_rows(query)
        top = parse_integer(query, "top", _HEADWORD_ROWS_PER_CATEGORY, _MAX_INTEGER_PARAMETER)
        return {
            "rows": add_usage(limit_categories(rows, top), self._load_pattern_run()),
            "row_count": rows.height,
            "new_count": rows["in_dictionary"].not_().sum(),
        }

    def export_lexicon(self, query: Query, output_path: Path) -> None:
        self._review.export_rows(query, output_path)

    def export_concordance(self, query: Query, output_path: Path) -> None:
        write_table(self._build_concordance(query, None, _EXPORT_CONTEXT_TOKENS), output=output_path)

    def export_headword(self, query: Query, output_path: Path) -> None:
        rows = self._select_headword_rows(query)
        rows = self._review.apply_corrections(add_usage(rows, self._load_pattern_run()))
        word, lexicon = normalize_whitespace(query.get("word", "")), self._review.lexicon
        write_headword(word, rows, bool(query.get("accepted")), lexicon.info, output_path)

    def _load_run(self) -> Run:
        """Return the run with its scorer loaded."""
        if self._run is None:
            raise IdiomineError("a built-in list has no corpus. Give `idiomine explore` a run.")
        with self._scorer_lock:  # threads that import the scorer concurrently could see partially initialized modules
            self._run._upgrade()  # raises an error for a legacy run that is read-only
            _ = self._run._artifacts.scorer
        return self._run

    def _load_pattern_run(self) -> Run | None:
        """Return the run, unless there is none or its rows have no patterns."""
        return None if self._run is None or "pattern" in self._review.view.added_columns else self._load_run()

    def _select_headword_rows(self, query: Query) -> pl.DataFrame:
        if not (word := normalize_whitespace(query.get("word", ""))):
            raise ParameterError("word", "a word", word)
        return select_headword_rows(
            self._review,
            self._load_pattern_run(),
            word,
            is_new_only=bool(query.get("new")),
            includes_flagged=query.get("flag") == ANY_FLAG,
        )

    def _build_concordance(self, query: Query, sample_size: int | None, width: int) -> pl.DataFrame:
        side = check_choice("side", query["side"], _SORT_SIDES) if query.get("side") else None
        seed = parse_integer(query, "seed", 1, _MAX_INTEGER_PARAMETER)
        return self._load_run().concordance(query.get("phrase", ""), side, sample_size, width, seed)
