"""The replacement of a run's lexicon, manifest and marks, such that the run stays readable after an interruption.

The old lexicon is first copied to PREVIOUS_LEXICON_FILE, which readers use for as long as the manifest describes it.
Writing the manifest commits the change. The copy is deleted last, so its existence means that work remains.
"""

import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from idiomine.errors import IdiomineError
from idiomine.execution.step_cache import StepCache
from idiomine.io.atomic import write_atomically
from idiomine.io.permissions import restrict_permissions
from idiomine.io.run_directory import (
    LEGACY_LEXICON_FILE,
    LEXICON_FILE,
    PENDING_FILE,
    PREVIOUS_LEXICON_FILE,
    TAGGER_FILE,
    is_legacy_run,
    read_lexicon_bytes,
    read_manifest,
    read_previous_lexicon,
)
from idiomine.io.temporary import remove_path
from idiomine.runtime.progress import logger
lazy from idiomine.lexicon.lexicon import Lexicon
lazy from idiomine.runs.mark_migration import migrate_marks


def publish_run(
    cache: StepCache, manifest_fields: Mapping[str, object], lexicon_path: Path, tagger_path: Path | None
) -> None:
    """Make the steps of `cache` the finished run, with copies of the files `lexicon_path` and `tagger_path`."""
    _save_old_lexicon(cache.directory)
    for name, source_path in ((LEXICON_FILE, lexicon_path), (TAGGER_FILE, tagger_path)):
        if source_path is None:
            remove_path(cache.directory / name)
        else:
            with write_atomically(cache.directory / name) as partial_path:
                shutil.copyfile(source_path, partial_path)
    cache.publish_run(manifest_fields)
    _finish_publication(cache.directory)


def recover_publication(cache: StepCache) -> None:
    """Roll back a publication that was interrupted before its commit, and finish one that was interrupted after it."""
    directory = cache.directory
    if not (directory / PREVIOUS_LEXICON_FILE).exists():
        return
    manifest = read_manifest(directory)
    if read_previous_lexicon(directory, manifest):
        (directory / PREVIOUS_LEXICON_FILE).replace(directory / LEXICON_FILE)
        return
    if not (directory / PENDING_FILE).exists():  # else the other steps may belong to an interrupted `mine`
        cache.remove_other_steps(manifest["steps"].values())
    _finish_publication(directory)


def _save_old_lexicon(directory: Path) -> None:
    """A new run has no lexicon to save, and neither has a corrupt run that is being repaired."""
    with suppress(IdiomineError):
        manifest = read_manifest(directory)
        content = read_lexicon_bytes(directory, manifest)
        if is_legacy_run(manifest):
            with write_atomically(directory / LEGACY_LEXICON_FILE) as partial_path:
                Lexicon._from_run(directory)._rows.collect().write_parquet(partial_path)
                restrict_permissions(partial_path, [directory / LEXICON_FILE])
            logger.warning("The old list is kept as %s, which works as a lexicon.", directory / LEGACY_LEXICON_FILE)
        with write_atomically(directory / PREVIOUS_LEXICON_FILE) as partial_path:
            partial_path.write_bytes(content)
            restrict_permissions(partial_path, [directory / LEXICON_FILE])


def _finish_publication(directory: Path) -> None:
    previous_path = directory / PREVIOUS_LEXICON_FILE
    try:
        migrate_marks(directory, previous_path if previous_path.exists() else None)
    except IdiomineError as error:
        logger.warning("The marks have not been moved to the new citation forms yet: %s", error)
    else:
        remove_path(previous_path)
