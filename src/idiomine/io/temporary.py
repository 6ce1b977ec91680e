"""Temporary files and directories. They are registered, so that a terminated command can delete them at once."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
lazy import shutil
lazy import tempfile

_temporary_paths: set[Path] = set()


@contextmanager
def remove_on_exit(path: Path) -> Iterator[Path]:
    """Yield `path`, and delete it after the block if it exists."""
    _temporary_paths.add(path)
    try:
        yield path
    finally:
        remove_path(path)
        _temporary_paths.discard(path)


@contextmanager
def open_temporary_directory() -> Iterator[Path]:
    """Yield a new directory that only the user can access, and delete it after the block."""
    with remove_on_exit(Path(tempfile.mkdtemp(prefix="idiomine-"))) as directory:
        yield directory


def remove_temporary_paths() -> None:
    """Delete the paths of all `remove_on_exit` blocks that have not ended, in any thread."""
    for path in _temporary_paths.copy():
        with suppress(OSError):
            remove_path(path)


def remove_path(path: Path) -> None:
    """Delete a file or directory if it exists."""
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
