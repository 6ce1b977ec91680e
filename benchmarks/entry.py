"""Time `Run.entry` on a warm run: python benchmarks/entry.py RUN WORD..."""

import argparse
import statistics
import time

import idiomine

REPETITIONS = 5
TOP = 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=idiomine.Run, help="a run of the fast method")
    parser.add_argument("words", nargs="+", help="the headwords")
    arguments = parser.parse_args()
    run = arguments.run
    print("word\ttop\trows\toccurrences\tcpu_ms\twall_ms")
    for word in arguments.words:
        for top in (TOP, None):
            table, timings = run.entry(word, top=top), []
            for _ in range(REPETITIONS):
                cpu_start, wall_start = time.process_time(), time.perf_counter()
                run.entry(word, top=top)
                timings.append((time.process_time() - cpu_start, time.perf_counter() - wall_start))
            milliseconds = (round(1000 * statistics.median(seconds)) for seconds in zip(*timings, strict=True))
            print(word, top, table.height, table["count"].sum(), *milliseconds, sep="\t")


if __name__ == "__main__":
    main()
