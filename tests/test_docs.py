"""The manual: its examples run, its links resolve, and its generated references are current."""

import doctest
import gzip
import inspect
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import idiomine
from idiomine.runs.mining import get_sample_corpus

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
REFERENCE = SimpleNamespace(**runpy.run_path(str(ROOT / "scripts" / "generate_reference.py")))
TREE = """\
1 Cut cut VERB _ _ 0 root _ _
2 red red ADJ _ _ 3 amod _ _
3 tape tape NOUN _ _ 1 obj _ _

""".replace(" ", "\t")
ANNOTATED_SENTENCE = """\
1 We _ _ _ _ _ _ _ _ *
2 cut _ _ _ _ _ _ _ _ *
3 red _ _ _ _ _ _ _ _ 1:NID
4 tape _ _ _ _ _ _ _ _ 1

""".replace(" ", "\t")
TYPED_PROGRAM = """
from typing import assert_type
import polars as pl
import idiomine

run = idiomine.mine("corpus", "run", min_count=3)
assert_type(run, idiomine.Run)
assert_type(run.info["words"], int)
assert_type(run.explain("red tape"), idiomine.Explanation)
assert_type(run.lexicon.select(top=3), pl.DataFrame)
assert_type(idiomine.load("en").find("red tape"), list[idiomine.Match])
assert_type(idiomine.collapse(["train.conllu"]), pl.DataFrame)
run.lexicon.select(tpo=3)  # type: ignore[call-arg]
"""


@pytest.fixture
def example_directory(tmp_path, sample_run):
    """A directory with the files that the examples name."""
    shutil.copytree(sample_run, tmp_path / "sample")
    (tmp_path / "corpus").mkdir()
    for speech in sorted(get_sample_corpus().glob("*.txt"), key=lambda path: path.stat().st_size)[-4:]:
        (tmp_path / "corpus" / speech.name).write_bytes(speech.read_text("utf-8").encode("ascii", "ignore"))
    (tmp_path / "letters.txt.gz").write_bytes(gzip.compress("We met at the café.".encode("cp1252")))
    (tmp_path / "reviews.csv").write_text("stars,review\n" + "1,Too much red tape.\n" * 5)
    (tmp_path / "ratings.csv").write_text("expression,rating\ncarry out,1\nred tape,0\npublic lands,4\nfiscal year,3\n")
    (tmp_path / "idioms.csv").write_text("expression,compositionality\nred tape,0.1\ncarry out,0.2\n")
    (tmp_path / "annotated.cupt").write_text(ANNOTATED_SENTENCE * 50)
    for name in ("train", "test"):
        (tmp_path / f"{name}.conllu").write_text(TREE)
    return tmp_path


# The examples about translation need a parallel corpus, and run under tests/mt.
@pytest.mark.parametrize("name", ["../README", "corpora", "engineers", "lexicons", "linguists"])
def test_page_examples_run(name, example_directory, run_examples):
    run_examples(ROOT / "docs" / f"{name}.md", example_directory)


@pytest.mark.parametrize("module_name", [name for name in REFERENCE.PUBLIC_MODULES if name != "idiomine.mt"])
def test_docstring_examples_run(module_name, example_directory, monkeypatch):
    monkeypatch.chdir(example_directory)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    for name, value in REFERENCE.iterate_public_objects(module_name):
        runner.run(doctest.DocTestParser().get_doctest(value.__doc__ or "", {"idiomine": idiomine}, name, None, 0))
    assert runner.tries > 0
    assert runner.failures == 0


@pytest.mark.parametrize("module_name", REFERENCE.PUBLIC_MODULES)
def test_public_docstrings_describe_every_parameter(module_name):
    for name, value in REFERENCE.iterate_public_objects(module_name):
        docstring = inspect.getdoc(value)
        assert docstring, name
        if inspect.isfunction(value) and not name.endswith("__call__"):
            parameters = [parameter for parameter in inspect.signature(value).parameters if parameter != "self"]
            assert [parameter for parameter in parameters if f"{parameter}:" not in docstring] == [], name


def test_public_api_is_typed_for_a_user_program(tmp_path):
    (tmp_path / "program.py").write_text(TYPED_PROGRAM)
    command = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", tmp_path / "program.py"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


def test_generated_references_are_current():
    for path, expected in REFERENCE.render_references().items():
        assert path.read_text("utf-8") == expected, "run: python scripts/generate_reference.py"


def test_every_option_has_help_and_occurs_in_a_test():
    test_sources = "".join(path.read_text("utf-8") for path in ROOT.glob("tests/**/*.py"))
    for name, command in REFERENCE.iterate_commands():
        for parameter in command.params:
            assert parameter.help, (name, parameter.name)
            if flags := [flag for flag in parameter.opts + parameter.secondary_opts if flag.startswith("-")]:
                assert any(re.search(rf"{flag}(?![\w-])", test_sources) for flag in flags), (name, flags)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_page_links_resolve(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("name", ["paper", "architecture"])
def test_source_files_named_in_a_page_exist(name):
    paths = re.findall(r"`((?:\w+/)+\w+\.py)`", (ROOT / "docs" / f"{name}.md").read_text("utf-8"))
    assert paths
    assert [path for path in paths if not ((ROOT / "src/idiomine" / path).exists() or (ROOT / path).exists())] == []
