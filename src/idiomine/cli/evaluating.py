"""The `evaluate` command."""

from pathlib import Path
from typing import Annotated, override

import typer

from idiomine.cli.options import (
    THRESHOLD_HELP,
    Category,
    CategoryCommand,
    Encoding,
    Format,
    Lemmas,
    LexiconEncoding,
    MinProbability,
    ModelDirectory,
    MultiValueCommand,
    Output,
)
from idiomine.errors import IdiomineError
from idiomine.io.table_writer import resolve_table_format, write_table
from idiomine.runtime.progress import logger
lazy from idiomine.evaluation.api import are_cupt_files, evaluate
lazy from idiomine.identification.model_files import list_model_files
lazy from idiomine.io.paths import check_outputs
lazy from idiomine.lexicon.loading import get_source_path
lazy from idiomine.runs.run import Run

app = typer.Typer(rich_markup_mode=None)


class _EvaluateCommand(CategoryCommand):
    @override
    def is_value(self, option: str, argument: str) -> bool:
        command_class = CategoryCommand if option == "--category" else MultiValueCommand
        return command_class.is_value(self, option, argument)


@app.command("evaluate", cls=_EvaluateCommand)
def evaluate_lexicon(
    lexicon: Annotated[
        str | None,
        typer.Argument(
            help="A run directory. For .cupt files, also a table file or the code of a built-in list.  "
            "[default: the built-in list of their language]"
        ),
    ] = None,
    gold: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE...",
            help="Annotated .cupt files; or tables of expression and rating (high is literal), or directories of them.",
        ),
    ] = None,
    known: Annotated[
        list[Path] | None, typer.Option(metavar="FILE...", help="Lists of known expressions, or directories of them.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Plot scores against ratings in a .png, .svg or .pdf file.")
    ] = None,
    model: ModelDirectory = None,
    category: Category = None,
    min_probability: MinProbability = None,
    threshold: Annotated[float | None, typer.Option(help=f"{THRESHOLD_HELP}  [default: the lexicon's]")] = None,
    lemmas: Lemmas = False,
    lang: Annotated[str | None, typer.Option(help="The language of the .cupt files.  [default: detected]")] = None,
    encoding: Encoding = "utf-8",
    lexicon_encoding: LexiconEncoding = "utf-8",
    format: Format = None,
    output: Output = None,
) -> None:
    """Evaluate against annotated text, human ratings, or lists of known expressions.

    --gold with .cupt files gives the precision, recall and F1 of what `tag` finds in their text, by PARSEME's and
    DiMSUM's measures. --gold with ratings gives correlations with 95% bootstrap intervals, as in Table 3 of Roberts &
    Egg (2018). --known gives the mean reciprocal rank of the known expressions by each association measure, as in their
    Table 1.
    """
    if not gold and not known:
        raise IdiomineError("give --gold with .cupt files or ratings, or --known with lists of expressions.")
    if plot and not gold:
        raise IdiomineError("--plot shows scores against ratings, so it requires --gold.")
    if gold and known and (output or format == "parquet"):
        raise IdiomineError("--gold and --known give two tables, but a file takes only one. Run the command for each.")
    inputs = [*(gold or ()), *(known or ()), get_source_path("lexicon", lexicon), *list_model_files(model)]
    check_outputs([output, plot], inputs)
    resolve_table_format(format, output)  # rejects an unknown suffix before any work
    has_ratings = bool(gold) and not are_cupt_files(gold or (), encoding)
    run = None
    if known or has_ratings:
        if lexicon is None:
            raise IdiomineError("ratings and lists of expressions are compared with a run. Give its directory first.")
        run = Run(lexicon)
    table = evaluate(
        run or lexicon,
        gold=gold or None,
        known=None if gold else known,
        plot=plot,
        encoding=encoding,
        model=model,
        category=category,
        min_probability=min_probability,
        threshold=threshold,
        lemmas=lemmas,
        lang=lang,
        lexicon_encoding=lexicon_encoding,
    )
    tables = [table, evaluate(run, known=known, encoding=encoding)] if gold and known else [table]
    for index, table in enumerate(tables):
        if index and format != "jsonl":
            print()
        write_table(table, format, output)
    if run is not None:
        logger.info("%s", run.info["signature"])
    if has_ratings and not plot:
        logger.info("For a scatter plot, add: --plot scores.png")
