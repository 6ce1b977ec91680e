import io
import random
import re
import textwrap
from types import SimpleNamespace

import numpy as np
import pytest
from xopen import xopen

from idiomine.errors import IdiomineError
from idiomine.readers import plain
from idiomine.readers.pipes import Pipe
from idiomine.readers.source import ReadOptions
from idiomine.readers.wrapping import unwrap_document

TEXT = "They cut the red tape.\nDéjà vu.\n\nA second document."
VOCABULARY = "the red tape was cut by a well-known clerk from New York and nobody there minded bureaucracy"


def generate_paragraphs(seed, paragraph_count):
    rng = random.Random(seed)

    def generate_sentence():
        return "So " + " ".join(rng.choices(VOCABULARY.split(), k=rng.randint(4, 25))) + "."

    return [" ".join(generate_sentence() for _ in range(rng.randint(1, 6))) for _ in range(paragraph_count)]


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(plain, "BLOCK_BYTES", 3000)
    monkeypatch.setattr(plain, "BOUNDARY_SEARCH_BYTES", 1000)


@pytest.mark.parametrize("suffix", ["", ".gz", ".bz2", ".xz", ".zst"])
def test_reader_compressed_file_is_detected_by_content_and_truncation_raises(tmp_path, text_reader, suffix):
    with xopen(tmp_path / f"a{suffix}", "wb", threads=0) as file:
        file.write(TEXT.encode())
    path = (tmp_path / f"a{suffix}").rename(tmp_path / "corpus.txt")
    assert text_reader(path) == TEXT
    if suffix:
        path.write_bytes(path.read_bytes()[:-9])
        with pytest.raises(IdiomineError, match="corpus.txt is corrupt or truncated"):
            text_reader(path)


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        (TEXT.replace("\n", "\r\n").encode("utf-8-sig"), "utf-8"),
        (TEXT.replace("\n", "\r").encode(), "UTF8"),
        (("\n\n" + TEXT.replace("\n\n", "\n \t\n\n\n") + "\n\n").encode(), "utf-8"),
        (TEXT.encode("cp1252"), "cp1252"),
        (TEXT.encode("utf-16"), "utf-16"),
    ],
)
def test_reader_any_encoding_and_line_ending_gives_same_text(file_factory, text_reader, content, encoding):
    assert text_reader(file_factory("a.txt", content), encoding=encoding) == TEXT


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\x7fELF\0\0\0", "binary"),
        (b"\x89PNG\r\n\x1a\n\0\0", "an image"),
        (b"%PDF-1.7\n", "PDF"),
        (TEXT.encode("cp1252"), '`encoding="cp1252"`'),
        (TEXT.encode("utf-16"), '`encoding="utf-16"`'),
        ("café".encode()[:-1], "truncated"),
    ],
)
def test_reader_invalid_file_raises_with_file_name(file_factory, text_reader, content, message):
    with pytest.raises(IdiomineError, match=f"bad.txt.*{message}"):
        text_reader(file_factory("bad.txt", content))


@pytest.mark.parametrize("partition_bytes", [2500, 7001, 1 << 20])
@pytest.mark.parametrize("separator", ["\n", "\n\n"])
def test_reader_byte_ranges_concatenate_to_file(file_factory, text_reader, small_blocks, partition_bytes, separator):
    text = separator.join(generate_paragraphs(1, 200))
    assert text_reader(file_factory("a.txt", text), partition_bytes=partition_bytes) == text


def test_reader_long_line_is_split_between_sentences(file_factory, block_reader, small_blocks):
    line = " ".join(generate_paragraphs(2, 200))
    blocks = block_reader(file_factory("a.txt", line), partition_bytes=9000)
    assert len(blocks) > 10
    assert all(block.text.endswith(b".") and block.continues for block in blocks[1:])
    assert b" ".join(block.text for block in blocks).decode() == line


def test_reader_long_line_without_spaces_raises(file_factory, block_reader, small_blocks):
    with pytest.raises(IdiomineError, match="without a space"):
        block_reader(file_factory("a.txt", "x" * 9000))


