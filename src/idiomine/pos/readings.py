"""The lemmas that a form can have. Its tag then selects `word` or `verb`."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
lazy import polars as pl

from idiomine.pos.automaton import find_value
from idiomine.pos.enclitics import ENCLITIC_PATTERNS, split_enclitics
from idiomine.pos.form_dictionary import (
    LEMMA_CLASS,
    NO_VERB,
    PREFIX_LENGTH,
    VERB_CUT,
    VERB_START,
    VERB_SUFFIX,
    WORD_CUT,
    WORD_SUFFIX,
    FormDictionary,
    find_entry,
    pack_strings,
)
from idiomine.runtime.jit import interpret_kernels
from idiomine.text.case_folding import convert_to_lowercase
from idiomine.text.clitics import remove_suffix
from idiomine.text.normalizer import WordNormalizer

REFLEXIVE_CLITIC = "se"
_HOST_CACHE_SIZE = 1 << 16


class Reading(NamedTuple):
    """The context-free readings of a form. All are lowercase, and not spelling-folded."""

    word: str  # the lemma if the token is not a verb: hand for hands, but took for took
    verb: str | None  # the lemma as a verb, without a separable prefix or clitic: finden for stattgefunden
    attached: str | None  # a separable prefix, or REFLEXIVE_CLITIC for a clitic that may be reflexive
    host: str | None  # the `word` of a possessive's noun: tape for tape's


def create_dictionary_reader(dictionary: FormDictionary, lang: str) -> Callable[[str], Reading]:
    """Return a function from a Unicode-normalized form to its reading. It needs neither Numba nor Polars."""
    arcs, entries, suffixes = dictionary.arcs.data, dictionary.entries, dictionary.suffixes

    def look_up_form(form: str, finds_head: bool = True) -> tuple[Reading, bool]:
        text = form.encode(errors="replace")
        index = find_value.py_func(arcs, text, 0, len(text))
        if not index and finds_head and (dictionary.has_compounds or "-" in form):
            with interpret_kernels():
                index = find_entry(arcs, entries.data, dictionary.has_compounds, text, 0, len(text))
        entry = entries[abs(index)].tolist()
        return _apply_entry(form, index, entry, suffixes), index > 0 and entry[LEMMA_CLASS] > 0

    @lru_cache(_HOST_CACHE_SIZE)
    def get_verb(form: str) -> str | None:
        return look_up_form(form, finds_head=False)[0].verb

    def is_known(form: str) -> bool:
        return look_up_form(form, finds_head=False)[1]

    def read_form(form: str) -> Reading:
        form = convert_to_lowercase(form, lang)
        if (host := remove_suffix(form, lang)) != form:
            return Reading(form, None, None, look_up_form(host)[0].word)
        if lang in ENCLITIC_PATTERNS and (parts := split_enclitics(form, lang, is_known, get_verb)):
            # A Spanish form may also be a noun.
            word = look_up_form(form)[0].word if lang == "es" else form
            return Reading(word, parts[0], REFLEXIVE_CLITIC if parts[1] else None, None)
        return look_up_form(form)[0]

    return read_form


def read_list(
    dictionary: FormDictionary, lang: str, read_form: Callable[[str], Reading], forms: list[str]
) -> list[Reading]:
    """Return `read_form` of each form. A kernel looks up those that have no clitic, and Polars is not needed."""
    lowercase_forms = [convert_to_lowercase(form, lang) for form in forms]
    indices = dictionary.find_entries(*pack_strings(lowercase_forms))
    entries, suffixes = dictionary.entries[np.abs(indices), : PREFIX_LENGTH + 1].tolist(), dictionary.suffixes
    may_have_clitic = re.compile(ENCLITIC_PATTERNS.get(lang, "'")).search
    return [
        read_form(form) if may_have_clitic(form) else _apply_entry(form, index, entry, suffixes)
        for form, index, entry in zip(lowercase_forms, indices.tolist(), entries, strict=True)
    ]


def read_series(dictionary: FormDictionary, lang: str, forms: pl.Series) -> pl.DataFrame:
    """Vectorize `create_dictionary_reader`. Only forms that may have a clitic are read one by one."""
    forms = WordNormalizer("case", lang).normalize_series(forms)
    indices = dictionary.find_entries(*pack_strings(forms))
    suffixes = pl.Series(dictionary.suffixes, dtype=pl.String)
    entries = np.take(dictionary.entries[:, : PREFIX_LENGTH + 1].T, np.abs(indices), axis=1)
    form, length = pl.lit(forms), pl.lit(forms.str.len_chars().cast(pl.Int32))
    column = [pl.lit(pl.Series(values)) for values in entries]
    has_verb = pl.lit(pl.Series((indices > 0) & (entries[VERB_SUFFIX] != NO_VERB)))
    word_stem = form.str.slice(0, (length - column[WORD_CUT]).clip(0))
    verb_stem = form.str.slice(column[VERB_START], (length - column[VERB_START] - column[VERB_CUT]).clip(0))
    table = pl.select(
        word=word_stem + pl.lit(suffixes.gather(entries[WORD_SUFFIX])),
        verb=pl.when(has_verb).then(verb_stem + pl.lit(suffixes.gather(entries[VERB_SUFFIX].clip(0)))),
        attached=pl.when(has_verb & (column[PREFIX_LENGTH] > 0)).then(form.str.slice(0, column[PREFIX_LENGTH])),
        host=pl.repeat(None, len(forms), dtype=pl.String),
    )
    return replace_readings(table, forms, ENCLITIC_PATTERNS.get(lang, "'"), create_dictionary_reader(dictionary, lang))


def replace_readings(
    table: pl.DataFrame, forms: pl.Series, pattern: str, read_form: Callable[[str], Reading]
) -> pl.DataFrame:
    """Return `table`, with `read_form(form)` in the row of each of `forms` that contains the regex `pattern`."""
    rows = forms.str.contains(pattern).arg_true()
    if rows.is_empty():
        return table
    columns = zip(*map(read_form, forms.gather(rows).to_list()), strict=True)
    return pl.DataFrame(
        [
            series.scatter(rows, pl.Series(values, dtype=pl.String))
            for series, values in zip(table, columns, strict=True)
        ]
    )


def _apply_entry(form: str, index: int, entry: list[int], suffixes: list[str]) -> Reading:
    """`index` is the result of `find_entry` for the lowercase `form`, and `entry` is its row."""
    word = form[: len(form) - entry[WORD_CUT]] + suffixes[entry[WORD_SUFFIX]]
    if index <= 0 or entry[VERB_SUFFIX] == NO_VERB:
        return Reading(word, None, None, None)
    verb = form[entry[VERB_START] : len(form) - entry[VERB_CUT]] + suffixes[entry[VERB_SUFFIX]]
    return Reading(word, verb, form[: entry[PREFIX_LENGTH]] or None, None)
