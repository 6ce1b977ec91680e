"""`entry`, on written sentences among the synthetic documents."""

import io
import json
from concurrent.futures import ThreadPoolExecutor

import openpyxl
import polars as pl
import pytest

import idiomine
from idiomine import IdiomineError, ParameterError
from idiomine.counting import occurrences
from idiomine.patterns.categories import CATEGORIES
from idiomine.runs import examples

COLUMNS = [
    *("category", "expression", "pattern", "count", "compositionality", "unithood", "in_dictionary"),
    *("fillers", "examples"),
]
BEST_EXAMPLES = [
    "The meeting will take place in the old house near the river next week.",
    "A long fight took place between two young men after the game last night.",
    "Most weddings take place on warm days when every garden is full of flowers.",
]
DEFECTIVE_EXAMPLES = [
    "The vote took place.",
    "It took place in a small room at the back of our school last year.",
    "However, some talks took place before anyone else had come to the city.",
    "The trial (see page 12) took place in 1984 at 10 or 11 in the morning.",
    "A race between John Smith and Mary Jones took place near London in the spring.",
    "and the sale took place while we were all asleep in our beds upstairs",
    'The show took place," said a man who was standing by his open door.',
    f"A very long talk took place {'and went on and on ' * 6}until morning came.",
]
ENGLISH_SENTENCES = [
    *["She took the cost into account."] * 3,
    *["They take the high costs of the war into account."] * 2,
    *["The risk was taken into account."] * 2,
    "We took it into account.",
    *["He took off his black hat."] * 4,
    *["She took her coat off."] * 2,
    "The plane took off.",
    *["We depend on the local farmers."] * 3,
    "They depended on him.",
    *["She made a hard decision."] * 2,
    "They made the decision.",
    *["He pulled my leg."] * 2,
    "She pulled the teacher's leg.",
    *["We shook hands."] * 5,
    *["She raised her left hand."] * 5,
    "=SUM and \x1b[31m: we shook hands over the deal at the end of the day.",
    f"They shook hands {'and smiled ' * 100}all day.",
]
GERMAN_SENTENCES = [
    *["Die Wahl fand am 24. Mai in der Stadt statt."] * 3,
    *["Das Fest hat gestern stattgefunden."] * 3,
    *["Er gab nach einem Jahr seinen Beruf auf."] * 4,
    *["Sie hat die Hoffnung aufgegeben."] * 2,
]


@pytest.fixture(scope="module")
def run(documents, tmp_path_factory):
    # A near-duplicate, and a second good sentence in a document, must give way to the other examples.
    near_duplicate = BEST_EXAMPLES[0].replace("old", "old, old")
    same_document = f"{BEST_EXAMPLES[1]} Big changes take place slowly, and few people notice them at first."
    texts = [*DEFECTIVE_EXAMPLES, BEST_EXAMPLES[0], near_duplicate, same_document, BEST_EXAMPLES[2], *ENGLISH_SENTENCES]
    directory = tmp_path_factory.mktemp("entry") / "run"
    return idiomine.mine([*documents, *texts], directory, lang="en", workers=1, layout="lines", keep_duplicates=True)


@pytest.fixture(scope="module")
def german_run(documents, tmp_path_factory):
    texts = [text.replace("the", "der").replace("of", "von").replace("and", "und") for text in documents]
    directory = tmp_path_factory.mktemp("entry") / "run"
    return idiomine.mine([*texts, *GERMAN_SENTENCES], directory, lang="de", workers=1, keep_duplicates=True)


def get_usage(run, pattern, example_count=3, count=1):
    rows = pl.DataFrame({"pattern": [pattern], "count": [count]})
    return run._get_entry_builder().add_usage(rows, example_count).row(0, named=True)


def get_fillers(run, pattern):
    return [(filler["text"].lower(), filler["count"]) for filler in get_usage(run, pattern)["fillers"]]


@pytest.mark.parametrize("include_flagged", [False, True])
def test_entry_has_the_lexicon_rows_with_the_word_by_category(run, include_flagged):
    word = "temper"
    rows = run.lexicon.select(all=include_flagged).filter(pl.col("pattern").str.contains(rf"\b{word}/"))
    expected = sorted(rows.select(COLUMNS[:7]).rows(), key=lambda row: (*CATEGORIES, None).index(row[0]))
    table = run.entry(word, all=include_flagged)
    assert table.drop("flag", strict=False).columns == COLUMNS
    assert ("flag" in table.columns) == include_flagged
    assert table.select(COLUMNS[:7]).rows() == expected


@pytest.mark.parametrize(("word", "forms"), [("take", ["took", "Taken", " TAKES "]), ("hand", ["hands", "hand's"])])
def test_entry_any_form_gives_the_same_table(run, word, forms):
    expected = run.entry(word, all=True)
    assert {"take place", "shake hands"} & set(expected["expression"])
    assert all(run.entry(form, all=True).equals(expected) for form in forms)


def test_entry_verb_does_not_find_the_adjective_of_its_participle(run):
    assert run.entry("left", all=True)["pattern"].str.contains("left/ADJ").any()
    assert run.entry("leave", all=True).is_empty()


def test_entry_german_verb_finds_its_particle_verb(german_run):
    for word in ("finden", "fand", "stattgefunden", "statt"):
        assert ("stattfinden", 6) in german_run.entry(word, all=True).select("expression", "count").rows()
    assert "stattfinden" not in german_run.entry("herausfinden", all=True)["expression"]


