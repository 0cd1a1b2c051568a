import json
import shutil
import subprocess
from pathlib import Path

import pytest

from params.marks.source import MarkedSource
from sim.registry import load_target
from tests.conftest import ROOT

GOOD = """
[params]
depth = { default = 3, min = 1, max = 6, help = "café" }
[match]
game = "puzzle"
[bot]
command = "sh"
"""


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("command", "comand", "no key 'bot.comand'. Did you mean 'command'?"),
        ("default", "defualt", "'params.depth.defualt'. Did you mean 'default'?"),
        ("[match]", "[macth]", "Did you mean 'match'?"),
        ("default = 3", "default = 9", "depth cannot be 9"),
        ("default = 3", "default = nan", "params.depth.default cannot be nan"),
        ("min = 1", "min = 0, log = true", "depth: a log scale cannot reach zero"),
        ("min = 1", "min = 1.5", "write its default with a point"),
        ("[match]", "DEPTH = { default = true }\n[match]", "depth and DEPTH would both be the variable TUNE_DEPTH"),
        ("[match]", "speed = 3\n[match]", "params.speed must be a table"),
        ('"sh"', '"./nowhere"', "bot.command: there is no program './nowhere'"),
        ('"sh"', '"sh"\nbuild = "sh -c \'echo oops; exit 3\'"', "bot.build: the build failed with status 3"),
        ('"sh"', '"sh && ls"', "needs a shell"),
        ('game = "puzzle"', 'referee = "sh {p1}"', "match.referee must name each of"),
        ('game = "puzzle"', 'game = "puzle"', "Did you mean 'puzzle'?"),
        ('game = "puzzle"', 'game = "puzzle"\nplayers = 9', "match.players cannot be 9"),
        ('game = "puzzle"', 'game = "puzzle"\ntimeout = "soon"', "match.timeout"),
        ('game = "puzzle"', 'python = "none.py:play"', "match.python: there is no file"),
        ('"sh"', "\u201csh\u201d", "curly quote"),
    ],
)
def test_a_mistake_names_the_file_and_key_before_any_study_is_made(tune, old, new, message):
    Path("tune.toml").write_text(GOOD.replace(old, new), encoding="utf-8")
    ran = tune("start", "tune.toml")
    assert ran.status == 2
    assert ran.err.startswith("Error: tune.toml")
    assert message in ran.err
    assert not Path("studies.db").exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_is_the_same_target(encoding):
    Path("clean.toml").write_text(GOOD, encoding="utf-8")
    Path("windows.toml").write_bytes(GOOD.replace("\n", " \r\n").encode(encoding))
    clean, windows = load_target("clean.toml"), load_target("windows.toml")
    assert clean.schema == windows.schema
    assert clean.identity.fingerprint({}) == windows.identity.fingerprint({})


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("values.json", '{"a": 4, "b": -0.5}', "a = { default = 4, min = 0, max = 8 }"),
        ("fishtest.txt", "a,10,0,20,1,0.002\n", "a = { default = 10, min = 0, max = 20, step = 1 }"),
        ("sheet.csv", '"a";10;0;20;1;0.002\n;;;;;\n', "a = { default = 10, min = 0, max = 20, step = 1 }"),
        ("openbench.txt", "a, float, 1, 0, 2, 0.1, 0.002\n", "a = { default = 1.0, min = 0.0, max = 2.0, step = 0.1 }"),
        ("psyleague.cfg", 'cmd_play_game = "python play.py %P1% %P2% %P3%"', "players = 3"),
        (
            "arena.toml",
            '[[workers]]\ncmd_play_match = "sh play {SEED} {PLAYERS}"',
            'referee = "sh play {SEED} {PLAYERS}"',
        ),
    ],
)
def test_init_writes_a_file_that_loads(tune, name, content, expected):
    Path(name).write_text(content)
    assert tune("init", "--from", name).status == 0
    assert expected in Path("tune.toml").read_text()
    assert tune("params", "tune.toml").status == 0
    assert tune("init").status == 2


@pytest.mark.skipif(not shutil.which("g++"), reason="g++ is not installed")
def test_the_cpp_example_from_poor_values_to_a_tuned_submission(tune):
    shutil.copytree(ROOT / "examples/cpp", "my bot")
    assert tune("init", "--from", "my bot/bot.cpp").status == 0
    assert tune("params", "tune.toml", "--json").json == tune("params", "my bot/bot.cpp", "--json").json
    summary = tune("start", "my bot/tune.toml", "--games", 480, "--confirm-games", 60, "--json").json
    assert summary["verdict"]["result"] == "better"
    start = {knob["name"]: knob["default"] for knob in tune("params", "my bot", "--json").json}
    Path("start.json").write_text(json.dumps(start))
    assert "+ double linkValue" in tune("export", "cpp-bot", "--into", "my bot/bot.cpp").out
    assert {mark.name: mark.value for mark in MarkedSource(Path("my bot/bot.cpp")).marks} == summary["params"]
    subprocess.run(["g++", "-std=c++17", "my bot/bot.cpp", "-o", "submission"], check=True)
    match = tune("compare", "my bot", "cmd:./submission", "start.json", "--games", 60, "--json").json
    assert match["result"] == "better"
