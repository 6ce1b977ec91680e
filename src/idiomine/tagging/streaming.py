"""Execution of rendering tasks with bounded read-ahead, and with their results written in order."""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain
from typing import NamedTuple

from idiomine.matching.preloading import MAX_INTERPRETED_BYTES
from idiomine.runtime.jit import interpret_kernels
from idiomine.runtime.parallel import get_cpu_count

_MAX_WORKERS = 4  # more threads would only wait for the GIL and the output


class Task[Result](NamedTuple):
    render: Callable[[], Result]
    text_bytes: int  # the size of the text that it searches


def run_tasks[Result](tasks: Iterable[Task[Result]], write_result: Callable[[Result], object]) -> None:
    """Interpret the kernels while the text so far is short, and run the remaining tasks in threads."""
    tasks, byte_count = iter(tasks), 0
    for task in tasks:
        byte_count += task.text_bytes
        if byte_count > MAX_INTERPRETED_BYTES:
            _run_in_parallel(chain([task], tasks), write_result)
            break
        with interpret_kernels():
            write_result(task.render())


def _run_in_parallel[Result](tasks: Iterable[Task[Result]], write_result: Callable[[Result], object]) -> None:
    """The workers write their results, in order. `map_ordered` would delay them while the input blocks."""

    def run_task(task: Task[Result], previous_write: Future[None] | None) -> None:
        result = task.render()
        if previous_write is not None:
            previous_write.result()
        write_result(result)

    worker_count = min(_MAX_WORKERS, get_cpu_count())
    pending_writes: deque[Future[None]] = deque()
    with ThreadPoolExecutor(worker_count) as pool:
        for task in tasks:
            pending_writes.append(pool.submit(run_task, task, pending_writes[-1] if pending_writes else None))
            if len(pending_writes) > worker_count + 1:
                pending_writes.popleft().result()
        for future in pending_writes:
            future.result()
