"""What a verdict plays beside its matches: a test of unread knobs, lost games again, and a circle's table."""

import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from params.schema import Knob, Values
from sim.contract import Floats, Player, Seeds, Target
from sim.games import GAME_OF
from sim.process.custody import scratch_folder
from tuning.judge.checkup import silent_knobs
from tuning.judge.ratings import RoundRobin
from tuning.judge.results import MatchResult, Ratings
from tuning.playing.arena import Arena
from tuning.playing.logs import logged_game
from tuning.playing.matches import Match
from tuning.playing.seeds import SeedStream
from tuning.records.commands import assignments
from tuning.records.journal import LostGames, StageRecord
from tuning.records.settings import Settings
from tuning.search.findings import Circle
from tuning.study.stage import Context

FIRST_SEEDS = 15
# The proof takes as many games as the search did, so a longer search than this does without it.
MOST_SECONDS, MOST_GAMES = 60, 50_000
RESULT, START = "result", "start"
GAMES_KEPT = 2
LONGEST_LOG = 200_000  # characters; of a longer one, both ends are kept
PAIRING_SHARE, FEWEST_PAIRING_GAMES, MOST_PAIRING_GAMES = 0.025, 24, 200  # of the search's games, for each pair of sets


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


def played_again(target: Target, result: Player, start: Player, match: MatchResult) -> LostGames:
    """The verdict's own games are not logged, since that would slow their bots."""
    lost = LostGames(logs={})
    with suppress(Exception), tempfile.TemporaryDirectory(dir=scratch_folder()) as scratch:  # the verdict stands anyway
        for loss in (match.losses or [])[:GAMES_KEPT]:
            named = loss.seating((RESULT, result), (START, start), target.seats)
            logged_game(target, named, match.effort, loss.seed, path := Path(scratch, "log"))
            log = path.read_text("utf-8", "replace")
            lost.logs[loss.seed] = "" if target.reference in GAME_OF else _shortened(log)  # a built-in bot says nothing
            lost.frames[loss.seed] = target.drawn(loss.seed, log)
    return lost


def _shortened(log: str) -> str:
    if len(log) <= LONGEST_LOG:
        return log
    head = log[: LONGEST_LOG // 2].rpartition("\n")[0]
    tail = log[-LONGEST_LOG // 2 :].partition("\n")[2]
    return f"{head}\n# The middle of this game is left out.\n{tail}"


def population_ratings(arena: Arena, settings: Settings, stage: StageRecord, result: Values) -> Ratings | None:
    circle = next((finding for finding in stage.findings if isinstance(finding, Circle)), None)
    if not circle or not circle.path:
        return None
    sets = {START: settings.start, RESULT: result}
    for values in map(settings.full, circle.path):
        if values not in sets.values():
            changes = ", ".join(assignments({name: values[name] for name in circle.best}))
            sets[f"self-play's choice: {changes}"] = values
    games = min(MOST_PAIRING_GAMES, max(FEWEST_PAIRING_GAMES, int(PAIRING_SHARE * stage.games)))
    named = [(name, Player(values)) for name, values in sets.items()]
    return RoundRobin(arena, named, stage.effort, games, settings.choices.seed).result()
