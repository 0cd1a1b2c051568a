"""The default search as an Optuna sampler.

Trial 0 is the start, and each later two are the sides of a duel. The sampler keeps no state that the study does not
hold: the method is rebuilt by showing it the finished trials again. So a study resumes exactly, from any storage.
"""

import math
import threading
import weakref
import zlib
from collections.abc import Mapping, Sequence

import numpy as np
from optuna import Study
from optuna.distributions import (
    BaseDistribution,
    CategoricalChoiceType,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.samplers import BaseSampler
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from params.schema import Knob
from sim.contract import Floats
from tuning.search.method import State
from tuning.search.mirrored import Mirrored
from tuning.search.space import Space

Param = CategoricalChoiceType
PATIENCE = 64  # later trials, after which one that never finished is passed over


def _step(distribution: BaseDistribution) -> float | None:
    """Of a number whose values are counted in steps from its lowest."""
    assert isinstance(distribution, IntDistribution | FloatDistribution)
    return None if isinstance(distribution, IntDistribution) and distribution.step == 1 else distribution.step


def _code(distribution: BaseDistribution, value: Param) -> float:
    code = distribution.to_internal_repr(value)
    if isinstance(distribution, IntDistribution | FloatDistribution):
        code = min(distribution.high, max(distribution.low, code))
        return round((code - distribution.low) / step) if (step := _step(distribution)) else code
    return code


def _param(distribution: BaseDistribution, code: float) -> Param:
    if isinstance(distribution, IntDistribution | FloatDistribution) and (step := _step(distribution)):
        code = min(distribution.high, distribution.low + code * step)
    return distribution.to_external_repr(float(code))


def _knob(name: str, distribution: BaseDistribution, given: Mapping[str, Param]) -> Knob:
    """It starts where `given` says, or else in the middle."""
    if isinstance(distribution, CategoricalDistribution):
        first = int(_code(distribution, given[name])) if name in given and given[name] in distribution.choices else 0
        return Knob(name, "choice", first, choices=tuple(range(len(distribution.choices))))
    assert isinstance(distribution, IntDistribution | FloatDistribution)
    low, high, log = _code(distribution, distribution.low), _code(distribution, distribution.high), distribution.log
    start = _code(distribution, given[name]) if name in given else math.sqrt(low * high) if log else (low + high) / 2
    if isinstance(distribution, IntDistribution) or distribution.step:
        return Knob(name, "int", round(start), low, high, log=log)
    # The middle of a range says nothing of the scale, and the range is then all there is.
    step = None if name in given or log else (high - low) / 15
    return Knob(name, "float", start, low, high, log=log, step=step)


def _lead(first: FrozenTrial, second: FrozenTrial, sign: int) -> float:
    """A trial that failed or was pruned loses to one that was finished; two that were pruned compare where both got."""
    finished = [trial.state == TrialState.COMPLETE for trial in (first, second)]
    if all(finished):
        return 0.0 if first.value == second.value else sign * ((first.value or 0) - (second.value or 0))
    if not (first.state.is_finished() and second.state.is_finished()):
        return math.nan
    if steps := first.intermediate_values.keys() & second.intermediate_values.keys():
        return sign * (first.intermediate_values[max(steps)] - second.intermediate_values[max(steps)])
    return math.nan if not any(finished) else math.inf if finished[0] else -math.inf


class _Replay:
    """One study's search, as far as its trials have been shown to it."""

    def __init__(self, start: Mapping[str, Param], seed: int) -> None:
        self._start, self._seed = dict(start), seed
        self.distributions: dict[str, BaseDistribution] = {}
        self.method = Mirrored(Space([], {}))
        self._shown = 0  # trials
        self._sides: dict[int, tuple[Mirrored, tuple[Floats, Floats]]] = {}  # by duel that is being played

    def _method_for(self, distributions: Mapping[str, BaseDistribution]) -> Mirrored:
        knobs = [_knob(name, each, self._start) for name, each in sorted(distributions.items())]
        return Mirrored(Space(knobs, {knob.name: knob.default for knob in knobs}))

    def _proposal(self, method: Mirrored, duel: int, name: str = "") -> State:
        seed = np.random.SeedSequence([self._seed, duel, zlib.crc32(name.encode())]).generate_state(1)[0]
        method.next_scout = int(seed) % 2**20
        return method.ask(1, int(seed), 1)

    def catch_up(self, trials: Sequence[FrozenTrial], sign: int) -> None:
        while len(group := trials[self._shown : self._shown + (2 if self._shown else 1)]) == (2 if self._shown else 1):
            if not all(trial.state.is_finished() for trial in group) and len(trials) < self._shown + PATIENCE:
                return
            self._widen(group)
            if self._shown:
                self._tell(group[0], group[1], sign)
            self._shown += len(group)

    def _widen(self, trials: Sequence[FrozenTrial]) -> None:
        seen = {name: each for trial in trials for name, each in trial.distributions.items() if not each.single()}
        if seen.items() - self.distributions.items():
            if not self._shown:  # an enqueued first trial is a start too
                own = {name: self.suggest(0, name, each) for name, each in seen.items()}
                self._start = {
                    name: trials[0].params[name] for name in own if own[name] != trials[0].params[name]
                } | self._start
            self.distributions |= seen
            before, self.method = self.method, self._method_for(self.distributions)
            self.method.take_over(before)

    def _tell(self, first: FrozenTrial, second: FrozenTrial, sign: int) -> None:
        duel, space = second.number // 2, self.method.space
        rows = np.tile(space.start, (2, 1, 1))
        for column, knob in enumerate(space.knobs):
            if knob.name in first.params and knob.name in second.params:  # else the duel says nothing of it
                rows[:, 0, column] = [
                    _code(self.distributions[knob.name], each.params[knob.name]) for each in (first, second)
                ]
        self._sides.pop(duel, None)
        self.method.tell(self._proposal(self.method, duel), rows[0], rows[1], np.array([_lead(first, second, sign)]))

    def suggest(self, number: int, name: str, distribution: BaseDistribution) -> Param:
        duel, side = divmod(number + 1, 2)
        if not duel:
            return _param(distribution, float(_knob(name, distribution, self._start).default))
        if duel not in self._sides:
            self._sides[duel] = self.method, self.method.duels(self._proposal(self.method, duel))
        method, sides = self._sides[duel]
        names = [knob.name for knob in method.space.knobs]
        if method is not self.method or self.distributions.get(name) != distribution:
            method, names = self._method_for({name: distribution}), [name]
            method.take_over(self.method)
            sides = method.duels(self._proposal(method, duel, name))
        return _param(distribution, sides[side][0, names.index(name)])


class MirroredSampler(BaseSampler):
    """A sampler for noisy objectives that start from known good values.

    Args:
        start: The starting value of each parameter. Others start in the middle of their range.
        n_trials: Accepted and not needed: the search sets its steps by the trials it has seen.
        seed: The same seed and results give the same trials.
        win_rates: Accepted and not needed: the search measures the noise of any objective.
    """

    def __init__(
        self, start: Mapping[str, Param] | None = None, *, n_trials: int = 200, seed: int = 0, win_rates: bool = False
    ) -> None:
        self.__setstate__((dict(start or {}), seed))

    def __getstate__(self) -> tuple[dict[str, Param], int]:
        return self._start, self._seed

    def __setstate__(self, state: tuple[dict[str, Param], int]) -> None:
        self._start, self._seed = state
        self._lock = threading.Lock()
        self._replays: weakref.WeakKeyDictionary[Study, _Replay] = weakref.WeakKeyDictionary()

    def _replay(self, study: Study) -> _Replay:
        self._check(study)
        if study not in self._replays:
            self._replays[study] = _Replay(self._start, self._seed)
        self._replays[study].catch_up(
            study.get_trials(deepcopy=False), 1 if study.direction == StudyDirection.MAXIMIZE else -1
        )
        return self._replays[study]

    def _check(self, study: Study) -> None:
        if len(study.directions) > 1:
            raise ValueError(f"{type(self).__name__} needs a study with one objective.")

    def infer_relative_search_space(self, study: Study, trial: FrozenTrial) -> dict[str, BaseDistribution]:
        """None: a trial's number fixes all its values, so each can be given when it is asked for."""
        self._check(study)
        return {}

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Param]:
        return {name: self.sample_independent(study, trial, name, each) for name, each in search_space.items()}

    def sample_independent(
        self, study: Study, trial: FrozenTrial, param_name: str, param_distribution: BaseDistribution
    ) -> Param:
        with self._lock:
            return self._replay(study).suggest(trial.number, param_name, param_distribution)

    def recommend(self, study: Study) -> dict[str, Param]:
        """The values to use. They are not those of the best trial, which is mostly the luckiest."""
        with self._lock:
            replay = self._replay(study)
            codes = zip(replay.method.space.knobs, replay.method.recommend().tolist(), strict=True)
            return self._start | {knob.name: _param(replay.distributions[knob.name], code) for knob, code in codes}
