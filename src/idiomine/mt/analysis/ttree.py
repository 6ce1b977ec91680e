"""Conversion of a parse to a t-tree (tectogrammatical tree).

Its nodes are content words. Each has a formeme, its syntactic form such as `n:in+X`, and grammatemes, its
morphological features such as tense and number.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from idiomine.mt.analysis.dependencies import SyntacticRole, normalize_dependencies
from idiomine.mt.analysis.parsing import Parse
from idiomine.mt.analysis.tokenizer import normalize_word
from idiomine.text.lemmatizer import create_lemmatizer

SUBJECT_RELATIONS = frozenset(("nsubj", "nsubjpass", "csubj", "csubjpass"))

_PART_OF_SPEECH_BY_TAG_PREFIX = {
    "NN": "n", "PR": "n", "WP": "n", "CD": "n", "EX": "n", "FW": "n", "XX": "n", "AD": "n", "VB": "v", "MD": "v",
    "JJ": "adj", "DT": "adj", "PD": "adj", "WD": "adj", "AF": "adj", "RB": "adv", "WR": "adv",
}  # fmt: skip
_INFLECTED_TAGS = frozenset(("NNS", "NNPS", "VBD", "VBG", "VBN", "VBP", "VBZ"))
_PRONOUN_AGREEMENT = {"i": "1 sg", "we": "1 pl", "you": "2", "they": "3 pl", "these": "3 pl", "those": "3 pl"}
_PRONOUN_GENDERS = {"he": "masc", "him": "masc", "she": "fem", "her": "fem"}
_MODAL_TENSES = {"will": "future", "shall": "future", "'ll": "future", "wo": "future", "would": "conditional"}


@dataclass(slots=True, eq=False)
class Node:
    position: int  # of its content word
    lemma_positions: list[int]  # that word, a verb's particle, and the other words of a composite
    lemma: str
    part_of_speech: str  # n, v, adj, adv or x
    relation: str
    function_positions: list[int] = field(default_factory=list)  # its function words and punctuation
    formeme: str = ""
    grammatemes: str = ""
    expression: str = ""  # a composite's lemma; `lemma` remains that of its head word
    parent: Node | None = None
    children: list[Node] = field(default_factory=list)


class Tree(NamedTuple):
    parse: Parse
    normalized_words: list[str]
    roles: list[SyntacticRole]
    root: Node

    def list_nodes(self) -> list[Node]:
        """Return the nodes in breadth-first order."""
        nodes = [self.root]
        for node in nodes:
            nodes.extend(node.children)
        return nodes


def build_tree(parse: Parse) -> Tree:
    words = [normalize_word(word) for word in parse.words]
    heads, relations, roles = normalize_dependencies(parse, words)
    lemmatize_word = create_lemmatizer("en")
    nodes = {
        position: Node(
            position,
            [position],
            lemmatize_word(words[position]) if tag in _INFLECTED_TAGS else words[position],
            _PART_OF_SPEECH_BY_TAG_PREFIX.get(tag[:2], "x"),
            relations[position],
        )
        for position, tag in enumerate(parse.tags)
        if roles[position] == SyntacticRole.CONTENT
    }
    for position, head in enumerate(heads):
        if head < 0:
            continue
        if position in nodes:
            nodes[position].parent = nodes[head]
            nodes[head].children.append(nodes[position])
        elif roles[position] == SyntacticRole.PARTICLE:
            nodes[head].lemma_positions.append(position)
            nodes[head].lemma += "_" + words[position]
        else:
            nodes[head].function_positions.append(position)
    tree = Tree(parse, words, roles, nodes[heads.index(-1)])
    for node in tree.list_nodes():
        node.formeme = _infer_formeme(node, tree)
        infer_grammatemes = _infer_verb_grammatemes if node.part_of_speech == "v" else _infer_nonverb_grammatemes
        node.grammatemes = infer_grammatemes(node, tree)
    return tree


def infer_agreement(node: Node, tree: Tree) -> str:
    """Return the person and number of a verb whose subject is `node`."""
    if agreement := _PRONOUN_AGREEMENT.get(tree.normalized_words[node.position]):
        return agreement
    is_coordinated = any(child.relation == "conj" for child in node.children)
    return "3 pl" if is_coordinated or tree.parse.tags[node.position] in ("NNS", "NNPS") else "3 sg"


def _select_function_words(node: Node, tree: Tree, role: SyntacticRole) -> list[int]:
    return [position for position in node.function_positions if tree.roles[position] == role]


def _infer_formeme(node: Node, tree: Tree) -> str:
    part_of_speech, relation, tag = node.part_of_speech, node.relation, tree.parse.tags[node.position]
    marker_positions = _select_function_words(node, tree, SyntacticRole.MARKER)
    markers = "_".join([tree.normalized_words[position] for position in marker_positions])
    if part_of_speech == "v":
        has_auxiliary = any(tree.parse.tags[position][:2] in ("VB", "MD") for position in node.function_positions)
        if markers.endswith("to") and tag != "VBG":
            verb_form = "inf"
        elif has_auxiliary or tag in ("VBZ", "VBP", "VBD", "MD"):
            verb_form = "rc" if relation == "relcl" else "fin"
        else:
            verb_form = {"VBG": "ger", "VBN": "attr"}.get(tag, "fin" if node.parent is None else "inf")
        return f"v:{markers}+{verb_form}" if markers else f"v:{verb_form}"
    if markers:
        return f"{part_of_speech}:{markers}+X"
    if relation == "conj" and node.parent and node.parent.part_of_speech == part_of_speech:
        return node.parent.formeme
    if relation == "poss":
        return "adj:poss" if tag.endswith("$") else "n:poss"
    if relation in SUBJECT_RELATIONS:
        return "n:subj"
    has_verb_parent = node.parent is not None and node.parent.part_of_speech == "v"
    if part_of_speech == "n":
        return "n:obj" if has_verb_parent else "n:attr"
    if part_of_speech == "adj":
        return "adj:compl" if has_verb_parent else "adj:attr"
    return part_of_speech


def _infer_verb_grammatemes(node: Node, tree: Tree) -> str:
    verb_group = [*_select_function_words(node, tree, SyntacticRole.AUXILIARY), node.position]
    grammatemes = []
    for position in verb_group:
        word, tag = tree.normalized_words[position], tree.parse.tags[position]
        if word in ("not", "n't"):
            grammatemes.append("negated")
        elif tag == "MD":
            grammatemes.append(_MODAL_TENSES.get(word) or f"modal={word}")
        elif tag in ("VBD", "VBZ", "VBP"):
            grammatemes.append("past" if tag == "VBD" else "present")
        if position != node.position and word in ("have", "has", "had", "'ve", "having"):
            grammatemes.append("perfect")
        if tree.parse.relations[position] == "auxpass":
            grammatemes.append("passive")
    tag = tree.parse.tags[node.position]
    if tag == "VBG" and len(verb_group) > 1:
        grammatemes.append("progressive")
    if tag == "VB" and node.parent is None and not any(child.relation in SUBJECT_RELATIONS for child in node.children):
        grammatemes.append("imperative")
    return " ".join(grammatemes)


def _infer_nonverb_grammatemes(node: Node, tree: Tree) -> str:
    tag, word = tree.parse.tags[node.position], tree.normalized_words[node.position]
    grammatemes = []
    if tag[:2] == "NN":
        grammatemes.append("pl" if tag.endswith("S") else "sg")
    elif tag == "PRP":
        grammatemes.append(infer_agreement(node, tree))
    elif tag in ("JJR", "RBR", "JJS", "RBS"):
        grammatemes.append("comparative" if tag.endswith("R") else "superlative")
    if word in _PRONOUN_GENDERS:
        grammatemes.append(_PRONOUN_GENDERS[word])
    for position in node.function_positions:
        if tree.roles[position] == SyntacticRole.ARTICLE:
            grammatemes.append("definite" if tree.normalized_words[position] == "the" else "indefinite")
        elif tree.normalized_words[position] in ("not", "n't"):
            grammatemes.append("negated")
    return " ".join(grammatemes)
