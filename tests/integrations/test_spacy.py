import json
import os
import pickle
import signal
import subprocess
import sys

import pytest
import spacy
from spacy.tokens import DocBin

import idiomine

TIMEOUT_SECONDS = 300
TEXT = "😀 She lost her temper at the red tape measure."
EXPECTED_SPANS = [
    ("lost her temper", "lose his temper", 0.1, ["lost", "temper"]),
    ("red tape", "red tape", 0.01, ["red", "tape"]),
]

# The pipelines are created at module level, so a fork server that imports the main module also uses Polars.
MULTIPROCESSING_SCRIPT = """
import json
import multiprocessing
import os

import polars as pl
import spacy

pl.DataFrame({"value": range(100_000)}).lazy().sort("value", descending=True).collect()
pipelines = {"blank": spacy.blank("en"), "new": spacy.blank("en"), "loaded": spacy.load(os.environ["PIPELINE"])}
pipelines["new"].add_pipe("idiomine", config={"lexicon": os.environ["LEXICON"]})

if __name__ == "__main__":
    multiprocessing.set_start_method(os.environ["START_METHOD"])
    results = {}
    for name, nlp in pipelines.items():
        docs = nlp.pipe([os.environ["TEXT"], "No match."], n_process=2, batch_size=1)
        results[name] = [[span._.compositionality for span in doc.spans.get("mwe", [])] for doc in docs]
    print(json.dumps(results))
"""


def describe_spans(doc):
    return [
        (span.text, span.label_, span._.compositionality, [word.text for word in span._.mwe_words])
        for span in doc.spans["mwe"]
    ]


def create_pipeline(**config):
    nlp = spacy.blank("en")
    nlp.add_pipe("idiomine", config=config)
    return nlp


