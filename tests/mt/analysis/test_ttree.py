from idiomine import WordMatch
from idiomine.mt.analysis.composites import collapse_tree, find_treelets
from idiomine.mt.analysis.dependencies import convert_universal_parse
from idiomine.mt.analysis.ttree import build_tree

SPACY = "She/PRP/4/nsubj has/VBZ/4/aux not/RB/4/neg set/VBN/0/ROOT foot/NN/4/dobj in/IN/4/prep Rome/NNP/6/pobj"
UNIVERSAL = "She/PRP/4/nsubj has/VBZ/4/aux not/RB/4/advmod set/VBN/0/root foot/NN/4/obj in/IN/7/case Rome/NNP/4/obl"


def convert_to_tuples(node):
    return (node.expression or node.lemma, node.formeme, *map(convert_to_tuples, node.children))


def test_build_tree_both_label_sets_give_equal_trees(parse_factory):
    for parse in (parse_factory(SPACY), convert_universal_parse(parse_factory(UNIVERSAL))):
        tree = build_tree(parse)
        expected = ("set", "v:fin", ("she", "n:subj"), ("foot", "n:obj"), ("rome", "n:in+X"))
        assert convert_to_tuples(tree.root) == expected
        assert tree.root.grammatemes == "present perfect negated"
        collapse_tree(tree, find_treelets(tree, [WordMatch("set foot in", 0.1, (3, 4, 5))]))
        assert convert_to_tuples(tree.root) == ("set foot in", "v:fin", ("she", "n:subj"), ("rome", "n:in+X"))


def test_build_tree_copula_heads_its_clause_and_particle_joins_its_verb(parse_factory):
    text = "It/PRP/3/nsubj is/VBZ/3/cop hard/JJ/0/root to/TO/5/mark give/VB/3/xcomp up/RP/5/compound:prt"
    expected = ("be", "v:fin", ("it", "n:subj"), ("hard", "adj:compl", ("give_up", "v:to+inf")))
    assert convert_to_tuples(build_tree(convert_universal_parse(parse_factory(text))).root) == expected
