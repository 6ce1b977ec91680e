"""The location of cached downloads, parses and word alignments."""

import os
from pathlib import Path

lazy from platformdirs import user_cache_path


def get_cache_directory() -> Path:
    return Path(os.environ.get("IDIOMINE_CACHE") or user_cache_path("idiomine"))
