"""The reader for OpenDocument text files."""

from collections.abc import Iterator

from lxml import etree

from idiomine.errors import IdiomineError
from idiomine.io.zip_container import create_password_error
from idiomine.readers.blocks import Block
from idiomine.readers.documents.package import Element, open_package
from idiomine.readers.documents.paragraphs import LINE_BREAK, Paragraph, ParagraphCollector, Role, pack_paragraphs
from idiomine.readers.source import Source

_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_STYLE = "{urn:oasis:names:tc:opendocument:xmlns:style:1.0}"
_MANIFEST_NAME = "META-INF/manifest.xml"
_CHARACTERS = {f"{_TEXT}s": " ", f"{_TEXT}tab": " ", f"{_TEXT}line-break": LINE_BREAK}
_ROLES = {
    f"{_TEXT}p": Role.BLOCK,
    f"{_TEXT}h": Role.HEADING,
    f"{_TEXT}note": Role.NOTE,
}
_DRAWING = "{urn:oasis:names:tc:opendocument:xmlns:drawing:1.0}"
_SKIPPED_TAGS = (
    *(f"{_TEXT}{name}" for name in ("tracked-changes", "note-citation", "note-ref", "ruby-text", "number", "script")),
    *(f"{_TEXT}{name}-index" for name in ("alphabetical", "illustration", "table", "object", "user")),
    *(f"{_TEXT}{name}" for name in ("table-of-content", "bibliography-source", "hidden-text", "placeholder")),
    *(f"{{*}}{name}" for name in ("annotation", "forms", "binary-data", "object", "desc")),
    "{urn:oasis:names:tc:opendocument:xmlns:svg-compatible:1.0}title",
)


def read_odt(source: Source) -> Iterator[Block]:
    with open_package(source, "ODT") as package:
        if _MANIFEST_NAME in package and b"encryption-data" in package.read_member(_MANIFEST_NAME):
            raise create_password_error(source.name)
        root = package.parse_member("content.xml")
        metadata = package.parse_member("meta.xml") if "meta.xml" in package else root
    yield from read_odt_tree(root, metadata, source)


def read_odt_tree(root: Element, metadata: Element, source: Source) -> Iterator[Block]:
    """Read the root elements of `content.xml` and `meta.xml`, which are one element in a flat OpenDocument file."""
    body = root.find("{*}body/{*}text")
    if body is None:
        raise IdiomineError(f"{source.name} is not an OpenDocument text file. Save it as ODT or XLSX.")
    etree.strip_elements(body, *_SKIPPED_TAGS, with_tail=False)
    for section in body.findall(f".//{_TEXT}section[@{_TEXT}display='none']"):
        section.clear()
    # Pandoc uses this style only for code blocks, whereas LibreOffice also applies it to imported plain text.
    is_from_pandoc = metadata.findtext("{*}meta/{*}generator", "").startswith("Pandoc")
    named_roles = {"Title": Role.HEADING} | ({"Preformatted_20_Text": Role.SKIPPED} if is_from_pandoc else {})
    paragraphs = _collect_paragraphs(body, _classify_styles(root, named_roles))
    return pack_paragraphs(paragraphs, metadata.findtext("{*}meta/{*}title", ""), source)


def _classify_styles(root: Element, named_roles: dict[str, Role]) -> dict[str, Role]:
    """Return `named_roles`, and the roles of the styles that derive from them or make text superscript or hidden."""
    roles = dict(named_roles)
    for style in root.iterfind(f"{{*}}automatic-styles/{_STYLE}style"):
        name, properties = style.get(f"{_STYLE}name", ""), style.find(f"{_STYLE}text-properties")
        attributes = {} if properties is None else properties.attrib
        if attributes.get(f"{_TEXT}display") == "none":
            roles[name] = Role.SKIPPED
        elif parent_role := named_roles.get(style.get(f"{_STYLE}parent-style-name")):
            roles[name] = parent_role
        elif style.get(f"{_STYLE}family") == "text":
            position = attributes.get(f"{_STYLE}text-position", "0")
            if not position.startswith(("0", "-", "sub")):
                roles[name] = Role.SUPERSCRIPT
    return roles


def _collect_paragraphs(body: Element, style_roles: dict[str, Role]) -> list[Paragraph]:
    collector = ParagraphCollector()
    append_text = collector.fragments.append
    for event, element in etree.iterwalk(body, ("start", "end")):
        if event == "end":
            collector.close_element()
            text = element.tail
        else:
            tag = element.tag
            role = style_roles.get(element.get(f"{_TEXT}style-name")) or _ROLES.get(tag)
            is_shape = role is None and tag.startswith(_DRAWING)
            collector.open_element(role or (Role.TEXT_BOX if is_shape else Role.INLINE), 1)
            text = _CHARACTERS.get(tag) or element.text
        if text:
            append_text(text)
    collector.end_paragraph()
    return collector.paragraphs
