"""Translation of a stream of segments with a model."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import batched
from typing import NamedTuple

from idiomine.mt.analysis.composites import build_alternative_layouts, collapse_tree, find_trained_merges
from idiomine.mt.analysis.drawing import draw_trees
from idiomine.mt.analysis.parsing import Parse, Parser, Segment, parse_sentences
from idiomine.mt.analysis.slots import COMPOSITE
from idiomine.mt.analysis.tokenizer import Tokens, split_sentences
from idiomine.mt.analysis.ttree import build_tree
from idiomine.mt.decoding.decoder import Decoder
from idiomine.mt.model import Model
from idiomine.mt.spanish.surface import SurfaceRealizer
from idiomine.trees.treelets import Merge

_BATCH_SIZE = 2000  # sentences and end-of-segment markers


class Translation(NamedTuple):
    """The translation of one line, or of one CoNLL-U sentence.

    Attributes:
        text: The Spanish text.
        expressions: The occurrences of the model's expressions that were collapsed in the English trees.
        composite_count: How many of those were translated as one node, and not word by word.
        drawing: With `draw=True`, each sentence's t-tree before and after collapsing. Otherwise empty.
    """

    text: str
    expressions: list[str]
    composite_count: int
    drawing: str


def translate_segments(
    model: Model,
    segments: Iterable[Segment],
    worker_count: int = 1,
    *,
    draw: bool = False,
    parser: Parser = parse_sentences,
    cache: dict[str, Translation] | None = None,
) -> Iterator[Translation]:
    """Yield one translation for each segment. An empty segment has an empty translation.

    `cache` stores the sentences without expressions, which all models with the same baseline translate identically.
    """
    realizer = SurfaceRealizer(model._parameters.casing)
    pending: list[Translation] = []  # the sentences of the current segment
    for batch in batched(_iterate_sentences(segments), _BATCH_SIZE, strict=False):
        parses = parser([sentence for sentence in batch if sentence is not None])
        batch_cache = {} if cache is None else cache
        translations = iter(_translate_batch(model, realizer, parses, worker_count, draw, batch_cache))
        for sentence in batch:
            if sentence is not None:
                pending.append(next(translations))
                continue
            yield Translation(
                " ".join(translation.text for translation in pending),
                [expression for translation in pending for expression in translation.expressions],
                sum(translation.composite_count for translation in pending),
                "\n\n".join(translation.drawing for translation in pending if draw),
            )
            pending = []


def _iterate_sentences(segments: Iterable[Segment]) -> Iterator[Tokens | Parse | None]:
    """Yield each segment's sentences, then None. A long segment can span batches, which bounds memory."""
    for segment in segments:
        yield from [segment] if isinstance(segment, Parse) else split_sentences(segment)
        yield None


def _translate_batch(
    model: Model,
    realizer: SurfaceRealizer,
    parses: list[Parse],
    worker_count: int,
    draw: bool,
    cache: dict[str, Translation],
) -> list[Translation]:
    if not parses:
        return []
    sentences = list(zip(parses, find_trained_merges(parses, model.expressions), strict=True))
    keys = list(map(repr, sentences))
    uncached = {key: sentence for key, sentence in zip(keys, sentences, strict=True) if key not in cache}
    if not uncached:
        return [cache[key] for key in keys]
    dictionary, arrays, weights, _ = model._parameters
    collapsing = model.info["collapsing"]
    layouts = [build_alternative_layouts(parse, merges, collapsing) for parse, merges in uncached.values()]
    decoder = Decoder(dictionary, arrays, layouts)

    def translate_sentence(index: int, sentence: tuple[Parse, list[Merge]]) -> Translation:
        parse, merges = sentence
        layout, slots, options, _ = decoder.decode_sentence(index, weights)[0]
        phrases = [
            (layout.word_positions[slot], decoder.option_texts[option])
            for slot, option in zip(slots[0], options[0], strict=True)
        ]
        return Translation(
            realizer.realize_sentence(parse, phrases),
            [merge.match.expression for merge in merges],
            sum(key.kind == COMPOSITE for key in layout.keys),
            draw_trees(build_tree(parse), collapse_tree(build_tree(parse), merges) if merges else None) if draw else "",
        )

    with ThreadPoolExecutor(worker_count) as pool:
        results = pool.map(translate_sentence, range(len(uncached)), uncached.values())
        translations = dict(zip(uncached, results, strict=True))
    cache |= {key: translation for key, translation in translations.items() if not translation.expressions}
    return [translations.get(key) or cache[key] for key in keys]
