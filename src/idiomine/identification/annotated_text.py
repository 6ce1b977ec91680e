"""Training sentences as text, with the character spans of their expressions."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from idiomine.identification.gold import GoldSentence
from idiomine.identification.gold_text import Span
from idiomine.identification.tree_features import COMPLETE


class AnnotatedExpression(NamedTuple):
    spans: tuple[Span, ...]  # code point offsets of its words; for an idiom, one span of them all
    categories: tuple[str, ...]  # those that its label allows
    is_literal: bool = False


class AnnotatedText(NamedTuple):
    """A sentence on one line. `annotation` says what follows from an occurrence that is not among `expressions`.

    COMPLETE: It is no expression, if the corpus marks its category at all.
    PARTIAL: Nothing. The corpus marks only names and WordNet's entries. That they are marked is a feature.
    IDIOMS: Nothing. The sentence has one occurrence of an idiom, which is marked as figurative or literal.
    """

    text: str
    expressions: list[AnnotatedExpression]
    annotation: int
    group: int  # the sentences of a group are in the same fold


def convert_sentences(sentences: Sequence[GoldSentence], annotation: int = COMPLETE) -> list[AnnotatedText]:
    """Return running text for two of three sentences, and for the third its words separated by spaces.

    The classifier then learns both *darse* and *dar se*. Consecutive sentences share a group, because a document
    repeats its names and terms.
    """
    group_size = min(max(len(sentences) // 25, 1), 50)
    texts = []
    for index, sentence in enumerate(sentences):
        text, spans = sentence.text, sentence.word_spans
        if index % 3 == 2:
            starts = accumulate((len(word) + 1 for word in sentence.words), initial=0)
            spans = [(start, start + len(word)) for word, start in zip(sentence.words, starts, strict=False)]
            text = " ".join(sentence.words)
        expressions = [
            AnnotatedExpression(tuple(spans[word] for word in expression.words), expression.categories)
            for expression in sentence.expressions
        ]
        texts.append(AnnotatedText(text, expressions, annotation, index // group_size))
    return texts
