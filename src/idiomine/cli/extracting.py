"""The `extract` command."""

from pathlib import Path
from typing import Annotated

import typer

from idiomine.cli.options import Encoding, Layout, TextColumn, Workers
lazy from idiomine.readers.extraction import extract

app = typer.Typer(rich_markup_mode=None)


@app.command("extract")
def extract_text(
    inputs: Annotated[
        list[Path],
        typer.Argument(
            metavar="INPUT...",
            help="Documents, dumps, wiki:CODE, directories, archives, or - for standard input.",
        ),
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write to this file; .gz, .bz2, .xz or .zst compresses it.")
    ] = None,
    workers: Workers = None,
    encoding: Encoding = "utf-8",
    layout: Layout = "auto",
    text_column: TextColumn = None,
) -> None:
    """Convert documents, a Wikipedia dump or another corpus to plain text.

    The output has one paragraph per line and a blank line between documents.
    """
    extract(inputs, output, workers=workers, encoding=encoding, layout=layout, text_column=text_column)
