"""Merging of the shards' proposal keys, one key range at a time, into one row for each possible expression."""

from pathlib import Path

import numpy as np

from idiomine.corpus.tagged import TaggedCorpus
from idiomine.counting.candidate_rules import find_role_ids
from idiomine.counting.proposal_keys import FRAME_BITS, NODE_SHIFT, TAG_MASK
from idiomine.counting.sorted_counts import sum_key_range
from idiomine.io.arrays import save_arrays
from idiomine.pos.tags import ADV, PARTICLE
from idiomine.runtime.array_types import Int64Array, IntegerArray

_MIN_PARTICLE_SHARE = 0.25  # of the occurrences that need no object slot, for a tail to start with a particle
_MIN_OBJECT_SHARE = 0.3  # of the occurrences, for a pattern to have an object slot
_MIN_LONG_TAIL_OBJECT_SHARE = 0.08  # *take into account* is mostly passive, or has its object last
_MIN_PARTICLE_TAG_SHARE = 0.02  # of an adverb's tags in the corpus


def merge_non_verbal_range(
    directory: Path, tagged: TaggedCorpus, shard_directories: list[Path], key_range: tuple[int, int], min_count: int
) -> None:
    """Store a key for each n-gram, with its most frequent tags, and its count with any tags."""
    keys, counts = sum_key_range(shard_directories, key_range)
    starts = _find_group_starts(keys, NODE_SHIFT)
    totals = np.add.reduceat(counts, starts)
    is_frequent = totals >= min_count
    save_arrays(directory, keys=_select_most_frequent(keys, counts, starts)[is_frequent], counts=totals[is_frequent])


def merge_verbal_range(
    directory: Path, tagged: TaggedCorpus, shard_directories: list[Path], key_range: tuple[int, int], min_count: int
) -> None:
    """Store a key and a count for each verb code and tail. The key's lowest bit is set if it needs an object slot."""
    keys, counts = sum_key_range(shard_directories, key_range)
    first_tags = keys >> 1 & TAG_MASK
    adverb_indices = np.flatnonzero(first_tags == ADV)
    adverb_ids = (keys[adverb_indices] >> NODE_SHIFT) - 1  # the node of a longer tail is no word id
    first_tags[adverb_indices[np.isin(adverb_ids, _list_particle_ids(tagged))]] = PARTICLE
    starts, is_particle = _find_group_starts(keys, FRAME_BITS), first_tags == PARTICLE
    totals, particle_counts, object_counts = (
        np.add.reduceat(counts * mask, starts) for mask in (1, is_particle, (keys & 1) * ~is_particle)
    )
    has_particle = (particle_counts > 0) & (particle_counts >= _MIN_PARTICLE_SHARE * (totals - object_counts))
    has_long_tail = keys[starts] >> NODE_SHIFT > len(tagged.words.counts)
    min_object_shares = np.where(has_long_tail, _MIN_LONG_TAIL_OBJECT_SHARE, _MIN_OBJECT_SHARE)
    has_object = ~has_particle & (object_counts >= min_object_shares * totals)
    has_object &= ~has_long_tail | (object_counts > 1)
    totals -= object_counts * ~has_object
    top_keys = _select_most_frequent(keys, counts * ~is_particle, starts)
    frames = np.where(has_particle, PARTICLE, top_keys >> 1 & TAG_MASK) << 1 | has_object
    is_frequent = totals >= min_count
    save_arrays(
        directory, keys=(top_keys >> FRAME_BITS << FRAME_BITS | frames)[is_frequent], counts=totals[is_frequent]
    )


def _list_particle_ids(tagged: TaggedCorpus) -> IntegerArray:
    """Return the words that count as a particle where they are tagged as an adverb: away, aside, behind."""
    is_particle = tagged.tag_counts[:, PARTICLE] > _MIN_PARTICLE_TAG_SHARE * tagged.tag_counts.sum(axis=1)
    role_ids = [find_role_ids(tagged.words, role) for role in ("particles", "prepositional_particles")]
    return np.concatenate([np.flatnonzero(is_particle), *role_ids])


def _find_group_starts(keys: Int64Array, group_bits: int) -> Int64Array:
    return np.flatnonzero(np.diff(keys >> group_bits, prepend=-1))


def _select_most_frequent(keys: Int64Array, counts: Int64Array, starts: Int64Array) -> Int64Array:
    """Return the key with the highest count in each group."""
    indices: Int64Array = np.maximum.reduceat(counts << 28 | np.arange(len(keys)), starts) & (1 << 28) - 1
    return keys[indices]
