"""Measure how often an entry without a part of speech is read as its dictionary says, and the speed of parsing.

python benchmarks/notation.py DATA
"""

import argparse
import lzma
import random
import time
from pathlib import Path

from idiomine.patterns.notation import convert_entries, parse_alternatives
from idiomine.pos.tagger import TAGGER_LANGUAGES
from idiomine.pos.tags import VERB

NON_VERBAL_LABELS = ("n", "m", "f", "adj", "adv", "prep")


def read_entries(data_directory: Path, lang: str) -> dict[str, bool]:
    """Return whether each of Wiktionary's entries is a verb."""
    with lzma.open(
        data_directory / f"dictionaries/{lang}-wiktionary{'' if lang == 'en' else '-translations'}.tsv.xz"
    ) as file:
        rows = sorted(line.decode().rstrip("\n").split("\t") for line in file)
    return {text: label == "v" for text, label in rows if label in ("v", *NON_VERBAL_LABELS)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the data directory")
    parser.add_argument("--entries", type=int, default=300_000, help="the number of entries that are timed")
    arguments = parser.parse_args()
    for lang in TAGGER_LANGUAGES:
        entries = read_entries(arguments.data, lang)
        results: dict[bool, list[bool]] = {True: [], False: []}
        for is_verb, cell in zip(entries.values(), convert_entries(list(entries), lang), strict=True):
            results[is_verb].append(any(item[0].tag == VERB for item in parse_alternatives(cell)[:1]) == is_verb)
        verbs, others = (f"{sum(values) / len(values):.1%} of {len(values):,}" for values in results.values())
        print(f"{lang}: the first reading is right for {verbs} verbs and {others} other entries")
    rng, words = random.Random(1), " ".join(read_entries(arguments.data, "en")).split()
    texts = [" ".join(rng.choices(words, k=rng.choice([2, 2, 3]))) for _ in range(arguments.entries)]
    start_time = time.process_time()
    convert_entries(texts, "en")
    print(f"{len(texts):,} entries of random dictionary words: {time.process_time() - start_time:.1f} s of CPU time")


if __name__ == "__main__":
    main()
