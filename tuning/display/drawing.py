"""Small charts as SVG, which needs no script and takes the page's colours. This lays them out; chart.svg draws them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tuning.display.paths import KnobPath, strength_points
from tuning.display.text import value_text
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
    return _chart((480, 230), games, intervals, 0, lambda at: format(at, style), marker) if games else None


def knob_drawing(path: KnobPath) -> Chart:
    knob = path.knob

    def label(at: float) -> str | None:
        if knob.numeric:
            return None if knob.kind == "int" and at % 1 else f"{at:z.6g}"
        return value_text(knob.decoded(at))[:7] if not at % 1 and 0 <= at < len(knob.options) else None

    return _chart(
        (260, 130), path.games, list(zip(path.values, path.lows, path.highs, strict=True)), path.values[0], label
    )
