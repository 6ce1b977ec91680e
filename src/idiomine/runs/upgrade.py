"""The upgrade of a legacy run: its steps are rebuilt from the corpus that it holds."""

import errno
import os
from contextlib import suppress
from pathlib import Path

from idiomine.corpus.encoded import Corpus
from idiomine.errors import IdiomineError
from idiomine.execution.executor import open_executor
from idiomine.execution.step_cache import StepCache, open_step_cache
from idiomine.io.run_directory import STEPS_DIRECTORY, RunInfo, is_legacy_run, read_manifest
from idiomine.methods.registry import get_method
from idiomine.methods.settings import MiningSettings
from idiomine.runs.artifacts import CORPUS_STEP, FORMAT_1_CORPUS_STEP, StoredArtifacts
from idiomine.runs.publication import recover_publication
from idiomine.runtime.progress import logger
from idiomine.text.language_codes import normalize_language_code
lazy from idiomine.corpus.shard_partitions import list_shard_partitions
lazy from idiomine.runs.counting_steps import encode_corpus
lazy from idiomine.runs.mining import mine_encoded_corpus

_LEGACY_DEFAULT_MAX_LENGTH = 3
_READ_ONLY_ERRNOS = (errno.EACCES, errno.EPERM, errno.EROFS)


def upgrade_run(path: Path) -> None:
    """Recover from an interrupted publication, and upgrade the run if it is a legacy run."""
    directory = path.absolute()
    if not is_legacy_run(read_manifest(directory)):
        # The query can do without the recovery, so it neither waits for the lock nor needs write access.
        with suppress(IdiomineError, OSError), open_step_cache(directory) as cache:
            recover_publication(cache)
        return
    try:
        if not all(
            os.access(member, os.W_OK) for member in (directory, directory / STEPS_DIRECTORY) if member.exists()
        ):
            raise PermissionError(errno.EACCES, "it is read-only")
        with open_step_cache(directory, waits=True) as cache:
            recover_publication(cache)
            artifacts = StoredArtifacts(directory)
            if is_legacy_run(artifacts.info):  # else another process has upgraded it meanwhile
                _rebuild_steps(cache, artifacts)
    except OSError as error:
        if error.errno not in _READ_ONLY_ERRNOS:
            raise
        raise IdiomineError(
            f"{path} was mined by an earlier release and must be upgraded once for this query, but cannot be written "
            f"({error.strerror}). Query a writable copy of it. The commands list and tag work without an upgrade."
        ) from error


def _rebuild_steps(cache: StepCache, artifacts: StoredArtifacts) -> None:
    manifest, _ = artifacts.info, artifacts.lexicon_path  # a corrupt lexicon could not be kept
    corpus = Corpus(artifacts.get_step_directory(CORPUS_STEP))
    logger.warning(
        f"%s was mined by an earlier release. Rebuilding it once from its {manifest['words']:,} words, which takes as "
        "long as mining them. Its list and its scores will change.",
        artifacts.path,
    )
    with open_executor(None) as executor:
        if manifest["format"] == 1:
            # Patterns must have the tokens that matching has, and release 0.1.0 did not split l'eau or _red.
            cache.keep_step(FORMAT_1_CORPUS_STEP, corpus.directory)
            corpus = encode_corpus(cache, executor, list_shard_partitions(corpus))
        else:
            cache.keep_step(CORPUS_STEP, corpus.directory)
        mine_encoded_corpus(cache, executor, corpus, manifest["inputs"], _convert_settings(manifest))


def _convert_settings(manifest: RunInfo) -> MiningSettings:
    has_default_length = manifest["max_length"] == _LEGACY_DEFAULT_MAX_LENGTH
    return MiningSettings(
        method="fast",
        lang=manifest["lang"] and normalize_language_code(manifest["lang"]),
        measure=manifest["measure"],
        min_count=manifest["min_count"],
        max_length=get_method("fast").default_max_length if has_default_length else manifest["max_length"],
        top=manifest["top"],
        seed=manifest["seed"],
        keep_duplicates=manifest.get("keep_duplicates", True),
    )
