"""Atomic, durable writes of files and directories."""

import errno
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from idiomine.io.permissions import PRIVATE_DIRECTORY_MODE, PRIVATE_FILE_MODE, copy_permissions
from idiomine.io.temporary import remove_on_exit

PARTIAL_PREFIX = ".partial-"

_MAX_NAME_CHARACTERS = 50  # of the target's name in a partial file's name, which must fit in 255 bytes
_SYNC_UNSUPPORTED_ERRNOS = (errno.EINVAL, errno.ENOTSUP, errno.ENOSYS)


@contextmanager
def write_atomically(path: Path, *, sync: bool = True) -> Iterator[Path]:
    """Yield a temporary path for a file or directory, and rename it to `path` if the block succeeds.

    If `path` exists, the temporary path is created empty, with its permissions. With `sync`, the data and the new name
    are flushed to the disk, so that they survive a power failure.
    """
    if path.exists() and not (path.is_file() or path.is_dir()):  # a pipe or device cannot be replaced
        yield path
        return
    path = path.resolve()
    existing_parent = next(parent for parent in path.parents if parent.exists())
    path.parent.mkdir(parents=True, exist_ok=True)
    partial_name = f"{PARTIAL_PREFIX}{os.urandom(4).hex()}-{path.name[-_MAX_NAME_CHARACTERS:]}"
    with remove_on_exit(path.with_name(partial_name)) as partial_path:
        if original := path.stat() if path.exists() else None:
            _create_replacement(path, original, partial_path)
        yield partial_path
        if sync:
            _sync_tree(partial_path)
        if original and partial_path.is_file() and partial_path.stat().st_mode & ~original.st_mode:
            copy_permissions(original, partial_path)
        os.replace(partial_path, path)
    if sync:
        for directory in path.parents[: path.parents.index(existing_parent) + 1]:
            _sync_directory(directory)


def write_json(path: Path, value: object) -> None:
    with write_atomically(path) as partial_path:
        partial_path.write_text(json.dumps(value, indent=2) + "\n", encoding="utf-8")


def read_json_object(path: Path) -> dict[str, Any]:
    """Return the JSON object in `path`. It is empty if the file is missing or holds anything else."""
    with suppress(FileNotFoundError, NotADirectoryError, IsADirectoryError, ValueError, RecursionError):
        if isinstance(value := json.loads(path.read_bytes()), dict):
            return value
    return {}


def _create_replacement(path: Path, original: os.stat_result, partial_path: Path) -> None:
    """The user can write to the replacement even if `path` is read-only."""
    if path.is_dir():
        partial_path.mkdir(PRIVATE_DIRECTORY_MODE)
        copy_permissions(original, partial_path, PRIVATE_DIRECTORY_MODE)
    else:
        partial_path.touch(PRIVATE_FILE_MODE, exist_ok=False)
        copy_permissions(original, partial_path, PRIVATE_FILE_MODE)


def _sync_tree(path: Path) -> None:
    if path.is_dir():
        for child in path.iterdir():
            _sync_tree(child)
        _sync_directory(path)
    else:
        _sync_path(path, os.O_WRONLY)


def _sync_directory(directory: Path) -> None:
    with suppress(PermissionError):  # Windows cannot open a directory, and POSIX needs read permission
        _sync_path(directory, os.O_RDONLY)


def _sync_path(path: Path, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in _SYNC_UNSUPPORTED_ERRNOS:
            raise
    finally:
        os.close(descriptor)
