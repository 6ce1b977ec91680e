"""The reader for SRT and WebVTT subtitles."""

import html
import re
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import NamedTuple

from pysubs2 import SSAFile
from pysubs2.time import ms_to_times

from idiomine.errors import CorruptFileError, IdiomineError
from idiomine.readers.blocks import Block
from idiomine.readers.segments import Boundary, Segment, pack_segments
from idiomine.readers.source import Source, SourceReader

MAX_PAUSE_MS = 3000  # a longer pause between cues starts a paragraph

_CUE_BATCH_SIZE = 2000
_MAX_ROLLING_PAUSE_MS = 100
_MAX_ROLLING_LINES = 8
_TIMESTAMP = r"(?:0{0,2}(\d{1,2}):)?(\d{1,2}):(\d{1,2})(?:[.,:](\d{1,3}))?"
_TIMING_LINE = re.compile(rf"{_TIMESTAMP}\s*+--?>\s*+{_TIMESTAMP}")
_INVALID_TIMING_LINE = re.compile(r"-?\d++:[-\d:.,\s]*->")
_METADATA_BLOCK = re.compile(r"(?:NOTE|WEBVTT)(?:\s|$)|(?:STYLE|REGION)$")
_VOICE_TAG = re.compile(r"<v(?:\.[^\s<>]*+)?\s([^<>]*+)>")
_MARKUP = re.compile(r"<rt>[^<>]*+|</?(?:[a-zA-Z]|\d++:)[^<>]*+>|< ?/? ?[ibus] ?>|\{(?:\\|[a-zA-Z]:)[^{}]*+\}")
_LINE_BREAK = re.compile(r"\\N|<br ?/?>")
_ENTITY = re.compile(r"&#?\w{1,32};")
_SPEAKER_MARKER = re.compile(r"[-‐–—]++(?!\d)\s*|>>+\s*|(?=[A-Z][A-Z ]{1,30}: )")
_ELLIPSES = ("...", "…")


class _Line(NamedTuple):
    text: str
    voice: str | None  # the name in the last <v> tag of the cue


class _Cue(NamedTuple):
    start_ms: int
    end_ms: int
    lines: list[_Line]


def read_subtitles(source: Source) -> Iterator[Block]:
    """Yield the file as one document, located by the start time of each cue."""
    reader = SourceReader(source)
    lines = (line for text in reader.read_lines() for line in text.rstrip("\r").split("\r"))
    segments = _remove_continuation_ellipses(_build_segments(_parse_cues(_normalize_lines(lines, source.name))))
    return pack_segments(segments, source.name, reader.pop_consumed_bytes)


def _normalize_lines(lines: Iterable[str], file_name: str) -> Iterator[str]:
    """Yield only timing lines and cue text, in the form that pysubs2 reads correctly.

    pysubs2 appends comments and identifiers to the previous cue, takes any line with two timestamps for a timing line,
    and ignores timestamps without zero padding.
    """
    is_after_blank, is_metadata, has_content, has_cue, has_cue_text = True, False, False, False, False
    next_counter = "1"
    stripped_lines = (line.strip().lstrip("\ufeff") for line in chain(lines, [""]))
    for line_number, (line, next_line) in enumerate(pairwise(stripped_lines), 1):
        if not line:
            is_after_blank, is_metadata = True, False
            continue
        if timing := _TIMING_LINE.match(line):
            yield "{}:{}:{},{} --> {}:{}:{},{}\n".format(*timing.groups("0"))
            is_metadata, has_cue, has_cue_text = False, True, False
        elif is_metadata or (is_after_blank and _METADATA_BLOCK.match(line)):
            is_metadata = True
        elif _INVALID_TIMING_LINE.match(line):
            raise CorruptFileError(file_name, f"line {line_number} has an invalid cue timing")
        elif (_TIMING_LINE.match(next_line) and (is_after_blank or line == next_counter)) or (
            line == next_counter and is_after_blank and (has_cue_text or not has_cue)
        ):
            next_counter = str(int(line) + 1) if line.isdecimal() and len(line) < 10 else ""
        else:
            has_content = has_cue_text = True
            yield line.replace(":", "&#58;") + "\n" if has_cue else ""
        is_after_blank = False
    if has_content and not has_cue:
        raise IdiomineError(
            f"{file_name} has no SRT or WebVTT cue timing, such as 00:00:01,000 --> 00:00:02,000. "
            "If it is plain text, change its suffix to .txt."
        )


