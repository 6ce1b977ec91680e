"""Restoration of words that are hyphenated at the end of a line or page of a PDF."""

import re
from collections.abc import Iterable, Iterator
from itertools import batched

from idiomine.readers.documents.pdf_paragraphs import Fragment
from idiomine.readers.segments import Boundary, Segment

_FRAGMENT_BATCH_SIZE = 1000
_MAX_VOCABULARY_SIZE = 200_000
_MAX_WORD_LENGTH = 60
_MIN_COMPOUND_PART_LENGTH = 4  # shorter words are also common syllables: be-hind, for-get
_ASCII_SEPARATORS = b'\0"()[].,;:!?'
_SEPARATORS_TO_SPACES = bytes.maketrans(_ASCII_SEPARATORS, b" " * len(_ASCII_SEPARATORS))
_OTHER_SEPARATORS = ("--", *"'“”‘’„«»…—")
_CONJUNCTIONS = frozenset(("and", "or", "und", "oder", "bzw", "sowie"))
_DIVIDED_WORD = re.compile(r"\w[-\u2010\u00ad]")
_BREAK_MARKER = "\x01"  # replaces a hyphen and the line end after it
_LINE_END_HYPHEN = re.compile(r"-\n(?<=\w-\n)(?=\w)")
_LINE_END_AT_DASH = re.compile(r"\n(?:(?<=\w—\n)|(?<=\w--\n)|(?<=\w-\n)(?=-))")
_WORD = re.compile(r"[\w-]*")


def restore_words(fragments: Iterable[Fragment]) -> Iterator[Segment]:
    """Yield a segment for each fragment, with its lines joined."""
    dehyphenator = _Dehyphenator()
    for batch in batched(_move_divided_words(fragments), _FRAGMENT_BATCH_SIZE, strict=False):
        texts = dehyphenator.join_lines(["\n".join(fragment.lines) for fragment in batch])
        for fragment, text in zip(batch, texts, strict=True):
            boundary = Boundary.PARAGRAPH if fragment.starts_paragraph else Boundary.SPACE
            yield Segment(text, f"page {fragment.page_number}", boundary)


def _move_divided_words(fragments: Iterable[Fragment]) -> Iterator[Fragment]:
    """Move the second part of a word that a page end divides to the page on which the word starts."""
    previous = None
    for fragment in fragments:
        if previous:
            if not fragment.starts_paragraph and _DIVIDED_WORD.fullmatch(previous.lines[-1][-2:]):
                word, _, fragment.lines[0] = fragment.lines[0].partition(" ")
                previous.lines.append(word)
            yield previous
        previous = fragment
    if previous:
        yield previous


class _Dehyphenator:
    """Decides whether a hyphen is part of a word (well-known) or not (bureau-cracy), from the document's words."""

    def __init__(self) -> None:
        self._vocabulary: set[str] = set()
        self._closed_margin = 0  # divided words that occur elsewhere without the hyphen, minus those with it

    def join_lines(self, texts: list[str]) -> list[str]:
        text = "\0".join(texts).replace("\u2010", "-").replace("\u00ad\n", "").replace("\u00ad", "")
        parts = _LINE_END_HYPHEN.split(text)
        if len(parts) > 1:
            self._update_vocabulary(_BREAK_MARKER.join(parts))
            pairs = [
                (_match_word(before[:-_MAX_WORD_LENGTH:-1])[::-1], _match_word(after))
                for before, after in zip(parts, parts[1:], strict=False)
            ]
            self._closed_margin += sum(self._compare_forms(left.lower(), right.lower()) for left, right in pairs)
            separators = [self._select_separator(*pair) for pair in pairs]
            text = "".join(part + separator for part, separator in zip(parts, [*separators, ""], strict=True))
        return _LINE_END_AT_DASH.sub("", text).replace("\n", " ").split("\0")

    def _update_vocabulary(self, text: str) -> None:
        if len(self._vocabulary) > _MAX_VOCABULARY_SIZE:
            self._vocabulary.clear()
        for separator in _OTHER_SEPARATORS:  # this is several times faster than a regular expression
            text = text.replace(separator, " ")
        words = set(text.encode().translate(_SEPARATORS_TO_SPACES).split())
        self._vocabulary.update(b" ".join(words).decode().lower().split())

    def _compare_forms(self, left: str, right: str) -> int:
        """Return 1 if only the closed form occurs elsewhere, -1 if only the hyphenated form does, and otherwise 0."""
        return (left + right in self._vocabulary) - (f"{left}-{right}" in self._vocabulary)

    def _select_separator(self, left: str, right: str) -> str:
        is_case_continuous = right[:1].islower() or (left.isupper() and right.isupper())
        left, right = left.lower(), right.lower()
        if comparison := self._compare_forms(left, right):
            return "" if comparison > 0 else "-"
        if right in _CONJUNCTIONS:  # a suspended hyphen: pre- and post-war
            return "- "
        if not is_case_continuous or not left[-1:].isalpha() or "-" in left + right or self._closed_margin < 0:
            return "-"
        word_count = sum(len(part) >= _MIN_COMPOUND_PART_LENGTH and part in self._vocabulary for part in (left, right))
        return "-" if word_count > (self._closed_margin > 0) else ""


def _match_word(text: str) -> str:
    match = _WORD.match(text)
    return match[0] if match else ""
