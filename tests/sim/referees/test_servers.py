import json
import shutil
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from sim.contract import FORFEIT, Player, Probes
from sim.registry import load_target
from tests.conftest import ROOT

SERVER = """import json, os, sys, time
for line in sys.stdin:
    game = json.loads(line)
    open("asked", "a").write(line)
    if game["seed"] == 2:
        {vice}
    print(json.dumps([game["seed"], os.getpid()]), flush=True)
"""


def server_file(vice="pass", rest=""):
    Path("server.py").write_text(SERVER.format(vice=vice))
    Path("tune.toml").write_text(
        '[params]\nx = { default = 0.5 }\nn = { default = 2 }\nstyle = { default = "a", choices = ["a", "b"] }\n'
        f'[match]\nserver = "{sys.executable} -S server.py"\ntimeout = "3s"\n{rest}'
    )
    return "tune.toml"


def played(file, seeds, effort="default"):
    with closing(load_target(file)) as target:
        plain = Player(target.schema.defaults())
        varied = Player(plain.values, probes=Probes(target.schema.knobs, np.array([[0.1, n, 1] for n in seeds])))
        return target.play([varied, plain], effort, np.array(seeds))


def test_one_process_plays_every_game_with_its_own_values():
    scores = played(server_file(rest='[[effort]]\nname = "e"\nset = { ms = 5 }'), [5, 6], "e").scores
    assert scores[:, 0].tolist() == [5, 6]
    assert len(set(scores[:, 1])) == 1
    seats = '[{"x":0.1,"n":6,"style":"b","ms":5},{"x":0.5,"n":2,"style":"a","ms":5}]'
    assert Path("asked").read_text().splitlines()[1] == f'{{"seed":6,"seats":{seats}}}'


@pytest.mark.parametrize(
    ("vice", "reason"),
    [
        ("continue", "timed out"),
        ("os.abort()", "signal 6"),
        ("print('[1, 2, 3]', flush=True); continue", "not a JSON list of 2"),
        ("print('[NaN, true]', flush=True); continue", "not a JSON list of 2"),
        ("os.write(1, b'[0, 0]\\n[0, 0]\\n')", "several lines"),
        ("print('x' * 3_000_000)", "1 MB"),
    ],
)
def test_a_fault_costs_that_game_and_restarts_the_server(vice, reason):
    outcomes = played(server_file(vice), [1, 2, 3])
    assert np.array_equal(outcomes.scores[:, 0], [1, np.nan, 3], equal_nan=True)
    assert outcomes.scores[0, 1] != outcomes.scores[2, 1]
    assert [(fault.row, reason in fault.reason) for fault in outcomes.faults] == [(1, True)]


def test_null_is_a_seat_that_failed():
    assert played(server_file("print('[1, null]', flush=True); continue"), [2]).scores.tolist() == [[1, FORFEIT]]


@pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
def test_the_example_is_tuned_alike_with_any_number_of_jobs(tune):
    shutil.copytree(ROOT / "examples/server", "auction")
    one, two = (tune("start", "auction", "--games", 2000, "--jobs", n, "--name", n, "--json").json for n in (1, 2))
    assert one["verdict"]["result"] == "better"
    assert json.dumps(one["params"]) == json.dumps(two["params"])
