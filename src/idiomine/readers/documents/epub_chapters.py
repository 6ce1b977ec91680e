"""Division of an EPUB's documents into chapters, numbered in reading order, by its navigation and its headings."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from idiomine.readers.documents.html import Page
from idiomine.readers.documents.paragraphs import Paragraph, format_label
from idiomine.readers.segments import Boundary, Segment

_FRONT_MATTER_TYPES = frozenset(["cover", "titlepage", "halftitlepage", "copyright-page", "frontmatter"])
_FRONT_MATTER_NAME = re.compile(r"(?:^|/)(?:cover|title[-_]?page)\.\w+$")
_FRONT_MATTER_TITLE = re.compile(r"(?i)cover|title ?page|copyright|(?:table of )?contents|dedication")
_PART_TITLE = re.compile(r"(?i)(?:part|parte|partie|book|volume|teil|buch|deel|libro|livro|livre|část|díl)\b")


class NavigationEntry(NamedTuple):
    member_name: str
    anchor: str
    title: str
    depth: int


class _Division(NamedTuple):
    title: str
    anchor: str = ""
    is_chapter: bool = True  # otherwise it groups chapters, and has no number


class ChapterLocator:
    """Receives the documents in reading order. A document that starts no chapter continues the previous one."""

    def __init__(self, entries: Iterable[NavigationEntry], member_names: Iterable[str]) -> None:
        spine_names = set(member_names)
        entries = [entry for entry in entries if entry.member_name in spine_names]
        if len(entries) > 1 and entries[0].title == "Section 1" and not entries[1].title.startswith("Section"):
            del entries[0]  # LibreOffice's entry for the text before the first heading
        self._divisions = _group_divisions(entries)
        self._chapter_count = 0
        self._location = "front matter"
        self._pending_division: _Division | None = None  # it starts after the last paragraph so far

    def locate_paragraphs(self, member_name: str, page: Page) -> Iterator[Segment]:
        starts = self._find_division_starts(member_name, page)
        if self._pending_division:
            starts.setdefault(0, self._pending_division)
        for index, paragraph in enumerate(page.paragraphs):
            if division := starts.get(index):
                self._start_division(division)
            yield Segment(paragraph.text, self._location, Boundary.PARAGRAPH)
        self._pending_division = starts.get(len(page.paragraphs))

    def _start_division(self, division: _Division) -> None:
        title = format_label(division.title)
        if not division.is_chapter:
            self._location = title or self._location
        elif self._chapter_count or not _FRONT_MATTER_TITLE.fullmatch(title):
            self._chapter_count += 1
            label = f"chapter {self._chapter_count}" + (f": {title}" if title else "")
            self._location = title if title.lower().startswith("chapter ") else label

    def _find_division_starts(self, member_name: str, page: Page) -> dict[int, _Division]:
        """Return the divisions that start in `page`, by the index of their first paragraph."""
        divisions = self._divisions.get(member_name, [])
        starts: dict[int, _Division] = {}
        if len(divisions) < 2:
            is_front_matter = page.semantic_types & _FRONT_MATTER_TYPES or _FRONT_MATTER_NAME.search(member_name)
            if is_front_matter and not self._chapter_count:
                return {}
            starts = _find_chapter_headings(page.paragraphs, has_navigation=bool(self._divisions))
            if divisions or not self._divisions:  # the first heading belongs to the division that starts the page
                first_division = starts.pop(min(starts)) if starts else _Division("")
                if not divisions and page.paragraphs:
                    starts[0] = first_division
        anchored_starts: dict[int, _Division] = {}
        for division in divisions:
            index = page.anchors.get(division.anchor, 0)
            if index not in anchored_starts or not anchored_starts[index].is_chapter:
                anchored_starts[index] = division
        return starts | anchored_starts


def _group_divisions(entries: list[NavigationEntry]) -> dict[str, list[_Division]]:
    """Return each member's divisions. An entry below a chapter in the same member is a section, and is omitted."""
    divisions: dict[str, list[_Division]] = {}
    chapter_depths: dict[str, int] = {}
    for index, (member_name, anchor, title, depth) in enumerate(entries):
        if depth > chapter_depths.get(member_name, depth):
            continue
        has_children = index + 1 < len(entries) and entries[index + 1].depth > depth
        is_whole_book = index == 0 and all(entry.depth > depth for entry in entries[1:])
        is_chapter = not (has_children and (is_whole_book or _PART_TITLE.match(title)))
        divisions.setdefault(member_name, []).append(_Division(title, anchor, is_chapter))
        if is_chapter:
            chapter_depths[member_name] = depth
        else:
            chapter_depths.pop(member_name, None)
    return divisions


def _find_chapter_headings(paragraphs: list[Paragraph], has_navigation: bool) -> dict[int, _Division]:
    """Return the top-level headings by index, except for those that directly follow another heading."""
    levels = [paragraph.heading_level for paragraph in paragraphs]
    chapter_level = 1 if has_navigation else min(filter(None, levels), default=1)
    return {
        index: _Division(paragraphs[index].text)
        for index, level in enumerate(levels)
        if level == chapter_level and not (index and levels[index - 1] == level)
    }
