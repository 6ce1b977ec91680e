"""The compact form of an occurrence: its fixed words, and one token for each gap.

A gap is represented by its last token. A variant shows that token only if it is the whole gap and a determiner or a
pronoun (*gave it up*), and otherwise an ellipsis (*took … into account*).
"""

import numpy as np

from idiomine.patterns.model import MAX_GAPPED_SPAN
from idiomine.pos.tags import DET, POSSESSIVE, PRON, REFLEXIVE, create_tag_set
from idiomine.runtime.array_types import UInt8Array
from idiomine.runtime.jit import kernel

FIXED_WORD, SHOWN_GAP, ELIDED_GAP, GAP_INTERIOR = range(4)  # the roles of an occurrence's tokens
ROLE_SHIFT = 5  # in `ContextWindows.tags`
TAG_MASK = (1 << ROLE_SHIFT) - 1
ELLIPSIS = "…"

_SHOWN_TAGS = create_tag_set(DET, PRON, POSSESSIVE, REFLEXIVE)


@kernel(inline="llvm")
def get_token_role(tags: UInt8Array, start: int, offset: int, gap_mask: int) -> int:
    """Return the role of token `start + offset` in an occurrence. A GAP_INTERIOR is left out of the compact form."""
    if offset >= MAX_GAPPED_SPAN or not gap_mask >> offset & 1:
        return FIXED_WORD
    if gap_mask >> offset + 1 & 1:
        return GAP_INTERIOR
    is_whole_gap = not gap_mask << 1 >> offset & 1
    return SHOWN_GAP if is_whole_gap and _SHOWN_TAGS >> np.int64(tags[start + offset]) & 1 else ELIDED_GAP
