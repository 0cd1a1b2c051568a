"""The methods beside the default, and every method's name for `--sampler`."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from params.schema import Knob
from sim.contract import Floats
from tuning.search.method import DuelMethod, Duels, Method, TrialMethod
from tuning.search.mirrored import Mirrored
from tuning.search.space import Space

if TYPE_CHECKING:
    from optuna.distributions import BaseDistribution
    from optuna.samplers import BaseSampler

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
    """With Fishtest's schedules, on each knob's range. A sample counts as one of its pairs."""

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


def distributions_of(knobs: Iterable[Knob]) -> dict[str, "BaseDistribution"]:
    from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

    def distribution(knob: Knob) -> "BaseDistribution":
        if knob.kind == "float":
            return FloatDistribution(knob.low, knob.high, log=knob.log)
        if knob.kind == "int":
            return IntDistribution(int(knob.low), int(knob.high), log=knob.log)
        return CategoricalDistribution(knob.options)

    return {knob.name: distribution(knob) for knob in knobs}


class OptunaMethod(TrialMethod):
    per_round = 8

    def __init__(self, space: Space, budget: int) -> None:
        import optuna

        from tuning.store.optuna_studies import quietly

        super().__init__(space, budget)
        self.rows = np.empty((0, len(space.start)))
        self.scores = np.empty(0)
        self._distributions = distributions_of(space.ranged_knobs())
        self._added = 0
        with quietly():
            self._study = optuna.create_study(direction="maximize")

    @abstractmethod
    def sampler(self, seed: int) -> "BaseSampler":
        """A new one for each round, because a seeded one would start its sequence again after a resume."""

    def ask(self, seed: int) -> Floats:
        from optuna.trial import TrialState, create_trial

        for row, score in zip(self.rows[self._added :], self.scores[self._added :].tolist(), strict=True):
            self._study.add_trial(
                create_trial(params=self.space.values(row), distributions=self._distributions, value=score)
            )
        self._added, self._study.sampler = len(self.scores), self.sampler(seed % 2**32)
        trials = [self._study.ask(self._distributions) for _ in range(self.per_round)]
        for trial in trials:
            self._study.tell(trial, state=TrialState.FAIL)  # samplers ignore these; the results come back as rows
        rows = np.array([self.space.row(trial.params) for trial in trials])
        return rows if self._added else np.vstack([self.space.start, rows[1:]])

    def tell(self, rows: Floats, scores: Floats) -> None:
        self.rows, self.scores = np.vstack([self.rows, rows]), np.append(self.scores, scores)

    def recommend(self) -> Floats:
        return self.rows[np.argmax(self.scores)] if len(self.scores) else self.space.start


class Tpe(OptunaMethod):
    def sampler(self, seed: int) -> "BaseSampler":
        from optuna.samplers import TPESampler

        return TPESampler(seed=seed)


class RandomSearch(OptunaMethod):
    def sampler(self, seed: int) -> "BaseSampler":
        from optuna.samplers import RandomSampler

        return RandomSampler(seed=seed)


class Cma(TrialMethod):
    """Optuna's own sampler for CMA-ES cannot start at the defaults, and ignores choices."""

    def __init__(self, space: Space, budget: int, sigma: float = 0.2) -> None:
        from cmaes import CMA  # takes half a second, which the other samplers need not pay

        super().__init__(space, budget)
        self._size = len(space.start)
        start = np.resize(space.to_cube(space.start), max(2, self._size))  # the library needs two dimensions
        self._cma = CMA(mean=start, sigma=sigma, bounds=np.tile([0.0, 1.0], (len(start), 1)), n_max_resampling=10)
        self.per_round = self._cma.population_size

    def ask(self, seed: int) -> Floats:
        self._cma.reseed_rng(seed % 2**31)
        points = np.array([self._cma.ask()[: self._size] for _ in range(self.per_round)])
        return self.space.from_cube(points, np.random.default_rng(seed).random(points.shape))

    def tell(self, rows: Floats, scores: Floats) -> None:
        points = [np.resize(self.space.to_cube(row), self._cma.dim) for row in rows]
        self._cma.tell(list(zip(points, -scores, strict=True)))

    def recommend(self) -> Floats:
        if not self._cma.generation:
            return self.space.start
        return self.space.rounded(self.space.from_cube(np.clip(self._cma.mean[: self._size], 0, 1)))


METHODS: dict[str, type[Method]] = {
    "mirrored": Mirrored,
    "spsa": Spsa,
    "tpe": Tpe,
    "cmaes": Cma,
    "random": RandomSearch,
}
