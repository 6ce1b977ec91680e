"""Time `idiomine collapse` beside udapi, which only reads and writes the same file.

    python benchmarks/collapse.py DATA [--copies N] [--lexicon LEXICON] [--threshold X]

The input is N copies of the English treebanks in DATA/treebanks.
"""

import argparse
import lzma
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from measurement import IDIOMINE_COMMAND, measure_repeatedly, print_comparison

REPEAT_COUNT = 3
UDAPI_PROGRAM = """
import gc, os, sys
from udapi.block.read.conllu import Conllu as Reader
from udapi.block.write.conllu import Conllu as Writer
from udapi.core.document import Document
gc.disable()  # as udapi's command does
document = Document()
Reader(files=sys.argv[1]).apply_on_document(document)
Writer().apply_on_document(document)
sys.stdout.flush()
os._exit(0)  # deallocating the trees is not timed
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the data directory")
    parser.add_argument("--copies", type=int, default=50, help="the number of copies of the treebanks")
    parser.add_argument("--lexicon", default="en", help="passed to `idiomine collapse`")
    parser.add_argument("--threshold", help="passed to `idiomine collapse`")
    arguments = parser.parse_args()
    text = b"".join(lzma.decompress(path.read_bytes()) for path in sorted(arguments.data.glob("treebanks/en_*.xz")))
    word_count = arguments.copies * sum(line.split(b"\t")[0].isdigit() for line in text.split(b"\n"))
    options = ["--lexicon", arguments.lexicon, *(["--threshold", arguments.threshold] if arguments.threshold else [])]
    with TemporaryDirectory(prefix="idiomine-") as directory:
        treebank_path = Path(directory, "trees.conllu")
        treebank_path.write_bytes(text * arguments.copies)
        measurements = {
            "idiomine": measure_repeatedly([*IDIOMINE_COMMAND, "collapse", treebank_path, *options], REPEAT_COUNT),
            "udapi": measure_repeatedly([sys.executable, "-E", "-c", UDAPI_PROGRAM, treebank_path], REPEAT_COUNT),
        }
    print(f"{word_count:,} words")
    print_comparison(measurements)


if __name__ == "__main__":
    main()
