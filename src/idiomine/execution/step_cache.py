"""The cache of a run's steps. A step's directory name hashes its settings and inputs, so no stale step is reused."""

import errno
import os
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from idiomine.errors import IdiomineError
from idiomine.execution.memory import MemoryLimitError
from idiomine.execution.task_records import remove_corrupt_results, remove_task_records
from idiomine.io.atomic import PARTIAL_PREFIX, read_json_object, write_json
from idiomine.io.checksums import compute_checksum, compute_checksums, find_corrupt_file, walk_files
from idiomine.io.permissions import PRIVATE_DIRECTORY_MODE
from idiomine.io.run_directory import (
    CHECKSUMS_KEY,
    LEXICON_FILE,
    LOCK_FILE,
    MANIFEST_FILE,
    PENDING_FILE,
    SCRATCH_DIRECTORY,
    SPOOL_DIRECTORY,
    STEP_MANIFEST_FILE,
    STEPS_DIRECTORY,
    TAGGER_FILE,
    CorruptRunError,
    is_run_directory,
    read_manifest,
    write_manifest,
)
from idiomine.io.temporary import remove_on_exit, remove_path
from idiomine.runtime.hashing import hash_json
from idiomine.runtime.progress import logger
from idiomine.version import __version__

_DEPENDENCIES_KEY = "dependencies"  # in a step's manifest: the checksum of the manifest of each step that it read
_PENDING_STEP_FILE = ".pending.json"  # the manifest of an incomplete step, without checksums
_DISK_FULL_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class StepCache:
    """The steps stored in the run directory `directory`."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.is_claimed = False
        self._directory_names: dict[str, str] = {}  # of the steps requested so far, by step name

    def get_or_build(self, name: str, settings: Mapping[str, object], build: Callable[[Path], object]) -> Path:
        """Return the directory of a complete step, calling `build(directory)` first if it is incomplete or corrupt.

        `settings` must include the directories of the steps that it reads. If one of those has been rebuilt with
        another result, as training on several threads gives, this step is rebuilt too.
        """
        step_manifest = {key: value.name if isinstance(value, Path) else value for key, value in settings.items()}
        step_manifest["version"] = __version__
        step_directory = self.directory / STEPS_DIRECTORY / f"{name}-{hash_json(step_manifest)}"
        step_manifest[_DEPENDENCIES_KEY] = {
            path.name: compute_checksum(path / STEP_MANIFEST_FILE)
            for path in settings.values()
            if isinstance(path, Path) and (path / STEP_MANIFEST_FILE).exists()
        }
        if not _is_step_reusable(step_directory, step_manifest):
            _prepare_step_directory(step_directory, step_manifest)
            build(step_directory)
            result_paths = (path for path in step_directory.glob("[!.]*") if path.name != SCRATCH_DIRECTORY)
            checksums = compute_checksums(step_directory, (file for path in result_paths for file in walk_files(path)))
            write_json(step_directory / STEP_MANIFEST_FILE, step_manifest | {CHECKSUMS_KEY: checksums})
        remove_path(step_directory / _PENDING_STEP_FILE)
        remove_path(step_directory / SCRATCH_DIRECTORY)
        remove_task_records(step_directory)
        self._directory_names[name] = step_directory.name
        return step_directory

    def keep_step(self, name: str, step_directory: Path) -> None:
        """Make an existing step part of the run that is published next."""
        self._directory_names[name] = step_directory.name

    def get_step_of(self, path: Path) -> Path:
        """Return the directory of the step that contains `path`."""
        steps_directory = self.directory / STEPS_DIRECTORY
        return steps_directory / path.relative_to(steps_directory).parts[0]

    def claim_directory(self, input_fingerprint: str, force: bool) -> None:
        """Reserve the directory for these inputs. Without `force`, a run of other inputs is an error."""
        stored_fingerprints = _read_input_fingerprints(self.directory)
        if stored_fingerprints and input_fingerprint not in stored_fingerprints and not force:
            raise IdiomineError(
                f"{self.directory} contains a run of other inputs, or its input files have changed. "
                "Set `out` to another directory, or replace the run with `force=True`."
            )
        write_json(self.directory / PENDING_FILE, {"inputs": input_fingerprint})
        self.is_claimed = True

    def publish_run(self, manifest_fields: Mapping[str, object]) -> None:
        """Write the finished run's manifest, then delete the steps that it no longer uses."""
        paths = [
            self.directory / STEPS_DIRECTORY / name / STEP_MANIFEST_FILE for name in self._directory_names.values()
        ]
        checksums = compute_checksums(
            self.directory, [*paths, *self.directory.glob(LEXICON_FILE), *self.directory.glob(TAGGER_FILE)]
        )
        write_manifest(self.directory, {**manifest_fields, "steps": self._directory_names, CHECKSUMS_KEY: checksums})
        remove_path(self.directory / PENDING_FILE)
        self.remove_other_steps(self._directory_names.values())

    def remove_other_steps(self, directory_names: Collection[str]) -> None:
        _remove_partial_files(self.directory)
        for step_directory in (self.directory / STEPS_DIRECTORY).iterdir():
            if step_directory.name not in directory_names:
                _remove_step(step_directory)


