"""Phrase lookup in a run of the paper method, in which only the candidates have a score and a vector."""

from functools import cached_property

import numpy as np
import polars as pl

from idiomine.counting.occurrences import Occurrences
from idiomine.counting.phrases import Phrases, convert_rows, encode_ngrams, pad_rows
from idiomine.io.arrays import read_parquet
from idiomine.io.run_directory import LEXICON_FILE
from idiomine.methods.interface import RunArtifacts
from idiomine.methods.paper.storage import OUTPUT_DIRECTORY, STEP_NAME, open_vectors
from idiomine.runtime.array_types import Float16Array
from idiomine.text.phrase_splitting import split_phrases

_MAX_NEIGHBOR_WORDS = 30_000  # the vectors of rarer words are too noisy to show as neighbors


class PaperScorer:
    """Implements `Scorer`."""

    def __init__(self, artifacts: RunArtifacts) -> None:
        self._artifacts = artifacts

    def resolve_phrases(self, phrases: list[str]) -> Phrases:
        return convert_rows(encode_ngrams(self._artifacts.words, phrases))

    def encode_rows(self, rows: pl.DataFrame) -> Phrases:
        words = self._artifacts.words
        forms, form_indices, lengths = split_phrases(rows["expression"], words.settings.version)
        return convert_rows(pad_rows(words.find_ids(pl.Series(forms, dtype=pl.String))[form_indices], lengths))

    def score_phrases(self, phrases: Phrases, occurrences: list[Occurrences]) -> pl.DataFrame:
        words, rows = self._artifacts.words, phrases.words
        counts = np.sum([np.bincount(shard.phrases, minlength=len(rows)) for shard in occurrences], axis=0)
        queries = pl.DataFrame({"expression": words.format_phrases(rows), "count": counts})
        entries = self._lexicon.filter(pl.col("expression").is_in(queries["expression"].implode()))
        scores = queries.join(entries, on="expression", how="left", maintain_order="left")
        return scores.with_columns(per_million=pl.col("count") * 1e6 / words.token_count)

    def explain_phrase(
        self, phrase: Phrases, occurrences: list[Occurrences]
    ) -> tuple[dict[str, pl.DataFrame], Float16Array | None]:
        score = self.score_phrases(phrase, occurrences)
        tables = {"score": score, "variants": score.select(text="expression", count="count")}
        if score["word_scores"][0] is not None:
            tables["words"] = score["word_scores"].explode().struct.unnest()
        names, vectors = self.load_vectors()
        index = names.index_of(score["expression"][0])
        return tables, None if index is None else vectors[index]

    def load_frequent_word_vectors(self) -> tuple[pl.Series, Float16Array]:
        names, vectors = self.load_vectors()
        word_count = int((~names.head(_MAX_NEIGHBOR_WORDS).str.contains(" ", literal=True)).sum())
        return names.head(word_count), vectors[:word_count]

    def load_vectors(self) -> tuple[pl.Series, Float16Array]:
        return self._named_vectors

    @cached_property
    def _named_vectors(self) -> tuple[pl.Series, Float16Array]:
        return open_vectors(self._artifacts.get_step_directory(STEP_NAME) / OUTPUT_DIRECTORY)

    @cached_property
    def _lexicon(self) -> pl.DataFrame:
        columns = ["expression", "compositionality", "log_dice", "flag", "word_scores"]
        return read_parquet(self._artifacts.path / LEXICON_FILE, columns=columns)
