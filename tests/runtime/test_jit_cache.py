import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import idiomine

PROGRAM = """
from idiomine.runtime.addition import add_offset
print(add_offset(1), sum(add_offset.dispatcher.stats.cache_hits.values()))
"""
KERNEL_MODULE = """
from idiomine.runtime.jit import kernel
from idiomine.runtime.offset import OFFSET

@kernel()
def add_offset(value):
    return value + OFFSET
"""


@pytest.fixture
def package_copy(tmp_path):
    """A copy of the package with one more kernel, which imports a constant from another module."""
    ignored = shutil.ignore_patterns("__pycache__", "built_in")
    package = shutil.copytree(Path(idiomine.__file__).parent, tmp_path / "idiomine", ignore=ignored)
    (package / "runtime" / "addition.py").write_text(KERNEL_MODULE)
    (package / "runtime" / "offset.py").write_text("OFFSET = 10\n")
    return package


def run_kernel(package, **variables):
    """Return the kernel's result and its number of cache hits in a new process."""
    environment = os.environ | {"PYTHONPATH": str(package.parent), "NUMBA_CACHE_DIR": ""} | variables
    output = subprocess.check_output([sys.executable, "-B", "-c", PROGRAM], env=environment, text=True)
    return tuple(map(int, output.split()))


def test_kernel_cache_is_reused_until_an_imported_constant_changes(package_copy):
    assert run_kernel(package_copy) == (11, 0)
    assert run_kernel(package_copy) == (11, 1)
    (package_copy / "runtime" / "offset.py").write_text("OFFSET = 20\n")
    assert run_kernel(package_copy) == (21, 0)


def test_kernel_without_a_writable_cache_directory_still_runs(package_copy):
    (package_copy / "runtime" / "__pycache__").touch()  # a file in the directory's place also stops root
    for _ in range(2):
        assert run_kernel(package_copy, HOME=os.devnull, XDG_CACHE_HOME=os.devnull) == (11, 0)
