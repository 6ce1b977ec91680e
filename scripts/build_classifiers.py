"""Train the shipped classifiers on the built-in lists, with the code of `idiomine train`.

    python scripts/build_classifiers.py DATA [--output DIRECTORY] [--reuse-vectors]

Run it again after a change to a built-in list, a tagger, the pattern search or a feature. It needs LightGBM,
huggingface_hub and safetensors, and downloads MiniLM for its input embeddings. Equal inputs give equal files.
"""

import argparse
import json
import lzma
import re
import time
from pathlib import Path
from zlib import crc32

lazy from huggingface_hub import hf_hub_download
lazy from safetensors import safe_open

import idiomine
from idiomine.identification.annotated_text import AnnotatedExpression, AnnotatedText, convert_sentences
from idiomine.identification.classifier import (
    CLASSIFIER_LANGUAGES,
    MODEL_DIRECTORY,
    NEUTRAL_MODEL_NAME,
    load_classifier,
)
from idiomine.identification.gold import GoldSentence, read_cupt
from idiomine.identification.training import build_neutral_examples, fit_classifier, fit_neutral_classifier
from idiomine.identification.training_corpus import TrainingCorpus
from idiomine.identification.tree_features import IDIOMS, PARTIAL
from idiomine.identification.vector_training import build_word_vectors
from idiomine.identification.word_vectors import NO_VECTORS, WordVectors
from idiomine.io.conllu import FORM
from idiomine.lexicon.matcher_builder import build_classifier_entries
from idiomine.pos import treebanks
from idiomine.pos.tagger import PosTagger, load_tagger
from idiomine.pos.training import fit_tagger

EMBEDDING_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
STREUSLE_PATH = "identification/en-streusle-train.cupt.xz"
DIMENSION_COUNT = 128
CONTEXT_CORPORA = ("corpora/en-fiction/sfgram-0.txt.xz", "corpora/en/wikipedia-00.txt.xz", "corpora/en/wikinews.txt.xz")
POSITIVE_WEIGHTS = {"en": 1.1, "de": 1.5, "es": 1.3, "bg": 2.3}  # PARSEME 1.0 marks less than later editions
BULGARIAN_AUXILIARIES = "съм е сме сте са бе беше бяха бил била било били бъде бъдат ще би не да"
UNSEEN_IDIOM_PERCENT = 70  # of MAGPIE's idioms, whose sentences are all in one fold


def train_word_vectors(data_directory: Path) -> WordVectors:
    """Start from the input embeddings of EMBEDDING_MODEL's whole words."""
    words = Path(hf_hub_download(EMBEDDING_MODEL, "vocab.txt")).read_text(encoding="utf-8").split("\n")
    with safe_open(hf_hub_download(EMBEDDING_MODEL, "model.safetensors"), "numpy") as tensors:
        embeddings = tensors.get_tensor("embeddings.word_embeddings.weight")
    rows = [row for row, word in enumerate(words) if re.fullmatch("[a-z]+", word)]
    texts = (lzma.decompress((data_directory / name).read_bytes()).decode() for name in CONTEXT_CORPORA)
    return build_word_vectors([words[row] for row in rows], embeddings[rows], texts, "en", DIMENSION_COUNT)


def read_magpie(path: Path) -> list[AnnotatedText]:
    """The trees must learn to judge both idioms that are in other folds and idioms that are not."""
    texts = []
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        for index, record in enumerate(map(json.loads, lines)):
            idiom_hash, group = divmod(crc32(record["idiom"].encode()), 100)
            expression = AnnotatedExpression((tuple(record["span"]),), (), record["label"] == "literal")
            group = idiom_hash if group < UNSEEN_IDIOM_PERCENT else index
            texts.append(AnnotatedText(re.sub(r"\s", " ", record["sentence"]), [expression], IDIOMS, group))
    return texts


def unmark_auxiliaries(sentence: GoldSentence) -> GoldSentence:
    """In Bulgarian, PARSEME 1.0 includes a verb's auxiliaries and negation in its expression; later editions do not."""
    auxiliaries, expressions = BULGARIAN_AUXILIARIES.split(), []
    for expression in sentence.expressions:
        words = tuple(word for word in expression.words if sentence.words[word].lower() not in auxiliaries)
        expressions.append(expression._replace(words=words) if len(words) > 1 else expression)
    return sentence._replace(expressions=expressions)


def read_texts(data_directory: Path, lang: str) -> list[AnnotatedText]:
    directory = data_directory / "identification"
    if lang != "en":
        sentences = read_cupt(directory / f"{lang}-parseme-train.cupt.xz")
        return convert_sentences(list(map(unmark_auxiliaries, sentences)) if lang == "bg" else sentences)
    return [
        *convert_sentences(read_cupt(data_directory / STREUSLE_PATH)),
        *convert_sentences(read_cupt(directory / "en-semcor-train.cupt.xz"), PARTIAL),
        *read_magpie(directory / "en-magpie-train.jsonl.xz"),
    ]


def train_held_out_tagger(data_directory: Path) -> PosTagger:
    """Return an English tagger that has the shipped one's lemmas, but was not trained on STREUSLE's sentences.

    The shipped one was, so a classifier would learn to trust its tags more than they deserve on new text.
    """
    streusle = {tuple(sentence.words) for sentence in read_cupt(data_directory / STREUSLE_PATH)}
    sentences = treebanks.read_treebank(data_directory / "treebanks" / "en_ewt-ud-train.conllu.xz")
    sentences = [sentence for sentence in sentences if tuple(sentence.get_column(FORM)) not in streusle]
    tagger = fit_tagger(treebanks.convert_sentences(sentences, "en"), "en")
    tagger.read_forms = load_tagger("en").read_forms
    return tagger


def build_corpus(data_directory: Path, lang: str, word_vectors: WordVectors) -> TrainingCorpus:
    lexicon = idiomine.load(lang)
    inventory = build_classifier_entries(lexicon._rows, lexicon._models, lang)
    tagger = train_held_out_tagger(data_directory) if lang == "en" else load_tagger(lang)
    return TrainingCorpus(read_texts(data_directory, lang), lang, inventory, tagger, word_vectors)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the data directory, with identification/, corpora/ and treebanks/")
    parser.add_argument("--output", type=Path, default=MODEL_DIRECTORY, help="the directory of the models")
    parser.add_argument("--reuse-vectors", action="store_true", help="keep the shipped word vectors; no download")
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    if arguments.reuse_vectors:
        vectors = {"en": load_classifier("en").parameters.word_vectors}
    else:
        vectors = {"en": train_word_vectors(arguments.data)}
    corpora = [build_corpus(arguments.data, lang, vectors.get(lang, NO_VECTORS)) for lang in CLASSIFIER_LANGUAGES]
    sentence_count = sum(corpus.sentence_count for corpus in corpora)
    neutral_classifier = fit_neutral_classifier(list(map(build_neutral_examples, corpora)), sentence_count)
    classifiers = {
        corpus.lang: fit_classifier(corpus, neutral_classifier.trees, POSITIVE_WEIGHTS[corpus.lang])
        for corpus in corpora
    }
    for name, classifier in {NEUTRAL_MODEL_NAME: neutral_classifier, **classifiers}.items():
        classifier.save(path := arguments.output / f"{name}.npz")
        print(f"{path}: {classifier.sentence_count} sentences, {path.stat().st_size / 1e6:.2f} MB")
    print(f"{time.process_time():.0f} s of CPU time")


if __name__ == "__main__":
    main()
