"""T-trees drawn as text, after Figure 1 of Roberts & Egg (2018)."""

from itertools import zip_longest

from idiomine.io.terminal import escape_control_characters
from idiomine.mt.analysis.ttree import Node, Tree

_COLUMN_GAP = 4


def draw_trees(original: Tree, collapsed: Tree | None) -> str:
    """Draw `original`, and `collapsed` beside it if given."""
    lines = _format_subtree(original.root)
    if collapsed is not None:
        left_column, right_column = ["before collapsing", *lines], ["after", *_format_subtree(collapsed.root)]
        width = max(map(len, left_column)) + _COLUMN_GAP
        rows = zip_longest(left_column, right_column, fillvalue="")
        lines = [(left.ljust(width) + right).rstrip() for left, right in rows]
    return escape_control_characters("\n".join(lines))


def _format_subtree(node: Node) -> list[str]:
    lemma = f"[{node.expression}]" if node.expression else node.lemma
    lines = [f"{lemma}  {node.formeme}" + (f"  ({node.grammatemes})" if node.grammatemes else "")]
    for child in node.children:
        connector, indent = ("└─ ", "   ") if child is node.children[-1] else ("├─ ", "│  ")
        lines += [(indent if index else connector) + line for index, line in enumerate(_format_subtree(child))]
    return lines
