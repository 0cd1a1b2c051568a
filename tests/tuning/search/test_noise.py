import numpy as np
import pytest

from benchmarks.landscapes import LANDSCAPES
from params.schema import number
from tuning.search.mirrored import Mirrored
from tuning.search.noise import Noise
from tuning.search.space import Space


def after(leads, repeats=1):
    noise = Noise()
    for part in np.reshape(leads, (-1, 10, repeats)):
        noise.learn(part, 1.0)
    return noise


def test_for_wins_losses_and_draws_the_deviation_is_the_root_mean_square():
    leads = np.random.default_rng(0).choice([-1.0, 0, 1], 1000)
    assert after(leads).deviation == pytest.approx(np.sqrt(np.mean(leads**2)))


def test_the_deviation_follows_leads_that_fall_a_thousandfold():
    leads = np.random.default_rng(0).normal(size=1000) * np.repeat([1000, 1], [500, 500])
    assert 0.6 < after(leads).deviation < 1.5


def test_a_rare_disaster_is_remembered_and_the_next_counts_in_full():
    leads = np.random.default_rng(0).normal(size=1000)
    leads[50:800:100] = -1000
    usual, disaster = after(leads).in_full(np.array([1.0, -1000]))
    assert disaster / usual == pytest.approx(-1000)
    assert disaster == pytest.approx(-np.sqrt(1000 / 8), rel=0.3)


def tuned(score, seed):
    """Two knobs from 1, after a thousand duels of a solo game."""
    space = Space([number(name, 1, -9, 9) for name in "xy"], {"x": 1.0, "y": 1.0})
    search, rng = Mirrored(space), np.random.default_rng(seed)
    for _ in range(100):
        proposal = search.ask(10, int(rng.integers(2**31)), 80)
        first, second = search.duels(proposal)
        leads = score(*first.T, rng) - score(*second.T, rng) + rng.normal(size=10)
        search.tell(proposal, first, second, leads)
    return search.recommend()


def test_disasters_that_come_by_chance_do_not_drown_a_small_gain():
    def score(x, y, rng):
        return -((x - 2) ** 2) - 500 * (rng.random(10) < 0.02)

    assert np.median([abs(tuned(score, seed)[0] - 2) for seed in range(5)]) < 0.25


def test_disasters_count_in_full_for_the_knob_that_brings_them():
    def score(x, y, rng):
        return x - 500 * (rng.random(10) < x / 40)  # clipped, they would cost less than x gains

    assert np.median([tuned(score, seed)[0] for seed in range(5)]) <= 1


@pytest.mark.parametrize(("chance", "worth"), [(0, 1), (1, 2 / (1 + 1 / 8)), (1000, 8)])
def test_a_duel_played_eight_times_is_worth_what_its_chance_allows(chance, worth):
    rng = np.random.default_rng(0)
    leads = rng.normal(size=(2000, 1)) + chance * rng.normal(size=(2000, 8))
    assert after(leads, 8).worth(np.array([8]))[0] == pytest.approx(worth, rel=0.1)


@pytest.mark.parametrize("name", ["lopsided-6", "narrow-10"])
def test_with_little_chance_a_thousand_duels_gain_most_of_what_there_is(name):
    landscape, gains = LANDSCAPES[name](), []
    space = Space(list(landscape.schema), landscape.schema.defaults())
    for rng in map(np.random.default_rng, range(5)):
        search = Mirrored(space)
        for _ in range(100):
            proposal = search.ask(10, int(rng.integers(2**31)), 80)
            first, second = search.duels(proposal)
            search.tell(proposal, first, second, landscape.lead(first, second) + rng.normal(0, 2, 10))
        gains.append(landscape.elo(space.values(search.recommend())))
    assert np.median(gains) > 0.85 * landscape.headroom
