"""Readers of gold standards: rated expressions, and lists of known ones. Formats are detected from the content."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from idiomine.errors import IdiomineError
from idiomine.io.streams import get_display_name, read_text
from idiomine.io.table_reader import LINE_COLUMN, SEPARATORS, Header, Sheet, detect_separator, find_header, parse_sheet
from idiomine.io.workbook_reader import Worksheet, is_workbook, parse_worksheets, read_worksheets
from idiomine.runtime.progress import logger
from idiomine.runtime.validation import StrPath

_PHRASE_COLUMNS = ("expression", "phrase", "mwe", "compound", "idiom", "term")
_LITERALITY_COLUMNS = ("rating", "compositionality", "literality", "literalness", "score", "mean")
_IDIOMATICITY_COLUMNS = ("idiomaticity", "non-compositionality", "noncompositionality")
_RATING_COLUMNS = _LITERALITY_COLUMNS + _IDIOMATICITY_COLUMNS
_RATER_COLUMN_PATTERN = re.compile(r"(judge|rater|annotator)_?[0-9a-z]?[0-9]*$")

_MAX_TITLE_LINES = 5
_DOCUMENTATION_FILE_PATTERN = re.compile(
    r"\.|~\$|readme|licen[cs]e|instructions|citation|.*\.(md|bib|pdf)$", re.IGNORECASE
)

# Reddy et al. (2011), after the header: `snail-n mail-n`, then the mean and deviation of each word and of the compound.
_REDDY_HEADER_PATTERN = re.compile(r"^#word\b.*\bCpd_mean\b", re.IGNORECASE | re.MULTILINE)
_REDDY_ROW_PATTERN = re.compile(r"^\W*(\S+)-[a-z] (\S+)-[a-z](?:[\s\"]+[\d.]+){4}\s+(\d+\.?\d*)\s", re.MULTILINE)
# McCarthy et al. (2003): `id : verb+particle : frequency : score`. A question mark invalidates the score.
_MCCARTHY_ROW_PATTERN = re.compile(r"^ *\d+ *: *(\w+)\+(\w+) *: *\d+ *: *(\d+(?:\.\d+)?(?![\d.]* *\?))?", re.MULTILINE)
_FARAHMAND_RATER_COUNT = 4
# The Open Multilingual Wordnet: synset, language and type, text.
_WORDNET_ROW_PATTERN = re.compile(r"^\d{8}-[a-z]\t(?:([a-z]{3}):)?lemma\t([^\t\n]+)", re.MULTILINE)
_WORDNET_LANGUAGE_CODES = {
    "bg": "bul",
    "cs": "ces",
    "de": "deu",
    "en": "eng",
    "es": "spa",
    "eu": "eus",
    "nl": "nld",
    "pt": "por",
}


class _ConventionalityError(IdiomineError):
    """The second file of Farahmand et al. (2015), which has the same layout but rates conventionality."""


def read_ratings(path: StrPath, encoding: str = "utf-8") -> pl.DataFrame:
    """Read `expression` and `rating` (high is literal) from a file or directory. Repeated items are averaged."""
    source_name = get_display_name(path)
    tables = []
    for file_path in _list_data_files(path):
        try:
            if is_workbook(file_path):
                tables += _parse_workbook_ratings(read_worksheets(file_path))
            else:
                tables.append(_parse_ratings(read_text(file_path, encoding), get_display_name(file_path)))
        except _ConventionalityError:
            if not Path(path).is_dir():
                raise
    if tables:
        table = pl.concat(tables).drop_nulls()
        table = table.with_columns(_normalize_separators(table["expression"]))
        is_multiword = table["expression"].str.contains(" ")
        if is_multiword.any():
            if single_words := table["expression"].filter(~is_multiword).to_list():
                logger.warning(
                    "%s: skipped %d one-word rows, such as %r", source_name, len(single_words), single_words[0]
                )
            return table.filter(is_multiword).group_by("expression", maintain_order=True).mean()
    raise IdiomineError(
        f"{source_name} contains no ratings of two or more words. Give a table with the columns expression and rating."
    )


def read_known_expressions(path: StrPath, lang: str | None = None, encoding: str = "utf-8") -> list[str]:
    """Read the distinct entries of two or more words from a file or directory. `lang` selects a wordnet's language."""
    raw_entries: list[str | None] = []
    for file_path in _list_data_files(path):
        if is_workbook(file_path):
            raw_entries += _parse_workbook_entries(read_worksheets(file_path))
        else:
            raw_entries += _parse_entries(read_text(file_path, encoding), get_display_name(file_path), lang)
    entries = _normalize_separators(pl.Series(raw_entries, dtype=pl.String).drop_nulls())
    if expressions := entries.filter(entries.str.contains(" ")).unique(maintain_order=True).to_list():
        return expressions
    language_clause = f" in the language {lang}" if lang else ""
    raise IdiomineError(
        f"{get_display_name(path)} contains no expression of two or more words{language_clause}. "
        "Give one expression per line, or a table with a column named expression."
    )


