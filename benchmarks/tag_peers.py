"""Count the matches of a lexicon in a text with one of the peers of tag.py."""

import argparse
import csv
import sys
from collections.abc import Iterable, Iterator

lazy import spacy
lazy from ahocorasick_rs import AhoCorasick
lazy from spacy.matcher import PhraseMatcher

type Matches = list[tuple[float, int, int]]  # score, start, negated end


def match_with_ahocorasick(expressions: list[str], scores: list[float], lines: Iterable[str]) -> Iterator[Matches]:
    # With each punctuation mark replaced by " | ", the automaton checks word boundaries itself, which is faster than
    # filtering its matches in Python.
    automaton = AhoCorasick([f" {expression} " for expression in expressions], store_patterns=False)
    for line in lines:
        line = f" {line.lower()}"
        for punctuation in '.,;:!?()[]"“”/—–\n':
            line = line.replace(punctuation, " | ")
        matches = automaton.find_matches_as_indexes(line, overlapping=True)
        yield [(scores[index], start + 1, 1 - end) for index, start, end in matches]


def match_with_spacy(expressions: list[str], scores: list[float], lines: Iterable[str]) -> Iterator[Matches]:
    nlp = spacy.blank("en")
    matcher, scores_by_id = PhraseMatcher(nlp.vocab, attr="LOWER"), {}
    for expression, score, pattern in zip(expressions, scores, nlp.tokenizer.pipe(expressions), strict=True):
        matcher.add(expression, [pattern])
        scores_by_id[nlp.vocab.strings[expression]] = score
    for doc in nlp.tokenizer.pipe(lines):
        yield [(scores_by_id[match_id], start, -end) for match_id, start, end in matcher(doc)]


def count_disjoint_matches(matches: Matches) -> int:
    covered_mask, match_count = 0, 0  # a bit for each position
    for _, start, negated_end in sorted(matches):
        span_mask = (1 << -negated_end) - (1 << start)
        if not covered_mask & span_mask:
            covered_mask |= span_mask
            match_count += 1
    return match_count


def main() -> None:
    peers = {"ahocorasick_rs": match_with_ahocorasick, "spacy": match_with_spacy}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=peers, help="the library to match with")
    parser.add_argument("lexicon", help="a TSV file of expressions and scores, with a header")
    parser.add_argument("text", help="a UTF-8 text file")
    arguments = parser.parse_args()
    with open(arguments.lexicon, encoding="utf-8") as file:
        _, *rows = csv.reader(file, delimiter="\t")
    with open(arguments.text, encoding="utf-8") as lines:
        matches_by_line = peers[arguments.peer]([row[0] for row in rows], [float(row[1]) for row in rows], lines)
        print(f"{arguments.peer}: {sum(map(count_disjoint_matches, matches_by_line)):,} matches", file=sys.stderr)


if __name__ == "__main__":
    main()
