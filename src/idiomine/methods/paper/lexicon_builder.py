"""Merging of the batches' results into one filtered lexicon and one matrix of vectors."""

from pathlib import Path

import numpy as np
import polars as pl

from idiomine.corpus.word_types import STOP_WORD_COUNT, WordTypes
from idiomine.counting.association import compute_log_dice
from idiomine.counting.candidates import Candidates, open_candidates
from idiomine.errors import IdiomineError
from idiomine.io.arrays import open_array
from idiomine.io.run_directory import LEXICON_FILE
from idiomine.methods.filters import compute_paper_flags
from idiomine.methods.paper.alignment import compute_rotation
from idiomine.methods.paper.batches import DISCARDED
from idiomine.methods.paper.model import compute_compositionality
from idiomine.methods.paper.storage import save_vectors
from idiomine.runtime.array_types import Float32Array

# Values of the `flag` column.
_UNSCORED_REASON = "no word to compare with"
_DISCARDED_REASON = "fitted no batch"


def merge_batches(
    directory: Path, words: WordTypes, candidates_directory: Path, plan_directory: Path, batch_directories: list[Path]
) -> None:
    """Write the lexicon and the aligned vectors to `directory`."""
    candidates, assignments = open_candidates(candidates_directory), open_array(plan_directory, "batches")
    cosines = np.full(candidates.rows.shape, np.nan, np.float32)
    word_vectors = open_array(batch_directories[0], "words")
    all_vectors = np.pad(word_vectors, ((0, len(assignments)), (0, 0)))
    candidate_vectors = all_vectors[len(word_vectors) :]
    for batch, batch_directory in enumerate(batch_directories):
        cosines[assignments == batch] = open_array(batch_directory, "cosines")
        rotation = compute_rotation(open_array(batch_directory, "words"), word_vectors)
        candidate_vectors[assignments == batch] = open_array(batch_directory, "candidates") @ rotation
    scores = compute_compositionality(cosines)
    if np.isnan(scores).all():
        raise IdiomineError(
            "the corpus is too small to score: no candidate has a word that is outside the "
            f"{STOP_WORD_COUNT} most frequent and is also frequent on its own. Add text, or lower `min_count`."
        )
    flags = compute_paper_flags(candidates.rows, words.word_classes, scores, candidate_vectors)
    flags.scatter(np.flatnonzero(np.isnan(scores)), _UNSCORED_REASON)
    flags.scatter(np.flatnonzero(assignments == DISCARDED), _DISCARDED_REASON)
    lexicon = _build_lexicon(words, candidates, scores, cosines, flags)
    save_vectors(directory, pl.concat([words.text.head(len(word_vectors)), lexicon["expression"]]), all_vectors)
    lexicon.sort("compositionality", nulls_last=True, maintain_order=True).write_parquet(directory / LEXICON_FILE)


def _build_lexicon(
    words: WordTypes, candidates: Candidates, scores: Float32Array, cosines: Float32Array, flags: pl.Series
) -> pl.DataFrame:
    is_word = candidates.rows >= 0
    word_cosines = pl.DataFrame(
        {
            "row": np.nonzero(is_word)[0],
            "word": words.text.gather(candidates.rows[is_word]),
            "cosine": pl.Series(cosines[is_word], nan_to_null=True),
        }
    )
    columns = {
        "expression": words.format_phrases(candidates.rows),
        "count": candidates.counts,
        "compositionality": pl.Series(scores, nan_to_null=True),
        "length": (is_word & ~words.is_elided[candidates.rows]).sum(axis=1),
        "per_million": candidates.counts * 1e6 / words.token_count,
        "association": candidates.association,
        "log_dice": compute_log_dice(candidates.counts, words.counts[candidates.rows] * is_word),
        "flag": flags,
        "word_scores": word_cosines.group_by("row", maintain_order=True).agg(pl.struct("word", "cosine"))["word"],
    }
    return pl.DataFrame(columns).with_columns(variants=pl.concat_list(pl.struct(text="expression", count="count")))
