"""The stored results of a finished run, opened on demand."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from idiomine.errors import IdiomineError
from idiomine.io import run_directory
from idiomine.io.atomic import read_json_object
from idiomine.io.checksums import find_corrupt_file, get_recorded_size
from idiomine.io.file_version import FileVersion, read_file_version
from idiomine.io.run_directory import (
    CHECKSUMS_KEY,
    LEXICON_FILE,
    MANIFEST_FILE,
    STEP_MANIFEST_FILE,
    TAGGER_FILE,
    CorruptRunError,
)
from idiomine.methods.registry import get_method
lazy from idiomine.corpus.encoded import CachedCorpus
lazy from idiomine.corpus.tagged import TaggedCorpus
lazy from idiomine.corpus.word_types import WordTypes
lazy from idiomine.counting.ngrams import Ngrams
lazy from idiomine.counting.occurrences import CorpusSearcher
lazy from idiomine.methods.interface import Scorer
lazy from idiomine.runs import format_1

# The names of the counting steps and of the directories inside them. They are part of the file format.
CORPUS_STEP = "corpus"
FORMAT_1_CORPUS_STEP = "format-1-corpus"  # in an upgraded run: the source of its CORPUS_STEP
WORD_TYPES_STEP = "words"
WORD_TYPES_DIRECTORY = "words"
TAGS_STEP = "tags"  # replaces WORD_TYPES_STEP in the fast method
NGRAM_STEP_TEMPLATE = "{length}-grams"
NGRAM_COUNTS_DIRECTORY = "tally"
PROPOSALS_STEP = "proposals"
TRIE_DIRECTORY = "trie"
CANDIDATES_STEP = "candidates"
CANDIDATES_DIRECTORY = "ranked"

# In a larger step, queries compare the files by size, and by checksum only if they are newer than its manifest.
_MAX_HASHED_STEP_BYTES = 1 << 30


class StoredArtifacts:
    """Implements `RunArtifacts` for the run directory `path`. Each step is verified on first use."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._file_versions: dict[Path, FileVersion | None] = {}
        self._verified_steps: set[str] = set()
        self._track_files([path / MANIFEST_FILE, path / LEXICON_FILE])
        self.info = run_directory.read_manifest(path)
        if not run_directory.is_finished(self.info):
            raise IdiomineError(f"{path} is not finished. Run the same `idiomine mine` again to resume it.")
        if "steps" not in self.info:
            raise IdiomineError(f"{path} is a list without its corpus. Give a directory that `idiomine mine` wrote.")
        self.method = get_method(self.info["method"])

    @cached_property
    def corpus(self) -> CachedCorpus:
        return CachedCorpus(self.get_step_directory(CORPUS_STEP))

    @cached_property
    def tagged(self) -> TaggedCorpus | None:
        """None for a method that counts word forms."""
        if not self.method.create_word_type_settings(self.info["lang"]).lemmas:
            return None
        return TaggedCorpus(self.corpus, self.get_step_directory(TAGS_STEP))

    @cached_property
    def words(self) -> WordTypes:
        if self.tagged:
            return self.tagged.words
        return WordTypes(self.corpus, self.get_step_directory(WORD_TYPES_STEP) / WORD_TYPES_DIRECTORY)

    @cached_property
    def searcher(self) -> CorpusSearcher:
        return CorpusSearcher(self.words, self.tagged)

    @property
    def tagger_path(self) -> Path | None:
        """The user's tagger, if the run was mined with one."""
        return self.path / TAGGER_FILE if TAGGER_FILE in self.info.get("checksums", {}) else None

    @property
    def trie_directory(self) -> Path:
        return self.get_step_directory(PROPOSALS_STEP) / TRIE_DIRECTORY

    @cached_property
    def ngrams(self) -> Ngrams:
        step_names = (NGRAM_STEP_TEMPLATE.format(length=length) for length in range(2, self.info["max_length"] + 1))
        return Ngrams(self.words, tuple(self.get_step_directory(name) / NGRAM_COUNTS_DIRECTORY for name in step_names))

    @cached_property
    def scorer(self) -> Scorer:
        _ = self.lexicon_path  # a scorer may read it
        return self.method.open_scorer(self)

    @cached_property
    def lexicon_path(self) -> Path:
        run_directory.read_current_lexicon(self.path, self.info)
        return self.path / LEXICON_FILE

    def is_stale(self) -> bool:
        """Whether a file has changed since it was verified. Reading a truncated memory-mapped file would crash."""
        return any(read_file_version(path) != version for path, version in self._file_versions.copy().items())

    def get_step_directory(self, step_name: str) -> Path:
        step_directory = run_directory.get_step_directory(self.path, self.info, step_name)
        if step_name not in self._verified_steps:
            if self.info["format"] == 1:
                self._verify_format_1_step(step_name, step_directory)
            else:
                self._verify_step(step_directory)
            self._verified_steps.add(step_name)
        return step_directory

    def _verify_step(self, step_directory: Path) -> None:
        manifest_path = step_directory / STEP_MANIFEST_FILE
        manifest_name = manifest_path.relative_to(self.path).as_posix()
        if (manifest_checksum := self.info.get("checksums", {}).get(manifest_name)) is None:
            raise CorruptRunError(self.path, self.path / MANIFEST_FILE)
        if find_corrupt_file(self.path, {manifest_name: manifest_checksum}):
            raise CorruptRunError(self.path, manifest_path)
        checksums = read_json_object(manifest_path)[CHECKSUMS_KEY]
        self._track_files(step_directory / name for name in (STEP_MANIFEST_FILE, *checksums))
        is_large = sum(map(get_recorded_size, checksums.values())) > _MAX_HASHED_STEP_BYTES
        if path := find_corrupt_file(step_directory, checksums, manifest_path.stat().st_mtime_ns if is_large else None):
            raise CorruptRunError(self.path, path)

    def _verify_format_1_step(self, step_name: str, step_directory: Path) -> None:
        if path := format_1.find_corrupt_path(step_name, step_directory):
            raise CorruptRunError(self.path, path)
        self._track_files(format_1.list_step_files(step_name, step_directory))

    def _track_files(self, paths: Iterable[Path]) -> None:
        self._file_versions.update({path: read_file_version(path) for path in paths})
