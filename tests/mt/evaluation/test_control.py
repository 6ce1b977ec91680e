from idiomine.mt.evaluation.control import PhraseSampler


def test_sample_phrases_returns_treelets_with_nearest_counts(parse_factory):
    frequent_parse = parse_factory("cats/NNS/2/nsubj sleep/VBP/0/ROOT in/IN/2/prep beds/NNS/3/pobj")
    rare_parse = parse_factory("red/JJ/2/amod tape/NN/3/nsubj hurts/VBZ/0/ROOT")
    sampler = PhraseSampler([frequent_parse] * 5 + [rare_parse])
    for seed in range(5):
        frequent_phrase, rare_phrase = sampler.sample_phrases({"red tape": 1, "by and large": 6}, seed)
        assert frequent_phrase in ("cats sleep", "cats sleep in", "sleep in beds")
        assert rare_phrase in ("tape hurts", "red tape hurts")
