"""The lines of a PDF page with their geometry, and the measurements that the layout rules share."""

from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median_low

_CLOSING_CHARACTERS = "\"'”’“»«)] "
_SENTENCE_TERMINATORS = tuple(".!?:…।؟۔։。")
_DEFAULT_PITCH_RATIO = 1.35  # of the line pitch to the font size
_MIN_GAP_RATIO = 1.25  # of a distance that separates paragraphs to the line pitch

type Box = tuple[float, float, float, float]  # left, top, right, bottom


@dataclass(slots=True, eq=False)
class Line:
    """One line of text. Coordinates are in points on the displayed page, and `y` increases upward."""

    text: str  # not empty, and without whitespace at either end
    left: float
    right: float
    y: float  # the bottom of the font's box
    font_size: float
    is_marginal: bool = False  # it may be a running head or footer, but no other page confirms that

    @property
    def ends_sentence(self) -> bool:
        return self.text.rstrip(_CLOSING_CHARACTERS).endswith(_SENTENCE_TERMINATORS)


@dataclass(slots=True)
class Page:
    number: int  # the physical page, from 1
    width: float
    lines: list[Line]  # in the order of the content stream, which is the reading order
    has_graphics: bool = False  # evaluated only if the page has little text
    is_image: bool = False  # images cover the page, and it has little text
    is_unmapped: bool = False  # text was omitted because its font has no Unicode mapping
    font_size: float = field(init=False)  # of the body text
    line_pitch: float = field(init=False)  # the distance between the lines of a paragraph

    def __post_init__(self) -> None:
        lines = self.lines
        sizes = [line.font_size for line in lines if len(line.text) > 30] or [line.font_size for line in lines]
        self.font_size = sorted(sizes)[len(sizes) * 2 // 3] if sizes else 0.0
        min_pitch, max_pitch = 0.7 * self.font_size, 3.5 * self.font_size
        distances = [
            distance
            for line, next_line in pairwise(lines)
            if next_line.text[0].islower() and min_pitch < (distance := line.y - next_line.y) < max_pitch
        ] or [  # a script without case, or text in capitals
            distance
            for line, next_line in pairwise(lines)
            if len(line.text) > 30 and not line.ends_sentence and len(lines) > 8
            if min_pitch < (distance := line.y - next_line.y) < max_pitch
        ]
        self.line_pitch = median_low(distances) if distances else _DEFAULT_PITCH_RATIO * self.font_size

    @property
    def min_gap(self) -> float:
        """The least vertical distance between two lines of body text that are in different blocks."""
        return _MIN_GAP_RATIO * self.line_pitch
