"""A book in each document format: the time to its HTML report, the time to read it, and how reading scales.

    python benchmarks/documents.py DATA [--words N] [--only NAME ...]

The book is the start of DATA/corpora/en-fiction. `report` is `idiomine tag BOOK -o report.html` from the shell. `read`
is our reader in this process, and `library` is the parsing library alone, giving the text of each page or paragraph.
The last two columns are for a book of ten times the size: the reading time, and the memory of `idiomine extract`.
"""

import argparse
import timeit
import zipfile
from collections.abc import Callable
from functools import partial
from itertools import batched
from pathlib import Path
from tempfile import TemporaryDirectory

from document_writers import WRITERS, Book
from measurement import QUIET_IDIOMINE_COMMAND, measure_command, measure_repeatedly
lazy import docx
lazy import pypdfium2
lazy from selectolax.lexbor import LexborHTMLParser

from idiomine.io.streams import read_chunks
from idiomine.readers.input_files import open_inputs
from idiomine.readers.source import ReadOptions

CHAPTER_PARAGRAPH_COUNT = 100
REPEAT_COUNT = 5


def load_book(data_directory: Path, word_count: int) -> Book:
    paragraphs: list[str] = []
    for chunk in read_chunks(min((data_directory / "corpora" / "en-fiction").iterdir())):
        for line in filter(None, chunk.decode().split("\n")):
            if word_count > 0:
                paragraphs.append(" ".join(line.split()))
                word_count -= len(line.split())
    chapters = batched(paragraphs, CHAPTER_PARAGRAPH_COUNT, strict=False)
    return {f"Chapter {number}": list(chapter) for number, chapter in enumerate(chapters, 1)}


def read_with_idiomine(path: Path) -> list[bytes]:
    with open_inputs(path, ReadOptions()) as files:
        return [block.text for file in files for block in file.read_blocks()]


def read_with_pdfium(path: Path) -> list[str]:
    with pypdfium2.PdfDocument(path) as document:
        return [page.get_textpage().get_text_range() for page in document]


def read_with_selectolax(path: Path) -> list[str]:
    with zipfile.ZipFile(path) as archive:
        pages = [LexborHTMLParser(archive.read(name)) for name in archive.namelist() if name.endswith(".xhtml")]
    return [element.text() for page in pages for element in page.css("h1, p")]


def read_with_python_docx(path: Path) -> list[str]:
    return [paragraph.text for paragraph in docx.Document(str(path)).paragraphs]


LIBRARY_READERS = {"book.pdf": read_with_pdfium, "book.epub": read_with_selectolax, "book.docx": read_with_python_docx}


def measure_reading(read_file: Callable[[Path], object], path: Path) -> float:
    return min(timeit.repeat(partial(read_file, path), number=1, repeat=REPEAT_COUNT))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the data directory, with corpora/en-fiction")
    parser.add_argument("--words", type=int, default=100_000, help="the number of words in the book")
    parser.add_argument("--only", nargs="+", choices=WRITERS, default=WRITERS, metavar="NAME", help="such as book.pdf")
    arguments = parser.parse_args()
    book, large_book = (load_book(arguments.data, factor * arguments.words) for factor in (1, 10))
    print(f"{'':12}{'report':>9}{'read':>10}{'library':>10}{'10x: read':>11}{'memory':>16}")
    with TemporaryDirectory(prefix="idiomine-") as directory:
        for name in arguments.only:
            path, large_path = Path(directory, name), Path(directory, f"large-{name}")
            WRITERS[name](book, path)
            WRITERS[name](large_book, large_path)
            report = measure_repeatedly([*QUIET_IDIOMINE_COMMAND, "tag", path, "-o", Path(directory, "out.html")], 3)
            seconds, large_seconds = (measure_reading(read_with_idiomine, file) for file in (path, large_path))
            library = f"{1e3 * measure_reading(LIBRARY_READERS[name], path):.0f} ms" if name in LIBRARY_READERS else ""
            small, large = (measure_command([*QUIET_IDIOMINE_COMMAND, "extract", file]) for file in (path, large_path))
            print(
                f"{name:12}{report.seconds:7.2f} s{1e3 * seconds:7.0f} ms{library:>10}{large_seconds / seconds:10.1f}x"
                f"{small.megabytes:6.0f} to {large.megabytes:3.0f} MB",
                flush=True,
            )


if __name__ == "__main__":
    main()
