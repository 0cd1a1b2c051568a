"""Dask and PostgreSQL, each started on loopback by the tests themselves."""

import glob
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

from benchmarks.running import free_port, is_listening
from tests.conftest import ROOT, wait_until
from tests.helpers import MOCKS, PIG, SHORT, python_game, stored_trials, write
from tuning.playing.seeds import SeedStream

DASK = [sys.executable, "-P", "-m", "dask"]
PASSWORD = "s3cret-word"


@pytest.fixture
def scheduler(spawn):
    pytest.importorskip("distributed")
    port, quiet = free_port(), {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    common = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    spawn("scheduler", "--port", port, *common, program=DASK, **quiet)
    wait_until(lambda: is_listening(port))
    address = f"tcp://127.0.0.1:{port}"
    return address, lambda *flags, **options: spawn(
        "worker", address, *flags, "--nthreads", 1, "--no-nanny", *common, program=DASK, **quiet, **options
    )


def wait_for_worker(address, worker):
    from distributed import Client

    with Client(address) as client:
        client.wait_for_workers(1)


def test_a_league_on_a_cluster_gives_the_local_table(tune, scheduler):
    address, new_worker = scheduler
    wait_for_worker(address, new_worker())
    file = python_game('return [seat["x"] + random.random() for seat in seats]')
    league = ("league", file, "default", '{"x": 0.3}', '{"x": 0.9}', "--games", 200, "--json")
    assert tune(*league, "--scheduler", address).json == tune(*league, "--name", "here").json


def test_a_cluster_that_loses_a_worker_gives_the_local_export(tune, spawn, scheduler):
    address, new_worker = scheduler
    body = 'open(f"worker-{os.getppid()}", "a")\n    while os.path.exists("hold"): time.sleep(0.02)\n    '
    file = python_game(body + 'return [seat["x"] + random.random() for seat in seats]')
    Path("hold").touch()
    workers = [new_worker(), new_worker()]
    from distributed import Client

    with Client(address) as client:
        client.wait_for_workers(2)
    study = spawn("start", file, *SHORT, "--scheduler", address)
    wait_until(lambda: Path(f"worker-{workers[0].pid}").exists())
    workers[0].kill()  # in the middle of a game
    Path("hold").unlink()
    assert study.wait() == 0, study.stderr.read()
    tune("start", file, *SHORT, "--name", "local")
    assert tune("export", "game").json == tune("export", "local").json


@pytest.mark.parametrize("kind", ["chess", "server", "solver"])
def test_engines_servers_and_solvers_resume_on_a_cluster_to_the_local_result(tune, spawn, scheduler, kind):
    if kind == "chess":
        pytest.importorskip("chess")
    address, new_worker = scheduler
    wait_for_worker(address, new_worker())
    wait = "os.path.exists('hold') and (open('held', 'w'), time.sleep(600))"
    write(
        server_py="import json, os, random, sys, time\nfor line in sys.stdin:\n"
        f"    {wait}; random.seed(line)\n"
        "    print([seat['Pick'] + 9 * random.random() for seat in json.loads(line)['seats']], flush=True)",
        solve_sh='read n; [ -e hold -a "$TUNE_PICK" != 3 ] && touch held && sleep 600\n'
        'echo "Score = $((n + TUNE_PICK))"',
        engine_sh=f'while read -r line; do [ -e hold -a "$line" = ucinewgame ] && touch held && sleep 600\n'
        f'echo "$line"; done | {sys.executable} {MOCKS}/engine.py',
        **{f"n{number}_in": str(number) for number in range(1, 13)},
    )
    match = {
        "chess": 'game = "chess"\nmaxmoves = 9\n[bot]\ncommand = "sh engine.sh"',
        "server": f'server = "{sys.executable} server.py"',
        "solver": 'inputs = "*.in"\n[bot]\ncommand = "sh solve.sh"',
    }[kind]
    write(tune_toml=f'name = "s"\n[params]\nPick = {{ default = 3, min = 0, max = 9 }}\n[match]\n{match}')
    budget = "--games", 60, "--confirm-games", 20
    Path("hold").touch()
    study = spawn("start", ".", *budget)
    wait_until(Path("held").exists)
    study.kill()
    study.wait()
    Path("hold").unlink()
    there = tune("start", ".", "--scheduler", address, "--json").json
    here = tune("start", ".", *budget, "--name", "local", "--json").json
    assert there["params"] == here["params"]
    assert there["verdict"] == here["verdict"]
    assert there["faults"] == []


def test_no_workers_and_a_worker_with_other_code_are_reported(tune, scheduler, monkeypatch):
    address, new_worker = scheduler
    monkeypatch.setattr("tuning.playing.cluster.FIRST_WORKER_SECONDS", 0)
    ran = tune("start", PIG, *SHORT, "--scheduler", address)
    assert ran.status == 1
    assert "no workers" in ran.err
    for package in ("params", "sim", "tuning"):
        shutil.copytree(ROOT / package, Path("other", package))
    Path("other/sim/extra.py").write_text("CHANGED = True")
    wait_for_worker(address, new_worker(env=os.environ | {"PYTHONPATH": str(Path("other").resolve())}))
    ran = tune("start", PIG, "--scheduler", address)
    assert ran.status == 1
    assert "other evaltune code" in ran.err
    assert stored_trials() == 0
    new_worker()
    monkeypatch.setattr("tuning.playing.cluster.FIRST_WORKER_SECONDS", 180)
    ran = tune("start", PIG, "--scheduler", address)
    assert ran.status == 0
    assert "is left out" in ran.err


def test_a_worker_that_was_left_out_plays_once_it_is_restarted_with_the_right_code(spawn, scheduler):
    address, new_worker = scheduler
    for package in ("params", "sim", "tuning"):
        shutil.copytree(ROOT / package, Path("other", package))
    Path("other/sim/extra.py").write_text("CHANGED = True")
    same_port = "--worker-port", free_port()
    stale = new_worker(*same_port, env=os.environ | {"PYTHONPATH": str(Path("other").resolve())})
    wait_for_worker(address, new_worker())
    file = python_game('open(f"worker-{os.getppid()}", "a"); time.sleep(0.02); return [0, 1]')
    study = spawn("start", file, "--time", "1h", "--scheduler", address)
    assert any("is left out" in line for line in study.stderr)
    stale.kill()
    stale.wait()
    restarted = new_worker(*same_port)
    wait_until(Path(f"worker-{restarted.pid}").exists)


def test_workers_play_the_files_as_they_are_when_each_command_begins(tune, scheduler):
    address, new_worker = scheduler
    wait_for_worker(address, new_worker())
    file = python_game('import rules; return [rules.SLOPE * seat["x"] + random.random() for seat in seats]')
    for slope, result in ((1, "better"), (-1, "worse")):
        Path("rules.py").write_text(f"SLOPE = {slope}")
        assert (
            tune("compare", file, '{"x": 0.9}', "default", "--games", 60, "--scheduler", address, "--json").json[
                "result"
            ]
            == result
        )


def test_a_paused_workers_games_go_to_another(spawn, scheduler):
    from distributed import Client, Status

    address, new_worker = scheduler
    first = new_worker()
    wait_for_worker(address, first)
    body = f'while os.getppid() == {first.pid}: open("held", "w"); time.sleep(0.1)\n    return [0, 1]'
    run = spawn("compare", python_game(body), "default", "default", "--games", 20, "--scheduler", address)
    wait_until(Path("held").exists)

    def pause(dask_worker):
        dask_worker.memory_manager.memory_pause_fraction = False  # or it would find that it has memory, and go on
        dask_worker.status = Status.paused

    with Client(address) as client:
        client.run(pause)
    new_worker()
    wait_until(lambda: run.poll() is not None)
    assert run.returncode == 0
    assert "killed" not in run.stderr.read()


def test_a_silent_scheduler_does_not_make_a_study_deaf(spawn, scheduler):
    address, new_worker = scheduler
    wait_for_worker(address, new_worker())
    study = spawn("start", python_game('open("begun", "w"); return [0, 1]'), "--time", "1h", "--scheduler", address)
    wait_until(Path("begun").exists)
    (server,) = (each for each in psutil.Process().children() if "scheduler" in each.cmdline())
    server.suspend()
    study.terminate()
    wait_until(lambda: study.poll() is not None)
    assert "Interrupted" in study.stderr.read()


def test_a_game_that_kills_workers_is_a_fault(tune, spawn, scheduler):
    address, new_worker = scheduler
    deadly = int(SeedStream("compare", 0).take(1)[0])
    file = python_game(
        f"seed != {deadly} or (os.kill(os.getppid(), 9), time.sleep(9))\n    return [0, 1]", match="symmetric = true"
    )
    wait_for_worker(address, worker := new_worker())
    run = spawn("compare", file, "default", "default", "--games", 6, "--scheduler", address)
    while wait_until(lambda worker=worker: run.poll() is not None or worker.poll() is not None) and run.poll() is None:
        worker = new_worker()
    assert run.returncode == 0
    assert "killed 3 Dask workers" in run.stderr.read()


@pytest.fixture
def postgres():
    pytest.importorskip("psycopg")
    initdb = next(iter(sorted(glob.glob("/usr/lib/postgresql/*/bin/initdb"))), shutil.which("initdb"))
    if not initdb:
        pytest.skip("no PostgreSQL server is installed (on Debian: apt install postgresql)")
    user = "nobody" if os.geteuid() == 0 else None  # the server refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)
        port, control = free_port(), [str(Path(initdb).with_name("pg_ctl")), "-D", "data", "-w"]

        def run(*command):
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        run(
            initdb,
            "-D",
            "data",
            "-U",
            "tuner",
            "--pwfile",
            "password",
            "-A",
            "scram-sha-256",
            "-E",
            "UTF8",
            "--no-sync",
        )
        run(*control, "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k '' -F", "start")
        yield f"postgresql://tuner:{PASSWORD}@127.0.0.1:{port}/postgres"
        run(*control, "-m", "immediate", "stop")


def test_postgresql_gives_the_same_study_and_never_shows_its_password(tune, postgres):
    runs = [
        tune(*command, "--storage", postgres)
        for command in (["start", PIG, *SHORT], ["export", "pig"], ["report", "pig"])
    ]
    tune("start", PIG, *SHORT)
    assert runs[1].json == tune("export", "pig").json
    runs += [
        tune("status", "pgi", "--storage", postgres),
        tune("status", "--storage", postgres.replace("tuner", "other")),
    ]
    runs.append(tune("delete", "pig", "--yes", "--storage", postgres))
    assert [ran.status for ran in runs] == [0, 0, 0, 2, 1, 0]
    assert PASSWORD not in "".join(ran.out + ran.err for ran in runs) + Path("pig.html").read_text()
    assert tune("status", "--json", "--storage", postgres).json == []


def sql(url, *statements):
    import psycopg

    with psycopg.connect(url, autocommit=True) as connection:
        for statement in statements:
            connection.execute(statement)


def test_a_study_outlives_dropped_connections_with_the_same_result(tune, spawn, postgres):
    body = 'while os.path.exists("hold"): open("held", "w"); time.sleep(0.02)\n    '
    file = python_game(body + 'return [seat["x"] + random.random() for seat in seats]')
    Path("hold").touch()
    study = spawn("start", file, *SHORT, "--storage", postgres)
    wait_until(Path("held").exists)
    drop = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = user AND pid <> pg_backend_pid()"
    sql(postgres, drop)
    Path("hold").unlink()
    while study.poll() is None and not tune("status", "game", "--json", "--storage", postgres).json["games"]:
        sql(postgres, drop)
    assert study.wait() == 0, study.stderr.read()
    tune("start", file, *SHORT)
    assert tune("export", "game", "--storage", postgres).json == tune("export", "game").json


def test_a_database_of_another_encoding_works_and_a_missing_privilege_is_named(tune, postgres):
    plain = "CREATE DATABASE plain ENCODING 'SQL_ASCII' LOCALE 'C' TEMPLATE template0"
    sql(postgres, plain, f"CREATE ROLE guest LOGIN PASSWORD '{PASSWORD}'", "REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    assert tune("start", PIG, *SHORT, "--storage", postgres.removesuffix("postgres") + "plain").status == 0
    ran = tune("start", PIG, *SHORT, "--storage", postgres.replace("tuner", "guest"))
    assert ran.status == 1
    assert "GRANT" in ran.err
