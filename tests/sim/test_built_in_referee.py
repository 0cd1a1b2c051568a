"""The compiled referee against a plain reading of the protocols, and against bots that go wrong in mid-game."""

import os
import random
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sim.contest.seats import refereed_game
from sim.contract import FORFEIT, Player
from sim.forest.board import BITS, CELLS, STEPS, WORDS
from sim.games import GAMES
from sim.process.launch import Launch, Log
from sim.puzzle.notation import MOVES, encoded
from sim.registry import load_target
from tests.conftest import wait_until
from tests.helpers import write

FOREST_ANSWER = re.compile(r"(WAIT|(?:GROW|COMPLETE) \d+|SEED \d+ \d+)(?:\s.*)?", re.ASCII | re.DOTALL)
PUZZLE_ANSWER = re.compile(r"([-+]?[0-9]{1,9})(?: +([0-3])(?= |$))?(?: .*)?", re.DOTALL)
PIECES = [*WORDS, " ", " ", " ", "\t", "0", "1", "2", "3", "5", "7", "20", "-", "+", "x", "é", "2147483648", "0" * 9]
ANSWERS = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)


def plain_forest_prompt(table, seat, shuffler):
    """The referee lists each kind of action by its cells' bits, shuffles them all, and then sorts them by kind."""
    shown, order = table.shown(), ["WAIT", "COMPLETE", "GROW", "SEED"]
    actions = [line.split() for line in table._legal(seat)]
    actions.sort(key=lambda words: (order.index(words[0]), [BITS[int(cell)] for cell in words[1:]]))
    shuffler.shuffle(actions)
    actions.sort(key=lambda words: order.index(words[0]))
    board = [
        [cell, table.record["richness"][cell], *(CELLS.get(bit + step, -1) for step in STEPS)]
        for cell, bit in enumerate(BITS)
    ]
    rows = [
        *([] if table.record["turns"] else [[len(board)], *board]),
        [shown["day"]],
        [shown["nutrients"]],
        [shown["sun"][seat], shown["score"][seat]],
        [shown["sun"][1 - seat], shown["score"][1 - seat], shown["waiting"][1 - seat]],
        [len(shown["trees"])],
        *([cell, size, int(owner == seat), dormant] for cell, size, owner, dormant in shown["trees"]),
        [len(actions)],
        *actions,
    ]
    return "".join(" ".join(map(str, row)) + "\n" for row in rows), [" ".join(words) for words in actions]


@pytest.mark.parametrize("seed", [0, 1, 2**31 - 2, -7])
def test_the_forests_prompts_are_those_of_a_plain_referee(seed):
    table, shuffler, luck = GAMES["forest"].table(seed), random.Random(seed), random.Random(0)
    while not table.over:
        answers = [None, None]
        for seat, prompt in enumerate(table.prompts()):
            assert (prompt is None) == table.shown()["waiting"][seat]
            if prompt:
                expected, actions = plain_forest_prompt(table, seat, shuffler)
                assert prompt == expected
                answers[seat] = luck.choice(actions[1:4] or actions)
        table.play(answers)
    assert max(table.scores()) > 50


def test_the_puzzles_prompts_show_the_position():
    table, luck = GAMES["puzzle"].table(4), random.Random(0)
    while not table.over:
        shown = table.shown()
        sides = [[str(score), *grid] for score, grid in zip(shown["scores"], shown["grids"], strict=True)]
        queue = [f"{a} {b}" for a, b in shown["queue"]]
        assert table.prompts() == ["\n".join([*queue, *sides[seat], *sides[1 - seat], ""]) for seat in range(2)]
        table.play(["{} {}".format(*luck.choice(MOVES)) for _ in range(2)])
    assert len(table.record["turns"]) > 15


@given(st.lists(st.sampled_from([10, 11, 11, 12, 12, 12, 12]), min_size=6, max_size=6))
def test_a_puzzle_bot_with_no_room_for_the_pair_is_not_asked_and_loses_without_a_fault(heights):
    table = GAMES["puzzle"].table(1)
    rows = ["".join("0" if height > level else "." for height in heights) for level in range(11, -1, -1)]
    table.state[0]["grids"][0] = encoded(rows)
    table.write_prompts()
    has_room = min(heights) <= 10 or (11, 11) in pairwise(heights)
    assert [prompt is not None for prompt in table.prompts()] == [has_room, True]
    table.play([None, "0 0"])
    assert table.scores() == [-1 if has_room else 0, 1]
    assert table.faults == ["gave no answer" if has_room else None, None]


def after(game, answer):
    table = GAMES[game].table(1)
    table.play([answer, "WAIT" if game == "forest" else "0 0"])
    return table.shown(), table.faults[0] is not None


