import pytest

from idiomine import IdiomineError
from idiomine.evaluation.gold import read_known_expressions, read_ratings

EXPECTED_RATINGS = {"wet blanket": 1.5, "wet towel": 4.0}


def write_file(directory, text, name="gold.txt"):
    (directory / name).write_bytes(text.encode())
    return directory / name


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("expression,rating\nwet blanket,1.5\nwet towel,4\n", EXPECTED_RATINGS),
        (
            "\ufeffMy survey\r\n\r\nPhrase;Count;Rating\r\nwet  blanket;9;1,5\r\n;;\r\nwet towel;7;4\r\n",
            EXPECTED_RATINGS,
        ),
        ("Item\tScore\nwet_blanket\t1.5\nwet_towel\t4\nwet_paint\tNA\n", EXPECTED_RATINGS),
        ("phrase,stars\nwet blanket,1\nwet towel,4\nwet blanket,2\n", EXPECTED_RATINGS),
        ("mwe,count,judge 1,judge 2\nwet blanket,30,1,2\nwet towel,50,4,\n", EXPECTED_RATINGS),
        ("phrase,idiomaticity\nwet blanket,4\nwet towel,1\n", {"wet blanket": -4, "wet towel": -1}),
        ("wet blanket\t1.5\nwet towel\t4\nTotal\t5.5", EXPECTED_RATINGS),
        ("wet blanket\t1\t2\nwet towel\t5\t3\n", EXPECTED_RATINGS),
        ("wet blanket,1,1,0,1\nwet towel,0,0,0,0\n", {"wet blanket": 1, "wet towel": 4}),
        (
            "#word\tWord1_mean Word1_std Word2_mean Word2_std Cpd_mean Cpd_std mean1*mean2\n"
            "wet-j blanket-n\t0.5 0.1 0.6 0.2 1.500000 0.3 0.3\nwet-j towel-n\t5.0 0.1 4.8 0.2 4.000000 0.3 24.0\n",
            EXPECTED_RATINGS,
        ),
    ],
)
def test_read_ratings_any_format_gives_high_as_literal(tmp_path, text, expected):
    assert dict(read_ratings(write_file(tmp_path, text)).iter_rows()) == expected


def test_read_ratings_directory_of_raters_is_averaged(tmp_path):
    write_file(tmp_path, "\n0  : jot+down : 9  : 8 \n1  : egg+on : 7  : 10?\n2 : jot+down : 9 : 8:\n", "Judge1")
    write_file(tmp_path, " 0  : jot+down : 9  : 5\n 1  : egg+on : 7  :  1\n 2 : mull+over : 5 : ? # unsure\n", "Judge2")
    write_file(tmp_path, "Rate each verb, please.\n", "Instructions")
    assert dict(read_ratings(tmp_path).iter_rows()) == {"jot down": 7, "egg on": 1}


def test_read_ratings_conventionality_file_is_skipped_or_rejected(tmp_path):
    write_file(tmp_path, "wet blanket,1,1,1,1\nwet towel,0,0,0,1\n", "a.csv")
    conventionality_path = write_file(tmp_path, "wet blanket,x,x,x,x\nwet towel,0,1,0,0\n", "b.csv")
    assert read_ratings(tmp_path)["rating"].to_list() == [0, 3]
    with pytest.raises(IdiomineError, match="conventionality"):
        read_ratings(conventionality_path)


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("", "not a table of ratings"),
        ("wet blanket\nwet towel\n", "`known`"),
        ("expression,rating\n", "contains no ratings"),
        ("expression,rating\nwet blanket,low\n", "line 2: rating is 'low'"),
        ("expression,rating\n,3\n", "needs its expression"),
        ("expression,count,year\nwet blanket,3,1990\n", "Name the column of phrases"),
    ],
)
def test_read_ratings_invalid_file_reports_the_cause(tmp_path, text, expected_message):
    with pytest.raises(IdiomineError, match=expected_message):
        read_ratings(write_file(tmp_path, text))


@pytest.mark.parametrize(
    "text",
    [
        "# mine\nwet blanket\n\ntowel\negg on\nwet blanket\n",
        "Expression\r\nwet blanket\r\negg on\r\n",
        "id;Phrase\n1;wet blanket\n2;egg on\n",
        "wet blanket,noun\negg on,verb\n",
        "wet\tblanket\tOTHER\negg\ton\tOTHER\n",
        '{"words": ["wet", "blanket"]}\n{"lemmas": ["egg", "on"], "count": 3}\n',
        "# A wordnet\teng\n00000001-n\teng:lemma\twet blanket\n00000001-n\teng:def\t0\ta dull person\n"
        "00000002-v\teng:lemma\tegg on\n00000002-v\tspa:lemma\tdar alas\n",
    ],
)
def test_read_known_expressions_any_format_gives_distinct_multiword_entries(tmp_path, text):
    assert read_known_expressions(write_file(tmp_path, text), "en") == ["wet blanket", "egg on"]


def test_read_known_expressions_late_column_name_is_an_entry(tmp_path):
    path = write_file(tmp_path, "tea\tcup\tA\n" * 8 + "term\tpaper\tB\n")
    assert read_known_expressions(path) == ["tea cup", "term paper"]


@pytest.mark.parametrize(("text", "expected_message"), [("towel\n", "two or more words"), ('{"a": 1}\n', "line 1")])
def test_read_known_expressions_invalid_file_reports_the_cause(tmp_path, text, expected_message):
    with pytest.raises(IdiomineError, match=expected_message):
        read_known_expressions(write_file(tmp_path, text))


@pytest.mark.parametrize(
    "sheets",
    [
        [["red tape", 1], [], ["olive oil", 4.5]],
        [["Ratings"], [None, "Phrase", "Rater 1", "Rater 2"], [None, "red tape", 0, 2], [None, "olive oil", 4, 5]],
        {"A": [["mwe", "score"], ["red tape", 1]], "Notes": [["by AB"]], "B": [["mwe", "score"], ["olive oil", "4,5"]]},
    ],
    ids=range(3),
)
def test_gold_readers_workbook_gives_ratings_and_entries(workbook_factory, sheets):
    path = workbook_factory(sheets)
    assert read_ratings(path).rows() == [("red tape", 1), ("olive oil", 4.5)]
    assert read_known_expressions(path) == ["red tape", "olive oil"]


def test_gold_readers_one_column_workbook_has_entries_but_no_ratings(workbook_factory):
    path = workbook_factory([["red tape"], ["easy come, easy go"]])
    assert read_known_expressions(path) == ["red tape", "easy come, easy go"]
    with pytest.raises(IdiomineError, match="not a table of ratings"):
        read_ratings(path)


def test_read_ratings_unquoted_tsv_keeps_every_row(tmp_path):
    (path := tmp_path / "a.tsv").write_text('mwe\trating\tnote\nred tape\t1\t"Never\nby far\t2\nat large\t3\t15"\n')
    assert read_ratings(path)["rating"].to_list() == [1, 2, 3]
