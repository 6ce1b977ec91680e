"""Measure how much of a corpus's top 100 survives when copies are added to it.

    python benchmarks/duplicates.py CORPUS [--words N] [--lang CODE]

The first documents of CORPUS are mined with one worker: as they are, with a backup copy, and with 2% of them repeated
ten times at random later positions. The last two are mined with and without `keep_duplicates`.
"""

import argparse
import random
from pathlib import Path
from tempfile import TemporaryDirectory

import idiomine

TOP_COUNT = 100
REPEATED_SHARE = 0.02
OCCURRENCE_COUNT = 10


def read_documents(corpus: Path, max_word_count: int, directory: Path) -> list[str]:
    idiomine.extract(corpus, directory / "extracted.txt")
    documents, word_count = [], 0
    for document in (directory / "extracted.txt").read_text(encoding="utf-8").strip().split("\n\n"):
        documents.append(document)
        if (word_count := word_count + len(document.split())) >= max_word_count:
            break
    return documents


def repeat_documents(documents: list[str]) -> list[str]:
    rng = random.Random(1)
    indices = rng.sample(range(len(documents)), max(1, round(REPEATED_SHARE * len(documents))))
    copies = [(rng.uniform(i, len(documents)), documents[i]) for i in indices for _ in range(OCCURRENCE_COUNT - 1)]
    return [document for _, document in sorted([*enumerate(documents), *copies])]


def mine_files(files: list[list[str]], lang: str | None, keep_duplicates: bool) -> tuple[set[str], int, int]:
    """Return the top expressions, the size of the lexicon and the number of dropped words."""
    with TemporaryDirectory(prefix="idiomine-") as directory:
        paths = [Path(directory, f"{index}.txt") for index in range(len(files))]
        for path, documents in zip(paths, files, strict=True):
            path.write_text("\n\n".join(documents), encoding="utf-8")
        run = idiomine.mine(
            paths, Path(directory, "run"), lang=lang, workers=1, layout="lines", keep_duplicates=keep_duplicates
        )
        dropped_word_count = run.info["duplicates"]["words"]
        return set(run.lexicon.table["expression"].head(TOP_COUNT)), len(run.lexicon), dropped_word_count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path, help="a file or directory")
    parser.add_argument("--words", type=int, default=1_500_000, help="the number of words to take from the corpus")
    parser.add_argument("--lang", help="the language code; by default it is detected")
    arguments = parser.parse_args()
    with TemporaryDirectory(prefix="idiomine-") as directory:
        documents = read_documents(arguments.corpus, arguments.words, Path(directory))
    corpora = {"doubled": [documents, documents], "2% repeated": [repeat_documents(documents)]}
    clean_top, row_count, dropped_word_count = mine_files([documents], arguments.lang, keep_duplicates=False)
    print(f"{'corpus':32}{'of the top':>12}{'rows':>10}{'words dropped':>16}")
    print(f"{'clean':32}{len(clean_top):12}{row_count:10,}{dropped_word_count:16,}", flush=True)
    for name, files in corpora.items():
        for keep_duplicates in (False, True):
            top, row_count, dropped_word_count = mine_files(files, arguments.lang, keep_duplicates)
            label = f"{name}, duplicates kept" if keep_duplicates else name
            print(f"{label:32}{len(top & clean_top):12}{row_count:10,}{dropped_word_count:16,}", flush=True)


if __name__ == "__main__":
    main()
