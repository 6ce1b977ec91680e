"""The tokenizer that mining and matching share: a table-driven scanner over UTF-8."""

from typing import NamedTuple

import numpy as np

from idiomine.runtime.array_types import Int32Array, UInt8Array
from idiomine.runtime.jit import kernel
from idiomine.text.addresses import AT_BYTE, COLON_BYTE, PERIOD_BYTE, PLUS_BYTE, find_address_end, find_handle_end
from idiomine.text.characters import (
    APOSTROPHE,
    CLOSER,
    COMMA,
    DIGIT,
    INVISIBLE,
    JOINER,
    LEGACY_RULES_VERSION,
    MARK,
    NEWLINE,
    NOTE,
    PERIOD,
    RULES_VERSION,
    SIGN,
    SPACE,
    TERMINAL,
    UNDERSCORE,
    UPPER,
    get_character_classes,
    normalize_unicode,
)
from idiomine.text.clitics import ELIDED_WORDS
from idiomine.text.scanning import (
    CASE_BIT,
    LOWER_A_BYTE,
    LOWER_Z_BYTE,
    create_letter_mask,
    is_letter_in_mask,
    pack_word,
    pack_words,
    read_byte,
    read_character,
)

# A token's flags: bits 0-1 are the boundary before it, bit 2 is set if a space precedes it, bits 3-4 are its kind.
SENTENCE, PARAGRAPH, DOCUMENT = 1, 2, 3
BOUNDARY_MASK = 3
SPACE_BEFORE_FLAG = 4
KIND_SHIFT = 3
WORD, SYMBOL, PUNCTUATION, URL = range(4)  # URL is also the kind of an e-mail address or a handle

# A packed token is its surface form's id, followed by the space bit and the two boundary bits.
ID_SHIFT = KIND_SHIFT
FLAG_MASK = (1 << ID_SHIFT) - 1

_VOWEL_MASK = create_letter_mask("aeiouy")
_ELISION_MASK = create_letter_mask("aeiouyh")  # the letters that can follow an elided word
_ELIDED_WORD_KEYS = pack_words(ELIDED_WORDS)
_UNIT_KEYS = pack_words("mm cm dm km ft yd mi mc")  # a superscript after one of these is an exponent
_SPACE_BYTE, _QUOTE_BYTE, _UPPER_I_BYTE = b' "I'
_THREE_BYTE_LEAD, _DAGGER_SECOND_BYTE, _ = "†".encode()
_HEBREW_LEAD_BYTE = 0xD7
_HEBREW_PREFIX_BYTES = tuple(letter.encode()[1] for letter in "בהוכלמש")


class Tokens(NamedTuple):
    """Parallel arrays of shape (token_count,). `starts` and `ends` are byte offsets."""

    starts: Int32Array
    ends: Int32Array
    flags: UInt8Array


def tokenize(text: bytes, version: int = RULES_VERSION) -> Tokens:
    """Tokenize valid UTF-8 of less than 2 GB. Each line is a paragraph, and a blank line ends a document."""
    # Allocated here because NumPy requests huge pages and Numba does not. Pages that are never written cost no memory.
    starts, ends, flags = np.empty(len(text), np.int32), np.empty(len(text), np.int32), np.empty(len(text), np.uint8)
    classes, is_legacy = get_character_classes(version), version == LEGACY_RULES_VERSION
    token_count = _scan_tokens(np.frombuffer(text, np.uint8), classes, is_legacy, starts, ends, flags)
    return Tokens(starts[:token_count], ends[:token_count], flags[:token_count])


def split_tokens(phrase: str, version: int = RULES_VERSION) -> list[tuple[str, int]]:
    """Return the Unicode-normalized tokens of `phrase`, each with its kind."""
    text = phrase.encode(errors="replace")
    tokens = zip(*(column.tolist() for column in tokenize(text, version)), strict=True)
    return [(normalize_unicode(text[start:end].decode()), flags >> KIND_SHIFT) for start, end, flags in tokens]


def split_words(phrase: str) -> list[str]:
    return [word for word, _ in split_tokens(phrase)]


