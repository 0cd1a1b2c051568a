"""What is believed of one knob: a chance for each shape in a library, by Bayes' rule. Strength is in logits."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from itertools import pairwise
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim.contract import Floats

ROUGHNESS = 0.25  # the share by which a real curve may be off, since knobs act together and no curve is quite a hill
SLIGHT = 0.1  # logits, or 17 Elo: a lead that only just matters
EDIT_DOUBT = 0.1  # the chance that an edit of the bot has changed what a given knob does
BATCHES = 20  # of settled duels that are kept apart. Older ones are a small share, and are merged.
NEGLIGIBLE = 1e-30  # a chance. Nothing is ever ruled out.


class Kind(NamedTuple):
    """Of duel. Kinds sort from the cheapest evidence to the dearest, which asks the user's own question."""

    level: int = 0  # rises with each slower effort, and each edit of the bot
    is_dear: bool = False  # against the start or the user's rivals, and not in self-play


Sums = dict[Kind, Floats]  # all that a knob needs to know of any number of duels


class Settled(NamedTuple):
    """Sums stay on the places that they were made on, since each move to other places blurs them."""

    places: Floats
    sums: Floats


class Doubts(NamedTuple):
    """Chances that a knob's shape is another in one kind of duel than in the kind before it."""

    within_level: float
    between_speeds: float
    edits: Collection[int] = ()  # the levels that follow an edit, and not a change of speed

    def of(self, cheaper: Kind, dearer: Kind) -> float:
        if cheaper.level == dearer.level:
            return self.within_level
        return EDIT_DOUBT if dearer.level in self.edits else self.between_speeds


class Pulls(NamedTuple):
    """Each duel says that its first side leads, by this knob, by its pull over its precision."""

    sides: Floats  # points, by side and duel
    pulls: Floats
    precisions: Floats
    against_start: NDArray[np.bool_]


def heavy_tailed(edges: Floats) -> Floats:
    """The chance of each cell between these edges and beyond them, by Student's t with three degrees of freedom."""
    scaled = edges / np.sqrt(3)
    below = 0.5 + (np.arctan(scaled) + scaled / (1 + scaled**2)) / np.pi
    chances = np.concatenate([below[..., :1], below[..., 1:] - below[..., :-1], 1 - below[..., -1:]], axis=-1)
    return np.maximum(chances, NEGLIGIBLE)


def normalised(weights: Floats) -> Floats:
    return weights / weights.sum(axis=-1, keepdims=True)


def relative_likelihoods(logarithms: Floats) -> Floats:
    return np.exp(np.maximum(logarithms - logarithms.max(axis=-1, keepdims=True), np.log(NEGLIGIBLE)), dtype=float)


class Prior(NamedTuple):
    chances: Floats  # by shape
    families: Floats  # by shape and family: 1 where it is of that family
    at_start: Floats  # by shape: its chance within its family, if the author's value is right


def posteriors(
    prior: Prior, likelihoods: Mapping[Kind, Floats], doubts: Doubts
) -> tuple[dict[Kind, Floats], dict[tuple[Kind, Kind], float]]:
    """By kind, the chance of each shape; and by each kind and the next, the chance that their shapes differ.

    Each kind has the same shape as the one before it, or else a new one. That is as likely to be any, as one of the
    same family for which the author's value is right. This is the forward-backward algorithm of a hidden Markov chain.
    So cheap duels count until dear ones contradict them.
    """

    def of_family(weights: Floats) -> Floats:
        return weights @ prior.families @ prior.families.T

    kinds = sorted(likelihoods)
    forward = {kinds[0]: normalised(prior.chances * likelihoods[kinds[0]])}
    for cheaper, kind in pairwise(kinds):
        doubt = doubts.of(cheaper, kind)
        new = (prior.at_start * of_family(forward[cheaper]) + prior.chances) / 2
        expected = (1 - doubt) * forward[cheaper] + doubt * new
        forward[kind] = normalised(expected * likelihoods[kind])
    found = {kinds[-1]: forward[kinds[-1]]}
    differences = {}
    backward = np.ones(1)
    for dearer, kind in pairwise(reversed(kinds)):
        doubt = doubts.of(kind, dearer)
        later = normalised(likelihoods[dearer] * backward)
        if_any = np.sum(prior.chances * later, axis=-1, keepdims=True)
        if_new = doubt * (of_family(prior.at_start * later) + if_any) / 2
        backward = (1 - doubt) * later + if_new
        found[kind] = normalised(forward[kind] * backward)
        differences[kind, dearer] = float(np.max(np.sum(found[kind] * if_new / backward, axis=-1)))
    return found, differences


