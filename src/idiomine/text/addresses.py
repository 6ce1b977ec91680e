"""Kernels that find the end of a URL, an e-mail address or a handle."""

from idiomine.runtime.array_types import UInt8Array
from idiomine.runtime.jit import kernel
from idiomine.text.characters import DIGIT, INVISIBLE, SIGN, SPACE, UNDERSCORE, UPPER
from idiomine.text.scanning import LOWER_A_BYTE, LOWER_Z_BYTE, pack_word, pack_words, read_byte, read_character

AT_BYTE, PERIOD_BYTE, COLON_BYTE, PLUS_BYTE = b"@.:+"

_SLASH_BYTE, _HYPHEN_BYTE, _OPENING_BYTE, _CLOSING_BYTE, _QUESTION_BYTE = b"/-()?"
_URL_DELIMITERS = tuple(b'"<>[]{}|`')
_HOST_DELIMITERS = tuple(b",;!'(*")  # these are valid only in a path or a query
_MAX_SCHEME_LENGTH = 5  # https
_WWW_KEY = pack_words("www")[0]
# Without a scheme or a path, a host needs one of these. Domains that are also English words (in, it, to) are omitted.
_TOP_LEVEL_DOMAINS = pack_words(
    "com org net edu gov mil int info biz io ai app dev tv ly co uk de fr nl cz ch eu au ca br jp cn pl pt ru nz za"
)


@kernel(interpretable=True, allocates=False)
def find_address_end(text: UInt8Array, start: int, word_end: int, classes: UInt8Array) -> tuple[int, int]:
    """Return the end of the address that starts with the word `text[start:word_end]`, or 0, and the end of the scan.

    If the result is 0, no later word before the end of the scan starts an address either.
    """
    if text[word_end] == COLON_BYTE:
        has_slashes = read_byte(text, word_end + 1) == _SLASH_BYTE and read_byte(text, word_end + 2) == _SLASH_BYTE
        if has_slashes and word_end - start <= _MAX_SCHEME_LENGTH:
            return _find_url_end(text, word_end + 3, classes), word_end
        return 0, word_end
    if text[word_end] == PERIOD_BYTE and pack_word(text, start, word_end) == _WWW_KEY:
        return _find_url_end(text, word_end, classes), word_end
    position, address_end, has_at_sign = word_end, 0, False
    while read_byte(text, position) in (PERIOD_BYTE, AT_BYTE, PLUS_BYTE):
        label_start = position + 1
        label_end = _find_label_end(text, label_start, classes)
        if label_end == label_start:
            break
        has_at_sign |= text[position] == AT_BYTE
        # A capital after a period starts a sentence (end.Next), unless the first word is in capitals too.
        is_domain = text[position] == PERIOD_BYTE and (
            _is_lowercase(text, label_start, label_end)
            or (not _is_lowercase(text, word_end - 1, word_end) and not _is_lowercase(text, label_end - 1, label_end))
        )
        if is_domain and has_at_sign:
            address_end = label_end
        elif is_domain:
            is_known = pack_word(text, label_start, label_end) in _TOP_LEVEL_DOMAINS
            has_path = read_byte(text, label_end) == _SLASH_BYTE and label_end - label_start > 1
            if has_path and (is_known or _is_lowercase(text, label_start, label_end)):
                return _find_url_end(text, label_end, classes), label_end
            if is_known:
                address_end = label_end
                if read_byte(text, label_end) in (COLON_BYTE, _QUESTION_BYTE) and _has_port_or_query(text, label_end):
                    return _find_url_end(text, label_end, classes), label_end
        position = label_end
    return address_end, position


@kernel(interpretable=True, allocates=False)
def find_handle_end(text: UInt8Array, name_start: int, classes: UInt8Array) -> int:
    """Return the end of the name after an @, with any lowercase domain (@ann@example.social), or `name_start`."""
    end = _find_label_end(text, name_start, classes)
    while end > name_start and read_byte(text, end) in (PERIOD_BYTE, AT_BYTE) and _is_lowercase(text, end + 1, end + 2):
        end = _find_label_end(text, end + 1, classes)
    return end


@kernel(interpretable=True, allocates=False)
def _find_label_end(text: UInt8Array, position: int, classes: UInt8Array) -> int:
    """A label has letters of spaced scripts, digits and underscores, and single hyphens between them."""
    end = position
    while True:
        character_class, next_position = read_character(text, position, classes)
        if character_class <= UPPER or character_class in (DIGIT, UNDERSCORE):
            end = next_position
        elif read_byte(text, position) != _HYPHEN_BYTE or position > end:
            return end
        position = next_position


@kernel(interpretable=True, allocates=False)
def _find_url_end(text: UInt8Array, position: int, classes: UInt8Array) -> int:
    """A URL extends to a space, a delimiter or an unmatched closing parenthesis, excluding trailing punctuation."""
    end, depth, is_in_host = position, 0, True
    while True:
        character_class, next_position = read_character(text, position, classes)
        byte = read_byte(text, position)
        is_in_host = is_in_host and byte not in (_SLASH_BYTE, _QUESTION_BYTE)
        depth += int(byte == _OPENING_BYTE) - int(byte == _CLOSING_BYTE)
        if character_class >= SPACE or (byte >= 0x80 and character_class > INVISIBLE) or depth < 0:
            return end
        if byte in _URL_DELIMITERS or (is_in_host and byte in _HOST_DELIMITERS):
            return end
        if character_class <= DIGIT or character_class == SIGN or byte in (_SLASH_BYTE, _CLOSING_BYTE):
            end = next_position
        position = next_position


@kernel(interpretable=True, allocates=False)
def _has_port_or_query(text: UInt8Array, separator_position: int) -> bool:
    """Whether a digit follows the colon, or a lowercase letter follows the question mark."""
    if text[separator_position] == COLON_BYTE:
        return bool(0x30 <= read_byte(text, separator_position + 1) <= 0x39)
    return _is_lowercase(text, separator_position + 1, separator_position + 2)


@kernel(interpretable=True, allocates=False)
def _is_lowercase(text: UInt8Array, start: int, end: int) -> bool:
    """Whether `text[start:end]` has only lowercase ASCII letters."""
    while start < end and LOWER_A_BYTE <= read_byte(text, start) <= LOWER_Z_BYTE:
        start += 1
    return start == end