@pytest.mark.parametrize("width", [40, 70, 120])
def test_reader_hard_wrapped_text_is_unwrapped(file_factory, text_reader, small_blocks, width):
    paragraphs = generate_paragraphs(3, 150)
    wrapped_text = "\n\n".join(textwrap.fill(paragraph, width) for paragraph in paragraphs)
    path = file_factory("novel.txt", wrapped_text.replace("\n", "\r\n"))
    assert text_reader(path, partition_bytes=10_000) == "\n\n".join(paragraphs)
    assert text_reader(path, layout="lines").count("\n") > 400


def test_reader_hard_wrapped_text_keeps_headings_and_is_dehyphenated(file_factory, text_reader):
    body = "\n".join(textwrap.fill(paragraph, 60) for paragraph in generate_paragraphs(4, 20))
    content = f"Chapter One\n{body}\nSo much for the bureau-\ncracy and pre-\nand the well-\nknown red\n\ftape."
    text = text_reader(file_factory("a.txt", content))
    assert text.startswith("Chapter One\nSo")
    assert text.endswith("the bureaucracy and pre- and the well-known red tape.")


@pytest.mark.parametrize(
    "lines",
    [
        [sentence + "." for paragraph in generate_paragraphs(5, 50) for sentence in paragraph[:-1].split(". ")],
        [sentence.lower() for paragraph in generate_paragraphs(5, 50) for sentence in paragraph[:-1].split(". ")],
        ["tape was sold out and the door of the shop was red"] * 50,
        ["And on the door the paint was red,", "Tape held the letter that she read."] * 20,
    ],
)
def test_reader_one_sentence_per_line_is_not_unwrapped(file_factory, text_reader, lines):
    assert text_reader(file_factory("a.txt", "\n".join(lines))) == "\n".join(lines)


def wrap_paragraphs(paragraphs, width, separator="\n\n", **options):
    return separator.join(textwrap.fill(paragraph, width, **options) for paragraph in paragraphs)


@pytest.mark.parametrize("width", [60, 80])
@pytest.mark.parametrize("preamble", [generate_paragraphs(6, 900), ["red tape", "cold feet"] * 1500], ids=len)
def test_reader_wrapped_text_after_unwrapped_preamble_is_unwrapped(file_factory, text_reader, preamble, width):
    paragraphs = generate_paragraphs(7, 150)
    content = "\n".join(preamble) + "\n\n" + wrap_paragraphs(paragraphs, width, break_on_hyphens=False)
    text = text_reader(file_factory("a.txt", content))
    assert text.endswith("\n\n" + "\n\n".join(paragraphs))
    assert text.replace(".\n", ". ").startswith("\n".join(preamble).replace(".\n", ". ")[:-1])


def test_reader_indent_starts_paragraph_in_wrapped_text(file_factory, text_reader):
    paragraphs = [paragraph.removesuffix(".") for paragraph in generate_paragraphs(8, 200) if len(paragraph) > 100]
    content = wrap_paragraphs(paragraphs, 70, "\n", initial_indent="    ", break_on_hyphens=False)
    assert text_reader(file_factory("a.txt", content)) == "\n".join(paragraphs)


def test_reader_list_inside_wrapped_text_is_not_joined(file_factory, text_reader):
    items = "red tape\ncold feet\nthin ice"
    content = wrap_paragraphs(generate_paragraphs(9, 50), 70) + "\n\n" + items
    assert text_reader(file_factory("a.txt", content)).endswith(items)


@pytest.mark.parametrize("width", [40, 60, 70, 80])
def test_unwrap_document_short_wrapped_text_is_joined(width):
    for paragraph in generate_paragraphs(10, 200):
        wrapped_text = textwrap.fill(paragraph, width, break_on_hyphens=False)
        if 2 <= wrapped_text.count("\n") < 20 and " a." not in paragraph:  # "a." resembles an initial
            assert unwrap_document(wrapped_text, "auto").replace(".\n", ". ") == paragraph


