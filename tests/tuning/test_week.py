"""Many studies of one bot: the queue, the choice among them, and starting one from another."""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path

import optuna
import psutil
import pytest

import tuning
from tests.conftest import wait_until
from tests.helpers import elo_game, python_game, rows, write

SMALL = "--games", 200, "--confirm-games", 100, "--jobs", 1
TWO_KNOBS = "x = { default = 0.5, min = 0.0, max = 1.0 }\ny = { default = 0.5, min = 0.0, max = 1.0 }"
HELD_UP = """while os.path.exists("hold"): open("held", "w"); time.sleep(0.02)
    return [seat["x"] + seat["y"] + random.random() for seat in seats]"""


def states():
    return {study.name: study.state for study in tuning.studies()}


@pytest.fixture
def held_up():
    """A game that waits while the file `hold` is there."""
    Path("hold").touch()
    yield python_game(HELD_UP, TWO_KNOBS)
    Path("hold").unlink(missing_ok=True)


def test_queued_studies_run_in_turn_each_from_the_result_before_it(tune, held_up):
    tune("start", held_up, *SMALL, "--queue", "--name", "first", "--only", "x")
    tune("start", held_up, *SMALL, "--queue", "--name", "second", "--only", "y", "--from", "first")
    for name in ("stopped", "deleted"):
        tune("start", held_up, *SMALL, "--queue", "--name", name)
    wait_until(Path("held").exists)
    assert states() == {"first": "running", "second": "queued", "stopped": "queued", "deleted": "queued"}
    assert tune("stop", "stopped").status == tune("delete", "deleted", "--yes").status == 0
    Path("hold").unlink()
    assert tune("queue", "--wait").status == 0
    assert states() == {"first": "finished", "second": "finished", "stopped": "stopped"}
    first, second = tuning.load("first").params, tuning.load("second").params
    assert second["x"] == first["x"] > 0.5 == first["y"] < second["y"]


def test_the_queue_outlives_a_failure_and_a_restart_and_starts_nothing_from_a_study_with_no_verdict(tune, held_up):
    Path("broken").mkdir()
    for name in ("tune.toml", "game.py"):
        Path("broken", name).write_text(Path(name).read_text())
    tune("start", held_up, *SMALL, "--queue", "--name", "cut")
    tune("start", "broken", *SMALL, "--queue", "--name", "broken-one")
    tune("start", held_up, *SMALL, "--queue", "--name", "orphan", "--from", "broken-one")
    tune("start", held_up, *SMALL, "--queue", "--name", "last")
    Path("broken/game.py").write_text("not Python")
    wait_until(Path("held").exists)
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if process.cwd() == os.getcwd() and {"queue", "start"} & set(process.cmdline()):
                process.kill()
    wait_until(lambda: states()["cut"] == "queued")
    Path("hold").unlink()
    assert "tune queue" in tune("status").err
    assert "that was queued with cut, broken-one, orphan, last is gone" in tune("queue", "--wait").err
    assert states() == {"cut": "finished", "broken-one": "failed", "orphan": "failed", "last": "finished"}
    assert "'broken-one' ended with no verdict" in Path("orphan.log").read_text()


def test_each_queued_study_runs_in_its_own_environment_which_is_not_stored(tune, held_up, monkeypatch):
    python_game('open("seen", "a").write(os.environ["WHICH"] + " ")\n    ' + HELD_UP, TWO_KNOBS)
    for name in ("first", "second"):
        monkeypatch.setenv("WHICH", f"{name}-S3cret")
        assert "is gone" not in tune("start", held_up, *SMALL, "--queue", "--name", name).err
    monkeypatch.setenv("WHICH", "neither")
    Path("seen").write_text("")
    Path("hold").unlink()
    assert tune("queue", "--wait").status == 0
    assert list(dict.fromkeys(Path("seen").read_text().split())) == ["first-S3cret", "second-S3cret"]
    assert not any(b"S3cret" in path.read_bytes() for path in Path().glob("studies.db*"))


def test_the_queue_goes_on_when_its_running_study_is_stopped(tune, held_up):
    tune("start", held_up, "--time", "1h", "--jobs", 1, "--queue", "--name", "endless")
    wait_until(Path("held").exists)
    tune("start", held_up, *SMALL, "--queue", "--name", "next")
    Path("hold").unlink()
    assert tune("stop", "endless").status == 0
    wait_until(lambda: states() == {"endless": "stopped", "next": "finished"})


def test_from_a_running_study_waits_for_its_verdict(tune, spawn, held_up):
    spawn("start", held_up, *SMALL, "--name", "first", "--only", "x")
    wait_until(Path("held").exists)
    second = spawn("start", held_up, *SMALL, "--name", "second", "--only", "y", "--from", "first")
    assert "Waiting for the verdict" in second.stderr.readline()
    Path("hold").unlink()
    assert second.wait() == 0
    assert tuning.load("second").params["x"] == tuning.load("first").params["x"] > 0.5


