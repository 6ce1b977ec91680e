import csv
import io
import json

import polars as pl
import pytest

from idiomine.errors import IdiomineError
from idiomine.readers.records import read_json_lines
from idiomine.readers.source import ReadOptions, Source

TEXTS = ['"Red tape," she said; twice.', "Déjà vu.\n\nCold feet.", ""]
EXPECTED_TEXT = '"Red tape," she said; twice.\n\nDéjà vu.\nCold feet.'
RECORDS = [{"id": index, "title": f"T{index}", "text": text} for index, text in enumerate(TEXTS)]


def format_table(separator, preamble=""):
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([["ID", "Title", " Text"], [], *map(dict.values, RECORDS)])
    return preamble + file.getvalue()


def serialize_parquet(**columns):
    file = io.BytesIO()
    pl.DataFrame(columns or RECORDS).write_parquet(file)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", "\n\n".join(map(json.dumps, RECORDS))),
        ("a.json", "\n".join(map(json.dumps, RECORDS))),
        ("no-suffix", "\ufeff" + "\r\n".join(map(json.dumps, RECORDS))),
        ("a.json", json.dumps(RECORDS, indent=2)),
        ("a.csv", format_table(",")),
        ("A.CSV", format_table(";", preamble="\ufeffMy corpus;;\r\n;;\r\n")),
        ("a.tsv", format_table("\t")),
        ("a[1].parquet", serialize_parquet()),
        ("no-suffix", serialize_parquet()),
    ],
    ids=lambda value: value if len(value) < 15 else "",
)
def test_reader_any_record_format_gives_same_text_and_titles(file_factory, block_reader, name, content):
    [block] = block_reader(file_factory(name, content))
    assert (block.text.decode(), block.titles) == (EXPECTED_TEXT, ["T0", "T1"])


def test_read_table_unquoted_cells_are_literal(file_factory, text_reader):
    assert (
        text_reader(file_factory("a.tsv", 'id\ttext\n1\t"Red tape," she said\n2\t"No\n'))
        == '"Red tape," she said\n\n"No'
    )
    assert text_reader(file_factory("a.csv", "text\nRed, white and blue\n")) == "Red, white and blue"


def test_read_table_quoted_cell_spanning_end_of_sample_is_one_document(file_factory, text_reader):
    content = "id\ttext\n" + "1\tRed.\n" * 998 + '2\t"Cold.\nFeet."\n'
    assert text_reader(file_factory("a.tsv", content)).endswith("Red.\n\nCold.\nFeet.")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "id,Reply,Review\n1,cold feet,red tape\n"),
        ("a.csv", "kind,Reply,Review\ntext,cold feet,red tape\n"),
        ("a.jsonl", '{"Review": "red tape"}\n{"Review": null}'),
        ("a.parquet", serialize_parquet(Review=["red tape", None])),
    ],
    ids=range(4),
)
def test_reader_nonstandard_column_requires_text_column(file_factory, text_reader, name, content):
    assert text_reader(file_factory(name, content), text_column="review") == "red tape"
    with pytest.raises(IdiomineError, match="'Review'.*`text_column`"):
        text_reader(file_factory(name, content))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"text": "a"}\n{"text": "b', "line 2: not valid JSON"),
        ("a.jsonl", '{"text": ["a"]}', "line 1: the text is not a string"),
        ("a.jsonl", "[" * 100_000, "nested too deeply"),
        ("a.csv", 'id,text\n1,fine\n2,"cut\noff', "line 3"),
        ("a.csv", "id,text\n1,red, white\n", "line 2.*more cells"),
        ("a.parquet", serialize_parquet()[:-20], "corrupt"),
        ("a.parquet", serialize_parquet(text=[1]), "not text"),
        ("a.conllu", "1\tRed\tred\n", "line 1"),
        ("wiki_00", '<doc id="1" title="A">\nA\n\nCut', "no </doc>"),
    ],
    ids=range(9),
)
def test_reader_malformed_record_raises_with_position(file_factory, text_reader, name, content, message):
    with pytest.raises(IdiomineError, match=f"{name}.*{message}"):
        text_reader(file_factory(name, content))


def test_read_json_lines_byte_ranges_concatenate_to_file(file_factory, text_reader):
    texts = [f"text {'é' * index}." for index in range(200)]
    path = file_factory("a.jsonl", "\n".join(json.dumps({"text": text}, ensure_ascii=False) for text in texts))
    assert text_reader(path, partition_bytes=301) == "\n\n".join(texts)


def test_reader_wikiextractor_output_omits_title_and_tags(file_factory, block_reader):
    text = 'A &amp; B\n\nThe &lt;a href="Red"&gt;red&lt;/a&gt; tape.\n\nMore.'
    file_factory("AA/wiki_00", f'<doc id="1" url="?curid=1" title="A &amp; B">\n{text}\n</doc>\n')
    path = file_factory("AA/wiki_01", json.dumps({"id": "1", "url": "?curid=1", "title": "A & B", "text": text}))
    assert [(block.text, block.titles) for block in block_reader(path.parent)] == [
        (b"The red tape.\nMore.", ["A & B"])
    ] * 2


