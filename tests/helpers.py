import sqlite3
from contextlib import closing
from pathlib import Path

from tests.conftest import ROOT

PIG = str(ROOT / "examples/python/tune.toml")
DATA = ROOT / "tests/data"
MOCKS = ROOT / "tests/mocks"
SHORT = ("--games", 480, "--confirm-games", 100)


def rows(query, *arguments, file="studies.db"):
    with closing(sqlite3.connect(file, timeout=30)) as connection, connection:
        return connection.execute(query, arguments).fetchall()


def stored_trials(file="studies.db"):
    try:
        return rows("select count(*) from trials", file=file)[0][0] if Path(file).exists() else 0
    except sqlite3.OperationalError:  # the tables are still being made
        return 0


def python_game(body, params="x = { default = 0.2, min = 0.0, max = 1.0 }", match="", rest=""):
    Path("game.py").write_text(
        "import os, random, time\ndef play(seats, seed):\n    random.seed(seed)\n    " + body + "\n"
    )
    Path("tune.toml").write_text(
        f'name = "game"\n[params]\n{params}\n[match]\npython = "game.py:play"\n{match}\n{rest}'
    )
    return "tune.toml"
