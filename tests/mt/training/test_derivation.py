from hypothesis import given
from hypothesis import strategies as st

from idiomine import WordMatch
from idiomine.mt.analysis.composites import collapse_tree, find_treelets
from idiomine.mt.analysis.dependencies import convert_universal_parse
from idiomine.mt.analysis.parsing import Parse
from idiomine.mt.analysis.slots import build_layout
from idiomine.mt.analysis.ttree import build_tree
from idiomine.mt.data.alignment import Alignment
from idiomine.mt.training.derivation import extract_derivation


def test_extract_derivation_unaligned_function_words_go_to_formemes(parse_factory):
    layout = build_layout(build_tree(parse_factory("cohesion/NN/2/compound policy/NN/3/nsubj works/VBZ/0/ROOT")))
    target = ["la", "política", "de", "cohesión", "da", "resultado"]
    derivation = extract_derivation(layout, target, Alignment([-1, 1, 0, 0, 2, 2], [3, 1, 5]))
    labels = [key.form or key.category for key in layout.keys]
    assert [(labels[slot], derivation.texts[slot]) for slot in derivation.slot_order] == [
        ("v:fin", ""), ("n:subj", "la"), ("policy", "política"), ("n:attr", "de"), ("cohesion", "cohesión"),
        ("works", "da resultado"),
    ]  # fmt: skip


@st.composite
def generate_parses(draw):
    """Any tree with any labels, including those of an erroneous parser or treebank."""
    size = draw(st.integers(1, 9))
    order, heads = draw(st.permutations(range(size))), [-1] * size
    for index in range(1, size):
        heads[order[index]] = order[draw(st.integers(0, index - 1))]

    def draw_column(values):
        return draw(st.lists(st.sampled_from(values.split()), min_size=size, max_size=size))

    relations = draw_column("det prep pobj pcomp case mark aux cop prt punct nsubj conj cc fixed neg relcl poss")
    words, tags = draw_column("the of to not 's , dog runs"), draw_column("NN VBZ IN TO POS JJ")
    return Parse(words, [True] * size, tags, heads, relations)


@given(generate_parses(), st.booleans(), st.data())
def test_extract_derivation_any_tree_assigns_every_word_to_one_slot(parse, is_universal, data):
    size = len(parse.words)
    tree = build_tree(convert_universal_parse(parse) if is_universal else parse)
    spans = [tuple(range(start, start + length)) for length in (3, 2) for start in range(size - length + 1)]
    matches = [WordMatch("x", 0.1, span) for span in spans if data.draw(st.booleans())]
    layout = build_layout(collapse_tree(tree, find_treelets(tree, matches)))
    assert sorted(position for positions in layout.word_positions for position in positions) == list(range(size))

    target = data.draw(st.lists(st.sampled_from(["la", "de", "que", ",", "se", "perro"]), min_size=1, max_size=9))
    source_positions = [data.draw(st.integers(-1 if position else 0, size - 1)) for position in range(len(target))]
    target_positions = [data.draw(st.integers(-1, len(target) - 1)) for _ in range(size)]
    derivation = extract_derivation(layout, target, Alignment(source_positions, target_positions))
    assert sorted(derivation.slot_order) == list(range(len(layout.keys)))
    assert sorted(" ".join(derivation.texts).split()) == sorted(target)
