"""Knobs that the bot never reads. Noise alone has moved them, so they are put back before the verdict."""

from typing import NamedTuple

import numpy as np

from params.schema import Knob, Values
from sim.contract import Floats, Player, Seeds
from tuning.judge.checkup import silent_knobs
from tuning.playing.matches import Match
from tuning.playing.seeds import SeedStream
from tuning.records.journal import StageRecord
from tuning.study.stage import Context

FIRST_SEEDS = 15
# The proof takes as many games as the search did, so a longer search than this does without it.
MOST_SECONDS, MOST_GAMES = 60, 50_000


class Unread(NamedTuple):
    proven: list[str]  # they change no game on any seed of the search
    suspected: list[str]  # they change none on its first few. One that decides a rare ending looks the same.


def unread_knobs(context: Context, stage: StageRecord) -> Unread:
    settings, target = context.settings, context.arena.target
    if not target.may_ignore_knobs:
        return Unread([], [])
    stream = SeedStream("search", settings.choices.seed, starts=target.starts)
    moved = [knob for knob in settings.searched_knobs if stage.params[knob.name] != settings.start[knob.name]]
    silent = _silent(context, stage, moved, stream.take(FIRST_SEEDS))
    if stage.games > MOST_GAMES or sum(plan.seconds or 0 for plan in settings.stages) > MOST_SECONDS:
        return Unread([], [knob.name for knob in silent])
    while silent and (left := min(stage.seeds_used, stream.distinct) - stream.used) > 0:
        seeds = stream.take(min(left, stream.used))
        while silent and len(telling := _seeds_that_differ(context, stage, silent, seeds)):
            fewer = _silent(context, stage, silent, telling[:1])
            silent = fewer if len(fewer) < len(silent) else []  # else they matter together
    return Unread([knob.name for knob in silent], [])


def _silent(context: Context, stage: StageRecord, knobs: list[Knob], seeds: Seeds) -> list[Knob]:
    return silent_knobs(context.arena, stage.params, knobs, stage.effort, seeds, context.settings.start)


def _seeds_that_differ(context: Context, stage: StageRecord, knobs: list[Knob], seeds: Seeds) -> Seeds:
    """With these knobs put back in one seat, or in another."""
    settings, arena = context.settings, context.arena
    put_back: Values = settings.within_constraints(
        stage.params | {each.name: settings.start[each.name] for each in knobs}
    )
    found, other = Player(stage.params, searching=True), Player(put_back, searching=True)
    matches = [Match(found, other, stage.effort, seeds)]
    if arena.target.symmetric and arena.target.seats > 1:  # that match has only one lineup
        matches.append(Match(found, found, stage.effort, seeds))
    scores: Floats = np.nan_to_num(np.vstack([played.scores for played in arena.play(matches)]))
    return seeds[(scores != scores[0]).any(axis=(0, 2))]
