"""Time the commands that query a finished run, each as a new process.

    python benchmarks/queries.py RUN OTHER_RUN [--repeats N]

The kernel cache is filled first. The 10,000 unlisted phrases are listed ones in upper case, which are scored from the
corpus.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from measurement import QUIET_IDIOMINE_COMMAND, measure_repeatedly, run_command

import idiomine

PHRASE_COUNT = 10_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("run", type=Path, help="an English run with at least 10,000 rows")
    parser.add_argument("other", type=Path, help="a second run, for `idiomine compare`")
    parser.add_argument("--repeats", type=int, default=3, help="the number of measurements of each command")
    arguments = parser.parse_args()
    run_directory = arguments.run
    phrases = idiomine.load(run_directory).full_table["expression"].sample(PHRASE_COUNT, seed=1)
    with TemporaryDirectory(prefix="idiomine-") as directory:
        listed_path, unlisted_path = Path(directory, "listed.txt"), Path(directory, "unlisted.txt")
        listed_path.write_text("\n".join(phrases), encoding="utf-8")
        unlisted_path.write_text("\n".join(phrases.str.to_uppercase()), encoding="utf-8")
        commands = {
            "list --top 20": ["list", run_directory, "--top", 20],
            "score, listed": ["score", run_directory, "red tape"],
            "score, unlisted": ["score", run_directory, "at the end of the day"],
            "explain": ["explain", run_directory, "red tape"],
            "concordance": ["concordance", run_directory, "red tape"],
            f"score, {PHRASE_COUNT:,} listed": ["score", run_directory, "--file", listed_path],
            f"score, {PHRASE_COUNT:,} unlisted": ["score", run_directory, "--file", unlisted_path],
            "compare": ["compare", run_directory, arguments.other],
        }
        run_command([*QUIET_IDIOMINE_COMMAND, *commands["explain"]])
        for label, command in commands.items():
            measurement = measure_repeatedly([*QUIET_IDIOMINE_COMMAND, *command], arguments.repeats)
            print(f"{label:28}{measurement.seconds:6.2f} s{measurement.megabytes:7.0f} MB", flush=True)


if __name__ == "__main__":
    main()
