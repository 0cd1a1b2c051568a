import csv
import json
import re
import subprocess
import sys
from pathlib import Path

import optuna
import pytest

from tests.helpers import PIG, SHORT, python_game, rows
from tuning.search.other_methods import METHODS


@pytest.mark.parametrize(("target", "efforts"), [("puzzle-eval", {"depth3"}), ("puzzle-mcts", {"tiny", "quick"})])
def test_the_same_seed_and_games_give_the_same_export_with_any_number_of_jobs(tune, target, efforts):
    exports, logs = [], []
    for jobs in (1, 2):
        options = f"--name {jobs} --jobs {jobs} --games 330 --seed 6 --confirm-games 10 --only open_*,combo".split()
        assert tune("start", target, *options, "--json").json["games"] == 330
        exports.append(tune("export", jobs, "--force").json)
        tune("status", jobs, "--search-csv", f"{jobs}.csv")
        logs.append(Path(f"{jobs}.csv").read_text().splitlines())
    defaults = {knob["name"]: knob["default"] for knob in tune("params", target, "--json").json}
    assert exports[0] == exports[1]
    assert logs[0] == logs[1]
    assert len(set(logs[0])) == 331
    assert exports[0].keys() == defaults.keys()
    assert optuna.get_all_study_names("sqlite:///studies.db") == ["1", "2"]
    trials = optuna.load_study(study_name="1", storage="sqlite:///studies.db").trials[:-1]
    assert {trial.user_attrs["effort"] for trial in trials} == efforts
    assert trials[0].params.keys() == {"open_1", "open_2", "open_3", "combo"}


@pytest.mark.parametrize("sampler", METHODS)
def test_every_sampler_improves_a_poor_start_within_its_budget(tune, sampler):
    summary = tune("start", PIG, "--sampler", sampler, "--games", 2400, "--confirm-games", 1000, "--json").json
    assert summary["verdict"]["result"] == "better"
    assert 2300 <= summary["games"] <= 2400
    assert rows("select state, count(*) from trials group by state") == [("COMPLETE", summary["trials"])]
    assert summary["trials"] > 20


def test_only_extend_adds_budget_and_it_is_judged_more_strictly(tune):
    first = tune("start", PIG, *SHORT, "--json").json
    again = tune("start", PIG, "--games", 5000, "--json")
    assert again.json == first
    assert "Only --extend" in again.err
    extended = tune("start", PIG, "--extend", "--games", 240)
    assert "attempt 2" in extended.out
    summary = tune("status", "pig", "--json").json
    assert summary["games"] == 720
    assert summary["verdict"]["error_allowed"] == 0.00625
    assert rows("select count(*) from trials") == [(summary["trials"],)]


def test_no_seed_is_both_searched_and_judged_nor_judged_twice(tune):
    file = python_game('open("seeds", "a").write(f"{seed}\\n"); return [s["x"] + random.random() for s in seats]')
    judged = []
    for extra in ([], ["--extend"]):
        verdict = tune("start", file, "--games", 200, "--confirm-games", 20, "--jobs", 1, "--json", *extra).json[
            "verdict"
        ]
        assert verdict["games"] == 20
        judged += set(Path("seeds").read_text().split()[-20:])
    tune("status", "game", "--search-csv", "games.csv")
    searched = {game["seed"] for game in csv.DictReader(Path("games.csv").read_text().splitlines())}
    assert (len(searched), len(set(judged))) == (200, 20)
    assert searched.isdisjoint(judged)


def test_the_help_has_every_command_once_and_the_five_that_everyone_needs_first(tune):
    names = re.findall(r"(?m)^  ([a-z]+)  ", tune("--help").out)
    assert names[:5] == ["start", "status", "export", "compare", "dashboard"]
    assert len(set(names)) == len(names) == 21


def test_a_time_budget_and_efforts_and_a_pool(tune):
    rest = """
        [[effort]]
        name = "rough"
        set = { noise = 2.0 }
        [[effort]]
        name = "fine"
        set = { noise = 0.5 }
        [[opponent]]
        name = "bold"
        set = { x = 0.9 }
        held_out = true"""
    file = python_game('return [seat["x"] + seat["noise"] * random.random() for seat in seats]', rest=rest)
    summary = tune("start", file, "--time", "3s", "--confirm-games", 40, "--json").json
    assert summary["state"] == "finished"
    assert summary["verdict"]["effort"] == "fine"
    assert summary["verdict"]["opponents"][0]["name"] == "bold"
    assert optuna.get_all_study_names("sqlite:///studies.db") == ["game"]


