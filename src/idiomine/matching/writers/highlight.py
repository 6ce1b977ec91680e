"""Text with its matches highlighted, for a terminal."""

import os

from idiomine.io.terminal import escape_control_characters
from idiomine.matching.labels import MatchLabel
from idiomine.matching.writers.chunks import TaggedChunk

# The prefix of a match, its suffix, and the template for its annotation.
_COLOR_STYLE = ("\x1b[1;4;36m", "\x1b[0m", "\x1b[2m({})\x1b[0m")
_PLAIN_STYLE = ("[", "]", "({})")


def highlight_matches(tagged_chunk: TaggedChunk) -> bytes:
    """Highlight each match in the source text, and annotate its last segment. Overlapping segments share one span."""
    prefix, suffix, annotation_template = _PLAIN_STYLE if os.environ.get("NO_COLOR") else _COLOR_STYLE
    starts, ends = tagged_chunk.get_source_offsets()
    annotations = list(map(format_annotation, tagged_chunk.build_label_table().rows()))

    def get_text(start: int, end: int | None) -> str:
        return escape_control_characters(tagged_chunk.chunk.source_text.text[start:end].decode())

    fragments: list[str] = []
    position = 0
    for span in tagged_chunk.merge_overlaps():
        start, end = int(starts[span.first_token]), int(ends[span.last_token])
        annotation = escape_control_characters(
            ", ".join(filter(None, map(annotations.__getitem__, span.ending_matches)))
        )
        fragments += get_text(position, start), prefix, get_text(start, end), suffix
        fragments.append(annotation and annotation_template.format(annotation))
        position = end
    return "".join([*fragments, get_text(position, None)]).encode()


def format_annotation(label: MatchLabel) -> str:
    """Return those of the category, the score and the probability that are known: `verb-idiom 0.12 p=0.93`."""
    _, score, category, probability = label
    fields = category, score is not None and f"{score:.2f}", probability is not None and f"p={probability:.2f}"
    return " ".join(field for field in fields if field)
