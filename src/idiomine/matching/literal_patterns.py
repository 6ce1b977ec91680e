"""Patterns for the rows that have none: the words of each expression and variant, without parts of speech."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import count

import numpy as np
import polars as pl

from idiomine.matching.entries import list_cleaned_forms
from idiomine.matching.form_cache import is_print_mark
from idiomine.patterns.model import NO_WORD, WORD_SLOT, PatternArrays
from idiomine.pos.tags import X
from idiomine.text.normalizer import WordNormalizer
from idiomine.text.phrase_splitting import split_phrases

_MAX_TOKENS = 127  # in an expression
# The words with which dictionaries write a gap, as in "lose one's temper".
_PLACEHOLDERS = ["one's", "someone's", "somebody's", "someone", "somebody", "something", "oneself"]


def list_forms(rows: pl.DataFrame) -> pl.DataFrame:
    """Return the columns entry and expression: first the expressions of `rows`, then their variants."""
    forms = rows.select("entry", "expression")
    if "variants" not in rows.columns:
        return forms
    variants = rows.select("entry", "variants").explode("variants").drop_nulls()
    return pl.concat([forms, variants.select("entry", expression=pl.col("variants").struct.field("text"))])


def select_typed_rows(rows: pl.DataFrame) -> pl.DataFrame:
    """Return the rows that were not mined. A mined row's variants have counts."""
    if "variants" not in rows.columns:
        return rows
    return rows.filter(pl.col("variants").list.first().struct.field("count").is_null())


def build_literal_patterns(
    rows: pl.DataFrame, normalizer: WordNormalizer, grammar_words: Iterable[str]
) -> tuple[PatternArrays, dict[str, int]]:
    """Return a pattern for each expression and variant, and the word ids by key. `rows` ascend by the column entry."""
    forms, typed_rows = list_forms(rows), select_typed_rows(rows)
    if normalizer[:2] == ("lemma", "de"):  # STRASSEN has another lemma than Straßen
        lossy_forms = forms.filter(pl.col("expression").str.contains("ß"))
        forms = pl.concat([forms, lossy_forms.with_columns(pl.col("expression").str.to_uppercase())])
    listed_form_count = forms.height
    if normalizer.by != "form":
        is_typed = pl.col("entry").is_in(typed_rows["entry"].implode())
        typed_forms = forms if typed_rows.height == rows.height else forms.filter(is_typed)
        forms = pl.concat([forms, list_cleaned_forms(forms, typed_forms, normalizer.lang)])
    word_ids: dict[str, int] = defaultdict(count().__next__)
    gap_word_count = len([word_ids[word] for word in sorted(normalizer.get_gap_words())])
    placeholder_ids = [word_ids[word] for word in _PLACEHOLDERS] if normalizer[:2] == ("lemma", "en") else []
    tokens, token_indices, lengths = split_phrases(forms["expression"], is_ignored=is_print_mark)
    words = np.array([word_ids[key] for key in map(normalizer.create_key_function(), tokens)], np.int32)[token_indices]
    entries, starts = forms["entry"].to_numpy().astype(np.int32), np.cumsum(lengths) - lengths

    if gap_word_count:
        # A variant has a gap if its second word is a gap word other than the second word of its expression.
        long_forms = np.flatnonzero(lengths > 2)
        second_words = words[starts[long_forms] + 1]
        expression_starts = starts[entries[: rows.height].searchsorted(entries[long_forms])]
        has_gap = (second_words < gap_word_count) & (long_forms < listed_form_count)
        has_gap &= second_words != words[np.minimum(expression_starts + 1, len(words) - 1)]
        has_gap |= np.isin(second_words, placeholder_ids)
        words[starts[long_forms[has_gap]] + 1] = NO_WORD

    is_valid = (lengths > 1) & (lengths <= _MAX_TOKENS)
    words = words[is_valid.repeat(lengths)]
    offsets = np.concatenate(([0], lengths[is_valid].cumsum()))
    tags = np.where(words == NO_WORD, np.uint8(WORD_SLOT), np.uint8(X))
    word_ids.update({word: word_ids[word] for word in grammar_words})
    return PatternArrays(offsets, words, tags, entries[is_valid]), dict(word_ids)
