"""The memory budget of a run. All local tasks run on threads, so one process's resident set size covers them."""

import ctypes
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

from idiomine.errors import IdiomineError, ParameterError

_SIZE_PATTERN = re.compile(r"(\d+(?:\.\d*)?|\.\d+) *([kmgt])(i?)b?")
_MIN_UNITLESS_BYTES = 1_000_000  # a smaller number most likely lacks its unit
_INITIAL_TASK_BYTES = 500_000_000  # the estimate for a task until one of its step has finished
_THREAD_BYTES = 200_000_000
_SAFETY_FACTOR = 1.3  # tasks of one step differ in size
_MAX_STARTUP_BYTES = 300_000_000  # memory in use beyond this before the run is attributed to the calling program
_SAMPLE_INTERVAL_SECONDS = 0.02


class MemoryLimitError(IdiomineError):
    """The run exceeded `memory`. It can be resumed with a higher limit."""


def parse_memory_size(memory: int | str) -> int:
    """Return the bytes in a size such as 4GB, 4g or 1.5 GiB, or in a number of bytes."""
    text = str(memory).strip().lower()
    if match := _SIZE_PATTERN.fullmatch(text):
        if byte_count := int(float(match[1]) * (1024 if match[3] else 1000) ** ("kmgt".index(match[2]) + 1)):
            return byte_count
    elif text.isdecimal() and int(text) >= _MIN_UNITLESS_BYTES:
        return int(text)
    raise ParameterError("memory", "a size with its unit, such as 4GB or 1500MB", memory)


class MemoryBudget:
    """Decides how many tasks fit in memory concurrently.

    If `memory` is None, the limit is the available memory, and exceeding it is not an error. `hint` ends the message
    of a `MemoryLimitError`.
    """

    def __init__(self, memory: int | str | None, hint: str = "") -> None:
        self._process = psutil.Process()
        self._caller_bytes: int = max(0, self._process.memory_info().rss - _MAX_STARTUP_BYTES)
        self._is_enforced = memory is not None
        self._limit_bytes: int = (
            self._measure_usage() + psutil.virtual_memory().available if memory is None else parse_memory_size(memory)
        )
        self._hint = hint
        self.running_task_count = 0
        self.start_step("startup")

    @property
    def max_thread_count(self) -> int:
        """The bound for a task that starts threads itself, which `has_capacity` cannot throttle."""
        return max(1, (self._limit_bytes - self._baseline_bytes) // _THREAD_BYTES)

    def start_step(self, label: str) -> None:
        _release_freed_memory()
        self._step_label = label
        self._baseline_bytes = self._peak_bytes = self._measure_usage()
        self._max_running_count = self._finished_count = self._bytes_per_task = 0

    def has_capacity(self) -> bool:
        """Whether one more task fits. The first always does."""
        if not self.running_task_count:
            return True
        measured_bytes = _SAFETY_FACTOR * self._bytes_per_task
        task_bytes = measured_bytes if self._finished_count else max(measured_bytes, _INITIAL_TASK_BYTES)
        committed_bytes = max(self._baseline_bytes + self.running_task_count * task_bytes, self._measure_usage())
        return committed_bytes + task_bytes <= self._limit_bytes

    def record_task_start(self) -> None:
        self.running_task_count += 1
        self._max_running_count = max(self._max_running_count, self.running_task_count)

    def record_task_end(self) -> None:
        self._sample_usage()
        self.running_task_count -= 1
        self._finished_count += 1
        if self._is_enforced and 2 * self._peak_bytes > self._limit_bytes:
            _release_freed_memory()

    def check_limit(self) -> None:
        if self._is_enforced and self._peak_bytes > self._limit_bytes:
            raise MemoryLimitError(
                f"{self._step_label} needs more than `memory` allows ({self._limit_bytes / 1e9:.3g}GB). "
                f"Run again with a higher limit. {self._hint}".rstrip()
            )

    @contextmanager
    def monitor_usage(self) -> Iterator[None]:
        """Sample memory use on a background thread, to record peaks inside tasks."""
        stop_event = threading.Event()

        def sample_until_stopped() -> None:
            while not stop_event.wait(_SAMPLE_INTERVAL_SECONDS):
                self._sample_usage()

        threading.Thread(target=sample_until_stopped, daemon=True).start()
        try:
            yield
        finally:
            stop_event.set()

    def _sample_usage(self) -> None:
        self._peak_bytes = max(self._peak_bytes, self._measure_usage())
        step_bytes = self._peak_bytes - self._baseline_bytes
        self._bytes_per_task = max(self._bytes_per_task, step_bytes // max(1, self._max_running_count))

    def _measure_usage(self) -> int:
        return int(self._process.memory_info().rss) - self._caller_bytes


def _release_freed_memory() -> None:
    """glibc retains memory that threads have freed until `malloc_trim` is called."""
    with suppress(OSError, AttributeError, TypeError):
        ctypes.CDLL(None).malloc_trim(0)