class Belief(ABC):
    """A knob's values are points: numbers on their scale, or the places of its options."""

    def __init__(self, start: float) -> None:
        self.start = start
        self.centre = start  # of the probes
        self.places = np.array([start])  # at which the curves are known
        self.curves = {Kind(): np.zeros(1)}  # by kind: the expected strength
        self._settled: dict[Kind, list[Settled]] = {}  # of the duels that are no longer looked at one by one
        self.idle = 0.0  # the chance that it does nothing
        # Chances that self-play misleads about it at the latest level, and that each speed does about the next.
        self.misled = 0.0
        self.misled_by_speeds: list[float] = []

    def strength(self, points: Floats | float, kind: Kind | None = None) -> Floats:
        """By the dearest kind of duel, unless another that has been played is asked for."""
        curve = self.curves[kind if kind and kind in self.curves else max(self.curves)]
        return np.asarray(np.interp(points, self.places, curve))

    def _posteriors(self, prior: Prior, likelihoods: Mapping[Kind, Floats], doubts: Doubts) -> dict[Kind, Floats]:
        chances, differences = posteriors(prior, likelihoods, doubts)
        level = max(chances).level
        self.misled = differences.get((Kind(level), Kind(level, is_dear=True)), doubts.within_level)
        self.misled_by_speeds = [
            chance
            for (cheaper, dearer), chance in differences.items()
            if cheaper.level != dearer.level and dearer.level not in doubts.edits
        ]
        return chances

    def gain(self, point: float) -> float:
        return float(self.strength(point) - self.strength(self.start))

    def distances(self, points: Floats) -> Floats:
        """From the start, in the knob's first size, and squared. Options have none."""
        return np.zeros(len(points))

    def measured(self, points: Floats) -> Floats:
        """The strength, with whatever the duels show that no shape of the library has."""
        return self.strength(points)

    def variances(self, points: Floats, base: float) -> Floats:
        """Of each point's gain over the `base`: which shape it has, and how far the real curve is from any."""
        at_centre = self.strength(self.centre)
        depths = (self.strength(points) - at_centre) ** 2 + (self.strength(base) - at_centre) ** 2
        return np.where(points == base, 0, self.errors(points, base) ** 2 + ROUGHNESS**2 * depths)

    def with_settled(self, sums: Sums) -> Sums:
        whole = dict(sums)
        for kind, batches in self._settled.items():
            whole[kind] = np.sum([*map(self._on_own_places, batches)], axis=0) + whole.get(kind, 0)
        return whole

    def settle(self, sums: Sums) -> None:
        for kind, each in sums.items():
            batches = self._settled.setdefault(kind, [])
            batches.append(Settled(self.places, each))
            if len(batches) > BATCHES:
                batches[:2] = [Settled(self.places, self._on_own_places(batches[0]) + self._on_own_places(batches[1]))]

    def _on_own_places(self, settled: Settled) -> Floats:
        return settled.sums

    @abstractmethod
    def prepare(self) -> None:
        """A fit begins, and the centre may have moved since the last."""

    @abstractmethod
    def summed(self, duels: Pulls) -> Floats: ...

    @abstractmethod
    def infer(self, sums: Sums, doubts: Doubts, others: float, touchiness: float) -> None:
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
    def plan_probes(self, damage: float, share: float, touchiness: float) -> None:
        """From now on they are expected to cost this knob's share of the damage, on average."""

    @abstractmethod
    def probes(self, luck: Floats) -> Floats:
        """A point for each `luck`, from -1 to 1."""


