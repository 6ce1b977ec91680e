import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from idiomine.text.interner import intern_slices
from idiomine.text.tokenizer import tokenize


@given(st.lists(st.text("abé", min_size=1, max_size=8), max_size=2000))
def test_intern_slices_any_words_assigns_ids_like_dict(words):
    data = " ".join(words).encode()
    starts, ends, _ = tokenize(data)
    ids, lines = intern_slices(np.frombuffer(data, np.uint8), starts, ends)
    distinct_words = list(dict.fromkeys(words))
    assert lines.tobytes().decode().split() == distinct_words
    assert [distinct_words[index] for index in ids] == words
