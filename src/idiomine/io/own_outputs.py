"""Recognition of idiomine's own outputs by their content, so that they are not read back as part of a corpus."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath
lazy import zipfile
lazy import zlib

lazy import polars as pl

from idiomine.io.compression import decompress_stream
from idiomine.io.run_directory import LEXICON_FILE, MANIFEST_FILE, STEPS_DIRECTORY

PARQUET_MAGIC = b"PAR1\x15"

_SCORE_COLUMNS = frozenset([b"compositionality", b"count", b"association", b"keyness"])
_CONCORDANCE_COLUMNS = frozenset([b"left", b"match", b"right"])
_SIGNATURE = re.compile(
    rb'(?i:\s*<(?:!doctype html|html))(?s:.*?)<meta name="generator" content="idiomine'
    rb"|(?:#.*\n)*?# generator = idiomine"
    rb"|\d+ \d+\n\S+(?: -?\d+(?:\.\d+(?:e[+-]?\d+)?|e[+-]?\d+)){2,}+"  # word2vec's text format
    rb"|\d+ \d+\n\S+ [^\0-\x08\x0e-\x1a]*+[\0-\x08\x0e-\x1a]"  # word2vec's binary format
    rb"|%PDF-1\.4\n%\xac\xdc \xab\xba\n"  # a Matplotlib plot
)
_JSON_KEY = re.compile(rb'"(\w+)"\s*:')
_FIRST_JSON_RECORD = re.compile(rb'[\s\[]*(\{(?:"(?:[^"\\]|\\.)*+"|[^}"])*+)')
_XLSX_PARTS = ("xl/worksheets/sheet1.xml", "xl/sharedStrings.xml")
_XLSX_PREFIX_BYTES = 1 << 16
_XLSX_TEXT = re.compile(rb"<t(?: [^>]*)?>([^<]*)</t>")
_XLSX_SHARED_STRING_INDEX = re.compile(rb't="s"[^>]*><v>(\d{1,9})<')

# A directory that has a file for each pattern of one group is a run, a model or an experiment.
_DIRECTORY_SIGNATURES = (
    (MANIFEST_FILE, LEXICON_FILE, f"{STEPS_DIRECTORY}/corpus-*/*"),
    ("model.json", "translations.parquet", "word_model.npy"),
    ("model.json", "tagger.npz"),
    ("model.json", "classifier.npz"),
    ("runs/baseline-0-*.json",),
)


def is_output_file(path: Path, prefix: bytes) -> bool:
    """Whether idiomine wrote the file, whose decompressed content starts with `prefix`."""
    if _SIGNATURE.match(prefix):
        return True
    columns = frozenset(_read_column_names(path, prefix))
    return (b"expression" in columns and bool(columns & _SCORE_COLUMNS)) or columns >= _CONCORDANCE_COLUMNS


def is_replaceable_output(path: Path) -> bool:
    """Whether a file in a corpus directory is not corpus text, because it is empty or idiomine wrote it."""
    with path.open("rb") as file:
        prefix = next(decompress_stream(file, str(path)), b"")
    return not prefix or is_output_file(path, prefix)


def is_output_directory(directory: Path) -> bool:
    return any(all(any(directory.glob(pattern)) for pattern in patterns) for patterns in _DIRECTORY_SIGNATURES)


def find_output_directories(files: Collection[PurePosixPath]) -> set[PurePosixPath]:
    """Like `is_output_directory`, for the directories in an archive that has the members `files`."""

    def find_parents(pattern: str) -> set[PurePosixPath]:
        suffix, depth = PurePosixPath(pattern).suffix, pattern.count("/")
        return {file.parents[depth] for file in files if file.name.endswith(suffix) and file.match(pattern)}

    directories: set[PurePosixPath] = set()
    for first_pattern, *other_patterns in _DIRECTORY_SIGNATURES:
        if candidates := find_parents(first_pattern):
            directories |= candidates.intersection(*map(find_parents, other_patterns))
    return directories


def _read_column_names(path: Path, prefix: bytes) -> Iterable[bytes]:
    """A corrupt file has no columns here; its reader reports it."""
    if prefix.startswith(PARQUET_MAGIC):
        with suppress(pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError), path.open("rb") as file:
            return [name.encode() for name in pl.read_parquet_schema(file)]
        return ()
    if prefix.startswith(b"PK\x03\x04"):
        with suppress(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError):
            return _read_xlsx_header(path)
        return ()
    prefix = prefix.removeprefix(b"\xef\xbb\xbf")
    if record := _FIRST_JSON_RECORD.match(prefix):
        return _JSON_KEY.findall(record[1])
    header = prefix.partition(b"\n")[0]
    names = [name.strip(b'"\r') for name in re.split(rb"[\t,;]", header, maxsplit=100)]
    return () if any(name.startswith(b" ") for name in names) else names  # prose has a space after a comma


def _read_xlsx_header(path: Path) -> list[bytes]:
    """Look only at the start of the first sheet: a workbook library would load all of it."""
    with zipfile.ZipFile(path) as archive:

        def read_start(name: str) -> bytes:
            with suppress(KeyError), archive.open(name) as file:
                return file.read(_XLSX_PREFIX_BYTES)
            return b""

        sheet, shared_part = map(read_start, _XLSX_PARTS)
    first_row, shared_strings = sheet.partition(b"</row>")[0], _XLSX_TEXT.findall(shared_part)
    indices = map(int, _XLSX_SHARED_STRING_INDEX.findall(first_row))
    return _XLSX_TEXT.findall(first_row) + [shared_strings[index] for index in indices if index < len(shared_strings)]
