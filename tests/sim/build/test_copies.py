"""A copy is closed: no build reaches the user's files, and none outlives its command."""

import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pytest

from sim.contract import Player
from sim.process import custody
from sim.registry import load_target
from tests.conftest import wait_until

pytestmark = pytest.mark.skipif(not all(map(shutil.which, ("gcc", "make", "git"))), reason="needs gcc, make and git")

AIM = "#define AIM 5 // tune: 0..9\n"
PRINT = '#include <stdio.h>\nint main(void) { printf("%d", 2 * AIM); }\n'
GIT = "git -c user.name=a -c user.email=a@example.org -c protocol.file.allow=always"


def lay_out(files, bot='source = "a.c"\nbuild = "make"\ncommand = "./a"', then=""):
    toml = f'name = "s"\n[match]\nplayers = 1\nreferee = "env {{p1}}"\n[bot]\ndeterministic = true\n{bot}'
    for name, text in (files | {"tune.toml": toml}).items():
        path = Path("home/bot", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text.replace("HERE", str(Path("home/bot").absolute())))
    subprocess.run(then, shell=True, cwd="home/bot", check=True, capture_output=True)
    return "home/bot"


def everything():
    def state(path):
        return path.readlink() if path.is_symlink() else path.is_dir() or (path.read_bytes(), path.stat().st_mtime_ns)

    return {path: state(path) for path in Path("home").rglob("*")}


def played(tune, seat, target="home/bot"):
    ran = tune("play", target, "--seat", seat)
    assert ran.status == 0, ran.err
    return int(ran.out)


OBJECTS = "a: {0}/a.o\n\tgcc {0}/a.o -o a\n{0}/a.o: a.c\n\tgcc -c a.c -o {0}/a.o\n"
AWKWARD = {
    "objects behind a link": ({"a.c": AIM + PRINT, "Makefile": OBJECTS.format("obj")}, "mkdir ../o; ln -s ../o obj"),
    "objects above the folder": ({"a.c": AIM + PRINT, "Makefile": OBJECTS.format("../obj")}, "mkdir ../obj"),
    "absolute paths": ({"a.c": AIM + PRINT, "Makefile": "a: a.c\n\tcd HERE && gcc HERE/a.c -o HERE/a\n"}, "true"),
    "a generated book, in a submodule's repository": (
        {
            "a.c": AIM + '#include "lib/two.h"\n' + PRINT.replace("2 *", "TWO *"),
            "Makefile": "book.db: a\n\t./a > book.db\na: a.c\n\tgit submodule update --init\n\tgcc a.c -o a\n",
            "../up/two.h": "#define TWO 2",
        },
        f"(cd ../up; git init; git add .; {GIT} commit -m a); git init; {GIT} submodule add ../up lib",
    ),
    "a library that includes the bot's header, through a link": (
        {
            "a.c": '#include "w.h"\nint half(void);\n' + PRINT.replace("2 * AIM", "AIM + half()"),
            "w.h": AIM,
            "../lib/half.c": '#include "alias.h"\nint half(void) { return AIM; }',
            "Makefile": "a: a.c\n\tgcc a.c ../lib/half.c -o a\n",
        },
        "ln -s ../bot/w.h ../lib/alias.h",
    ),
}


def awkward_project(name):
    files, preparation = AWKWARD[name]
    return lay_out(files, then=f"{preparation}; git init; git add .; {GIT} commit -m a; make")


