"""The commands that apply a lexicon: list, tag, unjoin and collapse."""

import os
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from idiomine.cli.options import (
    LEXICON_HELP,
    THRESHOLD_HELP,
    Category,
    CategoryCommand,
    Encoding,
    Format,
    Layout,
    Lemmas,
    LexiconEncoding,
    LexiconOption,
    MinProbability,
    ModelDirectory,
    Output,
    OutputFile,
    TextColumn,
)
from idiomine.errors import IdiomineError
from idiomine.io.table_writer import write_table
from idiomine.runtime.progress import logger
lazy from idiomine.io.paths import STANDARD_INPUT
lazy from idiomine.lexicon.loading import load
lazy from idiomine.readers.discovery import check_locations
lazy from idiomine.tagging.files import STANDARD_OUTPUT, tag, unjoin
lazy from idiomine.trees.collapsing import collapse

app = typer.Typer(rich_markup_mode=None)

_MAX_DISPLAYED_CHARACTERS = 200
_PREVIEW_ROW_COUNT = 40
_PREVIEW_COLUMNS = ("expression", "count", "compositionality", "category", "flag")
# The worker threads hold the GIL only briefly, so none should wait long for it. The setting is process-wide, which is
# why the library leaves it to the CLI.
_THREAD_SWITCH_SECONDS = 0.0002

Inputs = Annotated[list[str] | None, typer.Argument(help="Files or directories.  [default: standard input]")]
Lang = Annotated[str | None, typer.Option(help="The language for --lemmas, or of the built-in list.  [default: en]")]


