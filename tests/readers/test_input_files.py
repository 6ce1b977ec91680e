import gzip
import io
import os
import sys

import pytest

from idiomine.errors import IdiomineError
from idiomine.readers.input_files import open_inputs
from idiomine.readers.source import ReadOptions

WORD_LINE = b"1\tred\tred\tADJ\t_\t_\t0\troot\t_\t_\n"


@pytest.fixture
def pipe_writer(monkeypatch):
    """The other end of standard input."""
    read_descriptor, write_descriptor = os.pipe()
    with open(read_descriptor, "rb") as reader, open(write_descriptor, "wb", 0) as writer:
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(reader))
        yield writer


def test_open_inputs_plain_text_is_yielded_while_pipe_is_open(pipe_writer):
    pipe_writer.write(b"red tape\ncold")
    with open_inputs("-", ReadOptions()) as [file]:
        assert (file.name, file.format, file.path) == ("standard input", "text", None)
        blocks = file.read_blocks()
        assert next(blocks).text == b"red tape"
        pipe_writer.write(b" feet\n")
        block = next(blocks)
        assert (block.text, block.continues, block.first_line) == (b"cold feet", True, 2)
        pipe_writer.close()
        assert list(blocks) == []


@pytest.mark.parametrize(
    ("content", "expected_format"),
    [
        (b"# sent_id = 1\n" + WORD_LINE, "conllu"),
        (b'<p class="melting pot">red</p>', "html"),
        (b"1\n00:00:01,000 --> 00:00:02,000\nred\n", "subtitles"),
        (gzip.compress(b"red", mtime=0), "text"),
    ],
)
def test_open_inputs_other_formats_on_standard_input_are_spooled(pipe_writer, content, expected_format):
    pipe_writer.write(content)
    pipe_writer.close()
    with open_inputs("-", ReadOptions()) as [file]:
        assert (file.format, [block.text for block in file.read_blocks()]) == (expected_format, [b"red"])
    assert not file.path.parent.exists()


def test_open_inputs_empty_inputs_have_no_blocks(pipe_writer, file_factory):
    pipe_writer.close()
    with open_inputs(["-", file_factory("a.pdf", "")], ReadOptions()) as files:
        assert [list(file.read_blocks()) for file in files] == [[], []]
    with open_inputs(["", None], ReadOptions()) as [file]:
        assert list(file.read_blocks()) == []


def test_open_inputs_missing_path_raises_before_reading(pipe_writer, tmp_path):
    with pytest.raises(IdiomineError, match="does not exist"), open_inputs(["-", tmp_path / "a"], ReadOptions()):
        pass


def test_read_chunks_yields_decoded_lines(file_factory):
    with open_inputs(file_factory("a.conllu", "é\r\nb".encode("cp1252")), ReadOptions("cp1252")) as [file]:
        assert b"".join(file.read_chunks()).decode() == "é\nb\n"
