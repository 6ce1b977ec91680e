"""Detection of hard-wrapped text, as opposed to text with one sentence, phrase or paragraph per line."""

import re
from itertools import pairwise
from typing import NamedTuple

LIST_MARKER = re.compile(r"(?:[-*•·▪◦]|\(?(?:\d{1,2}|[a-z])\)|\d{1,3}\.)\s")
_SENTENCE_TERMINATORS = tuple(".!?…।؟۔։")

_PLAUSIBLE_WIDTHS = range(24, 201)
_MIN_FILL_RATIO = 0.8  # of a full line to the typical length; in PDF exports, full lines differ in length
_MAX_FILL_RATIO = 2  # a longer line is a whole paragraph
_SAMPLE_LINE_COUNT = 2000
_MIN_LINES_FOR_EXACT_WIDTH = 200
_MIN_BREAKS_FOR_STATISTICS = 20
_MIN_WIDTH_WITHOUT_EVIDENCE = 50
_OPENING_CHARACTERS = "\"'“‘„«»([_*—–¿¡ "
_CLOSING_CHARACTERS = "\"'”’“»«)]_* "
_SENTENCE_END = re.compile(r"[.!?…।؟۔։]\W*?(?:\s|$)")
_INNER_SENTENCE_END = re.compile(r"(?:[^\W\d_A-Z]{2}\.|[!?…।؟۔։])\W*? +\W*\w")

_PROBE_BYTES = 1 << 11
_MAX_PROBE_COUNT = 64
_MIN_PROBE_BREAKS = 6
_MID_SENTENCE_BREAK = re.compile(rb"\n(?<![.!?\"\n]\n)[ \t]*+[^A-Z\n]")


class WrapWidth(NamedTuple):
    """The range of a full line's length. `min_length` includes the next word, and `max_length` does not."""

    min_length: int
    max_length: float = float("inf")
    joins_short_lines: bool = True  # before a lowercase word
    detects_list_items: bool = True  # very short lines, which are then not joined


class WrappedRange(NamedTuple):
    start: int
    end: int
    width: WrapWidth


