"""Conversion of MediaWiki markup to plain paragraphs.

The rules run in Polars, on a batch of pages: its regular expressions do not backtrack, and they release the GIL.
"""

import html
from collections.abc import Iterable, Sequence

import polars as pl

from idiomine.readers.blocks import OMISSION_MARKER
from idiomine.readers.wikipedia.apostrophes import strip_emphasis

MAX_NESTING_DEPTH = 100  # of templates or tables; MediaWiki's limit on expansion depth

# XML cannot contain control characters, so they can serve as sentinels.
_OPEN, _CLOSE, _GAP, _HEADING, _ITEM, _COMMENT = "\x01", "\x02", "\x03", "\x04", "\x05", "\x06"
_LEVELS_PER_PASS = 4

_NON_PROSE_TAGS = (
    "nowiki|math|chem|ce|pre|source|syntaxhighlight|gallery|imagemap|timeline|score|hiero|graph|mapframe|maplink"
    "|templatedata|inputbox|categorytree|includeonly|indicator|references|script|style"
)
_BLOCK_TAGS = "blockquote|caption|center|d[dlt]|div|h[1-6r]|li|[ou]l|p|poem|t[dhr]"
_INLINE_TAGS = (
    "abbr|b|bd[io]|big|cite|code|data|del|dfn|em|font|i|ins|kbd|mark|noinclude|nowiki|onlyinclude|q|s|samp|section"
    "|small|span|strike|strong|su[bp]|time|tt|u|var|wbr"
)
_FOOTNOTE_TEMPLATES = "sfn[a-z]*|efn(?:-[a-z]+)?|refn|r|rp|cn|fact|citation needed|clarify|when|who|by whom|anchor"
_MEDIA_SUFFIXES = "jpe?g|png|svg|gif|tiff?|webp|webm|og[agv]|pdf|djvu|midi?|wav|mp3|flac|xcf|stl"
_ATTRIBUTES = r"(?:[\s/][^<>]*)?>"
_ARGUMENT = rf"[^{_OPEN}{_CLOSE}|=]*"
_TEMPLATE_TAIL = rf"(?:\|[^{_OPEN}{_CLOSE}]*)?{_CLOSE}"
_LINK_TEXT = r"(?:[^\[\]]|\[[^\[\]]*\]|\[\[(?:[^\[\]]|\[\[?[^\[\]]*\]\]?)*\]\])*"
_VARIANT = r"\s*(?:ban|crh|gan|iu|ike|kk|ku|mni|sh|shi|sr|tg|tly|uz|wuu|zgh|zh)(?:-[a-zA-Z]+)*\s*"  # a script or region
_TEMPLATE_LINE = rf"\n[ \t]*{_GAP}[ \t{_GAP}]*"
_NON_TABLE_LINE = rf"\n[ \t]*(?:[^ \t\n|!{_OPEN}{_CLOSE}][^\n{_OPEN}{_CLOSE}]*)?"
_SENTENCE_TAIL = rf"[.!?;।][\"”») {_GAP}]*"

type Rules = Iterable[tuple[str, str]]  # patterns and their replacements

