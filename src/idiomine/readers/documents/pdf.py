"""The reader for PDF files with a text layer."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from idiomine.errors import IdiomineError
from idiomine.readers.blocks import OMISSION_MARKER, Block
from idiomine.readers.documents.pdf_extraction import extract_pages
from idiomine.readers.documents.pdf_hyphenation import restore_words
from idiomine.readers.documents.pdf_margins import remove_margins
from idiomine.readers.documents.pdf_pages import Page
from idiomine.readers.documents.pdf_paragraphs import join_lines
from idiomine.readers.segments import pack_segments
from idiomine.readers.source import Source
from idiomine.runtime.progress import logger

_MAX_LISTED_RANGES = 10
_MAX_SINGLE_STAMP_LENGTH = 100  # in characters
_OCR_HINT = "Add a text layer with an OCR program, such as OCRmyPDF."
_DIGITS = re.compile(r"\d+")


def read_pdf(source: Source) -> Iterator[Block]:
    """Yield the file as one document, located by physical page, without running heads, footers and page numbers."""
    reader = _PageReader(source)
    return pack_segments(restore_words(join_lines(remove_margins(reader))), source.name, reader.pop_consumed_bytes)


class _PageReader:
    """One pass over a file's pages. After the last one, it reports the pages whose text cannot be read."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._position = self._reported_position = 0
        self._has_text = self._has_graphics = False
        self._image_page_texts: dict[int, str] = {}  # by page number, without digits
        self._unmapped_pages: list[int] = []

    def __iter__(self) -> Iterator[Page]:
        for page, page_count in extract_pages(self._source):
            self._position = self._source.size * page.number // page_count
            self._has_graphics |= page.has_graphics
            if page.is_unmapped:
                self._unmapped_pages.append(page.number)
            elif page.is_image:
                self._image_page_texts[page.number] = _DIGITS.sub("", " ".join(line.text for line in page.lines))
            if not page.is_image and not self._has_text:
                omitted_count = sum(line.text.startswith(OMISSION_MARKER) for line in page.lines)
                self._has_text = len(page.lines) > 2 * omitted_count
            yield page
        self._report_unreadable_pages()

    def pop_consumed_bytes(self) -> int:
        byte_count, self._reported_position = self._position - self._reported_position, self._position
        return byte_count

    def _report_unreadable_pages(self) -> None:
        name = self._source.name
        # Text on an image is a stamp if it repeats. Otherwise it is content, as on slides with a background image.
        text_counts = Counter(self._image_page_texts.values())
        scanned_pages = [
            number
            for number, text in self._image_page_texts.items()
            if not text or text_counts[text] > 1 or (len(text_counts) == 1 and len(text) <= _MAX_SINGLE_STAMP_LENGTH)
        ]
        if not self._has_text and 2 * len(scanned_pages) >= len(self._image_page_texts):
            if self._unmapped_pages:
                raise IdiomineError(f"{name} has fonts with no Unicode mapping, so its text is unreadable. {_OCR_HINT}")
            if self._has_graphics:
                raise IdiomineError(f"{name} has no text layer: its pages are scanned or drawn images. {_OCR_HINT}")
        if scanned_pages:
            logger.warning("%s has images with no text layer on %s. %s", name, _format_pages(scanned_pages), _OCR_HINT)
        if self._unmapped_pages:
            pages = _format_pages(self._unmapped_pages)
            logger.warning("%s has text with no Unicode mapping on %s. That text was skipped.", name, pages)


def _format_pages(numbers: list[int]) -> str:
    """Format ascending page numbers as "page 3" or "pages 3-5, 9"."""
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda item: item[1] - item[0])]
    ranges = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:_MAX_LISTED_RANGES]]
    suffix = f" and others ({len(numbers)} in total)" if len(runs) > _MAX_LISTED_RANGES else ""
    return f"{'pages' if len(numbers) > 1 else 'page'} {', '.join(ranges)}{suffix}"
