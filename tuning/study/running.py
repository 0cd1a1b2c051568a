"""Runs a study against its store: each attempt's stages and verdict, and a clean end however it ends.

What the journal already has is not done again.
"""

from params.schema import Values
from sim.contract import Player, Target
from sim.process import clock
from tuning.playing import interrupts
from tuning.playing.arena import Arena
from tuning.playing.faults import START, Culprit, FaultLog
from tuning.playing.matches import games_per_sample
from tuning.playing.workers import Workers
from tuning.records.journal import Judgement, Progress, StageRecord, judgement_key, stage_key
from tuning.records.log import EARLIER, Earlier
from tuning.records.settings import Attempt, Settings
from tuning.search.method import FIRST_WITH_A_LOG, DuelMethod, TrialMethod
from tuning.search.mirrored import Mirrored
from tuning.search.other_methods import METHODS
from tuning.search.space import Space
from tuning.store.ownership import Claim, Show, Writer
from tuning.study.duel_stage import DuelStage
from tuning.study.judging import Judging, is_to_go_on
from tuning.study.reading import Reader
from tuning.study.stage import Context
from tuning.study.trial_stage import TrialStage
from tuning.study.watcher import Phase, Watcher

GUESSED_SAMPLES = 2000  # in a time budget whose games were not timed, for the methods that must know
PROGRESS_SECONDS = 0.25


def run_stages(context: Context, attempt: Attempt, before: list[StageRecord]) -> list[StageRecord]:
    """With those `before` the attempt."""
    settings, records = context.settings, list(before)
    reader = None
    for _ in attempt.stages:
        record = context.journal.read(stage_key(len(records))) or _new_record(context, records)
        if not record.finished and record.search_version < FIRST_WITH_A_LOG:
            context.watcher.warn(
                "This study was begun by an earlier search. It carries on from its present recommendation, "
                "with what is left of its budget."
            )
            kept = {"effort", "params", "games", "games_before", "seeds_used", "seconds"}
            record = StageRecord(**record.model_dump(include=kept), origin=record.params)
        records.append(record)
        if not record.finished:
            reader = reader or _new_reader(context, record.origin)
            later = f", attempt {len(settings.attempts)}" if len(settings.attempts) > 1 else ""
            name = f"Stage {len(records)}/{len(settings.stages)} at {record.effort}{later}"
            _stage(context, list(records), reader).run(name)
    return records


def _new_record(context: Context, before: list[StageRecord]) -> StageRecord:
    effort = context.settings.stages[len(before)].effort
    if not before:
        return StageRecord(effort=effort, params=context.settings.start)
    last = before[-1]
    return StageRecord(
        effort=effort,
        params=last.params,
        games=last.games,
        games_before=last.games,
        seeds_used=last.seeds_used,
        first_round=last.rounds_asked,
        rounds_learnt=last.rounds_asked,
        rounds_asked=last.rounds_asked,
        origin=last.origin if last.search_version >= FIRST_WITH_A_LOG else last.params,
    )


def _new_reader(context: Context, origin: Values | None) -> Reader:
    earlier = context.journal.read(EARLIER) or Earlier()
    search = Mirrored(space_of(context.settings, origin), edits=[*earlier.edits, earlier.levels])
    for duels in earlier.duels:
        search.tell(duels.as_duels())
    search.fit()
    return Reader(context.settings, search, earlier.levels)


def space_of(settings: Settings, origin: Values | None = None) -> Space:
    constraints = settings.knob_schema.linear_constraints
    return Space(settings.searched_knobs, settings.start, origin, constraints, settings.solo)


def _stage(context: Context, records: list[StageRecord], reader: Reader) -> DuelStage | TrialStage:
    settings, record = context.settings, records[-1]
    plan = settings.stages[len(records) - 1]
    games = plan.games or plan.expected_games
    budget = games // games_per_sample(context.arena.target) if games else GUESSED_SAMPLES
    reader.search.plan_for(budget)
    if settings.choices.sampler == "mirrored":
        return DuelStage(context, records, reader.search, reader)
    # Any other method begins anew in each stage, where the last one ended.
    origin = records[-2].params if record.first_round else record.origin
    method = METHODS[settings.choices.sampler](space_of(settings, origin), budget)
    if isinstance(method, DuelMethod):
        return DuelStage(context, records, method, reader)
    assert isinstance(method, TrialMethod)
    return TrialStage(context, records, method, reader)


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
