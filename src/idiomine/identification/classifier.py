"""The classifier of occurrences, its file format, and the shipped models."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from idiomine.boosting.ensemble import TreeEnsemble
from idiomine.errors import CorruptFileError, IdiomineError
from idiomine.identification.parameters import Parameters, convert_from_arrays, convert_to_arrays
from idiomine.identification.scorer import Scorer
from idiomine.identification.tree_features import FEATURE_NAMES
from idiomine.io.atomic import write_atomically
from idiomine.runtime.validation import StrPath
lazy from idiomine.io.paths import check_outputs
lazy from idiomine.io.zip_container import get_zip_errors

MODEL_DIRECTORY = Path(__file__).parent / "models"
CLASSIFIER_LANGUAGES = ("en", "de", "es", "bg")  # those with a shipped model of their own
NEUTRAL_MODEL_NAME = "neutral"
FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class OccurrenceClassifier:
    """Gives each occurrence the probability that it is the expression. Implements `classifier_protocol.Classifier`."""

    lang: str | None
    sentence_count: int  # of the training data
    parameters: Parameters
    trees: TreeEnsemble  # for the categories that were annotated in `lang`
    neutral_trees: TreeEnsemble  # for the others

    def create_scorer(self, entries: pl.DataFrame, vocabulary: Mapping[str, int], has_open_patterns: bool) -> Scorer:
        trees = self.trees, self.neutral_trees
        return Scorer(self.parameters, trees, self.lang, entries, vocabulary, has_open_patterns)

    def save(self, path: StrPath) -> None:
        """Write an `.npz` file without pickles. Equal classifiers give equal bytes."""
        check_outputs([path])
        arrays = {
            "format_version": np.array(FORMAT_VERSION),
            "lang": np.array(self.lang or ""),
            "sentence_count": np.array(self.sentence_count),
            **convert_to_arrays(self.parameters),
            **self.trees.to_arrays("trees."),
            **self.neutral_trees.to_arrays("neutral_trees."),
        }
        with write_atomically(Path(path)) as partial_path, partial_path.open("wb") as file:
            np.savez_compressed(file, allow_pickle=False, **arrays)


def read_classifier(path: StrPath) -> OccurrenceClassifier:
    """Read a file that `OccurrenceClassifier.save` wrote."""
    try:
        with Path(path).open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            if (version := int(arrays["format_version"])) != FORMAT_VERSION:
                raise IdiomineError(
                    f"{path} has classifier format {version}, but this release reads format {FORMAT_VERSION}. "
                    "Upgrade idiomine, or train the model again."
                )
            trees, neutral_trees = (TreeEnsemble.from_arrays(arrays, name) for name in ("trees.", "neutral_trees."))
            if not trees.feature_names == neutral_trees.feature_names == FEATURE_NAMES:
                raise ValueError("its trees have unknown features")
            lang, sentence_count = str(arrays["lang"]) or None, int(arrays["sentence_count"])
            return OccurrenceClassifier(lang, sentence_count, convert_from_arrays(arrays), trees, neutral_trees)
    except _list_format_errors() as error:
        raise CorruptFileError(str(path), error) from error


@cache
def load_classifier(lang: str | None) -> OccurrenceClassifier:
    """Return the shipped classifier of `lang`, or else the language-neutral one."""
    name = lang if lang in CLASSIFIER_LANGUAGES else NEUTRAL_MODEL_NAME
    return replace(read_classifier(MODEL_DIRECTORY / f"{name}.npz"), lang=lang)


def _list_format_errors() -> tuple[type[Exception], ...]:
    return KeyError, ValueError, TypeError, EOFError, *get_zip_errors()
