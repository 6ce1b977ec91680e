import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import idiomine
from idiomine.io.conllu import DEPS, FORM, ID, MISC, NO_SPACE_AFTER, align_to_sentences, parse_block
from idiomine.matching.results import WordMatch
from idiomine.trees.files import collapse_block
from idiomine.trees.treelets import contract_tree, find_merges


def parse_conllu(chunks, file_name):
    return [
        sentence for block in align_to_sentences(map(str.encode, chunks), file_name) for sentence in parse_block(block)
    ]


def format_conllu(*rows):
    """Each row is `ID FORM UPOS HEAD DEPREL [DEPS [MISC]]`, with ~ for a space, or a comment."""
    lines = []
    for row in rows:
        word_id, form, tag, head, relation, edges, misc = [*row.split(), *"______"][:7]
        cells = [word_id, form.replace("~", " "), "_", tag, "_", "_", head, relation, edges, misc]
        lines.append(row if row.startswith("#") else "\t".join(cells))
    return "\n".join(lines) + "\n\n"


def collapse_text(lexicon, text):
    """Collapse with and without the prefilter, and assert that the results are equal."""
    (block,) = align_to_sentences([text.encode()], "test")
    unfiltered_output, prefiltered_output = (
        collapse_block(lexicon._get_matcher(), block, Counter(), uses_prefilter).decode()
        for uses_prefilter in (False, True)
    )
    assert unfiltered_output == prefiltered_output
    return unfiltered_output


def get_columns(text, *indices):
    return [tuple(line.split("\t")[index] for index in indices) for line in text.splitlines() if line[:1].isdigit()]


ROME_TREE = format_conllu(
    "# text = She set foot in Rome",
    "1 She PRON 2 nsubj",
    "2 set VERB 0 root",
    "3 foot NOUN 2 obj",
    "4 in ADP 5 case",
    "5 Rome PROPN 2 obl",
)
TAPE_TREE = format_conllu("1 red ADJ 2 amod", "2 tape NOUN 3 compound", "3 measure NOUN 0 root")
OIL_TREE = format_conllu("1 olive NOUN 2 compound", "2 oil NOUN 0 root")


def test_collapse_command_on_treelet_merges_it_and_reports_counts(cli, run_directory):
    result = cli("collapse", "-l", run_directory, stdin=ROME_TREE + OIL_TREE)
    assert get_columns(result.stdout, 0, 1, 2, 6, 9)[:4] == [
        ("1", "She", "_", "2", "_"),
        ("2", "set foot", "set foot in", "0", "Collapsed=2,3|Compositionality=0.15"),
        ("3", "in", "_", "4", "_"),
        ("4", "Rome", "_", "2", "_"),
    ]
    assert result.stdout.startswith("# text = She set foot in Rome\n")
    assert result.stdout.endswith(OIL_TREE)
    assert "threshold 0.2: 1 types, 1 tokens" in result.stderr


def test_find_merges_with_governing_preposition_excludes_it():
    heads, is_content = [1, -1, 1, 1, 3], [True, True, True, False, True]
    (merge,) = find_merges(heads, is_content, [WordMatch("set foot in", 0.1, (1, 2, 3))])
    assert contract_tree(heads, [merge]) == ([1, -1, 1, 2], [0, 1, 1, 2, 3])


def test_collapse_with_non_treelet_match_accepts_overlapping_match():
    siblings = format_conllu("1 red ADJ 3 amod", "2 tape NOUN 3 compound", "3 measure NOUN 0 root")
    lexicon = idiomine.load(["red tape", "tape measure"])
    assert get_columns(collapse_text(lexicon, TAPE_TREE), 1) == [("red tape",), ("measure",)]
    assert get_columns(collapse_text(lexicon, siblings), 1) == [("red",), ("tape measure",)]


def test_collapse_with_one_content_word_changes_nothing(run_directory):
    particle = format_conllu("1 give VERB 0 root", "2 up ADV 1 compound:prt")
    assert collapse_text(idiomine.load(run_directory), particle) == particle