@pytest.mark.parametrize("name", AWKWARD)
def test_whenever_a_command_is_stopped_no_byte_changes_and_the_next_is_right(tune, spawn, name, tmp_path, monkeypatch):
    folder = awkward_project(name)
    before = everything()
    # The moment is counted in programs started, and so does not depend on the machine's speed.
    Path("tools").mkdir()
    Path("tools/make").write_text(f'#!/bin/sh\necho >> {tmp_path}/steps\nexec {shutil.which("make")} "$@"\n')
    Path("tools/env").write_text(f'#!/bin/sh\necho >> {tmp_path}/steps\nexec "$@"\n')
    for tool in Path("tools").iterdir():
        tool.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "tools"), prepend=os.pathsep)
    commands = {
        8: ("start", folder, "--games", 20, "--confirm-games", 12),
        4: ("compare", folder, "default", "git:HEAD", "--games", 12),
        5: ("check", folder),
        3: ("play", folder, "--seat", '{"aim": 7}'),
    }
    rng = random.Random(name)
    for most_steps, command in commands.items():
        Path("steps").write_text("")
        moment = rng.randint(1, most_steps)
        process = spawn(*command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        wait_until(lambda: len(Path("steps").read_text()) >= moment or process.poll() is not None)  # noqa: B023
        with suppress(subprocess.TimeoutExpired):
            process.wait(rng.random() / 20)
        process.send_signal(signal.SIGINT)
        assert process.wait() in (0, 130), process.stderr.read()
        assert everything() == before
    assert [played(tune, seat) for seat in ('{"aim": 7}', "git:HEAD")] == [14, 10]
    assert everything() == before


@pytest.mark.skipif(not shutil.which("cmake"), reason="cmake is not installed")
def test_a_cmake_cache_in_the_source_folder_builds_the_copy(tune):
    lay_out({"a.c": AIM + PRINT, "CMakeLists.txt": "project(a C)\nadd_executable(a a.c)"}, then="cmake . && make")
    before = everything()
    assert played(tune, '{"aim": 7}') == 14
    assert everything() == before


def test_a_path_that_starts_from_the_home_folder_leads_into_the_copy(tune, monkeypatch):
    monkeypatch.setenv("HOME", str(Path("home").absolute()))
    lay_out({"a.c": AIM + PRINT, "Makefile": "a: a.c\n\tgcc ~/bot/a.c -o $(HOME)/bot/a\n"})
    assert played(tune, '{"aim": 7}') == 14
    assert sorted(os.listdir("home/bot")) == ["Makefile", "a.c", "tune.toml"]


def test_what_the_users_own_make_would_bring_up_to_date_is_not_stale(tune):
    makefile = 'a: a.c two.h\n\tgcc a.c -o a\ntwo.h: two.txt\n\techo "#define TWO `cat two.txt`" > two.h\n'
    source = AIM + '#include "two.h"\n' + PRINT.replace("2 *", "TWO *")
    lay_out({"a.c": source, "two.txt": "2", "Makefile": makefile}, then="make; touch -t 202001010000 two.h")
    Path("home/bot/two.txt").write_text("3")
    assert played(tune, "default") == 15


def test_a_build_that_compares_whole_seconds_plays_each_sets_own_values():
    stale = "$(( $(stat -c %Y {0}) > $(stat -c %Y {1} || echo 0) ))"
    steps = [f"[ {stale.format(*pair)} = 0 ] || cp {' '.join(pair)}" for pair in (("a.sh", "b.sh"), ("b.sh", "c.sh"))]
    files = {"a.sh": "AIM=5 # tune\necho $AIM", "make.sh": "\n".join([*steps, "echo . ./c.sh > run"])}
    with closing(load_target(lay_out(files, 'source = "a.sh"\nbuild = "sh make.sh"\ncommand = "sh run"'))) as target:
        players = [Player({"aim": aim}, searching=True) for aim in (3, 7, 9)]
        assert [target.play([each], "default", np.array([1])).scores[0, 0] for each in players] == [3, 7, 9]


def test_both_sides_of_a_verdict_have_the_same_library(tune, a_changed_result, tmp_path):
    Path("base.h").write_text("#define BASE 1\n")
    source = f'#include "{tmp_path}/base.h"\n' + AIM + PRINT.replace("2 * AIM", "1000 * BASE + AIM")
    lay_out({"a.c": source, "edit.sh": f'echo "#define BASE 2" > {tmp_path}/base.h; "$1"'}, 'source = "a.c"')
    toml = Path("home/bot/tune.toml")
    toml.write_text(toml.read_text().replace("env {p1}", "sh edit.sh {p1}"))
    summary = tune("start", "home/bot", "--games", 20, "--confirm-games", 12, "--jobs", 1, "--json").json
    assert summary["verdict"]["mean"] == pytest.approx(summary["params"]["aim"] - 5)
    assert summary["verdict"]["games"]


def test_two_commands_run_at_once_and_leave_nothing_behind(spawn, monkeypatch):
    folder = awkward_project("objects above the folder")
    with tempfile.TemporaryDirectory() as temporary:
        abandoned = Path(temporary, "tune-killed")
        abandoned.mkdir()
        (abandoned / custody.IN_USE).touch()
        monkeypatch.setenv("TMPDIR", temporary)
        both = [spawn("play", folder, "--seat", f'{{"aim": {aim}}}') for aim in (3, 7)]
        assert [each.communicate()[0] for each in both] == ["6\n", "14\n"]
        wait_until(lambda: not os.listdir(temporary))


def test_a_copy_is_private_and_no_link_leads_out_of_it():
    with closing(load_target(awkward_project("objects behind a link"))):
        homes = list(custody.scratch_folder().resolve().glob("copy-*"))
        links = [(home, path) for home in homes for path in home.rglob("*") if path.is_symlink()]
        assert links
        assert all(path.resolve().is_relative_to(home) for home, path in links)
        assert {home.stat().st_mode & 0o777 for home in homes} == {0o700}
    assert not any(home.exists() for home, path in links if path.name == "obj")


def test_a_bare_source_gets_what_lies_beside_it_unless_that_is_large_and_not_named(tune):
    source = 'import glob, os\nAIM = 5  # tune\nprint(len(glob.glob("*.bin")) + os.path.getsize("../book.bin"))'
    lay_out({"a.py": source, "small.bin": ""}, 'source = "a.py"', "truncate -s 3G big.bin; truncate -s 30M ../book.bin")
    assert played(tune, "default") == 1 + 30 * 2**20


MAKEFILE = {"a.c": AIM + PRINT, "Makefile": "a: a.c\n\tgcc a.c -o a\n"}
ABOVE = {"a.c": '#include "w.h"\n' + AIM + PRINT, "../w.h": "", "Makefile": "a: a.c\n\tgcc -I.. a.c -o a\n"}
IMPORTS = {"a.py": "import os, sys\nsys.path.append(os.path.dirname(os.getcwd()))\nimport w\nprint(10)", "../w.py": ""}


@pytest.mark.parametrize(
    ("files", "keys", "then", "named", "line"),
    [
        (MAKEFILE, "", "mkdir games; truncate -s 600M games/all", "bot/games", 'exclude = ["games"]'),
        (MAKEFILE, "", "truncate -s 600M ../all; ln -s ../all book", "bot/book", 'exclude = ["book"]'),
        (MAKEFILE, "", "ln -s one two; ln -s two one", "bot/two", 'exclude = ["two"]'),
        (MAKEFILE, "", "ln -s .. up", "bot/up", 'exclude = ["up"]'),
        (ABOVE, "", "", "Makefile names '..'", 'root = ".."'),
        (ABOVE | {"a.c": '#include "../w.h"\n' + AIM + PRINT}, 'root = "."', "", "a.c names", 'root = ".."'),
        (IMPORTS, 'source = "a.py"', "", "No module named 'w'", 'root = ".."'),
    ],
)
def test_what_cannot_be_copied_is_refused_with_the_line_that_mends_it(tune, files, keys, then, named, line):
    usual = "" if "source" in keys else 'source = "a.c"\nbuild = "make"\ncommand = "./a"\n'
    lay_out(files, usual + keys, then)
    if "a.py" in files:
        toml = Path("home/bot/tune.toml")
        toml.write_text(toml.read_text().replace('referee = "env {p1}"', 'inputs = "*.toml"\nscore = "(.+)"'))
    before = sorted(Path("home").rglob("*"))
    ran = tune("play", "home/bot", "--seat", "default")
    assert (ran.status, named in ran.err, line in ran.err) == (2, True, True), ran.err
    assert sorted(Path("home").rglob("*")) == before
    toml = Path("home/bot/tune.toml")
    toml.write_text(toml.read_text().replace('root = "."', "") + "\n" + line.replace('"two"', '"one", "two"'))
    assert played(tune, "default") == 10


def test_the_store_is_never_copied_whatever_its_name(tune):
    files = {"a.sh": "AIM=5 # tune\necho $((AIM + $(ls | grep -c kept)))"}
    lay_out(files, 'source = "a.sh"\ncommand = "sh a.sh"')
    storage = ("--storage", "home/bot/kept")
    assert tune("start", "home/bot", "--games", 20, "--confirm-games", 12, *storage).status == 0
    assert tune("play", "home/bot", "--seat", "default", *storage).out == "5\n"


def test_a_python_in_a_copy_still_runs_its_own_sitecustomize(tune, tmp_path, monkeypatch):
    Path("site").mkdir()
    Path("site/sitecustomize.py").write_text("import builtins\nbuiltins.TWO = 2")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    lay_out({"a.py": "AIM = 5  # tune\nprint(TWO * AIM)"}, f'source = "a.py"\ncommand = "{sys.executable} a.py"')
    assert played(tune, "default") == 10
