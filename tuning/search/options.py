"""A switch or a choice: each option has a lead over the author's own."""

from statistics import NormalDist

import numpy as np

from sim.contract import Floats
from tuning.search.belief import (
    NEGLIGIBLE,
    SLIGHT,
    Belief,
    Doubts,
    Prior,
    Pulls,
    Sums,
    heavy_tailed,
    normalised,
    relative_likelihoods,
)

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

    def infer(self, sums: Sums, doubts: Doubts, others: float) -> None:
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

    def plan_probes(self, damage: float, share: float) -> None:
        """An option cannot be tried by halves, so the worse it looks, the more rarely it is tried."""
        cost = damage * share
        losses = self.strength(self.centre) - self.strength(self.places) + SLIGHT / 2
        chances = np.minimum(1 / len(losses), cost / np.maximum(losses, cost) / (len(losses) - 1))
        chances[int(self.centre)] += 1 - chances.sum()
        self._bounds = np.cumsum(chances)[:-1]

    def probes(self, luck: Floats) -> Floats:
        return self.places[np.searchsorted(self._bounds, (1 + luck) / 2)]
