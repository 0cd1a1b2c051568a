import gzip
import json
import shlex
from pathlib import Path

import pytest

from sim.puzzle.bench import WORKLOADS
from tests.conftest import TUNE
from tests.helpers import DATA

FILES = sorted([*DATA.glob("*.jsonl.gz"), *WORKLOADS.glob("*.jsonl.gz")])


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.name)
def test_the_engine_reproduces_the_referees(tune, file):
    ran = tune("replay", file.name.split("-")[0], file, "--check")
    assert ran.status == 0
    assert ran.err == ""


@pytest.mark.parametrize(("game", "key"), [("puzzle", "scores"), ("forest", "legal")])
def test_a_tampered_game_is_caught_at_its_turn(tune, game, key):
    record = json.loads(gzip.decompress((DATA / f"{game}-games.jsonl.gz").read_bytes()).splitlines()[0])
    record["turns"][2][key] = [7, 7]
    Path("game.jsonl").write_text(json.dumps(record))
    ran = tune("replay", game, "game.jsonl", "--check")
    assert ran.status == 1
    assert f"line 1, turn 3: {key}" in ran.err


def test_the_wrong_games_file_is_a_mistake_in_the_input(tune):
    assert tune("replay", "forest", DATA / "puzzle-games.jsonl.gz").status == 2


@pytest.mark.parametrize(("game", "knobs"), [("puzzle", {"align": -8}), ("puzzle", {"exploration": 1}), ("forest", {})])
def test_bots_play_a_whole_game_over_stdin_and_its_log_replays(tune, game, knobs):
    Path("my set.json").write_text(json.dumps(knobs))
    assert tune("bot", game, "--warm").status == 0
    first = shlex.join(
        [*TUNE, "bot", game, "--params", "my set.json", "--effort", "contest" if "align" in knobs else "tiny"]
    )
    second = shlex.join([*TUNE, "bot", game])
    ran = tune("referee", game, "-p1", first, "-p2", second, "-d", "seed=5", "-l", "log.json", "--time-scale", 0)
    assert ran.status == 0
    assert ran.err == ""
    assert max(map(int, ran.out.split()[:2])) > 40
    assert min(map(int, ran.out.split()[:2])) >= 0
    assert len(json.loads(Path("log.json").read_text())["turns"]) > 8
    assert tune("replay", game, "log.json", "--check").status == 0
    assert "Result: " in tune("replay", game, "log.json").out
