import math
import pickle

import numpy as np
import optuna
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from optuna.testing import pytest_samplers

from benchmarks.landscapes import LANDSCAPES
from benchmarks.objectives import objective as benchmark_objective
from benchmarks.rivals import Problem
from benchmarks.running import searched, study_in_memory
from benchmarks.samplers import mirrored, strength
from params.schema import choice, integer, number, switch
from tuning import MirroredSampler
from tuning.search.method import Duels
from tuning.search.mirrored import Mirrored
from tuning.search.other_methods import Schedule
from tuning.search.space import Space
from tuning.study.budget import Budget
from tuning.study.duel_stage import DuelStage

KNOBS = [
    number("a", 1, 0.001, 50, log=True),
    integer("b", 2, 1, 9, log=True),
    switch("c", True),
    choice("d", 5, ("x", 5, "z")),
    number("e", -3, -math.inf, math.inf),
]


class TestAsOptunaExpects(
    pytest_samplers.BasicSamplerTestCase,
    pytest_samplers.RelativeSamplerTestCase,
    pytest_samplers.SingleOnlySamplerTestCase,
):
    @pytest.fixture
    def sampler(self):
        return MirroredSampler


def objective(trial):
    x, n = trial.suggest_float("x", -5, 5), trial.suggest_int("n", 0, 20, step=2)
    if trial.number % 17 == 9:
        raise ArithmeticError
    return (x - 2) ** 2 + (n - 12) ** 2 / 4 + np.random.default_rng(trial.number).normal()


def test_the_sampler_works_in_a_users_own_study_and_resumes_exactly():
    def sampler():
        return MirroredSampler({"x": 0.0, "n": 8}, seed=4)

    whole = optuna.create_study(sampler=sampler())
    whole.optimize(objective, 150, catch=ArithmeticError)
    storage = optuna.storages.InMemoryStorage()
    for trials, fresh in ((38, sampler()), (50, sampler()), (62, pickle.loads(pickle.dumps(whole.sampler)))):
        parts = optuna.create_study(storage=storage, study_name="s", sampler=fresh, load_if_exists=True)
        parts.optimize(objective, trials, catch=ArithmeticError)
    assert [trial.params for trial in parts.trials] == [trial.params for trial in whole.trials]
    assert whole.trials[0].params == {"x": 0.0, "n": 8}
    assert whole.sampler.recommend(whole) == {"x": pytest.approx(2, abs=0.8), "n": pytest.approx(12, abs=2)}


def test_pruners_conditions_infinities_batches_of_asks_and_a_second_study():
    sampler = MirroredSampler({"x": 1.0})
    for best in (3, -2):
        study = optuna.create_study(sampler=sampler)
        for _ in range(40):
            trials = [study.ask() for _ in range(8)]
            for trial in trials:
                x = trial.suggest_float("x", -9, 9)
                loss = (x - best) ** 2 + (
                    trial.suggest_float("y", 0, 1) if trial.suggest_categorical("more", [True, False]) else 0
                )
                trial.report(loss, 0)
                if trial.number % 11 == 5:
                    study.tell(trial, state=optuna.trial.TrialState.PRUNED)
                else:
                    study.tell(trial, math.inf if abs(x) > 6 else loss)
            assert len({trial.params["x"] for trial in trials}) > 1
        assert sampler.recommend(study)["x"] == pytest.approx(best, abs=0.5)


@pytest.mark.parametrize(
    ("name", "games", "gain"),
    [
        ("narrow-10", 4000, 150),
        ("mixed-19", 4000, 140),
        ("optimal-20", 4000, -3),
        ("thousandfold-12", 8000, 70),
        ("bowl-30+open", 4000, 110),
        ("disasters-6", 2000, 15),
    ],
)
def test_the_default_search_gains(name, games, gain):
    problems = [Problem(benchmark_objective(name), games, seed) for seed in range(5)]
    gains = [strength(each.target, mirrored(each, games, seed), 0, 0) for seed, each in enumerate(problems)]
    assert np.median(gains) > gain


def test_a_very_long_search_keeps_its_gain():
    landscape = LANDSCAPES["lopsided-6"]()
    assert landscape.elo(searched(study_in_memory(landscape, [Budget(400_000)], seed=0)).params) > 300  # of 360


def test_a_search_never_ends_on_a_set_that_fails_though_its_last_step_is_over_the_edge(monkeypatch):
    landscape = LANDSCAPES["crossing-6"]()
    context = study_in_memory(landscape, [Budget(1000)], seed=0)
    recommendation = DuelStage.recommendation

    def ends_over_the_edge(stage):
        return np.array([60.0, 50, 50, 40, 60, 55]) if stage.done > 0.9 else recommendation(stage)

    monkeypatch.setattr(DuelStage, "recommendation", ends_over_the_edge)
    assert landscape.elo(searched(context).params) > 50


def test_fishtests_worked_spsa_values():
    schedule = Schedule(1000, 10, 0.002)
    found = [schedule.c(1), schedule.r(1), schedule.c(500), schedule.r(500)]
    assert found == pytest.approx([20.090928, 0.00208616, 10.725166, 0.00250434], rel=1e-5)


def told(method, first, second, leads):
    nobody = np.zeros((2, len(leads)), bool)
    method.tell(Duels(first, second, leads, failed=nobody, hung=nobody))


@settings(max_examples=40)
@given(st.integers(0, 2**31), st.lists(st.floats(), min_size=8, max_size=8))
def test_any_scores_give_valid_duels(seed, leads):
    space = Space(KNOBS, {knob.name: knob.default for knob in KNOBS}, is_solo=True)
    method = Mirrored(space)
    for _ in range(2):
        told(method, *method.ask(8, seed), np.array(leads))
    for values in map(space.values, np.vstack([*method.ask(8, seed), method.recommend()])):
        assert all(knob.checked(values[knob.name]) == values[knob.name] for knob in KNOBS)


def test_a_huge_loss_in_the_first_duels_does_not_stall_the_search():
    def score(rows):
        return -((rows[:, 0] - 20) ** 2) - 4 * (rows[:, 1] - 8) ** 2

    knobs = [integer("b", 12, -math.inf, math.inf), integer("t", 4, -math.inf, math.inf)]
    for seed in range(20):
        method = Mirrored(Space(knobs, {"b": 12, "t": 4}, is_solo=True))
        for duel in range(100):
            first, second = method.ask(1, 1000 * seed + duel)
            told(method, first, second, score(first) - score(second))
        assert score(method.recommend()[None]) > -16  # of -128 at the start
