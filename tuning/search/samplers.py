"""Optuna samplers around the search methods.

They keep no state that the study does not hold: a trial's number fixes its round and its place in it, and the method is
rebuilt by showing it the earlier rounds again. So a study resumes exactly, from any storage.
"""

import copy
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from optuna import Study
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from tuning.search.method import CoupledMethod, Couples, Method, Results
from tuning.search.mirrored import Mirrored
from tuning.search.space import Params, Space, middle

# User attributes that a trial may carry. The duels of a round go on its first trial.
SAMPLES, DUELS = "samples", "duels"


def round_results(space: Space, trials: Sequence[FrozenTrial], sign: int, win_rates: bool) -> Results:
    def value(trial: FrozenTrial) -> float:
        usable = trial.state == TrialState.COMPLETE and space.distributions.keys() <= trial.params.keys()
        if not usable or trial.value is None or not np.isfinite(trial.value):
            return np.nan
        return trial.value if sign > 0 else win_rates - trial.value

    return Results(
        space.encode([space.start_params | trial.params for trial in trials]),
        np.array([value(trial) for trial in trials]),
        trials[0].user_attrs.get(SAMPLES, 1),
        win_rates,
        Couples.of(space, trials[0].user_attrs.get(DUELS, [])),
    )


class RoundSampler(BaseSampler):
    def __init__(self, method: Callable[[Space], Method], start: Mapping[str, Any], seed: int, win_rates: bool) -> None:
        self._new_method, self._start, self._seed, self._win_rates = method, dict(start), seed, win_rates
        self._lock = threading.RLock()
        self._space: Space | None = None
        self._learnt: Method | None = None  # has seen the first `_rounds_learnt` rounds, all finished
        self._rounds_learnt = 0
        self._proposed: tuple[int, list[Params]] = (-1, [])

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_lock": None, "_space": None, "_learnt": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = state | {"_lock": threading.RLock()}

    def use_space(self, distributions: Mapping[str, BaseDistribution], first: Mapping[str, Any]) -> Method:
        """Fix the search space. Left alone, the sampler takes it from the study's first finished trial."""
        self._space = Space({name: each for name, each in distributions.items() if not each.single()}, first)
        self._learnt, self._rounds_learnt = self._new_method(self._space), 0
        return self._learnt

    def infer_relative_search_space(self, study: Study, trial: FrozenTrial) -> dict[str, BaseDistribution]:
        with self._lock:
            self._find_space(study)
            return self._space.distributions if self._space else {}

    def _find_space(self, study: Study) -> None:
        if len(study.directions) > 1:
            raise ValueError(f"{type(self).__name__} needs a study with one objective.")
        finished = [] if self._space else study.get_trials(deepcopy=False, states=(TrialState.COMPLETE,))
        if finished and not all(each.single() for each in finished[0].distributions.values()):
            self.use_space(finished[0].distributions, finished[0].params | self._start)

    def sample_independent(
        self, study: Study, trial: FrozenTrial, param_name: str, param_distribution: BaseDistribution
    ) -> Any:
        return self._start[param_name] if param_name in self._start else middle(param_distribution)

    def sample_relative(self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]) -> Params:
        with self._lock:
            if not self._space or not self._learnt:
                return {}
            number, place = divmod(trial.number, self._learnt.trials_per_round)
            if self._proposed[0] != number:
                points, luck = self._method_after(study, number).trials(np.random.default_rng([self._seed, number, 0]))
                self._proposed = number, self._space.decode(points, luck)
            return self._proposed[1][place]

    def _method_after(self, study: Study, rounds: int | None = None) -> Method:
        """The method once it has seen that many rounds, or all whole ones. Unfinished rounds are shown to a copy."""
        assert self._space and self._learnt
        trials, size = study.get_trials(deepcopy=False), self._learnt.trials_per_round
        sign = 1 if study.direction == StudyDirection.MAXIMIZE else -1
        method = self._learnt
        for number in range(self._rounds_learnt, len(trials) // size if rounds is None else rounds):
            members = trials[number * size : (number + 1) * size]
            if method is self._learnt and not all(member.state.is_finished() for member in members):
                method = copy.deepcopy(method)
            method.learn(round_results(self._space, members, sign, self._win_rates))
            self._rounds_learnt += method is self._learnt
        return method

    def duels(self, study: Study, number: int, count: int) -> list[tuple[Params, Params]]:
        """More couples for round `number`, to be played against each other instead of as trials."""
        method = self._method_after(study, number)
        assert self._space and isinstance(method, CoupledMethod)
        sets = self._space.decode(*method.couples(np.random.default_rng([self._seed, number, 1]), count))
        return list(zip(sets[::2], sets[1::2], strict=True))

    def recommend(self, study: Study) -> Params:
        """The values to use. They are not those of the best trial, which is mostly the luckiest."""
        with self._lock:
            self._find_space(study)
            if not self._space:
                return dict(self._start)
            return self._start | self._space.decode(self._method_after(study).best()[None])[0]


class MirroredSampler(RoundSampler):
    """A sampler for noisy objectives that start from known good values.

    Args:
        start: The starting value of each parameter. Others start in the middle of their range.
        n_trials: About how many trials the study will have in all. It sets the size of the steps.
        seed: The same seed and results give the same trials.
        win_rates: Whether values are scores from 0 to 1, which lets it notice probes that are far too wide.
            Give the number of games behind each value as the trial's user attribute "samples".
    """

    def __init__(
        self, start: Mapping[str, Any] | None = None, *, n_trials: int = 200, seed: int = 0, win_rates: bool = False
    ) -> None:
        self._rounds = max(1, n_trials // Mirrored.trials_per_round)
        super().__init__(self._mirrored, start or {}, seed, win_rates)

    def _mirrored(self, space: Space) -> Method:
        return Mirrored(space.start, space.cells, self._rounds)