def test_collapse_with_gap_keeps_pronoun_as_dependent(run_directory):
    rows = [
        "1 lost VERB 0 root 0:root",
        "2 her PRON 3 nmod:poss 3:nmod:poss",
        f"3 temper NOUN 1 obj 1:obj {NO_SPACE_AFTER}",
    ]
    output = collapse_text(
        idiomine.load(run_directory), format_conllu("# text = lost her temper.", *rows, "4 . PUNCT 1 punct 1:punct")
    )
    assert get_columns(output, 1, 6, 8) == [
        ("lost temper", "0", "0:root"),
        ("her", "1", "1:nmod:poss"),
        (".", "1", "1:punct"),
    ]
    assert output.startswith("# original_text = lost her temper.\n# text = lost temper her.\n")


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("ojo del huracán", [("1", "ojo del huracán")]),
        ("ojo de el huracán", [("1", "ojo del huracán")]),
        ("gran ojo", [("1", "gran ojo"), ("2-3", "del"), ("2", "de"), ("3", "el"), ("4", "huracán")]),
    ],
)
def test_collapse_with_multiword_token_merges_or_renumbers_it(entry, expected):
    rows = [
        "1 gran ADJ 2 amod",
        "2 ojo NOUN 0 root",
        "3-4 del",
        "3 de ADP 5 case",
        "4 el ADP 5 det",
        "5 huracán NOUN 2 nmod",
    ]
    if "gran" not in entry:
        expected = [("1", "gran"), ("2", expected[0][1])]
    assert get_columns(collapse_text(idiomine.load([entry]), format_conllu(*rows)), 0, 1) == expected


def test_collapse_with_split_clitic_merges_whole_word():
    rows = [f"1 devil NOUN 3 nmod:poss _ {NO_SPACE_AFTER}", "2 's PART 1 case", "3 advocate NOUN 0 root"]
    assert get_columns(collapse_text(idiomine.load(["devil's advocate"]), format_conllu(*rows)), 1) == [
        ("devil's advocate",)
    ]


def generate_sentence(rng):
    word_count = rng.randint(1, 12)
    order = rng.sample(range(1, word_count + 1), word_count)
    heads = {word: rng.choice(order[:rank] or [0]) for rank, word in enumerate(order)}
    empty_node_ids = [f"{word}.1" for word in range(word_count + 1) if rng.random() < 0.1]
    rows, tokens, range_end = [], [], 0
    for word in range(word_count + 1):
        form = rng.choice(["cat", "dog", "it"])
        if word > range_end:
            if word < word_count and rng.random() < 0.15:
                range_end = word + 1
                rows.append(f"{word}-{range_end} bird")
            tokens.append("bird" if range_end > word else form)
        if word:
            extra_head = rng.choice([node for node in [*map(str, order), *empty_node_ids, "0"] if node != str(word)])
            tag = rng.choice(["NOUN", "NOUN", "ADP"])
            rows.append(f"{word} {form} {tag} {heads[word]} dep {heads[word]}:dep|{extra_head}:extra")
        rows += [f"{node} elided X _ _ {order[0]}:conj" for node in empty_node_ids if node == f"{word}.1"]
    return format_conllu("# text = " + " ".join(tokens), *rows)


RANDOM_SENTENCE_LEXICON = idiomine.load(
    ["cat dog", "dog dog cat", "cat something cat", "dog bird", "it it", "bird cat dog"], lemmas=True
)


@given(st.integers())
def test_collapse_on_random_trees_gives_valid_trees(seed):
    rng = random.Random(seed)
    text = "".join(generate_sentence(rng) for _ in range(20))
    for original_sentence, collapsed_sentence in zip(
        parse_conllu([text], "in"), parse_conllu([collapse_text(RANDOM_SENTENCE_LEXICON, text)], "out"), strict=True
    ):
        reachable_words = {-1}
        for _ in collapsed_sentence.heads:
            reachable_words |= {word for word, head in enumerate(collapsed_sentence.heads) if head in reachable_words}
        assert len(reachable_words) == len(collapsed_sentence.heads) + 1
        assert collapsed_sentence.heads.count(-1) == 1
        assert sum(cell.count(",") + 1 for cell in collapsed_sentence.get_column(MISC)) == len(original_sentence.heads)
        assert collapsed_sentence.comments[-1] == "# text = " + " ".join(collapsed_sentence.get_surface_tokens().forms)
        assert all(collapsed_sentence.get_column(FORM))
        rows = [*map(collapsed_sentence.get_row, range(len(collapsed_sentence.heads))), *collapsed_sentence.empty_nodes]
        for row in rows:
            parents = {edge.split(":")[0] for edge in row[DEPS].split("|")}
            assert parents <= {"0", *(other[ID] for other in rows)} - {row[ID]}


def test_collapse_with_repeated_input_and_reversed_lexicon_gives_same_merges():
    entries = ["red tape", "tape measure", "red tape measure", "set foot", "set foot in", "foot in Rome"]
    single_output = collapse_text(idiomine.load(entries), ROME_TREE + TAPE_TREE)
    assert single_output.count("Collapsed") == 2
    assert collapse_text(idiomine.load(entries[::-1]), (ROME_TREE + TAPE_TREE) * 1000) == single_output * 1000


