import pytest

import idiomine


def format_tree(modifier, head):
    return f"1\t{modifier}\t_\tADJ\t_\t_\t2\tamod\t_\t_\n2\t{head}\t_\tNOUN\t_\t_\t0\troot\t_\t_\n\n"


@pytest.fixture
def treebank_path(file_factory):
    return file_factory("train.conllu", format_tree("red", "tape") * 2 + format_tree("olive", "oil"))


def test_collapse_writes_trees_and_record_and_returns_counts(treebank_path, run_directory, tmp_path):
    output, record = tmp_path / "collapsed.conllu", tmp_path / "record.txt"
    table = idiomine.collapse(treebank_path, output, lexicon=run_directory, threshold=1, record=record)
    assert table.columns == ["threshold", "types", "tokens"]
    assert table.rows() == [(0.1, 1, 2), (0.2, 1, 2), (0.5, 1, 2), (1.0, 2, 3)]
    assert output.read_text().count("Collapsed=1,2") == 3
    assert idiomine.load(record).table.select("expression", "count").rows() == [("red tape", 2), ("olive oil", 1)]


def test_collapse_with_counts_writes_no_trees(treebank_path, run_directory, tmp_path, capfd):
    table = idiomine.collapse(treebank_path, lexicon=run_directory, counts=True)
    assert table["threshold"].to_list() == [0.1, 0.2, 0.3, 0.5]
    assert capfd.readouterr().out == ""
    output = tmp_path / "counts.csv"
    idiomine.collapse(treebank_path, output, lexicon=run_directory, threshold=[1, 0], only=["olive oil"], counts=True)
    assert output.read_text().splitlines() == ["threshold,types,tokens", "0.0,0,0", "1.0,1,1"]


def test_collapse_command_with_lemmas_lang_encodings_and_output_applies_them(cli, file_factory, tmp_path):
    path = file_factory("trees.conllu", format_tree("grünen", "Daumen").encode("cp1252"))
    lexicon_path, output = file_factory("list.txt", "grüner Daumen".encode("utf-16")), tmp_path / "collapsed.conllu"
    options = ["--lemmas", "--lang", "de", "--encoding", "cp1252", "--lexicon-encoding", "utf-16"]
    result = cli("collapse", path, "-l", lexicon_path, *options, "-o", output)
    assert output.read_text().startswith("1\tgrünen Daumen\tgrüner Daumen\t")
    assert result.stderr == "all: 1 types, 1 tokens\n"


def test_collapse_command_with_counts_on_terminal_prints_aligned_table(terminal_cli, treebank_path, run_directory):
    output = terminal_cli("collapse", treebank_path, "-l", run_directory, "--counts", "--threshold", 1)
    assert "\t" not in output
    assert output.splitlines()[-1].split() == ["1.000", "2", "3"]


@pytest.mark.parametrize(
    ("parameter", "value"),
    [("threshold", "0.2"), ("threshold", []), ("threshold", [None]), ("record", 5), ("only", 5), ("counts", "no")],
)
def test_collapse_with_invalid_argument_names_parameter(treebank_path, parameter, value):
    with pytest.raises(idiomine.ParameterError, match=f"`{parameter}` must be"):
        idiomine.collapse(treebank_path, **{parameter: value})


def test_collapse_with_several_thresholds_and_no_counts_raises(treebank_path):
    with pytest.raises(idiomine.IdiomineError, match="one threshold"):
        idiomine.collapse(treebank_path, threshold=[0.1, 0.2])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"only": "list.tsv", "output": "list.tsv"}, "also an input"),
        ({"only": "list.tsv", "record": "list.tsv"}, "also an input"),
        ({"lexicon": "list.tsv", "record": "list.tsv"}, "also an input"),
        ({"record": "train.conllu"}, "also an input"),
        ({"record": "new.tsv", "output": "new.tsv"}, "two outputs"),
    ],
)
def test_collapse_to_input_or_other_output_is_refused(cli, treebank_path, file_factory, monkeypatch, options, message):
    monkeypatch.chdir(directory := file_factory("list.tsv", "red tape").parent)
    expected_contents = {path: path.read_bytes() for path in directory.iterdir()}
    with pytest.raises(idiomine.IdiomineError, match=message):
        idiomine.collapse(treebank_path, **options)
    arguments = [f"--{name}={value}" for name, value in options.items()]
    assert message in cli("collapse", treebank_path, *arguments, ok=False).stderr
    assert {path: path.read_bytes() for path in directory.iterdir()} == expected_contents


def test_collapse_with_record_to_marks_file_is_refused(cli, treebank_path, marks_path):
    with pytest.raises(idiomine.IdiomineError, match="part of the run"):
        idiomine.collapse(treebank_path, record=marks_path)
    result = cli("collapse", treebank_path, "--record", marks_path, ok=False)
    assert "part of the run" in result.stderr
    assert result.stdout == ""
