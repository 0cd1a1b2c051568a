"""What a search method is: it proposes points in rounds and learns from their results. It never plays or stores."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tuning.search.space import Params, Points, Space

Duel = tuple[Params, Params, float, float]  # plus, minus, lead, weight
TRIAL_COUPLES = 2  # per round, after the centre


@dataclass(frozen=True)
class Couples:
    """How much stronger each `plus` is than its `minus`: in log-odds for games, else in the objective's own units."""

    plus: Points
    minus: Points
    lead: Points
    weight: Points  # one over the variance of `lead`, up to a common factor

    @staticmethod
    def of(space: Space, duels: Sequence[Duel]) -> "Couples":
        plus, minus = space.encode([duel[0] for duel in duels]), space.encode([duel[1] for duel in duels])
        return Couples(plus, minus, np.array([duel[2] for duel in duels]), np.array([duel[3] for duel in duels]))

    def __add__(self, other: "Couples") -> "Couples":
        return Couples(*(np.concatenate(both) for both in zip(vars(self).values(), vars(other).values(), strict=True)))


@dataclass(frozen=True)
class Results:
    """One round. Trial 0 is the method's centre; a trial that failed has the value NaN."""

    points: Points
    values: Points
    samples: float  # behind each value
    win_rates: bool  # whether values are scores from 0 to 1
    duels: Couples

    def couples(self) -> Couples:
        """The duels, and the trials taken two by two."""
        pairs = (len(self.values) - 1) // 2
        plus, minus = np.arange(pairs) * 2 + 1, np.arange(pairs) * 2 + 2
        known = ~np.isnan(self.values[plus] - self.values[minus])
        plus, minus = plus[known], minus[known]
        lead, weight = self.values[plus] - self.values[minus], np.full(len(plus), float(self.samples))
        if self.win_rates and len(plus):
            score = np.clip(np.mean([self.values[plus], self.values[minus]]), 0.05, 0.95)
            lead, weight = lead / (score * (1 - score)), weight * score * (1 - score) / 2
        return Couples(self.points[plus], self.points[minus], lead, weight) + self.duels


class Method(ABC):
    trials_per_round: int

    @abstractmethod
    def trials(self, rng: np.random.Generator) -> tuple[Points, Points]:
        """The round's points, and the luck with which to round each."""

    @abstractmethod
    def learn(self, results: Results) -> None: ...

    @abstractmethod
    def best(self) -> Points:
        """The point to recommend."""


class CoupledMethod(Method):
    """A method that probes both sides of a centre."""

    trials_per_round = 1 + 2 * TRIAL_COUPLES
    centre: Points

    @abstractmethod
    def offsets(self, rng: np.random.Generator, count: int) -> tuple[Points, Points]:
        """Where the plus and the minus of each couple lie, from the centre."""

    def couples(self, rng: np.random.Generator, count: int) -> tuple[Points, Points]:
        """Rows go plus, minus, plus, minus. A couple shares its luck, so that only the probe tells its two apart."""
        points = self.centre + np.stack(self.offsets(rng, count), axis=1).reshape(2 * count, len(self.centre))
        return np.clip(points, 0, 1), np.repeat(rng.random((count, len(self.centre))), 2, axis=0)

    def trials(self, rng: np.random.Generator) -> tuple[Points, Points]:
        points, luck = self.couples(rng, TRIAL_COUPLES)
        return np.vstack([self.centre, points]), np.vstack([np.full_like(self.centre, 0.5), luck])


def random_signs(rng: np.random.Generator, count: int, size: int) -> Points:
    return rng.integers(0, 2, (count, size)) * 2.0 - 1
