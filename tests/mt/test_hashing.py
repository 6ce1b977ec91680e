"""Hash values of release 0.1.0. Stored models and cached parses depend on them."""

import numpy as np

from idiomine.mt.analysis.tokenizer import tokenize_text
from idiomine.mt.cache import compute_cache_key
from idiomine.mt.hashing import hash_to_index, hash_to_symbol, mix_hash


def test_feature_hashes_match_format_1():
    assert hash_to_symbol("casa") == 2137349405
    assert mix_hash(1, 2) == 1476309915769042255
    assert hash_to_index(np.uint64(1476309915769042255), 1000) == 80


def test_cache_key_of_tokens_matches_format_1():
    assert compute_cache_key("3.8.0", (tokenize_text("Hi"),)) == "0a05f31b5826ea829b259a0be35b5154"
