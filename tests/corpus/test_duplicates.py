"""Removal of duplicates, compared with a brute-force search over the whole corpus."""

import random
from collections import Counter
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
import pytest

from idiomine.corpus import duplicates, encoder
from idiomine.corpus.duplicates import MIN_PASSAGE_TOKENS
from idiomine.corpus.locations import select_rows
from idiomine.execution.executor import open_executor
from idiomine.execution.step_cache import StepCache
from idiomine.readers.blocks import Block, Locations
from idiomine.runs.counting_steps import encode_corpus
from idiomine.text.tokenizer import BOUNDARY_MASK, DOCUMENT, ID_SHIFT


class Paragraph(NamedTuple):
    file: int
    document: int
    line: int
    tokens: list[str]


class StubPartition(NamedTuple):
    blocks: list[Block]
    size: int = 1
    fingerprint: str = ""

    def read_blocks(self):
        return iter(self.blocks)


def list_paragraphs(files):
    """A file is a list of documents, a document is a list of paragraphs, and a paragraph is a list of tokens."""
    paragraphs, document_count = [], 0
    for file_index, documents in enumerate(files):
        line = 0
        for document in documents:
            paragraphs += [
                Paragraph(file_index, document_count, line + n, tokens) for n, tokens in enumerate(document, 1)
            ]
            line, document_count = line + len(document), document_count + 1
    return paragraphs


def create_partitions(paragraphs, rng, cut_probability):
    """Cut `paragraphs` into blocks and partitions at random. Line numbers restart in each partition."""
    partitions, previous, line = [StubPartition([])], None, 0
    for paragraph in paragraphs:
        is_new_file = not previous or previous.file != paragraph.file
        continues = bool(previous) and previous.document == paragraph.document
        starts_block = is_new_file or rng.random() < cut_probability
        if starts_partition := starts_block and rng.random() < 0.4:
            partitions.append(StubPartition([]))
        line = 1 if is_new_file or starts_partition else line + 1
        blocks = partitions[-1].blocks
        if starts_block:
            blocks.append(Block(b"", f"{paragraph.file}.txt", continues=continues, locations=Locations([], [])))
        block = blocks.pop()
        text = block.text + (b"" if starts_block else b"\n" if continues else b"\n\n")
        block.locations.offsets.append(len(text))
        block.locations.values.append(line)
        blocks.append(block._replace(text=text + " ".join(paragraph.tokens).encode(), line_count=block.line_count + 1))
        previous = paragraph
    return partitions


def find_kept_paragraphs(paragraphs):
    def is_long(start, end):
        return sum(len(paragraph.tokens) for paragraph in paragraphs[start:end]) >= MIN_PASSAGE_TOKENS

    def is_whole(unit, start, end):
        values = [getattr(paragraph, unit) for paragraph in paragraphs]
        return [index for index, value in enumerate(values) if value == values[start]] == list(range(start, end))

    first_starts, dropped_indices = {}, set()
    for start, end in combinations(range(len(paragraphs) + 1), 2):
        is_passage = is_long(start, end) and not (is_long(start + 1, end) and is_long(start, end - 1))
        if is_passage or is_whole("file", start, end) or is_whole("document", start, end):
            tokens = tuple(token for paragraph in paragraphs[start:end] for token in paragraph.tokens)
            if first_starts.setdefault(tokens, start) < start:
                dropped_indices.update(range(start, end))
    return [paragraph for index, paragraph in enumerate(paragraphs) if index not in dropped_indices]


def generate_files(rng):
    """Return files that repeat paragraphs, documents and each other, with the same or with other boundaries."""

    def split_randomly(items):
        limits = sorted({0, len(items), *rng.choices(range(len(items)), k=rng.randrange(4))})
        return [items[start:end] for start, end in pairwise(limits)]

    pool = [rng.choices([*"abcdefg", ","], k=rng.choice([1, 2, 7, 19, 20, 21])) for _ in range(7)]
    documents = [rng.choices(pool, k=rng.choice([1, 2, 6])) for _ in range(5)]
    documents.append(split_randomly([token for tokens in documents[0] for token in tokens]))
    files = [rng.choices(documents, k=rng.randint(1, 4)) for _ in range(3)]
    lines = [tokens for document in rng.choice(files) for tokens in document]
    files.insert(rng.randrange(4), split_randomly(lines))
    return [*files, [[["last"]]]]


