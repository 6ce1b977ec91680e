"""The output formats of `tag`: each connects a `Tagger` to a writer."""

import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import IO, Literal, get_args
lazy import tempfile

import polars as pl

from idiomine.errors import IdiomineError
from idiomine.io.paths import get_format_suffix, open_output
from idiomine.io.table_writer import TABLE_FORMATS, TableFormat, open_table_writer, write_table
from idiomine.io.terminal import escape_json_control_characters
from idiomine.matching.writers.chunks import TaggedChunk
from idiomine.readers.input_files import InputFile
from idiomine.tagging.tagger import Tagger
lazy from idiomine.matching.writers.cupt import CUPT_HEADER, GENERATOR_COMMENT, format_cupt
lazy from idiomine.matching.writers.highlight import highlight_matches
lazy from idiomine.matching.writers.joined import join_matches
lazy from idiomine.matching.writers.jsonl import JsonLinesFormatter
lazy from idiomine.matching.writers.report.page import HtmlReport
lazy from idiomine.matching.writers.tables import (
    FLAT_MATCH_SCHEMA,
    MATCH_SCHEMA,
    SUMMARY_SCHEMA,
    Summary,
    build_match_tables,
    summarize_chunk,
)

TagFormat = Literal["highlight", "jsonl", "tsv", "csv", "xlsx", "parquet", "html", "joined", "cupt"]
TAG_FORMATS: tuple[TagFormat, ...] = get_args(TagFormat)

_FORMAT_BY_SUFFIX: dict[str, TagFormat] = {
    **{f".{format}": format for format in TABLE_FORMATS},
    ".html": "html",
    ".htm": "html",
    ".cupt": "cupt",
}


def resolve_format(
    format: TagFormat | None, output: Path | None, summary: bool, files: Sequence[InputFile]
) -> TagFormat | None:
    """Return the format to write. None is the default table format of standard output, for a summary."""
    if format is None and output is not None:
        format = _FORMAT_BY_SUFFIX.get(get_format_suffix(output))
    if summary:
        if format in ("highlight", "joined", "cupt"):
            raise IdiomineError(f"a summary cannot be written as {format}. Omit `summary`, or set `format` to a table.")
        return format or (None if output is None else "jsonl")
    if format is None and files and all(file.format == "conllu" for file in files):
        return "cupt"
    return format or ("highlight" if output is None and sys.stdout.isatty() else "jsonl")


def collect_matches(tagger: Tagger) -> pl.DataFrame:
    tables = [MATCH_SCHEMA.to_frame()]
    tagger.search_files(build_match_tables, tables.extend)
    return pl.concat(tables)


def collect_summary(tagger: Tagger) -> pl.DataFrame:
    summary = Summary()
    tagger.search_files(summarize_chunk, partial(_apply_to_each, summary.add_table))
    return summary.build_table()


def write_output(
    tagger: Tagger, output: Path | None, format: TagFormat | None, summary: bool, includes_file_names: bool
) -> None:
    """Write to `output`, or to standard output if it is None. `format` is a result of `resolve_format`."""
    match format:
        case "html":
            with open_output(output) as file:
                _write_report(tagger, file, has_text=not summary)
        case "cupt":
            with open_output(output) as file:
                _write_cupt(tagger, file)
        case "highlight" | "joined":
            with open_output(output) as file:
                _write_text(tagger, file, format)
        case "jsonl" if not summary:
            with open_output(output) as file:
                _write_json_lines(tagger, file, includes_file_names)
        case None:
            table = collect_summary(tagger)
            if sys.stdout.isatty():
                empty_columns = [name for name in ("category", "probability") if table[name].is_null().all()]
                table = table.drop(*empty_columns, *["file"] * (not includes_file_names))
            write_table(table)
        case _:
            _write_table(tagger, output, format, summary)


def _write_table(tagger: Tagger, output: Path | None, format: TableFormat, summary: bool) -> None:
    is_flat = format != "parquet"
    schema = SUMMARY_SCHEMA if summary else FLAT_MATCH_SCHEMA if is_flat else MATCH_SCHEMA
    with open_table_writer(output, format, schema) as writer:
        if summary:
            writer.write(collect_summary(tagger))
        else:
            tagger.search_files(partial(build_match_tables, is_flat=is_flat), partial(_apply_to_each, writer.write))


def _write_json_lines(tagger: Tagger, file: IO[bytes], includes_file_names: bool) -> None:
    is_terminal = file.isatty()

    def write_batches(batches: Iterable[memoryview]) -> None:
        for batch in batches:
            file.write(escape_json_control_characters(str(batch, "utf-8")).encode() if is_terminal else batch)
        file.flush()

    tagger.search_files(JsonLinesFormatter(includes_file_names).format_matches, write_batches)


def _write_text(tagger: Tagger, file: IO[bytes], format: Literal["highlight", "joined"]) -> None:
    """A line end is added only between files, and at the end of the text on a terminal."""
    format_chunk = highlight_matches if format == "highlight" else join_matches
    is_line_complete = True

    def render_chunk(tagged_chunk: TaggedChunk) -> list[tuple[bytes | memoryview, bool]]:
        return [(format_chunk(tagged_chunk), tagged_chunk.chunk.starts_file)]

    def write_texts(texts: Iterable[tuple[bytes | memoryview, bool]]) -> None:
        nonlocal is_line_complete
        for text, starts_file in texts:
            file.writelines([b"\n" * (starts_file and not is_line_complete), text])
            is_line_complete = text[-1:] == b"\n"
        file.flush()

    tagger.search_files(render_chunk, write_texts)
    if not is_line_complete and file.isatty():
        file.write(b"\n")


def _write_cupt(tagger: Tagger, file: IO[bytes]) -> None:
    pending_comment = f"{GENERATOR_COMMENT}\n".encode()

    def write_sentences(texts: Iterable[bytes]) -> None:
        nonlocal pending_comment
        for text in filter(None, texts):
            file.writelines([pending_comment, text])
            pending_comment = b""
        file.flush()

    file.write(CUPT_HEADER)
    tagger.search_files_with_conllu(lambda tagged_chunk: [format_cupt(tagged_chunk)], write_sentences)


def _write_report(tagger: Tagger, file: IO[bytes], has_text: bool) -> None:
    with tempfile.TemporaryFile(prefix="idiomine-") if has_text else nullcontext() as spool:
        report = HtmlReport(spool)
        tagger.search_files(lambda tagged_chunk: [tagged_chunk], partial(_apply_to_each, report.add_chunk))
        file.writelines(report.render_page())


def _apply_to_each[Item](function: Callable[[Item], object], items: Iterable[Item]) -> None:
    for item in items:
        function(item)
