"""The puzzle bots as contest programs."""

import time

from sim.contest import table as contest
from sim.contract import Player
from sim.machine.native import native
from sim.puzzle.notation import MOVES, ROWS, checked_pair, encoded
from sim.puzzle.records import LAST_TURN, VISIBLE_PAIRS, bot_records, new_memory

COMFORTABLE_SECONDS = 0.055  # leaves room for a turn that is dearer than the last one


class Bot:
    def __init__(self, player: Player, effort: str = "contest") -> None:
        self._bots, self._memory = bot_records([player], effort)[0], new_memory()
        self._full_positions = int(self._bots["positions"][0])
        self._turn = 0
        self._choose = native("sim.puzzle.kernels", "choose")

    def answer(self, read_line: contest.ReadLine, started: float | None) -> str:
        game = self._memory[0][0]
        game["turn"] = turn = min(self._turn, LAST_TURN - 1)
        for index in range(VISIBLE_PAIRS):
            game["pairs"][turn + index] = checked_pair([int(word) for word in read_line().split()])
        for seat in range(2):
            game["scores"][seat] = int(read_line())
            game["grids"][seat] = encoded([read_line().strip() for _ in range(ROWS)])
        thinking = time.monotonic()
        move = self._choose(self._bots, *self._memory)
        if started is not None and self._turn:
            self._keep_pace(time.monotonic() - thinking)
        self._turn += 1
        return "{} {}".format(*MOVES[max(move, 0)])

    def _keep_pace(self, seconds: float) -> None:
        """On a slow machine, search fewer positions."""
        positions = self._bots["positions"][0] * min(1.1, COMFORTABLE_SECONDS / max(seconds, 1e-6))
        self._bots["positions"] = min(self._full_positions, max(1000, positions))
