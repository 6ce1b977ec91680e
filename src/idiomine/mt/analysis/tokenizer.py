"""Tokenization and sentence splitting for the parser, the aligner and the language model.

The mining tokenizer is unsuitable: the parser expects `do n't` and `long - term`, and a path or an identifier must
remain one token to be copied.
"""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

HYPHEN = "\u2010"  # represents a hyphen inside a word, which unlike a dash takes no spaces
MAX_SENTENCE_WORDS = 120  # training skips longer pairs, and translation splits longer sentences

_WORD = re.compile(
    r"""(?:https?|ftp|file)://[^\s<>"]*[\w/]
    | (?:[^\W\d_]\.){2,8}(?!\w)                                  # e.g.
    | (?i:mrs?|ms|dr|sra?|etc)\.(?=\s*\S)
    | (?:(?<![^\s("])(?:--|~?/|[.%$](?=[a-z])))?                 # --all /etc .txt %s
      \w+ (?:(?:[./@'’] | :: | (?<=\d)[,:](?=\d) | (?<=\d)- | -(?=\d)) \w+)*
    | \.\.\. | \S""",
    re.VERBOSE,
)
_CLITIC = re.compile(r"(?i)(.+?)(n['’]t|['’](?:s|re|ve|ll|d|m)|(?<=^can)not)")
_SPACE_IN_POSSESSIVE = re.compile(r"(?<=\w['’]) (?=s\b)")  # Europarl has `Parliament' s`
_INVISIBLE_CHARACTERS = dict.fromkeys(map(ord, "\u00ad\u200b\ufeff"))


class Tokens(NamedTuple):
    words: list[str]
    has_space_before: list[bool]


def tokenize_text(text: str) -> Tokens:
    text = unicodedata.normalize("NFC", _SPACE_IN_POSSESSIVE.sub("", text.translate(_INVISIBLE_CHARACTERS)))
    words: list[str] = []
    has_space_before = []
    for match in _WORD.finditer(text):
        word, (start, end) = match.group(), match.span()
        if word == "-" and text[start - 1 : start].isalpha() and text[end : end + 1].isalpha():
            word = HYPHEN
        has_space_before.append(start == 0 or text[start - 1].isspace())
        if clitic_match := _CLITIC.fullmatch(word):
            words += clitic_match.groups()
            has_space_before.append(False)
        else:
            words.append(word)
    return Tokens(words, has_space_before)


def split_sentences(line: str) -> Iterator[Tokens]:
    """Split at sentence boundaries. A sentence over MAX_SENTENCE_WORDS is split at its last punctuation in range."""
    words, has_space_before = tokens = tokenize_text(line)
    start = 0
    for end in range(1, len(words) + 1):
        if end == len(words) or _is_sentence_start(tokens, end):
            boundary = end
        elif end - start == MAX_SENTENCE_WORDS:
            positions = range(end, end - MAX_SENTENCE_WORDS // 2, -1)
            boundary = next((position for position in positions if words[position - 1] in ",;:."), end)
        else:
            continue
        yield Tokens(words[start:boundary], has_space_before[start:boundary])
        start = boundary


def normalize_word(word: str) -> str:
    """Return the form that the models use: lower case, with a straight apostrophe."""
    return word.lower().replace("’", "'")


def _is_sentence_start(tokens: Tokens, position: int) -> bool:
    return (
        position > 1
        and tokens.words[position - 1] in ".?!"
        and len(tokens.words[position - 2]) > 1
        and tokens.has_space_before[position]
        and tokens.words[position][0].isupper()
    )
