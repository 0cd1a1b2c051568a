"""Bots that think by the clock. These only say what their limit is, and each game is priced by its effort."""

import shlex
import sys
from pathlib import Path

import pytest

import tuning
from benchmarks import speeds
from sim.process import clock, program
from sim.process.launch import Launch
from sim.process.program import Program, TimedOut
from tests.helpers import python_game, write
from tuning.playing.arena import Arena
from tuning.records.settings import Attempt, StagePlan
from tuning.study.budget import Prices, needed_speeds, timed_stages

BOT = """LIMIT_MS=100  # tune-clock
AIM=10  # tune: 0..40
echo $LIMIT_MS >> {log}
echo $(({score}))
"""
REFEREE = 'echo $(($("$1") + $3 % 4)) $(($("$2") + $3 / 4 % 4))'


def project(score="AIM", rest="", bot=BOT):
    write(
        bot_sh=bot.format(log=Path("limits").absolute(), score=score),
        referee_sh=REFEREE,
        tune_toml='name = "s"\n[match]\nreferee = "sh referee.sh {p1} {p2} {seed}"\n'
        f'[bot]\nsource = "bot.sh"\ncommand = "sh bot.sh"\n{rest}',
    )
    return "."


def limits():
    """In the order in which they first played after the last time that this was asked."""
    found = list(dict.fromkeys(Path("limits").read_text().split()))
    Path("limits").unlink()
    return found


@pytest.fixture
def priced(monkeypatch):
    def price(thinking, fixed):
        def game_seconds(arena, effort):
            return fixed + thinking / arena.target.efforts.speed_of(effort)

        monkeypatch.setattr(Arena, "game_seconds", game_seconds)

    return price


@pytest.mark.parametrize(
    ("seconds", "build_seconds", "speeds"),
    [
        (120, 0, ["50"]),
        (500, 0, ["50", "12"]),
        (1200, 0, ["50", "12", "3"]),
        (1200, 600, ["50"]),  # builds leave too few games for a slower stage
        (3600, 0, ["12", "3", "1"]),
        (8 * 3600, 0, ["1"]),  # that is enough games
    ],
)
def test_the_speeds_fit_the_budget(seconds, build_seconds, speeds):
    game_seconds = {speed: 0.05 + 10 / int(speed) for speed in ("50", "12", "3", "1")}
    prices = Prices(game_seconds, 2, build_seconds=build_seconds, built_share=float(build_seconds > 0))
    attempt = Attempt(
        stages=[StagePlan(effort="1", seconds=seconds)], verdict_effort="1", verdict_games=0, arguments=[]
    )
    stages = timed_stages(needed_speeds(list(game_seconds), attempt, prices, knobs=10), attempt, prices)
    assert [stage.effort for stage in stages] == speeds
    assert sum(stage.seconds for stage in stages) == pytest.approx(seconds)


@pytest.mark.parametrize("bot", ["drifting+built", "drifting+fixed"])
def test_a_plan_keeps_its_games_and_its_time_on_a_simulated_clock(bot):
    run = speeds.run(bot, 120, None, seed=0)
    assert run.games == pytest.approx(run.planned_games, rel=0.1)
    assert run.seconds == pytest.approx(1, abs=0.06)


def test_a_study_searches_fast_is_judged_at_real_speed_and_exports_no_clock(tune, priced):
    priced(5, 0.01)
    ran = tune("start", project(), "--games", 200, "--jobs", 2, "--json")
    verdict = ran.json["verdict"]
    assert "Search: 200 games at speed 50 in about 0:11." in ran.err
    assert "at real speed in about 0:40, or until it is decided" in ran.err
    assert limits()[-1] == "100"
    assert verdict["speed"] == 1
    assert verdict["result"] == "better"
    assert tune("export", "s", "--into", "bot.sh").status == 0
    assert "LIMIT_MS=100 " in Path("bot.sh").read_text()


