"""Detection of changes to a file, without reading it."""

from pathlib import Path
from typing import NamedTuple


class FileVersion(NamedTuple):
    """File metadata that changes whenever the file is modified or replaced."""

    inode: int
    modification_time_ns: int
    byte_count: int


def read_file_version(path: Path) -> FileVersion | None:
    """Return None if `path` does not exist."""
    try:
        status = path.stat()
    except FileNotFoundError, NotADirectoryError:
        return None
    return FileVersion(status.st_ino, status.st_mtime_ns, status.st_size)
