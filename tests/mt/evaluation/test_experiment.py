import pytest

import idiomine
from idiomine.mt.data.corpus import ParallelText
from idiomine.mt.evaluation import experiment
from idiomine.mt.evaluation.experiment import System, TrialRunner, convert_sizes_to_thresholds


@pytest.mark.parametrize(
    ("system", "file_name"),
    [
        (System("baseline"), "baseline-0-608ea593f7a48925983a1d7c0ef3d3a4.json"),
        (System("idioms", 0.5), "idioms-0-22824640e197b085820129360eef8e30.json"),
    ],
)
def test_run_trials_format_1_file_is_reused(tmp_path, monkeypatch, system, file_name):
    monkeypatch.setattr(experiment, "__version__", "0.1.0")
    (tmp_path / "runs").mkdir()
    (tmp_path / "runs" / file_name).write_text('{"counts": {"test_used": 1}, "lines": ["Papeleo."]}')
    pairs = ParallelText(["Red tape."], ["Burocracia."])
    runner = TrialRunner("corpus", pairs, None, idiomine.load({"red tape": 0.1}), "optional", tmp_path, 1)
    [trial] = runner.run_trials(system, 0, {"test": pairs})
    assert (trial.counts, trial.translations) == ({"test_used": 1}, ["Papeleo."])
    for content in ("", '{"counts": {"test_', '{"counts": {}, "lines": []}'):
        (tmp_path / "runs" / file_name).write_text(content)
        with pytest.raises(idiomine.IdiomineError, match=f"{file_name} is corrupt"):
            list(runner.run_trials(system, 0, {"test": pairs}))


def test_convert_sizes_to_thresholds_clamps_to_lexicon_size():
    lexicon = idiomine.load({"red tape": 0.1, "olive oil": 0.9, "carry out": 0.3})
    assert convert_sizes_to_thresholds(lexicon, [1, 2, 10]) == pytest.approx([0.1, 0.3, 0.9])