def _list_data_files(path: StrPath) -> list[Path]:
    if not Path(path).is_dir():
        return [Path(path)]
    return sorted(
        child for child in Path(path).iterdir() if child.is_file() and not _DOCUMENTATION_FILE_PATTERN.match(child.name)
    )


def _normalize_separators(phrases: pl.Series) -> pl.Series:
    """Put one space between words. If no phrase has a space, _ and + are the separators."""
    phrases = phrases.str.replace_all(r"\s+", " ").str.strip_chars()
    return phrases if phrases.str.contains(" ").any() else phrases.str.replace_all("[_+]", " ")


def _parse_ratings(text: str, file_name: str) -> pl.DataFrame:
    row_pattern = _REDDY_ROW_PATTERN if _REDDY_HEADER_PATTERN.search(text) else _MCCARTHY_ROW_PATTERN
    if rows := row_pattern.findall(text):
        phrases = [f"{first_word} {second_word}" for first_word, second_word, _ in rows]
        return _build_rating_table(phrases, [float(rating) if rating else None for *_, rating in rows])
    if header := _find_table_header(text, _PHRASE_COLUMNS + _RATING_COLUMNS):
        return _extract_named_ratings(parse_sheet(text, file_name, header))
    if sheet := _parse_headerless_table(text, file_name):
        return _extract_headerless_ratings(sheet)
    raise _create_ratings_error(file_name)


def _create_ratings_error(table_name: str) -> IdiomineError:
    return IdiomineError(
        f"{table_name} is not a table of ratings. Give the columns expression and rating, or pass a list as `known`."
    )


def _parse_workbook_ratings(worksheets: list[Worksheet]) -> list[pl.DataFrame]:
    if sheets := _parse_named_worksheets(worksheets, _PHRASE_COLUMNS + _RATING_COLUMNS):
        return list(map(_extract_named_ratings, sheets))
    for worksheet in worksheets:
        if worksheet.cells.width < 2:
            raise _create_ratings_error(worksheet.display_name)
    return [_extract_headerless_ratings(worksheet.parse_headerless_table()) for worksheet in worksheets]


def _parse_named_worksheets(worksheets: list[Worksheet], column_names: tuple[str, ...]) -> list[Sheet]:
    return parse_worksheets(
        worksheets, lambda worksheet: worksheet.parse_named_table(column_names, _MAX_TITLE_LINES), column_names[0]
    )


def _extract_named_ratings(sheet: Sheet) -> pl.DataFrame:
    columns = [column for column in sheet.table.columns if column != LINE_COLUMN]
    phrase_column = next((column for column in _PHRASE_COLUMNS if column in columns), columns[0])
    other_columns = [column for column in columns if column != phrase_column]
    rating_columns = (
        [column for column in _RATING_COLUMNS if column in other_columns][:1]
        or list(filter(_RATER_COLUMN_PATTERN.match, other_columns))
        or (other_columns if len(other_columns) == 1 else [])
    )
    if not rating_columns:
        raise IdiomineError(
            f"{sheet.name} has the columns {', '.join(columns)}. "
            "Name the column of phrases expression, and the column of ratings rating."
        )
    phrases, ratings = sheet.table[phrase_column], _average_columns(sheet, rating_columns)
    sheet.check_rows(phrases.is_null() & ratings.is_not_null(), phrase_column, "A rating needs its expression.")
    return _build_rating_table(phrases, -ratings if rating_columns[0] in _IDIOMATICITY_COLUMNS else ratings)


def _extract_headerless_ratings(sheet: Sheet) -> pl.DataFrame:
    phrase_column, *rater_columns = _list_nonempty_columns(sheet)
    phrases = sheet.table[phrase_column]
    if len(rater_columns) == _FARAHMAND_RATER_COUNT:
        cell_values = {cell.lower() for column in rater_columns for cell in sheet.table[column].drop_nulls()}
        if cell_values == {"0", "1", "x"}:
            raise _ConventionalityError(
                f"{sheet.name} rates conventionality, not compositionality. Give the other file of that data set."
            )
        if cell_values <= {"0", "1"}:
            logger.info("%s: read as in Farahmand et al. (2015), where 1 means idiomatic", sheet.name)
            return _build_rating_table(phrases, _FARAHMAND_RATER_COUNT * (1 - _average_columns(sheet, rater_columns)))
    if len(rater_columns) > 1:
        logger.info("%s has no header: its %d numeric columns are averaged as raters", sheet.name, len(rater_columns))
    return _build_rating_table(phrases, _average_columns(sheet, rater_columns))


