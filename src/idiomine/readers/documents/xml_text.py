"""Assembly of segments from parts of text, each with its own location."""

from idiomine.readers.documents.paragraphs import is_line_continued, normalize_whitespace
from idiomine.readers.segments import Boundary, Segment

_MAX_FRAGMENT_COUNT = 10_000
_HYPHENS = "-‐¬⸗"


class TextFlow:
    """The running text of a document, note or heading. Complete segments are appended to `segments`."""

    def __init__(self) -> None:
        self.segments: list[Segment] = []
        self.notes: list[Segment] = []  # deferred until the current paragraph ends
        self._fragments: list[str] = []
        self._location: str | int = ""
        self._boundary = Boundary.PARAGRAPH  # before `_fragments`
        self._has_space = self._has_line_break = self._continues_word = False  # after `_fragments`

    def append_text(self, text: str, location: str | int) -> None:
        if not (words := normalize_whitespace(text)):
            self._has_space = self._has_space or text.isspace()
            return
        if self._has_line_break and self._fragments and not is_line_continued(self._fragments[-1], words):
            self.end_paragraph()
        has_space = (self._has_space or text[0].isspace()) and not self._continues_word
        if self._fragments and (location != self._location or len(self._fragments) > _MAX_FRAGMENT_COUNT):
            self._end_segment(Boundary.SPACE if has_space else Boundary.NONE)
        self._fragments.append(f" {words}" if has_space else words)
        self._location = location
        self._has_space, self._has_line_break, self._continues_word = text[-1].isspace(), False, False

    @property
    def is_inside_word(self) -> bool:
        """Whether text that is appended now would be attached to the previous text."""
        return bool(self._fragments) and not self._has_space

    def append_line_break(self) -> None:
        self._has_space = self._has_line_break = True

    def separate_words(self) -> None:
        """Insert a space or, after a hyphen or an apostrophe that is attached to a word, remove any that follows."""
        if self.is_inside_word and self._fragments[-1].endswith(tuple(f"{_HYPHENS}'’")):
            self._continues_word = self._fragments[-1][-2:-1] != " "
        self._has_space = True

    def join_words(self, removes_hyphen: bool = False) -> None:
        """Ignore the whitespace before the next text."""
        self._continues_word = True
        if removes_hyphen and self._fragments:
            self._fragments[-1] = self._fragments[-1].rstrip(_HYPHENS).rstrip()

    def end_paragraph(self) -> None:
        if self._fragments:
            self._end_segment(Boundary.PARAGRAPH)
        if self.notes:
            self.segments += self.notes
            self.notes.clear()

    def _end_segment(self, next_boundary: Boundary) -> None:
        self.segments.append(Segment("".join(self._fragments), self._location, self._boundary))
        self._fragments.clear()
        self._boundary = next_boundary