@pytest.fixture
def a_gain_on_a_poor_start(tune):
    file = elo_game("600 * k['x'] + 1500 * k['y']", TWO_KNOBS)
    write(poor_json='{"x": 0.5, "y": 0.0}')
    tune("start", file, "--games", 600, "--confirm-games", 300, "--name", "gain", "--from", "poor.json", "--only", "x")
    return file


def test_status_says_what_a_study_beat_and_that_it_is_below_the_defaults(tune, a_gain_on_a_poor_start):
    study = tune("status", "gain", "--json").json
    assert (study["verdict"]["result"], study["against_default"]["result"]) == ("better", "worse")
    heading, row = tune("status").out.splitlines()
    assert row[heading.index("against the defaults") :].startswith("worse")
    assert row[heading.index("from") :].startswith("poor.json")
    assert "better" in row
    assert row.endswith("against poor.json")


def test_values_below_the_defaults_are_neither_exported_nor_advised(tune, a_gain_on_a_poor_start):
    (name,) = [each.name for each in tuning.studies() if each.summary.against_default]
    assert "played worse than the defaults" in tune("export", name, "-o", "best.json").err
    assert not any("export" in line for line in tuning.load(name).next_steps)
    page = tuning.report(name).read_text()
    assert ("not to be used" in page, "tune export" in page) == (True, False)


def test_compare_finds_the_target_of_its_studies(tune, a_gain_on_a_poor_start):
    short = tune("compare", "gain", "default", "--games", 100, "--json").json
    assert short == tune("compare", a_gain_on_a_poor_start, "gain", "default", "--games", 100, "--json").json
    assert short["result"] == "worse"


def test_a_renamed_study_keeps_its_trials_and_its_children(tune, a_gain_on_a_poor_start):
    tune("start", a_gain_on_a_poor_start, *SMALL, "--name", "child", "--from", "gain")
    before = tuning.load("gain")
    trials = len(before.study.trials)
    assert tune("rename", "gain", "child").status == 2
    assert tune("rename", "gain", "monday").status == 0
    after = tuning.load("monday")
    assert (after.params, after.verdict, len(after.study.trials)) == (before.params, before.verdict, trials)
    assert tuning.load("child").summary.baseline == "monday"
    assert set(optuna.get_all_study_names("sqlite:///studies.db")) == {"monday", "child"}
    assert tune("start", a_gain_on_a_poor_start, "--name", "monday", "--extend", *SMALL).status == 0


def test_a_start_outside_its_range_moves_to_the_nearest_end_and_a_program_does_not_hide_a_study(
    tune, a_gain_on_a_poor_start
):
    Path("gain").write_bytes(b"\x7fELF\xff\xfe")
    ran = tune("start", a_gain_on_a_poor_start, *SMALL, "--name", "next", "--from", "gain", "--range", "y=0.6:0.8")
    assert ran.status == 0
    assert "so it starts at 0.6" in ran.err
    assert "gain with y=0.6" in ran.out


def test_a_built_in_range_widens_as_far_as_the_bot_can_play(tune):
    start = "start", "puzzle-eval", "--effort", "depth1", "--confirm-effort", "depth1", *SMALL
    assert tune(*start, "--only", "height", "--range", "height=-500:500").status == 0
    ran = tune(*start, "--name", "other", "--range", "strike_space_cells=0:100")
    assert ran.status == 2
    assert "from 0 to 72" in ran.err


def test_the_schema_suggests_whole_sets_for_an_objective_of_ones_own():
    knobs = tuning.params("puzzle-eval")
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    for _ in range(20):
        trial = study.ask()
        values = knobs.suggest(trial)
        assert knobs.schema.completed(json.loads(json.dumps(values))) == values
        assert ("strike_fatal_per_cell" in trial.params) == values["strike_fatal"]
        assert trial.distributions.items() <= knobs.distributions.items()
        assert values["search_depth"] == knobs.defaults()["search_depth"]


@pytest.mark.parametrize(("version", "fix"), [("v3.0.0.d", "optuna storage upgrade"), ("v99.0.0.a", "pip install")])
def test_a_store_of_another_optuna_is_refused_untouched(tune, version, fix):
    optuna.create_study(storage="sqlite:///studies.db", study_name="mine")
    rows("update alembic_version set version_num = ?", version)
    before = Path("studies.db").read_bytes()
    ran = tune("start", python_game("return [0, 1]"), *SMALL)
    assert ran.status == 2
    assert fix in ran.err
    assert Path("studies.db").read_bytes() == before


def test_a_kernel_whose_cache_was_cut_short_is_compiled_again(spawn):
    write(tiny_py="from sim.machine.jit import kernel\n@kernel\ndef twice(x):\n    return 2 * x\nprint(twice(21))")
    options = {"program": [sys.executable], "env": os.environ | {"TUNE_CACHE": "cache"}}
    assert spawn("-c", "import tiny", **options).communicate()[0] == "42\n"
    for pattern in ("*.nbi", "*.nbc"):
        (cached,) = Path("cache").rglob(pattern)
        cached.write_bytes(b"")
        assert spawn("-c", "import tiny", **options).communicate()[0] == "42\n"
        assert cached.stat().st_size
