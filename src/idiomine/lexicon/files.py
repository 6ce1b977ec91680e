"""Readers for lexicon files: tables, workbooks, plain lists, and the format released by Roberts & Egg (2018)."""

import re
from pathlib import Path

import polars as pl

from idiomine.errors import IdiomineError
from idiomine.io.arrays import read_parquet
from idiomine.io.compression import decompress_stream
from idiomine.io.run_directory import MARKS_FILE
from idiomine.io.streams import get_display_name, open_binary, read_text
from idiomine.io.table_reader import (
    LINE_COLUMN,
    SEPARATORS,
    Sheet,
    detect_separator,
    find_header,
    format_position,
    normalize_column_name,
    parse_sheet,
)
from idiomine.io.table_writer import detect_table_format
from idiomine.lexicon.edit_detection import remove_checksums
from idiomine.lexicon.lexicon import Lexicon
from idiomine.lexicon.marks import ACCEPT, has_marks_layout, is_rejected, normalize_mark_sheet
from idiomine.lexicon.match_settings import MATCHING_COLUMN, PAPER_THRESHOLD, MatchSettings
from idiomine.lexicon.structure import get_pattern
from idiomine.matching.entries import parse_entries
from idiomine.runtime.progress import logger
from idiomine.runtime.validation import StrPath
from idiomine.text.normalizer import WordNormalizer
lazy from idiomine.io.workbook_reader import Worksheet, is_workbook, parse_worksheets, read_worksheets
lazy from idiomine.lexicon.json_tables import parse_json_array, parse_json_lines

MAX_EXPRESSION_WORDS = 40

_PAPER_FILTERED_SCORE = -2  # in the released format, the score of a row that the filter dropped
_VARIANTS_DTYPE = pl.List(pl.Struct({"text": pl.String, "count": pl.Int64}))
_JSON_ARRAY_START = re.compile(r'\s*\[\s*["{\]]')
_JSON_OBJECT_START = re.compile(r'\s*{\s*"')
_JSON_SUFFIXES = frozenset([".json", ".jsonl", ".ndjson"])
_SCALAR_COLUMNS = ("expression", "compositionality", "count", "flag", MATCHING_COLUMN)
_HEADER_HINT = (
    "A file with several columns needs a header row that names them: expression, and compositionality for scores."
)
_SCORE_COLUMN_SYNONYMS = ("score", "compo", "compositionality_score")


def read_lexicon_file(path: Path, encoding: str, lemma_lang: str | None = None) -> Lexicon:
    """Read a lexicon file, detecting its format. `lemma_lang` is the language in which it will be matched by lemma."""
    name = get_display_name(path)
    if is_workbook(path):
        return _convert_sheet(_parse_workbook(path), lemma_lang)
    if path.suffix.lower() == ".pq" or detect_table_format(path) == "parquet":
        with open_binary(path) as file:
            content = b"".join(decompress_stream(file, name))
        try:
            return convert_frame(read_parquet(content), name, lemma_lang)
        except pl.exceptions.PolarsError as error:
            raise IdiomineError(f"{name} is not a valid Parquet file ({error}). Export it again.") from error
    text = read_text(path, encoding)
    if _JSON_ARRAY_START.match(text):
        return convert_frame(parse_json_array(text, name), name, lemma_lang)
    if _JSON_OBJECT_START.match(text) or _JSON_SUFFIXES.intersection(Path(name.lower()).suffixes[-2:]):
        frame, line_numbers = parse_json_lines(text, name)
        return convert_frame(frame, name, lemma_lang, line_numbers)
    if not text or text.isspace():
        raise IdiomineError(f"{name} is empty. A lexicon has one expression per line.")
    if header := find_header(text, ["expression"]):
        sheet = parse_sheet(text, name, header)
        if path.name.lower() == MARKS_FILE and "mark" in header.names:
            return _convert_sheet(normalize_mark_sheet(sheet), lemma_lang, is_marks_file=True)
        return _convert_sheet(sheet, lemma_lang)
    if (header := find_header(text, ["compo"])) and "mwe" in header.names:
        return _convert_paper_sheet(parse_sheet(text, name, header, ragged=True, quoted=header.separator != "\t"))
    return _convert_sheet(_parse_plain_list(text, name), lemma_lang)


