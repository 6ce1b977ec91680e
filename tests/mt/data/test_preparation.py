from idiomine.mt.analysis.tokenizer import MAX_SENTENCE_WORDS
from idiomine.mt.data.corpus import ParallelText, read_pairs
from idiomine.mt.data.preparation import split_tuning_pairs, tokenize_pairs


def test_split_tuning_pairs_duplicates_are_not_in_both_sets(corpus):
    training_pairs, tuning_pairs = split_tuning_pairs(read_pairs([corpus / "small.en"] * 2, [corpus / "small.es"] * 2))
    assert (len(training_pairs.spanish), len(tuning_pairs.spanish)) == (108, 6)
    assert set(tuning_pairs.spanish).isdisjoint(training_pairs.spanish)


def test_tokenize_pairs_empty_long_and_unequal_pairs_are_skipped():
    long_line = "a " * (MAX_SENTENCE_WORDS + 1)
    pairs = ParallelText(["", long_line, "a", "a"], ["b", long_line, "b " * 7, "b " * 6])
    assert tokenize_pairs(pairs, "training")[1] == [["b"] * 6]
