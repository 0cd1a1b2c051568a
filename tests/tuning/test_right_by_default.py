"""Scores, numbers and secrets that are easily misread."""

import os
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import optuna
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tuning
from params.errors import InputError, RunError, printable
from params.marks.comments import read_mark
from sim.cache import game_hash
from sim.contest.game import RELEASED_CODE
from sim.contract import FORFEIT, VOID
from sim.referees.scores import labelled_score, read_result, score_pattern
from tests.helpers import PIG, SHORT, python_game, shell_target, write
from tuning.playing.matches import Played
from tuning.playing.seeds import SeedStream

SCORES = st.floats(allow_nan=False, allow_infinity=False) | st.sampled_from([0.0, FORFEIT, VOID])


def relative_leads(first, second):
    return Played(np.arange(len(first)), np.array([first, second], float)[:, :, None], True, True).leads()


def test_a_relative_lead_is_a_share_of_the_larger_score():
    leads = relative_leads([100, -90, 0, 5, FORFEIT, FORFEIT], [80, -100, 0, -5, 1, FORFEIT])
    assert leads.tolist() == pytest.approx([0.2, 0.1, 0, 1, -1, 0])


@given(SCORES, SCORES)
def test_swapping_the_sides_turns_a_relative_lead_round(one, other):
    (lead,) = relative_leads([one], [other])
    assert -1 <= lead <= 1
    assert relative_leads([other], [one]) == -lead


@pytest.mark.parametrize("mark", [0, -1, -1000])
def test_a_score_that_may_mark_a_failure_stops_the_study_until_it_is_explained(tune, mark):
    body = f'return [{mark} if seats[0]["x"] > 0.6 else 100 * (2 - seats[0]["x"]) + seed % 9]'
    asked = tune("start", python_game(body, match="players = 1\nminimize = true"), *SHORT)
    assert asked.status == 2
    assert f"failure = {mark} if that run failed" in asked.err
    assert tune("compare", ".", '{"x": 0.9}', "default", "--games", 12).status == 2
    told = python_game(body, match=f"players = 1\nminimize = true\nfailure = {mark}")
    assert 0.3 < tune("start", told, *SHORT, "--json").json["params"]["x"] <= 0.6
    real = python_game(body, match="players = 1\nminimize = true\nfailure = false")
    assert tune("start", real, "--name", "real", *SHORT, "--json").json["params"]["x"] > 0.6


def test_costs_on_both_sides_of_zero_are_no_marks(tune):
    file = python_game('return [random.gauss(0, 1) - seats[0]["x"]]', match="players = 1\nminimize = true")
    assert tune("start", file, *SHORT, "--json").json["params"]["x"] > 0.5


def test_explain_judges_on_starts_that_neither_it_nor_the_search_chose_on():
    starts = [set(SeedStream(purpose, 0, starts=200).take(999) % 200) for purpose in ("search", "choose", "explain")]
    assert list(map(len, starts)) == [100, 50, 50]
    assert len(set.union(*starts)) == 200


@pytest.mark.parametrize(
    ("line", "pattern", "score"),
    [
        ("Score = 1 234 567", None, 1234567),
        ("Score = 1\u202f234", None, 1234),
        ("Score = 1'234'567.5", None, 1234567.5),
        ("Score = 12,345.", None, 12345),
        ("Score = 1,250", r"Score = (\d+)", 1250),
        ("Score = 12 in 300 ms", None, 12),
        ("Score = 0,125", None, None),
        ("Score = 12,5", None, None),
        ("Score = 1.234.567", None, None),
        ("Score = 1234 567", None, None),
        ("Score = 12.5", r"Score = (\d+)", None),
        ("Score = 12.5", r"(\d+)$", None),
    ],
)
def test_a_score_is_read_whole_or_refused(line, pattern, score):
    if score is None:
        with pytest.raises(InputError, match="more than one way"):
            labelled_score(score_pattern(pattern), line)
    else:
        assert labelled_score(score_pattern(pattern), line) == score


