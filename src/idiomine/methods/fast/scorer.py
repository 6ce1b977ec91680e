"""Scoring of any phrase against a finished run of the fast method."""

import json
from collections.abc import Iterator
from functools import cached_property

import numpy as np
import polars as pl

from idiomine.corpus.tagged import select_tagger
from idiomine.counting.occurrences import Occurrences, map_shards
from idiomine.counting.phrases import PADDING, Phrases, encode_pattern_texts
from idiomine.io.arrays import open_array, read_parquet
from idiomine.io.run_directory import LEXICON_FILE, STEP_MANIFEST_FILE
from idiomine.methods.fast import layout, model
from idiomine.methods.fast.context_windows import split_into_chunks
from idiomine.methods.fast.contexts import WIDE_CONTEXT
from idiomine.methods.fast.explanation import compute_contributions
from idiomine.methods.fast.features import compute_word_similarities
from idiomine.methods.fast.lexicon_builder import score_phrases
from idiomine.methods.fast.resolution import PhraseResolver
from idiomine.methods.fast.sampling import PHRASE_SAMPLE_SIZE, sample_occurrences
from idiomine.methods.fast.statistics import PhraseStatistics, WordStatistics, compute_phrase_statistics
from idiomine.methods.fast.variants import format_variants
from idiomine.methods.interface import RunArtifacts
from idiomine.runtime.array_types import Int8Array

_FREQUENT_WORD_COUNT = 30_000  # the embeddings of rarer words are too noisy to show as nearest neighbors


class FastScorer:
    """Implements `Scorer`."""

    def __init__(self, artifacts: RunArtifacts) -> None:
        assert artifacts.tagged
        self._tagged, self._tagger_path = artifacts.tagged, artifacts.tagger_path
        lexicon_step = artifacts.get_step_directory(layout.LEXICON_STEP)
        # The models that scored the lexicon. A later release may have other defaults.
        step_manifest = json.loads((lexicon_step / STEP_MANIFEST_FILE).read_bytes())
        self.word_statistics = WordStatistics(
            tagged=self._tagged,
            vectors_step=artifacts.get_step_directory(layout.VECTORS_STEP),
            trie_directory=artifacts.trie_directory,
            max_length=artifacts.info["max_length"],
            weights=step_manifest[layout.WEIGHTS_KEY],
            unithood_path=lexicon_step / layout.UNITHOOD_FILE,
            unithood_offsets=step_manifest[layout.OFFSETS_KEY],
        )
        self._lexicon_directory = lexicon_step / layout.LEXICON_DIRECTORY
        self._min_count = min(model.MIN_SCORED_COUNT, artifacts.info["min_count"])

    @cached_property
    def listed_phrases(self) -> Phrases:
        """The pattern of each row of the lexicon."""
        names = (layout.PATTERN_WORDS_ARRAY, layout.PATTERN_TAGS_ARRAY)
        return Phrases(*(open_array(self._lexicon_directory, name) for name in names))

    def resolve_phrases(self, phrases: list[str]) -> Phrases:
        return self._resolver.resolve_phrases(phrases)

    def encode_rows(self, rows: pl.DataFrame) -> Phrases:
        return encode_pattern_texts(self._tagged.words, rows["pattern"])

    def score_phrases(self, phrases: Phrases, occurrences: list[Occurrences]) -> pl.DataFrame:
        """Return the phrases' features and the columns of `Run.score`."""
        return pl.concat(map(self._score_chunk, self.compute_statistics(phrases, occurrences)))

    def explain_phrase(
        self, phrase: Phrases, occurrences: list[Occurrences]
    ) -> tuple[dict[str, pl.DataFrame], Int8Array]:
        [statistics] = self.compute_statistics(phrase, occurrences)
        scores, words = self._score_chunk(statistics), self._tagged.words
        word_ids = statistics.fixed.words[0]
        word_columns = {
            "cosine": compute_word_similarities(statistics, WIDE_CONTEXT),
            "substitutability": statistics.substitutability,
            "echo": statistics.recurrence_counts / statistics.usage.sample_sizes[0],
        }
        word_table = pl.DataFrame(
            {"word": words.text.gather(word_ids.clip(0)), "count": statistics.word_counts[0]}
            | {name: np.where(statistics.is_compared, values, np.nan)[0] for name, values in word_columns.items()}
        )
        tables = {
            "score": scores,
            "words": word_table.filter(word_ids >= 0).fill_nan(None),
            "signals": compute_contributions(scores, self.word_statistics.weights),
            "variants": format_variants(words, statistics.variants).explode().struct.unnest(),
        }
        return tables, statistics.embeddings[0]

    def load_frequent_word_vectors(self) -> tuple[pl.Series, Int8Array]:
        embeddings = self.word_statistics.load_embeddings()[:_FREQUENT_WORD_COUNT]
        return self._tagged.lemmas.text.head(len(embeddings)), embeddings

    def load_vectors(self) -> tuple[pl.Series, Int8Array]:
        """A phrase that is written as one word, such as *stattfinden*, replaces a word of that spelling."""
        word_embeddings, expressions = self.word_statistics.load_embeddings(), self._lexicon["expression"]
        lemmas = self._tagged.lemmas.text.head(len(word_embeddings))
        is_distinct = ~lemmas.is_in(expressions.implode())
        phrase_embeddings = open_array(self._lexicon_directory, layout.PHRASE_EMBEDDINGS_ARRAY)
        names = pl.concat([lemmas.filter(is_distinct), expressions])
        return names, np.concatenate([word_embeddings[is_distinct.to_numpy()], phrase_embeddings])

    def compute_statistics(self, phrases: Phrases, occurrences: list[Occurrences]) -> Iterator[PhraseStatistics]:
        """Yield the statistics of `phrases` in consecutive chunks."""
        counts = np.sum(
            [np.bincount(in_shard.phrases, minlength=len(phrases.tags)) for in_shard in occurrences], axis=0
        )
        tagged = self._tagged
        samples = map_shards(tagged.corpus, lambda shard: sample_occurrences(tagged, shard, occurrences[shard], counts))
        for chunk in split_into_chunks(counts, PHRASE_SAMPLE_SIZE, min_chunk_count=1):
            chunk_phrases = phrases.take(slice(chunk.start, chunk.stop))
            yield compute_phrase_statistics(self.word_statistics, samples.__getitem__, chunk, chunk_phrases)

    def _score_chunk(self, statistics: PhraseStatistics) -> pl.DataFrame:
        is_multiword = pl.Series(statistics.phrases.tags[:, 1] != PADDING)
        table = score_phrases(self.word_statistics, statistics).with_columns(
            pl.when((pl.col("count") >= self._min_count) & is_multiword).then(
                pl.col("compositionality", "confidence", "unithood", "flag")
            ),
            pl.when(pl.col("count") > 0).then("log_dice"),
            pl.when(is_multiword).then("category"),
        )
        # An expression in the lexicon gets its stored flag, which also depends on the other candidates.
        rows = self._resolver.find_rows(statistics.phrases)
        return table.with_columns(
            flag=pl.when(rows.is_not_null()).then(self._lexicon["flag"].gather(rows)).otherwise("flag")
        )

    @cached_property
    def _lexicon(self) -> pl.DataFrame:
        return read_parquet(self._lexicon_directory / LEXICON_FILE, columns=["expression", "pattern", "count", "flag"])

    @cached_property
    def _resolver(self) -> PhraseResolver:
        tagger = select_tagger(self._tagged.words.settings.lang, self._tagger_path)
        return PhraseResolver(self._tagged, tagger, self._lexicon, self.listed_phrases)
