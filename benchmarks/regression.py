"""Compare the working tree with a git revision: the speed of five commands, and the lexicon of the sample.

    python benchmarks/regression.py DATA REVISION [--only ROW ...] [--repeats N]

Both versions run on this interpreter and its libraries, from temporary copies. For each row, an untimed run of each
version fills its kernel cache, and then the versions alternate. Times are medians, and a ratio above 1 means that the
working tree is slower. The exit code is 1 if the lexicons differ.

rows:
  help      idiomine --help
  sentence  tag one sentence with the built-in list
  mine      mine DATA/corpora/en
  tag       tag the text of tag.py with its lexicon
  extract   extract the large dump of extract.py, built from the well-formed dumps in DATA/dumps
  lexicon   mine the sample with --workers 1, and compare the lexicons
"""

import argparse
import compileall
import io
import shutil
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import polars as pl
from extract import XML_BYTES, write_large_dump
from measurement import (
    IDIOMINE_COMMAND,
    QUIET_IDIOMINE_COMMAND,
    Command,
    Measurement,
    measure_command,
    run_command,
    summarize_measurements,
)
from tag import SENTENCE, WORD_COUNT, write_lexicon, write_text

from idiomine.io.run_directory import LEXICON_FILE
from idiomine.io.temporary import remove_path

REPOSITORY_DIRECTORY = Path(__file__).resolve().parent.parent
REPEAT_COUNTS = {"help": 20, "sentence": 10, "mine": 3, "tag": 5, "extract": 3}
ROWS = [*REPEAT_COUNTS, "lexicon"]
DUMP_NAMES = ("enwiki-shortened.xml.bz2", "enwiki-table-markup.xml.bz2", "enwiki-2025-tiny.xml.bz2", "itwiki.xml.gz")


class Version(NamedTuple):
    label: str
    directory: Path  # holds src/ and the kernel cache

    @property
    def environment(self) -> dict[str, str]:
        return {"PYTHONPATH": str(self.directory / "src"), "NUMBA_CACHE_DIR": str(self.directory / "kernels")}


class Workload(NamedTuple):
    command: Command
    stdin: bytes = b""
    output_directory: Path | None = None  # deleted after each run, which would otherwise resume it


def create_versions(revision: str, work_directory: Path) -> list[Version]:
    """Return copies of `revision` and of the working tree, in that order."""
    baseline, current = Version(revision, work_directory / "old"), Version("working tree", work_directory / "new")
    archive = run_command(["git", "-C", REPOSITORY_DIRECTORY, "archive", "--format=tar", revision, "src"])
    with tarfile.open(fileobj=io.BytesIO(archive)) as file:
        file.extractall(baseline.directory)
    shutil.copytree(
        REPOSITORY_DIRECTORY / "src", current.directory / "src", ignore=shutil.ignore_patterns("__pycache__")
    )
    for version in (baseline, current):
        compileall.compile_dir(version.directory / "src", quiet=1)
        check_import_path(version)
    return [baseline, current]


def check_import_path(version: Version) -> None:
    command = [sys.executable, "-c", "import idiomine; print(idiomine.__file__)"]
    module_path = Path(run_command(command, environment=version.environment).decode().strip())
    if not module_path.is_relative_to(version.directory):
        sys.exit(f"{version.label} must import idiomine from {version.directory}, got {module_path}")


def prepare_workload(row: str, data_directory: Path, work_directory: Path, word_count: int, xml_bytes: int) -> Workload:
    match row:
        case "help":
            return Workload([*IDIOMINE_COMMAND, "--help"])
        case "sentence":
            return Workload([*QUIET_IDIOMINE_COMMAND, "tag"], stdin=SENTENCE.encode())
        case "mine":
            corpus, run_directory = data_directory / "corpora" / "en", work_directory / "run"
            command = [*QUIET_IDIOMINE_COMMAND, "mine", corpus, "-o", run_directory, "--lang", "en"]
            return Workload(command, output_directory=run_directory)
        case "tag":
            text_path, lexicon_path = work_directory / "text.txt", work_directory / "lexicon.tsv"
            write_text(data_directory, word_count, text_path)
            write_lexicon(text_path, lexicon_path)
            return Workload([*QUIET_IDIOMINE_COMMAND, "tag", "--lexicon", lexicon_path, text_path])
        case "extract":
            dump_path = work_directory / "large.xml.bz2"
            write_large_dump([data_directory / "dumps" / name for name in DUMP_NAMES], dump_path, xml_bytes)
            return Workload([*QUIET_IDIOMINE_COMMAND, "extract", dump_path])
    raise ValueError(f"row must be one of {', '.join(REPEAT_COUNTS)}, got {row!r}")


