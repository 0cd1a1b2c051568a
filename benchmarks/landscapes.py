"""Synthetic games whose true strength is known: a player wins with the logistic of its lead in Elo."""

import zlib
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from benchmarks.objectives import TableTarget
from params.schema import Knob, Values, choice, integer, number, switch
from sim.contract import FORFEIT, Floats, Seeds


def chance_of(seeds: Seeds, *tables: Floats) -> Floats:
    """From 0 to 1. As in a real game, other parameters on the same seed give an unrelated result."""
    keys = seeds.astype(np.uint64)
    for table in tables:
        bits = np.ascontiguousarray(table).view(np.uint64)
        keys = keys * np.uint64(31) + (bits ^ bits >> np.uint64(32)) @ (
            2 * np.arange(bits.shape[1], dtype=np.uint64) + 1
        )
    for multiplier in (0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93, 0xD6E8FEB86659FD93):
        keys = (keys ^ keys >> np.uint64(32)) * np.uint64(multiplier)
    return keys / 2.0**64


def win_chance(elo: Floats) -> Floats:
    return 1 / (1 + 10 ** np.clip(-elo / 400, -30, 30))


class Landscape(TableTarget):
    symmetric = True

    def __init__(self, name: str, knobs: Sequence[Knob], loss: Callable[[Floats], Floats]) -> None:
        """`loss` is each row's distance below the optimum, in Elo."""
        super().__init__(name, knobs)
        self.loss, self._start = loss, self.row(self.schema.defaults())[None]
        self.headroom = float(loss(self._start)[0])

    def lead(self, first: Floats, second: Floats) -> Floats:
        return self.loss(second) - self.loss(first)

    def elo(self, values: Values) -> float:
        """True strength over the start."""
        return float(self.lead(self.row(values)[None], self._start)[0])

    def scores(self, tables: list[Floats], seeds: Seeds) -> Floats:
        won = chance_of(seeds, *tables) < win_chance(self.lead(*tables))
        return np.column_stack([won, ~won]).astype(float)


class Cycle(Landscape):
    """The first two knobs are styles on a circle, each of which beats those just behind it."""

    def __init__(self) -> None:
        super().__init__(
            "cycle-6", _floats([0.05, 0.1, 0.5, 0.5, 0.5, 0.5]), lambda x: 500 * ((x[:, 2:] - 0.7) ** 2).sum(1)
        )
        self.headroom += 200

    def lead(self, first: Floats, second: Floats) -> Floats:
        return super().lead(first, second) + 100 * np.sin(2 * np.pi * (first - second)[:, :2]).sum(1)


class HarvestRace(Landscape):
    """Whoever harvests a little earlier than the other gets the richer soil, but every day of haste costs growth."""

    symmetric = False

    def __init__(self) -> None:
        knobs = [integer("day", 20, 10, 30), number("shade", 1, 0, 6), number("sun", 3, 0.3, 30, log=True)]
        super().__init__("harvest-race", knobs, lambda x: (x - [20, 1.5, 3]) ** 2 @ [14, 60, 20])
        self.headroom = self.elo({"day": 18, "shade": 1.5, "sun": 3})

    def lead(self, first: Floats, second: Floats) -> Floats:
        return super().lead(first, second) + 450 * np.tanh((second - first)[:, 0] / 2)


class Crossing(Landscape):
    """The bot crashes unless its first knob is below its second, and both have far to rise."""

    def __init__(self) -> None:
        knobs = _floats([10, 20, 40, 50, 60, 70], 0, 100)
        super().__init__("crossing-6", knobs, lambda x: np.abs(x - [60, 85, 50, 40, 60, 55]) @ [3, 2, 2, 2, 2, 2])

    def elo(self, values: Values) -> float:
        return super().elo(values) if float(values["x0"]) < float(values["x1"]) else -self.headroom

    def scores(self, tables: list[Floats], seeds: Seeds) -> Floats:
        crashed = np.column_stack([table[:, 0] >= table[:, 1] for table in tables])
        return np.where(crashed, FORFEIT, super().scores(tables, seeds))


