"""The selection of example sentences: readable, in a typical form, from different documents, and unlike each other."""

from itertools import pairwise

import numpy as np
import polars as pl

from idiomine.corpus.tagged import TaggedCorpus
from idiomine.counting.occurrences import Occurrences
from idiomine.runs import example_scores
from idiomine.runs.example_scores import START, compute_form_properties, score_sentences
from idiomine.runtime.array_types import Int64Array, IntegerArray, UInt32Array
from idiomine.text.tokenizer import ID_SHIFT, SPACE_BEFORE_FLAG

EXAMPLES_SCHEMA = {"phrase": pl.Int64(), "examples": pl.List(pl.String)}
MIN_SAMPLE_SIZE = 500  # occurrences of a phrase; of twice as many or more, every nth in each shard is scored

_COLUMNS = ("phrase", "start", "stop", "penalty", "shape", "fingerprint", "shard", "document")
_ATYPICAL_SHAPE_PENALTY = 10  # for each halving of a shape's count from that of the phrase's most frequent shape
_SAME_DOCUMENT_PENALTY = example_scores.FRAGMENT_PENALTY // 2
_CANDIDATES_PER_EXAMPLE = 10
_MAX_OVERLAP = 0.6  # Dice's coefficient of the distinct tokens of two examples


class ExampleSelector:
    def __init__(self, tagged: TaggedCorpus) -> None:
        self._tagged, self._properties = tagged, compute_form_properties(tagged)

    def score_in_shard(self, shard: int, occurrences: Occurrences, counts: Int64Array) -> Int64Array:
        """Return (len(_COLUMNS), candidates). `counts` has each phrase's count in the corpus."""
        ranks = np.arange(len(occurrences.phrases)) - np.searchsorted(occurrences.phrases, occurrences.phrases)
        indices = np.flatnonzero(ranks % np.maximum(counts // MIN_SAMPLE_SIZE, 1)[occurrences.phrases] == 0)
        rows = np.empty((len(_COLUMNS), len(indices)), np.int64)
        rows = rows[:, : score_sentences(self._tagged.load_text(shard), self._properties, occurrences, indices, rows)]
        documents = self._tagged.corpus.load_documents(shard)
        document_indices = np.searchsorted(documents["position"].to_numpy(), rows[START], "right") - 1
        rows[example_scores.ROW_COUNT], rows[-1] = shard, documents["document"].to_numpy()[document_indices]
        return rows

    def select_examples(self, candidates: IntegerArray, example_count: int) -> pl.DataFrame:
        """Return the examples of each phrase, best first, from the concatenated results of `score_in_shard`."""
        shape_count = pl.len().over("phrase", "shape")
        halvings = (pl.col("shape_count").max().over("phrase") / pl.col("shape_count")).log(2)
        is_repeated = ~pl.struct("phrase", "document").is_first_distinct()
        table = (
            pl.LazyFrame(dict(zip(_COLUMNS, candidates, strict=True)))
            .with_columns(shape_count=shape_count)
            .with_columns(pl.col("penalty") + (_ATYPICAL_SHAPE_PENALTY * halvings).cast(pl.Int64))
            .sort("penalty", maintain_order=True)
            .filter(pl.struct("phrase", "fingerprint").is_first_distinct())
            .sort(pl.col("penalty") + _SAME_DOCUMENT_PENALTY * is_repeated, maintain_order=True)
            .group_by("phrase", maintain_order=True)
            .agg(pl.col("shard", "start", "stop").head(_CANDIDATES_PER_EXAMPLE * example_count))
        )
        phrase_indices, sentences = [], []
        for phrase, shards, starts, stops in table.collect().iter_rows():
            form_sets: list[set[int]] = []
            for shard, start, stop in zip(shards, starts, stops, strict=True):
                tokens = self._tagged.corpus.load_tokens(shard)[start:stop]
                forms = set((tokens >> ID_SHIFT).tolist())
                if all(2 * len(forms & other) <= _MAX_OVERLAP * (len(forms) + len(other)) for other in form_sets):
                    phrase_indices.append(phrase)
                    sentences.append(tokens)
                    form_sets.append(forms)
                    if len(form_sets) == example_count:
                        break
        columns = {"phrase": phrase_indices, "examples": self._format_sentences(sentences)}
        return pl.DataFrame(columns, {"phrase": pl.Int64, "examples": pl.String}).group_by("phrase").agg("examples")

    def _format_sentences(self, sentences: list[UInt32Array]) -> list[str]:
        tokens = np.concatenate([np.empty(0, np.uint32), *sentences])
        spaces = pl.Series(["", " "]).gather((tokens & SPACE_BEFORE_FLAG > 0).astype(np.uint32))
        forms = (spaces + self._tagged.corpus.surface_forms.gather(tokens >> ID_SHIFT)).to_list()
        offsets = np.cumsum([0, *map(len, sentences)]).tolist()
        return ["".join(forms[start:stop]).lstrip() for start, stop in pairwise(offsets)]