@pytest.fixture
def paragraph_encoder(tmp_path, monkeypatch):
    def encode_paragraphs(paragraphs, rng, cut_probability=0.1, keep_duplicates=False):
        monkeypatch.setattr(encoder, "SHARD_BYTES", rng.choice([1, 200, 10_000]))
        monkeypatch.setattr(duplicates, "_SPANS_PER_RANGE", rng.choice([20, 10_000]))
        partitions = create_partitions(paragraphs, rng, cut_probability)
        with open_executor(2) as executor:
            return encode_corpus(StepCache(tmp_path), executor, partitions, keep_duplicates)

    return encode_paragraphs


def assert_corpus_equals(corpus, paragraphs):
    document_numbers = {document: n for n, document in enumerate(dict.fromkeys(p.document for p in paragraphs))}
    expected = [
        (token, f"{p.file}.txt", document_numbers[p.document], p.line) for p in paragraphs for token in p.tokens
    ]
    actual = []
    for shard in corpus.shard_indices:
        tokens, documents = corpus.load_tokens(shard), corpus.load_documents(shard)
        assert np.flatnonzero(tokens & BOUNDARY_MASK == DOCUMENT).tolist() == documents["position"].to_list() != []
        positions = np.arange(len(tokens))
        token_documents, lines = select_rows(documents, positions), select_rows(corpus.load_locations(shard), positions)
        forms = corpus.surface_forms[tokens >> ID_SHIFT]
        actual += zip(forms, token_documents["source"], token_documents["document"], lines["line"], strict=True)
    assert actual == expected
    assert corpus.document_count == len(document_numbers)
    expected_counts = Counter(token for token, *_ in expected).most_common()
    assert corpus.load_vocabulary().select("spelling", "count").rows() == expected_counts


@pytest.mark.parametrize("seed", range(20))
def test_encode_corpus_random_repeats_and_cuts_equals_brute_force(paragraph_encoder, seed):
    rng = random.Random(seed)
    paragraphs = list_paragraphs(generate_files(rng))
    kept = find_kept_paragraphs(paragraphs)
    corpus = paragraph_encoder(paragraphs, rng, rng.choice([0, 0.1, 0.5]))
    assert_corpus_equals(corpus, kept)
    assert corpus.load_duplicate_counts() == {
        "documents": len({p.document for p in paragraphs} - {p.document for p in kept}),
        "paragraphs": len(paragraphs) - len(kept),
        "words": sum(token != "," for p in paragraphs if p not in kept for token in p.tokens),
    }


def test_encode_corpus_with_keep_duplicates_keeps_every_token(paragraph_encoder):
    rng = random.Random(1)
    paragraphs = list_paragraphs(generate_files(rng))
    corpus = paragraph_encoder(paragraphs, rng, keep_duplicates=True)
    assert_corpus_equals(corpus, paragraphs)
    assert corpus.load_duplicate_counts() == {"documents": 0, "paragraphs": 0, "words": 0}


LINES = [["line", f"w{index}", "ends", "."] for index in range(60)]
WRAPPED_LINES = [[token for tokens in LINES for token in tokens][start : start + 7] for start in range(0, 240, 7)]


@pytest.mark.parametrize(
    "files",
    [
        pytest.param([[LINES], [LINES]], id="backup"),
        pytest.param([[LINES + LINES]], id="concatenated"),
        pytest.param([[LINES], [LINES[5:-5]]], id="excerpt"),
        pytest.param([[LINES], [[tokens] for tokens in LINES]], id="a record for each line"),
        pytest.param([[LINES], [WRAPPED_LINES[:9], WRAPPED_LINES[9:]]], id="wrapped"),
    ],
)
def test_encode_corpus_copy_of_short_lines_is_dropped(paragraph_encoder, files):
    assert_corpus_equals(paragraph_encoder(list_paragraphs(files), random.Random(1)), list_paragraphs([[LINES]]))


def test_encode_corpus_short_last_line_of_repeated_run_is_dropped(paragraph_encoder):
    run = [[f"w{index}" for index in range(30)], ["The", "end", "."]]
    corpus = paragraph_encoder(list_paragraphs([[[*run, ["one"], *run, ["two"]]]]), random.Random(1))
    assert corpus.load_duplicate_counts() == {"documents": 0, "paragraphs": 2, "words": 32}


def test_encode_corpus_short_paragraph_in_other_context_is_kept(paragraph_encoder):
    paragraphs = list_paragraphs([[[["Of", "course", "."], tokens] for tokens in LINES]])
    assert_corpus_equals(paragraph_encoder(paragraphs, random.Random(1)), paragraphs)