def _average_columns(sheet: Sheet, columns: list[str]) -> pl.Series:
    return pl.DataFrame([sheet.parse_floats(column) for column in columns]).mean_horizontal()


def _build_rating_table(phrases: Iterable[str], ratings: Iterable[float | None]) -> pl.DataFrame:
    return pl.DataFrame({"expression": phrases, "rating": ratings}, {"expression": pl.String, "rating": pl.Float64})


def _find_table_header(text: str, column_names: tuple[str, ...]) -> Header | None:
    """After more than _MAX_TITLE_LINES nonempty lines, a cell such as `term` or `score` is data, not a column name."""
    header = find_header(text, column_names)
    preceding_lines = text.split("\n", header.line_number)[: header.line_number - 1] if header else []
    return header if sum(bool(line.strip(SEPARATORS + " ")) for line in preceding_lines) <= _MAX_TITLE_LINES else None


def _parse_headerless_table(text: str, file_name: str) -> Sheet | None:
    """Return None unless the text has at least two nonempty columns."""
    if (separator := detect_separator(text)) is None:
        return None
    column_count = max(line.count(separator) for line in text.split("\n")) + 1
    header = Header(0, separator, [f"column {index + 1}" for index in range(column_count)])
    sheet = parse_sheet(text, file_name, header)
    return sheet if len(_list_nonempty_columns(sheet)) > 1 else None


def _list_nonempty_columns(sheet: Sheet) -> list[str]:
    return [column.name for column in sheet.table.drop(LINE_COLUMN) if column.count()]


def _parse_entries(text: str, file_name: str, lang: str | None) -> list[str | None]:
    if text.lstrip().startswith("{"):
        numbered_lines = enumerate(text.split("\n"), 1)
        return [_parse_json_entry(line, file_name, line_number) for line_number, line in numbered_lines if line.strip()]
    if rows := _WORDNET_ROW_PATTERN.findall(text):
        expected_code = _WORDNET_LANGUAGE_CODES.get(lang or "")
        return [entry.replace("_", " ") for code, entry in rows if expected_code is None or code in ("", expected_code)]
    if header := _find_table_header(text, _PHRASE_COLUMNS):
        if len(header.names) > 1:
            return _extract_named_entries(parse_sheet(text, file_name, header))
        text = text.split("\n", header.line_number)[-1]
    elif sheet := _parse_headerless_table(text, file_name):
        return _extract_headerless_entries(sheet)
    return [line.strip('\t;," ') for line in text.split("\n") if not line.startswith("#")]


def _parse_workbook_entries(worksheets: list[Worksheet]) -> list[str | None]:
    if sheets := _parse_named_worksheets(worksheets, _PHRASE_COLUMNS):
        return [entry for sheet in sheets for entry in _extract_named_entries(sheet)]
    entries = (entry for sheet in worksheets for entry in _extract_headerless_entries(sheet.parse_headerless_table()))
    return [entry for entry in entries if entry and not entry.startswith("#")]


def _extract_named_entries(sheet: Sheet) -> list[str | None]:
    return sheet.table[next(column for column in _PHRASE_COLUMNS if column in sheet.table)].to_list()


def _extract_headerless_entries(sheet: Sheet) -> list[str | None]:
    first_column, *other_columns = (sheet.table[column] for column in _list_nonempty_columns(sheet))
    if other_columns and other_columns[0].str.contains(r"\p{L}").any():
        if not first_column.str.contains(r"\p{L}").any():  # a numbered list
            return other_columns[0].to_list()
        # Tratz (2011) puts the two words of a compound in separate columns.
        if 2 * first_column.str.contains("[ _+]").sum() < len(first_column):
            return (first_column + " " + other_columns[0]).to_list()
    return first_column.to_list()


def _parse_json_entry(line: str, file_name: str, line_number: int) -> str:
    """Schneider et al. (2014) use the keys `lemmas` and `words`; idiomine's JSON lines use `expression`."""
    try:
        record = json.loads(line)
        entry = next(record[key] for key in (*_PHRASE_COLUMNS, "lemmas", "words") if key in record)
        return entry if isinstance(entry, str) else " ".join(entry)
    except ValueError, TypeError, StopIteration, RecursionError:
        raise IdiomineError(
            f"{file_name}, line {line_number}: expected a JSON object with expression, lemmas or words, on one line."
        ) from None
