"""Paths of cached parses and word alignments, keyed by a hash of their inputs."""

from pathlib import Path

from idiomine.io.cache_directory import get_cache_directory
from idiomine.runtime.hashing import hash_json

_KEY_LENGTH = 32


def compute_cache_key(*inputs: object) -> str:
    """Hash `inputs` as JSON. A named tuple is hashed as a list, so its field order matters and its names do not."""
    return hash_json(inputs, _KEY_LENGTH, sort_keys=False)


def get_cache_path(prefix: str, *inputs: object) -> Path:
    directory = get_cache_directory() / "mt"
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)  # parses and alignments reveal the user's text
    return directory / f"{prefix}-{compute_cache_key(*inputs)}.parquet"
