"""Conversion of a corpus to plain text, read by several threads and written in order."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import IO

from idiomine.errors import IdiomineError
from idiomine.io.paths import check_outputs, open_output
from idiomine.io.temporary import open_temporary_directory
from idiomine.readers.blocks import Block
from idiomine.readers.formats import read_source
from idiomine.readers.inputs import Inputs, classify_inputs, find_sources
from idiomine.readers.source import ReadOptions, Source, TextLayout
from idiomine.runtime.parallel import map_ordered, resolve_worker_count
from idiomine.runtime.progress import track_progress
from idiomine.runtime.validation import StrPath, check_path
lazy from idiomine.readers.wikipedia.mediawiki import read_page_batches

_MAX_RANGE_BYTES = 6 << 20  # small, because the text of each byte range stays in memory until it is written


def extract(
    inputs: Inputs,
    output: StrPath | None = None,
    *,
    workers: int | None = None,
    encoding: str = "utf-8",
    layout: TextLayout = "auto",
    text_column: str | None = None,
) -> None:
    """Write a corpus as the plain text that `mine` and `ngrams` read from it.

    The output is UTF-8, with one paragraph per line and a blank line between documents. Wiki markup is removed, and
    `[…]` replaces content that was removed from a sentence.

    Args:
        inputs: A file, a directory, an archive, `"-"` for standard input, or `"wiki:CODE"` for a Wikipedia; or an
            iterable of these; or an iterable of texts, each of which is one document.
        output: The file to write. The suffix `.gz`, `.bz2`, `.xz` or `.zst` compresses it. None is standard output.
        workers: The number of threads. None uses all cores. The output does not depend on it.
        encoding: The text encoding of the input files.
        layout: `"lines"` if each line of a text is a paragraph, `"wrapped"` if the text is hard-wrapped, or `"auto"`
            to detect which.
        text_column: The column or field that contains the text, in CSV, XLSX, JSON and Parquet. None selects the first
            of `text`, `content`, `body` and `sentence` that exists.

    Raises:
        ParameterError: An argument has the wrong type or is out of range.
        IdiomineError: An input is missing, corrupt or without text, or `output` would replace an input or a file of a
            run. An existing `output` is left unchanged.

    Example:
        >>> from pathlib import Path
        >>> idiomine.extract(["They cut the red tape.", "He got cold feet."], "extracted.txt")
        >>> Path("extracted.txt").read_text().splitlines()
        ['They cut the red tape.', '', 'He got cold feet.']
    """
    output_path = None if output is None else check_path("output", output)
    worker_count = resolve_worker_count(workers)
    options = ReadOptions(encoding, layout, text_column)
    classified_inputs = classify_inputs(inputs)
    check_outputs([output_path], classified_inputs.locations)
    with open_temporary_directory() as spool_directory:
        sources = find_sources(classified_inputs, options, spool_directory, _MAX_RANGE_BYTES)
        check_outputs([output_path], {source.path for source in sources})  # adds the cached dump of "wiki:CODE"
        with open_output(output_path, {source.path for source in sources}) as file:
            _write_text(sources, file, worker_count)


def _write_text(sources: list[Source], file: IO[bytes], worker_count: int) -> None:
    has_text = False
    with track_progress("extracting text", sum(source.size for source in sources)) as report_progress:
        for block in chain.from_iterable(map_ordered(lambda task: list(task()), _create_tasks(sources), worker_count)):
            if block.text:
                file.writelines((b"\n" if has_text and not block.continues else b"", block.text, b"\n"))
                has_text = True
            report_progress(block.consumed_bytes)
    if not has_text:
        raise IdiomineError("The input contains no text. Check `text_column`; or for a dump, use pages-articles.")


def _create_tasks(sources: Iterable[Source]) -> Iterator[Callable[[], Iterable[Block]]]:
    for source in sources:
        if not source.is_whole_file:
            yield partial(read_source, source)
        elif source.detected_format == "mediawiki":  # one thread decompresses, and the others strip the markup
            yield from (batch.read_blocks for batch in read_page_batches(source))
        else:
            yield from (partial(list, [block]) for block in read_source(source))
