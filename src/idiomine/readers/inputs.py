"""Resolution of the `inputs` argument into sources, and grouping of sources into partitions."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple
lazy import hashlib
lazy from concurrent.futures import ThreadPoolExecutor

from idiomine.errors import IdiomineError, ParameterError
from idiomine.io.streams import get_display_name
from idiomine.readers.blocks import Block, Partition
from idiomine.readers.detection import KNOWN_SUFFIXES, get_suffix
from idiomine.readers.discovery import FileFinder, check_locations, is_pipe
from idiomine.readers.formats import read_source, split_source
from idiomine.readers.source import ReadOptions, Source
from idiomine.readers.spool import Spool
from idiomine.readers.texts import is_missing_value, spool_texts
from idiomine.runtime.parallel import get_cpu_count
from idiomine.runtime.progress import logger
from idiomine.runtime.validation import StrPath
lazy from idiomine.readers.wikipedia.download import parse_wiki_code

type Inputs = StrPath | Iterable[StrPath]

PARTITION_BYTES = 16 << 20

_CLASSIFICATION_SAMPLE_SIZE = 100
_MAX_PATH_LENGTH = 4096
_MAX_NAME_LENGTH = 255
_BARE_NAME = re.compile(r"(?a)[\w./\\-]*\w")
_PATH_PATTERN = re.compile(r"-|wiki:[\w-]+|(?!\w+://)\S*(?:\w\.[a-z][a-z0-9]{1,6}|/)|(?:[/~]|\.\.?/|[A-Z]:\\)\S+")


class ClassifiedInputs(NamedTuple):
    """Either locations (paths, "-" and "wiki:CODE") or texts. The other field is empty."""

    locations: list[StrPath]
    texts: Iterable[object]


@dataclass(frozen=True)
class FilePartition:
    """A partition: several small files, one file, or a byte range of a large file."""

    sources: tuple[Source, ...]
    fingerprint: str

    @property
    def name(self) -> str:
        other_count = len(self.sources) - 1
        return self.sources[0].name + (f" and {other_count} more" if other_count else "")

    @property
    def size(self) -> int:
        return sum(source.size for source in self.sources)

    @property
    def paths(self) -> list[Path]:
        return [source.path for source in self.sources]

    def read_blocks(self) -> Iterator[Block]:
        for source in self.sources:
            yield from read_source(source)
            source.check_unchanged()


def partition_inputs(
    inputs: Inputs, options: ReadOptions, spool_directory: Path, partition_bytes: int = PARTITION_BYTES
) -> list[Partition]:
    """Divide a corpus into partitions. Inputs that can be read only once are copied into `spool_directory`."""
    sources = find_sources(classify_inputs(inputs), options, spool_directory, partition_bytes)
    # A fingerprint covers whole files, because the reader of a byte range continues into the next range.
    file_hashes = {source.path: hashlib.sha256() for source in sources}
    with ThreadPoolExecutor(min(8, get_cpu_count())) as pool:
        for source, digest in zip(sources, pool.map(Source.compute_digest, sources), strict=True):
            file_hashes[source.path].update(digest)
    partitions: list[Partition] = []
    for group in _group_sources(sources, partition_bytes):
        ranges = [(file_hashes[source.path].hexdigest(), source.start) for source in group]
        partitions.append(FilePartition(tuple(group), hashlib.sha256(repr(ranges).encode()).hexdigest()[:32]))
    return partitions


def get_wiki_language(inputs: object) -> str | None:
    """Return the language of "wiki:CODE" if every input is the same Wikipedia, otherwise None."""
    locations = inputs if isinstance(inputs, list | tuple) else [inputs]
    codes = {parse_wiki_code(item) if isinstance(item, str | os.PathLike) else None for item in locations}
    code = codes.pop() if len(codes) == 1 else None
    return "en" if code == "simple" else code


def classify_inputs(inputs: Inputs) -> ClassifiedInputs:
    """Validate the parameter `inputs`, and decide whether it contains locations or texts.

    A single string is a location. The items of an iterable are locations if at least half of the first ones exist or
    resemble paths, or if each is one word; otherwise each item is a document. A `Path` is never treated as text.
    """
    if isinstance(inputs, str | os.PathLike):
        return ClassifiedInputs([inputs], ())
    if isinstance(inputs, Mapping) or hasattr(type(inputs), "columns"):
        raise IdiomineError(
            f"`inputs` is a {type(inputs).__name__}, whose items are not texts. Give its values or one of its columns, "
            'as in data["text"].'
        )
    try:
        items = iter(inputs)
    except TypeError:
        raise ParameterError("inputs", "a path, or an iterable of paths or texts", inputs) from None
    sample: list[object] = list(islice(items, _CLASSIFICATION_SAMPLE_SIZE))
    if not sample:
        raise IdiomineError("There is no input. Give files, directories or texts.")
    values = [item for item in sample if not is_missing_value(item)]
    are_names = all(isinstance(value, str) and _BARE_NAME.fullmatch(value) for value in values)
    if not values or (2 * sum(map(_is_location, values)) < len(values) and not are_names):
        _check_unambiguous(values)
        return ClassifiedInputs([], chain(sample, items))
    locations: list[StrPath] = []
    for number, location in enumerate(chain(sample, items), 1):
        if not isinstance(location, str | os.PathLike):
            raise IdiomineError(f"Input {number} is of type {type(location).__name__}. Give each path as a string.")
        locations.append(location)
    return ClassifiedInputs(locations, ())


def find_sources(
    inputs: ClassifiedInputs, options: ReadOptions, spool_directory: Path, max_range_bytes: int
) -> list[Source]:
    """Return the corpus's files in order. Large files are split into ranges of `max_range_bytes` where possible."""
    spool = Spool(spool_directory)
    if not inputs.locations:
        if not (texts := spool_texts(inputs.texts, options.layout, spool)).size:
            raise IdiomineError(f"The input ({texts.name}) is empty. Give some text.")
        return split_source(texts, max_range_bytes)
    check_locations(inputs.locations)
    finder = FileFinder(options, spool)
    files = {  # by path, so that a file given twice is read once
        file.path: file
        for location in inputs.locations
        for file in _drop_empty_files(finder.expand_location(location), location)
    }
    return [source for file in files.values() for source in split_source(file, max_range_bytes)]


