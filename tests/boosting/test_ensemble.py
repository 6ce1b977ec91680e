import lightgbm
import numpy as np
import pytest

from idiomine.boosting.ensemble import TreeEnsemble
from idiomine.boosting.training import convert_booster, train_trees
from idiomine.runtime.jit import interpret_kernels

NAMES = ("a", "b", "c", "d")


@pytest.fixture(scope="module")
def examples():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(1000, 4)).astype(np.float32)
    features[:, 3] = features[:, 3].round()
    return features, features[:, 0] * features[:, 1] + features[:, 3] + rng.normal(size=1000) > 0


@pytest.fixture(scope="module")
def trees(examples):
    return train_trees(*examples, feature_names=NAMES, tree_count=20)


def test_predict_equals_lightgbm_also_at_thresholds(examples):
    features, labels = examples
    parameters = {"objective": "binary", "use_missing": False, "verbosity": -1, "num_threads": 1}
    booster = lightgbm.train(parameters, lightgbm.Dataset(features, labels), 20)
    trees = convert_booster(booster, NAMES)
    thresholds = trees.thresholds[np.abs(trees.thresholds) > 1e-30]  # LightGBM reads smaller values as 0
    thresholds = np.repeat(thresholds[np.isfinite(thresholds), None], 4, axis=1)
    rows = np.vstack((features, thresholds, np.nextafter(thresholds, np.float32(np.inf))))
    assert trees.predict(rows) == pytest.approx(booster.predict(rows, raw_score=True, num_threads=1), abs=1e-5)


@pytest.mark.parametrize("row_count", [0, 1, 64, 65, 200])
def test_predict_interpreted_equals_compiled(examples, trees, row_count):
    features = examples[0][:row_count]
    with interpret_kernels():
        interpreted_scores = trees.predict(features)
    assert interpreted_scores.tolist() == trees.predict(features).tolist()


def test_train_trees_nan_is_separable_from_zero():
    features = np.array([[np.nan], [0], [1]] * 50, np.float32)
    trees = train_trees(features, np.isnan(features[:, 0]), feature_names=["a"])
    assert (trees.predict(features[:3]) > 0).tolist() == [True, False, False]


def test_train_trees_constant_features_predict_weighted_prior():
    trees = train_trees(np.zeros((2, 1), np.float32), np.array([0, 1]), np.array([1.0, 3.0]), feature_names=["a"])
    assert trees.predict(np.zeros((1, 1), np.float32)) == pytest.approx([np.log(3)])


def test_train_trees_monotone_sign_is_respected(examples):
    trees = train_trees(*examples, feature_names=NAMES, tree_count=20, monotone_signs={"a": -1})
    rows = np.ones((50, 4), np.float32)
    rows[:, 0] = np.linspace(-3, 3, 50)
    assert (np.diff(trees.predict(rows)) <= 0).all()


def test_save_is_deterministic_and_loads(examples, trees, tmp_path):
    trees.save(tmp_path / "first.npz")
    train_trees(*examples, feature_names=NAMES, tree_count=20).save(tmp_path / "second.npz")
    assert (tmp_path / "first.npz").read_bytes() == (tmp_path / "second.npz").read_bytes()
    loaded_trees = TreeEnsemble.load(tmp_path / "first.npz")
    assert loaded_trees.feature_names == NAMES
    assert loaded_trees.predict(examples[0]).tolist() == trees.predict(examples[0]).tolist()


@pytest.mark.parametrize("name", ["roots", "columns", "children"])
def test_from_arrays_index_out_of_bounds_raises(trees, name):
    arrays = trees.to_arrays()
    with pytest.raises(ValueError, match="out of bounds"):
        TreeEnsemble.from_arrays(arrays | {name: arrays[name] + len(trees.values)})


def test_predict_wrong_column_count_raises(trees):
    with pytest.raises(ValueError, match="shape"):
        trees.predict(np.zeros((1, 3), np.float32))
