"""Time `idiomine ngrams` beside DuckDB's count of the same n-grams, and check the counts against brute force.

    python benchmarks/ngrams.py DATA/corpora/en

Both start from plain text and write a TSV file of the bigrams and trigrams that occur five times or more. DuckDB
tokenizes with a regular expression that approximates idiomine's tokenizer, and computes no association.
"""

import argparse
import lzma
import shutil
import sys
from collections import Counter
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from measurement import QUIET_IDIOMINE_COMMAND, measure_command

from idiomine.text.tokenizer import WORD, split_tokens

DUCKDB_QUERY = r"""
COPY (
    WITH lines AS (
        SELECT regexp_extract_all(line, '[\pL\pM\pN_]+(?:[''’-][\pL\pM\pN_]+)*|\S') AS tokens
        FROM read_csv($directory, columns = {'line': 'VARCHAR'}, delim = '\x01', quote = '', escape = '',
                      header = false, auto_detect = false)
    ), ngrams AS (SELECT unnest(tokens) AS a, unnest(tokens[2:]) AS b, unnest(tokens[3:]) AS c FROM lines),
    counts AS (
        SELECT a, b, c, grouping(c) AS is_bigram, count(*) AS count FROM ngrams
        GROUP BY GROUPING SETS ((a, b), (a, b, c)) HAVING count(*) >= 5
    )
    SELECT concat_ws(' ', a, b, c) AS expression, count FROM counts
    WHERE regexp_matches(a, '^[\pL\pN_]') AND regexp_matches(b, '^[\pL\pN_]')
        AND (is_bigram = 1 OR regexp_matches(c, '^[\pL\pN_]'))
    ORDER BY count DESC
) TO $output (DELIMITER '\t')
"""
DUCKDB_PROGRAM = """
import sys, duckdb
duckdb.execute("SET enable_progress_bar = false")
duckdb.execute(sys.argv[1], {"directory": sys.argv[2], "output": sys.argv[3]})
"""
BRUTE_FORCE_LINE_COUNT = 20_000
MIN_COUNT = 5  # the default of `idiomine ngrams`


def time_idiomine(text_path: Path, output_path: Path) -> float:
    command = [*QUIET_IDIOMINE_COMMAND, "ngrams", text_path, "--layout", "lines", "-o", output_path]
    return measure_command(command).seconds


def time_duckdb(text_directory: Path, output_path: Path) -> float:
    command = [sys.executable, "-c", DUCKDB_PROGRAM, DUCKDB_QUERY, text_directory / "*", output_path]
    return measure_command(command).seconds


def read_counts(path: Path) -> dict[str, int]:
    return dict(pl.read_csv(path, separator="\t", columns=["expression", "count"]).rows())


def count_by_brute_force(lines: list[str]) -> dict[str, int]:
    counts = Counter[str]()
    for line in lines:
        for is_word, tokens in groupby(split_tokens(line), lambda token: token[1] == WORD):
            words = [word for word, _ in tokens] if is_word else []
            for length in (2, 3):
                counts.update(" ".join(words[start : start + length]) for start in range(len(words) - length + 1))
    return {ngram: count for ngram, count in counts.items() if count >= MIN_COUNT}


def check_counts(text_path: Path, work_directory: Path) -> None:
    lines = text_path.read_text(encoding="utf-8").split("\n")[:BRUTE_FORCE_LINE_COUNT]
    slice_path, output_path = work_directory / "slice.txt", work_directory / "slice.tsv"
    slice_path.write_text("\n".join(lines), encoding="utf-8")
    time_idiomine(slice_path, output_path)
    expected = count_by_brute_force(lines)
    print(f"{len(expected):,} counts equal brute force: {read_counts(output_path) == expected}")


def compare_speed(text_directory: Path, work_directory: Path) -> None:
    output_path, peer_output_path = work_directory / "idiomine.tsv", work_directory / "duckdb.tsv"
    seconds, peer_seconds = time_idiomine(text_directory, output_path), time_duckdb(text_directory, peer_output_path)
    counts, peer_counts = read_counts(output_path), read_counts(peer_output_path)
    equal_share = sum(counts.get(ngram) == count for ngram, count in peer_counts.items()) / len(peer_counts)
    print(f"idiomine {seconds:.1f} s, {len(counts):,} n-grams")
    print(
        f"DuckDB {peer_seconds:.1f} s, {len(peer_counts):,} n-grams, {equal_share:.1%} of them with idiomine's count: "
        f"{peer_seconds / seconds:.1f}x"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path, help="a directory of .txt.xz files")
    paths = sorted(parser.parse_args().corpus.glob("*.xz"))
    with TemporaryDirectory(prefix="idiomine-") as directory:
        work_directory, text_directory = Path(directory), Path(directory, "text")
        text_directory.mkdir()
        for path in paths:
            with lzma.open(path) as compressed_file, (text_directory / path.stem).open("wb") as text_file:
                shutil.copyfileobj(compressed_file, text_file)
        check_counts(text_directory / paths[-1].stem, work_directory)  # this also compiles the kernels
        compare_speed(text_directory, work_directory)


if __name__ == "__main__":
    main()
