"""The running text of an annotated sentence, and the offsets of its words in that text."""

import re
from itertools import accumulate
from typing import NamedTuple

from idiomine.io.conllu import NO_SPACE_AFTER, Sentence

type Span = tuple[int, int]

_ENGLISH_CLITIC = re.compile(r"n['’]t|['’](?:[sdm]|ll|re|ve)", re.IGNORECASE)
_WHITESPACE = re.compile(r"\s*")


class SentenceText(NamedTuple):
    text: str
    word_spans: list[Span]
    multiword_tokens: list[range]


def build_sentence_text(sentence: Sentence, comment_text: str) -> SentenceText:
    """Join the surface tokens. The spacing is that of SpaceAfter, or else that of `comment_text`, the `# text`.

    If neither joins any two tokens, the text is tokenized, and only English clitics are attached to their hosts.
    """
    tokens, misc, token_words = sentence.get_surface_tokens()
    has_spaces = [NO_SPACE_AFTER not in cell for cell in misc[:-1]]
    if all(has_spaces):
        has_spaces = _find_spaces(tokens, comment_text) or has_spaces
    if all(has_spaces):
        has_spaces = [not _ENGLISH_CLITIC.fullmatch(token) for token in tokens[1:]]
    segments = [token + " " * has_space for token, has_space in zip(tokens, [*has_spaces, False], strict=True)]
    starts = accumulate(map(len, segments[:-1]), initial=0)
    spans = [(start, start + len(token)) for start, token in zip(starts, tokens, strict=True)]
    if token_words:
        spans = [span for span, indices in zip(spans, token_words, strict=True) for _ in indices]
    return SentenceText("".join(segments), spans, [indices for indices in token_words if len(indices) > 1])


def _find_spaces(tokens: list[str], text: str) -> list[bool] | None:
    """Return whether whitespace follows each token but the last in `text`, or None if `text` has other tokens."""
    has_spaces, position = [], 0
    for token in tokens:
        if not text.startswith(token, position):
            return None
        end = position + len(token)
        position = match.end() if (match := _WHITESPACE.match(text, end)) else end
        has_spaces.append(position > end)
    return has_spaces[:-1]