class Disasters(Landscape):
    """For one player, in points. The first knob adds to the usual score, and risks a rare loss of far more."""

    seats = 1
    symmetric = False
    LOSS = 3000

    def __init__(self) -> None:
        knobs = _floats([0.4, 0.3, 0.5, 0.6, 0.4, 0.7])
        super().__init__("disasters-6", knobs, lambda x: self.LOSS * self._risk(x) - self._usual(x))

    @staticmethod
    def _risk(table: Floats) -> Floats:
        return 0.04 * table[:, 0] ** 3

    @staticmethod
    def _usual(table: Floats) -> Floats:
        return 40 * table[:, 0] - 200 * ((table[:, 1:] - [0.5, 0.35, 0.4, 0.55, 0.6]) ** 2).sum(1)

    def scores(self, tables: list[Floats], seeds: Seeds) -> Floats:
        luck = 100 * chance_of(seeds, tables[0])
        is_disaster = chance_of(seeds + 1, tables[0]) < self._risk(tables[0])
        return (500 + self._usual(tables[0]) + luck - self.LOSS * is_disaster)[:, None]


def _floats(start: Sequence[float] | Floats, low: float = 0, high: float = 1) -> list[Knob]:
    return [number(f"x{index}", float(value), low, high) for index, value in enumerate(start)]


def _bowl(
    name: str,
    count: int,
    relevant: int,
    headroom: float,
    rotated: bool = False,
    spread: float = 30,
    nearness: float = 1,
) -> Landscape:
    """A quadratic whose steepest direction is `spread` times as curved as its flattest.

    With a `nearness` below 1, the optimum is then moved that much closer to the start.
    """
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    start, optimum = rng.uniform(0.25, 0.75, count), rng.uniform(0.15, 0.85, count)
    axes = np.linalg.qr(rng.normal(size=(count, count)))[0] if rotated else np.eye(count)
    curvature = np.concatenate([np.geomspace(1, 1 / spread, relevant), np.zeros(count - relevant)])
    curvature *= headroom / (((start - optimum) @ axes) ** 2 @ curvature)
    optimum = start + nearness * (optimum - start)
    return Landscape(name, _floats(start), lambda x: ((x - optimum) @ axes) ** 2 @ curvature)


def _narrow() -> Landscape:
    """Four of ten knobs have a well a twentieth of the range wide, and are flat outside it."""
    start = np.linspace(0.3, 0.7, 10)
    optimum = start[:4] + np.array([0.04, -0.04, 0.03, -0.05])
    return Landscape(
        "narrow-10", _floats(start), lambda x: (150 * (1 - np.exp(-(((x[:, :4] - optimum) / 0.05) ** 2) / 2))).sum(1)
    )


def _lopsided() -> Landscape:
    """Each knob gains gently up to a point, and loses ten times as steeply beyond."""
    return Landscape("lopsided-6", _floats([0.3] * 6), lambda x: np.maximum(200 * (0.6 - x), 2000 * (x - 0.6)).sum(1))


def _ratios() -> Landscape:
    """Only the ratios of six weights matter, and six more knobs do nothing."""
    best = np.log([1.14, 0.89, 1.05, 0.87, 1.12, 0.95])
    knobs = [*_floats([1] * 6, 0.01, 20), *(number(f"idle{index}", 0.5, 0, 1) for index in range(6))]
    return Landscape("ratios-12", knobs, lambda x: 2400 * (np.log(x[:, :6]) - best).var(axis=1))


def _thousandfold() -> Landscape:
    """The knobs look alike, and the touchiest is a thousand times as sensitive as the dullest."""
    scales = np.geomspace(0.03, 30, 12)
    optimum = 1 + scales * np.random.default_rng(1).choice([-1, 1], 12)
    return Landscape(
        "thousandfold-12", _floats([1] * 12, -100, 100), lambda x: 20 * (((x - optimum) / scales) ** 2).sum(1)
    )


def _many() -> Landscape:
    rng = np.random.default_rng(2)
    start = rng.uniform(5, 50, 200)
    optimum, curvature = start * (1 + 0.4 * rng.normal(size=200)), np.geomspace(1, 0.003, 200) / start**2
    curvature *= 300 / (curvature @ (optimum - start) ** 2)
    return Landscape("many-200", _floats(start, -200, 200), lambda x: (x - optimum) ** 2 @ curvature)


