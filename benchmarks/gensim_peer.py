"""The gensim side of mine.py, which runs this script in an environment with Python 3.13.

Each command reads its parameters as JSON from standard input, and writes its result as JSON to standard output.
"""

# Python 3.15 defers these imports. Python 3.13, which has no `lazy` keyword, runs them before anything is timed.
__lazy_modules__ = ["gensim.models"]

import argparse
import json
import sys
import time
from typing import Any

import numpy as np
from gensim.models import Word2Vec


def train_word2vec(options: dict[str, Any], row_count: int, vectors_path: str) -> float:
    """Train on a text whose tokens are row numbers, and save the vectors. Return the seconds that training took."""
    start_time = time.perf_counter()
    model = Word2Vec(**options)
    seconds = time.perf_counter() - start_time
    np.save(vectors_path, model.wv[[str(row) for row in range(row_count)]])
    return seconds


def main() -> None:
    commands = {"word2vec": train_word2vec}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command", choices=commands, help="the gensim model to train")
    function = commands[parser.parse_args().command]
    json.dump(function(**json.load(sys.stdin)), sys.stdout)


if __name__ == "__main__":
    main()
