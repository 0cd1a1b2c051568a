"""Strength along each knob, as the model of a search's games has it."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import BaseModel

from params.schema import Knob, Value
from sim.contract import Floats
from tuning.judge.results import IfAny, Interval
from tuning.store.documents import Key, StoredArray

Effect = Literal["matters", "flat", "too few games to say"]


class KnobCurve(BaseModel, frozen=True):
    """The gain at each value over the knob's starting value, with its 95% band: in Elo, or in a solo game's score."""

    name: str
    effect: Effect
    values: list[Value]
    elo: IfAny[list[float]] = None
    elo_low: IfAny[list[float]] = None
    elo_high: IfAny[list[float]] = None
    mean: IfAny[list[float]] = None
    mean_low: IfAny[list[float]] = None
    mean_high: IfAny[list[float]] = None

    @property
    def intervals(self) -> list[Interval]:
        """By value."""
        parts = self.elo or self.mean, self.elo_low or self.mean_low, self.elo_high or self.mean_high
        return [Interval(*each) for each in zip(*(part or [] for part in parts), strict=True)]


class Profile(BaseModel, frozen=True):
    """A curve as far as any game has gone, with no band. Its points are on the knob's scale."""

    points: StoredArray
    gains: StoredArray


class Curves(BaseModel, frozen=True):
    knobs: list[KnobCurve]
    profiles: list[Profile]

    def gains(self, knobs: Sequence[Knob], rows: Floats) -> Floats:
        """Of each set over the start."""
        total = np.zeros(len(rows))
        for knob, profile, codes in zip(knobs, self.profiles, rows.T, strict=True):
            total += np.interp(np.log(codes) if knob.log else codes, profile.points, profile.gains)
        return np.array([float(f"{gain:.5g}") for gain in total])


CURVES = Key("curves", Curves)
