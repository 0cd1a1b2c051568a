"""Small charts as SVG, which needs no script and takes the page's colours. This lays them out; chart.svg draws them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from tuning.display.paths import KnobPath, strength_points
from tuning.display.text import has_figure
from tuning.judge.results import Measure
from tuning.judge.statistics import OFF_THE_SCALE
from tuning.records.summary import StoredStudy

LEFT, RIGHT, TOP, BOTTOM = 50, 14, 10, 22
Tick = tuple[float, str]


@dataclass(frozen=True)
class Chart:
    width: int
    height: int
    line: str
    band: str
    level: float  # of the dashed line: the start
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    marker: tuple[float, float, float, float] | None = None  # x, then the middle and the two ends
    marker_label: str = ""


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


def _chart(
    size: tuple[int, int],
    games: Sequence[int],
    rows: Sequence[Sequence[float]],
    start: float,
    label: Callable[[float], str | None],
    marker: Sequence[float] = (),
) -> Chart:
    """Each row is a value and the two ends of its band."""
    (width, height), last = size, max(1, *games)
    everything = [start, *marker, *(number for row in rows for number in row)]
    margin = (max(everything) - min(everything)) * 0.06 or 1
    low = min(everything) - margin
    high = max(everything) + margin

    def x(count: float) -> float:
        return round(LEFT + count / last * (width - LEFT - RIGHT), 1)

    def y(value: float) -> float:
        return round(TOP + (high - value) / (high - low) * (height - TOP - BOTTOM), 1)

    middle, lower, upper = (
        [f"{x(at)},{y(row[part])}" for at, row in zip(games, rows, strict=True)] for part in range(3)
    )
    return Chart(
        width,
        height,
        " ".join(middle),
        " ".join(upper + lower[::-1]),
        y(start),
        [(x(at), f"{at / 1000:g}k" if at >= 1000 else f"{at:g}") for at in _round_numbers(0, last, width // 80)],
        [(y(at), words) for at in _round_numbers(low, high, height // 30) if (words := label(at)) is not None],
        (x(last), y(marker[0]), y(marker[1]), y(marker[2])) if marker else None,
    )


def strength_drawing(study: StoredStudy) -> Chart | None:
    games, intervals = strength_points(study)
    verdict = study.summary.verdict
    style = "+z.1%" if study.settings.relative else "+z.4g"
    marker = verdict.interval if verdict and not verdict.too_few and study.state == "finished" else ()
    if not games:
        return None
    chart = _chart((480, 230), games, intervals, 0, lambda at: format(at, style), marker)
    return replace(chart, marker_label=f"verdict, at {verdict.effort}") if verdict else chart


def knob_drawing(path: KnobPath) -> Chart:
    """Of a number."""

    def label(at: float) -> str | None:
        return None if path.knob.kind == "int" and at % 1 else f"{at:z.6g}"

    rows = list(zip(path.values, path.lows, path.highs, strict=True))
    return _chart((260, 130), path.games, rows, path.values[0], label)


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
