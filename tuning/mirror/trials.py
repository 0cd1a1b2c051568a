"""Copies a study's journal to Optuna's tables, for the dashboard.

The result is the one complete trial, and so the best. The search's trials keep their values, and are marked as pruned.
"""

import time
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING

from sim.process import clock
from tuning.mirror.note import publish
from tuning.records.journal import Trial
from tuning.records.settings import Settings
from tuning.records.summary import StoredStudy
from tuning.search.optuna_methods import distributions_of
from tuning.store.database import Store
from tuning.store.trials import STAGE_MARK, Trials
from tuning.study.judging import is_to_go_on, result_trial

if TYPE_CHECKING:
    from optuna.trial import FrozenTrial

PUBLISHING_SHARE = 0.008  # of one core, for keeping the dashboard up to date
FIRST_PUBLISHING_SECONDS = 3.0


def optuna_name(settings: Settings, stage: int) -> str:
    """The last effort has the plain name. Extensions stay at that effort, so their trials join it."""
    effort = settings.stages[stage].effort
    return settings.name if effort == settings.stages[-1].effort else f"{settings.name}{STAGE_MARK}{effort}"


def _frozen(settings: Settings, trial: Trial, effort: str, began: datetime) -> "FrozenTrial":
    from optuna.trial import TrialState, create_trial

    params = trial.result or dict(zip(settings.searched, trial.values, strict=True))
    frozen = create_trial(
        state=TrialState.COMPLETE if trial.result else TrialState.PRUNED,
        value=-trial.score if settings.minimise else trial.score,
        params=params,
        distributions=distributions_of(settings.knob_schema[name].fenced(settings.start[name]) for name in params),
        user_attrs={"games": trial.games, "effort": effort, "result": bool(trial.result)},
    )
    frozen.datetime_start, frozen.datetime_complete = began, datetime.now()
    return frozen


def show_if_missing(store: Store, name: str) -> None:
    """For a judged study whose result is not among Optuna's trials, as after a delete in the plain dashboard."""
    study = StoredStudy.read(store, name)
    if study.verdict and study.state != "running" and not store.read_only:
        with closing(Mirror(store, study.settings)) as mirror:
            mirror.restore(study)


class Mirror:
    """Works a piece at a time, on the writer's thread."""

    def __init__(self, store: Store, settings: Settings) -> None:
        self._store, self._settings = store, settings
        self._trials = Trials(store, settings.minimise)
        self._unwritten: list[tuple[int, int, Trial]] = []
        self._began = clock.now()
        self._due = 0.0
        self._last_added = datetime.now()
        self._has_verdict = False
        self.judged = False  # set once the last verdict is on its way to the store

    def chore(self) -> bool:
        """Returns whether there is more to do."""
        if self._unwritten:
            self._add(*self._unwritten[0])
            del self._unwritten[0]  # only now, since a lost connection has it tried again
            return True
        if self._has_verdict or (clock.now() < self._due and not self.judged):
            return False
        began = time.thread_time()
        study = StoredStudy.read(self._store, self._settings.name)
        attempts = self._settings.attempts
        has_verdict = len(study.judgements) == len(attempts) and not is_to_go_on(study.judgements[-1], attempts[-1])
        self._unwritten = self._lacking(study)
        self._publish(replace(study, state="finished") if has_verdict else study)
        self._has_verdict = has_verdict
        wait = (time.thread_time() - began) / PUBLISHING_SHARE if study.stages else 0
        shortest = FIRST_PUBLISHING_SECONDS if study.stages else 1
        self._due = clock.now() + max(shortest, min(wait, clock.now() - self._began))
        return bool(self._unwritten) or (self.judged and not self._has_verdict)

    def part(self, state: str) -> None:
        """The last word on a study that ends before its verdict."""
        self._publish(replace(StoredStudy.read(self._store, self._settings.name), state=state))

    def restore(self, study: StoredStudy) -> None:
        name, verdict = self._settings.name, study.verdict
        if not verdict or self._trials.has_result(name):
            return
        for place in self._lacking(study):
            self._add(*place)
        if not self._trials.has_result(name):  # an earlier release made no such trial
            trial = result_trial(self._settings, study.stages[-1], study.params, verdict)
            self._trials.add_result(name, _frozen(self._settings, trial, verdict.effort, datetime.now()))
        self._publish(study)

    def _lacking(self, study: StoredStudy) -> list[tuple[int, int, Trial]]:
        return [
            (stage, number, trial)
            for stage, record in enumerate(study.stages)
            for number, trial in enumerate(record.new_trials)
            if self._trials.lacks(optuna_name(self._settings, stage), stage, number)
        ]

    def _publish(self, study: StoredStudy) -> None:
        begun = range(len(study.stages))
        stages = begun[-1:] if study.state == "running" else begun
        for name in dict.fromkeys([*(optuna_name(self._settings, stage) for stage in stages), self._settings.name]):
            publish(self._trials.study(name), study)

    def _add(self, stage: int, number: int, trial: Trial) -> None:
        name = optuna_name(self._settings, stage)
        attempt = next(
            each for each in self._settings.attempts for own in each.stages if own is self._settings.stages[stage]
        )
        effort = attempt.verdict_effort if trial.result else self._settings.stages[stage].effort
        if self._trials.lacks(name, stage, number):
            self._trials.add(name, stage, number, _frozen(self._settings, trial, effort, self._last_added))
            self._last_added = datetime.now()

    def close(self) -> None:
        self._trials.close()
