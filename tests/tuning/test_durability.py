import gzip
import io
import json
import os
import resource
import signal
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import optuna
import pytest

import tuning
from benchmarks.kills import WAYS, stress
from benchmarks.running import free_port
from sim.process import clock, custody
from tests.conftest import wait_until
from tests.helpers import DATA, PIG, SHORT, python_game, restore, rows, shell_target, stored_trials, write
from tuning.search.method import SEARCH_VERSION

# A game that waits while the file `hold` exists, so that a test decides how long a study runs.
GATED = 'while os.path.exists("hold"): time.sleep(0.02)\n    return [seat["x"] + random.random() for seat in seats]'


@pytest.mark.parametrize(("sampler", "ways"), [("mirrored", WAYS), ("tpe", WAYS[:2]), ("cmaes", WAYS[:1])])
def test_however_a_study_ends_it_resumes_to_the_undisturbed_result(tmp_path, sampler, ways):
    (folder := tmp_path.resolve() / "study").mkdir()
    assert set(stress(folder, ways, 240, [f"--sampler={sampler}"])) == set(ways)


def test_a_half_done_study_of_format_1_carries_on_with_the_rest_of_its_budget(tune):
    restore("format-1-half-done.sql.gz")
    before = tune("status", "pig", "--json").json
    assert before["state"] == "stopped"
    assert 0 < before["games"] < 6000
    assert before["search_version"] == 1
    assert tune("report", "pig").status == 0
    ran = tune("start", PIG, "--json")
    assert "carries on from its present recommendation" in ran.err
    assert ran.json["games"] == 6000
    assert ran.json["verdict"]["result"] == "better"
    assert ran.json["search_version"] == SEARCH_VERSION
    assert rows("select max(version) from evaltune_format") == [(4,)]


def test_a_study_waits_for_a_locked_store_and_says_so(tune, spawn):
    Path("hold").touch()
    with open("said", "w") as said:
        process = spawn("start", python_game(GATED), *SHORT, stderr=said)
    wait_until(lambda: "running" in tune("status").out)
    with closing(sqlite3.connect("studies.db", timeout=60)) as neighbour:
        neighbour.execute("begin immediate")
        Path("hold").unlink()
        wait_until(lambda: "Waiting to write studies.db" in Path("said").read_text())
    assert process.wait() == 0
    assert tune("status", "game", "--json").json["state"] == "finished"


def test_a_pause_spends_no_time():
    moments = iter([0.0, 0.25, 500.0, 500.5])
    watch = clock.Clock(lambda: next(moments))
    assert [watch.now() for _ in range(3)] == [0.25, 0.25, 0.75]


def test_launchers_avoid_a_temporary_folder_that_runs_nothing(monkeypatch):
    real = os.statvfs
    monkeypatch.setattr(
        os, "statvfs", lambda path: SimpleNamespace(f_flag=os.ST_NOEXEC) if "/tmp" in path else real(path)
    )
    assert "/tmp" not in custody._scratch_parent()


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("postgres:/host/db", "'://' does not follow"),
        ("sqlite://studies.db", "three slashes"),
        ("postgresql://u:p@127.0.0.1:port/db", "port is not a number"),
        ("postgresql+asyncpg://127.0.0.1/db", "driver 'asyncpg'"),
        ("postgressql://127.0.0.1/db", "Did you mean 'postgresql'"),
    ],
)
def test_a_mistaken_url_is_told_what_is_wrong_with_it(tune, url, words):
    ran = tune("status", "--storage", url)
    assert ran.status == 2
    assert words in ran.err


def test_a_store_that_was_killed_before_optuna_made_its_index_still_works(tune):
    assert tune("start", PIG, *SHORT).status == 0
    rows("drop index ix_studies_study_name")
    assert tune("start", PIG, "--extend", "--games", 240).status == 0
    assert rows("select study_name from studies") == [("pig",)]


def test_a_running_study_is_refused_by_name_while_others_share_its_file(tune, spawn):
    Path("hold").touch()
    process = spawn("start", python_game(GATED), *SHORT)
    wait_until(lambda: "running" in tune("status").out)
    for command in (["start", "tune.toml"], ["delete", "game", "--yes"]):
        refused = spawn(*command)  # one that is let in would wait at the gate for ever
        wait_until(lambda refused=refused: refused.poll() is not None)
        assert refused.returncode == 2
        assert "'game' is already running" in refused.stderr.read()
    assert tune("start", PIG, *SHORT).status == 0
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130
    assert tune("status", "game", "--json").json["state"] == "stopped"
    Path("hold").unlink()
    assert tune("start", "tune.toml", "--json").json["games"] == 480


