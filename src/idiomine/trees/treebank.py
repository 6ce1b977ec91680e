"""Matching of expressions in parsed CoNLL-U sentences."""

import re
from collections import Counter
from collections.abc import Container
from itertools import chain

from idiomine.io.conllu import (
    DEPREL,
    FEATS,
    FORM,
    FUNCTION_TAGS,
    MISC,
    NO_SPACE_AFTER,
    UPOS,
    Sentence,
    SurfaceTokens,
)
from idiomine.matching.labels import Entry
from idiomine.matching.matcher import Matcher
from idiomine.matching.multiword_tokens import select_token_words
from idiomine.matching.results import WordMatch
from idiomine.matching.writers.cupt import GENERATOR_COMMENT, format_mwe_cells, format_source_prefix
from idiomine.trees.treelets import Merge, find_merges

type MergeCounts = Counter[Entry]  # how often each entry was collapsed

_FUNCTION_RELATIONS = frozenset(["aux", "aux:pass", "case", "compound:prt", "cop", "mark", "neg", "prt", "punct"])
_COMMENT = re.compile(r"#\s*([^=]*?)\s*=\s*(.*)")
_ARTICLES = frozenset(["a", "an", "the"])  # for parsers that give no features


def find_matches(
    matcher: Matcher, sentences: list[Sentence], overlaps: bool, searches_words: bool = False
) -> list[list[WordMatch]]:
    """Search the surface tokens and, with `overlaps` or `searches_words`, the words of multiword tokens."""
    tokenizations = [sentence.get_surface_tokens() for sentence in sentences]
    tokenizations += [
        SurfaceTokens(sentence.get_column(FORM), sentence.get_column(MISC), [])
        for sentence in sentences
        if sentence.ranges and (overlaps or searches_words)
    ]
    misc_cells = chain.from_iterable(tokens.misc for tokens in tokenizations)
    no_space_after = [index for index, cell in enumerate(misc_cells) if NO_SPACE_AFTER in cell]
    matches = matcher.find_in_sentences([tokens.forms for tokens in tokenizations], no_space_after, overlaps)
    word_level_matches = iter(matches[len(sentences) :])
    for index, tokens in enumerate(tokenizations):
        if tokens.words:
            token_level_matches = [
                match._replace(
                    words=_list_words(match, tokens, sentences[index], searches_words or match.category is None)
                )
                for match in matches[index]
            ]
            distinct_matches = dict.fromkeys(token_level_matches + next(word_level_matches, []))
            matches[index] = sorted(distinct_matches, key=lambda match: match.words)
    return matches[: len(sentences)]


def find_sentence_merges(
    matcher: Matcher, sentences: list[Sentence], expressions: Container[str] | None = None
) -> list[list[Merge]]:
    """Return the merges of all expressions, or of `expressions`. With a classifier, only reported matches count."""
    sentence_matches = find_matches(matcher, sentences, overlaps=matcher.scorer is None, searches_words=True)
    if expressions is not None:
        sentence_matches = [
            [match for match in matches if match.expression in expressions] for matches in sentence_matches
        ]
    return [
        find_merges(sentence.heads, _get_content_mask(sentence), matches) if matches else []
        for sentence, matches in zip(sentences, sentence_matches, strict=True)
    ]


def format_cupt_sentence(sentence: Sentence, matches: list[WordMatch], file_name: str) -> str:
    """Return the sentence's original rows with the PARSEME:MWE column added, or nothing if it has no words."""
    if not sentence.cells:
        return ""
    cells = iter(format_mwe_cells(len(sentence.get_column(FORM)), ((match.words, match.category) for match in matches)))
    rows = sentence.source.split("\n")[len(sentence.comments) :]
    lines = _build_cupt_comments(sentence, file_name)
    lines += (f"{row}\t{next(cells) if row.partition('\t')[0].isdigit() else '*'}" for row in rows)
    return "\n".join(lines) + "\n\n"


def _list_words(match: WordMatch, tokens: SurfaceTokens, sentence: Sentence, has_whole_tokens: bool) -> tuple[int, ...]:
    """Convert the match's tokens to words. Unless `has_whole_tokens`, omit those of a token that its entry lacks."""
    forms = sentence.get_column(FORM)
    words: list[int] = []
    for token in match.words:
        token_words = tokens.words[token]
        indices = select_token_words(tokens.forms[token], [forms[word] for word in token_words], match.expression)
        words += token_words if has_whole_tokens else [token_words[index] for index in indices]
    return tuple(words)


def _build_cupt_comments(sentence: Sentence, file_name: str) -> list[str]:
    """PARSEME requires `text` and `source_sent_id`. Its validator derives `sent_id` from that, and allows only one."""
    comments, values = [], {}
    for comment in sentence.comments:
        name, value = match.groups() if (match := _COMMENT.fullmatch(comment)) else ("", "")
        values[name] = value
        if name not in ("global.columns", "sent_id") and comment != GENERATOR_COMMENT:
            comments.append(comment)
    if "source_sent_id" not in values:
        sentence_id = "_".join(values.get("sent_id", "").split()) or f"line-{sentence.line_number}"
        comments.append(format_source_prefix(file_name) + sentence_id)
    if "text" not in values:
        comments.append(f"# text = {sentence.build_text()}")
    return comments


def _get_content_mask(sentence: Sentence) -> list[bool]:
    """Return whether each word would be a t-tree node. Articles, adpositions, particles and auxiliaries are not."""
    columns = map(sentence.get_column, (FORM, UPOS, FEATS, DEPREL))
    return [
        tag not in FUNCTION_TAGS
        and relation not in _FUNCTION_RELATIONS
        and not (tag == "ADV" and "Polarity=Neg" in features)
        and not ((tag == "DET" or relation == "det") and ("PronType=Art" in features or form.lower() in _ARTICLES))
        for form, tag, features, relation in zip(*columns, strict=True)
    ]
