import polars as pl
import pytest

import idiomine
from idiomine.errors import IdiomineError, ParameterError
from idiomine.explore.review import export_accepted


def get_client_rows(client):
    return dict(client.get_json("decisions")["rows"])


def test_decision_each_change_is_written_immediately(client, run_directory, read_decisions):
    client.set_decisions("red tape", mark="accept", note="=1+1")
    assert "red tape\taccept\t'=1+1" in (run_directory / "marks.tsv").read_text()
    client.set_decisions("Red Tape", mark="reject")
    assert read_decisions() == {"red tape": {"mark": "reject", "note": "=1+1"}}
    assert client.get_expressions(mark="reject") == client.get_expressions(mark="note") == ["red tape"]
    assert client.get_expressions(mark="accept") == []
    assert "red tape" not in client.get_expressions(mark="none", search="tape", flag="*")
    client.set_decisions("red tape", mark="", note="")
    assert read_decisions() == {}


def test_decision_corrections_are_columns_are_exported_and_are_undone(client, read_decisions):
    corrections = {"citation_form": "the red tape", "category": "saying", "examples": "A | b.\nC."}
    client.set_decisions("red tape", mark="accept", **corrections)
    assert get_client_rows(client) == {"red tape": {"mark": "accept", **corrections}}
    assert read_decisions()["red tape"]["examples"] == r"A \| b. | C."
    assert "red tape" in client.get_expressions(category="saying", flag="*")
    assert "red tape" not in client.get_expressions(category="nominal", flag="*", search="tape")
    exported = pl.read_parquet(client.download_file("lexicon.parquet", mark="accept"))
    assert exported.select("expression", "category").rows() == [("the red tape", "saying")]
    assert [match.text for match in idiomine.load(exported).find("Some red tape.")] == ["red tape"]
    for _ in corrections:
        client.post_json("undo")
    assert read_decisions() == {"red tape": {"mark": "accept"}}
    assert [action["is_undone"] for action in client.get_json("history")["actions"]] == [False] * 3 + [True] * 3 + [
        False
    ]


def test_decisions_since_a_revision_has_only_the_changed_rows(client):
    client.set_decisions("red tape", mark="accept")
    client.set_decisions("purple tape", mark="accept")
    revision = client.get_json("decisions")["revision"]
    client.set_decisions("purple tape", mark="")
    response = client.get_json("decisions", revision=revision)
    assert (response["rows"], response["is_complete"]) == ([["purple tape", {}]], False)


def test_decision_over_an_unseen_value_keeps_it_as_a_conflict(client, read_decisions):
    client.set_decisions("red tape", note="first tab")
    client.post_json("decision", expression="red tape", column="note", value="second tab", previous="")
    [conflict] = get_client_rows(client)["red tape"]["conflicts"]
    assert (conflict["column"], conflict["value"]) == ("note", "first tab")
    assert client.get_expressions(mark="conflict") == ["red tape"]
    client.post_json("decision", expression="red tape", column="note", value="first tab", resolves="1")
    assert read_decisions() == {"red tape": {"note": "first tab"}}


def test_decisions_unlisted_and_disagreeing_forms_are_shown(client, run_directory):
    (run_directory / "marks.tsv").write_text("expression\tmark\nRed Tape\tno\nred tape\tyes\npurple tape\tyes\n")
    assert get_client_rows(client) == {
        "red tape": {"mark": "accept", "conflicts": [{"column": "mark", "source": "Red Tape", "value": "reject"}]},
        "purple tape": {"mark": "accept", "is_unlisted": "1"},
    }
    assert client.get_expressions(mark="unlisted") == ["purple tape"]
    client.post_json("decision", expression="red tape", column="mark", value="reject", resolves="1")
    assert get_client_rows(client)["red tape"] == {"mark": "reject"}


def test_decision_invalid_value_is_refused_and_nothing_is_written(client, run_directory):
    for expression, column, value, parameter in [
        ("", "mark", "accept", "expression"),
        ("red tape", "mark", "maybe", "mark"),
        ("red tape", "conflict", "x", "column"),
        ("red tape", "category", "noun", "category"),
        ("red tape", "citation_form", "word " * 41, "citation_form"),
        ("red tape", "note", "x" * 10_001, "note"),
    ]:
        error = client.post_json("decision", 422, expression=expression, column=column, value=value)["error"]
        assert error.startswith(f"`{parameter}` must be")
    assert not list(run_directory.glob("marks*"))