LEADS = 0.03 * np.sinh(np.linspace(-7, 7, 41))  # a grid
# One option in three does nothing.
CHANCES = normalised(heavy_tailed((LEADS[1:] + LEADS[:-1]) / 2 / SLIGHT) + (LEADS == 0) / 2)
PRIOR = Prior(CHANCES, np.ones((len(LEADS), 1)), at_start=normalised(CHANCES * (LEADS <= 0)))


class Options(Belief):
    def __init__(self, start: float, count: int) -> None:
        super().__init__(start)
        self.places = np.arange(count, dtype=float)
        self._is_start = self.places == start
        self.curves = {kind: np.zeros(count) for kind in self.curves}
        self._errors = np.zeros(count)
        self._bounds = np.zeros(count - 1)  # between the options' shares of the probes

    def prepare(self) -> None:
        """Its places never move."""

    def summed(self, duels: Pulls) -> Floats:
        """Precisions and pulls by option, with the option that it met as that stands. Those against the start apart."""
        differ = duels.sides[0] != duels.sides[1]
        first, second = duels.sides[:, differ]
        pulls, precisions = duels.pulls[differ], duels.precisions[differ]
        count = len(self.places)
        cells = (np.append(first, second) + count * np.tile(duels.against_start[differ], 2)).astype(int)
        own_pulls = np.append(precisions * self.strength(second) + pulls, precisions * self.strength(first) - pulls)
        sums = [np.bincount(cells, weights, 2 * count) for weights in (np.tile(precisions, 2), own_pulls)]
        return np.reshape(sums, (2, 2, count)).astype(float)

    def infer(self, sums: Sums, doubts: Doubts, others: float, touchiness: float) -> None:
        likelihoods = {}
        for kind, each in sums.items():
            in_self_play, against_start = each[:, 0], each[:, 1]
            precisions, pulls = in_self_play + against_start / (1 + others * against_start[0])
            likelihoods[kind] = relative_likelihoods(pulls[:, None] * LEADS - precisions[:, None] * LEADS**2 / 2)
        by_kind = self._posteriors(PRIOR, likelihoods, doubts)
        self.curves = {kind: np.where(self._is_start, 0, chances @ LEADS) for kind, chances in by_kind.items()}
        chances = by_kind[max(by_kind)]
        means = chances @ LEADS
        self._errors = np.where(self._is_start, 0, np.sqrt(np.sum(chances * (LEADS - means[:, None]) ** 2, axis=1)))
        self.idle = float(chances[np.argmax(self.strength(self.places)), LEADS <= 0].sum())

    def errors(self, points: Floats, base: float) -> Floats:
        return np.where(points == base, 0, np.hypot(self._errors[points.astype(int)], self._errors[int(base)]))

    def sureness(self, points: Floats, base: float) -> float:
        others = points[points != base]
        gains = np.abs(self.strength(others) - self.strength(base))
        return NormalDist().cdf(float(np.max(gains / (self.errors(others, base) + NEGLIGIBLE))))

    def within(self, low: float, high: float) -> Floats:
        return np.append(self.centre, self.places)

    def plan_probes(self, damage: float, share: float, touchiness: float) -> None:
        """An option cannot be tried by halves, so the worse it looks, the more rarely it is tried."""
        cost = damage * share
        losses = self.strength(self.centre) - self.strength(self.places) + SLIGHT / 2
        chances = np.minimum(1 / len(losses), cost / np.maximum(losses, cost) / (len(losses) - 1))
        chances[int(self.centre)] += 1 - chances.sum()
        self._bounds = np.cumsum(chances)[:-1]

    def probes(self, luck: Floats) -> Floats:
        return self.places[np.searchsorted(self._bounds, (1 + luck) / 2)]
