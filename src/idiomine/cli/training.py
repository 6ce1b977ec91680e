"""The `train` command."""

from pathlib import Path
from typing import Annotated

import typer

from idiomine.cli.options import Encoding, LexiconEncoding, MultiValueCommand
from idiomine.runtime.progress import logger
lazy from idiomine.io.paths import get_format_suffix
lazy from idiomine.training.api import train

app = typer.Typer(rich_markup_mode=None)


@app.command("train", cls=MultiValueCommand)
def train_model(
    out: Annotated[Path, typer.Option("--out", "-o", metavar="MODEL", help="The model directory to write.")],
    inputs: Annotated[
        list[Path] | None, typer.Argument(metavar="CUPT...", help="Files with annotated expressions.")
    ] = None,
    lang: Annotated[str | None, typer.Option(help="The language code.  [default: detected from the text]")] = None,
    treebank: Annotated[
        list[Path] | None, typer.Option(metavar="CONLLU...", help="Train a part-of-speech tagger on these files.")
    ] = None,
    lexicon: Annotated[
        str | None,
        typer.Option("--lexicon", "-l", help="The lexicon that the model is for.  [default: the built-in list]"),
    ] = None,
    encoding: Encoding = "utf-8",
    lexicon_encoding: LexiconEncoding = "utf-8",
    force: Annotated[bool, typer.Option("--force", help="Replace an existing model.")] = False,
) -> None:
    """Train a model for --model from annotated text, in any language.

    The .cupt files give a classifier, which decides whether an occurrence is an expression. --treebank gives a
    part-of-speech tagger. For a language without a tagger, one is otherwise trained from the UPOS of the .cupt files.
    """
    if not inputs and any(get_format_suffix(path) == ".cupt" for path in treebank or ()):
        logger.warning("Only a tagger is trained. To train a classifier too, name the .cupt files before --treebank.")
    directory = train(
        inputs,
        out,
        lang=lang,
        treebank=treebank,
        lexicon=lexicon,
        encoding=encoding,
        lexicon_encoding=lexicon_encoding,
        force=force,
    )
    logger.info("Wrote the model. To use it, add: --model %s", directory)
