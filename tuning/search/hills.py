"""Along a number, strength is a hill: a top, a width and a shape. A move of one width from the top costs a logit."""

import numpy as np
from numpy.typing import NDArray

from sim.contract import Floats
from tuning.search.belief import (
    NEGLIGIBLE,
    ROUGHNESS,
    Belief,
    Doubts,
    Prior,
    Pulls,
    Settled,
    Sums,
    heavy_tailed,
    normalised,
    relative_likelihoods,
)
from tuning.search.space import Space

# A knob's size is the first guess at its scale.
EVENING = 0.25  # how far a default's size is drawn towards that of the others
RANGE_SIZE = 0.12  # of a range that was typed with care
STEP_SIZE = 3  # times a `step`, which is a change that would only just matter
USUAL_WIDTH = 3.0  # sizes. A top is expected within half of this, however wide its own hill.
SPREAD = 0.85  # of the logarithms of widths: among a bot's knobs, and among bots
FAR = 1.0  # logits that a probe is charged if every knob goes one size, whatever the curves say

# The grids. Places and widths are in a knob's unit, which follows its hill, and places are counted from its centre.
AXIS = 0.03 * np.sinh(np.linspace(-7, 7, 21))
WIDTHS = np.geomspace(0.06, 100, 8)
DISTANCES = np.array([0.02, 0.06, 0.15, 0.4, 1, 2.5])  # from a bot's values to their tops, in widths
DULLNESS = np.linspace(-3, 2, 11)  # the logarithm of a bot's usual width, over USUAL_WIDTH
IDLE_SHARES = np.array([0.1, 0.45, 0.7, 0.85])  # of a bot's knobs
PROBES = 12  # distances on each side. With so few, the log packs well.


def _library() -> NDArray[np.float32]:
    """By hill and place. Hills are in the order of width, top and shape, and the last is flat."""
    gaps = (AXIS - AXIS[:, None]) / WIDTHS[:, None, None]
    skews = 3.0 ** np.sign(gaps)
    falls = [
        np.log1p(gaps**2),  # ever more slowly, since even a wrecked bot wins some games
        np.log1p((gaps * skews) ** 2),  # a cliff above the top
        np.log1p((gaps / skews) ** 2),  # a cliff below it
        np.sqrt(1 + 2 * gaps**2) - 1,  # straight flanks
        -4 * np.expm1(-(gaps**2) / 4),  # a peak on a plain
    ]
    hills = -np.stack(falls, axis=2).reshape(-1, len(AXIS))
    from_centre = hills - hills[:, AXIS == 0]
    return np.vstack([from_centre, np.zeros(len(AXIS))]).astype(np.float32)


