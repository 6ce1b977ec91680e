import io
import json
import os

import openpyxl
import polars as pl
import pytest

from idiomine.errors import IdiomineError
from idiomine.io.arrays import read_parquet
from idiomine.io.table_writer import (
    TABLE_FORMATS,
    open_table_writer,
    resolve_table_format,
    serialize_table,
    unescape_formulas,
    write_table,
)

SCHEMA = {"text": pl.String, "number": pl.Int64}
TEXTS = ["=1+1", "+a", "-b", "@c", "'=d", "'tis", 'say "x"', "a,b"]


@pytest.mark.parametrize(("name", "separator"), [("out.csv", ","), ("out.TSV", "\t")])
def test_write_table_escapes_formulas_reversibly(tmp_path, name, separator):
    write_table(pl.DataFrame({"text": TEXTS, "number": -1.5}), output=tmp_path / name)
    table = pl.read_csv(tmp_path / name, separator=separator)
    assert not any(cell[0] in "=+-@" for cell in table["text"])
    assert table.with_columns(unescape_formulas(pl.col("text"))).rows() == [(text, -1.5) for text in TEXTS]


READERS = {
    "tsv": lambda path: pl.read_csv(path, separator="\t"),
    "csv": pl.read_csv,
    "jsonl": lambda path: pl.DataFrame([json.loads(line) for line in path.read_text().splitlines()], SCHEMA),
    "parquet": read_parquet,
    "xlsx": lambda path: pl.DataFrame(list(openpyxl.load_workbook(path).active.values)[1:], SCHEMA, orient="row"),
}


@pytest.mark.parametrize("table_format", TABLE_FORMATS)
@pytest.mark.parametrize("batch_sizes", [[], [0], [0, 2, 0, 1, 3]])
def test_open_table_writer_batches_concatenate(tmp_path, monkeypatch, table_format, batch_sizes):
    monkeypatch.setattr("idiomine.io.table_writer._MAX_BUFFERED_PARQUET_BYTES", 0)
    batches = [[(f"row {size}", index) for index in range(size)] for size in batch_sizes]
    with open_table_writer(path := tmp_path / f"a.{table_format}", None, SCHEMA) as writer:
        for batch in batches:
            writer.write(pl.DataFrame(batch, SCHEMA, orient="row").select("number", "text"))
    table = READERS[table_format](path)
    assert (table.columns, table.rows()) == (list(SCHEMA), [row for batch in batches for row in batch])


@pytest.mark.parametrize("table_format", TABLE_FORMATS)
def test_open_table_writer_error_in_block_leaves_no_file(tmp_path, table_format):
    with pytest.raises(KeyError), open_table_writer(tmp_path / "a", table_format, SCHEMA):
        raise KeyError
    assert not list(tmp_path.iterdir())


def test_resolve_table_format_ignores_compression_suffix():
    assert [resolve_table_format(None, name) for name in ("a.TSV.gz", "a.b.xlsx")] == ["tsv", "xlsx"]
    with pytest.raises(IdiomineError, match="cannot infer"):
        resolve_table_format(None, "a.gz")


class Terminal(io.BytesIO):
    def isatty(self):
        return True


@pytest.mark.parametrize("table_format", TABLE_FORMATS)
def test_serialize_table_terminal_receives_no_control_characters(table_format):
    text = "a\x1b[2J\x9b\x07\r\x7f"
    table, terminal = pl.DataFrame({text: [text], "list": [[text]]}), Terminal()
    if table_format in ("parquet", "xlsx"):
        with pytest.raises(IdiomineError, match="binary format"):
            serialize_table(table, table_format, terminal)
        return
    serialize_table(table, table_format, terminal)
    assert terminal.getvalue().decode().replace("\t", "").replace("\n", "").isprintable()
    if table_format == "jsonl":
        assert json.loads(terminal.getvalue()) == {text: text, "list": [text]}


def test_list_command_long_table_on_terminal_has_no_escape_sequence(tmp_path, terminal_cli):
    (path := tmp_path / "a.txt").write_text("".join(f"red \x1b[2Jtape{index}\n" for index in range(5001)))
    output = terminal_cli("list", path, "--top", 6000)
    assert "\x1b" not in output and "\ufffd[2Jtape5000" in output


@pytest.mark.parametrize("table_format", TABLE_FORMATS)
def test_serialize_table_full_disk_or_closed_pipe_raises_os_error(table_format):
    table = pl.DataFrame({"text": TEXTS})
    with open("/dev/full", "wb", buffering=0) as file, pytest.raises(OSError, match="No space"):
        serialize_table(table, table_format, file)
    read_descriptor, write_descriptor = os.pipe()
    os.close(read_descriptor)
    with open(write_descriptor, "wb", buffering=0) as file, pytest.raises(BrokenPipeError):
        serialize_table(table, table_format, file)
