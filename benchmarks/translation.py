"""Measure the cost and BLEU of `idiomine mt`, from empty caches of parses, alignments and kernels.

    python benchmarks/translation.py DIRECTORY [--lexicon LEXICON] [--threshold X] [--work DIRECTORY]

DIRECTORY holds train, dev and test sets: train.en, train.es (or .xz), dev.en, ..., test.en, test-NAME.en, ...
Options other than --work are passed to `idiomine mt train`.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from measurement import IDIOMINE_COMMAND, Measurement, measure_command
lazy import sacrebleu

from idiomine.mt.data.corpus import find_pair, read_parallel


def measure_mt_command(work_directory: Path, *arguments: object) -> Measurement:
    environment = {"IDIOMINE_CACHE": str(work_directory / "cache"), "NUMBA_CACHE_DIR": str(work_directory / "kernels")}
    return measure_command([*IDIOMINE_COMMAND, "mt", *arguments], environment=environment, include_children=True)


def format_cost(measurement: Measurement) -> str:
    return f"{measurement.seconds:.0f} s, {measurement.cpu_seconds:.0f} s of CPU, {measurement.gigabytes:.1f} GB"


def run_benchmark(corpus_directory: Path, work_directory: Path, training_options: list[str]) -> None:
    model_directory = work_directory / "model"
    source_path, target_path = find_pair(corpus_directory / "train")
    inputs = ["--source", source_path, "--target", target_path, "--dev", *find_pair(corpus_directory / "dev")]
    measurement = measure_mt_command(work_directory, "train", *inputs, "-o", model_directory, *training_options)
    print(f"train: {format_cost(measurement)}", flush=True)
    for test_path in sorted(corpus_directory.glob("test*.en")):
        output_path = work_directory / f"{test_path.stem}.es"
        measurement = measure_mt_command(work_directory, "translate", model_directory, test_path, "-o", output_path)
        hypotheses, references = read_parallel(output_path, test_path.with_suffix(".es"))
        bleu = sacrebleu.corpus_bleu(hypotheses, [references], lowercase=True).score
        print(
            f"{test_path.stem}: BLEU {bleu:.2f}, {len(hypotheses)} lines at "
            f"{len(hypotheses) / measurement.seconds:.0f} per second; {format_cost(measurement)}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("directory", type=Path, help="the parallel corpus")
    parser.add_argument("--work", type=Path, help="a new directory in which the model and translations are saved")
    arguments, training_options = parser.parse_known_args()
    with TemporaryDirectory(prefix="idiomine-") as directory:
        run_benchmark(arguments.directory, arguments.work or Path(directory), training_options)


if __name__ == "__main__":
    main()
