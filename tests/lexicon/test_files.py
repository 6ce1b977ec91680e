import gzip

import pandas as pd
import polars as pl
import pytest

import idiomine
from idiomine import IdiomineError

EXPECTED_ENTRIES = [("red tape", 0.01), ("fish, chips", 0.25), ("at large", None)]


def load_entries(source):
    return idiomine.load(source).table.select("expression", "compositionality").rows()


@pytest.mark.parametrize(
    "content",
    [
        "expression\tcompositionality\nred tape\t0.01\nfish, chips\t0.25\nat large\n",
        'expression,compositionality\r\n"fish, chips",.25\r\nat large,NA\r\nred tape,1e-2',
        "\ufeffMy idioms;;\n;;\n Compositionality ;EXPRESSION;\n0,01; red  tape ;\n;;\n25%;fish, chips;\n;at large;\n",
        'expression,note,compositionality\rred tape,"two\rlines",0.01\r"fish, chips",,"0,25"\rat large,,\r',
        "expression;compositionality\nred tape;0.9\nfish, chips;0.25\nexpression;compositionality\n"
        "red tape;0.01\nat large",
        '{"Expression": "red tape", "compositionality": 0.01}\n\n{"Expression": "at large"}\n'
        '{"Expression": "fish, chips", "compositionality": 0.25}',
    ],
)
def test_load_table_in_any_dialect_gives_same_entries(file_factory, content):
    assert load_entries(file_factory("list.csv", content)) == EXPECTED_ENTRIES


@pytest.mark.parametrize(
    "content",
    [
        "red tape\neasy come, easy go",
        '\ufeff# mine\r\n\r\nIdioms\r\nred tape,,\r\n"easy come, easy go",,\r\n',
        '[\n "red tape",\n {"expression": "easy come, easy go", "compositionality": NaN}\n]',
        "Expression\n red tape \n\neasy come, easy go\n",
        gzip.compress(b"red tape\neasy come, easy go\nred tape\n"),
    ],
)
def test_load_plain_list_gives_unscored_entries(file_factory, content):
    assert load_entries(file_factory("list.txt", content)) == [("red tape", None), ("easy come, easy go", None)]


def test_load_marks_file_omits_rejected_rows(file_factory):
    path = file_factory("marks.tsv", "expression\tmark\tnote\nred tape\taccept\t\nof the\tReject\tjunk\n")
    assert load_entries(path) == [("red tape", None)]


def test_load_paper_format_flags_filtered_rows_and_matches_by_form(file_factory):
    rows = ["compo\tassoc\tmwe\twords", "-2\t9.5\tthat in humans\t--\t--\t0.1", "0.005\t3\ta_front_for\t--\t0.005\t--"]
    lexicon = idiomine.load(
        file_factory("mwe.txt", "\n".join([*rows, "0.012\t2\tred tape\t-0.056 0.081", "0.7\t1\tolive oil"]))
    )
    assert lexicon.table["expression"].to_list() == ["a front for", "red tape", "olive oil"]
    assert lexicon.full_table["flag"].to_list() == [None, None, None, "filtered"]
    matches = lexicon.find("that in humans, a front for, olive oil, Red Tape")
    assert [match.text for match in matches] == ["a front for"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("title\n\nexpression\tcompositionality\nred tape\t0.1\nat large\tlow", "line 5: compositionality is 'low'"),
        ("expression,compositionality\nred tape,0,1", "line 2: the row has more cells"),
        ("expression,compositionality\n,0.1", "line 2: expression is empty"),
        ('expression,count\nred tape,1\n"at large,2\nby far,3', "line 3: a quoted cell does not end"),
        ("expression,count\nred tape,1.5", "line 2: count is '1.5'"),
        ("expression,Expression\na b,c d", "line 1: two columns"),
        ("phrase,score\nred tape,0.1", "line 1.*needs a header row"),
        ("red tape\t0.1", "line 1.*needs a header row"),
        ("red_tape\nat_large", "line 1.*Put spaces between"),
        ("red tape\n" + "word " * 50, "line 2.*running text"),
        ('{"expression": "red tape"}\n\n{"expression": ', "line 3: this is not valid JSON"),
        ('{"phrase": "red tape"}', "no column named expression"),
        ("expression,matching\nred tape,yes", "line 2: matching is 'yes'"),
        ("\n", "is empty"),
        ("café noir".encode("cp1252"), "not utf-8"),
        (b"PK\x03\x04", "corrupt or truncated"),
    ],
)
def test_load_malformed_file_reports_file_and_line(file_factory, content, message):
    with pytest.raises(IdiomineError, match=f"bad.csv.*{message}"):
        idiomine.load(file_factory("bad.csv", content))


def test_load_missing_or_corrupt_source_raises(tmp_path, file_factory):
    with pytest.raises(IdiomineError, match="does not exist"):
        idiomine.load(tmp_path / "missing")
    with pytest.raises(IdiomineError, match="is not a run"):
        idiomine.load(tmp_path)
    file_factory("run.json", '{"format": 2, "generator": "idiomine"}')
    with pytest.raises(IdiomineError, match="not a finished run"):
        idiomine.load(tmp_path)
    with pytest.raises(IdiomineError, match="Parquet"):
        idiomine.load(file_factory("other.parquet", "truncated"))
    file_factory("lexicon.parquet", "truncated")
    with pytest.raises(IdiomineError, match="corrupt"):
        idiomine.load(tmp_path)


@pytest.mark.parametrize("frame_type", [pl.DataFrame, pd.DataFrame])
def test_load_data_frame_gives_same_entries(frame_type):
    columns = {"Expression": ["at large", "red tape", "fish, chips"], "compositionality": [None, 0.01, 0.25]}
    assert load_entries(frame_type(columns)) == EXPECTED_ENTRIES


def test_load_with_ignored_rows_and_columns_logs_warnings(file_factory, caplog):
    assert load_entries(file_factory("list.csv", "expression,score\nred tape,0.1\ntape,0.2\n")) == [("red tape", None)]
    assert "the column score is not used" in caplog.text
    assert "skipped 1 one-word entries, such as 'tape' on line 3" in caplog.text


@pytest.mark.parametrize(
    ("parameter", "value"),
    [
        ("source", 5),
        ("source", b"red tape"),
        ("source", {"red tape": "low"}),
        ("lemmas", "en"),
        ("lang", 1),
        ("encoding", None),
    ],
)
def test_load_with_invalid_argument_names_parameter(parameter, value):
    with pytest.raises(idiomine.ParameterError, match=f"`{parameter}` must be"):
        idiomine.load(**{parameter: value})
