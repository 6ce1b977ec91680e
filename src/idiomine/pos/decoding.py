"""Greedy tagging from left to right."""

from collections.abc import Callable
from typing import Any

import numpy as np

from idiomine.pos.features import EMPTY_HISTORY, OWN_FEATURE_COUNT, TAG, History, list_weight_rows, update_history
from idiomine.pos.tags import TAG_COUNT
from idiomine.runtime.array_types import AnyArray, Int8Array, Int32Array, UInt8Array, UInt32Array
from idiomine.runtime.jit import kernel
from idiomine.text.tokenizer import BOUNDARY_MASK, ID_SHIFT
lazy from idiomine.pos import intrinsics

WEIGHT_ROW_WIDTH = 32  # TAG_COUNT, padded to one SIMD register
# The distances in tokens at which rows are prefetched: a form's, and then the weights that depend on it.
_FORM_PREFETCH_DISTANCE, _WEIGHT_PREFETCH_DISTANCE = 16, 6
_PREFETCH_HISTORY = (0, 0, 0, 0, 0, 0)


class _Intrinsic:
    """A function that kernels replace with the one of the same name in `intrinsics`, which imports Numba."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def __call__(self, *arguments: Any) -> Any:
        return self._function(*arguments)

    @property
    def _numba_type_(self) -> Any:
        return getattr(intrinsics, self._function.__name__)._numba_type_


@_Intrinsic
def select_tag(weights: Int8Array, rows: tuple[int, ...], form_row: UInt32Array) -> int:
    """Return the tag with the highest sum of `rows` of `weights` and the form's own scores."""
    return int((weights[rows, :TAG_COUNT].sum(axis=0) + form_row.view(np.int8)[:TAG_COUNT]).argmax())


@_Intrinsic
def prefetch_rows(_table: AnyArray, _rows: tuple[int, ...]) -> None:
    """Load rows of a table into the processor's cache, if compiled."""


@kernel(interpretable=True, allocates=False)
def fill_own_scores(own_features: UInt32Array, weights: Int8Array, sums: Int32Array, scores: Int8Array) -> None:
    """Sum the weights of each form's own features into `scores`, shifted so that the highest is 127."""
    for form in range(len(own_features)):
        rows, max_sum = own_features[form], -(1 << 30)
        for tag in range(TAG_COUNT):
            total = 0
            for column in range(OWN_FEATURE_COUNT):
                total += int(np.int64(weights[rows[column], tag]))
            sums[tag], max_sum = total, max(max_sum, total)
        for tag in range(TAG_COUNT):
            scores[form, tag] = max(sums[tag] - max_sum + 127, -128)


@kernel(interpretable=True, allocates=False)
def fill_tags(tokens: UInt32Array, form_features: UInt32Array, weights: Int8Array, tags: UInt8Array) -> bool:
    """Fill `tags` (tokens,). Return False, and fill nothing, if a token's form has no row in `form_features`."""
    max_token = 0
    for token in tokens:
        max_token = max(max_token, token)
    if len(tokens) and max_token >> ID_SHIFT >= len(form_features):
        return False
    history: History = EMPTY_HISTORY
    for position, token in enumerate(tokens):
        if token & BOUNDARY_MASK:
            history = EMPTY_HISTORY
        if position + _FORM_PREFETCH_DISTANCE < len(tokens):
            prefetch_rows(form_features, (np.int64(tokens[position + _FORM_PREFETCH_DISTANCE] >> ID_SHIFT),))
            rows = list_weight_rows(tokens, form_features, position + _WEIGHT_PREFETCH_DISTANCE, _PREFETCH_HISTORY)
            prefetch_rows(weights, (rows[0], rows[1], rows[5], rows[6], rows[7]))  # lexical, and without history
        form_row = form_features[np.uint64(token >> ID_SHIFT)]
        tag = int(np.int64(form_row[TAG]))
        if tag == 0:
            tag = select_tag(weights, list_weight_rows(tokens, form_features, position, history), form_row)
        tags[position] = tag
        history = update_history(history, tag, token, form_features)
    return True
