"""A reader for .cupt files in which expressions are annotated (https://multiword.sourceforge.net/cupt-format)."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter
from typing import NamedTuple, NoReturn

import numpy as np

from idiomine.errors import IdiomineError
from idiomine.identification.gold_labels import map_label
from idiomine.identification.gold_text import Span, build_sentence_text
from idiomine.io.conllu import DEPS, FORM, ID, LEMMA, UPOS, Sentence, parse_block, read_blocks
from idiomine.io.conllu_columns import MWE_COLUMN, STANDARD_COLUMNS, select_columns
from idiomine.io.streams import get_display_name
from idiomine.runtime.progress import logger
from idiomine.runtime.validation import StrPath
from idiomine.text.tokenizer import tokenize

_MWE = DEPS  # the annotations replace this column, so that the CoNLL-U parser reads them
_COLUMNS = [*STANDARD_COLUMNS[:_MWE], MWE_COLUMN, *STANDARD_COLUMNS[_MWE + 1 :]]
_NO_EXPRESSION, _NOT_ANNOTATED = "*", "_"
_CODE = re.compile(r"([0-9]{1,9})(?::\s*([^:\s]+))?")
_COMMENT = re.compile(r"#\s*(text|weak_mwes)\s*=(.*)")
_WORD_IDS = re.compile(r"[1-9][0-9]{0,5}(?:,[1-9][0-9]{0,5})+")


class GoldExpression(NamedTuple):
    words: tuple[int, ...]  # ascending indices of the sentence's words
    label: str  # as in the file, such as LVC.full; empty if it has none
    categories: tuple[str, ...]  # the categories that the label allows: several for a vague one, such as V or MWE

    @property
    def category(self) -> str | None:
        return self.categories[0] if len(self.categories) == 1 else None


class GoldSentence(NamedTuple):
    """An annotated sentence. Its words are those of the file (zu, dem, do, n't); its text has zum and don't."""

    words: list[str]
    lemmas: list[str]  # "_" where unknown
    upos: list[str]  # "_" where unknown
    text: str
    word_spans: list[Span]  # code point offsets in `text`; each word of a multiword token has the token's span
    multiword_tokens: list[range]  # the word indices of each
    expressions: list[GoldExpression]
    weak_expressions: list[tuple[int, ...]]  # the word indices of STREUSLE's collocations

    def find_words(self, start: int, end: int) -> range:
        """Return the indices of the words that overlap `text[start:end]`."""
        first = bisect_right(self.word_spans, start, key=itemgetter(1))
        return range(first, bisect_left(self.word_spans, end, first, key=itemgetter(0)))

    def format_expression(self, words: Sequence[int]) -> str:
        """Return the ascending `words` as they are written in the text, without the words between them.

        A multiword token stands for its words only if `words` has them all.
        """
        segments, previous_end, word_set = [], -1, set(words)
        for word in words:
            start, end = self.word_spans[word]
            if not word_set.issuperset(self.find_words(start, end)):
                segments.append(f" {self.words[word]} ")
            elif end > previous_end:
                segments.append(" " * (start > previous_end) + self.text[start:end])
                previous_end = end
        return " ".join("".join(segments).split())


def read_cupt(path: StrPath, encoding: str = "utf-8") -> list[GoldSentence]:
    """Return the annotated sentences of a file, which may be compressed."""
    return parse_annotations(read_cupt_rows(path, encoding), path)


def read_cupt_rows(path: StrPath, encoding: str) -> Iterator[Sentence]:
    """Yield each sentence as CoNLL-U, with PARSEME:MWE in place of DEPS."""
    blocks = select_columns(read_blocks(path, encoding), _COLUMNS, [*STANDARD_COLUMNS, MWE_COLUMN], _check_columns)
    for block in blocks:
        yield from (sentence for sentence in parse_block(block, parses_heads=False) if sentence.cells)


def parse_annotations(rows: Iterable[Sentence], path: StrPath) -> list[GoldSentence]:
    """Convert the result of `read_cupt_rows`.

    A sentence with `_` in the column PARSEME:MWE is not annotated, and is skipped with a warning.
    """
    file_name = get_display_name(path)
    sentences, skipped_line_numbers = [], []
    for sentence in rows:
        if _NOT_ANNOTATED in map(str.strip, sentence.get_column(_MWE)):
            skipped_line_numbers.append(sentence.line_number)
        else:
            sentences.append(_convert_sentence(sentence, file_name))
    if skipped_line_numbers:
        location = f"{file_name}, line {skipped_line_numbers[0]}"
        reason = "In the column PARSEME:MWE, _ means not annotated; a word outside every expression has *."
        if not sentences:
            raise IdiomineError(f"{location}: no sentence is annotated. {reason}")
        logger.warning(
            "%s: skipped %d sentence(s), starting with this. %s", location, len(skipped_line_numbers), reason
        )
    if not sentences:
        raise IdiomineError(f"{file_name} has no sentences. Give a .cupt file with annotated expressions.")
    return sentences


def align_tokens(sentence: GoldSentence) -> list[range]:
    """Return the word indices of each token of `tokenize(sentence.text.encode())`.

    A token may have several words (zum, don't), and a word several tokens (and/or).
    """
    text = sentence.text.encode()
    starts, ends, _ = tokenize(text)
    continuation_bytes = np.flatnonzero(np.frombuffer(text, np.uint8) & 0xC0 == 0x80)
    offsets = (
        (byte_offsets - continuation_bytes.searchsorted(byte_offsets)).tolist() for byte_offsets in (starts, ends)
    )
    return list(map(sentence.find_words, *offsets, strict=True))


def find_tokens(token_words: Sequence[range], words: Iterable[int]) -> tuple[int, ...]:
    """Return the indices of the tokens that contain any of `words`. `token_words` is the result of `align_tokens`."""
    tokens: set[int] = set()
    for word in words:
        first = bisect_right(token_words, word, key=lambda indices: indices.stop)
        tokens.update(range(first, bisect_right(token_words, word, first, key=lambda indices: indices.start)))
    return tuple(sorted(tokens))


def _check_columns(columns: list[bytes], location: str) -> None:
    if MWE_COLUMN not in columns:
        raise IdiomineError(f"{location}: global.columns must include PARSEME:MWE, the column of the annotations.")


def _convert_sentence(sentence: Sentence, file_name: str) -> GoldSentence:
    comments = {match[1]: match[2].strip() for match in map(_COMMENT.match, sentence.comments) if match}
    words, lemmas, upos = map(sentence.get_column, (FORM, LEMMA, UPOS))
    expressions = [
        GoldExpression(indices, label, map_label(label, [words[i] for i in indices], [upos[i] for i in indices]))
        for indices, label in _parse_expressions(sentence, file_name)
    ]
    weak_expressions = _parse_weak_expressions(comments.get("weak_mwes", ""), sentence, file_name)
    text, word_spans, multiword_tokens = build_sentence_text(sentence, comments.get("text", ""))
    return GoldSentence(words, lemmas, upos, text, word_spans, multiword_tokens, expressions, weak_expressions)


def _parse_expressions(sentence: Sentence, file_name: str) -> list[tuple[tuple[int, ...], str]]:
    """Return the words and label of each expression. As in PARSEME's scorer, a multiword token marks all its words."""
    rows = [
        (str(word + 1), cell, range(word, word + 1))
        for word, cell in enumerate(sentence.get_column(_MWE))
        if cell != _NO_EXPRESSION
    ]
    rows += [(row[ID], row[_MWE], range(first, last + 1)) for first, (last, row) in sentence.ranges.items()]
    words_by_number: dict[int, set[int]] = {}
    labels: dict[int, str] = {}
    for row_id, cell, words in rows:
        if cell.strip() in (_NO_EXPRESSION, _NOT_ANNOTATED):
            continue
        for code in cell.split(";"):
            if not (match := _CODE.fullmatch(code.strip())):
                reason = f"PARSEME:MWE is {cell[:40]!r}. Expected *, _, or codes such as 1:VID, 1 and 1;2:LVC.full."
                _raise_line_error(sentence, file_name, rf"{row_id}\t", reason)
            number, label = int(match[1]), match[2]
            words_by_number.setdefault(number, set()).update(words)
            if label and labels.setdefault(number, label) != label:
                reason = f"expression {number} is labeled both {labels[number]!r} and {label!r}. Renumber one."
                _raise_line_error(sentence, file_name, rf"{row_id}\t", reason)
    return sorted((tuple(sorted(words)), labels.get(number, "")) for number, words in words_by_number.items())


def _parse_weak_expressions(value: str, sentence: Sentence, file_name: str) -> list[tuple[int, ...]]:
    """Parse the value of `# weak_mwes`, such as "1,2 7,9"."""
    expressions = []
    for word_ids in value.split():
        words = sorted({int(word_id) - 1 for word_id in word_ids.split(",")}) if _WORD_IDS.fullmatch(word_ids) else []
        if not words or not sentence.get_row(words[-1]):
            reason = f"weak_mwes has {word_ids[:40]!r}. Expected IDs of this sentence's words, as in: 1,2 7,9"
            _raise_line_error(sentence, file_name, r"#\s*weak_mwes", reason)
        expressions.append(tuple(words))
    return expressions


def _raise_line_error(sentence: Sentence, file_name: str, line_pattern: str, reason: str) -> NoReturn:
    """Raise an error that names the first line of `sentence` that starts with `line_pattern`."""
    offset = next(index for index, line in enumerate(sentence.source.split("\n")) if re.match(line_pattern, line))
    raise IdiomineError(f"{file_name}, line {sentence.line_number + offset}: {reason}")
