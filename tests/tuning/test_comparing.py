"""`tune compare` while it runs and when it is stopped, the log of a game, and the table of a solver's inputs."""

import csv
import json
import shlex
import signal
from pathlib import Path

import pytest

from tests.conftest import wait_until
from tests.helpers import python_game, shell_target, write
from tuning.display import progress

# With x = 1 the first wins, draws or loses by the seed, from either seat.
BY_SEED = 'open("games", "a").write("."); return [seat["x"] * (1, 1, 0, -1)[seed % 4] for seat in seats]'
HANGS_LATER = 'os.path.exists("games") and os.path.getsize("games") >= 21 and time.sleep(600); ' + BY_SEED
SETS = ('{"x": 1}', '{"x": 0}')


def test_wins_draws_and_defeats_are_counted_by_game_and_shown_meanwhile(tune, monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setattr(progress, "PLAIN_SECONDS", 0)
    file = python_game(BY_SEED, match="starts = 40")
    found = tune("compare", file, *SETS, "--games", 80, "--json").json
    assert (found["wins"], found["draws"], found["defeats"]) == (40, 20, 20)
    ran = tune("compare", file, *SETS, "--sprt")
    assert "40 wins, 20 draws, 20 defeats." in ran.out
    assert any("wins" in line and "LLR" in line for line in ran.err.splitlines())


@pytest.mark.parametrize(
    ("stop", "more"), [(signal.SIGINT, []), (signal.SIGTERM, ["--sprt"]), (signal.SIGHUP, ["default"])]
)
def test_however_it_is_stopped_it_prints_what_it_has(spawn, stop, more):
    process = spawn("compare", python_game(HANGS_LATER), *SETS, *more, "--jobs", 1, "--json")
    wait_until(lambda: Path("games").exists() and Path("games").stat().st_size >= 21)
    process.send_signal(stop)
    found = json.loads(process.communicate()[0])
    assert (process.returncode, found["unfinished"]) == (130, True)
    for match in found.get("matches", [found]):
        assert match["result"] == "inconclusive"
        assert 0 < match["games"] == match["wins"] + match["draws"] + match["defeats"] <= 20


def test_faults_are_told_by_side_and_a_lost_game_can_be_read(tune):
    bot = 'echo "thinking of $TUNE_AIM" >&2; [ $TUNE_AIM = 5 ] && echo 5 || echo -1'
    ran = tune("compare", shell_target("$1; $2", bot), "default", "default", "--set", "aim=9", "--games", 12)
    assert "Faults: 12 by default with aim=9, and 0 by the defaults." in ran.out
    tune(*shlex.split(ran.out.partition("To look at a lost game: tune ")[2]))
    lines = Path("game.txt").read_text().splitlines()
    assert {"player 1 ! thinking of 9", "player 2 ! thinking of 5", "# Scores: failed, 5"} <= set(lines)


def test_a_log_has_every_line_with_its_time_and_replaces_only_a_log(tune):
    write(
        bot_py="import sys\nwhile [input() for _ in range(34)]:\n"
        " print('\\x1b[2Jhm', file=sys.stderr); print('2 1', flush=True)"
    )
    words = ("play", "bot.py", "--game", "puzzle", "--seat", "default", "--seat", "default", "--log")
    assert [tune(*words, name).status for name in ("game.txt", "game.txt", "bot.py")] == [0, 0, 2]
    lines = [line.removeprefix("player 2 ") for line in Path("game.txt").read_text().splitlines()]
    answers = [line for line in lines if line.startswith("> ")]
    assert len(answers) == 7  # the seventh pair does not fit in its column
    assert all(line.startswith("> 2 1 [") and line.endswith(" ms]") for line in answers)
    assert sum(line.startswith("< ") for line in lines) == 34 * 7
    assert lines.count("! \\x1b[2Jhm") == 7


def rows_of(file):
    with open(file, newline="") as text:
        return list(csv.DictReader(text))


def test_a_table_has_a_row_for_each_input_and_side_and_no_formula(tune):
    for number in range(14):
        Path(f"={number:02}.in").write_text(str(number + 1))
    write(
        solve_sh='read n; [ $n$TUNE_X != 19 ] && echo "Score = $((n * TUNE_X))"',
        tune_toml='name = "s"\n[params]\nx = { default = 2, min = 1, max = 9 }\n'
        '[match]\ninputs = "*.in"\nminimize = true\n[bot]\ncommand = "sh solve.sh"',
    )
    assert tune("compare", ".", "default", '{"x": 9}', "--csv", "a.csv").status == 0
    rows = rows_of("a.csv")
    assert len(rows) == 28
    assert [(row["input"], row["side"], row["score"]) for row in rows[:4]] == [
        ("'=00.in", "default", "2"),
        ("'=00.in", '{"x": 9}', ""),
        ("'=01.in", "default", "4"),
        ("'=01.in", '{"x": 9}', "18"),
    ]
    assert all(float(row["seconds"]) >= 0 for row in rows)
    best = tune("start", ".", "--games", 60, "--json").json["params"]["x"]
    assert tune("status", "s", "--csv", "a.csv").status == 0
    by_side = {
        side: [float(row["score"]) for row in rows_of("a.csv") if row["side"] == side] for side in ("start", "result")
    }
    assert len(by_side["start"]) == 7
    assert [score / 2 * best for score in by_side["start"]] == by_side["result"]
    assert tune("status", "s", "--csv", "solve.sh").status == 2
