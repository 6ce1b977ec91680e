"""The commands that read a corpus: `mine` and `ngrams`."""

from pathlib import Path
from typing import Annotated

import typer

from idiomine.cli.options import Encoding, Format, Layout, Output, TextColumn, Workers
from idiomine.errors import IdiomineError
from idiomine.io.table_writer import resolve_table_format, write_table
from idiomine.methods.settings import MethodName
from idiomine.runtime.progress import logger
lazy from idiomine.io.paths import check_outputs
lazy from idiomine.runs.mining import get_sample_corpus, mine
lazy from idiomine.runs.ngrams import ngrams

app = typer.Typer(rich_markup_mode=None)

_INPUT_HELP = "Files, directories, - for standard input, or wiki:CODE for that language's Wikipedia."

Measure = Annotated[
    str,
    typer.Option(
        help="The association measure: chi, conf, mi, pe, poisson, poissonT, ps, psT, ttest, ttestT, logDice, pmi "
        "or log-likelihood."
    ),
]
MaxLength = Annotated[int, typer.Option(help="The maximum number of words in an expression, from 2 to 5.")]
Top = Annotated[str, typer.Option(metavar="N|P%", help="Keep this many of the most strongly associated n-grams.")]
Memory = Annotated[str | None, typer.Option(metavar="SIZE", help="The memory limit, such as 4GB.")]


@app.command("mine")
def mine_corpus(
    out: Annotated[Path, typer.Option("--out", "-o", metavar="RUN", help="The run directory to write.")],
    inputs: Annotated[list[Path] | None, typer.Argument(metavar="INPUT...", help=_INPUT_HELP)] = None,
    sample: Annotated[bool, typer.Option("--sample", help="Mine a sample corpus of 2M words.")] = False,
    lang: Annotated[str | None, typer.Option(help="The language code.  [default: detected from the text]")] = None,
    method: Annotated[
        MethodName,
        typer.Option(case_sensitive=False, help="The scoring method; paper is that of Roberts & Egg (2018)."),
    ] = "fast",
    measure: Measure = "poissonT",
    min_count: Annotated[
        int | None, typer.Option(help="The minimum count of an expression.  [default: 5; 20 with --method paper]")
    ] = None,
    top: Top = "1000000",
    max_length: Annotated[
        int | None,
        typer.Option(help="The maximum number of fixed words, from 2 to 5.  [default: 5; 3 with --method paper]"),
    ] = None,
    model: Annotated[
        Path | None, typer.Option("--model", metavar="MODEL", help="Tag parts of speech with this model from `train`.")
    ] = None,
    seed: Annotated[int, typer.Option(help="The random seed. With --workers 1, it determines the scores.")] = 1,
    keep_duplicates: Annotated[
        bool, typer.Option("--keep-duplicates", help="Count repeated documents and long paragraphs every time.")
    ] = False,
    workers: Workers = None,
    memory: Memory = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace a run of other inputs. Marks are kept.")] = False,
    encoding: Encoding = "utf-8",
    layout: Layout = "auto",
    text_column: TextColumn = None,
) -> None:
    """Mine a ranked list of expressions from a corpus.

    An unfinished run resumes. After a change of settings, only the steps that depend on them are rebuilt.
    """
    if sample == bool(inputs):
        raise IdiomineError("give either the files or directories to mine, or --sample.")
    mine(
        inputs or get_sample_corpus(),
        out,
        lang=lang,
        method=method,
        measure=measure,
        min_count=min_count,
        top=top,
        max_length=max_length,
        model=model,
        seed=seed,
        keep_duplicates=keep_duplicates,
        workers=workers,
        memory=memory,
        scheduler=scheduler,
        force=force,
        encoding=encoding,
        layout=layout,
        text_column=text_column,
    )
    logger.info("Done. See the list with: idiomine list %s --top 20", out)


@app.command("ngrams")
def rank_ngrams(
    inputs: Annotated[list[Path], typer.Argument(metavar="INPUT...", help=_INPUT_HELP)],
    measure: Measure = "poissonT",
    min_count: Annotated[int, typer.Option(help="The minimum count of an n-gram.")] = 5,
    max_length: MaxLength = 3,
    top: Top = "100%",
    cross_punctuation: Annotated[
        bool,
        typer.Option("--cross-punctuation", help="Remove punctuation inside sentences, as Roberts & Egg (2018) do."),
    ] = False,
    workers: Workers = None,
    memory: Memory = None,
    encoding: Encoding = "utf-8",
    layout: Layout = "auto",
    text_column: TextColumn = None,
    format: Format = None,
    output: Output = None,
) -> None:
    """Count n-grams by surface form, and rank them by association."""
    check_outputs([output], inputs)
    resolve_table_format(format, output)  # rejects an unknown suffix before the corpus is counted
    table = ngrams(
        inputs,
        measure=measure,
        min_count=min_count,
        max_length=max_length,
        top=top,
        cross_punctuation=cross_punctuation,
        workers=workers,
        memory=memory,
        encoding=encoding,
        layout=layout,
        text_column=text_column,
    )
    write_table(table, format, output)
