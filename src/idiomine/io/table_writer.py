"""Table output: aligned on a terminal, TSV in a pipe, and CSV, JSON lines, Parquet or XLSX on request."""

import io
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import IO, Literal, NamedTuple, get_args
lazy import shutil

lazy import polars as pl
lazy import polars.selectors as cs

from idiomine.errors import IdiomineError
from idiomine.io.temporary import open_temporary_directory
from idiomine.runtime.validation import StrPath, check_choice
lazy from idiomine.io.compression import COMPRESSION_SUFFIXES
lazy from idiomine.io.paths import open_output
lazy from idiomine.io.terminal import escape_control_characters, escape_json_control_characters, print_aligned_table
lazy from idiomine.io.workbook_writer import MAX_CELL_LENGTH, exceeds_cell_length, open_workbook_writer

TableFormat = Literal["tsv", "csv", "jsonl", "parquet", "xlsx"]
TABLE_FORMATS: tuple[TableFormat, ...] = get_args(TableFormat)
type TableSchema = Mapping[str, pl.DataType | type[pl.DataType]]
type _BatchWriter = Callable[[pl.DataFrame], None]

_BINARY_FORMATS = ("parquet", "xlsx")
# A spreadsheet evaluates a cell with this prefix as a formula. A leading apostrophe keeps it text.
_FORMULA_PREFIX = r"'*[=+\-@\t\r]"
_MAX_ALIGNED_ROWS = 5_000
_ROW_BATCH_SIZE = 200_000
_MAX_BUFFERED_PARQUET_BYTES = 32 << 20


class TableWriter(NamedTuple):
    """`write(frame)` appends the rows of a data frame that has the table's columns."""

    write: _BatchWriter


def write_table(table: pl.DataFrame, format: TableFormat | None = None, output: StrPath | None = None) -> None:
    """Write `table` to `output`, or to standard output. Without `format`, the suffix of `output` selects one."""
    if output is None and format is None and sys.stdout.isatty() and table.height <= _MAX_ALIGNED_ROWS:
        print_aligned_table(_flatten_nested_columns(table))
        return
    with open_table_writer(output, format, table.schema) as writer:
        writer.write(table)


@contextmanager
def open_table_writer(output: StrPath | None, format: TableFormat | None, schema: TableSchema) -> Iterator[TableWriter]:
    """Write a table in batches, in bounded memory. A file appears only if the block succeeds.

    Args:
        output: The file to write, or None for standard output.
        format: If None, the suffix of `output` selects the format; standard output gets TSV.
        schema: The columns. Each batch is reduced to them and cast to their types.
    """
    format = resolve_table_format(format, output)
    header = pl.DataFrame(schema=schema)
    with open_output(output) as file, _open_serializer(file, format, header) as write_batch:
        yield TableWriter(lambda frame: write_batch(frame[header.columns].cast(header.schema)))


def resolve_table_format(format: str | None, output: StrPath | None) -> TableFormat:
    """Return `format`, or else the format that the suffix of `output` names, before any compression suffix."""
    if format is None and output is not None:
        if suffix_format := detect_table_format(output):
            return suffix_format
        raise IdiomineError(f"cannot infer a format from the name {output}. Set `format`: {', '.join(TABLE_FORMATS)}.")
    table_format = check_choice("format", format or "tsv", TABLE_FORMATS)
    if output is None:
        _check_printable(table_format, sys.stdout)
    return table_format


def detect_table_format(path: StrPath) -> TableFormat | None:
    """Return the format that a name such as x.csv or x.tsv.gz implies, or None."""
    name = Path(Path(path).name.lower())
    suffix = (name.with_suffix("") if name.suffix in COMPRESSION_SUFFIXES else name).suffix
    return next((candidate for candidate in TABLE_FORMATS if suffix == f".{candidate}"), None)


def serialize_table(table: pl.DataFrame, format: TableFormat, file: IO[bytes]) -> None:
    with _open_serializer(file, format, table.clear()) as write_batch:
        write_batch(table)


def check_cell_lengths(table: pl.DataFrame) -> None:
    """Raise an error if XLSX would truncate a cell of `table`, whose columns are text or nested."""
    for column in _flatten_nested_columns(table):
        if long_cell := next(filter(exceeds_cell_length, column.drop_nulls()), None):
            raise IdiomineError(
                f"{column.name} {long_cell[:40]!r}... exceeds the {MAX_CELL_LENGTH:,} characters of an XLSX cell. "
                "Set another `format`."
            )


def escape_formula(cell: str) -> str:
    """Prefix an apostrophe to a cell that a spreadsheet would evaluate."""
    return f"'{cell}" if re.match(_FORMULA_PREFIX, cell) else cell


def unescape_formulas(text: pl.Expr) -> pl.Expr:
    """Remove the apostrophe that CSV and TSV output has before a cell that looks like a formula."""
    return text.str.replace(f"^'({_FORMULA_PREFIX})", "$1")


def _check_printable(format: TableFormat, file: IO[str] | IO[bytes]) -> None:
    if format in _BINARY_FORMATS and file.isatty():
        raise IdiomineError(f"{format} is a binary format, which a terminal cannot show. Set `output` to a file.")


