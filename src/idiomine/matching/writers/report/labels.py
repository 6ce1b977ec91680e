"""Division of a location's label into the parts that the report shows separately."""

import re
from typing import NamedTuple

_NUMBERED_PART = re.compile(r"(?s)(?:(.*), )?((?:[a-z]+ )?\d[\d:.]*)")  # "page 3", "00:01.500", "Preface, paragraph 2"
_TITLED_PART = re.compile(r"(?s)([a-z]+ \d+): (.+)")  # "chapter 3: The Storm"


class LabelParts(NamedTuple):
    section: str
    position: str
    is_relative: bool  # `position` counts from the start of `section`


def split_label(label: str) -> LabelParts:
    if match := _TITLED_PART.fullmatch(label):
        return LabelParts(match[2], match[1], False)
    if match := _NUMBERED_PART.fullmatch(label):
        return LabelParts(match[1] or "", match[2], bool(match[1]))
    return LabelParts(label, "", True)
