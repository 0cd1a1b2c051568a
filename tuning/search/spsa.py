"""SPSA with Fishtest's schedules, on each knob's range."""

from dataclasses import dataclass

import numpy as np

from sim.contract import Floats
from tuning.search.method import DuelMethod, State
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

    saved = ("centre", "told", "largest_lead")

    def __init__(self, space: Space, budget: int, schedule: Schedule | None = None) -> None:
        super().__init__(space, budget)
        self._schedule = schedule or Schedule(max(1, budget))
        self._floor = space.cube_cells() / 2
        self.centre = space.to_cube(space.start)
        self.told = 0
        self.largest_lead = 0.0

    def ask(self, count: int, seed: int, in_play: int) -> State:
        widths = np.maximum(self._schedule.c(self.told + 1), self._floor)
        return {"centre": self.centre, "widths": widths, "draw": np.array([count, seed])}

    @staticmethod
    def _draws(proposal: State) -> tuple[Floats, Floats]:
        count, seed = proposal["draw"].tolist()
        signs, rounding = np.random.default_rng(seed).random((2, count, len(proposal["centre"])))
        return np.where(signs < 0.5, -1.0, 1.0), rounding

    def duels(self, proposal: State) -> tuple[Floats, Floats]:
        signs, rounding = self._draws(proposal)
        centre = proposal["centre"]
        probes = proposal["widths"] * signs
        return self.space.from_cube(centre + probes, rounding), self.space.from_cube(centre - probes, rounding)

    def tell(self, proposal: State, first: Floats, second: Floats, leads: Floats) -> None:
        self.largest_lead = float(np.abs(leads).max(initial=self.largest_lead, where=np.isfinite(leads)))
        surplus = 2 * np.nan_to_num(np.clip(leads / (self.largest_lead or 1), -1, 1))  # wins minus losses
        self.told += len(leads)
        step = self._schedule.r(self.told) * (surplus.reshape(len(first), -1).sum(axis=1) @ self._draws(proposal)[0])
        # A round of thousands of games would otherwise leap past its own probes.
        self.centre = np.clip(self.centre + proposal["widths"] * np.clip(step, -1, 1), 0, 1)

    def restart_at(self, row: Floats) -> None:
        self.centre = self.space.to_cube(row)

    def recommend(self) -> Floats:
        return self.space.rounded(self.space.from_cube(self.centre)) if self.told else self.space.start
