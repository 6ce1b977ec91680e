"""How unsuitable a sentence is as a dictionary example, after GDEX (Kilgarriff et al. 2008): a sum of penalties."""

from typing import NamedTuple

import numpy as np
import polars as pl

from idiomine.corpus.tagged import TaggedCorpus
from idiomine.counting.occurrences import Occurrences
from idiomine.patterns.model import MAX_GAPPED_SPAN, TaggedTokens
from idiomine.pos.tags import CCONJ, POSSESSIVE, PRON, PROPN, VERB_TAGS, X, create_tag_set
from idiomine.runtime.array_types import BoolArray, Int64Array, UInt8Array
from idiomine.runtime.jit import kernel, subroutine
from idiomine.text.tokenizer import BOUNDARY_MASK, ID_SHIFT, SENTENCE

# The rows of the result of `score_sentences`. The phrase and the sentence's bounds come with its scores.
PHRASE, START, STOP, PENALTY, SHAPE, FINGERPRINT = range(6)
ROW_COUNT = 6

MIN_WORDS, MAX_WORDS = 10, 25
MAX_SENTENCE_TOKENS = 150  # a longer sentence is never an example

# Penalties.
FRAGMENT_PENALTY = 1000  # no capital, no final punctuation or no verb
_DOUBTFUL_BOUNDARY_PENALTY = 100
_LENGTH_PENALTY, _EXCESS_WORD_PENALTY = 60, 4
_ANAPHORIC_START_PENALTY = 50
_UNBALANCED_QUOTE_PENALTY, _QUOTE_PENALTY = 60, 6
_NAME_PENALTY, _ANAPHOR_PENALTY = 12, 4
_FORM_PENALTIES = {
    r"\d": 15,
    r"^[^\p{L}\p{M}\d.,;:!?'\"’‘“”„«»¿¡—–-]|[_/@]": 30,  # brackets, symbols and addresses  # noqa: RUF001
    r"^(?:[;:—–-]+|\.\.+)$": 12,  # noqa: RUF001
    r"^,$": 3,
    r"^\p{Lu}{2,}$": 12,
}
_COMMON_WORD_COUNT = 2_000
_RARITY_PENALTY = 3  # for each doubling of a word's frequency rank beyond the common words

# The classes of surface forms.
_WORD, _LOWERCASE, _TERMINAL, _QUOTE, _PERIOD, _ABBREVIATION, _ANAPHOR, _CONNECTIVE = (1 << bit for bit in range(8))
_CLASS_PATTERNS = {
    _WORD: r"^[\p{L}\d]",
    _LOWERCASE: r"^\p{Ll}",
    _TERMINAL: r"^\p{Sentence_Terminal}+$",
    _QUOTE: r"^\p{Quotation_Mark}+$",
    _PERIOD: r"^\.$",
    _ABBREVIATION: r"^(?:\d{1,2}|\p{L})$",  # if a period follows
}
# Words that refer to an earlier sentence: anywhere, and as the first word.
_ANAPHORIC_WORDS = {
    "en": (
        "he she it they him her them his its their this these those",
        "that such so thus then there here however therefore hence moreover also yet still instead besides otherwise "
        "nevertheless meanwhile accordingly consequently furthermore both another",
    ),
    "de": (
        "er sie ihn ihm ihnen dies diese dieser dieses diesem diesen",
        "so da dann dort hier doch auch also daher deshalb damit dabei dazu danach daraufhin dadurch dafür dagegen "
        "darauf zudem außerdem jedoch allerdings dennoch trotzdem somit ebenso beide",
    ),
    "es": (
        "él ella ellos ellas ello esto eso este esta estos estas ese esa esos esas",
        "así entonces además también luego allí ahí aquí asimismo tampoco ambos dicho dicha tal",
    ),
    "pt": (
        "ele ela eles elas isto isso este esta estes estas esse essa esses essas",
        "assim então além também porém contudo todavia portanto ali aí aqui ambos tal",
    ),
    "nl": (
        "hij zij ze hem haar hen hun dit deze",
        "dat die zo dan daar hier toch ook dus daarom daarna daarbij daardoor hierdoor bovendien echter beide",
    ),
    "cs": (
        "on ona oni jeho její jejich tento tato toto tyto",
        "ten ta to ti tak pak tam zde proto také však navíc poté přesto",
    ),
}
_ANAPHORIC_START_TAGS = create_tag_set(PRON, POSSESSIVE, CCONJ)
_ABBREVIATION_SAMPLE_SIZE = 2_000_000  # tokens
_MAX_ABBREVIATION_LENGTH, _MIN_PERIOD_SHARE = 4, 0.75
_HASH_MULTIPLIER, _HASH_MASK = 1_000_003, (1 << 40) - 1


