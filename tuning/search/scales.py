"""How far each knob can be moved, as measured by what moving it costs. docs/search.md has the equations.

Costs are leads, in deviations of one sample. Beliefs are kept on grids of logarithms, so they take in results in any
order and however late.
"""

import numpy as np
from numpy.typing import NDArray

from sim.contract import Floats
from tuning.search.method import Stateful
from tuning.search.space import Space

UNIT_COST, MOST_COST, POWER = 0.5, 0.77, 1.6  # of the cost curve; a wrecked bot still wins some games

GUESS_PER_SIZE, GUESS_PER_STEP, LOG_GUESS = 1.9, 6.0, 1.75
OWN_SIZE, OWN_SIZE_ALONE = 0.55, 0.85  # the weight of a knob's own value in its guess: among ranges, and with none
FARTHEST = 0.39  # of a range

KNOB_GRID, SHIFT_GRID = np.linspace(-10, 10, 51), np.linspace(-6, 6, 31)
KNOB_DOUBT, WILD_DOUBT, WILD_SHARE = 0.8, 4.0, 0.1  # about the guess, apart from the shift that all knobs share
MILD_COSTS, MILD_SHARE = np.array([0, 0.12, 0.3]), 0.4  # knobs that cost no more than this, however far they go
MILD_EVIDENCE = 1.0  # a log-likelihood ratio
ONE_SIDED_SHARE = 0.5
CAUTION, NARROWING, WIDENING, WALL_POWER, SHIFT_WEIGHT = 0.65, 0.85, 0.85, 3, 0.9
SCOUT_BOLDNESS, SCOUT_SCATTER = 0.7, 0.5  # in deviations of the belief

LEVEL_GRID = np.linspace(-8, 4, 81)
USUAL_LEVEL, LEVEL_DOUBT = 0.1, 0.3


def cost(size: Floats) -> Floats:
    """Of a move that is `size` times its scale."""
    plain = UNIT_COST * size**POWER
    return MOST_COST * plain / (MOST_COST + plain)


def _normalised(weights: Floats) -> Floats:
    return weights / weights.sum(axis=-1, keepdims=True)


def _bell(distance: Floats, deviation: float) -> Floats:
    return np.exp(-((distance / deviation) ** 2) / 2) / deviation


_GAPS = KNOB_GRID - SHIFT_GRID[:, None]
_PRIOR = _normalised((1 - WILD_SHARE) * _bell(_GAPS, KNOB_DOUBT) + WILD_SHARE * _bell(_GAPS, WILD_DOUBT))


def first_guesses(space: Space) -> Floats:
    """The author's values give the scale. Ranges say only how knobs compare, and only if they were set one by one."""
    start = space.points(space.start)
    sizes, plain = np.abs(start), ~space.log
    known = plain & (sizes > 0)
    if known.any():
        usual = float(np.median(sizes[known]))
        alone = np.where(sizes > 0, sizes, np.quantile(sizes[known], 0.15)) ** OWN_SIZE_ALONE * usual ** (
            1 - OWN_SIZE_ALONE
        )
    else:
        usual, alone = np.inf, np.full(len(start), 0.5)
    spans = space.span[ranged := known & space.bounded]
    by_range = space.span * (np.median(sizes[ranged] / spans) if ranged.any() else 0.1)
    care = (len(set(spans.tolist())) - 1) / max(1, len(spans) - 1)
    own = OWN_SIZE * (1 - min(1, 1.3 * max(0, care)))
    among = np.where(sizes > 0, sizes, np.minimum(by_range, usual)) ** own * by_range ** (1 - own)
    guesses = np.where(plain, GUESS_PER_SIZE * np.where(space.bounded, among, alone), LOG_GUESS)
    steps = np.array([knob.step or 0 for knob in space.numbers]) * np.exp(-start * space.log)
    guesses = np.where(steps > 0, GUESS_PER_STEP * steps, guesses)
    return np.maximum(np.minimum(guesses, FARTHEST * space.span), space.cells(start))


