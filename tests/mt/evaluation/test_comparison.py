import random

import pytest
import sacrebleu

from idiomine.mt.evaluation.comparison import Metric, compare_systems


def corrupt_lines(lines, error_rate, seed):
    rng = random.Random(seed)
    return [" ".join("x" if rng.random() < error_rate else word for word in line.split()) for line in lines]


@pytest.fixture(scope="module")
def references(corpus):
    return (corpus / "test.es").read_text("utf-8").splitlines()


def test_compare_systems_scores_agree_with_sacrebleu(references):
    output = [line.upper() for line in corrupt_lines(references, 0.2, 0)]
    row = compare_systems(references, {"a": output}).row(0, named=True)
    assert row["bleu"] == pytest.approx(sacrebleu.corpus_bleu(output, [references], lowercase=True).score)
    assert row["chrf"] == pytest.approx(sacrebleu.CHRF(lowercase=True).corpus_score(output, [references]).score)


def test_compare_systems_p_value_is_one_tailed(references):
    error_rates = {"baseline": 0.2, "better": 0.05, "worse": 0.4}
    systems = {name: corrupt_lines(references, error_rate, 1) for name, error_rate in error_rates.items()}
    _, better_p_value, worse_p_value = compare_systems(references, systems)["bleu_p"]
    assert better_p_value < 0.01
    assert worse_p_value > 0.99


def test_score_system_one_outlier_run_is_not_significant(references):
    metric = Metric("bleu")
    baseline = metric.extract_statistics([corrupt_lines(references, 0.2, 1)] * 3, references)
    system = metric.extract_statistics([references, *[corrupt_lines(references, 0.22, 1)] * 2], references)
    score = metric.score_system(system, baseline)
    assert score.gain > 5
    assert score.p_value == pytest.approx((2 / 3) ** 3, abs=0.05)  # the probability that a resample omits the outlier
