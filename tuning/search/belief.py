"""What is believed of one knob: a chance for each shape in a library, by Bayes' rule. Strength is in logits."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim.contract import Floats

ROUGHNESS = 0.25  # the share by which a real curve may be off, since knobs act together and no curve is quite a hill
SLIGHT = 0.1  # logits, or 17 Elo: a lead that only just matters
NEGLIGIBLE = 1e-30  # a chance. Nothing is ever ruled out.


class Kind(IntEnum):
    """Of duel, from the cheapest evidence to the dearest, which asks the user's own question."""

    ELSEWHERE = 0  # at another effort
    CHEAP = 1  # in self-play
    DEAR = 2  # against the start, or the user's rivals


Sums = dict[Kind, Floats]  # all that a knob needs to know of any number of duels


class Pulls(NamedTuple):
    """Each duel says that its first side leads, by this knob, by its pull over its precision."""

    sides: Floats  # points, by side and duel
    pulls: Floats
    precisions: Floats
    against_start: NDArray[np.bool_]


def heavy_tailed(edges: Floats) -> Floats:
    """The chance of each cell between these edges and beyond them, by Student's t with two degrees of freedom."""
    below = (1 + edges / np.sqrt(2 + edges**2)) / 2
    chances = np.concatenate([below[..., :1], below[..., 1:] - below[..., :-1], 1 - below[..., -1:]], axis=-1)
    return np.maximum(chances, NEGLIGIBLE)


def normalised(weights: Floats) -> Floats:
    return weights / weights.sum(axis=-1, keepdims=True)


def relative_likelihoods(logarithms: Floats) -> Floats:
    return np.exp(np.maximum(logarithms - logarithms.max(axis=-1, keepdims=True), np.log(NEGLIGIBLE)), dtype=float)


def posteriors(prior: Floats, likelihoods: Mapping[Kind, Floats], doubt: float) -> tuple[dict[Kind, Floats], float]:
    """By kind, the chance of each shape; and the chance that the dearest kind has another shape than the one before.

    Each kind has the same shape as the one before it, or else, rarely, one of its own. This is the forward-backward
    algorithm of a hidden Markov chain. So cheap duels count in full until dear ones contradict them.
    """
    kinds = sorted(likelihoods)
    forward = {kinds[0]: normalised(prior * likelihoods[kinds[0]])}
    differs = doubt
    for cheaper, kind in pairwise(kinds):
        same = (1 - doubt) * forward[cheaper] * likelihoods[kind]
        own = doubt * prior * likelihoods[kind]
        forward[kind] = normalised(same + own)
        differs = float(np.max(own.sum(axis=-1) / (same + own).sum(axis=-1)))
    found = {kinds[-1]: forward[kinds[-1]]}
    backward = np.ones(1)
    for dearer, kind in pairwise(reversed(kinds)):
        later = normalised(likelihoods[dearer] * backward)
        backward = (1 - doubt) * later + doubt * (prior * later).sum(axis=-1, keepdims=True)
        found[kind] = normalised(forward[kind] * backward)
    return found, differs


class Belief(ABC):
    """A knob's values are points: numbers on their scale, or the places of its options."""

    def __init__(self, start: float) -> None:
        self.start = start
        self.centre = start  # of the probes
        self.places = np.array([start])  # at which the curves are known
        self.curves = {Kind.CHEAP: np.zeros(1)}  # by kind: the expected strength
        self.settled: Sums = {}  # of the duels that are no longer looked at one by one
        self.idle = 0.0  # the chance that it does nothing
        self.misled = 0.0  # the chance that cheap duels mislead about it

    def strength(self, points: Floats | float, kind: Kind = Kind.DEAR) -> Floats:
        """A kind that has not been played is taken to be like the dearest that has."""
        curve = self.curves[kind if kind in self.curves else max(self.curves)]
        return np.asarray(np.interp(points, self.places, curve))

    def gain(self, point: float) -> float:
        return float(self.strength(point) - self.strength(self.start))

    def measured(self, points: Floats) -> Floats:
        """The strength, with whatever the duels show that no shape of the library has."""
        return self.strength(points)

    def variances(self, points: Floats, base: float) -> Floats:
        """Of each point's gain over the `base`: which shape it has, and how far the real curve is from any."""
        at_centre = self.strength(self.centre)
        depths = (self.strength(points) - at_centre) ** 2 + (self.strength(base) - at_centre) ** 2
        return np.where(points == base, 0, self.errors(points, base) ** 2 + ROUGHNESS**2 * depths)

    @abstractmethod
    def prepare(self) -> None:
        """A fit begins, and the centre may have moved since the last."""

    @abstractmethod
    def summed(self, duels: Pulls) -> Floats: ...

    @abstractmethod
    def infer(self, sums: Sums, doubt: float, others: float) -> None:
        """`others` is the variance of the other knobs' gain, an error that all duels against the start share."""

    @abstractmethod
    def errors(self, points: Floats, base: float) -> Floats:
        """The standard error of each point's gain over the `base`, among the shapes."""

    @abstractmethod
    def sureness(self, points: Floats, base: float) -> float:
        """The highest chance, for any of the points, that it is better than the `base`, or that it is worse."""

    @abstractmethod
    def within(self, low: float, high: float) -> Floats:
        """Where the centre may move, the nearest first. A number stays within these bounds, or goes to its start."""

    @abstractmethod
    def plan_probes(self, damage: float, share: float) -> None:
        """From now on they are expected to cost this knob's share of the damage, on average."""

    @abstractmethod
    def probes(self, luck: Floats) -> Floats:
        """A point for each `luck`, from -1 to 1."""
