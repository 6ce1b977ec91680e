"""Removal of wikitext's bold and italic markup, whose runs of apostrophes may include literal ones."""

import re

import polars as pl

_ITALIC, _BOLD, _BOLD_ITALIC = 2, 3, 5  # lengths of runs
_LITERAL_APOSTROPHE = "&#39;"
_SIMPLE_BOLD = r"(?:^|[ (])'''[^'\n]+'''(?:[ ,.)]|$)"  # a line that has no other bold run needs no analysis
_APOSTROPHE_RUN = re.compile(r"(''+)")
_BOLD_RUN_INSIDE_WORD = re.compile(r"'''(?:s|(?<=\w''')[^' ])")
# ''Titanic'''s and l'''amour''. Removing link markup leaves these forms, so a line can have any number of them.
_POSSESSIVE = re.compile(r"([ (]''[^']+'')'(?=s[ ,.])")
_ELISION = re.compile(r"(?<![\w'])(\w+)'(?=''[^' ][^']*''[ ,.)])")


def strip_emphasis(paragraphs: pl.Series) -> pl.Series:
    """Remove the markup. Literal apostrophes next to it become entities."""
    indices = paragraphs.str.contains("'''", literal=True).arg_true()
    candidates = paragraphs.gather(indices)
    is_ambiguous = candidates.str.replace_all(_SIMPLE_BOLD, " ").str.contains("'''", literal=True)
    texts = ["\n".join(map(_strip_line, text.split("\n"))) for text in candidates.filter(is_ambiguous)]
    if texts:
        paragraphs = paragraphs.clone().scatter(indices.filter(is_ambiguous), texts)
    return paragraphs.str.replace_all("'''?", "")


def _strip_line(line: str) -> str:
    """Follow MediaWiki: if both bold and italics are unbalanced, one bold run is an apostrophe and an italic run."""
    if _BOLD_RUN_INSIDE_WORD.search(line):  # a fast test, which most lines fail
        for pattern in (_POSSESSIVE, _ELISION):
            line = pattern.sub(rf"\1{_LITERAL_APOSTROPHE}", line)
    parts = _APOSTROPHE_RUN.split(line)
    texts, lengths = parts[::2], []
    for index, run in enumerate(parts[1::2]):
        lengths.append(_BOLD if len(run) == _BOLD + 1 else min(len(run), _BOLD_ITALIC))
        texts[index] += _LITERAL_APOSTROPHE * (len(run) - lengths[-1])
    if all((lengths.count(length) + lengths.count(_BOLD_ITALIC)) % 2 for length in (_ITALIC, _BOLD)):
        bold_indices = [index for index, length in enumerate(lengths) if length == _BOLD]
        if bold_indices:
            texts[min(bold_indices, key=lambda index: _rank_preceding_text(texts[index]))] += _LITERAL_APOSTROPHE
    return "".join(texts)


def _rank_preceding_text(text: str) -> int:
    """An apostrophe most likely follows a one-letter word (0), then a longer word (1), then a space (2)."""
    return 2 if text.endswith(" ") else 0 if text[-2:-1] == " " else 1
