import pickle

import numpy as np
import optuna
import pytest
from benchmarks.contenders import Problem, mirrored
from hypothesis import given
from hypothesis import strategies as st
from tuning.search.effects import EffectModel

from benchmarks.landscapes import LANDSCAPES
from params.schema import choice, integer, number, switch
from tuning import MirroredSampler
from tuning.search.method import Couples
from tuning.search.space import Space, distributions_of
from tuning.search.spsa import Schedule

KNOBS = [
    number("a", 1, 0.001, 50, log=True),
    integer("b", 2, 1, 9, log=True),
    switch("c", True),
    choice("d", 5, ("x", 5, "z")),
]
SPACE = Space(distributions_of(KNOBS), {knob.name: knob.default for knob in KNOBS})


def objective(trial):
    x, n = trial.suggest_float("x", -5, 5), trial.suggest_int("n", 0, 20, step=2)
    if trial.number % 17 == 9:
        raise ArithmeticError
    return (x - 2) ** 2 + (n - 12) ** 2 / 4 + np.random.default_rng(trial.number).normal()


def test_the_sampler_works_in_a_users_own_study_and_resumes_exactly():
    def sampler():
        return MirroredSampler({"x": 0.0, "n": 8}, n_trials=150, seed=4)

    whole = optuna.create_study(sampler=sampler())
    whole.optimize(objective, 150, catch=ArithmeticError)
    storage = optuna.storages.InMemoryStorage()
    for trials, fresh in ((38, sampler()), (50, sampler()), (62, pickle.loads(pickle.dumps(whole.sampler)))):
        parts = optuna.create_study(storage=storage, study_name="s", sampler=fresh, load_if_exists=True)
        parts.optimize(objective, trials, catch=ArithmeticError)
    assert [trial.params for trial in parts.trials] == [trial.params for trial in whole.trials]
    assert whole.trials[0].params == {"x": 0.0, "n": 8}
    assert whole.sampler.recommend(whole) == {"x": pytest.approx(2, abs=0.6), "n": pytest.approx(12, abs=2)}


@pytest.mark.parametrize(
    ("name", "loss"), [("distant-10", 40), ("narrow-10", 15), ("mixed-19", 70), ("optimal-20", 15)]
)
def test_the_default_search_ends_near_the_optimum(name, loss):
    landscape = LANDSCAPES[name]
    assert landscape.headroom - landscape.elo(mirrored(Problem(landscape, "only", 4000, seed=0))) < loss


def test_fishtests_worked_spsa_values():
    schedule = Schedule(1000, 10, 0.002)
    found = [schedule.c(1), schedule.r(1), schedule.c(500), schedule.r(500)]
    assert found == pytest.approx([20.090928, 0.00208616, 10.725166, 0.00250434], rel=1e-5)


@given(st.lists(st.floats(0, 1), min_size=6, max_size=6), st.floats(0, 0.999))
def test_any_point_is_a_valid_set_that_survives_a_round_trip(point, luck):
    values = SPACE.decode(np.array([point]), np.full((1, 6), luck))[0]
    assert all(knob.checked(values[knob.name]) == values[knob.name] for knob in KNOBS)
    assert SPACE.decode(SPACE.encode([values]))[0] == values


def test_effects_recover_a_known_gain_and_find_none_where_there_is_none():
    space, rng = (
        Space(distributions_of([number(name, 0.2, 0, 1) for name in "xy"]), {"x": 0.2, "y": 0.2}),
        np.random.default_rng(0),
    )
    plus, minus = rng.random((2, 2000, 2))
    model = EffectModel(space)
    model.add(
        Couples(
            plus, minus, (minus[:, 0] - 0.7) ** 2 - (plus[:, 0] - 0.7) ** 2 + rng.normal(0, 0.3, 2000), np.ones(2000)
        )
    )
    (gain, error), (nothing, other_error) = model.effects({"x": 0.7, "y": 0.7}).values()
    assert abs(gain - 0.25) < 3 * error < 0.05
    assert abs(nothing) < 3 * other_error
