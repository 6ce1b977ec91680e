import os
import subprocess
import sys
from importlib import metadata

import pytest

from idiomine import IdiomineError
from idiomine.mt.analysis.parsing import parse_corpus
from idiomine.mt.analysis.tokenizer import tokenize_text

UNGUARDED_SCRIPT = """
from idiomine.mt.analysis import parsing, tokenizer

parsing._CACHE_BATCH_SIZE = 1
print([parse.heads for parse in parsing.parse_corpus(list(map(tokenizer.tokenize_text, ["We ran", "Go"])), 2)])
"""


def test_parse_corpus_missing_dependency_error_names_the_install_command(monkeypatch):
    def raise_not_found(name):
        raise metadata.PackageNotFoundError(name)

    pytest.importorskip("spacy")
    monkeypatch.setattr(metadata, "version", raise_not_found)
    with pytest.raises(IdiomineError, match="python -m spacy download en_core_web_sm"):
        parse_corpus([tokenize_text("Hello")], 1)
    monkeypatch.setitem(sys.modules, "spacy", None)
    with pytest.raises(IdiomineError, match=r'pip install ".\[mt\]"'):
        parse_corpus([tokenize_text("Hello")], 1)


def test_parse_corpus_script_without_main_guard_runs_once(corpus, tmp_path):
    (tmp_path / "script.py").write_text(UNGUARDED_SCRIPT)
    environment = os.environ | {"IDIOMINE_CACHE": str(tmp_path / "cache")}
    result = subprocess.run([sys.executable, tmp_path / "script.py"], env=environment, capture_output=True, text=True)
    assert result.stdout == "[[1, -1], [-1]]\n", result.stderr
