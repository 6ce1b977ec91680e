"""Sizes and checksums of stored files. They detect accidental corruption, not tampering."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
lazy import hashlib

lazy import xxhash

type Checksums = dict[str, str]  # "SIZE:XXH3" by POSIX path, relative to a directory


def compute_checksum(path: Path) -> str:
    with path.open("rb", buffering=0) as file:
        digest = hashlib.file_digest(file, xxhash.xxh3_64).hexdigest()
        return f"{file.tell()}:{digest}"


def compute_content_checksum(content: bytes) -> str:
    return f"{len(content)}:{xxhash.xxh3_64_hexdigest(content)}"


def compute_checksums(directory: Path, paths: Iterable[Path]) -> Checksums:
    """Return the checksum of each of `paths`, which are files under `directory`."""
    return {path.relative_to(directory).as_posix(): compute_checksum(path) for path in sorted(paths)}


def get_recorded_size(checksum: str) -> int:
    return int(checksum.partition(":")[0])


def walk_files(path: Path) -> Iterator[Path]:
    """Yield `path` if it is a file, and otherwise the files under it. Hidden files and directories are skipped."""
    if not path.is_dir():
        yield path
        return
    for name in os.listdir(path):
        if not name.startswith("."):
            yield from walk_files(path / name)


def find_corrupt_file(
    directory: Path, checksums: Mapping[str, str], modified_after_ns: int | None = None
) -> Path | None:
    """Return the first file that is missing or differs from its checksum, or None.

    With `modified_after_ns`, a file that was last modified at or before that time is compared by size only.
    """
    for name, checksum in checksums.items():
        if not (path := directory / name).is_file() or (status := path.stat()).st_size != get_recorded_size(checksum):
            return path
        if (modified_after_ns is None or status.st_mtime_ns > modified_after_ns) and compute_checksum(path) != checksum:
            return path
    return None
