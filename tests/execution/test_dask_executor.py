"""A real Dask cluster on the loopback interface, started with the `dask` command."""

import json
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import polars as pl
import pytest

import idiomine
from idiomine.execution import dask_executor
from idiomine.execution.dask_executor import open_dask_executor
from idiomine.execution.memory import MemoryBudget
from idiomine.io import streams
from idiomine.io.streams import open_binary
from idiomine.runs.mining import get_sample_corpus

distributed = pytest.importorskip("distributed")

LOOPBACK_OPTIONS = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@contextmanager
def start_module(*arguments):
    with subprocess.Popen([sys.executable, "-m", *map(str, arguments)]) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture
def cluster(tmp_path):
    """A client, the scheduler's address, and the process of each of two workers by its address."""
    scheduler_file = tmp_path / "scheduler.json"
    with ExitStack() as stack:
        stack.enter_context(
            start_module("dask", "scheduler", *LOOPBACK_OPTIONS, "--port", 0, "--scheduler-file", scheduler_file)
        )
        client = distributed.Client(scheduler_file=str(scheduler_file), timeout=120, set_as_default=False)
        stack.enter_context(client)
        address = json.loads(scheduler_file.read_text())["address"]
        worker_options = (*LOOPBACK_OPTIONS, "--nthreads", 1, "--no-nanny", "--local-directory", tmp_path)
        processes = [
            stack.enter_context(start_module("dask", "worker", address, *worker_options, "--name", index))
            for index in range(2)
        ]
        client.wait_for_workers(2, timeout=120)
        workers = client.scheduler_info()["workers"]
        yield client, address, {key: processes[int(worker["name"])] for key, worker in workers.items()}


def test_mine_on_cluster_with_killed_worker_equals_local_run(cluster, tmp_path):
    client, address, worker_processes = cluster
    corpus, run_directory = tmp_path / "corpus", tmp_path / "run"
    corpus.mkdir()
    for speech_path in sorted(get_sample_corpus().glob("*.txt"))[-14:]:
        shutil.copy(speech_path, corpus)
    local_directory = idiomine.mine(corpus, tmp_path / "local", lang="en", workers=1).path
    with start_module(
        "idiomine", "mine", corpus, "-o", run_directory, "--lang", "en", "--scheduler", address
    ) as process:
        busy_workers = []
        while not busy_workers:
            assert process.poll() is None
            time.sleep(0.002)
            if any(run_directory.glob("steps/*/scratch/.partial-*.marker")):  # a task has started
                busy_workers = [worker for worker, task_keys in client.processing().items() if task_keys]
        worker_processes[busy_workers[0]].kill()
        assert process.wait(timeout=600) == 0
    assert pl.read_parquet(run_directory / "lexicon.parquet").equals(
        pl.read_parquet(local_directory / "lexicon.parquet")
    )
    assert not list(run_directory.rglob(".partial-*"))

    # An error that a worker raises reaches the caller with its type and message.
    (corpus / "truncated.txt.gz").write_bytes(b"\x1f\x8b\x08")
    with pytest.raises(idiomine.IdiomineError, match="truncated.txt.gz is corrupt or truncated"):
        idiomine.mine(corpus, tmp_path / "corrupt", scheduler=address)


@pytest.fixture
def thread_cluster(tmp_path, monkeypatch):
    """A cluster without workers in this process, so that a test can simulate a worker's file system."""
    monkeypatch.setattr(dask_executor, "_POLL_INTERVAL_SECONDS", 0.02)
    monkeypatch.setattr(dask_executor, "threadpool_limits", lambda _: None)
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0", "local_directory": tmp_path}
    with distributed.LocalCluster(n_workers=0, threads_per_worker=1, processes=False, **options) as cluster:
        yield cluster


def run_copy_task(executor, source, target):
    return executor.run_tasks("copying", copy_file, {target: (source,)})


def copy_file(path, source):
    with open_binary(source) as file:
        path.write_bytes(file.read())


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_executor_without_workers_warns_and_continues_when_one_starts(thread_cluster, tmp_path, caplog):
    (source := tmp_path / "source").write_text("text")

    def run_task_after_losing_workers():
        with open_dask_executor(thread_cluster.scheduler_address, 1, MemoryBudget(None)) as executor:
            run_copy_task(executor, source, tmp_path / "steps" / "first")
            thread_cluster.scale(0)
            wait_until(lambda: not thread_cluster.scheduler.workers)
            return run_copy_task(executor, source, tmp_path / "steps" / "second")

    with ThreadPoolExecutor() as pool:
        future = pool.submit(run_task_after_losing_workers)
        for message in ("has no workers", "has lost all its workers"):
            wait_until(lambda message=message: message in caplog.text or future.done())
            thread_cluster.scale(1)
        assert future.result(60)[0].read_text() == "text"
    assert "has lost all its workers" in caplog.text


def test_executor_waits_for_results_but_not_for_an_inaccessible_input(thread_cluster, tmp_path, monkeypatch):
    thread_cluster.scale(1)
    (steps_directory := tmp_path / "steps").mkdir()
    source, target = steps_directory / "source", steps_directory / "target"
    failed_lookups, exists = [], os.path.exists

    def exists_with_stale_cache(path):
        if path == target and exists(path) and len(failed_lookups) < 5:
            failed_lookups.append(path)
            return False
        return exists(path)

    def open_with_stale_cache(path, mode):
        try:
            return open(path, mode)
        finally:
            source.write_text("text")

    monkeypatch.setattr(os.path, "exists", exists_with_stale_cache)
    monkeypatch.setattr(streams, "open", open_with_stale_cache, raising=False)
    with open_dask_executor(thread_cluster.scheduler_address, 1, MemoryBudget(None)) as executor:
        run_copy_task(executor, source, target)
        assert (target.read_text(), len(failed_lookups)) == ("text", 5)
        with pytest.raises(idiomine.IdiomineError, match=r"worker tcp://127.0.0.1:\d+ cannot access .*corpus.txt"):
            run_copy_task(executor, tmp_path / "corpus.txt", steps_directory / "other")
        monkeypatch.setattr(dask_executor, "_VISIBILITY_TIMEOUT_SECONDS", 0)
        with pytest.raises(idiomine.IdiomineError, match="cannot access .*missing"):
            run_copy_task(executor, steps_directory / "missing", steps_directory / "other")
