import numpy as np
import pytest

from benchmarks.landscapes import LANDSCAPES
from tuning.search.mirrored import Mirrored
from tuning.search.noise import Noise
from tuning.search.space import Space


def after(leads):
    noise = Noise()
    for part in np.reshape(leads, (-1, 10)):
        noise.learn(part, 1.0)
    return noise


def test_for_wins_losses_and_draws_the_deviation_is_the_root_mean_square():
    leads = np.random.default_rng(0).choice([-1.0, 0, 1], 1000)
    assert after(leads).deviation == pytest.approx(np.sqrt(np.mean(leads**2)))
    assert after(leads).lean_cost(0.1) == 0.1


def test_the_deviation_follows_leads_that_fall_a_thousandfold():
    leads = np.random.default_rng(0).normal(size=1000) * np.repeat([1000, 1], [500, 500])
    assert 0.3 < after(leads).deviation < 3


def test_a_rare_disaster_is_remembered_and_the_next_counts_in_full():
    leads = np.random.default_rng(0).normal(size=1000)
    leads[50:800:100] = -1000
    noise = after(leads)
    usual, disaster = noise.in_deviations(np.array([1.0, -1000]))
    assert disaster / usual == pytest.approx(-1000)


def test_a_loss_that_every_duel_shares_is_the_leans():
    assert after(np.full(50, -7.0)).lean_cost(0.1) == pytest.approx(1)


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
