"""One stage after another, each going on from what the last has learnt. What the journal has is not done again."""

import math

from tuning.playing.matches import games_per_sample
from tuning.records.journal import INHERITANCE, StageRecord, StoredState, stage_key
from tuning.search.method import SEARCH_VERSION, DuelMethod, TrialMethod
from tuning.search.registry import METHODS
from tuning.search.space import Space
from tuning.stages.duels import DuelStage
from tuning.stages.stage import Context
from tuning.stages.trials import TrialStage

OTHER_GAMES_WEIGHT = 0.25  # of a stage's budget: the most that games of another bot or effort can count for
GUESSED_SAMPLES = 2000  # in a time budget, for the methods that must know


def run_stage(context: Context, before: list[StageRecord]) -> StageRecord:
    settings, index = context.settings, len(before)
    record = context.journal.read(stage_key(index)) or _new_record(context, before)
    if record.finished:
        return record
    if record.search_version != SEARCH_VERSION:
        context.watcher.warn(
            "This study was begun by an earlier search. It carries on from its present recommendation, "
            "with what is left of its budget."
        )
        kept = record.model_dump(
            include={"effort", "params", "games", "games_before", "trials", "seeds_used", "seconds"}
        )
        record = StageRecord(**kept, origin=record.params)
    stage = _stage(context, [*before, record])
    if record.state:
        stage.restore(record.state)
    elif record.games == record.games_before:
        _carry_on(context, stage, before)
    attempt = f", attempt {len(settings.attempts)}" if len(settings.attempts) > 1 else ""
    stage.run(f"Stage {index + 1}/{len(settings.stages)} at {record.effort}{attempt}")
    return record


def _continues(context: Context, before: list[StageRecord]) -> bool:
    """Whether the next stage is just more of the last one."""
    if not before or not issubclass(METHODS[context.settings.choices.sampler], DuelMethod):
        return False
    return _has_usable_state(before[-1]) and before[-1].effort == context.settings.stages[len(before)].effort


def _has_usable_state(record: StageRecord) -> bool:
    return bool(record.state) and record.search_version == SEARCH_VERSION


def _new_record(context: Context, before: list[StageRecord]) -> StageRecord:
    effort = context.settings.stages[len(before)].effort
    if not before:
        return StageRecord(effort=effort, params=context.settings.start)
    last = before[-1]
    continues = _continues(context, before)
    return StageRecord(
        effort=effort,
        params=last.params,
        games=last.games,
        games_before=last.games,
        trials=last.trials,
        seeds_used=last.seeds_used,
        origin=last.origin if continues else last.params,
        score_range=last.score_range if continues else None,
    )


def _stage(context: Context, records: list[StageRecord]) -> DuelStage | TrialStage:
    settings = context.settings
    plan = settings.stages[len(records) - 1]
    games = plan.games or plan.expected_games
    space = Space(settings.searched_knobs, settings.start, records[-1].origin)
    budget = games // games_per_sample(context.arena.target) if games else GUESSED_SAMPLES
    method = METHODS[settings.choices.sampler](space, budget)
    if isinstance(method, DuelMethod):
        return DuelStage(context, records, method)
    assert isinstance(method, TrialMethod)
    return TrialStage(context, records, method)


def _carry_on(context: Context, stage: DuelStage | TrialStage, before: list[StageRecord]) -> None:
    """Nothing that an earlier stage or study learnt about the knobs is learnt again."""
    if not isinstance(stage, DuelStage):
        return
    limit = OTHER_GAMES_WEIGHT * stage.method.budget
    if _continues(context, before):
        stage.restore(before[-1].state)
        stage.watched = 0
    elif before and _has_usable_state(before[-1]):
        stage.method.inherit(method_state(before[-1].state), stage.space, limit)
        stage.population.circle = before[-1].state["population.circle"]
    elif not before and (inherited := context.journal.read(INHERITANCE)):
        space = Space([each.knob() for each in inherited.knobs], inherited.start)
        stage.method.inherit(inherited.state, space, math.inf if inherited.same_games else limit)


def method_state(state: StoredState) -> StoredState:
    return {key.removeprefix("method."): value for key, value in state.items() if key.startswith("method.")}
