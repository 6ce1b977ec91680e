import threading
import time

import pytest

from idiomine.execution.executor import Executor, run_task_if_missing
from idiomine.execution.memory import MemoryBudget
from idiomine.execution.step_cache import open_step_cache
from idiomine.runtime.parallel import map_on_idle_workers


def test_run_task_if_missing_partial_files_removed_meanwhile_leaves_no_target(tmp_path):
    def write_during_new_run(directory):
        directory.mkdir()
        with open_step_cache(tmp_path / "run"):
            directory.mkdir()

    with open_step_cache(tmp_path / "run"):
        pass
    with pytest.raises(FileNotFoundError):
        run_task_if_missing(write_during_new_run, tmp_path / "run" / "target")
    assert not (tmp_path / "run" / "target").exists()


def test_run_tasks_existing_target_is_skipped(tmp_path):
    (tmp_path / "first").write_text("old")
    tasks = {tmp_path / "first": ("new",), tmp_path / "second": ("new",)}
    targets = Executor(2).run_tasks("writing", lambda path, text: path.write_text(text), tasks)
    assert [target.read_text() for target in targets] == ["old", "new"]


def test_run_tasks_error_cancels_running_tasks_and_leaves_no_output(tmp_path):
    barrier = threading.Barrier(2, timeout=30)

    def fail_or_loop(path, should_fail, report_progress):
        path.touch()
        barrier.wait()
        if should_fail:
            raise ZeroDivisionError
        for _ in range(3000):
            report_progress(0)
            time.sleep(0.01)

    tasks = {tmp_path / "failing": (True,), tmp_path / "looping": (False,)}
    with pytest.raises(ZeroDivisionError):
        Executor(2, MemoryBudget("16GB")).run_tasks("failing", fail_or_loop, tasks, dict.fromkeys(tasks, 1))
    assert not any(tmp_path.iterdir())


def test_run_tasks_single_task_can_use_idle_workers(tmp_path):
    barrier = threading.Barrier(3, timeout=30)

    def compute_square(number):
        if number < 3:
            barrier.wait()
        return number * number

    def write_squares(path):
        path.write_text(str(list(map_on_idle_workers(compute_square, range(6)))))

    [target] = Executor(3, MemoryBudget("16GB")).run_tasks("squaring", write_squares, {tmp_path / "squares": ()})
    assert target.read_text() == "[0, 1, 4, 9, 16, 25]"
