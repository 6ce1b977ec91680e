"""Escaping of users' text for HTML."""

import html

from idiomine.io.terminal import escape_control_characters


def escape_text(text: str | bytes) -> str:
    """Return `text` as the content of an element or of a quoted attribute."""
    decoded = text.decode() if isinstance(text, bytes) else text
    if not decoded.isprintable():
        decoded = escape_control_characters(decoded.replace("\f", " ").replace("\v", " ").replace("\r", " "))
    return html.escape(decoded)