class KnobScales(Stateful):
    """For each knob, the move that alone would cost `UNIT_COST`. Scouts measure it: probes with one knob far out."""

    saved = ("guesses", "evidence")

    def __init__(self, space: Space) -> None:
        self._farthest, self.guesses = FARTHEST * space.span, first_guesses(space)
        # Log-likelihoods, by side and knob: of each scale, then of each mild cost.
        self.evidence = np.zeros((2, len(self.guesses), len(KNOB_GRID) + len(MILD_COSTS)))

    def learn(self, knobs: NDArray[np.int64], moves: Floats, leads: Floats, fade: float) -> None:
        sizes = np.abs(moves / self.guesses[knobs])[:, None]
        expected = np.hstack([cost(sizes * np.exp(-KNOB_GRID)), MILD_COSTS * sizes**2 / (sizes**2 + 0.5)])
        self.evidence *= fade
        np.add.at(self.evidence, ((moves > 0).astype(int), knobs), -leads[:, None] * expected - expected**2 / 2)

    def update(self) -> None:
        """Sets `measured`, the scale if the knob has a wall, with its `doubt`; and `working`, the one to probe by."""
        likelihood = np.exp(self.evidence - self.evidence.max(axis=2, keepdims=True))
        wall, mild = likelihood[:, :, : len(KNOB_GRID)], likelihood[:, :, len(KNOB_GRID) :].mean(axis=2)
        further = np.cumsum(wall[:, :, ::-1], axis=2)[:, :, ::-1] / np.arange(len(KNOB_GRID), 0, -1)
        easier = (further + mild[:, :, None]) / 2
        one_sided = (wall[0] * easier[1] + wall[1] * easier[0]) / 2
        walled = (1 - ONE_SIDED_SHARE) * wall[0] * wall[1] + ONE_SIDED_SHARE * one_sided + 1e-200
        by_shift = (1 - MILD_SHARE) * walled @ _PRIOR.T
        either = by_shift + MILD_SHARE * (mild[0] * mild[1])[:, None]
        shifts = np.log(either).sum(axis=0) - SHIFT_GRID**2 / 2
        shifts = _normalised(np.exp(shifts - shifts.max()))
        belief, has_wall = _normalised(walled * ((shifts / either) @ _PRIOR)), (by_shift / either) @ shifts
        middle, shift = belief @ KNOB_GRID, shifts @ SHIFT_GRID
        self.measured, self.doubt = (
            self.guesses * np.exp(middle),
            np.sqrt(np.maximum(belief @ KNOB_GRID**2 - middle**2, 0)),
        )
        # A knob is widened only towards a wall that was found. On a plateau it would just wander off.
        own = middle - shift - CAUTION * (self.doubt - np.median(self.doubt))
        own *= np.where(own > 0, WIDENING * has_wall**WALL_POWER, NARROWING * has_wall)
        self.working = self.guesses * np.exp(own + SHIFT_WEIGHT * shift)

    def seen_to_cost(self) -> NDArray[np.bool_]:
        """Whether a knob's scouts lost a little, as they do off a plateau, rather than nothing."""
        return self.evidence[:, :, -1].sum(axis=0) > MILD_EVIDENCE

    def scouting(self) -> Floats:
        """What `scout_moves` needs."""
        return np.array([self.measured, self.doubt, self._farthest])

    @staticmethod
    def scout_moves(scouting: Floats, knobs: NDArray[np.int64], rng: np.random.Generator) -> Floats:
        measured, doubt, farthest = scouting[:, knobs]
        sizes = measured * np.exp(doubt * rng.normal(SCOUT_BOLDNESS, SCOUT_SCATTER, len(knobs)))
        return np.minimum(sizes, farthest)


class CommonLevel(Stateful):
    """The logarithm of the factor on all the scales at which a probe of every knob costs `UNIT_COST`."""

    saved = ("evidence",)

    def __init__(self) -> None:
        self.evidence = np.zeros(len(LEVEL_GRID))

    def learn(self, level: float, reaches: Floats, counts: Floats, totals: Floats, fade: float) -> None:
        """By kind of duel: how many probes out its two sides stood, how many were played, and their leads' sum."""
        first, second = cost(reaches[:, :, None] * np.exp(level - LEVEL_GRID))
        self.evidence = fade * self.evidence - totals @ (first - second) - counts @ (first - second) ** 2 / 2

    def estimate(self) -> float:
        belief = self.evidence - 2 * np.hypot(2, (LEVEL_GRID - USUAL_LEVEL) / LEVEL_DOUBT)
        return float(_normalised(np.exp(belief - belief.max())) @ LEVEL_GRID)
