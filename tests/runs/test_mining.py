"""`mine` from end to end, on the sample corpus and on a synthetic one."""

import json
import re
import shutil
from collections import Counter

import pytest

import idiomine
from idiomine.corpus import encoder
from idiomine.readers.blocks import Block
from idiomine.runs.mining import get_sample_corpus

TEMPER_VARIANTS = ["lose his temper", "lost his temper", "lost her temper", "loses their temper"]


def get_lexicon_row(run, expression):
    return run.lexicon.full_table.filter(expression=expression).row(0, named=True)


def count_occurrences(text, phrase):
    words, phrase_words = text.split(), phrase.split()
    return sum(words[start : start + len(phrase_words)] == phrase_words for start in range(len(words)))


def test_mine_idiom_scores_below_literal_phrase(synthetic_run):
    idiom_score, literal_score = synthetic_run.score(["red tape", "olive oil"])["compositionality"]
    assert {"red tape", "olive oil"} <= set(synthetic_run.lexicon.full_table["expression"])
    assert 0 <= idiom_score < 0.5 < literal_score <= 1


def test_mine_variant_and_document_counts_equal_brute_force(synthetic_run, documents):
    row = get_lexicon_row(synthetic_run, "lose one's temper")
    expected_counts = {
        variant: sum(count_occurrences(document, variant) for document in documents) for variant in TEMPER_VARIANTS
    }
    assert {variant["text"]: variant["count"] for variant in row["variants"]} == expected_counts
    assert row["count"] == sum(expected_counts.values()) > 500
    assert row["documents"] == sum("temper" in document for document in documents)


def test_mine_document_spanning_shards_counts_once(documents, document_miner, tmp_path, monkeypatch):
    monkeypatch.setattr(encoder, "SHARD_BYTES", 1)
    texts = ("\n".join(documents[start : start + 200]) for start in range(0, 1200, 200))
    blocks = [Block(text.encode(), "file", continues=index % 2 == 1) for index, text in enumerate(texts)]
    monkeypatch.setattr("idiomine.readers.inputs.FilePartition.read_blocks", lambda self: iter(blocks))
    run = document_miner(tmp_path / "run")
    assert len(run._artifacts.words.corpus.shard_indices) == 6
    assert run.info["documents"] == get_lexicon_row(run, "red tape")["documents"] == 3


def test_mine_gapped_pattern_displays_an_attested_form(synthetic_run):
    expressions = synthetic_run.lexicon.full_table["expression"]
    assert "kick the bucket" in expressions
    assert "kick bucket" not in expressions
    assert expressions.is_unique().all()


def test_mine_name_is_flagged(synthetic_run):
    row = get_lexicon_row(synthetic_run, "Wanda Quill")
    assert row["flag"] == row["category"] == "name"
    assert "Wanda Quill" not in synthetic_run.lexicon.table["expression"]


@pytest.mark.parametrize("expression", ["12 parsecs", "kick the", "lost her temper", "lose her temper"])
def test_mine_number_fragment_or_variant_has_no_row(synthetic_run, expression):
    assert expression not in synthetic_run.lexicon.full_table["expression"]
    assert synthetic_run.score(expression)["count"].item() > 100


def test_mine_same_seed_and_one_worker_gives_equal_lexicon(synthetic_run, document_miner, tmp_path):
    assert document_miner(tmp_path / "run").lexicon.full_table.equals(synthetic_run.lexicon.full_table)


def test_mine_manifest_has_documented_keys_in_order(synthetic_run):
    manifest = json.loads((synthetic_run.path / "run.json").read_text())
    setting_names = ["method", "lang", "measure", "min_count", "max_length", "top", "seed", "keep_duplicates"]
    assert list(manifest) == [
        "format",
        "generator",
        "signature",
        *setting_names,
        "inputs",
        "words",
        "documents",
        "duplicates",
        "threshold",
        "steps",
        "checksums",
    ]
    signature_names = [field.partition(":")[0] for field in manifest["signature"].split("|")]
    assert signature_names == ["idiomine", *setting_names, "words", "corpus"]


@pytest.mark.parametrize("change", [{"measure": "logDice"}, {"min_count": 30}, {"top": "10%"}])
def test_mine_changed_ranking_reuses_counts_and_vectors(synthetic_run, document_miner, run_copy, change):
    steps = document_miner(run_copy, **change).info["steps"]
    assert {name for name in steps if steps[name] != synthetic_run.info["steps"][name]} == {"candidates", "list"}


