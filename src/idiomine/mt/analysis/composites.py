"""Collapsing the expressions of a t-tree into composite nodes."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

from idiomine.io.conllu import ROOT
from idiomine.lexicon import Lexicon
from idiomine.matching.results import WordMatch
from idiomine.mt.analysis.dependencies import SyntacticRole
from idiomine.mt.analysis.parsing import Parse
from idiomine.mt.analysis.slots import Layout, build_layout
from idiomine.mt.analysis.ttree import Tree, build_tree
from idiomine.mt.settings import Collapsing
from idiomine.trees.treelets import Merge, find_merges

_MAX_SEPARATE_MERGES = 4  # with more expressions in a sentence, the search collapses all of them or none


def find_treelets(tree: Tree, matches: Iterable[WordMatch]) -> list[Merge]:
    """Return the matches that are collapsed under the rules of Roberts & Egg (2018)."""
    heads = [ROOT] * len(tree.normalized_words)
    for node in tree.list_nodes():
        for position in (*node.lemma_positions, *node.function_positions):
            heads[position] = node.position
        heads[node.position] = node.parent.position if node.parent else ROOT
    return find_merges(heads, [role == SyntacticRole.CONTENT for role in tree.roles], matches)


def find_lexicon_merges(parses: Sequence[Parse], lexicon: Lexicon, threshold: float | None) -> list[list[Merge]]:
    """Return the merges of each sentence."""
    sentence_matches = lexicon.find_in_sentences([parse.words for parse in parses], threshold, overlaps=True)
    return [
        find_treelets(build_tree(parse), matches) if matches else []
        for parse, matches in zip(parses, sentence_matches, strict=True)
    ]


def find_trained_merges(parses: Sequence[Parse], expressions: Lexicon | None) -> list[list[Merge]]:
    """`find_lexicon_merges` for a model's expressions, which passed their threshold in training."""
    return [[] for _ in parses] if expressions is None else find_lexicon_merges(parses, expressions, math.inf)


def count_expressions(sentence_merges: Iterable[list[Merge]]) -> Counter[str]:
    return Counter(merge.match.expression for merges in sentence_merges for merge in merges)


def collapse_tree(tree: Tree, merges: Iterable[Merge]) -> Tree:
    """Modify `tree` in place. A merge's head keeps its formeme and grammatemes, and gets its members' children."""
    nodes = {node.position: node for node in tree.list_nodes()}
    for merge in merges:
        head = nodes[merge.head]
        members = [nodes[position] for position in merge.words if position in nodes]
        for member in members:
            if member is not head:
                head.lemma_positions += member.lemma_positions
                head.children += member.children
                for position in member.function_positions:
                    (head.lemma_positions if position in merge.words else head.function_positions).append(position)
        children = (child for child in head.children if child not in members)
        head.children = sorted(children, key=lambda node: node.position)
        for child in head.children:
            child.parent = head
        first, last = min(head.lemma_positions), max(head.lemma_positions)
        inner_positions = [
            position for position in head.function_positions if position in merge.words and first < position < last
        ]
        head.lemma_positions = sorted(head.lemma_positions + inner_positions)
        head.function_positions = sorted(set(head.function_positions).difference(inner_positions))
        head.expression = merge.match.expression
    return tree


def build_alternative_layouts(parse: Parse, merges: list[Merge], collapsing: Collapsing | None) -> list[Layout]:
    """Return the layouts among which the search chooses: one for each subset of `merges` that it considers."""
    subsets = [merges]
    if merges and collapsing == "optional":
        subsets.append([])
        if 1 < len(merges) <= _MAX_SEPARATE_MERGES:
            subsets += [[merge] for merge in merges]
    return [build_layout(collapse_tree(build_tree(parse), subset)) for subset in subsets]