def _mixed() -> Landscape:
    highs = np.array([1] * 6 + [3, 4, 6, 10, 40])
    knobs = [
        *_floats([0.5] * 6),
        *(integer(f"n{index}", 2, 0, high) for index, high in enumerate(highs[6:].tolist())),
        *(switch(f"s{index}", False) for index in range(5)),
        *(choice(f"c{index}", "a", ("a", "b", "c", "d")) for index in range(3)),
    ]
    optimum = np.array([0.3, 0.7, 0.6, 0.4, 0.5, 0.75, 1 / 3, 0.75, 0.5, 0.5, 0.3])
    wanted, stakes = np.array([1, 1, 0, 0, 1]), np.array([30, 15, 30, 15, 0])
    penalties = np.array([[30, 45, 0, 20], [0, 25, 25, 40], [15, 15, 30, 0]])

    def loss(x: Floats) -> Floats:
        discrete = np.abs(x[:, 11:16] - wanted) @ stakes + penalties[np.arange(3), x[:, 16:].astype(int)].sum(1)
        return 250 * ((x[:, :11] / highs - optimum) ** 2).sum(1) + discrete

    return Landscape("mixed-19", knobs, loss)


def _idle() -> Landscape:
    """Four knobs matter, and six are settings that no game reads."""
    settings = [8000.0, 0.45, 3.0, 1.0, 20.0, 0.7]
    idle = [number(f"idle{index}", value, -np.inf, np.inf) for index, value in enumerate(settings)]
    knobs = [*_floats([0.3, 0.5, 0.6, 0.4]), *idle]
    return Landscape("idle-10", knobs, lambda x: 600 * ((x[:, :4] - [0.55, 0.3, 0.35, 0.6]) ** 2).sum(1))


def _optimal() -> Landscape:
    start, curvature = np.linspace(0.3, 0.7, 20), np.geomspace(1500, 30, 20)
    return Landscape("optimal-20", _floats(start), lambda x: (x - start) ** 2 @ curvature)


def _touchy(name: str, count: int, headroom: float) -> Landscape:
    """A bot that its author has tuned with care. Its weights act together, and all wrecked sets are alike."""
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    start, offsets = np.round(np.exp(rng.normal(1, 1, count)), 2), rng.normal(size=count)
    axes = np.linalg.qr(np.eye(count) + rng.normal(size=(count, count)) / np.sqrt(count))[0]
    curvature = np.geomspace(1, 0.02, count)
    curvature *= 6000 / curvature.sum()  # so a move of a fifth in every weight costs some 200 Elo
    best = 1 + offsets * np.sqrt(headroom / ((offsets @ axes) ** 2 @ curvature))

    def loss(table: Floats) -> Floats:
        return -600 * np.expm1(-(((table / start - best) @ axes) ** 2 @ curvature) / 600)

    return Landscape(name, _floats(start.astype(float), -np.inf, np.inf), loss)


LANDSCAPES: dict[str, Callable[[], Landscape]] = {
    "lopsided-6": _lopsided,
    "ratios-12": _ratios,
    "cycle-6": Cycle,
    "thousandfold-12": _thousandfold,
    "many-200": _many,
    "bowl-5": partial(_bowl, "bowl-5", 5, 5, 150),
    "bowl-30": partial(_bowl, "bowl-30", 30, 30, 200),
    "sparse-60": partial(_bowl, "sparse-60", 60, 6, 150, spread=5),
    "ridge-20": partial(_bowl, "ridge-20", 20, 20, 200, rotated=True, spread=300),
    "narrow-10": _narrow,
    "mixed-19": _mixed,
    "idle-10": _idle,
    "optimal-20": _optimal,
    "near-best-10": partial(_bowl, "near-best-10", 10, 10, 600, nearness=0.15),
    "touchy-10": partial(_touchy, "touchy-10", 10, 80),
    "touchy-20": partial(_touchy, "touchy-20", 20, 20),
    "harvest-race": HarvestRace,
    "crossing-6": Crossing,
    "disasters-6": Disasters,
}
