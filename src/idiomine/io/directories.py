"""The files under a corpus directory."""

from collections.abc import Iterator
from pathlib import Path

from idiomine.errors import IdiomineError
from idiomine.io.own_outputs import is_output_directory
from idiomine.io.run_directory import is_run_directory
from idiomine.runtime.progress import logger

_SYSTEM_NAMES = ("thumbs.db", "ehthumbs.db", "desktop.ini", "__macosx", "icon\r", "$recycle.bin", "lost+found")


def list_files(directory: Path) -> list[Path]:
    """Return the files under `directory` in name order, without hidden files, system files, runs and models."""
    if is_run_directory(directory):
        raise IdiomineError(f"{directory} is a run, not a corpus. Give the text that it was mined from.")
    output_directories: list[Path] = []
    files = list(walk_directory(directory, output_directories))
    for path in output_directories:
        logger.warning("Skipped %s, which idiomine wrote.", path)
    return files


def walk_directory(directory: Path, output_directories: list[Path]) -> Iterator[Path]:
    """Yield the files of `list_files`, and append each skipped model or experiment to `output_directories`."""
    visited_directories: set[Path] = set()
    pending_paths = [directory]
    while pending_paths:
        path = pending_paths.pop()
        if path.is_file():
            yield path
        elif not path.exists():
            raise IdiomineError(f"{path} is a link to a file that does not exist. Correct or remove it.")
        elif path.is_dir() and path.resolve() not in visited_directories and not is_run_directory(path):
            visited_directories.add(path.resolve())
            if is_output_directory(path):
                output_directories.append(path)
            else:
                pending_paths += reversed(_list_children(path))


def is_hidden_name(name: str) -> bool:
    """Whether a file or directory is hidden, or belongs to the operating system or to an editor."""
    return name.startswith((".", "~$")) or name.lower() in _SYSTEM_NAMES


def _list_children(directory: Path) -> list[Path]:
    try:
        return sorted(path for path in directory.iterdir() if not is_hidden_name(path.name))
    except OSError as error:
        raise IdiomineError(f"{directory} cannot be read: {error.strerror}.") from error
