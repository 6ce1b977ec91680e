"""`compare`: the keyness of expressions in two corpora, and the differences in their compositionality."""

from typing import Literal, NamedTuple, get_args

import numpy as np
import polars as pl
from scipy.special import xlogy

from idiomine.errors import IdiomineError
from idiomine.runs.lexicon_join import join_lexicons
from idiomine.runs.run import Run, resolve_run
from idiomine.runtime.array_types import Float64Array, Int64Array
from idiomine.runtime.validation import (
    StrPath,
    check_boolean,
    check_choice,
    check_optional_integer,
    check_optional_number,
)

Order = Literal["keyness", "compositionality"]

_ORDERS: tuple[Order, ...] = get_args(Order)
_DEFAULT_MIN_COUNTS = {"keyness": 0, "compositionality": 20}  # scores of rarer expressions differ mostly by chance
_ZERO_COUNT_SUBSTITUTE = 0.5  # in the log ratio
_DEFAULT_SUMMARY_ROWS = 15


class SummarySection(NamedTuple):
    heading: str
    table: pl.DataFrame


def compare(
    a: Run | StrPath,
    b: Run | StrPath,
    *,
    by: Order = "keyness",
    top: int | None = None,
    min_count: int | None = None,
    threshold: float | None = None,
    all: bool = False,
) -> pl.DataFrame:
    """Compare the expressions of two runs, counting each in both corpora.

    Args:
        a: The first run, or its directory.
        b: The second run, or its directory. It must have the same method and language.
        by: "keyness" puts the expressions most typical of `a` first, and those of `b` last. "compositionality"
            returns those scored in both runs, with the largest difference first.
        top: Return only this many rows.
        min_count: By keyness, the minimum count in either corpus (default 0). By compositionality, the minimum count
            in both (default 20).
        threshold: Return only expressions whose compositionality is at most this in either run.
        all: Include expressions that are flagged in every lexicon that has them.

    Returns:
        A table with the columns `expression`, `count`, `count_a`, `count_b`, `per_million_a`, `per_million_b`,
        `log_ratio`, `keyness` (signed log-likelihood), `compositionality_a`, `compositionality_b` and `difference`.

    Raises:
        ParameterError: An argument has the wrong type or is out of range.
        IdiomineError: A path is not a finished run, or the runs differ in method or language.

    Example:
        >>> run = idiomine.mine("corpus/", out="run", lang="en")
        >>> table = idiomine.compare(run, "sample", top=20)
        >>> table.height, table["keyness"].is_sorted(descending=True)
        (20, True)
    """
    by = check_choice("by", by, _ORDERS)
    top = check_optional_integer("top", top, 0)
    row_filter = _create_row_filter(min_count, threshold)
    include_flagged = check_boolean("all", all)
    table = _build_comparison_table(resolve_run("a", a), resolve_run("b", b), include_flagged)
    table = _rank_rows(table, by, row_filter)
    return table if top is None else table.head(top)


def summarize_comparison(
    a: Run | StrPath,
    b: Run | StrPath,
    *,
    by: Order | None = None,
    top: int | None = None,
    min_count: int | None = None,
    threshold: float | None = None,
    all: bool = False,
) -> list[SummarySection]:
    """Return the main columns of `compare`, for what is typical of each corpus and what differs most in score.

    `by` selects only the sections of that order, and `top` is the maximum number of rows in each section.
    """
    orders = _ORDERS if by is None else (check_choice("by", by, _ORDERS),)
    top = check_optional_integer("top", top, 0)
    row_filter = _create_row_filter(min_count, threshold)
    include_flagged = check_boolean("all", all)
    run_a, run_b = resolve_run("a", a), resolve_run("b", b)
    table = _build_comparison_table(run_a, run_b, include_flagged)
    sections = []
    if "keyness" in orders:
        rows = _rank_rows(table, "keyness", row_filter).select(
            "expression", "count_a", "count_b", "log_ratio", "keyness"
        )
        sections.append((f"Typical of {run_a.path} (a)", rows.filter(pl.col("keyness") > 0)))
        sections.append((f"Typical of {run_b.path} (b)", rows.filter(pl.col("keyness") < 0).reverse()))
    if "compositionality" in orders:
        rows = _rank_rows(table, "compositionality", row_filter)
        rows = rows.select("expression", "count_a", "count_b", "compositionality_a", "compositionality_b")
        sections.append(("Most different in compositionality", rows))
    row_count = _DEFAULT_SUMMARY_ROWS if top is None else top
    return [SummarySection(heading, rows.head(row_count)) for heading, rows in sections]


