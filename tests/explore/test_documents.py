import io
import stat
import zipfile

import docx
import polars as pl
import pytest

import idiomine
from idiomine.explore.document_store import MAX_TEXT_BYTES, MAX_UPLOAD_BYTES, read_pasted_text
from idiomine.identification.gold import read_cupt

TEXT = "😀 They took the cost into account. Nothing is here.\nHe got cold feet because of the red tape. She gave up."


def get_span_texts(response, occurrence):
    """Slice the text as JavaScript does."""
    code_units = response["text"].encode("utf-16-le")
    return [code_units[2 * start : 2 * end].decode("utf-16-le") for start, end in occurrence["spans"]]


def find_occurrence(response, text):
    return next(item for item in response["occurrences"] if " ".join(get_span_texts(response, item)) == text)


def test_document_with_the_built_in_list_equals_lexicon_find(built_in_client):
    response = built_in_client.search_text(TEXT)
    expected = idiomine.load("en").find(TEXT, category="all", min_probability=0.5)
    occurrences = [item for item in response["occurrences"] if item["probability"] >= 0.5]
    assert len(occurrences) == len(expected) > 0
    for occurrence, match in zip(occurrences, expected, strict=True):
        assert [occurrence[name] for name in ("expression", "category")] == [match.expression, match.category]
        assert occurrence["probability"] == match.probability
        assert " ".join(get_span_texts(response, occurrence)).split() == [TEXT[slice(*word)] for word in match.words]


def test_document_without_a_run_selects_the_list_by_language(built_in_client):
    text = "Das ist nicht mein Bier, sagte sie, und die Sitzung fand am Montag statt."
    assert built_in_client.search_text(text)["lexicon"] == "de"
    assert "looks like de" in built_in_client.search_text(text, lexicon="en")["notice"]


@pytest.mark.parametrize("method", ["fast", "paper"])
def test_document_with_a_run_marks_override_the_threshold(client):
    def find_expressions(threshold):
        response = client.search_text("We hate the red tape.", threshold=threshold)
        return [occurrence["expression"] for occurrence in response["occurrences"]]

    assert find_expressions(-1) == []
    client.set_decisions("red tape", mark="accept")
    assert find_expressions(-1) == ["red tape"]
    client.set_decisions("red tape", mark="reject")
    assert "red tape" not in find_expressions(1)


def test_document_downloads_follow_the_decisions_on_occurrences(built_in_client, tmp_path):
    client, path = built_in_client, tmp_path / "reviewed.cupt"
    response = client.search_text(TEXT)
    query = {"document": response["id"], "probability": 1.1}
    assert client.send_request("GET", f"/download/document.cupt?document={response['id']}&reviewed=1").status == 400
    for text, mark in [("took into account", "accept"), ("red tape", "reject")]:
        occurrence = find_occurrence(response, text)
        client.set_decisions(occurrence["expression"], **{occurrence["column"]: mark})
    path.write_bytes(client.download_file("document.cupt", **query, reviewed=1))
    first, second = read_cupt(path)
    [expression] = first.expressions
    assert first.format_expression(expression.words) == "took into account" and expression.category == "verb-idiom"
    assert second.text.endswith("red tape.") and not second.expressions
    path.write_bytes(client.download_file("document.cupt", **query))
    assert len(read_cupt(path)) == 4
    table = pl.read_excel(client.download_file("document.xlsx", **query | {"probability": 0}))
    assert table.filter("confirmed")["text"].to_list() == ["took the cost into account"]
    assert "red tape" not in table["expression"] and table.height > 1
    assert "<b>1</b> occurrence" in client.download_file("document.html", **query).decode()


def test_upload_of_a_file_stores_its_text_privately_until_it_is_removed(client, run_directory):
    document = docx.Document()
    document.add_paragraph("They cut the red tape.")
    document.save(content := io.BytesIO())
    document_id = client.upload_document(content.getvalue(), "../report.docx")["id"]
    assert client.get_json("document", document=document_id)["text"] == "They cut the red tape."
    assert client.get_json("documents")["documents"] == [[document_id, "_report.docx"]]
    [path] = (run_directory / "review-documents").iterdir()
    assert [stat.S_IMODE(item.stat().st_mode) for item in (path, path.parent)] == [0o600, 0o700]
    client.post_json("remove-document", document=document_id)
    assert not path.exists() and "removed" in client.get_json("document", 400, document=document_id)["error"]
    client.post_json("remove-document", 422, document="../run")


def test_upload_of_an_archive_concatenates_its_members(client):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("a.txt", "First text.\n")
        archive.writestr("b.html", "<html><body><p>Second <b>text</b>.</p></body></html>")
    document_id = client.upload_document(content.getvalue(), "texts.zip")["id"]
    assert client.get_json("document", document=document_id)["text"] == "First text.\nSecond text."


def test_upload_invalid_or_too_large_is_refused_with_a_reason(client):
    assert "contains no text" in client.upload_document(" \n", "", 400)["error"]
    assert client.upload_document(b"%PDF-1.4 x", "a.pdf", 400)["error"].startswith("a.pdf")
    assert "4 MB of text" in client.upload_document("Word.\n" * (MAX_TEXT_BYTES // 5), "a.txt", 400)["error"]
    response = client.send_request("POST", "/api/upload", headers={"Content-Length": str(MAX_UPLOAD_BYTES + 1)})
    assert response.status == 413 and b"50 MB" in response.body


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("They cut the red\r\ntape.", "They cut the red tape."),
        ("Title\nIt ends.\n\nIt starts.", "Title\nIt ends.\nIt starts."),
        ("After a long day they went to see the White\nHouse.", "After a long day they went to see the White House."),
        ("- red\n- tape", "- red\n- tape"),
    ],
)
def test_read_pasted_text_joins_lines_inside_sentences(text, expected):
    assert read_pasted_text(text).text == expected
