"""Bots as people write them play at the first try, or are told why not. A second build is quick, and the same."""

import shutil
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from sim.build.workspace import opening_of
from sim.contract import Player
from sim.custom.loading import MatchOptions
from sim.process.launch import with_cause
from sim.registry import load_target
from tests.helpers import write

BOTH = ("--seat", "default", "--seat", "default")
SOLO = MatchOptions(referee="env {p1}", players=1)


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


@needs("node")
def test_javascript_gets_codingames_readline_and_print(tune):
    loop = "for (var t = 0; ; t++) { for (var i = 0; i < 34; i++) last = readline(); printErr(last); print(t % n, 1); }"
    write(bot_js=f"var n = 6; // tune\n{loop}")
    ran = tune("play", "bot.js", "--game", "puzzle", "--seat", "default", "--seat", '{"n": 1}', "--log", "log")
    assert ran.out.split() == ["1", "0"]
    assert "player 1 ! ......\n" in Path("log").read_text()


@needs("g++")
def test_a_crash_of_a_function_that_returns_nothing_has_the_compilers_warning(tune):
    write(bot_cpp="int n = 1; // tune\nint f() { __builtin_trap(); n++; }\nint g() { n++; }\nint main() { f(); }")
    ran = tune("play", "bot.cpp", "--game", "puzzle", *BOTH)
    assert "bot.cpp:3" in ran.err
    assert "no return statement" in ran.err


@pytest.mark.parametrize(
    ("cause", "frame"),
    [
        ("TypeError: Cannot read properties of undefined", "    at Module._compile (node:internal/modules:1)"),
        ('Exception in thread "main" java.lang.StackOverflowError', "\tat Bot.f(ErrorProne.java:3)"),
        ("panic: runtime error: index out of range [3]", "main.f(...)\n\t/bot.go:5"),
    ],
)
def test_a_long_stack_does_not_hide_the_cause_of_a_crash(tune, cause, frame):
    stderr = "\n".join(["thinking", cause, *[frame] * 500])
    write(bot_py=f"import sys\nsys.exit({stderr!r})")
    assert cause in tune("compare", "bot.py", "default", "default", "--game", "puzzle", "--games", 2).err


def test_stderr_that_ends_with_its_cause_is_left_as_it_is():
    assert with_cause("ValueError: caught\n" + "x\n" * 50 + "KeyError: 3", 13) == "x\nKeyError: 3"


def test_a_command_says_that_it_is_building(tune, monkeypatch):
    monkeypatch.setattr("tuning.display.progress.QUIET_SECONDS", -1)
    bot = '[bot]\nsource = "a.sh"\nbuild = "cp a.sh b.sh"\ncommand = "sh b.sh"'
    write(a_sh="N=1 # tune\necho $N", tune_toml=f'[match]\nplayers = 1\nreferee = "env {{p1}}"\n{bot}')
    assert "Building the bot (build 1)... 0:0" in tune("play", ".", "--seat", "default").err


RUST = """mod w;
use w::FEAR;
struct Bot;
impl Bot { const PACE: f64 = 1.5; } // tune
const TABLE: [i32; 3] = [1, -2, 3]; // tune
static DERIVED: &[i32] = &[2 * FEAR, w::FEAR + TABLE[1]];
const SIZE: usize = 4; // tune
fn main() {
    let weights = vec![5u8, 7]; // tune
    let eager = true; // tune
    let sum: i32 = TABLE.iter().chain(DERIVED).sum();
    let row = [1; SIZE];
    print!("{}", sum as f64 * Bot::PACE + weights[1] as f64 * 1e3 + (eager as usize + row.len()) as f64 * 1e5);
}
"""


@needs("rustc")
def test_rusts_short_cut_reads_all_but_a_size_and_plays_as_the_plain_build_does():
    write(bot_rs=RUST, w_rs="pub const FEAR: i32 = 10; // tune")
    values = {"pace": -0.25, "table_1": 40, "fear": -7, "size": 2, "weights_1": 200, "eager": False}
    with closing(load_target("bot.rs", SOLO)) as target:
        target.builds.prepare_search([target.schema[name] for name in values], target.schema.defaults(), "default")
        assert target.builds.free_knobs() == values.keys() - {"size"}
        players = [Player(target.schema.completed(values), searching=searching) for searching in (True, False)]
        scores = [target.play([player], "default", np.array([1])).scores[0, 0] for player in players]
    assert scores == [400_000 - (44 - 14 + 33) / 4] * 2


@pytest.mark.parametrize(
    ("code", "opening"),
    [
        (
            b'// a\n#pragma GCC optimize("O3")\n#include <map>\n#define int long\nint a;',
            b'\n#pragma GCC optimize("O3")\n#include <map>\n',
        ),
        (b'#include <map>\n#include "own.h"\n#include <set>\n', b"#include <map>\n"),
        (b"#if LOCAL\n#include <map>\n#endif\n", b""),
        (b"#define A \\\n1\n#include <map>\n", b""),
    ],
)
def test_only_the_standard_headers_that_a_source_begins_with_are_precompiled(code, opening):
    assert opening_of(code) == opening


@needs("g++")
def test_a_search_builds_with_precompiled_headers_and_a_verdict_does_not(tmp_path, monkeypatch):
    Path("tools").mkdir()
    Path("tools/g++").write_text(f'#!/bin/sh\necho "$@" >> {tmp_path}/builds\nexec {shutil.which("g++")} "$@"\n')
    Path("tools/g++").chmod(0o755)
    Path("bot").mkdir()
    Path("bot/a.cpp").write_text('#include <cstdio>\n#define N 3 // tune\nint main() { printf("%d", N); }')
    monkeypatch.setenv("PATH", str(tmp_path / "tools"), prepend=":")
    with closing(load_target("bot/a.cpp", SOLO)) as target:
        for value, searching in ((4, True), (5, True), (6, False)):
            assert target.play([Player({"n": value}, searching=searching)], "default", np.array([1])).scores == value
    builds = Path("builds").read_text().splitlines()
    assert ["-include" in line for line in builds if "c++-header" not in line] == [False, True, True, False]
    assert len(builds) == 5
