import io
import json
import shutil
from pathlib import Path

import polars as pl
import pytest

CONLLU = """\
1 The the DET _ _ 2 det _ _
2 nurses nurse NOUN _ Number=Plur 3 nsubj _ _
3 painted paint VERB _ Tense=Past|VerbForm=Fin 0 root _ _
4 the the DET _ _ 6 det _ _
5 new new ADJ _ _ 6 amod _ _
6 house house NOUN _ _ 3 obj _ _
7 in in ADP _ _ 8 case _ _
8 Rome Rome PROPN _ _ 3 obl _ SpaceAfter=No
9 . . PUNCT _ _ 3 punct _ _
""".replace(" ", "\t")


def read_lines(path):
    return Path(path).read_text("utf-8").splitlines()


def convert_to_utf16(*names):
    for path in map(Path, names):
        path.write_text(path.read_text("utf-8"), "utf-16")


def test_translate_draw_keeps_empty_lines_and_draws_on_stderr(cli, model_directory):
    text = "\ufeffThe old farmers bought the white table.\r\n\r\nThe new law came into force in Rome."
    result = cli("mt", "translate", model_directory, "--draw", stdin=text)
    assert result.stdout.split("\n") == [
        "Los granjeros viejos compraron la mesa blanca.",  # neither noun phrase is in the training text
        "",
        "La norma nueva entró en vigor en Roma.",
        "",
    ]
    before, after = result.stderr.split("before collapsing")[1].splitlines()[1].split("  (past)")[:2]
    assert (before, after.strip()) == ("come  v:fin", "[came into force]  v:fin")


def test_translate_draw_on_terminal_precedes_each_line(terminal_cli, model_directory):
    output = terminal_cli("mt", "translate", model_directory, "--conllu", "--draw", stdin=f"{CONLLU}\n{CONLLU}")
    lines = [line for line in output.splitlines() if line.startswith(("paint", "Las"))]
    assert lines == ["paint  v:fin  (past)", "Las enfermeras pintaron la casa nueva en Roma."] * 2


def test_translate_conllu_file_with_options_writes_output(cli, model_directory, tmp_path):
    (tmp_path / "input.conllu").write_text(CONLLU, "utf-16")
    options = ["--encoding", "utf-16", "--workers", 2, "--output", tmp_path / "output.es"]
    assert cli("mt", "translate", model_directory, tmp_path / "input.conllu", *options).stdout == ""
    assert read_lines(tmp_path / "output.es") == ["Las enfermeras pintaron la casa nueva en Roma."]


def test_train_options_are_recorded_and_force_replaces_model(cli, model_directory, working_directory):
    shutil.copytree(model_directory, "model")
    convert_to_utf16("small.en", "small.es", "dev.en", "dev.es")
    arguments = ["mt", "train", "--source", "small.en", "--target", "small.es", "-o", "model", "--encoding", "utf-16"]
    arguments += ["--dev", "dev.en", "dev.es", "--lexicon", "idioms.tsv", "--threshold", 0.1]
    arguments += ["--collapsing", "ALWAYS", "--seed", 7, "--workers", 2]
    assert "Set --force" in cli(*arguments, ok=False).stderr
    cli(*arguments, "--force")
    manifest = json.loads(Path("model/model.json").read_bytes())
    expected = {"pairs": 60, "seed": 7, "collapsing": "always", "threshold": 0.1, "expressions": 1}
    assert {name: manifest[name] for name in expected} == expected


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ("train --source test.en dev.en --target test.es test.es -o model", "dev.en has 30 lines and test.es has 40"),
        ("train --source test.en --target test.es -o . --force", "would be lost"),
        ("train --source test.en --target test.es -o model -l none --threshold 1", "no effect with --lexicon none"),
        ("experiment --train train --test test -o results --seeds 0", "--seeds must be an integer between 1 and"),
        ("select test.en test.es -o test.en selected.es", "also an input"),
    ],
)
def test_commands_invalid_arguments_name_the_cause(cli, working_directory, arguments, expected_message):
    assert expected_message in cli("mt", *arguments.split(), ok=False).stderr


