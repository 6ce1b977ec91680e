"""The translation options of each slot: phrases observed in training, other forms of their lemmas, and back-offs.

A *sense* is a lemmatized Spanish phrase. The maximum-entropy models choose among senses, and the network among forms.
"""

import copy
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import NamedTuple, Self

import polars as pl

from idiomine.mt.analysis.slots import COMPOSITE, CONTENT_KINDS, FORMEME, LEMMA, SlotKey
from idiomine.mt.spanish.cognates import CognateModel
from idiomine.mt.spanish.inflection import Inflector
from idiomine.mt.spanish.morphology import analyze_phrase, is_content_word

MAX_OPTIONS = 28
SENSE_CLASS_COUNT = 16  # classes of the maximum-entropy model: a lemma's most frequent senses, and one for the rest
MAX_PHRASE_WORDS = 6

# These names are keys of `weights` in a model's `model.json`.
COMPOSITE_FEATURES = (
    "composite", "composite_length", "composite_evidence", "composite_frequency", "composite_words", "composite_rare",
)  # fmt: skip
OPTION_FEATURES = (
    "frequency", "sense", "reverse", "reverse_sense", "lexical", "words", "open_words", "dropped_lemma",
    "dropped_function", "filled_formeme", "unseen", "seen_once", "sense_once", "copied", *COMPOSITE_FEATURES,
)  # fmt: skip

# The columns of a model's `translations.parquet`: a `SlotKey`, a Spanish phrase and their joint count.
_COUNT_SCHEMA = {
    "kind": pl.String, "form": pl.String, "lemma": pl.String, "category": pl.String, "tag": pl.String,
    "text": pl.String, "count": pl.Int64,
}  # fmt: skip

_GENERATED_PSEUDOCOUNT = 3.0  # the weight of all generated phrases together, in occurrences of the English form
_MAX_INFLECTED_SENSES = 8
_MIN_DELETION_SHARE = 0.25
_PROBABILITY_FLOOR = 1e-4


class Option(NamedTuple):
    text: str
    probability: float  # given the English form
    text_count: int  # in training, with the English form
    sense_class: int  # in the maximum-entropy model
    sense_count: int  # in training, with the English lemma
    sense_probability: float


class Entry(NamedTuple):
    options: list[Option]  # most probable first
    sense_priors: list[float]  # the relative frequency of each sense class


def build_count_table(counts: Iterable[tuple[tuple[SlotKey, str], int]]) -> pl.DataFrame:
    rows = [(*key, text, count) for (key, text), count in counts if text.count(" ") < MAX_PHRASE_WORDS]
    return pl.DataFrame(rows, _COUNT_SCHEMA, orient="row")


