"""The role of each HTML element, from its tag and its attributes."""

import re
from collections.abc import Mapping, Sequence

from idiomine.readers.documents.paragraphs import Role

HEADING_LEVELS = {f"h{level}": level for level in range(1, 7)}

_BLOCK_TAGS = """address article aside blockquote body button caption center dd details dialog dir div dl dt fieldset
    figcaption figure footer form header hgroup hr html legend li main menu ol option p search section summary table td
    th tr ul"""
_SKIPPED_TAGS = """audio canvas datalist del head iframe math nav noembed noframes noscript rp rt rtc script select
    style svg template textarea title video"""
_ROLES = {
    **dict.fromkeys(_BLOCK_TAGS.split(), Role.BLOCK),
    **dict.fromkeys(_SKIPPED_TAGS.split(), Role.SKIPPED),
    **dict.fromkeys(HEADING_LEVELS, Role.HEADING),
    **dict.fromkeys(["pre", "listing", "plaintext", "xmp"], Role.PREFORMATTED),
    "sup": Role.SUPERSCRIPT,
}
# Values of class, role and epub:type, in lowercase and without the prefix "doc-".
_MARKER_NAMES = """backlink fnanchor footnote-back footnote-backref footnote-ref footnoteref headerlink mw-cite-backlink
    mw-editsection noteref pagebreak pagenum sdendnoteanc sdendnotesym sdfootnoteanc sdfootnotesym"""
_MARKER_TYPES = frozenset(_MARKER_NAMES.split())
_NAVIGATION_TYPES = frozenset(["toc", "table-of-contents", "navigation", "landmarks", "page-list"])
_NOTE_TYPES = frozenset(["footnote", "endnote", "rearnote", "sidenote", "marginnote"])
_CODE_TYPE = re.compile(r"\b(?:sourceCode|programlisting|highlight|code|lang(?:uage)?-)")
_DISPLAY_STYLE = re.compile(r"(?i)(?<![\w-])display\s*:\s*(none|block)")


def classify_element(tag: str, attributes: Mapping[str, str | None], ancestor_tags: Sequence[str]) -> Role:
    role = _ROLES.get(tag, Role.INLINE)
    if tag == "code" and ancestor_tags[-1:] == ["pre"]:
        return Role.SKIPPED
    if not attributes or role is Role.SKIPPED or tag in ("html", "body"):
        return role
    if "hidden" in attributes and attributes["hidden"] != "until-found":
        return Role.SKIPPED
    if (style := attributes.get("style")) and (display := _DISPLAY_STYLE.search(style)):
        if display[1].lower() == "none":
            return Role.SKIPPED
        is_drop_cap = "float" in style and "width" not in style
        role = Role.BLOCK if role is Role.INLINE and not is_drop_cap else role
    class_names = attributes.get("class") or ""
    types = f"{class_names} {attributes.get('role') or ''} {attributes.get('epub:type') or ''}"
    type_names = types.lower().replace("doc-", "").split()
    if role is Role.PREFORMATTED:
        return Role.SKIPPED if _CODE_TYPE.search(class_names) else role
    if role is Role.BLOCK:
        if attributes.get("title") in ("header", "footer"):  # as LibreOffice exports them
            return Role.SKIPPED
        if not _NAVIGATION_TYPES.isdisjoint([*type_names, (attributes.get("id") or "").lower()]):
            return Role.SKIPPED
    elif role is not Role.HEADING and not _MARKER_TYPES.isdisjoint(type_names):
        return Role.SKIPPED
    if tag in ("span", "aside", "small") and not _NOTE_TYPES.isdisjoint(type_names):
        return Role.NOTE
    return Role.INTERNAL_LINK if tag == "a" and "#" in (attributes.get("href") or "") else role
