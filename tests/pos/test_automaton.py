import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from idiomine.pos.automaton import build_automaton, compress_arcs, decompress_arcs, find_value, is_valid_automaton

STRINGS = st.text("abé語\0", max_size=5)


@given(st.dictionaries(STRINGS, st.integers(1, 4), max_size=30), st.lists(STRINGS, max_size=10))
def test_find_value_any_mapping_equals_dict(values, other_keys):
    arcs = build_automaton(values)
    assert is_valid_automaton(arcs, 5)
    assert np.array_equal(decompress_arcs(compress_arcs(arcs)), arcs)
    for key in [*values, *other_keys]:
        text = key.encode()
        assert find_value.py_func(arcs.data, text, 0, len(text)) == values.get(key, 0)


def test_build_automaton_equal_suffixes_share_states():
    assert len(build_automaton({"walking": 1, "talking": 1})) == len(build_automaton({"walking": 1})) + 1
