"""Word alignment in both directions with eflomal."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import polars as pl

from idiomine.errors import import_extra
from idiomine.io.arrays import is_parquet_readable, read_parquet
from idiomine.io.atomic import write_atomically
from idiomine.io.temporary import open_temporary_directory
from idiomine.mt.cache import get_cache_path
from idiomine.runtime.progress import track_progress

_STEM_LENGTH = 5  # truncation merges inflected forms, which a small corpus needs
# eflomal runs more iterations for fewer pairs. Below this pair count, the extra iterations only cost time.
_FULL_ITERATION_PAIR_COUNT = 20_000
_CACHE_SCHEMA = {"source_of": pl.List(pl.Int16), "target_of": pl.List(pl.Int16)}
_SOURCE_SIDE, _TARGET_SIDE = range(2)


class Alignment(NamedTuple):
    source_positions: list[int]  # for each Spanish word, the position of its English word, or -1
    target_positions: list[int]  # for each English word, the position of its Spanish word, or -1


def align_words(sources: Sequence[list[str]], targets: Sequence[list[str]]) -> list[Alignment]:
    """Align each sentence pair, with the cache. eflomal takes no seed, so only the cache makes training repeatable."""
    stems = [[" ".join(word.lower()[:_STEM_LENGTH] for word in words) for words in side] for side in (sources, targets)]
    path = get_cache_path("links", stems)
    if not is_parquet_readable(path):
        eflomal = import_extra("eflomal", "mt")
        with open_temporary_directory() as directory, track_progress("aligning words", None):
            forward_path, reverse_path = Path(directory, "forward"), Path(directory, "reverse")
            iteration_factor = min(1.0, (len(sources) / _FULL_ITERATION_PAIR_COUNT) ** 0.5)
            eflomal.Aligner(rel_iterations=iteration_factor).align(*stems, str(forward_path), str(reverse_path))
            columns = _read_links(forward_path, targets, _TARGET_SIDE), _read_links(reverse_path, sources, _SOURCE_SIDE)
        with write_atomically(path) as partial_path:
            pl.DataFrame(dict(zip(_CACHE_SCHEMA, columns, strict=True)), _CACHE_SCHEMA).write_parquet(partial_path)
    return [Alignment(*row) for row in read_parquet(path).iter_rows()]


def _read_links(path: Path, sentences: Sequence[list[str]], side: int) -> list[list[int]]:
    """Read lines of `source-target` position pairs. Return, for each word of `side`, the linked position or -1."""
    rows = []
    for line, words in zip(path.read_text().splitlines(), sentences, strict=True):
        row = [-1] * len(words)
        for link in line.split():
            positions = link.split("-")
            row[int(positions[side])] = int(positions[1 - side])
        rows.append(row)
    return rows
