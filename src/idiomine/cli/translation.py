"""The `mt` commands."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from idiomine.cli.options import Encoding, Format, LexiconOption, MultiValueCommand, Output, OutputFile, Workers
from idiomine.io.table_writer import write_table
from idiomine.mt.settings import Collapsing
lazy from idiomine import mt
lazy from idiomine.mt.api.translation import stream_translations

app = typer.Typer(
    rich_markup_mode=None, no_args_is_help=True, help="Translate English to Spanish, with expressions as single nodes."
)

Threshold = Annotated[
    float | None, typer.Option(help="The highest compositionality score to include.  [default: the lexicon's]")
]
Seed = Annotated[int, typer.Option(help="The random seed.")]
CollapsingOption = Annotated[
    Collapsing,
    typer.Option(
        case_sensitive=False,
        help="optional: the search may still translate an expression word by word. always: it may not. "
        "lexeme: like always, and the translation is one Spanish lexeme, as in Roberts & Egg (2018).",
    ),
]


@app.command("train", cls=MultiValueCommand)
def train_model(
    source: Annotated[list[Path], typer.Option(help="English files: one sentence per line, or .conllu.")],
    target: Annotated[list[Path], typer.Option(help="Their Spanish translations, line for line.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The directory to save the model in.")],
    lexicon: Annotated[
        str, typer.Option("--lexicon", "-l", help="The expressions to collapse, or `none` for the baseline.")
    ] = "en",
    threshold: Threshold = None,
    dev: Annotated[
        tuple[Path, Path] | None,
        typer.Option(help="An English and a Spanish file to tune on.  [default: held-out pairs]"),
    ] = None,
    collapsing: CollapsingOption = "optional",
    seed: Seed = 0,
    workers: Workers = None,
    force: Annotated[bool, typer.Option("--force", help="Replace a model in the output directory.")] = False,
    encoding: Encoding = "utf-8",
) -> None:
    """Train a translation model on parallel text."""
    mt.train(
        source,
        target,
        output,
        lexicon=lexicon,
        threshold=threshold,
        dev=dev,
        collapsing=collapsing,
        seed=seed,
        workers=workers,
        force=force,
        encoding=encoding,
    )


@app.command("translate")
def translate_file(
    model: Annotated[Path, typer.Argument(help="A directory made by `idiomine mt train`.")],
    input: Annotated[Path, typer.Argument(help="English text or CoNLL-U; - is standard input.")] = Path("-"),
    draw: Annotated[
        bool, typer.Option("--draw", help="Draw each sentence's tree, before and after collapsing, on standard error.")
    ] = False,
    conllu: Annotated[bool, typer.Option("--conllu", help="Read the input as CoNLL-U, whatever its name.")] = False,
    output: OutputFile = None,
    workers: Workers = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Translate English to Spanish, with one output line for each input line."""
    on_drawing = _print_drawing if draw else None
    stream_translations(model, input, output, on_drawing=on_drawing, conllu=conllu, workers=workers, encoding=encoding)


@app.command("experiment", cls=MultiValueCommand)
def run_experiment(
    train: Annotated[list[Path], typer.Option(help="Training corpora, each as the PREFIX of PREFIX.en and PREFIX.es.")],
    test: Annotated[list[Path], typer.Option(help="Test sets, as prefixes. Every model translates all of them.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="A directory for translations, results and the plot.")],
    dev: Annotated[
        list[Path] | None, typer.Option(help="A tuning set for each training corpus.  [default: held-out pairs]")
    ] = None,
    lexicon: LexiconOption = None,
    threshold: Annotated[
        list[float] | None,
        typer.Option(
            help="The highest compositionality scores to collapse.  "
            "[default: the lexicon's, or 0.1 to 0.5 for a run of --method paper]"
        ),
    ] = None,
    size: Annotated[
        list[int] | None, typer.Option(help="Thresholds, each given as the number of expressions that pass it.")
    ] = None,
    seeds: Annotated[int, typer.Option(help="The number of times each system is trained.")] = 3,
    control: Annotated[bool, typer.Option(help="Also train a control that collapses as many random phrases.")] = True,
    collapsing: CollapsingOption = "optional",
    workers: Workers = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Measure how collapsing expressions changes BLEU, as in Roberts & Egg (2018)."""
    result = mt.experiment(
        train,
        test,
        output,
        dev=dev,
        lexicon=lexicon,
        threshold=threshold,
        size=size,
        seeds=seeds,
        control=control,
        collapsing=collapsing,
        workers=workers,
        encoding=encoding,
    )
    for title, table in result.tables.items():
        print(f"# {title}")
        write_table(table)
        print()


@app.command("select")
def select_pairs(
    source: Annotated[Path, typer.Argument(help="One side of a parallel corpus, in the lexicon's language.")],
    target: Annotated[Path, typer.Argument(help="The other side, line for line.")],
    output: Annotated[tuple[Path, Path], typer.Option("--output", "-o", help="The source and target files to write.")],
    lexicon: LexiconOption = None,
    threshold: Threshold = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Select the sentence pairs that contain an expression."""
    mt.select(source, target, output, lexicon=lexicon, threshold=threshold, encoding=encoding)


@app.command("compare")
def compare_systems(
    reference: Annotated[Path, typer.Argument(help="The reference translations.")],
    systems: Annotated[list[Path], typer.Argument(help="The output of each system. The first is the baseline.")],
    source: Annotated[
        Path | None, typer.Option(help="The source text, to also score the lines with an expression separately.")
    ] = None,
    lexicon: LexiconOption = None,
    threshold: Threshold = None,
    seed: Seed = 0,
    format: Format = None,
    output: Output = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Score any systems by lower-cased BLEU and chrF, with one-tailed paired significance tests."""
    table = mt.compare(
        reference,
        systems,
        source=source,
        lexicon=lexicon,
        threshold=threshold,
        seed=seed,
        format=format,
        output=output,
        encoding=encoding,
    )
    if output is None:
        write_table(table, format)


def _print_drawing(drawing: str) -> None:
    print(drawing, end="\n\n", file=sys.stderr)
