"""The `idiomine` command. Command modules import the library lazily, which keeps `--help` fast."""

import atexit
import gc
import logging
import os
import re
import sys
from typing import Annotated

import typer

from idiomine.cli import comparing, evaluating, exploring, extracting, matching, mining, querying, training, translation
from idiomine.cli.termination import clean_up_on_termination
from idiomine.errors import IdiomineError
from idiomine.runtime.progress import logger
from idiomine.version import __version__
lazy from idiomine.io.terminal import escape_control_characters

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for module in (mining, extracting, querying, evaluating, matching, training, exploring, comparing):
    app.add_typer(module.app)
app.add_typer(translation.app, name="mt")

_PARAMETER = re.compile(r"`([a-z][a-z_]*)(?:=([^`]+))?`")


def format_message(message: str) -> str:
    """Prepare a library message for the terminal: `min_count=5` becomes --min-count 5, and `force=True` --force."""

    def format_option(match: re.Match[str]) -> str:
        option = f"--{match[1].replace('_', '-')}"
        return option if match[2] in (None, "True") else f"{option} {match[2].strip('"')}"

    return escape_control_characters(_PARAMETER.sub(format_option, message))


class _MessageFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return format_message(super().format(record))


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(f"idiomine {__version__}")
        raise typer.Exit


@app.callback()
def apply_global_options(
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Show no progress.")] = False,
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Mine multiword expressions from raw text, rank them from idiomatic to literal, and find them in documents."""
    logger.setLevel(logging.WARNING if quiet else logging.INFO)


def main() -> None:
    # Imports and sentences create many objects but few cycles. Collecting them costs a short command 0.15 s.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    handler = logging.StreamHandler()
    handler.setFormatter(_MessageFormatter())
    logger.addHandler(handler)
    logger.propagate = False
    try:
        with clean_up_on_termination():
            app(prog_name="idiomine")
    except BrokenPipeError:  # the reader, such as `head`, closed the pipe
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (IdiomineError, OSError) as error:
        sys.exit(f"idiomine: {format_message(str(error))}")
