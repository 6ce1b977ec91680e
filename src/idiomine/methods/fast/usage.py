"""Counts of how a phrase is used: its adjacent tokens, capitalization, flexibility and dispersion."""

from typing import NamedTuple

import numpy as np

from idiomine.corpus.tagged import TaggedCorpus
from idiomine.counting.phrases import Phrases
from idiomine.methods.fast.context_windows import WINDOW_RADIUS, ContextWindows
from idiomine.methods.fast.gaps import ELIDED_GAP, ROLE_SHIFT, SHOWN_GAP, TAG_MASK
from idiomine.methods.fast.groups import summarize_groups
from idiomine.patterns.model import FIRST_SLOT, FRONTED
from idiomine.pos.tags import PARTICIPLE, PARTICLE, PROPN, PUNCT, TAG_COUNT, VERB
from idiomine.runtime.array_types import BoolArray, FloatArray, Int8Array, Int16Array, Int32Array, UInt64Array
from idiomine.runtime.hashing import mix_hash
from idiomine.runtime.jit import kernel
from idiomine.text.tokenizer import BOUNDARY_MASK, ID_SHIFT, SPACE_BEFORE_FLAG

LEFT, RIGHT = 0, 1  # indices along a side axis

# The rows of `UsageCounts.totals`. Each counts the sampled occurrences that:
SAMPLED = 0
SENTENCE_INITIAL = 1
SHORT_GAP, LONG_GAP = 2, 3  # have a gap of one determiner or pronoun; any other gap
REORDERED = 4  # have a tail before the verb, as passives do
PARTICIPLE_HEAD = 5
TAGGED_AS_PATTERN = 6  # have the pattern's tags, apart from the head verb's
HAS_PARTICLE, HAS_PROPER_NOUN = 7, 8  # have a fixed word with that tag
CAPITAL_LEFT, CAPITAL_RIGHT = 9, 10  # have a capitalized neighbor inside the sentence
_TOTAL_COUNT = 11

_LOCAL_CONTEXT_RADIUS = 3  # two occurrences are copies if this many tokens on each side are equal


class UsageCounts(NamedTuple):
    """Counts over the sampled occurrences of each phrase. A neighbor here is an adjacent token."""

    totals: Int32Array  # (_TOTAL_COUNT, phrases)
    neighbor_tag_counts: Int16Array  # (phrases, sides, TAG_COUNT); a sentence boundary counts as PUNCT
    dominant_neighbor_counts: Int32Array  # (sides, phrases): the count of the most frequent adjacent word
    dominant_neighbors: Int32Array  # (sides, phrases): that word's id, or -1
    distinct_neighbor_counts: Int32Array  # (sides, phrases)
    capital_shares: FloatArray  # (phrases, elements), without the first word of a sentence
    passage_counts: Int32Array  # (phrases,): distinct passages
    distinct_context_counts: Int32Array  # (phrases,): distinct local contexts

    @property
    def sample_sizes(self) -> Int32Array:
        """At least 1, so that it can divide."""
        sample_sizes: Int32Array = self.totals[SAMPLED].clip(1)
        return sample_sizes


def count_usage(tagged: TaggedCorpus, windows: ContextWindows, phrases: Phrases, positions: Int8Array) -> UsageCounts:
    """`positions` is the result of `align_elements`."""
    totals, neighbor_tag_counts, capital_counts, keys = _scan_windows(
        windows, phrases, positions, tagged.words.form_to_word, tagged.words.is_capitalized
    )
    distinct_counts, dominant_counts, dominant_keys = np.stack(
        [
            summarize_groups(keys[side], windows.is_sampled * (keys[side] > 0), windows.offsets)
            for side in (LEFT, RIGHT)
        ],
        axis=1,
    )
    return UsageCounts(
        totals=totals,
        neighbor_tag_counts=neighbor_tag_counts,
        dominant_neighbor_counts=dominant_counts,
        dominant_neighbors=dominant_keys - 1,
        distinct_neighbor_counts=distinct_counts,
        capital_shares=(capital_counts[1] / capital_counts.sum(axis=0).clip(1)).astype(np.float32),
        passage_counts=summarize_groups(windows.passage_keys, windows.is_sampled, windows.offsets)[0],
        distinct_context_counts=summarize_groups(keys[2], windows.is_sampled, windows.offsets)[0],
    )


