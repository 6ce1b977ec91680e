import time

import numpy as np
import pytest

from idiomine import ParameterError
from idiomine.execution.executor import Executor
from idiomine.execution.memory import MemoryBudget, MemoryLimitError, parse_memory_size


def measure_max_concurrency(executor, directory, task_megabytes):
    running_counts = []

    def allocate_buffer(path):
        buffer = np.ones(task_megabytes * 1_000_000, np.uint8)
        time.sleep(0.15)
        running_counts.append(executor.budget.running_task_count)
        path.write_bytes(buffer[:1])

    with executor.budget.monitor_usage():
        executor.run_tasks("allocating", allocate_buffer, {directory / str(index): () for index in range(8)})
    return max(running_counts)


def test_memory_budget_low_limit_reduces_concurrency(tmp_path):
    assert measure_max_concurrency(Executor(4, MemoryBudget("16GB")), tmp_path / "high", 1) == 4
    assert measure_max_concurrency(Executor(8, MemoryBudget("900MB")), tmp_path / "low", 200) < 4


def test_memory_budget_exceeded_limit_raises_with_label_and_hint(tmp_path):
    with pytest.raises(MemoryLimitError, match=r"allocating needs more than `memory` allows \(0.4GB\).* A hint.$"):
        measure_max_concurrency(Executor(1, MemoryBudget("400MB", "A hint.")), tmp_path, 450)


@pytest.mark.parametrize(("size", "expected"), [("4GB", 4e9), ("4 g", 4e9), ("1.5GiB", 1.5 * 2**30), (2 * 10**9, 2e9)])
def test_parse_memory_size_valid_size_gives_bytes(size, expected):
    assert parse_memory_size(size) == expected


@pytest.mark.parametrize("size", ["4", "lots", "-1GB", "0GB"])
def test_parse_memory_size_invalid_size_is_rejected(size):
    with pytest.raises(ParameterError, match="such as 4GB"):
        parse_memory_size(size)
