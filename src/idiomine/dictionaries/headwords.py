"""The shipped headwords, and the keys by which a mined pattern is looked up among them."""

from functools import cache
from pathlib import Path

import polars as pl

from idiomine.io.arrays import read_parquet
from idiomine.patterns.classification import OPTIONAL_SLOTS
from idiomine.patterns.model import ELEMENT_TAG_NAMES
from idiomine.patterns.notation import ALTERNATIVE_SEPARATOR
from idiomine.patterns.notation_words import list_articles

HEADWORD_DIRECTORY = Path(__file__).parent / "data"
HEADWORD_SCHEMA = pl.Schema(dict.fromkeys(["expression", "pattern", "category", "sources"], pl.String))
SOURCE_SEPARATOR = ","

_ARTICLE_PATTERN = rf"^(\S+/VERB(?: \S+/PREFIX)?(?: <reflexive>)?) (?:{'|'.join(list_articles())})/DET "


def list_headword_languages() -> list[str]:
    return sorted(path.stem for path in HEADWORD_DIRECTORY.glob("*.parquet"))


def load_headwords(lang: str | None) -> pl.DataFrame:
    """Return a row of HEADWORD_SCHEMA for each expression, or no rows if `lang` has no dictionary.

    `pattern` may hold alternatives. `sources` names the lists that have the expression, of wordnet, wiktionary,
    wiktionary-idioms, proverbs, magpie, translations and parseme.
    """
    if lang not in list_headword_languages():
        return HEADWORD_SCHEMA.to_frame()
    return read_parquet((HEADWORD_DIRECTORY / f"{lang}.parquet").read_bytes())


def compute_keys(patterns: pl.Series) -> pl.Series:
    """Return a string for each cell's first pattern, which is equal for two patterns of one expression.

    It has the words, the required slots, a separable prefix and whether the pattern is verbal, but no article after
    the head verb.
    """
    text = pl.first().str.split(ALTERNATIVE_SEPARATOR).list.first()
    # These differ from a verb and a particle of the same spelling: give something *to*, gibt *auf* den Rat.
    text = text.str.replace(r" <object> (\S+/ADP)$", " _ $1").str.replace("/PREFIX", "+/PREFIX", literal=True)
    text = text.str.replace_many({f" {ELEMENT_TAG_NAMES[slot]}": "" for slot in OPTIONAL_SLOTS} | {"ß": "ss"})
    words = pl.first().str.replace(_ARTICLE_PATTERN, "$1 ").str.replace_all("/[A-Z]+", "")
    key = pl.when(pl.first().str.contains(r"^\S+/VERB")).then("V " + words).otherwise(words)
    return patterns.cast(pl.String).to_frame().select(text).select(key.alias("key")).to_series()


def is_in_dictionary(patterns: pl.Series, lang: str | None) -> pl.Series:
    """Return whether each pattern has the key of a headword's pattern. It is False for a null."""
    return compute_keys(patterns).is_in(load_keys(lang)["key"].implode()).fill_null(False).alias("in_dictionary")


@cache
def load_keys(lang: str | None) -> pl.DataFrame:
    """Return the distinct pairs of a `key` and the index of a `row` of `load_headwords`, for all alternatives."""
    alternatives = pl.col("pattern").str.split(ALTERNATIVE_SEPARATOR)
    table = load_headwords(lang).select(alternatives).with_row_index("row").explode("pattern").drop_nulls()
    return table.select(compute_keys(table["pattern"]), "row").unique(maintain_order=True)
