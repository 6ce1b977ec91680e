"""The attributes of the MISC column that a merge would make false: those of merged words, and those with word IDs."""

import re
from collections.abc import Mapping, Sequence

from idiomine.io.conllu import FORM, ID, MISC, NO_SPACE_AFTER
from idiomine.trees.entities import ENTITY_ATTRIBUTES, move_mentions

_WORD_ID = re.compile(r"(?<![^,])\d+(?:\.\d+)?(?![^:,])")  # at the start of a list item, as in "7:Existential.Pivot"
_ID_ATTRIBUTES = ("CxnElt", "CopyOf", "CopiedFrom")
# How a merged node's value derives from its words. For any other attribute it has the value of its head.
_LIST_SEPARATORS = {"Cxn": ",", "CxnElt": ",", "Discourse": ";", "XML": ""}  # the values of all words that have one
_SPELLING_ATTRIBUTES = ("Translit", "LTranslit", "Gloss", "MSeg", "MGloss")  # joined, if all words have them
_FIRST_WORD_ATTRIBUTES = ("SpacesBefore", "NewPar")
_LAST_WORD_ATTRIBUTES = ("SpacesAfter", "CorrectSpaceAfter")
_LEMMA_ATTRIBUTES = ("LId", "LGloss", "LDeriv", "LNumValue")  # dropped, because the lemma is replaced


def merge_misc_cells(rows: Sequence[Sequence[str]], head_cell: str) -> str:
    """Return the MISC cell of the node that replaces the words `rows`."""
    words = [_parse_attributes(row[MISC]) for row in rows]
    updates: dict[str, str | None] = dict.fromkeys(_LEMMA_ATTRIBUTES)
    for name, separator in _LIST_SEPARATORS.items():
        updates[name] = separator.join(word[name] for word in words if name in word) or None
    for name in _SPELLING_ATTRIBUTES:
        is_complete = all(name in word for word in words)
        updates[name] = " ".join(word[name] for word in words) if is_complete else None
    updates |= {name: words[0].get(name) for name in _FIRST_WORD_ATTRIBUTES}
    updates |= {name: words[-1].get(name) for name in _LAST_WORD_ATTRIBUTES}
    if any("CorrectForm" in word for word in words):
        forms = (
            word.get("CorrectForm", row[FORM]) + " " * (NO_SPACE_AFTER not in row[MISC])
            for word, row in zip(words, rows, strict=True)
            if row[FORM]
        )
        updates["CorrectForm"] = "".join(forms).strip().replace("|", r"\p")
    if "TokenRange" in words[0] and "TokenRange" in words[-1]:
        updates["TokenRange"] = f"{words[0]['TokenRange'].split(':')[0]}:{words[-1]['TokenRange'].split(':')[-1]}"
    return _update_attributes(head_cell, updates)


def renumber_misc_cells(
    old_rows: Sequence[Sequence[str]],
    new_rows: Sequence[list[str]],
    new_ids: Mapping[str, str],
    entity_fields: Sequence[str],
) -> None:
    """Update the MISC cells of `new_rows`. Both sequences have a sentence's words and empty nodes, in order."""
    index_by_id = {row[ID]: index for index, row in enumerate(new_rows)}
    old_nodes = [_parse_attributes(row[MISC]) for row in old_rows]
    entities = move_mentions(old_nodes, [index_by_id[new_ids[row[ID]]] for row in old_rows], entity_fields)
    for index, row in enumerate(new_rows):
        attributes = _parse_attributes(row[MISC])
        updates = {name: entities.get(index, {}).get(name) for name in ENTITY_ATTRIBUTES}
        for name in attributes.keys() & _ID_ATTRIBUTES:
            value = _WORD_ID.sub(lambda match: new_ids.get(match[0], match[0]), attributes[name])
            updates[name] = ",".join(dict.fromkeys(value.split(",")))
        row[MISC] = _update_attributes(row[MISC], updates)


def has_node_references(source: str) -> bool:
    """Return whether the lines of a sentence may need `renumber_misc_cells`."""
    return any(f"{name}=" in source for name in (*_ID_ATTRIBUTES, *ENTITY_ATTRIBUTES))


def _parse_attributes(cell: str) -> dict[str, str]:
    return {name: value for name, _, value in (attribute.partition("=") for attribute in cell.split("|"))}


def _update_attributes(cell: str, updates: Mapping[str, str | None]) -> str:
    """Replace or append the attributes in `updates`, and remove those whose value is None."""
    pending = {name: f"{name}={value}" for name, value in updates.items() if value is not None}
    attributes = [
        pending.pop(name, "") if (name := attribute.partition("=")[0]) in updates else attribute
        for attribute in cell.split("|")
    ]
    return "|".join(attribute for attribute in [*attributes, *pending.values()] if attribute not in ("", "_")) or "_"
