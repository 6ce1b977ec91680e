import idiomine
from idiomine import mt
from idiomine.mt.data.alignment import align_words
from idiomine.mt.data.corpus import read_pairs
from idiomine.mt.training.trainer import Trainer


def align_with_fixed_idiom_links(sources, targets):
    """Link "came into force" word by word. Its words always co-occur, so the unseeded aligner links them at random."""
    alignments = align_words(sources, targets)
    for source, target, alignment in zip(sources, targets, alignments, strict=True):
        if "force" in source:
            for offset in range(3):
                source_index, target_index = source.index("force") - offset, target.index("vigor") - offset
                alignment.source_positions[target_index] = source_index
                alignment.target_positions[source_index] = target_index
    return alignments


def test_add_expressions_composite_yields_phrase_or_one_lexeme(corpus, monkeypatch):
    monkeypatch.setattr("idiomine.mt.data.preparation.align_words", align_with_fixed_idiom_links)
    trainer = Trainer(*(read_pairs([corpus / f"{name}.en"], [corpus / f"{name}.es"]) for name in ("train", "dev")))
    baseline, lexicon = trainer.train_baseline(), idiomine.load(corpus / "idioms.tsv")
    lines = ["The law came into force.", "The farmer washed the small bucket."]
    [baseline_translation] = mt.translate(baseline, lines[1:])
    for collapsing, expected in (("always", "La norma entró en vigor."), ("lexeme", "La norma entró.")):
        idiomatic, literal = mt.translate(trainer.add_expressions(baseline, lexicon, 0.5, collapsing), lines)
        assert (idiomatic.text, idiomatic.composite_count) == (expected, 1)
        assert literal == baseline_translation
    assert trainer.add_expressions(baseline, lexicon, 0.01) is baseline
