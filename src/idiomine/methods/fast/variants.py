"""The variants of a phrase: its distinct sequences of surface forms, with exact counts."""

from typing import NamedTuple

import numpy as np
import polars as pl

from idiomine.corpus.word_types import BREAK, WordTypes, join_rows, normalize_forms
from idiomine.methods.fast.context_windows import WINDOW_RADIUS, ContextWindows
from idiomine.methods.fast.gaps import ELIDED_GAP, ELLIPSIS, ROLE_SHIFT
from idiomine.methods.fast.groups import sum_weights_by_key
from idiomine.runtime.array_types import Int32Array, Int64Array
from idiomine.runtime.hashing import mix_hash
from idiomine.runtime.jit import kernel
from idiomine.text.tokenizer import ID_SHIFT

ELIDED_FORM = -2  # in `Variants.form_ids`

_COUNT_BITS = 36  # of a sort key


class Variants(NamedTuple):
    """Sorted by phrase, and then by descending count."""

    phrase_indices: Int64Array  # (variants,)
    counts: Int64Array  # (variants,)
    form_ids: Int32Array  # (variants, max_span), padded with BREAK


def find_variants(words: WordTypes, windows: ContextWindows) -> Variants:
    phrase_indices, counts, form_ids = _merge_variants(windows, words.canonical_forms)
    order = np.argsort(phrase_indices << _COUNT_BITS | (1 << _COUNT_BITS) - 1 - counts, kind="stable")
    return Variants(phrase_indices[order], counts[order], form_ids[order])


def format_variants(words: WordTypes, variants: Variants) -> pl.Series:
    """Return a list of `text` and `count` structs for each phrase that has a variant."""
    is_referenced = np.zeros(len(words.form_to_word) + 2, bool)  # ELIDED_FORM and BREAK index the last two elements
    is_referenced[variants.form_ids] = True
    forms = normalize_forms(words.corpus.surface_forms.filter(is_referenced[:-2]))
    form_indices = np.append(np.cumsum(is_referenced[:-2]) - 1, [len(forms), BREAK]).astype(np.int32)
    texts = join_rows(pl.concat([forms, pl.Series(forms.name, [ELLIPSIS])]), form_indices[variants.form_ids])
    table = pl.DataFrame({"phrase": variants.phrase_indices, "text": texts, "count": variants.counts})
    groups = table.set_sorted("phrase").group_by("phrase", maintain_order=True)
    return groups.agg(variants=pl.struct("text", "count"))["variants"]


@kernel(inline="llvm")
def _get_form_id(windows: ContextWindows, window: int, position: int, canonical_forms: Int32Array) -> np.int64:
    if position >= windows.spans[window]:
        return np.int64(BREAK)
    if windows.tags[window, 1 + position] >> ROLE_SHIFT == ELIDED_GAP:
        return np.int64(ELIDED_FORM)
    return np.int64(canonical_forms[windows.tokens[window, WINDOW_RADIUS + position] >> ID_SHIFT])


@kernel()
def _merge_variants(windows: ContextWindows, canonical_forms: Int32Array) -> tuple[Int64Array, Int64Array, Int32Array]:
    """Return the unsorted fields of `Variants`, summing the shards' counts of variants with equal canonical forms."""
    keys = np.zeros(len(windows.spans), np.uint64)
    for window in range(len(keys)):
        if windows.variant_counts[window]:
            for position in range(windows.spans[window]):
                keys[window] = mix_hash(keys[window], _get_form_id(windows, window, position, canonical_forms))
    totals = sum_weights_by_key(keys, windows.variant_counts, windows.offsets)
    phrase_indices, counts = np.empty(len(keys), np.int64), np.empty(len(keys), np.int64)
    form_ids = np.empty((len(keys), windows.tokens.shape[1] - 2 * WINDOW_RADIUS), np.int32)
    variant_count = 0
    for phrase in range(len(windows.offsets) - 1):
        for window in range(windows.offsets[phrase], windows.offsets[phrase + 1]):
            if totals[window]:
                phrase_indices[variant_count], counts[variant_count] = phrase, totals[window]
                for position in range(form_ids.shape[1]):
                    form_ids[variant_count, position] = _get_form_id(windows, window, position, canonical_forms)
                variant_count += 1
    return phrase_indices[:variant_count], counts[:variant_count], form_ids[:variant_count]
