"""The `explore` command."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from idiomine.errors import IdiomineError
from idiomine.runtime.progress import logger
lazy from idiomine.explore.review import export_accepted
lazy from idiomine.explore.server import serve_web_ui
lazy from idiomine.io.run_directory import MARKS_FILE

app = typer.Typer(rich_markup_mode=None)


@app.command("explore")
def explore_run(
    run: Annotated[
        Path | None,
        typer.Argument(metavar="[RUN]", help="A directory made by `idiomine mine`.  [default: a built-in list]"),
    ] = None,
    lang: Annotated[
        str | None,
        typer.Option(metavar="CODE", help="Without a run, the language of the built-in list.  [default: en]"),
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(
            help="The port to listen on; 0 selects a free one.  [default: 8765, or a free one if it is in use]"
        ),
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the web UI in your browser.")] = True,
    export: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the accepted expressions to this file, as a lexicon, and exit."),
    ] = None,
) -> None:
    """Review expressions, draft entries and highlight documents in a local web UI."""
    if export is not None:
        if run is None:
            raise IdiomineError("`export` needs a run. For a built-in list, use Export in the web UI.")
        logger.info("Wrote %d accepted expressions to %s.", export_accepted(run, export), export)
        return

    def print_url(url: str, directory: Path) -> None:
        print(url, flush=True)
        logger.info("Marks are saved immediately in %s. Ctrl-C stops the server.", directory / MARKS_FILE)

    with suppress(KeyboardInterrupt):
        serve_web_ui(run, lang=lang, port=port, open_browser=browser, on_listening=print_url)
