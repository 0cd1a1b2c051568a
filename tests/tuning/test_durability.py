import gzip
import io
import resource
import signal
import sqlite3
from pathlib import Path

import pytest

from benchmarks.kills import stress
from tests.conftest import wait_until
from tests.helpers import DATA, PIG, SHORT, python_game, rows, stored_trials

# A game that waits while the file `hold` exists, so that a test decides how long a study runs.
GATED = 'while os.path.exists("hold"): time.sleep(0.02)\n    return [seat["x"] + random.random() for seat in seats]'


@pytest.mark.parametrize(("sampler", "kills"), [("mirrored", 5), ("tpe", 2), ("cmaes", 2)])
def test_a_killed_study_ends_as_an_undisturbed_one(tmp_path, sampler, kills):
    landed, calm, rough = stress(
        tmp_path, [PIG, "--games", "1200", "--confirm-games", "600", "--sampler", sampler], kills
    )
    assert landed
    assert calm["trials"]
    assert rough == calm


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
        refused = tune(*command)
        assert (refused.status, "'game' is already running" in refused.err) == (2, True)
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
    assert all(words in ran.err for words in ("files of the bot", "the schema: x", "--name game-2 --from game"))
    assert tune("status", "game", "--json").json == found
    fresh = tune("start", "tune.toml", "--name", "game-2", "--from", "game", *SHORT, "--json").json
    assert fresh["knobs"][0]["start"] == found["params"]["x"]


def test_a_store_from_a_newer_release_is_refused_untouched(tune):
    rows("create table evaltune_format as select 2 as version")
    before = Path("studies.db").read_bytes()
    for command in (["start", PIG], ["status"]):
        ran = tune(*command)
        assert (ran.status, "newer evaltune" in ran.err) == (2, True)
    assert Path("studies.db").read_bytes() == before


def test_a_store_of_format_1_opens_whole(tune):
    connection = sqlite3.connect("studies.db")
    connection.executescript(gzip.decompress((DATA / "format-1.sql.gz").read_bytes()).decode())
    connection.close()
    summary = tune("status", "kept", "--json").json
    assert (summary["state"], summary["games"], summary["trials"]) == ("finished", 240, stored_trials())
    assert tune("export", "kept", "--force").json == summary["params"]
    assert tune("report", "kept").status == 0


def test_a_read_only_store_stops_cleanly(tune):
    tune("start", PIG, *SHORT)
    Path("studies.db").chmod(0o444)
    ran = tune("start", PIG, "--extend")
    assert (ran.status, "read-only" in ran.err) == (1, True)
    assert tune("export", "pig").status == 0


def test_a_full_disk_stops_cleanly_and_the_study_resumes(tune, spawn):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (900_000, 900_000))

    process = spawn("start", PIG, "--games", 2400, preexec_fn=small_disk)
    message = process.communicate()[1]
    assert process.returncode == 1
    assert "disk may be full" in message
    assert "Traceback" not in message
    assert tune("start", PIG, "--json").json["trials"] == stored_trials() == 200
