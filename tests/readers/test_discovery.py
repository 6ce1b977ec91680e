import bz2

import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure

from idiomine.embeddings.word2vec import write_word2vec
from idiomine.errors import IdiomineError
from idiomine.io.paths import check_outputs
from idiomine.io.table_writer import write_table

TABLES = [
    pl.DataFrame({"file": ["a } b"], "expression": ["red tape"], "compositionality": [0.1], "text": ["red tape"]}),
    pl.DataFrame({"expression": ["red tape"], "count": [2]}),
    pl.DataFrame({"left": ["the"], "match": ["red tape"], "right": ["was cut"]}),
]


@pytest.fixture
def corpus(file_factory):
    return file_factory("corpus/a.txt", "cold feet").parent


@pytest.mark.parametrize("suffix", ["jsonl", "tsv", "csv", "parquet", "xlsx", "jsonl.gz"])
def test_directory_own_tables_are_skipped_and_replaceable(corpus, text_reader, suffix):
    paths = [corpus / f"{index}.{suffix}" for index in range(len(TABLES))]
    for path, table in zip(paths, TABLES, strict=True):
        write_table(table, output=path)
    assert text_reader(corpus) == "cold feet"
    assert text_reader([corpus, paths[0]]) == "cold feet\n\nred tape"
    check_outputs(paths, [corpus])
    with pytest.raises(IdiomineError, match="also an input"):
        check_outputs([corpus / "a.txt"], [corpus])


def test_directory_other_own_outputs_are_skipped(corpus, file_factory, text_reader):
    file_factory("corpus/report.html", '<!DOCTYPE html>\n<meta name="generator" content="idiomine 0.2.0"><p>red tape')
    file_factory("corpus/a.cupt", "# global.columns = ID FORM\n# generator = idiomine\n1\tred\n")
    file_factory("corpus/experiment/runs/baseline-0-0123.json", "{}")
    file_factory("corpus/experiment/results.tsv", "system\tbleu\n")
    for name in ["model.json", "translations.parquet", "word_model.npy"]:
        file_factory(f"corpus/model/{name}", b"\0")
    for name in ["vectors.txt", "vectors.bin", "vectors.bin.gz"]:
        write_word2vec(corpus / name, ["red tape"], np.random.default_rng(0).normal(size=(1, 100)))
    for suffix in ["png", "pdf", "svg"]:
        Figure((1, 1)).savefig(corpus / f"plot.{suffix}")
    assert text_reader(corpus) == "cold feet"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("b.txt", "left, match, right"),
        ("b.txt", "2 3\nred tape"),
        ("b.csv", "expression,text\nidiom,red tape"),
        ("b.jsonl", '{"text": "the \\"expression\\": and \\"count\\": keys"}'),
        ("checksums explained.txt", "red tape"),
    ],
)
def test_directory_files_that_resemble_outputs_are_read(corpus, file_factory, text_reader, name, content):
    file_factory(f"corpus/{name}", content)
    assert text_reader(corpus).startswith("cold feet\n\n")


def test_directory_with_foreign_manifest_is_read(corpus, file_factory, text_reader):
    file_factory("corpus/batch/run.json", '{"format": 1}')
    file_factory("corpus/batch/b.txt", "red tape")
    assert text_reader(corpus) == "cold feet\n\nred tape"


def test_directory_of_dumps_skips_checksums_and_indices(file_factory, dump_factory, text_reader):
    dump = file_factory("dumps/euwiki-p1p2.xml.bz2", bz2.compress(dump_factory("They cut the red tape.")))
    for name in ["SHA256SUMS", "_SUCCESS", "euwiki-latest-md5sums.txt", "dumpstatus.json", "a.xml.bz2.sha256"]:
        file_factory(f"dumps/{name}", "0123abcd  name")
    file_factory("dumps/euwiki-latest-pages-articles-multistream-index.txt.bz2", bz2.compress(b"1:2:Title"))
    file_factory("dumps/index.html", "<html>\n<head><title>Index of /euwiki/</title></head><body>name</body>")
    assert text_reader(dump.parent) == "They cut the red tape."


def test_directory_with_unsupported_document_raises(corpus, file_factory, text_reader):
    file_factory("corpus/b.rtf", "{\\rtf1 red tape}")
    with pytest.raises(IdiomineError, match="b.rtf is an RTF document"):
        text_reader(corpus)
