import io
import json
import random
import shutil
import sys

import numpy as np
import polars as pl
import pytest

import idiomine
from idiomine.identification.model_files import load_model
from idiomine.io.checksums import compute_checksum

# An invented language. "kalu mori" is an expression after "zo", and literal after "ni".
LANG = "qaa"
NOUNS, VERBS = ["tavi", "suri", "pelki", "doni", "feri", "goli"], ["banu", "seku", "ritu", "holu"]


def generate_corpus(sentence_count, seed, columns="ID FORM UPOS PARSEME:MWE"):
    rng, lines = random.Random(seed), [f"# global.columns = {columns}"]
    for _ in range(sentence_count):
        is_expression = rng.random() < 0.5
        words = [
            *[(rng.choice(NOUNS), "NOUN", "*"), (rng.choice(VERBS), "VERB", "*"), ("e", "CCONJ", "*")],
            ("zo" if is_expression else "ni", "ADV", "*"),
            *[("kalu", "VERB", "1:VID" if is_expression else "*"), ("mori", "NOUN", "1" if is_expression else "*")],
            (".", "PUNCT", "*"),
        ]
        for number, cells in enumerate(words, 1):
            row = dict(zip(["ID", "FORM", "UPOS", "PARSEME:MWE"], [str(number), *cells], strict=True))
            lines.append("\t".join(row[column] for column in columns.split()))
        lines.append("")
    return "\n".join(lines) + "\n"


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    directory = tmp_path_factory.mktemp("data")
    (directory / "train.cupt").write_text(generate_corpus(200, 0))
    (directory / "test.cupt").write_text(generate_corpus(40, 1, "ID FORM PARSEME:MWE"))
    (directory / "tags.conllu").write_text(generate_corpus(30, 2, "ID FORM UPOS"))
    (directory / "list.txt").write_text("kalu mori\n")
    return directory


@pytest.fixture(scope="module")
def trained_model(cli, data):
    cli("train", "train.cupt", "-o", "model", "--lang", LANG, "--lexicon", "list.txt", cwd=data)
    return data / "model"


@pytest.fixture
def model(trained_model, tmp_path):
    return shutil.copytree(trained_model, tmp_path / "model")


def edit_manifest(model, **fields):
    (model / "model.json").write_text(json.dumps(json.loads((model / "model.json").read_text()) | fields))


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def test_train_command_model_separates_expressions_from_literal_uses(cli, data, trained_model):
    output = cli("evaluate", "list.txt", "--gold", "test.cupt", "--model", trained_model, cwd=data).stdout
    scores = pl.read_csv(io.StringIO(output), separator="\t").filter(measure="expression")
    assert scores.filter(pl.col("subset").is_in(["all", "seen", "verb-idiom"]))["f1"].to_list() == [1, 1, 1]
    assert idiomine.evaluate(data / "list.txt", gold=data / "test.cupt")["precision"][0] < 0.7
    output = cli("tag", "--model", trained_model, stdin="tavi banu e ni kalu mori .\nsuri seku e zo kalu mori .").stdout
    assert [(match["line"], match["text"]) for match in map(json.loads, output.splitlines())] == [(2, "kalu mori")]


def test_train_command_writes_the_documented_files(data, trained_model):
    manifest = json.loads((trained_model / "model.json").read_text())
    assert (manifest["format"], manifest["kind"], manifest["lang"]) == (1, "identification", LANG)
    assert manifest["checksums"].keys() == {"tagger.npz", "classifier.npz", "expressions.txt"}
    source = {"name": "train.cupt", "checksum": compute_checksum(data / "train.cupt"), "sentences": 200, "words": 1400}
    assert manifest["training"]["tagger"]["files"] == manifest["training"]["classifier"]["files"] == [source]
    assert (trained_model / "expressions.txt").read_text() == "kalu mori\n"
    for path in trained_model.glob("*.npz"):
        with np.load(path, allow_pickle=False) as arrays:
            assert dict(arrays)


