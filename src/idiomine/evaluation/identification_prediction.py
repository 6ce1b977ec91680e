"""Prediction for annotated sentences: their text is searched as `tag` does, and the matches are mapped to words."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate

from idiomine.evaluation.identification_table import Prediction, Words
from idiomine.identification.gold import GoldSentence
from idiomine.identification.gold_text import Span
from idiomine.matching.multiword_tokens import select_token_words
from idiomine.matching.results import Match
from idiomine.runtime.batching import batch_by_size

_CHARACTER_BATCH_SIZE = 1 << 20


def predict_expressions(
    sentences: Sequence[GoldSentence], find_matches: Callable[[str], list[Match]]
) -> Iterator[list[Prediction]]:
    """Yield the predictions of each sentence. `find_matches` gets only text, with a sentence on each line."""
    for batch in batch_by_size(sentences, lambda sentence: len(sentence.text), _CHARACTER_BATCH_SIZE):
        offsets = list(accumulate((len(sentence.text) + 1 for sentence in batch), initial=0))
        predictions: list[list[Prediction]] = [[] for _ in batch]
        for match in find_matches("\n".join(sentence.text for sentence in batch)):
            index = bisect_right(offsets, match.start) - 1
            spans = [(start - offsets[index], end - offsets[index]) for start, end in match.words]
            predictions[index].append(Prediction(select_words(batch[index], spans, match.expression), match.category))
        yield from predictions


def select_words(sentence: GoldSentence, spans: Sequence[Span], expression: str) -> Words:
    """Return the words at `spans`, which are the fixed tokens of a match of `expression`."""
    selected_words: set[int] = set()
    for start, end in {sentence.word_spans[word] for span in spans for word in sentence.find_words(*span)}:
        token_words = sentence.find_words(start, end)
        indices = select_token_words(sentence.text[start:end], [sentence.words[i] for i in token_words], expression)
        selected_words.update(token_words[index] for index in indices)
    return tuple(sorted(selected_words))
