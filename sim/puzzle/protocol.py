"""A game under the built-in referee, as Python sees it."""

from collections.abc import Sequence

from sim.contest import table as contest
from sim.puzzle.notation import drawn
from sim.puzzle.records import GAME, VISIBLE_PAIRS


class Table(contest.Table):
    referee = "sim.puzzle.referee"
    layout = GAME
    expected = "not 'column rotation'"

    def new_record(self, seed: int) -> contest.GameRecord:
        return {"seed": seed, "note": "", "turns": [], "result": None}

    def shown(self) -> contest.GameRecord:
        game = self.state[0]
        queue = game["pairs"][game["turn"] : game["turn"] + VISIBLE_PAIRS]
        return {"queue": queue.tolist(), "scores": game["scores"].tolist(), "grids": list(map(drawn, game["grids"]))}

    def play(self, answers: Sequence[str | None]) -> None:
        self.record["turns"].append(self.shown() | {"outputs": list(answers)})
        self.advance(answers)
        if self.over:
            self.record["result"] = self.results()

    def scores(self) -> list[int]:
        results, faults = self.results(), self.faults
        if not any(results) and not all(faults):
            return [0, 0]  # both lost on one turn, which is a draw whatever the reasons
        return [-1 if fault else result for fault, result in zip(faults, results, strict=True)]
