import lxml.etree
import lxml.html
import polars as pl
import pytest

import idiomine

TEI = {"t": "http://www.tei-c.org/ns/1.0"}
MARKUP = "<script>a & b</script>\x01"


def get_headword_rows(client, **query):
    return {row["expression"]: row for row in client.get_json("headword", **query)["rows"]}


def test_headword_equals_run_entry(client, run_directory):
    expected = idiomine.Run(run_directory).entry("took", all=True, category="all")
    rows = get_headword_rows(client, word="took", flag="*")
    assert rows.keys() == set(expected["expression"]) != set()
    for row in expected.select("expression", "category", "count", "fillers", "examples").iter_rows(named=True):
        assert rows[row["expression"]].items() >= row.items()
    assert get_headword_rows(client, word="took", flag="*", new=1).keys() == set(
        expected.filter(~pl.col("in_dictionary"))["expression"]
    )
    assert get_headword_rows(client, word="tape").keys() == set(idiomine.Run(run_directory).entry("tape")["expression"])
    assert get_headword_rows(client, word="flurble") == {}


def test_headword_includes_accepted_rows_that_are_flagged_unlisted_or_past_the_limit(client, run_directory):
    flagged_rows = idiomine.Run(run_directory).entry("tape", all=True).drop_nulls("flag")
    accepted = {flagged_rows["expression"][0], "cut the red tape at last", "purple tape"}
    for expression in accepted:
        client.set_decisions(expression, mark="accept")
    rows = get_headword_rows(client, word="tape", top=0)
    assert rows.keys() == accepted
    assert rows["cut the red tape at last"]["examples"][0] == "They cut the red tape at last."


@pytest.mark.parametrize("method", ["paper"])
def test_headword_without_patterns_searches_the_list(client, built_in_client):
    assert get_headword_rows(client, word="tape").keys() == set(client.get_expressions(search="tape"))
    assert get_headword_rows(built_in_client, word="tape")["red tape"]["category"] == "nominal"
    assert b"<orth>red tape</orth>" in built_in_client.download_file("headword.xml", word="tape")


def test_headword_export_has_the_corrections_and_picked_examples_as_text(client):
    assert client.send_request("GET", "/download/headword.xml?word=take&accepted=1").status == 400
    first, second, *others = get_headword_rows(client, word="take", flag="*")
    client.set_decisions(first, mark="accept", citation_form="take sth", category="saying", examples=MARKUP, note="=1")
    client.set_decisions(second, mark="reject")
    table = pl.read_excel(client.download_file("headword.xlsx", word="take", flag="*"))
    assert set(table["expression"]) == {"take sth", *others}
    assert table.filter(expression="take sth").select("category", "note").rows() == [("saying", "=1")]

    expected_example = MARKUP.replace("\x01", "\ufffd")
    page = lxml.html.fromstring(client.download_file("headword.html", word="take", flag="*", accepted=1))
    assert page.xpath("//h2/text() | //dt/b/text() | //dd/i/text()") == ["saying", "take sth", expected_example]

    root = lxml.etree.fromstring(client.download_file("headword.xml", word="take", flag="*"))
    assert root.get("type") == "lex-0"
    for path in ["t:fileDesc/t:publicationStmt/t:availability/t:licence", "t:profileDesc/t:langUsage/t:language/@role"]:
        assert root.xpath(f"t:teiHeader/{path}", namespaces=TEI)
    assert not root.xpath("//t:entry[not(@xml:id and @xml:lang)] | //t:sense[not(@xml:id)]", namespaces=TEI)
    entries = root.xpath("//t:entry[@type='mainEntry']/t:entry[@type='relatedEntry']", namespaces=TEI)
    assert len(entries) == table.height
    quotes = root.xpath("//t:entry[t:form/t:orth='take sth']/t:sense/t:cit[@type='example']/t:quote", namespaces=TEI)
    assert [quote.text for quote in quotes] == [expected_example]
