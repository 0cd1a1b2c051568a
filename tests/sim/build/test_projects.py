"""What plays is the user's own program, built their way, and their folder stays as it was."""

import json
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from sim.contract import Player
from sim.registry import load_target

pytestmark = pytest.mark.skipif(not shutil.which("g++"), reason="g++ is not installed")

PRINT = 'extern "C" int printf(const char *, ...);\n'
AIM = "const int AIM = 5;  // tune\n"
MAIN = PRINT + AIM + 'int main() { printf("%d", 2 * AIM); }'
QUICK = ("--games", 20, "--confirm-games", 12, "--jobs", 1)


def project(files, source, build=None, command=None):
    keys = {"source": source, "build": build, "command": command}
    bot = "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items() if value)
    toml = f'name = "s"\n[match]\nplayers = 1\nreferee = "env {{p1}}"\n[bot]\ndeterministic = true\n{bot}'
    for name, text in (files | {"tune.toml": toml}).items():
        Path("bot", name).parent.mkdir(parents=True, exist_ok=True)
        Path("bot", name).write_text(text, encoding="utf-8")
    return "bot"


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


PROJECTS = {
    "a size, a template and #if": (
        {
            "a.cpp": PRINT + "#define AIM 5  // tune\ntemplate <int N> struct Row { char cell[N]; };\n"
            '#if AIM > 0\nint main() { printf("%d", int(2 * sizeof(Row<AIM>))); }\n#endif'
        },
        "a.cpp",
    ),
    "a header that is not listed": (
        {"a.cpp": PRINT + '#include "lib/w.h"\nint main() { printf("%d", 2 * AIM); }', "lib/w.h": AIM, "old/w.h": AIM},
        "a.cpp",
    ),
    "a library outside the folder": (
        {"a.cpp": "#include <two.h>\n" + MAIN.replace("2 *", "TWO *"), "../lib/two.h": "#define TWO 2"},
        "a.cpp",
        "g++ -I../lib a.cpp -o a",
        "./a",
    ),
    "a Makefile that knows of no header": (
        {
            "a.cpp": PRINT + '#include "w.h"\nint main() { printf("%d", 2 * AIM); }',
            "w.h": AIM,
            "Makefile": "a: joined.cpp\n\tg++ joined.cpp -o a\njoined.cpp: a.cpp\n\tcat a.cpp > joined.cpp\n",
        },
        "w.h",
        "make",
        "./a",
    ),
    "CMake": (
        {"src/a.cpp": MAIN, "CMakeLists.txt": "project(a CXX)\nadd_executable(a src/a.cpp)"},
        "src/a.cpp",
        "sh -c 'cmake -B build && cmake --build build'",
        "build/a",
    ),
    "cargo": (
        {
            "Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"',
            "src/main.rs": 'mod w;\nfn main() { print!("{}", 2 * w::AIM); }',
            "src/w.rs": "pub const AIM: u32 = 5; // tune",
        },
        "src/main.rs",
        "cargo build -q --offline",
        "target/debug/a",
    ),
    "Java packages": (
        {
            "src/app/Main.java": "package app;\npublic class Main {\n"
            "public static void main(String[] a) { System.out.print(2 * eval.W.AIM); } }",
            "src/eval/W.java": "package eval;\npublic class W {\npublic static final int AIM = 5; // tune\n}",
        },
        "src/app/Main.java",
    ),
    "a Python module": (
        {"a.py": "import w\nprint(2 * w.AIM)", "w.py": "AIM = 5  # tune"},
        "a.py",
        None,
        "python3 -m a",
    ),
    "another language": ({"a.sh": "AIM=5  # tune\necho $((2 * AIM))"}, "a.sh", None, "sh a.sh"),
}


@pytest.mark.parametrize("name", PROJECTS)
def test_each_set_is_built_as_the_user_builds_it(name):
    needed = {"CMake": "cmake", "cargo": "cargo", "Java packages": "javac"}.get(name, "make")
    if not shutil.which(needed):
        pytest.skip(f"{needed} is not installed")
    folder = project(*PROJECTS[name])
    for build in PROJECTS[name][2:3]:  # as the user has, before
        subprocess.run(build or "true", shell=True, cwd=folder, check=True, capture_output=True)
    before = contents()
    with closing(load_target(folder)) as target:
        players = [Player({"aim": aim}, searching=searching) for aim, searching in ((7, False), (8, True), (5, True))]
        scores = [target.play([player], "default", np.array([1])).scores[0, 0] for player in players]
    assert scores == [14, 16, 10]
    assert contents() == before


@pytest.mark.parametrize(
    ("files", "commands", "words"),
    [
        ({"a.cpp": AIM + "int main() {\n oops;\n}"}, (), ("the build failed", "a.cpp:3")),
        (
            {"a.cpp": "int k = 1;  // tune\nconst int IDLE = 3;  // tune\nint main() {}"},
            (),
            ("line 2", "whatever idle"),
        ),
        (
            {"a.cpp": MAIN, "b.cpp": PRINT + "int main() {}"},
            ("g++ b.cpp -o a", "./a"),
            ("a.cpp, line 2", "same program"),
        ),
        (
            {"a.cpp": MAIN, "old.sh": "echo 10"},
            ("g++ a.cpp -o a", "sh old.sh"),
            ("bot.command", "no value would reach"),
        ),
        ({"a.cpp": MAIN}, ("g++ a.cpp -o a", "./b"), ("bot.command", "no program './b'")),
    ],
)
def test_a_bot_that_its_values_cannot_reach_is_refused(tune, files, commands, words):
    folder = project(files, "a.cpp", *commands)
    before = contents()
    changed = json.dumps({"idle" if "idle" in files["a.cpp"].lower() else "aim": 7})
    for command, *options in (("start", *QUICK), ("play", "--seat", changed), ("compare", changed, "default")):
        ran = tune(command, folder, *options)
        assert ran.status == 2
        assert [each for each in words if each not in ran.err] == []
    assert contents() == before


