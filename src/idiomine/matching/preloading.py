"""When to load Numba: never for a short input, and in the background for a long one."""

import os
from collections.abc import Callable, Sequence
from threading import Thread

import polars as pl

from idiomine.matching.matcher import Matcher
from idiomine.text.normalizer import WordNormalizer

MAX_INTERPRETED_BYTES = 40_000  # the interpreter searches this much text in the time that Numba takes to load

_MIN_PRELOAD_BYTES = 1 << 20


def preload_kernels(
    paths: Sequence[str], process_text: Callable[[Matcher, bytes], object] = Matcher.search_bytes
) -> None:
    """If the files need Numba, load the kernels of `process_text` in a thread, while the caller loads the lexicon."""

    def process_sample() -> None:
        table = pl.DataFrame({"expression": ["a b"], "compositionality": [0.0]})
        process_text(Matcher(table, WordNormalizer("case")), b"a b\n" * 1000)

    if sum(os.path.getsize(path) for path in paths if os.path.isfile(path)) > _MIN_PRELOAD_BYTES:
        Thread(target=process_sample).start()
