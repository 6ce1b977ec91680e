"""The directory for copies of inputs that cannot be read in place: pipes, texts and members of archives."""

import errno
import os
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Self
lazy import tempfile

from idiomine.errors import IdiomineError
from idiomine.io.temporary import open_temporary_directory


class Spool:
    """Creates files under generated names in `directory` or, if that is None, in a temporary directory.

    The directory is created for the first file. A temporary one is removed when the context exits.
    """

    def __init__(self, directory: Path | None = None) -> None:
        self._directory = directory
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self._cleanup.close()

    def write_file(self, chunks: Iterable[bytes]) -> Path:
        """Return the path of a new file that contains `chunks`. Only its owner can read it."""
        if self._directory is None:
            self._directory = self._cleanup.enter_context(open_temporary_directory())
        try:
            self._directory.mkdir(parents=True, exist_ok=True)
            descriptor, path = tempfile.mkstemp(dir=self._directory)
            with os.fdopen(descriptor, "wb") as file:
                file.writelines(chunks)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            raise IdiomineError(
                f"{self._directory} has no space for a copy of the input. Free some, or set TMPDIR to a larger disk."
            ) from error
        return Path(path)
