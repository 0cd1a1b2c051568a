import json

import numpy as np
import pytest
import scipy.special

from benchmarks.calibration import Coin
from tests.helpers import DATA
from tuning.judge import statistics
from tuning.judge.matches import judged
from tuning.playing.matches import Played, share_outranked
from tuning.playing.seeds import RANGES, SeedStream

CASES = json.loads((DATA / "statistics-cases.json").read_text())["cases"]
ZERO_VARIANCE = ("penta-all-wins", "penta-three-sweeps", "penta-every-pair-split")


def judged_scores(scores, attempt=1):
    """Each is the first player's score on a seed, in two games with the seats swapped."""
    first, second = (np.clip(np.rint(4 * np.asarray(scores)) - shift, 0, 2) for shift in (0, 2))
    games = np.array([np.column_stack([first, 2 - first]), np.column_stack([2 - second, second])])
    seeds = SeedStream("compare", 0).take(len(scores))
    return judged(Coin("coin", []), Played(seeds, games, apart=False), "only", attempt)


@pytest.mark.parametrize(
    "case", [case for case in CASES if case["sprt"]["elo_model"] == "logistic"], ids=lambda case: case["id"]
)
def test_fishtests_likelihood_ratios(case):
    ratio = statistics.log_likelihood_ratio(case["counts"], case["sprt"]["elo0"], case["sprt"]["elo1"])
    assert ratio == pytest.approx(case["expected"]["llr"], abs=1e-4)


@pytest.mark.parametrize(
    "case",
    [case for case in CASES if sum(case["counts"]) > 100 and case["id"] not in ZERO_VARIANCE],
    ids=lambda case: case["id"],
)
def test_a_verdicts_interval_agrees_with_fishtests(case):
    match = judged_scores(np.repeat(np.linspace(0, 1, len(case["counts"])), case["counts"]))
    assert match.elo == pytest.approx(case["expected"]["elo"], abs=1e-3)
    assert (match.elo_high - match.elo_low) / 2 == pytest.approx(case["expected"]["elo_half_width"], rel=0.02)


def test_wald_bounds():
    assert statistics.wald_bounds(0.05, 0.10) == pytest.approx((-2.251292, 2.890372))


@pytest.mark.parametrize(
    ("score", "count", "result"),
    [(0.5, 100, "inconclusive"), (1, 3, "inconclusive"), (1, 30, "better"), (0, 30, "worse")],
)
def test_zero_variance_is_named_and_still_has_an_interval(score, count, result):
    match = judged_scores(np.full(count, float(score)))
    assert match.result == result
    assert match.elo_low < match.elo_high
    assert abs(match.elo) < 800
    assert "zero variance" in match.note


def test_all_attempts_together_spend_what_is_promised():
    assert statistics.error_allowed(1) == 0.025
    assert sum(map(statistics.error_allowed, range(1, 10_000))) == pytest.approx(0.0375, abs=1e-5)


def test_the_floor_is_above_the_truth_as_often_as_it_says():
    rng = np.random.default_rng(0)
    floors = [statistics.lead_floor(2 * rng.beta(0.6, 0.4, 400) - 1, 0.025) for _ in range(20_000)]
    assert np.mean(np.array(floors) > 0.2) == pytest.approx(0.025, abs=0.004)


@pytest.mark.parametrize(("error", "least"), [(0.025, 0.022), (0.00625, 0.004)])
def test_the_looks_together_spend_no_more_than_one_test_with_all_the_further_games(error, least):
    looks = range(1, statistics.LAST_LOOK + 1)
    samples = np.array([statistics.samples_at_look(100, look) for look in looks])
    steps = np.random.default_rng(0).normal(size=(1_000_000, len(looks))) * np.sqrt(np.diff(samples, prepend=0))
    bounds = [-scipy.special.ndtri(statistics.error_at_look(error, look)) for look in looks]
    assert least < np.mean((steps.cumsum(axis=1) / np.sqrt(samples) > bounds).any(axis=1)) < error


def test_a_seats_share_counts_ties_half_and_a_void_game_not_at_all():
    shares = share_outranked(np.array([[5, 5, 1, 9], [-np.inf, -np.inf, 0, 0], [np.nan] * 4]), 0)
    np.testing.assert_array_equal(shares, [1.5 / 3, 0.5 / 3, np.nan])


def test_seeds_never_repeat_or_cross_purposes():
    seeds = np.concatenate([SeedStream(purpose, 3).take(100_000) for purpose in RANGES])
    assert len(set(seeds.tolist())) == len(seeds)
    assert 0 <= seeds.min() <= seeds.max() < 2**31 - 1
    assert SeedStream("search", 1).take(100_000).max() < SeedStream("verdict", 2).take(100_000).min()


def test_a_deviation_from_few_values_is_widened_by_students_t():
    assert statistics.cautious_deviation(np.array([-1.0, 0.0, 1.0])) == pytest.approx(4.303 / 1.96, rel=1e-3)
