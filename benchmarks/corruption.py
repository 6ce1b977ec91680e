"""Corrupt each file of a small run in turn, try the queries, repair the run with `mine`, and print the totals.

A query passes if it gives the intact run's result or reports that the run is corrupt. A repair passes if the queries
then give the results of an intact run and `marks.tsv` is unchanged. Format 1 is the compatibility tests' archive.
It has no checksums, so zeroed vectors give wrong results there.

Usage: python benchmarks/corruption.py [--methods fast paper] [--formats 1 2] [--corruptions ...] [--no-repair]
"""

import argparse
import logging
import shutil
import tarfile
from collections import Counter
from collections.abc import Callable
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import idiomine
from idiomine.explore.lexicon_handlers import LexiconHandlers
from idiomine.explore.review import Review
from idiomine.io.checksums import walk_files
from idiomine.io.run_directory import MARKS_FILE
from idiomine.lexicon.marks_store import MarkStore

ARCHIVE_PATH = Path(__file__).parents[1] / "tests" / "compatibility" / "format_1.tar.xz"
TOP_BY_METHOD = {"fast": 300, "paper": 150}  # as in the archive


def load_web_ui_entry(run_directory: Path) -> object:
    handlers = LexiconHandlers(
        Review(idiomine.load(run_directory), MarkStore(run_directory)), idiomine.Run(run_directory)
    )
    return handlers.get_entry({"phrase": "red tape"})["rows"].rows()


def zero_middle_third(path: Path) -> None:
    content = path.read_bytes()
    length = len(content) // 3
    path.write_bytes(content[:length] + bytes(length) + content[2 * length :])


def export_vectors(run_directory: Path) -> bytes:
    idiomine.Run(run_directory).export_vectors(path := run_directory.with_name("vectors.bin"))
    return path.read_bytes()


CORRUPTIONS: dict[str, Callable[[Path], object]] = {
    "truncated": lambda path: path.write_bytes(path.read_bytes()[: path.stat().st_size // 2]),
    "emptied": lambda path: path.write_bytes(b""),
    "deleted": Path.unlink,
    "zeroed": zero_middle_third,
}
QUERIES: dict[str, Callable[[Path], object]] = {
    "load": lambda run: idiomine.load(run).full_table.rows(),
    "tag": lambda run: idiomine.load(run).find("She lost my temper over red tapes and olive oil.", 1.0),
    "score": lambda run: idiomine.Run(run).score(["red tape", "the old boat", "RED TAPES"]).rows(),
    "explain": lambda run: [table.rows() for table in vars(idiomine.Run(run).explain("red tape")).values()],
    "concordance": lambda run: idiomine.Run(run).concordance("red tape").rows(),
    "vectors": export_vectors,
    "compare": lambda run: idiomine.compare(run, run).rows(),
    "evaluate": lambda run: idiomine.evaluate(run, known=run.with_name("known.txt")).rows(),
    "explore": load_web_ui_entry,
}


def mine_corpus(run_directory: Path, method: str) -> None:
    corpus = run_directory.with_name("corpus.txt")
    idiomine.mine(corpus, run_directory, lang="en", method=method, workers=1, top=TOP_BY_METHOD[method])


def run_queries(run_directory: Path) -> dict[str, str]:
    return {name: repr(query(run_directory)) for name, query in QUERIES.items()}


def classify_query(name: str, run_directory: Path, expected: str) -> str:
    try:
        return "unaffected" if repr(QUERIES[name](run_directory)) == expected else "WRONG RESULT"
    except idiomine.IdiomineError as error:
        return "reported" if "is corrupt" in str(error) else "OTHER MESSAGE"
    except KeyboardInterrupt:
        raise
    except BaseException:  # a panic in Polars is not an Exception
        return "TRACEBACK"


def check_run(directory: Path, method: str, format_version: int, corruptions: list[str], should_repair: bool) -> None:
    mined_run = shutil.copytree(directory / method, directory / f"{method}-mined-{format_version}")
    mine_corpus(mined_run, method)
    intact_run = directory / method if format_version == 1 else mined_run
    expected, expected_after_repair = run_queries(intact_run), run_queries(mined_run)
    marks = (intact_run / MARKS_FILE).read_bytes()
    names = sorted(path.relative_to(intact_run) for path in walk_files(intact_run) if path.name != MARKS_FILE)
    outcomes, repair_count = Counter[str](), 0
    for name, corruption in product(names, corruptions):
        run_directory = shutil.copytree(intact_run, directory / "corrupt")
        CORRUPTIONS[corruption](run_directory / name)
        for query_name in QUERIES:
            outcomes[outcome := classify_query(query_name, run_directory, expected[query_name])] += 1
            if outcome.isupper():
                print(f"  {outcome}: {query_name} with {name} {corruption}", flush=True)
        if should_repair:
            mine_corpus(run_directory, method)
            has_marks = (run_directory / MARKS_FILE).read_bytes() == marks
            repair_count += has_marks and run_queries(run_directory) == expected_after_repair
        shutil.rmtree(run_directory)
    totals = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common())
    repairs = f"; {repair_count} repaired with their marks" if should_repair else ""
    print(f"{method}, format {format_version}, {len(names) * len(corruptions)} cases: {totals}{repairs}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--methods", nargs="+", choices=TOP_BY_METHOD, default=list(TOP_BY_METHOD))
    parser.add_argument("--formats", nargs="+", type=int, choices=[1, 2], default=[2, 1])
    parser.add_argument("--corruptions", nargs="+", choices=CORRUPTIONS, default=["truncated", "deleted", "zeroed"])
    parser.add_argument("--repair", action=argparse.BooleanOptionalAction, default=True)
    arguments = parser.parse_args()
    logging.getLogger("idiomine").setLevel(logging.ERROR)
    with TemporaryDirectory(prefix="idiomine-") as directory, tarfile.open(ARCHIVE_PATH) as archive:
        archive.extractall(directory)
        Path(directory, "known.txt").write_text("red tape\nblue moon\n", encoding="utf-8")
        for format_version, method in product(arguments.formats, arguments.methods):
            check_run(Path(directory), method, format_version, arguments.corruptions, arguments.repair)


if __name__ == "__main__":
    main()
