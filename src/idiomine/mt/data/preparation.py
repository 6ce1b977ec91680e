"""Preparation of parallel text for training: splitting, filtering, parsing and alignment."""

import random
from typing import Literal, NamedTuple

from idiomine.errors import IdiomineError, import_extra
from idiomine.mt.analysis.parsing import Parse, parse_corpus
from idiomine.mt.analysis.tokenizer import MAX_SENTENCE_WORDS, Tokens, tokenize_text
from idiomine.mt.data.alignment import Alignment, align_words
from idiomine.mt.data.corpus import ParallelText
from idiomine.runtime.progress import logger

MAX_TUNING_PAIRS = 2000

# A pair is skipped if longer length > _MAX_LENGTH_RATIO * shorter length + _LENGTH_TOLERANCE, in words.
_MAX_LENGTH_RATIO = 3
_LENGTH_TOLERANCE = 3


class AlignedCorpus(NamedTuple):
    parses: list[Parse]
    targets: list[list[str]]
    alignments: list[Alignment]


def split_tuning_pairs(pairs: ParallelText) -> tuple[ParallelText, ParallelText]:
    """Return training and tuning pairs. A tenth, at most MAX_TUNING_PAIRS, is held out for tuning.

    No Spanish sentence is in both, as the language model would have seen it. The split ignores the seed, so that all
    seeds share the cached parses and alignments.
    """
    distinct_targets = list(dict.fromkeys(pairs.spanish))
    tuning_targets = set(random.Random(0).sample(distinct_targets, min(MAX_TUNING_PAIRS, len(distinct_targets) // 10)))
    training_pairs, tuning_sources = ParallelText([], []), {}
    for english, spanish in zip(pairs.english, pairs.spanish, strict=True):
        if spanish in tuning_targets:
            tuning_sources[spanish] = english
        else:
            training_pairs.english.append(english)
            training_pairs.spanish.append(spanish)
    return training_pairs, ParallelText(list(tuning_sources.values()), list(tuning_sources))


def tokenize_pairs(
    pairs: ParallelText, purpose: Literal["training", "tuning"]
) -> tuple[list[Tokens | Parse], list[list[str]]]:
    """Return the source and target tokens of the pairs that pass the length filters."""
    sources, targets = [], []
    for english, spanish in zip(pairs.english, pairs.spanish, strict=True):
        source: Tokens | Parse = english if isinstance(english, Parse) else tokenize_text(english)
        target = tokenize_text(spanish).words
        min_length, max_length = sorted((len(source.words), len(target)))
        if min_length and max_length <= min(MAX_SENTENCE_WORDS, _MAX_LENGTH_RATIO * min_length + _LENGTH_TOLERANCE):
            sources.append(source)
            targets.append(target)
    if not sources:
        raise IdiomineError(
            f"there is no usable {purpose} pair. Give more pairs, with 1 to {MAX_SENTENCE_WORDS} words on each line."
        )
    if skipped_count := len(pairs.english) - len(sources):
        reasons = f"empty, over {MAX_SENTENCE_WORDS} words or very unequal in length"
        logger.warning("skipping %d of the %d %s pairs: %s", skipped_count, len(pairs.english), purpose, reasons)
    return sources, targets


def prepare_corpus(pairs: ParallelText, worker_count: int) -> AlignedCorpus:
    sources, targets = tokenize_pairs(pairs, "training")
    import_extra("eflomal", "mt")  # fail before parsing, which takes minutes
    parses = parse_corpus(sources, worker_count)
    return AlignedCorpus(parses, targets, align_words([parse.words for parse in parses], targets))
