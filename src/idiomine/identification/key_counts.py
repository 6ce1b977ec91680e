"""How often each expression was annotated in the training data, and how often its words occurred unannotated."""

from typing import NamedTuple

import numpy as np

from idiomine.identification.sparse_features import KEY_NAMES
from idiomine.identification.token_table import HASH_MASK
from idiomine.identification.tree_features import ANNOTATION_NAMES
from idiomine.runtime.array_types import BoolArray, Int32Array, IntegerArray, UInt8Array

_MAX_COUNT = 255


class KeyCounts(NamedTuple):
    keys: Int32Array  # (keys,): ascending hashes; the last is HASH_MASK, and has no counts
    counts: UInt8Array  # (keys, ANNOTATION_NAMES, 2): negatives and positives

    def get_counts(self, hashes: Int32Array) -> UInt8Array:
        """Return the counts (candidates, KEY_NAMES, ANNOTATION_NAMES, 2) for the result of `hash_features`."""
        keys = hashes[:, : len(KEY_NAMES)]
        rows = self.keys.searchsorted(keys)
        rows[self.keys.take(rows) != keys] = -1
        return self.counts.take(rows, axis=0)


def count_keys(hashes: Int32Array, annotations: IntegerArray, labels: BoolArray) -> KeyCounts:
    """Count the keys of labeled candidates. Large counts are scaled down to a byte, and keep their ratio."""
    keys, rows = np.unique(np.append(hashes[:, : len(KEY_NAMES)], np.int32(HASH_MASK)), return_inverse=True)
    cells = (rows[:-1].reshape(-1, len(KEY_NAMES)) * len(ANNOTATION_NAMES) + annotations[:, None]) * 2 + labels[:, None]
    counts = np.bincount(cells.ravel(), minlength=len(keys) * len(ANNOTATION_NAMES) * 2).reshape(len(keys), -1, 2)
    scales = _MAX_COUNT / counts.max(axis=2, keepdims=True).clip(_MAX_COUNT)
    return KeyCounts(keys, np.ceil(counts * scales).clip(0, _MAX_COUNT).astype(np.uint8))
