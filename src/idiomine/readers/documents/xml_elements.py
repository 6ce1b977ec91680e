"""A stream of XML elements and text, with the look-ahead that shows which elements have mixed content."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from xml.parsers import expat

from idiomine.errors import IdiomineError
from idiomine.readers.documents.package import create_depth_error
from idiomine.readers.documents.xml_parser import create_parser

MAX_DEPTH = 10_000

_FEED_BYTES = 1 << 16
_LOOKAHEAD_EVENT_COUNT = 1000
_MAX_SAMPLE_LENGTH = 400
_PREFERRED_ALTERNATIVES = ("corr", "reg", "expan", "lem")


@dataclass(slots=True, eq=False)
class StreamedElement:
    name: str  # without a namespace prefix
    attributes: dict[str, str]
    parent: StreamedElement | None
    has_text: bool = False  # other than whitespace, and not in a child
    preferred_child: StreamedElement | None = None  # the first child, unless a later one is an editor's reading
    text_sample: list[str] = field(default_factory=list)


# An element with its start tag (True), its end tag (False) or part of its text, and the line number. A line end is
# always a separate part.
type Event = tuple[StreamedElement, bool | str, int]


def stream_events(chunks: Iterable[bytes], file_name: str) -> Iterator[list[Event]]:
    """Yield batches of the events in the UTF-8 `chunks`. Without a prolog, there may be several root elements."""
    events: list[Event] = []
    current = StreamedElement("", {}, None)
    depth = line_offset = 0

    def start_element(name: str, attributes: dict[str, str]) -> None:
        nonlocal current, depth
        if (depth := depth + 1) > MAX_DEPTH:
            raise create_depth_error(file_name, MAX_DEPTH)
        parent, current = current, StreamedElement(name.rpartition(":")[2], attributes, current)
        if parent.preferred_child is None or current.name in _PREFERRED_ALTERNATIVES:
            parent.preferred_child = current
        events.append((current, True, parser.CurrentLineNumber + line_offset))

    def end_element(_name: str) -> None:
        nonlocal current, depth
        events.append((current, False, 0))
        current, depth = current.parent or current, depth - 1

    def append_text(text: str) -> None:
        current.has_text = current.has_text or not text.isspace()
        if len(current.text_sample) < _MAX_SAMPLE_LENGTH:
            current.text_sample.append(text)
        events.append((current, text, parser.CurrentLineNumber + line_offset))

    parser = create_parser(start_element, end_element, append_text)
    final_tag = None
    try:
        for chunk in chunks:
            if final_tag is None:
                content = chunk.lstrip()
                line_offset += chunk.count(b"\n", 0, len(chunk) - len(content))
                if not content:
                    continue
                has_prolog = content.startswith((b"<?", b"<!"))
                chunk, final_tag = (content, b"") if has_prolog else (b"<_>" + content, b"</_>")
            for start in range(0, len(chunk), _FEED_BYTES):
                parser.Parse(chunk[start : start + _FEED_BYTES], False)
                yield events[:-_LOOKAHEAD_EVENT_COUNT]
                del events[:-_LOOKAHEAD_EVENT_COUNT]
        if final_tag is not None:
            parser.Parse(final_tag, True)
    except expat.ExpatError as error:
        raise IdiomineError(
            f"{file_name} is truncated or is not well-formed XML: {expat.ErrorString(error.code)} at line "
            f"{error.lineno + line_offset}. Correct it or, if it is HTML, give it the extension .html."
        ) from error
    yield events
