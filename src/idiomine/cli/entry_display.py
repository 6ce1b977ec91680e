"""The result of `Run.entry` on a terminal, laid out as in a dictionary."""

from typing import Any

import polars as pl
from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from idiomine.io.terminal import escape_control_characters

_INDENT = 2  # columns


def print_entry(word: str, table: pl.DataFrame) -> None:
    console = Console(highlight=False)

    def print_line(level: int, *parts: tuple[str, str]) -> None:
        """Each part is a text and its style."""
        text = Text.assemble(*((escape_control_characters(text), style) for text, style in parts))
        console.print(Padding.indent(text, level * _INDENT))

    if table.height:
        print_line(0, (word, "bold"))
    for (category,), rows in table.group_by("category", maintain_order=True):
        console.print()
        print_line(0, (category or "uncategorized", "underline"))
        for row in rows.iter_rows(named=True):
            print_line(1, (row["expression"], "bold"), (f"  {_format_statistics(row)}", "dim"))
            if row["fillers"]:
                fillers = ", ".join(f"{filler['text']} ({filler['count']:,})" for filler in row["fillers"])
                print_line(2, ("with: ", "dim"), (fillers, ""))
            for example in row["examples"]:
                print_line(2, ("\N{BULLET} ", "dim"), (example, "italic"))


def _format_statistics(row: dict[str, Any]) -> str:
    items = [f"count {row['count']:,}"]
    items += [f"{name} {row[name]:.2f}" for name in ("compositionality", "unithood") if row[name] is not None]
    items += [] if row["in_dictionary"] else ["new"]
    items += [f"flag: {row['flag']}"] if row.get("flag") else []
    return ", ".join(items)
