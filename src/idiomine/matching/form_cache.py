"""Conversion of a text's tokens to packed tokens, whose form ids index arrays that are cached for each surface form."""

import re
from collections.abc import Callable
from itertools import islice
from threading import Lock
from typing import NamedTuple

import numpy as np

from idiomine.runtime.array_types import AnyArray, BoolArray, Int32Array, Int64Array, UInt8Array, UInt32Array
from idiomine.runtime.jit import kernel
from idiomine.text.characters import NOTE_MARKS, normalize_unicode
from idiomine.text.clitics import remove_suffix
from idiomine.text.tokenizer import BOUNDARY_MASK, FLAG_MASK, ID_SHIFT, PARAGRAPH, Tokens, tokenize
lazy from idiomine.text.interner import SliceInterner

type FormEncoder = Callable[[list[str]], list[AnyArray]]  # returns arrays with a row for each Unicode-normalized form

MAX_CACHED_FORMS = 1 << 19

_PRINT_MARK_FLAG, _HOST_FLAG = 1, 2

is_print_mark = re.compile(f"[_{NOTE_MARKS}]+").fullmatch  # emphasis or a note mark, which does not interrupt a match


class EncodedText(NamedTuple):
    tokens: Tokens  # without the print marks that touch another token
    packed_tokens: UInt32Array  # (tokens,): as in `TaggedTokens`
    forms: list[str]  # the Unicode-normalized form of each form id
    form_arrays: list[AnyArray]  # those of the FormEncoder, with a row for each form id
    has_host: BoolArray | None  # (tokens,): whether a token has a suffix, as in tape's; None if none has


class FormCache:
    """Runs `encode_forms` once for each surface form. Its arrays only grow, so threads may share it.

    With `is_interpreted`, it does not need Numba.
    """

    def __init__(self, encode_forms: FormEncoder, lang: str | None, is_interpreted: bool) -> None:
        self._encode_forms, self._lang = encode_forms, lang
        self._interner = _DictInterner() if is_interpreted else SliceInterner()
        self._forms: list[str] = []
        self._buffers: list[AnyArray] = []  # the flags of the forms, and the arrays of `encode_forms`
        self._arrays: list[AnyArray] = []  # the filled rows of `_buffers`
        self._lock = Lock()

    def __len__(self) -> int:
        return len(self._forms)

    def encode_text(self, text: bytes) -> EncodedText:
        starts, ends, flags = tokens = tokenize(text)
        with self._lock:
            form_ids = self._interner.assign_ids(np.frombuffer(text, np.uint8), starts, ends)
            if self._interner.distinct_count > len(self._forms) or not self._arrays:
                self._add_forms(str(self._interner.get_lines(len(self._forms)).data, "utf-8").split("\n")[:-1])
            form_flags, *form_arrays = self._arrays
        packed_tokens = np.empty(len(form_ids), np.uint32)
        flag_union = _pack_tokens(form_ids, form_flags, flags, packed_tokens)
        if flag_union & _PRINT_MARK_FLAG:
            is_kept = np.ones(len(form_ids), bool)
            is_kept[_find_attached_marks(tokens, form_flags.take(form_ids))] = False
            tokens = Tokens(starts[is_kept], ends[is_kept], flags[is_kept])
            form_ids, packed_tokens = form_ids[is_kept], packed_tokens[is_kept]
        has_host = form_flags.take(form_ids) == _HOST_FLAG if flag_union & _HOST_FLAG else None
        return EncodedText(tokens, packed_tokens, self._forms, form_arrays, has_host)

    def _add_forms(self, surface_forms: list[str]) -> None:
        forms = list(map(normalize_unicode, surface_forms))
        flags = [
            0 if form.isalpha() else self._get_flags(form, surface_form)
            for form, surface_form in zip(forms, surface_forms, strict=True)
        ]
        new_rows = [np.array(flags, np.uint8), *self._encode_forms(forms)]
        start, stop = len(self._forms), len(self._forms) + len(forms)
        if not self._buffers or stop > len(self._buffers[0]):
            buffers = [np.empty((2 * stop, *rows.shape[1:]), rows.dtype) for rows in new_rows]
            for buffer, rows in zip(buffers, self._arrays, strict=False):
                buffer[: len(rows)] = rows
            self._buffers = buffers
        for buffer, rows in zip(self._buffers, new_rows, strict=True):
            buffer[start:stop] = rows
        self._arrays = [buffer[:stop] for buffer in self._buffers]
        self._forms += forms

    def _get_flags(self, form: str, surface_form: str) -> int:
        if remove_suffix(form, self._lang) != form:
            return _HOST_FLAG
        return _PRINT_MARK_FLAG if is_print_mark(surface_form) else 0


class _DictInterner:
    """The interface of `SliceInterner`, for the interpreter."""

    def __init__(self) -> None:
        self._ids: dict[bytes, int] = {}

    @property
    def distinct_count(self) -> int:
        return len(self._ids)

    def assign_ids(self, text: UInt8Array, starts: Int32Array, ends: Int32Array) -> Int32Array:
        ids, content = self._ids, text.tobytes()
        slices = (content[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True))
        return np.array([ids.setdefault(form, len(ids)) for form in slices], np.int32)

    def get_lines(self, first_id: int) -> UInt8Array:
        return np.frombuffer(b"".join(form + b"\n" for form in islice(self._ids, first_id, None)), np.uint8)


@kernel(interpretable=True, allocates=False)
def _pack_tokens(form_ids: Int32Array, form_flags: UInt8Array, flags: UInt8Array, packed_tokens: UInt32Array) -> int:
    """Fill `packed_tokens`, and return the union of the tokens' `form_flags`, which has shape (forms,)."""
    flag_union = 0
    for token in range(len(form_ids)):
        flag_union |= int(form_flags[np.uint64(form_ids[token])])
        packed_tokens[token] = form_ids[token] << ID_SHIFT | flags[token] & FLAG_MASK
    return flag_union


def _find_attached_marks(tokens: Tokens, form_flags: UInt8Array) -> Int64Array:
    """Return the indices of the print marks that touch another token, but for those whose flags start a paragraph."""
    starts, ends, flags = tokens
    indices = np.flatnonzero(form_flags == _PRINT_MARK_FLAG)
    is_attached = (starts[indices] == ends[indices - 1]) | (ends[indices] == starts.take(indices + 1, mode="clip"))
    return indices.compress(is_attached & (flags[indices] & BOUNDARY_MASK < PARAGRAPH))
