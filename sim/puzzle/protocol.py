"""The contest's text protocol, from the referee's side and from the bot's."""

import re
import time
from collections.abc import Sequence

import numpy as np

from params.schema import Values
from sim import contest
from sim.jit import Array
from sim.puzzle import kernels
from sim.puzzle.grid import COLUMNS, GRID_WORDS, MOVES, ROWS
from sim.puzzle.records import GAME, LAST_TURN, VISIBLE_PAIRS, bot_records, new_memory
from sim.puzzle.strikes import NO_MOVE

SYMBOLS = ".123450"  # by cell code
ANSWER = re.compile(r"([-+]?[0-9]{1,9})(?: ([0-3])(?= |$))?(?: .*)?", re.DOTALL)
COMFORTABLE_SECONDS = 0.055  # leaves room for a turn that is dearer than the last one


def encoded(rows: Sequence[str]) -> Array:
    """A grid's bitboards, from its rows, top first."""
    if len(rows) != ROWS or any(len(row) != COLUMNS or row.strip(SYMBOLS) for row in rows):
        raise ValueError(f"a grid is {ROWS} rows of {COLUMNS} characters from '{SYMBOLS}'")
    words = [0] * GRID_WORDS
    for height, row in enumerate(reversed(rows)):
        for column, symbol in enumerate(row):
            for digit in range(3):
                words[8 * digit + column] |= (SYMBOLS.index(symbol) >> digit & 1) << height
    return np.array(words, np.uint16)


def drawn(grid: Array) -> list[str]:
    digits = grid.reshape(3, 1, 8)[..., :COLUMNS] >> np.arange(ROWS)[::-1, None] & 1
    return ["".join(SYMBOLS[code] for code in row) for row in (digits[0] + 2 * digits[1] + 4 * digits[2]).tolist()]


def move_number(column: int, rotation: int) -> int:
    return MOVES.index((column, rotation)) if (column, rotation) in MOVES else NO_MOVE


def checked_pair(pair: Sequence[int]) -> Sequence[int]:
    if len(pair) != 2 or not set(pair) <= {1, 2, 3, 4, 5}:
        raise ValueError("a pair is two colours from 1 to 5")
    return pair


class Table(contest.Table):
    def __init__(self, seed: int) -> None:
        self._games = np.zeros(1, GAME)
        kernels.start_game(self._games, seed)
        self.over, self.faults = False, [None, None]
        self.record = {"seed": seed, "note": "", "turns": [], "result": None}

    def shown(self) -> contest.GameRecord:
        game = self._games[0]
        queue = game["pairs"][game["turn"] : game["turn"] + VISIBLE_PAIRS]
        return {"queue": queue.tolist(), "scores": game["scores"].tolist(), "grids": list(map(drawn, game["grids"]))}

    def prompts(self) -> list[str | None]:
        shown = self.shown()
        queue = [f"{a} {b}" for a, b in shown["queue"]]
        sides = [[str(score), *grid] for score, grid in zip(shown["scores"], shown["grids"], strict=True)]
        return ["\n".join([*queue, *sides[seat], *sides[1 - seat], ""]) for seat in range(2)]

    def play(self, answers: Sequence[str | None]) -> None:
        self.record["turns"].append(self.shown() | {"outputs": list(answers)})
        moves = [NO_MOVE, NO_MOVE]
        for seat, answer in enumerate(answers):
            if answer is None:
                self.faults[seat] = "gave no answer"
            elif found := ANSWER.fullmatch(answer):
                moves[seat] = move_number(int(found[1]), int(found[2] or 3))
            else:
                self.faults[seat] = f"answered {answer[:60]!r}, not 'column rotation'"
        self.over, *results = kernels.advance(self._games, *moves)
        if self.over:
            self.record["result"] = results

    def scores(self) -> list[int]:
        results = self.record["result"]
        if not any(results) and not all(self.faults):
            return [0, 0]  # both lost on one turn, which is a draw whatever the reasons
        return [-1 if fault else result for fault, result in zip(self.faults, results, strict=True)]


class Bot:
    def __init__(self, values: Values, effort: str = "contest") -> None:
        self._bots, self._memory = bot_records([values], effort), new_memory()
        self._full_positions = int(self._bots["positions"][0])
        self._turn = 0

    def answer(self, read_line: contest.ReadLine, started: float | None) -> str:
        game = self._memory[0][0]
        game["turn"] = turn = min(self._turn, LAST_TURN - 1)
        for index in range(VISIBLE_PAIRS):
            game["pairs"][turn + index] = checked_pair([int(word) for word in read_line().split()])
        for seat in range(2):
            game["scores"][seat] = int(read_line())
            game["grids"][seat] = encoded([read_line().strip() for _ in range(ROWS)])
        thinking = time.monotonic()
        move = kernels.choose(self._bots, self._memory)
        if started is not None and self._turn:
            self._keep_pace(time.monotonic() - thinking)
        self._turn += 1
        return "{} {}".format(*MOVES[max(move, 0)])

    def _keep_pace(self, seconds: float) -> None:
        """On a slow machine, search fewer positions."""
        positions = self._bots["positions"][0] * min(1.1, COMFORTABLE_SECONDS / max(seconds, 1e-6))
        self._bots["positions"] = min(self._full_positions, max(1000, positions))
