from idiomine import mt
from idiomine.mt.analysis.tokenizer import MAX_SENTENCE_WORDS


def translate_lines(model, lines):
    return [translation.text for translation in mt.translate(model, lines)]


def test_translate_test_set_matches_references(model, corpus):
    references = (corpus / "test.es").read_text("utf-8").splitlines()
    assert sum(map(str.__eq__, translate_lines(model, corpus / "test.en"), references, strict=True)) >= 36  # of 40


def test_translate_expression_absent_from_training_is_not_collapsed(model):
    assert set(model.expressions.table["expression"]) == {"came into force", "kicked the bucket"}
    [translation] = mt.translate(model, ["The nurse cut the red tape and kicked the bucket."])
    assert translation.expressions == ["kicked the bucket"]


def test_translate_names_numbers_and_code_are_copied(model):
    [text] = translate_lines(model, ["The minister found os.path.join in McAllister in 1987."])
    assert all(word in text for word in ("os.path.join", "McAllister", "1987"))


def test_translate_unusual_and_long_lines_give_one_line_each(model):
    lines = [
        "...",
        " \t",
        "a\u2028b\x0bc\x85d\ne",
        "🙂 漢字 ' \"",
        "book, " * 3 * MAX_SENTENCE_WORDS,
        "The nurse kicked the bucket. " * 3,
    ]
    texts = translate_lines(model, lines)
    assert [len(text.splitlines()) for text in texts] == [1, 0, 1, 1, 1, 1]
    assert texts[-1] == " ".join(["La enfermera estiró la pata."] * 3)
