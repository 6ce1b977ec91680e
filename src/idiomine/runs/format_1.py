"""Structural checks of the steps of a format 1 run, which has no checksums.

Of a fast run, only the corpus is read.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from tokenize import TokenError

import numpy as np

from idiomine.io.arrays import is_parquet_readable, open_array, read_parquet
from idiomine.io.run_directory import STEP_MANIFEST_FILE
from idiomine.runtime.array_types import Int64Array

# The files that queries read, by step name and directory. A name without a suffix is an array.
_STEP_FILES = {
    "corpus": {"vocabulary": "shards.json spellings.parquet"},
    "words": {"words": "pooling.json words.parquet capitalised counts lookalikes of_spelling roles"},
    **{f"{length}-grams": {"tally": "counts keys"} for length in range(2, 6)},
    "paper": {"list": "names.parquet vectors"},
}
_TOKEN_ID_SHIFT = 3


def find_corrupt_path(step_name: str, step_directory: Path) -> Path | None:
    """Return a path that is missing, truncated or inconsistent, or None. The corpus step must be checked first."""
    for path in list_step_files(step_name, step_directory):
        if not _is_well_formed(path):
            return path
    return None if _has_consistent_arrays(step_name, step_directory) else step_directory


def list_step_files(step_name: str, step_directory: Path) -> Iterator[Path]:
    """The shards come last, so the shard index is read only after the caller has checked it."""
    yield step_directory / STEP_MANIFEST_FILE
    for directory_name, names in _STEP_FILES.get(step_name, {}).items():
        for name in names.split():
            yield step_directory / directory_name / (name if "." in name else f"{name}.npy")
    if step_name == "corpus":
        for shard_directory in _list_shard_directories(step_directory):
            yield from (shard_directory / "tokens.npy", shard_directory / "documents.parquet")


def _list_shard_directories(step_directory: Path) -> list[Path]:
    shard_count = len(json.loads((step_directory / "vocabulary" / "shards.json").read_bytes())["shards"])
    return [step_directory / "shards" / f"{shard:06}" for shard in range(shard_count)]


def _is_well_formed(path: Path) -> bool:
    try:
        match path.suffix:
            case ".json":
                json.loads(path.read_bytes())
            case ".parquet":
                return is_parquet_readable(path)
            case _:
                open_array(path.parent, path.stem)
    except FileNotFoundError, ValueError, SyntaxError, TokenError:
        return False
    return True


def _has_consistent_arrays(step_name: str, step_directory: Path) -> bool:
    """Check the invariants that a zeroed range of an array would violate. Vectors have none."""
    match step_name:
        case "corpus":  # a zeroed token reads as the most frequent surface form
            shards = (open_array(directory, "tokens") for directory in _list_shard_directories(step_directory))
            first_form_count = sum(np.count_nonzero(tokens < 1 << _TOKEN_ID_SHIFT) for tokens in shards)
            return bool(first_form_count == _read_form_counts(step_directory)[0])
        case "words":
            corpus_name = Path(json.loads((step_directory / STEP_MANIFEST_FILE).read_bytes())["corpus"]).name
            form_counts = _read_form_counts(step_directory.with_name(corpus_name))
            word_ids, counts = (open_array(step_directory / "words", name) for name in ("of_spelling", "counts"))
            return np.array_equal(np.bincount(word_ids[word_ids >= 0], form_counts[word_ids >= 0]), counts)
        case _ if step_name.endswith("-grams"):
            keys, counts = (open_array(step_directory / "tally", name) for name in ("keys", "counts"))
            return bool(counts.all() and (keys[1:] > keys[:-1]).all())
    return True


def _read_form_counts(corpus_step: Path) -> Int64Array:
    return read_parquet(corpus_step / "vocabulary" / "spellings.parquet", columns=["count"]).to_series().to_numpy()