class Dictionary:
    """Translation options by `SlotKey`, computed on demand from the result of `build_count_table`."""

    def __init__(self, count_table: pl.DataFrame) -> None:
        self.count_table = count_table
        self._texts_by_form: dict[tuple[str, str, str], Counter[str]] = defaultdict(Counter)
        self._senses_by_lemma: dict[tuple[str, str, str], Counter[str]] = defaultdict(Counter)
        self._text_counts: Counter[str] = Counter()
        self._sense_counts: Counter[str] = Counter()
        self._word_translations: dict[str, Counter[str]] = defaultdict(Counter)  # Spanish words by English word
        self._entry_cache: dict[SlotKey, Entry] = {}
        self._index_counts(count_table)
        inflections = []
        # Composites are excluded because their words were also counted individually.
        for kind, form, _, _, tag, text, count in count_table.filter(pl.col("kind") != COMPOSITE).iter_rows():
            _, main_word, sense = analyze_phrase(text, kind == LEMMA)
            self._text_counts[text] += count
            self._sense_counts[sense] += count
            if kind == LEMMA and main_word:
                inflections.append((tag, main_word, count))
            for english in form.split() or [""]:
                for spanish in text.split():
                    self._word_translations[english][spanish] += count
        self._word_totals = {english: counts.total() for english, counts in self._word_translations.items()}
        self._inflector = Inflector(inflections)

    def copy_with_composites(self, count_table: pl.DataFrame) -> Self:
        """Return a copy that also has the composites in `count_table`. No other entry changes."""
        extended = copy.copy(self)
        extended.count_table = pl.concat([self.count_table, count_table])
        extended._texts_by_form = copy.copy(self._texts_by_form)
        extended._senses_by_lemma = copy.copy(self._senses_by_lemma)
        extended._entry_cache = dict(self._entry_cache)
        extended._index_counts(count_table)
        return extended

    def get_entry(self, key: SlotKey) -> Entry:
        if key in self._entry_cache:
            return self._entry_cache[key]
        entry = self._build_entry(key)
        # Only known lemmas are cached, so that memory is bounded by the model and not by the input.
        if (key.kind, key.category, key.lemma) in self._senses_by_lemma:
            self._entry_cache[key] = entry
        return entry

    def compute_features(self, key: SlotKey, option: Option) -> tuple[float, ...]:
        """Return the values of OPTION_FEATURES."""
        words, is_content = option.text.split(), key.is_content
        english_words = [word for word in key.form.split() or [""] if word in self._word_totals]
        lexical_score = 0.0
        for word in words if option.text != key.form else ():
            probability = sum(
                self._word_translations[english].get(word, 0) / self._word_totals[english] for english in english_words
            )
            lexical_score += math.log(probability + 10 * _PROBABILITY_FLOOR)
        composite_features: tuple[float, ...] = (0,) * len(COMPOSITE_FEATURES)
        if key.kind == COMPOSITE:
            log_count, log_probability = math.log1p(option.sense_count), math.log(option.sense_probability)
            is_rare = option.sense_count < 2
            composite_features = (1, len(key.form.split()), log_count, log_probability, len(words), is_rare)
        sense = analyze_phrase(option.text, is_content).sense
        return (
            math.log(option.probability),
            math.log(option.sense_probability),
            _compute_log_share(option.text_count, self._text_counts[option.text]) if words else 0,
            _compute_log_share(option.sense_count, self._sense_counts[sense]) if words else 0,
            lexical_score,
            len(words),
            sum(map(is_content_word, words)),
            is_content and not words,
            not is_content and bool(key.form) and not words,
            key.kind == FORMEME and not key.form and bool(words),
            option.text_count == 0,
            option.text_count == 1,
            option.sense_count == 1,
            is_content and option.text == key.form,
            *composite_features,
        )

    def _index_counts(self, count_table: pl.DataFrame) -> None:
        for kind, form, lemma, category, _, text, count in count_table.iter_rows():
            self._texts_by_form[kind, category, form][text] += count
            self._senses_by_lemma[kind, category, lemma][analyze_phrase(text, kind in CONTENT_KINDS).sense] += count

    def _build_entry(self, key: SlotKey) -> Entry:
        text_counts: Mapping[str, int] = self._texts_by_form.get((key.kind, key.category, key.form), {})
        sense_counts = self._senses_by_lemma.get((key.kind, key.category, key.lemma), Counter())
        ranked_senses, lemma_count = sense_counts.most_common(), sense_counts.total()
        sense_probabilities = {sense: count / lemma_count for sense, count in ranked_senses}
        if key.is_content:
            sense_probabilities = self._add_backoff_senses(key, sense_probabilities, lemma_count)
            generated_texts = self._inflect_senses(sense_probabilities, key.tag)
        else:
            generated_texts = self._compose_function_words(key)
        weights = _compute_text_weights(key, text_counts, generated_texts)
        texts = sorted(weights, key=lambda text: -weights[text])[:MAX_OPTIONS]
        if key.kind == LEMMA and len(key.form.split()) == 1 or not texts:
            copied_texts = [key.form]
            if key.form[:1].isdigit():
                copied_texts.append(key.form.translate(str.maketrans(".,", ",.")))
            for text in copied_texts:
                if text not in texts:
                    texts.append(text)
                    weights[text] = weights.get(text, 0) + (_PROBABILITY_FLOOR if lemma_count else 1)
        total_weight = sum(weights.values())
        frequent_senses = ranked_senses[: SENSE_CLASS_COUNT - 1]
        sense_classes = {sense: index for index, (sense, _) in enumerate(frequent_senses)}
        options = []
        for text in texts:
            sense = analyze_phrase(text, key.is_content).sense
            probability = max(weights[text] / total_weight, _PROBABILITY_FLOOR / 10)
            sense_class = sense_classes.get(sense, len(sense_classes))
            sense_probability = sense_probabilities.get(sense, probability)
            options.append(
                Option(text, probability, text_counts.get(text, 0), sense_class, sense_counts[sense], sense_probability)
            )
        priors = [count / (lemma_count + 0.5) for _, count in frequent_senses]
        return Entry(options, [*priors, 1 - sum(priors)])

    def _add_backoff_senses(self, key: SlotKey, probabilities: dict[str, float], lemma_count: int) -> dict[str, float]:
        """For a rare lemma, add a cognate and the senses of its other parts of speech and of its bare verb."""
        if lemma_count > 3 or key.kind == COMPOSITE:
            return probabilities
        pseudocounts: dict[str, float] = defaultdict(float)
        bare_lemma = key.lemma.split("_")[0] if " " in key.form else key.lemma  # without a particle
        for category in ("n", "v", "adj", "adv", "x"):
            for lemma in dict.fromkeys((bare_lemma, key.form)):
                sense_counts = self._senses_by_lemma.get((LEMMA, category, lemma))
                if sense_counts and (category, lemma) != (key.category, key.lemma):
                    for sense, count in sense_counts.most_common(3):
                        pseudocounts[sense] += count / (sense_counts.total() + 1)
        if cognate := self._cognate_model.predict_cognate(bare_lemma, key.category):
            pseudocounts[cognate] += 1
        total_count = lemma_count + sum(pseudocounts.values())
        smoothed_probabilities = {
            sense: (probabilities.get(sense, 0) * lemma_count + pseudocounts.get(sense, 0)) / total_count
            for sense in probabilities | pseudocounts
        }
        return dict(sorted(smoothed_probabilities.items(), key=lambda pair: -pair[1]))

    def _inflect_senses(self, sense_probabilities: dict[str, float], tag: str) -> dict[str, float]:
        text_probabilities: dict[str, float] = defaultdict(float)
        for sense, sense_probability in list(sense_probabilities.items())[:_MAX_INFLECTED_SENSES]:
            lemma, *trailing_words = sense.split() or [""]
            if lemma and is_content_word(lemma) or lemma in ("ser", "estar", "haber", "poder", "deber"):
                for word, form_probability in self._inflector.inflect_lemma(lemma, tag):
                    text_probabilities[" ".join((word, *trailing_words))] += sense_probability * form_probability
            else:
                text_probabilities[sense] += sense_probability / 4
        return text_probabilities

    def _compose_function_words(self, key: SlotKey) -> dict[str, float]:
        """Translate a run of function words as its longest known prefix, followed by the remaining words."""

        def get_frequent_texts(form: str) -> dict[str, float]:
            for category in (key.category, "n", "v"):
                if counts := self._texts_by_form.get((key.kind, category, form)):
                    return {text: count / counts.total() for text, count in counts.most_common(5)}
            return {}

        words = key.form.split()
        if not words:
            return {"": 1.0}
        for prefix_length in reversed(range(1, min(len(words), MAX_PHRASE_WORDS))):
            if prefixes := get_frequent_texts(" ".join(words[:prefix_length])):
                remainder = " ".join(words[prefix_length:])
                suffixes = get_frequent_texts(remainder) or get_frequent_texts(words[-1]) or {"": 1.0}
                return {
                    _contract_articles(f"{prefix} {suffix}".strip()): prefix_probability * suffix_probability
                    for prefix, prefix_probability in prefixes.items()
                    for suffix, suffix_probability in suffixes.items()
                }
        return get_frequent_texts(key.form) or {key.form: 1.0}

    @cached_property
    def _cognate_model(self) -> CognateModel:
        return CognateModel(
            (category, lemma, sense)
            for (kind, category, lemma), sense_counts in self._senses_by_lemma.items()
            if kind == LEMMA and lemma.isalpha()
            for sense, _ in sense_counts.most_common(2)
            if sense.isalpha()
        )


