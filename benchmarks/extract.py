"""Compare `idiomine extract` with WikiExtractor: speed on 200 MB of XML, residual markup and word recall.

Usage: python benchmarks/extract.py DUMP... --work DIRECTORY [--only speed|quality]
"""

import argparse
import bz2
import html
import re
import sys
from collections import Counter
from itertools import count, cycle
from pathlib import Path

from measurement import QUIET_IDIOMINE_COMMAND, Command, measure_command, run_command

from idiomine.io.atomic import write_atomically
from idiomine.io.streams import read_chunks
from idiomine.runtime.parallel import get_cpu_count

XML_BYTES = 200_000_000
PAGES_PER_STREAM = 100  # as in Wikimedia's multistream dumps
MARKUP_PATTERN = re.compile(
    r"\{\{|\}\}|\[\[|\]\]|\{\||\|\}|''|</?[a-zA-Z][^<>]*>|&#?\w+;|__[A-Z]+__|==|^[*#:;|!=]|\w\|\w|\[https?://"
    r"|\b(?:thumb|\d+px)\b\||\b(?:style|class|align|colspan)=|\b(?:File|Image|Category):\S"
)


def build_commands(dump_path: Path) -> dict[str, Command]:
    # Without templates WikiExtractor reads the dump once instead of twice: its fastest setting.
    peer_options = ["--no-templates", "--quiet", "--processes", get_cpu_count(), "-o", "-"]
    return {
        "idiomine": [*QUIET_IDIOMINE_COMMAND, "extract", dump_path],
        "WikiExtractor": [sys.executable, "-m", "wikiextractor.WikiExtractor", *peer_options, dump_path],
    }


def write_large_dump(dump_paths: list[Path], output_path: Path, xml_bytes: int = XML_BYTES) -> None:
    """Repeat the pages of `dump_paths` up to `xml_bytes`. A page never repeats within a bzip2 block."""
    texts = [b"".join(read_chunks(path)) for path in dump_paths]
    header = next((text.partition(b"<page>")[0] for text in texts if b"<siteinfo>" in text), None)
    if header is None:
        sys.exit("At least one dump must have a <siteinfo> header.")
    pages = cycle([page for text in texts for page in re.findall(rb"(?s)<page>.*?</page>", text)])
    page_ids, written_bytes = count(1), 0
    with write_atomically(output_path) as partial_path, partial_path.open("wb") as file:
        file.write(bz2.compress(header))
        while written_bytes < xml_bytes:
            batch = [
                re.sub(rb"<id>\d+", b"<id>%d" % next(page_ids), next(pages), count=1) for _ in range(PAGES_PER_STREAM)
            ]
            stream = b"\n".join(batch) + b"\n"
            file.write(bz2.compress(stream))
            written_bytes += len(stream)
        file.write(bz2.compress(b"</mediawiki>\n"))


def compare_speed(dump_path: Path) -> None:
    seconds = {}
    for tool, command in build_commands(dump_path).items():
        seconds[tool] = measure_command(command).seconds
        print(f"{tool}: {seconds[tool]:.1f} s on {get_cpu_count()} cores")
    print(f"ratio: {seconds['WikiExtractor'] / seconds['idiomine']:.1f}")


def compare_quality(dump_paths: list[Path]) -> None:
    paragraph_counts, markup_counts = Counter[str](), Counter[str]()
    peer_word_count = shared_word_count = 0
    for path in dump_paths:
        texts = {tool: run_command(command).decode() for tool, command in build_commands(path).items()}
        texts["WikiExtractor"] = html.unescape(re.sub(r"(?m)^<doc .*\n.*\n|^</doc>", "", texts["WikiExtractor"]))
        for tool, text in texts.items():
            paragraphs = list(filter(None, text.split("\n")))
            paragraph_counts[tool] += len(paragraphs)
            markup_counts[tool] += sum(bool(MARKUP_PATTERN.search(paragraph)) for paragraph in paragraphs)
        words, peer_words = (Counter(re.findall(r"\w+", text)) for text in texts.values())
        shared_words = words & peer_words
        peer_word_count += peer_words.token_count()
        shared_word_count += shared_words.token_count()
        print(f"{path}: extracted {shared_words.token_count():,} of WikiExtractor's {peer_words.token_count():,} words")
    for tool, paragraph_count in paragraph_counts.items():
        markup_share = markup_counts[tool] / paragraph_count
        print(f"{tool}: markup in {markup_counts[tool]} of {paragraph_count:,} paragraphs ({markup_share:.3%})")
    print(f"extracted {shared_word_count / peer_word_count:.1%} of WikiExtractor's {peer_word_count:,} words")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dumps", nargs="+", type=Path, help="well-formed UTF-8 dumps")
    parser.add_argument("--work", type=Path, required=True, help="the directory in which the large dump is cached")
    parser.add_argument("--only", choices=["speed", "quality"], help="run one of the two comparisons")
    arguments = parser.parse_args()
    if arguments.only != "quality":
        if not (large_dump_path := arguments.work / "large.xml.bz2").exists():
            write_large_dump(arguments.dumps, large_dump_path)
        compare_speed(large_dump_path)
    if arguments.only != "speed":
        compare_quality(arguments.dumps)


if __name__ == "__main__":
    main()