def test_train_same_files_give_the_same_bytes(data, trained_model, tmp_path):
    directory = idiomine.train([data / "train.cupt"] * 2, tmp_path / "again", lang=LANG, lexicon=data / "list.txt")
    assert read_files(directory) == read_files(trained_model)


def test_train_command_only_a_treebank_replaces_a_model_with_a_tagger(cli, data, model):
    arguments = ["train", "--treebank", data / "tags.conllu", "-o", model, "--lang", LANG]
    assert "Set --force" in cli(*arguments, ok=False).stderr
    cli(*arguments, "--force")
    assert read_files(model).keys() == {"model.json", "tagger.npz"}
    assert load_model(model).classifier is None


def test_train_treebank_is_preferred_to_the_tags_of_the_cupt_files(data, tmp_path):
    directory = idiomine.train(data / "train.cupt", tmp_path / "model", lang=LANG, treebank=data / "tags.conllu")
    assert load_model(directory).metadata["training"]["tagger"]["files"][0]["name"] == "tags.conllu"


def test_train_files_without_tags_give_only_a_classifier(tmp_path, caplog):
    (tmp_path / "a.cupt").write_text(generate_corpus(200, 0, "ID FORM PARSEME:MWE"))
    directory = idiomine.train(tmp_path / "a.cupt", tmp_path / "model", lang=LANG)
    assert load_model(directory).tagger is None
    assert "set `treebank`" in caplog.text
    assert idiomine.evaluate(gold=tmp_path / "a.cupt", model=directory)["f1"][0] == 1


def test_train_detected_language_with_a_shipped_tagger_keeps_it(data, tmp_path):
    corpus = generate_corpus(100, 0)
    for form, german_form in {"e": "und", "zo": "nicht", "ni": "auch", "tavi": "ich", "banu": "ist"}.items():
        corpus = corpus.replace(f"\t{form}\t", f"\t{german_form}\t")
    (tmp_path / "a.cupt").write_text(corpus)
    model = load_model(idiomine.train(tmp_path / "a.cupt", tmp_path / "model", lexicon=data / "list.txt"))
    assert (model.lang, model.tagger) == ("de", None)


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ({"inputs": None}, "nothing to train on"),
        ({"inputs": 5}, "`inputs` must be a path"),
        ({"inputs": "-"}, "not standard input"),
        ({"inputs": "missing.cupt"}, "missing.cupt does not exist"),
        ({"inputs": "tags.conllu"}, "tags.conllu, line 1: global.columns must include PARSEME:MWE"),
        ({"inputs": None, "treebank": "test.cupt"}, "test.cupt has no sentence .*UPOS"),
        ({"inputs": None, "treebank": "tags.conllu", "lexicon": "en"}, "`lexicon` is only for the classifier"),
        ({"lexicon": "en"}, f"the lexicon is for the language en, but the model is for {LANG}"),
        ({"lang": None}, "the language of train.cupt was not detected"),
        ({"lang": "Basque"}, "`lang` must be a language code"),
        ({"out": "list.txt"}, "not a model directory"),
        ({"out": "list.txt/model"}, "list.txt is a file"),
    ],
)
def test_train_invalid_argument_is_reported(data, tmp_path, monkeypatch, arguments, expected_message):
    monkeypatch.chdir(data)
    with pytest.raises(idiomine.IdiomineError, match=expected_message):
        idiomine.train(**{"inputs": "train.cupt", "out": tmp_path / "model", "lang": LANG} | arguments)
    assert not any(tmp_path.iterdir())