def test_detach_stop_resume_and_delete(tune, monkeypatch):
    Path("hold").touch()
    assert tune("start", python_game(GATED), *SHORT, "--detach", "--json").json["state"] == "running"
    assert tune("stop", "game").status == 0
    assert tune("status", "--json").json[0]["state"] == "stopped"
    Path("hold").unlink()
    tune("start", "tune.toml", "--detach")
    assert tune("status", "game", "--watch", "--json").json["state"] == "finished"
    monkeypatch.setattr("sys.stdin", io.StringIO("n\ny\n"))
    assert [tune("delete", "game").status for _ in range(2)] == [2, 0]
    tables = [name for (name,) in rows("select name from sqlite_master where type = 'table'")]
    assert {name for name in tables if rows(f"select * from {name}")} == {
        "alembic_version",
        "version_info",
        "evaltune_format",
    }


def test_a_changed_bot_or_schema_is_never_mixed_in(tune):
    found = tune("start", python_game(GATED), *SHORT, "--json").json
    assert "--seed: 0 -> 1" in tune("start", "tune.toml", "--seed", 1).err
    ran = tune(
        "start", python_game(GATED + " # edited", params="x = { default = 0.2, min = 0.0, max = 2.0 }"), "--extend"
    )
    assert ran.status == 2
    assert all(words in ran.err for words in ("code of the game", "the schema: x", "--name game-2 --from game"))
    assert tune("status", "game", "--json").json == found
    fresh = tune("start", "tune.toml", "--name", "game-2", "--from", "game", *SHORT, "--json").json
    assert fresh["knobs"][0]["start"] == found["params"]["x"]


def test_a_study_goes_on_once_its_folder_has_been_moved(tune, monkeypatch):
    Path("here").mkdir()
    monkeypatch.chdir("here")
    write(
        bot_sh="W=5 # tune: 0..9\necho $W",
        old_sh="W=4\necho $W",
        rival_sh="echo 3",
        referee_sh="for bot; do $bot; done",
    )
    write(
        tune_toml='name = "s"\n[match]\nreferee = "sh referee.sh {p1} {p2}"\n'
        '[bot]\nsource = "bot.sh"\ncommand = "sh bot.sh"'
    )
    start = ("start", ".", "--against", "old.sh", "--against", "cmd:sh rival.sh", "--games", 20, "--confirm-games", 12)
    assert tune(*start).status == 0
    monkeypatch.chdir(Path.cwd().rename(Path.cwd().with_name("there")))
    summary = tune(*start, "--extend", "--json").json
    assert (summary["games"], summary["faults"]) == (40, [])


def test_a_bot_on_path_that_was_installed_anew_is_not_mixed_in(tune, monkeypatch, tmp_path_factory):
    bot = tmp_path_factory.mktemp("bin") / "my-bot"
    monkeypatch.setenv("PATH", str(bot.parent), prepend=os.pathsep)
    bot.write_text("#!/bin/sh\necho $TUNE_AIM")
    bot.chmod(0o755)
    file = Path(shell_target("for bot; do $bot; done"), "tune.toml")
    file.write_text(file.read_text().replace("sh bot.sh", "my-bot"))
    assert tune("start", ".", "--games", 20, "--confirm-games", 12).status == 0
    bot.write_text("#!/bin/sh\necho $((9 - TUNE_AIM))")
    assert "a program that is found on PATH: changed" in tune("start", ".", "--extend").err


def test_a_store_from_a_newer_release_is_refused_untouched(tune):
    rows("create table evaltune_format as select 99 as version")
    before = Path("studies.db").read_bytes()
    for command in (["start", PIG], ["status"]):
        ran = tune(*command)
        assert ran.status == 2
        assert "newer evaltune" in ran.err
    assert Path("studies.db").read_bytes() == before


def test_a_store_of_format_1_opens_whole(tune):
    restore("format-1.sql.gz")
    summary = tune("status", "kept", "--json").json
    assert summary["state"] == "finished"
    assert summary["games"] == 240
    assert summary["trials"] == stored_trials()
    assert tune("export", "kept", "--force").json == summary["params"]
    assert tune("report", "kept").status == 0
    assert rows("select version from evaltune_format") == [(1,)]  # reading changes nothing
    tune("start", "puzzle-eval", "--from", "kept", "--effort", "depth1", "--games", 100, "--confirm-games", 4)
    assert rows("select max(version) from evaltune_format") == [(4,)]
    assert tune("status", "kept", "--json").json == summary


