"""Measure every command and API call, each as a new process, on a small input and a large one.

    python benchmarks/commands.py DATA MODEL

The large text is the English side of the parallel training sets, on which mining was not tuned. The small text is its
first 5,000 lines. An unreported first pass fills the kernel cache.
"""

import argparse
import lzma
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from measurement import QUIET_IDIOMINE_COMMAND, Command, Measurement, measure_command

API_CALLS = {
    "mine(iterable)": "idiomine.mine(open('text.txt'), 'from-python', force=True)",
    "ngrams": "idiomine.ngrams('text.txt')",
    "load(run).table": "idiomine.load('run').table",
    "Run.score": "idiomine.Run('run').score(['carry out', 'at the end of the day'])",
    "Run.explain": "idiomine.Run('run').explain('carry out')",
    "Run.concordance": "idiomine.Run('run').concordance('of the')",
    "compare": "idiomine.compare('run', 'other')",
    "Lexicon.find, each line": "find = idiomine.load().find; [find(line) for line in open('text.txt')]",
    "Lexicon.find_all": "idiomine.load().find_all(open('text.txt'))",
    "Lexicon.find_in_sentences": "idiomine.load().find_in_sentences([line.split() for line in open('text.txt')])",
    "sklearn Tokenizer": "from idiomine.integrations.sklearn import Tokenizer; tokenize = Tokenizer(); "
    "all(tokenize(line) or 1 for line in open('text.txt'))",
    "spaCy, with its tokenizer": "import spacy; nlp = spacy.blank('en'); nlp.add_pipe('idiomine'); "
    "sum(1 for _ in nlp.pipe(open('text.txt')))",
}


def build_cli_arguments(data_directory: Path, model_directory: Path) -> dict[str, Command]:
    return {
        "mine": ["mine", "text.txt", "-o", "run"],
        "mine, finished": ["mine", "text.txt", "-o", "run"],
        "mine --max-length 5": ["mine", "text.txt", "-o", "other", "--max-length", 5],
        "ngrams": ["ngrams", "text.txt"],
        "ngrams --measure chi": ["ngrams", "text.txt", "--measure", "chi"],
        "extract": ["extract", "text.txt"],
        "list": ["list", "run"],
        "score": ["score", "run", "at the end of the day"],
        "explain": ["explain", "run", "carry out"],
        "concordance": ["concordance", "run", "of the"],
        "vectors": ["vectors", "run", "-o", "vectors.txt"],
        "compare": ["compare", "run", "other"],
        "evaluate --gold": ["evaluate", "run", "--gold", data_directory / "gold" / "mc_vn"],
        "evaluate --known": ["evaluate", "run", "--known", data_directory / "gold" / "baldwin_vpc"],
        "tag": ["tag", "text.txt"],
        "tag --format cupt": ["tag", "text.txt", "--format", "cupt"],
        "tag --format joined": ["tag", "text.txt", "--format", "joined", "-o", "joined.txt"],
        "unjoin": ["unjoin", "joined.txt"],
        "collapse": ["collapse", "trees.conllu"],
        "mt translate": ["mt", "translate", model_directory, "test.en", "-o", "output.es"],
        "mt select": ["mt", "select", "text.txt", "text.txt", "-o", "selected.en", "selected.es"],
        "mt compare": ["mt", "compare", "test.es", "test.en", "output.es", "--source", "test.en"],
    }


def write_inputs(data_directory: Path, *, is_large: bool) -> None:
    def decompress_files(pattern: str) -> bytes:
        return b"".join(lzma.decompress(path.read_bytes()) for path in sorted(data_directory.glob(pattern)))

    def write_records(name: str, text: bytes, separator: bytes, small_record_count: int) -> None:
        Path(name).write_bytes(text if is_large else separator.join([*text.split(separator)[:small_record_count], b""]))

    write_records("text.txt", decompress_files("parallel/*/train.en.xz"), b"\n", 5_000)
    write_records("trees.conllu", decompress_files("treebanks/en_*") * 20, b"\n\n", 10)
    for name in ("test.en", "test.es"):
        write_records(name, (data_directory / "parallel" / "europarl" / name).read_bytes(), b"\n", 3)


def measure_commands(data_directory: Path, model_directory: Path, *, is_large: bool) -> dict[str, Measurement]:
    commands = {
        label: [*QUIET_IDIOMINE_COMMAND, *arguments]
        for label, arguments in build_cli_arguments(data_directory, model_directory).items()
    }
    for label, code in API_CALLS.items():
        commands[f"API: {label}"] = [sys.executable, "-c", f"import idiomine; {code}"]
    with TemporaryDirectory(prefix="idiomine-") as directory, chdir(directory):
        write_inputs(data_directory, is_large=is_large)
        print(f"{len(Path('text.txt').read_bytes().split()):,} words", flush=True)
        return {label: measure_command(command) for label, command in commands.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the data directory, with gold/, parallel/ and treebanks/")
    parser.add_argument("model", type=Path, help="a translation model")
    arguments = parser.parse_args()
    _, small_results, large_results = (
        measure_commands(arguments.data.resolve(), arguments.model.resolve(), is_large=is_large)
        for is_large in (False, False, True)
    )
    for label, small in small_results.items():
        large = large_results[label]
        print(
            f"{label:32}{small.seconds:7.1f} s{small.megabytes:6.0f} MB{large.seconds:9.1f} s{large.megabytes:6.0f} MB"
        )


if __name__ == "__main__":
    main()
