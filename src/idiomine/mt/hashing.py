"""Feature hashing: strings to 32-bit symbols, and symbols to table indices. The models need no vocabulary files.

Stored weights are addressed by these values, so changing a function here changes the model format.
"""

import zlib

import numpy as np

from idiomine.runtime.hashing import HALF_WIDTH, HASH_MULTIPLIER
from idiomine.runtime.jit import kernel

_FINALIZER_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9)


def hash_to_symbol(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))


@kernel(inline="numba")
def mix_hash(digest: int | np.uint64, value: int | np.uint64) -> np.uint64:
    """Fold `value` into the 64-bit hash `digest`. Order matters. The values differ from `runtime.hashing`'s."""
    mixed = (np.uint64(digest) * HASH_MULTIPLIER + np.uint64(value) + np.uint64(1)) * _FINALIZER_MULTIPLIER
    return mixed ^ (mixed >> np.uint64(31))


@kernel(inline="numba")
def hash_to_index(digest: np.uint64, size: int) -> np.uint64:
    """Return an index in [0, size): floor(high 32 bits of `digest` * size / 2^32)."""
    return ((digest >> HALF_WIDTH) * np.uint64(size)) >> HALF_WIDTH
