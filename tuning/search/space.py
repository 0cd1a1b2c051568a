"""Parameter sets as points in a unit cube, which is all that the search methods see.

A number has one coordinate. An integer or a two-way choice has one too, cut into equal cells. A longer choice has one
for each option, and the highest wins.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from params.schema import Knob

Points = NDArray[np.float64]
Params = dict[str, Any]

CHOICE_HEAD_START = 0.2  # of the starting option over the others
CHOICE_LUCK = 0.1


def distributions_of(knobs: Iterable[Knob]) -> dict[str, BaseDistribution]:
    def distribution(knob: Knob) -> BaseDistribution:
        if knob.kind == "float":
            return FloatDistribution(knob.low, knob.high, log=knob.log)
        if knob.kind == "int":
            return IntDistribution(int(knob.low), int(knob.high), log=knob.log)
        return CategoricalDistribution(knob.choices or (False, True))

    return {knob.name: distribution(knob) for knob in knobs}


class _Line:
    """A number, continuous or in steps."""

    size = 1

    def __init__(self, low: float, high: float, step: float, log: bool, whole: bool) -> None:
        self.low, self.high, self.step, self.log, self.whole = low, high, step, log, whole
        self._origin = self._scaled(low - step / 2)
        self._length = self._scaled(high + step / 2) - self._origin

    def _scaled(self, values: Any) -> Any:
        return np.log(values) if self.log else values

    def encode(self, values: Sequence[Any]) -> Points:
        return ((self._scaled(np.array(values, float)) - self._origin) / self._length)[:, None]

    def decode(self, points: Points, luck: Points) -> list[Any]:
        values = self._origin + points[:, 0] * self._length
        values = np.exp(values) if self.log else values
        if self.step:
            values = self.low + self.step * np.floor((values - self.low) / self.step + luck[:, 0])
        elif self.log:
            values = np.array([float(f"{value:.{self._digits(self._length) + 1}g}") for value in values])
        else:
            values = np.round(values, self._digits(self._length))
        return np.clip(values, self.low, self.high).astype(int if self.whole else float).tolist()

    @staticmethod
    def _digits(length: float) -> int:
        """Enough to cut the range into a thousand parts or more."""
        return 3 - math.floor(math.log10(length))

    def cell(self, start: Any) -> float:
        return self.step / (start if self.log else 1) / self._length


class _Toggle(_Line):
    def __init__(self, options: Sequence[Any]) -> None:
        super().__init__(0, 1, 1, log=False, whole=True)
        self._options = options

    def encode(self, values: Sequence[Any]) -> Points:
        return super().encode([self._options.index(value) for value in values])

    def decode(self, points: Points, luck: Points) -> list[Any]:
        return [self._options[index] for index in super().decode(points, luck)]


class _Choice:
    def __init__(self, options: Sequence[Any]) -> None:
        self._options, self.size = options, len(options)

    def encode(self, values: Sequence[Any]) -> Points:
        chosen = np.eye(self.size)[[self._options.index(value) for value in values]]
        return 0.25 + chosen / 2

    def decode(self, points: Points, luck: Points) -> list[Any]:
        return [self._options[index] for index in np.argmax(points + CHOICE_LUCK * luck, axis=1)]

    def cell(self, start: Any) -> float:
        return 0.5


def _axis(distribution: BaseDistribution) -> _Line | _Choice:
    if isinstance(distribution, CategoricalDistribution):
        return (_Toggle if len(distribution.choices) == 2 else _Choice)(distribution.choices)
    assert isinstance(distribution, IntDistribution | FloatDistribution)
    whole = isinstance(distribution, IntDistribution)
    return _Line(distribution.low, distribution.high, distribution.step or 0, distribution.log, whole)


class Space:
    def __init__(self, distributions: Mapping[str, BaseDistribution], start: Mapping[str, Any]) -> None:
        self.distributions = dict(sorted(distributions.items()))
        self._axes = {name: _axis(distribution) for name, distribution in self.distributions.items()}
        ends = np.cumsum([axis.size for axis in self._axes.values()]).tolist()
        self.slices = {
            name: slice(end - axis.size, end) for (name, axis), end in zip(self._axes.items(), ends, strict=True)
        }
        self.start_params = {name: start[name] for name in self._axes}
        self.start = self.encode([start])[0]
        for name, axis in self._axes.items():
            if isinstance(axis, _Choice):
                self.start[self.slices[name]] = 0.5 + (self.start[self.slices[name]] - 0.5) * 2 * CHOICE_HEAD_START
        # By coordinate: the distance between neighbouring values, or 0 where there are no steps.
        self.cells = np.concatenate([[axis.cell(start[name])] * axis.size for name, axis in self._axes.items()])

    def encode(self, sets: Sequence[Mapping[str, Any]]) -> Points:
        return np.hstack([axis.encode([values[name] for values in sets]) for name, axis in self._axes.items()])

    def decode(self, points: Points, luck: Points | None = None) -> list[Params]:
        """`luck`, from 0 to 1, rounds at random, so that a point between two integers plays as a mix of both."""
        luck = np.full_like(points, 0.5) if luck is None else luck
        columns = []
        for name, axis in self._axes.items():
            part = self.slices[name]
            unmoved = (points[:, part] == self.start[part]).all(axis=1).tolist()
            values = axis.decode(points[:, part], luck[:, part])
            columns.append(
                [self.start_params[name] if same else value for same, value in zip(unmoved, values, strict=True)]
            )
        return [dict(zip(self._axes, row, strict=True)) for row in zip(*columns, strict=True)]


def middle(distribution: BaseDistribution) -> Any:
    """Where a knob starts when nobody says."""
    if isinstance(distribution, CategoricalDistribution):
        return distribution.choices[0]
    if distribution.single():
        assert isinstance(distribution, IntDistribution | FloatDistribution)
        return distribution.low
    half = np.full((1, 1), 0.5)
    return _axis(distribution).decode(half, half)[0]
