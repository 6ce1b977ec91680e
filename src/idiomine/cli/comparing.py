"""The `compare` command."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from idiomine.cli.options import Format, Output
from idiomine.io.table_writer import resolve_table_format, write_table
from idiomine.runtime.progress import logger
lazy from idiomine.io.paths import check_outputs
lazy from idiomine.io.terminal import escape_control_characters
lazy from idiomine.runs.comparison import compare, summarize_comparison

app = typer.Typer(rich_markup_mode=None)


@app.command("compare")
def compare_runs(
    run_a: Annotated[Path, typer.Argument(metavar="RUN_A", help="The first run directory.")],
    run_b: Annotated[Path, typer.Argument(metavar="RUN_B", help="The second, with the same method and language.")],
    by: Annotated[
        Literal["keyness", "compositionality"] | None,
        typer.Option(
            case_sensitive=False,
            help="Sort by keyness in the first corpus, or by the difference in score.  "
            "[default: keyness; a summary of both on a terminal]",
        ),
    ] = None,
    top: Annotated[int | None, typer.Option(metavar="N", help="Show only the first N rows.")] = None,
    min_count: Annotated[
        int | None,
        typer.Option(
            help="The minimum count: by keyness in either corpus, by compositionality in both.  "
            "[default: 0; 20 by compositionality]"
        ),
    ] = None,
    threshold: Annotated[
        float | None, typer.Option(help="Show only expressions that score at most this in either run.")
    ] = None,
    all: Annotated[bool, typer.Option("--all", help="Include flagged expressions.")] = False,
    format: Format = None,
    output: Output = None,
) -> None:
    """Show the expressions that are typical of each of two corpora, and those whose compositionality differs most."""
    check_outputs([output])
    if output is not None or format is not None or not sys.stdout.isatty():
        format = resolve_table_format(format, output)
        table = compare(run_a, run_b, by=by or "keyness", top=top, min_count=min_count, threshold=threshold, all=all)
        write_table(table, format, output)
        return
    sections = summarize_comparison(run_a, run_b, by=by, top=top, min_count=min_count, threshold=threshold, all=all)
    for section in sections:
        print(f"\n# {escape_control_characters(section.heading)}")
        write_table(section.table)
    logger.info("\nUse --top N for more, or -o FILE for every row and column.")
