"""Directories of named `.npy` files, and Parquet files: the storage of a step's results."""

import errno
import mmap
import os
from pathlib import Path

import numpy as np
lazy import polars as pl

from idiomine.runtime.array_types import AnyArray


def save_arrays(directory: Path, **arrays: AnyArray) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    for name, array in arrays.items():
        save_array(directory / f"{name}.npy", array)


def save_array(path: Path, array: AnyArray) -> None:
    """`np.save`, but a full disk always raises ENOSPC. NumPy omits the errno, or misses the loss of the last bytes."""
    with path.open("wb") as file:
        try:
            np.save(file, array)
        except OSError as error:
            raise OSError(error.errno or errno.ENOSPC, os.strerror(error.errno or errno.ENOSPC), str(path)) from error
        expected_size = file.tell()
    if path.stat().st_size < expected_size:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path))


def open_array(directory: Path, name: str) -> AnyArray:
    """Memory-map `name`.npy without holding a file descriptor, which `np.load` would do for each array.

    The mapping is copy-on-write, because Numba compiles a second kernel for a read-only array.
    """
    with (directory / f"{name}.npy").open("rb") as file:
        np.lib.format.read_magic(file)
        shape, is_fortran_order, dtype = np.lib.format.read_array_header_1_0(file)
        buffer = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY, trackfd=False)
        values = np.frombuffer(buffer, dtype, int(np.prod(shape)), file.tell())
    return values.reshape(shape, order="F" if is_fortran_order else "C")


def concatenate_arrays(output_directory: Path, input_directories: list[Path]) -> None:
    """Concatenate the arrays that have the same name in each of `input_directories`."""
    for file in input_directories[0].glob("*.npy"):
        chunks = [open_array(directory, file.stem) for directory in input_directories]
        save_arrays(output_directory, **{file.stem: np.concatenate(chunks)})


def read_parquet(source: Path | bytes, columns: list[str] | None = None) -> pl.DataFrame:
    """Read one Parquet file. Polars would by default treat brackets in its path as a glob pattern."""
    return pl.read_parquet(source, columns=columns, glob=False)


def is_parquet_readable(path: Path) -> bool:
    """Whether `path` exists and all of its rows can be decoded."""
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        return False
    try:
        read_parquet(content)
    except OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException:
        return False
    return True


def scan_parquet(source: Path | bytes, *, low_memory: bool = False) -> pl.LazyFrame:
    return pl.scan_parquet(source, glob=False, low_memory=low_memory)


def read_ipc(path: Path) -> pl.DataFrame:
    """Read one Arrow IPC file, without glob expansion and without keeping it open."""
    return pl.read_ipc(path.read_bytes())
