"""The streaming reader for TEI and other XML. An unknown element is inline if its parent has mixed content."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto

from idiomine.io.streams import detect_xml_encoding
from idiomine.readers.blocks import OMISSION_MARKER, Block
from idiomine.readers.documents.html import read_content, read_html
from idiomine.readers.documents.odt import read_odt_tree
from idiomine.readers.documents.package import parse_tree
from idiomine.readers.documents.paragraphs import NOTE_MARKER, format_label
from idiomine.readers.documents.xml_elements import Event, StreamedElement, stream_events
from idiomine.readers.documents.xml_text import TextFlow
from idiomine.readers.segments import Boundary, Segment, pack_segments
from idiomine.readers.source import Source, SourceReader, TextLayout
from idiomine.readers.wrap_detection import detect_wrap_width


class _Role(Enum):
    INLINE = auto()
    BLOCK = auto()
    PARAGRAPH = auto()  # a block whose unknown children are inline, and whose line ends are spaces
    PREFORMATTED = auto()
    WORD = auto()
    BREAK = auto()
    ALTERNATIVES = auto()
    GAP = auto()
    SKIPPED = auto()
    NOTE = auto()
    HEADING = auto()
    TITLE = auto()
    DOCUMENT = auto()


def _index_names(names_by_role: dict[_Role, str]) -> dict[str, _Role]:
    return {name: role for role, names in names_by_role.items() for name in names.split()}


_ROLES = _index_names(
    {
        _Role.INLINE: "bold em emph emphasis hi italic pc span strong sub sup",
        _Role.BLOCK: "cell dd div dt entry item li list list-item listitem literallayout ol row table td th tr ul",
        _Role.PARAGRAPH: "h1 h2 h3 h4 h5 h6 p para paragraph s sentence simpara",
        _Role.PREFORMATTED: "pre",
        _Role.WORD: "tok token w word",
        _Role.BREAK: "br cb lb pb",
        _Role.SKIPPED: "binary bpt del ept indexterm programlisting rp rt script style teiHeader",
        _Role.NOTE: "fn footnote",
        _Role.DOCUMENT: "TEI TEI.2",
    }
)
_TEI_ROLES = _ROLES | _index_names(
    {
        _Role.BLOCK: "addrLine castItem closer dateline epigraph lg opener salute signed sp speaker",
        _Role.PARAGRAPH: "ab head l u",
        _Role.ALTERNATIVES: "app choice",
        _Role.GAP: "gap",
        _Role.SKIPPED: "binaryObject desc egXML facsimile figDesc formula fs fw index interpGrp metamark standOff",
        _Role.NOTE: "figure note stage",
    }
)
_FLOW_ROLES = (_Role.NOTE, _Role.HEADING, _Role.TITLE)
_BLOCK_ROLES = (_Role.BLOCK, _Role.PARAGRAPH, _Role.PREFORMATTED, _Role.DOCUMENT)
_TEI_NAMESPACE = "http://www.tei-c.org/ns/1.0"
_TITLE_PARENTS = ("channel", "info", "bookinfo", "articleinfo")
_DIVISION_NAME = re.compile(r"div\d?|body")
_CLITIC = re.compile(r"(?i)['’]|n['’]t")
_FIRST_TAG = re.compile(r"(?is)(?:\s|<\?.*?\?>|<!--.*?-->)*+<(?:!doctype\s+)?([\w:.-]+)")
_HTML_ROOTS = ("html", "meta", "link", "script", "h1")
_PREFIX_BYTES = 1 << 13
_MAX_LEARNED_PAIR_COUNT = 10_000


def read_xml(source: Source) -> Iterator[Block]:
    prefix = source.read_prefix(_PREFIX_BYTES)
    encoding = detect_xml_encoding(prefix, source.options.encoding)
    first_tag = _FIRST_TAG.match(prefix.decode(encoding, "ignore").lstrip("\ufeff"))
    root_name = first_tag[1].lower() if first_tag else ""
    if root_name.rpartition(":")[2] in _HTML_ROOTS:
        return read_html(source)
    if root_name == "office:document":
        root = parse_tree(read_content(source), source.name)
        return read_odt_tree(root, root, source)
    reader = SourceReader(source, encoding=encoding)
    segments = _Extractor(source.options.layout).extract_segments(stream_events(reader, source.name))
    return pack_segments(segments, source.name, reader.pop_consumed_bytes)


@dataclass(slots=True)
class _Frame:
    """The state of an open element."""

    role: _Role
    heading: str = ""  # of the innermost division that has one
    line_end: str = ""  # "space", "break" or "paragraph"; decided at the first line end


class _Extractor:
    def __init__(self, layout: TextLayout) -> None:
        self._layout = layout
        self._flows = [TextFlow()]
        self._frames = [_Frame(_Role.BLOCK)]
        self._inline_pairs: set[tuple[str, str]] = set()  # the names of a parent and a child in mixed content
        self._is_tei = self._has_text = self._has_title = False
        self._page = ""

    def extract_segments(self, batches: Iterable[list[Event]]) -> Iterator[Segment]:
        main_flow = self._flows[0]
        for events in batches:
            for element, content, line in events:
                if isinstance(content, str):
                    self._append_text(element, content, line)
                elif content:
                    self._start_element(element, line)
                else:
                    self._end_element(element)
            yield from main_flow.segments
            main_flow.segments.clear()
        main_flow.end_paragraph()
        yield from main_flow.segments

    def _start_element(self, element: StreamedElement, line: int) -> None:
        role, flow = self._classify_element(element), self._flows[-1]
        self._frames.append(_Frame(role, self._frames[-1].heading))
        if role in _BLOCK_ROLES:
            flow.end_paragraph()
            if role is _Role.DOCUMENT:
                self._is_tei, self._has_title, self._page = True, False, ""
                flow.segments.append(Segment("", line, Boundary.DOCUMENT))
        elif role in _FLOW_ROLES:
            self._flows.append(TextFlow())
        elif role is _Role.BREAK:
            self._append_break(element)
        elif role is _Role.GAP:
            flow.append_text(f" {OMISSION_MARKER} ", self._get_location(line))
        elif element.attributes.get("join") in ("left", "both"):
            flow.join_words()
        elif role is _Role.WORD and not _CLITIC.match("".join(element.text_sample)):
            flow.separate_words()

    def _end_element(self, element: StreamedElement) -> None:
        role = self._frames.pop().role
        if role in _BLOCK_ROLES:
            self._flows[-1].end_paragraph()
        elif role in _FLOW_ROLES:
            self._end_flow(role)
        elif element.attributes.get("join") in ("right", "both") and role is not _Role.SKIPPED:
            self._flows[-1].join_words()
        element.preferred_child = None  # breaks the reference cycle

    def _end_flow(self, role: _Role) -> None:
        flow = self._flows.pop()
        parent_flow = self._flows[-1]
        notes, flow.notes = flow.notes, []
        flow.end_paragraph()
        if role is _Role.NOTE:
            parent_flow.notes += flow.segments + notes
            return
        parent_flow.end_paragraph()
        text = "".join(("" if s.boundary is Boundary.NONE else " ") + s.text.strip() for s in flow.segments).strip()
        if role is _Role.TITLE:
            self._has_title = True
            parent_flow.segments.append(Segment("", "", Boundary.PARAGRAPH, text))
            if not self._is_tei:
                parent_flow.segments += flow.segments + notes
        elif text:
            frame = self._frames[-1]
            is_subheading = frame.heading is not self._frames[-2].heading
            frame.heading = format_label(f"{frame.heading} {text}" if is_subheading else text)
            location = self._get_location(0)
            parent_flow.segments += (segment._replace(location=location) for segment in flow.segments + notes)

    def _append_text(self, element: StreamedElement, text: str, line: int) -> None:
        frame, flow = self._frames[-1], self._flows[-1]
        if frame.role is _Role.SKIPPED or (frame.role is _Role.ALTERNATIVES and text.isspace()):
            return
        if text != "\n":
            self._has_text = self._has_text or not text.isspace()
            flow.append_text(text, self._get_location(line))
            return
        frame.line_end = frame.line_end or self._classify_line_ends(element, frame.role)
        if frame.line_end == "paragraph":
            flow.end_paragraph()
        elif frame.line_end == "break":
            flow.append_line_break()
        else:
            flow.append_text(text, line)

    def _append_break(self, element: StreamedElement) -> None:
        flow = self._flows[-1]
        if element.name == "pb" and self._is_tei:
            self._page = format_label(element.attributes.get("n", ""))
        if element.attributes.get("break") == "no":
            flow.join_words(removes_hyphen=True)
        elif element.name == "br":
            flow.append_line_break()
        else:
            flow.separate_words()

    def _get_location(self, line: int) -> str | int:
        heading = self._frames[-1].heading
        if self._page:
            return f"{heading}, page {self._page}" if heading else f"page {self._page}"
        return heading or line

    def _classify_element(self, element: StreamedElement) -> _Role:
        name, parent, parent_role = element.name, element.parent, self._frames[-1].role
        assert parent
        if name == "title" and not self._has_title and self._is_title_parent(parent):
            return _Role.TITLE
        if parent_role is _Role.SKIPPED:
            return _Role.SKIPPED
        if parent_role is _Role.ALTERNATIVES and name != "note":
            return _Role.INLINE if element is parent.preferred_child else _Role.SKIPPED
        if self._is_note_marker(element):
            return _Role.SKIPPED
        self._is_tei = self._is_tei or element.attributes.get("xmlns") == _TEI_NAMESPACE
        if self._is_tei:
            if name == "head" and _DIVISION_NAME.fullmatch(parent.name):
                return _Role.HEADING
            if element.attributes.get("type") in ("contents", "toc", "noteAnchor"):
                return _Role.SKIPPED
        if role := (_TEI_ROLES if self._is_tei else _ROLES).get(name):
            return role
        if parent.has_text:
            if len(self._inline_pairs) < _MAX_LEARNED_PAIR_COUNT:
                self._inline_pairs.add((parent.name, name))
            return _Role.NOTE if name == "note" else _Role.INLINE
        if parent_role is _Role.INLINE and not parent.text_sample and element is not parent.preferred_child:
            return _Role.INLINE if parent.name in _ROLES else _Role.WORD  # such as a surname after a forename
        is_inline = parent_role not in (_Role.BLOCK, _Role.DOCUMENT, _Role.NOTE)
        return _Role.INLINE if is_inline or (parent.name, name) in self._inline_pairs else _Role.BLOCK

    def _is_note_marker(self, element: StreamedElement) -> bool:
        is_superscript = element.name == "sup" or "sup" in element.attributes.get("rend", "")
        if element.preferred_child or not (is_superscript or element.name in ("ref", "xref")):
            return False
        match = NOTE_MARKER.fullmatch("".join(element.text_sample))
        return bool(match and (is_superscript or not match["number"] or self._flows[-1].is_inside_word))

    def _is_title_parent(self, element: StreamedElement) -> bool:
        if self._is_tei:
            return element.name == "titleStmt"
        is_root = element.parent is None or element.parent.name in ("", "_")
        return (
            not self._has_text and self._frames[-1].role is _Role.BLOCK and (is_root or element.name in _TITLE_PARENTS)
        )

    def _classify_line_ends(self, element: StreamedElement, role: _Role) -> str:
        """Distinguish prose from plain text that has a sentence on each line, unindented and without markup."""
        if role is _Role.PREFORMATTED:
            return "paragraph"
        if role is not _Role.BLOCK or self._is_tei or element.preferred_child or self._layout == "wrapped":
            return "space"
        sample = "".join(element.text_sample).rstrip()
        if self._layout == "lines":
            return "paragraph"
        if "\n " in sample or "\n\t" in sample or detect_wrap_width(sample, assume_wrapped=False):
            return "space"
        return "paragraph" if sample.startswith("\n") else "break"
