import gzip

import pytest

import idiomine
from tests.trees.test_collapse import TAPE_TREE, collapse_text, format_conllu, get_columns

REORDERED_COLUMNS = "# global.columns = FORM ID HEAD NOTE\nred\t1\t2\tx\ntape\t2\t0\ty\n\n"


def collapse_misc(*cells):
    rows = ["1 cut VERB 0 root", "2 red ADJ 3 amod", "3 tape NOUN 1 obj", "4 now ADV 1 advmod"]
    tree = format_conllu(*(f"{row} _ {cell}" for row, cell in zip(rows, cells, strict=True)))
    output = collapse_text(idiomine.load(["red tape"]), tree)
    return [cell.removeprefix("Collapsed=2,3|") for (cell,) in get_columns(output, 9)]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["_", "Entity=(e1-x", "Entity=e1)", "_"], ["_", "Entity=(e1-x)", "_"]),
        (["Entity=(e1", "Entity=(e2)e1)", "_", "_"], ["Entity=(e1", "Entity=(e2)e1)", "_"]),
        (["_", "Bridge=e0<e1|Entity=(e1", "_", "Entity=e1)"], ["_", "Entity=(e1|Bridge=e0<e1", "Entity=e1)"]),
        (["Entity=(e1", "Entity=e1)", "Entity=(e2", "Entity=e2)"], ["Entity=(e1", "Entity=e1)(e2", "Entity=e2)"]),
        (
            ["CxnElt=4:A.X,2:B#2.Y", "Cxn=B#2", "CxnElt=4:A.Z", "Cxn=A|CopyOf=-1"],
            ["CxnElt=3:A.X,2:B#2.Y", "CxnElt=3:A.Z|Cxn=B#2", "Cxn=A|CopyOf=-1"],
        ),
        (
            ["_", "CorrectForm=Red|Gloss=r", "LId=tape-1|Gloss=t|Translit=t|Lang=en", "_"],
            ["_", "Gloss=r t|Lang=en|CorrectForm=Red tape", "_"],
        ),
    ],
)
def test_collapse_keeps_misc_true(cells, expected):
    assert collapse_misc(*cells) == expected


def test_collapse_command_renumbers_mention_heads_and_copied_words(cli, file_factory, tmp_path):
    declaration = format_conllu("# global.Entity = eid-etype-head", "1 Yes INTJ 0 root")
    tree = format_conllu(
        "1 red ADJ 2 amod _ Entity=(e1-thing-3",
        "2 tape NOUN 3 compound",
        "3 rules NOUN 0 root _ Entity=e1)",
        "3.1 rules NOUN _ _ 3:conj CopyOf=3",
    )
    output = tmp_path / "trees.conllu.gz"
    cli("collapse", "-l", file_factory("list.txt", "red tape"), "-o", output, stdin=declaration + tree)
    assert get_columns(gzip.decompress(output.read_bytes()).decode(), 0, 9)[1:] == [
        ("1", "Collapsed=1,2|Entity=(e1-thing-2"),
        ("2", "Entity=e1)"),
        ("2.1", "CopyOf=2"),
    ]


def test_tag_command_on_conllu_pipe_adds_parseme_comments_once(cli, file_factory):
    arguments = ["tag", "-l", file_factory("list.txt", "red tape")]
    output = cli(*arguments, stdin=f"# sent_id = s1\n{TAPE_TREE}{TAPE_TREE}").stdout
    assert [line for line in output.splitlines() if line.startswith("#")][1:] == [
        "# generator = idiomine",
        "# source_sent_id = . standard_input s1",
        "# text = red tape measure",
        "# source_sent_id = . standard_input line-6",
        "# text = red tape measure",
    ]
    assert get_columns(output, 10)[:3] == [("1:VID",), ("1",), ("*",)]
    assert cli(*arguments, stdin=output).stdout == output


def test_tag_on_conllu_to_table_searches_its_text(file_factory):
    table = idiomine.tag(file_factory("trees.conll", TAPE_TREE), lexicon=["red tape"])
    assert table["sentence"].to_list() == ["red tape measure"]


def test_tag_and_collapse_with_declared_columns_reorder_them(file_factory, tmp_path, caplog):
    path, output = file_factory("trees.cupt", REORDERED_COLUMNS), tmp_path / "output.cupt"
    idiomine.tag(path, output, lexicon=["red tape"])
    assert get_columns(output.read_text(), 0, 1, 6, 10) == [("1", "red", "2", "1:VID"), ("2", "tape", "0", "1")]
    assert "omits the column(s) NOTE" in caplog.text
    idiomine.collapse(path, output, lexicon=["red tape"])
    assert get_columns(output.read_text(), 0, 1, 6) == [("1", "red tape", "0")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (REORDERED_COLUMNS.replace("\ty", ""), "line 3: global.columns names 4 columns"),
        (REORDERED_COLUMNS.replace("FORM", "WORD"), "must include ID and FORM"),
    ],
)
def test_collapse_with_wrong_column_declaration_raises(file_factory, text, message):
    with pytest.raises(idiomine.IdiomineError, match=message):
        idiomine.collapse(file_factory("trees.cupt", text), lexicon=["red tape"], counts=True)


def test_collapse_on_cupt_of_plain_text_raises(file_factory, tmp_path):
    idiomine.tag(file_factory("text.txt", "Red tape."), tmp_path / "text.cupt", lexicon=["red tape"])
    with pytest.raises(idiomine.IdiomineError, match="only placeholder trees"):
        idiomine.collapse(tmp_path / "text.cupt", lexicon=["red tape"], counts=True)
