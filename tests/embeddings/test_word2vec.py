"""The export against spaCy's reader of the text format, and a reader written from the binary format's description."""

import gzip
import struct

import numpy as np
import pytest
lazy from spacy.training.initialize import read_vectors

from idiomine.embeddings import word2vec
from idiomine.embeddings.word2vec import write_word2vec
from idiomine.errors import IdiomineError, ParameterError
from idiomine.io.run_directory import LEXICON_FILE, MARKS_FILE, write_manifest

NAMES = ["red tape", "red_tape", "red\\ tape", "naïve", '"']
EXPECTED_KEYS = ["red_tape", "red\\_tape", "red\\\\_tape", "naïve", '"']
VECTORS = np.random.default_rng(0).normal(size=(5, 4)).astype(np.float16)


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(word2vec, "_ROW_BATCH_SIZE", 2)


def parse_binary_format(data):
    """A line "rows dimensions", then for each row its key, a space, little-endian float32 values and a newline."""
    header, data = data.split(b"\n", 1)
    row_count, dimensions = map(int, header.split())
    row_format = struct.Struct(f"<{dimensions}fc")
    keys, vectors = [], []
    for _ in range(row_count):
        key, data = data.split(b" ", 1)
        *vector, terminator = row_format.unpack_from(data)
        assert terminator == b"\n"
        keys.append(key.decode())
        vectors.append(vector)
        data = data[row_format.size :]
    assert data == b""
    return keys, vectors


@pytest.mark.parametrize("file_name", ["vectors.txt", "v1.2.vec.gz"])
def test_write_word2vec_as_text_is_read_by_spacy(tmp_path, file_name):
    write_word2vec(tmp_path / file_name, NAMES, VECTORS)
    vectors, keys, _ = read_vectors(tmp_path / file_name, 0)
    assert keys == EXPECTED_KEYS
    assert np.array_equal(vectors, VECTORS)


@pytest.mark.parametrize(("file_name", "decompress"), [("vectors.BIN", bytes), ("vectors.bin.gz", gzip.decompress)])
def test_write_word2vec_with_bin_suffix_writes_binary_format(tmp_path, file_name, decompress):
    write_word2vec(tmp_path / file_name, NAMES, VECTORS)
    assert parse_binary_format(decompress((tmp_path / file_name).read_bytes())) == (EXPECTED_KEYS, VECTORS.tolist())


@pytest.mark.parametrize("file_name", [LEXICON_FILE, MARKS_FILE])
def test_write_word2vec_to_run_file_raises_error_and_preserves_it(tmp_path, file_name):
    write_manifest(tmp_path, {})
    (tmp_path / file_name).write_text("original")
    with pytest.raises(IdiomineError, match="part of the run"):
        write_word2vec(tmp_path / file_name, NAMES, VECTORS)
    assert (tmp_path / file_name).read_text() == "original"


def test_write_word2vec_with_invalid_arguments_writes_nothing(tmp_path):
    with pytest.raises(IdiomineError, match="is a directory"):
        write_word2vec(tmp_path, NAMES, VECTORS)
    with pytest.raises(ParameterError, match="`path` must be a path, got None"):
        write_word2vec(None, NAMES, VECTORS)
    with pytest.raises(ValueError, match="same length, got 4 and 5"):
        write_word2vec(tmp_path / "vectors.txt", NAMES[1:], VECTORS)
    assert not list(tmp_path.iterdir())
