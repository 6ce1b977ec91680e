"""Reading parallel text."""

from collections.abc import Iterator, Sequence, Sized
from pathlib import Path
from typing import NamedTuple

from idiomine.errors import IdiomineError
from idiomine.io.streams import read_chunks
from idiomine.mt.analysis.parsing import Segment
from idiomine.mt.analysis.treebank import read_parses

_CORPUS_SUFFIXES = ("", ".conllu", ".gz", ".bz2", ".xz", ".zst")


class ParallelText(NamedTuple):
    """Sentence pairs. The order of the fields is part of the experiment's cache keys."""

    english: list[Segment]
    spanish: list[str]


def iterate_lines(path: Path, encoding: str = "utf-8") -> Iterator[str]:
    """Yield the lines of a file, which may be compressed. The path `-` is standard input."""
    for chunk in read_chunks(path, encoding):
        yield from chunk.decode().split("\n")[:-1]


def iterate_segments(path: Path, encoding: str = "utf-8", is_conllu: bool = False) -> Iterator[Segment]:
    """Yield lines of text, or the parsed sentences of a CoNLL-U file."""
    if is_conllu or ".conllu" in Path(path.name.lower()).suffixes:
        return read_parses(path, encoding)
    return iterate_lines(path, encoding)


def read_parallel(*paths: Path, encoding: str = "utf-8") -> list[list[str]]:
    """Return the lines of each file. The files must have the same line count."""
    files = [list(iterate_lines(path, encoding)) for path in paths]
    _check_line_counts(paths, files)
    return files


def read_pairs(source_paths: Sequence[Path], target_paths: Sequence[Path], encoding: str = "utf-8") -> ParallelText:
    pairs = ParallelText([], [])
    for source_path, target_path in zip(source_paths, target_paths, strict=True):
        english, spanish = list(iterate_segments(source_path, encoding)), list(iterate_lines(target_path, encoding))
        _check_line_counts((source_path, target_path), (english, spanish))
        pairs.english.extend(english)
        pairs.spanish.extend(spanish)
    return pairs


def find_pair(prefix: Path) -> tuple[Path, Path]:
    """Return the paths `PREFIX.en` and `PREFIX.es`, each with its CoNLL-U or compression suffix if it has one."""
    return _find_language_file(prefix, "en"), _find_language_file(prefix, "es")


def _find_language_file(prefix: Path, language: str) -> Path:
    for suffix in _CORPUS_SUFFIXES:
        if (path := Path(f"{prefix}.{language}{suffix}")).exists():
            return path
    raise IdiomineError(f"{prefix}.{language} does not exist. Give a corpus as the PREFIX of PREFIX.en and PREFIX.es.")


def _check_line_counts(paths: Sequence[Path], files: Sequence[Sized]) -> None:
    for path, lines in zip(paths, files, strict=True):
        if len(lines) != len(files[0]):
            raise IdiomineError(
                f"{paths[0]} has {len(files[0])} lines and {path} has {len(lines)}. They must match line for line."
            )
