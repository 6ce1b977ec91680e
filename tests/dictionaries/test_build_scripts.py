import lzma
import runpy
import sys
from pathlib import Path

import polars as pl

import idiomine
from idiomine.dictionaries.headwords import is_in_dictionary, load_headwords

SCRIPT_DIRECTORY = Path(__file__).parents[2] / "scripts"
LISTS = {
    "wiktionary": ["take a stand\tv", "take the stand\tv", "lose one's temper\tv", "hands down\tadv", "2 of 3\tnum"],
    "wordnet": ["Acer rubrum\tn\tnoun.plant", "hand down\tv\tverb.possession", "July 1\tn\tnoun.time"],
    "magpie-idioms": ["lose your temper", "Citations:red tape"],
}


def run_script(monkeypatch, name, *arguments):
    monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
    runpy.run_path(str(SCRIPT_DIRECTORY / name), run_name="__main__")


def test_build_dictionaries_small_lists_are_cleaned_and_merged(tmp_path, monkeypatch):
    (tmp_path / "dictionaries").mkdir()
    for name, rows in LISTS.items():
        content = "\n".join(["expression", *rows]).encode()
        (tmp_path / f"dictionaries/en-{name}.tsv.xz").write_bytes(lzma.compress(content))
    run_script(monkeypatch, "build_dictionaries.py", tmp_path, "--lang", "en", "--output", tmp_path)
    assert pl.read_parquet(tmp_path / "en.parquet").drop("pattern").rows() == [
        ("Acer rubrum", "name", "wordnet"),
        ("hand down", "verb-particle", "wordnet"),
        ("hands down", "modifier", "wiktionary"),
        ("lose one's temper", "verb-idiom", "magpie,wiktionary"),
        ("take a stand", "light-verb", "wiktionary"),
        ("take the stand", "verb-idiom", "wiktionary"),
    ]


def test_join_run_scores_headwords_and_adds_other_mined_rows(sample_run):
    run, expressions = idiomine.Run(sample_run), ["red tape", "shoot the breeze"]
    headwords = load_headwords("en").filter(pl.col("expression").is_in(expressions)).with_columns(in_dictionary=True)
    table = runpy.run_path(str(SCRIPT_DIRECTORY / "build_built_in.py"))["join_run"](headwords, run, "en")
    assert table["count"][:2].to_list() == [run.concordance("red tape").height, 0]
    assert table["compositionality"][:2].is_null().to_list() == [False, True]
    assert table.height > 2 and not is_in_dictionary(table["pattern"][2:], "en").any()