def test_experiment_prints_tables_and_resumes(cli, corpus, model_directory, tmp_path):
    arguments = ["mt", "experiment", "--train", corpus / "train", corpus / "small", "--test", corpus / "test"]
    arguments += ["--lexicon", corpus / "idioms.tsv", "--threshold", 0.1, 0.5, "--seeds", 2, "--workers", 1]
    first_result = cli(*arguments, "-o", tmp_path)
    titles = [line.split(":")[0] for line in first_result.stdout.splitlines() if line.startswith("#")]
    assert titles == ["# Table 4", "# Table 5", "# The poster's table"]
    results = pl.read_csv(tmp_path / "results.tsv", separator="\t").filter(train="parallel/train")
    assert results["system"].to_list() == ["baseline", "idioms", "control", "idioms", "control"]
    assert results["seeds"].to_list() == [2] * 5
    assert results["train_types"].to_list()[:4] == [0, 1, 1, 2]
    test_text = (corpus / "test.en").read_text()
    assert results["test_tokens"][3] == test_text.count("came into force") + test_text.count("kicked the bucket") > 0
    assert results["bleu"].min() > 80
    assert (tmp_path / "bleu.png").read_bytes().startswith(b"\x89PNG")
    assert len(json.loads(next((tmp_path / "runs").iterdir()).read_bytes())["lines"]) == 40
    second_result = cli(*arguments, "-o", tmp_path)
    assert second_result.stdout == first_result.stdout
    assert "training" not in second_result.stderr


def test_experiment_options_on_terminal_select_the_systems(terminal_cli, working_directory):
    convert_to_utf16(*(f"{name}.{language}" for name in ("small", "dev", "test") for language in ("en", "es")))
    arguments = ["mt", "experiment", "--train", "small", "--dev", "dev", "--test", "test", "--encoding", "utf-16"]
    arguments += ["-l", "idioms.tsv", "--size", 3, "--seeds", 1, "--no-control", "--collapsing", "always"]
    output = terminal_cli(*arguments, "-o", "results")
    assert "# Table 5" in output
    assert "\t" not in output
    assert "holding out" not in output
    results = pl.read_csv("results/results.tsv", separator="\t")
    assert results.select("system", "threshold").rows() == [("baseline", None), ("idioms", 0.2)]
    assert results["test_used"][1] == results["test_tokens"][1] > 0


def test_select_writes_pairs_with_an_expression(cli, working_directory):
    pairs = zip(read_lines("test.en"), read_lines("test.es"), strict=True)
    expected = [pair for pair in pairs if "force" in pair[0] or "kick" in pair[0]]
    convert_to_utf16("test.en", "test.es")
    options = ["--lexicon", "idioms.tsv", "--threshold", 0.5, "--encoding", "utf-16"]
    result = cli("mt", "select", "test.en", "test.es", *options, "-o", "selected.en", "selected.es")
    assert list(zip(read_lines("selected.en"), read_lines("selected.es"), strict=True)) == expected != []
    assert f"selected {len(expected)} of 40 pairs" in result.stderr


def test_compare_system_with_itself_is_not_significant(cli, working_directory):
    Path("output.es").write_text(Path("test.es").read_text("utf-8").replace(" la ", " el "), "utf-8")
    options = ["--source", "test.en", "--lexicon", "idioms.tsv", "--threshold", 0.1, "--format", "csv"]
    table = pl.read_csv(io.StringIO(cli("mt", "compare", "test.es", "output.es", "output.es", *options).stdout))
    assert table["system"].to_list() == ["output.es", "output.es (2)"] * 2
    assert table["bleu_p"].to_list() == table["chrf_p"].to_list() == [None, 1, None, 1]
    assert table["sentences"].to_list() == [40, 40] + [Path("test.en").read_text().count("came into force")] * 2


def test_compare_seed_changes_p_value_in_output_file(cli, terminal_cli, working_directory):
    references = read_lines("test.es")
    for name, index in (("first.es", 0), ("second.es", 1)):
        Path(name).write_text("\n".join([*references[:index], "x", *references[index + 1 :]]), "utf-8")
    convert_to_utf16("test.es", "first.es", "second.es")
    arguments = ["mt", "compare", "test.es", "first.es", "second.es", "--encoding", "utf-16"]
    for seed in (1, 2):
        assert cli(*arguments, "--seed", seed, "-o", f"{seed}.parquet").stdout == ""
    first_table, second_table = pl.read_parquet("1.parquet"), pl.read_parquet("2.parquet")
    assert first_table["bleu"].equals(second_table["bleu"])
    assert not first_table["bleu_p"].equals(second_table["bleu_p"])
    output = terminal_cli(*arguments)
    assert "chrf_gain" in output
    assert "\t" not in output
