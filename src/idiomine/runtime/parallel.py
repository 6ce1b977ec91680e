"""Order-preserving parallel maps with bounded read-ahead."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from typing import Protocol

from idiomine.runtime.validation import check_integer

MAX_WORKERS = 4096


class WorkerSemaphore(Protocol):
    """Semaphore that limits concurrent tasks to `worker_count`."""

    worker_count: int

    def try_acquire(self) -> bool:
        """Acquire an idle worker without blocking. Return whether there was one."""

    def release(self) -> None: ...


current_semaphore: ContextVar[WorkerSemaphore | None] = ContextVar("current_semaphore", default=None)


def get_cpu_count() -> int:
    return os.process_cpu_count() or 1


def resolve_worker_count(workers: int | None) -> int:
    """Validate the public parameter `workers`. None stands for all CPUs."""
    return get_cpu_count() if workers is None else check_integer("workers", workers, 1, MAX_WORKERS)


def map_ordered[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], worker_count: int
) -> Iterator[Result]:
    """`map` on `worker_count` threads, with at most two pending items for each."""
    with ThreadPoolExecutor(worker_count) as pool:
        yield from pool.map(function, items, buffersize=2 * worker_count)


def map_on_idle_workers[Item, Result](function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map` inside an executor's task. Idle workers take some of the items, so that one large file uses all of them."""
    if (semaphore := current_semaphore.get()) is None:
        yield from map(function, items)
        return
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(semaphore.worker_count) as pool:
        for item in items:
            if semaphore.try_acquire():
                pending.append(pool.submit(function, item))
                pending[-1].add_done_callback(lambda _: semaphore.release())
            else:
                pending.append(Future())
                pending[-1].set_result(function(item))
            while pending and (pending[0].done() or len(pending) > semaphore.worker_count):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
