"""Entries as patterns: dictionary notation, citation forms and inflected forms.

`notation_syntax` expands an entry into word sequences. Each is tagged inside a neutral frame, and
`notation_structure` turns its words' features into templates, which are filled with their lemmas.
"""

from collections.abc import Iterable, Sequence
from itertools import batched, repeat

import numpy as np

from idiomine.patterns.model import (
    ELEMENT_TAG_NAMES,
    FIRST_SLOT,
    OBJECT_SLOT,
    POSSESSIVE_SLOT,
    REFLEXIVE_SLOT,
    Pattern,
    format_pattern,
    parse_pattern,
)
from idiomine.patterns.notation_heads import PartOfSpeech, Word
from idiomine.patterns.notation_structure import Mode, Template, build_templates, build_untagged_templates
from idiomine.patterns.notation_syntax import expand_entry, is_ngram_list, is_plain_entry
from idiomine.patterns.notation_terms import Term, describe_word
from idiomine.runtime.jit import interpret_kernels, is_interpreting
from idiomine.text.case_folding import convert_to_lowercase
from idiomine.text.tokenizer import ID_SHIFT, SENTENCE, SPACE_BEFORE_FLAG
lazy from idiomine.pos.tagger import PosTagger, load_tagger

ALTERNATIVE_SEPARATOR = " | "  # between the patterns in one cell of the column `pattern`

_ENTRY_BATCH_SIZE = 100_000
_MAX_INTERPRETED_CHARACTERS = 2000  # tagging these takes less time than importing Numba
_MAX_ANALYZED_WORDS = 24  # a longer entry is not verbal
# The words that stand for slots while an entry is tagged.
_SLOT_FILLERS = {OBJECT_SLOT: "it", POSSESSIVE_SLOT: "his", REFLEXIVE_SLOT: "himself"}
# An entry is tagged between a conjunction and a period, where any part of speech may stand.
_FRAME_STARTS: dict[str | None, str] = {"en": "or", "de": "und", "nl": "en", "es": "y", "pt": "e", "cs": "a"}

type _Variant = tuple[int, list[int], PartOfSpeech | None]  # an entry's index, one sequence of form ids, and its hint


def parse_entry(
    text: str, lang: str | None, tagger: PosTagger | None = None, *, hint: PartOfSpeech | None = None
) -> list[Pattern]:
    """Return the patterns of an entry, the main one first.

    Args:
        text: Dictionary notation, a citation form, an inflected form, or the text of a pattern.
        lang: The entry's language.
        tagger: Replaces the shipped tagger of `lang`.
        hint: The entry's part of speech, if a dictionary gives it.

    Returns:
        The patterns of its alternatives and readings. The list is empty if `text` has no word.

    Raises:
        IdiomineError: The entry has too many alternatives.

    Example:
        >>> format_pattern(parse_entry("took sth into account", "en")[0])
        'take/VERB <object> into/ADP account/NOUN'
    """
    return parse_alternatives(convert_entries([text], lang, tagger, hints=[hint])[0])


def parse_alternatives(cell: str) -> list[Pattern]:
    """Return the well-formed patterns in a cell of the column `pattern`."""
    return [pattern for text in cell.split(ALTERNATIVE_SEPARATOR) if (pattern := parse_pattern(text))]


def convert_entries(
    texts: Sequence[str],
    lang: str | None,
    tagger: PosTagger | None = None,
    *,
    hints: Iterable[PartOfSpeech | None] | None = None,
    lemmas: bool = True,
    mode: Mode = "typed",
) -> list[str]:
    """Return for each entry the text of `parse_entry`'s patterns, joined by ALTERNATIVE_SEPARATOR.

    If `lemmas` is False, fixed words stay as typed, in lowercase. In the mode "headword", an entry is a citation
    form, so that an inflected verb is a fixed word, and its notation is never literal text.
    """
    converter = _Converter(lang, tagger or load_tagger(lang), lemmas, mode, not is_ngram_list(texts))
    entries = zip(texts, hints or repeat(None), strict=False)
    batches = batched(entries, _ENTRY_BATCH_SIZE, strict=False)
    with interpret_kernels(is_interpreting() or sum(map(len, texts)) <= _MAX_INTERPRETED_CHARACTERS):
        return [cell for batch in batches for cell in converter.convert(batch)]


class _FormIds(dict[str | int, int]):
    """Assigns ids to forms and slots on first use."""

    def __missing__(self, key: str | int) -> int:
        self[key] = form_id = len(self)
        return form_id