@kernel(interpretable=True, allocates=False)
def _scan_tokens(
    text: UInt8Array, classes: UInt8Array, is_legacy: bool, starts: Int32Array, ends: Int32Array, flags: UInt8Array
) -> int:
    """Fill `starts`, `ends` and `flags`, each of shape (len(text),), and return the token count."""
    token_count, position, newline_count, address_scan_end = 0, 0, 2, 0
    has_space_before, is_after_sentence_end, is_after_abbreviation = False, False, False
    is_after_word = False
    while position < len(text):
        # Fast path for the most frequent tokens: ASCII letters between two spaces, inside a sentence.
        while has_space_before and not (newline_count or is_after_sentence_end):
            end = _skip_ascii_letters(text, position)
            if end == position or read_byte(text, end) != _SPACE_BYTE:
                break
            index = np.uint64(token_count)
            starts[index], ends[index], flags[index] = position, end, SPACE_BEFORE_FLAG
            token_count, position, is_after_abbreviation = token_count + 1, end + 1, False
        character_class, end = read_character(text, position, classes)
        if character_class >= SPACE or character_class == INVISIBLE:  # also the end of the text
            has_space_before |= character_class != INVISIBLE
            newline_count += character_class == NEWLINE
            position = end
            continue
        if character_class <= DIGIT:
            kind, end = WORD, _find_word_end(text, position, classes)
            next_byte = read_byte(text, end)
            if next_byte > _SPACE_BYTE and read_byte(text, end + 1) > _SPACE_BYTE and not is_legacy:
                if next_byte == _QUOTE_BYTE:
                    end = _find_hebrew_acronym_end(text, position, end, classes)
                elif next_byte in (PERIOD_BYTE, COLON_BYTE, AT_BYTE, PLUS_BYTE) and end >= address_scan_end:
                    address_end, address_scan_end = find_address_end(text, position, end, classes)
                    if address_end:
                        kind, end = URL, address_end
        else:
            kind = SYMBOL if character_class == SIGN else PUNCTUATION
            end = _find_symbol_end(text, end, character_class, classes)
            if text[position] == AT_BYTE and not is_legacy:
                is_inside_word = is_after_word and not (has_space_before or newline_count > 0)
                handle_end = end if is_inside_word else find_handle_end(text, end, classes)
                if handle_end > end:
                    kind, end = URL, handle_end
        if kind == URL and read_character(text, end, classes)[0] == APOSTROPHE:
            end = _find_possessive_end(text, end, classes)
        boundary = 0
        if newline_count:
            boundary = PARAGRAPH if newline_count == 1 else DOCUMENT
        elif is_after_sentence_end and (has_space_before or kind != PUNCTUATION):
            boundary = SENTENCE
        starts[token_count], ends[token_count] = position, end
        flags[token_count] = boundary | (SPACE_BEFORE_FLAG if has_space_before else 0) | kind << KIND_SHIFT
        token_count += 1
        if character_class == TERMINAL or (character_class == PERIOD and not is_after_abbreviation):
            is_after_sentence_end = True
        elif boundary or character_class not in (CLOSER, JOINER, APOSTROPHE, UNDERSCORE, NOTE):
            is_after_sentence_end = False
        is_after_abbreviation = (
            character_class == UPPER
            and end < len(text)
            and text[end] == PERIOD_BYTE
            and _is_abbreviation(text, position, end)
        )
        position, newline_count, has_space_before, is_after_word = end, 0, False, kind == WORD
    return token_count


@kernel(interpretable=True, inline="llvm")
def _skip_ascii_letters(text: UInt8Array, position: int) -> int:
    while position < len(text) and LOWER_A_BYTE <= text[np.uint64(position)] | CASE_BIT <= LOWER_Z_BYTE:
        position += 1
    return position


