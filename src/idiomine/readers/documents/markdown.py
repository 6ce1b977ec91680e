"""The reader for Markdown: CommonMark with tables, strikethrough, footnotes and front matter."""

import re
from collections.abc import Iterator, Sequence

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markdown_it.utils import EnvType, OptionsDict
from mdit_py_plugins.footnote import footnote_plugin

from idiomine.io.streams import transcode_to_utf8
from idiomine.readers.blocks import OMISSION_MARKER, Block
from idiomine.readers.documents.html import parse_html5, read_content
from idiomine.readers.documents.package import create_depth_error
from idiomine.readers.documents.paragraphs import pack_paragraphs
from idiomine.readers.source import Source

MAX_DEPTH = 200  # a list and its item are one level each

# The first line must be a key or a comment above one, because a document may also start with a thematic break.
_FRONT_MATTER = re.compile(
    r"(?s)(---|\+\+\+)[ \t]*\n(?=(?:#[^\n]*\n)*+[\w\"' .-]+[:=]|\[\w)(.*?)\n(?:\1|\.\.\.)[ \t]*(?:\n|\Z)"
)
_TITLE_FIELD = re.compile(r"(?m)^title *[:=] *(?![>|])([\"']?)(.+)\1 *$")
_RAW_TEXT_TAG = re.compile(r"(?i)<(iframe|noembed|noframes|noscript|script|select|style|template|textarea|title)\b")
_HEADING_ATTRIBUTES = re.compile(r"\{[#.-][^{}]*\}$")


def read_markdown(source: Source) -> Iterator[Block]:
    text = b"".join(transcode_to_utf8([read_content(source)], source.name, source.options.encoding)).decode()
    title = ""
    if front_matter := _FRONT_MATTER.match(text):
        text = text[front_matter.end() :]
        title = field[2] if (field := _TITLE_FIELD.search(front_matter[2])) else ""
    html = _render_html(text, source.name)
    paragraphs = parse_html5(html.encode(), source.name, detects_encoding=False, is_web_page=False).paragraphs
    if not title and paragraphs and paragraphs[0].heading_level == 1:
        title = paragraphs[0].text
    yield from pack_paragraphs(paragraphs, title, source)


def _render_html(text: str, file_name: str) -> str:
    parser = MarkdownIt("commonmark", {"maxNesting": MAX_DEPTH})
    parser.enable([rule for rule, marker in (("table", "|"), ("strikethrough", "~~")) if marker in text])  # for speed
    if "[^" in text or "^[" in text:
        parser.use(footnote_plugin, move_to_end=False)  # moving would drop a note that has no reference
        parser.add_render_rule("footnote_ref", _render_inline_note)
        for token_type in ("footnote_reference_open", "footnote_reference_close"):
            parser.add_render_rule(token_type, lambda *_arguments: "")
    environment: dict[str, object] = {}
    tokens = parser.parse(text, environment)
    for index, token in enumerate(tokens):
        if token.level >= MAX_DEPTH - 1:  # the parser drops deeper content
            raise create_depth_error(file_name, MAX_DEPTH)
        if token.children:
            if "<" in token.content:
                _clean_inline_tokens(token.children, token.content)
            if tokens[index - 1].type == "heading_open":
                token.children[-1].content = _HEADING_ATTRIBUTES.sub("", token.children[-1].content)
    return str(parser.renderer.render(tokens, parser.options, environment))


def _render_inline_note(
    renderer: RendererHTML, tokens: Sequence[Token], index: int, options: OptionsDict, environment: EnvType
) -> str:
    """Render a reference without its marker. Only an inline note, ^[like this], has tokens there."""
    note = environment["footnotes"]["list"][tokens[index].meta["id"]]
    return f'<span class="footnote">{renderer.renderInline(note.pop("tokens", []), options, environment)}</span>'


def _clean_inline_tokens(tokens: list[Token], paragraph: str) -> None:
    """Replace autolinks, and escape a tag such as <title> that is never closed and would hide all later text."""
    end_tags = set(re.findall(r"</(\w+)", paragraph.lower()))
    for index, token in enumerate(tokens):
        if token.type == "link_open" and token.markup == "autolink":
            tokens[index + 1].content = OMISSION_MARKER
        elif token.type == "html_inline" and (tag := _RAW_TEXT_TAG.match(token.content)):
            token.type = token.type if tag[1].lower() in end_tags else "text"
