import json
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

from sim.contract import FORFEIT, Player
from sim.referees.scores import read_result
from sim.registry import load_target
from tests.conftest import TUNE, wait_until
from tests.helpers import MOCKS, python_game

PYTHON = [sys.executable, "-S", "-E"]
BOT = [*PYTHON, str(MOCKS / "bot.py")]
MOTTO = 'it\'s "mine" $(touch hacked) {p1}'


def target_file(style="scores", players=2, vice="", passing="env", timeout="120s", match=None, rest=""):
    seats = "" if style == "relay" else "{PLAYERS}" if players != 2 else "%P1% {P2}"
    referee = f"{shlex.join([*PYTHON, str(MOCKS / 'referee.py'), style])} {{seed}} {seats}"
    Path("tune.toml").write_text(f"""
        name = "mock"
        [params]
        skill = {{ default = 20, min = 0, max = 100 }}
        motto = {{ default = {json.dumps(MOTTO)}, choices = [{json.dumps(MOTTO)}, "plain"], held = true }}
        [match]
        players = {players}
        timeout = "{timeout}"
        {match or f"referee = {json.dumps(referee)}"}
        [bot]
        command = {json.dumps(shlex.join([*BOT, *vice.split()]))}
        params = "{passing}"
        deterministic = true
        {rest}""")
    return "tune.toml"


def one_game(file, *seats):
    target = load_target(file)
    players = [
        Player(target.schema.completed({"skill": seat})) if isinstance(seat, int) else Player(command=(*BOT, seat))
        for seat in seats
    ]
    return target.play(players, "default", np.array([7]))


