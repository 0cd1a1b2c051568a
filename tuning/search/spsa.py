"""SPSA with Fishtest's schedules. A pair is two games."""

from dataclasses import dataclass

import numpy as np

from tuning.search.method import CoupledMethod, Results, random_signs
from tuning.search.space import Points

ALPHA, GAMMA = 0.602, 0.101


@dataclass(frozen=True)
class Schedule:
    pairs: int
    c_end: float = 0.15  # as a share of the range. Stockfish's 0.05 and 0.002 suit far longer runs.
    r_end: float = 0.01

    def c(self, k: float) -> float:
        return self.c_end * (self.pairs / k) ** GAMMA

    def r(self, k: float) -> float:
        offset = self.pairs // 10
        a = self.r_end * self.c_end**2 * ((offset + self.pairs) / (offset + k)) ** ALPHA
        return a / self.c(k) ** 2


class Spsa(CoupledMethod):
    def __init__(self, start: Points, cells: Points, rounds: int, schedule: Schedule) -> None:
        self.centre, self._floor, self._schedule = start.copy(), cells / 2, schedule
        self._pairs_per_round, self._k = schedule.pairs / rounds, 1.0

    def _widths(self) -> Points:
        return np.maximum(self._schedule.c(self._k), self._floor)

    def offsets(self, rng: np.random.Generator, count: int) -> tuple[Points, Points]:
        probes = self._widths() * random_signs(rng, count, len(self.centre))
        return probes, -probes

    def learn(self, results: Results) -> None:
        couples = results.couples()
        surplus = 2 * couples.weight * couples.lead  # wins minus losses
        if not results.win_rates and surplus.any():  # as if each sample were a game won or lost
            surplus *= np.sqrt(couples.weight.sum() / np.sum(surplus**2))
        step = self._schedule.r(self._k) * (surplus @ np.sign(couples.plus - couples.minus))
        # A round of thousands of games would otherwise leap past its own probes.
        self.centre = np.clip(self.centre + self._widths() * np.clip(step, -1, 1), 0, 1)
        self._k += self._pairs_per_round

    def best(self) -> Points:
        return self.centre
