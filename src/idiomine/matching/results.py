"""The result types of a lexicon search."""

from typing import NamedTuple


class Match(NamedTuple):
    """An occurrence of an expression in a string. Offsets count code points, so `text == string[start:end]`.

    Attributes:
        expression: The lexicon's entry, or the citation form of an expression that only the classifier proposed.
        compositionality: The entry's score, or None if it has none. Lower is more idiomatic.
        text: The text from the first fixed word to the last.
        start: The offset of the first character.
        end: The offset after the last character.
        words: The start and end offsets of each fixed word, without those in gaps, such as "it" in "give it up".
        category: The expression's category, or None if the lexicon gives none.
        probability: The probability that this occurrence is the expression, or None if no classifier ran.
    """

    expression: str
    compositionality: float | None
    text: str
    start: int
    end: int
    words: tuple[tuple[int, int], ...]
    category: str | None = None
    probability: float | None = None


class WordMatch(NamedTuple):
    """An occurrence of an expression in a list of words.

    Attributes:
        expression: The lexicon's entry, or the citation form of an expression that only the classifier proposed.
        compositionality: The entry's score, or None if it has none. Lower is more idiomatic.
        words: The indices of the fixed words in ascending order, without those in gaps.
        category: The expression's category, or None if the lexicon gives none.
        probability: The probability that this occurrence is the expression, or None if no classifier ran.
    """

    expression: str
    compositionality: float | None
    words: tuple[int, ...]
    category: str | None = None
    probability: float | None = None
