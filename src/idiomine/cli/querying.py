"""The commands that query a finished run: `score`, `explain`, `concordance`, `entry` and `vectors`."""

import sys
from pathlib import Path
from typing import Annotated, Literal
lazy import json

import typer

from idiomine.cli.options import Category, CategoryCommand, Encoding, Format, Output, RunDirectory
from idiomine.errors import IdiomineError
from idiomine.io.table_writer import TableFormat, resolve_table_format, write_table
from idiomine.runtime.progress import logger
lazy from idiomine.cli.entry_display import print_entry
lazy from idiomine.io.paths import STANDARD_INPUT, check_outputs
lazy from idiomine.lexicon.files import read_phrases
lazy from idiomine.runs.run import Run

app = typer.Typer(rich_markup_mode=None)

PhraseWords = Annotated[list[str], typer.Argument(metavar="PHRASE", help="The phrase, with or without quotes.")]


@app.command("score")
def score_phrases(
    run_directory: RunDirectory,
    phrases: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PHRASE...]", help="The phrases, each in quotes.  [default: standard input]"),
    ] = None,
    file: Annotated[
        Path | None, typer.Option(metavar="PHRASES", help="A text or XLSX file of phrases, or - for standard input.")
    ] = None,
    encoding: Encoding = "utf-8",
    format: Format = None,
    output: Output = None,
) -> None:
    """Score phrases, whether or not they are in the run's list."""
    phrase_source = file or STANDARD_INPUT
    check_outputs([output], [phrase_source])
    run, phrases = Run(run_directory), list(phrases or [])
    if not (phrases or file) and sys.stdin.isatty():
        raise IdiomineError(f'give the phrases to score, as in: idiomine score {run_directory} "red tape"')
    if file or not phrases:
        phrases += read_phrases(phrase_source, encoding)
    write_table(run.score(phrases), format, output)


@app.command("explain")
def explain_phrase(
    run_directory: RunDirectory,
    phrase_words: PhraseWords,
    sample: Annotated[int, typer.Option(help="The number of concordance lines.")] = 10,
    format: Annotated[
        Literal["tsv", "csv", "jsonl"] | None,
        typer.Option(
            case_sensitive=False, help="The table format; jsonl gives one object.  [default: tables with headings]"
        ),
    ] = None,
) -> None:
    """Show the statistics behind a phrase's score: its words, features, nearest words, variants and occurrences."""
    tables = dict(vars(Run(run_directory).explain(" ".join(phrase_words), sample)))
    if format == "jsonl":
        print(json.dumps({name: table.to_dicts() for name, table in tables.items()}, ensure_ascii=False))
        return
    write_table(tables.pop("score"), format)
    for name, table in tables.items():
        if table.height:
            print(f"\n# {name}")
            write_table(table, format)


@app.command("concordance")
def show_concordance(
    run_directory: RunDirectory,
    phrase_words: PhraseWords,
    sort: Annotated[
        Literal["left", "right"] | None,
        typer.Option(case_sensitive=False, help="Sort by the context on this side.  [default: corpus order]"),
    ] = None,
    sample: Annotated[int | None, typer.Option(metavar="N", help="Show a random sample of N occurrences.")] = None,
    width: Annotated[int, typer.Option(help="The number of context tokens on each side, from 1 to 200.")] = 10,
    seed: Annotated[int, typer.Option(help="The random seed of the sample.")] = 1,
    format: Format = None,
    output: Output = None,
) -> None:
    """Show a phrase's occurrences in context, with their sources."""
    check_outputs([output])
    write_table(Run(run_directory).concordance(" ".join(phrase_words), sort, sample, width, seed), format, output)


@app.command("entry", cls=CategoryCommand)
def draft_entry(
    run_directory: RunDirectory,
    word: Annotated[str, typer.Argument(metavar="WORD", help="The headword, in any of its forms.")],
    category: Category = None,
    top: Annotated[int | None, typer.Option(help="Only the first N expressions of each category.")] = None,
    all: Annotated[bool, typer.Option("--all", help="Include the expressions that a filter flagged.")] = False,
    new: Annotated[bool, typer.Option("--new", help="Only expressions that no built-in dictionary has.")] = False,
    sort: Annotated[
        str | None, typer.Option(help="Sort each category by this column.  [default: compositionality]")
    ] = None,
    examples: Annotated[int, typer.Option(help="The number of example sentences for each expression.")] = 3,
    format: Annotated[
        TableFormat | None,
        typer.Option(case_sensitive=False, help="The table format.  [default: an entry on a terminal, TSV in a pipe]"),
    ] = None,
    output: Output = None,
) -> None:
    """Draft a dictionary entry: a headword's expressions by category, with slot fillers and example sentences."""
    check_outputs([output])
    is_displayed = output is None and format is None and sys.stdout.isatty()
    format = resolve_table_format(format, output)
    table = Run(run_directory).entry(word, category=category, top=top, all=all, new=new, sort=sort, examples=examples)
    if table.is_empty():
        logger.warning("No selected expression has the word %r.%s", word, "" if all else " Try `all=True`.")
    if is_displayed:
        print_entry(word, table)
    else:
        write_table(table, format, output)


@app.command("vectors")
def export_vectors(
    run_directory: RunDirectory,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The file to write: binary if its suffix is .bin, otherwise text.")
    ],
) -> None:
    """Export the vectors of words and expressions in word2vec format; the key of red tape is red_tape."""
    Run(run_directory).export_vectors(output)
