"""A commit or another source file plays with its own literals, and the repository stays as it was."""

import shutil
import subprocess
import venv
from pathlib import Path

import pytest

from tests.helpers import write

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")

SOLO = ("--referee", "env {p1}", "--players", 1)
DUEL = "for bot; do $bot; done"


def git(*words, folder="."):
    settings = ["-c", "user.name=a", "-c", "user.email=a@example.org", "-c", "protocol.file.allow=always"]
    return subprocess.run(["git", *settings, *words], cwd=folder, check=True, capture_output=True, text=True).stdout


def commit(folder=".", **files):
    Path(folder).mkdir(exist_ok=True)
    for name, text in files.items():
        Path(folder, ".".join(name.rsplit("_", 1))).write_text(text)
    git("init", "-q", folder=folder)
    git("add", "-A", folder=folder)
    git("commit", "-qm", "more", folder=folder)


def toml(bot, match='players = 1\nreferee = "env {p1}"'):
    return f'name = "s"\n[match]\n{match}\n[bot]\n{bot}'


def score(tune, target, seat, *options):
    ran = tune("play", target, "--seat", seat, *options)
    assert ran.status == 0, ran.err
    return float(ran.out)


def everything():
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in Path().rglob("*") if path.is_file()}


def test_revisions_need_no_marks_bring_their_own_imports_and_touch_nothing(tune):
    commit(bot_py="import weights\nprint(weights.AIM)", weights_py="AIM = 1")
    git("tag", "v1")
    commit(weights_py="AIM = 2  # tune")
    write(weights_py="AIM = 3")
    git("add", "weights.py")
    write(weights_py="AIM = 40")
    before = everything()
    assert [score(tune, "bot.py", seat, *SOLO) for seat in ("default", "git:HEAD", "git:v1")] == [40, 2, 1]
    found = tune("compare", "bot.py", "default", "git:HEAD~1", "git:HEAD", "--games", 12, *SOLO, "--json").json
    assert [each["name"] for each in found["players"]] == ["default", "git:HEAD", "git:HEAD~1"]
    assert everything() == before
    assert "has no marked line" in tune("start", "bot.py", *SOLO).err


def test_a_revision_is_built_once_a_command_by_its_own_tune_toml_and_with_todays_library(tune, tmp_path, monkeypatch):
    build = f"cat aim.txt >>{tmp_path}/builds; echo echo $(($(cat aim.txt) + $(cat ../base.txt))) >bot"
    write(base_txt="10")
    commit("bot", aim_txt="1", make_sh=build, tune_toml=toml('build = "sh make.sh"\ncommand = "sh bot"'))
    monkeypatch.chdir("bot")
    git("mv", "make.sh", "build.sh")
    commit(aim_txt="5", tune_toml=toml('build = "sh build.sh"\ncommand = "sh bot"'))
    for base in ("10", "20"):
        Path("../base.txt").write_text(base)
        found = tune("compare", ".", "default", "git:HEAD~1", "--games", 20, "--jobs", 2, "--json").json
        assert (found["mean"], found["against"]) == (4, "git:HEAD~1")
    assert Path("../builds").read_text().count("1") == 2


def test_a_commit_has_a_repository_of_its_own_even_in_a_hook(tune, monkeypatch):
    build = 'git tag built && echo "echo $(git rev-list --count HEAD)" >bot'
    commit("bot", make_sh=build, a_sh="", tune_toml=toml('source = "a.sh"\nbuild = "sh make.sh"\ncommand = "sh bot"'))
    commit("bot", notes_txt="later")
    before = everything()
    monkeypatch.setenv("GIT_DIR", str(Path("bot/.git").absolute()))
    assert [score(tune, "bot", seat) for seat in ("default", "git:HEAD~1")] == [2, 1]
    assert everything() == before


@pytest.mark.parametrize("way", ["PYTHONPATH", "a path file", "an import hook"])
def test_a_commit_and_a_set_import_their_own_code(tune, monkeypatch, way):
    Path("bot/src/brain").mkdir(parents=True)
    package = Path("bot/src/brain/__init__.py").absolute()
    package.write_text("AIM = 2  # tune")
    venv.create("bot/.venv")
    site = next(Path("bot/.venv").glob("lib/*/site-packages"))
    hook = "import importlib.util as u, sys; sys.meta_path.append(type('F', (), {'find_spec': staticmethod("
    hook += f"lambda name, *_, u=u: u.spec_from_file_location(name, '{package}') if name == 'brain' else None)}}))"
    if way == "PYTHONPATH":
        monkeypatch.setenv("PYTHONPATH", str(package.parent.parent))
    else:
        (site / "editable.pth").write_text(hook if way == "an import hook" else str(package.parent.parent))
    file = toml('source = "main.py"\ncommand = ".venv/bin/python main.py"')
    Path("bot/.gitignore").write_text(".venv")
    commit("bot", main_py="import brain\nprint(brain.AIM)", tune_toml=file)
    package.write_text("AIM = 1  # tune")
    before = everything()
    assert [score(tune, "bot", seat) for seat in ("default", "git:HEAD", '{"aim": 7}')] == [1, 2, 7]
    assert everything() == before


