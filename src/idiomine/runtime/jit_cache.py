"""The on-disk cache of compiled kernels, keyed by the package's sources.

Numba checks only the file that defines a kernel. It would reuse stale code after an upgrade that changed an imported
constant or callee.
"""

import hashlib
from functools import cache
from pathlib import Path
from typing import Any


def enable_cache(dispatcher: Any) -> None:
    """Cache a Numba dispatcher's code. If no cache directory is writable, every process compiles it."""
    try:
        dispatcher.enable_caching()
    except RuntimeError:
        return
    # Numba compares `_version` before it unpickles an index, which may name classes that no longer exist.
    cache_file = dispatcher._cache._cache_file
    cache_file._version = (cache_file._version, _hash_package_sources())


@cache
def _hash_package_sources() -> str:
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parent.parent.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()