@contextmanager
def open_step_cache(directory: Path, waits: bool = False) -> Iterator[StepCache]:
    """Lock a run directory for writing. A directory that is neither empty nor a run is rejected unmodified.

    If another process has the lock, this is an error unless `waits` is True.
    """
    _check_run_directory(directory)
    directory.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(directory / LOCK_FILE).acquire(timeout=0)
    except Timeout as error:
        if not waits:
            raise IdiomineError(
                f"another idiomine process is mining into {directory}. Wait for it, or set `out` to another directory."
            ) from error
        logger.warning("Waiting for another idiomine process that is mining into %s.", directory)
        lock = FileLock(directory / LOCK_FILE).acquire()
    with lock, remove_on_exit(directory / SPOOL_DIRECTORY) as spool_directory:
        _remove_partial_files(directory)
        remove_path(spool_directory)
        cache = StepCache(directory)
        try:
            if not is_run_directory(directory):
                write_manifest(directory, {})
            spool_directory.mkdir(PRIVATE_DIRECTORY_MODE)
            yield cache
        except Exception as error:
            if _is_disk_full(error):
                raise IdiomineError(
                    f"there is no space left on the disk for {directory}. Free some, and run again to resume."
                ) from error
            # Rejected inputs release their claim, so that corrected inputs need no `force`.
            if cache.is_claimed and isinstance(error, IdiomineError) and not isinstance(error, MemoryLimitError):
                remove_path(directory / PENDING_FILE)
            raise


def _check_run_directory(directory: Path) -> None:
    if not directory.exists() or _is_empty_directory(directory):
        return
    if not is_run_directory(directory):
        raise IdiomineError(f"{directory} exists and is not a run. Set `out` to a new or empty directory.")
    with suppress(CorruptRunError):
        read_manifest(directory)  # rejects a newer format


def _read_input_fingerprints(directory: Path) -> set[str]:
    """Return the fingerprints of the finished and the interrupted run. Steps stand in for a corrupt manifest."""
    manifest, pending = (read_json_object(directory / name) for name in (MANIFEST_FILE, PENDING_FILE))
    records = [manifest, pending]
    if not manifest or (not pending and (directory / PENDING_FILE).exists()):
        for name in (STEP_MANIFEST_FILE, _PENDING_STEP_FILE):
            records += map(read_json_object, directory.glob(f"{STEPS_DIRECTORY}/*/{name}"))
    return {record["inputs"] for record in records if isinstance(record.get("inputs"), str)}


def _is_step_reusable(step_directory: Path, step_manifest: Mapping[str, object]) -> bool:
    stored_manifest = read_json_object(step_directory / STEP_MANIFEST_FILE)
    checksums = stored_manifest.pop(CHECKSUMS_KEY, None)
    if checksums is None or hash_json(stored_manifest) != hash_json(step_manifest):
        return False
    if corrupt_path := find_corrupt_file(step_directory, checksums):
        logger.warning("%s is corrupt or missing, so its step is rebuilt.", corrupt_path)
    return corrupt_path is None


def _prepare_step_directory(step_directory: Path, step_manifest: Mapping[str, object]) -> None:
    """Keep the intact task results of an interrupted build from the same dependencies, and delete anything else."""
    pending_manifest = read_json_object(step_directory / _PENDING_STEP_FILE)
    if hash_json(pending_manifest) == hash_json(step_manifest) and not (step_directory / STEP_MANIFEST_FILE).exists():
        remove_corrupt_results(step_directory)
        return
    if step_directory.exists():
        _remove_step(step_directory)
    write_json(step_directory / _PENDING_STEP_FILE, step_manifest)


def _is_empty_directory(directory: Path) -> bool:
    return directory.is_dir() and all(path.name.startswith((LOCK_FILE, PARTIAL_PREFIX)) for path in directory.iterdir())


def _is_disk_full(error: Exception) -> bool:
    """Polars gives the errno only in its message."""
    return any(
        getattr(error, "errno", None) == code or f"(os error {code})" in str(error) for code in _DISK_FULL_ERRNOS
    )


def _remove_partial_files(directory: Path) -> None:
    """Delete the incomplete outputs of killed tasks. In reverse order, each task's marker goes before its files."""
    for partial_path in sorted(directory.rglob(f"{PARTIAL_PREFIX}*"), reverse=True):
        with suppress(OSError):  # a cluster task may still be writing there
            remove_path(partial_path)


def _remove_step(step_directory: Path) -> None:
    """Rename first: under its original name, a partly deleted step would be reused."""
    remove_path(step_directory.rename(step_directory.with_name(f"{PARTIAL_PREFIX}{os.urandom(4).hex()}")))
