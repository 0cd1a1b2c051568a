"""The one running estimate of a study's strength, which the terminal, the dashboard and the report all show."""

from collections.abc import Sequence
from itertools import takewhile

from tuning.judge.results import Interval, Measure
from tuning.judge.statistics import elo_of_lead
from tuning.judge.strength import Curve, Reading, curve
from tuning.records.journal import StageRecord
from tuning.records.settings import Settings


class Strength(Measure, frozen=True):
    """Of the recommendation, at the search's effort. `games` are the search's."""

    effort: str
    against: str
    lately: Measure  # the gain over the second half of those games


def strength_curve(
    settings: Settings, stages: Sequence[StageRecord], only_now: bool = False, extra: Sequence[Reading] = ()
) -> Curve | None:
    """Over the latest stages that measured the same thing."""
    if not stages:
        return None
    kind = stages[-1].effort, stages[-1].search_version
    alike = list(takewhile(lambda stage: (stage.effort, stage.search_version) == kind, reversed(stages)))[::-1]
    points = [point for stage in alike for point in stage.checkpoints]
    at = (
        [stages[-1].games]
        if only_now
        else sorted({alike[0].games_before, stages[-1].games, *(point.games for point in points)})
    )
    has_head_start = alike[0].origin is not None or bool(settings.choices.after)
    from_start = len(alike) == len(stages) and not has_head_start and alike[0].measured_against == "the start"
    return curve([*(point.reading for point in points), *extra], at, settings.solo, from_start)


def shown(settings: Settings, lead: Interval) -> Interval:
    if settings.solo:
        return lead.negated() if settings.minimise else lead
    return Interval(*(elo_of_lead(max(-0.99, min(0.99, each))) for each in lead))


def strength(settings: Settings, stages: Sequence[StageRecord], found: Curve | None) -> Strength | None:
    """None if the search gave up the set that the curve ends with."""
    if not found or stages[-1].went_back:
        return None
    now, games = found.leads[-1], found.games[-1]
    top = shown(settings, now)
    earlier = shown(settings, Interval(*(now.middle - gain for gain in found.lately)))
    rise = sorted(top.middle - each for each in earlier)
    lately = Interval(rise[1], rise[0], rise[2])
    return Strength(
        **dict(Measure.of(top, games, settings.solo, settings.relative, settings.minimise)),
        effort=stages[-1].effort,
        against=stages[-1].measured_against,
        lately=Measure.of(lately, games // 2, settings.solo, settings.relative, settings.minimise),
    )
