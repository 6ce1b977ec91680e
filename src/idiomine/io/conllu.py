"""A reader for CoNLL-U (https://universaldependencies.org/format.html) that checks that each sentence is a tree."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from idiomine.errors import IdiomineError
from idiomine.io.streams import get_display_name, read_chunks
from idiomine.runtime.validation import StrPath

ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, DEPS, MISC = range(10)
COLUMN_COUNT = 10
ROOT = -1  # the head of the root
NO_SPACE_AFTER = "SpaceAfter=No"
FUNCTION_TAGS = frozenset(["ADP", "AUX", "PART", "PUNCT", "SCONJ"])
MAX_SENTENCE_WORDS = 20_000
MAX_SENTENCE_BYTES = 32 << 20

ID_STRINGS = [str(number) for number in range(MAX_SENTENCE_WORDS + 1)]
_INDEX_BY_ID = {id_string: index for index, id_string in enumerate(ID_STRINGS, ROOT)}
_RANGE_ID = re.compile(r"([1-9][0-9]{0,5})-([1-9][0-9]{0,5})")
_EMPTY_NODE_ID = re.compile(r"([0-9]{1,6})\.[1-9][0-9]*")
_WHITESPACE_LINE = re.compile(rb"\n[ \t]+(?=\n)")

type MultiwordTokens = dict[int, tuple[int, list[str]]]  # first word -> last word, and the cells of the token's row


class SurfaceTokens(NamedTuple):
    """The tokens of a sentence as written: "del", not "de" and "el"."""

    forms: list[str]
    misc: list[str]
    words: list[range]  # the word indices of each token; empty if every token is one word


@dataclass(slots=True)
class Sentence:
    """A validated sentence. Word indices are 0-based; the IDs in the cells are 1-based."""

    comments: list[str]  # whole lines, including the #
    cells: list[str]  # COLUMN_COUNT for each word
    heads: list[int]
    ranges: MultiwordTokens
    empty_nodes: list[list[str]]
    source: str  # the lines as read, without the final blank line
    line_number: int = 0  # of its first line

    def get_column(self, column: int) -> list[str]:
        """Return one cell for each word, as in `sentence.get_column(LEMMA)`."""
        return self.cells[column::COLUMN_COUNT]

    def get_row(self, word: int) -> list[str]:
        return self.cells[word * COLUMN_COUNT : (word + 1) * COLUMN_COUNT]

    def get_surface_tokens(self) -> SurfaceTokens:
        forms, misc = self.get_column(FORM), self.get_column(MISC)
        words = [range(word, word + 1) for word in range(len(forms))] if self.ranges else []
        for first, (last, row) in reversed(self.ranges.items()):
            token = slice(first, last + 1)
            forms[token], misc[token], words[token] = [row[FORM]], [row[MISC]], [range(first, last + 1)]
        return SurfaceTokens(forms, misc, words)

    def build_text(self) -> str:
        forms, misc, _ = self.get_surface_tokens()
        tokens = (form if NO_SPACE_AFTER in cell else form + " " for form, cell in zip(forms, misc, strict=True))
        return "".join(tokens).rstrip()


class Block(NamedTuple):
    """Whole sentences, each followed by a blank line."""

    text: bytes
    file_name: str
    first_line_number: int


def read_conllu(path: StrPath, encoding: str = "utf-8") -> Iterator[Sentence]:
    """Yield the sentences of a file, which may be compressed, or of standard input for "-"."""
    for block in read_blocks(path, encoding):
        yield from parse_block(block)


def read_blocks(path: StrPath, encoding: str) -> Iterator[Block]:
    return align_to_sentences(read_chunks(path, encoding), get_display_name(path))


def align_to_sentences(chunks: Iterable[bytes], file_name: str) -> Iterator[Block]:
    """Regroup chunks of whole lines into blocks of whole sentences."""
    buffer, line_number = b"", 1
    for chunk in chunks:
        buffer += chunk
        if b"\n\n" not in buffer:
            buffer = _WHITESPACE_LINE.sub(b"\n", buffer)
        text, separator, buffer = buffer.rpartition(b"\n\n")
        if separator:
            yield Block(text + separator, file_name, line_number)
            line_number += text.count(b"\n") + 2
        elif len(buffer) > MAX_SENTENCE_BYTES:
            raise IdiomineError(
                f"{file_name}, line {line_number}: the sentence has over {MAX_SENTENCE_BYTES >> 20} MB. "
                "CoNLL-U has a blank line after each sentence."
            )
    if buffer.strip():
        yield Block(buffer.rstrip(b"\n") + b"\n\n", file_name, line_number)


def parse_block(block: Block, parses_heads: bool = True) -> Iterator[Sentence]:
    """Yield the sentences of `block`. Without `parses_heads`, the HEAD column is neither read nor validated."""
    line_number = block.first_line_number
    for paragraph in _WHITESPACE_LINE.sub(b"\n", b"\n" + block.text).decode()[1:].split("\n\n"):
        source = paragraph.lstrip("\n")
        line_number += len(paragraph) - len(source)
        if source:
            yield _parse_sentence(source, block.file_name, line_number, parses_heads)
        line_number += source.count("\n") + 2


def _parse_sentence(source: str, file_name: str, first_line_number: int, parses_heads: bool) -> Sentence:
    lines = source.split("\n")
    comment_count = 0
    while comment_count < len(lines) and lines[comment_count].startswith("#"):
        comment_count += 1
    rows = lines[comment_count:]
    cells = "\t".join(rows).split("\t")
    sentence = Sentence(lines[:comment_count], cells, [], {}, [], source, first_line_number)
    # A row with the wrong number of columns would shift the following IDs, so this test validates most sentences.
    if len(cells) != COLUMN_COUNT * len(rows) or cells[::COLUMN_COUNT] != ID_STRINGS[1 : len(rows) + 1]:
        _classify_rows(sentence, rows, file_name, first_line_number + comment_count)
    if not (parses_heads and sentence.cells):
        return sentence
    try:
        sentence.heads = list(map(_INDEX_BY_ID.__getitem__, sentence.get_column(HEAD)))
        if _is_tree(sentence.heads):
            return sentence
    except KeyError, IndexError:
        pass
    word, reason = _diagnose_heads(sentence)
    line_offset = next(index for index, line in enumerate(lines) if line.startswith(f"{word + 1}\t"))
    raise IdiomineError(f"{file_name}, line {first_line_number + line_offset}: {reason}")


def _classify_rows(sentence: Sentence, rows: list[str], file_name: str, first_line_number: int) -> None:
    """Validate each row, and add it to the sentence's words, multiword tokens or empty nodes."""
    sentence.cells = []
    word_count, range_end, range_line_number = 0, 0, first_line_number
    for line_number, row in enumerate(rows, first_line_number):
        cells = row.split("\t")
        if len(cells) != COLUMN_COUNT:
            reason = f"CoNLL-U has {COLUMN_COUNT} columns separated by tabs, but this line has {len(cells)}."
            if row.startswith("#"):
                reason = "a comment follows a word. Is the blank line before this sentence missing?"
            elif line_number == first_line_number and len(cells) == 1:
                reason += " Run a dependency parser on plain text first."
        elif word_count == MAX_SENTENCE_WORDS:
            reason = f"the sentence has over {MAX_SENTENCE_WORDS:,} words. Split it."
        elif cells[ID] == ID_STRINGS[word_count + 1]:
            sentence.cells += cells
            word_count += 1
            continue
        elif (match := _RANGE_ID.fullmatch(cells[ID])) and range_end < int(match[1]) == word_count + 1 < int(match[2]):
            range_end, range_line_number = int(match[2]), line_number
            sentence.ranges[word_count] = range_end - 1, cells
            continue
        elif (match := _EMPTY_NODE_ID.fullmatch(cells[ID])) and int(match[1]) == word_count:
            sentence.empty_nodes.append(cells)
            continue
        else:
            reason = f"the ID is {cells[ID][:20]!r}, expected {word_count + 1}. IDs count from 1 after each blank line."
        raise IdiomineError(f"{file_name}, line {line_number}: {reason}")
    if range_end > word_count:
        raise IdiomineError(
            f"{file_name}, line {range_line_number}: the range ends after the last word, {word_count}. Correct its ID."
        )


