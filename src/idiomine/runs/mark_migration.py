"""Moving marks and notes to the citation forms of a new lexicon."""

from contextlib import suppress
from pathlib import Path

import polars as pl

from idiomine.counting.phrases import check_phrase, remove_tags
from idiomine.errors import IdiomineError
from idiomine.io.arrays import scan_parquet
from idiomine.io.run_directory import MARKS_FILE, MARKS_HISTORY_FILE
from idiomine.lexicon.marks_cells import CONFLICT_COLUMN
from idiomine.lexicon.marks_store import MarkStore, rename_marks
from idiomine.runs.artifacts import StoredArtifacts
from idiomine.runtime.progress import logger

_IS_VERBAL = pl.col("pattern").str.contains(r"^\S+/VERB(?: |$)")
_MIN_VARIANT_SHARE = 0.5  # of a flagged row's count, for the row to be an inflected form of a verbal expression


def migrate_marks(directory: Path, previous_lexicon_path: Path | None) -> None:
    """Rename the marked expressions of the run `directory`. One without a row stays. A second call changes nothing."""
    if not ((directory / MARKS_FILE).exists() or (directory / MARKS_HISTORY_FILE).exists()):
        return
    artifacts, store = StoredArtifacts(directory), MarkStore(directory)
    if not artifacts.tagged:  # the paper's method has no citation forms
        return
    store.check_file()
    old_cells = store.load_cells()
    marked = pl.DataFrame({"old": sorted({expression for expression, _ in old_cells})}, {"old": pl.String})
    previous_lexicon = scan_parquet(previous_lexicon_path) if previous_lexicon_path else None
    lexicon = scan_parquet(artifacts.lexicon_path)
    rows = lexicon.select("expression", "pattern", "count", "flag").sort("count", descending=True).collect()
    if previous_lexicon is None or "pattern" in previous_lexicon.collect_schema():
        marked = marked.filter(~pl.col("old").is_in(rows["expression"].implode()))
        new_expressions = {} if previous_lexicon is None else _match_patterns(marked, previous_lexicon, rows)
        targets = _resolve_expressions(artifacts, marked, rows)
    else:
        targets = _resolve_expressions(artifacts, marked, rows)
        new_expressions = _match_variants(targets, lexicon)
    new_expressions = dict(targets.select("old", "expression").drop_nulls().iter_rows()) | new_expressions
    if moved_count := rename_marks(directory, new_expressions):
        logger.warning("Moved the marks of %s expression(s) to their new citation forms.", f"{moved_count:,}")
        if any(key[1] == CONFLICT_COLUMN and key not in old_cells for key in store.load_cells()):
            logger.warning("Some marks conflict. See the column %s in %s.", CONFLICT_COLUMN, directory / MARKS_FILE)


def _match_patterns(marked: pl.DataFrame, previous_lexicon: pl.LazyFrame, rows: pl.DataFrame) -> dict[str, str]:
    """Map each of `marked` to the row that has its previous pattern, or else that pattern with other tags."""
    old_rows = marked.lazy().join(previous_lexicon.select("pattern", old="expression"), on="old").collect()
    if old_rows.is_empty():
        return {}
    old_rows, rows = (table.with_columns(key=remove_tags(table["pattern"])) for table in (old_rows, rows))
    pairs = (old_rows.join(rows.unique(key, keep="first"), on=key)["old", "expression"] for key in ("key", "pattern"))
    return dict(pl.concat(pairs).iter_rows())


def _resolve_expressions(artifacts: StoredArtifacts, marked: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """Join to each of `marked` the row that a query for it finds, or nulls."""
    phrases = []
    for expression in marked["old"]:
        with suppress(IdiomineError):  # too long to be listed
            phrases.append(check_phrase(expression))
    patterns = pl.Series(dtype=pl.String)
    if phrases:
        patterns = artifacts.scorer.resolve_phrases(phrases).format_patterns(artifacts.words)
    queries = pl.DataFrame({"old": phrases, "pattern": patterns}, dict.fromkeys(["old", "pattern"], pl.String))
    return queries.join(rows.unique("pattern", keep="first"), on="pattern", how="left")


def _match_variants(targets: pl.DataFrame, lexicon: pl.LazyFrame) -> dict[str, str]:
    """Map expressions of a lexicon without patterns, which are surface forms, to the rows that have them as variants.

    This applies if a query finds no row, or a flagged row for what is mostly a verbal expression (*taken place*).
    """
    queries = targets.filter(pl.col("expression").is_null() | (pl.col("flag").is_not_null() & ~_IS_VERBAL))
    if queries.is_empty():
        return {}
    variants = lexicon.select("expression", "variants", is_verbal=_IS_VERBAL, is_listed=pl.col("flag").is_null())
    matches = (
        variants.explode("variants")
        .unnest("variants")
        .join(queries.lazy().select("old", query_count="count"), left_on="text", right_on="old")
        .filter(pl.col("query_count").is_null() | pl.col("is_verbal"))
        .filter(pl.col("count") >= _MIN_VARIANT_SHARE * pl.col("query_count").fill_null(0))
        .sort("count", "is_listed", "expression")
    )
    return dict(matches.select("text", "expression").collect().iter_rows())  # the last of each text wins
