"""Synthetic games whose true strength is known: a player wins with the logistic of its lead in Elo."""

import zlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from params.schema import Knob, Schema, Values, choice, integer, number, switch
from sim.contract import Outcomes, Plan, Player, Seeds, Target

Points = Any  # a row per parameter set, a column per knob, each from 0 to 1


class Landscape(Target):
    version = "1"
    efforts = ("only",)
    symmetric = True
    plan = Plan(60, (("only", 1.0),), "only", 1000)

    def __init__(self, name: str, knobs: Sequence[Knob], loss: Callable[[Points], Any]) -> None:
        """`loss` is the distance below the optimum, in Elo."""
        self.name = self.reference = name
        self.schema, self.loss = Schema(tuple(knobs)), loss
        self.headroom = float(loss(self._point(self.schema.defaults())))

    def _point(self, values: Values) -> Points:
        return np.array([_position(knob, values[knob.name]) for knob in self.schema])

    def elo(self, values: Values) -> float:
        """True strength over the start."""
        return self.headroom - float(self.loss(self._point(values)))

    def play(self, players: Sequence[Player], effort: str, seeds: Seeds) -> Outcomes:
        first, second = (player.values for player in players)
        chance = 1 / (1 + 10 ** np.clip((self.elo(second) - self.elo(first)) / 400, -30, 30))
        # As in a real game, other parameters on the same seed give an unrelated result.
        luck = zlib.crc32(self._point(first).tobytes() + self._point(second).tobytes())
        won = np.array([_uniform(int(seed) << 32 | luck) for seed in seeds]) < chance
        return Outcomes(np.column_stack([won, ~won]).astype(float))


def _uniform(key: int) -> float:
    for multiplier in (0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93, 0xD6E8FEB86659FD93):
        key = (key ^ key >> 32) * multiplier % 2**64
    return key / 2**64


def _position(knob: Knob, value: Any) -> float:
    return knob.choices.index(value) / (len(knob.choices) - 1) if knob.choices else knob.fraction(float(value))


def _floats(start: Points) -> list[Knob]:
    return [number(f"x{index}", float(value), 0, 1) for index, value in enumerate(start)]


def _bowl(
    name: str, count: int, relevant: int, headroom: float, rotated: bool = False, spread: float = 30
) -> Landscape:
    """A quadratic whose steepest direction is `spread` times as curved as its flattest."""
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    start, optimum = rng.uniform(0.25, 0.75, count), rng.uniform(0.15, 0.85, count)
    axes = np.linalg.qr(rng.normal(size=(count, count)))[0] if rotated else np.eye(count)
    curvature = np.concatenate([np.geomspace(1, 1 / spread, relevant), np.zeros(count - relevant)])
    curvature *= headroom / (((start - optimum) @ axes) ** 2 @ curvature)
    return Landscape(name, _floats(start), lambda x: ((x - optimum) @ axes) ** 2 @ curvature)


def _narrow() -> Landscape:
    """Four of ten knobs have a well a twentieth of the range wide, and are flat outside it."""
    start = np.linspace(0.3, 0.7, 10)
    optimum = start[:4] + np.array([0.04, -0.04, 0.03, -0.05])
    return Landscape(
        "narrow-10", _floats(start), lambda x: (150 * (1 - np.exp(-(((x[..., :4] - optimum) / 0.05) ** 2) / 2))).sum(-1)
    )


def _cliffs() -> Landscape:
    """Each knob is six times as steep above its optimum as below."""
    start, optimum = np.full(12, 0.5), np.linspace(0.35, 0.8, 12)
    return Landscape(
        "cliffs-12", _floats(start), lambda x: (np.where(x > optimum, 1500, 250) * (x - optimum) ** 2).sum(-1)
    )


def _mixed() -> Landscape:
    knobs = [
        *_floats(np.full(6, 0.5)),
        *(integer(f"n{index}", 2, 0, high) for index, high in enumerate((3, 4, 6, 10, 40))),
        *(switch(f"s{index}", False) for index in range(5)),
        *(choice(f"c{index}", "a", ("a", "b", "c", "d")) for index in range(3)),
    ]
    optimum = np.array([0.3, 0.7, 0.6, 0.4, 0.5, 0.75, 1 / 3, 0.75, 0.5, 0.5, 0.3])
    wanted, stakes = np.array([1, 1, 0, 0, 1]), np.array([30, 15, 30, 15, 0])
    penalties = np.array([[30, 45, 0, 20], [0, 25, 25, 40], [15, 15, 30, 0]])

    def loss(x: Points) -> Any:
        chosen = np.rint(x[..., 16:] * 3).astype(int)
        discrete = np.abs(x[..., 11:16] - wanted) @ stakes + penalties[np.arange(3), chosen].sum(-1)
        return 250 * ((x[..., :11] - optimum) ** 2).sum(-1) + discrete

    return Landscape("mixed-19", knobs, loss)


def _optimal() -> Landscape:
    start, curvature = np.linspace(0.3, 0.7, 20), np.geomspace(1500, 30, 20)
    return Landscape("optimal-20", _floats(start), lambda x: (x - start) ** 2 @ curvature)


def flat() -> Landscape:
    """Nothing matters."""
    return Landscape("flat-5", _floats(np.full(5, 0.5)), lambda x: 0 * x.sum(-1))


LANDSCAPES = {
    landscape.name: landscape
    for landscape in (
        _bowl("bowl-5", 5, 5, 150),
        _bowl("bowl-30", 30, 30, 200),
        _bowl("sparse-60", 60, 6, 150, spread=5),
        _bowl("ridge-20", 20, 20, 200, rotated=True, spread=300),
        _bowl("distant-10", 10, 10, 1000),
        _narrow(),
        _cliffs(),
        _mixed(),
        _optimal(),
    )
}
