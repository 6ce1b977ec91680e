"""A list's typed entries, prepared for the matcher. `patterns.notation_syntax` defines their syntax."""

import polars as pl

from idiomine.patterns.notation_syntax import is_ngram_list, remove_infinitive_marker, strip_decoration
from idiomine.patterns.notation_words import list_placeholders
from idiomine.runtime.progress import logger
lazy from idiomine.patterns.notation import convert_entries
lazy from idiomine.pos.tagger import PosTagger

# An entry that does not match this has neither decoration nor an infinitive marker.
_DECORATION_PATTERN = r"^(?:\P{L}|\p{L}\)|[Tt][Oo] )|\P{L}$"
_TWO_WORD_PATTERN = r"[^\s\p{Cf}].* .*[^\s\p{Cf}]|\p{L}(?:\.{3}|…|~)\p{L}"
_NOTATION_PATTERN = r"[()\[\]{}<>|~/…]|\.\.\.|__"


def has_notation(expression: pl.Expr, lang: str | None = None) -> pl.Expr:
    """Whether an entry may have brackets, a slash, or a placeholder of `lang`. None is English."""
    placeholders = "|".join(word.replace(".", r"\.").replace("'", "['’]") for word in list_placeholders(lang))
    placeholder_pattern = rf"|(?i:(?:^| )(?:{placeholders})(?:$|[ .,!?]))" if placeholders else ""
    return expression.str.contains(_NOTATION_PATTERN + placeholder_pattern)


def is_ngram_column(expressions: pl.Series) -> bool:
    """Apply `is_ngram_list` to the few expressions that decide its result."""
    has_marker = expressions.str.starts_with("to ") | expressions.str.starts_with("To ")
    is_remainder = expressions.is_in(expressions.filter(has_marker).str.slice(3).implode())
    return is_ngram_list(expressions.filter(has_marker | is_remainder).to_list())


def parse_entries(expressions: pl.Series, lang: str | None, lemmas: bool, tagger: PosTagger | None = None) -> pl.Series:
    """Return each entry's cell of the column `pattern`, or null if it has no word."""
    cells = convert_entries(expressions.fill_null("").to_list(), lang, tagger, lemmas=lemmas)
    return pl.Series("pattern", cells, dtype=pl.String).replace("", None)


def list_cleaned_forms(forms: pl.DataFrame, typed_forms: pl.DataFrame, lang: str | None) -> pl.DataFrame:
    """Return the rows of `typed_forms` with each `expression` cleaned, unless `forms` has the result already.

    The matcher searches for these as well as for the entries as typed, so *et al.* keeps its period.
    """
    decorated_forms = typed_forms.filter(pl.col("expression").str.contains(_DECORATION_PATTERN))
    if decorated_forms.is_empty():
        return decorated_forms
    texts = [strip_decoration(text) for text in decorated_forms["expression"].to_list()]
    cleaned_forms = decorated_forms.with_columns(expression=pl.Series(texts))
    if lang in (None, "en") and not is_ngram_column(forms["expression"]):
        infinitives = pl.Series(map(remove_infinitive_marker, texts), dtype=pl.String)
        cleaned_forms = pl.concat([cleaned_forms, decorated_forms.with_columns(expression=infinitives)])
    is_listed = pl.col("expression").is_in(forms["expression"].implode())
    return cleaned_forms.filter(~is_listed & pl.col("expression").str.contains(" ", literal=True))


def report_unmatchable_entries(expressions: pl.Series, name: str) -> None:
    """Log a warning if entries of the lexicon `name` have only one word."""
    indices = expressions.str.contains(_DECORATION_PATTERN).arg_true()
    texts = pl.Series(map(strip_decoration, expressions.gather(indices).to_list()), dtype=pl.String)
    entries = expressions.filter(~expressions.clone().scatter(indices, texts).str.contains(_TWO_WORD_PATTERN))
    if len(entries):
        message = "%s: %d entries, such as %r, cannot match ordinary text, because they have only one word."
        logger.warning(message, name, len(entries), entries[0])
