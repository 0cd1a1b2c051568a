"""A study as Optuna sees it."""

import csv
import subprocess
from pathlib import Path

import numpy as np
import optuna
import pytest
from optuna_dashboard import get_note, save_note

import tuning
from tests.conftest import wait_until
from tests.helpers import SHORT, python_game
from tuning.display.studies import by_importance

STORE = "sqlite:///studies.db"
GAME = 'return [seat["x"] + random.random() for seat in seats]'
KNOWN = 'return [random.gauss(0, 10) - abs(s["aim"] - 70) - 0.2 * abs(s["zeal"] - 10) for s in seats]'
KNOBS = "\n".join(
    f"{name} = {{ default = {default}, min = 0, max = 100 }}"
    for name, default in (("unread", 50), ("zeal", 40), ("aim", 20))
)


@pytest.fixture
def few_trials():
    """As many as users get."""


def ranked(tune, sampler):
    """The knobs, by the curves and by Optuna."""
    tune("start", python_game(KNOWN, KNOBS), "--games", 4000, "--confirm-games", 40, "--sampler", sampler)
    result = tuning.load("game")
    assert result.study.best_params == result.params
    by_curves = [curve.name for curve in by_importance(result.stored)]
    return by_curves, list(optuna.importance.get_param_importances(result.study))


def test_a_decisive_knob_a_weak_one_and_an_unread_one_are_found_in_that_order(tune):
    assert ranked(tune, "mirrored") == (["aim", "zeal", "unread"], ["aim", "zeal", "unread"])


@pytest.mark.parametrize("sampler", ["spsa", "tpe", "cmaes", "random"])
def test_every_other_samplers_games_show_the_decisive_knob(tune, sampler):
    assert [names[0] for names in ranked(tune, sampler)] == ["aim", "aim"]


@pytest.mark.parametrize("match", ["", "players = 1\nminimize = true"])
def test_trials_are_sets_that_played_and_their_values_are_the_curves_sums(tune, match):
    body = KNOWN.replace("[random", "[-(random").replace(" for s", ") for s") if match else KNOWN
    tune("start", python_game(body, KNOBS, match), "--only", "aim,zeal", "--games", 2400, "--confirm-games", 40)
    result = tuning.load("game")
    result.to_search_csv("games.csv")
    with Path("games.csv").open(newline="") as file:
        games = list(csv.DictReader(file))
    sides = {column.removesuffix("aim") for column in games[0] if column.endswith("aim")}
    played = {(float(game[f"{side}aim"]), float(game[f"{side}zeal"])) for game in games for side in sides}
    trials = result.study.trials
    assert len(trials) == 201
    assert {(trial.params["aim"], trial.params["zeal"]) for trial in trials[:-1]} <= played
    assert result.study.best_trial.number == 200
    assert result.study.metric_names == [f"{'Score' if match else 'Elo'} over the starting values, as modelled"]
    by_curves = [
        sum(np.interp(trial.params[c.name], c.values, c.elo or c.mean, np.nan, np.nan) for c in result.summary.curves)
        for trial in trials
    ]
    errors = np.abs(np.array(by_curves) - [trial.value for trial in trials])
    assert np.isfinite(errors).sum() > 50  # the rest lie beyond the curves
    assert np.nanmedian(errors) < 0.01 * abs(result.study.best_value)


def remarked(tune):
    tune("start", python_game(GAME), *SHORT)
    study = tuning.load("game").study
    save_note(study, "On the study")
    storage = optuna.storages.RDBStorage(STORE)
    trial = storage.get_trial_id_from_study_id_trial_number(storage.get_study_id_from_name("game"), 3)
    save_note(optuna.Trial(study, trial), "On a set")
    study.set_user_attr("mine", 7)


def test_remarks_outlive_an_extension_and_a_new_name(tune):
    remarked(tune)
    tune("start", "game", "--extend")
    tune("rename", "game", "other")
    tune("start", "other", "--extend")
    study = tuning.load("other").study
    assert [get_note(study).count(words) for words in ("On the study", "On a set")] == [1, 1]
    assert study.user_attrs["mine"] == 7
    assert optuna.get_all_study_names(STORE) == ["other"]


@pytest.mark.parametrize("deletes", [1, 2])
@pytest.mark.parametrize("is_done", [False, True])
def test_remarks_outlive_an_end_in_the_middle_of_a_new_view(tune, monkeypatch, deletes, is_done):
    remarked(tune)
    delete, calls = optuna.delete_study, []

    def dying(**study):
        calls.append(study)
        if is_done or len(calls) < deletes:
            delete(**study)
        if len(calls) >= deletes:
            raise OSError("killed")

    with monkeypatch.context() as patch:
        patch.setattr(optuna, "delete_study", dying)
        assert tune("start", "game", "--extend").status == 1
    assert tune("start", "game").status == 0
    study = tuning.load("game").study
    assert [get_note(study).count(words) for words in ("On the study", "On a set")] == [1, 1]
    assert study.best_params == tuning.load("game").params


def test_a_running_study_has_trials_and_a_stopped_one_ends_with_its_export(tune, spawn):
    spawn("start", python_game(f"time.sleep(0.002); {GAME}"), "--time", "1h", "--jobs", 1, stderr=subprocess.DEVNULL)
    wait_until(lambda: Path("studies.db").exists() and any(each.summary.trials > 5 for each in tuning.studies()))
    assert tune("stop", "game").status == 0
    study = optuna.load_study(study_name="game", storage=STORE)
    assert study.user_attrs["state"].startswith("stopped")
    assert study.best_params == tune("export", "game").json


def test_a_study_that_optuna_dashboard_deleted_comes_back(tune):
    file = python_game(GAME)
    values = tune("start", file, *SHORT, "--json").json["params"]
    optuna.delete_study(study_name="game", storage=STORE)
    assert tune("start", file).status == 0
    assert optuna.load_study(study_name="game", storage=STORE).best_params == values