def test_decisions_history_and_documents_survive_mining_with_force(client, run_directory, corpus_text, tmp_path):
    client.set_decisions("red tape", mark="accept")
    client.set_decisions("red tape", mark="reject")
    document_id = client.upload_document("Some red tape.")["id"]
    (tmp_path / "new.txt").write_text(corpus_text.replace("Red Tape", "RED TAPE") + "\n\nSome red tape.")
    idiomine.mine(tmp_path / "new.txt", run_directory, lang="en", force=True, workers=1)
    client.post_json("undo")
    assert [expression.lower() for expression in client.get_expressions(mark="accept")] == ["red tape"]
    assert client.get_json("document", document=document_id)["text"] == "Some red tape."


@pytest.mark.parametrize("method", ["fast", "paper"])
def test_export_in_each_format_matches_exactly_the_accepted_expressions(client, run_directory, cli, tmp_path):
    lexicon = idiomine.load(run_directory)
    flagged_expression = lexicon.full_table.drop_nulls("flag")["expression"][0]
    accepted = [flagged_expression, "red tape", "cut the red tape at last"]
    for expression in accepted:
        client.set_decisions(expression, mark="accept")
    client.set_decisions(lexicon.table.filter(~pl.col("expression").is_in(accepted))["expression"][0], mark="reject")
    for table_format in ("tsv", "csv", "jsonl", "parquet"):
        path = tmp_path / f"download.{table_format}"
        path.write_bytes(client.download_file(f"lexicon.{table_format}", mark="accept"))
        exported = idiomine.load(path)
        assert exported._match_settings.normalizer == lexicon._match_settings.normalizer
        assert set(exported.table["expression"]) == set(accepted)
        assert {match.expression for match in exported.find(accepted[-1], overlaps=True)} >= set(accepted[1:])
    export_accepted(run_directory, tmp_path / "api.tsv")
    assert (tmp_path / "api.tsv").read_bytes() == (tmp_path / "download.tsv").read_bytes()


def test_export_of_filtered_rows_omits_the_rejected(client):
    def download_expressions(**query):
        return pl.read_parquet(client.download_file("lexicon.parquet", **query))["expression"].to_list()

    query = {"search": "tape", "flag": "*", "sort": "-count", "category": "all"}
    assert download_expressions(mark="accept") == []
    first_expression, *other_expressions = client.get_expressions(**query)
    client.set_decisions(first_expression, mark="reject")
    assert download_expressions(**query) == other_expressions
    assert download_expressions(mark="reject") == [first_expression]


def test_built_in_list_decisions_are_stored_privately_and_exported(built_in_client, user_directory):
    built_in_client.set_decisions("red tape", mark="accept")
    assert built_in_client.get_json("entry", phrase="red tape")["is_listed"]
    assert "red tape\taccept" in (user_directory / "en" / "marks.tsv").read_text()
    assert not user_directory.stat().st_mode & 0o077
    assert pl.read_parquet(built_in_client.download_file("lexicon.parquet", mark="accept")).height == 1
    row_count = built_in_client.get_json("rows", search="tape")["row_count"]
    assert pl.read_parquet(built_in_client.download_file("lexicon.parquet", search="tape")).height == row_count


@pytest.mark.parametrize(
    "output",
    ["run/marks.tsv", "run/marks-history.jsonl", "run/review-documents/a.tsv", "run/lexicon.parquet", "linked.tsv"],
)
def test_export_accepted_to_a_file_of_the_run_raises(run_directory, tmp_path, output):
    marks_text = "expression\tmark\nred tape\taccept\n"
    (tmp_path / "linked.tsv").write_text(marks_text)
    (run_directory / "marks.tsv").symlink_to(tmp_path / "linked.tsv")
    with pytest.raises(IdiomineError, match="would be lost"):
        export_accepted(run_directory, tmp_path / output)
    assert (run_directory / "marks.tsv").read_text() == marks_text


def test_export_accepted_invalid_output_raises_before_reading_the_run(tmp_path):
    with pytest.raises(IdiomineError, match=r"suffixes \.tsv, \.csv"):
        export_accepted(tmp_path / "missing", tmp_path / "accepted.txt")
    with pytest.raises(ParameterError, match="`output` must be a path"):
        export_accepted(tmp_path / "missing", None)
