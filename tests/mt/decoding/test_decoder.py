from itertools import permutations, product

import pytest

from idiomine.mt.analysis.parsing import parse_sentences
from idiomine.mt.analysis.slots import build_layout
from idiomine.mt.analysis.tokenizer import tokenize_text
from idiomine.mt.analysis.ttree import build_tree
from idiomine.mt.decoding.decoder import Decoder
from idiomine.mt.decoding.transfer import WORD_MODEL
from idiomine.mt.models.language_model import END_SYMBOL
from idiomine.mt.spanish.morphology import encode_word


def list_projective_orders(layout, item=0):
    first_slot, _, _, _, first_child, end_child = layout.items[item]
    if not end_child:
        return [(first_slot,)]
    child_orders = permutations([list_projective_orders(layout, child) for child in range(first_child, end_child)])
    return [sum(combination, ()) for orders in child_orders for combination in product(*orders)]


def test_decode_sentence_samples_are_projective_and_scored_correctly(model, sentence_scorer):
    dictionary, arrays, weights, _ = model._parameters
    layout = build_layout(build_tree(parse_sentences([tokenize_text("The old nurse bought red books")])[0]))
    decoder = Decoder(dictionary, arrays, [[layout]])
    [hypotheses] = decoder.decode_sentence(0, weights / 5, 100)  # smaller weights give more varied samples
    orders = set(map(tuple, hypotheses.slots))
    assert len(orders) > 1
    assert orders <= set(list_projective_orders(layout))
    symbols = [
        encode_word(word)[0] for option in hypotheses.options[0] for word in decoder.option_texts[option].split()
    ]
    expected = sum(sentence_scorer(arrays.word_language_model, [*symbols, END_SYMBOL]))
    assert hypotheses.features[0, WORD_MODEL] == pytest.approx(expected, abs=1e-3)
    assert (hypotheses.features @ weights).argmax() == 0
