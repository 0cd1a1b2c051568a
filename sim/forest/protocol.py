"""The contest's text protocol, from the referee's side."""

import random
import re
from collections.abc import Sequence

import numpy as np

from sim.contest import table as contest
from sim.forest import kernels
from sim.forest.board import BITS, CELL_COUNT, CELLS, STEPS
from sim.forest.notation import DAYS, WAIT, action_text
from sim.forest.records import STATE
from sim.forest.rules import richness

ANSWER = re.compile(r"(WAIT|(?:GROW|COMPLETE) \d+|SEED \d+ \d+)(?:\s.*)?", re.ASCII | re.DOTALL)
MAX_ACTIONS = 1024


def normalised(answer: str | None) -> str | None:
    """An answer without its message; None if it disqualifies."""
    found = ANSWER.fullmatch(answer or "")
    if not found:
        return None
    word, *numbers = found[1].split()
    numbers = [number.lstrip("0") or "0" for number in numbers]
    if any(len(number) > 10 or int(number) >= 2**31 for number in numbers):
        return None
    return " ".join([word, *numbers])


class Table(contest.Table):
    def __init__(self, seed: int) -> None:
        self._games = np.zeros(1, STATE)
        kernels.start_game(self._games, seed)
        self._shuffler = random.Random(seed)
        self.over, self.faults = False, [None, None]
        soil = int(self._games["soil"][0])
        levels = [richness(bit) * (soil >> bit & 1) for bit in BITS]
        self.record = {"seed": str(seed), "richness": levels, "start": self.shown(), "turns": [], "final": None}

    def shown(self) -> contest.GameRecord:
        state = self._games[0]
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

    def legal(self, seat: int) -> dict[str, int]:
        if self._games["asleep"][0, seat]:
            return {}
        actions = np.zeros(MAX_ACTIONS, np.int64)
        count = kernels.list_actions(self._games, seat, actions)
        return {action_text(move): move for move in actions[:count].tolist()}

    def _board_lines(self) -> list[str]:
        return [str(CELL_COUNT)] + [
            " ".join(map(str, [cell, self.record["richness"][cell], *(CELLS.get(bit + step, -1) for step in STEPS)]))
            for cell, bit in enumerate(BITS)
        ]

    def prompts(self) -> list[str | None]:
        shown = self.shown()
        return [None if shown["waiting"][seat] else self._prompt(shown, seat) for seat in range(2)]

    def _prompt(self, shown: contest.GameRecord, seat: int) -> str:
        actions = list(self.legal(seat))
        self._shuffler.shuffle(actions)
        actions.sort(key=lambda text: "WCGS".index(text[0]))
        lines = [
            *([] if self.record["turns"] else self._board_lines()),
            shown["day"],
            shown["nutrients"],
            f"{shown['sun'][seat]} {shown['score'][seat]}",
            f"{shown['sun'][1 - seat]} {shown['score'][1 - seat]} {shown['waiting'][1 - seat]}",
            len(shown["trees"]),
            *(f"{cell} {size} {int(owner == seat)} {dormant}" for cell, size, owner, dormant in shown["trees"]),
            len(actions),
            *actions,
        ]
        return "".join(f"{line}\n" for line in lines)

    def play(self, answers: Sequence[str | None]) -> None:
        legal, moves, heard = [self.legal(0), self.legal(1)], [WAIT, WAIT], list(answers)
        for seat, answer in enumerate(answers):
            if not legal[seat]:
                heard[seat] = None
            elif answer is None:
                heard[seat], self.faults[seat] = "TIMEOUT", "gave no answer"
            elif (text := normalised(answer)) is None:
                self.faults[seat] = f"answered {answer[:60]!r}, which is not an action"
            else:
                moves[seat] = legal[seat].get(text, WAIT)
        finals = list(kernels.advance(self._games, moves[0], moves[1], any(self.faults)))
        if any(self.faults):
            finals = [self._score_after_fault(seat) for seat in range(2)]
        self.record["turns"].append({"legal": list(map(sorted, legal)), "actions": heard, "after": self.shown()})
        self.over = any(self.faults) or bool(self._games["day"][0] == DAYS)
        if self.over:
            self.record["final"] = {
                "score": finals,
                "winner": None if finals[0] == finals[1] else int(np.argmax(finals)),
            }

    def _score_after_fault(self, seat: int) -> int:
        state = self._games[0]
        if self.faults[seat]:
            state["score"][seat] = -1
            return -1
        trees = sum(cells.bit_count() for cells in state["trees"][seat].tolist())
        return int(state["score"][seat] + state["sun"][seat] // 3 + trees)

    def scores(self) -> list[int]:
        return self.record["final"]["score"]
