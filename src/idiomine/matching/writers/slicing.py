"""Conversion of byte ranges to a string column, without a Python object for each range."""

import numpy as np
import polars as pl

from idiomine.matching.writers.appending import append_bytes
from idiomine.runtime.array_types import Int64Array, IntegerArray, UInt8Array
from idiomine.runtime.jit import kernel


def slice_text(text: bytes, starts: IntegerArray, ends: IntegerArray) -> pl.Series:
    """Return text[start:end] for each range. Consecutive equal ranges share their memory."""
    is_distinct = np.ones(len(starts), np.bool)
    is_distinct[1:] = (starts[1:] != starts[:-1]) | (ends[1:] != ends[:-1])
    starts, ends = starts[is_distinct].astype(np.int64), ends[is_distinct].astype(np.int64)
    output = np.zeros((ends - starts + 1).sum(), np.uint8)  # NUL is a safe delimiter, because no block contains it
    _copy_ranges(output, np.frombuffer(text, np.uint8), starts, ends)
    slices: pl.Series = pl.Series([str(output.data, "utf-8")]).str.split("\0").item()
    return slices.gather(is_distinct.cumsum() - 1)


@kernel(interpretable=True, allocates=False)
def _copy_ranges(output: UInt8Array, text: UInt8Array, starts: Int64Array, ends: Int64Array) -> None:
    """Concatenate the ranges in `output`, skipping one byte after each."""
    size = np.int64(0)
    for index in range(len(starts)):
        size = append_bytes(output, size, text, starts[index], ends[index]) + 1
