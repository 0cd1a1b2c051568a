import numpy as np
import pytest

from benchmarks import calibration
from benchmarks.calibration import FAMILIES, coverage, verdict
from benchmarks.landscapes import LANDSCAPES
from tuning.judge.statistics import skewed_floor

# Of 1,000 null comparisons. A true rate of 2.5% passes it once in 80 times, and one of 5% nearly always.
MOST_FALSE = 36


@pytest.mark.parametrize("family", [name for name in FAMILIES if "gain" not in name])
def test_a_worthless_change_is_better_no_more_often_than_promised(family):
    assert calibration.called_better(family, 1000) <= MOST_FALSE


def test_a_verdict_on_a_true_gain_is_often_better():
    results = [verdict(FAMILIES["a true gain of 20 Elo"](seed), seed, 4000).result for seed in range(10)]
    assert results.count("better") >= 8


def test_the_skewed_bound_is_that_of_plain_dirichlet_sampling():
    rng = np.random.default_rng(0)
    leads = np.append(rng.normal(1, 1, 80), -30)
    reference = np.quantile(rng.dirichlet(np.ones(82), 40_000) @ np.append(leads, -30), 0.025)
    assert skewed_floor(leads, -30, 0.025) == pytest.approx(reference, abs=0.06)


@pytest.mark.parametrize("intervals", [calibration.explained, calibration.rated])
def test_intervals_cover_the_truth_and_narrow(intervals):
    (covered, wide), (_, narrow) = (
        coverage([each for seed in range(count) for each in intervals(seed, games)])
        for count, games in ((25, 1500), (2, 9000))
    )
    assert covered > 0.86
    assert narrow < 0.6 * wide


def test_the_running_band_covers_the_truth_and_narrows():
    runs = [calibration.running_bands(LANDSCAPES["bowl-5"](), 4000, seed) for seed in range(5)]
    assert coverage([each for run in runs for each in run])[0] > 0.75
    assert coverage([run[2] for run in runs])[1] < 0.75 * coverage([run[0] for run in runs])[1]