def test_a_dry_run_plays_nothing_at_real_speed_and_stores_nothing(tune, priced):
    priced(100, 0.1)
    plan = tune("start", project(), "--time", "10m", "--jobs", 16, "--dry-run", "--json").json
    assert "100" not in limits()
    assert not Path("studies.db").exists()
    stages = [(stage["speed"], stage["effort"], stage["seconds"]) for stage in plan["stages"]]
    assert stages == [(12, "12x", pytest.approx(200)), (3, "3x", pytest.approx(400))]
    assert plan["stages"][1]["games"] == pytest.approx(400 * 16 / 33.4, rel=0.02)
    assert plan["verdict_games"] == pytest.approx(0.85 * 600 * 16 / 100, rel=0.05)
    assert plan["resolution"] == pytest.approx(750 / plan["verdict_games"] ** 0.5, rel=0.05)
    (warning,) = plan["warnings"]
    enough = warning.removesuffix(".").split()[-1]
    assert tuning.start(".", time=enough, jobs=16, dry_run=True).summary["warnings"] == []


@pytest.mark.parametrize(
    ("score", "fixed", "fastest"),
    [
        ("AIM", 0.01, 50),
        ("AIM", 1, 12),  # a faster clock would save little
        ("LIMIT_MS < 8 ? 0 : AIM", 0.01, 12),  # any faster, and it no longer thinks
    ],
)
def test_no_speed_is_picked_at_which_the_bot_has_stopped_thinking(tune, priced, score, fixed, fastest):
    priced(10, fixed)
    plan = tune("start", project(score), "--time", "1m", "--jobs", 1, "--dry-run", "--json").json
    assert plan["stages"][0]["speed"] == fastest


def test_an_extension_follows_the_stored_plan(tune, priced):
    priced(50, 1)
    tune("start", project(), "--games", 100, "--jobs", 2)
    limits()
    priced(0.01, 1)
    ran = tune("start", ".", "--extend", "--games", 40)
    assert limits() == ["2", "100"]
    assert "Search:" not in ran.err


def test_a_slower_stage_puts_right_what_only_pays_when_fast(tune, priced):
    priced(1, 0.001)
    best = "(LIMIT_MS < 50 ? 6 : 16)"
    efforts = '[[effort]]\nname = "fast"\nspeed = 10\n[[effort]]\nname = "real"'
    target = project(f"200 - (AIM > {best} ? AIM - {best} : {best} - AIM)", efforts)
    summary = tune("start", target, "--games", 1200, "--confirm-games", 40, "--json").json
    assert limits() == ["10", "100"]
    assert summary["params"]["aim"] == pytest.approx(16, abs=2)
    assert summary["verdict"]["result"] == "better"


def test_a_speed_that_is_given_is_used_and_else_real_time(tune, priced):
    priced(1, 0.1)
    target = project(rest='[[effort]]\nname = "fast"\nspeed = 10')
    assert tune("compare", target, "default", "default", "--games", 2, "--json").json["speed"] == 1
    assert limits() == ["100"]
    assert tune("compare", target, "default", "default", "--games", 2, "--speed", 4, "--json").json["speed"] == 4
    assert limits() == ["25"]
    ran = tune("start", project(), "--games", 100, "--speed", 20, "--confirm-speed", 5, "--confirm-games", 12)
    assert limits() == ["5", "20"]
    assert "played at effort 5x, below default" in ran.out


def test_an_open_verdict_says_how_many_games_it_needs_and_how_to_play_them(tune, priced, a_changed_result):
    priced(100, 0.01)
    target = project()
    write(referee_sh='a=$("$1"); b=$("$2"); echo $((a + $3 / 7 % 32)) $((b + $3 / 999 % 32 + $3 % 3 * a % 2))')
    ran = tune("start", target, "--games", 20, "--speed", 50, "--jobs", 2)
    first = tuning.load("s").verdict
    (line,) = [line for line in ran.out.splitlines() if f"about {first.games_needed:,} more games" in line]
    command = shlex.split(line.partition(": tune ")[2])
    summary = tune(*command, "--json").json
    later = tuning.load("s")
    assert (summary["games"], later.state, later.verdict.attempt) == (20, "finished", 1)
    assert first.games < later.verdict.games <= int(command[-1])
    assert later.verdict.wins >= first.wins
    assert f"{later.verdict.games:,} in verdict" in later.study.user_attrs["state"]
    limits()
    assert tune(*command, "--json").json["verdict"] == summary["verdict"]
    assert not Path("limits").exists()


