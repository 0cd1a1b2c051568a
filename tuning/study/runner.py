"""Runs a study against its store: heartbeats, trials for the dashboard, and a clean end however it ends."""

import time
from contextlib import closing

from sim.contract import Player, Target
from sim.process import clock
from tuning.play import interrupts
from tuning.play.arena import Arena
from tuning.play.faults import START, FaultLog
from tuning.play.workers import Workers
from tuning.store.ownership import Claim
from tuning.store.writer import Writer
from tuning.study.mirror import Mirror, Publish
from tuning.study.procedure import run_attempts
from tuning.study.records import Progress
from tuning.study.settings import Settings
from tuning.study.stage import Context
from tuning.study.watcher import Phase, Watcher

PROGRESS_SECONDS = 0.25


class StopRequested(Exception):
    pass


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
        with interrupts.deferred(), closing(Mirror(self._claim.store, self._settings, publish)) as mirror:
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
