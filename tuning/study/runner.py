"""Runs a study against its store: heartbeats, trials for the dashboard, and a clean end however it ends."""

import time
from collections.abc import Callable
from contextlib import closing
from datetime import datetime
from typing import TYPE_CHECKING

from sim.contract import Player, Target
from sim.machine import clock
from tuning.play import interrupts
from tuning.play.arena import Arena
from tuning.play.faults import START, FaultLog
from tuning.play.workers import Workers
from tuning.search.optuna_methods import distributions_of
from tuning.store.ownership import Claim
from tuning.store.trials import STAGE_MARK, Trials
from tuning.store.writer import Writer
from tuning.study.procedure import run_attempts
from tuning.study.records import Progress, Trial
from tuning.study.settings import Settings
from tuning.study.stage import Context
from tuning.study.summary import StoredStudy
from tuning.study.watcher import Phase, Watcher

if TYPE_CHECKING:
    from optuna import Study

PROGRESS_SECONDS = 0.25
PUBLISHING_SHARE = 0.008  # of one core, for keeping the dashboard up to date
FIRST_PUBLISHING_SECONDS = 3.0

Publish = Callable[["Study", StoredStudy], None]


class StopRequested(Exception):
    pass


def optuna_name(settings: Settings, stage: int) -> str:
    """The last effort has the plain name. Extensions stay at that effort, so their trials join it."""
    effort = settings.stages[stage].effort
    return settings.name if effort == settings.stages[-1].effort else f"{settings.name}{STAGE_MARK}{effort}"


class Mirror:
    """Copies what the journal has to Optuna's tables, a piece at a time, on the writer's thread."""

    def __init__(self, claim: Claim, settings: Settings, publish: Publish) -> None:
        self._claim, self._settings, self._publish = claim, settings, publish
        self._trials = Trials(claim.store, settings.minimise)
        self._distributions = distributions_of(settings.space().knobs)
        self._unwritten: list[tuple[int, int, Trial]] = []
        self._began, self._due, self._has_verdict = clock.now(), 0.0, False
        self.judged = False  # set once the last verdict is on its way to the store

    def chore(self) -> bool:
        if self._unwritten:
            self._add(*self._unwritten.pop(0))
            return True
        if self._has_verdict or (clock.now() < self._due and not self.judged):
            return False
        began, study = time.thread_time(), StoredStudy.read(self._claim.store, self._settings.name)
        self._has_verdict = len(study.judgements) == len(self._settings.attempts)
        self._unwritten = [
            (stage, number, trial)
            for stage, record in enumerate(study.stages)
            for number, trial in enumerate(record.new_trials)
            if self._trials.lacks(optuna_name(self._settings, stage), stage, number)
        ]
        begun = range(len(study.stages)) if self._has_verdict else range(len(study.stages))[-1:]
        for name in dict.fromkeys([*(optuna_name(self._settings, stage) for stage in begun), self._settings.name]):
            self._publish(self._trials.study(name), study)
        wait = (time.thread_time() - began) / PUBLISHING_SHARE if study.stages else 0
        self._due = clock.now() + max(
            FIRST_PUBLISHING_SECONDS if study.stages else 1, min(wait, clock.now() - self._began)
        )
        return bool(self._unwritten) or (self.judged and not self._has_verdict)

    def _add(self, stage: int, number: int, trial: Trial) -> None:
        from optuna.trial import create_trial

        name = optuna_name(self._settings, stage)
        frozen = create_trial(
            value=-trial.score if self._settings.minimise else trial.score,
            params=dict(zip(self._settings.searched, trial.values, strict=True)),
            distributions=self._distributions,
            user_attrs={"games": trial.games, "effort": self._settings.stages[stage].effort},
        )
        frozen.datetime_start = frozen.datetime_complete = datetime.now()
        if self._trials.lacks(name, stage, number):
            self._trials.add(name, stage, number, frozen)

    def close(self) -> None:
        self._trials.close()


class Runner(Watcher):
    def __init__(self, settings: Settings, target: Target, claim: Claim, workers: Workers, watcher: Watcher) -> None:
        self._settings, self._claim, self._watcher = settings, claim, watcher
        self._progress = Progress.model_validate_json(claim.row.progress)
        rivals = [(f"the opponent {rival.name}", rival.player) for rival in settings.rivals]
        faults = FaultLog(target, [(START, Player(settings.start)), *rivals])
        faults.counts = {each.who: each for each in self._progress.faults}
        self._arena = Arena(target, workers, faults, Player(settings.start), self._tick)
        self._phase, self._told, self._cpu = Phase(""), 0.0, (0.0, 0.0)

    def run(self, publish: Publish) -> None:
        with interrupts.deferred(), closing(Mirror(self._claim, self._settings, publish)) as mirror:
            self._writer = writer = Writer(self._claim, self._progress_text(), mirror.chore, self.warn)
            try:
                self.begins(Phase(self._arena.target.preparation))
                self._arena.prepare()
                run_attempts(Context(self._settings, self._arena, writer, self))
                self.begins(Phase("Writing the dashboard's trials"))
                writer.progress, mirror.judged = self._progress_text(), True
                writer.finish(interrupts.check)
            except BaseException as error:
                writer.progress = self._progress_text()
                writer.abandon("stopped" if isinstance(error, StopRequested | KeyboardInterrupt) else "failed")
                if not isinstance(error, StopRequested):
                    raise

    def begins(self, phase: Phase) -> None:
        self._count_cpu()
        self._phase = phase
        self._watcher.begins(phase)

    def warn(self, message: str) -> None:
        self._watcher.warn(message)

    def _count_cpu(self) -> None:
        before, self._cpu = self._cpu, (time.process_time(), self._arena.cpu_seconds)
        if self._phase.stages and not self._phase.judging:
            for key, then, now in zip(("search", "search_games"), before, self._cpu, strict=True):
                self._progress.cpu_seconds[key] = self._progress.cpu_seconds.get(key, 0) + now - then

    def _progress_text(self, line: str = "") -> str:
        self._progress.faults, self._progress.line = list(self._arena.faults.counts.values()), line
        return self._progress.model_dump_json()

    def _tick(self, games: int) -> None:
        self._writer.check()
        if self._writer.stop_requested:
            raise StopRequested
        self._watcher.tick(games, self._arena)
        if clock.now() - self._told > PROGRESS_SECONDS:
            self._told, self._writer.progress = clock.now(), self._progress_text(self._watcher.line())
