"""The wall time, CPU time and peak memory of a command."""

import os
import shlex
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple, Self

import psutil

type Command = Sequence[object]

IDIOMINE_COMMAND = (sys.executable, "-m", "idiomine")
QUIET_IDIOMINE_COMMAND = (*IDIOMINE_COMMAND, "--quiet")

PROCESS_POLL_SECONDS = 0.01
PROCESS_TREE_POLL_SECONDS = 0.05  # listing child processes takes CPU time from the command


class Measurement(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: int  # resident

    @property
    def megabytes(self) -> float:
        return self.peak_bytes / 1e6

    @property
    def gigabytes(self) -> float:
        return self.peak_bytes / 1e9


class MemoryMonitor:
    """Polls the resident memory of a process in a thread, for the duration of a `with` block."""

    def __init__(self, process_id: int, *, include_children: bool = False) -> None:
        self.peak_bytes = 0
        self._process = psutil.Process(process_id)
        self._include_children = include_children
        self._stop_event = threading.Event()
        self._thread = threading.Thread(target=self._poll_memory)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *exception_info: object) -> None:
        self._stop_event.set()
        self._thread.join()

    def _poll_memory(self) -> None:
        interval = PROCESS_TREE_POLL_SECONDS if self._include_children else PROCESS_POLL_SECONDS
        while not self._stop_event.wait(interval):
            with suppress(psutil.Error):
                children = self._process.children(recursive=True) if self._include_children else []
                resident_bytes = sum(process.memory_info().rss for process in [self._process, *children])
                self.peak_bytes = max(self.peak_bytes, resident_bytes)


def format_arguments(command: Command) -> list[str]:
    return [str(argument) for argument in command]


def check_exit_code(command: Command, exit_code: int) -> None:
    if exit_code:
        sys.exit(f"Exit code {exit_code} from: {shlex.join(format_arguments(command))}")


def run_command(command: Command, *, environment: Mapping[str, str] | None = None, stdin: bytes = b"") -> bytes:
    """Run `command` untimed and return its standard output. `environment` holds additional variables."""
    variables = {**os.environ, **(environment or {})}
    result = subprocess.run(format_arguments(command), input=stdin, stdout=subprocess.PIPE, env=variables)
    check_exit_code(command, result.returncode)
    return result.stdout


def measure_command(
    command: Command,
    *,
    environment: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    include_children: bool = False,
) -> Measurement:
    """Run `command` and discard its standard output.

    Args:
        command: The program and its arguments.
        environment: Additional environment variables.
        stdin: The command's standard input.
        include_children: Whether the peak memory is that of the whole process tree.
    """
    arguments, variables = format_arguments(command), {**os.environ, **(environment or {})}
    start_cpu_seconds, start_time = _get_child_cpu_seconds(), time.perf_counter()
    with (
        subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, env=variables) as process,
        MemoryMonitor(process.pid, include_children=include_children) as monitor,
    ):
        process.communicate(stdin)
        seconds = time.perf_counter() - start_time
    check_exit_code(command, process.returncode)
    return Measurement(seconds, _get_child_cpu_seconds() - start_cpu_seconds, monitor.peak_bytes)


def measure_repeatedly(command: Command, repeat_count: int, *, stdin: bytes = b"") -> Measurement:
    return summarize_measurements([measure_command(command, stdin=stdin) for _ in range(repeat_count)])


def summarize_measurements(measurements: Sequence[Measurement]) -> Measurement:
    """Return the median times and the maximum memory."""
    seconds, cpu_seconds, peak_bytes = zip(*measurements, strict=True)
    return Measurement(statistics.median(seconds), statistics.median(cpu_seconds), max(peak_bytes))


def print_comparison(measurements: Mapping[str, Measurement]) -> None:
    """Print a row for each measurement, with its time as a multiple of the first one's."""
    baseline_seconds = next(iter(measurements.values())).seconds
    label_width = max(map(len, measurements)) + 2
    for label, result in measurements.items():
        ratio = result.seconds / baseline_seconds
        print(f"{label:{label_width}}{result.seconds:7.2f} s{result.megabytes:7.0f} MB{ratio:7.1f}x")


def _get_child_cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system
