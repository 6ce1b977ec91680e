"""Export of vectors in word2vec's text and binary formats, which gensim, spaCy and most other tools load."""

from collections.abc import Iterable

import polars as pl

from idiomine.io.paths import check_outputs, open_output
from idiomine.runtime.array_types import Float32Array, NumberArray
from idiomine.runtime.validation import StrPath, check_path

_ROW_BATCH_SIZE = 10_000


def write_word2vec(path: StrPath, names: Iterable[str], vectors: NumberArray) -> None:
    """Write one row of `vectors` for each of `names`: as binary if `path` has the suffix .bin, otherwise as text.

    A further suffix such as .gz selects compression.
    """
    path = check_path("path", path)
    check_outputs([path])
    keys = _escape_keys(pl.Series("key", names, pl.String))
    if len(keys) != len(vectors):
        raise ValueError(f"names and vectors must have the same length, got {len(keys)} and {len(vectors)}")
    is_binary = ".bin" in [suffix.lower() for suffix in path.suffixes[-2:]]
    encode_rows = _encode_binary_rows if is_binary else _encode_text_rows
    with open_output(path) as file:
        file.write(f"{len(vectors)} {vectors.shape[1]}\n".encode())
        for start in range(0, len(keys), _ROW_BATCH_SIZE):
            batch = slice(start, start + _ROW_BATCH_SIZE)
            file.write(encode_rows(keys[batch], vectors[batch].astype("<f4")))


def _escape_keys(names: pl.Series) -> pl.Series:
    """The format forbids spaces, so `red tape` becomes `red_tape`. A backslash escapes an underscore or a backslash."""
    return names.str.replace_many(["\\", "_", " "], ["\\\\", "\\_", "_"])


def _encode_binary_rows(keys: pl.Series, vectors: Float32Array) -> bytes:
    return b"".join(b"%s %s\n" % (key.encode(), row.tobytes()) for key, row in zip(keys, vectors, strict=True))


def _encode_text_rows(keys: pl.Series, vectors: Float32Array) -> bytes:
    table = pl.DataFrame(vectors, orient="row").insert_column(0, keys)
    return table.write_csv(include_header=False, separator=" ", quote_style="never").encode()
