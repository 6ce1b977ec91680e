import numpy as np

from idiomine.runtime.jit import kernel, subroutine


@subroutine()
def add_one(value):
    return value + 1


@kernel()
def add_successors(values):
    return add_one(values[0]) + add_one(2) + add_one(3)


def test_subroutine_called_with_several_integer_types_compiles_once():
    assert add_successors.py_func(np.array([1], np.uint8)) == 9
    assert add_one.dispatcher.signatures == []
    assert add_successors(np.array([255], np.uint8)) == 263
    assert len(add_one.dispatcher.signatures) <= 1  # none if the caller was loaded from the cache