def test_entry_options_filter_and_sort_each_category(run):
    table = run.entry("take", all=True)
    assert table["category"].n_unique() > 1
    assert run.entry("take", all=True, top=1).equals(table.unique("category", keep="first", maintain_order=True))
    assert run.entry("take", all=True, new=True).equals(table.filter(~pl.col("in_dictionary")))
    assert run.entry("take", all=True, category="verb-particle").equals(table.filter(category="verb-particle"))
    sorted_table = run.entry("take", all=True, sort="count", examples=0)
    assert all(rows["count"].is_sorted(descending=True) for rows in sorted_table.partition_by("category"))
    assert sorted_table["examples"].list.len().sum() == 0


@pytest.mark.parametrize("word", ["flurble", "(", ".*", "\\"])
def test_entry_unknown_word_gives_an_empty_table(run, word):
    table = run.entry(word)
    assert (table.height, table.schema) == (0, run.entry("take", all=True).drop("flag").schema)


@pytest.mark.parametrize(
    "arguments", [{"word": ""}, {"word": "take place"}, {"word": 3}, {"top": -1}, {"examples": 101}, {"category": "x"}]
)
def test_entry_invalid_argument_is_named(run, arguments):
    with pytest.raises(ParameterError, match=next(iter(arguments))):
        run.entry(**{"word": "take"} | arguments)


def test_entry_paper_run_names_the_alternative(document_miner, tmp_path):
    paper_run = document_miner(tmp_path / "run", method="paper", top=200, max_length=2)
    with pytest.raises(IdiomineError, match="method paper.*--contains"):
        paper_run.entry("tape")


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("take/VERB <object> into/ADP account/NOUN", {"cost": 5, "risk": 2, "it": 1}),
        ("take/VERB off/PARTICLE", {"hat": 4, "coat": 2}),
        ("depend/VERB on/ADP", {"farmer": 3, "him": 1}),
        ("make/VERB <determiner> decision/NOUN", {"a": 2, "hard": 2, "the": 1}),
        ("pull/VERB <possessive> leg/NOUN", {"my": 2, "teacher's": 1}),
        ("shake/VERB hand/NOUN", {}),
        ("flurble/VERB up/PARTICLE", {}),
    ],
)
def test_fillers_are_counted_by_head_lemma(run, pattern, expected):
    fillers = get_fillers(run, pattern)
    assert dict(fillers) == expected
    assert [count for _, count in fillers] == sorted(expected.values(), reverse=True)


def test_fillers_german_object_has_its_capital(german_run):
    fillers = get_usage(german_run, "geben/VERB auf/PREFIX")["fillers"]
    assert fillers == [{"text": "Beruf", "count": 4}, {"text": "Hoffnung", "count": 2}]


def test_examples_are_the_readable_distinct_sentences(run):
    assert set(get_usage(run, "take/VERB place/NOUN")["examples"]) == set(BEST_EXAMPLES)


def test_examples_defective_sentences_come_last_and_whole(run):
    sentences = get_usage(run, "take/VERB place/NOUN", 100)["examples"]
    assert set(DEFECTIVE_EXAMPLES) <= set(sentences[3:])
    assert sentences[-1].startswith("and the sale")


def test_examples_omit_repeated_and_enormous_sentences(run):
    sentences = get_usage(run, "shake/VERB hand/NOUN")["examples"]
    assert sorted(sentence[:8] for sentence in sentences) == ["=SUM and", "We shook"]


def test_examples_are_sampled_but_fillers_are_not(run, monkeypatch):
    monkeypatch.setattr(examples, "MIN_SAMPLE_SIZE", 2)
    usage = get_usage(run, "take/VERB <object> into/ADP account/NOUN", 100, count=8)
    assert len(usage["examples"]) == 2
    assert sum(filler["count"] for filler in usage["fillers"]) == 8


def test_entry_concurrent_queries_on_a_new_run_agree(run):
    new_run = idiomine.Run(run.path)
    with ThreadPoolExecutor(4) as pool:
        tables = list(pool.map(lambda word: new_run.entry(word, all=True), ["take"] * 4))
    assert all(table.equals(run.entry("take", all=True)) for table in tables)


@pytest.mark.parametrize("max_share", [0, 1])
def test_search_crosses_an_ordinal_period_with_and_without_prefilter(german_run, monkeypatch, max_share):
    monkeypatch.setattr(occurrences, "_MAX_PREFILTERED_SHARE", max_share)
    assert idiomine.Run(german_run.path).concordance("stattfinden").height == 6


def test_entry_command_writes_readable_cells(cli, run, tmp_path):
    cli("entry", run.path, "--category", "verb-particle", "verb-idiom", "took", "--all", "-o", tmp_path / "take.xlsx")
    header, *rows = openpyxl.load_workbook(io.BytesIO((tmp_path / "take.xlsx").read_bytes())).active.values
    row = next(dict(zip(header, row, strict=True)) for row in rows if row[2] == "take/VERB off/PARTICLE")
    assert row["fillers"] == "hat (4); coat (2)"
    assert "She took her coat off." in row["examples"]
    output = cli("entry", run.path, "take", "--all", "--examples", 1, "--format", "jsonl").stdout
    assert {len(json.loads(line)["examples"]) for line in output.splitlines()} == {1}


def test_entry_command_new_omits_dictionary_entries(cli, run):
    new_rows = map(
        json.loads, cli("entry", run.path, "take", "--all", "--new", "--format", "jsonl").stdout.splitlines()
    )
    assert [row["expression"] for row in new_rows] == run.entry("take", all=True).filter(in_dictionary=False)[
        "expression"
    ].to_list()


def test_entry_command_on_a_terminal_prints_an_entry_as_text(terminal_cli, run):
    output = terminal_cli("entry", run.path, "hands", "--all", env={"NO_COLOR": "1", "TERM": "dumb"})
    assert output.startswith("hands\n")
    assert "\n  shake hands  count 7, " in output
    assert "\n    \N{BULLET} We shook hands." in output
    assert "\x1b[31m" not in output