@pytest.mark.parametrize(
    "template", ["{sentence}.", "{sentence}", "{phrase}", "{number}. {phrase}", "- {phrase}", "{number}) {sentence}"]
)
def test_unwrap_document_short_list_is_not_joined(template):
    rng = random.Random(11)
    for _ in range(200):
        phrases = [" ".join(rng.choices(VOCABULARY.lower().split(), k=rng.randint(2, 9))) for _ in range(20)]
        lines = [
            template.format(sentence=phrase.capitalize(), phrase=phrase, number=number)
            for number, phrase in enumerate(phrases[: rng.randint(3, 20)], 1)
        ]
        assert unwrap_document("\n".join(lines), "auto") == "\n".join(lines)


def test_unwrap_document_dialogue_is_not_joined():
    text = '"Who cut it?"\nThe clerk looked up. He pointed to the red tape on the desk, and said:\n"I did."'
    assert unwrap_document(text, "auto") == text


def generate_irregular_text(seed):
    """Wrapped text with hyphenation, indents, page breaks and every kind of whitespace."""
    rng = random.Random(seed)
    words = [*VOCABULARY.split(), "déjà", "vu.", "Ωμέγα", "😀", "so.", "x\x01y"]
    line_ends = ["\n"] * 12 + [" \n", "\n\n", "\n \t\n\n", "\n\u00a0\n", "\n  ", "\n\t", "\u2003\n\u2003", "\n\f"]
    line_ends += ["\f", "\f\u00a0", " bureau-\ncracy ", " well-  \n known ", " ta\u00ad\npe ", " pre-\nand ", "\x85\n"]
    lines = (" ".join(rng.choices(words, k=rng.choice([1, 9, 10, 11]))) + rng.choice(line_ends) for _ in range(300))
    return rng.choice(["", "\n\n ", "\t"]) + "".join(lines) + rng.choice(["", "end", " \n\n"])


def read_in_bursts(content, rng, layout):
    """Reads `content` from a pipe that is idle after each chunk."""
    sizes = iter(lambda: rng.randint(1, 600), 0)
    stream = io.BytesIO(content)
    pipe = Pipe(SimpleNamespace(read1=lambda _: stream.read(next(sizes)), fileno=stream.fileno), 100)
    return list(plain.read_plain_pipe(pipe, "pipe", ReadOptions(layout=layout)))


@pytest.mark.parametrize("layout", ["auto", "lines", "wrapped"])
@pytest.mark.parametrize("seed", range(8))
def test_reader_every_word_maps_to_its_offset_and_line(file_factory, block_reader, small_blocks, seed, layout):
    source = generate_irregular_text(seed).encode()
    content = source.replace(b"\n", b"\r\n") if seed % 2 else source
    file_blocks = block_reader(file_factory("a.txt", content), layout=layout)
    for blocks in (file_blocks, read_in_bursts(content, random.Random(seed), layout)):
        assert b"".join(block.verbatim.text for block in blocks) == source
        assert sum(block.consumed_bytes for block in blocks) <= len(content)
        block_offset, letters = 0, []
        for block in blocks:
            text, verbatim = block.text.decode(), block.verbatim
            assert text == text.strip(" \t\n")
            assert "\n\n\n" not in text
            words = list(re.finditer(rb"(?:[A-Za-z]|[\xc3\xce\xcf].)+", block.text))
            starts, ends = np.array([word.span() for word in words], np.int64).reshape(-1, 2).T
            offsets, values = block.get_locations()
            for word, start, end in zip(words, verbatim.map_starts(starts), verbatim.map_ends(ends), strict=True):
                assert re.sub(rb"(?:-|\xc2\xad)\s*\n\s*", b"", verbatim.text[start:end]) == word[0]
                line = values[np.searchsorted(offsets, word.start(), "right") - 1]
                assert line == source.count(b"\n", 0, block_offset + start) + 1
            block_offset += len(verbatim.text)
            letters += filter(str.isalpha, text)
        assert letters == list(filter(str.isalpha, source.decode()))


@pytest.mark.parametrize("seed", range(5))
def test_read_plain_pipe_any_timing_gives_same_documents(seed):
    text = "\n\n".join("\n".join(generate_paragraphs(index, 1 + index % 3)) for index in range(30))
    blocks = [block for block in read_in_bursts(text.encode(), random.Random(seed), "auto") if block.text]
    assert len(blocks) > 10
    assert "".join(("\n" if block.continues else "\n\n") + block.text.decode() for block in blocks)[2:] == text
