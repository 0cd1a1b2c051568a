"""Strength along each knob, as the model of a search's games has it."""

from typing import Literal

from pydantic import BaseModel

from params.schema import Value
from tuning.judge.results import IfAny
from tuning.store.documents import Key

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


class Curves(BaseModel, frozen=True):
    knobs: list[KnobCurve]


CURVES = Key("curves", Curves)
