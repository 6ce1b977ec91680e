import doctest
import shutil
from pathlib import Path

import idiomine
from idiomine import mt


def test_manual_examples_run(working_directory, run_examples):
    shutil.copy("test.en", "baseline.es")
    run_examples(Path(__file__).parents[2] / "docs" / "translation.md", working_directory)
    assert len(Path("output.es").read_text("utf-8").splitlines()) == 40


def test_docstring_examples_run(working_directory):
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    for name in mt.__all__:
        for example in doctest.DocTestFinder().find(getattr(mt, name), name, globs={"idiomine": idiomine}):
            runner.run(example)
    assert runner.tries >= 12
    assert runner.failures == 0