def test_a_program_that_no_clock_reaches_never_meets_a_faster_bot(tune, priced):
    priced(5, 0.1)
    target = project(rest='[[opponent]]\ncommand = "echo 10"')
    assert "has no mark for the speed" in tune("compare", target, "default", "cmd:echo 10", "--speed", 5).err
    assert "held_out = true" in tune("start", target, "--games", 20, "--speed", 5).err
    ran = tune("start", target, "--games", 20, "--confirm-games", 12)
    assert "no faster clock reaches echo 10" in ran.err
    assert limits() == ["100"]


def test_a_clock_that_shortens_nothing_is_named(tune, priced):
    priced(0, 1)
    ran = tune("start", project(), "--games", 20, "--confirm-games", 12)
    assert "a faster clock does not shorten these games" in ran.err
    assert "Search: 20 games at real speed" in ran.err


def test_slow_games_with_no_clock_say_how_few_they_are(tune, priced):
    priced(0, 0.5)
    write(bot_py="AIM = 3  # tune\nTURN_MS = 95\nprint(AIM)", referee_sh=REFEREE)
    options = ("bot.py", "--referee", "sh referee.sh {p1} {p2} {seed}", "--jobs", 2)
    ran = tune("start", *options, "--time", "1s")
    assert "buys only about 4 games" in ran.err
    assert "bot.py:2: TURN_MS = 95" in ran.err
    assert "needs a marked clock" in tune("start", *options, "--name", "b", "--speed", 5).err


@pytest.mark.parametrize(("waited", "is_excused"), [(0, False), (1e6, True)])
def test_time_spent_waiting_for_a_core_is_not_the_bots(monkeypatch, waited, is_excused):
    looks = []

    def seconds_waiting(_):
        looks.append(clock.now())
        if len(looks) == 2 and is_excused:
            bot.send("go\n")
        return {"thread": waited * (len(looks) > 1)}

    monkeypatch.setattr(program, "seconds_waiting", seconds_waiting)
    with Program(Launch([sys.executable, "-c", "input(); print('move')"])) as bot:
        if is_excused:
            assert bot.read_answer(1, 0.01)[0] == ["move"]
        else:
            with pytest.raises(TimedOut):
                bot.read_answer(1, 0.01)


def test_a_solo_gain_that_is_a_loss_at_the_dearer_effort_is_given_up(tune):
    body = 'return [seat["x"] * (1 if seat["cheap"] else -0.05) + random.random() for seat in seats]'
    efforts = '[[effort]]\nname = "a"\nset = { cheap = true }\n[[effort]]\nname = "b"\nset = { cheap = false }'
    file = python_game(body, "x = { default = 0.0, min = 0.0, max = 1000.0, step = 0.001 }", "players = 1", efforts)
    assert tune("start", file, "--games", 600, "--json").json["params"] == {"x": 0.0}


@pytest.mark.parametrize("fails", [False, True])
def test_a_solo_plan_sees_noise_that_only_a_real_move_brings_out_and_takes_no_failure_for_noise(priced, fails):
    def solver(seats, seed):
        has_moved = seats[0]["x"] > 12
        if has_moved and fails and seed % 3 == 0:
            raise ValueError
        return [1000 + (10 * (-1) ** seed if has_moved else 0)]

    priced(0, 0.001)
    knobs = {"x": {"default": 10.0, "min": 0, "max": 20}}
    plan = tuning.start(solver, knobs, players=1, time="1m", jobs=1, dry_run=True).summary
    assert plan["resolution"] == pytest.approx(1.96 * 10 / (plan["verdict_games"] / 2) ** 0.5, rel=0.1)
