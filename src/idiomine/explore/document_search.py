"""A document's occurrences, and the files that hold a selection of them."""

import io
from collections.abc import Sequence
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from idiomine.errors import IdiomineError
from idiomine.explore.decision_handlers import format_occurrence_column
from idiomine.explore.document_store import Document
from idiomine.explore.review import Decisions
from idiomine.matching.match_rows import list_fixed_tokens
from idiomine.matching.matcher import Matcher
from idiomine.matching.writers.chunks import TaggedChunk, number_blocks, search_chunk
from idiomine.patterns.model import FIRST, GAP_MASK, STOP
lazy from idiomine.io.table_writer import write_table
lazy from idiomine.matching.writers.cupt import CUPT_HEADER, format_cupt
lazy from idiomine.matching.writers.report.page import HtmlReport
lazy from idiomine.matching.writers.tables import FLAT_MATCH_SCHEMA, build_match_tables


class Occurrence(NamedTuple):
    expression: str
    category: str | None
    probability: float | None
    column: str  # of its decision
    spans: list[list[int]]  # the start and end of each run of adjacent words, in UTF-16 code units, as in JavaScript


class DocumentSearch:
    """The writers take a flag for each of `occurrences`."""

    def __init__(self, document: Document, matcher: Matcher) -> None:
        [chunk] = number_blocks([document.create_block()])
        self._document_id = document.id
        self._tagged_chunk = search_chunk(chunk, matcher)
        self.occurrences = self._list_occurrences()

    def count_unmatched_decisions(self, decisions: Decisions) -> int:
        prefix = format_occurrence_column(self._document_id, [])
        keys = {key for key in decisions.cells if key[1].startswith(prefix)}
        return len(keys - {(occurrence.expression, occurrence.column) for occurrence in self.occurrences})

    def write_report(self, is_selected: Sequence[bool], output_path: Path) -> None:
        report = HtmlReport(io.BytesIO())
        report.add_chunk(self._select_matches(is_selected))
        output_path.write_bytes(b"".join(report.render_page()))

    def write_table(self, is_selected: Sequence[bool], marks: Sequence[str | None], output_path: Path) -> None:
        tables = build_match_tables(self._select_matches(is_selected), is_flat=True)
        table = pl.concat([FLAT_MATCH_SCHEMA.to_frame(), *tables]).drop("line", "start", "end", "words")
        is_confirmed = pl.Series("confirmed", list(map(bool, compress(marks, is_selected))), pl.Boolean)
        write_table(table.with_columns(is_confirmed), output=output_path)

    def write_cupt(self, is_selected: Sequence[bool], is_reviewed: Sequence[bool] | None, output_path: Path) -> None:
        """With `is_reviewed`, write only the sentences that have a reviewed occurrence."""
        content = format_cupt(self._select_matches(is_selected))
        if is_reviewed is not None:
            if not any(is_reviewed):
                raise IdiomineError("no sentence is reviewed yet. Confirm or reject an occurrence first.")
            sentences = content.split(b"\n\n")[:-1]
            token_counts = [sum(line[:1] != b"#" for line in sentence.split(b"\n")) for sentence in sentences]
            first_tokens = self._tagged_chunk.result.matches[np.array(is_reviewed, bool), FIRST]
            sentence_indices = np.unique(np.cumsum(token_counts).searchsorted(first_tokens, "right"))
            content = b"".join(sentences[index] + b"\n\n" for index in sentence_indices)
        output_path.write_bytes(CUPT_HEADER + content)

    def _select_matches(self, is_selected: Sequence[bool]) -> TaggedChunk:
        result = self._tagged_chunk.result
        return self._tagged_chunk._replace(result=result._replace(matches=result.matches[np.array(is_selected, bool)]))

    def _list_occurrences(self) -> list[Occurrence]:
        result = self._tagged_chunk.result
        text = np.frombuffer(result.text, np.uint8)
        code_unit_offsets = np.append(0, np.cumsum((text & 0xC0 != 0x80).astype(np.int32) + (text >= 0xF0)))
        starts, ends = (code_unit_offsets[offsets].tolist() for offsets in result.tokens[:2])
        labels = self._tagged_chunk.build_label_table().select("expression", "category", "probability").rows()
        occurrences = []
        for label, match in zip(labels, result.matches[:, [FIRST, STOP, GAP_MASK]].tolist(), strict=True):
            tokens = list_fixed_tokens(*match)
            spans: list[list[int]] = []
            for index, token in enumerate(tokens):
                if index and tokens[index - 1] == token - 1:
                    spans[-1][1] = ends[token]
                else:
                    spans.append([starts[token], ends[token]])
            column = format_occurrence_column(self._document_id, [offset for span in spans for offset in span])
            occurrences.append(Occurrence(label[0], label[1], label[2], column, spans))
        return occurrences
