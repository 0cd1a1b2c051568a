"""Recorded games: checking them against the engine, and drawing them."""

from collections.abc import Iterator

from sim.contest.table import GameRecord, differences
from sim.contract import Frame
from sim.forest.board import CELLS
from sim.forest.protocol import Table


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
