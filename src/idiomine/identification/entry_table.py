"""The features of a lexicon's entries: their sources, their scores in the corpus, and their citation forms."""

import numpy as np
import polars as pl

from idiomine.identification.token_table import fold_form, hash_word
from idiomine.matching.classifier_protocol import NO_CATEGORY
from idiomine.patterns.categories import CATEGORIES
from idiomine.patterns.model import ELEMENT_TAG_NAMES
from idiomine.runtime.array_types import Int64Array

# The columns of an entry table. A number that the lexicon lacks is UNKNOWN.
ENTRY_CATEGORY, SOURCES, WORD_COUNT, IS_CAPITALIZED, FIRST_TAG, LAST_TAG = range(6)
LOG_COUNT, UNITHOOD, COMPOSITIONALITY, IS_FROM_ANNOTATIONS, FORM_FILTER = range(6, 11)
UNKNOWN = -1
FILTER_BITS = 61  # FORM_FILTER is a Bloom filter of the citation form's words, with the bits `hash % FILTER_BITS`

# The bits of SOURCES. IN_ANNOTATIONS is set only for an entry that has no other source and no score, because training
# cannot hide such a source without hiding the entry.
IN_WORDNET, IN_WIKTIONARY, IN_TRANSLATIONS, IN_IDIOM_LIST, IN_ANNOTATIONS = (1 << bit for bit in range(5))
_SOURCE_PATTERNS = {
    IN_WORDNET: "wordnet|omw",
    IN_WIKTIONARY: r"wiktionary(?:$|[^-])",
    IN_TRANSLATIONS: "translations",
    IN_IDIOM_LIST: "idioms|proverbs|magpie",
}
_TAGS_BY_NAME = {name: tag for tag, name in enumerate(ELEMENT_TAG_NAMES)}


def build_entry_table(entries: pl.DataFrame) -> Int64Array:
    """Return a row for each entry, and a last row for NO_ENTRY."""

    def scale_column(name: str, transform: pl.Expr) -> pl.Expr:
        is_numeric = name in entries and entries[name].dtype.is_numeric()
        return transform.round().cast(pl.Int64, strict=False) if is_numeric else pl.lit(None)

    def extract_tag(regex: str) -> pl.Expr:
        return pl.col("pattern").str.extract(regex).replace_strict(_TAGS_BY_NAME, default=None, return_dtype=pl.Int64)

    categories = {name: index for index, name in enumerate(CATEGORIES)}
    columns = [
        pl.col("category").replace_strict(categories, default=NO_CATEGORY, return_dtype=pl.Int64),
        _select_sources(entries),
        pl.col("expression").str.count_matches(" ", literal=True) + 1,
        pl.col("expression").str.contains(r"^\p{Lu}"),
        extract_tag(r"^\S*/(\w+)"),
        extract_tag(r"^[^|]*/(\w+)"),
        scale_column("count", pl.col("count").log1p() * 4),
        scale_column("unithood", pl.col("unithood") * 100),
        scale_column("compositionality", pl.col("compositionality") * 100),
        pl.col("sources") == "parseme" if entries.schema.get("sources") == pl.String else pl.lit(False),
    ]
    table = np.full((len(entries) + 1, FORM_FILTER + 1), UNKNOWN, np.int64)
    table[:-1, :FORM_FILTER] = entries.select(
        column.cast(pl.Int64).fill_null(UNKNOWN).alias(str(index)) for index, column in enumerate(columns)
    ).to_numpy()
    table[:-1, FORM_FILTER] = _compute_form_filters(entries["expression"])
    table[-1, SOURCES] = 0
    table[(table[:, IS_FROM_ANNOTATIONS] == 1) & (table[:, UNITHOOD] == UNKNOWN), SOURCES] = IN_ANNOTATIONS
    return table


def _select_sources(entries: pl.DataFrame) -> pl.Expr:
    """An entry that the user wrote, without a score, counts as one of an idiom list."""
    if entries.schema.get("sources") == pl.String:
        return pl.sum_horizontal(
            pl.when(pl.col("sources").str.contains(regex)).then(bit).otherwise(0)
            for bit, regex in _SOURCE_PATTERNS.items()
        )
    in_dictionary = pl.col("in_dictionary") if entries.schema.get("in_dictionary") == pl.Boolean else pl.lit(False)
    scored_sources = pl.when(in_dictionary).then(IN_WORDNET | IN_WIKTIONARY).otherwise(0)
    return pl.when(pl.col("compositionality").is_null()).then(IN_IDIOM_LIST).otherwise(scored_sources)


def _compute_form_filters(expressions: pl.Series) -> Int64Array:
    if expressions.is_empty():
        return np.zeros(0, np.int64)
    word_lists = expressions.str.split(" ")
    words = word_lists.explode().str.strip_chars_end(",.!?")
    bits = {word: 1 << hash_word(fold_form(word)) % FILTER_BITS for word in words.unique().to_list()}
    word_counts = word_lists.list.len().to_numpy().astype(np.int64)
    word_bits = words.replace_strict(bits, return_dtype=pl.Int64).to_numpy()
    return np.bitwise_or.reduceat(word_bits, word_counts.cumsum() - word_counts)
