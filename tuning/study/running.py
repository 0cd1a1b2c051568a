"""Runs a study against its store: each attempt's stages and verdict, heartbeats, and a clean end however it ends."""

from sim.contract import Player, Target
from sim.process import clock
from tuning.playing import interrupts
from tuning.playing.arena import Arena
from tuning.playing.faults import START, Culprit, FaultLog
from tuning.playing.workers import Workers
from tuning.records.journal import Judgement, Progress, StageRecord, judgement_key
from tuning.records.settings import Settings
from tuning.stages.ladder import run_stages
from tuning.stages.stage import Context
from tuning.stages.watcher import Phase, Watcher
from tuning.store.ownership import Claim
from tuning.store.writer import Show, Writer
from tuning.study.judging import Judging, is_to_go_on

PROGRESS_SECONDS = 0.25


class StopRequested(Exception):
    pass


def run_attempts(context: Context) -> Judgement:
    records: list[StageRecord] = []
    judgements: list[Judgement] = []
    for number, attempt in enumerate(context.settings.attempts, 1):
        records = run_stages(context, attempt, records)
        judgement = context.journal.read(judgement_key(number))
        if judgement is None:
            judgement = Judging(context, records, judgements).run()
            context.journal.write(judgement_key(number), judgement)
        elif is_to_go_on(judgement, attempt):
            judgement = Judging(context, records, judgements).gone_on(judgement)
            context.journal.write(judgement_key(number), judgement)
        judgements.append(judgement)
    return judgements[-1]


class Runner(Watcher):
    def __init__(self, settings: Settings, target: Target, claim: Claim, workers: Workers, watcher: Watcher) -> None:
        self._settings = settings
        self._claim = claim
        self._watcher = watcher
        self._progress = Progress.model_validate_json(claim.row.progress)
        named = [(Culprit("opponent", each.name), each.player) for each in settings.opponents]
        faults = FaultLog(target, [(START, Player(settings.start)), *named])
        faults.counts = {each.who: each for each in self._progress.faults}
        self._arena = Arena(target, workers, faults, Player(settings.start), self._tick)
        self._told = 0.0

    def run(self, show: Show) -> None:
        self._writer = writer = Writer(self._claim, self._progress_text(), show, self.warn)
        try:
            self.begins(Phase(self._arena.target.preparation))
            self._arena.prepare()
            run_attempts(Context(self._settings, self._arena, writer, self))
            self.begins(Phase("Writing Optuna's trials"))
            writer.progress = self._progress_text()
            writer.finish(interrupts.check)
        except BaseException as error:
            writer.progress = self._progress_text()
            writer.abandon("stopped" if isinstance(error, StopRequested | KeyboardInterrupt) else "failed")
            if not isinstance(error, StopRequested):
                raise

    def begins(self, phase: Phase) -> None:
        self._watcher.begins(phase)

    def warn(self, message: str) -> None:
        self._watcher.warn(message)

    def _progress_text(self, line: str = "") -> str:
        self._progress.faults = list(self._arena.faults.counts.values())
        self._progress.line = line
        return self._progress.model_dump_json()

    def _tick(self, games: int) -> None:
        self._writer.check()
        if self._writer.stop_requested:
            raise StopRequested
        self._watcher.tick(games, self._arena)
        if clock.now() - self._told > PROGRESS_SECONDS:
            self._told, self._writer.progress = clock.now(), self._progress_text(self._watcher.line())
