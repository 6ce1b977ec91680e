"""English parses read from CoNLL-U, instead of computed by spaCy."""

from collections.abc import Iterator
from pathlib import Path

from idiomine.errors import IdiomineError
from idiomine.io import conllu
from idiomine.mt.analysis.dependencies import convert_universal_parse
from idiomine.mt.analysis.parsing import Parse
from idiomine.mt.analysis.tokenizer import HYPHEN

MAX_TREE_WORDS = 400

_PENN_TAG_BY_UPOS = {
    "ADJ": "JJ", "ADP": "IN", "ADV": "RB", "CCONJ": "CC", "DET": "DT", "INTJ": "UH", "NOUN": "NN", "NUM": "CD",
    "PART": "RB", "PRON": "PRP", "PROPN": "NNP", "PUNCT": ".", "SCONJ": "IN", "SYM": "SYM",
}  # fmt: skip
_VERB_TAG_BY_FEATURE = (
    ("VerbForm=Ger", "VBG"), ("Tense=Pres|VerbForm=Part", "VBG"), ("VerbForm=Part", "VBN"), ("Tense=Past", "VBD"),
    ("Number=Sing|Person=3", "VBZ"), ("Tense=Pres", "VBP"), ("Mood=Imp", "VB"), ("VerbForm=Fin", "MD"),
)  # fmt: skip


def read_parses(path: Path, encoding: str) -> Iterator[Parse]:
    sentences = (sentence for sentence in conllu.read_conllu(path, encoding) if sentence.heads)
    for number, sentence in enumerate(sentences, 1):
        if len(sentence.heads) > MAX_TREE_WORDS:
            raise IdiomineError(
                f"{path}: sentence {number} has {len(sentence.heads)} words, "
                f"and the maximum is {MAX_TREE_WORDS}. Split it."
            )
        words = ["_".join(form.split()) or "_" for form in sentence.get_column(conllu.FORM)]
        has_space_before = [True] + [conllu.NO_SPACE_AFTER not in cell for cell in sentence.get_column(conllu.MISC)]
        for first, (last, cells) in sentence.ranges.items():
            has_space_before[first + 1 : last + 2] = [False] * (last - first) + [
                conllu.NO_SPACE_AFTER not in cells[conllu.MISC]
            ]
        words = [
            HYPHEN if word == "-" and not (has_space_before[position] or has_space_before[position + 1]) else word
            for position, word in enumerate(words)
        ]
        tags = [_infer_penn_tag(sentence.get_row(position)) for position in range(len(words))]
        relations = sentence.get_column(conllu.DEPREL)
        yield convert_universal_parse(Parse(words, has_space_before[:-1], tags, sentence.heads, relations))


def _infer_penn_tag(row: list[str]) -> str:
    """Return XPOS, which English treebanks fill with Penn tags, or else the tag closest to UPOS and FEATS."""
    features = row[conllu.FEATS]
    if row[conllu.XPOS] not in ("_", ""):
        return row[conllu.XPOS]
    if row[conllu.UPOS] in ("VERB", "AUX"):
        return next((tag for feature, tag in _VERB_TAG_BY_FEATURE if feature in features), "VB")
    if row[conllu.UPOS] == "PART" and row[conllu.DEPREL] in ("mark", "case"):
        return "TO" if row[conllu.DEPREL] == "mark" else "POS"
    tag = _PENN_TAG_BY_UPOS.get(row[conllu.UPOS], "XX")
    if tag == "PRP" and "Poss=Yes" in features:
        return "PRP$"
    return tag + "S" if tag[:2] == "NN" and "Number=Plur" in features else tag