@given(
    ANSWERS | st.tuples(st.deferred(lambda: st.sampled_from(GAMES["forest"].table(1)._legal(0))), ANSWERS).map("".join)
)
def test_the_forest_hears_what_a_regular_expression_does(answer):
    found = FOREST_ANSWER.fullmatch(answer)
    word, *cells = found[1].split() if found else [""]
    if not found or any(int(cell) >= 2**31 for cell in cells):
        assert after("forest", answer)[1]
    else:
        plain = " ".join([word, *(str(int(cell)) for cell in cells)])
        is_legal = plain in GAMES["forest"].table(1)._legal(0)
        assert after("forest", answer) == after("forest", plain if is_legal else "WAIT")
        assert (after("forest", answer) == after("forest", "WAIT")) == (not is_legal or plain == "WAIT")


@given(st.tuples(st.sampled_from(["", "0", "2", "-0", "+5"]), ANSWERS).map("".join))
def test_the_puzzle_hears_what_a_regular_expression_does(answer):
    found = PUZZLE_ANSWER.fullmatch(answer)
    if not found:
        assert after("puzzle", answer)[1]
    else:
        move = int(found[1]), int(found[2] or 3)
        assert after("puzzle", answer) == after("puzzle", "{} {}".format(*move) if move in MOVES else "9 0")


# It plays three good turns, so that the compiled referee is talking to it, and then does what it is told.
BOT = """import os, subprocess, sys, time
for turn in range(999):
    [input() for _ in range(34)]
    print("turn", turn, file=sys.stderr)
    if turn == 3:
        exec(sys.argv[1])
    print(turn % 6, 1, flush=True)
"""
FORK = "open('pid', 'w').write(str(subprocess.Popen(['sleep', '600'], start_new_session={}).pid))"


def game_against_a_good_bot(vice, timeout=120, log=None):
    write(bot_py=BOT)
    bots = [Launch([sys.executable, "-S", "bot.py", each], log=log) for each in (vice, "")]
    return refereed_game(GAMES["puzzle"].table(5, is_recorded=False), bots, 0, timeout)


@pytest.mark.parametrize(
    "vice",
    [
        "print(0, end='', flush=True); time.sleep(0.05)",  # its line comes in two pieces, and names column 03
        "sys.stdout.reconfigure(newline='\\r\\n')",
        "sys.stderr.write('thinking\\n' * 200_000)",
        "os.close(2); sys.stderr = open(os.devnull, 'w')",
        "time.sleep(0.05)",
        "print = lambda *words, print=print, **keys: print(*words, 'x' * 5000, **keys)",
        FORK.format(True),
    ],
)
def test_an_odd_but_fair_bot_plays_the_same_game(vice):
    assert game_against_a_good_bot(vice) == game_against_a_good_bot("", log=Log("log", "both"))
    assert "both ! turn 5" in Path("log").read_text()
    if Path("pid").exists():
        wait_until(lambda: is_gone(int(Path("pid").read_text())))


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    ("vice", "reason"),
    [
        ("time.sleep(600)", "timed out"),
        ("os.close(1); time.sleep(600)", "closed its output without answering"),
        ("os.close(0)", "exited with status 1"),
        ("os.abort()", "was killed by signal 6"),
        ("while True: sys.stdout.write('x' * 65536)", "limit of 1 MB"),
        ("print('nonsense')", "answered 'nonsense'"),
        (FORK.format(False) + "; os._exit(3)", "exited with status 3"),
    ],
)
def test_a_bot_that_goes_wrong_in_mid_game_loses_with_its_stderr_and_leaves_nothing_behind(vice, reason):
    cores = os.sched_getaffinity(0) if sys.platform == "linux" else None
    scores, (fault,) = game_against_a_good_bot(vice, timeout=6 if reason == "timed out" else 120)
    assert (scores, fault.seat) == ([FORFEIT, 1], 0)
    assert reason in fault.reason
    assert "turn 1\nturn 2\nturn 3" in fault.stderr
    assert not [child for child in psutil.Process().children() if "bot.py" in child.cmdline()]
    assert not cores or os.sched_getaffinity(0) == cores
    if Path("pid").exists():
        wait_until(lambda: is_gone(int(Path("pid").read_text())))


def test_a_second_job_plays_the_same_games_in_a_process_of_its_own(tmp_path):
    vice = (
        f"open('{tmp_path}/parents', 'a').write(f'{{os.getppid()}} ')\\nwhile os.path.exists('hold'): time.sleep(0.01)"
    )
    toml = '[params]\nx = { default = 1 }\n[match]\ngame = "puzzle"\ntime_scale = 0\n[bot]\n'
    write(bot_py=BOT.replace("sys.argv[1]", f'"{vice}"'), tune_toml=f'{toml}command = "{sys.executable} -S bot.py"')
    Path("hold").touch()
    with closing(load_target(".")) as target, ThreadPoolExecutor(2) as jobs:
        games = [jobs.submit(target.play, [Player({"x": 1})] * 2, "default", np.arange(3)) for _ in range(2)]
        wait_until(lambda: Path("parents").exists() and len(set(Path("parents").read_text().split())) == 2)
        Path("hold").unlink()
        first, second = (each.result() for each in games)
    assert first.scores.tolist() == second.scores.tolist()
    assert not first.faults
    (helper,) = set(map(int, Path("parents").read_text().split())) - {os.getpid()}
    wait_until(lambda: is_gone(helper))
