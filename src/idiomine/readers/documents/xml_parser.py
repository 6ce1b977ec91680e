"""The streaming XML parser. Unlike libxml2, Expat reports the line of any text, and accepts undeclared entities."""

from collections.abc import Callable
from html.entities import html5
from xml.parsers import expat

from idiomine.readers.blocks import OMISSION_MARKER


def create_parser(
    start_element: Callable[[str, dict[str, str]], None],
    end_element: Callable[[str], None],
    append_text: Callable[[str], None],
) -> expat.XMLParserType:
    """Return a parser of UTF-8. It knows HTML's entities; an external or unknown entity becomes OMISSION_MARKER."""

    def append_entity(name: str, is_parameter_entity: bool) -> None:
        if not is_parameter_entity:
            append_text(html5.get(f"{name};", OMISSION_MARKER))

    def skip_external_entity(*_identifiers: str | None) -> int:
        append_text(OMISSION_MARKER)
        return 1

    parser = expat.ParserCreate("utf-8")
    parser.UseForeignDTD(True)  # no DTD is read, but an undeclared entity is then not an error
    parser.StartElementHandler = start_element
    parser.EndElementHandler = end_element
    parser.CharacterDataHandler = append_text
    parser.SkippedEntityHandler = append_entity
    parser.ExternalEntityRefHandler = skip_external_entity
    return parser