def test_a_read_only_store_stops_cleanly(tune):
    tune("start", PIG, *SHORT)
    Path("studies.db").chmod(0o444)
    ran = tune("start", PIG, "--extend")
    assert ran.status == 1
    assert "read-only" in ran.err
    assert tune("export", "pig").status == 0


def test_a_full_disk_stops_cleanly_and_the_study_resumes(tune, spawn):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (900_000, 900_000))

    process = spawn("start", PIG, "--games", 2400, preexec_fn=small_disk)
    message = process.communicate()[1]
    assert process.returncode == 1
    assert "disk may be full" in message
    assert "Traceback" not in message
    assert tune("start", PIG, "--json").json["trials"] == stored_trials() > 20


def test_a_signal_that_lands_in_a_finaliser_still_stops_the_command(spawn):
    script = (
        "import os, time, tuning.cli.main as cli\n"
        "class Dying:\n    def __del__(self): os.kill(os.getpid(), 15); time.sleep(60)\n"
        "cli.app = lambda *_, **__: (Dying() is None, [time.sleep(0.01) for _ in range(6000)])\ncli.main()"
    )
    command = spawn("-c", script, program=[sys.executable])
    assert command.wait() == 130
    assert command.stderr.read() == ""


def test_signals_that_wait_out_a_pause_stop_a_study_whose_game_hangs(spawn):
    study = spawn("start", shell_target("touch begun; sleep 600", match='timeout = "1h"'), "--jobs", 1)
    wait_until(Path("begun").exists)
    for number in (signal.SIGSTOP, signal.SIGINT, signal.SIGTERM, signal.SIGCONT):
        time.sleep(0.2)
        study.send_signal(number)
    assert study.wait(180) == 130


UNDOCUMENTED = ("commands", "cpu_seconds")


def has_all(new, old):
    if isinstance(old, dict):
        return all(has_all(new[key], value) for key, value in old.items() if key not in UNDOCUMENTED)
    if isinstance(old, list):
        return len(new) == len(old) and all(map(has_all, new, old))
    return new == pytest.approx(old) if isinstance(old, float) else new == old


def test_a_study_of_marked_source_in_format_3_exports_only_into_the_code_that_it_judged(tune):
    restore("format-3.sql.gz")
    rows("update evaltune_studies set settings = replace(settings, '/project', ?)", os.getcwd())
    Path("in").mkdir()
    for number in range(1, 25):
        Path("in", f"{number}.txt").write_text(f"{number}\n")
    Path("tune.toml").write_text('name = "marked"\n[match]\ninputs = "in"\n[bot]\nsource = "solver.py"\n')
    source = 'AIM = 5  # tune: 0..20\nprint("Score =", 1000 + 10 * AIM)\n'
    Path("solver.py").write_text(source.replace("+", "-"))
    assert "has changed since the verdict" in tune("export", "marked", "--into", "solver.py").err
    Path("solver.py").write_text(source)
    assert tune("start", ".", "--extend", "--games", 20).status == 0
    assert tune("export", "marked", "--into", "solver.py").status == 0


@pytest.mark.parametrize("format", [2, 3])
def test_a_store_of_a_released_format_opens_whole(tune, format):
    restore(f"format-{format}.sql.gz")
    printed_then = json.loads(gzip.decompress((DATA / f"format-{format}-status.json.gz").read_bytes()))
    assert "stopped" in [old["state"] for old in printed_then]
    for old in printed_then:
        assert has_all(tune("status", old["study"], "--json").json, old), old["study"]
        assert tune("export", old["study"], "--force").json == old["params"]
        assert tune("report", old["study"]).status == 0
    assert tune("export", "kept", "--minimal").status == 0
    assert tune("start", "puzzle-eval", "--name", "half", "--json").json["games"] == 6000
    assert tune("start", PIG, "--name", "kept", "--extend", "--games", 100).status == 0


@pytest.mark.parametrize("fixture", ["format-1.sql.gz", "format-2.sql.gz"])
def test_the_dashboard_shows_an_old_studys_result_as_its_best_trial(tune, monkeypatch, fixture):
    restore(fixture)
    before = stored_trials()
    own = len(tuning.load("kept").study.trials)
    assert stored_trials() == before
    monkeypatch.setattr("socketserver.BaseServer.serve_forever", lambda *_: None)
    tune("dashboard", "--port", free_port())
    added = stored_trials() - before
    tune("dashboard", "--port", free_port())
    assert stored_trials() == before + added > before
    best = optuna.load_study(study_name="kept", storage="sqlite:///studies.db").best_params
    assert best == tune("export", "kept", "--force").json
    assert len(optuna.load_study(study_name="kept@(earlier release)", storage="sqlite:///studies.db").trials) == own
