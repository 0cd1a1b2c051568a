import json

import numpy as np
import pytest

from tests.helpers import DATA
from tuning.judge import statistics
from tuning.judge.statistics import Tally, judged
from tuning.play.matches import share_outranked
from tuning.play.seeds import RANGES, SeedStream

CASES = json.loads((DATA / "statistics-cases.json").read_text())["cases"]
ZERO_VARIANCE = ("penta-all-wins", "penta-three-sweeps", "penta-every-pair-split")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_fishtests_known_answers(case):
    counts, test, expected = case["counts"], case["sprt"], case["expected"]
    ratio = statistics.log_likelihood_ratio(counts, test["elo0"], test["elo1"], test["elo_model"], len(counts) // 2)
    assert ratio == pytest.approx(expected["llr"], abs=1e-4)
    if case["id"] not in ZERO_VARIANCE:
        assert statistics.estimate(counts) == pytest.approx(
            [expected[key] for key in ("elo", "elo_half_width", "los")], abs=1e-4
        )


def test_a_verdicts_interval_agrees_with_fishtests():
    counts = CASES[0]["counts"]
    match = judged(Tally.of(np.repeat(np.linspace(0, 1, 5), counts), 2 * sum(counts)), solo=False)
    assert match["elo"] == pytest.approx(CASES[0]["expected"]["elo"], abs=1e-4)
    assert (match["elo_high"] - match["elo_low"]) / 2 == pytest.approx(CASES[0]["expected"]["elo_half_width"], rel=0.02)


def test_wald_bounds():
    assert statistics.wald_bounds(0.05, 0.10) == pytest.approx((-2.251292, 2.890372))


@pytest.mark.parametrize(
    ("score", "count", "result"),
    [(0.5, 100, "inconclusive"), (1, 3, "inconclusive"), (1, 30, "better"), (0, 30, "worse")],
)
def test_zero_variance_is_named_and_still_has_an_interval(score, count, result):
    match = judged(Tally.of(np.full(count, float(score)), count), solo=False)
    assert match["result"] == result
    assert match["elo_low"] < match["elo_high"]
    assert "zero variance" in match["note"]


def test_asking_ten_more_times_rarely_makes_a_false_better_and_intervals_cover():
    rng = np.random.default_rng(0)

    def verdict(chance, attempt):
        wins = int(rng.binomial(400, chance))
        return judged(Tally(400, 400, wins, wins), False, attempt)

    assert np.mean([any(verdict(0.5, n)["result"] == "better" for n in range(1, 12)) for _ in range(1000)]) <= 0.05
    assert (
        0.93
        < np.mean(
            [(match := verdict(0.6, 1))["elo_low"] < statistics.elo(0.6) < match["elo_high"] for _ in range(2000)]
        )
        < 0.97
    )


def test_a_seats_share_counts_ties_half_and_a_void_game_not_at_all():
    shares = share_outranked(np.array([[5, 5, 1, 9], [-np.inf, -np.inf, 0, 0], [np.nan] * 4]), 0)
    np.testing.assert_array_equal(shares, [1.5 / 3, 0.5 / 3, np.nan])


def test_seeds_never_repeat_or_cross_purposes():
    seeds = np.concatenate([SeedStream(purpose, 3).take(100_000) for purpose in RANGES])
    assert len(set(seeds.tolist())) == len(seeds)
    assert 0 <= seeds.min() <= seeds.max() < 2**31 - 1
    assert SeedStream("search", 1).take(100_000).max() < SeedStream("verdict", 2).take(100_000).min()
