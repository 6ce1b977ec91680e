"""Section 5 of Roberts & Egg (2018): a baseline and a model for each threshold, with several seeds and a control."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple, TypedDict

from idiomine.errors import IdiomineError
from idiomine.io.atomic import read_json_object, write_atomically
from idiomine.lexicon import Lexicon, load
from idiomine.mt.analysis.composites import count_expressions, find_lexicon_merges
from idiomine.mt.analysis.parsing import parse_corpus
from idiomine.mt.cache import compute_cache_key
from idiomine.mt.data.corpus import ParallelText
from idiomine.mt.evaluation.control import PhraseSampler
from idiomine.mt.model import Model
from idiomine.mt.settings import Collapsing
from idiomine.mt.training.trainer import Trainer
from idiomine.mt.translator import Translation, translate_segments
from idiomine.runtime.progress import logger
from idiomine.version import __version__

# These values, the keys of `_StoredTrial` and the arguments of `compute_cache_key` are the experiment's file format.
FORMAT_VERSION = 1
TRIALS_DIRECTORY = "runs"
BASELINE, IDIOMS, CONTROL = "baseline", "idioms", "control"
COUNT_NAMES = ("train_types", "train_tokens", "test_types", "test_tokens", "test_used")
_NORMALIZER_KEY_TEMPLATE = "Pooling(by={!r}, lang={!r})"


class _StoredTrial(TypedDict):
    counts: dict[str, int]
    lines: list[str]


class System(NamedTuple):
    kind: str
    threshold: float | None = None


class Trial(NamedTuple):
    """The output of one model on one test set."""

    corpus_name: str
    test_name: str
    system: System
    seed: int
    counts: dict[str, int]  # by COUNT_NAMES
    translations: list[str]


def list_systems(thresholds: Sequence[float | None], has_control: bool) -> list[System]:
    kinds = (IDIOMS, CONTROL) if has_control else (IDIOMS,)
    return [System(BASELINE), *(System(kind, threshold) for threshold in dict.fromkeys(thresholds) for kind in kinds)]


def convert_sizes_to_thresholds(lexicon: Lexicon, sizes: Sequence[int]) -> list[float | None]:
    """Return the threshold that passes each number of entries, to compare lexicons with different scales."""
    scores = lexicon.table["compositionality"].drop_nulls().sort()
    return [scores[min(size, len(scores)) - 1] if len(scores) else None for size in sizes]


class TrialRunner:
    """Runs the trials of one training corpus. Each is stored in `directory`, and reused while its inputs are equal."""

    def __init__(
        self,
        corpus_name: str,
        pairs: ParallelText,
        tuning_pairs: ParallelText | None,
        lexicon: Lexicon,
        collapsing: Collapsing,
        directory: Path,
        worker_count: int,
    ) -> None:
        self._corpus_name, self._pairs, self._tuning_pairs = corpus_name, pairs, tuning_pairs
        self._lexicon, self._collapsing = lexicon, collapsing
        self._directory, self._worker_count = directory, worker_count
        self._corpus_key = compute_cache_key(FORMAT_VERSION, __version__, pairs, tuning_pairs)
        self._baseline: Model | None = None
        self._translation_caches: dict[int, dict[str, Translation]] = {}  # by seed

    def run_trials(self, system: System, seed: int, test_sets: Mapping[str, ParallelText]) -> Iterator[Trial]:
        settings = () if system.kind == BASELINE else (self._collapsing, self._compute_lexicon_key(system.threshold))
        model = None
        for test_name, test_set in test_sets.items():
            key = compute_cache_key(self._corpus_key, system.kind, settings, seed, test_set.english)
            path = self._directory / TRIALS_DIRECTORY / f"{system.kind}-{seed}-{key}.json"
            if not path.exists():
                model = model or self._train_model(system, seed)
                text = json.dumps(self._translate_test_set(model, test_set), ensure_ascii=False)
                with write_atomically(path) as partial_path:
                    partial_path.write_text(text, encoding="utf-8")
            stored = read_json_object(path)
            if stored.keys() != _StoredTrial.__required_keys__ or len(stored["lines"]) != len(test_set.english):
                raise IdiomineError(f"the stored trial {path} is corrupt. Delete it, and run the experiment again.")
            yield Trial(self._corpus_name, test_name, system, seed, stored["counts"], stored["lines"])

    @cached_property
    def _trainer(self) -> Trainer:
        return Trainer(self._pairs, self._tuning_pairs, self._worker_count)

    @cached_property
    def _phrase_sampler(self) -> PhraseSampler:
        return PhraseSampler(self._trainer.corpus.parses)

    def _compute_lexicon_key(self, threshold: float | None) -> tuple[str, str]:
        entries = self._lexicon.select(threshold=threshold).select(
            "expression", "^(compositionality|pattern|variants)$"
        )
        normalizer = self._lexicon._match_settings.normalizer
        return _NORMALIZER_KEY_TEMPLATE.format(*normalizer), compute_cache_key(entries.write_ndjson())

    def _train_model(self, system: System, seed: int) -> Model:
        threshold_label = "" if system.threshold is None else f" at {system.threshold:g}"
        logger.info("%s: training %s%s, seed %d", self._corpus_name, system.kind, threshold_label, seed)
        if self._baseline is None or self._baseline.info["seed"] != seed:
            self._baseline = self._trainer.train_baseline(seed)
        if system.kind == BASELINE:
            return self._baseline
        if system.kind == IDIOMS:
            return self._trainer.add_expressions(self._baseline, self._lexicon, system.threshold, self._collapsing)
        counts = count_expressions(find_lexicon_merges(self._trainer.corpus.parses, self._lexicon, system.threshold))
        if not (phrases := self._phrase_sampler.sample_phrases(counts, seed)):
            return self._baseline
        return self._trainer.add_expressions(self._baseline, load(phrases), None, self._collapsing)

    def _translate_test_set(self, model: Model, test_set: ParallelText) -> _StoredTrial:
        parser = partial(parse_corpus, worker_count=self._worker_count)
        cache = self._translation_caches.setdefault(model.info["seed"], {})
        translations = list(translate_segments(model, test_set.english, self._worker_count, parser=parser, cache=cache))
        training_counts = model.expressions.table["count"].to_list() if model.expressions else []
        occurrences = [expression for translation in translations for expression in translation.expressions]
        composite_count = sum(translation.composite_count for translation in translations)
        counts = len(training_counts), sum(training_counts), len(set(occurrences)), len(occurrences), composite_count
        return _StoredTrial(
            counts=dict(zip(COUNT_NAMES, counts, strict=True)), lines=[translation.text for translation in translations]
        )
