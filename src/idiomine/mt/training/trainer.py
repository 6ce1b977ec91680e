"""Training of a baseline model from sentence pairs, and of its extension with expressions."""

import math
import random
from collections.abc import Sequence

from idiomine.errors import IdiomineError
from idiomine.lexicon import Lexicon
from idiomine.mt.analysis.composites import (
    build_alternative_layouts,
    collapse_tree,
    count_expressions,
    find_lexicon_merges,
    find_trained_merges,
)
from idiomine.mt.analysis.parsing import parse_corpus
from idiomine.mt.analysis.slots import COMPOSITE, build_layout
from idiomine.mt.analysis.tokenizer import normalize_word
from idiomine.mt.analysis.ttree import build_tree
from idiomine.mt.data.corpus import ParallelText
from idiomine.mt.data.preparation import MAX_TUNING_PAIRS, prepare_corpus, split_tuning_pairs, tokenize_pairs
from idiomine.mt.decoding.decoder import Decoder
from idiomine.mt.model import Model, ModelInfo, ModelParameters
from idiomine.mt.models.dictionary import COMPOSITE_FEATURES
from idiomine.mt.settings import Collapsing
from idiomine.mt.spanish.morphology import analyze_phrase
from idiomine.mt.spanish.surface import train_casing
from idiomine.mt.training.derivation import extract_derivation
from idiomine.mt.training.estimation import (
    CompositeOccurrence,
    SentenceExample,
    train_composite_models,
    train_language_models,
    train_transfer_models,
)
from idiomine.mt.training.tuning import BASELINE_FEATURES, get_initial_weights, tune_weights
from idiomine.runtime.progress import logger, track_progress
from idiomine.trees.treelets import Merge

MIN_TRAINING_PAIRS = 20

_BASELINE_TUNING_ROUNDS = 4
_COMPOSITE_TUNING_ROUNDS = 1


class Trainer:
    """Computes once what all models of a corpus share: parses, alignments, derivations and language models."""

    def __init__(self, pairs: ParallelText, tuning_pairs: ParallelText | None = None, worker_count: int = 1) -> None:
        if len(pairs.english) < MIN_TRAINING_PAIRS:
            raise IdiomineError(
                f"training needs at least {MIN_TRAINING_PAIRS} sentence pairs, got {len(pairs.english)}."
            )
        if tuning_pairs is None:
            pairs, tuning_pairs = split_tuning_pairs(pairs)
            logger.info("holding out %d pairs for tuning", len(tuning_pairs.english))
        sources, references = tokenize_pairs(tuning_pairs, "tuning")
        if len(sources) > MAX_TUNING_PAIRS:
            logger.info("tuning on a sample of %d of the %d pairs", MAX_TUNING_PAIRS, len(sources))
        sampled_indices = sorted(random.Random(0).sample(range(len(sources)), min(len(sources), MAX_TUNING_PAIRS)))
        self.corpus = prepare_corpus(pairs, worker_count)
        self._worker_count = worker_count
        self._tuning_parses = parse_corpus([sources[index] for index in sampled_indices], worker_count)
        self._references = [[normalize_word(word) for word in references[index]] for index in sampled_indices]
        self._occurrence_cache: dict[tuple[int, tuple[Merge, ...]], list[CompositeOccurrence]] = {}
        self._examples = []
        with track_progress("building t-trees", len(self.corpus.parses)) as report_progress:
            for index in range(len(self.corpus.parses)):
                self._examples.append(self._build_example(index, []))
                report_progress(1)
        self._language_models = train_language_models(self.corpus.targets)
        self._casing = train_casing(self.corpus)

    def train_baseline(self, seed: int = 0) -> Model:
        """Return the model that collapses no expression."""
        with track_progress("training transfer models", None):
            dictionary, arrays = train_transfer_models(self._examples, self._language_models, seed, self._worker_count)
        decoder = Decoder(dictionary, arrays, [[build_layout(build_tree(parse))] for parse in self._tuning_parses])
        weights = tune_weights(
            decoder,
            self._references,
            get_initial_weights(),
            BASELINE_FEATURES,
            _BASELINE_TUNING_ROUNDS,
            seed,
            self._worker_count,
        )
        info = ModelInfo(pairs=len(self._examples), seed=seed, collapsing=None, threshold=None)
        return Model(info, ModelParameters(dictionary, arrays, weights, self._casing), None)

    def add_expressions(
        self, baseline: Model, lexicon: Lexicon, threshold: float | None = None, collapsing: Collapsing = "optional"
    ) -> Model:
        """Train the composites' translations and weights. The rest is fixed, so any change is due to collapsing."""
        threshold = lexicon.threshold if threshold is None else threshold
        sentence_merges = find_lexicon_merges(self.corpus.parses, lexicon, threshold)
        counts = count_expressions(sentence_merges)
        logger.info("collapsing %d occurrences of %d expressions", counts.total(), len(counts))
        if not counts:
            logger.warning(
                "No expression of %s is a treelet in the training text: the model is the baseline.", lexicon.name
            )
            return baseline
        seed, expressions = baseline.info["seed"], lexicon._with_counts(counts)
        occurrences = [
            occurrence
            for index, merges in enumerate(sentence_merges)
            if merges
            for occurrence in self._get_occurrences(index, tuple(merges))
        ]
        if collapsing == "lexeme":
            occurrences = list(map(_truncate_to_lexeme, occurrences))
        dictionary, arrays, weights, casing = baseline._parameters
        dictionary, arrays = train_composite_models(dictionary, arrays, occurrences, seed)
        layouts, references = [], []
        tuning_merges = find_trained_merges(self._tuning_parses, expressions)
        for parse, reference, merges in zip(self._tuning_parses, self._references, tuning_merges, strict=True):
            if merges:
                layouts.append(build_alternative_layouts(parse, merges, collapsing))
                references.append(reference)
        if layouts:
            decoder = Decoder(dictionary, arrays, layouts)
            weights = tune_weights(
                decoder, references, weights, COMPOSITE_FEATURES, _COMPOSITE_TUNING_ROUNDS, seed, self._worker_count
            )
        finite_threshold = threshold if threshold is not None and math.isfinite(threshold) else None
        info = ModelInfo(pairs=baseline.info["pairs"], seed=seed, collapsing=collapsing, threshold=finite_threshold)
        return Model(info, ModelParameters(dictionary, arrays, weights, casing), expressions)

    def _build_example(self, index: int, merges: Sequence[Merge]) -> SentenceExample:
        layout = build_layout(collapse_tree(build_tree(self.corpus.parses[index]), merges))
        target = [normalize_word(word) for word in self.corpus.targets[index]]
        return layout, extract_derivation(layout, target, self.corpus.alignments[index])

    def _get_occurrences(self, index: int, merges: tuple[Merge, ...]) -> list[CompositeOccurrence]:
        if (index, merges) not in self._occurrence_cache:
            layout, derivation = self._build_example(index, merges)
            self._occurrence_cache[index, merges] = [
                CompositeOccurrence(key, text, context.copy())
                for key, text, context in zip(layout.keys, derivation.texts, layout.context, strict=True)
                if key.kind == COMPOSITE and text
            ]
        return self._occurrence_cache[index, merges]


def _truncate_to_lexeme(occurrence: CompositeOccurrence) -> CompositeOccurrence:
    prefix, main_word, _ = analyze_phrase(occurrence.text, True)
    return occurrence._replace(text=f"{prefix} {main_word}".strip())