HILLS = _library()
SHAPES = len(HILLS) // len(WIDTHS) // len(AXIS)
FAMILIES = np.eye(len(WIDTHS) + 1)[np.arange(len(HILLS)) // (len(AXIS) * SHAPES)]  # hills of one width, or flat
# By width and top: how much of the axis a hill needs, in logarithms.
EXTENTS = np.log(np.hypot(WIDTHS[:, None], AXIS / 4))


def _edges(grid: Floats) -> Floats:
    return (grid[1:] + grid[:-1]) / 2


def _interpolation(points: Floats, places: Floats) -> NDArray[np.float32]:
    """By point: the weights of a curve's values at the places that give its value there."""
    position = np.interp(points, places, np.arange(len(places)))
    cell = np.minimum(position.astype(int), len(places) - 2)
    weights = np.zeros((len(points), len(places)), np.float32)
    rows = np.arange(len(points))
    weights[rows, cell] = 1 + cell - position
    weights[rows, cell + 1] = position - cell
    return weights


def _likelihoods(sums: Floats, variances: Floats) -> Floats:
    """By hill, if each unknown of the normal equations may be off by its variance."""
    loosened = np.linalg.solve(np.eye(len(variances)) + sums[:-1] * variances, sums.T)[:-1].astype(np.float32)
    precisions, pulls = loosened[:, : len(AXIS)], loosened[:, -1]
    return relative_likelihoods(np.einsum("hp,hp->h", pulls - HILLS @ (precisions / 2), HILLS))


def first_sizes(space: Space) -> Floats:
    start = space.points(space.start)
    has_size = ~space.log & (start != 0)
    usual = float(np.median(np.abs(start[has_size]))) if has_size.any() else 1.0
    by_default = np.where(has_size, np.abs(start) ** (1 - EVENING) * usual**EVENING, usual)
    # If every range is another, each was typed with its knob in mind. If they are all alike, they say nothing.
    spans = space.span[space.bounded & ~space.log]
    variety = (len(np.unique(spans)) - 1) / (len(spans) - 1) if len(spans) > 1 else 0.0
    care = np.where(space.bounded, variety if has_size.any() else 1, 0)
    sizes = np.where(space.log, 1, by_default ** (1 - care) * (RANGE_SIZE * space.span) ** care)
    steps = np.array([knob.step or 0 for knob in space.numbers]) * np.exp(-start * space.log)
    sizes = np.where(steps > 0, STEP_SIZE * steps, sizes)
    return np.maximum(np.minimum(sizes, space.span / 2), space.cells(start))


class Bot:
    """What a bot's knobs have in common, learnt from them all: by distance, dullness and idle share, its log odds."""

    def __init__(self, knobs: int) -> None:
        by_distance = -(np.log(DISTANCES * np.sqrt(knobs) / 2) ** 2) / 2  # the more knobs, the less each can be wrong
        by_dullness = -((DULLNESS / SPREAD) ** 2) / 2
        self.log_odds = by_distance[:, None, None] + by_dullness[:, None] + np.zeros(len(IDLE_SHARES))


class Hill(Belief):
    def __init__(self, start: float, size: float, low: float, high: float, bot: Bot) -> None:
        super().__init__(start)
        self._size = size
        self._low, self._high = low, high
        self._bot = bot
        self._evidence = np.zeros_like(bot.log_odds)  # its own part of them
        self._unit = self._extent = size
        self._chances = np.zeros(len(HILLS))  # by the dearest kind of duel
        self.places = start + size * AXIS
        self.curves = {kind: np.zeros(len(AXIS)) for kind in self.curves}
        self._roughness = np.zeros(len(AXIS))  # by place: a variance
        self._sums: Sums = {}  # of the last fit, and how far each of their unknowns may be off
        self._variances = np.zeros(len(AXIS) + 1)
        self.probed = np.full(2 * PROBES, start)  # the points that its probes take, in order

    @property
    def _grown_size(self) -> float:
        """A knob that has had to travel far was larger than it looked."""
        return float(np.hypot(self._size, self.centre - self.start))

    def prepare(self) -> None:
        """The axis moves to the centre, and takes the scale of the hill as it now looks."""
        finest = max(abs(self.centre), self._size) * 1e-10  # so that places stay distinct
        to_reach_start = 2 * abs(self.centre - self.start) / AXIS[-1]
        self._unit = max(min(self._extent, self._grown_size), finest, to_reach_start)
        places = self.centre + self._unit * AXIS
        depths = [self.strength(places, kind) - self.strength(self.centre, kind) for kind in self.curves]
        self._roughness = (ROUGHNESS * np.max(np.abs(depths), axis=0)) ** 2
        self.places = places

    def _on_own_places(self, settled: Settled) -> Floats:
        moved = np.eye(len(AXIS) + 1)
        moved[:-1, :-1] = _interpolation(settled.places, self.places)
        return np.vstack([moved.T @ settled.sums[:-1], settled.sums[-1]]) @ moved

    def summed(self, duels: Pulls) -> Floats:
        """The normal equations, with their right side as a last row.

        The unknowns are the curve's values at the places, and what the other knobs add against the start.
        """
        first, second = (_interpolation(side, self.places) for side in duels.sides)
        design = np.column_stack([first - second, duels.against_start])
        return np.vstack([design.T * duels.precisions.astype(np.float32), duels.pulls.astype(np.float32)]) @ design

    def infer(self, sums: Sums, doubts: Doubts, others: float, touchiness: float) -> None:
        self._sums, self._variances = sums, np.append(self._roughness, others)
        likelihoods = {kind: _likelihoods(each, self._variances) for kind, each in sums.items()}
        prior = self._prior(likelihoods[min(sums)], self._size / np.sqrt(touchiness))
        chances = self._posteriors(prior, likelihoods, doubts)
        self.curves = {kind: (each.astype(np.float32) @ HILLS).astype(float) for kind, each in chances.items()}
        self._chances = chances[max(chances)]
        self.idle = float(self._chances[-1])
        self._extent = self._unit * float(np.exp(np.sum(self._by_width_and_top() * EXTENTS)))

    def _by_width_and_top(self) -> Floats:
        """The chances, if it is not idle."""
        return normalised(self._chances[:-1] + NEGLIGIBLE).reshape(len(WIDTHS), len(AXIS), SHAPES).sum(axis=2)

    def _prior(self, likelihoods: Floats, size: float) -> Prior:
        """Given the bot's other knobs. This knob's likelihoods go into what the others are given."""
        widths = WIDTHS * self._unit / size
        by_width = heavy_tailed((_edges(np.log(widths / USUAL_WIDTH)) - DULLNESS[:, None]) / SPREAD)
        spreads = 1 / np.hypot(1 / (DISTANCES[:, None] * widths), 2 / USUAL_WIDTH)
        by_top = heavy_tailed((_edges(self.places) - self.start) / size / spreads[:, :, None])

        others = self._bot.log_odds - self._evidence
        by_width_and_top = likelihoods[:-1].reshape(len(WIDTHS), len(AXIS), SHAPES).mean(axis=2)
        if_live = (by_top * by_width_and_top).sum(axis=2) @ by_width.T  # by distance and dullness
        self._evidence = np.log(if_live[:, :, None] * (1 - IDLE_SHARES) + likelihoods[-1] * IDLE_SHARES)
        self._bot.log_odds = others + self._evidence

        bots = np.exp(others - others.max())
        hills = np.einsum("dwt,dw->wt", by_top, bots @ (1 - IDLE_SHARES) @ by_width)
        chances = normalised(np.append(np.repeat(hills, SHAPES) / SHAPES, np.sum(bots @ IDLE_SHARES)))
        return Prior(chances, FAMILIES, at_start=np.append(np.repeat(by_top[0], SHAPES) / SHAPES, 1))

    def distances(self, points: Floats) -> Floats:
        return ((points - self.start) / self._size) ** 2

    def measured(self, points: Floats) -> Floats:
        sums = self._sums[max(self._sums)] + (1 - self.misled) * sum(
            self._sums[kind] for kind in sorted(self._sums)[-2:-1]
        )
        unexplained = sums[-1] - sums[:-1] @ np.append(self.strength(self.places), 0)
        offsets = self._variances * np.linalg.solve(np.eye(len(unexplained)) + sums[:-1] * self._variances, unexplained)
        return self.strength(points) + np.interp(points, self.places, offsets[:-1])

    def _gains(self, points: Floats, base: float) -> NDArray[np.float32]:
        """By hill and point."""
        return HILLS @ (_interpolation(points, self.places) - _interpolation(np.array([base]), self.places)).T

    def errors(self, points: Floats, base: float) -> Floats:
        gains = self._gains(points, base)
        return np.sqrt(self._chances @ (gains - self._chances @ gains) ** 2)

    def sureness(self, points: Floats, base: float) -> float:
        gains = self._gains(points, base)
        return float(np.max(self._chances @ np.hstack([gains > 0, gains < 0])))

    def spread(self) -> float:
        """The standard error of its top's place: half the span of the middle two thirds."""
        by_top = self._by_width_and_top().sum(axis=0)
        low, high = np.interp([1 / 6, 5 / 6], np.cumsum(by_top)[:-1], _edges(self.places))
        finest = self._unit * AXIS[AXIS > 0][0]
        return float(min(max(high - low, finest), self._high - self._low)) / 2

    def within(self, low: float, high: float) -> Floats:
        return np.append(np.clip(np.append(self.centre, self.places), low, high), self.start)

    def plan_probes(self, damage: float, share: float, touchiness: float) -> None:
        losses = -damage * share * np.log1p(-(np.arange(PROBES) + 0.5) / PROBES)  # exponential: both near and far
        moves = self._unit * AXIS[AXIS >= 0]
        # Two wrecked bots are even, which reads as knobs that do nothing. So distance itself has a price.
        tolls = FAR * touchiness * share * (moves / self._grown_size) ** 2
        sides = []
        for places in (self.centre - moves, self.centre + moves):
            strengths = self.strength(places)
            costs = np.maximum.accumulate(strengths[0] - strengths) + tolls
            sides.append(np.interp(np.sqrt(losses), np.sqrt(costs), places))
        self.probed = np.clip(np.append(sides[0][::-1], sides[1]), self._low, self._high)

    def probes(self, luck: Floats) -> Floats:
        return self.probed[np.minimum((PROBES * (1 + luck)).astype(int), 2 * PROBES - 1)]
