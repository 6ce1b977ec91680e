"""A small English-Spanish corpus generated from a grammar, and a model trained with the real parser and aligner."""

import os
import random
import shutil

import numpy as np
import pytest
from filelock import FileLock

from idiomine import mt
from idiomine.mt.analysis.parsing import PARSER_PACKAGE, Parse
from idiomine.mt.models import language_model

PERSON_NOUNS = [("minister", "ministro"), ("teacher", "maestra"), ("farmer", "granjero"), ("nurse", "enfermera")]
OBJECT_NOUNS = [("house", "casa"), ("book", "libro"), ("table", "mesa"), ("bucket", "cubo"), ("ball", "pelota")]
LEGAL_NOUNS = [("law", "norma"), ("treaty", "tratado"), ("agreement", "acuerdo"), ("reform", "reforma")]
ADJECTIVES = [("red", "roj"), ("white", "blanc"), ("new", "nuev"), ("old", "viej"), ("small", "pequeñ")]
VERBS = [("bought", "compr"), ("found", "encontr"), ("painted", "pint"), ("washed", "lav")]
EXCLUDED_PHRASES = ("white table", "old farmers")  # tests use these to check generalization
IDIOM_SCORES = {"came into force": 0.1, "kicked the bucket": 0.2, "red tape": 0.1, "red house": 0.9}


def generate_noun_phrase(rng, nouns):
    """Return the English, the Spanish, and the past-tense suffix of a Spanish verb that agrees with it."""
    english, spanish = rng.choice(nouns)
    gender, plural_suffix = spanish[-1], rng.choice(["", "s"])
    english = english.replace("ty", "tie") + "s" if plural_suffix else english
    article = {"o": "el", "os": "los", "a": "la", "as": "las"}[gender + plural_suffix]
    spanish = f"{article} {spanish}{plural_suffix}"
    if rng.random() < 0.6:
        adjective, stem = rng.choice(ADJECTIVES)
        english, spanish = f"{adjective} {english}", f"{spanish} {stem}{gender}{plural_suffix}"
    return f"the {english}", spanish, "aron" if plural_suffix else "ó"


def generate_sentence_pair(rng):
    sample = rng.random()
    english_subject, spanish_subject, suffix = generate_noun_phrase(rng, LEGAL_NOUNS if sample < 0.15 else PERSON_NOUNS)
    if sample < 0.15:
        english, spanish = "came into force", f"entr{suffix} en vigor"
    elif sample < 0.25:
        english, spanish = "kicked the bucket", f"estir{suffix} la pata"
    else:
        (verb, stem), (english_object, spanish_object, _) = rng.choice(VERBS), generate_noun_phrase(rng, OBJECT_NOUNS)
        english, spanish = f"{verb} {english_object}", f"{stem}{suffix} {spanish_object}"
    if rng.random() < 0.3:
        english, spanish = f"{english} in Rome", f"{spanish} en Roma"
    return f"T{english_subject[1:]} {english}.", f"{spanish_subject.capitalize()} {spanish}."


def write_corpus(directory):
    rng = random.Random(0)
    pairs = list(dict.fromkeys(generate_sentence_pair(rng) for _ in range(1500)))
    pairs = [pair for pair in pairs if not any(phrase in pair[0] for phrase in EXCLUDED_PHRASES)]
    splits = {"test": pairs[:40], "dev": pairs[40:70], "train": pairs[70:], "small": pairs[70:130]}
    directory.mkdir()
    for name, split in splits.items():
        for side, language in enumerate(("en", "es")):
            (directory / f"{name}.{language}").write_text("".join(f"{pair[side]}\n" for pair in split), "utf-8")
    rows = [f"{expression}\t{score}\n" for expression, score in IDIOM_SCORES.items()]
    (directory / "idioms.tsv").write_text("expression\tcompositionality\n" + "".join(rows))


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """A directory with train, dev, test and small (.en and .es), idioms.tsv and the cache. All workers share it."""
    if not os.environ.get("CI"):
        pytest.importorskip(PARSER_PACKAGE, reason=f"needs: python -m spacy download {PARSER_PACKAGE}")
    base_directory = tmp_path_factory.getbasetemp()
    directory = (base_directory.parent if os.environ.get("PYTEST_XDIST_WORKER") else base_directory) / "parallel"
    with FileLock(f"{directory}.lock"):
        if not directory.exists():
            write_corpus(directory)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("IDIOMINE_CACHE", str(directory / "cache"))
        yield directory


@pytest.fixture
def working_directory(corpus, tmp_path, monkeypatch):
    """The current directory, with a copy of the corpus's files."""
    for pattern in ("*.en", "*.es", "idioms.tsv"):
        for path in corpus.glob(pattern):
            shutil.copy(path, tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="session")
def model_directory(cli, corpus):
    with FileLock(corpus / "model.lock"):
        if not (corpus / "model").exists():
            files = ["--source", corpus / "train.en", "--target", corpus / "train.es", "-o", corpus / "model"]
            cli("mt", "train", *files, "--lexicon", corpus / "idioms.tsv", "--threshold", 0.5, "--workers", 1)
    return corpus / "model"


@pytest.fixture(scope="session")
def model(model_directory):
    return mt.Model.load(model_directory)


@pytest.fixture(scope="session")
def parse_factory():
    """Builds a parse from `word/TAG/head/relation ...`, with 1-based heads."""

    def build_parse(text):
        words, tags, heads, relations = map(list, zip(*(word.split("/") for word in text.split()), strict=True))
        return Parse(words, [True] * len(words), tags, [int(head) - 1 for head in heads], relations)

    return build_parse


@pytest.fixture(scope="session")
def sentence_scorer():
    """Returns the log probability of each symbol of a sentence under a language model."""

    def score_sentence(table, symbols):
        history, backoffs = (np.zeros(language_model.ORDER - 1, dtype) for dtype in (np.uint32, np.float32))
        language_model.reset_state(table, history, backoffs)
        return [language_model.score_word(table, history, backoffs, np.uint32(symbol)) for symbol in symbols]

    return score_sentence
