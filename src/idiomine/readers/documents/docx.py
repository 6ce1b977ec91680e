"""The reader for Word documents, in transitional or strict Office Open XML."""

import posixpath
import re
from collections.abc import Iterator

from lxml import etree

from idiomine.errors import IdiomineError
from idiomine.readers.blocks import Block
from idiomine.readers.documents.package import Element, Package, open_package, resolve_reference
from idiomine.readers.documents.paragraphs import (
    LINE_BREAK,
    NOTE_MARKER,
    Paragraph,
    ParagraphCollector,
    Role,
    pack_paragraphs,
)
from idiomine.readers.source import Source

_CHARACTERS = {"tab": " ", "ptab": " ", "br": LINE_BREAK, "cr": LINE_BREAK, "noBreakHyphen": "-"}
_ROLES = {"footnote": Role.NOTE, "endnote": Role.NOTE, "txbxContent": Role.TEXT_BOX, "tc": Role.BLOCK}
_HEADING_STYLE = re.compile(r"heading ?([1-9])|title")
_SKIPPED_STYLE = re.compile(r"toc ?(?:\d|heading)|table of figures|source ?code")
_SKIPPED_FIELD = re.compile(r"\s*(?:TOC|INDEX|NOTEREF)\b")
_FALSE_VALUES = ("0", "false", "off")
_BODY_TEXT_OUTLINE_LEVEL = "9"


def read_docx(source: Source) -> Iterator[Block]:
    with open_package(source, "DOCX") as package:
        package_parts = _read_relationships(package, "")
        document_name = package_parts.get("officeDocument", "word/document.xml")
        root = package.parse_member(document_name)
        if etree.QName(root).localname != "document":
            raise IdiomineError(f"{source.name} is not a Word document. Check that its extension matches its format.")
        document = _Document(root)
        parts = _read_relationships(package, document_name)
        if "aFChunk" in parts:
            raise IdiomineError(f"{source.name} embeds unconverted content (altChunk). Open it in Word and save it.")
        if (styles_name := parts.get("styles", "word/styles.xml")) in package:
            document.load_styles(package.parse_member(styles_name))
        for note_tag in ("footnote", "endnote"):
            if (notes_name := parts.get(f"{note_tag}s", f"word/{note_tag}s.xml")) in package:
                document.insert_notes(package.parse_member(notes_name), note_tag)
        properties_name = package_parts.get("core-properties", "docProps/core.xml")
        title = package.parse_member(properties_name).findtext("{*}title", "") if properties_name in package else ""
    document.remove_hidden_content()
    yield from pack_paragraphs(document.collect_paragraphs(), title, source)


def _read_relationships(package: Package, part_name: str) -> dict[str, str]:
    """Return the names of the parts related to `part_name`, by the last component of the relationship's type."""
    directory, base_name = posixpath.split(part_name)
    if (name := posixpath.join(directory, "_rels", f"{base_name}.rels")) not in package:
        return {}
    return {
        relationship.get("Type", "").rpartition("/")[2]: resolve_reference(part_name, relationship.get("Target", ""))
        for relationship in package.parse_member(name)
    }


