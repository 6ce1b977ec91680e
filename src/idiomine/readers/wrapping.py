"""Unwrapping of hard-wrapped text."""

import re
from collections import Counter
from itertools import pairwise

from idiomine.readers.source import TextLayout
from idiomine.readers.wrap_detection import LIST_MARKER, WrapWidth, detect_wrap_width

FILLER = "\0"  # stands for a deleted byte; no text contains it

_MIN_HYPHEN_RATIO = 5
_INDENTS = ("  ", "\t")
_WORD = re.compile(r"\w+(?:-\w+)*")
_LINE_END_HYPHENATION = re.compile(r"(?<![\w-])(\w++(?:-\w++)*+)-\x01(?=\0*(\w+))")  # \x01 marks the removed line break
_CONJUNCTION = re.compile(r"\0*(?:and|or|und|oder|bzw\.|sowie|en|of) ")  # after a suspended hyphen: pre- and post-war
_PAGE_BREAK = re.compile(r"(?<!\n)\n*\f\s*")


def unwrap_document(text: str, layout: TextLayout) -> str:
    """Unwrap one document if it is hard-wrapped. A data set may mix wrapped and unwrapped documents."""
    width = layout != "lines" and "\n" in text and detect_wrap_width(text, assume_wrapped=layout == "wrapped")
    return unwrap_lines(text.replace(FILLER, " "), width).replace(FILLER, "") if width else text


def unwrap_lines(text: str, width: WrapWidth) -> str:
    """Join lines. A short line (a heading, or the end of a paragraph) is joined only inside a sentence.

    Each deleted byte becomes FILLER, so that every word keeps its offset in the UTF-8 encoding.
    """
    text = text.replace("\x01", " ")
    if "\f" in text:
        text = _PAGE_BREAK.sub(lambda match: "\n".ljust(len(match[0].encode())), text)
    min_length, max_length, joins_short_lines, detects_list_items = width
    fragments: list[str] = []
    separator, previous_line = "\n", ""
    for raw_line, next_raw_line in pairwise([*text.split("\n"), ""]):
        line, next_line = raw_line.rstrip(), next_raw_line.strip()
        is_continued = separator != "\n"
        if not (line and next_line) or len(line) > max_length:
            is_joined = False
        elif next_raw_line.startswith(_INDENTS) and is_continued and line[0] > " " and not next_line[0].islower():
            is_joined = False  # the indented first line of a paragraph
        elif (length := len(line) + 1 + len(next_line.partition(" ")[0])) >= min_length:
            is_joined = next_line[0].isalpha() or not LIST_MARKER.match(next_line)
        elif next_line[0].islower():  # unless the lines are the items of a list
            is_item = 2 * length < min_length and line[-1] != "-" and (not is_continued or previous_line[-1:] == ":")
            is_joined = joins_short_lines and not (is_item and detects_list_items)
        else:  # a paragraph that is wrapped more narrowly than the rest, such as a quotation
            is_joined = joins_short_lines and is_continued and 3 * length >= 2 * min_length and line[-1].isalpha()
        previous_line = line
        if not is_joined:
            separator = "\n"
        elif line[-1] == "\u00ad":
            line, separator = line[:-1], FILLER
        else:
            separator = "\x01" if line[-1] == "-" else " "
        content = line.lstrip()
        indent, suffix = line[: len(line) - len(content)], raw_line[len(line) :]
        fragments += FILLER * len(indent.encode()), content, separator, FILLER * len(suffix.encode())
    del fragments[-2]
    text = "".join(fragments)
    return _dehyphenate_words(text).replace("\x01", " ") if "\x01" in text else text


def _dehyphenate_words(text: str) -> str:
    """Join the parts around "-\\x01" with a hyphen (well-known) or without (bureaucracy), as `text` does elsewhere."""
    word_counts = Counter(_WORD.findall(text.lower()))

    def compute_closed_margin(left: str, right: str) -> int:
        """Return the count of the closed form minus the count of the hyphenated form."""
        return word_counts[f"{left}{right}".lower()] - word_counts[f"{left}-{right}".lower()]

    margins = [compute_closed_margin(*parts) for parts in _LINE_END_HYPHENATION.findall(text)]
    closed_count, hyphenated_count = sum(margin > 0 for margin in margins), sum(margin < 0 for margin in margins)
    # Most programs break lines only at existing hyphens. An exception is then a variant spelling: egg-shell, eggshell.
    has_soft_hyphens = hyphenated_count < _MIN_HYPHEN_RATIO * max(closed_count, 1)

    def replace_hyphenation(match: re.Match[str]) -> str:
        if _CONJUNCTION.match(text, match.end()) and not compute_closed_margin(match[1], match[2]):
            return f"{match[1]}- "
        margin = compute_closed_margin(match[1], match[2]) or closed_count - hyphenated_count
        is_closed = has_soft_hyphens and match[2][0].islower() and margin > 0
        return f"{match[1]}{FILLER * 2}" if is_closed else f"{match[1]}-{FILLER}"

    return _LINE_END_HYPHENATION.sub(replace_hyphenation, text)
