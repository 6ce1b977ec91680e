"""The layout of the method's step directory, and its stored vectors. The names are part of format 1."""

from pathlib import Path

import numpy as np
import polars as pl

from idiomine.io.arrays import open_array, read_parquet, save_arrays
from idiomine.runtime.array_types import Float16Array

STEP_NAME = "paper"
PLAN_DIRECTORY = "plan"  # the batch of each candidate
OUTPUT_DIRECTORY = "list"  # the lexicon and the vectors

_NAMES_FILE = "names.parquet"
_ROW_BATCH_SIZE = 1 << 13


def save_vectors(directory: Path, names: pl.Series, vectors: Float16Array) -> None:
    """Store the nonzero rows. `vectors` is compacted in place, because a copy would double the step's memory."""
    nonzero_rows = np.flatnonzero(vectors.view(np.uint16).max(axis=1))
    for start in range(0, len(nonzero_rows), _ROW_BATCH_SIZE):
        rows = nonzero_rows[start : start + _ROW_BATCH_SIZE]
        vectors[start : start + len(rows)] = vectors[rows]
    save_arrays(directory, vectors=vectors[: len(nonzero_rows)])
    pl.DataFrame({"name": names.gather(nonzero_rows)}).write_parquet(directory / _NAMES_FILE)


def open_vectors(directory: Path) -> tuple[pl.Series, Float16Array]:
    """Return the names and vectors of the first model's words and of all candidates, in the first model's space."""
    return read_parquet(directory / _NAMES_FILE)["name"], open_array(directory, "vectors")