def test_mine_other_inputs_require_force_and_keep_marks(documents, run_copy):
    (run_copy / "marks.tsv").write_text("marks")
    with pytest.raises(idiomine.IdiomineError, match="`force=True`"):
        idiomine.mine(documents[1:], run_copy, lang="en")
    original_word_count = idiomine.Run(run_copy).info["words"]
    assert idiomine.mine(documents[1:], run_copy, lang="en", force=True).info["words"] < original_word_count
    assert (run_copy / "marks.tsv").read_text() == "marks"


@pytest.mark.parametrize("relative_path", ["steps", "steps/new", "spool/new", "marks.tsv", "pending.json/new"])
def test_mine_output_inside_files_of_another_run_is_rejected(document_miner, run_copy, relative_path):
    original_paths = set(run_copy.rglob("*"))
    with pytest.raises(idiomine.IdiomineError, match="is part of the run"):
        document_miner(run_copy / relative_path, force=True)
    assert set(run_copy.rglob("*")) == original_paths


def test_mine_wrong_language_is_rejected(sample_run, tmp_path):
    with pytest.raises(idiomine.IdiomineError, match=r"\bes\b.*\ben\b"):
        idiomine.mine(get_sample_corpus(), shutil.copytree(sample_run, tmp_path / "run"), lang="es")


def replace_words(documents, replacements):
    return [re.sub(r"\w+", lambda word: replacements.get(word[0], word[0]), document) for document in documents]


def test_mine_language_without_tagger_allows_a_function_word_in_a_gap(documents, count_checker, tmp_path):
    basque_words = {"the": "bat", "his": "bere", "her": "gure", "their": "hau", "and": "eta", "of": "da", "in": "ez"}
    texts = replace_words([*documents, "uag olive the oil ubg olive his oil olive of oil ."], basque_words)
    run = idiomine.mine(texts, tmp_path / "run", lang="eu", layout="lines", workers=1, top=500)
    row = run.lexicon.full_table.filter(pattern="olive/X <word?> oil/X").row(0, named=True)
    expected_counts = Counter(re.findall(r"\b[Oo]live (?:(?:bat|bere|gure|hau) )?oil\b", "\n".join(texts)))
    assert "olive bat oil" in expected_counts
    assert {variant["text"]: variant["count"] for variant in row["variants"]} == expected_counts
    assert (row["expression"], row["category"]) == ("olive oil", None)
    assert run.score("OLIVE OIL")["count"].item() == expected_counts.total()
    count_checker(run, texts, layout="lines")


def test_mine_unknown_language_normalizes_only_case(documents, count_checker, tmp_path):
    texts = replace_words(documents, {"the": "zi", "of": "ko", "and": "ba", "in": "nu"})
    run = idiomine.mine(texts, tmp_path / "run", layout="lines")
    assert run.info["lang"] is None
    count_checker(run, texts, layout="lines")
    assert {variant["text"] for variant in get_lexicon_row(run, "olive oil")["variants"]} == {"olive oil", "Olive oil"}
    assert [variant["text"] for variant in get_lexicon_row(run, "red tapes")["variants"]] == ["red tapes"]


def test_mine_sample_corpus_lists_and_ranks_real_expressions(sample_run):
    run = idiomine.Run(sample_run)
    assert run.info["lang"] == "en"
    scores = run.score(["red tape", "give up", "at large", "public lands", "naval officers"])
    assert scores["expression"].is_in(run.lexicon.full_table["expression"].implode()).all()
    assert {"red tape", "carry out"} <= set(run.lexicon.table["expression"])
    assert run.score(["of the", "and the"])["flag"].is_not_null().all()
    assert scores["compositionality"][0] < min(scores["compositionality"][3:])
    assert run.lexicon.full_table["compositionality"].drop_nulls().is_between(0, 1).all()


@pytest.mark.parametrize("method", ["fast", "paper"])
def test_mine_directory_with_glob_characters_supports_every_query(documents, tmp_path, method):
    directory = tmp_path / "Thesis [2024]"
    directory.mkdir()
    corpus_path, vectors_path = directory / "corpus.txt", directory / "vectors.txt"
    corpus_path.write_text("\n\n".join(documents))
    run = idiomine.mine(corpus_path, directory / "run", lang="en", method=method, top=200, workers=1, layout="lines")
    expression = run.lexicon.full_table["expression"][0]
    listed_score, unlisted_score = run.score([expression, "oil olive"]).iter_rows(named=True)
    assert listed_score["compositionality"] is not None
    assert unlisted_score["count"] == run.concordance("oil olive").height > 0
    assert run.explain(expression).neighbours.height == 10
    assert expression in idiomine.compare(run, run.path, all=True)["expression"]
    run.export_vectors(vectors_path)
    assert f"\n{expression.replace(' ', '_')} " in vectors_path.read_text()
