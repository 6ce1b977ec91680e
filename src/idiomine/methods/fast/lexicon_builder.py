"""Conversion of phrase statistics to lexicon rows, one chunk of candidates at a time, and the merge of the chunks."""

from pathlib import Path

import numpy as np
import polars as pl

from idiomine.counting.association import compute_log_dice
from idiomine.counting.phrases import Phrases
from idiomine.dictionaries.headwords import is_in_dictionary
from idiomine.io.arrays import open_array, read_ipc, save_arrays
from idiomine.io.run_directory import LEXICON_FILE
from idiomine.methods.fast import layout, model
from idiomine.methods.fast.citation_forms import format_citation_forms
from idiomine.methods.fast.flags import compute_categories, compute_flags
from idiomine.methods.fast.model_inputs import compute_model_inputs
from idiomine.methods.fast.nesting import find_nested_duplicates
from idiomine.methods.fast.statistics import PhraseStatistics, WordStatistics
from idiomine.methods.fast.unit_features import compute_unit_features
from idiomine.methods.fast.unithood import compute_unithood
from idiomine.methods.fast.variants import format_variants
from idiomine.methods.filters import NESTED_REASON
from idiomine.patterns.model import FIRST_SLOT, REFLEXIVE_SLOT
from idiomine.runtime.array_types import AnyArray, FloatArray

_LEXICON_COLUMNS = [
    *("expression", "count", "compositionality", "confidence", "unithood", "category", "pattern", "in_dictionary"),
    *("length", "per_million", "documents", "association", "log_dice", "flag", "variants"),
]
_CANDIDATE_COLUMN = "candidate"  # in a chunk's table: the index among all candidates


def score_phrases(word_statistics: WordStatistics, statistics: PhraseStatistics) -> pl.DataFrame:
    """Return each phrase's features, and the lexicon columns that do not depend on other phrases."""
    tagged, counts = word_statistics.tagged, statistics.counts
    columns = compute_model_inputs(word_statistics, statistics)
    columns |= compute_unit_features(word_statistics, statistics)
    table = pl.DataFrame({name: values.astype(np.float32) for name, values in columns.items()}).with_columns(
        compute_categories(word_statistics, statistics),
        statistics.phrases.format_patterns(tagged.words),
        is_verbal=statistics.phrases.is_verbal,
        confidence=model.compute_confidence(statistics.usage.passage_counts).astype(np.float32),
    )
    is_comparable = pl.Series(statistics.is_compared.any(axis=1) & (statistics.context_counts.max(axis=1) > 0))
    unithood = compute_unithood(table, word_statistics.unithood_model, word_statistics.unithood_offsets)
    table = table.with_columns(
        count=counts,
        compositionality=pl.when(is_comparable).then(model.compute_compositionality(word_statistics.weights)),
        unithood=pl.when(is_comparable).then(unithood),
        in_dictionary=is_in_dictionary(table["pattern"], tagged.words.settings.lang),
        per_million=(counts * 1e6 / tagged.words.token_count).astype(np.float32),
        documents=statistics.document_counts,
        log_dice=compute_log_dice(counts.clip(1), statistics.word_counts).astype(np.float32),
    )
    return table.with_columns(compute_flags(word_statistics, statistics, table))


def save_chunk(
    directory: Path,
    word_statistics: WordStatistics,
    statistics: PhraseStatistics,
    candidate_ids: range,
    association: FloatArray,
    min_count: int,
) -> None:
    """Write the lexicon rows and embeddings of the candidates that occur at least `min_count` times."""
    tagged, phrases, is_frequent = word_statistics.tagged, statistics.phrases, statistics.counts >= min_count
    save_arrays(directory, **{layout.PHRASE_EMBEDDINGS_ARRAY: statistics.embeddings[is_frequent]})
    is_counted = ((phrases.tags < FIRST_SLOT) & ~tagged.words.is_elided[phrases.words]) | (
        phrases.tags == REFLEXIVE_SLOT
    )
    table = score_phrases(word_statistics, statistics).with_columns(
        pl.int_range(candidate_ids.start, candidate_ids.stop).alias(_CANDIDATE_COLUMN),
        expression=format_citation_forms(
            tagged, phrases, statistics.form_choice, statistics.usage, word_statistics.has_capitalized_nouns
        ),
        length=is_counted.sum(axis=1, dtype=np.int32),
        association=association.astype(np.float32),
    )
    table = table.filter(pl.col("count") > 0).with_columns(format_variants(tagged.words, statistics.variants))
    table = table.filter(pl.col("count") >= min_count).select(*_LEXICON_COLUMNS, _CANDIDATE_COLUMN)
    table.write_ipc(directory / layout.CHUNK_TABLE_FILE)


def build_lexicon(directory: Path, candidates: Phrases, chunk_directories: list[Path]) -> None:
    """Write the lexicon, sorted by score, and in the same order its patterns and embeddings."""
    table = pl.concat(read_ipc(chunk_directory / layout.CHUNK_TABLE_FILE) for chunk_directory in chunk_directories)
    # Two patterns may have one citation form, such as a verb and a noun with the same particle.
    rows = table.select("expression", "count", "compositionality").with_row_index()
    rows = rows.sort("count", descending=True, maintain_order=True).unique("expression", keep="first")
    indices = rows.sort("compositionality", "index", nulls_last=True)["index"].to_numpy()
    table = table[indices]
    phrases = candidates.take(table[_CANDIDATE_COLUMN].to_numpy())

    listed_indices = table["flag"].is_null().arg_true().to_numpy()
    counts, unithood = (table[name].gather(listed_indices).to_numpy() for name in ("count", "unithood"))
    duplicate_indices = listed_indices[find_nested_duplicates(phrases.take(listed_indices), counts, unithood)]
    table = table.with_columns(table["flag"].scatter(duplicate_indices, NESTED_REASON))
    embeddings = np.concatenate([open_array(chunk, layout.PHRASE_EMBEDDINGS_ARRAY) for chunk in chunk_directories])
    arrays: dict[str, AnyArray] = {
        layout.PATTERN_WORDS_ARRAY: phrases.words,
        layout.PATTERN_TAGS_ARRAY: phrases.tags,
        layout.PHRASE_EMBEDDINGS_ARRAY: embeddings[indices],
    }
    save_arrays(directory, **arrays)
    table.drop(_CANDIDATE_COLUMN).write_parquet(directory / LEXICON_FILE, compression="lz4")