@pytest.mark.parametrize(
    "output",
    [
        "0120\n2101\n1002\n0012\n17 62 95 turns=41",
        "0 1 2\n2 1 0\n\nfinal\n17 62 95 turns=41",
        "1 0 2\n17 62 95",
        "0 1 2 0\n2 1 0 1\nScores: 17 62 95",
        "0 0 0\nturn=1\n17 62 95\nturn=2",
        "0 0 0\nturn=1\n17 62 95 turn=2",
        "4\n17\n62\n95",
    ],
)
def test_output_that_can_be_read_in_two_ways_is_refused(output):
    with pytest.raises(RunError, match=r"more than one way.*score_line"):
        read_result(output, 3)


def test_score_line_says_which_reading_is_meant():
    assert read_result("0120\n2101\n1002\n17 62 95 turns=41", 3, -1)[0] == [17, 62, 95]


def test_a_referees_scores_with_spaces_in_them_are_refused():
    with pytest.raises(InputError, match="one score or several"):
        read_result("1 234\n2 345\n", 2)


@pytest.mark.parametrize(
    ("words", "keys"),
    [
        ("-50...50", {"min": -50, "max": 50}),
        ("0.5…2", {"min": 0.5, "max": 2}),
        ("choices=[8, 16, 32]", {"choices": [8, 16, 32]}),
        ("[8, 16, 32]", None),
        ("8,16,32,64", None),
        ("0..1 max=2", None),
        ("0,5..2,5", None),
    ],
)
def test_a_mark_is_read_whole_or_refused(words, keys):
    if keys is None:
        with pytest.raises(InputError):
            read_mark(words)
    else:
        assert read_mark(words).keys == keys


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('{"w": [1, 0.1]}', '"w[0]" = { default = 1.0,'),
        ('{"parameter_ranges": {"m": "[8, 16, 32]"}}', "m = { default = 16, choices = [8, 16, 32] }"),
        ('{"parameter_ranges": {"m": "Categorical([1, 5])"}}', "choices = [1, 5]"),
        ("""{"parameter_ranges": {"m": "(1, 100, 'log-uniform')"}}""", "default = 10, min = 1, max = 100, log = true"),
    ],
)
def test_an_imported_list_is_read_whole(tune, text, line):
    write(given_json=text)
    tune("init", "--from", "given.json")
    assert line in Path("tune.toml").read_text()


@pytest.mark.parametrize(
    "options",
    [
        "--from default --from tuned",
        "--games 100 --games=200",
        "--set align=1 --set align=2",
        "--range align=-9:0 --range align=-5:0",
    ],
)
def test_an_option_that_is_given_two_values_is_refused(tune, options):
    ran = tune("start", "puzzle-eval", *options.split())
    assert ran.status == 2
    assert options.split()[0] in ran.err


def test_the_built_in_bots_versions_stand_for_this_code():
    """If their games are as they were, put the new hashes in. If not, raise the targets' versions too."""
    assert {game: game_hash(game) for game in RELEASED_CODE} == RELEASED_CODE


def test_an_edited_built_in_bot_does_not_resume(tune, monkeypatch):
    start = ("start", "puzzle-eval", "--effort", "depth1", "--confirm-effort", "depth1", *SHORT)
    assert tune(*start).status == 0
    monkeypatch.setitem(RELEASED_CODE, "puzzle", "before the edit")
    assert "the code of the game, the bot or the referee: changed" in tune(*start, "--extend").err


def test_threads_each_run_a_study_while_other_calls_fail():
    def study(name):
        return tuning.start(PIG, name=name, games=480, confirm_games=100, jobs=1, quiet=True).summary

    with ThreadPoolExecutor(3) as pool:
        running = [pool.submit(study, name) for name in "abc"]
        while not all(each.done() for each in running):
            with pytest.raises(tuning.InputError):
                tuning.compare(PIG, {"typo": 1}, "default")
    alone = study("alone")
    for summary in (each.result() for each in running):
        assert summary.faults == []
        assert summary.params == alone.params


