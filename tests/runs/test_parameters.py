"""An invalid argument of a public function raises an error that names the parameter, its range and the value."""

import json

import numpy as np
import pytest

import idiomine

COUNTING_CASES = [
    ("inputs", 7, "a path, or an iterable"),
    ("measure", "best", "poissonT"),
    ("measure", None, "a string"),
    ("min_count", 0, "an integer of at least 1"),
    ("min_count", "5", "an integer of at least 1"),
    ("min_count", 2.5, "an integer of at least 1"),
    ("min_count", True, "an integer of at least 1"),
    ("max_length", 6, "an integer between 2 and 5"),
    ("top", 0, "an integer of at least 1"),
    ("top", "200%", "%"),
    ("workers", 0, "an integer between 1 and"),
    ("workers", "2", "an integer between 1 and"),
    ("memory", "4", "such as 4GB"),
    ("encoding", "utf-99", "utf-8"),
    ("encoding", None, "a string"),
    ("layout", "columns", "one of auto, lines, wrapped"),
    ("text_column", 0, "a string"),
]
MINING_CASES = [
    ("out", None, "a path"),
    ("lang", 5, "a string"),
    ("lang", "english", "code"),
    ("method", "slow", "one of fast, paper"),
    ("seed", -1, "an integer of at least 0"),
    ("scheduler", 8786, "a string"),
    ("force", "no", "True or False"),
]


def assert_parameter_error(function, valid_arguments, parameter, value, requirement):
    with pytest.raises(idiomine.ParameterError) as error_info:
        function(**valid_arguments | {parameter: value})
    message = str(error_info.value)
    assert message.startswith(f"`{parameter}` must be ")
    assert requirement in message
    assert message.endswith(f", got {value!r}")


@pytest.mark.parametrize(("parameter", "value", "requirement"), COUNTING_CASES + MINING_CASES)
def test_mine_invalid_argument_is_reported_before_any_output(tmp_path, parameter, value, requirement):
    valid_arguments = {"inputs": ["Some text."], "out": tmp_path / "run"}
    assert_parameter_error(idiomine.mine, valid_arguments, parameter, value, requirement)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("parameter", "value", "requirement"), [*COUNTING_CASES, ("cross_punctuation", "yes", "True or False")]
)
def test_ngrams_invalid_argument_is_reported(parameter, value, requirement):
    assert_parameter_error(idiomine.ngrams, {"inputs": ["Some text."]}, parameter, value, requirement)


@pytest.mark.parametrize(
    ("parameter", "value", "requirement"),
    [
        ("a", 1, "a Run or the path of one"),
        ("b", None, "a Run or the path of one"),
        ("by", "count", "one of keyness, compositionality"),
        ("top", -1, "an integer of at least 0"),
        ("min_count", "5", "an integer of at least 0"),
        ("threshold", float("nan"), "a number"),
        ("all", "yes", "True or False"),
    ],
)
def test_compare_invalid_argument_is_reported(synthetic_run, parameter, value, requirement):
    assert_parameter_error(idiomine.compare, {"a": synthetic_run, "b": synthetic_run}, parameter, value, requirement)


@pytest.mark.parametrize(
    ("method_name", "parameter", "value", "requirement"),
    [
        ("score", "phrases", None, "a string or an iterable of strings"),
        ("score", "phrases", b"red tape", "a string or an iterable of strings"),
        ("concordance", "phrase", ["red", "tape"], "a string"),
        ("concordance", "sort", "up", "one of left, right"),
        ("concordance", "sample", 0, "an integer of at least 1"),
        ("concordance", "width", 201, "an integer between 1 and 200"),
        ("concordance", "seed", -1, "an integer of at least 0"),
        ("explain", "phrase", None, "a string"),
        ("explain", "sample", "3", "an integer of at least 1"),
        ("export_vectors", "path", 1, "a path"),
    ],
)
def test_run_method_invalid_argument_is_reported(synthetic_run, method_name, parameter, value, requirement):
    valid_arguments = {"phrase": "red tape"} if method_name in ("concordance", "explain") else {}
    assert_parameter_error(getattr(synthetic_run, method_name), valid_arguments, parameter, value, requirement)


def test_run_invalid_path_is_reported():
    assert_parameter_error(idiomine.Run, {}, "path", None, "a path")


def test_mine_numpy_integers_are_stored_as_json_numbers(document_miner, run_copy):
    settings = {"min_count": np.int64(30), "top": np.int32(50), "max_length": np.uint8(3), "seed": np.int64(1)}
    document_miner(run_copy, **settings)
    assert json.loads((run_copy / "run.json").read_text()).items() >= settings.items()
