"""What the searches are measured on: small real games, the puzzle, and landscapes whose true strength is known."""

import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from importlib import import_module

import numpy as np

from params.schema import Knob, Schema, Values
from sim.contract import Builds, Efforts, Floats, Outcomes, Plan, Player, Probes, Seeds, Target
from sim.registry import load_target

BOARDS = ("othello", "connect_four", "kalah", "breakthrough", "tree_search")
SOLO_GAMES = ("blocks", "annealer")


class PricedBuilds(Builds):
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds

    def seconds(self) -> float:
        return self._seconds


class TableTarget(Target):
    """Plays from tables, with a row a game and a column a knob."""

    efforts = Efforts("only")
    plan = Plan(60, ("only",), "only", 1000)
    built: set[bytes] | None = None  # the sets that have played, if each needs a build

    def __init__(self, name: str, knobs: Sequence[Knob]) -> None:
        self.name = self.reference = name
        self.schema = Schema(tuple(knobs))

    def row(self, values: Values) -> Floats:
        return np.array([knob.code(values[knob.name]) for knob in self.schema])

    @abstractmethod
    def scores(self, tables: list[Floats], seeds: Seeds) -> Floats: ...

    def play(self, players: Sequence[Player], effort: str, seeds: Seeds) -> Outcomes:
        tables = [
            each.probes.table if each.probes else np.tile(self.row(each.values), (len(seeds), 1)) for each in players
        ]
        if self.built is not None:
            self.built.update(row.tobytes() for table in tables for row in table)
        return Outcomes(self.scores(tables, seeds))


@cache
def _batched(name: str) -> Callable[[Floats, Floats, Seeds], Floats]:
    import numba

    play = import_module(f"benchmarks.boards.{name}").play

    def games(first: Floats, second: Floats, seeds: Seeds) -> Floats:
        scores = np.empty((len(seeds), 2))
        for row in range(len(seeds)):
            scores[row, 0] = play(first[row], second[row], seeds[row])
            scores[row, 1] = 1 - scores[row, 0]
        return scores

    return numba.njit(nogil=True)(games)


class Board(TableTarget):
    def __init__(self, name: str) -> None:
        module = import_module(f"benchmarks.boards.{name}")
        super().__init__(name, module.KNOBS)
        self.work: float | None = getattr(module, "WORK", None)  # of a bot that searches

    def _rows(self, table: Floats) -> Floats:
        return np.column_stack([table, np.full(len(table), self.work)]) if self.work else np.ascontiguousarray(table)

    def scores(self, tables: list[Floats], seeds: Seeds) -> Floats:
        return _batched(self.name)(self._rows(tables[0]), self._rows(tables[1]), seeds)


@cache
def _batched_solo(name: str) -> Callable[[Floats, Seeds], Floats]:
    import numba

    play = import_module(f"benchmarks.boards.{name}").play

    def games(table: Floats, seeds: Seeds) -> Floats:
        scores = np.empty((len(seeds), 1))
        for row in range(len(seeds)):
            scores[row, 0] = play(table[row], seeds[row])
        return scores

    return numba.njit(nogil=True)(games)


class SoloGame(Board):
    seats = 1

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.relative = name == "annealer"

    def scores(self, tables: list[Floats], seeds: Seeds) -> Floats:
        return _batched_solo(self.name)(self._rows(tables[0]), seeds)


class ForestRules(TableTarget):
    """Photosynthesis between two bots that follow rules and do not search. Each starts to harvest on a set day."""

    def __init__(self) -> None:
        self._forest = load_target("forest-mcts")
        self._held = self._forest.schema.defaults() | {"complete_enemy_trees": 0}
        starts = {"complete_after_day": 20, "complete_own_trees": 0, "grow_last_day": 21, "grow_size_bias": 5}
        super().__init__("forest-rules", [replace(self._forest.schema[name], default=starts[name]) for name in starts])

    def scores(self, tables: list[Floats], seeds: Seeds) -> Floats:
        players = [Player(self._held, bot="rules-only", probes=Probes(self.schema.knobs, table)) for table in tables]
        return self._forest.play(players, "tiny", seeds).scores


def _puzzle(effort: str) -> Target:
    target = load_target("puzzle-eval")
    target.efforts = Efforts(*target.efforts.names[target.efforts.names.index(effort) :])
    return target


def _ten_times_wider(knob: Knob) -> Knob:
    start = float(knob.default)
    if knob.log:
        return replace(knob, low=max(knob.low / 10, knob.kind == "int"), high=10 * knob.high)
    return replace(knob, low=start - 10 * (start - knob.low), high=start + 10 * (knob.high - start))


RANGES: dict[str, Callable[[Knob], Knob]] = {
    "wide": _ten_times_wider,
    "open": lambda knob: replace(knob, low=-math.inf, high=math.inf),
}


def objective(name: str) -> Target:
    """`NAME+wide` has wider ranges, `NAME+open` has none, and in `NAME+built` each set needs a build."""
    from benchmarks.landscapes import LANDSCAPES

    name, _, variant = name.partition("+")
    makers: dict[str, Callable[[], Target]] = {
        **LANDSCAPES,
        **{board: partial(Board, board) for board in BOARDS},
        **{game: partial(SoloGame, game) for game in SOLO_GAMES},
        "forest-rules": ForestRules,
        "puzzle-depth1": partial(_puzzle, "depth1"),
        "puzzle-depth3": partial(_puzzle, "depth3"),
    }
    target = makers[name]()
    if variant == "built":
        assert isinstance(target, TableTarget)
        target.built = set()
        target.builds = PricedBuilds(1.0)
    elif variant:
        knobs = (RANGES[variant](knob) if knob.numeric and not knob.held else knob for knob in target.schema)
        target.schema = replace(target.schema, knobs=tuple(knobs))
    return target
