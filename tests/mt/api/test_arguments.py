"""Validation, output guards and missing dependencies of the public functions."""

import pkgutil
import shutil
import sys
from pathlib import Path

import polars as pl
import pytest

import idiomine
from idiomine import IdiomineError, ParameterError, mt
from idiomine.io.run_directory import LEXICON_FILE, MARKS_FILE, STEPS_DIRECTORY, write_manifest

VALID_ARGUMENTS = {
    "train": {"source": "small.en", "target": "small.es"},
    "translate": {"model": "model", "input": "test.en"},
    "experiment": {"train": "small", "test": "test", "output": "results"},
    "select": {"source": "test.en", "target": "test.es"},
    "compare": {"reference": "test.es", "systems": ["test.en"]},
}


def call_function(name, **arguments):
    return getattr(mt, name)(**VALID_ARGUMENTS[name] | arguments)


def read_files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_public_names_are_not_shadowed_by_submodules():
    assert {module.name for module in pkgutil.iter_modules(mt.__path__)}.isdisjoint(mt.__all__)


@pytest.mark.parametrize(
    ("function", "parameter", "value"),
    [
        ("train", "source", []),
        ("train", "target", 5),
        ("train", "output", 5),
        ("train", "threshold", float("nan")),
        ("train", "dev", "dev.en"),
        ("train", "collapsing", "never"),
        ("train", "seed", -1),
        ("train", "workers", 0),
        ("train", "force", "no"),
        ("train", "encoding", None),
        ("translate", "model", None),
        ("translate", "input", "The law came into force."),
        ("translate", "input", ["The law", None]),
        ("translate", "input", {"text": "The law"}),
        ("translate", "input", pl.DataFrame({"text": ["The law"]})),
        ("translate", "draw", "yes"),
        ("experiment", "threshold", [0.1, None]),
        ("experiment", "threshold", "0.1"),
        ("experiment", "size", [0]),
        ("experiment", "seeds", 0),
        ("experiment", "control", None),
        ("select", "output", "selected.en"),
        ("compare", "systems", []),
        ("compare", "seed", 1.5),
        ("compare", "format", "docx"),
    ],
)
def test_invalid_argument_error_names_the_parameter(working_directory, function, parameter, value):
    with pytest.raises(ParameterError, match=f"^`{parameter}` must be"):
        call_function(function, **{parameter: value})


@pytest.mark.parametrize(
    ("function", "arguments", "expected_message"),
    [
        ("train", {"source": ["small.en", "dev.en"]}, "got 2 and 1"),
        ("train", {"source": "idioms.tsv", "target": "idioms.tsv"}, "at least 20 sentence pairs, got 5"),
        ("translate", {"input": ["The law"], "conllu": True}, "must be a path"),
        ("experiment", {"dev": ["dev", "dev"]}, "got 2 for 1"),
        ("experiment", {"dev": "test"}, "both `test` and `dev`"),
        ("experiment", {"test": "missing"}, "missing.en does not exist"),
        ("compare", {"threshold": 0.5}, "Set `source`"),
        ("compare", {"output": "scores.xyz"}, "cannot infer a format"),
    ],
)
def test_inconsistent_arguments_raise(working_directory, function, arguments, expected_message):
    with pytest.raises(IdiomineError, match=expected_message):
        call_function(function, **arguments)


@pytest.mark.parametrize(
    ("function", "arguments", "expected_message"),
    [
        ("train", {"output": "small.en", "force": True}, "would be lost"),
        ("train", {"output": "run", "force": True}, "would be lost"),
        ("train", {"output": f"run/{STEPS_DIRECTORY}/model"}, "part of the run"),
        ("train", {"output": "model", "force": True, "lexicon": "model/expressions.parquet"}, "also an input"),
        ("translate", {"output": "test.en"}, "also an input"),
        ("translate", {"output": "model/model.json"}, "inside the model"),
        ("translate", {"output": "model/output.es"}, "inside the model"),
        ("translate", {"output": f"run/{MARKS_FILE}"}, "part of the run"),
        ("experiment", {"output": "small.en"}, "neither empty nor an experiment"),
        ("experiment", {"output": "model"}, "neither empty nor an experiment"),
        ("experiment", {"output": f"run/{STEPS_DIRECTORY}"}, "part of the run"),
        ("experiment", {"output": "previous", "lexicon": "previous/results.tsv"}, "also an input"),
        ("select", {"output": ("selected", "./selected")}, "two outputs"),
        ("select", {"output": ("selected.en", "test.es")}, "also an input"),
        ("select", {"output": ("idioms.tsv", "selected.es"), "lexicon": "idioms.tsv"}, "also an input"),
        ("select", {"output": ("selected.en", f"run/{LEXICON_FILE}")}, "part of the run"),
        ("compare", {"output": "test.en", "format": "tsv"}, "also an input"),
        ("compare", {"output": "idioms.tsv", "source": "test.en", "lexicon": "idioms.tsv"}, "also an input"),
        ("compare", {"output": f"run/{MARKS_FILE}"}, "part of the run"),
    ],
)
def test_conflicting_output_raises_and_changes_no_file(
    working_directory, model_directory, function, arguments, expected_message
):
    shutil.copytree(model_directory, "model")
    write_manifest(Path("run"), {})
    Path("previous/runs").mkdir(parents=True)
    shutil.copy("idioms.tsv", "previous/results.tsv")
    expected_files = read_files()
    with pytest.raises(IdiomineError, match=expected_message):
        call_function(function, **arguments)
    assert read_files() == expected_files


def test_output_guard_covers_loaded_model_and_lexicon(working_directory, model_directory):
    model = mt.Model.load(shutil.copytree(model_directory, "model"))
    with pytest.raises(IdiomineError, match="inside the model"):
        mt.translate(model, ["The law"], "model/order.npy")
    with pytest.raises(IdiomineError, match="also an input"):
        call_function("select", output=("idioms.tsv", "selected.es"), lexicon=idiomine.load("idioms.tsv"))


@pytest.mark.parametrize(
    ("function", "module"),
    [("train", "eflomal"), ("experiment", "eflomal"), ("experiment", "sacrebleu"), ("compare", "sacrebleu")],
)
def test_missing_extra_error_names_the_install_command(working_directory, monkeypatch, function, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(IdiomineError, match=rf'{module} is not installed.*pip install ".\[mt\]"'):
        call_function(function)
    assert not Path("results").exists()


def test_select_without_extra_returns_pairs(working_directory, monkeypatch):
    for module in ("eflomal", "sacrebleu", "spacy"):
        monkeypatch.setitem(sys.modules, module, None)
    selection = call_function("select", lexicon=["came into force"])
    assert len(selection.source) == Path("test.en").read_text().count("came into force") > 0
    assert all("en vigor" in line for line in selection.target)
