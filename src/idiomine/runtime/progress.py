"""The package's logger and progress reporting, both on standard error."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

lazy import rich.console
lazy import rich.progress

logger = logging.getLogger("idiomine")

type ProgressCallback = Callable[[float], None]

_LOG_INTERVAL_SECONDS = 30


@contextmanager
def track_progress(label: str, total: float | None) -> Iterator[ProgressCallback]:
    """Yield a callback that adds an amount of completed work, out of `total`.

    Progress is shown if the logger is enabled for INFO: as a bar on a terminal, otherwise as a periodic log line.
    """
    start_time = time.monotonic()
    if logger.isEnabledFor(logging.INFO) and sys.stderr.isatty():
        with _create_progress_bar() as bar:
            task = bar.add_task(label, total=total)
            yield lambda amount: bar.advance(task, amount)
    else:
        completed, last_log_time = 0.0, start_time

        def report_progress(amount: float) -> None:
            nonlocal completed, last_log_time
            completed += amount
            now = time.monotonic()
            if total and completed and now - last_log_time > _LOG_INTERVAL_SECONDS:
                last_log_time = now
                remaining_seconds = max(0, (now - start_time) * (total - completed) / completed)
                logger.info("%s: %.0f%%, about %.0f s left", label, 100 * min(1, completed / total), remaining_seconds)

        yield report_progress
    logger.info("%s: %.1f s", label, time.monotonic() - start_time)


def _create_progress_bar() -> rich.progress.Progress:
    return rich.progress.Progress(
        rich.progress.TextColumn("{task.description}", markup=False),
        rich.progress.BarColumn(),
        rich.progress.TaskProgressColumn(),
        rich.progress.TimeRemainingColumn(),
        console=rich.console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