@pytest.mark.parametrize(
    "location",
    [
        "host=127.0.0.1 port=1 password=S3cret",
        "Server=127.0.0.1;Port=1;Pwd=S3cret",
        "me:S3cret@127.0.0.1:1/db",
        "jdbc:postgresql://127.0.0.1:1/db?password=S3cret",
        "postgresql://127.0.0.1:1/db password=S3cret",
        "postgresql://me:S3cret@127.0.0.1:1/db",
        "postgresql://127.0.0.1:1/db?sslpassword=S3cret&Password=S3cret",
    ],
)
def test_no_form_of_connection_string_shows_its_password(tune, location):
    ran = tune("start", PIG, "--storage", location)
    assert ran.status != 0
    assert "S3cret" not in ran.out + ran.err
    assert os.listdir() == []


def test_a_bot_is_not_given_a_password(tune, monkeypatch):
    url = "postgresql://me:S3cret@127.0.0.1:1/db"
    for name, value in {"TUNE_STORAGE": url, "DATABASE_URL": url, "PGPASSWORD": "S3cret", "OTHER": "kept"}.items():
        monkeypatch.setenv(name, value)
    tune(
        "play",
        shell_target('"$1"; echo 1 1', "env > seen"),
        "--seat",
        "default",
        "--seat",
        "default",
        "--storage",
        "s.db",
    )
    assert "OTHER=kept" in Path("seen").read_text()
    assert "S3cret" not in Path("seen").read_text() + printable(url)


def test_delete_says_deleted_only_when_it_has(tune):
    tune("start", PIG, *SHORT)
    Path("studies.db").chmod(0o444)
    ran = tune("delete", "pig", "--yes")
    assert ran.status == 1
    assert "Deleted" not in ran.out


class TestInOtherPeoplesStudies:
    @staticmethod
    def bowl(seed):
        luck = random.Random(seed)

        def objective(trial):
            true = (trial.suggest_float("x", 0, 10) - 5) ** 2 + (trial.suggest_float("y", 0, 10) - 7) ** 2
            for step in range(1, 10):
                trial.report(value := true + luck.gauss(0, 1), step)
                if trial.should_prune():
                    raise optuna.TrialPruned
            return value

        return objective

    def test_other_trials_change_nothing(self):
        def recommended(others):
            study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0), pruner=optuna.pruners.NopPruner())
            study.optimize(self.bowl(1), others)
            study.sampler, objective = tuning.MirroredSampler({"x": 2.0, "y": 2.0}), self.bowl(0)
            study.optimize(objective, 20)
            for _ in range(others):
                study.enqueue_trial({"x": 9.0})
                study.optimize(self.bowl(2), 1)
            study.optimize(objective, 41)
            return study.sampler.recommend(study)

        assert recommended(7) == recommended(0) != {"x": 2.0, "y": 2.0}

    def test_hyperband(self):
        sampler = tuning.MirroredSampler({"x": 2.0, "y": 2.0})
        study = optuna.create_study(study_name="s", sampler=sampler, pruner=optuna.pruners.HyperbandPruner(1, 9))
        study.optimize(self.bowl(0), 120)
        assert sampler.recommend(study) == pytest.approx({"x": 5, "y": 7}, abs=1)

    @pytest.mark.filterwarnings("ignore:.*experimental")
    def test_a_fixed_parameter_is_recommended_as_it_was_played(self):
        sampler = tuning.MirroredSampler({"x": 2.0, "y": 2.0})
        study = optuna.create_study(sampler=optuna.samplers.PartialFixedSampler({"y": 6.0}, sampler))
        study.optimize(self.bowl(0), 100)
        assert sampler.recommend(study) == {"x": pytest.approx(5, abs=1), "y": 6.0}

    def test_a_failed_trial_loses_whatever_it_reported(self):
        def objective(trial):
            trial.report(x := trial.suggest_float("x", 0, 10), 0)
            return x if x <= 6 else 1 / 0

        study = optuna.create_study(direction="maximize", sampler=tuning.MirroredSampler({"x": 3.0}))
        study.optimize(objective, 200, catch=ZeroDivisionError)
        assert 4.5 < study.sampler.recommend(study)["x"] <= 6
