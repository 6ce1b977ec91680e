"""The last step of synthesis: truecasing and detokenization."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import polars as pl

from idiomine.mt.analysis.parsing import Parse
from idiomine.mt.analysis.tokenizer import HYPHEN, normalize_word
from idiomine.mt.data.preparation import AlignedCorpus
from idiomine.mt.spanish.morphology import is_content_word

# The columns of a model's casing table. `after_capital` is whether the aligned English word is capitalized.
_CASING_SCHEMA = {"word": pl.String, "after_capital": pl.Boolean, "form": pl.String}

_CLOSING_PUNCTUATION = frozenset((*",.;:?!)]}»”", "...", HYPHEN))
_OPENING_PUNCTUATION = frozenset((*"([{¿¡«“", HYPHEN))


class _OutputWord(NamedTuple):
    form: str
    source_position: int | None  # of the English word that it copies


def train_casing(corpus: AlignedCorpus) -> pl.DataFrame:
    """Return each word's most frequent sentence-internal form, separately for a capitalized English word."""
    counts: Counter[tuple[str, bool]] = Counter()
    for parse, target, alignment in zip(corpus.parses, corpus.targets, corpus.alignments, strict=True):
        for position in range(1, len(target)):
            if target[position - 1] not in ".?!¿¡:":
                source_position = alignment.source_positions[position]
                counts[target[position], source_position > 0 and parse.words[source_position][0].isupper()] += 1
    most_frequent_forms = {
        (normalize_word(form), is_capitalized): form for (form, is_capitalized), _ in reversed(counts.most_common())
    }
    rows = [
        (word, is_capitalized, form)
        for (word, is_capitalized), form in most_frequent_forms.items()
        if is_capitalized or form != word
    ]
    return pl.DataFrame(rows, _CASING_SCHEMA, orient="row")


class SurfaceRealizer:
    def __init__(self, casing: pl.DataFrame) -> None:
        self._forms = {(word, is_capitalized): form for word, is_capitalized, form in casing.iter_rows()}

    def realize_sentence(self, parse: Parse, phrases: Iterable[tuple[tuple[int, ...], str]]) -> str:
        """Return the final text. `phrases` has each slot's English positions and translation, in Spanish order."""
        words = [self._truecase_word(word, positions, parse) for positions, text in phrases for word in text.split()]
        words = words or [_OutputWord(word, position) for position, word in enumerate(parse.words)]
        first_english_word = next((word for word in parse.words if word[0].isalnum()), "")
        first_index = next((index for index, word in enumerate(words) if word.form[0].isalnum()), None)
        if first_index is not None and first_english_word[:1].isupper():
            form, source_position = words[first_index]
            if form.removesuffix(".").isalpha():
                words[first_index] = _OutputWord(form[0].upper() + form[1:], source_position)
        return _detokenize_words(words, parse.has_space_before)

    def _truecase_word(self, word: str, source_positions: tuple[int, ...], parse: Parse) -> _OutputWord:
        default_form = self._forms.get((word, False), word)
        for position in source_positions:
            english = parse.words[position]
            if normalize_word(english) == word:
                is_sentence_case = position == 0 and english.istitle() and parse.tags[0][:3] != "NNP"
                return _OutputWord(default_form if is_sentence_case else english, position)
        proper_nouns = [position for position in source_positions if parse.tags[position][:3] == "NNP"]
        if is_content_word(word) and any(
            parse.words[position][0].isupper() for position in source_positions if position or position in proper_nouns
        ):
            fallback_form = default_form[0].upper() + default_form[1:] if proper_nouns else default_form
            return _OutputWord(self._forms.get((word, True), fallback_form), None)
        return _OutputWord(default_form, None)


def _detokenize_words(words: list[_OutputWord], has_space_before: list[bool]) -> str:
    """Join words by Spanish spacing rules. A copied symbol keeps its English spacing, which source code needs."""
    fragments, omits_space, is_in_quotes, previous_position = [], True, False, None
    for form, position in words:
        attaches_left, attaches_right = form in _CLOSING_PUNCTUATION, form in _OPENING_PUNCTUATION
        if form == '"':
            attaches_left, attaches_right, is_in_quotes = is_in_quotes, not is_in_quotes, not is_in_quotes
        elif position is not None and len(form) == 1 and not (form.isalnum() or attaches_left or attaches_right):
            attaches_left = not has_space_before[position]
            attaches_right = position + 1 < len(has_space_before) and not has_space_before[position + 1]
        if previous_position is not None and position == previous_position + 1:
            omits_space, attaches_left = not has_space_before[previous_position + 1], False
        fragments.append(form if omits_space or attaches_left else " " + form)
        omits_space, previous_position = attaches_right, position
    return "".join(fragments).replace(HYPHEN, "-")