def _is_location(item: object) -> bool:
    if not isinstance(item, str):
        return isinstance(item, os.PathLike)
    if len(item) >= _MAX_PATH_LENGTH or "\n" in item:
        return False
    parent = os.path.dirname(item)
    return (
        os.path.exists(os.path.expanduser(item))
        or bool(_PATH_PATTERN.fullmatch(item))
        or (len(os.path.basename(item)) <= _MAX_NAME_LENGTH and get_suffix(item) in KNOWN_SUFFIXES)
        or (bool(parent.strip("/")) and os.path.isdir(os.path.expanduser(parent)))
    )


def _check_unambiguous(texts: list[object]) -> None:
    for text in texts:
        if isinstance(text, str) and get_suffix(text) in KNOWN_SUFFIXES and os.path.isfile(text):
            raise IdiomineError(
                f"`inputs` mixes texts with the path {text!r}. Give either paths or texts; to read that string as a "
                "text, append a newline to it."
            )


def _drop_empty_files(files: list[Source], location: StrPath) -> list[Source]:
    """Return the non-empty files of one location, which must have some."""
    name = get_display_name(location)
    if not any(file.size for file in files):
        if is_pipe(location):
            raise IdiomineError(f"The input ({name}) is empty. Give some text.")
        if os.path.isdir(os.path.expanduser(location)):
            raise IdiomineError(f"The directory {name} has no text files, or only empty ones. Check the path.")
        if files[0].name != name:
            raise IdiomineError(f"{name} has only empty files. Check the path.")
        raise IdiomineError(f"{name} is empty. Give a file that contains text.")
    if empty_names := [file.name for file in files if not file.size]:
        logger.warning("Skipped %d empty file(s), such as %s.", len(empty_names), empty_names[0])
    return [file for file in files if file.size]


def _group_sources(sources: Iterable[Source], max_group_bytes: int) -> list[list[Source]]:
    groups: list[list[Source]] = []
    remaining_capacity = 0
    for source in sources:
        if source.size > remaining_capacity:
            groups.append([])
            remaining_capacity = max_group_bytes
        groups[-1].append(source)
        remaining_capacity -= source.size
    return groups
