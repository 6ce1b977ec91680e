import pytest

from idiomine.mt.analysis.tokenizer import HYPHEN, MAX_SENTENCE_WORDS, split_sentences, tokenize_text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I cannot, don't.", "I can not , do n't ."),
        ("Mr. Brok' s long-term 1,5%", f"Mr. Brok 's long {HYPHEN} term 1,5 %"),
        ("Run os.path.join(a_b) --all /etc/x", "Run os.path.join ( a_b ) --all /etc/x"),
    ],
)
def test_tokenize_text_splits_clitics_and_keeps_code(text, expected):
    assert tokenize_text(text).words == expected.split()


def test_split_sentences_long_sentence_splits_at_last_comma():
    line = "It ends. Then " + "word " * 99 + ", " + "word " * MAX_SENTENCE_WORDS
    assert [len(tokens.words) for tokens in split_sentences(line)] == [3, 101, MAX_SENTENCE_WORDS]