def detect_wrap_width(sample: str, assume_wrapped: bool) -> WrapWidth | None:
    """Return None if `sample` is not hard-wrapped, unless `assume_wrapped`."""
    lines = [line.rstrip() for line in sample.split("\n", _SAMPLE_LINE_COUNT)[:_SAMPLE_LINE_COUNT]]
    lengths = sorted(len(line) for line in lines if line)
    typical_length = lengths[len(lengths) * 9 // 10] if lengths else 1
    if not assume_wrapped and typical_length not in _PLAUSIBLE_WIDTHS:
        return None
    min_length = max(1, int(_MIN_FILL_RATIO * typical_length))
    line_pairs = [(line, next_line.lstrip()) for line, next_line in pairwise(lines) if line and next_line]
    mid_sentence_pairs = [pair for pair in line_pairs if not _ends_sentence(pair[0])]
    full_pairs = [pair for pair in mid_sentence_pairs if _is_full(*pair, min_length)]
    if assume_wrapped:
        return WrapWidth(_refine_min_length(mid_sentence_pairs, typical_length, min_length), detects_list_items=False)
    if not full_pairs:
        return None
    if len(mid_sentence_pairs) < _MIN_BREAKS_FOR_STATISTICS:
        is_wrapped = _is_short_text_wrapped(lines, line_pairs, mid_sentence_pairs, full_pairs)
    else:
        is_wrapped = (
            len(mid_sentence_pairs) > 0.3 * len(line_pairs)
            and len(full_pairs) >= 0.7 * len(mid_sentence_pairs)
            and _count_continuations(mid_sentence_pairs) >= 0.3 * len(mid_sentence_pairs)
            # In text without punctuation, line breaks are the only sentence boundaries.
            and sum(bool(_SENTENCE_END.search(line)) for line in lines) >= 0.05 * len(lengths)
        )
    if not is_wrapped:
        return None
    min_length = _refine_min_length(mid_sentence_pairs, typical_length, min_length)
    return WrapWidth(min_length, _MAX_FILL_RATIO * typical_length)


def find_wrapped_ranges(text: bytes) -> list[WrappedRange]:
    """Return the hard-wrapped parts of a text whose start is not, such as a book after a preamble.

    Only probes are examined, so a range extends to the probes on either side. It consists of whole lines.
    """
    ranges: list[WrappedRange] = []
    stride = max(_PROBE_BYTES, len(text) // _MAX_PROBE_COUNT)
    for offset in range(0, len(text), stride):
        probe = text[offset : offset + _PROBE_BYTES]
        if ranges and offset < ranges[-1].end and _fits_width(probe, ranges[-1].width):
            width: WrapWidth | None = ranges[-1].width  # dialogue has too few full lines to be detected by itself
        else:
            width = _detect_probe_width(probe)
        if width:
            start = text.rfind(b"\n", 0, max(0, offset - stride)) + 1
            end = text.find(b"\n", offset + 2 * stride + _PROBE_BYTES) + 1 or len(text)
            if ranges and start <= ranges[-1].end:
                start, _, previous = ranges.pop()
                width = previous._replace(
                    min_length=min(width.min_length, previous.min_length),
                    max_length=max(width.max_length, previous.max_length),
                )
            ranges.append(WrappedRange(start, end, width))
    return ranges


def _measure_with_next_word(line: str, next_line: str) -> int:
    return len(line) + 1 + len(next_line.partition(" ")[0])


def _fits_width(probe: bytes, width: WrapWidth) -> bool:
    text = probe.decode(errors="ignore")
    max_length = max(map(len, text.split("\n")))
    return width.min_length <= max_length <= width.max_length and bool(_INNER_SENTENCE_END.search(text))


def _detect_probe_width(probe: bytes) -> WrapWidth | None:
    """A large text has many probes, so this requires more than `detect_wrap_width`: most breaks must be forced."""
    if len(_MID_SENTENCE_BREAK.findall(probe)) < _MIN_PROBE_BREAKS:
        return None
    lines = [line.rstrip() for line in probe.decode(errors="ignore").split("\n")[1:-1]]
    lengths = sorted(len(line) for line in lines if line)
    if not lengths or (length := lengths[len(lengths) * 9 // 10]) not in _PLAUSIBLE_WIDTHS:
        return None
    if lengths[len(lengths) // 2] < _MIN_FILL_RATIO * length or not detect_wrap_width("\n".join(lines), False):
        return None
    pairs = [(line, other.lstrip()) for line, other in pairwise(lines) if line and other and not _ends_sentence(line)]
    forced_count = sum(_is_full(*pair, length) for pair in pairs)
    if forced_count < max(_MIN_PROBE_BREAKS, 0.7 * len(pairs)) or not any(map(_INNER_SENTENCE_END.search, lines)):
        return None
    return WrapWidth(int(_MIN_FILL_RATIO * length), length / _MIN_FILL_RATIO, joins_short_lines=False)


def _is_short_text_wrapped(
    lines: list[str],
    line_pairs: list[tuple[str, str]],
    mid_sentence_pairs: list[tuple[str, str]],
    full_pairs: list[tuple[str, str]],
) -> bool:
    """With few line breaks, the items of a list may have similar lengths by chance, so look for signs of prose."""
    max_length, continuation_count = max(map(len, lines)), _count_continuations(full_pairs)
    forced_count = sum(_is_full(*pair, max_length + 1) for pair in full_pairs)
    # A title or a salutation is short, and a capital follows it.
    heading_count = min(2, sum(pair not in full_pairs and pair[1][0].isupper() for pair in mid_sentence_pairs))
    if len(full_pairs) < 0.7 * (len(mid_sentence_pairs) - heading_count) or len(full_pairs) < 0.2 * len(line_pairs):
        return False
    if not continuation_count and not any(line[-1].isalpha() or line[-1] == "," for line, _ in full_pairs):
        return False  # a line of dialogue ends in a colon or a dash
    is_exact = forced_count == len(full_pairs) and max_length >= _MIN_WIDTH_WITHOUT_EVIDENCE
    has_continuations = continuation_count >= 0.3 * len(full_pairs)
    last_line = next(filter(None, reversed(lines)))
    is_complete = _ends_sentence(last_line) or last_line.endswith(":")
    if any(map(_INNER_SENTENCE_END.search, lines)):
        signs = (has_continuations, is_complete, 2 * forced_count > len(full_pairs))
        return is_exact or sum(signs) >= 2
    first_letter = next((character for line in lines for character in line if character.isalpha()), "")
    if first_letter.islower():  # an excerpt, or a list in lowercase
        return has_continuations and is_complete and is_exact and len(full_pairs) == len(line_pairs)
    return has_continuations and (is_complete or (is_exact and first_letter.isupper() and len(full_pairs) > 1))


def _refine_min_length(mid_sentence_pairs: list[tuple[str, str]], typical_length: int, min_length: int) -> int:
    """If a program wrapped the text at an exact width, a line that the next word would have fitted ends a paragraph."""
    pairs = [pair for pair in mid_sentence_pairs if pair[1][0].islower()]
    if len(pairs) < _MIN_LINES_FOR_EXACT_WIDTH:
        return min_length
    # Unwrapped paragraphs in the sample raise `typical_length`, but are not among these lines.
    typical_length = min(typical_length, sorted(len(line) for line, _ in pairs)[len(pairs) * 9 // 10])
    exact_width = sorted(_measure_with_next_word(*pair) for pair in pairs)[len(pairs) // 100]
    return exact_width if exact_width > typical_length else int(_MIN_FILL_RATIO * typical_length)


def _ends_sentence(line: str) -> bool:
    return line.rstrip(_CLOSING_CHARACTERS).endswith(_SENTENCE_TERMINATORS)


def _is_full(line: str, next_line: str, min_length: int) -> bool:
    return _measure_with_next_word(line, next_line) >= min_length and not LIST_MARKER.match(next_line)


def _count_continuations(pairs: list[tuple[str, str]]) -> int:
    return sum(not next_line.lstrip(_OPENING_CHARACTERS)[:1].isupper() for _, next_line in pairs)