def run_python(*arguments, **variables):
    """Return the standard output of a new interpreter. On a timeout, also kill its deadlocked workers."""
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    command = [sys.executable, *arguments]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True, process_group=0) as process:
        try:
            output, _ = process.communicate(timeout=TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    assert process.returncode == 0
    return output


def test_spans_after_docbin_round_trip_keep_extensions(run_directory):
    nlp = create_pipeline(lexicon=str(run_directory))
    docs = list(nlp.pipe([TEXT, ""]))
    assert list(map(describe_spans, docs)) == [EXPECTED_SPANS, []]
    restored_docs = DocBin().from_bytes(DocBin(docs=docs).to_bytes()).get_docs(nlp.vocab)
    assert list(map(describe_spans, restored_docs)) == [EXPECTED_SPANS, []]
    assert (docs[0][:2]._.compositionality, docs[0][:2]._.mwe_words) == (None, [])


@pytest.mark.parametrize("start_method", ["fork", "forkserver", "spawn"])
def test_pipe_with_two_processes_after_using_polars_finds_spans(run_directory, file_factory, tmp_path, start_method):
    nlp = create_pipeline(lexicon=str(run_directory))
    nlp.to_disk(tmp_path / "pipeline")
    assert describe_spans(nlp(TEXT)) == EXPECTED_SPANS
    script = file_factory("script.py", MULTIPROCESSING_SCRIPT)
    output = run_python(
        script, PIPELINE=tmp_path / "pipeline", LEXICON=run_directory, START_METHOD=start_method, TEXT=TEXT
    )
    assert json.loads(output) == {"blank": [[], []], "new": [[0.1, 0.01], []], "loaded": [[0.1, 0.01], []]}


def test_entry_point_imports_neither_polars_nor_numba():
    script = "import spacy, sys; spacy.blank('en')('red tape'); print(*sys.modules)"
    modules = set(run_python("-c", script).split())
    assert "idiomine.integrations.spacy" in modules
    assert not modules & {"polars", "numba"}


def test_saved_pipeline_without_source_file_loads_through_entry_point(run_directory, tmp_path):
    idiomine.load(run_directory).export(source := tmp_path / "list.tsv")
    create_pipeline(lexicon=str(source), threshold=0.5, overlaps=True).to_disk(tmp_path / "pipeline")
    source.unlink()
    script = "import spacy, sys; doc = spacy.load(sys.argv[1])(sys.argv[2]); print(list(map(str, doc.spans['mwe'])))"
    output = run_python("-c", script, tmp_path / "pipeline", TEXT)
    assert output == "['lost her temper', 'red tape', 'tape measure']\n"


def test_component_with_lemmas_and_spans_key_applies_them(file_factory):
    nlp = create_pipeline(lexicon=str(file_factory("list.txt", "red tape")), lemmas=True, spans_key="idioms")
    doc = nlp("Red tapes")
    assert [span.text for span in doc.spans["idioms"]] == ["Red tapes"]


def test_component_after_pickling_keeps_lexicon_and_accepts_new_threshold(run_directory):
    nlp = create_pipeline(lexicon=str(run_directory))
    component = pickle.loads(pickle.dumps(nlp.get_pipe("idiomine")))
    component.threshold = 0.05
    assert describe_spans(component(nlp.make_doc(TEXT))) == EXPECTED_SPANS[1:]
    assert len(component.lexicon) == 8


def test_component_with_missing_lexicon_raises_on_first_use(tmp_path):
    nlp = create_pipeline(lexicon=str(tmp_path / "missing.tsv"))
    with pytest.raises(idiomine.IdiomineError, match="does not exist"):
        nlp(TEXT)


def test_span_annotations_survive_from_docs_and_json(pattern_run):
    nlp = create_pipeline(lexicon=str(pattern_run))
    docs = [nlp("They cut the red tape."), nlp("We gave it up.")]

    def get_annotations(doc):
        return [(span._.compositionality, [token.text for token in span._.mwe_words]) for span in doc.spans["mwe"]]

    expected = get_annotations(docs[0]) + get_annotations(docs[1])
    assert [words for score, words in expected if score is not None] == [["red", "tape"], ["gave", "up"]]
    merged = spacy.tokens.Doc.from_docs(docs)
    assert get_annotations(merged) == expected
    assert get_annotations(spacy.tokens.Doc(spacy.blank("en").vocab).from_json(merged.to_json())) == expected
    values = merged.to_json(underscore=["compositionality"])["underscore_span"]["compositionality"]
    assert [value["value"] for value in values] == [score for score, _ in expected]


def test_pipe_with_span_in_gap_gives_categories_and_evaluation_scores(pattern_run):
    nlp = create_pipeline(lexicon=str(pattern_run), category=["verbal", "nominal"])
    texts = ["On the other hand", "", "They took the red tape into account."]
    *_, doc = docs = list(nlp.pipe(texts))
    assert list(map(describe_spans, docs)) == [describe_spans(nlp(text)) for text in texts]
    assert [(span._.category, span._.probability, list(map(str, span._.mwe_words))) for span in doc.spans["mwe"]] == [
        ("verb-idiom", None, ["took", "into", "account"]),
        ("nominal", None, ["red", "tape"]),
    ]
    reference = nlp.make_doc(doc.text)
    reference.spans["mwe"] = [reference[3:5]]
    scores = nlp.evaluate([spacy.training.Example(nlp.make_doc(doc.text), reference)])
    assert (scores["spans_mwe_p"], scores["spans_mwe_r"]) == (0.5, 1)


def test_saved_pipeline_with_built_in_list_keeps_classifier_and_open_candidates(tmp_path):
    nlp = create_pipeline(category="all")
    nlp.to_disk(tmp_path / "pipeline")
    docs = [pipeline("Zelda Quimby finally gave it up.") for pipeline in (nlp, spacy.load(tmp_path / "pipeline"))]
    spans, loaded_spans = ([(span.label_, span._.probability) for span in doc.spans["mwe"]] for doc in docs)
    assert [label for label, probability in spans if probability >= 0.5] == ["Zelda Quimby", "give up"]
    assert loaded_spans == spans
