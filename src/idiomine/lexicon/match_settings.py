"""A lexicon's matching rules. An export stores them in a column, so that it gives the same matches as its source."""

import re
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, Self, cast

from idiomine.text.language_codes import normalize_language_code
from idiomine.text.normalizer import WordNormalizer

MATCHING_COLUMN = "matching"
PAPER_THRESHOLD = 0.1  # the strictest in Table 5 of Roberts & Egg (2018)
DEFAULT_MIN_PROBABILITY = 0.5
PROBABILITY_KEY = "probability"

_CELL_PATTERN = re.compile(
    r"by:(form|case|lemma)(?: lang:(\S+))?(?: threshold:(-?[0-9]*\.?[0-9]+(?:e[+-]?[0-9]+)?))?"
    rf"(?: {PROBABILITY_KEY}:(0?\.[0-9]+|0|1(?:\.0*)?))?"
)


class MatchSettings(NamedTuple):
    """The word normalization and the default limits. `str` gives the cell of `MATCHING_COLUMN`."""

    normalizer: WordNormalizer = WordNormalizer("case")
    threshold: float | None = None  # with None, every scored entry passes
    min_probability: float | None = None  # with None, no classifier runs by default

    @classmethod
    def from_manifest(cls, manifest: Mapping[str, Any]) -> Self:
        normalizer = WordNormalizer("form" if manifest.get("method") == "paper" else "lemma", manifest.get("lang"))
        return cls(normalizer, manifest.get("threshold"))

    @classmethod
    def parse_cell(cls, cell: str) -> Self | None:
        """Parse a cell of `MATCHING_COLUMN`. Return None if it is malformed."""
        if (match := _CELL_PATTERN.fullmatch(cell.lower())) is None:
            return None
        by, lang, *limits = match.groups()
        normalizer = WordNormalizer(cast(Literal["form", "case", "lemma"], by), lang and normalize_language_code(lang))
        return cls(normalizer, *(None if limit is None else float(limit) for limit in limits))

    def __str__(self) -> str:
        fields = {"by": self.normalizer.by, "lang": self.normalizer.lang, "threshold": self.threshold}
        fields[PROBABILITY_KEY] = self.min_probability
        return " ".join(f"{name}:{value}" for name, value in fields.items() if value is not None)
