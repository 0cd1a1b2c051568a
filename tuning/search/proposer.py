"""One stage's search: an Optuna study in memory, with the sampler that the user chose."""

import math
from collections.abc import Sequence

import optuna
from optuna.samplers import RandomSampler, TPESampler
from optuna.trial import TrialState

from params.schema import Knob, Values
from tuning.search.cma import Cma
from tuning.search.method import CoupledMethod, Duel
from tuning.search.samplers import DUELS, SAMPLES, MirroredSampler, RoundSampler
from tuning.search.space import Params, distributions_of
from tuning.search.spsa import Schedule, Spsa

optuna.logging.set_verbosity(optuna.logging.ERROR)

FINALISTS = 8
OPTUNA_ROUND = 8  # trials that TPE and random search propose at a time


class Proposer:
    def __init__(
        self, sampler: str, knobs: Sequence[Knob], start: Values, seed: int, samples: int, win_rates: bool
    ) -> None:
        """`samples` is about how many the stage can afford."""
        self._name, self._seed = sampler, seed
        self._distributions = distributions_of(knobs)
        self._start = {knob.name: start[knob.name] for knob in knobs}
        self._sampler: RoundSampler | None = None
        self.rounds = _clamped(samples // 24, 180 if self._name == "spsa" else 40)
        if self._name == "mirrored":
            trials = self.rounds * CoupledMethod.trials_per_round
            self._sampler = MirroredSampler(self._start, n_trials=trials, seed=self._seed, win_rates=win_rates)
        elif self._name == "spsa":
            schedule, rounds = Schedule(max(1, samples // 2)), self.rounds
            self._sampler = RoundSampler(
                lambda space: Spsa(space.start, space.cells, rounds, schedule), self._start, self._seed, win_rates
            )
        elif self._name == "cmaes":
            self._sampler = RoundSampler(lambda space: Cma(space.start), self._start, self._seed, win_rates)
        method = self._sampler.use_space(self._distributions, self._start) if self._sampler else None
        self.trials_per_round = method.trials_per_round if method else OPTUNA_ROUND
        self.plays_duels = isinstance(method, CoupledMethod)
        if not self.plays_duels:
            trials = min(300, round(1.5 * math.sqrt(samples)))
            self.rounds = _clamped(round(trials / self.trials_per_round), samples // self.trials_per_round)
        self._study = optuna.create_study(direction="maximize", sampler=self._sampler)
        self._asked: list[optuna.Trial] = []

    def ask(self, number: int, duels: int) -> tuple[list[Params], list[tuple[Params, Params]]]:
        if not self._sampler:
            # A new sampler for each round, because a seeded one would start its sequence again after a resume.
            seed = (self._seed + 7919 * number) % 2**32
            self._study.sampler = TPESampler(seed=seed) if self._name == "tpe" else RandomSampler(seed=seed)
            if number == 0:
                self._study.enqueue_trial(self._start)
        self._asked = [self._study.ask(self._distributions) for _ in range(self.trials_per_round)]
        couples = self._sampler.duels(self._study, number, duels) if self._sampler and duels else []
        return [trial.params for trial in self._asked], couples

    def tell(
        self, trials: Sequence[Params], values: Sequence[float | None], samples: int, duels: Sequence[Duel]
    ) -> None:
        """Also takes a round that was asked for before a resume."""
        for place, (params, value) in enumerate(zip(trials, values, strict=True)):
            state = TrialState.FAIL if value is None else TrialState.COMPLETE
            attributes = {} if place else {SAMPLES: samples, DUELS: _Shared(duels)}
            if self._asked:
                for key, attribute in attributes.items():
                    self._asked[place].set_user_attr(key, attribute)
                self._study.tell(self._asked[place], value, state)
            else:
                self._study.add_trial(
                    optuna.trial.create_trial(
                        state=state,
                        value=value,
                        params=params,
                        distributions=self._distributions,
                        user_attrs=attributes,
                    )
                )
        self._asked = []

    def recommendation(self) -> Params:
        """A sampler with no centre has only its start to offer until its finalists have raced."""
        return self._sampler.recommend(self._study) if self._sampler else self._start

    def finalists(self) -> list[Params]:
        finished = self._study.get_trials(deepcopy=False, states=(TrialState.COMPLETE,))
        best = sorted(finished, key=lambda trial: -(trial.value or 0))
        distinct: list[Params] = []
        for params in (self.recommendation(), self._start, *(trial.params for trial in best)):
            if params not in distinct and len(distinct) < FINALISTS:
                distinct.append(params)
        return distinct


class _Shared(tuple[Duel, ...]):
    """Optuna copies a trial's attributes whenever it touches it, and nothing ever changes these."""

    def __deepcopy__(self, memo: object) -> "_Shared":
        return self


def _clamped(rounds: int, most: int) -> int:
    return max(1, min(rounds, most))