def test_train_without_lightgbm_names_the_extra(data, trained_model, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    with pytest.raises(idiomine.IdiomineError, match=r"\[train\]"):
        idiomine.train(data / "train.cupt", tmp_path / "model", lang=LANG)
    assert idiomine.train(None, tmp_path / "tagger", lang=LANG, treebank=data / "tags.conllu").is_dir()
    assert idiomine.load(model=trained_model).find("tavi banu e zo kalu mori .")


@pytest.mark.parametrize(
    "files",
    [
        {"notes.txt": "mine"},
        {"model.json": '{"layers": []}', "classifier.npz": "mine"},
        {"model.json": "[1]"},
        {"expressions.txt": "mine"},
    ],
)
def test_train_foreign_directory_is_never_replaced(data, tmp_path, files):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(idiomine.IdiomineError, match="not a model directory"):
        idiomine.train(None, tmp_path, lang=LANG, treebank=data / "tags.conllu", force=True)
    assert read_files(tmp_path) == {name: text.encode() for name, text in files.items()}


def test_train_model_with_a_user_file_or_an_input_is_not_replaced(data, model):
    with pytest.raises(idiomine.IdiomineError, match="is also an input"):
        idiomine.train(data / "train.cupt", model, lang=LANG, lexicon=model / "expressions.txt", force=True)
    (model / "notes.txt").touch()
    with pytest.raises(idiomine.IdiomineError, match="not a model directory"):
        idiomine.train(data / "train.cupt", model, lang=LANG, force=True)


def test_train_failed_write_keeps_the_old_model(data, trained_model, model, monkeypatch):
    def raise_disk_full(*_):
        raise OSError("no space left")

    monkeypatch.setattr("idiomine.identification.model_files.write_json", raise_disk_full)
    with pytest.raises(OSError, match="no space left"):
        idiomine.train(None, model, lang=LANG, treebank=data / "tags.conllu", force=True)
    assert read_files(model) == read_files(trained_model)
    assert list(model.parent.iterdir()) == [model]


def test_train_private_input_gives_a_private_model(data, tmp_path):
    (path := tmp_path / "private.conllu").write_bytes((data / "tags.conllu").read_bytes())
    path.chmod(0o600)
    assert idiomine.train(None, tmp_path / "model", lang=LANG, treebank=path).stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("name", ["model.json", "tagger.npz", "classifier.npz", "expressions.txt"])
@pytest.mark.parametrize("is_deleted", [False, True])
def test_load_model_truncated_or_deleted_file_is_named(model, name, is_deleted):
    (model / name).write_bytes((model / name).read_bytes()[:-5])
    if is_deleted:
        (model / name).unlink()
    with pytest.raises(idiomine.IdiomineError, match=f"is corrupt: {name}"):
        load_model(model)


@pytest.mark.parametrize("name", ["tagger.npz", "classifier.npz"])
def test_load_model_pickled_array_with_a_valid_checksum_is_rejected(model, name):
    np.savez(model / name, format_version=np.array([{}], object))
    edit_manifest(model, checksums={name: compute_checksum(model / name)})
    with pytest.raises(idiomine.IdiomineError, match="corrupt"):
        load_model(model)


@pytest.mark.parametrize(
    ("fields", "expected_message"),
    [
        ({"format": 2}, "has format 2, which needs a newer idiomine"),
        ({"format": "1"}, "model.json is missing or invalid"),
        ({"lang": None}, "model.json is missing or invalid"),
        ({"checksums": {}}, "model.json is missing or invalid"),
        ({"checksums": {"../list.txt": ""}}, "model.json is missing or invalid"),
        ({"kind": None}, "is not a model for finding expressions"),
    ],
)
def test_load_model_invalid_manifest_is_reported(model, fields, expected_message):
    edit_manifest(model, **fields)
    with pytest.raises(idiomine.IdiomineError, match=expected_message):
        load_model(model)


@pytest.mark.parametrize("arguments", [{"lang": "en"}, {"source": "en"}])
def test_load_model_of_another_language_is_rejected(trained_model, arguments):
    with pytest.raises(idiomine.IdiomineError, match=f"is for the language {LANG}, but .* en"):
        idiomine.load(model=trained_model, **arguments)
