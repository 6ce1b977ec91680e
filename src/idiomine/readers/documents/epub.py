"""The reader for EPUB 2 and 3."""

import re
from collections.abc import Iterable, Iterator
from html import unescape
from itertools import groupby
from operator import attrgetter
from urllib.parse import unquote

from lxml import etree

from idiomine.errors import CorruptFileError, IdiomineError
from idiomine.readers.blocks import Block
from idiomine.readers.documents.epub_chapters import ChapterLocator, NavigationEntry
from idiomine.readers.documents.html import parse_html
from idiomine.readers.documents.package import Element, Package, open_package, resolve_reference
from idiomine.readers.documents.paragraphs import pack_document
from idiomine.readers.segments import Boundary, Segment
from idiomine.readers.source import Source

_ENCRYPTION_NAME = "META-INF/encryption.xml"
_NAMED_ENTITY = re.compile(rb"&(\w+;)")


def read_epub(source: Source) -> Iterator[Block]:
    with open_package(source, "EPUB") as package:
        root_file = package.parse_member("META-INF/container.xml").find(".//{*}rootfile[@full-path]")
        if root_file is None:
            raise CorruptFileError(source.name, "its container.xml has no rootfile")
        publication = _Publication(package, root_file.get("full-path"))
        yield from pack_document(publication.read_segments(), publication.title, source)


class _Publication:
    def __init__(self, package: Package, name: str) -> None:
        self._package, self._name = package, name
        self._root = package.parse_member(name)
        self._items = {item.get("id"): item for item in self._root.iter("{*}item")}
        self.title: str = self._root.findtext(".//{*}title", "")

    def read_segments(self) -> Iterator[Segment]:
        member_names = list(dict.fromkeys(self._list_spine()))
        self._check_encryption(member_names)
        contents_names = set(map(self._resolve_item, self._root.iterfind("{*}guide/{*}reference[@type='toc']")))
        locator = ChapterLocator(self._read_navigation(), member_names)
        for name in member_names:
            page = parse_html(self._package.read_member(name), f"{self._package.file_name} ({name})", is_web_page=False)
            if name not in contents_names or 2 * page.link_count < len(page.paragraphs):
                # One segment for each chapter is packed faster than one for each paragraph.
                for location, segments in groupby(locator.locate_paragraphs(name, page), attrgetter("location")):
                    yield Segment("\n".join([segment.text for segment in segments]), location, Boundary.PARAGRAPH)

    def _list_spine(self) -> Iterator[str]:
        """Yield the names of the text documents in reading order."""
        for reference in self._root.iter("{*}itemref"):
            if (item := self._items.get(reference.get("idref"))) is None:
                raise CorruptFileError(self._package.file_name, f"its manifest has no item {reference.get('idref')!r}")
            if item.get("media-type", "").startswith("image/"):
                item = self._items.get(item.get("fallback"))
            if item is not None:
                yield self._resolve_item(item)

    def _check_encryption(self, member_names: Iterable[str]) -> None:
        """Raise an error if a text document is encrypted. Obfuscated fonts are listed in the same file."""
        if _ENCRYPTION_NAME in self._package:
            references = self._package.parse_member(_ENCRYPTION_NAME).iter("{*}CipherReference")
            if not {resolve_reference("", element.get("URI", "")) for element in references}.isdisjoint(member_names):
                raise IdiomineError(f"{self._package.file_name} is encrypted with DRM. Use a DRM-free edition.")

    def _read_navigation(self) -> list[NavigationEntry]:
        """Return the entries of the navigation document or, failing that, of the NCX."""
        items = [item for item in self._items.values() if "nav" in item.get("properties", "").split()]
        items += [item for item in self._items.values() if item.get("media-type") == "application/x-dtbncx+xml"]
        for name in map(self._resolve_item, items):
            if name in self._package and (entries := _parse_navigation(self._package.read_member(name), name)):
                return entries
        return []

    def _resolve_item(self, item: Element) -> str:
        return resolve_reference(self._name, item.get("href", ""))


def _parse_navigation(content: bytes, name: str) -> list[NavigationEntry]:
    # Navigation affects only locations, so a malformed document is not an error.
    content = _NAMED_ENTITY.sub(lambda match: b"&amp;" + match[1], content)
    root = etree.fromstring(content, etree.XMLParser(recover=True)) if content.strip() else None
    if root is None:
        return []
    links = [
        (point, target.get("src", ""), point.findtext("{*}navLabel/{*}text", ""))
        for point in root.iter("{*}navPoint")
        for target in point.iterfind("{*}content")
    ]
    lists = sorted(root.iter("{*}nav"), key=lambda nav: "toc" not in " ".join(nav.attrib.values()).split())
    if lists:
        links = [(link, link.get("href", ""), "".join(link.itertext())) for link in lists[0].iter("{*}a")]
    # A list item that has a label but no link only groups entries, and adds nothing to their depth.
    linked_items = {*root.iter("{*}navPoint"), *(next(link.iterancestors("{*}li"), None) for link in root.iter("{*}a"))}
    return [
        NavigationEntry(
            resolve_reference(name, url),
            unquote(url.partition("#")[2]),
            unescape(title).strip(),
            sum(ancestor in linked_items for ancestor in element.iterancestors()),
        )
        for element, url, title in links
    ]
