"""Mining of constructed corpora in which each occurrence of each expression is marked."""

import io
import json
import math
import random
import re
import shutil
from collections import Counter
from functools import cache

import polars as pl
import pytest

import idiomine
from idiomine.methods.fast import lexicon_builder, usage
from idiomine.pos.tags import PUNCT
from idiomine.runs.mining import MIN_CORPUS_WORDS

# Each sentence occurs REPEAT_COUNT times. Brackets mark an occurrence, and braces a gap that its variant elides.
REPEAT_COUNT = 6
EXPRESSIONS = {
    "en": {
        ("take something into account", "take/VERB <object> into/ADP account/NOUN", "verb-idiom"): [
            "She [took {the cost} into account].",
            "We must [take it into account].",
            "He [takes {all their needs} into account].",
            "The risk was [taken into account].",
        ],
        ("lose one's temper", "lose/VERB <possessive> temper/NOUN", "verb-idiom"): [
            "She [lost her temper].",
            "He often [loses his temper].",
            "They never [lose their tempers].",
        ],
        ("make a decision", "make/VERB <determiner> decision/NOUN", "light-verb"): [
            "We must [make a decision].",
            "She [made a decision].",
            "They [made {two hard} decisions].",
            "He [makes the decision].",
            "Parents [make decisions].",
            "The [decision {was} made].",
        ],
        ("take place", "take/VERB place/NOUN", "light-verb"): [
            "The wedding [took place].",
            "A trial will [take place].",
            "Nothing has [taken place].",
            "It often [takes place].",
            "She took the place.",
        ],
        ("spill the beans", "spill/VERB the/DET bean/NOUN", "verb-idiom"): [
            "She [spilled the beans].",
            "He will [spill the beans].",
            "Somebody always [spills the beans].",
        ],
        ("barbed wire", "barbed/ADJ wire/NOUN", "nominal"): [
            "We saw the [barbed wire].",
            "It was behind [barbed wire].",
            "They cut two [barbed wires].",
        ],
        ("according to", "accord/VERB to/ADP", "connective"): [
            "[According to] the report, it rained.",
            "It rained, [according to] her.",
            "He acted [according to] a plan.",
            "They vote [according to] their beliefs.",
        ],
        ("point out", "point/VERB out/PARTICLE", "verb-particle"): [
            "She [pointed out] the error.",
            "He [points out] a problem.",
            "We must [point {the mistake} out].",
            "I [pointed it out].",
        ],
        ("pride oneself on", "pride/VERB <reflexive> on/ADP", "verb-reflexive"): [
            "They [pride themselves on] their work.",
            "She [prided herself on] her skill.",
        ],
        ("on the other hand", "on/ADP the/DET other/ADJ hand/NOUN", "modifier"): [
            "[On the other hand], it rained.",
            "She, [on the other hand], stayed.",
            "It is cheap [on the other hand].",
        ],
        ("off the ground", "off/ADP the/DET ground/NOUN", "modifier"): [
            "The plan never got [off the ground].",
            "It is high [off the ground].",
            "She lifted the box [off the ground].",
        ],
        ("shake hands", "shake/VERB hand/NOUN", "verb-idiom"): [
            "They [shook hands].",
            "We must [shake hands].",
            "They were [shaking hands].",
        ],
        ("set up", "set/VERB up/PARTICLE", "verb-particle"): [
            "They [set up] a camp.",
            "She is [setting up] the tent.",
        ],
        ("leave behind", "leave/VERB behind/PARTICLE", "verb-particle"): [
            "He was [left behind].",
            "What did you [leave behind]?",
            "She [left {the bag} behind].",
        ],
        ("hand down", "hand/VERB down/PARTICLE", "verb-particle"): [
            "The court [handed down] a ruling.",
            "It was [handed down].",
        ],
    },
    "de": {
        ("stattfinden", "finden/VERB statt/PREFIX", "verb-particle"): [
            "Die Wahl [fand {am Montag} statt].",
            "Das Konzert [findet statt].",
            "Die Sitzung hat gestern [stattgefunden].",
            "Das Spiel soll morgen [stattfinden].",
            "Er fand den Schlüssel.",
        ],
        ("in Kraft treten", "treten/VERB in/ADP kraft/NOUN", "verb-idiom"): [
            "Das Gesetz [trat {am 1. Mai} in Kraft].",
            "Der Vertrag ist gestern [in Kraft getreten].",
            "Die Regel soll bald [in Kraft treten].",
        ],
        ("eine Rolle spielen", "spielen/VERB <determiner> rolle/NOUN", "light-verb"): [
            "Geld [spielt eine Rolle].",
            "Das [spielte keine Rolle].",
            "Er [spielte {eine wichtige} Rolle].",
            "Das Wetter kann eine [Rolle spielen].",
        ],
        ("sich schämen", "schämen/VERB <reflexive>", "verb-reflexive"): [
            "Er [schämt sich].",
            "Ich [schäme mich].",
            "Sie sollte [sich schämen].",
        ],
    },
    "es": {
        ("darse cuenta", "dar/VERB <reflexive> cuenta/NOUN", "verb-idiom"): [
            "Ella [se dio cuenta].",
            "Yo [me di cuenta] ayer.",
            "Es difícil [darse cuenta].",
            "Ellos no [se dan cuenta].",
            "El ministro dio cuenta.",
        ],
        ("llevar a cabo", "llevar/VERB <object> a/ADP cabo/NOUN", "verb-idiom"): [
            "Ellos [llevaron a cabo] una reforma.",
            "Es difícil [llevarlo a cabo].",
            "Las obras fueron [llevadas a cabo].",
            "Vamos a [llevar {el plan} a cabo].",
            "La reunión se [llevó a cabo].",
        ],
    },
}
OTHER_SENTENCES = {
    "en": [
        *["She is the best, hands down."] * 2,
        *["Thank you, Mr. Speaker."] * 3,
        *["We value life, liberty and peace."] * 4,
        *["They fed men, women, and children."] * 7,
        *["They have 12 parsecs."] * 6,
    ],
    "es": [*["Ella quiere dar un paseo."] * 6, *["No sé qué quiere de ella."] * 3],
}
# A template for text without main verbs, its adjectives and its nouns.
BACKGROUNDS = {
    "en": (
        "The {adjective} {} of a {} is in the {}.",
        "big small old new green happy heavy narrow quiet famous",
        "house river garden window teacher village kitchen forest street horse bridge island valley engine doctor city",
    ),
    "de": (
        "Die {adjective} {} ist mit der {} in einer {}.",
        "große kleine alte neue grüne schwere ruhige berühmte",
        "Stadt Straße Schule Kirche Insel Brücke Küche Mauer Lampe Tasche Blume Wiese Katze Fabrik",
    ),
    "es": (
        "La {} {adjective} de una {} está en la {}.",
        "grande pequeña vieja nueva verde tranquila famosa blanca",
        "ciudad calle escuela iglesia isla ventana mesa montaña puerta silla playa torre flor lámpara",
    ),
}


