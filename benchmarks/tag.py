"""Time `idiomine tag` beside ahocorasick_rs and spaCy's PhraseMatcher, and on small inputs.

    python benchmarks/tag.py DATA [--words N] [--no-spacy]

The lexicon is the text's 300,000 most frequent bigrams and trigrams with random scores, so about every second word is
in a match. Each tool is a new process that loads the lexicon, ignores case and resolves overlaps. idiomine also writes
every match as JSON; the peers only count theirs. The built-in list, with its classifier, is timed on the same text.
"""

import argparse
import lzma
import subprocess
import sys
import time
import timeit
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from measurement import (
    QUIET_IDIOMINE_COMMAND,
    format_arguments,
    measure_command,
    measure_repeatedly,
    print_comparison,
)
lazy import spacy

import idiomine

WORD_COUNT = 10_000_000
EXPRESSION_COUNT = 300_000
SPACY_TAGGER_WORD_COUNT = 30_000
FIND_CALL_COUNT = 10_000
SENTENCE = "After years of red tape, the council finally gave up and let the café’s owners set foot in their building."


def cycle_corpus_lines(data_directory: Path) -> Iterator[str]:
    for path in cycle(sorted(data_directory.glob("corpora/en/*.xz"), reverse=True)):
        with lzma.open(path, "rt", encoding="utf-8") as file:
            yield from file


def write_text(data_directory: Path, word_count: int, output_path: Path) -> None:
    remaining_count = word_count
    with output_path.open("w", encoding="utf-8") as file:
        for line in cycle_corpus_lines(data_directory):
            file.write(line)
            remaining_count -= line.count(" ") + (line != "\n")
            if remaining_count <= 0:
                break


def write_lexicon(text_path: Path, output_path: Path) -> None:
    ngrams = idiomine.ngrams(text_path, min_count=2)
    counts = ngrams.group_by(pl.col("expression").str.to_lowercase()).agg(pl.sum("count"))
    table = counts.sort("count", "expression", descending=True).head(EXPRESSION_COUNT).select("expression")
    scores = np.random.default_rng(1).random(table.height).round(4)
    table.with_columns(compositionality=scores).write_csv(output_path, separator="\t")


def time_large_inputs(data_directory: Path, work_directory: Path, word_count: int, *, include_spacy: bool) -> None:
    text_path, lexicon_path = work_directory / "text.txt", work_directory / "lexicon.tsv"
    write_text(data_directory, word_count, text_path)
    write_lexicon(text_path, lexicon_path)
    command = [*QUIET_IDIOMINE_COMMAND, "tag", "--lexicon", lexicon_path, text_path]
    peer_command = [sys.executable, Path(__file__).with_name("tag_peers.py")]
    empty_cache = {"NUMBA_CACHE_DIR": str(work_directory / "large-input-kernels")}
    with subprocess.Popen(format_arguments(command), stdout=subprocess.PIPE) as process:
        print(f"idiomine: {sum(1 for _ in process.stdout):,} matches", flush=True)
    measurements = {
        "idiomine": measure_repeatedly(command, 3),
        "idiomine, with an empty kernel cache": measure_command(command, environment=empty_cache),
        "ahocorasick_rs": measure_command([*peer_command, "ahocorasick_rs", lexicon_path, text_path]),
    }
    measurements["idiomine, built-in list and classifier"] = measure_repeatedly(
        [*QUIET_IDIOMINE_COMMAND, "tag", "--lang", "en", text_path], 2
    )
    if include_spacy:
        measurements["spaCy PhraseMatcher"] = measure_command([*peer_command, "spacy", lexicon_path, text_path])
    write_text(data_directory, 10 * word_count, text_path)
    measurements["idiomine, ten times the text"] = measure_command(command)
    print_comparison(measurements)


def time_spacy_tagger(data_directory: Path, work_directory: Path) -> None:
    """Print the speed of parts of speech alone, which a classifier that is built on spaCy could not exceed."""
    write_text(data_directory, SPACY_TAGGER_WORD_COUNT, text_path := work_directory / "sample.txt")
    pipeline = spacy.load("en_core_web_sm", enable=["tok2vec", "tagger"])
    lines = text_path.read_text(encoding="utf-8").splitlines()
    seconds = timeit.timeit(lambda: list(pipeline.pipe(lines)), timer=time.process_time, number=1)
    print(f"spaCy's small tagger: {SPACY_TAGGER_WORD_COUNT / seconds:,.0f} words a second on one core")


def time_small_inputs(work_directory: Path) -> None:
    command = [*QUIET_IDIOMINE_COMMAND, "tag"]
    empty_cache = {"NUMBA_CACHE_DIR": str(work_directory / "small-input-kernels")}
    cold = measure_command(command, stdin=SENTENCE.encode(), environment=empty_cache)
    warm = measure_repeatedly(command, 5, stdin=SENTENCE.encode())
    print(
        f"one sentence from the shell, built-in list: {warm.seconds:.2f} s; "
        f"with an empty kernel cache {cold.seconds:.2f} s"
    )
    lexicon = idiomine.load("en")
    match_count = len(lexicon.find(SENTENCE))
    seconds = timeit.timeit(lambda: lexicon.find(SENTENCE), number=FIND_CALL_COUNT) / FIND_CALL_COUNT
    print(f"find, {len(SENTENCE.split())} words and {match_count} matches: {seconds * 1e6:.0f} microseconds")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the data directory, with corpora/en")
    parser.add_argument("--words", type=int, default=WORD_COUNT, help="the number of words in the text")
    parser.add_argument("--no-spacy", action="store_true", help="skip spaCy, which takes over a minute")
    arguments = parser.parse_args()
    with TemporaryDirectory(prefix="idiomine-") as directory:
        time_large_inputs(arguments.data, Path(directory), arguments.words, include_spacy=not arguments.no_spacy)
        if not arguments.no_spacy:
            time_spacy_tagger(arguments.data, Path(directory))
        time_small_inputs(Path(directory))


if __name__ == "__main__":
    main()