_PREPROCESSING_RULES: Rules = (
    (r"(?s)<!--.*?(?:-->|\z)", _COMMENT),
    (rf"(?:(?:\n{_COMMENT}|\n +{_COMMENT})[ {_COMMENT}]*)+\n", "\n"),  # a line of comments is not a blank line
    (_COMMENT, ""),
    (r"(?i)<nowiki>([^<>\[\]{}|=*#\n]*)</nowiki>", "$1"),
    # A footnote is not part of its sentence, so the words around it stay adjacent.
    (r"(?i)<ref(?:\s[^<>]*)?/\s*>", ""),
    (rf"(?is)<ref{_ATTRIBUTES}.*?</ref\s*>", ""),
    (rf"(?i)<(?:{_NON_PROSE_TAGS})(?:\s[^<>]*)?/>", "<wbr>"),
)
_TEMPLATE_RULES: Rules = (
    (rf"{_OPEN}(?i-u:{_FOOTNOTE_TEMPLATES}) *{_TEMPLATE_TAIL}", ""),
    (rf"{_OPEN}(?:[Cc]onvert|cvt)\|([0-9.,]+)\|([ck]?m|mm|mi|ft|kg|lb|ha|acres?){_TEMPLATE_TAIL}", "$1 $2"),
    (rf"{_OPEN}(?:[Nn]owrap|[Nn]obr|[Ss]mall|[Ll]ang\|[a-zA-Z-]+)\|({_ARGUMENT}){_CLOSE}", "$1"),
    (rf"{_OPEN}(nbsp|ndash|mdash){_CLOSE}", "&$1;"),
    (rf"{_OPEN}'(s?){_CLOSE}", "&#39;$1"),
)
# Prose between two templates, of which the second is followed by a row: they close one table and open another.
_TEXT_BETWEEN_TABLES = (
    rf"{_TEMPLATE_LINE}((?:{_NON_TABLE_LINE})*{_NON_TABLE_LINE}(?:{_SENTENCE_TAIL}|== *)(?:{_NON_TABLE_LINE})*)"
    rf"{_TEMPLATE_LINE}\n\s*([|!{_CLOSE}])"
)
_LANGUAGE_CONVERSION_RULES: Rules = (
    (r"-\{\s*(?:[A-Z]\s*;\s*)*[-DHNT]\s*(?:;\s*[A-Z]\s*)*\|[^{}]*\}-", ""),  # these flags display no text
    (rf"-\{{(?:\s*[A-Z]\s*|{_VARIANT}(?:;{_VARIANT})*;?)?\|", "-{"),
    (rf"-\{{([^{{}}:]*?)=>{_VARIANT}:[^{{}}]*\}}-", "$1"),
    (rf"-\{{{_VARIANT}:\s*([^{{}}]*?)\s*(?:;{_VARIANT}:[^{{}}]*|;\s*)?\}}-", "$1"),  # the first variant
    (r"-\{([^{}]*)\}-", "$1"),
)
_INLINE_RULES: Rules = (
    (r"\[\[:", "[["),
    (r"\[\[[^\[\]|\n]*\|", "[["),
    (r"\[\[([^\[\]]*)\]\]", "$1"),
    (r"<sup>[^a-zA-Z<]*</sup>", _GAP),  # an exponent must not join its base
    (rf"</?(?i-u:{_INLINE_TAGS}){_ATTRIBUTES}", ""),
    (rf"</?(?i-u:{_BLOCK_TAGS}){_ATTRIBUTES}", "\n\n"),
    (rf"</?[a-zA-Z][a-zA-Z0-9]*{_ATTRIBUTES}", _GAP),
    (r"__[\p{Lu}_]+__", ""),
)
_LINE_RULES: Rules = (
    (rf"(?m)\n=+([^\n]*[^=\n])=+[ \t{_GAP}]*$", f"\n\n{_HEADING}$1\n"),
    # Two rules without capture groups are several times faster than one with them.
    (r"\n[:; ]*[*#][*#:; ]*", f"\n\n{_ITEM}"),
    (rf"{_ITEM}[^\n]*", "$0\n"),
    (r"\n[:;]+([^\n]*)", "\n\n$1\n"),
    (rf"(?m)\n(?:[ \t{_GAP}]*(?:[|!][^\n]*|-{{4,}})|[ \t{_GAP}]+$)", "\n"),  # a table that a template opened
)
_CLEANUP_RULES: Rules = (
    (r"[\t\n\r\u00a0\u2009\u202f]", " "),
    (rf"\([ ,;:{_GAP}]*\)", _GAP),
    (rf"{_GAP}[ ,;{_GAP}]*{_GAP}", _GAP),
    (rf"([a-z0-9)]{{3}}[.!?]\"?) *{_GAP}", "$1 "),  # no marker is needed after a sentence end
    (rf"{_GAP}\}}?", f" {_GAP} "),  # the third brace of {{{parameter}}}
    (r"  +", " "),
    (rf"{_GAP} ([,.;:)])", f"{_GAP}$1"),
)
_MALFORMED_MARKUP = rf"[{_OPEN}{_CLOSE}]|\[\[|\]\]|\{{\||\|\}}|\|\||</|<ref|==|\| *[a-z_]+ *=|(?:style|class|align)=\""
_SENTENCE_END = rf"{_SENTENCE_TAIL}$"
_REPAIR_RULES: Rules = (
    (r"\| *[a-z_]+ *=[^\n]*", _GAP),  # a template's arguments
    (rf"[^\s{_HEADING}{_ITEM}]*(?:{_MALFORMED_MARKUP})\S*", _GAP),
)
_RUNNING_TEXT = r"(?: [\p{Ll}\p{Lo}][^ ]*){5}"  # five consecutive lowercase words


