"""Optuna's samplers as search methods."""

from abc import abstractmethod
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from params.schema import Knob
from sim.contract import Floats
from tuning.search.method import TrialMethod
from tuning.search.space import Space

if TYPE_CHECKING:
    from optuna.distributions import BaseDistribution
    from optuna.samplers import BaseSampler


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
