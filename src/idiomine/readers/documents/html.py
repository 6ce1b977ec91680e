"""The reader for HTML and XHTML. EPUB and Markdown are also read through it."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate
from xml.parsers import expat

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from idiomine.errors import IdiomineError
from idiomine.io.compression import decompress_stream
from idiomine.io.streams import detect_xml_encoding, open_binary, transcode_to_utf8
from idiomine.readers.blocks import Block
from idiomine.readers.documents.html_roles import HEADING_LEVELS, classify_element
from idiomine.readers.documents.package import create_depth_error
from idiomine.readers.documents.paragraphs import LINE_BREAK, ParagraphCollector, pack_paragraphs
from idiomine.readers.documents.xml_parser import create_parser
from idiomine.readers.source import Source

MAX_FILE_BYTES = 256 << 20  # of a text format that is parsed whole
MAX_DEPTH = 10_000  # the time that HTML's tree construction takes is quadratic in the depth

_XHTML_SIGNATURE = re.compile(rb"<\?xml|xmlns=[\"']http://www\.w3\.org/1999/xhtml")
_CONTAINER_TAG = re.compile(
    rb"(?i)<(/?)(?:div|section|article|aside|blockquote|center|span|[bi]|em|strong|[oud]l|table)[\s>]"
)
_SELF_CLOSING_TAG = re.compile(rb"<(a|div|iframe|script|span|style|textarea|title)(\s[^<>]*+(?<=/)|/)>")
_MAX_MARGIN_LENGTH = 2000  # a longer header or footer is probably unclosed, or holds notes
_SECTION_TAGS = frozenset(["article", "aside", "blockquote", "figure", "main", "section"])


def read_html(source: Source) -> Iterator[Block]:
    page = parse_html(read_content(source), source.name, source.options.encoding)
    yield from pack_paragraphs(page.paragraphs, page.title, source)


def read_content(source: Source) -> bytes:
    """Return the decompressed content of a file of at most MAX_FILE_BYTES."""
    chunks, byte_count = [], 0
    with open_binary(source.path) as file:
        for chunk in decompress_stream(file, source.name):
            chunks.append(chunk)
            if (byte_count := byte_count + len(chunk)) > MAX_FILE_BYTES:
                raise IdiomineError(f"{source.name} has over {MAX_FILE_BYTES >> 20} MB of markup. Split it.")
    return b"".join(chunks)


class Page:
    """The text of one HTML document, built from its elements in document order."""

    def __init__(self, skips_page_margins: bool) -> None:
        self._collector = ParagraphCollector()
        self.paragraphs = self._collector.paragraphs
        self.append_text = self._collector.fragments.append
        self.title = ""
        self.anchors: dict[str, int] = {}  # for each element's ID, the index of the first paragraph at or after it
        self.semantic_types: set[str] = set()  # the values of epub:type that precede all text
        self.link_count = 0
        self._skips_page_margins = skips_page_margins
        self._open_tags: list[str] = []
        self._section_depth = 0
        self._title_start = 0
        self._margin_starts: list[int] = []

    def start_element(self, tag: str, attributes: Mapping[str, str | None]) -> None:
        collector, open_tags = self._collector, self._open_tags
        tag = tag.rpartition(":")[2].lower()
        collector.open_element(classify_element(tag, attributes, open_tags), HEADING_LEVELS.get(tag, 0))
        open_tags.append(tag)
        if attributes:
            if anchor := attributes.get("id") or (tag == "a" and attributes.get("name")):
                self.anchors.setdefault(anchor, len(self.paragraphs))
            if not self.paragraphs:
                self.semantic_types.update((attributes.get("epub:type") or "").split())
        if tag == "br":
            self.append_text(LINE_BREAK)
        elif tag == "a":
            self.link_count += "href" in attributes
        elif tag == "title":
            self._title_start = len(collector.fragments)
        elif tag in _SECTION_TAGS:
            self._section_depth += 1
        elif tag in ("header", "footer"):
            self._margin_starts.append(len(self.paragraphs))

    def end_element(self, _tag: str = "") -> None:
        tag = self._open_tags.pop()
        if tag == "title" and not self.title and self._open_tags[-1:] == ["head"]:
            self.title = "".join(self._collector.fragments[self._title_start :])
        self._collector.close_element()
        if tag in _SECTION_TAGS:
            self._section_depth -= 1
        elif tag in ("header", "footer"):
            self._remove_page_margin(self._margin_starts.pop())

    def end_document(self) -> None:
        self._collector.end_paragraph()

    def _remove_page_margin(self, start: int) -> None:
        """Remove a web page's header or footer, except for the main heading."""
        if self._skips_page_margins and not self._section_depth and not self._margin_starts:
            paragraphs = self.paragraphs[start:]
            if sum(len(paragraph.text) for paragraph in paragraphs) <= _MAX_MARGIN_LENGTH:
                self.paragraphs[start:] = [paragraph for paragraph in paragraphs if paragraph.heading_level == 1]


def parse_html(content: bytes, file_name: str, encoding: str = "utf-8", *, is_web_page: bool = True) -> Page:
    """Parse XHTML as XML if it is well-formed, and anything else as a browser does.

    An `encoding` other than UTF-8 overrides the document's declaration. A web page's header and footer are skipped.
    """
    encoding = detect_xml_encoding(content, encoding)
    if encoding != "utf-8":
        content = _convert_to_utf8(content, file_name, encoding)
    if not is_web_page or _XHTML_SIGNATURE.search(content, 0, 1024):
        page = Page(is_web_page)
        parser = create_parser(page.start_element, page.end_element, page.append_text)
        parser.buffer_text = True
        try:
            parser.Parse(content, True)
            page.end_document()
            return page
        except expat.ExpatError:
            content = _SELF_CLOSING_TAG.sub(rb"<\1\2></\1>", content)
    return parse_html5(content, file_name, detects_encoding=encoding == "utf-8", is_web_page=is_web_page)


def parse_html5(content: bytes, file_name: str, *, detects_encoding: bool, is_web_page: bool) -> Page:
    _check_depth(content, file_name)
    tree = LexborHTMLParser(content, encoding=detects_encoding, options=LexborDocumentOptions.WO_EVENTS)
    _convert_to_utf8(tree.raw_html, file_name, "utf-8")  # the parser would silently replace invalid bytes
    page = Page(is_web_page)
    _walk_nodes([tree.root] if tree.root else [], page)
    return page


def _convert_to_utf8(content: bytes, file_name: str, encoding: str) -> bytes:
    return b"".join(transcode_to_utf8([content], file_name, encoding))


def _check_depth(content: bytes, file_name: str) -> None:
    if content.count(b"<") > MAX_DEPTH:
        depths = accumulate(-1 if slash else 1 for slash in _CONTAINER_TAG.findall(content))
        if max(depths, default=0) > MAX_DEPTH:
            raise create_depth_error(file_name, MAX_DEPTH)


def _walk_nodes(roots: Iterable[LexborNode], page: Page) -> None:
    iterators = [iter(roots)]
    while iterators:
        for node in iterators[-1]:
            if node.is_text_node:
                page.append_text(node.text_content or "")
            elif node.is_element_node:
                page.start_element(node.tag or "", node.attributes)
                iterators.append(node.iter(include_text=True))
                break
        else:
            iterators.pop()
            if iterators:
                page.end_element()
