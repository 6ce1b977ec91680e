"""Conversion of treebanks to the tokenizer's tokens and to the tagger's tag set."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from idiomine.io.conllu import (
    DEPREL,
    FEATS,
    FORM,
    HEAD,
    LEMMA,
    NO_SPACE_AFTER,
    UPOS,
    XPOS,
    Sentence,
    parse_block,
    read_blocks,
)
from idiomine.io.conllu_columns import STANDARD_COLUMNS, select_columns
from idiomine.pos import tags
from idiomine.runtime.validation import StrPath
from idiomine.text.case_folding import convert_to_lowercase
from idiomine.text.characters import normalize_unicode
from idiomine.text.clitics import remove_suffix
from idiomine.text.tokenizer import BOUNDARY_MASK, FLAG_MASK, KIND_SHIFT, PARAGRAPH, PUNCTUATION, tokenize

_TAGS_BY_UPOS = {name: tag for tag, name in enumerate(tags.TAG_NAMES[: tags.VERB + 1])} | {"CONJ": tags.CCONJ}
_NOMINAL_TAGS = (tags.NOUN, tags.PROPN, tags.PRON)
# Treebanks of these languages do not mark every reflexive. The value is the person and number that the verb must have.
_ROMANCE_REFLEXIVES = {
    "se": set(),
    "me": {"Person=1", "Number=Sing"},
    "te": {"Person=2", "Number=Sing"},
    "nos": {"Person=1", "Number=Plur"},
    "vos": {"Person=2", "Number=Plur"},
}


class TreebankToken(NamedTuple):
    form: str  # Unicode-normalized
    flags: int  # as in a packed token
    tag: int
    lemma: str | None  # lowercase; None unless the token is exactly one word of the treebank


def read_treebank(path: StrPath, encoding: str = "utf-8") -> list[Sentence]:
    """Read a CoNLL-U or CoNLL-U Plus file, which may be compressed and need not have trees."""
    blocks = select_columns(read_blocks(path, encoding), STANDARD_COLUMNS, STANDARD_COLUMNS, lambda *_: None)
    return [sentence for block in blocks for sentence in parse_block(block, parses_heads=False) if sentence.cells]


def convert_sentences(sentences: Iterable[Sentence], lang: str) -> list[TreebankToken]:
    """Tokenize the text of `sentences`, and give each token the tag of its head or host.

    A sentence starts with a PARAGRAPH flag. One that has a word without a valid UPOS is skipped.
    """
    return [
        token
        for sentence in sentences
        if all(upos in _TAGS_BY_UPOS for upos in sentence.get_column(UPOS))
        for token in _convert_sentence(sentence, lang)
    ]


def _convert_sentence(sentence: Sentence, lang: str) -> list[TreebankToken]:
    forms, misc, word_ranges = sentence.get_surface_tokens()
    rows = [sentence.get_row(word) for word in range(len(sentence.get_column(FORM)))]
    word_ranges = word_ranges or [range(word, word + 1) for word in range(len(forms))]
    text, starts, ends = bytearray(), [], []
    for form, cell in zip(forms, misc, strict=True):
        starts.append(len(text))
        text += form.encode()
        ends.append(len(text))
        text += b"" if NO_SPACE_AFTER in cell else b" "
    tokens: list[TreebankToken] = []
    for start, end, flags in zip(*(column.tolist() for column in tokenize(bytes(text))), strict=True):
        first, last = bisect_right(ends, start), bisect_left(starts, end) - 1
        form, lemma = normalize_unicode(text[start:end].decode()), None
        words = range(word_ranges[first].start, word_ranges[last].stop)
        tag = _select_token_tag(rows, words, form, lang)
        if start == starts[first] and end == ends[first] and len(words) == 1:
            lemma = _get_lemma(rows[words[0]], lang)
        elif flags >> KIND_SHIFT == PUNCTUATION:
            tag = tags.PUNCT
        tokens.append(
            TreebankToken(
                form, flags & FLAG_MASK if tokens else flags & ~BOUNDARY_MASK & FLAG_MASK | PARAGRAPH, tag, lemma
            )
        )
    return tokens


def _get_lemma(row: list[str], lang: str) -> str | None:
    """A comparative or superlative is its own lemma. Dutch treebanks mark the parts of a compound with underscores."""
    is_graded = "Degree=Cmp" in row[FEATS] or "Degree=Sup" in row[FEATS]
    lemma = row[FORM] if is_graded else row[LEMMA].replace("_", "")
    if not lemma or "Typo=Yes" in row[FEATS] or " " in lemma or "|" in lemma:
        return None
    return convert_to_lowercase(normalize_unicode(lemma), lang)


def _select_token_tag(rows: list[list[str]], words: range, form: str, lang: str) -> int:
    """A hyphenated compound has the tag of its head, and any other group of words that of the first."""
    if len(words) > 2 and any(rows[word][FORM] == "-" for word in words):
        ids = {str(word + 1) for word in words}
        heads = [word for word in words if rows[word][HEAD] not in ids and rows[word][UPOS] != "PUNCT"]
        tag = _convert_tag(rows, heads[-1] if heads else words[-1], lang)
        tag = tags.ADJ if tag in (tags.PARTICIPLE, tags.PARTICLE) else tag
    else:
        tag = _convert_tag(rows, words[0], lang)
    is_possessive = (
        lang == "en" and tag in _NOMINAL_TAGS and rows[words[-1]][UPOS] == "PART" and form.lower().endswith("'s")
    )
    return tags.POSSESSIVE if is_possessive and (remove_suffix(form, lang) != form or "one" in form) else tag


def _convert_tag(rows: list[list[str]], word: int, lang: str) -> int:
    row = rows[word]
    tag, features = _TAGS_BY_UPOS[row[UPOS]], set(row[FEATS].split("|"))
    if row[DEPREL] == "compound:prt" and tag not in (tags.PRON, tags.VERB):
        return tags.PARTICLE
    if tag in (tags.DET, tags.PRON):
        if "Poss=Yes" in features or (lang == "pt" and tag == tags.DET and "PronType=Prs" in features):
            return tags.POSSESSIVE
        if lang in ("es", "pt") and (agreement := _ROMANCE_REFLEXIVES.get(row[FORM].lower())) is not None:
            head = int(row[HEAD]) - 1 if row[HEAD].isdecimal() else -1
            # The person is on the head, or on an auxiliary between the pronoun and the head.
            verbs = [*rows[word + 1 : head][:2], *rows[head : head + 1]]
            if not agreement or any(agreement <= set(verb[FEATS].split("|")) for verb in verbs):
                return tags.REFLEXIVE
        elif "Reflex=Yes" in features:
            return tags.REFLEXIVE
    # Slavic past tenses (Voice=Act), and English and Dutch present participles, also have VerbForm=Part.
    if "VerbForm=Part" in features and not features & {"Tense=Pres", "Voice=Act"} and "WW|od" not in row[XPOS]:
        is_short_passive = tag == tags.ADJ and "Variant=Short" in features
        return tags.PARTICIPLE if tag == tags.VERB or is_short_passive else tag
    return tag