def measure_workload(workload: Workload, version: Version) -> Measurement:
    measurement = measure_command(workload.command, stdin=workload.stdin, environment=version.environment)
    if workload.output_directory:
        remove_path(workload.output_directory)
    return measurement


def compare_speed(row: str, workload: Workload, versions: list[Version], repeat_count: int) -> None:
    for version in versions:
        measure_workload(workload, version)
    measurements: dict[Version, list[Measurement]] = {version: [] for version in versions}
    for index in range(repeat_count):
        for version in reversed(versions) if index % 2 else versions:  # ABBA order cancels a drift in machine speed
            measurements[version].append(measure_workload(workload, version))
    baseline, current = summaries = [summarize_measurements(measurements[version]) for version in versions]
    print(
        f"{row}: ratio {current.seconds / baseline.seconds:.2f}, "
        f"in CPU time {current.cpu_seconds / baseline.cpu_seconds:.2f}"
    )
    for version, summary in zip(versions, summaries, strict=True):
        seconds = [measurement.seconds for measurement in measurements[version]]
        print(
            f"  {version.label:14}{summary.seconds:8.3f} s{summary.megabytes:7.0f} MB"
            f"   {min(seconds):.3f} to {max(seconds):.3f} s in {repeat_count} runs",
            flush=True,
        )


def mine_sample(version: Version) -> pl.DataFrame:
    run_directory = version.directory / "sample"
    command = [*QUIET_IDIOMINE_COMMAND, "mine", "--sample", "-o", run_directory, "--workers", 1]
    run_command(command, environment=version.environment)
    return pl.read_parquet(run_directory / LEXICON_FILE)


def describe_difference(baseline: pl.DataFrame, current: pl.DataFrame) -> str | None:
    """Return None if the two lexicons have the same columns, types and values, in the same order."""
    if baseline.schema != current.schema:
        return f"the schema changed from {baseline.schema} to {current.schema}"
    if baseline.height != current.height:
        return f"the row count changed from {baseline.height:,} to {current.height:,}"
    changed_columns = [name for name in baseline.columns if not baseline[name].equals(current[name])]
    return f"values changed in {', '.join(changed_columns)}" if changed_columns else None


def compare_lexicons(versions: list[Version]) -> None:
    baseline, current = map(mine_sample, versions)
    if difference := describe_difference(baseline, current):
        sys.exit(f"lexicon: {difference}")
    print(f"lexicon: equal, with {current.height:,} rows and {current.width} columns")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the data directory, with corpora/en and dumps/")
    parser.add_argument("revision", help="the git revision to compare with")
    parser.add_argument("--only", nargs="+", choices=ROWS, default=ROWS, metavar="ROW", help="the rows to run")
    parser.add_argument("--repeats", type=int, help="the number of timed runs of each version (default: 3 to 20)")
    parser.add_argument("--words", type=int, default=WORD_COUNT, help="the number of words for the row `tag`")
    parser.add_argument("--xml-bytes", type=int, default=XML_BYTES, help="the size of the dump for the row `extract`")
    arguments = parser.parse_args()
    with TemporaryDirectory(prefix="idiomine-") as directory:
        work_directory = Path(directory).resolve()
        versions = create_versions(arguments.revision, work_directory)
        for row, repeat_count in REPEAT_COUNTS.items():
            if row in arguments.only:
                workload = prepare_workload(row, arguments.data, work_directory, arguments.words, arguments.xml_bytes)
                compare_speed(row, workload, versions, arguments.repeats or repeat_count)
        if "lexicon" in arguments.only:
            compare_lexicons(versions)


if __name__ == "__main__":
    main()
