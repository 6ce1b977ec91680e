"""Virtual environments that benchmarks create with uv."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

from measurement import Command, run_command

GENSIM_PYTHON_VERSION = "3.13"  # gensim has no build for Python 3.15
GENSIM_REQUIREMENT = "gensim>=4.4"


def find_uv() -> str:
    search_path = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    return shutil.which("uv", path=search_path) or sys.exit('uv is not installed. Run: pip install -e ".[bench]"')


def install_requirement(environment_directory: Path, requirement: str) -> None:
    # Files are copied, since changing the mode of a hard link would change uv's cache too.
    options = ["--quiet", "--compile-bytecode", "--link-mode=copy", "--python", environment_directory]
    run_command([find_uv(), "pip", "install", *options, requirement])


def create_gensim_peer(environment_directory: Path) -> Command:
    """Install gensim into a new environment, and return the command that runs gensim_peer.py in it."""
    run_command(
        [find_uv(), "venv", "--quiet", "--no-project", "--python", GENSIM_PYTHON_VERSION, environment_directory],
        environment={"PYENV_VERSION": GENSIM_PYTHON_VERSION},  # a pyenv shim runs only the selected version
    )
    install_requirement(environment_directory, GENSIM_REQUIREMENT)
    return [environment_directory / "bin" / "python", "-I", Path(__file__).with_name("gensim_peer.py")]
