"""The forest bot as a contest program."""

import time

from sim.contest import table as contest
from sim.contract import Player
from sim.forest.board import BITS, DAYS, action_text
from sim.forest.records import bot_records, new_memory
from sim.machine.native import native

THINKING_SECONDS = 0.07
SLICE_STEPS = 20_000  # about a millisecond between looks at the clock


class Bot:
    def __init__(self, player: Player, effort: str = "contest") -> None:
        self._bots = bot_records([player], effort)[0]
        self._games, states, works, trees = new_memory()
        # On a virtual machine the first touch of a page can take 30 ms, which only the first turn can spare.
        trees.view("u1").fill(0)
        self._search = self._bots, states[0], works, trees
        self._knows_board = False
        self._think = native("sim.forest.kernels", "think")

    def answer(self, read_line: contest.ReadLine, started: float | None) -> str:
        legal = self._read_turn(read_line)
        if started is None:
            move = self._think(self._games, True, int(self._bots["steps"][0]), *self._search)
        else:
            move = self._think(self._games, True, SLICE_STEPS, *self._search)
            while len(legal) > 1 and time.monotonic() < started + THINKING_SECONDS:
                move = self._think(self._games, False, SLICE_STEPS, *self._search)
        return action_text(move) if action_text(move) in legal else "WAIT"

    def _read_turn(self, read_line: contest.ReadLine) -> list[str]:
        def numbers() -> list[int]:
            return [int(word) for word in read_line().split()]

        state = self._games[0]
        if not self._knows_board:
            cells = [numbers() for _ in range(int(read_line()))]
            state["soil"], self._knows_board = sum({1 << BITS[cell[0]] for cell in cells if cell[1]}), True
        state["day"], state["nutrients"] = int(read_line()), int(read_line())
        if not 0 <= state["day"] < DAYS:
            raise ValueError(f"a day is from 0 to {DAYS - 1}")
        state["sun"][0], state["score"][0] = numbers()
        state["sun"][1], state["score"][1], enemy_asleep = numbers()
        state["asleep"], state["trees"], state["dormant"] = (0, bool(enemy_asleep)), 0, 0
        for cell, size, is_mine, is_dormant in [numbers() for _ in range(int(read_line()))]:
            state["trees"][1 - is_mine, size] |= 1 << BITS[cell]
            state["dormant"] |= is_dormant << BITS[cell]
        return [read_line().strip() for _ in range(int(read_line()))]
