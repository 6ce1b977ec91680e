"""Merging of each expression's treelet into one node, as in section 5 of Roberts & Egg (2018).

A tree is a list of heads: `heads[word]` is the 0-based index of the word's parent, or ROOT.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from idiomine.io.conllu import ROOT
from idiomine.matching.results import WordMatch


class Merge(NamedTuple):
    """A match that is a treelet."""

    match: WordMatch
    head: int
    words: tuple[int, ...]  # the words of the merged node: the head, the other content words and their function words


def find_merges(heads: Sequence[int], is_content: Sequence[bool], matches: Iterable[WordMatch]) -> list[Merge]:
    """Select the matches to collapse, in sentence order. `matches` must include overlapping ones.

    Matches are tried by descending probability, then by ascending score (unscored first), then leftmost, then longest.
    One that shares a word with an accepted match is skipped, and one that is not a treelet blocks nothing. Raising a
    threshold therefore only adds merges.
    """
    merges: list[Merge] = []
    covered_words: set[int] = set()
    for match in sorted(matches, key=_get_priority):
        span = _add_short_gaps(match.words)
        if covered_words.isdisjoint(span) and (merge := _find_treelet(heads, is_content, match)):
            merges.append(merge)
            covered_words.update(span)
    return sorted(merges, key=lambda merge: merge.head)


def contract_tree(heads: Sequence[int], merges: Iterable[Merge]) -> tuple[list[int], list[int]]:
    """Return the heads of the collapsed tree, and for each original word the index of its node in that tree.

    Every merged word is a descendant of its merge's head, so the result is a tree.
    """
    representatives = list(range(len(heads)))
    for merge in merges:
        for word in merge.words:
            representatives[word] = merge.head
    remaining_words = [word for word, representative in enumerate(representatives) if representative == word]
    new_indices = {word: index for index, word in enumerate(remaining_words)}
    node_indices = [new_indices[representative] for representative in representatives]
    return [ROOT if heads[word] == ROOT else node_indices[heads[word]] for word in remaining_words], node_indices


def _add_short_gaps(words: Sequence[int]) -> list[int]:
    """Return `words` and each gap of one word between them. The words of a longer gap are never merged."""
    return sorted({*words, *(word + 1 for word in words if word + 2 in words)})


def _get_priority(match: WordMatch) -> tuple[float, float, int, int, int, str]:
    score = -math.inf if match.compositionality is None else match.compositionality
    probability = 1 if match.probability is None else match.probability
    return -probability, score, match.words[0], -match.words[-1], -len(match.words), match.expression


def _find_treelet(heads: Sequence[int], is_content: Sequence[bool], match: WordMatch) -> Merge | None:
    """A treelet has two or more content words, of which exactly one has its nearest content ancestor outside."""
    members = [word for word in match.words if is_content[word]]
    if len(members) < 2:
        return None
    roots = [word for word in members if _find_content_ancestor(heads, is_content, word) not in members]
    if len(roots) != 1:
        return None
    # If prepositions head their phrases, the "in" of "set foot in Rome" governs a word outside, and is not merged.
    last = match.words[-1]
    governs_outside_word = not is_content[last] and any(
        head == last and is_content[word] and word not in members for word, head in enumerate(heads)
    )
    span = _add_short_gaps(match.words)[: -1 if governs_outside_word else None]
    function_words = [word for word in span if not is_content[word]]
    for word in function_words:
        parent = heads[word]
        while parent in function_words:
            parent = heads[parent]
        if parent in members:
            members.append(word)
    return Merge(match, roots[0], tuple(sorted(members)))


def _find_content_ancestor(heads: Sequence[int], is_content: Sequence[bool], word: int) -> int:
    parent = heads[word]
    while parent != ROOT and not is_content[parent]:
        parent = heads[parent]
    return parent
