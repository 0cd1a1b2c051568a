import numpy as np
import pytest

from benchmarks import calibration
from benchmarks.calibration import FAMILIES, coverage
from benchmarks.running import quiet_arena
from sim.contract import Player
from tuning.judge.comparison import Comparing
from tuning.judge.statistics import skewed_floor
from tuning.records.estimate import Reading, curve

# Of 1,000 null comparisons. A true rate of 2.5% passes it once in 80 times, and one of 5% nearly always.
MOST_FALSE = 36


@pytest.mark.parametrize("family", [name for name in FAMILIES if "gain" not in name])
def test_a_worthless_change_is_better_no_more_often_than_promised(family):
    assert calibration.called_better(family, 1000) <= MOST_FALSE


def test_a_true_gain_is_found_as_often_as_theory_says():
    """20 Elo are 2.57 standard errors of 2,000 games, so a test at 2.5% has a power of 73%."""
    changed, start = Player({"x": 0.5}), Player({"x": calibration.START})
    arena = quiet_arena(calibration.TrueGain(20))
    results = [Comparing(arena, [changed, start], "only", 2000, seed).result().result for seed in range(300)]
    assert results.count("better") / 300 == pytest.approx(0.73, abs=0.06)


def test_a_verdict_stops_early_on_a_large_gain_and_its_interval_still_covers_the_truth():
    found = [calibration.early_verdict(calibration.TrueGain(200), seed) for seed in range(150)]
    assert all(each.result == "better" for each in found)
    assert np.mean([each.games for each in found]) < 100
    assert coverage([(each.interval, 200) for each in found])[0] >= 0.95


def test_an_open_verdict_that_goes_on_finds_a_small_gain_and_its_interval_covers_the_truth():
    stopped, gone_on = (
        [calibration.early_verdict(calibration.TrueGain(60), seed, 100, goes_on) for seed in range(60)]
        for goes_on in (False, True)
    )
    assert sum(each.result == "better" for each in stopped) < 30
    assert sum(each.result == "better" for each in gone_on) >= 57
    assert coverage([(each.interval, 60) for each in gone_on])[0] >= 0.9


def test_the_skewed_bound_is_that_of_plain_dirichlet_sampling():
    rng = np.random.default_rng(0)
    leads = np.append(rng.normal(1, 1, 80), -30)
    reference = np.quantile(rng.dirichlet(np.ones(82), 40_000) @ np.append(leads, -30), 0.025)
    assert skewed_floor(leads, -30, 0.025) == pytest.approx(reference, abs=0.04)


@pytest.mark.parametrize(("intervals", "seeds"), [(calibration.explained, 40), (calibration.rated, 60)])
def test_intervals_cover_the_truth_as_often_as_they_say_and_narrow(intervals, seeds):
    covered, wide = coverage([each for seed in range(seeds) for each in intervals(seed, 1500)])
    _, narrow = coverage([each for seed in range(4) for each in intervals(seed, 6000)])
    assert 0.915 < covered < 0.985
    assert narrow == pytest.approx(wide / 2, rel=0.15)


def test_the_running_band_covers_a_rising_curve_as_often_as_it_says():
    rng, covers = np.random.default_rng(0), []
    times = np.linspace(100, 4000, 20)
    for size, half_way in rng.uniform([0, 100], [0.6, 4000], (150, 2)):
        truths = size * times / (times + half_way)
        leads = np.where(rng.random((20, 10)) < (1 + truths[:, None]) / 2, 1, -1)
        readings = [Reading(time, 10, row.mean(), row.std()) for time, row in zip(times, leads, strict=True)]
        covers.append((curve(readings, [4000], solo=False).leads[-1], truths[-1]))
    covered, half_width = coverage(covers)
    assert 0.92 < covered < 0.995
    assert half_width < 0.25  # the last reading alone gives 0.6
