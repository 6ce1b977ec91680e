"""Streaming of CoNLL-U files for `collapse` and `tag`."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import chain, islice, repeat

from idiomine.errors import IdiomineError
from idiomine.io.conllu import Block, align_to_sentences, parse_block
from idiomine.io.conllu_columns import MWE_COLUMN, standardize_columns
from idiomine.matching.matcher import Matcher
from idiomine.matching.preloading import MAX_INTERPRETED_BYTES
from idiomine.matching.writers.cupt import UNPARSED_COMMENT
from idiomine.readers.input_files import InputFile
from idiomine.runtime.jit import interpret_kernels
from idiomine.trees.entities import find_entity_fields
from idiomine.trees.prefilter import prefilter_sentences
from idiomine.trees.rewrite import format_collapsed_sentence
from idiomine.trees.treebank import MergeCounts, find_matches, find_sentence_merges, format_cupt_sentence

CONLLU_BYTES_PER_TEXT_BYTE = 10

_SAMPLE_BYTES = 1 << 17
_ELEVENTH_COLUMN = re.compile(rb"^((?:[^\t\n]*\t){9}[^\t\n]*)\t[^\t\n]*$", re.MULTILINE)
_WORD_FORM = re.compile(rb"\n\d+\t([^\t\n]*)")


def collapse_conllu_files(
    matcher: Matcher, files: Iterable[InputFile], merge_counts: MergeCounts, expressions: Container[str] | None
) -> Iterator[bytes]:
    """Yield the collapsed CoNLL-U in chunks, and add each merge to `merge_counts`. `expressions` limits them."""
    byte_count = 0
    for file in files:
        entity_fields: list[str] = []
        for block in standardize_columns(_check_parsed(align_to_sentences(file.read_chunks(), file.name))):
            byte_count += len(block.text)
            is_interpreted = byte_count <= CONLLU_BYTES_PER_TEXT_BYTE * MAX_INTERPRETED_BYTES
            entity_fields = entity_fields or find_entity_fields(block.text)
            with interpret_kernels(is_interpreted):
                text = collapse_block(matcher, block, merge_counts, not is_interpreted, entity_fields, expressions)
            yield text


def collapse_block(
    matcher: Matcher,
    block: Block,
    merge_counts: MergeCounts,
    uses_prefilter: bool,
    entity_fields: Sequence[str] = (),
    expressions: Container[str] | None = None,
) -> bytes:
    """Return the collapsed text of `block`. Sentences that the prefilter skips are copied without being parsed."""
    text, file_name, first_line_number = block
    byte_ranges = prefilter_sentences(matcher, text) if uses_prefilter else [[0, len(text), 0]]
    sentences_by_range = [
        list(parse_block(Block(text[start:end], file_name, first_line_number + line_offset)))
        for start, end, line_offset in byte_ranges
    ]
    sentences = list(chain.from_iterable(sentences_by_range))
    merges = find_sentence_merges(matcher, sentences, expressions)
    merge_counts.update((merge.match.expression, merge.match.compositionality) for merge in chain.from_iterable(merges))
    formatted_sentences = map(format_collapsed_sentence, sentences, merges, repeat(entity_fields))
    segments, position = [], 0
    for (start, end, _), range_sentences in zip(byte_ranges, sentences_by_range, strict=True):
        segments += [text[position:start], "".join(islice(formatted_sentences, len(range_sentences))).encode()]
        position = end
    return b"".join([*segments, text[position:]])


def read_cupt_blocks(file: InputFile) -> Iterator[Block]:
    """Yield a CoNLL-U or .cupt file with ten columns. An undeclared eleventh column is taken as PARSEME:MWE."""
    for block in standardize_columns(align_to_sentences(file.read_chunks(), file.name), [MWE_COLUMN]):
        yield block._replace(text=_ELEVENTH_COLUMN.sub(rb"\1", block.text))


def sample_block_text(block: Block) -> bytes:
    """Return the first words of `block`, for language detection."""
    return b" ".join(_WORD_FORM.findall(b"\n" + block.text[:_SAMPLE_BYTES]))


def tag_block(matcher: Matcher, block: Block, overlaps: bool) -> list[bytes]:
    """Return the sentences of `block` as .cupt, with the matches in the eleventh column. They need no heads."""
    sentences = list(parse_block(block, parses_heads=False))
    matches = find_matches(matcher, sentences, overlaps)
    return ["".join(map(format_cupt_sentence, sentences, matches, repeat(block.file_name))).encode()]


def _check_parsed(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        if UNPARSED_COMMENT.encode() in block.text:
            raise IdiomineError(f"{block.file_name} has only placeholder trees. Run a dependency parser on the text.")
        yield block
