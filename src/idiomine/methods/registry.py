"""The scoring methods by name."""

from idiomine.methods import fast, paper
from idiomine.runtime.validation import check_choice
lazy from idiomine.methods.interface import Method

_METHODS = {"fast": fast.METHOD, "paper": paper.METHOD}


def get_method(name: str) -> Method:
    return _METHODS[check_choice("method", name, _METHODS)]
