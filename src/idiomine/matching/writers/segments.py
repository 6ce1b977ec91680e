"""The segments of matches: the ranges of tokens that text formats highlight or join.

A gap of one token belongs to its segment, as in *gave it up*. A longer gap separates two segments.
"""

import numpy as np

from idiomine.matching.match_rows import is_fixed_token
from idiomine.patterns.model import FIRST, GAP_MASK, STOP
from idiomine.runtime.array_types import Int32Array
from idiomine.runtime.jit import kernel

# The columns of a segment: its first token, the token after its last, and the row of its match.
SEGMENT_FIRST, SEGMENT_STOP, SEGMENT_MATCH = range(3)


def split_segments(matches: Int32Array) -> Int32Array:
    """Return an array of shape (segments, 3), sorted by first token."""
    gap_masks = matches[:, GAP_MASK]
    long_gap_count = int(np.bitwise_count(gap_masks & gap_masks >> 1).sum())  # an upper bound
    segments = np.empty((len(matches) + long_gap_count, 3), np.int32)
    segments = segments[: _fill_segments(matches, segments)]
    return segments[segments[:, SEGMENT_FIRST].argsort(kind="stable")] if long_gap_count else segments


@kernel(interpretable=True, allocates=False)
def _fill_segments(matches: Int32Array, segments: Int32Array) -> int:
    segment_count = 0
    for match in range(len(matches)):
        segments[segment_count, SEGMENT_FIRST], segments[segment_count, SEGMENT_MATCH] = matches[match, FIRST], match
        previous_token = np.int64(matches[match, FIRST])
        for token in range(matches[match, FIRST], matches[match, STOP] if matches[match, GAP_MASK] else 0):
            if is_fixed_token(matches, match, token):
                if token - previous_token > 2:
                    segments[segment_count, SEGMENT_STOP] = previous_token + 1
                    segment_count += 1
                    segments[segment_count, SEGMENT_FIRST], segments[segment_count, SEGMENT_MATCH] = token, match
                previous_token = np.int64(token)
        segments[segment_count, SEGMENT_STOP] = matches[match, STOP]
        segment_count += 1
    return segment_count
