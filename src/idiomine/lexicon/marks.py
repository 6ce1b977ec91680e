"""Reading of marks: the values of a `mark` column, and a run's `marks.tsv`, which a spreadsheet may have saved."""

import re
from pathlib import Path

import polars as pl

from idiomine.errors import IdiomineError
from idiomine.io.streams import read_text
from idiomine.io.table_reader import LINE_COLUMN, Header, Sheet, find_header, parse_sheet
from idiomine.io.table_writer import escape_formula

ACCEPT, REJECT = "accept", "reject"
# The heading of an empty column. It identifies the version from which an edit in a spreadsheet started.
VERSION_HEADING = re.compile("version_[0-9a-f]{12}")

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
# What a spreadsheet converts to a number, date, time or boolean, and so saves differently: 007, 1/2, May 5, true.
_CONVERTIBLE_TEXT = rf"(?i:'*(?:true|false)|'*[$€£(.,]?(?:{_MONTH}\W*)?[0-9](?:[\W0-9et]|[ap]m|{_MONTH}){{0,30}})"
_TEXT_COLUMNS = ("expression", "note", "citation_form", "examples")
_SCHEMA = dict.fromkeys(["expression", "mark", "note"], pl.String())
_MARK_BY_ALIAS = {
    **dict.fromkeys([ACCEPT, "accepted", "yes", "y"], ACCEPT),
    **dict.fromkeys([REJECT, "rejected", "no", "n"], REJECT),
}


def normalize_marks(cells: pl.Expr) -> pl.Expr:
    """Map each string to ACCEPT or REJECT, ignoring case. Any other string becomes null."""
    aliases = cells.str.strip_chars().str.to_lowercase()
    return aliases.replace_strict(_MARK_BY_ALIAS, default=None, return_dtype=pl.String)


def is_rejected(cells: pl.Expr) -> pl.Expr:
    """Whether a string in a lexicon's `mark` column excludes its row. The result is never null.

    Unlike `marks.tsv`, a lexicon may have free text there, such as "rejected by AB".
    """
    return (normalize_marks(cells).eq_missing(REJECT) | cells.str.contains(f"(?i)^{REJECT}")).fill_null(False)


def has_marks_layout(table: pl.DataFrame) -> bool:
    """Whether `table` is a copy of a `marks.tsv`: it has its columns, an accepted row, and a mark or note in each row.

    In any other table, such as a user's list with some rows rejected, an empty mark does not exclude its row.
    """
    if list(table.schema.items())[: len(_SCHEMA)] != list(_SCHEMA.items()):
        return False
    has_accepted_row = normalize_marks(pl.col("mark")).eq(ACCEPT).any()
    return bool(table.select(has_accepted_row & pl.coalesce("mark", "note").is_not_null().all()).item())


def escape_cell(text: str) -> str:
    """Prefix an apostrophe to text that a spreadsheet would evaluate or convert."""
    escaped_text = escape_formula(text)
    return f"'{text}" if escaped_text == text and re.fullmatch(_CONVERTIBLE_TEXT, text) else escaped_text


def unescape_cells(cells: pl.Expr) -> pl.Expr:
    """Invert `escape_cell` for cells whose formulas are already unescaped."""
    return cells.str.replace(f"^'({_CONVERTIBLE_TEXT})$", "$1")


def create_empty_marks() -> pl.DataFrame:
    return pl.DataFrame(schema=_SCHEMA)


def read_marks(path: Path) -> pl.DataFrame:
    """Read a `marks.tsv` as one row per expression: `expression`, `mark`, `note` and any columns that the user added.

    `mark` is ACCEPT, REJECT or null. An unknown mark, or two different rows for one expression, is an error.
    """
    if not (text := read_marks_text(path)).strip():
        return create_empty_marks()
    header, sheet = parse_marks_text(text, str(path))
    table = normalize_mark_sheet(sheet).table
    unnamed_columns = table.drop(*header.names, *_SCHEMA, LINE_COLUMN, strict=False).columns
    return table.drop(LINE_COLUMN, *(name for name in unnamed_columns if table[name].is_null().all()))


def read_marks_text(path: Path) -> str:
    try:
        return read_text(path)
    except IdiomineError as error:
        if isinstance(error.__cause__, OSError):
            raise
        raise IdiomineError(f"{path} is not UTF-8 text. Save it from your spreadsheet as UTF-8.") from error


def parse_marks_text(text: str, file_name: str) -> tuple[Header, Sheet]:
    """Return the header and the unvalidated rows. In the rows, a column without a heading is named `column_N`."""
    header = find_header(text, ["expression"])
    if header is None or "mark" not in header.names:
        raise IdiomineError(f"{file_name} has no header row with the columns expression and mark. Add one.")
    column_names = [name or f"column_{index + 1}" for index, name in enumerate(header.names)]
    return header, parse_sheet(text, file_name, header._replace(names=column_names))


def normalize_mark_sheet(sheet: Sheet) -> Sheet:
    """Validate the rows of a `marks.tsv`, normalize their marks, and remove repeated rows."""
    sheet.check_rows(sheet.table["expression"].is_null(), "expression", "Enter an expression, or delete the row.")
    marks = sheet.table.select(normalize_marks(pl.col("mark"))).to_series()
    is_unknown = marks.is_null() & sheet.table["mark"].is_not_null()
    sheet.check_rows(is_unknown, "mark", f"It must be {ACCEPT}, {REJECT} or empty.")
    version_columns = filter(VERSION_HEADING.fullmatch, sheet.table.columns)
    table = sheet.table.drop(name for name in version_columns if sheet.table[name].is_null().all())
    table = pl.concat([create_empty_marks(), table], how="diagonal")
    table = table.with_columns(unescape_cells(pl.col(name)) for name in _TEXT_COLUMNS if name in table)
    table = table.with_columns(pl.col("expression").str.replace_all(r"\s+", " "), mark=marks)
    table = table.unique(pl.exclude(LINE_COLUMN), keep="first", maintain_order=True)
    Sheet(sheet.name, table).check_rows(
        ~table["expression"].is_first_distinct(),
        "expression",
        "It conflicts with an earlier row for the same expression. Delete one of the two.",
    )
    return Sheet(sheet.name, table)
