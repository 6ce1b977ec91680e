"""Arguments and options that several commands share."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer.core import TyperCommand

from idiomine.io.table_writer import TableFormat
from idiomine.patterns.categories import CATEGORY_CHOICES
lazy from idiomine.io.run_directory import is_run_directory

THRESHOLD_HELP = "The highest score that passes, on the lexicon's own scale."
LEXICON_HELP = "A run directory, a table file, or the code of a built-in list.  [default: en]"

RunDirectory = Annotated[Path, typer.Argument(metavar="RUN", help="A directory made by `idiomine mine`.")]
Format = Annotated[
    TableFormat | None,
    typer.Option(case_sensitive=False, help="The table format.  [default: columns on a terminal, TSV in a pipe]"),
]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="Write to this file; its suffix sets the format.")]
OutputFile = Annotated[Path | None, typer.Option("--output", "-o", help="Write to this file.")]
Workers = Annotated[int | None, typer.Option(help="The number of parallel workers.  [default: all cores]")]
LexiconOption = Annotated[str | None, typer.Option("--lexicon", "-l", help=LEXICON_HELP)]
Category = Annotated[
    list[str] | None,
    typer.Option(help=f"One or more of {', '.join(CATEGORY_CHOICES)}.  [default: all but name]"),
]
MinProbability = Annotated[
    float | None,
    typer.Option(help="The lowest probability that passes.  [default: 0.5 with a built-in list or --model, else none]"),
]
ModelDirectory = Annotated[Path | None, typer.Option(help="A directory made by `idiomine train`.")]
Lemmas = Annotated[bool, typer.Option("--lemmas", help="Match your own list by lemma, not just ignoring case.")]
LexiconEncoding = Annotated[str, typer.Option(help="The text encoding of a lexicon file.")]
Encoding = Annotated[str, typer.Option(help="The input's text encoding, such as cp1252 or utf-16.")]
Layout = Annotated[
    Literal["auto", "lines", "wrapped"],
    typer.Option(case_sensitive=False, help="In plain text, whether a line is a paragraph or is hard-wrapped."),
]
TextColumn = Annotated[
    str | None, typer.Option(help="The name or letter of the column with the text, or its JSON field.  [default: text]")
]


class MultiValueCommand(TyperCommand):
    """Parses `--gold a b` as `--gold a --gold b` for each repeatable option, unless b is a run directory."""

    def is_value(self, option: str, argument: str) -> bool:
        """Whether `argument`, which follows a value of the repeatable `option`, is another value."""
        return not is_run_directory(Path(argument))

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        repeatable_options = {name for parameter in self.params if parameter.multiple for name in parameter.opts}
        expanded: list[str] = []
        option = ""
        for argument in args:
            if argument.startswith("-") and not argument[1:2].isdigit() and argument != "-":
                option = argument.partition("=")[0]
            elif option in repeatable_options and expanded[-1] != option and self.is_value(option, argument):
                expanded.append(option)
            expanded.append(argument)
        return super().parse_args(ctx, expanded)


class CategoryCommand(MultiValueCommand):
    """Parses `--category nominal modifier FILE`: the values end before the first argument that names no category."""

    def is_value(self, option: str, argument: str) -> bool:
        names = set(argument.lower().strip(",").split(","))
        return option == "--category" and names <= set(CATEGORY_CHOICES) and not os.path.lexists(argument)
