"""Install the last commit outside the checkout, and check that it mines the sample, tags and serves the web UI.

    python benchmarks/installed.py [--python PYTHON] [--keep DIRECTORY]

It is installed from a wheel into a read-only location, and from a local git URL. Root can write anywhere, so under root
the read-only installation runs as `nobody`, who must be able to run PYTHON. Needs uv and git, on Linux or macOS.
"""

import argparse
import json
import os
import pwd
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.request import urlopen

from environments import find_uv, install_requirement
from measurement import run_command

REPOSITORY_DIRECTORY = Path(__file__).resolve().parent.parent
DEFAULT_PYTHON = os.path.realpath(sys.executable)  # a symbolic link may be in a directory that `nobody` cannot read
SENTENCE = "They cut the red tape, and in the long run it paved the way for reform.\n"
STATIC_FILE_PATTERN = re.compile(r'"(?:\./)?([\w-]+\.(?:js|css|svg))"')


def fetch_text(url: str) -> str:
    with urlopen(url) as response:
        return response.read().decode()


def fetch_static_files(url: str) -> set[str]:
    """Fetch the index and, recursively, the files that it links to. Return their names."""
    pending_names, fetched_names = {""}, set()
    while pending_names:
        fetched_names.add(name := pending_names.pop())
        pending_names |= set(STATIC_FILE_PATTERN.findall(fetch_text(url + name))) - fetched_names
    return fetched_names


class Installation:
    """A virtual environment with idiomine from `source_url`, and an empty home directory to run it in."""

    def __init__(self, directory: Path, python: str, source_url: str, *, is_read_only: bool) -> None:
        self.directory, self.home_directory = directory, directory / "home"
        self.is_read_only = is_read_only
        self.failure_count = 0
        self.home_directory.mkdir(parents=True)

        environment_directory = directory / "venv"
        run_command([find_uv(), "venv", "--quiet", "--python", python, environment_directory])
        install_requirement(environment_directory, f"idiomine[sample] @ {source_url}")
        self.executable = environment_directory / "bin" / "idiomine"

        self.environment = {"HOME": str(self.home_directory), "PATH": os.defpath}
        self.process_options: dict[str, Any] = {"cwd": self.home_directory, "text": True}
        if is_read_only and os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            shutil.chown(self.home_directory, nobody.pw_uid)
            self.process_options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        elif is_read_only:
            run_command(["chmod", "-R", "a-w", environment_directory])

    def check_condition(self, condition: object, failure_message: str) -> None:
        if not condition:
            self.failure_count += 1
            print(f"  FAILED: {failure_message}", flush=True)

    def run_idiomine(self, label: str, *arguments: str, stdin: str = "", **variables: str) -> str:
        """Print the command's time and return its standard output. `variables` override the environment."""
        start_time = time.perf_counter()
        result = subprocess.run(
            [self.executable, *arguments],
            input=stdin,
            capture_output=True,
            env=self.environment | variables,
            **self.process_options,
        )
        self.check_condition(result.returncode == 0, f"{label}\n{result.stderr[-500:]}")
        print(f"  {label:52}{time.perf_counter() - start_time:6.1f} s", flush=True)
        return result.stdout

    def get_kernel_modification_times(self) -> dict[Path, int]:
        return {path: path.stat().st_mtime_ns for path in self.directory.rglob("*.nbc")}

    def check_mining(self) -> None:
        self.run_idiomine("mine the sample, with an empty kernel cache", "mine", "--sample", "-o", "run")
        kernel_times = self.get_kernel_modification_times()
        self.check_condition(kernel_times, "Numba cached no kernel")
        is_cached_in_home = all(path.is_relative_to(self.home_directory) for path in kernel_times)
        self.check_condition(is_cached_in_home == self.is_read_only, "the kernel cache is in the wrong directory")
        self.run_idiomine("mine the sample, with a warm kernel cache", "mine", "--sample", "-o", "second-run")
        self.check_condition(self.get_kernel_modification_times() == kernel_times, "the second run compiled a kernel")

    def check_tagging(self) -> None:
        output = self.run_idiomine("tag with the run", "tag", "-l", "run", "--threshold", "1", stdin=SENTENCE)
        self.check_condition(output, "tag printed no match")
        output = self.run_idiomine("tag with the built-in list", "tag", stdin=SENTENCE)
        self.check_condition("red tape" in output, "tag did not match 'red tape'")

    def check_web_ui(self) -> None:
        command = [self.executable, "--quiet", "explore", "run", "--port", "0", "--no-browser"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=self.environment, **self.process_options) as server:
            try:
                url = server.stdout.readline().strip()
                self.check_condition(url, "explore printed no URL")
                if not url:
                    return
                file_count = len(fetch_static_files(url))
                self.check_condition(file_count > 1, "the index links to no static file")
                self.check_condition(json.loads(fetch_text(f"{url}api/rows"))["rows"], "api/rows has no rows")
                entry = json.loads(fetch_text(f"{url}api/entry?phrase=red+tape"))
                self.check_condition(entry["words"], "api/entry has no words")
                print(f"  the web UI serves {file_count} files, the lexicon and an entry", flush=True)
            finally:
                server.terminate()

    def run_checks(self) -> None:
        self.check_mining()
        self.check_tagging()
        self.check_web_ui()
        if self.is_read_only:
            label = "concordance, with no writable home directory"
            self.run_idiomine(label, "concordance", "run", "red tape", HOME=os.devnull)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--python", default=DEFAULT_PYTHON, help="the interpreter to install for")
    parser.add_argument("--keep", type=Path, help="install into this new directory, and do not delete it")
    arguments = parser.parse_args()
    failure_count = 0
    with TemporaryDirectory(prefix="idiomine-") as temporary_directory:
        directory = (arguments.keep or Path(temporary_directory)).resolve()
        clone_directory, dist_directory = directory / "clone", directory / "dist"
        run_command(
            ["git", "-c", "advice.detachedHead=false", "clone", "--quiet", REPOSITORY_DIRECTORY, clone_directory]
        )
        directory.chmod(0o755)
        build_options = ["--quiet", "--python", arguments.python, "--out-dir", dist_directory]
        run_command([find_uv(), "build", *build_options, clone_directory])
        [wheel_path] = dist_directory.glob("*.whl")
        for name, source_url, is_read_only in [
            ("wheel", wheel_path.as_uri(), True),
            ("git", f"git+{clone_directory.as_uri()}", False),
        ]:
            print(f"from {source_url}{', read-only' if is_read_only else ''}", flush=True)
            installation = Installation(directory / name, arguments.python, source_url, is_read_only=is_read_only)
            installation.run_checks()
            failure_count += installation.failure_count
    if failure_count:
        sys.exit(f"{failure_count} checks failed.")


if __name__ == "__main__":
    main()
