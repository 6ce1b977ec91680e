"""Vectorized parsing of the column `pattern`, whose cells may have several alternatives."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import count

import numpy as np
import polars as pl

from idiomine.patterns.model import ELEMENT_TAG_NAMES, FIRST_SLOT, NO_WORD, PatternArrays
from idiomine.patterns.notation import ALTERNATIVE_SEPARATOR
from idiomine.text.case_folding import fold_spelling

_ELEMENT_REGEX = "(?:[^ ]+/(?:{})|{})".format(
    "|".join(ELEMENT_TAG_NAMES[:FIRST_SLOT]), "|".join(ELEMENT_TAG_NAMES[FIRST_SLOT:]).replace("?", r"\?")
)
_CELL_REGEX = rf"^{_ELEMENT_REGEX}(?: (?:\| )?{_ELEMENT_REGEX})+$"
_TAGS_BY_NAME = {name: tag for tag, name in enumerate(ELEMENT_TAG_NAMES)}


def is_valid_pattern(cell: pl.Expr) -> pl.Expr:
    return cell.str.contains(_CELL_REGEX)


def encode_pattern_column(
    rows: pl.DataFrame, lang: str | None, grammar_words: Iterable[str]
) -> tuple[PatternArrays, dict[str, int]]:
    """Return the patterns, and the word ids by spelling-folded word. `rows` has the columns entry and pattern."""
    word_ids: dict[str, int] = defaultdict(count().__next__)
    word_ids.update({word: word_ids[word] for word in grammar_words})
    alternatives = rows.select("entry", pl.col("pattern").str.split(ALTERNATIVE_SEPARATOR)).explode("pattern")
    alternatives = alternatives.filter(pl.col("pattern").str.contains(" ", literal=True))  # one word is no expression
    elements_by_pattern = alternatives["pattern"].str.split(" ")
    elements = elements_by_pattern.explode().drop_nulls()
    distinct_elements = elements.unique(maintain_order=True)
    words, tags = [], []
    for element in distinct_elements.to_list():
        word, _, tag_name = element.rpartition("/")
        words.append(word_ids[word if word.isascii() else fold_spelling(word, lang)] if word else NO_WORD)
        tags.append(_TAGS_BY_NAME[tag_name])
    codes = elements.cast(pl.Enum(distinct_elements)).to_physical().to_numpy()
    patterns = PatternArrays(
        np.concatenate(([0], elements_by_pattern.list.len().to_numpy().cumsum(dtype=np.int64))),
        np.array(words, np.int32)[codes],
        np.array(tags, np.uint8)[codes],
        alternatives["entry"].to_numpy().astype(np.int32),
    )
    return patterns, dict(word_ids)
