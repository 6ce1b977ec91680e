import math
import pickle

import numpy as np
import pytest

from idiomine import IdiomineError, ParameterError
from idiomine.errors import CorruptFileError
from idiomine.runtime.validation import check_choice, check_integer, check_optional_number, check_path


@pytest.mark.parametrize(
    ("check", "expected"),
    [
        (lambda: check_integer("min_count", 0, 1), "`min_count` must be an integer of at least 1, got 0"),
        (lambda: check_integer("min_count", "5", 1), "`min_count` must be an integer of at least 1, got '5'"),
        (lambda: check_integer("top", True, 0), "`top` must be an integer of at least 0, got True"),
        (lambda: check_integer("width", 201, 1, 200), "`width` must be an integer between 1 and 200, got 201"),
        (lambda: check_integer("top", 10**20, 0), f"`top` must be an integer between 0 and {2**63 - 1}, got {10**20}"),
        (lambda: check_optional_number("threshold", math.nan), "`threshold` must be a number, got nan"),
        (
            lambda: check_choice("method", ["fast"], ["fast", "paper"]),
            "`method` must be one of fast, paper, got ['fast']",
        ),
        (lambda: check_path("out", None), "`out` must be a path, got None"),
    ],
)
def test_invalid_argument_error_names_parameter_range_and_value(check, expected):
    with pytest.raises(ParameterError) as error:
        check()
    assert str(error.value) == expected


def test_numpy_scalars_are_converted():
    assert type(check_integer("seed", np.int32(3), 0)) is int
    assert check_optional_number("threshold", np.float32(0.5)) == 0.5


@pytest.mark.parametrize(
    "error", [ParameterError("top", "a number", "x"), CorruptFileError("a.gz", EOFError("eof")), IdiomineError("text")]
)
def test_error_survives_pickling_between_processes(error):
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy)) == (type(error), str(error))