class _Converter:
    def __init__(self, lang: str | None, tagger: PosTagger, lemmas: bool, mode: Mode, strips_infinitive: bool) -> None:
        self._lang, self._tagger, self._lemmas, self._mode = lang, tagger, lemmas, mode
        self._strips_infinitive = strips_infinitive
        self._read_form = tagger.create_reading_function()
        self._form_ids = _FormIds()
        self._term_ids: dict[Term, int] = {}
        self._terms: list[Term] = []  # by form id, like the next two
        self._form_term_ids: list[int] = []
        self._spellings: list[tuple[str, str, str]] = []
        self._format_strings: dict[tuple[object, ...], str] = {}

    def convert(self, entries: Sequence[tuple[str, PartOfSpeech | None]]) -> list[str]:
        cells = [""] * len(entries)
        variants = self._list_variants(entries, cells)
        frame_start, frame_end = [self._form_ids[_FRAME_STARTS.get(self._lang, ",")]], [self._form_ids["."]]
        self._describe_new_forms()
        tags, start = self._tag_variants(variants, frame_start, frame_end), len(frame_start)
        get_term_id, get_spellings = self._form_term_ids.__getitem__, self._spellings.__getitem__
        for entry_index, form_ids, hint in variants:
            stop = start + len(form_ids)
            if hint is None and len(form_ids) == 3 and form_ids[0] == form_ids[2]:
                hint = "modifier"  # face to face
            key = (hint, tags[start:stop], *map(get_term_id, form_ids))
            if (format_string := self._format_strings.get(key)) is None:
                format_string = self._format_strings[key] = self._analyze(form_ids, tags[start:stop], hint)
            cell = format_string.format(*map(get_spellings, form_ids))
            if previous := cells[entry_index]:
                alternatives = f"{previous}{ALTERNATIVE_SEPARATOR}{cell}".split(ALTERNATIVE_SEPARATOR)
                cell = ALTERNATIVE_SEPARATOR.join(filter(None, dict.fromkeys(alternatives)))
            cells[entry_index], start = cell, stop + len(frame_end) + len(frame_start)
        return cells

    def _list_variants(self, entries: Sequence[tuple[str, PartOfSpeech | None]], cells: list[str]) -> list[_Variant]:
        """Expand each entry. One that is the text of a pattern goes to `cells` instead."""
        variants: list[_Variant] = []
        get_form_id = self._form_ids.__getitem__
        for index, (text, hint) in enumerate(entries):
            if is_plain_entry(text, self._lang):
                variants.append((index, [*map(get_form_id, self._normalize_case(text, hint).split())], hint))
                continue
            if "/" in text and len(patterns := parse_alternatives(text)) > text.count(ALTERNATIVE_SEPARATOR):
                cells[index] = ALTERNATIVE_SEPARATOR.join(map(format_pattern, patterns))
                continue
            alternatives, literals, is_infinitive = expand_entry(text, self._lang, self._strips_infinitive)
            hint = hint or ("verb" if is_infinitive else None)
            variants += [(index, self._encode(pattern, hint), hint) for pattern in alternatives]
            if self._mode == "typed":
                variants += [(index, self._encode(pattern, None), "modifier") for pattern in literals]
        return variants

    def _encode(self, pattern: Pattern, hint: PartOfSpeech | None) -> list[int]:
        words = self._normalize_case(" ".join(word for word, _ in pattern), hint).split(" ")
        return [self._form_ids[word or element.tag] for word, element in zip(words, pattern, strict=True)]

    def _normalize_case(self, text: str, hint: PartOfSpeech | None) -> str:
        """Remove the capitals that only mark a heading or the start of a line."""
        if text.islower():
            return text
        has_initial_capital = text[1:].islower() and hint != "name"
        if text.isupper() or (self._lang != "de" and (has_initial_capital or hint == "verb")):
            return convert_to_lowercase(text, self._lang)
        return text

    def _describe_new_forms(self) -> None:
        for form in list(self._form_ids)[len(self._terms) :]:
            if isinstance(form, str):
                term, spellings = describe_word(form, self._lang, self._read_form, self._lemmas)
            else:
                term, spellings = Term(slot=form), ("", "", "")
            self._terms.append(term)
            self._form_term_ids.append(self._term_ids.setdefault(term, len(self._term_ids)))
            self._spellings.append(spellings)

    def _tag_variants(self, variants: list[_Variant], frame_start: list[int], frame_end: list[int]) -> bytes:
        """Return the tags of all variants, each with its frame."""
        form_ids: list[int] = []
        starts = []
        for _, variant_form_ids, _ in variants:
            starts.append(len(form_ids))
            form_ids += frame_start + variant_form_ids + frame_end
        tokens = (np.array(form_ids, np.int64) << ID_SHIFT | SPACE_BEFORE_FLAG).astype(np.uint32)
        tokens[starts] |= SENTENCE
        forms = [form if isinstance(form, str) else _SLOT_FILLERS[form] for form in self._form_ids]
        return self._tagger.tag_tokens(tokens, self._tagger.encode_forms(forms)).tobytes()

    def _analyze(self, form_ids: list[int], tags: bytes, hint: PartOfSpeech | None) -> str:
        words = [Word(index, tags[index], *self._terms[form_id]) for index, form_id in enumerate(form_ids)]
        if self._tagger.is_trained:
            hint = "modifier" if len(words) > _MAX_ANALYZED_WORDS else hint
            templates = build_templates(words, self._lang, hint, self._mode)
        else:
            templates = build_untagged_templates(words, self._lang, hint)
        templates = [template for template in templates if len(template) > 1] or templates
        return ALTERNATIVE_SEPARATOR.join(_format_template(item) for item in dict.fromkeys(templates) if item)


def _format_template(template: Template) -> str:
    """Return a format string, whose arguments are the spellings of the entry's words."""
    return " ".join(
        ELEMENT_TAG_NAMES[tag] if tag >= FIRST_SLOT else f"{{{index}[{field}]}}/{ELEMENT_TAG_NAMES[tag]}"
        for tag, index, field in template
    )
