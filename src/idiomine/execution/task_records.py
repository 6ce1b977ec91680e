"""Checksums of task results. Results are not flushed to the disk, so a power failure can truncate a renamed one."""

import json
from pathlib import Path

from idiomine.io.atomic import read_json_object
from idiomine.io.checksums import compute_checksums, find_corrupt_file, walk_files
from idiomine.io.temporary import remove_path

_RECORD_PREFIX = ".task-"


def write_task_record(target: Path) -> None:
    """Store the checksums of the result `target` in a hidden file next to it."""
    record = {"files": compute_checksums(target.parent, walk_files(target))}
    target.with_name(f"{_RECORD_PREFIX}{target.name}").write_text(json.dumps(record), encoding="utf-8")


def remove_corrupt_results(step_directory: Path) -> None:
    """Delete each result that is corrupt or has no record, and all later results, which may be derived from it."""
    record_paths = _list_records(step_directory)
    invalid_paths, recorded_files = [], set[Path]()
    for record_path in record_paths:
        checksums = read_json_object(record_path).get("files")
        if checksums is None or find_corrupt_file(record_path.parent, checksums):
            invalid_paths.append(record_path)
        recorded_files.update(record_path.parent / name for name in checksums or ())
    unrecorded_files = set(walk_files(step_directory)) - recorded_files
    if not (invalid_paths or unrecorded_files):
        return
    first_invalid_time = min(path.stat().st_mtime_ns for path in (*invalid_paths, *unrecorded_files))
    # Latest first: if this is interrupted, the invalid record remains and the deletion is repeated.
    for record_path in sorted(record_paths, key=lambda path: path.stat().st_mtime_ns, reverse=True):
        if record_path.stat().st_mtime_ns >= first_invalid_time:
            remove_path(record_path.with_name(record_path.name.removeprefix(_RECORD_PREFIX)))
            record_path.unlink()
    for path in unrecorded_files:
        path.unlink(missing_ok=True)
    for directory, _, _ in step_directory.walk(top_down=False):  # an empty directory would pass for a result
        if directory != step_directory and not any(directory.iterdir()):
            directory.rmdir()


def remove_task_records(step_directory: Path) -> None:
    for record_path in _list_records(step_directory):
        record_path.unlink()


def _list_records(step_directory: Path) -> list[Path]:
    return list(step_directory.rglob(f"{_RECORD_PREFIX}*"))
