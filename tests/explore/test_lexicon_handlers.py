import polars as pl
import pytest

import idiomine

both_methods = pytest.mark.parametrize("method", ["fast", "paper"])


@both_methods
def test_rows_with_filters_and_sorts_equal_lexicon_select(client, run_directory):
    lexicon = idiomine.load(run_directory)
    threshold = round(lexicon.table["compositionality"].median(), 3)
    for query, select_options in [
        ({}, {}),
        ({"flag": "*", "sort": "-count"}, {"all": True, "sort": "count"}),
        ({"sort": "expression", "length": 2}, {"sort": "expression", "length": 2}),
        ({"sort": "log_dice", "min_count": 25}, {"sort": "log_dice", "reverse": True, "min_count": 25}),
        ({"max_compositionality": threshold}, {"threshold": threshold}),
        ({"max_compositionality": str(threshold).replace(".", ",")}, {"threshold": threshold}),
        ({"search": " TEMPER ", "flag": "*"}, {"contains": "temper", "all": True}),
        ({"search": "red  tape", "flag": "*"}, {"contains": "red tape", "all": True}),
    ]:
        expected = lexicon.select(**select_options)["expression"]
        assert client.get_json("rows", **query)["row_count"] == len(expected) > 0
        assert client.get_expressions(**query) == expected.head(100).to_list()
    assert client.get_expressions(flag="*", start=100) == lexicon.full_table["expression"][100:200].to_list()
    assert client.get_expressions(start=10**9)[-1] == lexicon.table["expression"][-1]


@pytest.mark.parametrize(
    ("search", "expected_count"),
    [("tap", 0), ("tap*", 1), ("*APE", 1), ("r*d *", 1), ("*ed ta*", 1), ("r*e", 0), ("**", 1), ("(*[", 0)],
)
def test_search_wildcard_matches_within_one_word(client, search, expected_count):
    expressions = client.get_expressions(search=search, flag="*", length=2, max_count=100, min_count=50)
    assert expressions.count("red tape") == expected_count


@both_methods
def test_entry_listed_phrase_has_its_statistics_and_concordance(client, run_directory):
    row = idiomine.load(run_directory).full_table.filter(expression="red tape").row(0, named=True)
    entry = client.get_json("entry", phrase="“red tape”")
    assert entry["is_listed"] and entry["rows"][0]["expression"] == "red tape"
    assert entry["rows"][0]["compositionality"] == pytest.approx(row["compositionality"], abs=1e-5)
    assert [word["word"] for word in entry["words"]] == ["red", "tape"]
    assert entry["variants"] == row["variants"]
    assert entry["neighbors"]
    assert len(client.get_json("concordance", phrase="red tape", lines=500)["lines"]) == row["count"]
    download = client.download_file("concordance.tsv", phrase="red tape")
    assert pl.read_csv(download, separator="\t").height == row["count"]


@both_methods
def test_entry_unlisted_phrase_is_counted_in_the_corpus(client, corpus_text):
    entry = client.get_json("entry", phrase="cut the red tape at last")
    assert not entry["is_listed"]
    assert entry["rows"][0]["count"] == corpus_text.count("cut the red tape at last")
    for absent_phrase in ("purple tape", "", "?!", "\0"):
        assert client.get_json("entry", phrase=absent_phrase)["rows"][0]["count"] == 0
    assert "30 words" in client.get_json("entry", 400, phrase="red " * 40)["error"]


def test_entry_variant_has_its_listed_row(client):
    entry = client.get_json("entry", phrase="loses her temper")
    assert entry["rows"][0]["expression"] in client.get_expressions(search="temper", flag="*")


def test_handlers_invalid_parameter_is_named_in_the_error(client):
    for endpoint, parameter, value in [
        ("rows", "min_count", "many"),
        ("rows", "start", "-1"),
        ("rows", "sort", "^.*$"),
        ("rows", "mark", "x"),
        ("rows", "length", "nan"),
        ("plot", "measure", "flag"),
        ("concordance", "side", "up"),
        ("concordance", "lines", "10001"),
    ]:
        message = client.get_json(endpoint, 422, **{parameter: value})["error"]
        assert message.startswith(f"`{parameter}` must be") and message.endswith(f"got {value!r}")
