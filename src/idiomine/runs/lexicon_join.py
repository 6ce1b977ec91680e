"""The outer join of two runs' lexicons, with each expression's count in both corpora."""

import polars as pl

from idiomine.counting.phrases import remove_tags
from idiomine.io.arrays import scan_parquet
from idiomine.runs.run import Run


def join_lexicons(run_a: Run, run_b: Run, include_flagged: bool) -> pl.DataFrame:
    """Return a row for each `expression`, with `count_a`, `count_b`, `compositionality_a` and `compositionality_b`."""
    runs = {"a": run_a, "b": run_b}
    scorers = {side: run._artifacts.scorer for side, run in runs.items()}
    lexicons = {side: _read_lexicon(run) for side, run in runs.items()}
    table = pl.concat(lexicons.values())
    if not include_flagged:
        table = table.filter(pl.col("flag").is_null())
    # The lexicons may cite one pattern in two forms (human right, human rights), or two patterns in one form.
    table = (
        table.sort("per_million", descending=True, maintain_order=True)
        .unique("key", keep="first", maintain_order=True)
        .unique("expression", keep="first", maintain_order=True)
        .select("expression", "pattern", "key")
    )
    for side, run in runs.items():
        by_expression, by_key = (
            table.select(column).join(
                lexicons[side].unique(column, keep="first"), on=column, how="left", maintain_order="left"
            )
            for column in ("expression", "key")
        )
        counts, scores = (by_expression[name].fill_null(by_key[name]) for name in ("count", "compositionality"))
        unlisted_indices = counts.is_null().arg_true()  # absence from a lexicon does not imply a count of 0
        unlisted_counts = run._artifacts.searcher.count_occurrences(scorers[side].encode_rows(table[unlisted_indices]))
        table = table.with_columns(
            counts.scatter(unlisted_indices, unlisted_counts).alias(f"count_{side}"),
            scores.alias(f"compositionality_{side}"),
        )
    return table


def _read_lexicon(run: Run) -> pl.DataFrame:
    """The paper's method has no patterns, so there the expression is the `key`."""
    rows = scan_parquet(run._artifacts.lexicon_path)
    has_patterns = "pattern" in rows.collect_schema()
    pattern = pl.col("pattern") if has_patterns else pl.col("expression").alias("pattern")
    table = rows.select(
        "expression", pattern, pl.col("count").cast(pl.Int64), "compositionality", "per_million", "flag"
    ).collect()
    table = table.with_columns(key=remove_tags(table["pattern"]) if has_patterns else table["expression"])
    return table.sort("count", descending=True, maintain_order=True)
