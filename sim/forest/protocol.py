"""A game under the built-in referee, as Python sees it: playing it, checking a record of it, and drawing that."""

import random
import struct
from collections.abc import Iterator, Sequence

from sim.contest import table as contest
from sim.contest.table import GameRecord, differences
from sim.contract import Frame
from sim.forest.board import BITS, CELLS, INNER, MIDDLE, action_text
from sim.forest.records import TABLE
from sim.machine.records import Array

GENERATOR = struct.Struct(f"{TABLE['shuffler'].shape[0]}I")


class Table(contest.Table):
    referee = "sim.forest.referee"
    layout = TABLE
    expected = "which is not an action"

    def new_state(self, seed: int) -> Array:
        tables = super().new_state(seed)
        GENERATOR.pack_into(tables["shuffler"][0], 0, *random.Random(seed).getstate()[1])
        return tables

    def new_record(self, seed: int) -> contest.GameRecord:
        soil = int(self.state["state"]["soil"][0])
        levels = [(1 + (MIDDLE >> bit & 1) + (INNER >> bit & 1)) * (soil >> bit & 1) for bit in BITS]
        return {"seed": str(seed), "richness": levels, "start": self.shown(), "turns": [], "final": None}

    def shown(self) -> contest.GameRecord:
        state = self.state["state"][0]
        dormant = int(state["dormant"])
        trees = [
            [cell, size, owner, dormant >> bit & 1]
            for owner, by_size in enumerate(state["trees"].tolist())
            for size, cells in enumerate(by_size)
            for cell, bit in enumerate(BITS)
            if cells >> bit & 1
        ]
        numbers = {key: state[key].tolist() for key in ("day", "nutrients", "sun", "score")}
        return numbers | {"waiting": state["asleep"].tolist(), "trees": sorted(trees)}

    def _legal(self, seat: int) -> list[str]:
        table = self.state[0]
        return sorted(map(action_text, table["actions"][seat, : table["action_counts"][seat]].tolist()))

    def play(self, answers: Sequence[str | None]) -> None:
        legal = [self._legal(0), self._legal(1)]
        said = ("TIMEOUT" if answer is None else answer for answer in answers)
        heard = [answer if actions else None for answer, actions in zip(said, legal, strict=True)]
        self.advance(answers)
        self.record["turns"].append({"legal": legal, "actions": heard, "after": self.shown()})
        if self.over:
            first, second = self.results()
            self.record["final"] = {
                "score": [first, second],
                "winner": None if first == second else int(second > first),
            }

    def scores(self) -> list[int]:
        return self.results()


def check(record: GameRecord) -> Iterator[str]:
    table = Table(int(record["seed"]))
    yield from differences({key: record[key] for key in ("richness", "start")}, table.record, "the set-up")
    for number, turn in enumerate(record["turns"], 1):
        if table.over:
            yield f"turn {number}: the game is already over by the rules"
            return
        first, second = turn["actions"]
        table.play([first, second])
        played = table.record["turns"][-1]
        expected = {key: turn[key] for key in ("legal", "legal_count") if key in turn} | {"after": turn["after"]}
        yield from differences(expected, played | {"legal_count": list(map(len, played["legal"]))}, f"turn {number}")
    yield from differences({"final": record["final"]}, table.record, "the end")


def _drawn(state: GameRecord, richness: list[int]) -> list[str]:
    """A tree is its owner (A or B, lower case while dormant) and its size. `.` is soil and `#` a hole."""
    trees = {cell: f"{('AB', 'ab')[dormant][owner]}{size}" for cell, size, owner, dormant in state["trees"]}
    lines = []
    for row in range(7):
        cells = [CELLS[bit] for bit in range(8 * row, 8 * row + 8) if bit in CELLS]
        symbols = [trees.get(cell, " ." if richness[cell] else " #") for cell in cells]
        lines.append("  " * abs(row - 3) + "  ".join(symbols))
    return lines


def frames(record: GameRecord) -> list[Frame]:
    shown, state = [], record["start"]
    for turn in record["turns"]:
        sides = (
            f"{name} has {state['score'][seat]} points, {state['sun'][seat]} sun: {turn['actions'][seat] or 'asleep'}"
            for seat, name in enumerate("AB")
        )
        shown.append(Frame(f"Day {state['day']}. " + "; ".join(sides), _drawn(state, record["richness"])))
        state = turn["after"]
    return [*shown, Frame("Result: {} to {}".format(*record["final"]["score"]), _drawn(state, record["richness"]))]
