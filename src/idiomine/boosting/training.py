"""Training of a `TreeEnsemble` with LightGBM."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from idiomine.boosting.ensemble import TreeEnsemble
from idiomine.errors import import_extra
from idiomine.runtime.array_types import BoolArray, Float32Array, NumberArray

_MAX_MAGNITUDE = 1e30


def train_trees(
    features: Float32Array,
    labels: BoolArray | NumberArray,
    weights: NumberArray | None = None,
    *,
    feature_names: Sequence[str],
    tree_count: int = 200,
    leaf_count: int = 32,
    max_depth: int = 7,
    learning_rate: float = 0.08,
    min_leaf_rows: int = 20,
    monotone_signs: Mapping[str, int] | None = None,
    **lightgbm_parameters: Any,
) -> TreeEnsemble:
    """Fit trees that predict the log-odds of `labels`, deterministically and in one thread.

    Args:
        features: (rows, feature_names). NaN counts as less than any number.
        labels: A probability for each row, usually 0 or 1.
        weights: The weight of each row in the loss.
        feature_names: The name of each column.
        tree_count: The number of boosting rounds.
        leaf_count: The maximum number of leaves in a tree.
        max_depth: The maximum depth. Inference takes time in proportion to `tree_count * max_depth`.
        learning_rate: The factor of each tree's output.
        min_leaf_rows: The minimum number of rows in a leaf.
        monotone_signs: 1 for each feature that may only raise the output, and -1 for each that may only lower it.
        lightgbm_parameters: Further parameters, which take precedence.
    """
    lightgbm = import_extra("lightgbm", "train")
    parameters = {
        "objective": "cross_entropy",
        "num_leaves": leaf_count,
        "max_depth": max_depth,
        "learning_rate": learning_rate,
        "min_data_in_leaf": min_leaf_rows,
        "lambda_l2": 1.0,
        "max_bin": 63,
        "use_missing": False,
        "feature_pre_filter": False,
        "deterministic": True,
        "force_col_wise": True,
        "num_threads": 1,
        "seed": 0,
        "verbosity": -1,
    }
    if monotone_signs:
        parameters["monotone_constraints"] = [monotone_signs.get(name, 0) for name in feature_names]
    parameters |= lightgbm_parameters
    finite_features = np.nan_to_num(features, nan=-_MAX_MAGNITUDE, posinf=_MAX_MAGNITUDE, neginf=-_MAX_MAGNITUDE)
    dataset = lightgbm.Dataset(finite_features, np.asarray(labels, np.float32), weight=weights, params=parameters)
    return convert_booster(lightgbm.train(parameters, dataset, tree_count), feature_names)


def convert_booster(booster: Any, feature_names: Sequence[str]) -> TreeEnsemble:
    """Convert a LightGBM model that has only numerical splits, and no rule for missing values."""
    roots, depths, rows = [], [], list[tuple[int, float, int, float]]()
    for tree in booster.dump_model()["tree_info"]:
        roots.append(root := len(rows))
        queue = [(tree["tree_structure"], 0)]
        for node, depth in queue:
            if "leaf_value" in node:
                rows.append((0, np.inf, len(rows), node["leaf_value"]))
            else:
                rows.append((node["split_feature"], node["threshold"], root + len(queue), 0.0))
                queue += [(node["left_child"], depth + 1), (node["right_child"], depth + 1)]
        depths.append(queue[-1][1])
    columns, exact_thresholds, children, values = np.array(rows).T
    # Rounding down keeps the result of every comparison with a float32.
    thresholds = exact_thresholds.astype(np.float32)
    thresholds = np.where(thresholds > exact_thresholds, np.nextafter(thresholds, np.float32(-np.inf)), thresholds)
    return TreeEnsemble(
        tuple(feature_names),
        np.array(roots, np.uint32),
        np.array(depths, np.int32),
        columns.astype(np.uint32),
        thresholds,
        children.astype(np.uint32),
        values.astype(np.float32),
    )
