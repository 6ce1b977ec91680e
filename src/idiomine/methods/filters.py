"""The candidate filter of Roberts & Egg (2018), section 5, which both methods apply."""

import numpy as np
import polars as pl

from idiomine.embeddings.similarity import compute_pair_cosines
from idiomine.runtime.array_types import FloatArray, Int32Array, NumberArray, UInt8Array, UInt32Array
from idiomine.text.function_words import WordClass

# Section 5 says "very similar" and gives no threshold.
DUPLICATE_COSINE = 0.8

# Values of the `flag` column.
_EDGE_REASONS = {WordClass.CONJUNCTION: "conjunction at an edge", WordClass.COPULA: "copula at an edge"}
NESTED_REASON = "nested duplicate"


def compute_paper_flags(
    candidates: Int32Array, word_classes: UInt8Array, scores: FloatArray, vectors: NumberArray
) -> pl.Series:
    """Return the reason why the filter rejects each candidate, or null.

    Of two nested candidates whose cosine is at least `DUPLICATE_COSINE`, the one with the higher score is rejected.

    Args:
        candidates: Rows of word ids, padded with -1.
        word_classes: The `WordClass` of each word id.
        scores: The compositionality of each candidate, or NaN.
        vectors: A row for each candidate.
    """
    flags = compute_edge_flags(candidates, word_classes)
    # A candidate with an edge flag is not compared: "and red tape" must not cause "red tape" to be rejected.
    eligible_indices = np.flatnonzero(flags.is_null().to_numpy() & ~np.isnan(scores))
    longer, shorter = (eligible_indices[indices] for indices in find_nested_pairs(candidates[eligible_indices]))
    is_similar = compute_pair_cosines(vectors, longer, shorter) >= DUPLICATE_COSINE
    is_duplicate = is_similar & (scores[longer] != scores[shorter])
    return flags.scatter(np.where(scores[longer] > scores[shorter], longer, shorter)[is_duplicate], NESTED_REASON)


def compute_edge_flags(candidates: Int32Array, word_classes: UInt8Array) -> pl.Series:
    """Return the reason for each candidate that begins or ends with a conjunction or a copula, and null for others."""
    reason_codes = np.zeros(len(candidates), np.uint32)
    first_classes = word_classes[candidates[:, 0]]
    last_classes = word_classes[candidates[np.arange(len(candidates)), (candidates >= 0).sum(axis=1) - 1]]
    for reason_code, word_class in enumerate(_EDGE_REASONS, 1):
        reason_codes[(first_classes == word_class) | (last_classes == word_class)] = reason_code
    return pl.Series("flag", [None, *_EDGE_REASONS.values()], pl.String).gather(reason_codes)


def find_nested_pairs(candidates: Int32Array) -> tuple[UInt32Array, UInt32Array]:
    """Return the row indices (longer, shorter) of every pair in which one candidate is a substring of the other."""
    max_length = candidates.shape[1]
    columns = [f"word{position}" for position in range(max_length)]
    table = pl.LazyFrame(dict(zip(columns, candidates.T, strict=True))).with_row_index("row")
    table = table.with_columns(length=(candidates >= 0).sum(axis=1))
    joins = [
        table.filter(pl.col("length") >= max(start + length, length + 1))
        .join(
            table.filter(pl.col("length") == length),
            left_on=columns[start : start + length],
            right_on=columns[:length],
        )
        .select("row", "row_right")
        for length in range(2, max_length)
        for start in range(max_length - length + 1)
    ]
    pairs = pl.concat(joins).collect().to_numpy() if joins else np.empty((0, 2), np.uint32)
    return pairs[:, 0], pairs[:, 1]
