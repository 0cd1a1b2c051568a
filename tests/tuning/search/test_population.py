import numpy as np
import pytest

from benchmarks.landscapes import HarvestRace
from benchmarks.running import study_in_memory
from tuning.search.population import Population
from tuning.stages.ladder import run_stage
from tuning.study.budget import Budget


def walked(*leads):
    """Member n is the row [n], and has that lead over the start in each of 40 samples."""
    population = Population(np.zeros(1))
    for name, lead in enumerate(leads, 1):
        population.add(np.array([float(name)]))
        for _ in range(40):
            population.learn(name, np.array([lead]))
    return population


def test_a_search_that_keeps_gaining_is_left_alone():
    population = walked(0.1, 0.3, 0.5)
    assert population.better_than_latest() is None
    assert population.way_back() is None


def test_an_earlier_member_is_played_again_only_while_it_may_be_the_best():
    assert walked(0.1, 0.1, 0.9).to_replay() is None
    assert walked(0.6, 0.4).to_replay() is not None


def test_a_circle_leads_back_to_the_best_member_once():
    population = walked(0.3, 0.8, 0.1, -0.2)
    assert population.way_back().tolist() == [2]
    assert population.circle.tolist() == [[2], [4]]
    assert population.way_back() is None


def test_the_start_is_a_candidate_for_the_result():
    assert walked(-0.3, -0.4).better_than_latest().tolist() == [0]


@pytest.mark.parametrize("games", [600, 2400])
def test_a_race_ends_well_above_its_start(games):
    race = HarvestRace()
    gains = [race.elo(run_stage(study_in_memory(race, [Budget(games)], seed), []).params) for seed in range(5)]
    assert min(gains) > 0
    assert np.median(gains) > 0.6 * race.headroom
