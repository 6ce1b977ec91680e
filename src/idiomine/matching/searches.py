"""The searches of a table of entries. Each has an index, and its own definition of a word.

| rows                                 | patterns                 | words                       |
|--------------------------------------|--------------------------|-----------------------------|
| with a pattern                       | that one                 | readings, with tags         |
| typed, matched by lemma              | parsed from the notation | readings, with tags         |
| typed with notation, matched by case | parsed from the notation | lowercase forms, with tags  |
| without a pattern, typed or mined    | literal                  | the normalizer's, no tags   |
"""

from typing import Literal, NamedTuple

import polars as pl

from idiomine.matching.entries import has_notation, is_ngram_column, parse_entries
from idiomine.matching.literal_patterns import build_literal_patterns, list_forms, select_typed_rows
from idiomine.matching.pattern_column import encode_pattern_column
from idiomine.matching.word_tables import OTHER_WORD, WordTable
from idiomine.patterns.grammar import build_grammar, list_grammar_words
from idiomine.patterns.index import PatternIndex, build_pattern_index
from idiomine.patterns.model import PatternArrays
from idiomine.text.case_folding import fold_spelling
from idiomine.text.normalizer import WordNormalizer
lazy from idiomine.pos.tagger import PosTagger

type ScoredRows = Literal["none", "patterns", "all"]


class Search(NamedTuple):
    word_table: WordTable
    pattern_index: PatternIndex
    is_scored: bool  # whether a classifier gets its matches, which are then lenient

    @property
    def needs_tags(self) -> bool:
        return self.word_table.words != "keys"


def build_searches(
    table: pl.DataFrame,
    normalizer: WordNormalizer,
    lang: str | None,
    tagger: PosTagger | None,
    scored_rows: ScoredRows,
) -> list[Search]:
    """Return at least one search. If rows are scored, the first search has readings.

    Row i of `table` is entry i. `lang` is the language of the patterns and of the notation.
    """
    table = table.select(pl.col("expression", "pattern", "^variants$")).with_row_index("entry")
    literal_rows = table.filter(pl.col("pattern").is_null())
    patterns = table.select("entry", "pattern").drop_nulls()
    typed_patterns = _parse_typed_rows(select_typed_rows(literal_rows), normalizer, lang, tagger)
    if normalizer.by == "lemma" and scored_rows != "patterns":
        patterns, typed_patterns = pl.concat([patterns, typed_patterns]), typed_patterns.clear()
    searches = []
    if patterns.height or scored_rows != "none":
        searches.append(_build_tagged_search(patterns, WordNormalizer("lemma", lang), lang, scored_rows != "none"))
    if typed_patterns.height:
        searches.append(_build_tagged_search(typed_patterns, normalizer, lang, scored_rows == "all"))
    if literal_rows.height or not searches:
        arrays, vocabulary = build_literal_patterns(literal_rows, normalizer, _list_grammar_keys(normalizer.lang))
        word_table = WordTable(vocabulary, normalizer, "keys")
        searches.append(_create_search(arrays, word_table, normalizer.lang, scored_rows == "all"))
    return searches


def _parse_typed_rows(
    rows: pl.DataFrame, normalizer: WordNormalizer, lang: str | None, tagger: PosTagger | None
) -> pl.DataFrame:
    """Return the columns entry and pattern."""
    forms = list_forms(rows.clear() if normalizer.by == "form" else rows)
    if normalizer.by == "case":
        notated_forms = forms.filter(has_notation(pl.col("expression"), lang))
        # In a list of n-grams, such as "was something of", a placeholder is a word.
        forms = (
            notated_forms.clear() if notated_forms.height and is_ngram_column(forms["expression"]) else notated_forms
        )
    if forms.is_empty():
        return forms.rename({"expression": "pattern"})
    patterns = parse_entries(forms["expression"], lang, normalizer.by == "lemma", tagger)
    return forms.select("entry", pattern=patterns).drop_nulls()


def _build_tagged_search(rows: pl.DataFrame, normalizer: WordNormalizer, lang: str | None, is_scored: bool) -> Search:
    arrays, vocabulary = encode_pattern_column(rows, lang, [OTHER_WORD, *_list_grammar_keys(lang)])
    word_table = WordTable(vocabulary, normalizer, "readings" if normalizer.by == "lemma" else "verb keys")
    return _create_search(arrays, word_table, lang, is_scored)


def _create_search(arrays: PatternArrays, word_table: WordTable, lang: str | None, is_scored: bool) -> Search:
    grammar = build_grammar(lang, lambda word: word_table.vocabulary[fold_spelling(word, lang)])
    return Search(word_table, build_pattern_index(arrays, len(word_table.vocabulary), grammar), is_scored)


def _list_grammar_keys(lang: str | None) -> list[str]:
    return [fold_spelling(word, lang) for word in list_grammar_words(lang)]
