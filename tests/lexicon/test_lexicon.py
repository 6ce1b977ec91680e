import csv
import io
import pickle
import pickletools
import subprocess
import sys

import pytest

import idiomine
from idiomine import IdiomineError, ParameterError

TEXT = "Red tapes, olive oil and then a rare thing made her lose her temper, so she gave it up. Red Tape!"
CSV_CONTENT = "expression,compositionality\nred tape,0.1\nat large,0.2\nolive oil,0.9\n"


@pytest.mark.parametrize("method", ["fast", "paper"])
@pytest.mark.parametrize("format", ["tsv", "csv", "jsonl", "parquet"])
def test_export_of_run_gives_same_matches(run_factory, tmp_path, method, format):
    mined_lexicon, path = idiomine.load(run_factory(method)), tmp_path / f"export.{format}"
    mined_lexicon.export(path, all=True)
    exported_lexicon = idiomine.load(path)
    assert exported_lexicon.table["variants"].equals(mined_lexicon.table["variants"])
    for threshold in (None, 0.1, 1):
        assert exported_lexicon.find(TEXT, threshold) == mined_lexicon.find(TEXT, threshold) != []
    mined_lexicon.export(path, threshold=1)
    assert idiomine.load(path).find(TEXT) == mined_lexicon.find(TEXT, 1)
    mined_lexicon.export(path, top=0)
    assert idiomine.load(path).find(TEXT) == []


def test_export_with_appended_unscored_row_matches_it(run_directory, tmp_path):
    idiomine.load(run_directory).export(path := tmp_path / "export.csv")
    path.write_text(path.read_text() + "at large\n")
    assert [match.text for match in idiomine.load(path).find("a rare thing at large")] == ["at large"]


def test_export_of_formula_prefixes_escapes_them_losslessly(tmp_path):
    formula_expressions = ["=cmd() now", "+ sign", "- - -", "@ home", "'=x y", 'say "hi"']
    idiomine.load(formula_expressions).export(path := tmp_path / "export.csv")
    assert not any(row[0][0] in "=+-@" for row in csv.reader(io.StringIO(path.read_text())))
    assert idiomine.load(path).table["expression"].to_list() == formula_expressions


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"top": 2}, ["red tape", "kick the bucket"]),
        ({"top": 2, "all": True}, ["red tape", "and then"]),
        ({"contains": "TAPE"}, ["red tape", "tape measure"]),
        ({"contains": "lost"}, ["lose his temper"]),
        ({"contains": "tap"}, []),
        ({"contains": "("}, []),
        ({"threshold": 0.05}, ["red tape", "kick the bucket"]),
        ({"sort": "Count", "min_count": 40}, ["give up", "olive oil", "red tape"]),
        ({"sort": "expression", "length": 3, "top": 2}, ["kick the bucket", "lose his temper"]),
        ({"reverse": True, "top": 1}, ["olive oil"]),
    ],
)
def test_select_with_options_returns_expected_rows(run_directory, options, expected):
    assert idiomine.load(run_directory).select(**options)["expression"].to_list() == expected


@pytest.mark.parametrize(
    ("parameter", "value"),
    [
        ("top", -1),
        ("top", "5"),
        ("all", "yes"),
        ("contains", 5),
        ("threshold", float("nan")),
        ("threshold", "0.2"),
        ("sort", "size"),
        ("reverse", None),
        ("min_count", 1.5),
        ("length", 1),
    ],
)
def test_select_and_export_with_invalid_argument_name_parameter(run_directory, tmp_path, parameter, value):
    lexicon = idiomine.load(run_directory)
    with pytest.raises(ParameterError, match=f"`{parameter}` must be"):
        lexicon.select(**{parameter: value})
    with pytest.raises(ParameterError, match=f"`{parameter}` must be"):
        lexicon.export(tmp_path / "export.csv", **{parameter: value})
    assert not list(tmp_path.iterdir())


def test_select_with_huge_top_returns_all_rows(run_directory):
    assert idiomine.load(run_directory).select(top=1 << 40).height == 8


@pytest.mark.parametrize(
    ("method", "arguments", "parameter"),
    [
        ("find", [["red", "tape"]], "text"),
        ("find", ["red tape", "0.2"], "threshold"),
        ("find", ["red tape", None, "no"], "overlaps"),
        ("find_all", [5], "texts"),
        ("find_all", [["red tape", 5]], "texts"),
        ("find_in_words", ["red tape"], "words"),
        ("find_in_words", [["red", 5]], "words"),
        ("find_in_sentences", [["red", "tape"]], "sentences"),
        ("find_in_sentences", [None], "sentences"),
        ("restrict", ["red tape"], "expressions"),
        ("export", [5], "path"),
        ("export", [None, "xls"], "format"),
    ],
)
def test_method_with_invalid_argument_names_parameter(method, arguments, parameter):
    with pytest.raises(ParameterError, match=f"`{parameter}` must be"):
        getattr(idiomine.load(["red tape"]), method)(*arguments)


@pytest.mark.parametrize(
    "derive_lexicon",
    [
        lambda lexicon: lexicon,
        lambda lexicon: lexicon.restrict(["red tape"]),
        lambda lexicon: lexicon._with_counts({"red tape": 2}),
        lambda lexicon: idiomine.load(lexicon, lemmas=True),
        lambda lexicon: pickle.loads(pickle.dumps(lexicon)),
    ],
)
def test_export_to_source_file_is_refused(file_factory, tmp_path, monkeypatch, derive_lexicon):
    path = file_factory("my.csv", CSV_CONTENT)
    monkeypatch.chdir(tmp_path)
    lexicon = derive_lexicon(idiomine.load("my.csv"))
    monkeypatch.chdir(tmp_path.parent)
    with pytest.raises(IdiomineError, match="also an input"):
        lexicon.export(path, top=2)
    assert path.read_text() == CSV_CONTENT


def test_export_to_marks_file_is_refused(marks_path):
    with pytest.raises(IdiomineError, match="part of the run"):
        idiomine.load("en").export(marks_path)


def test_pickle_refers_only_to_public_class_and_loads_in_new_process(run_directory):
    lexicon = idiomine.load(run_directory)
    lexicon.find(TEXT)
    operations = pickletools.genops(pickle.dumps(lexicon, protocol=3))
    assert [argument for opcode, argument, _ in operations if opcode.name == "GLOBAL"] == ["idiomine Lexicon"]
    copy = pickle.loads(pickle.dumps(lexicon))
    assert copy.full_table.equals(lexicon.full_table)
    assert (repr(copy), copy.info, copy.find(TEXT)) == (repr(lexicon), lexicon.info, lexicon.find(TEXT))
    command = [sys.executable, "-c", "import pickle, sys; print(len(pickle.load(sys.stdin.buffer)))"]
    assert subprocess.check_output(command, input=pickle.dumps(lexicon)) == b"8\n"
