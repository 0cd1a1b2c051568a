"""The default search as an Optuna sampler.

Its first trial is the start, and each later two are the sides of a duel. It notes on each trial that it is its own, and
which values it chose. It keeps no other state: the method is rebuilt by showing it those trials again. So a study
resumes exactly, from any storage, whatever other trials it holds.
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
from tuning.search.fences import Fences
from tuning.search.method import State
from tuning.search.mirrored import Mirrored
from tuning.search.space import Space

Param = CategoricalChoiceType
OWNER, CHOSEN = "mirrored:owner", "mirrored:chosen"  # system attributes of a trial
EXPLORING_DUEL = 4  # every so many may look past a bound that failures have set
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
    low = _code(distribution, distribution.low)
    high = _code(distribution, distribution.high)
    log = distribution.log
    start = _code(distribution, given[name]) if name in given else math.sqrt(low * high) if log else (low + high) / 2
    if isinstance(distribution, IntDistribution) or distribution.step:
        return Knob(name, "int", round(start), low, high, log=log)
    # The middle of a range says nothing of the scale, and the range is then all there is.
    step = None if name in given or log else (high - low) / 15
    return Knob(name, "float", start, low, high, log=log, step=step)


def _lead(first: FrozenTrial, second: FrozenTrial, sign: int) -> float:
    """A finished trial beats a pruned one, and both beat a failed one. Reports say by how much, if they can."""
    if not (first.state.is_finished() and second.state.is_finished()):
        return math.nan
    order = [TrialState.FAIL, TrialState.PRUNED, TrialState.COMPLETE]
    ahead = order.index(first.state) - order.index(second.state)
    if TrialState.FAIL in (first.state, second.state):
        return math.copysign(math.inf, ahead) if ahead else math.nan
    if first.state == second.state == TrialState.COMPLETE:
        return 0.0 if first.value == second.value else sign * ((first.value or 0) - (second.value or 0))
    steps = first.intermediate_values.keys() & second.intermediate_values.keys()
    if not steps:
        return math.copysign(math.inf, ahead) if ahead else math.nan
    lead = sign * (first.intermediate_values[max(steps)] - second.intermediate_values[max(steps)])
    return math.copysign(lead, ahead) if ahead else lead


def _chosen(trial: FrozenTrial) -> dict[str, BaseDistribution]:
    """Of the parameters that nothing else had fixed. A trial that another process ended has no note of them."""
    names = trial.system_attrs.get(CHOSEN, trial.params)
    return {name: trial.distributions[name] for name in names if not trial.distributions[name].single()}


class _Replay:
    """One study's search, as far as its trials have been shown to it."""

    def __init__(self, start: Mapping[str, Param], seed: int) -> None:
        self._start, self._seed = dict(start), seed
        self.distributions: dict[str, BaseDistribution] = {}
        self.method = Mirrored(Space([], {}))
        self._fences = Fences(self.method.space)
        self._fixed: dict[str, Param] = {}  # by another sampler, or by a range of one value
        self.shown = 0  # trials
        self._sides: dict[int, tuple[Mirrored, tuple[Floats, Floats]]] = {}  # by duel that is being played

    def _method_for(self, distributions: Mapping[str, BaseDistribution]) -> Mirrored:
        knobs = [_knob(name, each, self._start) for name, each in sorted(distributions.items())]
        return Mirrored(Space(knobs, {knob.name: knob.default for knob in knobs}))

    def _proposal(self, method: Mirrored, duel: int, name: str = "") -> State:
        seed = np.random.SeedSequence([self._seed, duel, zlib.crc32(name.encode())]).generate_state(1)[0]
        return method.ask(1, int(seed), 1)

    def catch_up(self, trials: Sequence[FrozenTrial], sign: int) -> None:
        while len(group := trials[self.shown : self.shown + (2 if self.shown else 1)]) == (2 if self.shown else 1):
            if not all(trial.state.is_finished() for trial in group) and len(trials) < self.shown + PATIENCE:
                return
            self._widen(group)
            if self.shown:
                self._tell((self.shown + 1) // 2, group[0], group[1], sign)
            self.shown += len(group)

    def _widen(self, trials: Sequence[FrozenTrial]) -> None:
        seen = {name: each for trial in trials for name, each in _chosen(trial).items()}
        for trial in trials:
            enqueued = trial.system_attrs.get("fixed_params", {})  # only the first can have been, and is then the start
            self._start = enqueued | self._start
            if CHOSEN in trial.system_attrs:
                self._fixed |= {name: value for name, value in trial.params.items() if name not in enqueued}
        self._fixed = {name: value for name, value in self._fixed.items() if name not in seen}
        if seen.items() - self.distributions.items():
            self.distributions |= seen
            before = self.method
            self.method = self._method_for(self.distributions)
            self.method.take_over(before)
            self._fences = Fences(self.method.space)

    def _tell(self, duel: int, first: FrozenTrial, second: FrozenTrial, sign: int) -> None:
        space, sides = self.method.space, (first, second)
        rows = np.tile(space.start, (2, 1, 1))
        for column, knob in enumerate(space.knobs):
            if all(knob.name in _chosen(side) for side in sides):  # else the duel says nothing of it
                rows[:, 0, column] = [_code(self.distributions[knob.name], side.params[knob.name]) for side in sides]
        self._sides.pop(duel, None)
        failed = np.array([side.state == TrialState.FAIL for side in sides])
        self._fences.learn(rows[:, 0], failed, ~failed & [side.state.is_finished() for side in sides])
        space.low, space.high = self._fences.limits()
        self.method.tell(self._proposal(self.method, duel), rows[0], rows[1], np.array([_lead(first, second, sign)]))

    def _duel(self, duel: int) -> tuple[Floats, Floats]:
        space = self.method.space
        space.low, space.high = self._fences.limits(exploring=duel % EXPLORING_DUEL == 0)
        sides = self.method.duels(self._proposal(self.method, duel))
        space.low, space.high = self._fences.limits()
        return sides

    def recommend(self) -> dict[str, Param]:
        codes = zip(self.method.space.knobs, self.method.recommend().tolist(), strict=True)
        searched = {knob.name: _param(self.distributions[knob.name], code) for knob, code in codes}
        return self._start | searched | self._fixed

    def centre(self, name: str, distribution: BaseDistribution) -> Param:
        """For a trial that is in no duel."""
        return _param(distribution, float(_knob(name, distribution, self.recommend()).default))

    def suggest(self, place: int, name: str, distribution: BaseDistribution) -> Param:
        duel, side = divmod(place + 1, 2)
        if not duel:
            return _param(distribution, float(_knob(name, distribution, self._start).default))
        if duel not in self._sides:
            self._sides[duel] = self.method, self._duel(duel)
        method, sides = self._sides[duel]
        names = [knob.name for knob in method.space.knobs]
        if method is not self.method or self.distributions.get(name) != distribution:
            method = self._method_for({name: distribution})
            names = [name]
            method.take_over(self.method)
            sides = method.duels(self._proposal(method, duel, name))
        return _param(distribution, sides[side][0, names.index(name)])


class MirroredSampler(BaseSampler):
    """A sampler for noisy objectives that start from known good values.

    Args:
        start: The starting value of each parameter. Others start in the middle of their range.
        seed: The same seed and results give the same trials.
    """

    def __init__(self, start: Mapping[str, Param] | None = None, *, seed: int = 0) -> None:
        self.__setstate__((dict(start or {}), seed))

    def __getstate__(self) -> tuple[dict[str, Param], int]:
        return self._start, self._seed

    def __setstate__(self, state: tuple[dict[str, Param], int]) -> None:
        self._start, self._seed = state
        self._owner = zlib.crc32(repr(sorted((name, str(value)) for name, value in self._start.items())).encode())
        self._lock = threading.Lock()
        # By storage and study. Beside some pruners, each call gets a new Study object.
        self._replays: weakref.WeakKeyDictionary[object, dict[int, _Replay]] = weakref.WeakKeyDictionary()
        self._asked: dict[tuple[str, int], set[str]] = {}  # by trial that is running

    def _own_trials(self, study: Study) -> list[FrozenTrial]:
        # Beside HyperbandPruner, the object's own get_trials shows one bracket only.
        trials = Study.get_trials(study, deepcopy=False)
        return [trial for trial in trials if trial.system_attrs.get(OWNER) == self._owner]

    def _replay(self, study: Study, trials: Sequence[FrozenTrial]) -> _Replay:
        self._check(study)
        replays = self._replays.setdefault(study._storage, {})
        if study._study_id not in replays or len(trials) < replays[study._study_id].shown:  # it was made anew
            replays[study._study_id] = _Replay(self._start, self._seed)
        replays[study._study_id].catch_up(trials, 1 if study.direction == StudyDirection.MAXIMIZE else -1)
        return replays[study._study_id]

    def before_trial(self, study: Study, trial: FrozenTrial) -> None:
        # Optuna gives a sampler no other way to note something on a trial, and its own samplers use this one.
        if "fixed_params" not in trial.system_attrs or not self._own_trials(study):
            study._storage.set_trial_system_attr(trial._trial_id, OWNER, self._owner)
            self._asked[study.study_name, trial.number] = set()

    def after_trial(self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None) -> None:
        asked = self._asked.pop((study.study_name, trial.number), None)
        if asked is not None:
            study._storage.set_trial_system_attr(trial._trial_id, CHOSEN, sorted(asked & trial.params.keys()))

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
            trials = self._own_trials(study)
            replay = self._replay(study, trials)
            numbers = [each.number for each in trials]
            if trial.number not in numbers:
                return replay.centre(param_name, param_distribution)
            self._asked.setdefault((study.study_name, trial.number), set()).add(param_name)
            return replay.suggest(numbers.index(trial.number), param_name, param_distribution)

    def recommend(self, study: Study) -> dict[str, Param]:
        """The values to use. They are not those of the best trial, which is mostly the luckiest."""
        with self._lock:
            trials = self._own_trials(study)
            if study.trials and not trials:
                raise ValueError("None of the study's trials came from a MirroredSampler with this start.")
            return self._replay(study, trials).recommend()