@kernel(interpretable=True, inline="llvm")
def _find_word_end(text: UInt8Array, start: int, classes: UInt8Array) -> int:
    """A word may contain an apostrophe or hyphen (don't), a period or comma in a number (3.5), or initials (U.S.).

    An elided word ends after its apostrophe. Underscores belong to a word only between two of its characters.
    """
    previous_class: int | np.int64 = SPACE
    position, letter_count, has_initials = start, 0, False
    while True:
        ascii_start, position = position, _skip_ascii_letters(text, position)
        if position > ascii_start:
            previous_class, letter_count = UPPER, letter_count + position - ascii_start
        character_class, next_position = read_character(text, position, classes)
        if character_class <= INVISIBLE:
            position = next_position
            if character_class != MARK and character_class != INVISIBLE:
                previous_class = character_class
                letter_count += 1
            continue
        if character_class > COMMA:
            if character_class == NOTE and _is_exponent(text, start, position, previous_class):
                position = next_position
                continue
            return position
        if character_class == UNDERSCORE:
            next_position = _find_symbol_end(text, next_position, UNDERSCORE, classes)
        next_class, next_end = read_character(text, next_position, classes)
        is_initial = character_class == PERIOD and letter_count == 1 and previous_class <= UPPER
        if character_class < PERIOD and next_class <= DIGIT:
            if character_class == APOSTROPHE and _is_elided(text, start, position, next_position, next_class):
                return next_position
            letter_count = 2
        elif character_class >= PERIOD and previous_class == DIGIT and next_class == DIGIT:
            pass
        elif is_initial and next_class <= UPPER and read_character(text, next_end, classes)[0] == PERIOD:
            letter_count, has_initials = 0, True
        else:
            return next_position if is_initial and has_initials else position
        position = next_position


@kernel(interpretable=True, allocates=False)
def _find_possessive_end(text: UInt8Array, apostrophe_position: int, classes: UInt8Array) -> int:
    """Extend an address over 's, so that the s is not a word. A separate kernel keeps the scanner's loop small."""
    return _find_word_end(text, apostrophe_position, classes)


@kernel(interpretable=True, allocates=False)
def _is_elided(text: UInt8Array, start: int, end: int, next_start: int, next_class: int) -> bool:
    """Whether `text[start:end]` is an elided word. Before a consonant it is not: all's, c'mon."""
    can_follow = next_class == DIGIT or text[next_start] >= 0x80 or is_letter_in_mask(text[next_start], _ELISION_MASK)
    return bool(can_follow and pack_word(text, start, end) in _ELIDED_WORD_KEYS)


@kernel(interpretable=True, allocates=False)
def _is_exponent(text: UInt8Array, start: int, end: int, previous_class: int) -> bool:
    """Whether the note mark at `end` is a superscript after a number, a variable or a unit: 10³, x², km²."""
    if text[end] == _THREE_BYTE_LEAD and text[end + 1] == _DAGGER_SECOND_BYTE:
        return False
    is_variable = end - start == 1 and not is_letter_in_mask(text[start], _VOWEL_MASK)
    return bool(previous_class == DIGIT or is_variable or pack_word(text, start, end) in _UNIT_KEYS)


@kernel(interpretable=True, allocates=False)
def _find_hebrew_acronym_end(text: UInt8Array, start: int, quote_position: int, classes: UInt8Array) -> int:
    """Extend a word over a quotation mark that stands for gershayim. After only prefix letters it opens a quotation."""
    if text[start] != _HEBREW_LEAD_BYTE or text[quote_position + 1] != _HEBREW_LEAD_BYTE:
        return quote_position
    end = _find_word_end(text, quote_position + 1, classes)
    has_only_prefixes = True
    for index in range(start + 1, quote_position, 2):
        has_only_prefixes &= np.int64(text[index]) in _HEBREW_PREFIX_BYTES
    has_one_final_letter = end == quote_position + 3
    return end if end > quote_position + 1 and (has_one_final_letter or not has_only_prefixes) else quote_position


@kernel(interpretable=True, inline="llvm")
def _find_symbol_end(text: UInt8Array, end: int, symbol_class: int, classes: UInt8Array) -> int:
    """A symbol includes its combining marks and variation selectors. Underscores and note marks form runs."""
    while True:
        character_class, next_position = read_character(text, end, classes)
        if character_class != MARK and not (character_class == symbol_class and symbol_class in (UNDERSCORE, NOTE)):
            return end
        end = next_position


@kernel(interpretable=True, inline="llvm")
def _is_abbreviation(text: UInt8Array, start: int, end: int) -> bool:
    """Whether a capitalized word is an initial or a short title without vowels (J, Mr, Mrs, St)."""
    if end - start > 3 or (end - start == 1 and text[start] == _UPPER_I_BYTE):  # a lone I is a pronoun or numeral
        return False
    for index in range(start, end):
        if index > start and not LOWER_A_BYTE <= text[index] <= LOWER_Z_BYTE:
            return False
        if end - start > 1 and is_letter_in_mask(text[index], _VOWEL_MASK):
            return False
    return True
