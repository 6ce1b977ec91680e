"""Compiles lemma tables into a tagger's dictionary."""

from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np

from idiomine.pos import tags
from idiomine.pos.automaton import build_automaton, count_common_prefix
from idiomine.pos.form_dictionary import (
    IS_HEAD,
    MAX_HEAD_BYTES,
    MIN_HEAD_BYTES,
    MIN_MODIFIER_BYTES,
    NO_VERB,
    TAG_CLASS,
    UNKNOWN_ENTRY,
    VERB_SUFFIX,
    WORD_CUT,
    WORD_SUFFIX,
    FormDictionary,
)
from idiomine.pos.lemma_tables import LemmaTables
from idiomine.pos.paradigms import find_inflection
from idiomine.pos.separable_verbs import SEPARABLE_VERB_LANGUAGES, find_separable_prefixes
from idiomine.pos.treebanks import TreebankToken

MIN_FORM_COUNT = 3  # a rarer form has no TAG_CLASS, so that the model learns to tag unknown forms
MIN_TAG_SHARE = 0.05
MAX_FORM_LENGTH = 60
PARADIGM_CLASS_COUNT = 24
MIN_FIXED_COUNT, MIN_FIXED_SHARE = 50, 0.995

_OPEN_TAGS = (tags.X, tags.NOUN, tags.PROPN, tags.ADJ, tags.VERB, tags.PARTICIPLE, tags.NUM, tags.INTJ)


def build_dictionary(tokens: Sequence[TreebankToken], lang: str) -> FormDictionary:
    """Build the dictionary of `lang` from simplemma's, if it has one, and from the training text `tokens`."""
    tables = LemmaTables(tokens, lang)
    prefixes = find_separable_prefixes(tables.verbs, tokens, lang) if lang in SEPARABLE_VERB_LANGUAGES else {}
    paradigm_classes = _classify_paradigms(tables)
    suffix_ids: dict[Hashable, int] = {"": 0}
    lemma_class_ids: dict[Hashable, int] = {None: 0}
    tag_class_ids: dict[Hashable, int] = {None: 0}
    entries: dict[str, tuple[int, ...]] = {}
    for form in tables.list_forms():
        if not 0 < len(form) <= MAX_FORM_LENGTH:
            continue
        word, verb, prefix = tables.find_word(form), tables.verbs.get(form), prefixes.get(form, "")
        stem_length = count_common_prefix(form, word)
        verb_edit = 0, 0, NO_VERB
        if verb:
            infix, ending, form_ending = find_inflection(form[len(prefix) :], verb[len(prefix) :])
            verb_edit = len(prefix + infix), len(form_ending), _get_id(suffix_ids, ending)
        entries[form] = (
            len(form) - stem_length,
            _get_id(suffix_ids, word[stem_length:]),
            *verb_edit,
            len(prefix),
            _get_id(lemma_class_ids, _describe_lemmas(tables, form)),
            0 if form in tables.dictionary_verbs else paradigm_classes.get(tables.lowercase_lemmas.get(form, ""), 0),
            _get_id(tag_class_ids, _describe_tags(tables.tag_counts.get(form))),
            int(lang == "de" and form in tables.capitalized_lemmas),
            *_describe_function_word(tables.tag_counts.get(form)),
        )
    if lang == "de":
        entries = _remove_regular_compounds(entries, tables)
        entries = _list_spellings_without_sharp_s(entries) | entries
    entry_ids: dict[Hashable, int] = {UNKNOWN_ENTRY: 0}
    for entry, _ in Counter(entries.values()).most_common():
        _get_id(entry_ids, entry)
    arcs = build_automaton({form: entry_ids[entry] for form, entry in entries.items() if entry != UNKNOWN_ENTRY})
    return FormDictionary(arcs, np.array(list(entry_ids), np.int32), list(map(str, suffix_ids)), lang == "de")


def _get_id(ids: dict[Hashable, int], key: Hashable) -> int:
    return ids.setdefault(key, len(ids))