def _parse_cues(lines: Iterable[str]) -> Iterator[_Cue]:
    batch: list[str] = []
    cue_count = 0
    for line in lines:
        if _TIMING_LINE.match(line) and (cue_count := cue_count + 1) % _CUE_BATCH_SIZE == 0:
            yield from _parse_batch(batch)
            batch.clear()
        batch.append(line)
    yield from _parse_batch(batch)


def _parse_batch(lines: list[str]) -> Iterator[_Cue]:
    for event in SSAFile.from_string("".join(lines), "srt", keep_html_tags=True):
        cue_lines, voice = [], None
        for raw_line in _LINE_BREAK.split(event.text.replace("&#58;", ":")):
            for index, part in enumerate(_VOICE_TAG.split(raw_line)):
                if index % 2:
                    voice = part
                elif text := _strip_markup(part):
                    cue_lines.append(_Line(text, voice))
        if cue_lines:
            yield _Cue(event.start, event.end, cue_lines)


def _strip_markup(text: str) -> str:
    if "<" in text or "{" in text or "&" in text:
        text = _ENTITY.sub(lambda match: html.unescape(match[0]), _MARKUP.sub("", text))
    return " ".join(text.replace("\\h", " ").replace("\u200e", "").replace("\u200f", "").split())


def _build_segments(cues: Iterable[_Cue]) -> Iterator[Segment]:
    previous: _Cue | None = None
    voice, is_rolling = None, False
    for cue in cues:
        location = "{:02}:{:02}:{:02}.{:03}".format(*ms_to_times(cue.start_ms))
        if previous and not previous.start_ms <= cue.start_ms <= previous.end_ms + MAX_PAUSE_MS:
            yield Segment("", location, Boundary.PARAGRAPH)
        lines = _remove_repeated_lines(cue, previous, is_rolling) if previous else cue.lines
        is_rolling = is_rolling or len(lines) < len(cue.lines)
        for line in lines:
            marker = _SPEAKER_MARKER.match(line.text)
            is_new_speaker = marker or line.voice not in (None, voice)
            voice = line.voice or voice
            text = line.text[marker.end() :] if marker else line.text
            yield Segment(text, location, Boundary.PARAGRAPH if is_new_speaker else Boundary.SPACE)
        previous = cue


def _remove_repeated_lines(cue: _Cue, previous: _Cue, is_rolling: bool) -> list[_Line]:
    """Return the lines of `cue` without the text that rolling captions repeat from the end of `previous`."""
    lines = cue.lines
    if cue.start_ms - previous.end_ms > _MAX_ROLLING_PAUSE_MS:
        return lines
    if (
        not is_rolling and len(lines) == 1 and lines == previous.lines
    ):  # spoken twice, unless the cue is a transition or a duplicate
        is_spoken = cue.start_ms >= previous.end_ms and cue.end_ms - cue.start_ms > _MAX_ROLLING_PAUSE_MS
        return lines if is_spoken else []
    last = previous.lines[-1]
    for count in range(min(len(lines), len(previous.lines), _MAX_ROLLING_LINES), 0, -1):
        line = lines[count - 1]
        if lines[: count - 1] == previous.lines[-count:-1] and line.voice == last.voice:
            if line.text == last.text:
                return lines[count:]
            if last.text[-1].isalnum() and line.text.startswith(f"{last.text} "):  # the line grows word by word
                return [_Line(line.text[len(last.text) + 1 :], line.voice), *lines[count:]]
    return lines


def _remove_continuation_ellipses(segments: Iterable[Segment]) -> Iterator[Segment]:
    """Delete the ellipses that mark a sentence as continued in the next cue: "make ends...", "...meet"."""
    previous = None
    for segment in segments:
        if previous:
            is_continued = segment.boundary is Boundary.SPACE and segment.text.startswith(_ELLIPSES)
            if is_continued and previous.text.endswith(_ELLIPSES):
                previous = previous._replace(text=previous.text.rstrip(".…"))
                segment = segment._replace(text=segment.text.lstrip(".…"))
            yield previous
        previous = segment
    if previous:
        yield previous