def test_collapse_command_with_counts_record_and_only_applies_them(cli, run_directory, file_factory, tmp_path):
    train_path, record = file_factory("train.conllu", ROME_TREE * 2 + TAPE_TREE), tmp_path / "record.tsv"
    thresholds = ["--threshold", 0.1, "--threshold", 1]
    table = cli("collapse", train_path, "-l", run_directory, "--counts", *thresholds, "--record", record).stdout
    assert table.split() == ["threshold", "types", "tokens", "0.1", "1", "1", "1.0", "2", "3"]
    assert idiomine.load(record).table.select("expression", "count").rows() == [("red tape", 1), ("set foot in", 2)]
    output = cli("collapse", "-l", run_directory, "--threshold", 1, "--only", record, stdin=OIL_TREE + TAPE_TREE).stdout
    assert get_columns(output, 1) == [("olive",), ("oil",), ("red tape",), ("measure",)]


def test_collapse_command_with_irregular_line_ends_gives_same_trees(cli, run_directory):
    irregular_text = "\ufeff\n\n" + (ROME_TREE + "\n" + TAPE_TREE.rstrip()).replace("\n\n", "\n \n").replace(
        "\n", "\r\n"
    )
    assert cli("collapse", "-l", run_directory, stdin=irregular_text).stdout == collapse_text(
        idiomine.load(run_directory), ROME_TREE + TAPE_TREE
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("She set foot in Rome.\n", "line 5: .*dependency parser"),
        (TAPE_TREE.replace("\t_\n2", "\n2"), "line 5: .*has 9"),
        (TAPE_TREE.replace("3\tmeasure", "4\tmeasure"), "line 7: the ID is '4', expected 3"),
        (TAPE_TREE.rstrip() + "\n" + ROME_TREE, "line 8: a comment"),
        (format_conllu("# c", "1 a X _ _"), "line 6: the HEAD is '_'"),
        (format_conllu("1 a X 0 root", "2 b X 3 dep"), "line 6: the HEAD is '3'"),
        (format_conllu("1 a X 0 root", "2 b X 0 root"), "line 6: .*one root"),
        (format_conllu("1 a X 0 root", "2 b X 3 dep", "3 c X 2 dep"), "line [67]: .*own ancestor"),
        (format_conllu("1 a X 1 dep"), "line 5: .*own ancestor"),
        (format_conllu("1-2 ab", "1 a X 0 root"), "line 5: the range"),
    ],
)
def test_parser_on_malformed_conllu_reports_file_and_line(text, message):
    with pytest.raises(idiomine.IdiomineError, match=f"invalid.conllu, {message}"):
        parse_conllu([OIL_TREE, "\n", text], "invalid.conllu")
    with pytest.raises(idiomine.IdiomineError, match=f"invalid.conllu, {message}"):
        for block in align_to_sentences([(OIL_TREE + "\n" + text).encode()], "invalid.conllu"):
            collapse_block(RANDOM_SENTENCE_LEXICON._get_matcher(), block, Counter(), uses_prefilter=True)


@given(st.integers())
def test_prefilter_on_corrupt_conllu_reports_same_errors(seed):
    rng = random.Random(seed)
    for _ in range(20):
        text = list(generate_sentence(rng) + OIL_TREE)
        text[rng.randrange(len(text))] = rng.choice(["", *"\t\n #-._0129", "\n\n\n", "\n \n"])
        outcomes = []
        for uses_prefilter in (False, True):
            try:
                blocks = align_to_sentences(["".join(text).encode()], "test")
                outcomes.append(
                    [
                        collapse_block(RANDOM_SENTENCE_LEXICON._get_matcher(), block, Counter(), uses_prefilter)
                        for block in blocks
                    ]
                )
            except idiomine.IdiomineError as error:
                outcomes.append(str(error))
        assert outcomes[0] == outcomes[1]


def test_collapse_expression_in_gap_of_another_merges_both(pattern_run):
    text = format_conllu(
        *["1 We PRON 2 nsubj", "2 took VERB 0 root", "3 the DET 5 det", "4 red ADJ 5 amod", "5 tape NOUN 2 obj"],
        *["6 into ADP 7 case", "7 account NOUN 2 obl"],
    )
    output = collapse_text(idiomine.load(pattern_run), text)
    assert get_columns(output, FORM, 6) == [("We", "2"), ("took into account", "0"), ("the", "4"), ("red tape", "2")]


def test_collapse_reordered_expression_after_split_clitic_leaves_function_words_of_long_gap(pattern_run):
    text = format_conllu(
        *["1 Decisions NOUN 5 nsubj:pass", "2 have AUX 5 aux", "3 n't PART 5 advmod", "4 been AUX 5 aux:pass"],
        "5 made VERB 0 root",
    )
    output = collapse_text(idiomine.load(pattern_run), text)
    assert sorted(get_columns(output, FORM)) == [("Decisions made",), ("been",), ("have",), ("n't",)]
