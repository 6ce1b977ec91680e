"""Time the spaCy component beside a blank pipeline, and the scikit-learn tokenizer beside the default one.

    python benchmarks/integrations.py DATA [--lexicon LEXICON] [--words N]

Each figure is the lowest CPU time of several passes over the same English text, so every cache is warm.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from pos_tagger import measure_cpu_seconds
from tag import write_text
lazy import spacy
lazy from sklearn.feature_extraction.text import CountVectorizer

lazy from idiomine.integrations.sklearn import Tokenizer


def time_spacy(texts: list[str], lexicon: str) -> tuple[float, float]:
    nlp = spacy.blank("en")
    baseline_seconds = measure_cpu_seconds(lambda: list(nlp.pipe(texts)))
    nlp.add_pipe("idiomine", config={"lexicon": lexicon})
    return baseline_seconds, measure_cpu_seconds(lambda: list(nlp.pipe(texts)))


def time_sklearn(texts: list[str], lexicon: str) -> tuple[float, float]:
    baseline, vectorizer = CountVectorizer(), CountVectorizer(tokenizer=Tokenizer(lexicon), token_pattern=None)
    return measure_cpu_seconds(lambda: baseline.fit(texts)), measure_cpu_seconds(lambda: vectorizer.fit(texts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the data directory, with corpora/en")
    parser.add_argument("--lexicon", default="en", help="a built-in list, a run or a table")
    parser.add_argument("--words", type=int, default=150_000, help="the number of words in the text")
    arguments = parser.parse_args()
    with TemporaryDirectory(prefix="idiomine-") as directory:
        write_text(arguments.data, arguments.words, path := Path(directory, "text.txt"))
        text = path.read_text("utf-8")
    for unit, separator in (("documents", "\n\n"), ("paragraphs", "\n")):
        texts = list(filter(None, text.split(separator)))
        for name, time_library in (("spaCy", time_spacy), ("scikit-learn", time_sklearn)):
            baseline_seconds, seconds = time_library(texts, arguments.lexicon)
            ratio = seconds / baseline_seconds
            print(
                f"{name}, {len(texts):,} {unit}: {baseline_seconds:.2f} s; with idiomine {seconds:.2f} s ({ratio:.2f}x)"
            )


if __name__ == "__main__":
    main()
