"""Measure how many of PARSEME's annotated verbal expressions the patterns find, given the expressions' entries.

Entries. Occurrences with the same gold lemmas, in any order, are one expression, and it gets one entry. The entry is
its most frequent wording: the annotated words as written, with the first verb (in German, the last full one) replaced
by its gold lemma and moved to the front (in German, to the end). A reflexive pronoun becomes oneself, sich or se, and a
German particle is joined to its verb. An unannotated article or possessive between two annotated words of the tail is
kept (auf den Plan rufen). No slot is written. `notation.convert_entries` turns the entry into patterns, as it does for
a user's list. A file without lemmas and tags gets them from our tagger, as does every file with --own-lemmas. PARSEME's
German lemmas are automatic, and some are no words (mitteiln), which no entry can match.

Matches. The running text goes through our tokenizer and tagger. An occurrence is found if the fixed tokens of a match
of its own entry are its annotated tokens, apart from tokens tagged as determiners or possessives, which PARSEME marks
inconsistently. "annotated" is the share of distinct matches that are found occurrences; literal uses, and occurrences
that the annotators missed, count against it.

Usage: python benchmarks/pattern_recall.py DATA_DIRECTORY [--sets en de es de-train es-train] [--own-lemmas] [--errors]
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from idiomine.identification.gold import GoldExpression, GoldSentence, align_tokens, find_tokens, read_cupt
from idiomine.patterns.grammar import build_grammar
from idiomine.patterns.index import build_pattern_index
from idiomine.patterns.model import NO_WORD, TaggedTokens, encode_patterns
from idiomine.patterns.notation import convert_entries, parse_alternatives
from idiomine.patterns.search import find_matches
from idiomine.pos.tagger import load_tagger
from idiomine.pos.tags import DET, POSSESSIVE, TAG_NAMES, VERB_TAGS
from idiomine.text.case_folding import fold_spelling
from idiomine.text.characters import normalize_unicode
from idiomine.text.tokenizer import FLAG_MASK, ID_SHIFT, tokenize

PATHS = {
    "en": "gold/parseme/EN/train.cupt.xz",
    "de": "gold/parseme/DE/dev.cupt.xz",
    "es": "gold/parseme/ES/dev.cupt.xz",
    "de-train": "identification/de-parseme-train.cupt.xz",
    "es-train": "identification/es-parseme-train.cupt.xz",
}
REFLEXIVE_PRONOUNS = {  # the first is the citation form
    "en": ["oneself", "myself", "yourself", "himself", "herself", "itself", "ourselves", "yourselves", "themselves"],
    "de": ["sich", "mich", "dich", "uns", "euch", "mir", "dir"],
    "es": ["se", "me", "te", "nos", "os"],
}
POSSESSIVES = ["my", "your", "his", "her", "its", "our", "their"]


class Occurrence(NamedTuple):
    lemmas: tuple[str, ...]  # sorted
    wording: str
    tokens: tuple[int, ...]
    label: str


def encode_text(sentences: list[GoldSentence], lang: str, word_ids: dict[str, int]) -> tuple[TaggedTokens, list[str]]:
    """Return the tagged tokens of all sentences, and the form of each token."""
    text = "\n".join(sentence.text for sentence in sentences).encode()
    starts, ends, flags = tokenize(text)
    forms = [normalize_unicode(text[start:end].decode()) for start, end in zip(starts, ends, strict=True)]
    form_ids = {form: form_id for form_id, form in enumerate(dict.fromkeys(forms))}
    tokens = (np.array([form_ids[form] for form in forms]) << ID_SHIFT | flags & FLAG_MASK).astype(np.uint32)
    tagger = load_tagger(lang)
    readings = map(tagger.create_reading_function(), form_ids)
    rows = [[word_ids[fold_spelling(word, lang)] if word else NO_WORD for word in reading] for reading in readings]
    tags = tagger.tag_tokens(tokens, tagger.encode_forms(list(form_ids)))
    return TaggedTokens(tokens, tags, np.array(rows, np.int32)), forms


def describe_expression(sentence: GoldSentence, expression: GoldExpression, lang: str) -> tuple[tuple[str, ...], str]:
    """Return the sorted lemmas of an occurrence, and its wording as an entry."""
    words = expression.words
    head_tags = ("VERB",) if lang == "de" else ("VERB", "AUX")
    verbs = [word for word in words if sentence.upos[word] in head_tags]
    verbs = verbs or [word for word in words if sentence.upos[word] == "AUX"] or list(words)
    head = verbs[-1 if lang == "de" else 0]
    lemmas = [sentence.lemmas[head].lower()]
    texts: list[str] = []
    for word in words:
        text = sentence.words[word] if lang == "de" and sentence.upos[word] == "NOUN" else sentence.words[word].lower()
        if word == head:
            continue
        if text in REFLEXIVE_PRONOUNS[lang] and not (word - 1 in words and sentence.upos[word - 1] == "ADP"):
            texts.insert(0, REFLEXIVE_PRONOUNS[lang][0])
            lemmas.append(REFLEXIVE_PRONOUNS[lang][0])
            continue
        if (
            word - 2 in words
            and word - 2 != head
            and word - 1 not in words
            and sentence.upos[word - 2] in ("ADP", "PARTICLE")
        ):
            is_determiner = sentence.upos[word - 1] in ("DET", "POSSESSIVE") or sentence.words[word - 1] in POSSESSIVES
            texts += [sentence.words[word - 1].lower()] if is_determiner else []
        texts.append(text)
        lemmas.append(sentence.lemmas[word].lower())
    if lang == "de" and expression.label.startswith("VPC") and len(texts) == 1:
        return (texts[0] + lemmas[0],), texts[0] + lemmas[0]
    for token in sentence.multiword_tokens:  # zum, not zu dem
        if head not in token and set(token) <= set(words):
            parts = " ".join(sentence.words[word].lower() for word in token)
            texts = f" {' '.join(texts)} ".replace(
                f" {parts} ", f" {sentence.format_expression(token).lower()} "
            ).split()
    return tuple(sorted(lemmas)), " ".join([*texts, lemmas[0]] if lang == "de" else [lemmas[0], *texts])


def list_occurrences(sentences: list[GoldSentence], lang: str, text: TaggedTokens) -> list[Occurrence]:
    occurrences, first_token, read_form = [], 0, load_tagger(lang).create_reading_function()
    for sentence in sentences:
        token_words = align_tokens(sentence)
        for token, words in enumerate(token_words, first_token):
            for word in (word for word in words if sentence.lemmas[word] == "_"):
                reading, tag = read_form(sentence.words[word]), int(text.tags[token])
                is_verb = reading.verb and (VERB_TAGS >> tag & 1 or (lang == "de" and sentence.words[word].islower()))
                verb = f"{reading.attached or ''}{reading.verb}" if lang == "de" else reading.verb
                if lang != "de" and reading.attached:
                    verb = f"{verb}se"
                sentence.lemmas[word] = verb if is_verb and verb else reading.word
                sentence.upos[word] = ("VERB" if VERB_TAGS >> tag & 1 else "AUX") if is_verb else TAG_NAMES[tag]
        for expression in sentence.expressions:
            tokens = tuple(first_token + token for token in find_tokens(token_words, expression.words))
            lemmas, wording = describe_expression(sentence, expression, lang)
            occurrences.append(Occurrence(lemmas, wording, tokens, expression.label))
        first_token += len(token_words)
    return occurrences


def measure_set(name: str, path: Path, uses_own_lemmas: bool, prints_errors: bool) -> None:
    lang, sentences = name[:2], read_cupt(path)
    word_ids: dict[str, int] = defaultdict(count().__next__)
    if uses_own_lemmas:
        sentences = [sentence._replace(lemmas=["_"] * len(sentence.words)) for sentence in sentences]
    text, forms = encode_text(sentences, lang, word_ids)
    occurrences = list_occurrences(sentences, lang, text)
    wording_counts: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for occurrence in occurrences:
        wording_counts[occurrence.lemmas][occurrence.wording] += 1
    entries = {lemmas: entry for entry, lemmas in enumerate(wording_counts)}
    wordings = [counts.most_common(1)[0][0] for counts in wording_counts.values()]
    cells = convert_entries(wordings, lang, hints=["verb"] * len(wordings))

    def get_word_id(word: str) -> int:
        return word_ids[fold_spelling(word, lang)]

    def remove_determiners(tokens: Iterable[int]) -> tuple[int, ...]:
        return tuple(token for token in tokens if text.tags[token] not in (DET, POSSESSIVE))

    def print_error(kind: str, entry: int, tokens: tuple[int, ...]) -> None:
        tokens = tokens or (0,)
        context = range(max(tokens[0] - 2, 0), min(tokens[-1] + 3, len(forms)))
        words = [f"{'*' * (token in tokens)}{forms[token]}/{TAG_NAMES[text.tags[token]]}" for token in context]
        print(f"{kind}\t{cells[entry]}\t{' '.join(words)}")

    alternatives = [(entry, pattern) for entry, cell in enumerate(cells) for pattern in parse_alternatives(cell)]
    patterns, grammar = encode_patterns(alternatives, get_word_id), build_grammar(lang, get_word_id)
    index = build_pattern_index(patterns, len(word_ids), grammar)
    expected = {(entries[lemmas], remove_determiners(tokens)): label for lemmas, _, tokens, label in occurrences}
    for mode in ("strict", "lenient"):
        matches = {
            (entry, remove_determiners(token for token in range(first, stop) if not gaps >> token - first & 1))
            for first, stop, entry, gaps, _ in find_matches(index, text, mode == "lenient").tolist()
        }
        correct_matches = matches & expected.keys()
        annotated_share = len({tokens for _, tokens in correct_matches}) / len({tokens for _, tokens in matches})
        label_counts, hit_counts = Counter(expected.values()), Counter(map(expected.get, correct_matches))
        labels = ", ".join(f"{label} {hit_counts[label]}/{total}" for label, total in label_counts.most_common(5))
        print(
            f"{name} {mode}: found {len(correct_matches) / len(expected):.3f} of {len(expected)} occurrences of "
            f"{len(entries)} entries; annotated {annotated_share:.3f}; {labels}"
        )
        if prints_errors and mode == "strict":
            for key in (key for key in expected if key not in matches):
                print_error("missed", *key)
            for key in sorted(matches - correct_matches):
                print_error("extra", *key)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("--sets", nargs="+", choices=PATHS, default=["en", "de", "es"])
    parser.add_argument("--own-lemmas", action="store_true", help="write entries with our tagger's lemmas and tags")
    parser.add_argument("--errors", action="store_true", help="print the strict search's missed and extra matches")
    arguments = parser.parse_args()
    for name in arguments.sets:
        measure_set(name, arguments.data_directory / PATHS[name], arguments.own_lemmas, arguments.errors)


if __name__ == "__main__":
    main()