def _is_tree(heads: list[int]) -> bool:
    return heads.count(ROOT) == 1 and _find_word_in_cycle(heads) is None


def _find_word_in_cycle(heads: list[int]) -> int | None:
    """Follow the heads from each word to a visited word. That word is in a cycle if the same traversal visited it."""
    visited_by = [0] * len(heads) + [-1]  # the last item stands for ROOT
    for traversal, word in enumerate(heads, 1):
        while not visited_by[word]:
            visited_by[word] = traversal
            word = heads[word]
        if visited_by[word] == traversal:
            return word
    return None if max(heads) < len(heads) else heads.index(max(heads))


def _diagnose_heads(sentence: Sentence) -> tuple[int, str]:
    """Return the index of a word that keeps the sentence from being a tree, and the reason."""
    cells = sentence.get_column(HEAD)
    for word, head in enumerate(cells):
        if _INDEX_BY_ID.get(head, MAX_SENTENCE_WORDS) >= len(cells):
            hint = "Run a dependency parser on the file." if head == "_" else f"It must be between 0 and {len(cells)}."
            return word, f"the HEAD is {head[:20]!r}. {hint}"
    if cells.count("0") > 1:
        return cells.index("0", cells.index("0") + 1), "this is a second word with HEAD 0. A sentence has one root."
    return _find_word_in_cycle(sentence.heads) or 0, "this word is its own ancestor. Correct the HEAD column."
