"""PARSEME's .cupt format: CoNLL-U with an eleventh column that numbers the expressions of each sentence."""

from collections.abc import Iterable, Sequence
from itertools import groupby

import numpy as np
import polars as pl

from idiomine.matching.match_rows import list_fixed_tokens
from idiomine.matching.writers.chunks import TaggedChunk
from idiomine.matching.writers.slicing import slice_text
from idiomine.patterns.model import FIRST, GAP_MASK, STOP
from idiomine.runtime.array_types import Int64Array
from idiomine.text.tokenizer import BOUNDARY_MASK, SPACE_BEFORE_FLAG

CUPT_HEADER = b"# global.columns = ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC PARSEME:MWE\n"
GENERATOR_COMMENT = "# generator = idiomine"  # in the first sentence
# PARSEME's validator requires a tree, so unparsed text gets UD's values for an unspecified tag and relation.
UNPARSED_COMMENT = "# parser = none (UPOS, HEAD and DEPREL are placeholders)"

_PLACEHOLDER_CELLS = ("_\tX\t_\t_\t1\tdep\t_", "_\tX\t_\t_\t0\troot\t_")  # LEMMA to DEPS; the first word is the root
# The verbal labels are those of PARSEME 1.1 to 1.3, which have no others. The rest are those of PARSEME 2.0.
_LABELS_BY_CATEGORY: dict[str | None, str] = {
    "verb-particle": "VPC.full",
    "verb-preposition": "IAV",
    "verb-reflexive": "IRV",
    "light-verb": "LVC.full",
    "nominal": "NID",
    "name": "NID",
    "modifier": "AdvID",
    "connective": "AdpID",
}
_DEFAULT_LABEL = "VID"  # valid in every language and edition


def format_mwe_cells(word_count: int, matches: Iterable[tuple[Sequence[int], str | None]]) -> list[str]:
    """Return the PARSEME:MWE cell of each word of a sentence, given the word indices and category of each match."""
    cells = ["*"] * word_count
    for match_number, (words, category) in enumerate(matches, 1):
        label = _LABELS_BY_CATEGORY.get(category, _DEFAULT_LABEL)
        for word in words:
            code = f"{match_number}:{label}" if word == words[0] else str(match_number)
            cells[word] = code if cells[word] == "*" else f"{cells[word]};{code}"
    return cells


def format_source_prefix(file_name: str) -> str:
    """Return the comment `source_sent_id` up to its third field, the sentence's ID."""
    return f"# source_sent_id = . {'_'.join(file_name.split())} "


def format_cupt(tagged_chunk: TaggedChunk) -> bytes:
    """Format the tokenizer's tokens and sentences with their matches, and no other annotation."""
    text, (starts, ends, flags), matches = tagged_chunk.result[:3]
    if not len(starts):
        return b""
    is_sentence_start = flags & BOUNDARY_MASK > 0
    for first, stop in matches[:, [FIRST, STOP]].tolist():
        is_sentence_start[first + 1 : stop] = False  # a period inside a match, as in "et al. style", ends no sentence
    sentence_starts, sentence_indices = np.flatnonzero(is_sentence_start), is_sentence_start.cumsum() - 1
    sentence_stops = np.append(sentence_starts[1:], len(starts))
    forms = slice_text(text, starts, ends)
    if not text.isascii():
        forms = forms.str.normalize("NFC")  # which CoNLL-U requires
    no_space_after = np.append(flags[1:] & SPACE_BEFORE_FLAG == 0, False).astype(np.uint32)
    separators = pl.Series([" ", ""]).gather(no_space_after).scatter(sentence_stops - 1, "\n")
    comments = pl.format(
        "{}{}\n# text = {}\n",
        pl.lit(format_source_prefix(tagged_chunk.chunk.block.source)),
        _build_sentence_ids(tagged_chunk, sentence_starts),
        (forms + separators).str.join("").str.split("\n").item().head(-1),
    )
    empty_strings = pl.repeat("", len(starts), eager=True)
    rows = pl.format(
        "{}{}\t{}\t{}\t{}\t{}\n{}",
        empty_strings.clone().scatter(sentence_starts, pl.select(comments).to_series()),
        pl.Series(np.arange(len(starts)) - sentence_starts[sentence_indices] + 1),
        forms,
        pl.Series(_PLACEHOLDER_CELLS).gather(is_sentence_start.astype(np.uint32)),
        pl.Series(["_", "SpaceAfter=No"]).gather(no_space_after),
        _build_mwe_column(tagged_chunk, sentence_indices, sentence_starts, sentence_stops),
        empty_strings.clone().scatter(sentence_stops - 1, "\n"),
    )
    output: bytes = pl.select(rows.str.join("").cast(pl.Binary)).item()
    return f"{UNPARSED_COMMENT}\n".encode() + output if tagged_chunk.chunk.starts_file else output


def _build_sentence_ids(tagged_chunk: TaggedChunk, sentence_starts: Int64Array) -> pl.Expr:
    """An ID is LINE-NUMBER. The numbers restart if a chunk starts inside a line, so its column is appended."""
    chunk, _, result = tagged_chunk
    line_ends = np.flatnonzero(np.frombuffer(chunk.source_text.text, np.uint8) == ord("\n"))
    line_offsets = line_ends.searchsorted(chunk.source_text.map_starts(result.tokens.starts[sentence_starts]))
    return pl.format(
        "{}-{}{}",
        pl.Series(chunk.first_line + line_offsets),
        pl.Series(np.arange(len(line_offsets)) - line_offsets.searchsorted(line_offsets) + 1),
        pl.Series([f"-{chunk.first_column}" if chunk.first_column else "", ""]).gather(line_offsets.clip(max=1)),
    )


def _build_mwe_column(
    tagged_chunk: TaggedChunk, sentence_indices: Int64Array, sentence_starts: Int64Array, sentence_stops: Int64Array
) -> pl.Series:
    """Return the PARSEME:MWE cell of every token. `sentence_indices` has the sentence of each token."""
    cells = ["*"] * len(sentence_indices)
    spans = tagged_chunk.result.matches[:, [FIRST, STOP, GAP_MASK]].tolist()
    matches = zip(spans, tagged_chunk.build_label_table()["category"].to_list(), strict=True)
    for sentence_index, sentence_matches in groupby(matches, lambda match: sentence_indices[match[0][0]]):
        start, end = int(sentence_starts[sentence_index]), int(sentence_stops[sentence_index])
        word_matches = (
            (list_fixed_tokens(first - start, stop - start, gap_mask), category)
            for (first, stop, gap_mask), category in sentence_matches
        )
        cells[start:end] = format_mwe_cells(end - start, word_matches)
    return pl.Series(cells)
