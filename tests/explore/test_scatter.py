import numpy as np
import polars as pl

from idiomine.explore.scatter import compute_scatter_plot

ROW_COUNT = 50_000


def create_random_table():
    rng = np.random.default_rng(1)
    table = pl.DataFrame({"compositionality": rng.random(ROW_COUNT), "y": rng.random(ROW_COUNT) + 1, "count": 9})
    return table.with_row_index("row").with_columns(expression=pl.col("row").cast(pl.String))


def test_scatter_plot_many_rows_counts_all_and_keeps_outliers():
    table = create_random_table()
    table[7, "y"], table[7, "count"], table[8, "count"], table[9, "compositionality"] = 1e6, 1, 99, None
    plot = compute_scatter_plot(table, pl.repeat(True, ROW_COUNT, eager=True), "y")
    assert plot.is_logarithmic
    assert plot.row_count == ROW_COUNT - 1 == (plot.points["other_count"] + 1).sum()
    assert {"7", "8"} <= set(plot.points["expression"])


def test_scatter_plot_one_row_has_one_point():
    table = create_random_table()
    plot = compute_scatter_plot(table, table["row"] == 5, "y")
    assert (plot.row_count, plot.points["expression"].to_list(), plot.is_logarithmic) == (1, ["5"], False)


def test_scatter_plot_no_rows_is_none():
    assert compute_scatter_plot(create_random_table(), pl.repeat(False, ROW_COUNT, eager=True), "y") is None
