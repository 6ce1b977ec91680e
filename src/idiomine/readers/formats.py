"""Dispatch to the reader of a file's format, and splitting into byte ranges."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from idiomine.io.streams import WIDE_ENCODINGS, detect_xml_encoding, open_binary
from idiomine.readers.blocks import Block
from idiomine.readers.detection import DETECTION_BYTES
from idiomine.readers.plain import read_plain_text
from idiomine.readers.source import Source
from idiomine.runtime.progress import logger
lazy from idiomine.readers.annotated import read_conllu, read_wikiextractor
lazy from idiomine.readers.bzip2 import check_end_marker
lazy from idiomine.readers.documents.docx import read_docx
lazy from idiomine.readers.documents.epub import read_epub
lazy from idiomine.readers.documents.html import read_html
lazy from idiomine.readers.documents.markdown import read_markdown
lazy from idiomine.readers.documents.odt import read_odt
lazy from idiomine.readers.documents.pdf import read_pdf
lazy from idiomine.readers.documents.subtitles import read_subtitles
lazy from idiomine.readers.documents.xml import read_xml

# These readers import Polars, which plain text does not need.
lazy from idiomine.readers.records import read_json, read_json_lines, read_parquet, read_table
lazy from idiomine.readers.texts import read_texts
lazy from idiomine.readers.wikipedia.mediawiki import read_mediawiki
lazy from idiomine.readers.workbook import read_xlsx

_SPLITTABLE_FORMATS = ("text", "mediawiki", "jsonl")


def read_source(source: Source) -> Iterator[Block]:
    has_text = False
    for block in _dispatch_to_reader(source):
        has_text = has_text or bool(block.text)
        yield block
    if source.is_whole_file and not has_text:
        logger.warning("%s contains no text.", source.name)


def split_source(source: Source, max_range_bytes: int) -> list[Source]:
    """Split a large file into byte ranges that can be read independently, if its format and compression allow it."""
    if source.size <= max_range_bytes:
        return [source]
    source = replace(source, format=source.format or source.detected_format)
    compression = source.detect_compression()
    encoding = detect_xml_encoding(source.read_prefix(DETECTION_BYTES), source.options.encoding)
    if (
        source.format not in _SPLITTABLE_FORMATS
        or compression not in (None, "bz2")
        or encoding.startswith(WIDE_ENCODINGS)
    ):
        return [source]
    if compression:
        with open_binary(source.path) as file:
            check_end_marker(file, source.name)
    range_count = -(-source.size // max_range_bytes)
    offsets = [source.size * index // range_count for index in range(range_count + 1)]
    return [replace(source, start=start, end=end) for start, end in pairwise(offsets)]


def _dispatch_to_reader(source: Source) -> Iterator[Block]:
    # A dict of readers would resolve every lazy import.
    match source.detected_format:
        case "text":
            return read_plain_text(source)
        case "texts":
            return read_texts(source)
        case "mediawiki":
            return read_mediawiki(source)
        case "wikiextractor":
            return read_wikiextractor(source)
        case "conllu":
            return read_conllu(source)
        case "jsonl":
            return read_json_lines(source)
        case "json":
            return read_json(source)
        case "table":
            return read_table(source)
        case "parquet":
            return read_parquet(source)
        case "pdf":
            return read_pdf(source)
        case "docx":
            return read_docx(source)
        case "odt":
            return read_odt(source)
        case "epub":
            return read_epub(source)
        case "html":
            return read_html(source)
        case "markdown":
            return read_markdown(source)
        case "subtitles":
            return read_subtitles(source)
        case "xml":
            return read_xml(source)
        case "xlsx":
            return read_xlsx(source)