def _open_serializer(
    file: IO[bytes], format: TableFormat, header: pl.DataFrame
) -> AbstractContextManager[_BatchWriter]:
    """Only Python code writes to `file`, so a full disk or a closed pipe raises the usual OSError."""
    _check_printable(format, file)
    if format == "parquet":
        return _open_parquet_serializer(file, header)
    return _open_xlsx_serializer(file, header) if format == "xlsx" else _open_text_serializer(file, format, header)


@contextmanager
def _open_text_serializer(file: IO[bytes], format: TableFormat, header: pl.DataFrame) -> Iterator[_BatchWriter]:
    is_terminal, is_header_pending = file.isatty(), True

    def write_rows(rows: pl.DataFrame) -> None:
        nonlocal is_header_pending
        rows = _round_floats(rows)
        if format == "jsonl":
            text = rows.write_ndjson()
            text = escape_json_control_characters(text) if is_terminal else text
        else:
            rows = _flatten_nested_columns(rows).with_columns(cs.string().str.replace(f"^({_FORMULA_PREFIX})", "'$1"))
            text = rows.write_csv(separator="," if format == "csv" else "\t", include_header=is_header_pending)
            text = escape_control_characters(text) if is_terminal else text
        is_header_pending = False
        file.write(text.encode())

    def write_batch(batch: pl.DataFrame) -> None:
        for rows in batch.iter_slices(_ROW_BATCH_SIZE):
            write_rows(rows)

    yield write_batch
    if is_header_pending:
        write_rows(header)


@contextmanager
def _open_xlsx_serializer(file: IO[bytes], header: pl.DataFrame) -> Iterator[_BatchWriter]:
    with open_workbook_writer(file, header.columns) as writer:
        yield lambda batch: writer.write_rows(_flatten_nested_columns(_round_floats(batch)))


@contextmanager
def _open_parquet_serializer(file: IO[bytes], header: pl.DataFrame) -> Iterator[_BatchWriter]:
    """Polars cannot append to a Parquet file, so a large table is spooled in parts and merged."""
    batches, buffered_bytes = [header], 0.0
    part_paths: list[Path] = []

    def flush_batches(target: IO[bytes]) -> None:
        nonlocal batches, buffered_bytes
        pl.concat(batches).write_parquet(buffer := io.BytesIO())
        target.write(buffer.getbuffer())
        batches, buffered_bytes = [header], 0.0

    def spool_batches() -> None:
        part_paths.append(Path(directory, f"{len(part_paths)}.parquet"))
        with part_paths[-1].open("wb") as part_file:
            flush_batches(part_file)

    def write_batch(batch: pl.DataFrame) -> None:
        nonlocal buffered_bytes
        if buffered_bytes > _MAX_BUFFERED_PARQUET_BYTES:
            spool_batches()
        batches.append(batch)
        buffered_bytes += batch.estimated_size() + (1 << 12)  # an empty frame occupies memory too

    with open_temporary_directory() as directory:
        yield write_batch
        if not part_paths:
            flush_batches(file)
            return
        spool_batches()
        merged_path = Path(directory, "merged.parquet")
        try:
            pl.scan_parquet(part_paths, glob=False).sink_parquet(merged_path)  # noqa: TID251
        except pl.exceptions.PolarsError as error:
            raise IdiomineError(f"{merged_path} cannot be written ({error}). Free disk space, or set TMPDIR.") from None
        with merged_path.open("rb") as merged_file:
            shutil.copyfileobj(merged_file, file)


def _round_floats(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(cs.float().cast(pl.Float64).round_sig_figs(6))


def _flatten_nested_columns(table: pl.DataFrame) -> pl.DataFrame:
    """Format each nested value as one string, and cast categories to strings."""
    return table.with_columns(
        _format_value(pl.nth(index), dtype).alias(name)
        for index, (name, dtype) in enumerate(table.schema.items())
        if dtype.is_nested() or dtype in (pl.Categorical, pl.Enum, pl.Binary, pl.Duration)
    )


def _format_value(value: pl.Expr, dtype: pl.DataType | pl.datatypes.DataTypeClass) -> pl.Expr:
    """A list of pairs becomes `red tape (40); Red Tape (2)`, a list of scalars `a; b`, and any other struct JSON."""
    if isinstance(dtype, pl.List | pl.Array):
        items = value.arr.to_list() if isinstance(dtype, pl.Array) else value
        return items.list.eval(_format_value(pl.element(), dtype.inner)).list.join("; ")
    if isinstance(dtype, pl.Struct):
        match [field.dtype for field in dtype.fields]:
            case [text_type, number_type] if text_type == pl.String and number_type.is_numeric():
                number = value.struct[1].cast(pl.Float64).round(3) if number_type.is_float() else value.struct[1]
                return pl.format("{} ({})", value.struct[0], number.cast(pl.String).fill_null("--"))
        return pl.when(value.is_not_null()).then(value.struct.json_encode())
    if dtype == pl.Binary:
        return value.bin.encode("hex")
    return value.dt.to_string() if dtype == pl.Duration else value.cast(pl.String)
