"""Selection of the rows that have certain words, in any of their forms."""

from collections.abc import Iterable

import polars as pl

from idiomine.lexicon.structure import get_pattern
from idiomine.runtime.jit import interpret_kernels
from idiomine.text.case_folding import SPECIAL_CHARACTER_PATTERN, fold_spelling
from idiomine.text.characters import normalize_unicode
from idiomine.text.tokenizer import split_words
lazy from idiomine.pos.tagger import PosTagger


def filter_by_phrase(rows: pl.LazyFrame, phrase: str, tagger: PosTagger | None) -> pl.LazyFrame:
    """Keep the rows whose expression or a variant contains `phrase` as whole words, ignoring case.

    With `tagger`, other forms of the words count too. A row's pattern then decides which lemmas it has.
    """
    words = normalize_unicode(phrase).split()
    has_phrase = _contains_sequence(rows, [[word] for word in words])
    if tagger is None or not words:
        return rows.filter(has_phrase)
    pattern, read_form = get_pattern(rows), tagger.create_reading_function()
    forms = rows.select(pl.col("expression").str.split(" ").explode().drop_nulls().unique()).collect().to_series()
    readings = tagger.analyze_forms(forms)
    forms_by_word, has_lemmas = [], pl.lit(True)
    for word in words:
        reading = read_form(word)
        prefix = reading.attached if reading.attached != "se" else None
        lemmas = [lemma for lemma in (word.lower(), reading.word, reading.verb) if lemma]
        is_verb_form = readings["verb"].is_in(lemmas) & (readings["attached"].eq_missing(prefix) | (prefix is None))
        verb_forms = forms.filter(is_verb_form).to_list()
        other_forms = forms.filter(readings["word"].is_in(lemmas[:2] if prefix else lemmas)).to_list()
        forms_by_word.append([word, *verb_forms, *other_forms])
        inflected_verb = f"{_join_alternatives([word, *verb_forms])}/(?:VERB|PARTICIPLE|AUX)"
        has_lemmas &= pattern.str.contains(f"(?:^| )(?:{_join_alternatives(lemmas)}/|{inflected_verb})")
        if prefix:
            has_lemmas &= pattern.str.contains(f" {prefix}/", literal=True)
    return rows.filter(
        has_phrase | pl.when(pattern.is_null()).then(_contains_sequence(rows, forms_by_word)).otherwise(has_lemmas)
    )


def filter_by_first_word(rows: pl.LazyFrame, text: bytes, tagger: PosTagger) -> pl.LazyFrame:
    """Drop rows that cannot match in the short `text`, because it lacks the first word of each of their patterns."""
    with interpret_kernels():
        readings = map(tagger.create_reading_function(), set(split_words(text.decode())))
        words = {fold_spelling(word, tagger.lang) for reading in readings for word in reading if word}
    # A pattern that starts with a slot is kept, and so is one whose words may differ from their folded spelling.
    regex = rf"(?:^| \| )(?:<|{_join_alternatives(sorted(words))}/)|{SPECIAL_CHARACTER_PATTERN}"
    return rows.filter(pl.col("pattern").str.contains(regex).fill_null(True)).collect().lazy()


def _contains_sequence(rows: pl.LazyFrame, forms_by_word: list[list[str]]) -> pl.Expr:
    regex = f"(?i)(?:^| ){' '.join(map(_join_alternatives, forms_by_word))}(?:$| )"
    has_sequence = pl.col("expression").str.contains(regex)
    if "variants" not in rows.collect_schema():
        return has_sequence
    return has_sequence | pl.col("variants").list.eval(pl.element().struct.field("text").str.contains(regex)).list.any()


def _join_alternatives(words: Iterable[str]) -> str:
    return f"(?:{'|'.join(map(pl.escape_regex, words))})"