def read_phrases(path: StrPath, encoding: str) -> list[str]:
    """Return the nonempty lines of a text file or "-", or the expressions of a workbook, in order."""
    if is_workbook(path):
        return _parse_workbook(path).table["expression"].drop_nulls().to_list()
    return list(filter(None, map(str.strip, read_text(path, encoding).splitlines())))


def convert_frame(
    frame: pl.DataFrame, name: str, lemma_lang: str | None = None, line_numbers: list[int] | None = None
) -> Lexicon:
    """Convert a table with typed columns. Messages refer to rows by `line_numbers`, which default to 1, 2, ..."""
    if len(set(map(normalize_column_name, frame.columns))) < frame.width:
        raise IdiomineError(
            f"{name} has columns whose names differ only in case: {', '.join(frame.columns)}. Keep one."
        )
    frame = frame.rename(normalize_column_name)
    if "expression" not in frame.columns:
        raise IdiomineError(f"{name} has no column named expression, only {', '.join(frame.columns)}. Rename one.")
    scalar_columns = [column for column in _SCALAR_COLUMNS if column in frame]
    if nested_columns := [column for column in scalar_columns if frame.schema[column].is_nested()]:
        raise IdiomineError(f"{name}: {nested_columns[0]} contains lists or objects. It must have one value per row.")
    lines = pl.int_range(1, pl.len() + 1) if line_numbers is None else pl.Series(line_numbers, dtype=pl.Int64)
    cells = pl.col(scalar_columns).cast(pl.String).str.strip_chars().replace("", None)
    frame = frame.with_columns(cells, lines.alias(LINE_COLUMN))
    return _convert_sheet(
        Sheet(name, frame.filter(pl.any_horizontal(pl.col(scalar_columns).is_not_null()))), lemma_lang
    )


def _parse_workbook(path: StrPath) -> Sheet:
    """Concatenate the sheets that have a column named expression or, if none has, all sheets as plain lists."""
    name, worksheets = get_display_name(path), read_worksheets(path)
    if not worksheets:
        raise IdiomineError(f"{name} is empty. A lexicon has one expression per row.")
    sheets = parse_worksheets(worksheets, lambda worksheet: worksheet.parse_named_table(["expression"]), "expression")
    tables = [sheet.table for sheet in sheets] or list(map(_parse_plain_worksheet, worksheets))
    return Sheet(name, pl.concat(tables, how="diagonal"))


def _parse_plain_worksheet(worksheet: Worksheet) -> pl.DataFrame:
    sheet = worksheet.parse_headerless_table()
    first_column, *other_columns = sheet.table.drop(LINE_COLUMN).columns
    for column in other_columns:
        sheet.check_rows(sheet.table[column].is_not_null(), column, _HEADER_HINT)
    return sheet.table.rename({first_column: "expression"}).filter(~pl.col("expression").str.starts_with("#"))


def _parse_plain_list(text: str, name: str) -> Sheet:
    """Parse one expression per line; # starts a comment line. A spreadsheet may have added quotes and empty cells."""
    cell = pl.col("expression").str.strip_chars().str.strip_chars(SEPARATORS + " ")
    unquoted_cell = cell.str.extract(r'^"((?:[^"]|"")*)"$').str.replace_all('""', '"', literal=True)
    table = pl.DataFrame({"expression": text.split("\n")}).with_row_index(LINE_COLUMN, 1).with_columns(cell)
    table = table.filter(cell != "", ~cell.str.starts_with("#"))
    has_separator = table["expression"].str.contains("\t", literal=True)
    if separator := detect_separator("\n".join(table["expression"].head(1000))):
        # A comma before a space and a word may belong to the expression, as in "easy come, easy go".
        pattern = r",\S|, [-.\d]" if separator == "," else pl.escape_regex(separator)
        has_separator |= table["expression"].str.contains(pattern)
    Sheet(name, table).check_rows(
        has_separator & table.select(unquoted_cell.is_null()).to_series(),
        "expression",
        _HEADER_HINT,
    )
    return Sheet(name, table.select(pl.coalesce(unquoted_cell, cell), LINE_COLUMN))


