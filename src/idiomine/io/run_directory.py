"""The layout of a run directory: its file names, format version and manifest. No other module spells these names."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Literal, NotRequired, TypedDict, cast

from idiomine.errors import IdiomineError
from idiomine.io.atomic import read_json_object, write_json
from idiomine.io.checksums import Checksums, compute_content_checksum
lazy from idiomine.io.arrays import is_parquet_readable

FORMAT_VERSION = 2
GENERATOR = "idiomine"

MANIFEST_FILE = "run.json"
LEXICON_FILE = "lexicon.parquet"
LEGACY_LEXICON_FILE = "legacy-lexicon.parquet"  # an export of the lexicon that a legacy run had before its upgrade
PREVIOUS_LEXICON_FILE = ".previous-lexicon.parquet"  # exists only while a new lexicon is being published
TAGGER_FILE = "tagger.npz"  # a copy of the user's part-of-speech tagger, also in a model's directory
MARKS_FILE = "marks.tsv"
MARKS_HISTORY_FILE = "marks-history.jsonl"
DOCUMENTS_DIRECTORY = "review-documents"  # the texts that were opened in the web UI
PENDING_FILE = "pending.json"  # the input fingerprint of an interrupted run
LOCK_FILE = ".lock"
MARKS_LOCK_FILE = ".marks.lock"
STEPS_DIRECTORY = "steps"
SPOOL_DIRECTORY = "spool"  # copies of inputs that can be read only once

# In the directory of each step.
STEP_MANIFEST_FILE = "step.json"
SCRATCH_DIRECTORY = "scratch"  # removed when the step is complete
CHECKSUMS_KEY = "checksums"  # in the manifests of a run and of a step, from format 2 on

RESERVED_NAMES = frozenset(
    [
        MANIFEST_FILE,
        LEXICON_FILE,
        LEGACY_LEXICON_FILE,
        PREVIOUS_LEXICON_FILE,
        TAGGER_FILE,
        MARKS_FILE,
        MARKS_HISTORY_FILE,
        DOCUMENTS_DIRECTORY,
        PENDING_FILE,
        LOCK_FILE,
        MARKS_LOCK_FILE,
        STEPS_DIRECTORY,
        SPOOL_DIRECTORY,
    ]
)

_HASH_PATTERN = "[0-9a-f]{12}"
_STEP_DIRECTORY_NAME = re.compile(f"(corpus|words|tags|[2-5]-grams|candidates)-{_HASH_PATTERN}")
_FORMAT_1_KEYS = frozenset(["format", "lang", "method", "threshold"])  # of a finished run or a built-in list
_FORMAT_1_UNFINISHED_MANIFEST = b'{\n  "format": 1\n}\n'
_FINISHED_RUN_KEYS = _FORMAT_1_KEYS | {"signature", "min_count", "max_length", "inputs", "words", "steps"}
_FORMAT_1_LEXICON_STEPS = ("list", "paper")
_MAX_MANIFEST_BYTES = 1 << 20


class CorruptRunError(IdiomineError):
    """A file of the run `directory` is missing or differs from what was written."""

    def __init__(self, directory: Path, path: Path) -> None:
        super().__init__(directory, path, "has been truncated or altered" if path.exists() else "is missing")

    def __str__(self) -> str:
        directory, path, reason = self.args
        return (
            f"the run {directory} is corrupt: {path.relative_to(directory)} {reason}. "
            "Run the same `idiomine mine` again to repair it. Its marks are kept."
        )

    def __reduce__(self) -> tuple[object, ...]:
        return CorruptRunError, self.args[:2]


class RunInfo(TypedDict):
    """The contents of a finished run's `run.json`.

    Attributes:
        format: The version of the run's file format.
        generator: "idiomine", from format 2 on.
        signature: One line with the version, settings and corpus, to cite.
        method: The scoring method.
        lang: The language code, or None if it was neither given nor detected.
        measure: The association measure that ranked the candidates.
        min_count: The minimum count of a candidate.
        max_length: The maximum number of words in a candidate.
        top: The number or percentage of candidates kept.
        seed: The random seed.
        keep_duplicates: From format 2 on, whether repeated text was counted every time.
        inputs: The fingerprint of the input files and reading options.
        words: The number of words in the corpus.
        documents: The number of documents in the corpus.
        duplicates: From format 2 on, the numbers of `documents`, `paragraphs` and `words` dropped as duplicates.
        threshold: The default threshold of the run's lexicon.
        discarded: With the paper's method, the share of candidates that fitted no batch.
        steps: The directory name of each step.
        checksums: From format 2 on, the size and checksum of the lexicon and of each step's manifest.
    """

    format: int
    generator: NotRequired[str]
    signature: str
    method: Literal["fast", "paper"]
    lang: str | None
    measure: str
    min_count: int
    max_length: int
    top: int | str
    seed: int
    keep_duplicates: NotRequired[bool]
    inputs: str
    words: int
    documents: int
    duplicates: NotRequired[dict[str, int]]
    threshold: float
    discarded: NotRequired[float]
    steps: dict[str, str]
    checksums: NotRequired[Checksums]


def is_run_directory(directory: Path) -> bool:
    """Whether `directory` holds a run, finished or not, or a built-in list. Its manifest may be corrupt or missing."""
    return _has_run_manifest(directory) or _has_steps(directory) or _has_pending_claim(directory)


def is_finished(manifest: RunInfo) -> bool:
    return "signature" in manifest


def is_legacy_run(manifest: RunInfo) -> bool:
    """Whether this is a finished run of the fast method without parts of speech, which queries must upgrade."""
    return manifest.get("method") == "fast" and "steps" in manifest and "tags" not in manifest["steps"]


def read_manifest(directory: Path) -> RunInfo:
    """Read `run.json`. An unfinished run's has no `signature`, and a built-in list's has no `steps`."""
    manifest = read_json_object(directory / MANIFEST_FILE)
    if not is_run_directory(directory):
        raise IdiomineError(f"{directory} is not a run. Make one with: idiomine mine INPUT -o RUN")
    if isinstance(version := manifest.get("format"), int) and version > FORMAT_VERSION:
        raise IdiomineError(f"{directory} has format {version}, which needs a newer idiomine. Upgrade it.")
    if not isinstance(version, int) or ("inputs" in manifest and not manifest.keys() >= _FINISHED_RUN_KEYS):
        raise CorruptRunError(directory, directory / MANIFEST_FILE)
    return cast(RunInfo, manifest)


def read_lexicon_bytes(directory: Path, manifest: RunInfo) -> bytes:
    """Return the verified contents of the lexicon that `manifest` describes, even if a new one is half published."""
    return read_previous_lexicon(directory, manifest) or read_current_lexicon(directory, manifest)


def read_current_lexicon(directory: Path, manifest: RunInfo) -> bytes:
    """Return the verified contents of LEXICON_FILE."""
    path = directory / LEXICON_FILE
    if not path.is_file():
        if is_finished(manifest):
            raise CorruptRunError(directory, path)
        raise IdiomineError(f"{directory} is not a finished run. Run the same `idiomine mine` again to resume it.")
    if not _is_lexicon_intact(directory, manifest, content := path.read_bytes()):
        raise CorruptRunError(directory, path)
    return content


def read_previous_lexicon(directory: Path, manifest: RunInfo) -> bytes | None:
    """Return the contents of PREVIOUS_LEXICON_FILE if it exists and `manifest` still describes it."""
    with suppress(FileNotFoundError):
        content = (directory / PREVIOUS_LEXICON_FILE).read_bytes()
        if is_finished(manifest) and _is_lexicon_intact(directory, manifest, content):
            return content
    return None


def write_manifest(directory: Path, fields: dict[str, object]) -> None:
    write_json(directory / MANIFEST_FILE, {"format": FORMAT_VERSION, "generator": GENERATOR, **fields})


def get_step_directory(directory: Path, manifest: RunInfo, step_name: str) -> Path:
    if step_name not in manifest["steps"]:
        raise CorruptRunError(directory, directory / MANIFEST_FILE)
    return directory / STEPS_DIRECTORY / Path(manifest["steps"][step_name]).name


def _is_lexicon_intact(directory: Path, manifest: RunInfo, content: bytes) -> bool:
    if "checksums" in manifest:
        return compute_content_checksum(content) == manifest["checksums"].get(LEXICON_FILE)
    return "steps" not in manifest or _is_format_1_lexicon_intact(directory, manifest, content)


def _is_format_1_lexicon_intact(directory: Path, manifest: RunInfo, content: bytes) -> bool:
    """Format 1 has no checksums, but the step that built the lexicon holds a copy of it."""
    for step_name in manifest["steps"].keys() & _FORMAT_1_LEXICON_STEPS:
        copy_path = get_step_directory(directory, manifest, step_name) / "list" / LEXICON_FILE
        if copy_path.is_file() and copy_path.read_bytes() == content:
            return True
        if is_parquet_readable(copy_path):
            return False
    return is_parquet_readable(directory / LEXICON_FILE)


def _has_run_manifest(directory: Path) -> bool:
    """Whether `run.json` is idiomine's. Other tools use the same file name."""
    if os.path.isfile(directory / MANIFEST_FILE):
        with suppress(OSError, ValueError, RecursionError), (directory / MANIFEST_FILE).open("rb") as file:
            content = file.read(_MAX_MANIFEST_BYTES)
            if content == _FORMAT_1_UNFINISHED_MANIFEST:
                return os.path.exists(directory / LOCK_FILE)
            if isinstance(manifest := json.loads(content), dict):
                return manifest.get("generator") == GENERATOR or manifest.keys() >= _FORMAT_1_KEYS
    return False


def _has_steps(directory: Path) -> bool:
    with suppress(OSError, ValueError):
        return any(map(_STEP_DIRECTORY_NAME.fullmatch, os.listdir(directory / STEPS_DIRECTORY)))
    return False


def _has_pending_claim(directory: Path) -> bool:
    """Whether mining was interrupted here, possibly before its first step."""
    with suppress(OSError):
        if os.path.exists(directory / LOCK_FILE):
            return bool(re.fullmatch(_HASH_PATTERN, str(read_json_object(directory / PENDING_FILE).get("inputs"))))
    return False
