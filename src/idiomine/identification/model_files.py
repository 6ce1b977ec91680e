"""The model directory that `train` writes: its file names, format version and manifest."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple
lazy import zipfile
lazy import zlib

from idiomine.errors import IdiomineError
from idiomine.io.atomic import read_json_object, write_json
from idiomine.io.checksums import compute_checksum, compute_checksums
from idiomine.io.model_directory import check_model_directory, write_model_directory
from idiomine.io.run_directory import TAGGER_FILE
from idiomine.runtime.validation import StrPath, check_path
from idiomine.version import __version__
lazy from idiomine.identification.classifier import OccurrenceClassifier, read_classifier
lazy from idiomine.pos.tagger import PosTagger, read_tagger

FORMAT_VERSION = 1
MODEL_KIND = "identification"  # a translation model has a model.json too

MANIFEST_FILE = "model.json"
CLASSIFIER_FILE = "classifier.npz"
EXPRESSIONS_FILE = "expressions.txt"

_DATA_FILES = (TAGGER_FILE, CLASSIFIER_FILE, EXPRESSIONS_FILE)
_MODEL_FILES = (MANIFEST_FILE, *_DATA_FILES)


class Model(NamedTuple):
    """A model directory that has been verified and read. It has a tagger, a classifier, or both."""

    directory: Path
    lang: str
    tagger: PosTagger | None  # replaces the shipped tagger; its file is `directory / TAGGER_FILE`
    classifier: OccurrenceClassifier | None
    metadata: dict[str, Any]  # the contents of model.json

    def check_language(self, lang: str | None, subject: str) -> None:
        """Raise an error if `lang`, the language of `subject` (such as "the lexicon"), is known and is another."""
        if lang is not None and lang != self.lang:
            raise IdiomineError(
                f"the model {self.directory} is for the language {self.lang}, but {subject} is {lang}. "
                "Check `model` and `lang`."
            )

    def read_expressions(self) -> list[str]:
        """Return the distinct expressions of the classifier's training data, as they were written there."""
        if EXPRESSIONS_FILE not in self.metadata["checksums"]:
            return []
        return (self.directory / EXPRESSIONS_FILE).read_text("utf-8", "replace").splitlines()


def load_model(path: StrPath, lang: str | None = None) -> Model:
    """Read the model directory `path`. If `lang` is given, the model must be for that language."""
    directory = check_path("model", path)
    manifest = _read_manifest(directory)
    for name, checksum in manifest["checksums"].items():
        if not (directory / name).is_file():
            raise _create_corruption_error(directory, f"{name} is missing")
        if compute_checksum(directory / name) != checksum:
            raise _create_corruption_error(directory, f"{name} has been truncated or altered")

    def read_member[Member](name: str, read: Callable[[Path], Member]) -> Member | None:
        try:
            return read(directory / name) if name in manifest["checksums"] else None
        except (ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise _create_corruption_error(directory, f"{name} is invalid ({error})") from error

    tagger = read_member(TAGGER_FILE, lambda path: read_tagger(path))
    classifier = read_member(CLASSIFIER_FILE, lambda path: read_classifier(path))
    model = Model(directory, manifest["lang"], tagger, classifier, manifest)
    model.check_language(lang, "`lang`")
    return model


def list_model_files(path: StrPath | None) -> list[Path]:
    """Return the paths that the model directory `path` may have, as inputs for `check_outputs`."""
    return [] if path is None else [check_path("model", path) / name for name in _MODEL_FILES]


def check_model_output(directory: Path, force: bool, inputs: Iterable[StrPath | None] = ()) -> None:
    """Raise an error unless `directory` is new, empty or, with `force`, contains only a model and none of `inputs`."""
    # Other programs use these file names too.
    check_model_directory(directory, _MODEL_FILES if _is_model_directory(directory) else (), force, inputs)


def save_model(
    directory: Path,
    lang: str,
    tagger: PosTagger | None,
    classifier: OccurrenceClassifier | None,
    *,
    expressions: Iterable[str] = (),
    training: Mapping[str, Any] | None = None,
    sources: Iterable[StrPath | None] = (),
    force: bool = False,
) -> dict[str, Any]:
    """Write a model directory atomically, and return its manifest.

    Args:
        directory: A directory that `check_model_output` accepts.
        lang: The language code.
        tagger: The tagger, or None if the model uses the shipped one.
        classifier: The classifier, or None.
        expressions: The expressions of the classifier's training data, each without a line break.
        training: A description of the training data, for the manifest.
        sources: The training files. Only those who can read them can read the model.
        force: Replace a model in `directory`.
    """
    check_model_output(directory, force)
    with write_model_directory(directory, _MODEL_FILES, force, sources) as partial_directory:
        if tagger is not None:
            tagger.save(partial_directory / TAGGER_FILE)
        if classifier is not None:
            classifier.save(partial_directory / CLASSIFIER_FILE)
            lines = "".join(f"{expression}\n" for expression in sorted(set(expressions)))
            (partial_directory / EXPRESSIONS_FILE).write_bytes(lines.encode())
        manifest = {
            "format": FORMAT_VERSION,
            "generator": "idiomine",
            "kind": MODEL_KIND,
            "version": __version__,
            "lang": lang,
            "training": dict(training or {}),
            "checksums": compute_checksums(partial_directory, partial_directory.iterdir()),
        }
        write_json(partial_directory / MANIFEST_FILE, manifest)
    return manifest


def _is_model_directory(directory: Path) -> bool:
    """Whether `train` wrote `directory`. If its manifest is corrupt or missing, the other files decide."""
    if manifest := read_json_object(directory / MANIFEST_FILE):
        return manifest.get("generator") == "idiomine" and manifest.get("kind") == MODEL_KIND
    has_manifest = os.path.isfile(directory / MANIFEST_FILE)
    file_count = sum(os.path.isfile(directory / name) for name in _DATA_FILES)
    return has_manifest + file_count > 1


def _read_manifest(directory: Path) -> dict[str, Any]:
    if not _is_model_directory(directory):
        reason = "is not a model for finding expressions" if os.path.exists(directory) else "does not exist"
        raise IdiomineError(f"{directory} {reason}. `model` must be a directory made by: idiomine train")
    manifest = read_json_object(directory / MANIFEST_FILE)
    version, checksums = manifest.get("format"), manifest.get("checksums")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise IdiomineError(f"the model {directory} has format {version}, which needs a newer idiomine. Upgrade it.")
    if not (
        version == FORMAT_VERSION
        and isinstance(manifest.get("lang"), str)
        and isinstance(checksums, dict)
        and checksums.keys() <= set(_DATA_FILES)
        and checksums.keys() & {TAGGER_FILE, CLASSIFIER_FILE}
    ):
        raise _create_corruption_error(directory, f"{MANIFEST_FILE} is missing or invalid")
    return manifest


def _create_corruption_error(directory: Path, reason: str) -> IdiomineError:
    return IdiomineError(f"the model {directory} is corrupt: {reason}. Copy it again, or train it again.")
