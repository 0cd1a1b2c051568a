import gzip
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


def write(**files):
    """`bot_cpp="..."` makes bot.cpp."""
    for name, text in files.items():
        Path(".".join(name.rsplit("_", 1))).write_text(text, encoding="utf-8")


def shell_target(
    referee,
    bot='echo "$TUNE_AIM"',
    match="",
    params="aim = { default = 5, min = 0, max = 9 }",
    seats="{p1} {p2}",
    rest="",
):
    write(
        referee_sh=referee,
        bot_sh=bot,
        tune_toml=f'name = "s"\n[params]\n{params}\n[match]\nreferee = "sh referee.sh {seats}"\n{match}\n'
        f'[bot]\ncommand = "sh bot.sh"\ndeterministic = true\n{rest}',
    )
    return "."


def elo_game(strength, params, **options):
    """A game that is won with the logistic of the lead in `strength`, an expression of the knobs `k`."""
    body = (
        f"import math; lead = (lambda a, b, f: f(a) - f(b))(*seats, lambda k: {strength})\n"
        "    return [1, 0] if random.Random(repr((seed, seats))).random() < 1 / (1 + 10 ** (-lead / 400)) else [0, 1]"
    )
    return python_game(body, params, **options)


def restore(fixture):
    with closing(sqlite3.connect("studies.db")) as connection:
        connection.executescript(gzip.decompress((DATA / fixture).read_bytes()).decode())
