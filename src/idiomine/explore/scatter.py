"""Downsampling of any number of rows to a scatter plot of a few thousand points."""

from typing import NamedTuple

import numpy as np
import polars as pl

from idiomine.explore.lexicon_view import ROW_INDEX_COLUMN
from idiomine.runtime.array_types import Float64Array, Int64Array

_GRID_WIDTH, _GRID_HEIGHT = 96, 72  # in cells
_MIN_LOG_SCALE_RATIO = 30  # of the largest y to the smallest


class ScatterPlot(NamedTuple):
    points: pl.DataFrame  # count, x, y, expression, and other_count: the number of other rows in the point's cell
    row_count: int
    is_logarithmic: bool  # the y axis
    x_range: tuple[float, float]
    y_range: tuple[float, float]


def compute_scatter_plot(table: pl.DataFrame, mask: pl.Series, y_column: str) -> ScatterPlot | None:
    """Plot `y_column` against compositionality for the rows in `mask`. Return None if no row has both values.

    Each occupied grid cell is represented by its most frequent expression. Unlike sampling, this keeps every outlier.
    """
    rows = table.select(ROW_INDEX_COLUMN, "count", x="compositionality", y=pl.col(y_column).cast(pl.Float64))
    rows = rows.filter(mask).filter(pl.col("x").is_finite(), pl.col("y").is_finite())
    if not (row_count := rows.height):
        return None
    x, y = rows["x"].to_numpy(), rows["y"].to_numpy()
    is_logarithmic = bool(y.min() > 0 and y.max() > _MIN_LOG_SCALE_RATIO * y.min())
    y_bins = _compute_bin_indices(np.log(y) if is_logarithmic else y, _GRID_HEIGHT)
    cell_indices = _compute_bin_indices(x, _GRID_WIDTH) * _GRID_HEIGHT + y_bins
    cell_sizes = np.bincount(cell_indices, minlength=_GRID_WIDTH * _GRID_HEIGHT)
    is_occupied = cell_sizes > 0
    # With key = count * row_count + index, a cell's maximum key identifies its most frequent row.
    max_keys = np.zeros(len(cell_sizes), np.int64)
    np.maximum.at(max_keys, cell_indices, rows["count"].to_numpy().astype(np.int64) * row_count + np.arange(row_count))
    points = rows[max_keys[is_occupied] % row_count]
    expressions = table["expression"].gather(points[ROW_INDEX_COLUMN])
    points = points.with_columns(expressions, other_count=cell_sizes[is_occupied] - 1)
    return ScatterPlot(
        points=points.drop(ROW_INDEX_COLUMN).sort("count", descending=True),
        row_count=row_count,
        is_logarithmic=is_logarithmic,
        x_range=(float(x.min()), float(x.max())),
        y_range=(float(y.min()), float(y.max())),
    )


def _compute_bin_indices(values: Float64Array, bin_count: int) -> Int64Array:
    scale = bin_count / (np.ptp(values) or 1)
    bin_indices: Int64Array = np.minimum((values - values.min()) * scale, bin_count - 1).astype(np.int64)
    return bin_indices
