import numpy as np

from idiomine.counting.trie import ABSENT, advance_nodes, build_trie_from_rows, find_nodes

VOCABULARY_SIZE = 100


def test_lookups_with_hash_collisions_equal_dictionary():
    rng = np.random.default_rng(0)
    rows = rng.integers(VOCABULARY_SIZE, size=(2000, 2), dtype=np.int32)
    queries = rng.integers(VOCABULARY_SIZE, size=(5000, 2), dtype=np.int32)
    trie, row_nodes = build_trie_from_rows(rows, VOCABULARY_SIZE)
    row_to_node = dict(zip(map(tuple, rows), row_nodes, strict=True))
    assert sorted(row_to_node.values()) == list(range(VOCABULARY_SIZE, trie.node_count))
    expected = [row_to_node.get(tuple(query), ABSENT) for query in queries]
    assert find_nodes(trie, queries).tolist() == expected

    nodes, next_words = np.ascontiguousarray(queries.T, np.int64)
    advance_nodes(trie, nodes, next_words, len(nodes), np.empty_like(nodes))
    assert nodes.tolist() == expected