def _compute_text_weights(
    key: SlotKey, text_counts: Mapping[str, int], generated_texts: Mapping[str, float]
) -> dict[str, float]:
    """Add observed counts to the generated phrases' pseudocounts, and remove implausible phrases."""
    weights = {text: _GENERATED_PSEUDOCOUNT * probability for text, probability in generated_texts.items()}
    for text, count in text_counts.items():
        weights[text] = weights.get(text, 0) + count
    if digits := _extract_digits(key.form):  # a number is never deleted or changed, but may be spelled out
        weights = {
            text: weight
            for text, weight in weights.items()
            if _extract_digits(text) == digits or (text and not _extract_digits(text) and text_counts.get(text, 0) > 2)
        }
    if key.tag[:2] in ("NN", "VB", "JJ") and weights.get("", 0) < _MIN_DELETION_SHARE * sum(weights.values()):
        weights.pop("", None)  # more probably a missing alignment link than a translation
    return weights


def _compute_log_share(count: int, total: int) -> float:
    return math.log((count + 0.3) / (max(count, total) + 1))


def _extract_digits(text: str) -> str:
    return "".join(filter(str.isdigit, text))


def _contract_articles(text: str) -> str:
    return f" {text} ".replace(" de el ", " del ").replace(" a el ", " al ").strip()