class FormProperties(NamedTuple):
    """Arrays with an element for each surface form."""

    classes: UInt8Array
    penalties: UInt8Array


def compute_form_properties(tagged: TaggedCorpus) -> FormProperties:
    forms = tagged.corpus.surface_forms
    word_lists = _ANAPHORIC_WORDS.get(tagged.words.settings.lang or "", ())
    class_patterns = _CLASS_PATTERNS | {
        form_class: f"(?i)^(?:{words.replace(' ', '|')})$"
        for form_class, words in zip((_ANAPHOR, _CONNECTIVE), word_lists, strict=False)
    }

    def sum_matching_values(values_by_pattern: dict[str, int]) -> UInt8Array:
        terms = (pl.lit(forms).str.contains(pattern) * value for pattern, value in values_by_pattern.items())
        return pl.select(pl.sum_horizontal(terms)).to_series().to_numpy().astype(np.uint8)

    classes = sum_matching_values({pattern: form_class for form_class, pattern in class_patterns.items()})
    classes[_find_abbreviations(tagged, classes)] |= _ABBREVIATION
    doublings = np.log2(np.maximum(tagged.lemmas.form_to_word, _COMMON_WORD_COUNT) / _COMMON_WORD_COUNT)
    return FormProperties(
        classes, sum_matching_values(_FORM_PENALTIES) + (_RARITY_PENALTY * doublings).astype(np.uint8)
    )


def _find_abbreviations(tagged: TaggedCorpus, classes: UInt8Array) -> BoolArray:
    """Return whether each form is short, and nearly always precedes a period at the start of the corpus."""
    form_ids = tagged.corpus.load_tokens(0)[:_ABBREVIATION_SAMPLE_SIZE] >> ID_SHIFT
    counts = np.bincount(form_ids, minlength=len(classes))
    period_counts = np.bincount(form_ids[:-1][classes[form_ids[1:]] & _PERIOD > 0], minlength=len(classes))
    is_short = (tagged.corpus.surface_forms.str.len_chars() <= _MAX_ABBREVIATION_LENGTH).to_numpy()
    is_abbreviation: BoolArray = is_short & (period_counts >= _MIN_PERIOD_SHARE * (counts + 1))
    return is_abbreviation