@app.command("list", cls=CategoryCommand)
def list_expressions(
    lexicon: Annotated[str | None, typer.Argument(help=LEXICON_HELP)] = None,
    top: Annotated[int | None, typer.Option(help="Only the first N rows.")] = None,
    all: Annotated[bool, typer.Option("--all", help="Include the rows that a filter flagged.")] = False,
    contains: Annotated[str | None, typer.Option(help="Only expressions with this word, in any form.")] = None,
    threshold: Annotated[float | None, typer.Option(help=THRESHOLD_HELP)] = None,
    sort: Annotated[str | None, typer.Option(help="Sort by this column.  [default: compositionality]")] = None,
    reverse: Annotated[bool, typer.Option("--reverse", help="Reverse the sort order.")] = False,
    min_count: Annotated[int | None, typer.Option(help="Only expressions with at least this count.")] = None,
    length: Annotated[int | None, typer.Option(help="Only expressions of this many fixed words.")] = None,
    category: Category = None,
    new: Annotated[bool, typer.Option("--new", help="Only expressions that no built-in dictionary has.")] = False,
    format: Format = None,
    output: Output = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Print or export a lexicon, most idiomatic first."""
    loaded_lexicon = load(lexicon, encoding=encoding)
    if output is not None or format is not None or not sys.stdout.isatty():
        loaded_lexicon.export(
            output,
            format,
            top=top,
            all=all,
            contains=contains,
            threshold=threshold,
            sort=sort,
            reverse=reverse,
            min_count=min_count,
            length=length,
            category=category,
            new=new,
        )
        return
    row_count = _PREVIEW_ROW_COUNT if top is None else top
    rows = loaded_lexicon.select(
        top=row_count + 1 if top is None else top,  # an extra row shows that the preview is truncated
        all=all,
        contains=contains,
        threshold=threshold,
        sort=sort,
        reverse=reverse,
        min_count=min_count,
        length=length,
        category=category,
        new=new,
    )
    write_table(rows.select(column for column in rows.columns if column in (*_PREVIEW_COLUMNS, sort))[:row_count])
    if rows.height > row_count:
        logger.info("These are the first %d rows. Use --top N for more, or -o FILE for all of the table.", row_count)


@app.command("tag", cls=CategoryCommand)
def tag_files(
    inputs: Annotated[
        list[str] | None,
        typer.Argument(help="Documents, corpus files, directories or archives.  [default: standard input]"),
    ] = None,
    lexicon: Annotated[
        str | None,
        typer.Option(
            "--lexicon",
            "-l",
            help="A run directory, a table file, or the code of a built-in list.  [default: by each file's language]",
        ),
    ] = None,
    threshold: Annotated[float | None, typer.Option(help=f"{THRESHOLD_HELP}  [default: the lexicon's]")] = None,
    category: Category = None,
    min_probability: MinProbability = None,
    model: ModelDirectory = None,
    format: Annotated[
        Literal["highlight", "jsonl", "tsv", "csv", "xlsx", "parquet", "html", "joined", "cupt"] | None,
        typer.Option(
            case_sensitive=False,
            help="The output format.  [default: by the suffix of --output; else cupt for CoNLL-U, highlight on a "
            "terminal, or jsonl]",
        ),
    ] = None,
    summary: Annotated[
        bool, typer.Option("--summary", help="Write a row for each expression, with its count and an example.")
    ] = False,
    overlaps: Annotated[bool, typer.Option("--overlaps", help="Also write matches that overlap.")] = False,
    lemmas: Lemmas = False,
    lang: Annotated[
        str | None,
        typer.Option(help="The language of the built-in list, or for --lemmas.  [default: detected; en for --lemmas]"),
    ] = None,
    output: Output = None,
    encoding: Encoding = "utf-8",
    layout: Layout = "auto",
    text_column: TextColumn = None,
    lexicon_encoding: LexiconEncoding = "utf-8",
) -> None:
    """Find a lexicon's expressions in documents."""
    sys.setswitchinterval(_THREAD_SWITCH_SECONDS)
    tag(
        _resolve_inputs(inputs),
        output or STANDARD_OUTPUT,
        lexicon=lexicon,
        threshold=threshold,
        category=category,
        min_probability=min_probability,
        model=model,
        format=format,
        summary=summary,
        overlaps=overlaps,
        lemmas=lemmas,
        lang=lang,
        encoding=encoding,
        layout=layout,
        text_column=text_column,
        lexicon_encoding=lexicon_encoding,
    )


@app.command("unjoin")
def unjoin_files(inputs: Inputs = None, output: OutputFile = None) -> None:
    """Restore the text from the output of `tag --format joined`."""
    unjoin(_resolve_inputs(inputs), output)


@app.command("collapse", cls=CategoryCommand)
def collapse_trees(
    inputs: Annotated[list[str] | None, typer.Argument(help="CoNLL-U files.  [default: standard input]")] = None,
    lexicon: LexiconOption = None,
    threshold: Annotated[
        list[float] | None,
        typer.Option(help=f"{THRESHOLD_HELP} With --counts, give it once for each row.  [default: the lexicon's]"),
    ] = None,
    category: Category = None,
    min_probability: MinProbability = None,
    model: ModelDirectory = None,
    record: Annotated[
        Path | None, typer.Option(help="Write the expressions that were collapsed to this table.")
    ] = None,
    only: Annotated[str | None, typer.Option(help="Collapse only the expressions in this table.")] = None,
    counts: Annotated[bool, typer.Option("--counts", help="Print types and tokens by threshold, not trees.")] = False,
    lemmas: Lemmas = False,
    lang: Lang = None,
    output: OutputFile = None,
    encoding: Encoding = "utf-8",
    lexicon_encoding: LexiconEncoding = "utf-8",
) -> None:
    """Merge each expression's treelet into one node."""
    sys.setswitchinterval(_THREAD_SWITCH_SECONDS)
    table = collapse(
        _resolve_inputs(inputs),
        output,
        lexicon=lexicon,
        threshold=threshold or None,
        category=category,
        min_probability=min_probability,
        model=model,
        record=record,
        only=only,
        counts=counts,
        lemmas=lemmas,
        lang=lang,
        encoding=encoding,
        lexicon_encoding=lexicon_encoding,
    )
    if not counts:
        for row_threshold, type_count, token_count in table.iter_rows():
            label = "all" if row_threshold is None else f"threshold {row_threshold:g}"
            logger.info("%s: %d types, %d tokens", label, type_count, token_count)
    elif output is None:
        write_table(table)


def _resolve_inputs(inputs: list[str] | None) -> list[str]:
    """Check that each argument is a location, not a text. They stay strings, because outputs repeat them as given."""
    if not inputs and sys.stdin.isatty():
        logger.info("Reading from the terminal. Ctrl-D ends the input.")
    for path in inputs or ():
        if " " in path and not os.path.exists(os.path.expanduser(path)):
            raise IdiomineError(
                f"{path[:_MAX_DISPLAYED_CHARACTERS]} does not exist. Check the path, or pipe the text in: "
                "echo TEXT | idiomine tag"
            )
    check_locations(inputs or ())
    return inputs or [STANDARD_INPUT]