def generate_background(lang, rng):
    template, adjectives, nouns = BACKGROUNDS[lang]
    return template.format(*rng.sample(nouns.split(), 3), adjective=rng.choice(adjectives.split()))


def generate_documents(lang, sentences):
    """Each of `sentences` is in its own document, between two sentences of background."""
    rng = random.Random(1)
    centers = [*sentences, *[""] * (MIN_CORPUS_WORDS // 20)]
    rng.shuffle(centers)
    return [f"{generate_background(lang, rng)} {center} {generate_background(lang, rng)}" for center in centers]


def remove_marks(text):
    return re.sub(r"[][{}]", "", text)


def list_sentences(lang):
    sentences = [remove_marks(sentence) for group in EXPRESSIONS[lang].values() for sentence in group]
    return sentences * REPEAT_COUNT + OTHER_SENTENCES.get(lang, [])


def format_variant(marked_text):
    return re.sub(r"\{.*?\}", "…", marked_text)


def list_marked_texts(sentences):
    return [text for sentence in sentences for text in re.findall(r"\[(.*)\]", sentence)] * REPEAT_COUNT


def parse_tsv(text):
    return pl.read_csv(io.StringIO(text), separator="\t")


def mine_documents(documents, directory, **settings):
    return idiomine.mine(documents, directory, keep_duplicates=True, workers=1, **settings)


@pytest.fixture(scope="module")
def run_factory(tmp_path_factory):
    """A function from a language to the run of its corpus, which is mined once.

    Unithood and flags mean nothing in constructed text, so every candidate gets unithood 1, and only nesting flags it.
    """

    def compute_unithood(features, *_):
        return pl.repeat(1, features.height, dtype=pl.Float32, eager=True)

    @cache
    def create_run(lang):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(lexicon_builder, "compute_unithood", compute_unithood)
            patch.setattr(lexicon_builder, "compute_flags", lambda *_: pl.lit(None, pl.String).alias("flag"))
            documents = generate_documents(lang, list_sentences(lang))
            return mine_documents(documents, tmp_path_factory.mktemp(lang), lang=lang)

    return create_run


@pytest.fixture(scope="module")
def english_run(run_factory):
    return run_factory("en")


@pytest.mark.parametrize(
    ("lang", "expected", "sentences"),
    [
        pytest.param(lang, expected, sentences, id=expected[0])
        for lang, expressions in EXPRESSIONS.items()
        for expected, sentences in expressions.items()
    ],
)
def test_mine_expression_has_its_citation_form_and_marked_occurrences(run_factory, lang, expected, sentences):
    run, marked_texts = run_factory(lang), list_marked_texts(sentences)
    row = run.lexicon.full_table.filter(pattern=expected[1]).row(0, named=True)
    assert (row["expression"], row["pattern"], row["category"]) == expected
    assert row["count"] == row["documents"] == len(marked_texts)
    assert {item["text"]: item["count"] for item in row["variants"]} == Counter(map(format_variant, marked_texts))
    assert Counter(run.concordance(row["expression"])["match"]) == Counter(map(remove_marks, marked_texts))


@pytest.mark.parametrize("lang", EXPRESSIONS)
def test_mine_counts_equal_those_of_every_query(run_factory, count_checker, lang):
    count_checker(run_factory(lang), generate_documents(lang, list_sentences(lang)))


@pytest.mark.parametrize(
    ("lang", "expression", "texts"),
    [
        ("en", "take something into account", ["took into account", "taken into account", "take [sth] into account"]),
        ("en", "make a decision", ["made a decision", "make decisions", "to make a decision"]),
        ("en", "lose one's temper", ["lost his temper", "lose sb's temper", "LOSES HER TEMPER"]),
        ("en", "take place", ["took place", "taken place", "taking place"]),
        ("en", "barbed wire", ["barbed wires", "Barbed Wire"]),
        ("de", "stattfinden", ["fand statt", "stattgefunden", "stattzufinden"]),
        ("de", "in Kraft treten", ["trat in Kraft", "in Kraft getreten"]),
        ("de", "eine Rolle spielen", ["spielte eine Rolle", "Rolle spielen"]),
        ("es", "darse cuenta", ["se dio cuenta", "me di cuenta"]),
        ("es", "llevar a cabo", ["llevarlo a cabo", "llevadas a cabo", "llevar algo a cabo"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_score_inflected_form_or_notation_finds_the_listed_expression(run_factory, lang, expression, texts):
    expected, *rows = run_factory(lang).score([expression, *texts]).select("pattern", "count").rows()
    assert dict(zip(texts, rows, strict=True)) == dict.fromkeys(texts, expected)


@pytest.mark.parametrize(
    ("lang", "pattern"),
    [
        ("en", r"^make/VERB ((a|the)/DET )?decision/NOUN$"),
        ("en", r"^(take|spill|lose)/VERB <determiner> (place|bean|temper)/NOUN$"),
        ("en", r"^taken/ADJ place/NOUN$"),
        ("en", r"(the|a)/DET$|\d"),
        ("es", r"^dar/VERB cuenta/NOUN$"),
        ("es", r"^llevar/VERB <reflexive> a/ADP cabo/NOUN$"),
    ],
)
def test_mine_rejected_variant_of_an_expression_has_no_row(run_factory, lang, pattern):
    assert run_factory(lang).lexicon.full_table.filter(pl.col("pattern").str.contains(pattern)).is_empty()


@pytest.mark.parametrize(
    ("lang", "expression"),
    [("en", "I pointed it out"), ("en", "she lost her temper"), ("de", "Geld spielt eine Rolle")],
)
def test_mine_saying_keeps_required_capitals_and_its_possessive(run_factory, lang, expression):
    assert expression in run_factory(lang).lexicon.full_table["expression"]


def test_mine_preposition_is_not_counted_as_its_homonymous_verb(run_factory):
    """The form *de* is also a subjunctive of *dar*."""
    row = run_factory("es").lexicon.full_table.filter(pattern="querer/VERB dar/VERB")
    assert row.select("expression", "count").rows() == [("querer dar", 6)]


def test_mine_usage_counts_equal_those_of_the_marked_sentences(english_run):
    artifacts = english_run._artifacts
    phrases = artifacts.scorer.resolve_phrases(["make a decision", "take something into account", "according to"])
    [statistics] = artifacts.scorer.compute_statistics(phrases, artifacts.searcher.find_by_shard(phrases))
    expected_totals = {  # in sentences
        usage.SAMPLED: [6, 4, 4],
        usage.SENTENCE_INITIAL: [0, 0, 1],
        usage.SHORT_GAP: [3, 1, 0],
        usage.LONG_GAP: [2, 2, 0],
        usage.REORDERED: [1, 0, 0],
        usage.HAS_PROPER_NOUN: [0, 0, 0],
    }
    totals = statistics.usage.totals / REPEAT_COUNT
    assert {row: totals[row].tolist() for row in expected_totals} == expected_totals
    assert totals[usage.PARTICIPLE_HEAD, :2].tolist() == [1, 1]
    assert (statistics.usage.neighbor_tag_counts[:, :, PUNCT] / REPEAT_COUNT).tolist() == [[0, 6], [0, 4], [2, 0]]
    assert statistics.usage.distinct_neighbor_counts.T.tolist() == [[6, 0], [4, 0], [2, 3]]
    assert statistics.usage.passage_counts.tolist() == statistics.counts.tolist()
    assert not statistics.usage.capital_shares.any()


def test_mine_association_of_verb_and_tail_equals_the_formula(english_run, tmp_path):
    """*Spill*, *the beans* and their pair each occur 18 times. *Take* occurs 54 times, and *into account* 24."""
    documents = generate_documents("en", list_sentences("en"))
    run = mine_documents(documents, shutil.copytree(english_run.path, tmp_path / "run"), lang="en", measure="logDice")
    associations = dict(run.lexicon.full_table.select("expression", "association").rows())
    assert associations["spill the beans"] == pytest.approx(14)
    assert associations["take something into account"] == pytest.approx(14 + math.log2(2 * 24 / (54 + 24)))


def test_score_command_inflection_punctuation_and_notation_give_true_counts(cli, english_run):
    expected_counts = {
        "shake hands": 18,
        "shook hands": 18,
        "set up": 12,
        "setting up": 12,
        "leave behind": 18,
        "left behind": 18,
        "hands down": 2,
        "handed down": 12,
        "Mr. Speaker": 3,
        "life, liberty": 4,
        "men, women, and children": 7,
        "take sth into account": 24,
        "lose one's temper": 18,
        "12 parsecs": 6,
    }
    result = cli("score", english_run.path, *expected_counts)
    assert dict(parse_tsv(result.stdout).select("expression", "count").rows()) == expected_counts
    assert not result.stderr


def test_list_command_has_one_row_for_all_forms_and_contains_matches_any_form(cli, english_run):
    expressions = set(parse_tsv(cli("list", english_run.path, "--all").stdout)["expression"])
    assert {"shake hands", "set up", "leave behind"} <= expressions
    assert not {"shook hands", "shaking hands", "setting up", "left behind"} & expressions
    expressions = set(parse_tsv(cli("list", english_run.path, "--all", "--contains", "take").stdout)["expression"])
    assert {"take place", "nothing has taken place", "she took the place"} <= expressions
    assert all(re.search(r"\b(takes?|took|taken)\b", expression) for expression in expressions)


def test_list_command_sample_corpus_has_rows_of_frequent_words(cli, sample_run):
    table = parse_tsv(cli("list", sample_run, "--all").stdout)
    assert {"on hand", "in hand", "according to", "leave behind"} <= set(table["expression"])
    assert table["pattern"].str.contains(r"^take/VERB (<object> )?in/[A-Z]+$").any()


@pytest.mark.parametrize(
    ("lang", "expression", "stump"),
    [
        ("en", "on the other hand", "other hand"),
        ("en", "take something into account", "into account"),
        ("de", "in Kraft treten", "in Kraft"),
        ("es", "darse cuenta", "darse"),
        ("es", "llevar a cabo", "a cabo"),
    ],
)
def test_mine_stump_gives_way_to_the_whole_expression(run_factory, lang, expression, stump):
    assert run_factory(lang).score([expression, stump])["flag"].to_list() == [None, "nested duplicate"]


@pytest.mark.parametrize(("lang", "expression"), [("en", "off the ground"), ("de", "eine Rolle spielen")])
def test_list_command_extensions_do_not_hide_the_whole_expression(cli, run_factory, lang, expression):
    assert expression in parse_tsv(cli("list", run_factory(lang).path).stdout)["expression"]


def test_tag_command_run_without_gapped_occurrence_finds_one(cli, english_run):
    variants = english_run.lexicon.table.filter(expression="set up")["variants"].item()
    assert {variant["text"] for variant in variants} == {"set up", "setting up"}
    output = cli("tag", "--lexicon", english_run.path, stdin="She has set it up.").stdout
    assert [(match["expression"], match["text"]) for match in map(json.loads, output.splitlines())] == [
        ("set up", "set it up")
    ]


def test_explain_command_effects_add_up_to_the_score(cli, sample_run):
    explanation = json.loads(cli("explain", sample_run, "carry out", "--format", "jsonl").stdout)
    total = sum(signal["effect"] for signal in explanation["signals"])
    assert total == pytest.approx(explanation["score"][0]["compositionality"], abs=1e-4)
    assert all(signal["definition"] for signal in explanation["signals"])


def test_mine_corpus_without_verbs_has_only_non_verbal_rows(count_checker, tmp_path):
    documents = generate_documents("en", [])
    run = mine_documents(documents, tmp_path, lang="en", top=200)
    assert not run.lexicon.full_table["pattern"].str.contains("VERB").any()
    assert run.score("take place")["count"].item() == 0
    count_checker(run, documents)


def test_mine_corpus_of_only_verbs_with_prefixes_has_only_verbal_rows(count_checker, tmp_path):
    rng = random.Random(1)
    verbs = ["stattgefunden", "angefangen", "aufgehört", "mitgeteilt", "ausgebrochen"]
    documents = [" ".join(f"{verb}." for verb in rng.choices(verbs, k=100)) for _ in range(MIN_CORPUS_WORDS // 100)]
    run = mine_documents(documents, tmp_path, lang="de")
    counts = dict(run.lexicon.full_table.select("expression", "count").rows())
    assert counts.keys() == {"stattfinden", "anfangen", "aufhören", "mitteilen", "ausbrechen"}
    assert counts["stattfinden"] == " ".join(documents).count("stattgefunden")
    count_checker(run, documents)


def test_mine_corpus_without_proposals_names_the_cause(tmp_path):
    with pytest.raises(idiomine.IdiomineError, match="no expression occurs 5 times"):
        mine_documents(["house, garden, river, tree. " * 125] * (MIN_CORPUS_WORDS // 500), tmp_path, lang="en")


def test_mine_command_model_tags_a_language_without_a_shipped_tagger(cli, count_checker, tmp_path):
    rng = random.Random(1)
    nouns, verbs = ([f"{first}{second}{suffix}" for first in "bdfgk" for second in "aeiou"] for suffix in ("ri", "nu"))

    def generate_sentence():
        noun_phrase = [(rng.choice(["zo", "ni", "ve"]), "DET"), (rng.choice(nouns), "NOUN")]
        if rng.random() < 0.1:
            return [*noun_phrase, ("kalu", "VERB"), (rng.choice(["zo", "ni", "ve"]), "DET"), ("mori", "NOUN")]
        return [*noun_phrase, (rng.choice(verbs), "VERB"), ("te", "ADP"), (rng.choice(nouns), "NOUN")]

    sentences = [[*generate_sentence(), (".", "PUNCT")] for _ in range(MIN_CORPUS_WORDS // 5)]
    blocks = (
        "".join(f"{number}\t{form}\t_\t{tag}" + "\t_" * 6 + "\n" for number, (form, tag) in enumerate(sentence, 1))
        for sentence in sentences[:200]
    )
    (tmp_path / "treebank.conllu").write_text("\n".join(blocks) + "\n")
    model = idiomine.train(None, tmp_path / "model", lang="qaa", treebank=tmp_path / "treebank.conllu")
    text = "\n\n".join(" ".join(form for form, _ in sentence) for sentence in sentences)
    (corpus_path := tmp_path / "corpus.txt").write_text(text)
    cli("mine", corpus_path, "-o", tmp_path / "run", "--model", model, "--keep-duplicates", "--top", 200)
    with pytest.raises(idiomine.IdiomineError, match='only `method="fast"`'):
        idiomine.mine(corpus_path, tmp_path / "other", model=model, method="paper")
    with pytest.raises(idiomine.IdiomineError, match="qaa"):
        idiomine.mine(corpus_path, tmp_path / "other", model=model, lang="en")
    shutil.rmtree(model)  # the run has its own copy of the tagger

    run = idiomine.Run(tmp_path / "run")
    assert run.info["lang"] == "qaa" and "|tagger:" in run.info["signature"]
    row = run.lexicon.full_table.filter(pattern="kalu/VERB <determiner> mori/NOUN").row(0, named=True)
    assert (row["category"], row["count"]) == ("verb-idiom", text.count("kalu"))
    count_checker(run, corpus_path)

    run = mine_documents(corpus_path, tmp_path / "run", lang="qaa", top=200)
    assert "tagger" not in run.info["signature"] and not (run.path / "tagger.npz").exists()
    assert run.lexicon.full_table["category"].is_null().all()
