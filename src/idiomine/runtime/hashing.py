"""Hash functions. Their values are part of the file formats: step names, stored hash tables and sampled occurrences."""

import hashlib
import json

import numpy as np

from idiomine.runtime.jit import kernel

HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # 2^64 / the golden ratio
HALF_WIDTH = np.uint64(32)


def hash_json(value: object, length: int = 12, *, sort_keys: bool = True) -> str:
    """Return the first `length` hexadecimal digits of the SHA-256 of `value` as JSON."""
    return hashlib.sha256(json.dumps(value, sort_keys=sort_keys).encode()).hexdigest()[:length]


@kernel(inline="llvm", interpretable=True)
def hash_to_slot(key: int, slot_count: int) -> np.uint64:
    """Return the first slot to probe for `key`, by Fibonacci hashing. `slot_count` is a power of 2, at most 2^32."""
    return (np.uint64(key) * HASH_MULTIPLIER >> HALF_WIDTH) & np.uint64(slot_count - 1)


@kernel(inline="llvm")
def mix_hash(digest: np.uint64, value: int) -> np.uint64:
    """Fold `value` into the 64-bit hash `digest`."""
    digest = (digest + np.uint64(value) + np.uint64(1)) * HASH_MULTIPLIER
    return digest ^ digest >> HALF_WIDTH
