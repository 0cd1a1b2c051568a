"""Whole studies on games whose truth is known."""

import math
import re
import tracemalloc
from pathlib import Path

import pytest

from benchmarks.calibration import Coin
from benchmarks.running import study_in_memory
from params.schema import choice
from tests.helpers import SHORT, elo_game, python_game, shell_target, write
from tuning.study.budget import Budget
from tuning.study.running import run_attempts

UNIT = "{ default = 0.3, min = 0.0, max = 1.0 }"
SOLO = "players = 1"


def test_an_extension_carries_on_and_says_which_values_were_kept(tune):
    lopsided = "sum(min(200 * (x - 0.6), -2000 * (x - 0.6)) for x in k.values())"
    file = elo_game(lopsided, "\n".join(f"{name} = {UNIT}" for name in "abcdef"))
    first, second = (
        tune("start", file, "--games", games, *more, "--json").json
        for games, more in ((12000, ()), (1000, ("--extend",)))
    )
    assert min(eval(lopsided, {"k": each["params"]}) for each in (first, second)) > -60  # of -360 at the start
    kept = {"previous": "The earlier values were kept", "new": "The extension's values were kept"}
    assert kept[second["verdict"]["kept"]] in tune("status", "game").out


def test_an_extension_that_is_worse_leaves_the_earlier_result(tune):
    file = python_game(
        'return [random.random() / 9 - abs(s["x"] - (0.9 if seed < 2**30 and os.path.exists("lie") else 0.5)) for s '
        "in seats]"
    )
    first = tune("start", file, *SHORT, "--json").json
    Path("lie").touch()
    second = tune("start", file, "--extend", "--games", 2000, "--json").json
    assert second["verdict"]["kept"] == "previous"
    assert second["params"] == first["params"]


def test_a_study_from_another_keeps_its_gain_when_a_knob_is_added(tune):
    strength = "-20000 * (k['x'] - 0.4) ** 2 - 500 * (k.get('y', 0) - 0.6) ** 2"
    tune("start", elo_game(strength, f"x = {UNIT}"), "--games", 2000)
    found = tune(
        "start",
        elo_game(strength, f"x = {UNIT}\ny = {UNIT}"),
        "--name",
        "two",
        "--from",
        "game",
        "--games",
        2000,
        "--json",
    ).json
    assert found["params"] == {"x": pytest.approx(0.4, abs=0.02), "y": pytest.approx(0.6, abs=0.12)}


def test_self_play_does_not_walk_round_a_cycle(tune):
    body = (
        'import math; return [0.5 + 0.25 * math.sin(2 * math.pi * (seats[0]["x"] - seats[1]["x"])), '
        "random.Random(repr((seed, seats))).random()]"
    )
    summary = tune(
        "start", python_game(body, "x = { default = 0.05, min = 0.0, max = 1.0 }"), "--games", 20000, "--json"
    ).json
    assert math.sin(2 * math.pi * (summary["params"]["x"] - 0.05)) > 0.8
    assert summary["findings"][0].startswith("This game looks circular. Self-play led from x=")
    assert "--against" in summary["findings"][0]


def test_knobs_that_no_game_reads_keep_their_values(tune):
    params = "food = { default = 1.0 }\nport = { default = 8000 }\ntimeout = { default = 0.45 }"
    file = python_game('return [random.gauss(0, 0.1) - abs(s["food"] - 4) for s in seats]', params)
    found = tune("start", file, "--games", 1500, "--json").json["params"]
    assert found == {"food": pytest.approx(4, abs=0.3), "port": 8000, "timeout": 0.45}


def test_a_result_that_is_the_start_plays_no_verdict(tune):
    said = tune("start", python_game("return [random.random() for s in seats]"), "--games", 200).out
    summary = tune("status", "game", "--json").json
    assert "Verdict: nothing changed" in said
    assert "Elo" not in said
    assert summary["verdict"]["games"] == 0
    assert summary["strength"] is None


@pytest.mark.parametrize("match", [SOLO, ""])
def test_a_tiny_knob_among_large_ones_does_not_wreck_the_search(tune, match):
    """The first guess at the scale of `cold` is thousands of times too large, and beyond it all sets are as bad."""
    params = "cold = { default = 0.0 }\nreach = { default = 250.0 }\nrest = { default = 50.0 }"
    body = (
        'return [random.gauss(0, 1) + (-30 if abs(s["cold"]) > 0.01 else -abs(s["reach"] - 400) / 100) for s in seats]'
    )
    found = tune("start", python_game(body, params, match), "--games", 2000, "--json").json
    assert found["verdict"]["result"] == "better"
    assert found["params"]["reach"] == pytest.approx(400, abs=70)


