"""Rewriting of the coreference annotation in MISC (`Entity`, `Bridge` and `SplitAnte`) for a collapsed sentence.

A mention that covers any word of a merged node covers the whole node.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

ENTITY_ATTRIBUTES = ("Entity", "Bridge", "SplitAnte")

_DECLARATION = re.compile(rb"# global\.Entity\s*=\s*(\S+)")
_BRACKET = re.compile(r"\(([^()]+)(\)?)|([^()]+)\)")
_PART_SUFFIX = re.compile(r"\[(\d+)/\d+\]$")  # of a discontinuous mention's ID
_POSITION_FIELDS = ("head", "minspan")  # they count nodes from the start of the mention, from 1


@dataclass
class _Mention:
    fields: list[str]  # the first is the ID
    nodes: range
    parts: list[_Mention]  # of its discontinuous mention, or only itself


def find_entity_fields(text: bytes) -> list[str]:
    """Return the field names that the comment `global.Entity` in `text` declares, if there is one."""
    return declaration[1].decode().split("-") if (declaration := _DECLARATION.search(text)) else []


def move_mentions(
    nodes: Sequence[Mapping[str, str]], new_indices: Sequence[int], field_names: Sequence[str]
) -> dict[int, dict[str, str]]:
    """Return the coreference attributes by new node index, given the MISC attributes and new index of each node."""
    mentions = _parse_mentions(nodes)
    opening, single, closing = (defaultdict[int, list[str]](list) for _ in range(3))
    new_starts: dict[tuple[int, str], int] = {}  # by old start and entity
    distinct_mentions: dict[tuple[str, int, int], _Mention] = {}
    for mention in mentions:
        span = _map_nodes(mention.nodes, new_indices)
        new_starts.setdefault((mention.nodes[0], _PART_SUFFIX.sub("", mention.fields[0])), span[0])
        distinct_mentions.setdefault((mention.fields[0], span[0], span[-1]), mention)
    for (mention_id, start, end), mention in sorted(
        distinct_mentions.items(), key=lambda item: (item[0][1], -item[0][2])
    ):
        content = "-".join(_renumber_fields(mention, new_indices, field_names))
        if start == end:
            single[start].append(f"({content})")
        else:
            opening[start].append(f"({content}")
            closing[end].insert(0, f"{mention_id})")
    attributes: dict[int, dict[str, str]] = defaultdict(dict)
    for node in {*opening, *single, *closing}:
        brackets = closing[node] + opening[node] + single[node] if opening[node] else single[node] + closing[node]
        attributes[node]["Entity"] = "".join(brackets)
    for node, old_attributes in enumerate(nodes):
        for name in ENTITY_ATTRIBUTES[1:]:  # a link "e1<e2:part" belongs to the first node of the mention of e2
            for link in filter(None, old_attributes.get(name, "").split(",")):
                target = new_starts.get((node, link.partition("<")[2].partition(":")[0]), new_indices[node])
                links = [*attributes[target].get(name, "").split(","), link]
                attributes[target][name] = ",".join(dict.fromkeys(filter(None, links)))
    return attributes


def _parse_mentions(nodes: Sequence[Mapping[str, str]]) -> list[_Mention]:
    """Return the mentions in opening order. One that is never closed covers one node."""
    mentions = []
    open_mentions: dict[str, list[_Mention]] = defaultdict(list)
    parts_by_entity: dict[str, list[_Mention]] = {}
    for node, attributes in enumerate(nodes):
        for content, is_closed, closed_id in _BRACKET.findall(attributes.get("Entity", "")):
            if content:
                mention = _Mention(content.split("-"), range(node, node + 1), [])
                if part := _PART_SUFFIX.search(mention.fields[0]):
                    entity = mention.fields[0][: part.start()]
                    mention.parts = parts_by_entity[entity] = [] if part[1] == "1" else parts_by_entity.get(entity, [])
                mention.parts.append(mention)
                mentions.append(mention)
                if not is_closed:
                    open_mentions[mention.fields[0]].append(mention)
            elif open_mentions[closed_id]:
                mention = open_mentions[closed_id].pop()
                mention.nodes = range(mention.nodes[0], node + 1)
    return mentions


def _map_nodes(nodes: range, new_indices: Sequence[int]) -> range:
    indices = new_indices[nodes.start : nodes.stop]
    return range(min(indices), max(indices) + 1)


def _renumber_fields(mention: _Mention, new_indices: Sequence[int], field_names: Sequence[str]) -> list[str]:
    old_nodes = [node for part in mention.parts for node in part.nodes]
    new_nodes = sorted({node for part in mention.parts for node in _map_nodes(part.nodes, new_indices)})
    new_positions = {node: str(position) for position, node in enumerate(new_nodes, 1)}
    positions = {str(position): new_positions[new_indices[node]] for position, node in enumerate(old_nodes, 1)}
    fields = mention.fields.copy()
    for index, name in enumerate(field_names[: len(fields)]):
        if name in _POSITION_FIELDS:
            fields[index] = ",".join(dict.fromkeys(positions.get(value, value) for value in fields[index].split(",")))
    return fields
