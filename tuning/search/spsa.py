"""SPSA with Fishtest's schedules, on each knob's range."""

from dataclasses import dataclass

import numpy as np

from sim.contract import Floats
from tuning.search.method import DuelMethod, Duels
from tuning.search.space import Space

ALPHA, GAMMA = 0.602, 0.101  # Spall's powers, by which steps and probes shrink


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


class Spsa(DuelMethod):
    """A sample counts as one of Fishtest's pairs."""

    def __init__(self, space: Space, budget: int, schedule: Schedule | None = None) -> None:
        super().__init__(space, budget)
        self._schedule = schedule or Schedule(max(1, budget))
        self._floor = space.cube_cells() / 2
        # From further out, both probes of a choice would be the same option, and it could never come back.
        self._margin = np.where(space.is_number, 0, 1.25 * self._floor)
        self.centre = np.clip(space.to_cube(space.start), self._margin, 1 - self._margin)
        self.told = 0
        self.largest_lead = 0.0

    @property
    def _widths(self) -> Floats:
        return np.maximum(self._schedule.c(self.told + 1), self._floor)

    def ask(self, count: int, seed: int) -> tuple[Floats, Floats]:
        signs, rounding = np.random.default_rng(seed).random((2, count, len(self.centre)))
        probes = np.where(signs < 0.5, -self._widths, self._widths)
        return self.space.from_cube(self.centre + probes, rounding), self.space.from_cube(
            self.centre - probes, rounding
        )

    def tell(self, duels: Duels) -> None:
        leads, widths = duels.leads, self._widths
        self.largest_lead = float(np.abs(leads).max(initial=self.largest_lead, where=np.isfinite(leads)))
        surplus = 2 * np.nan_to_num(np.clip(leads / (self.largest_lead or 1), -1, 1))  # wins minus losses
        self.told += len(leads)
        step = self._schedule.r(self.told) * (surplus @ np.sign(duels.first - duels.second))
        # A round of thousands of games would otherwise leap past its own probes.
        self.centre = np.clip(self.centre + widths * np.clip(step, -1, 1), self._margin, 1 - self._margin)

    def recommend(self) -> Floats:
        return self.space.rounded(self.space.from_cube(self.centre)) if self.told else self.space.start
