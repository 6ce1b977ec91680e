"""Atomic writes of a model directory, and the guard that keeps them from replacing anything else."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from idiomine.errors import IdiomineError
from idiomine.io.atomic import write_atomically
from idiomine.io.paths import check_outputs, check_outside_runs
from idiomine.io.permissions import restrict_permissions
from idiomine.io.temporary import remove_path
from idiomine.runtime.validation import StrPath


def check_model_directory(
    directory: Path, file_names: Collection[str], force: bool, inputs: Iterable[StrPath | None] = ()
) -> None:
    """Raise an error unless `directory` is new, empty or, with `force`, has only `file_names` and none of `inputs`."""
    check_outside_runs(directory)
    if not directory.exists():
        if not (parent := next(filter(Path.exists, directory.absolute().parents))).is_dir():
            raise IdiomineError(f"{directory} cannot be created, because {parent} is a file. Choose a new directory.")
        return
    if not directory.is_dir() or any(path.name not in file_names for path in directory.iterdir()):
        raise IdiomineError(f"{directory} is not a model directory, and would be lost. Choose a new directory.")
    check_outputs(directory.iterdir(), inputs)
    if any(directory.iterdir()) and not force:
        raise IdiomineError(
            f"{directory} already contains a model. Set `force=True` to replace it, or choose a new directory."
        )


@contextmanager
def write_model_directory(
    directory: Path, file_names: Collection[str], force: bool, sources: Iterable[StrPath | None]
) -> Iterator[Path]:
    """Yield an empty directory that replaces `directory` if the block succeeds.

    It is readable only by those who can read all of `sources`, and the files that it replaces.
    """
    check_model_directory(directory, file_names, force)
    with write_atomically(directory) as partial_directory:
        partial_directory.mkdir(exist_ok=True)
        restrict_permissions(partial_directory, [*sources, *directory.glob("*")])
        yield partial_directory
        check_model_directory(directory, file_names, force)  # files may have been added in the meantime
        remove_path(directory.resolve())