def _convert_paper_sheet(sheet: Sheet) -> Lexicon:
    """Convert the released format, with the columns compo, assoc and mwe."""
    scores, expression = sheet.parse_floats("compo"), pl.col("mwe")
    table = sheet.table.select(
        LINE_COLUMN,
        expression=pl.when(expression.str.contains(" "))
        .then(expression)
        .otherwise(expression.str.replace_all("_", " ")),
        compositionality=scores.replace(_PAPER_FILTERED_SCORE, None).cast(pl.String),
        association=sheet.parse_floats("assoc") if "assoc" in sheet.table else None,
        flag=pl.when(scores == _PAPER_FILTERED_SCORE).then(pl.lit("filtered")),
        matching=pl.lit(str(MatchSettings(WordNormalizer("form"), PAPER_THRESHOLD))),
    )
    return _convert_sheet(Sheet(sheet.name, table))


def _convert_sheet(sheet: Sheet, lemma_lang: str | None = None, *, is_marks_file: bool = False) -> Lexicon:
    expressions = _parse_expressions(sheet)
    sheet = _parse_patterns(sheet)
    table = sheet.table
    space_counts = expressions.str.count_matches(" ", literal=True)
    is_single_word = (space_counts == 0) & table.with_columns(get_pattern(table.lazy()))["pattern"].is_null()
    match_settings = _parse_match_settings(sheet)
    if match_settings.normalizer.by == "lemma":
        lemma_lang = lemma_lang or match_settings.normalizer.lang
    if lemma_lang is not None and len(indices := is_single_word.arg_true()):
        # One word may be a separable or a reflexive verb: stattfinden, darse.
        patterns = parse_entries(expressions.gather(indices), lemma_lang, lemmas=True)
        is_single_word.scatter(indices, ~patterns.str.contains("/PREFIX|<reflexive>").fill_null(False))
    sheet.check_rows(
        space_counts >= MAX_EXPRESSION_WORDS,
        "expression",
        f"It has over {MAX_EXPRESSION_WORDS} words. Is this file running text?",
    )
    if "compositionality" not in table and (synonyms := [name for name in _SCORE_COLUMN_SYNONYMS if name in table]):
        logger.warning(
            "%s: the column %s is not used. To use it as the score, name it compositionality.", sheet.name, synonyms[0]
        )
    columns: dict[str, pl.Series | pl.Expr] = {
        "expression": expressions,
        "count": sheet.parse_integers("count") if "count" in table else pl.lit(None, pl.Int64),
        "compositionality": sheet.parse_floats("compositionality")
        if "compositionality" in table
        else pl.lit(None, pl.Float64),
    }
    for name, dtype in table.drop(*columns, LINE_COLUMN, strict=False).schema.items():
        if name == "variants":
            columns[name] = _parse_variants(sheet)
        else:
            columns[name] = sheet.infer_column_type(name) if dtype == pl.String and name != "flag" else table[name]
    if table.schema.get("mark") == pl.String:  # from a marks file of the web UI
        rejection_flag = pl.when(is_rejected(pl.col("mark"))).then(pl.lit("rejected"))
        columns["flag"] = pl.coalesce(rejection_flag, "^flag$")
    rows = table.with_columns(**columns).select(*columns).filter(~is_single_word)
    if is_marks_file or has_marks_layout(table):
        rows = _disable_unmarked_rows(rows, match_settings, sheet.name)
    _report_single_words(sheet, is_single_word)
    rows = rows.sort("compositionality", nulls_last=True, maintain_order=True)
    if rows["expression"].n_unique() < rows.height:
        rows = rows.unique(pl.col("expression", "^(flag|pattern)$"), keep="first", maintain_order=True)
    return Lexicon(rows.lazy(), match_settings, sheet.name)


def _disable_unmarked_rows(rows: pl.DataFrame, match_settings: MatchSettings, name: str) -> pl.DataFrame:
    """Keep the rows without a mark listed, but unmatched: a row with a matching cell and no score never passes."""
    is_unmarked = pl.col("mark").is_null()
    if not (unmarked_count := rows["mark"].null_count()):
        return rows
    logger.warning("%s: %d row(s) have no mark, and are not matched. Mark them %s.", name, unmarked_count, ACCEPT)
    matching_cell = pl.coalesce(
        pl.when(is_unmarked).then(pl.lit(str(match_settings._replace(min_probability=None)))), f"^{MATCHING_COLUMN}$"
    )
    return rows.with_columns(matching_cell.alias(MATCHING_COLUMN), pl.when(~is_unmarked).then("compositionality"))


