import idiomine


def test_score_bare_verb_and_noun_gets_open_determiner(sample_run):
    scores = idiomine.Run(sample_run).score(["answer question", "answer/VERB <determiner> question/NOUN"])
    assert scores["pattern"].to_list() == ["answer/VERB <determiner> question/NOUN"] * 2
    assert scores["count"][0] == scores["count"][1] > 0


def test_score_compound_that_starts_with_possible_verb_stays_nominal(sample_run):
    patterns = idiomine.Run(sample_run).score(["trade agreement", "interest rates"])["pattern"]
    assert patterns.to_list() == ["trade/NOUN agreement/NOUN", "interest/NOUN rate/NOUN"]
