"""The inputs as whole files, for commands that process each file in order."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Protocol

from idiomine.io.compression import detect_compression
from idiomine.io.streams import align_to_lines, get_display_name, open_binary, transcode_to_utf8
from idiomine.readers.blocks import Block
from idiomine.readers.detection import DETECTION_BYTES, detect_prefix_format
from idiomine.readers.discovery import FileFinder, check_locations, is_pipe
from idiomine.readers.formats import read_source
from idiomine.readers.inputs import Inputs, classify_inputs
from idiomine.readers.pipes import Pipe
from idiomine.readers.plain import read_plain_pipe
from idiomine.readers.source import ReadOptions, Source, SourceFormat, SourceReader
from idiomine.readers.spool import Spool
lazy from idiomine.readers.texts import spool_texts


class InputFile(Protocol):
    """A file, a member of an archive, a pipe, or all the texts of an iterable. Call one of its methods, once."""

    @property
    def name(self) -> str:
        """The display name, which is also the `source` of its blocks."""

    @property
    def format(self) -> SourceFormat: ...

    @property
    def path(self) -> Path | None:
        """The file that is read, which may be a temporary copy. None for a stream."""

    @property
    def size(self) -> int:
        """The size on disk, in bytes. 0 for a stream."""

    def read_blocks(self) -> Iterator[Block]: ...

    def read_chunks(self) -> Iterator[bytes]:
        """Yield the content as UTF-8 chunks of whole lines, each of which ends in \\n."""


class _StoredFile:
    def __init__(self, source: Source) -> None:
        self.name, self.path, self.size = source.name, source.path, source.size
        self.format: SourceFormat = source.detected_format
        self._source = source

    def read_blocks(self) -> Iterator[Block]:
        return read_source(self._source) if self.size else iter(())

    def read_chunks(self) -> Iterator[bytes]:
        return align_to_lines(SourceReader(self._source), self.name)


class _TextStream:
    format: SourceFormat = "text"
    path = None
    size = 0

    def __init__(self, pipe: Pipe, name: str, options: ReadOptions) -> None:
        self.name = name
        self._pipe = pipe
        self._options = options

    def read_blocks(self) -> Iterator[Block]:
        return read_plain_pipe(self._pipe, self.name, self._options)

    def read_chunks(self) -> Iterator[bytes]:
        return align_to_lines(transcode_to_utf8(self._pipe, self.name, self._options.encoding), self.name)


@contextmanager
def open_inputs(inputs: Inputs, options: ReadOptions) -> Iterator[list[InputFile]]:
    """Yield the files of `inputs` in order, after checking that all exist. Temporary copies are removed on exit.

    An empty file has no blocks. Plain text from a pipe is not copied: it is yielded whenever the pipe is idle.
    """
    locations, texts = classify_inputs(inputs)
    check_locations(locations)
    with Spool() as spool, ExitStack() as open_streams:
        finder = FileFinder(options, spool)
        files: list[InputFile] = [] if locations else [_StoredFile(spool_texts(texts, options.layout, spool))]
        for location in locations:
            if not is_pipe(location):
                files += map(_StoredFile, finder.expand_location(location))
                continue
            name = get_display_name(location)
            pipe = Pipe(open_streams.enter_context(open_binary(location)), DETECTION_BYTES)
            if detect_compression(pipe.prefix) or detect_prefix_format(name, pipe.prefix, options) != "text":
                files += map(_StoredFile, finder.expand_stream(pipe, name))
            else:
                files.append(_TextStream(pipe, name, options))
        yield files
