import math
import random
from collections import Counter

import numpy as np
import pytest

from idiomine.mt.models import language_model
from idiomine.mt.models.language_model import END_SYMBOL, ORDER, START_SYMBOL

PADDING = (START_SYMBOL,) * (ORDER - 1)


def test_estimate_model_agrees_with_recursive_kneser_ney(sentence_scorer):
    rng = random.Random(0)
    sentences = [rng.choices(range(2, 9), [9, 5, 3, 2, 1, 1, 1], k=rng.randint(1, 8)) for _ in range(150)]
    texts = [(*PADDING, *sentence, END_SYMBOL) for sentence in sentences]
    counts = {ORDER: Counter(text[start : start + ORDER] for text in texts for start in range(len(text) - ORDER + 1))}
    for order in range(ORDER - 1, 0, -1):
        counts[order] = Counter(ngram[1:] for ngram in counts[order + 1])

    def compute_probability(ngram):
        lower_order = compute_probability(ngram[1:]) if len(ngram) > 1 else 1 / 9
        order_counts = counts[len(ngram)]
        discounts = language_model._estimate_discounts(np.array(list(order_counts.values())))
        if not (context_counts := [count for other, count in order_counts.items() if other[:-1] == ngram[:-1]]):
            return lower_order
        total_discount = sum(discounts[min(count, 3)] for count in context_counts)
        discounted_count = order_counts[ngram] - discounts[min(order_counts[ngram], 3)]
        return (discounted_count + total_discount * lower_order) / sum(context_counts)

    table = language_model.estimate_model([np.array(sentence, np.uint32) for sentence in sentences])
    for _ in range(20):
        sentence = rng.choices(range(2, 10), [9, 5, 3, 2, 1, 1, 1, 1], k=7)  # 9 is unknown
        text = (*PADDING, *sentence)
        expected = [math.log(compute_probability(text[start : start + ORDER])) for start in range(7)]
        assert sentence_scorer(table, sentence) == pytest.approx(expected, abs=1e-4)
        total_probability = sum(math.exp(sentence_scorer(table, [*sentence, word])[-1]) for word in range(1, 10))
        assert total_probability == pytest.approx(1, abs=1e-4)