@kernel()
def _scan_windows(
    windows: ContextWindows, phrases: Phrases, positions: Int8Array, form_to_word: Int32Array, is_capitalized: BoolArray
) -> tuple[Int32Array, Int16Array, Int16Array, UInt64Array]:
    """Return the first two fields of `UsageCounts`, the counts of lowercase and capitalized elements, and `keys`.

    `keys` is (3, windows): the left and the right neighbor's word id + 1 (0 for none), and a hash of the local context.
    """
    phrase_count, element_count = phrases.tags.shape
    totals = np.zeros((_TOTAL_COUNT, phrase_count), np.int32)
    neighbor_tag_counts = np.zeros((phrase_count, 2, TAG_COUNT), np.int16)
    capital_counts = np.zeros((2, phrase_count, element_count), np.int16)
    keys = np.zeros((3, len(windows.spans)), np.uint64)
    tokens, tags = windows.tokens, windows.tags
    for phrase in range(phrase_count):
        for window in range(windows.offsets[phrase], windows.offsets[phrase + 1]):
            if not windows.is_sampled[window]:
                continue
            span, role_set, tag_set, has_pattern_tags = np.int64(windows.spans[window]), 0, 0, True
            for position in range(span):
                role_set |= 1 << (tags[window, 1 + position] >> ROLE_SHIFT)
            for element in range(element_count):
                aligned_position, pattern_tag = np.int64(positions[window, element]), phrases.tags[phrase, element]
                if aligned_position >= 0 and pattern_tag < FIRST_SLOT:
                    token, tag = tokens[window, WINDOW_RADIUS + aligned_position], tags[window, 1 + aligned_position]
                    capital_counts[np.int64(is_capitalized[token >> ID_SHIFT]), phrase, element] += (
                        token & BOUNDARY_MASK == 0
                        and (aligned_position > 0 or not _follows_opening_mark(windows, window))
                    )
                    tag_set |= 1 << (tag & TAG_MASK)
                    if element == 0 and pattern_tag == VERB:
                        totals[PARTICIPLE_HEAD, phrase] += tag == PARTICIPLE
                    else:
                        has_pattern_tags &= tag == pattern_tag
            totals[SAMPLED, phrase] += 1
            totals[SENTENCE_INITIAL, phrase] += tokens[window, WINDOW_RADIUS] & BOUNDARY_MASK != 0
            totals[SHORT_GAP, phrase] += role_set >> SHOWN_GAP & 1
            totals[LONG_GAP, phrase] += role_set >> ELIDED_GAP & 1
            totals[REORDERED, phrase] += windows.links[window] == FRONTED
            totals[TAGGED_AS_PATTERN, phrase] += has_pattern_tags
            totals[HAS_PARTICLE, phrase] += tag_set >> PARTICLE & 1
            totals[HAS_PROPER_NOUN, phrase] += tag_set >> PROPN & 1
            for side in range(2):
                neighbor_tag = tags[window, 1 + span if side == RIGHT else 0]
                neighbor_tag_counts[phrase, side, neighbor_tag] += 1
                if neighbor_tag != PUNCT:
                    token = tokens[window, WINDOW_RADIUS + span if side == RIGHT else WINDOW_RADIUS - 1]
                    totals[CAPITAL_LEFT + side, phrase] += is_capitalized[token >> ID_SHIFT] & (
                        token & BOUNDARY_MASK == 0
                    )
                    keys[side, window] = form_to_word[token >> ID_SHIFT] + 1
            digest = np.uint64(0)
            for distance in range(_LOCAL_CONTEXT_RADIUS):
                left_token = np.int64(tokens[window, WINDOW_RADIUS - 1 - distance])
                digest = mix_hash(digest, left_token << 32 | tokens[window, WINDOW_RADIUS + span + distance])
            keys[2, window] = digest
    return totals, neighbor_tag_counts, capital_counts, keys


@kernel(inline="llvm")
def _follows_opening_mark(windows: ContextWindows, window: int) -> bool:
    """Whether the occurrence touches punctuation before it, such as a quote, after which a sentence may begin."""
    return bool(windows.tags[window, 0] == PUNCT and not windows.tokens[window, WINDOW_RADIUS] & SPACE_BEFORE_FLAG)
