import io
import random

import polars as pl
import pytest

import idiomine
from idiomine.evaluation.identification_prediction import select_words
from idiomine.identification.gold import read_cupt

HEADER = "# global.columns = ID FORM PARSEME:MWE\n"
LEXICON = pl.DataFrame(
    {
        "expression": ["give up", "red tape", "take part", "New York", "at last"],
        "category": ["verb-particle", "nominal", "verb-idiom", "nominal", "modifier"],
    }
)
SENTENCES = [
    "We give/1:VPC.full up/1 and take/2:LVC.full part/2 .",
    "They cut/1:VID the red/1 tape/1 in New/2:NAME York/2 .",
    "He made/1:LVC.full a decision/1 at last , and quit/2:VPC.full .",
]


def format_sentence(sentence):
    """A word is FORM or FORM/CODES. A multiword token is FORM=WORD+WORD."""
    rows, word_count = [], 0
    for token in sentence.split():
        form, _, words = token.rpartition("=")
        if form:
            rows.append(f"{word_count + 1}-{word_count + 1 + words.count('+')}\t{form}\t*\n")
        for word in words.split("+"):
            word_count += 1
            word_form, _, codes = word.partition("/")
            rows.append(f"{word_count}\t{word_form}\t{codes or '*'}\n")
    return "".join(rows) + "\n"


@pytest.fixture
def write_cupt(tmp_path):
    def write(sentences, name="gold.cupt", comment=""):
        (tmp_path / name).write_text(HEADER + comment + "".join(map(format_sentence, sentences)), "utf-8")
        return tmp_path / name

    return write


def get_counts(table):
    """Return the gold, predicted and correct counts by measure and subset."""
    rows = table.select("measure", "subset", "gold_count", "predicted_count", "correct_count").rows()
    return {f"{measure} {subset}": tuple(counts) for measure, subset, *counts in rows}


def test_evaluate_cupt_gives_the_counts_of_each_subset(write_cupt):
    counts = get_counts(idiomine.evaluate(LEXICON, gold=write_cupt(SENTENCES)))
    assert {key: value for key, value in counts.items() if not key.startswith("token ")} == {
        "expression all": (5, 4, 2),
        "link all": (5, 4, 3),
        "expression seen": (2, 4, 2),
        "expression unseen": (3, 0, 0),
        "expression continuous": (3, 4, 2),
        "expression discontinuous": (2, 0, 0),
        "expression single-token": (1, 0, 0),
        "expression multi-token": (4, 4, 2),
        "expression verb-particle": (2, 1, 1),
        "expression light-verb": (2, 0, 0),
        "expression verb-idiom": (1, 1, 0),
        "expression nominal": (0, 1, 0),
        "expression modifier": (0, 1, 0),
    }
    assert (counts["token all"], counts["token verb-particle"]) == ((10, 8, 6), (3, 2, 2))


@pytest.mark.parametrize(
    ("category", "expected_counts"),
    [
        ("all", (6, 5, 3)),
        ("verbal", (5, 2, 2)),
        ("light-verb", (2, 0, 0)),  # take part is missed, once
        ("verb-idiom", (1, 0, 0)),  # and is no false match here
        (["name", "modifier"], (1, 1, 0)),
    ],
)
def test_evaluate_category_confusion_counts_at_most_once(write_cupt, category, expected_counts):
    table = idiomine.evaluate(LEXICON, gold=write_cupt(SENTENCES), category=category)
    assert get_counts(table)["expression all"] == expected_counts


def test_evaluate_random_corpus_equals_a_search_of_word_pairs(write_cupt):
    rng, sentences, gold, predicted = random.Random(0), [], set(), set()
    for index in range(200):
        words = rng.choices(["café", "noir", "red", "tape", ","], k=8)
        pairs = [(word, word + 1) for word in range(7)]
        predicted |= {(index, a, b) for a, b in pairs if f"{words[a]} {words[b]}" in ("café noir", "red tape")}
        first, second = rng.choice([*pairs, (1, 4)])
        gold.add((index, first, second))
        words[first] += "/1:N"
        words[second] += "/1"
        sentences.append(" ".join(words))
    row = idiomine.evaluate(["café noir", "red tape"], gold=write_cupt(sentences)).row(0, named=True)
    assert row["precision"] == len(gold & predicted) / len(predicted) > 0
    assert row["recall"] == len(gold & predicted) / len(gold)
    assert row["f1"] == pytest.approx(2 * len(gold & predicted) / (len(gold) + len(predicted)))


