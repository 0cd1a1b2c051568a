import shutil
import tomllib
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from sim.contract import Player
from sim.referees.solver import read_inputs
from sim.registry import load_target
from tests.conftest import ROOT
from tests.helpers import write

# An input has a size and the best x. The cost is size * (100 + (x - best)^2).
COST = 'read size best; echo "Score = $((size * (100 + (TUNE_X - best) * (TUNE_X - best))))"'
SCORED = 'scorer = "sh score.sh {input} {output}"'


def solver_file(solver=COST, match="", scorer="", inputs=40):
    Path("in put").mkdir(exist_ok=True)
    for number in range(inputs):
        size, best = (1000 + number, 9) if number % 10 == 0 else (1 + number, 3)
        Path(f"in put/{number:02}.txt").write_text(f"{size} {best}\n")
    write(
        solve_sh=solver,
        score_sh=scorer,
        tune_toml='name = "s"\n[params]\nx = { default = 6, min = 0, max = 10 }\n'
        f'[match]\nplayers = 1\ninputs = "in put/*.txt"\n{match}\n[bot]\ncommand = "sh solve.sh"',
    )
    return "."


@pytest.mark.parametrize(
    ("solver", "match", "scorer", "score"),
    [
        ("echo 3; echo 'Score = 12345' >&2; seq 9000 >&2", "", "", "12345"),
        ("echo 3; printf 'Score = 1,234\\r\\n'", "", "", "1234"),
        ("echo 'cost: 7.5'", "score = 'cost: (\\S+)'\nminimize = true", "", "7.5"),
        ("echo 'Score = 1'; echo 'Score = 1' >&2", SCORED, 'read size _ <"$1"; echo "Score = $size" >&2', "8"),
        ("seq 400000", SCORED, 'wc -l <"$2"', "400000"),
    ],
)
def test_where_the_score_comes_from(tune, solver, match, scorer, score):
    assert tune("play", solver_file(solver, match, scorer), "--seat", "default", "--seed", 7).out.split() == [score]


def test_large_inputs_do_not_drown_the_rest_and_each_unseen_one_counts_once(tune):
    file = solver_file(COST.replace("; echo", '; echo "$size" >>seen; echo'), "minimize = true")
    study = tune("start", file, "--games", 300, "--json").json
    verdict = study["verdict"]
    assert study["params"]["x"] in (3, 4)
    assert verdict["games"] == 40
    assert verdict["won"] + verdict["lost"] == 20
    assert verdict["relative"] is True
    assert [loss["name"][:7] + loss["name"][8:] for loss in verdict["losses"]] == ["in put/0.txt"] * verdict["lost"]
    runs = Path("seen").read_text().split()
    assert len({*runs[-40:]} - {*runs[2:302]}) == 20


@pytest.mark.parametrize(
    ("failing", "match"), [("exit 1", ""), ("echo 'Score = 0'; exit", "failure = 0"), ("echo 5; exit", "")]
)
def test_a_failed_run_never_beats_a_finished_one(tune, failing, match):
    file = solver_file(f'[ "$TUNE_X" = 0 ] && {{ {failing}; }}; {COST}', f"minimize = true\n{match}")
    found = tune("compare", file, '{"x": 0}', "default", "--json").json
    assert found["result"] == "worse"
    assert found["won"] == 0
    assert found["lost"] == 40


def test_inputs_count_as_they_were_when_the_command_began():
    with closing(load_target(solver_file())) as target:
        Path("in put/01.txt").write_text("500 0\n")
        assert target.play([Player({"x": 3})], "default", np.array([1])).scores.tolist() == [[200]]
        assert load_target(".").identity.fingerprint({}) != target.identity.fingerprint({})


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"inputs": 0}, "matches no file"),
        ({"inputs": 11}, "too few for a verdict"),
        ({"solver": "echo 3"}, "printed no score"),
        ({"match": SCORED, "scorer": "echo fine"}, "the scorer printed no score"),
        ({"match": SCORED, "scorer": "echo 'town 3 is missed' >&2; exit 1"}, "town 3 is missed"),
        ({"match": 'scorer = "./nothing {output}"'}, "match.scorer"),
        ({"match": 'openings = "book"'}, "match.openings is for"),
    ],
)
def test_bad_input_is_found_before_a_study_is_made(tune, keys, said):
    ran = tune("start", solver_file(**keys), "--games", 40)
    assert (ran.status, said in ran.err, Path("studies.db").exists()) == (2, True, False), ran.err


PAHCER = """[problem]
objective = "Min"
score_regex = '(?m)^\\s*(Total )?Cost\\s*=\\s*(?P<score>\\d+)\\s*$'
[[test.compile_steps]]
program = "cp"
args = ["solve.sh", "built.sh"]
[[test.test_steps]]
program = "sh"
args = ["./built.sh"]
stdin = "./in put/{SEED}.txt"
stdout = "./out/{SEED}.txt"
[[test.test_steps]]
current_dir = "./tools"
"""


