"""Build the built-in lists.

    python scripts/build_built_in.py [--runs RUNS [--corpora CORPORA]] [--lang CODE...]

A list has every headword of its language's dictionaries. With --runs, the run RUNS/CODE scores them, and adds the rows
of its default list that no dictionary has. A run that is absent is first mined from the directories in CORPORA.
"""

import argparse
import json
from pathlib import Path
from typing import NamedTuple

import polars as pl

import idiomine
from idiomine.dictionaries.headwords import is_in_dictionary, list_headword_languages, load_headwords
from idiomine.io.run_directory import (
    FORMAT_VERSION,
    LEXICON_FILE,
    MANIFEST_FILE,
    is_finished,
    is_run_directory,
    read_manifest,
)
from idiomine.lexicon.loading import BUILT_IN_DIRECTORY
from idiomine.patterns.model import DETERMINER_SLOT, ELEMENT_TAG_NAMES
from idiomine.patterns.notation import ALTERNATIVE_SEPARATOR
from idiomine.version import __version__

MAX_TOTAL_BYTES = 7_000_000
SCORE_DECIMALS = 3
SCORE_SCHEMA = pl.Schema({"count": pl.Int64, "compositionality": pl.Float64, "unithood": pl.Float64})
COLUMNS = ("expression", "category", "pattern", "in_dictionary", "sources", *SCORE_SCHEMA)
THRESHOLD = 0.35  # for translation experiments; tagging selects by probability
LICENSE = "CC BY-SA 4.0"
DICTIONARY_CREDIT = "The dictionaries that are credited in idiomine/dictionaries/data/LICENSE.md"


class Corpus(NamedTuple):
    directory_names: tuple[str, ...]
    credit: str


# The Basque and Bulgarian corpora have non-commercial licenses, so those lists have only headwords.
CORPORA = {
    "en": Corpus(
        ("en", "en-fiction"),
        "English Wikipedia (about 2015; CC BY-SA) and English Wikinews (CC BY 2.5), by their contributors; "
        "science fiction from Project Gutenberg (public domain in the US), collected by SFGram (Schaetti)",
    ),
    "de": Corpus(("de",), "German Wikipedia (CC BY-SA), by its contributors"),
    "es": Corpus(("es",), "ParlaMint-ES (Calzada Pérez, Erjavec et al.; CC BY 4.0)"),
    "cs": Corpus(("cs",), "Czech novels of 1840-1920 from ELTeC (public domain)"),
    "nl": Corpus(("nl",), "OpenBoek (van Cranenburgh & van Noord; public domain) and Europarl (Koehn 2005)"),
    "pt": Corpus(("pt",), "The works of Machado de Assis (public domain) and Europarl (Koehn 2005)"),
}


def open_run(lang: str, runs_directory: Path, corpora_directory: Path | None) -> idiomine.Run:
    directory = runs_directory.absolute() / lang  # `load` could read a relative "en" as the built-in list
    if corpora_directory is None or (is_run_directory(directory) and is_finished(read_manifest(directory))):
        return idiomine.Run(directory)
    return idiomine.mine([corpora_directory / name for name in CORPORA[lang].directory_names], directory, lang=lang)


def join_run(headwords: pl.DataFrame, run: idiomine.Run, lang: str) -> pl.DataFrame:
    """Return the headwords with their scores in `run`, and the rows of its default list that are not among them."""
    # An open alternative, such as *take (his) place*, would add occurrences that are mostly not the expression.
    is_scored = (pl.int_range(pl.len()) == 0) | ~pl.element().str.contains(ELEMENT_TAG_NAMES[DETERMINER_SLOT])
    alternatives = headwords["pattern"].str.split(ALTERNATIVE_SEPARATOR)
    queries = alternatives.list.eval(pl.element().filter(is_scored)).list.join(ALTERNATIVE_SEPARATOR)
    scores = run.score(queries.to_list()).select(SCORE_SCHEMA.names()).cast(SCORE_SCHEMA)
    mined_rows = run.lexicon.select().select("expression", "category", "pattern", *SCORE_SCHEMA)
    is_listed = pl.col("expression").str.to_lowercase().is_in(headwords["expression"].str.to_lowercase().implode())
    mined_rows = mined_rows.filter(~is_listed & ~is_in_dictionary(mined_rows["pattern"], lang))
    mined_rows = mined_rows.cast({"category": pl.String, **SCORE_SCHEMA}).with_columns(in_dictionary=False)
    return pl.concat([headwords.hstack(scores), mined_rows], how="diagonal")


def build_list(lang: str, run: idiomine.Run | None, output_directory: Path) -> None:
    table = load_headwords(lang).with_columns(in_dictionary=True)
    manifest = {"format": FORMAT_VERSION, "lang": lang, "method": "fast", "threshold": THRESHOLD}
    if run is None:
        table = pl.concat([table, SCORE_SCHEMA.to_frame()], how="diagonal")
        manifest |= {"signature": f"idiomine:{__version__}|lang:{lang}|dictionaries", "words": 0}
        manifest |= {"source": DICTIONARY_CREDIT}
    else:
        table = join_run(table, run, lang)
        manifest |= {"signature": run.info["signature"], "words": run.info["words"]}
        manifest |= {"source": f"{DICTIONARY_CREDIT}. {CORPORA[lang].credit}"}
    table = table.select(COLUMNS).with_columns(pl.col("compositionality", "unithood").round(SCORE_DECIMALS))
    table = table.sort("compositionality", "expression", nulls_last=True)
    output_directory.mkdir(parents=True, exist_ok=True)
    table.write_parquet(output_directory / LEXICON_FILE, compression_level=19, statistics=False)
    manifest_text = json.dumps(manifest | {"licence": LICENSE}, indent=2, ensure_ascii=False) + "\n"
    (output_directory / MANIFEST_FILE).write_text(manifest_text, encoding="utf-8")
    print(
        f"{lang}: {table.height:,} rows, {table['in_dictionary'].sum():,} from dictionaries, "
        f"{table['compositionality'].count():,} with a score"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    languages = list_headword_languages()
    parser.add_argument("--runs", type=Path, help="the directory of the runs; without it, use the dictionaries alone")
    parser.add_argument("--corpora", type=Path, help="the directory of the corpora, to mine the runs that are absent")
    parser.add_argument("--lang", nargs="+", choices=languages, default=languages, help="the languages to build")
    parser.add_argument("--output", type=Path, default=BUILT_IN_DIRECTORY, help="the directory of the lists")
    arguments = parser.parse_args()
    if arguments.corpora and not arguments.runs:
        parser.error("--corpora needs --runs")
    for lang in arguments.lang:
        run = open_run(lang, arguments.runs, arguments.corpora) if arguments.runs and lang in CORPORA else None
        build_list(lang, run, arguments.output / lang)
    total_bytes = sum(path.stat().st_size for path in arguments.output.glob(f"*/{LEXICON_FILE}"))
    print(f"total: {total_bytes / 1e6:.2f} MB")
    if total_bytes > MAX_TOTAL_BYTES:
        parser.exit(1, f"The lists must total at most {MAX_TOTAL_BYTES:,} bytes, got {total_bytes:,}.\n")


if __name__ == "__main__":
    main()
