"""A tokenizer for scikit-learn's vectorizers: `TfidfVectorizer(tokenizer=Tokenizer(), token_pattern=None)`."""

import os
from collections.abc import Iterator
from itertools import compress
from typing import Any, Self

from sklearn.base import BaseEstimator

from idiomine.lexicon.lexicon import Lexicon
from idiomine.lexicon.loading import LexiconSource, load
from idiomine.lexicon.match_options import check_match_options
from idiomine.matching.match_rows import list_fixed_tokens
from idiomine.patterns.categories import CategoryArgument
from idiomine.patterns.model import FIRST, GAP_MASK, STOP
from idiomine.runtime.validation import StrPath, check_boolean, check_optional_number, check_string
from idiomine.text.normalizer import WordNormalizer
from idiomine.text.tokenizer import ID_SHIFT, KIND_SHIFT, WORD

__all__ = ["Tokenizer"]


class Tokenizer(BaseEstimator):  # type: ignore[misc]  # scikit-learn has no type annotations
    """Splits text into words, with each expression as one token in the lexicon's form. Punctuation is dropped.

    A grid search can tune the parameters, as in `tfidfvectorizer__tokenizer__threshold`. As is usual in scikit-learn,
    they are validated on first use. A pickle contains the lexicon, so it does not need the lexicon's file.
    Vectorizers lowercase text by default, so a case-sensitive list ignores case in a text without capitals.

    Args:
        lexicon: Any source that `idiomine.load` accepts. None selects the built-in list of `lang`.
        threshold: The highest score that matches. None selects the lexicon's default.
        lemmas: Match a user's list by lemma.
        lang: The language code for `lemmas` and for the built-in list. The default is English.
        category: The categories to join, which may include `verbal` and `all`. The default is all but `name`.
        min_probability: The lowest probability that is joined. None selects 0.5 for a built-in list or a model, and
            otherwise runs no classifier.
        model: A directory made by `idiomine.train`.

    Example:
        >>> from idiomine.integrations.sklearn import Tokenizer
        >>> Tokenizer("idioms.csv")("They cut the red tape.")
        ['They', 'cut', 'the', 'red tape']
    """

    _caseless_lexicon: Lexicon | None = None  # not pickled
    # The pickles of release 0.1.0 lack these parameters.
    category: CategoryArgument = None
    min_probability: float | None = None
    model: StrPath | None = None

    def __init__(
        self,
        lexicon: LexiconSource | None = None,
        threshold: float | None = None,
        lemmas: bool = False,
        lang: str | None = None,
        *,
        category: CategoryArgument = None,
        min_probability: float | None = None,
        model: StrPath | None = None,
    ) -> None:
        self.lexicon = lexicon
        self.threshold = threshold
        self.lemmas = lemmas
        self.lang = lang
        self.category = category
        self.min_probability = min_probability
        self.model = model
        self._loaded_lexicon: Lexicon | None = None

    def __setattr__(self, name: str, value: object) -> None:
        """Assigning `lexicon`, `lemmas`, `lang` or `model`, also by `set_params`, reloads the lexicon on next use."""
        if name in ("lexicon", "lemmas", "lang", "model"):
            self._loaded_lexicon = self._caseless_lexicon = None
        super().__setattr__(name, value)

    def __call__(self, text: str) -> list[str]:
        """Return the tokens of `text`."""
        encoded_text = check_string("text", text).encode(errors="replace")
        lexicon = self._get_lexicon()
        if lexicon._match_settings.normalizer.by == "form" and text.islower():
            lexicon = self._get_caseless_lexicon()
        matcher = lexicon._get_matcher(check_match_options(self.threshold, self.category, self.min_probability))
        result = matcher.search_bytes(encoded_text)
        tokens = list(map(result.forms.__getitem__, (result.packed_tokens >> ID_SHIFT).tolist()))
        is_kept = (result.tokens.flags >> KIND_SHIFT == WORD).tolist()
        for row, label in zip(result.matches.tolist(), matcher.labeler.list_labels(result), strict=True):
            for token in list_fixed_tokens(row[FIRST], row[STOP], row[GAP_MASK]):
                is_kept[token] = False
            tokens[row[FIRST]], is_kept[row[FIRST]] = label[0], True
        return list(filter(None, compress(tokens, is_kept)))

    def __sklearn_clone__(self) -> Self:
        """Nothing is fitted, so clones share the lexicon and its index."""
        self._get_lexicon()
        clone = object.__new__(type(self))
        clone.__dict__.update(vars(self))
        return clone

    def __getstate__(self) -> dict[str, Any]:
        """Return the attributes as plain data and `Lexicon` objects, which pickle as plain data."""
        return {name: value for name, value in vars(self).items() if name != "_caseless_lexicon"} | {
            "_loaded_lexicon": self._get_lexicon(),
            "lexicon": self._get_plain_source(),
            "threshold": check_optional_number("threshold", self.threshold),
            "lemmas": check_boolean("lemmas", self.lemmas),
            "min_probability": check_optional_number("min_probability", self.min_probability),
            "model": None if self.model is None else os.fspath(self.model),
        }

    def _get_lexicon(self) -> Lexicon:
        if self._loaded_lexicon is None:
            self._loaded_lexicon = load(self.lexicon, lemmas=self.lemmas, lang=self.lang, model=self.model)
        return self._loaded_lexicon

    def _get_caseless_lexicon(self) -> Lexicon:
        if self._caseless_lexicon is None:
            lexicon = self._get_lexicon()
            match_settings = lexicon._match_settings._replace(normalizer=WordNormalizer("case", lexicon.lang))
            self._caseless_lexicon = lexicon._copy_with(lexicon._rows, match_settings)
        return self._caseless_lexicon

    def _get_plain_source(self) -> LexiconSource | None:
        """Return an equivalent of the parameter `lexicon` whose pickle refers to no other library."""
        if self.lexicon is None or isinstance(self.lexicon, str | list | tuple | dict):
            return self.lexicon
        if isinstance(self.lexicon, os.PathLike):
            return os.fspath(self.lexicon)
        if (self.lemmas or self.model) and not isinstance(self.lexicon, Iterator):  # loading has exhausted an iterator
            return load(self.lexicon)
        return self._get_lexicon()
