"""Language codes as users write them."""

import re

from idiomine.errors import ParameterError

_CODE_PATTERN = re.compile(r"([a-z]{2,3})([-_][a-z0-9_.-]+)?")


def normalize_language_code(lang: str) -> str:
    """Return the primary subtag: "EN", "en-GB" and "en_US" all give "en". Any other string is only lowercased."""
    lang = lang.strip().lower()
    return match[1] if (match := _CODE_PATTERN.fullmatch(lang)) else lang


def parse_language_code(lang: str) -> str:
    """Validate the parameter `lang`, and return its primary subtag."""
    if not isinstance(lang, str) or not _CODE_PATTERN.fullmatch(normalize_language_code(lang)):
        raise ParameterError("lang", "a language code of two or three letters, such as en or de", lang)
    return normalize_language_code(lang)