def test_evaluate_weak_expressions_give_the_strength_averaged_measure(write_cupt):
    path = write_cupt(["We cut red/1:N tape/1 at last"], comment="# weak_mwes = 2,3,4 5,6\n")
    rows = idiomine.evaluate(LEXICON, gold=path).filter(measure="link").select("subset", "precision", "recall", "f1")
    assert rows["subset"].to_list() == ["all", "with-weak", "strength-averaged"]
    expected = [1 / 2, 1, 2 / 3, 1, 2 / 3, 4 / 5, 3 / 4, 5 / 6, 11 / 15]
    assert rows.drop("subset").to_numpy().ravel().tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("lang", "expression", "sentence"),
    [
        ("es", "darse cuenta", "Quiero darme=dar/1:VID+me/1 cuenta/1 del=de+el error ."),
        ("es", "llevar a cabo", "Vamos a llevarlo=llevar/1:VID+lo a/1 cabo/1 ."),
        ("de", "zum Beispiel", "Das ist zum=zu/1:ADV+dem/1 Beispiel/1 gut ."),
        ("en", "red tape", "I do n't know the red/1:N tape/1 's cost ."),
    ],
)
def test_evaluate_match_in_a_surface_token_maps_to_its_words(write_cupt, lang, expression, sentence):
    counts = get_counts(idiomine.evaluate([expression], gold=write_cupt([sentence]), lemmas=True, lang=lang))
    assert counts["expression all"] == counts["expression seen"] == (1, 1, 1)


def test_evaluate_expression_inside_one_surface_token_has_two_words(write_cupt):
    lexicon = pl.DataFrame({"expression": ["quejarse"], "pattern": ["quejar/VERB <reflexive>"]})
    path = write_cupt(["Ellos no tienen que quejarse=quejar/1:IRV+se/1 de la comida , pero lo hacen ."])
    counts = get_counts(idiomine.evaluate(lexicon, gold=path, lemmas=True))
    assert counts["expression multi-token"] == counts["expression seen"] == (1, 1, 1)


def test_select_words_final_contraction_omits_the_article(write_cupt):
    [sentence] = read_cupt(write_cupt(["dio lugar al=a+el caos"]))
    assert select_words(sentence, [(0, 3), (4, 9), (10, 12)], "dar lugar a") == (0, 1, 2)


def test_evaluate_missed_variant_of_an_entry_is_seen(write_cupt):
    path = write_cupt(["The beans/1:VID were spilled/1 ."])
    assert get_counts(idiomine.evaluate(["spill beans"], gold=path))["expression seen"] == (1, 0, 0)


@pytest.mark.parametrize(
    ("sentence", "arguments", "expected_warning"),
    [
        ("We give/1:VPC.full up/1", {}, 'Set `category="verbal"`'),
        ("We give/1:VPC.full up/1", {"category": "saying"}, "no expression of the selected categories"),
        ("We give/1:V up/1", {"category": "light-verb"}, "labels of 1 expressions are too vague"),
        ("Das ist nicht mein/1:N Bier/1 , sagte sie .", {"lang": "es"}, "looks like de, but the lexicon is for es"),
    ],
)
def test_evaluate_misleading_comparison_is_warned_of(write_cupt, caplog, sentence, arguments, expected_warning):
    idiomine.evaluate(LEXICON, gold=write_cupt([sentence]), **arguments)
    assert expected_warning in caplog.text


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ({"gold": ["gold.cupt", "a.csv"]}, "gold.cupt is a .cupt file, but a.csv is not"),
        ({"gold": "gold.cupt", "plot": "a.png"}, "requires `gold` with files of ratings"),
        ({"gold": "gold.cupt", "min_probability": 2}, "`min_probability` must be"),
        ({"gold": "gold.cupt", "category": "verb"}, "`category` must be"),
        ({"gold": "gold.cupt", "model": "missing"}, "missing does not exist"),
        ({"gold": "gold.cupt"}, "the language of gold.cupt was not detected"),
        ({"gold": "a.csv", "category": "verbal"}, "`category` applies to annotated text"),
        ({"known": "a.csv", "min_probability": 0}, "`min_probability` applies to annotated text"),
    ],
)
def test_evaluate_invalid_argument_is_reported(write_cupt, monkeypatch, arguments, expected_message):
    monkeypatch.chdir(write_cupt(["xa/1:N xb/1"]).parent)
    with pytest.raises(idiomine.IdiomineError, match=expected_message):
        idiomine.evaluate(**arguments)


def test_evaluate_command_gives_the_table_of_the_function(cli, write_cupt, tmp_path):
    paths = [write_cupt(SENTENCES), write_cupt(SENTENCES[:1], "no-suffix")]
    LEXICON.write_csv(lexicon_path := tmp_path / "list.csv")
    output = cli("evaluate", "--category", "verbal", "modifier", lexicon_path, "--gold", *paths).stdout
    table = pl.read_csv(io.StringIO(output), separator="\t")
    expected = idiomine.evaluate(LEXICON, gold=paths, category=["verbal", "modifier"])
    assert table.drop(pl.selectors.float()).rows() == expected.drop(pl.selectors.float()).rows()
    assert table["gold"].unique(maintain_order=True).to_list() == ["gold.cupt", "no-suffix"]
    assert "is also an input" in cli("evaluate", lexicon_path, "--gold", *paths, "-o", lexicon_path, ok=False).stderr
