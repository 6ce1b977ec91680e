"""Output for a terminal: aligned tables, and text without control characters."""

lazy import polars as pl
lazy from rich import box
lazy from rich.console import Console
lazy from rich.table import Table
lazy from rich.text import Text

_CONTROL_REPLACEMENTS = dict.fromkeys([*range(9), *range(11, 32), *range(127, 160)], "\ufffd")
_JSON_ESCAPES = {code: f"\\u{code:04x}" for code in range(127, 160)}  # JSON itself escapes the codes below 32


def escape_control_characters(text: str) -> str:
    """Replace the control characters that a terminal would interpret. Tabs and line feeds stay."""
    return text.translate(_CONTROL_REPLACEMENTS)


def escape_json_control_characters(text: str) -> str:
    """Escape the control characters that serialized JSON may contain. The JSON value is unchanged."""
    return text.translate(_JSON_ESCAPES)


def print_aligned_table(table: pl.DataFrame) -> None:
    """Print a table without nested columns. Numbers and a concordance's left context are right-aligned."""
    rich_table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name, dtype in table.schema.items():
        is_right_aligned = dtype.is_numeric() or name == "left"
        heading = Text(escape_control_characters(name))
        rich_table.add_column(heading, justify="right" if is_right_aligned else "left", overflow="fold")
    for row in table.iter_rows():
        rich_table.add_row(*(Text(_format_cell(value)) for value in row))
    Console().print(rich_table)


def _format_cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}" if value == 0 or abs(value) >= 0.001 else f"{value:.2e}"
    return "" if value is None else escape_control_characters(str(value))
