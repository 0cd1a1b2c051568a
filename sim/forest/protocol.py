"""A game under the built-in referee, as Python sees it."""

import random
import struct
from collections.abc import Sequence

from sim.contest import table as contest
from sim.forest.board import BITS, INNER, MIDDLE
from sim.forest.notation import action_text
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