def test_a_solo_search_keeps_the_start_if_its_result_loses_to_it(tune):
    """Every slope leads away from the start, which stands alone on a peak."""
    file = python_game('return [s["x"] + 5 * (s["x"] == 0.3) + random.random() for s in seats]', f"x = {UNIT}", SOLO)
    summary = tune("start", file, "--games", 400, "--json").json
    assert summary["params"] == {"x": 0.3}
    assert summary["strength"] is None
    without_peak = python_game('return [s["x"] + random.random() for s in seats]', f"x = {UNIT}", SOLO)
    assert tune("start", without_peak, "--games", 400, "--name", "plain", "--json").json["params"]["x"] > 0.9


def test_a_sum_is_kept_within_its_constraint_in_every_game(tune):
    body = 'return [3 * s["a"] + s["b"] + random.random() / 9 if s["a"] + s["b"] <= 1 else os._exit(1) for s in seats]'
    file = Path(python_game(body, f"a = {UNIT}\nb = {UNIT}"))
    file.write_text('constraints = ["a + b <= 1"]\n' + file.read_text())
    summary = tune("start", file, "--games", 2000, "--json").json
    assert summary["faults"] == []
    assert summary["params"]["a"] > 0.8


def test_failures_that_depend_on_two_knobs_bound_neither_for_good(tune):
    body = (
        'assert all(s["low"] < s["high"] for s in seats); '
        'return [random.gauss(0, 1) - abs(s["low"] - 60) / 10 - abs(s["high"] - 85) / 10 for s in seats]'
    )
    params = "low = { default = 10.0, min = 0.0, max = 100.0 }\nhigh = { default = 20.0, min = 0.0, max = 100.0 }"
    found = tune("start", python_game(body, params), "--games", 4000, "--json").json["params"]
    assert found["low"] == pytest.approx(60, abs=6)


def test_a_bound_that_gives_way_is_soon_left_behind(tune):
    body = """k = seats[0]
    return [float("inf") if k["low"] >= k["high"] else abs(k["low"] - 60) + abs(k["high"] - 85) + random.gauss(0, 3)]"""
    params = "low = { default = 10.0, min = 0.0, max = 100.0 }\nhigh = { default = 20.0, min = 0.0, max = 100.0 }"
    file = python_game(body, params, SOLO + "\nminimize = true")
    found = tune("start", file, "--games", 4000, "--seed", 1, "--json").json["params"]
    assert found["low"] == pytest.approx(60, abs=6)


def test_a_hanging_range_is_left_alone_and_named(tune):
    body = 'return [s["x"] / 25 + random.random() if s["x"] <= 60 else os._exit(1) for s in seats]'
    summary = tune(
        "start", python_game(body, "x = { default = 50, min = 0, max = 100 }"), "--games", 600, "--json"
    ).json
    assert 55 <= summary["params"]["x"] <= 60
    assert summary["findings"][0].startswith("Games fail with x at 6")
    assert [(each["who"], each["count"] < 120) for each in summary["faults"]] == [("candidates", True)]


@pytest.mark.parametrize("refereed", [False, True])
def test_a_hang_that_only_one_side_causes_is_its_loss(tune, refereed):
    if refereed:
        file = shell_target('"$1"; "$2"', '[ "$TUNE_AIM" = 5 ] || sleep 99; echo 1', 'timeout = "2s"')
    else:
        file = python_game(
            'return [s["aim"] == 5 or time.sleep(99) for s in seats]', "aim = { default = 5 }", 'timeout = "1s"'
        )
    match = tune("compare", file, '{"aim": 9}', "default", "--games", 2, "--json").json
    assert [(each["who"], each["reason"]) for each in match["faults"]] == [('{"aim": 9}', "timed out")]
    assert match["elo"] < 0


def test_one_sided_void_games_make_no_coin_flip_better(tune):
    body = (
        "won = random.Random(repr((seed, seats))).randrange(2); "
        'assert seats[won] == seats[1 - won] or seats[won]["x"] > 0.2 or random.random() > 0.2; return [1 - won, won]'
    )
    for more in ((), ("--sprt",)):
        match = tune("compare", python_game(body), '{"x": 0.6}', "default", "--games", 1000, *more, "--json").json
        assert match["result"] == "inconclusive"
        assert match["elo"] > 10
        assert "no result" in match["note"]


