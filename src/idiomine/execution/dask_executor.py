"""Execution of tasks on a Dask cluster. Only paths are sent: results pass through shared storage."""

import os
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple, override

from threadpoolctl import threadpool_limits
lazy from distributed import KilledWorker, get_worker

from idiomine.errors import IdiomineError, import_extra
from idiomine.execution.executor import Executor, Task, run_task_if_missing
from idiomine.execution.memory import MemoryBudget
from idiomine.io.run_directory import STEPS_DIRECTORY
from idiomine.runtime.progress import ProgressCallback, logger

_CONNECT_TIMEOUT_SECONDS = 10
_VISIBILITY_TIMEOUT_SECONDS = 120  # by default, NFS caches a failed lookup for up to 60 s
_POLL_INTERVAL_SECONDS = 0.5


class _AccessFailure(NamedTuple):
    """A path that a worker could not open."""

    worker_address: str
    path: str
    may_be_transient: bool  # it is another task's result, which the worker's file system may not show yet

    def create_error(self) -> IdiomineError:
        return IdiomineError(
            f"the Dask worker {self.worker_address} cannot access {self.path}. "
            "Keep the run and its inputs on storage that every worker mounts at the same path and may read."
        )


class DaskExecutor(Executor):
    """Submits tasks to a `distributed.Client`. `worker_count` is the thread count of one multithreaded task."""

    def __init__(self, client: Any, worker_count: int, budget: MemoryBudget) -> None:
        super().__init__(worker_count, budget)
        self._client = client
        self._is_storage_checked = False

    @override
    def get_large_task_executor(self) -> tuple[Executor, int]:
        return self, 1

    @override
    def _execute_tasks(
        self, tasks: list[Task], sizes: Mapping[Path, int] | None, report_progress: ProgressCallback
    ) -> None:
        if not self._is_storage_checked:
            self._check_shared_storage(next(parent for parent in tasks[0].target.parents if parent.exists()))
            self._is_storage_checked = True
        running_tasks: dict[Any, Task] = {}  # by future
        completed_futures: SimpleQueue[Any] = SimpleQueue()
        retry_deadlines: dict[Path, float] = {}  # by target

        def submit_task(task: Task, delay_seconds: float = 0) -> None:
            key = f"{task.function.__name__.strip('_')}-{os.urandom(8).hex()}"
            future = self._client.submit(_execute_on_worker, task, delay_seconds, key=key)
            running_tasks[future] = task
            future.add_done_callback(completed_futures.put)

        try:
            for task in tasks:
                submit_task(task)
            while running_tasks:
                future = self._wait_for_future(completed_futures)
                task, failure = running_tasks.pop(future), future.result()
                future.release()
                if failure is None:
                    _wait_until_visible(task.target)
                    report_progress(sizes[task.target] if sizes else 1)
                    continue
                deadline = retry_deadlines.setdefault(task.target, time.monotonic() + _VISIBILITY_TIMEOUT_SECONDS)
                if not failure.may_be_transient or time.monotonic() > deadline:
                    raise failure.create_error()
                submit_task(task, _POLL_INTERVAL_SECONDS)
        except KilledWorker as error:
            raise IdiomineError(
                "one task killed several Dask workers, most likely by running out of memory. "
                "Start each worker with a higher --memory-limit or fewer --nthreads, and run again to resume."
            ) from error
        except CancelledError as error:
            raise IdiomineError(
                "the connection to the Dask scheduler was lost. Restart the scheduler, and run again to resume."
            ) from error
        finally:
            for future in running_tasks:
                future.release()

    def _wait_for_future(self, completed_futures: SimpleQueue[Any]) -> Any:
        while True:
            with suppress(Empty):
                return completed_futures.get(timeout=_POLL_INTERVAL_SECONDS)
            try:
                _wait_for_workers(self._client, "The Dask cluster has lost all its workers")
            except OSError as error:
                raise CancelledError from error

    def _check_shared_storage(self, directory: Path) -> None:
        for worker_address, is_visible in self._client.run(_is_visible, directory).items():
            if not is_visible:
                raise _AccessFailure(worker_address, str(directory), False).create_error()


@contextmanager
def open_dask_executor(address: str, workers: int | None, budget: MemoryBudget) -> Iterator[DaskExecutor]:
    """Connect to the scheduler at `address`. If `workers` is None, it is the smallest thread count of any worker."""
    distributed = import_extra("distributed", "cluster")
    try:
        client = distributed.Client(address, timeout=_CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise IdiomineError(
            f"cannot connect to a Dask scheduler at {address}. "
            "Start one with `dask scheduler`, and set `scheduler` to the address that it prints."
        ) from error
    with client, budget.monitor_usage():
        _wait_for_workers(client, "The Dask cluster has no workers")
        # `version` is in the standard library, so the call also works on a worker without idiomine.
        for worker_address, worker_version in client.run(version, "idiomine", on_error="return").items():
            if worker_version != version("idiomine"):
                raise IdiomineError(
                    f"the Dask worker {worker_address} does not have idiomine {version('idiomine')}. Install it there."
                )
        yield DaskExecutor(client, workers or min(client.nthreads().values()), budget)


def _wait_for_workers(client: Any, condition: str) -> None:
    """There is no timeout, because a batch system may queue the workers for hours."""
    if not client.nthreads():
        logger.warning("%s. Waiting for one. Start it with: dask worker %s", condition, client.scheduler.address)
        while not client.nthreads():
            time.sleep(_POLL_INTERVAL_SECONDS)


def _is_visible(path: Path) -> bool:
    """Whether `path` exists. Opening the parent directories makes an NFS client revalidate its cached lookups."""
    if not os.path.exists(path):
        for directory in reversed(path.parents):
            with suppress(OSError):
                os.scandir(directory).close()
    return os.path.exists(path)


def _wait_until_visible(target: Path) -> None:
    deadline = time.monotonic() + _VISIBILITY_TIMEOUT_SECONDS
    while not _is_visible(target):
        if time.monotonic() > deadline:
            raise IdiomineError(
                f"a Dask worker wrote {target}, but it is not visible here after {_VISIBILITY_TIMEOUT_SECONDS} s. "
                "Keep the run on storage that this machine and every worker mount at the same path."
            )
        time.sleep(_POLL_INTERVAL_SECONDS)


def _execute_on_worker(task: Task, delay_seconds: float) -> _AccessFailure | None:
    threadpool_limits(1)  # Dask already runs a task on every core
    time.sleep(delay_seconds)
    try:
        run_task_if_missing(task.function, task.target, *task.arguments)
    except (IdiomineError, FileNotFoundError, PermissionError) as error:
        cause = error.__context__ if isinstance(error, IdiomineError) else error
        if not isinstance(cause, FileNotFoundError | PermissionError):
            raise
        # An input's error has a `filename`. Polars, which reads task results, gives the path only in its message.
        path = Path(cause.filename) if cause.filename else None
        steps_directory = next(parent for parent in task.target.parents if parent.name == STEPS_DIRECTORY)
        is_task_result = path is None or path.is_relative_to(steps_directory)
        may_be_transient = is_task_result and isinstance(cause, FileNotFoundError)
        return _AccessFailure(get_worker().address, str(path or f"a task's result ({cause})"), may_be_transient)
    return None
