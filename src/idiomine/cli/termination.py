"""Cleanup on SIGTERM and SIGHUP, which by default end the process without running `finally` blocks."""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Thread
from types import FrameType
lazy import multiprocessing

from idiomine.io.temporary import remove_temporary_paths

_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_SIGNAL_EXIT_STATUS_BASE = 128
_UNWIND_TIMEOUT_SECONDS = 1.0


@contextmanager
def clean_up_on_termination() -> Iterator[None]:
    """On SIGTERM or SIGHUP, unwind the block and then die by that signal. An ignored signal (`nohup`) stays ignored."""
    received_signals: list[int] = []

    def raise_exit(signal_number: int, frame: FrameType | None) -> None:
        received_signals.append(signal_number)
        if len(received_signals) == 1:  # a second signal must not interrupt the cleanup
            raise SystemExit(_SIGNAL_EXIT_STATUS_BASE + signal_number)

    read_descriptor, write_descriptor = os.pipe()
    os.set_blocking(write_descriptor, False)
    signal.set_wakeup_fd(write_descriptor)
    Thread(target=_run_watchdog, args=(read_descriptor,), daemon=True).start()
    handled_signals = [number for number in _SIGNALS if signal.getsignal(number) == signal.SIG_DFL]
    for number in handled_signals:
        signal.signal(number, raise_exit)
    try:
        yield
    finally:
        if received_signals:
            _release_resources()
        for number in handled_signals:
            signal.signal(number, signal.SIG_DFL)
        if received_signals:
            signal.raise_signal(received_signals[0])


def _run_watchdog(wakeup_descriptor: int) -> None:
    """End the process if unwinding is delayed by native code, a long task or a blocked pipe."""
    while (signal_number := os.read(wakeup_descriptor, 1)[0]) not in _SIGNALS:
        pass
    time.sleep(_UNWIND_TIMEOUT_SECONDS)
    _release_resources()
    os._exit(_SIGNAL_EXIT_STATUS_BASE + signal_number)


def _release_resources() -> None:
    for process in multiprocessing.active_children():
        process.terminate()
    remove_temporary_paths()
    remove_temporary_paths()  # a running task may have created files during the first pass