def _classify_paradigms(tables: LemmaTables) -> dict[str, int]:
    """Number the most frequent sets of inflections from 1. They tell nouns from adjectives."""
    signatures = {lemma: frozenset(paradigm) for lemma, paradigm in tables.paradigms.items()}
    counts = Counter(signature for lemma, signature in signatures.items() if lemma not in tables.dictionary_verbs)
    ids = {signature: index for index, (signature, _) in enumerate(counts.most_common(PARADIGM_CLASS_COUNT), 2)}
    return {lemma: ids.get(signature, 1) for lemma, signature in signatures.items()}


def _describe_lemmas(tables: LemmaTables, form: str) -> Hashable:
    """Return what simplemma says about `form`. It excludes the training text's lemmas, which unknown forms lack."""
    lemma, verb = tables.lowercase_lemmas.get(form), tables.dictionary_verbs.get(form)
    is_capitalized = form in tables.capitalized_lemmas
    if not (lemma or verb or is_capitalized):
        return None
    if verb and verb != form:
        has_infix = tables.lang in ("de", "nl") and form.count("ge") > verb.count("ge")
        return "verb", form[-1], has_infix, lemma == verb, is_capitalized
    return verb is not None, lemma and (lemma == form or lemma[-1]), is_capitalized


def _describe_tags(counts: Counter[int] | None) -> Hashable:
    if counts is None or (total := counts.total()) < MIN_FORM_COUNT:
        return None
    main_tag, *other_tags = [tag for tag, count in counts.most_common(3) if count >= MIN_TAG_SHARE * total] or [0]
    return main_tag, frozenset(other_tags)


def _describe_function_word(counts: Counter[int] | None) -> tuple[int, int]:
    """Return IS_CLOSED and FIXED_TAG."""
    if counts is None or (total := counts.total()) < MIN_FORM_COUNT:
        return 0, 0
    tag, count = counts.most_common(1)[0]
    is_closed = tag not in _OPEN_TAGS and (tag != tags.ADV or total >= MIN_FIXED_COUNT or tags.PARTICLE in counts)
    is_unambiguous = count >= max(MIN_FIXED_COUNT, MIN_FIXED_SHARE * total) and tags.PARTICLE not in counts
    return int(is_closed), tag if is_closed and is_unambiguous else 0


def _remove_regular_compounds(entries: dict[str, tuple[int, ...]], tables: LemmaTables) -> dict[str, tuple[int, ...]]:
    """Remove the nouns for which `find_entry` finds a head with the same edit."""
    result: dict[str, tuple[int, ...]] = {}
    for form in sorted(entries, key=len):
        entry = entries[form]
        if entry[IS_HEAD] and entry[VERB_SUFFIX] == NO_VERB and not entry[TAG_CLASS]:
            text = form.encode()
            starts = range(max(MIN_MODIFIER_BYTES, len(text) - MAX_HEAD_BYTES), len(text) - MIN_HEAD_BYTES + 1)
            heads = (result.get(text[start:].decode(errors="replace")) for start in starts)
            head = next((head for head in heads if head and head[IS_HEAD]), None)
            is_regular = head and (head[WORD_CUT], head[WORD_SUFFIX]) == (entry[WORD_CUT], entry[WORD_SUFFIX])
            if is_regular and form not in tables.lowercase_lemmas and "-" not in form:
                continue
        result[form] = entry
    return result


def _list_spellings_without_sharp_s(entries: dict[str, tuple[int, ...]]) -> dict[str, tuple[int, ...]]:
    """Return the entries of forms as they are written in capitals and in Switzerland: grossen for großen."""
    result = {}
    for form, entry in entries.items():
        if "ß" in form:
            word_cut, word_suffix, verb_start, verb_cut, verb_suffix, prefix_length, *classes = entry
            word_cut, verb_cut = (cut + form[len(form) - cut :].count("ß") for cut in (word_cut, verb_cut))
            verb_start, prefix_length = (length + form[:length].count("ß") for length in (verb_start, prefix_length))
            edits = word_cut, word_suffix, verb_start, verb_cut, verb_suffix, prefix_length
            result[form.replace("ß", "ss")] = (*edits, *classes)
    return result
