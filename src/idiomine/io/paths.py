"""The guard that every command and API call applies to its output paths, and the opening of outputs."""

import io
import os
import stat
import sys
from collections.abc import Buffer, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Literal, override

lazy from xopen import xopen

from idiomine.errors import IdiomineError
from idiomine.io.atomic import write_atomically
from idiomine.io.permissions import restrict_permissions
from idiomine.io.run_directory import LEXICON_FILE, RESERVED_NAMES, STEPS_DIRECTORY, is_run_directory
from idiomine.runtime.validation import StrPath
lazy from idiomine.io.directories import walk_directory
lazy from idiomine.io.own_outputs import is_replaceable_output

STANDARD_INPUT = "-"

_OUTPUT_BUFFER_BYTES = 1 << 16
_COMPRESSION_BY_SUFFIX: dict[str, Literal["gz", "bz2", "xz", "zst"]] = {
    ".gz": "gz",
    ".bz2": "bz2",
    ".xz": "xz",
    ".zst": "zst",
}


class _SequentialWriter(io.RawIOBase):
    """Exposes only `write`. Libraries such as Polars would otherwise bypass a compressor through its `fileno`."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._position = 0

    @override
    def writable(self) -> bool:
        return True

    @override
    def write(self, data: Buffer, /) -> int:
        byte_count = self._file.write(data)
        self._position += byte_count
        return byte_count

    @override
    def tell(self) -> int:
        return self._position


def check_outputs(outputs: Iterable[StrPath | None], inputs: Iterable[StrPath | None] = ()) -> None:
    """Raise an error if an output would replace an input, another output or a run's own file. Call it before any work.

    Args:
        outputs: The files to be written. None, for standard output, is ignored.
        inputs: The files to be read. A directory stands for the files in it, and "-" for the file that standard input
            is redirected from. None and names that do not exist are ignored.
    """
    paths = [Path(os.path.expanduser(output)) for output in outputs if output is not None]
    for index, path in enumerate(paths):
        if os.path.isdir(path):
            raise IdiomineError(f"{path} is a directory. Give the name of a file to write.")
        check_outside_runs(path)
        if any(_is_same_output(path, other) for other in paths[:index]):
            raise IdiomineError(f"{path} is given for two outputs, and one would be lost. Name two files.")
    if existing_files := {path: os.stat(path) for path in paths if os.path.isfile(path)}:
        for input_status in _stat_input_files(inputs, existing_files.values()):
            for path, status in existing_files.items():
                if os.path.samestat(status, input_status):
                    raise IdiomineError(f"{path} is also an input, and would be lost. Write to another file.")


def check_outside_runs(output: Path) -> None:
    """The part of `check_outputs` that also applies to an output directory: no run reserves its name."""
    for path in (Path(os.path.abspath(output)), Path(os.path.realpath(output))):
        for member in (path, *path.parents):
            if member.name.casefold() in RESERVED_NAMES and is_run_directory(member.parent):
                raise IdiomineError(
                    f"{output} is part of the run {member.parent}, and would be lost. Write to another file."
                )


def check_outside_results(inputs: Iterable[StrPath], run_directory: Path) -> None:
    """Raise an error if an input is among the files that mining into `run_directory` replaces."""
    results = [run_directory.resolve() / name for name in (LEXICON_FILE, STEPS_DIRECTORY)]
    for path in inputs:
        if any(map(Path(path).resolve().is_relative_to, results)):
            raise IdiomineError(
                f"{path} is both an input and part of the run, and would be lost. Choose another `out`."
            )


def get_format_suffix(path: StrPath) -> str:
    """Return the lowercase suffix that names an output's format: ".csv" for "a.CSV" and for "a.csv.gz"."""
    name = Path(Path(path).name.lower())
    return Path(name.stem).suffix if name.suffix in _COMPRESSION_BY_SUFFIX else name.suffix


@contextmanager
def open_output(path: StrPath | None, sources: Iterable[StrPath] = ()) -> Iterator[IO[bytes]]:
    """Open a user's output file for an atomic write, or standard output if `path` is None.

    The suffix .gz, .bz2, .xz or .zst selects compression. A compressed file is not seekable and has no descriptor.
    The file is readable only by those who can read all of `sources`.
    """
    if path is not None:
        check_outputs([path])
        with write_atomically(Path(os.path.expanduser(path))) as partial_path, partial_path.open("wb") as file:
            if partial_path.is_file():
                restrict_permissions(partial_path, sources)
            if compression := _COMPRESSION_BY_SUFFIX.get(Path(path).suffix.lower()):
                with (
                    xopen(file, "wb", format=compression, threads=0) as compressor,
                    io.BufferedWriter(_SequentialWriter(compressor), _OUTPUT_BUFFER_BYTES) as buffered_file,
                ):
                    yield buffered_file
            else:
                yield file
        return
    sys.stdout.flush()
    if sys.stdout is sys.__stdout__:  # buffered even under `python -u`, which would write each sentence separately
        with open(1, "wb", _OUTPUT_BUFFER_BYTES, closefd=False) as file:
            yield file
    elif hasattr(sys.stdout, "buffer"):
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    else:  # a text-only stream, as in a notebook
        yield (buffer := io.BytesIO())
        sys.stdout.write(buffer.getvalue().decode(errors="replace"))


def _is_same_output(first: Path, second: Path) -> bool:
    if os.path.exists(first) and os.path.exists(second):
        return os.path.isfile(first) and first.samefile(second)  # a device such as /dev/null may take both
    return os.path.normcase(os.path.realpath(first)) == os.path.normcase(os.path.realpath(second))


def _stat_input_files(
    inputs: Iterable[StrPath | None], outputs: Collection[os.stat_result]
) -> Iterator[os.stat_result]:
    for location in inputs:
        if location is None:
            continue
        with suppress(OSError, ValueError):  # the reader reports an input that cannot be read
            if os.fspath(location) == STANDARD_INPUT:
                yield os.fstat(sys.stdin.fileno())
            elif stat.S_ISDIR((status := os.stat(path := Path(os.path.expanduser(location)))).st_mode):
                for file in walk_directory(path, []):
                    status = file.stat()
                    is_output = any(os.path.samestat(status, output) for output in outputs)
                    if is_output and not is_replaceable_output(file):
                        yield status
            else:
                yield status
