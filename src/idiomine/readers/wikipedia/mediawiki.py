"""The reader for MediaWiki XML dumps and exports. It reads the newest revision of each article."""

import html
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple
from xml.etree import ElementTree

from idiomine.errors import CorruptFileError, IdiomineError
from idiomine.io.streams import detect_xml_encoding
from idiomine.readers.blocks import BLOCK_BYTES, Block
from idiomine.readers.segments import Segment, pack_segments
from idiomine.readers.source import Source, SourceReader
from idiomine.readers.wikipedia.wikitext import MAX_NESTING_DEPTH, strip_markup
from idiomine.runtime.parallel import map_on_idle_workers
from idiomine.runtime.progress import logger

MAX_PAGE_BYTES = 64 << 20  # Wikimedia allows 2 MB per revision

_HEADER_BYTES = 1 << 16
_NAMESPACE_ELEMENT = re.compile(r'<namespace key="(-?\d+)"[^<>]*>([^<>]+)</namespace>')
_FILE_NAMESPACE, _CATEGORY_NAMESPACE = "6", "14"


class PageBatch(NamedTuple):
    """Consecutive, complete <page> elements."""

    xml: bytes
    file_name: str
    namespaces: dict[str, str]  # names by key
    consumed_bytes: int

    def read_blocks(self) -> list[Block]:
        unreported_bytes = iter([self.consumed_bytes])
        return list(pack_segments(self._parse_articles(), self.file_name, lambda: next(unreported_bytes, 0)))

    def _parse_articles(self) -> Iterator[Segment]:
        try:
            root = ElementTree.fromstring(b"<pages>%b</pages>" % self.xml)
        except ElementTree.ParseError as error:
            raise CorruptFileError(self.file_name, f"invalid XML: {str(error).partition(':')[0]}") from error
        titles, wikitexts = [], []
        for page in root.iterfind("page"):
            if (revision := max(reversed(page.findall("revision")), key=_get_revision_order, default=None)) is None:
                continue
            wikitext = revision.findtext("text")
            if not wikitext or wikitext[:9].upper() == "#REDIRECT":
                continue
            if self._is_article(page) and revision.findtext("model", "wikitext") == "wikitext":
                titles.append(page.findtext("title", ""))
                wikitexts.append(wikitext)
        hidden_namespaces = [
            name for key, name in self.namespaces.items() if key in (_FILE_NAMESPACE, _CATEGORY_NAMESPACE)
        ]
        for title, text in zip(titles, strip_markup(wikitexts, hidden_namespaces), strict=True):
            if text is None:
                logger.warning(
                    "%s: skipped %r, whose markup is nested over %d levels.", self.file_name, title, MAX_NESTING_DEPTH
                )
            else:
                yield Segment(text, title, title=title)

    def _is_article(self, page: ElementTree.Element) -> bool:
        if page.find("redirect") is not None:
            return False
        if (namespace := page.findtext("ns")) is not None:
            return namespace.strip() == "0"
        prefix, colon, _ = page.findtext("title", "").partition(":")  # dumps before 2012 have no <ns>
        return not (colon and prefix in self.namespaces.values())


def _get_revision_order(revision: ElementTree.Element) -> tuple[str, int, str]:
    """Timestamps are ISO 8601 in UTC, and ids are decimal. An imported revision has a high id, however old it is."""
    revision_id = revision.findtext("id", "").strip()
    return revision.findtext("timestamp", "").strip(), len(revision_id), revision_id


def read_mediawiki(source: Source) -> Iterator[Block]:
    for blocks in map_on_idle_workers(PageBatch.read_blocks, read_page_batches(source)):
        yield from blocks


def read_page_batches(source: Source) -> Iterator[PageBatch]:
    def find_page_start(xml: bytes | bytearray) -> int | None:
        if (start := xml.find(b"<page>")) >= 0:
            return start
        _check_page_size(xml, source.name)
        return None

    encoding, namespaces = _read_header(replace(source, start=0, end=source.file_size))
    reader = SourceReader(source, find_page_start, encoding)
    buffer = bytearray()

    def pop_batch(end: int) -> PageBatch:
        batch = PageBatch(bytes(memoryview(buffer)[:end]), source.name, namespaces, reader.pop_consumed_bytes())
        del buffer[:end]
        return batch

    is_in_header = not source.start
    for chunk in reader:
        buffer += chunk
        if is_in_header and (start := find_page_start(buffer)) is not None:
            del buffer[:start]
            is_in_header = False
        if len(buffer) > BLOCK_BYTES and not is_in_header:
            if (end := buffer.rfind(b"<page>")) > 0:
                yield pop_batch(end)
            _check_page_size(buffer, source.name)
    if reader.reaches_end_of_file and not buffer.rstrip().endswith(b"</mediawiki>"):
        raise CorruptFileError(source.name, "the XML has no closing </mediawiki>")
    if buffer and not is_in_header:
        yield pop_batch(buffer.rfind(b"</mediawiki>") if reader.reaches_end_of_file else len(buffer))


@lru_cache(maxsize=16)
def _read_header(whole_file: Source) -> tuple[str, dict[str, str]]:
    """Return the encoding, and the names of the namespaces by key."""
    prefix = whole_file.read_prefix(_HEADER_BYTES)
    encoding = detect_xml_encoding(prefix, whole_file.options.encoding)
    namespaces = _NAMESPACE_ELEMENT.findall(prefix.decode(encoding, "ignore"))
    return encoding, {key: html.unescape(name) for key, name in namespaces}


def _check_page_size(xml: bytes | bytearray, file_name: str) -> None:
    if len(xml) > MAX_PAGE_BYTES:
        raise IdiomineError(
            f"{file_name} has a page of over {MAX_PAGE_BYTES >> 20} MB. Use a pages-articles dump, without history."
        )