def strip_markup(pages: Sequence[str], hidden_namespaces: Iterable[str] = ()) -> list[str | None]:
    """Return each page's prose, one paragraph per line, or None if it is nested deeper than MAX_NESTING_DEPTH.

    `hidden_namespaces` are the wiki's local names for files and categories, whose links are not part of the text.
    """
    text = _apply_rules("\n" + pl.Series(pages, dtype=pl.String), _PREPROCESSING_RULES)
    closing_tags = text.str.extract_all(rf"</(?i-u:{_NON_PROSE_TAGS})\s*>").explode().drop_nulls().str.to_lowercase()
    closed_tag_names = {closing_tag[2:-1].strip() for closing_tag in closing_tags.unique()}
    tags = [tag for tag in _NON_PROSE_TAGS.split("|") if tag in closed_tag_names]
    text = _apply_rules(text, ((rf"(?is)<{tag}{_ATTRIBUTES}.*?</{tag}\s*>", _GAP) for tag in tags))

    text = _apply_rules(text.str.replace_many(["{{", "}}"], [_OPEN, _CLOSE]), _TEMPLATE_RULES)
    text = _remove_nested_spans(text, _GAP)
    text = _apply_rules(
        text,
        (
            (rf"{_OPEN}[^\n|]*\|[^\n]*=[^\n]*", _OPEN),  # the arguments of an unclosed template
            (rf"[{_OPEN}{_CLOSE}]", "[["),  # unpaired: handled below as malformed markup
            (rf"(?m)^[ \t:{_GAP}]*\{{\|", _OPEN),
            (r"(?m)^[ \t]*\|\}", _CLOSE),
            (rf"<(?i-u:table){_ATTRIBUTES}", _OPEN),
            (r"</(?i-u:table)\s*>", _CLOSE),
        ),
    )
    row_after_template = rf"{_GAP}[ \t]*\n\s*[|!{_CLOSE}]"
    text = _apply_rules_where(text, row_after_template, [(_TEXT_BETWEEN_TABLES, f"\n{_CLOSE}$1\n{_OPEN}\n$2")])
    text = _remove_nested_spans(text, "\n\n")
    # An unpaired delimiter belongs to a table that a template opens or closes. _LINE_RULES remove its rows.
    text = _apply_rules(text, [(rf"{_OPEN}[^\n]*|{_CLOSE}", "\n\n"), *_build_link_rules(hidden_namespaces)])
    text = _apply_rules(text, _INLINE_RULES)
    text = _apply_rules_where(text, r"-\{", [*_LANGUAGE_CONVERSION_RULES] * _LEVELS_PER_PASS)
    text = _apply_rules(text, _LINE_RULES)
    prose_by_page = dict(_extract_paragraphs(text).iter_rows())
    return [None if is_too_deep else prose_by_page.get(page, "") for page, is_too_deep in enumerate(text.is_null())]


def _apply_rules(text: pl.Series, rules: Rules) -> pl.Series:
    for pattern, replacement in rules:
        text = text.str.replace_all(pattern, replacement)
    return text


def _apply_rules_where(text: pl.Series, pattern: str, rules: Rules) -> pl.Series:
    """Apply `rules`, which are slow or rarely needed, to the items that contain `pattern`."""
    indices = text.str.contains(pattern).arg_true()
    return text.scatter(indices, _apply_rules(text.gather(indices), rules)) if len(indices) else text


