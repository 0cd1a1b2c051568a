"""Small charts as SVG, which needs no script and takes the page's colours. This lays them out; chart.svg draws them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from params.schema import Knob, Value
from tuning.display.text import has_figure, value_text
from tuning.judge.results import Interval, Measure
from tuning.judge.statistics import OFF_THE_SCALE
from tuning.records.estimate import shown
from tuning.records.journal import KnobCurve
from tuning.records.settings import Settings
from tuning.records.summary import StoredStudy

LEFT, RIGHT, TOP, BOTTOM = 56, 22, 10, 22
CURVE_SIZE, STRENGTH_SIZE = (280, 150), (480, 230)
LEAST_ELO_SHOWN = 20  # on each side of zero, so that a flat curve looks flat
MOST_OPTIONS_NAMED = 5
Tick = tuple[float, str]


class Dot(NamedTuple):
    """With the two ends of its interval."""

    x: float
    y: float
    low: float
    high: float
    kind: str  # `option`, `result` or `verdict`
    label: str = ""


@dataclass(frozen=True)
class Chart:
    width: int
    height: int
    line: str
    band: str
    zero: float
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    dots: list[Dot]
    start: float | None = None  # along a knob


@dataclass(frozen=True)
class _Axes:
    size: tuple[int, int]
    x_range: tuple[float, float]
    y_range: tuple[float, float]

    def x(self, place: float) -> float:
        first, last = self.x_range
        return round(LEFT + (place - first) / (last - first) * (self.size[0] - LEFT - RIGHT), 1)

    def y(self, gain: float) -> float:
        """What lies beyond the range is drawn at its edge."""
        low, high = self.y_range
        return round(TOP + min(1, max(0, (high - gain) / (high - low))) * (self.size[1] - TOP - BOTTOM), 1)

    def dot(self, place: float, gain: Interval, kind: str, label: str = "") -> Dot:
        return Dot(self.x(place), self.y(gain.middle), self.y(gain.low), self.y(gain.high), kind, label)

    def chart(
        self,
        line: Sequence[tuple[float, Interval]],
        x_ticks: Sequence[Tick],
        gain_text: Callable[[float], str],
        dots: list[Dot],
        start: float | None = None,
    ) -> Chart:
        middle, lower, upper = ([f"{self.x(at)},{self.y(gain[end])}" for at, gain in line] for end in range(3))
        return Chart(
            *self.size,
            line=" ".join(middle),
            band=" ".join(upper + lower[::-1]),
            zero=self.y(0),
            x_ticks=[(self.x(at), words) for at, words in x_ticks],
            y_ticks=[(self.y(at), gain_text(at)) for at in _round_numbers(*self.y_range, self.size[1] // 30)],
            dots=dots,
            start=None if start is None else self.x(start),
        )


@dataclass(frozen=True)
class Bar:
    """An interval, in percent of a common scale."""

    zero: float
    low: float
    high: float
    middle: float | None  # None: the games give only a bound


def _round_numbers(low: float, high: float, most: int) -> list[float]:
    rough = (high - low) / most
    unit = 10.0 ** math.floor(math.log10(rough))
    step = unit * next(size for size in (1, 2, 5, 10) if unit * size >= rough)
    return [count * step for count in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _padded(numbers: Sequence[float]) -> tuple[float, float]:
    margin = (max(numbers) - min(numbers)) * 0.06 or abs(numbers[0]) * 0.06 or 1
    return min(numbers) - margin, max(numbers) + margin


def _short(number: float) -> str:
    for unit, letter in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if unit <= abs(number) < 1000 * unit:
            return f"{number / unit:g}{letter}"
    return f"{number:zg}"


def _gain_text(settings: Settings) -> Callable[[float], str]:
    def text(gain: float) -> str:
        return ("+" if gain > 0 else "") + (f"{_short(100 * gain)}%" if settings.relative else _short(gain))

    return text


def strength_drawing(study: StoredStudy) -> Chart | None:
    """The first games' band is so wide that it would flatten the rest, so it does not set the scale."""
    if not study.curve:
        return None
    games, gains = study.curve.games, [shown(study.settings, lead) for lead in study.curve.leads]
    verdict = study.verdict if study.verdict and not study.verdict.too_few and study.state == "finished" else None
    ends = [*gains[-1], *(verdict.interval if verdict else ()), *(gain.middle for gain in gains), 0]
    last = max(1, *games)
    axes = _Axes(STRENGTH_SIZE, (0, last), _padded(ends))
    ticks = [(at, _short(at)) for at in _round_numbers(0, last, 6)]
    dots = [axes.dot(last, verdict.interval, "verdict", f"verdict, at {verdict.effort}")] if verdict else []
    return axes.chart(list(zip(games, gains, strict=True)), ticks, _gain_text(study.settings), dots)


def curve_drawing(curve: KnobCurve, settings: Settings, result: Value) -> Chart:
    knob = settings.knob_schema[curve.name]

    def place(value: Value) -> float:
        return knob.scaled(knob.code(value))

    places, gains = list(map(place, curve.values)), curve.intervals
    ends = [end for gain in gains for end in gain]
    if not settings.solo:
        ends += [-LEAST_ELO_SHOWN, LEAST_ELO_SHOWN]
    if knob.numeric:
        axes = _Axes(CURVE_SIZE, _padded([*places, place(result)]), _padded(ends))
        line, dots, ticks = list(zip(places, gains, strict=True)), [], _value_ticks(knob, *axes.x_range)
    else:
        axes = _Axes(CURVE_SIZE, (-0.5, len(places) - 0.5), _padded(ends))
        line, dots = [], [axes.dot(at, gain, "option") for at, gain in zip(places, gains, strict=True)]
        named = curve.values if len(places) <= MOST_OPTIONS_NAMED else [result]
        ticks = [(place(option), value_text(option)[: 32 // len(named)]) for option in named]
    gain = float(np.interp(place(result), places, [each.middle for each in gains]))
    dots.append(axes.dot(place(result), Interval(gain, gain, gain), "result"))
    return axes.chart(line, ticks, _gain_text(settings), dots, start=place(settings.start[knob.name]))


def _value_ticks(knob: Knob, first: float, last: float) -> list[Tick]:
    """Between those places on the knob's scale."""
    low, high = (math.exp(first), math.exp(last)) if knob.log else (first, last)
    if knob.log and high > 10 * low:
        values = [float(f"{value:.1g}") for value in np.geomspace(low, high, 7)[1::2]]
    else:
        values = _round_numbers(low, high, 5 if len(f"{high:.0f}") < 5 else 3)
    return [(knob.scaled(value), f"{value:z.10g}") for value in values if knob.kind == "float" or value % 1 == 0]


def interval_bars(measures: Sequence[Measure]) -> list[Bar]:
    """An end that is off the scale does not stretch it."""
    ends = [0.0]
    for measure in filter(has_figure, measures):
        ends += [end for end in measure.interval[1:] if measure.solo or abs(end) <= OFF_THE_SCALE]
    margin = (max(ends) - min(ends)) * 0.12 or 1
    bottom, top = min(ends) - margin, max(ends) + margin

    def place(value: float) -> float:
        return round(100 * min(1, max(0, (value - bottom) / (top - bottom))), 1)

    def bar(measure: Measure) -> Bar:
        middle, low, high = map(place, measure.interval)
        return Bar(place(0), low, high, None if low == 0 or high == 100 else middle)

    return list(map(bar, measures))
