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
from tuning.search.method import Duels
from tuning.search.mirrored import Mirrored
from tuning.search.space import Space

Param = CategoricalChoiceType
OWNER, CHOSEN = "mirrored:owner", "mirrored:chosen"  # system attributes of a trial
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


def _has_failed(trial: FrozenTrial, sign: int) -> bool:
    return trial.state == TrialState.FAIL or (trial.state == TrialState.COMPLETE and trial.value == -sign * math.inf)


def _lead(first: FrozenTrial, second: FrozenTrial, sign: int) -> float:
    """A finished trial beats a pruned one. Reports say by how much, if they can."""
    if not {first.state, second.state} <= {TrialState.PRUNED, TrialState.COMPLETE}:
        return math.nan
    if first.state == second.state == TrialState.COMPLETE:
        return 0.0 if first.value == second.value else sign * ((first.value or 0) - (second.value or 0))
    ahead = (first.state == TrialState.COMPLETE) - (second.state == TrialState.COMPLETE)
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

    def __init__(self, start: Mapping[str, Param], seed: int, sign: int) -> None:
        self._start, self._seed, self._sign = dict(start), seed, sign
        self.distributions: dict[str, BaseDistribution] = {}
        self._method: Mirrored | None = None
        self._fixed: dict[str, Param] = {}  # by another sampler, or by a range of one value
        self.shown = 0  # trials
        self._duels: list[Sequence[FrozenTrial]] = []
        self._sides: dict[int, tuple[Mirrored, tuple[Floats, Floats]]] = {}  # by duel that is being played

    def _method_for(self, distributions: Mapping[str, BaseDistribution]) -> Mirrored:
        """It has been told all the duels so far."""
        knobs = [_knob(name, each, self._start) for name, each in sorted(distributions.items())]
        method = Mirrored(Space(knobs, {knob.name: knob.default for knob in knobs}, is_solo=True))
        for sides in self._duels:
            method.tell(self._as_duel(sides, method.space, distributions))
        return method

    def _as_duel(
        self, sides: Sequence[FrozenTrial], space: Space, distributions: Mapping[str, BaseDistribution]
    ) -> Duels:
        rows = np.tile(space.start, (2, 1, 1))
        chosen = _chosen(sides[0]).keys() & _chosen(sides[1]).keys()  # the duel says nothing of the others
        for column, knob in enumerate(space.knobs):
            if knob.name in chosen:
                rows[:, 0, column] = [_code(distributions[knob.name], side.params[knob.name]) for side in sides]
        failed = np.array([[_has_failed(side, self._sign)] for side in sides])
        lead = math.nan if failed.any() else _lead(sides[0], sides[1], self._sign)
        return Duels(rows[0], rows[1], np.array([lead]), failed, np.zeros_like(failed))

    def catch_up(self, trials: Sequence[FrozenTrial]) -> None:
        while len(group := trials[self.shown : self.shown + (2 if self.shown else 1)]) == (2 if self.shown else 1):
            if not all(trial.state.is_finished() for trial in group) and len(trials) < self.shown + PATIENCE:
                return
            self._widen(group)
            if self.shown and self._method:
                self._duels.append(group)
                self._sides.pop((self.shown + 1) // 2, None)
                self._method.tell(self._as_duel(group, self._method.space, self.distributions))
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
            self._method = self._method_for(self.distributions)

    def _duel(self, method: Mirrored, duel: int, name: str = "") -> tuple[Floats, Floats]:
        seed = np.random.SeedSequence([self._seed, duel, zlib.crc32(name.encode())]).generate_state(1)[0]
        return method.ask(1, int(seed))

    def recommend(self) -> dict[str, Param]:
        searched: dict[str, Param] = {}
        if method := self._method:
            codes = zip(method.space.knobs, method.recommend().tolist(), strict=True)
            searched = {knob.name: _param(self.distributions[knob.name], code) for knob, code in codes}
        return self._start | searched | self._fixed

    def centre(self, name: str, distribution: BaseDistribution) -> Param:
        """For a trial that is in no duel."""
        return _param(distribution, float(_knob(name, distribution, self.recommend()).default))

    def suggest(self, place: int, name: str, distribution: BaseDistribution) -> Param:
        duel, side = divmod(place + 1, 2)
        if not duel:
            return _param(distribution, float(_knob(name, distribution, self._start).default))
        if self._method and duel not in self._sides:
            self._sides[duel] = self._method, self._duel(self._method, duel)
        if self._method and self._sides[duel][0] is self._method and self.distributions.get(name) == distribution:
            column = [knob.name for knob in self._method.space.knobs].index(name)
            return _param(distribution, self._sides[duel][1][side][0, column])
        # The search does not know this range yet, so it is probed by itself, round the value that would be used.
        knob = _knob(name, distribution, self.recommend())
        alone = Mirrored(Space([knob], {name: knob.default}, is_solo=True))
        return _param(distribution, self._duel(alone, duel, name)[side][0, 0])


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
        sign = 1 if study.direction == StudyDirection.MAXIMIZE else -1
        replays = self._replays.setdefault(study._storage, {})
        if study._study_id not in replays or len(trials) < replays[study._study_id].shown:  # it was made anew
            replays[study._study_id] = _Replay(self._start, self._seed, sign)
        replays[study._study_id].catch_up(trials)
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
