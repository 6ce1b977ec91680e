"""Mine the eight languages of Roberts & Egg (2018) from their full Wikipedias.

    python scripts/rebuild_paper_languages.py DIRECTORY [--only CODE ...] [OPTIONS OF `idiomine mine`]

Each language gets a run, DIRECTORY/CODE, and a table, DIRECTORY/CODE.tsv. For their method, add `--method paper`.
A second invocation resumes the first. A failure in one language does not stop the others.
"""

import argparse
import subprocess
import sys
from pathlib import Path

LANGUAGE_CODES = ("eu", "bg", "cs", "pt", "nl", "es", "de", "en")  # the small Wikipedias first


def run_idiomine(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "idiomine", *map(str, arguments)], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("directory", type=Path, help="the output directory")
    parser.add_argument(
        "--only", nargs="+", choices=LANGUAGE_CODES, default=LANGUAGE_CODES, metavar="CODE", help="some of: %(choices)s"
    )
    arguments, mining_options = parser.parse_known_args()
    failed_codes = []
    for code in arguments.only:
        run_directory = arguments.directory / code
        print(f"== {code}", file=sys.stderr)
        try:
            run_idiomine("mine", f"wiki:{code}", "-o", run_directory, "--lang", code, *mining_options)
            run_idiomine("list", run_directory, "--all", "-o", run_directory.with_suffix(".tsv"))
        except subprocess.CalledProcessError:
            failed_codes.append(code)
    if failed_codes:
        sys.exit(f"Not finished: {', '.join(failed_codes)}. See the messages above, then run this script again.")


if __name__ == "__main__":
    main()
