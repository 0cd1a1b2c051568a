"""The one running estimate of a study's strength, which the terminal, the dashboard and the report all show.

It comes from the few games that the recommendation played against the start as it went. The curve is a Gaussian
process. It rises as games / (games + half-way point), with a random walk on top, and a small wobble for each
checkpoint. Its half-way point and size are not known, so the estimate averages over a grid of both.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from sim.contract import Floats
from tuning.judge.results import Interval, Measure
from tuning.judge.statistics import Z_95, elo_of_lead
from tuning.records.journal import Reading, StageRecord
from tuning.records.settings import Settings

HALF_WAY_POINTS = (0.02, 0.08, 0.3, 1.0, 4.0)  # as shares of the games so far
SIZES = (0.05, 0.5, 0.8, 1.3)  # in deviations of one sample
WALK, WOBBLE = 0.03, 0.0004  # variances, as shares of the size's square
UNSETTLED = 2.0  # over the samples so far: the variance of an early recommendation, whatever the size
MOST_READINGS = 60


@dataclass(frozen=True)
class Curve:
    games: list[int]
    leads: list[Interval]
    lately: Interval  # gained over the second half of the games


def pooled(first: Reading, second: Reading) -> Reading:
    samples = first.samples + second.samples
    share = second.samples / max(1, samples)
    gap = second.mean - first.mean
    spreads = np.sqrt([1 - share, share, share * (1 - share)]) * [first.deviation, second.deviation, gap]
    games = first.games + share * (second.games - first.games)
    return Reading(games, samples, first.mean + share * gap, float(np.hypot.reduce(spreads)))


def curve(readings: Sequence[Reading], at: Sequence[int], solo: bool, from_zero: bool = True) -> Curve | None:
    """`from_zero`: at no games the recommendation was the start itself. None while nothing is known."""
    readings = [reading for reading in readings if reading.samples]
    while len(readings) > MOST_READINGS:
        older = 2 * (len(readings) // 4)
        in_pairs = [pooled(readings[place], readings[place + 1]) for place in range(0, older, 2)]
        readings = in_pairs + readings[older:]
    samples = np.array([reading.samples for reading in readings])
    if samples.sum() < 6:
        return None
    means, deviations = np.array([[each.mean, each.deviation] for each in readings]).T
    unit = float(np.abs([means, deviations]).max()) or 1.0
    # Each reading's own variance is drawn towards that of all, which is padded with two imagined samples: a win
    # and a loss, or scores as far out as any reading.
    squares = samples * (deviations / unit) ** 2
    padding = 2 if solo else 2 / unit**2
    common = (squares.sum() + padding) / (samples.sum() - len(samples) + 2)
    noise = (squares + 20 * common) / (samples - 1 + 20) / samples
    scale = max(common, float(np.mean((means / unit) ** 2))) if solo else 1 / unit**2
    unsettled = UNSETTLED / samples.sum() * (common if solo else scale)
    times = np.array([*(each.games for each in readings), *at, at[-1] / 2]) / max(1, at[-1])
    middle, error = _posterior(times, means / unit, noise, scale, from_zero, unsettled)
    found = [
        Interval(*(unit * (m + side * Z_95 * e) for side in (0, -1, 1)))
        for m, e in zip(middle.tolist(), error.tolist(), strict=True)
    ]
    return Curve(list(at), found[:-1], found[-1])


def _posterior(
    times: Floats, means: Floats, noise: Floats, scale: float, from_zero: bool, unsettled: float
) -> tuple[Floats, Floats]:
    """For the times past the readings'. The last answer is the rise from the last time to the one before it."""
    count = len(means)
    wanted = np.eye(len(times))[count:]
    wanted[-1] = wanted[-2] - wanted[-1]
    # Every array from here on has a first axis for the grid.
    half_ways, sizes = np.array(list(itertools.product(HALF_WAY_POINTS, SIZES))).T[:, :, None, None]
    rise = times / (times + half_ways) * (1 + half_ways)
    apart = np.abs(np.subtract.outer(*[np.log(times + 1e-3)] * 2))
    kernel = rise.mT * rise * (1 + WOBBLE * np.exp(-apart / 0.2)) + WALK * np.minimum(rise.mT, rise)
    kernel = scale * sizes**2 * (kernel + (not from_zero)) + unsettled * np.exp(-apart / 0.5)
    factor = np.linalg.cholesky(kernel[:, :count, :count] + np.diag(noise + 1e-9 * scale))
    columns = np.concatenate([np.tile(means[:, None], (len(kernel), 1, 1)), kernel[:, :count] @ wanted.T], axis=2)
    data, links = np.split(np.linalg.solve(factor, columns), [1], axis=2)
    evidence = -np.sum(data**2, axis=(1, 2)) / 2 - np.log(np.diagonal(factor, axis1=1, axis2=2)).sum(axis=1)
    middles = np.sum(data * links, axis=1)
    variances = np.maximum(np.sum(wanted @ kernel * wanted, axis=2) - np.sum(links**2, axis=1), 0)
    weights = np.exp(evidence - evidence.max())
    middle = np.average(middles, axis=0, weights=weights)
    return middle, np.sqrt(np.average(variances + (middles - middle) ** 2, axis=0, weights=weights))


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
