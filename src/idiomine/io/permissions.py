"""Permissions of stored data: a copy of a text is readable only by those who can read the text."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from idiomine.runtime.progress import logger
from idiomine.runtime.validation import StrPath

PRIVATE_FILE_MODE, PRIVATE_DIRECTORY_MODE = 0o600, 0o700

_READ, _SEARCH = stat.S_IROTH, stat.S_IXOTH
_GROUP_SHIFT = 3


def restrict_permissions(path: Path, sources: Iterable[StrPath | None]) -> None:
    """Remove the access to `path` of its group, or of other users, if they cannot read all of `sources`.

    None and sources that do not exist are ignored.
    """
    status = path.stat()
    mode = stat.S_IMODE(status.st_mode)
    files = {Path(os.path.expanduser(source)).resolve() for source in sources if source is not None}
    files = {file for file in files if os.path.exists(file)}
    required_bits = dict.fromkeys(files, _READ) | {parent: _SEARCH for file in files for parent in file.parents}
    for source, bit in required_bits.items():
        source_status = source.stat()
        if not source_status.st_mode & bit:
            mode &= ~stat.S_IRWXO
        if not source_status.st_mode & (bit << _GROUP_SHIFT if source_status.st_gid == status.st_gid else bit):
            mode &= ~stat.S_IRWXG
    if mode != stat.S_IMODE(status.st_mode):
        try:
            path.chmod(mode)
        except OSError as error:
            logger.warning("The input is private, but %s cannot be made private (%s).", path, error.strerror)


def copy_permissions(original: os.stat_result, path: Path, added_bits: int = 0) -> None:
    """Give `path` the owner, group and mode of `original`. If the group cannot be set, it gets no access."""
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(path, -1, original.st_gid)
            os.chown(path, original.st_uid, -1)  # succeeds for root only
    mode = stat.S_IMODE(original.st_mode) | added_bits
    with suppress(OSError):  # FAT and some network file systems have no modes
        path.chmod(mode if path.stat().st_gid == original.st_gid else mode & ~stat.S_IRWXG)