def all_gone():
    def alive(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    pids = list(map(int, Path("pids").read_text().split()))
    return pids and wait_until(lambda: not any(map(alive, pids)), 30)


@pytest.mark.parametrize("passing", ["env", "args", "file"])
@pytest.mark.parametrize("style", ["scores", "json", "relay"])
def test_each_seat_gets_its_own_values_intact(style, passing):
    outcomes = one_game(target_file(style, players=4, passing=passing), 30, 90, 0, 60)
    assert np.argsort(outcomes.scores[0]).tolist() == [2, 0, 3, 1]
    assert Path("mottos").read_text().splitlines() == [MOTTO] * 4
    assert not Path("hacked").exists()


@pytest.mark.parametrize(
    ("output", "scores", "failed"),
    [
        ("WARNING: 1 2\n5\r\n-1\r\nseed=3\n4\n", [5, -1], [False, True]),
        ("3\nleague\n1 2", [1, 2], [False, False]),
        ('[{"ranks": [0, 1], "errors": [0, 0]}, {"ranks": [0, 0], "errors": [0, 1]}]', [0, -1], [False, True]),
    ],
)
def test_referee_output(output, scores, failed):
    assert read_result(output, 2) == (scores, failed)


@pytest.mark.parametrize(
    ("style", "vice"), [("scores", "crash"), ("json", "crash"), ("relay", "crash"), ("relay", "flood")]
)
def test_a_bots_fault_is_its_loss(style, vice):
    outcomes = one_game(target_file(style), 20, vice)
    assert outcomes.scores[0, 1] == FORFEIT < outcomes.scores[0, 0]
    assert [(fault.seat, fault.stderr) for fault in outcomes.faults] == [(1, "out of cheese" * (vice == "crash"))]


@pytest.mark.parametrize(
    ("vice", "reason"),
    [
        ("hang", "timed out"),
        ("orphan", "exited with status 1"),
        ("garbage", "answered '???'"),
        ("flood", "limit of 1 MB"),
    ],
)
def test_faults_under_a_built_in_referee(vice, reason):
    file = target_file(match='game = "puzzle"\ntime_scale = 0', timeout="6s" if vice == "hang" else "120s")
    outcomes = one_game(file, vice, 3)
    assert outcomes.scores[0].tolist() == [FORFEIT, 1]
    assert reason in outcomes.faults[0].reason
    assert vice not in ("hang", "orphan") or all_gone()


def test_a_flood_on_stderr_is_no_fault():
    assert not one_game(target_file(), 20, "chatty").faults


@pytest.mark.parametrize(
    ("style", "seat", "reason"), [("crash", 1, "exited"), ("garbage", 1, "neither"), ("scores", "hang", "timed out")]
)
def test_a_referees_fault_is_never_a_result(style, seat, reason):
    outcomes = one_game(target_file(style, timeout="3s" if seat == "hang" else "120s"), 20, seat)
    assert np.isnan(outcomes.scores).all()
    assert outcomes.faults[0].seat is None
    assert reason in outcomes.faults[0].reason
    assert seat != "hang" or all_gone()


@pytest.mark.parametrize(
    ("options", "who"), [({"style": "crash"}, "the referee"), ({"vice": "crash"}, "the starting values")]
)
def test_a_hopeless_study_stops_with_a_command_that_repeats_the_fault(tune, options, who):
    ran = tune("start", target_file(**options), "--games", 400)
    assert ran.status == 1
    assert f"because {who} failed" in ran.err
    repeat = shlex.split(ran.err.split("To repeat that game: tune ")[1])
    again = subprocess.run([*TUNE, *repeat], capture_output=True, text=True, check=False)
    assert again.returncode == 1
    assert ("fell over" if "style" in options else "out of cheese") in again.stderr


def test_ctrl_c_leaves_no_process(spawn):
    process = spawn("start", target_file(vice="hang"), "--jobs", 2)
    wait_until(lambda: Path("pids").exists() and len(Path("pids").read_text().split()) == 4)
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130
    assert all_gone()


def test_a_solo_program_is_tuned(tune):
    summary = tune("start", target_file(players=1), "--games", 130, "--confirm-games", 20, "--json").json
    assert summary["verdict"]["result"] == "better"
    assert summary["verdict"]["mean"] == summary["params"]["skill"] - 20


def test_candidates_that_crash_lose_and_the_search_keeps_clear_of_them(tune):
    file = python_game('return [seat["x"] + random.random() if seat["x"] < 0.7 else 1 / 0 for seat in seats]')
    summary = tune("start", file, "--games", 3000, "--json").json
    assert 0.4 < summary["params"]["x"] < 0.7
    assert [fault["who"] for fault in summary["faults"]] == ["candidates"]
    assert "ZeroDivisionError" in summary["faults"][0]["reason"]


def test_four_players_and_a_minimised_score(tune):
    file = python_game('return [seat["x"] + random.random() for seat in seats]', match="players = 4")
    assert tune("start", file, "--games", 1200, "--json").json["verdict"]["result"] == "better"
    file = python_game('return [(seats[0]["x"] - 0.6) ** 2 + random.random()]', match="players = 1\nminimize = true")
    verdict = tune("start", file, "--name", "solo", "--games", 600, "--json").json["verdict"]
    assert verdict["result"] == "better"
    assert verdict["mean"] == pytest.approx(-0.16, abs=0.02)


def test_an_outside_opponent_joins_a_built_in_targets_pool(tune, a_changed_result):
    against = "cmd:" + shlex.join([*BOT, "garbage"])
    options = ("--effort", "depth1", "--confirm-effort", "depth1", "--games", 48, "--confirm-games", 20)
    summary = tune("start", "puzzle-eval", "--against", f"{against}@2", "--against", "start", *options, "--json").json
    assert [each["name"] for each in summary["verdict"]["opponents"]] == [against, "stacker"]
    assert summary["faults"][0]["who"] == f"the opponent {against}"


@pytest.mark.parametrize(
    ("body", "finding"),
    [
        ('return [seat["x"] + random.random() for seat in seats]', "ok       The parameters reach the bot"),
        ("return [random.random() for seat in seats]", "warning  The parameters do not seem to reach"),
        ('return [seat["x"] for seat in seats]', "warning  The seed may have no effect"),
        ("return list(os.urandom(2))", "warning  The same seed did not repeat"),
    ],
)
def test_check_says_what_is_wrong(tune, body, finding):
    ran = tune("check", python_game(body))
    assert finding in ran.out
    assert "games an hour" in ran.out