def _parse_expressions(sheet: Sheet) -> pl.Series:
    """Validate the expression column, and reduce each run of whitespace to one space."""
    cells = sheet.table["expression"]
    sheet.check_rows(cells.is_null(), "expression", "Fill it in, or delete the row.")
    sheet.check_rows(cells.str.contains("[\t\n]"), "expression", "It contains a tab or line end. Is a quote unclosed?")
    return cells.str.replace_all(r"\s{2,}|[^\S ]", " ")


def _parse_patterns(sheet: Sheet) -> Sheet:
    """Validate the patterns of an export. A row whose expression was edited loses those of the old expression."""
    if MATCHING_COLUMN not in sheet.table:
        return sheet
    table, is_edited = remove_checksums(sheet.table)
    has_checksum = (table[MATCHING_COLUMN] != sheet.table[MATCHING_COLUMN]).fill_null(False)
    if not has_checksum.any():
        return sheet
    pattern = pl.col("pattern") if "pattern" in table else pl.lit(None).alias("pattern")
    table = table.with_columns(pattern.cast(pl.String).str.strip_chars().replace("", None))
    is_malformed = table["pattern"].is_not_null() & table.select(get_pattern(table.lazy())).to_series().is_null()
    hint = "It must look like `take/VERB <object> into/ADP account/NOUN`, or be empty."
    sheet.check_rows(is_malformed & ~is_edited, "pattern", hint)
    is_typed = is_edited | (has_checksum & table["pattern"].is_null())  # the variants only described the pattern
    columns = pl.when(~is_typed).then(pl.col("^(pattern|variants|in_dictionary|length)$"))
    return Sheet(sheet.name, table.with_columns(columns))


def _report_single_words(sheet: Sheet, is_single_word: pl.Series) -> None:
    if is_single_word.all():
        hint = "No entry has several words. Put spaces between the words of each."
        sheet.check_rows(is_single_word, "expression", hint)
    elif skipped_count := is_single_word.sum():
        line_number, word = sheet.table.filter(is_single_word).select(LINE_COLUMN, "expression").row(0)
        logger.warning(
            "%s: skipped %d one-word entries, such as %r on %s.",
            sheet.name,
            skipped_count,
            word,
            format_position(line_number),
        )


def _parse_variants(sheet: Sheet) -> pl.Series:
    """Convert cells such as `red tape (40); Red Tape (2)`, lists of strings, or lists of structs."""
    cells, variant = sheet.table["variants"], pl.element()
    if cells.dtype in (pl.String, pl.Null):
        cells = cells.cast(pl.String).str.split(";")
    if cells.dtype in (pl.List(pl.String), pl.List(pl.Null)):
        variant = variant.cast(pl.String).str.strip_chars()
        text, count = variant.str.replace(r"\s*\((\d+|--)\)$", ""), variant.str.extract(r"\((\d{1,18})\)$")
    else:
        text, count = variant.struct.field("text"), variant.struct.field("count")
    try:
        return cells.list.eval(pl.struct(text=text, count=count)).cast(_VARIANTS_DTYPE)
    except pl.exceptions.PolarsError as error:
        raise IdiomineError(f"{sheet.name}: variants must be a list of strings, or of text and count.") from error


def _parse_match_settings(sheet: Sheet) -> MatchSettings:
    """Return the settings in `MATCHING_COLUMN`. All rows must have the same normalizer; the loosest limits win."""
    if MATCHING_COLUMN not in sheet.table:
        return MatchSettings()
    cells = sheet.table[MATCHING_COLUMN]
    distinct_settings: list[MatchSettings] = []
    for cell in cells.drop_nulls().unique(maintain_order=True):
        if (settings := MatchSettings.parse_cell(cell)) is None:
            hint = "It must look like `by:lemma lang:en threshold:0.3`, or be empty."
            sheet.check_rows(cells == cell, MATCHING_COLUMN, hint)
        elif distinct_settings and settings.normalizer != distinct_settings[0].normalizer:
            hint = f"Earlier rows have `{distinct_settings[0]}`. Give all rows the same value."
            sheet.check_rows(cells == cell, MATCHING_COLUMN, hint)
        else:
            distinct_settings.append(settings)
    merged_settings = max(
        distinct_settings,
        key=lambda settings: (settings.threshold is None, settings.threshold),
        default=MatchSettings(),
    )
    probabilities = [settings.min_probability for settings in distinct_settings if settings.min_probability is not None]
    return merged_settings._replace(min_probability=min(probabilities, default=None))