def compute_keyness(counts_a: Int64Array, counts_b: Int64Array, word_count_a: int, word_count_b: int) -> Float64Array:
    """Return the log-likelihood G = 2 (a ln(a / a') + b ln(b / b')), negated where a < a'.

    a' and b' are the counts expected if the relative frequency were the same in both corpora.
    """
    share_a = word_count_a / (word_count_a + word_count_b)
    expected_a, expected_b = (counts_a + counts_b) * share_a, (counts_a + counts_b) * (1 - share_a)
    log_likelihood_ratios = xlogy(counts_a, counts_a / expected_a) + xlogy(counts_b, counts_b / expected_b)
    keyness: Float64Array = np.sign(counts_a - expected_a) * 2 * np.abs(log_likelihood_ratios)
    return keyness


class _RowFilter(NamedTuple):
    min_count: int | None
    threshold: float | None


def _create_row_filter(min_count: object, threshold: object) -> _RowFilter:
    return _RowFilter(check_optional_integer("min_count", min_count, 0), check_optional_number("threshold", threshold))


def _build_comparison_table(run_a: Run, run_b: Run, include_flagged: bool) -> pl.DataFrame:
    for setting in ("method", "lang"):
        if (value_a := run_a.info[setting]) != (value_b := run_b.info[setting]):
            raise IdiomineError(
                f"{run_a.path} has `{setting}` {value_a} and {run_b.path} has {value_b}, "
                f"so their counts are not comparable. Mine both with the same `{setting}`."
            )
    table = join_lexicons(run_a, run_b, include_flagged)
    counts_a, counts_b = table["count_a"].to_numpy(), table["count_b"].to_numpy()
    word_count_a, word_count_b = run_a._artifacts.words.token_count, run_b._artifacts.words.token_count
    frequencies_a = np.maximum(counts_a, _ZERO_COUNT_SUBSTITUTE) / word_count_a
    frequencies_b = np.maximum(counts_b, _ZERO_COUNT_SUBSTITUTE) / word_count_b
    return table.select(
        "expression",
        pl.Series("count", counts_a + counts_b),
        "count_a",
        "count_b",
        per_million_a=counts_a * 1e6 / word_count_a,
        per_million_b=counts_b * 1e6 / word_count_b,
        log_ratio=np.log2(frequencies_a / frequencies_b),
        keyness=compute_keyness(counts_a, counts_b, word_count_a, word_count_b),
        compositionality_a="compositionality_a",
        compositionality_b="compositionality_b",
        difference=pl.col("compositionality_a") - pl.col("compositionality_b"),
    )


def _rank_rows(table: pl.DataFrame, by: Order, row_filter: _RowFilter) -> pl.DataFrame:
    counts = pl.col("count_a", "count_b")
    min_count = _DEFAULT_MIN_COUNTS[by] if row_filter.min_count is None else row_filter.min_count
    if row_filter.threshold is not None:
        table = table.filter(pl.min_horizontal("compositionality_a", "compositionality_b") <= row_filter.threshold)
    if by == "keyness":
        table, sort_key = table.filter(pl.max_horizontal(counts) >= min_count), pl.col("keyness")
    else:
        table = table.filter(pl.min_horizontal(counts) >= min_count).drop_nulls("difference")
        sort_key = pl.col("difference").abs()
    return table.sort(sort_key, "expression", descending=[True, False])
