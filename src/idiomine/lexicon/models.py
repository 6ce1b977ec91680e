"""The part-of-speech tagger and the classifier with which a lexicon is searched."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Self

from idiomine.errors import CorruptFileError, IdiomineError
from idiomine.identification.model_files import CLASSIFIER_FILE, Model
from idiomine.io.checksums import compute_content_checksum
from idiomine.io.run_directory import TAGGER_FILE, CorruptRunError, RunInfo
from idiomine.io.temporary import open_temporary_directory
lazy from idiomine.identification.classifier import OccurrenceClassifier, load_classifier, read_classifier
lazy from idiomine.pos.tagger import PosTagger, load_tagger, read_tagger

_MAX_CACHED_MODELS = 4


class LexiconModels(NamedTuple):
    """Plain data, so that a pickle depends on neither the models' files nor their classes."""

    lang: str | None = None  # of patterns and notation, if the lexicon's normalizer has no language
    tagger_file: bytes | None = None  # replaces the shipped tagger
    classifier_file: bytes | None = None  # replaces the shipped classifier
    is_built_in: bool = False
    is_restricted: bool = False

    @property
    def has_open_patterns(self) -> bool:
        """Whether the classifier also proposes expressions that the lexicon lacks."""
        return (self.is_built_in or self.classifier_file is not None) and not self.is_restricted

    def add_model(self, model: Model) -> Self:
        return self._replace(
            lang=model.lang,
            tagger_file=(model.directory / TAGGER_FILE).read_bytes() if model.tagger else self.tagger_file,
            classifier_file=(model.directory / CLASSIFIER_FILE).read_bytes() if model.classifier else None,
        )

    def load_tagger(self, lang: str | None) -> PosTagger:
        return (
            load_tagger(lang) if self.tagger_file is None else _parse_file(read_tagger, self.tagger_file, TAGGER_FILE)
        )

    def load_classifier(self, lang: str | None) -> OccurrenceClassifier:
        if self.classifier_file is None:
            return load_classifier(lang)
        classifier: OccurrenceClassifier = _parse_file(read_classifier, self.classifier_file, CLASSIFIER_FILE)
        return classifier


def read_run_tagger(directory: Path, manifest: RunInfo) -> bytes | None:
    """Return the contents of the run's own tagger file, or None if it has none."""
    path, checksum = directory / TAGGER_FILE, manifest.get("checksums", {}).get(TAGGER_FILE)
    content = path.read_bytes() if path.is_file() else None
    if checksum is not None and (content is None or compute_content_checksum(content) != checksum):
        raise CorruptRunError(directory, path)
    return content


@lru_cache(_MAX_CACHED_MODELS)
def _parse_file[Result](read_file: Callable[[Path], Result], content: bytes, name: str) -> Result:
    with open_temporary_directory() as directory:
        (path := Path(directory, name)).write_bytes(content)
        try:
            return read_file(path)
        except CorruptFileError as error:
            raise IdiomineError(f"the lexicon's {name} is corrupt. Copy its run or model again.") from error
