"""Rebuild the shipped part-of-speech taggers.

    python scripts/build_taggers.py DATA [--lang LANG ...] [--cache DIRECTORY]

Each is trained on treebanks without their held-out sentences. English and German also learn from corpus text that
spaCy's `en_core_web_sm` and `de_core_news_sm` (both MIT) have tagged; those must be installed unless the cache has
their output.
"""

import argparse
import lzma
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

lazy import spacy

lazy from idiomine.io.conllu import FORM, Sentence
lazy from idiomine.pos.tagger import MODEL_DIRECTORY
lazy from idiomine.pos.training import fit_tagger
lazy from idiomine.pos.treebanks import convert_sentences, read_treebank

# EWT dev and the PUD treebanks overlap the development sets of expression identification, and are not used.
TRAINING_TREEBANKS = {
    "en": ["en_ewt-ud-train"],
    "de": ["de_gsd-ud-dev", "de_gsd-ud-test"],
    "es": ["es_gsd-ud-dev", "es_gsd-ud-test"],
    "pt": ["pt_bosque-ud-train", "pt_bosque-ud-dev"],
    "nl": ["nl_alpino-ud-dev", "nl_alpino-ud-test", "nl_lassysmall-ud-dev", "nl_lassysmall-ud-test"],
    "cs": ["cs_cac-ud-dev", "cs_cac-ud-test"],
}
TEST_TREEBANKS = {"en": ["en_ewt-ud-dev", "en_pud-ud-test"], "es": ["es_pud-ud-test"], "pt": ["pt_bosque-ud-test"]}
# A language without a test treebank holds out every eighth run of 25 sentences.
HELD_OUT_PERIOD, HELD_OUT_RUN_LENGTH = 8, 25
# The spaCy model of a language, and the number of words that it tags in each corpus.
TEACHERS = {
    "en": ("en_core_web_sm", {"en-fiction/sfgram-0": 300_000, "en/wikinews": 100_000, "en/wikipedia-00": 100_000}),
    "de": ("de_core_news_sm", {"de/wikipedia": 500_000}),
}
MAX_PARAGRAPH_WORDS = 150
PARTICLE_TAGS = ("RP", "PTKVZ")
TEACHER_FEATURES = {
    **dict.fromkeys(["VBN", "VVPP"], "VerbForm=Part"),
    **dict.fromkeys(["PRP$", "WP$", "PPOSAT"], "Poss=Yes"),
    "PRF": "Reflex=Yes",
}


def split_treebanks(data_directory: Path, lang: str) -> tuple[list[Sentence], dict[str, list[Sentence]]]:
    """Return the training sentences, and the sentences of each test set."""

    def read_sentences(name: str) -> list[Sentence]:
        return read_treebank(data_directory / "treebanks" / f"{name}.conllu.xz")

    sentences = [sentence for name in TRAINING_TREEBANKS[lang] for sentence in read_sentences(name)]
    if lang in TEST_TREEBANKS:
        return sentences, {name: read_sentences(name) for name in TEST_TREEBANKS[lang]}
    training_sentences: list[Sentence] = []
    test_sentences: list[Sentence] = []
    for index, sentence in enumerate(sentences):
        (training_sentences if index // HELD_OUT_RUN_LENGTH % HELD_OUT_PERIOD else test_sentences).append(sentence)
    return training_sentences, {f"{lang} held out": test_sentences}


def remove_development_sentences(sentences: list[Sentence], data_directory: Path, lang: str) -> list[Sentence]:
    """Remove the sentences that PARSEME's development set of `lang` has too."""
    path = data_directory / "gold" / "parseme" / lang.upper() / "dev.cupt.xz"
    if not path.exists():
        return sentences
    excluded_forms = {tuple(sentence.get_column(FORM)[:6]) for sentence in read_treebank(path)}
    return [sentence for sentence in sentences if tuple(sentence.get_column(FORM)[:6]) not in excluded_forms]


def sample_paragraphs(path: Path, word_count: int) -> Iterator[str]:
    with lzma.open(path, "rt", encoding="utf-8") as file:
        paragraphs = file.readlines()
    random.Random(0).shuffle(paragraphs)
    for paragraph in paragraphs:
        if 5 <= len(words := paragraph.split()) <= MAX_PARAGRAPH_WORDS:
            yield " ".join(words)
            if (word_count := word_count - len(words)) <= 0:
                return


def write_teacher_treebank(data_directory: Path, lang: str, path: Path) -> None:
    """Write spaCy's tags for a sample of the corpora as CoNLL-U. Its German lemmas are unreliable, and are omitted."""
    model_name, word_counts = TEACHERS[lang]
    pipeline = spacy.load(model_name, exclude=["parser", "ner", *(["lemmatizer"] if lang == "de" else [])])
    lines = []
    for corpus, word_count in word_counts.items():
        paragraphs = sample_paragraphs(data_directory / "corpora" / f"{corpus}.txt.xz", word_count)
        for document in pipeline.pipe(paragraphs, batch_size=32):
            for number, token in enumerate(document, 1):
                features = TEACHER_FEATURES.get(token.tag_, str(token.morph) or "_")
                relation = "compound:prt" if token.tag_ in PARTICLE_TAGS else "_"
                cells = [str(number), token.text, token.lemma_ or "_", token.pos_, token.tag_, features, "_", relation]
                lines.append("\t".join([*cells, "_", "_" if token.whitespace_ else "SpaceAfter=No"]))
            lines.append("")
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def build_tagger(data_directory: Path, lang: str, cache_directory: Path) -> None:
    sentences = remove_development_sentences(split_treebanks(data_directory, lang)[0], data_directory, lang)
    teacher_tokens = []
    if lang in TEACHERS:
        if not (teacher_path := cache_directory / f"{lang}-teacher.conllu").exists():
            write_teacher_treebank(data_directory, lang, teacher_path)
        teacher_tokens = convert_sentences(read_treebank(teacher_path), lang)
    path = MODEL_DIRECTORY / f"{lang}.npz"
    fit_tagger(convert_sentences(sentences, lang), lang, teacher_tokens).save(path)
    print(f"{lang}: {len(sentences):,} treebank sentences, {path.stat().st_size:,} bytes", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the directory with treebanks/, corpora/ and gold/")
    parser.add_argument("--lang", nargs="+", choices=list(TRAINING_TREEBANKS), default=list(TRAINING_TREEBANKS))
    parser.add_argument("--cache", type=Path, help="an existing directory that keeps spaCy's output between builds")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        for lang in arguments.lang:
            build_tagger(arguments.data, lang, arguments.cache or Path(temporary_directory))


if __name__ == "__main__":
    main()
