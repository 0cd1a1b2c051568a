"""The model by itself, on duels whose truth is known."""

import itertools

import numpy as np
import pytest

from benchmarks.calibration import curve_bands
from benchmarks.landscapes import LANDSCAPES
from params.schema import choice, integer, number
from tuning.search import model
from tuning.search.belief import Doubts, Kind, Prior, Pulls, posteriors
from tuning.search.failures import Failures
from tuning.search.method import Duels
from tuning.search.mirrored import Mirrored
from tuning.search.space import Space


def space_of(*knobs, **more):
    return Space(knobs, {knob.name: knob.default for knob in knobs}, **more)


def duels_of(first, second, leads, failed=None, hung=None, **more):
    nobody = np.zeros((2, len(leads)), bool)
    return Duels(first, second, leads, nobody if failed is None else failed, nobody if hung is None else hung, **more)


def play(method, strength, rounds, count, rng, **more):
    """`strength` is in logits."""
    for _ in range(rounds):
        first, second = method.ask(count, int(rng.integers(2**31)))
        won = rng.logistic(size=count) < strength(first) - strength(second)
        method.tell(duels_of(first, second, 2.0 * won - 1, **more))
    method.fit()


def test_the_chain_of_kinds_equals_a_sum_over_every_history():
    rng = np.random.default_rng(0)
    kinds, doubts = [Kind(0), Kind(1), Kind(1, is_dear=True)], Doubts(within_level=0.2, between_speeds=0.4)
    prior = Prior(rng.dirichlet(np.ones(4)), np.eye(2)[[0, 0, 1, 1]], at_start=np.array([0.9, 0.1, 0.3, 0.7]))
    likelihoods = rng.random((3, 4))
    new = np.array(
        [[(prior.chances[b] + prior.at_start[b] * (a // 2 == b // 2)) / 2 for b in range(4)] for a in range(4)]
    )
    steps = [np.array([(1 - doubt) * np.eye(4), doubt * new]) for doubt in (0.4, 0.2)]
    joint = np.zeros((4, 4, 4, 2, 2))
    for a, b, c, b_is_new, c_is_new in itertools.product(*map(range, joint.shape)):
        seen = likelihoods[0, a] * likelihoods[1, b] * likelihoods[2, c]
        joint[a, b, c, b_is_new, c_is_new] = (
            prior.chances[a] * steps[0][b_is_new, a, b] * steps[1][c_is_new, b, c] * seen
        )
    joint /= joint.sum()
    found, after = posteriors(prior, dict(zip(kinds, likelihoods, strict=True)), doubts)
    for place, kind in enumerate(kinds):
        assert found[kind] == pytest.approx(np.einsum(joint, range(5), [place]))
    assert list(after.values()) == pytest.approx((joint[..., 1].sum(), joint[..., 1, :].sum()))


def test_settled_duels_teach_what_recent_ones_do_and_are_not_kept(monkeypatch):
    monkeypatch.setattr(model, "RECENT", 200)
    method = Mirrored(space_of(number("a", 1, -9, 9), number("b", 1, -9, 9)))
    play(method, lambda rows: -((rows - [3, -1]) ** 2).sum(axis=1) / 2, 100, 60, np.random.default_rng(0))
    assert method.recommend() == pytest.approx([3, -1], abs=0.3)
    assert len(method.model.latest_probes()) <= 200


def test_settled_duels_do_not_blur_however_often_the_axis_moves():
    hill = Mirrored(space_of(number("a", 1, -9, 9))).beliefs[0]
    sides = np.random.default_rng(0).uniform(-2, 4, (2, 50))
    sums = hill.summed(Pulls(sides, sides[0] - sides[1], np.ones(50), np.zeros(50, bool)))
    hill.settle({Kind(): sums})
    places = hill.places
    for shift in (0.3, -0.2, 0.7, 0):
        hill.places = places + shift
        hill.settle({Kind(): 0 * sums})
    assert hill.with_settled({})[Kind()] == pytest.approx(sums, abs=1e-4)


@pytest.mark.parametrize(("slower_top", "expected"), [(3, 3), (-1, -1)])
def test_games_of_another_effort_count_until_this_efforts_contradict_them(slower_top, expected):
    rng = np.random.default_rng(1)
    method = Mirrored(space_of(number("a", 1, -9, 9)))
    play(method, lambda rows: -((rows[:, 0] - 3) ** 2), 40, 20, rng)
    assert method.recommend()[0] == pytest.approx(3, abs=0.3)
    play(method, lambda rows: -((rows[:, 0] - slower_top) ** 2), 150, 20, rng, kind=Kind(level=1))
    assert method.recommend()[0] == pytest.approx(expected, abs=0.5)


@pytest.mark.parametrize("seed", range(3))
def test_probes_narrow_if_they_are_even_with_each_other_and_all_lose_to_the_start(seed):
    def reach(chance_against_start):
        method = Mirrored(space_of(*(number(f"x{place}", 10, -np.inf, np.inf) for place in range(20))))
        rng = np.random.default_rng(seed)
        play(method, lambda rows: np.zeros(len(rows)), 1, 200, rng)
        probes, _ = method.ask(60, seed)
        leads = np.where(rng.random(60) < chance_against_start, 1.0, -1.0)
        method.tell(duels_of(probes, np.full_like(probes, 10), leads, kind=Kind(is_dear=True), against_start=True))
        method.fit()
        return np.mean(np.abs(method.ask(500, seed)[0] - method.best()))

    assert reach(chance_against_start=0.02) < reach(chance_against_start=0.5) / 3


def test_a_choice_is_no_number():
    method = Mirrored(space_of(choice("style", 0, tuple(range(5)))))
    play(method, lambda rows: np.array([0, -1, -1, 1, -1])[rows[:, 0].astype(int)], 40, 20, np.random.default_rng(0))
    assert method.recommend().tolist() == [3]


def test_the_bands_of_the_curves_cover_the_truth():
    found = [
        each
        for name in ("bowl-5", "idle-10")
        for seed in range(3)
        for each in curve_bands(LANDSCAPES[name](), 1000, seed)
    ]
    assert np.mean([band.low <= truth <= band.high for band, truth in found]) > 0.85
    assert np.median([band.high - band.low for band, _ in found]) < 80


@pytest.mark.parametrize("seed", range(5))
def test_failures_of_sets_with_many_new_values_name_only_the_knob_that_causes_them(seed):
    failures = Failures(space_of(*(number(f"k{place}", 0, -9, 9) for place in range(9))))
    rng = np.random.default_rng(seed)
    for duel in range(40):
        far_out = rng.choice([-1, 1], (1, 9)) * rng.random(9) * (1 + duel / 10)
        failed = np.array([[far_out[0, 3] < 0], [False]])
        failures.note(duels_of(far_out, np.zeros((1, 9)), np.zeros(1), failed))
    assert [finding.knob for finding in failures.findings()] == ["k3"]


def test_a_hang_bounds_the_probes_until_a_game_finishes_there():
    failures = Failures(space_of(integer("x", 5, 0, 10)))
    high, low = np.full((3, 1), 7.0), np.full((3, 1), 4.0)
    first_side = np.array([[True] * 3, [False] * 3])
    failures.note(duels_of(high, low, np.zeros(3), first_side))
    assert failures.short_of_hangs().ravel().tolist() == [-np.inf, np.inf]  # a crash is cheap to try again
    failures.note(duels_of(high, low, np.zeros(3), first_side, first_side))
    assert failures.short_of_hangs().ravel().tolist() == [-np.inf, 5]
    failures.note(duels_of(high, low, np.zeros(3)))
    assert failures.short_of_hangs().ravel().tolist() == [-np.inf, np.inf]


@pytest.mark.parametrize("seed", range(5))
def test_a_bot_that_hangs_whenever_it_loses_bounds_no_knob(seed):
    failures = Failures(space_of(*(number(f"k{place}", 0, -9, 9) for place in range(9))))
    rng = np.random.default_rng(seed)
    probes, first_loses = rng.normal(size=(60, 9)), rng.random(60) < 0.5
    losers = np.array([first_loses, ~first_loses])
    failures.note(duels_of(probes, -probes, 1 - 2.0 * first_loses, losers, losers))
    assert not failures.findings()
    assert np.isinf(failures.short_of_hangs()).all()
