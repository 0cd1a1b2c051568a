import shutil
import subprocess
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from sim.contract import FORFEIT, Player
from sim.registry import load_target
from tests.helpers import MOCKS, write

pytestmark = pytest.mark.skipif(not shutil.which("javac"), reason="javac is not installed")

BOT_SECTION = '[bot]\nsource = "bot.sh"\ncommand = "sh bot.sh"'
BOT = "SKILL=2  # tune: 0..9\n[ $SKILL = 9 ] && exit 3\nwhile read told; do echo $((SKILL + told % 100)); done\n"


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("classes")
    subprocess.run(["javac", "-d", folder, MOCKS / "sdk/RefereeMain.java"], check=True)
    return folder


@pytest.fixture
def game(classes):
    def make(vice="none", keys="league = 1"):
        with zipfile.ZipFile("game.jar", "w") as jar:
            for path in classes.rglob("*.class"):
                jar.write(path, path.relative_to(classes))
        Path("vice").write_text(vice)
        write(
            bot_sh=BOT,
            tune_toml=f'[match]\ncodingame = "game.jar"\n{keys}\n{BOT_SECTION}',
        )
        return "."

    return make


def played(target, skills, seeds):
    with closing(load_target(target)) as loaded:
        return loaded.play([Player({"skill": skill}) for skill in skills], "default", np.array(seeds)), loaded.notes


def test_four_players_a_league_and_seeds(game):
    outcomes, notes = played(game(keys="league = 3\nplayers = 4"), [0, 1, 2, 3], [10, 20])
    assert outcomes.scores.tolist() == [[90, 99, 108, 117], [180, 189, 198, 207]]
    assert not notes


@pytest.mark.parametrize("vice", ["static", "dies", "leaks"])
def test_what_earlier_games_left_in_the_jvm_changes_no_score(game, vice):
    outcomes, notes = played(game(vice), [0, 1], [10] * 5)
    assert outcomes.scores.tolist() == [[30, 33]] * 5
    assert not outcomes.faults
    assert bool(notes) == (vice == "static")


def test_a_game_that_the_referee_cannot_finish_has_no_result(game):
    outcomes, _ = played(game("throws"), [0, 1], [13, 10])
    assert np.isnan(outcomes.scores[0]).all()
    assert outcomes.scores[1].tolist() == [30, 33]
    assert "IllegalStateException: unlucky" in outcomes.faults[0].stderr


def test_a_bot_that_crashes_forfeits(game):
    outcomes, _ = played(game(), [0, 9], [10])
    assert outcomes.scores.tolist() == [[30, FORFEIT]]
    assert outcomes.faults[0].reason == "exited with status 3 without answering"


def test_a_source_file_plays_the_full_rules_of_a_jar(tune, game):
    game()
    write(bot_py="import sys\nSKILL = 2  # tune\nfor _ in sys.stdin: print(SKILL, flush=True)")
    ran = tune("play", "bot.py", "--game", "codingame:game.jar", "--seat", "default", "--seat", '{"skill": 1}')
    assert ran.out.split() == [str(3 * 19 * 2), str(3 * 19)]


def test_a_rejected_move_shows_the_referees_words_and_a_negative_score_is_no_fault(tune, game):
    game()
    write(bot_py="import sys\nfor _ in sys.stdin: print(-5, flush=True)")
    seats = ("--seat", "default", "--seat", "cmd:sh -c 'while read _; do echo JUMP; done'")
    ran = tune("play", "bot.py", "--game", "codingame:game.jar", *seats)
    assert ran.out.split() == ["-95", "failed"]
    assert "Player 2 had a move rejected by the referee: $1 sent an invalid action: JUMP." in ran.err


def test_a_league_can_be_given_with_the_game(tune, game):
    game("two leagues")
    write(bot_py="import sys\nfor _ in sys.stdin: print(1, flush=True)")
    seats = ("--seat", "default", "--seat", "default")
    assert "GAME.jar@2" in tune("play", "bot.py", "--game", "codingame:game.jar", *seats).err
    assert tune("play", "bot.py", "--game", "codingame:game.jar@2", *seats).out.split() == ["6", "6"]


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda: Path("vice").write_text("random"), "another game on the same seed"),
        (lambda: Path("vice").write_text("solo"), "this is a solo game"),
        (lambda: zipfile.ZipFile("game.jar", "w").close(), "ClassNotFoundException"),
        (lambda: Path("game.jar").write_text("no zip"), "Give the jar of a game built on CodinGame's SDK"),
        (lambda: Path("game.jar").unlink(), "there is no 'game.jar'"),
    ],
)
def test_a_referee_that_cannot_be_trusted_is_refused(tune, game, spoil, words):
    target = game()
    spoil()
    ran = tune("start", target)
    assert ran.status == 2
    assert "match.codingame" in ran.err
    assert words in ran.err
