"""The contest's text protocol, from the referee's side."""

import re
from collections.abc import Sequence

import numpy as np

from sim.contest import table as contest
from sim.puzzle import kernels
from sim.puzzle.notation import NO_MOVE, drawn, move_number
from sim.puzzle.records import GAME, VISIBLE_PAIRS

ANSWER = re.compile(r"([-+]?[0-9]{1,9})(?: +([0-3])(?= |$))?(?: .*)?", re.DOTALL)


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
