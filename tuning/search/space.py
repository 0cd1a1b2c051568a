"""The knobs being searched, as arrays. A set is a row of `Knob.code`s; a point is its numbers on their scales."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from params.constraints import CONSTANT, Constraint
from params.schema import Knob, Values
from sim.contract import Floats


class Space:
    def __init__(
        self,
        knobs: Sequence[Knob],
        start: Values,
        origin: Values | None = None,
        constraints: Sequence[Constraint] = (),
        is_solo: bool = False,
    ) -> None:
        """A knob with no range is fenced round `start`. A method begins at `origin`, if that is another set."""
        self.is_solo = is_solo
        self.knobs = tuple(knob.fenced(start[knob.name]) for knob in knobs)
        self.start = self.row(origin or start)
        self.is_number = np.array([knob.numeric for knob in knobs], bool)
        self.numbers = [knob for knob in self.knobs if knob.numeric]
        self.options = [knob for knob in self.knobs if not knob.numeric]
        self.bounded = np.array([knob.bounded for knob in knobs if knob.numeric], bool)
        self._open = {knob.name for knob in knobs if not knob.bounded}
        self.log = np.array([knob.log for knob in self.numbers], bool)
        self.whole = np.array([knob.kind == "int" for knob in self.numbers], bool)
        self.low, self.high = (
            np.array([getattr(knob, end) for knob in self.numbers], float) for end in ("low", "high")
        )
        self.span = self.scaled(self.high) - self.scaled(self.low)
        self.constraints = [each for each in (self._linear(each, start) for each in constraints) if each[0].any()]

    def _linear(self, constraint: Constraint, start: Values) -> tuple[Floats, float]:
        """A row times these factors may be at most this limit. Knobs that are not searched stay at the start."""
        factors = {knob.name: constraint.terms.get(knob.name, 0.0) for knob in self.knobs}
        held = sum(constraint.terms[name] * float(start[name]) for name in constraint.names if name not in factors)
        return np.array(list(factors.values())), -held - constraint.terms.get(CONSTANT, 0.0)

    def row(self, values: Values) -> Floats:
        return np.array([knob.code(values[knob.name]) for knob in self.knobs])

    def values(self, row: Floats) -> Values:
        return {knob.name: knob.decoded(code) for knob, code in zip(self.knobs, row.tolist(), strict=True)}

    def scaled(self, numbers: Floats) -> Floats:
        return np.log(numbers, out=numbers.copy(), where=self.log) if self.log.any() else numbers

    def points(self, rows: Floats) -> Floats:
        return self.scaled(rows[..., self.is_number])

    def unscaled(self, points: Floats, rounding: Floats | float = 0.5) -> Floats:
        """`rounding`, from 0 to 1, may be random, so that a point between two integers plays as a mix of both."""
        numbers = np.exp(np.minimum(points, 50), out=points.copy(), where=self.log) if self.log.any() else points
        if self.whole.any():
            numbers = np.where(self.whole, np.floor(numbers + rounding), numbers)
        return np.clip(numbers, self.low, self.high)

    def cells(self, point: Floats) -> Floats:
        """The distance between neighbouring values there, or 0 where there are no steps."""
        return self.whole * np.exp(-point * self.log)

    def tidied(self, point: Floats, precision: Floats, origin: Floats) -> Floats:
        """A point's numbers as a person would write them. One that is still the `origin`'s keeps every digit."""
        start = origin[self.is_number]
        numbers = self.unscaled(point)
        steps = precision * np.where(self.log, numbers, 1)
        tidy = [knob.tidied(*each) for knob, *each in zip(self.numbers, numbers.tolist(), steps.tolist(), strict=True)]
        moved = np.where(self.whole, numbers, tidy)
        return np.clip(np.where(point == self.scaled(start), start, moved), self.low, self.high)

    def from_cube(self, cube: Floats, rounding: Floats | float = 0.5) -> Floats:
        """For the methods that go by ranges: rows from points with a coordinate from 0 to 1 for every knob."""
        low, high = self._reach()
        counts = np.array([len(knob.options) for knob in self.knobs])
        rows = np.clip(np.floor(cube * counts), 0, counts - 1)
        part = rounding[..., self.is_number] if isinstance(rounding, np.ndarray) else rounding
        rows[..., self.is_number] = self.unscaled(low + cube[..., self.is_number] * (high - low), part)
        return rows

    def to_cube(self, row: Floats) -> Floats:
        low, high = self._reach()
        cube = (row + 0.5) / [len(knob.options) or 1 for knob in self.knobs]
        cube[self.is_number] = (self.points(row) - low) / (high - low)
        return np.clip(cube, 0, 1)

    def rounded(self, row: Floats) -> Floats:
        """To a thousandth of each range."""
        (low, high), tidy = self._reach(), row.copy()
        tidy[self.is_number] = self.tidied(self.points(row), (high - low) / 1000, self.start)
        return tidy

    def ranged_knobs(self) -> list[Knob]:
        ends = (self.values(self.from_cube(np.full(len(self.knobs), end))) for end in (0.0, 1.0))
        (low, high), start = ends, self.values(self.start)
        return [
            replace(knob, default=start[knob.name], low=float(low[knob.name]), high=float(high[knob.name]))
            if knob.name in self._open
            else knob
            for knob in self.knobs
        ]

    def cube_cells(self) -> Floats:
        low, high = self._reach()
        cells = 1 / np.array([len(knob.options) or 1 for knob in self.knobs])
        cells[self.is_number] = self.cells(self.points(self.start)) / (high - low)
        return cells

    def _reach(self) -> tuple[Floats, Floats]:
        """A knob's range, or if it has none, twice the size of its start on either side."""
        start = self.points(self.start)
        reach = np.where(self.bounded, np.inf, np.where(self.log | (start == 0), 2, 2 * np.abs(start)))
        return np.maximum(self.scaled(self.low), start - reach), np.minimum(self.scaled(self.high), start + reach)
