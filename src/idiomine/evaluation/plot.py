"""Scatter plots of scores against ratings, with a panel for each gold set."""

import math
from collections.abc import Mapping
from pathlib import Path

import polars as pl
lazy from matplotlib.figure import Figure

from idiomine.errors import ParameterError
from idiomine.io.paths import open_output

_IMAGE_FORMATS = ("png", "svg", "pdf")
_MAX_PANELS_PER_ROW = 4
_PANEL_INCHES = 3.6


def resolve_image_format(path: Path) -> str:
    if (image_format := path.suffix.lower().lstrip(".")) not in _IMAGE_FORMATS:
        raise ParameterError("plot", f"a file name with one of the suffixes .{', .'.join(_IMAGE_FORMATS)}", path.name)
    return image_format


def save_plot(path: Path, gold_sets: Mapping[str, pl.DataFrame], correlation_table: pl.DataFrame) -> None:
    column_count = min(len(gold_sets), _MAX_PANELS_PER_ROW)
    row_count = math.ceil(len(gold_sets) / column_count)
    figure = Figure((column_count * _PANEL_INCHES, row_count * _PANEL_INCHES), dpi=150, layout="constrained")
    for panel_number, row in enumerate(correlation_table.iter_rows(named=True), 1):
        items = gold_sets[row["gold"]].drop_nulls("compositionality")
        axes = figure.add_subplot(row_count, column_count, panel_number)
        axes.scatter(items["rating"], items["compositionality"], s=14, alpha=0.35, linewidths=0)
        subtitle = "too little variation for a correlation"
        if row["spearman"] is not None:
            subtitle = "ρ = {spearman:.2f} ({spearman_low:.2f} to {spearman_high:.2f})".format(**row)
        title = f"{row['gold']}: {row['found']:,} of {row['total']:,}\n{subtitle}"
        axes.set_title(title, fontsize=10, parse_math=False)
        axes.set(xlabel="rating (high is literal)", ylabel="compositionality")
        axes.spines[["top", "right"]].set_visible(False)
    with open_output(path) as file:
        figure.savefig(file, format=resolve_image_format(path))
