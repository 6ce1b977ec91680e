import bz2
import gzip
import lzma

import pytest
from hypothesis import given
from hypothesis import strategies as st

from idiomine.errors import CorruptFileError, IdiomineError
from idiomine.io import streams
from idiomine.io.streams import detect_xml_encoding, read_chunks, read_text, transcode_to_utf8


@pytest.mark.parametrize("module", [gzip, bz2, lzma])
def test_read_text_corrupt_second_stream_raises(tmp_path, module):
    first_stream, second_stream = module.compress(b"red tape\n"), module.compress(b"cold feet\n")
    path = tmp_path / "concatenated"
    path.write_bytes(first_stream + second_stream)
    assert read_text(path) == "red tape\ncold feet\n"
    path.write_bytes(first_stream + b"?" + second_stream[1:])
    with pytest.raises(CorruptFileError, match="concatenated is corrupt"):
        read_text(path)


@given(st.lists(st.text("aé€😀 ", max_size=4), min_size=1), st.integers(1, 7), st.sampled_from(["utf-8-sig", "utf-16"]))
def test_transcode_to_utf8_any_chunk_size_yields_whole_characters(lines, chunk_size, encoding):
    data = "".join(line + "\r\n" for line in lines).encode(encoding)
    input_chunks = [data[start : start + chunk_size] for start in range(0, len(data), chunk_size)]
    output_chunks = transcode_to_utf8(input_chunks, "x", encoding)
    assert "".join(chunk.decode() for chunk in output_chunks) == "".join(line + "\n" for line in lines)


def test_read_chunks_lone_carriage_return_preserves_line_count(tmp_path):
    (tmp_path / "a").write_bytes(b"one\rtwo\r\n\nthree")
    assert b"".join(read_chunks(tmp_path / "a")) == b"one\rtwo\n\nthree\n"


def test_read_chunks_line_over_limit_raises(tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "MAX_LINE_BYTES", 10)
    (tmp_path / "a").write_bytes(b"word " * 9)
    with pytest.raises(IdiomineError, match="has a line of over"):
        list(read_chunks(tmp_path / "a"))


def test_detect_xml_encoding_declaration_overrides_only_utf8():
    declaration = b'<?xml version="1.0" encoding="windows-1252"?>'
    assert detect_xml_encoding(declaration, "utf-8") == "cp1252"
    assert detect_xml_encoding(declaration, "koi8-r") == "koi8-r"
    with pytest.raises(IdiomineError, match="declares the unknown encoding 'unknown-1252'"):
        detect_xml_encoding(declaration.replace(b"windows", b"unknown"), "utf-8")
