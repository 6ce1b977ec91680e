"""Search in the words of another tokenizer: they are joined into text, and the matches are mapped back to them."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from idiomine.matching.match_rows import list_fixed_tokens
from idiomine.patterns.model import FIRST, GAP_MASK, STOP
from idiomine.runtime.array_types import Int32Array, Int64Array, IntegerArray
from idiomine.text.characters import APOSTROPHES, NOTE_MARKS
from idiomine.text.clitics import ELIDED_WORDS

_ELIDED_WORD_PATTERN = re.compile(f"(?:{ELIDED_WORDS.replace(' ', '|')})[{APOSTROPHES}]", re.IGNORECASE)
_ENGLISH_CLITIC_PATTERN = re.compile(f"n[{APOSTROPHES}]t|[{APOSTROPHES}](?:[sdm]|[rv]e|ll)", re.IGNORECASE)
# What a word from another tokenizer may have before the start or after the end of a match: l'eau, tape's, tape¹.
_PREFIX_PATTERN = re.compile(rf"[_{NOTE_MARKS}]*+(?:[^\W\u02bc]+[{APOSTROPHES}])*")
_SUFFIX_PATTERN = re.compile(rf"(?:[{APOSTROPHES}]\w++)?[_{NOTE_MARKS}]*")
# Text without this is the same with or without the joining of clitics.
SEPARATED_CLITIC_REGEX = "|".join(f"{mark}(?: |(?<= {mark})|(?<= [nN]{mark}))" for mark in APOSTROPHES)
_SEPARATED_CLITIC_PATTERN = re.compile(SEPARATED_CLITIC_REGEX)


class JoinedSentences:
    """Sentences as text, one per line.

    `no_space_after` has the indices, counted across all sentences, of the words that no space follows. With
    `joins_english_clitics`, neither does one precede n't, 's and the like, which the tagger knows only as suffixes.
    """

    def __init__(
        self, sentences: Sequence[Sequence[str]], no_space_after: Sequence[int], joins_english_clitics: bool
    ) -> None:
        words = list(chain.from_iterable(sentences))
        self._sentence_lengths = np.fromiter(map(len, sentences), np.int64, len(sentences))
        self._sentence_stops = self._sentence_lengths.cumsum()
        separators = np.full(len(words), " ", object)
        separators[list(no_space_after)] = ""
        separators[self._sentence_stops[self._sentence_lengths > 0] - 1] = "\n"
        self._segments = segments = words * 2
        segments[::2], segments[1::2] = words, separators.tolist()
        self.text = "".join(segments)
        if _SEPARATED_CLITIC_PATTERN.search(self.text):
            for index, word in enumerate(words):
                if word.isalpha() and "\u02bc" not in word:
                    continue
                if _ELIDED_WORD_PATTERN.fullmatch(word):
                    segments[2 * index + 1] = segments[2 * index + 1].strip(" ")
                elif joins_english_clitics and _ENGLISH_CLITIC_PATTERN.fullmatch(word) and words[index - 1].isalnum():
                    segments[2 * index - 1] = segments[2 * index - 1].strip(" ")
            self.text = "".join(segments)

    def map_matches(
        self, matches: Int32Array, token_starts: IntegerArray, token_ends: IntegerArray
    ) -> Iterator[tuple[int, int, tuple[int, ...]]]:
        """Yield the row, the sentence and the words of each match that starts and ends at the edge of a word."""
        word_starts, word_ends = self.get_word_offsets()
        match_starts, match_ends = token_starts[matches[:, FIRST]], token_ends[matches[:, STOP] - 1]
        first_words, last_words = word_ends.searchsorted(match_starts, "right"), word_ends.searchsorted(match_ends)
        is_aligned = (word_starts[first_words] == match_starts) & (word_ends[last_words] == match_ends)
        for row in np.flatnonzero(~is_aligned).tolist():
            prefix = self.text[word_starts[first_words[row]] : match_starts[row]]
            suffix = self.text[match_ends[row] : word_ends[last_words[row]]]
            is_aligned[row] = bool(_PREFIX_PATTERN.fullmatch(prefix) and _SUFFIX_PATTERN.fullmatch(suffix))
        sentences = self._sentence_stops.searchsorted(first_words, "right")
        offsets = (self._sentence_stops - self._sentence_lengths)[sentences]
        columns = np.arange(len(matches)), sentences, offsets, first_words, last_words, matches[:, GAP_MASK]
        for row, sentence, offset, first_word, last_word, gap_mask in np.column_stack(columns)[is_aligned].tolist():
            if not gap_mask:
                yield row, sentence, tuple(range(first_word - offset, last_word + 1 - offset))
                continue
            tokens = list_fixed_tokens(int(matches[row, FIRST]), int(matches[row, STOP]), gap_mask)
            starts = word_ends.searchsorted(token_starts[tokens], "right") - offset
            stops = word_ends.searchsorted(token_ends[tokens]) + 1 - offset
            words = chain.from_iterable(map(range, starts.tolist(), stops.tolist(), strict=True))
            yield row, sentence, tuple(dict.fromkeys(words))

    def get_word_offsets(self) -> tuple[Int64Array, Int64Array]:
        """Return the start and the end of each word in `text`."""
        segment_ends = np.fromiter(map(len, self._segments), np.int64, len(self._segments)).cumsum()
        return np.concatenate(([0], segment_ends[1:-1:2])), segment_ends[::2]
