"""A game under the built-in referee, as Python sees it: playing it, checking a record of it, and drawing that."""

from collections.abc import Iterator, Sequence

import numpy as np

from sim.contest import table as contest
from sim.contest.table import GameRecord, differences, side_by_side
from sim.contract import Frame
from sim.machine.records import Array
from sim.puzzle import kernels
from sim.puzzle.grid import ILLEGAL
from sim.puzzle.notation import checked_pair, drawn, encoded, move_number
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


def drop_arrays(cases: Sequence[GameRecord]) -> tuple[Array, Array, Array, Array]:
    """The arguments of `kernels.drop_all`."""
    grids = np.array([encoded(case["grid"]) for case in cases])
    drops = np.array([(*checked_pair(case["pair"]), move_number(case["column"], case["rotation"])) for case in cases])
    return grids, drops, np.zeros_like(grids), np.zeros((len(cases), 2), np.int64)


def played_drop(case: GameRecord) -> GameRecord:
    grids, drops, after, outcomes = drop_arrays([case])
    if drops[0, 2] >= 0:
        kernels.drop_all(grids, drops, after, outcomes, 1)
    points, chain = outcomes[0].tolist()
    return {
        "legal": bool(drops[0, 2] >= 0) and points != ILLEGAL,
        "score": points,
        "chain": chain,
        "after": drawn(after[0]),
    }


def check(record: GameRecord) -> Iterator[str]:
    if "pair" in record:
        keys = ("legal", "score", "chain", "after") if record["legal"] else ("legal",)
        yield from differences({key: record[key] for key in keys}, played_drop(record), "the move")
        return
    table = Table(int(record["seed"]))
    for number, turn in enumerate(record["turns"], 1):
        if table.over:
            yield f"turn {number}: the game is already over by the rules"
            return
        yield from differences(
            {key: turn[key] for key in ("queue", "scores", "grids")}, table.shown(), f"turn {number}"
        )
        first, second = turn["outputs"]
        table.play([first, second])
    yield from differences({"result": record["result"]}, table.record, "the end")


def _spaced(grid: Sequence[str]) -> list[str]:
    return [" ".join(row) for row in grid]


def frames(record: GameRecord) -> list[Frame]:
    if "pair" in record:
        outcome = f"{record['score']} points, chain of {record['chain']}" if record["legal"] else "illegal"
        caption = f"Pair {record['pair']} at column {record['column']}, rotation {record['rotation']}: {outcome}"
        return [side_by_side(caption, _spaced(record["grid"]), _spaced(record["after" if record["legal"] else "grid"]))]
    shown = []
    for number, turn in enumerate(record["turns"], 1):
        (a, b), (left, right) = turn["queue"][0], turn["scores"]
        moves = " and ".join(map(repr, turn["outputs"]))
        caption = f"Turn {number}: scores {left} and {right}; pair {a} {b}; moves {moves}"
        shown.append(side_by_side(caption, *map(_spaced, turn["grids"])))
    return [*shown, Frame("Result: {} to {}".format(*record["result"]), shown[-1].lines)]