def test_a_reckless_solo_bot_is_neither_better_nor_recommended(tune):
    file = python_game(
        'return [random.gauss(1000, 100) + (10 / (random.random() > 0.2) if seats[0]["wild"] else 0)]',
        "wild = { default = false }",
        SOLO,
    )
    assert tune("compare", file, '{"wild": true}', "default", "--json").json["result"] == "worse"
    assert tune("start", file, "--games", 1000, "--json").json["params"] == {"wild": False}
    safe = python_game('return [random.gauss(1000, 100) + 10 * seats[0]["wild"]]', "wild = { default = false }", SOLO)
    assert tune("start", safe, "--games", 1000, "--name", "safe", "--json").json["params"] == {"wild": True}


def test_a_rare_disaster_is_allowed_for(tune):
    file = python_game('return [100 + seats[0]["x"] - 1000 * (random.random() < seats[0]["x"] / 200)]', match=SOLO)
    match = tune("compare", file, '{"x": 1}', "default", "--games", 100, "--json").json
    assert match["result"] == "inconclusive"
    assert match["mean_low"] < -3.2 < match["mean_high"]


def test_few_starts_are_noticed_and_once_declared_are_split_and_counted_once(tune):
    body = 'open("seeds", "a").write(f"{seed}\\n"); return [random.Random(repr((seed % 40, seats))).random(), 0.5]'
    assert "starts = 40" in tune("compare", python_game(body), '{"x": 0.9}', "default", "--json").json["note"]
    Path("seeds").unlink()
    file = python_game(body.replace("0.5]", '0.5 + seats[1]["x"] - seats[0]["x"]]'), match="starts = 40")
    assert tune("start", file, "--games", 400, "--confirm-games", 1000, "--json").json["verdict"]["games"] == 40
    seeds = list(map(int, Path("seeds").read_text().split()))
    assert not {seed % 40 for seed in seeds if seed < 2**30} & {seed % 40 for seed in seeds if seed >= 2**30}


def test_relative_scores_keep_large_inputs_from_drowning_the_rest(tune):
    body = (
        "size, best = (1000, 8) if random.random() < 0.1 else (1, 2); "
        'return [size * (100 + (seats[0]["x"] - best) ** 2)]'
    )
    params, match = "x = { default = 2.0, min = 0.0, max = 10.0 }", f"{SOLO}\nminimize = true"
    assert "most starts" in tune("start", python_game(body, params, match), "--games", 2000).out
    found = tune(
        "start", python_game(body, params, f"{match}\nrelative = true"), "--name", "r", "--games", 4000, "--json"
    ).json
    assert found["params"]["x"] == pytest.approx(2.5, abs=0.4)


def test_an_effort_never_silently_overrides(tune):
    file = python_game(
        "return [random.random(), 0.5]",
        f"x = {UNIT}\ndepth = {{ default = 3 }}",
        rest='[[effort]]\nname = "quick"\nset = { depth = 2 }',
    )
    for command in (
        ("start", file, "--set", "depth=8"),
        ("start", file, "--only", "depth"),
        ("scan", file, "depth"),
        ("compare", file, "default", "default", "--set", "depth=8"),
    ):
        ran = tune(*command)
        assert ran.status == 2
        assert "effort 'quick' sets depth" in ran.err
    ran = tune("start", file, *SHORT, "--json")
    assert ran.json["params"]["depth"] == 3
    assert "not searched" in ran.err


def test_a_studys_values_are_never_silently_clamped(tune):
    tune("start", python_game('return [s["x"] + random.random() for s in seats]'), *SHORT)
    narrow = python_game(
        'return [s["x"] + random.random() for s in seats]', "x = { default = 0.2, min = 0.0, max = 0.3 }"
    )
    assert "so it was changed to 0.3" in tune("compare", narrow, "game", "default", "--games", 2).err


def test_a_knob_that_the_bot_never_reads_is_named_and_keeps_its_value(tune):
    target = shell_target(
        'echo $(($("$1") + $3 % 4)) $(($("$2") + $3 / 4 % 4))',
        params="aim = { default = 2, min = 0, max = 9 }\nidle = { default = 1.0 }",
        seats="{p1} {p2} {seed}",
    )
    assert "never changed a score" in (said := tune("check", target).out)
    assert ": idle. " in said
    params = tune("start", target, "--games", 200, "--confirm-games", 20, "--json").json["params"]
    assert params["aim"] > 2
    assert params["idle"] == 1.0


RARE_ENDING = """ending = random.random() < 0.01
    return [(seat["x"] if ending else random.random()) for seat in seats]"""


@pytest.mark.parametrize("match", ["", "symmetric = true", "players = 1"])
def test_a_knob_that_decides_only_a_rare_game_is_not_put_back(tune, a_changed_result, monkeypatch, match):
    monkeypatch.setattr("tuning.study.side_games.FIRST_SEEDS", 1)
    summary = tune(
        "start", python_game(RARE_ENDING, match=match), "--games", 2000, "--confirm-games", 12, "--json"
    ).json
    assert summary["params"]["x"] != 0.2
    assert "unread" not in summary["verdict"]