def test_read_conllu_multiword_tokens_give_surface_text(file_factory, block_reader):
    def format_sentence(*words):
        return "".join("{}\t{}\t_\t_\t_\t_\t_\t_\t_\t{}\n".format(*f"{word} _".split()) for word in words) + "\n"

    first_sentence = format_sentence(
        "1 Vino", "2-3 del", "2 de", "3 el", "3.1 fue", "4 mar SpaceAfter=No", "5 . SpaceAfter=No"
    )
    content = f"# newdoc id = d1\n# sent_id = 1\n{first_sentence}{format_sentence('1 Ya')}"
    content += f"# newdoc id = d2\n{format_sentence('1 Fin')}"
    [block] = block_reader(file_factory("no-suffix", content))
    assert (block.text.split(), block.titles) == (b"Vino del mar. Ya Fin".split(), ["d1", "d2"])
    assert block.text.startswith(b"Vino del mar.\nYa\n\n")


def list_locations(blocks):
    return [location for block in blocks for location in block.get_locations().values]


@pytest.mark.parametrize(
    ("name", "content", "expected_locations"),
    [
        ("a.jsonl", "\n\n".join(map(json.dumps, RECORDS)), [1, 3]),
        ("a.json", json.dumps(RECORDS[::-1], indent=2), ["record 2", "record 3"]),
        ("a.parquet", serialize_parquet(text=[None, "a", "b"]), ["record 2", "record 3"]),
        ("a.csv", '"My\ncorpus"\n\nid,text\n1,"a\nb"\n\n2,c\nid,text\n3,d', ["row 4", "row 6", "row 8"]),
        ("a.tsv", 'id\ttext\n1\t"Never again\n2\tb\n3\tscreen is 15"\n', ["row 2", "row 3", "row 4"]),
    ],
    ids=range(5),
)
def test_reader_locations_identify_records(file_factory, block_reader, name, content, expected_locations):
    assert list_locations(block_reader(file_factory(name, content))) == expected_locations


@pytest.mark.parametrize("range_bytes", [10, 90, 10_000])
def test_read_json_lines_range_line_counts_give_absolute_lines(file_factory, range_bytes):
    lines = [json.dumps({"text": str(number)} if number % 7 == 0 else {"index": {}}) for number in range(1, 41)]
    path = file_factory("a.jsonl", "\n".join(lines))
    size, line_offset, locations = path.stat().st_size, 0, []
    for start in range(0, size, range_bytes):
        source = Source(path, "a.jsonl", ReadOptions(), size, 0, start, min(start + range_bytes, size))
        blocks = list(read_json_lines(source))
        locations += [line_offset + line for line in list_locations(block for block in blocks if block.text)]
        line_offset += sum(block.line_count for block in blocks)
    assert (locations, line_offset) == ([7, 14, 21, 28, 35], 39)


def test_extract_command_records_without_text_are_skipped_and_counted(file_factory, cli):
    content = '{"index": {"_id": 1}}\n{"text": "Red tape."}\n{"index": {"_id": 2}}\n{"text": null}\n'
    result = cli("extract", file_factory("a.json", content))
    assert result.stdout == "Red tape.\n"
    assert "skipped 3 record(s) without text" in result.stderr


@pytest.mark.parametrize("partition_bytes", [20, 10_000])
def test_read_json_lines_no_record_with_text_raises(file_factory, text_reader, partition_bytes):
    with pytest.raises(IdiomineError, match="'index'.*`text_column`"):
        text_reader(file_factory("a.jsonl", '{"index": {}}\n' * 9), partition_bytes=partition_bytes)


@pytest.mark.parametrize(
    "content",
    [
        'Name,Answer\nAnn Lee,"Well, we cut the red tape."\nBo,"Yes, he got cold feet."\n',
        "Class 4b;;\n;;\nNo.;What did you do?;Grade\n1;Well, we cut the red tape.;2,5\n2;Yes, he got cold feet.;1\n",
        'Name, Answer\nAnn, "Well, we cut the red tape."\nBo, "Yes, he got cold feet."\n',
        'Name,Note,Answer\nAnn,"a;","Well, we cut the red tape."\nBo,,"Yes, he got cold feet."\n',
        "1\tWell, we cut the red tape.\n2\tYes, he got cold feet.\n",
        "Well, we cut the red tape.\nYes, he got cold feet.\n",
        'Answers\n"Well, we cut the red tape."\n"Yes, he got cold feet."\n',
    ],
    ids=range(7),
)
def test_read_table_evident_text_column_is_read(file_factory, text_reader, caplog, content):
    assert text_reader(file_factory("a.csv", content)) == "Well, we cut the red tape.\n\nYes, he got cold feet."
    assert ("the text is read from column" in caplog.text) != content.startswith("Well")


def test_read_table_two_prose_columns_require_name_or_letter(file_factory, text_reader):
    path = file_factory("a.tsv", "We cut the red tape.\tWir bauen die Bürokratie ab.\n")
    with pytest.raises(IdiomineError, match="columns A .*, B .*`text_column`"):
        text_reader(path)
    assert text_reader(path, text_column="A") == "We cut the red tape."
