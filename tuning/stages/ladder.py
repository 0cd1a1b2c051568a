"""One stage after another. They share one model, and what the journal has is not done again."""

from params.schema import Values
from tuning.playing.matches import games_per_sample
from tuning.records.journal import StageRecord, stage_key
from tuning.records.log import EARLIER, Earlier
from tuning.records.settings import Attempt, Settings
from tuning.search.method import FIRST_WITH_A_LOG, DuelMethod, TrialMethod
from tuning.search.mirrored import Mirrored
from tuning.search.registry import METHODS
from tuning.search.space import Space
from tuning.stages.duels import DuelStage
from tuning.stages.reading import Reader
from tuning.stages.stage import Context
from tuning.stages.trials import TrialStage

GUESSED_SAMPLES = 2000  # in a time budget whose games were not timed, for the methods that must know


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