def test_after_a_long_search_a_silent_knob_is_only_named(tune, a_changed_result, monkeypatch):
    game = python_game("return [random.random() for seat in seats]")
    assert tune("start", game, "--games", 100, "--json").json["verdict"]["unread"] == ["x"]
    monkeypatch.setattr("tuning.study.side_games.MOST_GAMES", 99)
    ran = tune("start", game, "--games", 100, "--confirm-games", 12, "--name", "long")
    assert "No value of x changed any of a few games" in ran.out
    assert tune("export", "long", "--force").json["x"] != 0.2


def test_only_a_search_shows_its_running_estimate_and_says_what_it_is(tune, monkeypatch):
    for name in ("QUIET_SECONDS", "PLAIN_SECONDS"):
        monkeypatch.setattr(f"tuning.display.progress.{name}", -1)
    game = python_game('return [seat["x"] + random.random() for seat in seats]')
    lines = tune("start", game, "--games", 2000, "--confirm-games", 100).err.splitlines()
    with_figure = [line for line in lines if "Elo" in line]
    assert any(line.startswith("Verdict at") for line in lines)
    assert all(line.startswith("Stage") and "running estimate: " in line for line in with_figure)


def test_check_stops_at_the_first_time_out(tune):
    ran = tune("check", shell_target("echo >> tries; sleep 99", match='timeout = "1s"'), "--jobs", 1)
    assert ran.status == 1
    assert "timed out" in ran.err
    assert len(Path("tries").read_text()) <= 2


@pytest.mark.parametrize("command", ["sh bot.sh", "sh -c 'sh bot.sh'"])
def test_a_bot_that_is_edited_during_a_study_is_never_mixed_in(tune, command):
    referee = (
        'echo >> games; [ "$(wc -l < games)" = 30 ] && echo "echo 999" > bot.sh; "$1" | tee -a seen; "$2" | tee -a seen'
    )
    shell_target(referee)
    Path("tune.toml").write_text(Path("tune.toml").read_text().replace('"sh bot.sh"', f'"{command}"'))
    ran = tune("start", ".", "--games", 100, "--confirm-games", 20, "--jobs", 1)
    assert Path("seen").read_text().count("999") <= 4  # only in the batch that was then thrown away
    assert ran.status == 0 if command == "sh bot.sh" else (ran.status, "bot.sh was changed" in ran.err) == (1, True)


def test_a_games_imports_are_its_own_and_part_of_its_version(tune):
    write(params_py="A = 1", sim_py="B = 2", tuning_py="C = 3")
    file = python_game("import params, sim, tuning; return [params.A + sim.B + tuning.C, random.random()]")
    assert tune("play", file, "--seat", "default", "--seat", "default").out.startswith("6\n")
    tune("start", file, *SHORT)
    write(params_py="A = 2")
    assert "imports: changed" in tune("start", file, "--extend").err


def test_a_build_without_marked_source_runs_once_a_command_so_it_is_never_stale(tune):
    target = shell_target('"$1"; "$2"', rest="build = \"sh -c 'cp source.sh bot.sh; echo >> builds.log'\"")
    for builds, answer in enumerate((1, 22), 1):
        write(source_sh=f"echo {answer}")
        assert tune("play", target, "--seat", "default", "--seat", "default").out.split() == [str(answer)] * 2
        assert len(Path("builds.log").read_text()) == builds


def test_scores_of_any_size_few_games_and_escape_characters(tune):
    file = python_game(
        'return [1e200 * (seats[0]["x"] + random.random())]',
        "x = { default = 1000000.2, min = 1e6, max = 1000001.0 }",
        SOLO,
    )
    ran = tune("start", file, *SHORT)
    assert "better" in ran.out
    assert re.search(r"1000000\.2 +(1000000\.9|1000001)", ran.out)
    assert (
        "too few games"
        in tune("compare", python_game('return [s["x"] for s in seats]'), '{"x": 1}', "default", "--games", 2).out
    )
    ran = tune("start", python_game('raise ValueError("\\x1b[2J")'), "--name", "escape", *SHORT)
    assert ran.status == 1
    assert "\x1b" not in ran.err
    assert "\\x1b" in ran.err


def test_memory_grows_with_the_schema_and_not_with_its_square():
    def peak(knobs):
        target = Coin("coin", [choice(f"k{index}", 0, tuple(range(100))) for index in range(knobs)])
        tracemalloc.start()
        try:
            run_attempts(study_in_memory(target, [Budget(40)], 0))
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(5)  # for the imports
    assert peak(500) < min(200e6, 6 * peak(100))