def _remove_nested_spans(text: pl.Series, replacement: str) -> pl.Series:
    """Remove everything between paired sentinels, innermost first. Pages that are nested too deeply become null."""
    non_sentinel = f"[^{_OPEN}{_CLOSE}]"
    span_pattern = f"{_OPEN}{non_sentinel}*{_CLOSE}"
    for _ in range(_LEVELS_PER_PASS - 1):
        span_pattern = f"{_OPEN}(?:{non_sentinel}|{span_pattern})*{_CLOSE}"
    text = text.str.replace_all(span_pattern, replacement)
    for _ in range(MAX_NESTING_DEPTH // _LEVELS_PER_PASS - 1):
        if not len(pending_indices := text.str.contains(span_pattern).arg_true()):
            return text
        text = text.scatter(pending_indices, text.gather(pending_indices).str.replace_all(span_pattern, replacement))
    return text.set(text.str.contains(span_pattern).fill_null(False), None)


def _build_link_rules(namespaces: Iterable[str]) -> Rules:
    names = "|".join(map(pl.escape_regex, ("File", "Image", "Category", *sorted(namespaces))))
    return (
        (r"\[(?:https?:|ftp:)?//[^\s\[\]]+ *\]", _GAP),
        (r"\[(?:https?:|ftp:)?//[^\s\[\]]+ +((?:[^\[\]\n]|\[\[[^\[\]\n]*\]\])*)\]", "$1"),
        (rf"\[\[ *(?i:{names}) *:{_LINK_TEXT}\]\]", _GAP),
        # Namespaces have aliases that no dump lists, so files and categories are also matched by pattern.
        (rf"\[\[[^\[\]|:\n]+:[^\[\]|\n]+\.(?i-u:{_MEDIA_SUFFIXES})\s*(?:\|{_LINK_TEXT})?\]\]", _GAP),
        (r"\[\[[^\[\]|:\n 0-9]+:[^\[\]|\n ][^\[\]|\n]*\]\]", _GAP),
        (r"(?m)^\[\[[^\[\]|:\n ]+:[^\[\]\n]*\]\] *$", _GAP),
    )


def _extract_paragraphs(text: pl.Series) -> pl.DataFrame:
    """Return page indices and their prose, without lists of names, headings of empty sections or malformed markup."""
    paragraph = pl.col("text")
    rows = pl.DataFrame({"text": text.str.split("\n\n")}).with_row_index("page").explode("text")
    rows = rows.filter(rows["text"] != "")
    paragraphs = _decode_entities(_repair_paragraphs(strip_emphasis(rows["text"])))
    rows = rows.with_columns(_apply_rules(paragraphs, _CLEANUP_RULES).str.strip_chars())
    rows = rows.filter(rows["text"].str.contains(r"\p{L}"))
    is_item = rows["text"].str.starts_with(_ITEM)
    sentence_items = rows["text"].set(~(is_item & rows["text"].str.contains(_SENTENCE_END)), "")
    rows = rows.filter(~is_item | sentence_items.str.contains(_RUNNING_TEXT))
    is_heading = paragraph.str.starts_with(_HEADING)
    rows = rows.filter(~is_heading | (~is_heading.shift(-1) & (pl.col("page") == pl.col("page").shift(-1))))
    final_text = paragraph.str.replace_many([_HEADING, _ITEM, _GAP], ["", "", OMISSION_MARKER]).str.strip_chars()
    return rows.with_columns(final_text).group_by("page").agg(paragraph).with_columns(paragraph.list.join("\n"))


def _repair_paragraphs(paragraphs: pl.Series) -> pl.Series:
    """Replace each word that has malformed markup with a gap. If what remains is not prose, empty the paragraph."""
    if not len(indices := paragraphs.str.contains(_MALFORMED_MARKUP).arg_true()):
        return paragraphs
    repaired = _apply_rules(paragraphs.gather(indices), _REPAIR_RULES)
    is_prose = repaired.str.contains(rf"{_RUNNING_TEXT}|{_SENTENCE_TAIL}\s*$")
    return paragraphs.scatter(indices, repaired.set(~is_prose, ""))


def _decode_entities(text: pl.Series) -> pl.Series:
    entities = text.str.extract_all("&#?[a-zA-Z0-9]{1,31};").explode().drop_nulls().unique().to_list()
    return text.str.replace_many(entities, list(map(html.unescape, entities))) if entities else text
