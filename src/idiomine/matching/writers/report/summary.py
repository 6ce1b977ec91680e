"""The report's table of expressions, which links to their occurrences."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from idiomine.matching.labels import Entry
from idiomine.matching.writers.chunks import TaggedChunk
from idiomine.matching.writers.highlight import format_annotation
from idiomine.matching.writers.positions import (
    CUT_PREFIX,
    CUT_SUFFIX,
    IS_END_CUT,
    IS_START_CUT,
    LABEL,
    LINE,
    SENTENCE_END,
    SENTENCE_START,
    format_location,
    locate_matches,
)
from idiomine.matching.writers.report.escaping import escape_text
from idiomine.matching.writers.report.labels import split_label
from idiomine.matching.writers.segments import split_segments
from idiomine.patterns.categories import CATEGORIES

MAX_LINKED_OCCURRENCES = 25  # of one expression; this bounds the memory by the size of the lexicon

_SCORE_NOTE = "The lower the score, the more idiomatic the expression. "
_PROBABILITY_NOTE = "The probability is the mean estimate that an occurrence is the expression, and not a literal use."


@dataclass(slots=True)
class _Row:
    id: str
    category: str | None
    example: str  # markup
    count: int = 0
    probability_sum: float | None = None
    locations: list[tuple[str, str]] = field(default_factory=list)  # file names and labels


class Occurrence(NamedTuple):
    """The attributes of a match's element. `id` is None if the table does not link to it."""

    id: str | None
    row_id: str
    title: str
    class_attribute: str


class SummaryTable:
    def __init__(self) -> None:
        self.occurrence_count = 0
        self._rows: dict[Entry, _Row] = {}

    def __len__(self) -> int:
        return len(self._rows)

    def add_matches(self, tagged_chunk: TaggedChunk) -> list[Occurrence]:
        chunk = tagged_chunk.chunk
        positions, _, labels = locate_matches(tagged_chunk)
        occurrences = []
        for index, match_label in enumerate(tagged_chunk.build_label_table().rows()):
            expression, score, category, probability = match_label
            if (row := self._rows.get((expression, score))) is None:
                example = _format_example(tagged_chunk, index, positions[index].tolist(), category)
                row = self._rows[expression, score] = _Row(f"e{len(self._rows) + 1}", category, example)
            row.count += 1
            if probability is not None:
                row.probability_sum = (row.probability_sum or 0) + probability
            if is_linked := row.count <= MAX_LINKED_OCCURRENCES:
                line = chunk.first_line + int(positions[index, LINE])
                label = labels[positions[index, LABEL]] if labels else format_location(line)
                row.locations.append((chunk.block.source, label))
            annotation = format_annotation(match_label)
            title = escape_text(f"{expression} ({annotation})" if annotation else expression)
            occurrence_id = f"{row.id}-{row.count}" if is_linked else None
            occurrences.append(Occurrence(occurrence_id, row.id, title, _format_class(category)))
        self.occurrence_count += len(occurrences)
        return occurrences

    def format_table(self, has_links: bool, shows_file_names: bool) -> Iterator[str]:
        """Yield the markup, with the rows by descending count, then by ascending score."""
        has_scores = any(score is not None for _, score in self._rows)
        has_probabilities = any(row.probability_sum is not None for row in self._rows.values())
        yield self._format_legend()
        if notes := _SCORE_NOTE * has_scores + _PROBABILITY_NOTE * has_probabilities:
            yield f'<p class="note">{notes.strip()}</p>\n'
        yield '<table>\n<thead><tr><th scope="col">Expression</th><th scope="col" class="count">Count</th>'
        yield '<th scope="col" class="score">Score</th>' * has_scores
        yield '<th scope="col" class="probability">Probability</th>' * has_probabilities
        yield '<th scope="col">Example</th></tr></thead>\n<tbody>\n'
        for (expression, score), row in sorted(self._rows.items(), key=_get_sort_key):
            yield f'<tr id="{row.id}"><th scope="row" dir="auto">{escape_text(expression)}'
            if row.category is not None:
                yield f"<small{_format_class(row.category)}>{escape_text(row.category)}</small>"
            yield "</th>"
            yield f'<td class="count">{row.count:,}</td>'
            if has_scores:
                yield f'<td class="score">{"" if score is None else f"{score:.2f}"}</td>'
            if has_probabilities:
                mean = "" if row.probability_sum is None else f"{row.probability_sum / row.count:.2f}"
                yield f'<td class="probability">{mean}</td>'
            yield f'<td class="example"><p dir="auto">{row.example}</p>'
            yield f'<p class="locations">{_format_locations(row, has_links, shows_file_names)}</p></td></tr>\n'
        yield "</tbody>\n</table>\n"

    def _format_legend(self) -> str:
        """Return the color of each category, with its numbers of expressions and occurrences."""
        expression_counts = Counter(row.category for row in self._rows.values())
        occurrence_counts: Counter[str | None] = Counter()
        for row in self._rows.values():
            occurrence_counts[row.category] += row.count
        items = [
            f"<li><mark{_format_class(category)}>{category}</mark> {format_count(count, 'expression')}, "
            f"{format_count(occurrence_counts[category], 'occurrence')}</li>"
            for category in CATEGORIES
            if (count := expression_counts[category])
        ]
        return f'<ul class="categories">{"".join(items)}</ul>\n' if items else ""


def format_count(count: int, noun: str) -> str:
    return f"<b>{count:,}</b> {noun}{'s' * (count != 1)}"


def _format_class(category: str | None) -> str:
    return f' class="{category}"' if category in CATEGORIES else ""


def _get_sort_key(item: tuple[Entry, _Row]) -> tuple[int, float, str]:
    (expression, score), row = item
    return -row.count, -math.inf if score is None else score, expression


def _format_example(tagged_chunk: TaggedChunk, match_index: int, position: list[int], category: str | None) -> str:
    text, (starts, ends, _), matches = tagged_chunk.result[:3]
    markup, offset = CUT_PREFIX * position[IS_START_CUT], position[SENTENCE_START]
    for first, stop, _ in split_segments(matches[match_index : match_index + 1]).tolist():
        start, end = int(starts[first]), int(ends[stop - 1])
        markup += (
            f"{escape_text(text[offset:start])}<mark{_format_class(category)}>{escape_text(text[start:end])}</mark>"
        )
        offset = end
    return f"{markup}{escape_text(text[offset : position[SENTENCE_END]])}{CUT_SUFFIX * position[IS_END_CUT]}"


def _format_locations(row: _Row, has_links: bool, shows_file_names: bool) -> str:
    """Omit a file name or section that the previous location has too. A repeated location is shown as (2), (3)."""
    items, number = [], 0
    previous_file_name = previous_section = ""
    for (file_name, label), occurrences in groupby(row.locations):
        section, position, is_relative = split_label(label)
        if position and (not is_relative or (file_name, section) == (previous_file_name, previous_section)):
            label = position
        if shows_file_names and file_name != previous_file_name:
            label = f"{file_name}: {label}" if label else file_name
        previous_file_name, previous_section = file_name, section
        links = []
        for index, _ in enumerate(occurrences):
            number += 1
            content = escape_text(label) if label and not index else f"({index + 1})"
            links.append(f'<a href="#{row.id}-{number}">{content}</a>' if has_links else content)
        items.append(" ".join(links))
    if unlinked_count := row.count - len(row.locations):
        items.append(f"and {unlinked_count:,} more")
    return " · ".join(f"<span>{item}</span>" for item in items)
