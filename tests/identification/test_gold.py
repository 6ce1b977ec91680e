import gzip

import pytest

from idiomine.errors import IdiomineError
from idiomine.identification.gold import align_tokens, find_tokens, read_cupt
from idiomine.identification.gold_labels import map_label
from idiomine.patterns.categories import CATEGORIES, DEFAULT_CATEGORIES, VERBAL_CATEGORIES

HEADER = "# global.columns = PARSEME:MWE ID FORM MISC\n"
SPANISH = """\
* 1-2 Darse _
1:VID;2:IRV 1 Dar _
1;2 2 se _
* 2.1 ello _
1 3 cuenta _
3 4-5 del _
* 4 de _
* 5 el _
3:X 6 daño SpaceAfter=No
* 7 . _
"""


@pytest.fixture
def read_rows(tmp_path):
    """Reads lines whose cells are separated by spaces."""

    def read(rows, header=HEADER):
        lines = (line if line.startswith("#") else line.replace(" ", "\t") for line in rows.splitlines(keepends=True))
        (tmp_path / "a.cupt").write_text(header + "".join(lines), "utf-8")
        return read_cupt(tmp_path / "a.cupt")

    return read


def format_rows(words):
    return "".join(f"* {number} {word} _\n" for number, word in enumerate(words.split(), 1))


def test_read_cupt_multiword_tokens_and_empty_nodes_are_aligned(read_rows):
    [sentence] = read_rows(SPANISH)
    assert sentence.words == ["Dar", "se", "cuenta", "de", "el", "daño", "."]
    assert sentence.text == "Darse cuenta del daño."
    assert [(gold.words, gold.label, gold.category) for gold in sentence.expressions] == [
        ((0, 1), "IRV", "verb-reflexive"),
        ((0, 1, 2), "VID", "verb-idiom"),
        ((3, 4, 5), "X", None),
    ]
    token_words = align_tokens(sentence)
    assert list(map(list, token_words)) == [[0, 1], [2], [3, 4], [5], [6]]
    assert [find_tokens(token_words, gold.words) for gold in sentence.expressions] == [(0,), (0, 1), (2, 3)]


@pytest.mark.parametrize(
    ("words", "expected"),
    [((0, 1, 2), "Darse cuenta"), ((0, 2, 3), "Dar cuenta de"), ((3, 4, 5, 6), "del daño."), ((2, 6), "cuenta .")],
)
def test_format_expression_uses_only_whole_multiword_tokens(read_rows, words, expected):
    assert read_rows(SPANISH)[0].format_expression(words) == expected


@pytest.mark.parametrize(
    ("comment", "expected_text"),
    [
        ("# text = I do n't  like and/or.\n", "I do n't like and/or."),
        ("# text = I don't like and/or.\n", "I don't like and/or."),
        ("# text = I do n't like and/or .\n", "I don't like and/or ."),
        ("# text = Another sentence.\n", "I don't like and/or ."),
        ("", "I don't like and/or ."),
    ],
)
def test_read_cupt_without_space_after_recovers_the_spacing(read_rows, comment, expected_text):
    [sentence] = read_rows(comment + format_rows("I do n't like and/or ."))
    assert sentence.text == expected_text
    assert [sentence.text[start:end] for start, end in sentence.word_spans] == sentence.words


def test_find_tokens_word_of_several_tokens_gives_them_all(read_rows):
    [sentence] = read_rows(format_rows("Él ca n't and/or é"))
    token_words = align_tokens(sentence)
    assert [find_tokens(token_words, [word]) for word in range(5)] == [(0,), (1,), (1,), (2, 3, 4), (5,)]


def test_read_cupt_compressed_file_without_declaration_has_eleven_columns(tmp_path):
    rows = "1 New new PROPN _ _ _ _ _ _ 1:N\r\n2 York york PROPN _ _ _ _ _ _ 1\r\n".replace(" ", "\t")
    (tmp_path / "a.cupt.gz").write_bytes(gzip.compress(f"\ufeff# weak_mwes = 1,2\r\n{rows}".encode()))
    [sentence] = read_cupt(tmp_path / "a.cupt.gz")
    assert (sentence.lemmas, sentence.upos) == (["new", "york"], ["PROPN", "PROPN"])
    assert (sentence.expressions[0].category, sentence.weak_expressions) == ("name", [(0, 1)])


def test_read_cupt_unannotated_sentence_is_skipped_with_a_warning(read_rows, caplog):
    assert [sentence.text for sentence in read_rows("* 1 a _\n\n* 1 b _\n_ 2 c _\n\n* 1 d _\n")] == ["a", "d"]
    assert "a.cupt, line 4: skipped 1 sentence" in caplog.text


@pytest.mark.parametrize(
    ("header", "rows", "expected_message"),
    [
        (HEADER, "* 1 a _\nVID 2 b _\n", "line 3: PARSEME:MWE is 'VID'"),
        (HEADER, "* 1 a _\n\n1:VID; 1 b _\n", "line 4: PARSEME:MWE is '1:VID;'"),
        (HEADER, "1:VID 1 a _\n1:IRV 2 b _\n", "line 3: expression 1 is labeled both"),
        (HEADER, "* 1 a _\n* 2 b\n", "line 3: global.columns names 4 columns"),
        (HEADER, "* 1 a _\n* 3 b _\n", "line 3: the ID is '3', expected 2"),
        (HEADER, "# weak_mwes = 1,2\n* 1 a _\n", "line 2: weak_mwes has '1,2'"),
        (HEADER, "# weak_mwes = one\n* 1 a _\n", "line 2: weak_mwes has 'one'"),
        (HEADER, "_ 1 a _\n", "line 1: no sentence is annotated"),
        (HEADER, "", "has no sentences"),
        ("# global.columns = ID FORM\n", "1 a\n", "line 1: global.columns must include PARSEME:MWE"),
        ("", "1 a _ _ _ _ _ _ _ _\n", "line 1: expected the 11 columns ID .* PARSEME:MWE .* has 10"),
    ],
)
def test_read_cupt_malformed_file_is_reported_with_its_line(read_rows, header, rows, expected_message):
    with pytest.raises(IdiomineError, match=f"a.cupt,? {expected_message}"):
        read_rows(rows, header)


@pytest.mark.parametrize(
    ("label", "forms", "tags", "expected"),
    [
        ("V.VPC.semi", "eat up", "VERB ADP", ("verb-particle",)),
        ("LVC.cause", "give rise", "_ _", ("light-verb",)),
        ("IReflV", "se rendre", "_ _", ("verb-reflexive",)),
        ("AdpID", "in spite of", "_ _ _", ("connective",)),
        ("light-verb", "take part", "_ _", ("light-verb",)),
        ("NAME", "New York", "_ _", ("name",)),
        ("N", "Bank of America", "NOUN ADP PROPN", ("name",)),
        ("N", "Achilles heel", "PROPN NOUN", ("nominal",)),
        ("V", "give up", "_ _", VERBAL_CATEGORIES),
        ("MWE", "red tape", "ADJ NOUN", DEFAULT_CATEGORIES),
        ("", "red tape", "_ _", CATEGORIES),
    ],
)
def test_map_label_gives_the_possible_categories(label, forms, tags, expected):
    assert map_label(label, forms.split(), tags.split()) == expected
