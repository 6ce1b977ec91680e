"""Execution of a step's tasks on threads. Kernels release the GIL, so threads use every core."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from idiomine.execution.memory import MemoryBudget
from idiomine.execution.task_records import write_task_record
from idiomine.io.atomic import write_atomically
from idiomine.runtime.parallel import current_semaphore, resolve_worker_count
from idiomine.runtime.progress import ProgressCallback, track_progress

_POLL_INTERVAL_SECONDS = 0.05


class Task(NamedTuple):
    """The call `function(path, *arguments)`, whose output at `path` becomes `target`."""

    function: Callable[..., None]
    target: Path
    arguments: tuple[object, ...]


def run_task_if_missing(function: Callable[..., None], target: Path, *arguments: object) -> None:
    """Unless `target` exists, call `function(path, *arguments)` and atomically rename its output to `target`."""
    if target.exists():
        return
    try:
        with write_atomically(target, sync=False) as partial_path:
            # A cluster task can outlive its killed run. If a new run has deleted `marker_path`, `unlink` raises, and
            # the incomplete output is not renamed to `target`.
            marker_path = partial_path.with_name(f"{partial_path.name}.marker")
            marker_path.touch()
            try:
                function(partial_path, *arguments)
            finally:
                marker_path.unlink()
    except OSError:
        if not target.exists():  # otherwise a duplicate of the task finished first
            raise
    else:
        write_task_record(target)


class Executor:
    """Runs tasks on up to `worker_count` threads, as many as fit in `budget`. Implements `WorkerSemaphore`."""

    def __init__(self, worker_count: int, budget: MemoryBudget | None = None) -> None:
        self.worker_count = worker_count
        self.budget = budget or MemoryBudget(None)
        self._lock = threading.Lock()
        self._queued_tasks: deque[Task] = deque()

    def run_tasks(
        self,
        label: str,
        function: Callable[..., None],
        tasks: Mapping[Path, tuple[object, ...]],
        sizes: Mapping[Path, int] | None = None,
    ) -> list[Path]:
        """Call `run_task_if_missing(function, target, *arguments)` for each item of `tasks`, and return the targets.

        `sizes` gives each target's amount of work. `function` then takes an optional `ProgressCallback` last.
        """
        pending_tasks = [Task(function, target, tasks[target]) for target in tasks if not target.exists()]
        if pending_tasks:
            self.budget.check_limit()
            self.budget.start_step(label)
            total_size = sum(sizes[task.target] for task in pending_tasks) if sizes else len(pending_tasks)
            with track_progress(label, total_size) as report_progress:
                self._execute_tasks(pending_tasks, sizes, report_progress)
        return list(tasks)

    def get_large_task_executor(self) -> tuple[Executor, int]:
        """Return the executor for large, multithreaded tasks, and the thread count of each task."""
        return Executor(1, self.budget), self.worker_count

    def try_acquire(self) -> bool:
        """Acquire an idle worker for a running task. Queued tasks have priority."""
        return not self._queued_tasks and self._try_acquire_worker()

    def release(self) -> None:
        with self._lock:
            self.budget.record_task_end()

    def _try_acquire_worker(self) -> bool:
        with self._lock:
            if is_available := self.budget.running_task_count < self.worker_count and self.budget.has_capacity():
                self.budget.record_task_start()
            return is_available

    def _execute_tasks(
        self, tasks: list[Task], sizes: Mapping[Path, int] | None, report_progress: ProgressCallback
    ) -> None:
        cancel_event = threading.Event()

        def report_unless_canceled(amount: float) -> None:
            if cancel_event.is_set():  # so that an error or Ctrl-C does not wait for a long task
                raise CancelledError
            report_progress(amount)

        def execute_task(task: Task) -> None:
            current_semaphore.set(self)
            try:
                callbacks = (report_unless_canceled,) if sizes else ()
                run_task_if_missing(task.function, task.target, *task.arguments, *callbacks)
                report_progress(0 if sizes else 1)
            finally:
                self.release()

        self._queued_tasks = deque(tasks)
        running_futures: set[Future[None]] = set()
        with ThreadPoolExecutor(self.worker_count) as pool:
            try:
                while self._queued_tasks or running_futures:
                    while self._queued_tasks and self._try_acquire_worker():
                        running_futures.add(pool.submit(execute_task, self._queued_tasks.popleft()))
                    completed_futures, running_futures = wait(running_futures, _POLL_INTERVAL_SECONDS, FIRST_COMPLETED)
                    for future in completed_futures:
                        future.result()
                    self.budget.check_limit()
            finally:
                cancel_event.set()


@contextmanager
def open_executor(workers: int | None, budget: MemoryBudget | None = None) -> Iterator[Executor]:
    """Yield a thread executor, and monitor memory use meanwhile. If `workers` is None, it uses all CPUs."""
    worker_count = resolve_worker_count(workers)
    budget = budget or MemoryBudget(None)
    with budget.monitor_usage():
        yield Executor(min(worker_count, budget.max_thread_count), budget)