@kernel(allocates=False, interpretable=True)
def score_sentences(
    text: TaggedTokens, properties: FormProperties, occurrences: Occurrences, indices: Int64Array, rows: Int64Array
) -> int:
    """Fill a column of `rows` for each of the occurrences `indices` whose sentence is usable. Return their number."""
    count, tokens = 0, text.tokens
    for index in indices:
        first, span = int(occurrences.starts[index]), int(occurrences.spans[index])
        start, stop = first, first + span
        while start > 0 and not tokens[start] & BOUNDARY_MASK and stop - start <= MAX_SENTENCE_TOKENS:
            start -= 1
        while stop < len(tokens) and not tokens[stop] & BOUNDARY_MASK and stop - start <= MAX_SENTENCE_TOKENS:
            stop += 1
        if stop - start > MAX_SENTENCE_TOKENS:
            continue
        # The shape is the link, the size of the gaps, and the form and tag of each fixed word but a verb.
        shape, gap_size, fingerprint, penalty = int(occurrences.links[index]), 0, 0, 0
        for position in range(start, stop):
            form, offset = int(tokens[position] >> ID_SHIFT), position - first
            fingerprint = (fingerprint * _HASH_MULTIPLIER + form) & _HASH_MASK
            is_gap = 0 <= offset < MAX_GAPPED_SPAN and int(occurrences.gap_masks[index]) >> offset & 1 != 0
            gap_size += is_gap
            if 0 <= offset < span and not is_gap:
                if not VERB_TAGS >> int(text.tags[position]) & 1:
                    shape = (shape * _HASH_MULTIPLIER + (form << 5 | int(text.tags[position]))) & _HASH_MASK
            else:
                penalty += int(properties.penalties[form]) + _NAME_PENALTY * (text.tags[position] == PROPN)
                penalty += _ANAPHOR_PENALTY * (properties.classes[form] & _ANAPHOR != 0)
        rows[PHRASE, count], rows[START, count], rows[STOP, count] = occurrences.phrases[index], start, stop
        rows[PENALTY, count] = penalty + _score_structure(text, properties.classes, start, stop, first)
        rows[SHAPE, count], rows[FINGERPRINT, count] = shape << 2 | min((gap_size + 1) // 2, 3), fingerprint
        count += 1
    return count


@subroutine()
def _score_structure(text: TaggedTokens, classes: UInt8Array, start: int, stop: int, match_start: int) -> int:
    """Return the penalties of the sentence's length, its first word, its quotation marks and its boundaries."""
    word_count = quote_count = tags = 0
    first_word = last_token = start
    for position in range(start, stop):
        token = _get_form_classes(text, classes, position)
        first_word = position if token & _WORD and not word_count else first_word
        last_token = last_token if token & _QUOTE else position
        word_count, quote_count = word_count + (token & _WORD != 0), quote_count + (token & _QUOTE != 0)
        tags |= 1 << int(text.tags[position])
    excess_count = max(MIN_WORDS - word_count, word_count - MAX_WORDS)
    penalty = _LENGTH_PENALTY + _EXCESS_WORD_PENALTY * excess_count if excess_count > 0 else 0
    penalty += _QUOTE_PENALTY * quote_count + _UNBALANCED_QUOTE_PENALTY * (quote_count & 1)
    first_token = _get_form_classes(text, classes, first_word)
    is_anaphoric = first_token & (_ANAPHOR | _CONNECTIVE) or _ANAPHORIC_START_TAGS >> int(text.tags[first_word]) & 1
    if is_anaphoric and first_word != match_start:
        penalty += _ANAPHORIC_START_PENALTY
    has_verb = tags & (VERB_TAGS | 1 << X)
    if first_token & _LOWERCASE or not has_verb or not _get_form_classes(text, classes, last_token) & _TERMINAL:
        penalty += FRAGMENT_PENALTY
    if _is_doubtful_boundary(text, classes, start) or _is_doubtful_boundary(text, classes, stop):
        penalty += _DOUBTFUL_BOUNDARY_PENALTY
    return penalty


@subroutine()
def _is_doubtful_boundary(text: TaggedTokens, classes: UInt8Array, position: int) -> bool:
    """Whether the tokenizer may have split a sentence before `position`: after an abbreviation or an ordinal number."""
    if not 2 <= position < len(text.tokens) or text.tokens[position] & BOUNDARY_MASK != SENTENCE:
        return False
    if _get_form_classes(text, classes, position) & _LOWERCASE:
        return True
    is_after_period = _get_form_classes(text, classes, position - 1) & _PERIOD != 0
    return is_after_period and _get_form_classes(text, classes, position - 2) & _ABBREVIATION != 0


@subroutine(inline=True)
def _get_form_classes(text: TaggedTokens, classes: UInt8Array, position: int) -> int:
    return int(classes[text.tokens[position] >> ID_SHIFT])
