"""Normalization of spaCy and Universal Dependencies trees: projective, with function words as leaves."""

from enum import IntEnum
from typing import NamedTuple

from idiomine.mt.analysis.parsing import Parse


class SyntacticRole(IntEnum):
    CONTENT = 0
    MARKER = 1  # a preposition, subordinator or `to`
    ARTICLE = 2
    POSSESSIVE = 3
    AUXILIARY = 4  # also modals and negation
    PARTICLE = 5
    PUNCTUATION = 6


class Dependencies(NamedTuple):
    heads: list[int]  # always a content word, or -1 for the single root
    relations: list[str]
    roles: list[SyntacticRole]


_SPACY_RELATIONS = {
    "nsubj:pass": "nsubjpass", "csubj:pass": "csubjpass", "aux:pass": "auxpass", "obj": "dobj", "iobj": "dative",
    "obl": "prep", "nmod": "prep", "obl:agent": "agent", "nmod:poss": "poss", "acl:relcl": "relcl",
    "compound:prt": "prt", "det:predet": "predet", "cc:preconj": "preconj", "obl:tmod": "npadvmod",
    "obl:npmod": "npadvmod", "obl:unmarked": "npadvmod", "flat": "compound", "root": "ROOT", "discourse": "intj",
}  # fmt: skip
_ROLE_BY_RELATION = {
    "mark": SyntacticRole.MARKER,
    "aux": SyntacticRole.AUXILIARY,
    "auxpass": SyntacticRole.AUXILIARY,
    "prt": SyntacticRole.PARTICLE,
}
_CLAUSE_LEVEL_RELATIONS = frozenset(
    ("nsubj", "csubj", "aux", "auxpass", "mark", "advcl", "punct", "cc", "expl", "parataxis", "intj", "vocative")
)


def convert_universal_parse(parse: Parse) -> Parse:
    """Give a Universal Dependencies parse spaCy's labels, and make each copula the head of its clause."""
    heads = list(parse.heads)
    relations = [
        _SPACY_RELATIONS.get(relation) or _SPACY_RELATIONS.get(base := relation.split(":")[0], base)
        for relation in parse.relations
    ]
    for copula, predicate in enumerate(parse.heads):
        if relations[copula] != "cop" or predicate < 0:
            continue
        for position, head in enumerate(heads):
            if head == predicate and (position < copula or relations[position] in _CLAUSE_LEVEL_RELATIONS):
                heads[position] = copula
        heads[copula], relations[copula] = heads[predicate], relations[predicate]
        heads[predicate], relations[predicate] = copula, "acomp" if parse.tags[predicate][:1] == "J" else "attr"
    return parse._replace(heads=heads, relations=relations)


def normalize_dependencies(parse: Parse, normalized_words: list[str]) -> Dependencies:
    heads, relations = list(parse.heads), list(parse.relations)
    root = heads.index(-1)
    for position in range(root + 1, len(heads)):
        if heads[position] < 0:  # the root of another sentence in the same segment
            heads[position], relations[position] = root, "parataxis"
    _lift_nonprojective_arcs(heads)
    roles = list(map(_classify_word, normalized_words, parse.tags, relations, strict=True))
    roles[root] = SyntacticRole.CONTENT
    _demote_prepositions(heads, relations, roles, parse.tags)
    for position, head in enumerate(heads):
        if head >= 0 and relations[position] == "fixed" and roles[head] == SyntacticRole.MARKER:
            roles[position] = SyntacticRole.MARKER
        while head >= 0 and roles[head] != SyntacticRole.CONTENT:
            head = heads[position] = heads[head]
    return Dependencies(heads, relations, roles)


def _classify_word(word: str, tag: str, relation: str) -> SyntacticRole:
    if relation == "punct" and not word[-1].isalnum():
        return SyntacticRole.PUNCTUATION
    if relation == "det" and word in ("the", "a", "an"):
        return SyntacticRole.ARTICLE
    if relation == "case":
        return SyntacticRole.POSSESSIVE if tag == "POS" else SyntacticRole.MARKER
    if relation == "aux" and tag == "TO":
        return SyntacticRole.MARKER
    if relation in ("neg", "advmod") and word in ("not", "n't"):
        return SyntacticRole.AUXILIARY
    return _ROLE_BY_RELATION.get(relation, SyntacticRole.CONTENT)


def _demote_prepositions(heads: list[int], relations: list[str], roles: list[SyntacticRole], tags: list[str]) -> None:
    """Reverse each arc from a preposition to its object. spaCy makes the preposition the head."""
    for position in range(len(heads)):
        while relations[position] in ("pobj", "pcomp") and roles[position] == SyntacticRole.CONTENT:
            head = heads[position]
            if head < 0 or head > position or roles[head] != SyntacticRole.CONTENT:
                break
            if tags[head] not in ("IN", "TO") and relations[head] != "prep":
                break
            heads[position], relations[position] = heads[head], relations[head]
            heads[head], relations[head], roles[head] = position, "case", SyntacticRole.MARKER


def _lift_nonprojective_arcs(heads: list[int]) -> None:
    """Attach words to their grandparents until no arcs cross, so that the tree allows the English word order."""
    while (position := _find_nonprojective_dependent(heads)) is not None:
        heads[position] = heads[heads[position]]


def _find_nonprojective_dependent(heads: list[int]) -> int | None:
    """Return a word whose arc spans a word that its head does not dominate."""
    descendant_masks = [0] * len(heads)
    for position in range(len(heads)):
        ancestor, bit = position, 1 << position
        while ancestor >= 0:
            descendant_masks[ancestor] |= bit
            ancestor = heads[ancestor]
    for position, head in enumerate(heads):
        if head >= 0 and abs((1 << position) - (1 << head)) & ~descendant_masks[head]:
            return position
    return None
