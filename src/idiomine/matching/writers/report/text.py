"""The report's text: paragraphs with highlighted matches, section headings, and locations in the margin."""

import re
from collections.abc import Iterator, Sequence
from operator import itemgetter

import numpy as np

from idiomine.matching.writers.chunks import TaggedChunk
from idiomine.matching.writers.positions import format_location
from idiomine.matching.writers.report.escaping import escape_text
from idiomine.matching.writers.report.labels import split_label
from idiomine.matching.writers.report.summary import Occurrence
from idiomine.readers.blocks import Block

_PARAGRAPH = re.compile(rb"[^\n]+")
_MAX_MARGIN_CHARACTERS = 16

type _Insertion = tuple[int, str]  # an offset into the block's text, and the markup to insert there


class TextFormatter:
    """Formats the consecutive chunks of one file."""

    def __init__(self) -> None:
        self._label = ""
        self._section = ""

    def format_chunk(self, tagged_chunk: TaggedChunk, occurrences: Sequence[Occurrence]) -> str:
        block = tagged_chunk.chunk.block
        openings, closings = _build_match_tags(tagged_chunk, occurrences)
        # The sort is stable, so at one offset a match ends, then the paragraph changes, then a match starts.
        insertions = sorted([*closings, *self._build_structure(block), *openings], key=itemgetter(0))
        fragments: list[str] = []
        position = 0
        for offset, markup in insertions:
            fragments += escape_text(block.text[position:offset]), markup
            position = offset
        return "".join([*fragments, "\n"])

    def _build_structure(self, block: Block) -> Iterator[_Insertion]:
        """A location that changes inside a paragraph, such as a page or a time code, starts a new line."""
        offsets, values = block.get_locations()
        offsets = np.asarray(offsets)
        titles = iter(block.titles or ())
        for paragraph in _PARAGRAPH.finditer(block.text):
            start, end = paragraph.span()
            index, stop = offsets.searchsorted((start + 1, end)).tolist()
            starts_document = block.text[start - 2 : start] == b"\n\n" if start else not block.continues
            title = next(titles, "") if starts_document or not start else ""
            label, content = format_location(values[index - 1]), paragraph[0].decode().strip()
            section, margin = self._enter_location(label, content)
            headings = [heading for heading in dict.fromkeys((title * starts_document, section)) if heading]
            if is_heading := bool(headings) and _is_label_of(headings[-1], content):
                headings.pop()
            name = "h3" if is_heading else "p"
            markup = "".join(f'<h3 dir="auto">{escape_text(heading)}</h3>' for heading in headings)
            yield start, f'{markup}<{name} dir="auto"{' class="first"' * starts_document}>{_format_margin(margin)}'
            if block.verbatim is None:  # the line ends of wrapped plain text mean nothing
                for offset, value in zip(offsets[index:stop].tolist(), values[index:stop], strict=True):
                    section, margin = self._enter_location(format_location(value), "")
                    yield offset, f"<br>{_format_margin(margin or section)}"
            yield end, f"</{name}>"

    def _enter_location(self, label: str, paragraph: str) -> tuple[str, str]:
        """Return the section if `label` starts a new one, and the text for the margin."""
        if label == self._label:
            return "", ""
        self._label = label
        if self._section and label.startswith(f"{self._section}, "):
            return "", label[len(self._section) + 2 :]
        self._section, position, _ = (label, "", True) if label == paragraph else split_label(label)
        return self._section, position


def _is_label_of(label: str, paragraph: str) -> bool:
    return label == paragraph or (label.endswith("…") and paragraph.startswith(label[:-1]))


def _format_margin(label: str) -> str:
    """The label is an attribute, so that a browser's search and clipboard see only the text."""
    class_name = "location" if len(label) <= _MAX_MARGIN_CHARACTERS else "location long"
    return f'<span class="{class_name}" data-label="{escape_text(label)}"></span>' if label else ""


def _build_match_tags(
    tagged_chunk: TaggedChunk, occurrences: Sequence[Occurrence]
) -> tuple[list[_Insertion], list[_Insertion]]:
    """Return the opening and closing tags. Overlapping matches share a mark, which links to the first one's row."""
    starts, ends, _ = tagged_chunk.result.tokens
    openings, closings = [], []
    for span in tagged_chunk.merge_overlaps():
        group = [occurrences[match] for match in dict.fromkeys(span.matches)]
        ids = [occurrences[match].id for match in span.starting_matches]
        first_id, *other_ids = [f' id="{occurrence_id}"' for occurrence_id in ids if occurrence_id] or [""]
        anchors = "".join(f"<span{attribute}></span>" for attribute in other_ids)
        title = "; ".join(occurrence.title for occurrence in group)
        markup = f'<mark{first_id}{group[0].class_attribute}>{anchors}<a href="#{group[0].row_id}" title="{title}">'
        openings.append((int(starts[span.first_token]), markup))
        closings.append((int(ends[span.last_token]), "</a></mark>"))
    return openings, closings
