import os
import shutil
from contextlib import suppress

import pytest

from idiomine import IdiomineError
from idiomine.errors import CorruptFileError
from idiomine.execution.executor import run_task_if_missing
from idiomine.execution.memory import MemoryLimitError
from idiomine.execution.step_cache import StepCache, open_step_cache


def test_get_or_build_only_new_settings_call_build(tmp_path):
    cache, built_directories = StepCache(tmp_path), []
    directories = [cache.get_or_build("step", {"size": size}, built_directories.append) for size in (1, 2, 1)]
    assert built_directories == directories[:2]
    assert directories[2] == directories[0] != directories[1]


def test_publish_run_deletes_unused_steps(tmp_path):
    with open_step_cache(tmp_path) as cache:
        _, current_directory = (cache.get_or_build("step", {"size": size}, lambda _: None) for size in (1, 2))
        cache.publish_run({})
    assert list((tmp_path / "steps").iterdir()) == [current_directory]


@pytest.mark.parametrize(
    ("error", "keeps_claim"),
    [
        (IdiomineError("invalid input"), False),
        (CorruptFileError("corpus.gz", "truncated"), False),
        (MemoryLimitError("out of memory"), True),
        (KeyboardInterrupt(), True),
    ],
)
def test_open_step_cache_error_keeps_the_claim_only_if_resumable(tmp_path, error, keeps_claim):
    with pytest.raises(type(error)), open_step_cache(tmp_path) as cache:
        cache.claim_directory("fingerprint", force=False)
        raise error
    assert (tmp_path / "pending.json").exists() == keeps_claim


def write_random_result(directory):
    directory.mkdir()
    (directory / "data").write_bytes(os.urandom(30))


def build_random_step(step_directory):
    run_task_if_missing(write_random_result, step_directory / "result")


@pytest.mark.parametrize("is_interrupted", [False, True])
def test_get_or_build_changed_dependency_rebuilds_the_dependent_step(tmp_path, is_interrupted):
    cache = StepCache(tmp_path)
    first = cache.get_or_build("first", {}, build_random_step)

    def build_second_step(step_directory):
        run_task_if_missing(lambda path: shutil.copytree(first / "result", path), step_directory / "result")
        if is_interrupted:
            raise KeyboardInterrupt

    with suppress(KeyboardInterrupt):
        cache.get_or_build("second", {"first": first}, build_second_step)
    is_interrupted = False
    (first / "result/data").write_bytes(bytes(30))
    cache.get_or_build("first", {}, build_random_step)
    second = cache.get_or_build("second", {"first": first}, build_second_step)
    assert (second / "result/data").read_bytes() == (first / "result/data").read_bytes() != bytes(30)


@pytest.mark.parametrize(
    ("name", "content"),
    [("1/data", bytes(30)), ("1/data", b""), ("1/data", None), (".task-1", b""), (".task-1", None)],
)
def test_get_or_build_corrupt_task_result_is_recomputed_with_later_results(tmp_path, name, content):
    cache, results = StepCache(tmp_path), []

    def build_step(step_directory):
        for index in range(3):
            run_task_if_missing(write_random_result, step_directory / "scratch" / str(index))
        results.append([path.read_bytes() for path in sorted(step_directory.glob("scratch/*/data"))])
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cache.get_or_build("step", {}, build_step)
    [scratch_directory] = tmp_path.glob("steps/*/scratch")
    os.utime(scratch_directory / ".task-0", (0, 0))  # the clock of a file system is coarse
    if content is None:
        (scratch_directory / name).unlink()
    else:
        (scratch_directory / name).write_bytes(content)
        os.utime(scratch_directory / ".task-1", (1, 1))
    with pytest.raises(KeyboardInterrupt):
        cache.get_or_build("step", {}, build_step)
    assert [before == after for before, after in zip(*results, strict=True)] == [True, False, False]
    assert results[1][1] != content


@pytest.mark.parametrize("manifest", ['{"format": 1}', '{\n  "format": 1\n}\n', '{"format": 2, "steps": {}}', "[]", ""])
def test_open_step_cache_foreign_manifest_is_rejected_unmodified(tmp_path, manifest):
    files = {tmp_path / name: manifest for name in ("run.json", "steps/train/.partial-1", "spool/job")}
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
    with pytest.raises(IdiomineError, match="is not a run"), open_step_cache(tmp_path):
        pass
    assert {path: path.read_text() for path in tmp_path.rglob("*") if path.is_file()} == files
