"""Serialization of a CoNLL-U sentence with its merges applied."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import batched

from idiomine.io.conllu import (
    COLUMN_COUNT,
    DEPS,
    FORM,
    HEAD,
    ID,
    ID_STRINGS,
    LEMMA,
    MISC,
    NO_SPACE_AFTER,
    MultiwordTokens,
    Sentence,
)
from idiomine.patterns.categories import CATEGORIES
from idiomine.trees.misc import has_node_references, merge_misc_cells, renumber_misc_cells
from idiomine.trees.treelets import Merge, contract_tree

_TEXT_PREFIX = "# text = "
_ORIGINAL_TEXT_PREFIX = "# original_text = "


def format_collapsed_sentence(sentence: Sentence, merges: Sequence[Merge], entity_fields: Sequence[str] = ()) -> str:
    """Return the sentence's lines and the final blank line. Without merges, they are unchanged.

    `entity_fields` has the field names of the file's comment `global.Entity`.
    """
    if not merges:
        return sentence.source + "\n\n"
    heads, node_indices = contract_tree(sentence.heads, merges)
    cells = sentence.cells.copy()
    merged_words = {word for merge in merges for word in merge.words}
    ranges, has_new_text = _resolve_multiword_tokens(sentence, merges, merged_words, cells)
    for merge in merges:
        _merge_into_head(cells, merge)
        has_new_text |= not _is_contiguous(merge)
    removed_words = merged_words.difference(merge.head for merge in merges)
    for word in sorted(removed_words, reverse=True):
        del cells[word * COLUMN_COUNT : (word + 1) * COLUMN_COUNT]
    cells[ID::COLUMN_COUNT] = ID_STRINGS[1 : len(heads) + 1]
    cells[HEAD::COLUMN_COUNT] = [ID_STRINGS[head + 1] for head in heads]

    empty_nodes, new_ids = _renumber_empty_nodes(sentence, removed_words)
    new_ids.update(zip(ID_STRINGS, ["0", *(ID_STRINGS[index + 1] for index in node_indices)], strict=False))
    if has_node_references(sentence.source):
        old_rows, new_rows = _list_nodes(sentence.cells, sentence.empty_nodes), _list_nodes(cells, empty_nodes)
        renumber_misc_cells(old_rows, new_rows, new_ids, entity_fields)
        cells[MISC::COLUMN_COUNT] = [row[MISC] for row in new_rows if "." not in row[ID]]
    if empty_nodes or cells[DEPS::COLUMN_COUNT].count("_") < len(heads):
        cells[DEPS::COLUMN_COUNT] = [
            _renumber_edges(cell, node_id, new_ids)
            for cell, node_id in zip(cells[DEPS::COLUMN_COUNT], cells[ID::COLUMN_COUNT], strict=True)
        ]
        for row in empty_nodes:
            row[DEPS] = _renumber_edges(row[DEPS], row[ID], new_ids)
    ranges = {
        node_indices[first]: (node_indices[last], [f"{node_indices[first] + 1}-{node_indices[last] + 1}", *row[FORM:]])
        for first, (last, row) in ranges.items()
    }
    collapsed_sentence = Sentence(sentence.comments, cells, heads, ranges, empty_nodes, "")
    if has_new_text:
        collapsed_sentence.comments = _update_text_comment(collapsed_sentence)
    return _format_sentence(collapsed_sentence)


def _list_nodes(cells: list[str], empty_nodes: list[list[str]]) -> list[list[str]]:
    """Return copies of the words' rows, and the empty nodes' own rows, in the order of their IDs."""
    rows = [*map(list, batched(cells, COLUMN_COUNT, strict=True)), *empty_nodes]
    return sorted(rows, key=lambda row: tuple(map(int, row[ID].split("."))))


def _is_contiguous(merge: Merge) -> bool:
    return merge.words[-1] - merge.words[0] < len(merge.words)


def _resolve_multiword_tokens(
    sentence: Sentence, merges: Sequence[Merge], merged_words: set[int], cells: list[str]
) -> tuple[MultiwordTokens, bool]:
    """Move the multiword tokens that a merge affects into `cells`.

    Returns the unaffected tokens, and whether a token was split into its words, which changes the text.
    """
    unaffected_tokens, has_split_token = {}, False
    for first, (last, row) in sentence.ranges.items():
        words = range(first, last + 1)
        if merged_words.isdisjoint(words):
            unaffected_tokens[first] = last, row
            continue
        if any(set(words) <= set(merge.words) for merge in merges):
            for word in words:
                cells[word * COLUMN_COUNT + FORM] = row[FORM] if word == last else ""
        else:
            has_split_token = True
        misc_index = last * COLUMN_COUNT + MISC
        cells[misc_index] = _update_misc_cell(cells[misc_index], NO_SPACE_AFTER in row[MISC])
    return unaffected_tokens, has_split_token


def _merge_into_head(cells: list[str], merge: Merge) -> None:
    rows = [cells[word * COLUMN_COUNT : (word + 1) * COLUMN_COUNT] for word in merge.words]
    head_offset, (expression, score, _, category, probability) = merge.head * COLUMN_COUNT, merge.match
    attributes = [f"Collapsed={','.join(row[ID] for row in rows)}"]
    if score is not None:
        attributes.append(f"Compositionality={score:g}")
    if category in CATEGORIES:
        attributes.append(f"Category={category}")
    if probability is not None:
        attributes.append(f"Probability={probability:g}")
    form = "".join(
        row[FORM] if not row[FORM] or (NO_SPACE_AFTER in row[MISC] and word + 1 in merge.words) else row[FORM] + " "
        for word, row in zip(merge.words, rows, strict=True)
    )
    cells[head_offset + FORM], cells[head_offset + LEMMA] = form.rstrip(" "), expression
    is_contiguous, no_space_after = _is_contiguous(merge), NO_SPACE_AFTER in rows[-1][MISC]
    cells[head_offset + MISC] = _update_misc_cell(
        merge_misc_cells(rows, cells[head_offset + MISC]), is_contiguous and no_space_after, attributes
    )
    cells[head_offset + DEPS] = "|".join(row[DEPS] for row in rows if row[DEPS] != "_") or "_"
    if no_space_after and not is_contiguous:  # the word in the gap may now precede the punctuation
        span = range(merge.words[0], merge.words[-1] + 1)
        misc_index = max(word for word in span if word == merge.head or word not in merge.words) * COLUMN_COUNT + MISC
        cells[misc_index] = _update_misc_cell(cells[misc_index], True)


def _update_misc_cell(cell: str, no_space_after: bool, new_attributes: Sequence[str] = ()) -> str:
    replaced_prefixes = (NO_SPACE_AFTER, *(attribute[: attribute.index("=") + 1] for attribute in new_attributes))
    other_attributes = [
        attribute
        for attribute in cell.strip().split("|")
        if attribute not in ("_", "") and not attribute.startswith(replaced_prefixes)
    ]
    return "|".join([*new_attributes, *other_attributes, *[NO_SPACE_AFTER] * no_space_after]) or "_"


def _renumber_empty_nodes(sentence: Sentence, removed_words: set[int]) -> tuple[list[list[str]], dict[str, str]]:
    """Attach each empty node to the last remaining word before it. Return the rows, and the new ID by old ID."""
    rows, new_ids = [], {}
    node_counts: Counter[int] = Counter()
    for row in sentence.empty_nodes:
        word_id = int(row[ID].partition(".")[0])
        word_id -= sum(word < word_id for word in removed_words)
        node_counts[word_id] += 1
        new_ids[row[ID]] = f"{word_id}.{node_counts[word_id]}"
        rows.append([new_ids[row[ID]], *row[FORM:]])
    return rows, new_ids


def _renumber_edges(cell: str, node_id: str, new_ids: dict[str, str]) -> str:
    """Redirect the enhanced dependencies in a DEPS cell to the new IDs, and drop those within a merged node."""
    if "|" not in cell:
        head, _, relation = cell.partition(":")
        head = new_ids.get(head, node_id)
        return "_" if head == node_id else f"{head}:{relation}"
    old_edges = (edge.partition(":") for edge in cell.split("|"))
    edges = {(new_ids.get(head, node_id), relation) for head, _, relation in old_edges}
    sorted_edges = sorted(
        (tuple(map(int, head.split("."))), relation, head) for head, relation in edges if head != node_id
    )
    return "|".join(f"{head}:{relation}" for _, relation, head in sorted_edges) or "_"


def _update_text_comment(sentence: Sentence) -> list[str]:
    """Return the new comments. UD requires the text comment to match the tokens, so the old text gets its own."""
    has_original_text = any(comment.startswith(_ORIGINAL_TEXT_PREFIX) for comment in sentence.comments)
    comments = []
    for comment in sentence.comments:
        if comment.startswith(_TEXT_PREFIX) and not has_original_text:
            comments.append(_ORIGINAL_TEXT_PREFIX + comment.removeprefix(_TEXT_PREFIX))
        comments.append(_TEXT_PREFIX + sentence.build_text() if comment.startswith(_TEXT_PREFIX) else comment)
    return comments


def _format_sentence(sentence: Sentence) -> str:
    lines = list(map("\t".join, batched(sentence.cells, COLUMN_COUNT, strict=True)))
    if sentence.ranges or sentence.empty_nodes:
        lines_before_word = defaultdict(list)
        for row in sentence.empty_nodes:
            lines_before_word[int(row[ID].partition(".")[0])].append("\t".join(row))
        for first, (_, row) in sentence.ranges.items():
            lines_before_word[first].append("\t".join(row))
        for word in sorted(lines_before_word, reverse=True):
            lines[word:word] = lines_before_word[word]
    return "\n".join([*sentence.comments, *lines, "\n"])
