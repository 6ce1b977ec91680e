"""Readers for formats with one document per record: JSON lines, JSON arrays, CSV and TSV, and Parquet."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace

import polars as pl

from idiomine.errors import CorruptFileError, IdiomineError
from idiomine.io.arrays import scan_parquet
from idiomine.io.streams import MAX_LINE_BYTES, align_to_lines
from idiomine.readers.annotated import clean_wikiextractor_article
from idiomine.readers.blocks import Block
from idiomine.readers.delimited import parse_table_documents
from idiomine.readers.segments import Segment, pack_segments
from idiomine.readers.source import Source, SourceReader
from idiomine.readers.text_columns import find_named_column, format_missing_column
from idiomine.readers.wrapping import unwrap_document
from idiomine.runtime.progress import logger

_PARQUET_BATCH_SIZE = 1000
_JSON_DECODER = json.JSONDecoder(strict=False, parse_int=float)  # `int` refuses over 4,300 digits

type _JsonRecord = tuple[int | str, object]  # a location, as in `Locations`, and the value


def read_json_lines(source: Source) -> Iterator[Block]:
    reader = SourceReader(source, lambda text: text.find(b"\n") + 1 or None)
    unreported_line_count = 0

    def count_line_ends() -> Iterator[bytes]:
        nonlocal unreported_line_count
        for chunk in reader:
            unreported_line_count += chunk.count(b"\n")
            yield chunk

    segments = _convert_json_records(_parse_json_lines(count_line_ends(), source), source)
    for block in pack_segments(segments, source.name, reader.pop_consumed_bytes):
        line_count, unreported_line_count = unreported_line_count, 0
        yield block._replace(line_count=line_count)
    if unreported_line_count and not source.is_whole_file:  # later ranges need the count, even without text
        yield Block(b"", source.name, consumed_bytes=reader.pop_consumed_bytes(), line_count=unreported_line_count)


def read_json(source: Source) -> Iterator[Block]:
    reader, buffer = SourceReader(source), bytearray()
    for chunk in reader:
        buffer += chunk
        if len(buffer) > MAX_LINE_BYTES:
            raise IdiomineError(f"{source.name} is JSON of over {MAX_LINE_BYTES >> 20} MB. Convert it to JSON lines.")
    value = _parse_json(buffer.decode(), source, None)
    items = value if isinstance(value, list) else [value]
    records = ((f"record {number}", item) for number, item in enumerate(items, 1))
    return pack_segments(_convert_json_records(records, source), source.name, reader.pop_consumed_bytes)


def read_table(source: Source) -> Iterator[Block]:
    reader = SourceReader(source)
    return pack_segments(parse_table_documents(reader), source.name, reader.pop_consumed_bytes)


def read_parquet(source: Source) -> Iterator[Block]:
    consumed_bytes = reported_bytes = 0  # estimated from the share of rows read

    def read_documents() -> Iterator[Segment]:
        nonlocal consumed_bytes
        try:
            table = scan_parquet(source.path, low_memory=True)
            schema = table.collect_schema()
            if (column := find_named_column(schema, source.options.text_column)) is None:
                raise IdiomineError(format_missing_column(schema, source.options.text_column, source.name))
            if schema[column] not in (pl.String, pl.Categorical, pl.Enum):
                raise IdiomineError(f"{source.name}: {column} has type {schema[column]}, not text. Set `text_column`.")
            titles = pl.col("title") if schema.get("title") == pl.String else pl.lit(None)
            row_count = table.select(pl.len()).collect().item()
            table = table.select(title=titles, text=pl.col(column).cast(pl.String).fill_null(""))
            record_number = 0
            for batch in table.collect_batches(chunk_size=_PARQUET_BATCH_SIZE):
                consumed_bytes = source.size * (record_number + batch.height) // max(row_count, 1)
                for title, text in batch.iter_rows():
                    record_number += 1
                    yield Segment(unwrap_document(text, source.options.layout), f"record {record_number}", title=title)
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            raise CorruptFileError(source.name, str(error).partition("\n")[0]) from error

    def pop_consumed_bytes() -> int:
        nonlocal reported_bytes
        byte_count, reported_bytes = consumed_bytes - reported_bytes, consumed_bytes
        return byte_count

    return pack_segments(read_documents(), source.name, pop_consumed_bytes)


def _format_location(source: Source, location: int | str) -> str:
    if isinstance(location, str):
        return f"{source.name}, {location}"
    return f"{source.name}, line {location}" + (f" after byte {source.start:,}" if source.start else "")


def _parse_json_lines(chunks: Iterable[bytes], source: Source) -> Iterator[_JsonRecord]:
    lines = (line for chunk in align_to_lines(chunks, source.name) for line in chunk[:-1].decode().split("\n"))
    for line_number, line in enumerate(lines, 1):
        if line and not line.isspace():
            yield line_number, _parse_json(line, source, line_number)


def _parse_json(text: str, source: Source, line_number: int | None) -> object:
    try:
        return _JSON_DECODER.decode(text.removeprefix("\ufeff"))
    except json.JSONDecodeError as error:
        raise IdiomineError(
            f"{_format_location(source, line_number or error.lineno)}: not valid JSON ({error.msg}). "
            "Correct it, or copy the file again if it is truncated."
        ) from error
    except RecursionError:
        error_prefix = _format_location(source, line_number) if line_number else source.name
        raise IdiomineError(f"{error_prefix}: the JSON is nested too deeply. Flatten it.") from None


def _get_json_text(record: object, source: Source) -> object:
    if not isinstance(record, dict):
        return record
    field = find_named_column(record, source.options.text_column)
    return None if field is None else record[field]


def _convert_json_records(records: Iterable[_JsonRecord], source: Source) -> Iterator[Segment]:
    """Skip and count the records without text. It is an error if the file has no others."""
    has_text, skipped_count = False, 0
    first_skipped: _JsonRecord | None = None
    for location, record in records:
        if (text := _get_json_text(record, source)) is None:
            skipped_count, first_skipped = skipped_count + 1, first_skipped or (location, record)
            continue
        if not isinstance(text, str):
            raise IdiomineError(f"{_format_location(source, location)}: the text is not a string. Check `text_column`.")
        has_text, title = True, None
        if isinstance(record, dict) and isinstance(record.get("title"), str):
            title = record["title"]
            if title and isinstance(url := record.get("url"), str) and "?curid=" in url:
                text = clean_wikiextractor_article(title, text)
        yield Segment(unwrap_document(text, source.options.layout), location, title=title)
    if first_skipped:
        if not has_text:
            _check_file_has_text(source, first_skipped[1])
        logger.warning(
            "skipped %s record(s) without text. The first is in %s.",
            f"{skipped_count:,}",
            _format_location(source, first_skipped[0]),
        )


def _check_file_has_text(source: Source, example_record: object) -> None:
    """Called for a source without text. If that is a byte range, the text may be in another."""
    if not source.is_whole_file:
        whole_file = replace(source, start=0, end=source.file_size)
        records = _parse_json_lines(SourceReader(whole_file), whole_file)
        if any(_get_json_text(record, source) is not None for _, record in records):
            return
    fields = example_record if isinstance(example_record, dict) else {}
    if field := find_named_column(fields, source.options.text_column):
        raise IdiomineError(f"{source.name}: no record has text; {field!r} is null. Check `text_column`.")
    raise IdiomineError(format_missing_column(fields, source.options.text_column, source.name))
