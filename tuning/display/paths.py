"""What the charts draw: a study's strength and each knob's value, against games."""

from dataclasses import dataclass

from params.schema import Knob
from tuning.judge.results import Interval
from tuning.judge.statistics import Z_95
from tuning.records.estimate import shown
from tuning.records.summary import StoredStudy


@dataclass(frozen=True)
class KnobPath:
    knob: Knob
    games: list[int]
    values: list[float]  # as codes
    lows: list[float]
    highs: list[float]


def strength_points(study: StoredStudy) -> tuple[list[int], list[Interval]]:
    if not study.curve:
        return [], []
    return study.curve.games, [shown(study.settings, lead) for lead in study.curve.leads]


def strength_title(study: StoredStudy) -> str:
    strength, settings = study.summary.strength, study.settings
    unit = "Share of the score" if settings.relative else "Score" if settings.solo else "Elo"
    return f"{unit} against {strength.against if strength else 'the start'}"


def knob_path(study: StoredStudy, name: str) -> KnobPath:
    settings = study.settings
    knob = settings.knob_schema[name]
    column = settings.searched.index(name)
    place = sum(each.numeric for each in settings.searched_knobs[:column])
    points = [point for stage in study.stages for point in stage.checkpoints]
    values = [knob.code(value) for value in (settings.start[name], *(point.values[column] for point in points))]
    spreads = [0.0]
    for point in points:
        spreads.append(Z_95 * point.spreads[place] if knob.numeric and point.spreads else spreads[-1])
    lows, highs = (
        [knob.moved(value, side * spread) if spread else value for value, spread in zip(values, spreads, strict=True)]
        for side in (-1, 1)
    )
    return KnobPath(knob, [0, *(point.games for point in points)], values, lows, highs)
