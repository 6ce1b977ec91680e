"""The files in benchmarks/ and scripts/ must load without the peers or the data, and match the package's names."""

import ast
import inspect
import pkgutil
import subprocess
import sys
from pathlib import Path

import pytest

REPOSITORY_DIRECTORY = Path(__file__).parent.parent
BENCHMARK_DIRECTORY = REPOSITORY_DIRECTORY / "benchmarks"
SCRIPT_PATHS = sorted([*BENCHMARK_DIRECTORY.glob("*.py"), *REPOSITORY_DIRECTORY.glob("scripts/*.py")])
SHARED_MODULE_NAMES = {"document_writers.py", "environments.py", "measurement.py"}  # they have no command line
PEER_MODULES = ["ahocorasick_rs", "duckdb", "gensim", "spacy", "udapi", "uv", "wikiextractor"]

# Runs a script as `python SCRIPT ARGUMENTS` would, except that importing a peer fails.
LAUNCHER = f"""
import os, runpy, sys

class PeerBlocker:
    def find_spec(self, name, path, target=None):
        if name in {PEER_MODULES}:
            raise ModuleNotFoundError(name)

sys.meta_path.insert(0, PeerBlocker())
del sys.argv[0]
sys.path[0] = os.path.dirname(sys.argv[0])
runpy.run_path(sys.argv[0], run_name="__main__")
"""

parametrize_scripts = pytest.mark.parametrize("path", SCRIPT_PATHS, ids=lambda path: f"{path.parent.name}/{path.name}")


def run_without_peers(path, directory, *arguments):
    command = [sys.executable, "-c", LAUNCHER, path, *arguments]
    return subprocess.run(command, cwd=directory, capture_output=True, encoding="utf-8")


def is_in_package(name):
    return name.partition(".")[0] == "idiomine"


def resolve_imports(tree):
    """Return the object for each name that `tree` imports from idiomine, eagerly or lazily."""
    namespace = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and is_in_package(node.module or ""):
            for alias in node.names:
                module = __import__(node.module, fromlist=[alias.name])
                namespace[alias.asname or alias.name] = getattr(module, alias.name)
        elif isinstance(node, ast.Import):
            for alias in node.names:
                if is_in_package(alias.name):
                    module = pkgutil.resolve_name(f"{alias.name}:")
                    namespace[alias.asname or "idiomine"] = module if alias.asname else sys.modules["idiomine"]
    return namespace


def resolve_reference(node, namespace):
    """Return the object that a dotted name refers to, or None if it does not start with a name in `namespace`."""
    if isinstance(node, ast.Name):
        return namespace.get(node.id)
    if isinstance(node, ast.Attribute) and (parent := resolve_reference(node.value, namespace)) is not None:
        return getattr(parent, node.attr)
    return None


def check_call(node, function):
    keywords = {keyword.arg: None for keyword in node.keywords}
    if None not in keywords and not any(isinstance(argument, ast.Starred) for argument in node.args):
        inspect.signature(function).bind(*node.args, **keywords)


def check_package_references(source):
    """Raise an error if `source` uses a name that idiomine lacks, or calls a function with the wrong parameters."""
    tree = ast.parse(source)
    namespace = resolve_imports(tree)
    for node in ast.walk(tree):
        resolve_reference(node, namespace)
        if isinstance(node, ast.Call) and inspect.isfunction(function := resolve_reference(node.func, namespace)):
            check_call(node, function)


@parametrize_scripts
def test_script_without_peers_or_data_loads_and_prints_help(path, tmp_path):
    result = run_without_peers(path, tmp_path, "--help")
    assert result.returncode == 0, result.stderr
    if path.name not in SHARED_MODULE_NAMES:
        assert result.stdout.startswith("usage:")
    assert not list(tmp_path.iterdir())


@parametrize_scripts
def test_script_references_to_package_all_resolve(path):
    check_package_references(path.read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("source", "expected_error"),
    [
        ("lazy import idiomine.missing", ModuleNotFoundError),
        ("lazy from idiomine.io.paths import missing", AttributeError),
        ("import idiomine; idiomine.Lexicon.missing", AttributeError),
        ("from idiomine.io import paths; paths.missing()", AttributeError),
        ("import idiomine; idiomine.load(missing=1)", TypeError),
    ],
)
def test_reference_check_with_stale_name_raises_error(source, expected_error):
    with pytest.raises(expected_error, match="missing"):
        check_package_references(source)


def test_launcher_with_eager_peer_import_fails(tmp_path):
    (path := tmp_path / "script.py").write_text("import spacy")
    assert "ModuleNotFoundError: spacy" in run_without_peers(path, tmp_path).stderr


def test_gensim_peer_on_python_3_13_needs_no_newer_syntax_or_idiomine():
    source = (BENCHMARK_DIRECTORY / "gensim_peer.py").read_text(encoding="utf-8")
    assert not resolve_imports(ast.parse(source, feature_version=(3, 13)))
