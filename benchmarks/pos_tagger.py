"""Accuracy of the shipped part-of-speech taggers on held-out treebank text, and their speed on one core.

python benchmarks/pos_tagger.py DATA [--lang LANG ...]
"""

import argparse
import lzma
import runpy
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from idiomine.pos import tags
from idiomine.pos.tagger import TAGGER_LANGUAGES, PosTagger, load_tagger
from idiomine.pos.training import pack_tokens
from idiomine.pos.treebanks import TreebankToken, convert_sentences
from idiomine.runtime.array_types import UInt8Array
from idiomine.text.characters import normalize_unicode
from idiomine.text.tokenizer import BOUNDARY_MASK, FLAG_MASK, tokenize

BUILD_SCRIPT = Path(__file__).parent.parent / "scripts" / "build_taggers.py"
CORPORA = {
    "en": "en/wikipedia-01",
    "de": "de/wikipedia",
    "es": "es/parlamint",
    "pt": "pt/machado",
    "nl": "nl/openboek",
    "cs": "cs/eltec-novels",
}
CORPUS_CHARACTERS = 5_000_000
VOCABULARY_SIZE = 1_000_000
REPORTED_TAGS = {
    "verb": [tags.VERB, tags.PARTICIPLE, tags.AUX],
    **{tags.TAG_NAMES[tag]: [tag] for tag in (tags.PARTICIPLE, tags.PARTICLE, tags.POSSESSIVE, tags.REFLEXIVE)},
    "PROPN": [tags.PROPN],
}


def tag_treebank(tagger: PosTagger, tokens: Sequence[TreebankToken]) -> tuple[UInt8Array, UInt8Array]:
    """Return the predicted and the expected tags."""
    forms, packed_tokens, expected = pack_tokens(tokens)
    return tagger.tag_tokens(packed_tokens, tagger.encode_forms(forms)), expected


def report_accuracy(tagger: PosTagger, name: str, tokens: list[TreebankToken]) -> None:
    predicted, expected = tag_treebank(tagger, tokens)
    variants = {
        "lowercase": [token._replace(form=token.form.lower()) for token in tokens],
        "capitals": [token._replace(form=token.form.upper()) for token in tokens],
        "unpunctuated": [token for token in tokens if token.tag != tags.PUNCT or token.flags & BOUNDARY_MASK],
    }
    print(f"{name}: {len(tokens):,} tokens, accuracy over {tags.TAG_COUNT} tags {(predicted == expected).mean():.1%}")
    print(
        "  " + ", ".join(f"{key} {np.equal(*tag_treebank(tagger, text)).mean():.1%}" for key, text in variants.items())
    )
    for label, tag_group in REPORTED_TAGS.items():
        is_predicted, is_expected = np.isin(predicted, tag_group), np.isin(expected, tag_group)
        if count := is_expected.sum():
            correct_count = (is_predicted & is_expected).sum()
            precision = correct_count / max(is_predicted.sum(), 1)
            print(f"  {label}: precision {precision:.2f}, recall {correct_count / count:.2f} of {count}")
    read_form = tagger.create_reading_function()
    readings = [
        (read_form(token.form), token.lemma) for token in tokens if token.lemma and tags.VERB_TAGS >> token.tag & 1
    ]
    # Treebanks differ in whether a verb's lemma includes a separated prefix.
    is_correct = [
        reading.verb is not None
        and (lemma == reading.verb or (tagger.lang in ("de", "nl") and lemma.endswith(reading.verb)))
        for reading, lemma in readings
    ]
    print(f"  verb lemmas: {np.mean(is_correct):.1%} of {len(readings)}")


def measure_cpu_seconds(function: Callable[[], object], call_count: int = 1) -> float:
    """Return the CPU time of one call, as the best of three rounds."""
    durations = []
    for _ in range(3):
        start = time.process_time()
        for _ in range(call_count):
            function()
        durations.append((time.process_time() - start) / call_count)
    return min(durations)


def report_speed(tagger: PosTagger, corpus_path: Path) -> None:
    with lzma.open(corpus_path, "rt", encoding="utf-8") as file:
        text = file.read(CORPUS_CHARACTERS).encode()
    forms, tokens, _ = pack_tokens(
        [
            TreebankToken(normalize_unicode(text[start:end].decode()), flags & FLAG_MASK, tags.X, None)
            for start, end, flags in zip(*(column.tolist() for column in tokenize(text)), strict=True)
        ]
    )
    form_features = tagger.encode_forms(forms)
    seconds = measure_cpu_seconds(partial(tagger.tag_tokens, tokens, form_features))
    short_seconds = measure_cpu_seconds(partial(tagger.tag_tokens, tokens[:20], form_features), 1000)
    print(f"  {len(tokens) / seconds / 1e6:.1f}M tokens/s on {len(tokens):,}; {short_seconds * 1e6:.1f} µs for 20")
    vocabulary = pl.Series(forms).sample(VOCABULARY_SIZE, with_replacement=True, seed=0)
    seconds = measure_cpu_seconds(lambda: (tagger.encode_forms(vocabulary), tagger.analyze_forms(vocabulary)))
    print(f"  {seconds:.2f} s to encode and analyze {VOCABULARY_SIZE:,} forms, sampled from {len(forms):,}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the directory with treebanks/ and corpora/")
    parser.add_argument("--lang", nargs="+", choices=TAGGER_LANGUAGES, default=TAGGER_LANGUAGES)
    arguments = parser.parse_args()
    split_treebanks = runpy.run_path(str(BUILD_SCRIPT))["split_treebanks"]
    for lang in arguments.lang:
        tagger = load_tagger(lang)
        for name, sentences in split_treebanks(arguments.data, lang)[1].items():
            report_accuracy(tagger, name, convert_sentences(sentences, lang))
        report_speed(tagger, arguments.data / "corpora" / f"{CORPORA[lang]}.txt.xz")


if __name__ == "__main__":
    main()