class _Document:
    def __init__(self, root: Element) -> None:
        self._root = root
        self._prefix = root.tag.removesuffix("document")  # the namespace, which differs in strict files
        self._styles: dict[str, tuple[Role, int]] = {}

    def load_styles(self, styles_root: Element) -> None:
        styles = {style.get(f"{self._prefix}styleId"): style for style in styles_root.iter(f"{self._prefix}style")}
        for style_id, style in styles.items():
            ancestor = style
            for _ in range(10):  # the chain of base styles may be cyclic
                role, level = _classify_style(self._get_value(ancestor, "{*}name"))
                outline_level = self._get_value(ancestor, "{*}pPr/{*}outlineLvl")
                ancestor = styles.get(self._get_value(ancestor, "{*}basedOn"))
                if role is not Role.BLOCK or outline_level or ancestor is None:
                    break
            is_custom_heading = role is Role.BLOCK and outline_level not in ("", _BODY_TEXT_OUTLINE_LEVEL)
            self._styles[style_id] = (Role.HEADING, 1) if is_custom_heading else (role, level)

    def insert_notes(self, notes_root: Element, note_tag: str) -> None:
        """Move each note into its reference, without the marker that a custom reference has as text."""
        prefix = self._prefix
        notes = {note.get(f"{prefix}id"): note for note in notes_root}
        for reference in list(self._root.iter(f"{prefix}{note_tag}Reference")):
            if reference.get(f"{prefix}customMarkFollows", "0") not in _FALSE_VALUES:
                for marker in reference.itersiblings(f"{prefix}t"):
                    marker.clear()
            if (note := notes.pop(reference.get(f"{prefix}id"), None)) is not None:
                reference.append(note)

    def remove_hidden_content(self) -> None:
        for element in list(self._find_hidden_elements()):
            element.clear()

    def collect_paragraphs(self) -> list[Paragraph]:
        fields = _FieldStack(self._prefix)
        paragraphs = self._walk_tree(fields)
        if not fields.hidden_count:
            return paragraphs
        etree.strip_elements(self._root, f"{self._prefix}fldChar")  # an unterminated field has hidden all later text
        return self._walk_tree(_FieldStack(self._prefix))

    def _walk_tree(self, fields: _FieldStack) -> list[Paragraph]:
        prefix, collector = self._prefix, ParagraphCollector()
        characters = {prefix + name: character for name, character in _CHARACTERS.items()}
        roles = {prefix + name: role for name, role in _ROLES.items()}
        text_tag, paragraph_tag = f"{prefix}t", f"{prefix}p"
        tags = [text_tag, paragraph_tag, f"{prefix}fldChar", f"{prefix}instrText", *characters, *roles]
        merged_paragraphs = set(self._find_merged_paragraphs())
        paragraph_roles = self._classify_paragraphs()
        is_paragraph_open = False
        for event, element in etree.iterwalk(self._root, ("start", "end"), tag=tags):
            tag = element.tag
            if event == "end":
                if tag == paragraph_tag or tag in roles:
                    collector.close_element()
                    is_paragraph_open = element in merged_paragraphs
            elif tag == text_tag:
                if not fields.hidden_count:
                    collector.fragments.append(element.text or "")
            elif tag == paragraph_tag:
                role, level = paragraph_roles.get(element, (Role.BLOCK, 0))
                if element in merged_paragraphs:
                    role = Role.INLINE
                collector.open_element(role, level, continues_paragraph=is_paragraph_open)
            elif tag in roles:
                collector.open_element(roles[tag])
            elif tag not in characters:
                fields.update_state(element)
            elif not fields.hidden_count:
                collector.fragments.append(characters[tag])
        collector.end_paragraph()
        return collector.paragraphs

    def _classify_paragraphs(self) -> dict[Element, tuple[Role, int]]:
        """Return the role and heading level of the paragraphs that have a style or an outline level."""
        roles = {}
        for setting in self._root.iter(f"{self._prefix}pStyle", f"{self._prefix}outlineLvl"):
            value = setting.get(f"{self._prefix}val", "")
            if setting.tag.endswith("pStyle"):
                roles[_get_owner(setting)] = self._styles.get(value) or _classify_style(value)
            elif value != _BODY_TEXT_OUTLINE_LEVEL:
                roles.setdefault(_get_owner(setting), (Role.HEADING, 1))
        return roles

    def _find_merged_paragraphs(self) -> Iterator[Element]:
        """Yield the paragraphs that continue in the next: drop caps, and those whose paragraph mark is deleted."""
        prefix = self._prefix
        for setting in self._root.iter(f"{prefix}framePr", f"{prefix}del", f"{prefix}moveFrom"):
            if setting.get(f"{prefix}dropCap", "none") != "none":
                yield _get_owner(setting)
            elif (properties := setting.getparent()).tag == f"{prefix}rPr" and properties.getparent().tag.endswith(
                "pPr"
            ):
                yield _get_owner(properties)

    def _find_hidden_elements(self) -> Iterator[Element]:
        prefix, root = self._prefix, self._root
        yield from root.iter(*(prefix + name for name in ("del", "moveFrom", "rt", "tabs", "pPrChange", "rPrChange")))
        for alternatives in root.iter("{*}AlternateContent"):
            yield from [branch for branch in alternatives if branch.find(f".//{prefix}t") is not None][1:]
        for field in root.iter(f"{prefix}fldSimple"):
            if _SKIPPED_FIELD.match(field.get(f"{prefix}instr", "")):
                yield field
        for control in root.iter(f"{prefix}sdt"):
            is_placeholder = control.find("{*}sdtPr/{*}showingPlcHdr") is not None
            gallery = self._get_value(control, "{*}sdtPr/{*}docPartObj/{*}docPartGallery")
            if is_placeholder or gallery == "Table of Contents":
                yield control
        for setting in root.iter(f"{prefix}vanish", f"{prefix}vertAlign"):
            run, value = _get_owner(setting), setting.get(f"{prefix}val")
            if run.tag != f"{prefix}r":
                continue
            if setting.tag.endswith("vanish"):
                if value not in _FALSE_VALUES:
                    yield from run.iterchildren(f"{prefix}t")
            elif value == "superscript":
                yield from (text for text in run.iterchildren(f"{prefix}t") if NOTE_MARKER.fullmatch(text.text or ""))

    def _get_value(self, element: Element, path: str) -> str:
        setting = element.find(path)
        return "" if setting is None else str(setting.get(f"{self._prefix}val", ""))


class _FieldStack:
    """The open complex fields. A field's instruction is hidden, and so is the result of a _SKIPPED_FIELD."""

    def __init__(self, prefix: str) -> None:
        self.hidden_count = 0
        self._type_attribute = f"{prefix}fldCharType"
        self._instructions: list[list[str] | None] = []  # None once a visible result has started

    def update_state(self, element: Element) -> None:
        character_type = element.get(self._type_attribute)
        if character_type == "begin":
            self._instructions.append([])
            self.hidden_count += 1
        elif self._instructions:
            instruction = self._instructions[-1]
            if character_type == "end":
                self.hidden_count -= self._instructions.pop() is not None
            elif instruction is not None:
                instruction.append(element.text or "")
                if character_type == "separate" and not _SKIPPED_FIELD.match("".join(instruction)):
                    self._instructions[-1] = None
                    self.hidden_count -= 1


def _get_owner(setting: Element) -> Element:
    """Return the paragraph or run whose properties contain `setting`."""
    owner = setting.getparent().getparent()
    return setting if owner is None else owner


def _classify_style(name: str) -> tuple[Role, int]:
    if heading := _HEADING_STYLE.fullmatch(name.lower()):
        return Role.HEADING, int(heading[1] or 1)
    return Role.SKIPPED if _SKIPPED_STYLE.fullmatch(name.lower()) else Role.BLOCK, 0
