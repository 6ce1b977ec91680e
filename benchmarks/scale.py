"""Measure the time, memory and disk usage of `idiomine mine` on a corpus, and on copies with a growing vocabulary.

Usage: python benchmarks/scale.py CORPUS --work DIRECTORY [--copies 10] [--memory 4GB]
"""

import argparse
import os
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from measurement import (
    IDIOMINE_COMMAND,
    QUIET_IDIOMINE_COMMAND,
    Measurement,
    MemoryMonitor,
    check_exit_code,
    format_arguments,
    run_command,
)
from xopen import xopen

import idiomine
from idiomine.execution.executor import open_executor
from idiomine.execution.step_cache import StepCache
from idiomine.io.atomic import write_atomically
from idiomine.io.directories import list_files
from idiomine.io.streams import read_chunks
from idiomine.readers.inputs import partition_inputs
from idiomine.readers.source import ReadOptions
from idiomine.runs.counting_steps import encode_corpus
from idiomine.runtime.parallel import get_cpu_count
from idiomine.text.interner import intern_slices
from idiomine.text.tokenizer import KIND_SHIFT, WORD, tokenize

MIN_SHARED_COUNT = 5  # words with fewer occurrences get a different suffix in each copy
DISK_POLL_SECONDS = 2
MAX_RSS_UNIT_BYTES = 1 if sys.platform == "darwin" else 1024


def find_rare_words(corpus: Path) -> pl.Series:
    with TemporaryDirectory(prefix="idiomine-") as directory, open_executor(None) as executor:
        partitions = partition_inputs(corpus, ReadOptions(), Path(directory))
        encoded_corpus = encode_corpus(StepCache(Path(directory)), executor, partitions)
        return encoded_corpus.surface_forms.filter(encoded_corpus.load_vocabulary()["count"] < MIN_SHARED_COUNT)


def mark_rare_words(text: bytes, rare_words: pl.Series) -> bytes:
    """Insert a zero byte after each rare word."""
    data = np.frombuffer(text, np.uint8)
    starts, ends, flags = tokenize(text)
    token_ids, surface_forms = intern_slices(data, starts, ends)
    is_rare = pl.Series(surface_forms[:-1].tobytes().decode().split("\n")).is_in(rare_words.implode()).to_numpy()
    return np.insert(data, ends[is_rare[token_ids] & (flags >> KIND_SHIFT == WORD)], 0).tobytes()


def write_copies(corpus: Path, output_directory: Path, copy_count: int) -> None:
    """Write a subdirectory for each copy. The first is the corpus unchanged."""
    rare_words = find_rare_words(corpus)
    for file_index, path in enumerate(list_files(corpus)):
        marked_text = mark_rare_words(b"".join(read_chunks(path)), rare_words)
        for copy_index in range(copy_count):
            copy_directory = output_directory / str(copy_index)
            copy_directory.mkdir(parents=True, exist_ok=True)
            suffix = b"q%c" % (ord("a") + copy_index) if copy_index else b""
            with xopen(copy_directory / f"{file_index}.txt.zst", "wb", threads=0) as file:
                file.write(marked_text.replace(b"\0", suffix))


def get_disk_usage(directory: Path) -> int:
    total_bytes = 0
    for parent, _, names in directory.walk():
        for name in names:
            with suppress(FileNotFoundError):
                total_bytes += (parent / name).stat().st_size
    return total_bytes


def measure_mining(corpus: Path, run_directory: Path, memory: str) -> Measurement:
    """Print each step's time and peak resident memory, and then the totals."""
    shutil.rmtree(run_directory, ignore_errors=True)
    command = [*IDIOMINE_COMMAND, "mine", corpus, "-o", run_directory, "--lang", "en", "--memory", memory]
    disk_usages, stop_event = [], threading.Event()

    def poll_disk_usage() -> None:
        while not stop_event.wait(DISK_POLL_SECONDS):
            disk_usages.append(get_disk_usage(run_directory))

    threading.Thread(target=poll_disk_usage, daemon=True).start()
    start_time = time.perf_counter()
    process = subprocess.Popen(format_arguments(command), stderr=subprocess.PIPE, text=True)
    with MemoryMonitor(process.pid) as monitor:
        for line in process.stderr:
            if not line.endswith("left\n"):  # a time estimate, not the end of a step
                print(f"  {monitor.peak_bytes / 1e9:.2f} GB  {line}", end="", flush=True)
                monitor.peak_bytes = 0
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start_time
    stop_event.set()
    check_exit_code(command, os.waitstatus_to_exitcode(status))

    # Unlike polling, the operating system's ru_maxrss misses no short peak.
    result = Measurement(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * MAX_RSS_UNIT_BYTES)
    disk_usages.append(get_disk_usage(run_directory))
    words = idiomine.Run(run_directory)._artifacts.words
    print(
        f"{words.token_count:,} words of {len(words.counts):,} types: {result.seconds:.0f} s, "
        f"{result.cpu_seconds:.0f} CPU s, peak memory {result.gigabytes:.2f} GB, "
        f"disk {disk_usages[-1] / 1e9:.1f} GB (peak {max(disk_usages) / 1e9:.1f} GB)",
        flush=True,
    )
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path, help="a directory of English text files")
    parser.add_argument("--work", type=Path, required=True, help="the directory for the copies and the runs")
    parser.add_argument("--copies", type=int, default=10, choices=range(1, 27), metavar="N", help="from 1 to 26")
    parser.add_argument("--memory", default="4GB", help="passed to `idiomine mine`")
    arguments = parser.parse_args()
    work_directory, copies_directory = arguments.work, arguments.work / f"{arguments.copies}-copies"
    if not copies_directory.exists():
        with write_atomically(copies_directory) as partial_path:
            write_copies(arguments.corpus, partial_path, arguments.copies)
    # Fill the kernel cache: compilation in the small run would lower the ratio.
    shutil.rmtree(work_directory / "sample", ignore_errors=True)
    run_command([*QUIET_IDIOMINE_COMMAND, "mine", "--sample", "-o", work_directory / "sample"])
    small = measure_mining(copies_directory / "0", work_directory / "small", arguments.memory)
    large = measure_mining(copies_directory, work_directory / "large", arguments.memory)
    print(
        f"ratio: {large.seconds / small.seconds:.1f} in time, {large.cpu_seconds / small.cpu_seconds:.1f} in CPU time, "
        f"on {get_cpu_count()} cores"
    )


if __name__ == "__main__":
    main()
