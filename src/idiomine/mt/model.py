"""A trained model and its directory of JSON, Parquet and `.npy` files."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, Self, TypedDict

import numpy as np
import polars as pl

from idiomine.errors import IdiomineError
from idiomine.io.arrays import is_parquet_readable, read_parquet, save_array
from idiomine.io.atomic import write_json
from idiomine.io.checksums import compute_checksums, find_corrupt_file
from idiomine.io.model_directory import check_model_directory, write_model_directory
from idiomine.lexicon import Lexicon, load
from idiomine.mt.decoding.transfer import FEATURES, ModelArrays
from idiomine.mt.models.dictionary import SENSE_CLASS_COUNT, Dictionary
from idiomine.mt.settings import Collapsing
from idiomine.runtime.array_types import Float64Array
from idiomine.runtime.validation import StrPath, check_boolean, check_path
from idiomine.version import __version__

FORMAT_VERSION = 1

_MANIFEST_FILE = "model.json"
_CHECKSUMS_KEY = "checksums"  # in the manifest; release 0.1.0 wrote none
_TRANSLATIONS_FILE = "translations.parquet"
_CASING_FILE = "casing.parquet"
_EXPRESSIONS_FILE = "expressions.parquet"
# The file and stored dtype of each field of `ModelArrays`, in order. A language model's fingerprints need float32.
_ARRAY_FILES: dict[str, type[np.float32 | np.float16]] = {
    "word_model.npy": np.float32,
    "class_model.npy": np.float32,
    "maxent.npy": np.float16,
    "network_inputs.npy": np.float16,
    "network_outputs.npy": np.float16,
    "order.npy": np.float16,
    "composite_maxent.npy": np.float16,
}
_MODEL_FILES = (_MANIFEST_FILE, _TRANSLATIONS_FILE, _CASING_FILE, _EXPRESSIONS_FILE, *_ARRAY_FILES)


class ModelInfo(TypedDict):
    """The training settings of a model, as stored in its `model.json`.

    Attributes:
        pairs: The number of sentence pairs that it was trained on.
        seed: The random seed.
        collapsing: The collapsing mode, or None for a baseline.
        threshold: The highest score of a collapsed expression, or None if there was no limit or no lexicon.
    """

    pairs: int
    seed: int
    collapsing: Collapsing | None
    threshold: float | None


class ModelParameters(NamedTuple):
    dictionary: Dictionary
    arrays: ModelArrays
    weights: Float64Array  # (FEATURES)
    casing: pl.DataFrame


class Model:
    """A trained English to Spanish translation model. `train` and `Model.load` return one.

    Attributes:
        info: The training settings.
        expressions: The expressions that were collapsed in training, with their counts there. None for a baseline.
    """

    def __init__(self, info: ModelInfo, parameters: ModelParameters, expressions: Lexicon | None) -> None:
        self.info = info
        self.expressions = expressions
        self._parameters = parameters
        self._directory: Path | None = None  # where it was last loaded from or saved
        self._source_paths: list[StrPath] = []  # the files whose text it reveals

    @property
    def signature(self) -> str:
        """One line with the version and settings, to cite."""
        settings = [f"{name}:{value}" for name, value in self.info.items() if value is not None]
        return "|".join([f"idiomine:{__version__}", "mt:en-es", *settings, f"expressions:{self._expression_count}"])

    def save(self, directory: StrPath, *, force: bool = False) -> None:
        """Write the model to a directory, atomically.

        Most weights are stored in half precision, so a loaded model can choose differently between near ties.

        Args:
            directory: A directory that is new or empty.
            force: Replace a model in `directory`. Other files are never replaced.

        Raises:
            IdiomineError: If `directory` contains other files, contains a model and `force` is false, or is a path
                that a run reserves.
        """
        directory, force = check_path("directory", directory), check_boolean("force", force)
        dictionary, arrays, weights, casing = self._parameters
        manifest = {
            "format": FORMAT_VERSION,
            "signature": self.signature,
            **self.info,
            "expressions": self._expression_count,
            "weights": dict(zip(FEATURES, weights.tolist(), strict=True)),
        }
        with write_model_directory(directory, _MODEL_FILES, force, self._source_paths) as partial_directory:
            dictionary.count_table.write_parquet(partial_directory / _TRANSLATIONS_FILE)
            casing.write_parquet(partial_directory / _CASING_FILE)
            for (file_name, dtype), array in zip(_ARRAY_FILES.items(), arrays, strict=True):
                save_array(partial_directory / file_name, array.astype(dtype, copy=False))
            if self.expressions:
                self.expressions.export(partial_directory / _EXPRESSIONS_FILE)
            checksums = compute_checksums(partial_directory, partial_directory.iterdir())
            write_json(partial_directory / _MANIFEST_FILE, manifest | {_CHECKSUMS_KEY: checksums})
        self._directory = directory.resolve()

    @classmethod
    def load(cls, directory: StrPath) -> Self:
        """Read a model.

        Args:
            directory: A directory written by `train` or `Model.save`.

        Returns:
            The model.

        Raises:
            IdiomineError: If `directory` is not a model, is corrupt, or has another format version.

        Example:
            >>> idiomine.mt.train("train.en", "train.es", lexicon="none").save("baseline")
            >>> model = idiomine.mt.Model.load("baseline")
            >>> model.info["seed"], model.expressions
            (0, None)
        """
        directory = check_path("directory", directory)
        if not any((directory / name).is_file() for name in _MODEL_FILES):
            raise IdiomineError(f"{directory} is not a translation model. Make one with: idiomine mt train")
        try:
            manifest = json.loads((directory / _MANIFEST_FILE).read_bytes())
            if (version := manifest["format"]) != FORMAT_VERSION:
                raise IdiomineError(
                    f"{directory} has format {version}, but this version reads format {FORMAT_VERSION}. Train it again."
                )
            if corrupt_path := find_corrupt_file(directory, manifest.get(_CHECKSUMS_KEY, {})):
                raise ValueError(f"{corrupt_path.name} is missing, truncated or altered")
            weights = np.array([manifest["weights"][name] for name in FEATURES], np.float64)
            arrays = ModelArrays(
                *(np.ascontiguousarray(np.load(directory / file_name), np.float32) for file_name in _ARRAY_FILES)
            )
            _validate_arrays(arrays, weights)
            info = ModelInfo(
                pairs=manifest["pairs"],
                seed=manifest["seed"],
                collapsing=manifest["collapsing"],
                threshold=manifest["threshold"],
            )
            for path in (directory / _EXPRESSIONS_FILE, directory / _TRANSLATIONS_FILE, directory / _CASING_FILE):
                if (path.name != _EXPRESSIONS_FILE or manifest["expressions"]) and not is_parquet_readable(path):
                    raise ValueError(f"{path.name} is missing, truncated or altered")
            expressions = load(directory / _EXPRESSIONS_FILE) if manifest["expressions"] else None
            dictionary = Dictionary(read_parquet(directory / _TRANSLATIONS_FILE))
            casing = read_parquet(directory / _CASING_FILE)
        except (
            OSError,
            EOFError,
            RecursionError,
            ValueError,
            KeyError,
            TypeError,
            AttributeError,
            pl.exceptions.PolarsError,
        ) as error:
            raise IdiomineError(f"{directory} is corrupt ({error}). Copy or train it again.") from error
        model = cls(info, ModelParameters(dictionary, arrays, weights, casing), expressions)
        model._directory = directory.resolve()
        model._source_paths = [*model._directory.iterdir()]
        return model

    @property
    def _expression_count(self) -> int:
        return len(self.expressions or ())

    def __repr__(self) -> str:
        return f"<Model {self.signature}>"


def check_model_output(directory: Path, force: bool, inputs: Iterable[StrPath | None] = ()) -> None:
    """Raise an error unless `directory` is new, empty or, with `force`, contains only a model and none of `inputs`."""
    check_model_directory(directory, _MODEL_FILES, force, inputs)


def _validate_arrays(arrays: ModelArrays, weights: Float64Array) -> None:
    """Check the shapes that the kernels assume, as they check no bounds. A hash table needs an empty row."""
    input_vectors, output_vectors = arrays.network_input_vectors, arrays.network_output_vectors
    language_models = arrays.word_language_model, arrays.class_language_model
    maxent_tables = arrays.maxent_weights, arrays.composite_maxent_weights
    if not (
        all(table.ndim == 2 and table.shape[1] == 3 and not table[:, 0].all() for table in language_models)
        and input_vectors.ndim == 2 == output_vectors.ndim
        and input_vectors.shape[1] == output_vectors.shape[1]
        and all(table.ndim == 1 and len(table) > SENSE_CLASS_COUNT for table in maxent_tables)
        and arrays.ordering_weights.ndim == 1
        and all(array.size and np.isfinite(array).all() for array in (*arrays, weights))
    ):
        raise ValueError("an array has the wrong shape or a non-finite value")