def test_set_holds_and_range_narrows_and_a_bound_is_warned_of(tune):
    ran = tune(
        "start",
        PIG,
        "--games",
        4000,
        "--set",
        "chase=0.1",
        "--range",
        "hold_at=4:9",
        "--only",
        "*",
        "--set",
        "all_in=off",
    )
    assert tune("export", "pig").json == {"hold_at": 9, "chase": 0.1, "all_in": False, "all_in_from": 80}
    assert "rests on a bound, and the best value may lie beyond: hold_at = " in ran.out


def test_export_refuses_a_worse_result_without_force(tune):
    # What wins on the seeds that are searched loses on those that judge.
    tune("start", python_game('return [seat["x"] * (1 if seed < 2**30 else -1) for seat in seats]'), *SHORT)
    refused, forced = tune("export", "game", "-o", "best.json"), tune("export", "game", "--force")
    assert refused.status == 1
    assert not (Path("best.json").exists())
    assert "Verdict: worse" in forced.err
    assert forced.json["x"] > 0.2


def test_compare_and_the_sequential_test(tune):
    def compare(*options):
        return tune("compare", PIG, "default", "default", *options, "--json").json

    assert compare("--set", "hold_at=20", "--games", 600)["result"] == "better"
    gain, loss, same = (
        compare("--set", "hold_at=20", "--sprt"),
        compare("--set", "hold_at=3", "--sprt"),
        compare("--sprt"),
    )
    assert [(each["result"], each["sprt"]["accepted"]) for each in (gain, loss, same)] == [
        ("better", "H1"),
        ("worse", "H0"),
        ("inconclusive", "H0"),
    ]
    assert gain == compare("--set", "hold_at=20", "--sprt", "--jobs", 1)


def test_scan_finds_the_hill(tune):
    points = tune("scan", PIG, "hold_at", "--values", "2,8,20", "--json").json["points"]
    assert [point["result"] for point in points] == ["worse", "inconclusive", "better"]
    assert "Strength along hold_at" in Path("scan-hold_at.html").read_text()
    assert "|" in tune("scan", PIG, "all_in", "--games", 20).out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("start puzzle-evl", "Did you mean 'puzzle-eval'?"),
        ("start puzzle-eval --set algin=1", "Did you mean 'align'?"),
        ("start puzzle-eval --set align=nan", "align cannot be nan"),
        ("start puzzle-eval --range align=1:0", "must be below"),
        ("start puzzle-eval --range align_slack=1:9", "from 0 to 5"),
        ("start puzzle-eval --only zzz", "matches no knob"),
        ("start puzzle-eval --only prune_bad", "switch that is off"),
        ("start puzzle-eval --from junk", "junk is not valid JSON"),
        ("start puzzle-eval --storage junk", "junk is not a database"),
        ("start puzzle-eval --storage .", "cannot be a database"),
        ("start puzzle-eval --time 5parsecs", "--time"),
        ("start puzzle-eval --time 1m --games 99", "Give one of them"),
        ("start puzzle-eval --sampler tpee", "Did you mean 'tpe'?"),
        ("start puzzle-eval --effort dept2", "Did you mean 'depth2'?"),
        ("start puzzle-eval --against default@0", "weight"),
        ("start puzzle-eval --extend", "no study"),
        ("start puzzle-solo --against default", "one player"),
        ("start puzzle-eval --time 1h30", "1h30m"),
        ("start puzzle-eval --name=-x", "no '-' first"),
        ("play puzzle-solo --seat cmd:cat", "cannot seat 'cmd:cat'"),
        ("export nothing", "no study 'nothing'"),
        ("compare puzzle-solo default default --sprt", "solo"),
        ("bot puzzle --params missing.json", "missing.json"),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(tune, arguments, message):
    Path("junk").write_text("not what it should be")
    ran = tune(*arguments.split())
    assert ran.status == 2
    assert ran.out == ""
    assert message in ran.err
    assert [path.name for path in Path().iterdir()] == ["junk"]


@pytest.mark.parametrize("arguments", [["--help"], ["bot", "forest"], ["bot", "puzzle"]])
def test_help_and_warm_bots_import_nothing_slow(tune, arguments):
    assert arguments == ["--help"] or tune(*arguments, "--warm").status == 0
    script = f"import json, sys, tuning.cli.main as m; m.exit_status({arguments}); print(json.dumps([*sys.modules]))"
    modules = json.loads(
        subprocess.check_output([sys.executable, "-c", script], stdin=subprocess.DEVNULL).splitlines()[-1]
    )
    assert not {"numba", "optuna", "scipy", "sqlalchemy"} & set(modules)