def test_a_pahcer_configuration_plays(tune):
    solver_file("echo 41")
    Path("tools").mkdir()
    write(score_sh='read answer <"$2"; echo "Cost = $((answer + 1))"')
    write(pahcer_toml=PAHCER + 'program = "sh"\nargs = ["../score.sh", "../in put/{SEED}.txt", "../out/{SEED}.txt"]')
    assert tune("init", "--from", "pahcer.toml", "-o", "new.toml").status == 0
    assert tune("play", "new.toml", "--seat", "default").out == "42\n"


def test_pahcers_tools_are_built_once(tune):
    step = 'program = "cargo"\nargs = ["run", "--bin", "vis", "--release", "../in put/{SEED}.txt", "../out/{SEED}.txt"]'
    write(pahcer_toml=PAHCER + step, main_cpp="double heat = 2;  // tune\nint main() {}\n")
    assert tune("init", "--from", "pahcer.toml", "--from", "main.cpp").status == 0
    written = tomllib.loads(Path("tune.toml").read_text())
    assert written["bot"] == {"source": "main.cpp", "build": "cp solve.sh built.sh", "command": "sh ./built.sh"}
    assert [written["match"][key] for key in ("build", "scorer_folder", "scorer", "minimize", "failure")] == [
        "cargo build --release --manifest-path tools/Cargo.toml --bin vis",
        "tools",
        "./target/release/vis {input} {output}",
        True,
        0,
    ]


@pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
def test_the_example(tune):
    shutil.copytree(ROOT / "examples/solver", "tour")
    found = tune("compare", "tour", '{"last_heat": 0.005}', "default", "--games", 40, "--json").json
    assert found["result"] == "better"
    assert found["mean"] < 0


def test_a_folder_of_inputs_has_its_subfolders_and_no_litter():
    for name in (
        "a.txt",
        "a.txt:Zone.Identifier",
        "Thumbs.db",
        ".DS_Store",
        "a.txt~",
        "large/b.txt",
        "large/desktop.ini",
    ):
        Path("in", name).parent.mkdir(parents=True, exist_ok=True)
        Path("in", name).write_text(name)
    assert [each.name for each in read_inputs("in", Path.cwd())[0]] == ["in/a.txt", "in/large/b.txt"]


@pytest.mark.parametrize(
    ("solver", "arguments", "match", "scorer", "score"),
    [
        ('read n _ <"$1"; echo "Score = $n"', "{input}", "", "", "8"),
        ('echo noise; echo 31 >"$1"', "{output}", SCORED, 'cat "$2"', "31"),
        ("echo 'Score = 4'; exit 10", "", "exit_codes = [10, 20]", "", "4"),
        ("true", "", f"{SCORED}\nscorer_exit_codes = [42]", "echo 6; exit 42", "6"),
        ("echo 'Score = 3' >&2", "", f"{SCORED}\nsolver_may_score = true", "echo drawn", "3"),
    ],
)
def test_solvers_and_judges_with_their_own_ways(tune, solver, arguments, match, scorer, score):
    solver_file(solver, match, scorer)
    write(tune_toml=Path("tune.toml").read_text().replace("solve.sh", f"solve.sh {arguments}"))
    assert tune("play", ".", "--seat", "default", "--seed", 7, "--log", "log").out.split() == [score]
    assert "player 1 - solves in put/07.txt\nplayer 1 < 8 3\n" in Path("log").read_text()


def test_an_exit_code_that_is_not_listed_names_its_key(tune):
    assert "match.exit_codes" in tune("play", solver_file("echo 'Score = 4'; exit 10"), "--seat", "default").err


def pahcer_file(judge):
    Path("tools/in").mkdir(parents=True)
    write(main_py="WEIGHT = 7  # tune\nprint(WEIGHT)", **{"tools/in/0000_txt": "1"})
    write(
        pahcer_toml=f"""[problem]\nobjective = "Min"\nscore_regex = 'Score = (?P<score>-?\\d+)'
        [[test.test_steps]]\nprogram = "python3"\nargs = ["./main.py"]
        stdin = "./tools/in/{{SEED04}}.txt"\nstdout = "./tools/out/{{SEED04}}.txt"\n[[test.test_steps]]\n{judge}"""
    )
    return "--from", "pahcer.toml", "--from", "main.py"


def test_pahcers_judge_runs_in_its_folder_and_a_score_under_one_is_wrong(tune):
    files = pahcer_file('program = "sh"\nargs = ["judge.sh", "out/{SEED04}.txt"]\ncurrent_dir = "./tools"')
    write(**{"tools/judge_sh": 'echo "Score = $(($(cat best.txt) - $(cat "$1")))"', "tools/best_txt": "10"})
    assert tune("init", *files).status == 0
    assert [tune("play", ".", "--seat", seat).out for seat in ("default", '{"weight": 11}')] == ["3\n", "failed\n"]


def test_pahcers_cargo_run_keeps_its_manifest(tune):
    arguments = (
        '["run", "-r", "--manifest-path", "./tools/Cargo.toml", "--bin", "vis", "--", "./tools/in/{SEED04}.txt"]'
    )
    assert tune("init", *pahcer_file(f'program = "cargo"\nargs = {arguments}')).status == 0
    match = tomllib.loads(Path("tune.toml").read_text())["match"]
    assert match["build"] == "cargo build --release --manifest-path tools/Cargo.toml --bin vis"
    assert match["scorer"] == "./tools/target/release/vis {input}"