def test_a_bot_that_reads_its_values_gets_those_of_its_commit(tune):
    file = toml('command = "sh bot.sh"') + "\n[params]\naim = { default = %d }"
    commit(bot_sh="echo $TUNE_AIM", tune_toml=file % 1)
    write(tune_toml=file % 7)
    assert [score(tune, ".", seat) for seat in ("default", "git:HEAD")] == [7, 1]


def test_another_source_takes_the_bots_place_in_its_own_build(tune):
    write(bot_py="import w\nprint(w.AIM + 10)", w_py="AIM = 1")
    write(make_sh="""(echo 'print(7, end="")'; cat bot.py) >made.py""")
    write(tune_toml=toml('source = "bot.py"\nbuild = "sh make.sh"\ncommand = "python3 made.py"'))
    Path("old").mkdir()
    Path("old/first.py").write_text("import w\nprint(w.AIM + 20)")
    Path("old/w.py").write_text("AIM = 2")
    assert [score(tune, ".", seat) for seat in ("default", "old/first.py")] == [711, 722]
    assert score(tune, "bot.py", "old/first.py", *SOLO) == 22


def test_a_faster_clock_reaches_a_revision_that_marks_it(tune):
    commit(bot_py="LIMIT = 300\nprint(LIMIT)")
    commit(bot_py="LIMIT = 200  # tune-clock\nprint(LIMIT)")
    write(bot_py="LIMIT = 100  # tune-clock\nprint(LIMIT)")
    assert score(tune, "bot.py", "git:HEAD", "--speed", 10, *SOLO) == 20
    assert score(tune, "bot.py", "git:HEAD", *SOLO) == 200
    ran = tune("play", "bot.py", "--seat", "git:HEAD~1", "--speed", 10, *SOLO)
    assert (ran.status, "has no mark for the speed" in ran.err) == (2, True)


def test_a_study_keeps_the_commit_that_it_began_against(tune, a_changed_result):
    commit(bot_py="AIM = 1  # tune: 0..9\nprint(AIM)", duel_sh=DUEL)
    words = ("start", "bot.py", "--referee", "sh duel.sh {p1} {p2}", "--against", "git:HEAD", "--games", 20)
    first = tune(*words, "--confirm-games", 12, "--json").json
    assert [each["name"] for each in first["verdict"]["opponents"]] == ["git:HEAD"]
    commit(notes_txt="later")
    assert tune(*words, "--extend", "--json").json["attempt"] == 2


def test_a_source_file_meets_a_built_in_bot(tune):
    write(bot_py="import sys\nfor line in sys.stdin: print('nonsense', flush=True)")
    ran = tune("play", "puzzle-eval", "--seat", "default", "--seat", "bot.py", "--effort", "depth1", "--log", "log")
    assert "Player 2 answered 'nonsense'" in ran.err
    assert "player 2 > nonsense [" in Path("log").read_text()


def test_submodules_are_those_of_the_commit(tune, monkeypatch):
    commit("library", weights_py="AIM = 1")
    commit("bot", bot_py="from lib.weights import AIM\nprint(AIM)")
    monkeypatch.chdir("bot")
    git("submodule", "add", "../library", "lib")
    commit()
    commit("lib", weights_py="AIM = 2")
    assert [score(tune, "bot.py", seat, *SOLO) for seat in ("default", "git:HEAD")] == [2, 1]
    git("mv", "lib", "vendor")
    assert score(tune, "bot.py", "git:HEAD", *SOLO) == 1
    shutil.rmtree("vendor")
    shutil.rmtree(".git/modules")
    ran = tune("play", "bot.py", "--seat", "git:HEAD", *SOLO)
    assert (ran.status, "the submodule lib is not checked out" in ran.err) == (2, True)


@pytest.mark.parametrize(
    ("bot", "seat", "words"),
    [
        ('command = "sh bot.sh"', "git:nowhere", "git says: fatal"),
        ('command = "sh bot.sh"', "git:--all", "no such commit"),
        ('command = "sh new.sh"', "git:HEAD", "it has no new.sh"),
        ('command = "echo 3"', "git:HEAD", "runs the same without its files"),
        ('command = "sh bot.sh"\nbuild = "sh make.sh"', "git:HEAD", "error: no semicolon"),
        ('source = "new.py"', "git:HEAD", "that commit has no new.py"),
    ],
)
def test_what_cannot_play_is_named_before_any_game(tune, bot, seat, words):
    commit(bot_sh="echo 1", make_sh="echo error: no semicolon; exit 1")
    write(tune_toml=toml(bot, 'players = 1\nreferee = "sh referee.sh {p1}"'), referee_sh='touch played; "$1"')
    write(new_sh="echo 1", new_py="print(1)", make_sh="true")
    ran = tune("compare", ".", "default", seat)
    assert (ran.status, Path("played").exists()) == (2, False)
    assert seat in ran.err
    assert words in ran.err


def test_a_folder_that_is_no_repository(tune, monkeypatch, tmp_path):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    write(bot_py="print(1)")
    ran = tune("compare", "bot.py", "default", "git:HEAD", *SOLO)
    assert (ran.status, "not a git repository" in ran.err) == (2, True)
