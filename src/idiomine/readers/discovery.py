"""Expansion of each input into the files that it stands for: those in a directory or an archive, or its own copy."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from idiomine.errors import IdiomineError
from idiomine.io.compression import CHUNK_BYTES, COMPRESSION_SUFFIXES, decompress_stream
from idiomine.io.own_outputs import is_output_file
from idiomine.io.paths import STANDARD_INPUT
from idiomine.io.streams import get_display_name, open_binary
from idiomine.readers.detection import DETECTION_BYTES, UnsupportedFormat, detect_prefix_format, detect_zip_format
from idiomine.readers.source import ReadOptions, Source, create_source
from idiomine.readers.spool import Spool
from idiomine.runtime.progress import logger
from idiomine.runtime.validation import StrPath
lazy from idiomine.io.directories import list_files
lazy from idiomine.readers.archives import ExpansionBudget, extract_archive
lazy from idiomine.readers.wikipedia.download import fetch_dump, parse_wiki_code
lazy from idiomine.runtime.parallel import get_cpu_count, map_ordered

_RANDOM_ACCESS_FORMATS = ("zip", "tar", "pdf", "parquet", "docx", "odt", "epub", "xlsx")
_METADATA_FILE_NAME = re.compile(
    r"(?i)(?:.*[-_.])?(?:md5|sha\d+|b2|check)sums?(?:\.txt)?(?:\.asc|\.gpg|\.sign)?|.*\.(?:md5|sha\d+|crc|sig)"
    r"|_SUCCESS|_(?:common_)?metadata|_(?:started|committed)_\d+"  # Hadoop and Spark
    r"|.*-multistream-index\d*\.txt.*|.*wik.*-rss\.xml|dump(?:status|runinfo|specialfiles)\.\w+"  # Wikimedia
    r"|(?:run|dataset_infos?|dataset_dict)\.json|.*\.(?:css|js)"
)
_DIRECTORY_LISTING = re.compile(rb"(?is)\s*<.{0,200}<title>Index of /")


def check_locations(locations: Iterable[StrPath]) -> None:
    """Raise an error if a path does not exist. Call it before any location is downloaded or copied."""
    for location in locations:
        name = get_display_name(location)
        if os.fspath(location) == STANDARD_INPUT or os.path.exists(os.path.expanduser(location)):
            continue
        if len(name) > 200 or "\n" in name:
            raise IdiomineError(f"{name[:40]!r}... is not a path. To read the string as text, put it in a list.")
        if _parse_wiki_location(location) is None:
            raise IdiomineError(f"{name} does not exist. Check the path.")


def is_pipe(location: StrPath) -> bool:
    """Return whether `location` can be read only once."""
    path = os.path.expanduser(location)
    return path == STANDARD_INPUT or (os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path))


class FileFinder:
    """Finds files and detects their formats. An archive that several locations include is extracted once."""

    def __init__(self, options: ReadOptions, spool: Spool) -> None:
        self._options = options
        self._spool = spool
        self._sources_by_real_path: dict[str, list[Source]] = {}
        self._skipped_names: defaultdict[str, list[str]] = defaultdict(list)  # by a description of the files

    def expand_location(self, location: StrPath) -> list[Source]:
        """Return the files that `location` refers to, including empty ones. A repeated file has the same `path`."""
        name, path = get_display_name(location), Path(os.path.expanduser(location))
        if is_pipe(location):
            with open_binary(location) as stream:
                return self.expand_stream(iter(partial(stream.read, CHUNK_BYTES), b""), name)
        if (code := _parse_wiki_location(location)) is not None:
            path = fetch_dump(code)
            name = path.name
        if not path.is_dir():
            return self._check_result(self._expand_once(create_source(path, name, self._options)), name)
        files = self._select_corpus_files((get_display_name(file), file) for file in list_files(path))
        sources = [source for file, prefix in files for source in self._expand_once(file, prefix)]
        return self._check_result(sources, f"The directory {name}")

    def expand_stream(self, chunks: Iterable[bytes], name: str) -> list[Source]:
        source = create_source(self._spool.write_file(chunks), name, self._options)
        return self._check_result(self._expand_file(source), name)

    def _check_result(self, sources: list[Source], description: str) -> list[Source]:
        for kind, names in self._skipped_names.items():
            logger.warning("Skipped %d %s, such as %s.", len(names), kind, names[0])
        self._skipped_names.clear()
        if not sources:
            raise IdiomineError(f"{description} has no text files. Check the path.")
        return sources

    def _expand_once(self, source: Source, prefix: bytes | None = None) -> list[Source]:
        if (real_path := os.path.realpath(source.path)) not in self._sources_by_real_path:
            self._sources_by_real_path[real_path] = self._expand_file(source, prefix)
        return self._sources_by_real_path[real_path]

    def _select_corpus_files(self, files: Iterable[tuple[str, Path]]) -> Iterator[tuple[Source, bytes]]:
        """Yield those files of a directory or an archive that are corpus text, each with its prefix."""
        sources = []
        for name, path in files:
            if _METADATA_FILE_NAME.fullmatch(os.path.basename(name)):
                self._skipped_names["file(s) of checksums, metadata or code"].append(name)
            else:
                sources.append(create_source(path, name, self._options))
        for source, prefix in zip(sources, _read_prefixes(sources), strict=True):
            if is_output_file(source.path, prefix):
                self._skipped_names["file(s) that idiomine wrote"].append(source.name)
            elif _DIRECTORY_LISTING.match(prefix):
                self._skipped_names["directory listing(s)"].append(source.name)
            elif _has_no_text(source, prefix):
                self._skipped_names["image, audio, video or font file(s)"].append(source.name)
            else:
                yield source, prefix

    def _expand_file(
        self, source: Source, prefix: bytes | None = None, budget: ExpansionBudget | None = None, depth: int = 1
    ) -> list[Source]:
        """Return `source` with its format or, if it is an archive, its members."""
        if not source.size:
            return [replace(source, detected_format="text")]
        file_format = detect_prefix_format(source.name, prefix or source.read_prefix(DETECTION_BYTES), source.options)
        is_compressed = file_format in _RANDOM_ACCESS_FORMATS and source.detect_compression()
        if is_compressed or file_format in ("zip", "tar"):
            budget = budget or ExpansionBudget(source.name, source.size)
        if budget and is_compressed:
            with open_binary(source.path) as file:
                path = self._spool.write_file(budget.count_chunks(decompress_stream(file, source.name)))
            source = create_source(path, source.name, source.options)
        if file_format == "zip":
            file_format = detect_zip_format(source.path, source.name)
        if isinstance(file_format, UnsupportedFormat):
            raise file_format.create_error(source.name)
        if file_format != "zip" and file_format != "tar":
            return [replace(source, detected_format=file_format)]
        assert budget
        budget.check_depth(depth)
        if is_compressed:  # the members replace the decompressed copy
            budget.add_bytes(-source.size)
        members = extract_archive(source.path, source.name, file_format == "zip", self._spool, budget)
        if is_compressed:
            source.path.unlink()
        files = self._select_corpus_files(members)
        return [member for file, prefix in files for member in self._expand_file(file, prefix, budget, depth + 1)]


def _parse_wiki_location(location: StrPath) -> str | None:
    """Like `parse_wiki_code`, but an ordinary path does not import the downloader."""
    return parse_wiki_code(location) if os.fspath(location).lower().startswith("wiki:") else None


def _read_prefixes(sources: list[Source]) -> Iterator[bytes]:
    """Threads help only with compressed files: a prefix of bzip2 data costs a whole block."""
    read_prefix = partial(Source.read_prefix, size=DETECTION_BYTES)
    if any(source.name.endswith(COMPRESSION_SUFFIXES) for source in sources):
        return map_ordered(read_prefix, sources, get_cpu_count())
    return map(read_prefix, sources)


def _has_no_text(source: Source, prefix: bytes) -> bool:
    file_format = detect_prefix_format(source.name, prefix, source.options)
    return isinstance(file_format, UnsupportedFormat) and not file_format.has_text
