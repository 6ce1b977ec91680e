"""Inference with gradient-boosted trees, and their storage."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from idiomine.runtime.array_types import AnyArray, Float32Array, Int32Array, UInt32Array
from idiomine.runtime.jit import is_interpreting, kernel

_ROW_BATCH_SIZE = 64  # rows that descend a tree together, so that their memory accesses overlap


class TreeEnsemble(NamedTuple):
    """Regression trees whose outputs are summed. The nodes of all trees are in one set of arrays.

    A row moves from node i to `children[i] + (row[columns[i]] > thresholds[i])`, so NaN is less than every threshold.
    A leaf is its own child and has an infinite threshold. A descent therefore has no branches.
    """

    feature_names: tuple[str, ...]
    roots: UInt32Array  # (trees,)
    depths: Int32Array  # (trees,)
    columns: UInt32Array  # (nodes,)
    thresholds: Float32Array  # (nodes,)
    children: UInt32Array  # (nodes,)
    values: Float32Array  # (nodes,)

    def predict(self, features: Float32Array) -> Float32Array:
        """Return the log-odds of each row of `features` (rows, feature_names)."""
        if features.ndim != 2 or features.shape[1] != len(self.feature_names):
            raise ValueError(f"features must have shape (rows, {len(self.feature_names)}), got {features.shape}")
        if is_interpreting():
            return self._predict_without_numba(features)
        scores = np.zeros(len(features), np.float32)
        if features.dtype != np.float32 or not features.flags.carray:
            features = np.array(features, np.float32, order="C")
        _add_leaf_values(features, *self[1:], np.empty(_ROW_BATCH_SIZE, np.uint32), scores)
        return scores

    def to_arrays(self, prefix: str = "") -> dict[str, AnyArray]:
        """Return the members of an `.npz` file. With a `prefix`, they can share it with other arrays."""
        return {prefix + name: np.asarray(value) for name, value in zip(_ARRAY_TYPES, self, strict=True)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, AnyArray], prefix: str = "") -> Self:
        """Invert `to_arrays`. Raise KeyError for a missing array, and ValueError for an index out of bounds."""
        members: list[AnyArray] = [np.array(arrays[prefix + name], dtype) for name, dtype in _ARRAY_TYPES.items()]
        names, *node_arrays = members
        if any(array.ndim != 1 for array in members):
            raise ValueError("the arrays of the trees must be one-dimensional")
        trees = cls(tuple(names.tolist()), *node_arrays)
        node_count = len(trees.values)
        if not (
            len(trees.roots) == len(trees.depths)
            and len(trees.columns) == len(trees.thresholds) == len(trees.children) == node_count
            and (trees.roots < node_count).all()
            and (trees.depths <= node_count).all()
            and (trees.columns < len(names)).all()
            and (trees.children.astype(np.int64) + (trees.thresholds != np.inf) < node_count).all()
        ):
            raise ValueError("the trees have an index out of bounds")
        return trees

    def save(self, path: Path) -> None:
        with path.open("wb") as file:
            np.savez_compressed(file, allow_pickle=False, **self.to_arrays())

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path, allow_pickle=False) as arrays:
            return cls.from_arrays(arrays)

    def _predict_without_numba(self, features: Float32Array) -> Float32Array:
        """Descend all trees at once. The sum is sequential, so that it equals the kernel's exactly."""
        nodes = np.tile(self.roots, (len(features), 1))
        for _ in range(self.depths.max(initial=0)):
            values = np.take_along_axis(features, self.columns[nodes], axis=1).astype(np.float32)
            nodes = self.children[nodes] + (values > self.thresholds[nodes])
        scores: Float32Array = self.values[nodes].cumsum(axis=1)[:, -1:].sum(axis=1)
        return scores


_ARRAY_TYPES = {
    "feature_names": np.str_,
    "roots": np.uint32,
    "depths": np.int32,
    "columns": np.uint32,
    "thresholds": np.float32,
    "children": np.uint32,
    "values": np.float32,
}


@kernel(allocates=False)
def _add_leaf_values(
    features: Float32Array,
    roots: UInt32Array,
    depths: Int32Array,
    columns: UInt32Array,
    thresholds: Float32Array,
    children: UInt32Array,
    values: Float32Array,
    nodes: UInt32Array,
    scores: Float32Array,
) -> None:
    """Add each row's leaf values to `scores`. Indices are unsigned, so that Numba omits the test for negative ones."""
    for start in range(0, len(features), len(nodes)):
        batch, batch_scores = features[start : start + len(nodes)], scores[start : start + len(nodes)]
        row_count = np.uint64(len(batch))
        for tree in range(len(roots)):
            root = roots[tree]
            column, threshold, child = columns[root], thresholds[root], children[root]
            for row in range(row_count):
                nodes[row] = child + np.uint32(batch[row, column] > threshold)
            for _ in range(1, depths[tree]):
                for row in range(row_count):
                    node = nodes[row]
                    nodes[row] = children[node] + np.uint32(batch[row, columns[node]] > thresholds[node])
            for row in range(row_count):
                batch_scores[row] += values[nodes[row]]