def test_a_set_that_does_not_compile_loses_with_the_users_own_line(tune):
    folder = project({"a.cpp": MAIN + '\nstatic_assert(AIM < 9, "too far");'}, "a.cpp")
    ran = tune("compare", folder, '{"aim": 9}', "default", "--games", 20, "--json")
    assert ran.json["result"] == "worse"
    assert ran.err.count("a.cpp:4:") == 2  # the error and its note
    assert "did not compile" in ran.err


@pytest.mark.parametrize(
    ("table", "is_taken"),
    [("struct { int cell = 5; } table;", True), ("struct T { int cell; T(); } table;", False)],
)
def test_a_short_cut_is_taken_only_if_it_plays_as_the_plain_build_does(table, is_taken):
    code = f"{PRINT}{table}\nconstexpr int AIM = 5;  // tune\nconstexpr int TWICE = 2 * AIM;\n"
    code += "" if is_taken else "T::T() : cell(TWICE) {}\n"
    with closing(
        load_target(project({"a.cpp": code + 'int main() { printf("%d", TWICE + table.cell); }'}, "a.cpp"))
    ) as target:
        target.builds.prepare_search(list(target.schema), {"aim": 5}, "default")
        assert (target.builds.seconds() == 0) == is_taken
        for searching in (True, False):
            outcomes = target.play([Player({"aim": 7}, searching=searching)], "default", np.array([1]))
            assert outcomes.scores[0, 0] == (19 if is_taken else 28)


def test_a_study_knows_its_bot_by_what_is_built(tune):
    folder = project(
        {"a.cpp": "#include <two.h>\n" + MAIN.replace("2 *", "TWO *"), "../lib/two.h": "#define TWO 2"},
        "a.cpp",
        "g++ -I../lib a.cpp -o a",
        "./a",
    )
    assert tune("start", folder, *QUICK).status == 0
    tune("export", "s", "--into", "bot/a.cpp", "--force")
    Path("bot/notes.txt").write_text("no part of it")
    assert tune("explain", "s", "--games", 10).status == 0
    Path("lib/two.h").write_text("#define TWO 3")
    assert "has changed" in tune("explain", "s", "--games", 10).err
    assert tune("play", folder, "--seat", '{"aim": 7}').out == "21\n"


@pytest.mark.parametrize("idle", range(4))
def test_an_idle_mark_is_found_wherever_it_stands_among_others(tune, idle):
    source = "".join(f"{'static const ' if line == idle else ''}int k{line} = 1; // tune\n" for line in range(4))
    ran = tune("start", project({"a.c": source + "int main() {}"}, "a.c"), *QUICK)
    assert f"line {idle + 1}: the build makes the same program whatever k{idle} is" in ran.err


def test_marks_in_a_file_that_nothing_brings_in_are_named(tune):
    folder = project({"a.cpp": MAIN, "b.cpp": "int fear = 3;  // tune"}, "a.cpp")
    assert "the marks in b.cpp are not tuned" in tune("params", folder).err


GAME = """import random, threading
BEST, WEIGHT, LOCK = 70, 0, threading.Lock()
def skill():
    with LOCK:
        return -abs(WEIGHT - BEST)
"""
SCRIPT = """import random, sys, tuning, game
game.BEST = int(sys.argv[1])
def play(seats, seed):
    def score(seat):
        import game
        game.WEIGHT = seat["aim"]
        return game.skill()
    return [score(seat) + random.Random(seed + place).gauss(0, 20) for place, seat in enumerate(seats)]
print(tuning.start(play, {"aim": 20}, games=400, confirm_games=20, jobs=1, quiet=True).params["aim"])
"""


def test_a_function_plays_with_its_modules_as_the_caller_has_them():
    def run(best):
        return subprocess.run(
            [sys.executable, "-B", "script.py", str(best)], capture_output=True, text=True, check=False
        )

    Path("game.py").write_text(GAME)
    Path("script.py").write_text(SCRIPT)
    found = run(-50)
    assert int(found.stdout) < 10, found.stderr
    assert run(-50).stdout == found.stdout
    assert "the data that the function uses" in run(90).stderr
    Path("game.py").write_text(GAME.replace("-abs", "-2 * abs"))
    assert "the function's code" in run(-50).stderr


def test_one_knob_that_must_be_built_in_does_not_cost_the_others_their_short_cut(tune, tmp_path_factory):
    builds = tmp_path_factory.mktemp("count") / "builds"
    source = PRINT + "#define SIZE 4  // tune\n" + AIM + "const int PACE = 9;  // tune\nchar row[SIZE];\n"
    source += (
        'int main() { printf("%d", 90000000 - (AIM - 9) * (AIM - 9) - (PACE - 6) * (PACE - 6) - int(sizeof row) / 9); }'
    )
    folder = project({"a.cpp": source}, "a.cpp", f"sh -c 'echo >>{builds}; g++ a.cpp -o a'", "./a")
    with closing(load_target(folder)) as target:
        target.builds.prepare_search(list(target.schema), target.schema.defaults(), "default")
        assert target.builds.free_knobs() == {"aim", "pace"}
    builds.unlink()
    study = tune("start", folder, "--games", 600, "--confirm-games", 12, "--jobs", 1, "--json").json
    assert abs(study["params"]["aim"] - 9) + abs(study["params"]["pace"] - 6) <= 2
    assert len(builds.read_text()) < 80
    assert not [line for line in study["findings"] if "aim" in line or "pace" in line]
