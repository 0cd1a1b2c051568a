"""`tuning.compare`, which is also `tune compare`; and what `tune scan` and `tune explain` do."""

from collections.abc import Callable, Sequence
from typing import Unpack, overload

from params.errors import InputError
from params.files import blaming
from params.schema import Knob, Value, Values
from sim.contract import Player, Target
from tuning.api.arguments import (
    Assignments,
    KnobsLike,
    MatchKeys,
    PathLike,
    SetLike,
    TargetLike,
    assignments,
    checking_numbers,
    opened_arena,
    opened_store,
    opened_target,
    set_text,
)
from tuning.display.progress import Progress
from tuning.judge import comparison
from tuning.judge.ratings import ratings
from tuning.judge.results import Comparison, Ratings, ScanPoint
from tuning.study.sets import SetResolver, as_played

FIXED_GAMES, SPRT_GAMES = 1000, 100_000
MOST_PLAYERS = 30


class CompareKeys(MatchKeys, total=False):
    knobs: KnobsLike | None
    games: int | None
    sprt: bool
    elo0: float
    elo1: float
    set: Assignments | None
    effort: str | None
    seed: int
    jobs: int | None
    scheduler: str | None
    storage: PathLike | None
    quiet: bool


def _changed(
    target: Target, values: Values, changes: Sequence[str], effort: str, warn: Callable[[str], None]
) -> Values:
    with blaming("--set"):
        insisted = target.schema.assignments(changes)
        if changes:
            target.schema.check_order(target.schema.defaults() | values | insisted)
    return as_played(target, values | insisted, effort, insisted, warn)


@overload
def compare(target: TargetLike, first: SetLike, second: SetLike, /, **options: Unpack[CompareKeys]) -> Comparison: ...


@overload
def compare(
    target: TargetLike,
    first: SetLike,
    second: SetLike,
    third: SetLike,
    /,
    *more: SetLike,
    **options: Unpack[CompareKeys],
) -> Ratings: ...


@checking_numbers
def compare(
    target: TargetLike,
    *sets: SetLike,
    knobs: KnobsLike | None = None,
    games: int | None = None,
    sprt: bool = False,
    elo0: float = 0,
    elo1: float = 10,
    set: Assignments | None = None,
    effort: str | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    storage: PathLike | None = None,
    quiet: bool = False,
    **match: Unpack[MatchKeys],
) -> Comparison | Ratings:
    """Is the first set better than the second? With three or more, rate them all; `games` are then each pair's.

    A set is a dict of values, or any SET of the command line. The keywords are the options of `tune compare`. A
    `target` that is a function needs `knobs`, and takes the keys of `[match]`, as in `start`.
    """
    if not 2 <= len(sets) <= MOST_PLAYERS:
        raise InputError(f"compare takes from 2 to {MOST_PLAYERS} parameter sets, and got {len(sets)}.")
    if not -1000 <= elo0 < elo1 <= 1000:
        raise InputError("--elo0 must be below --elo1, and both within 1000 of zero.")
    progress, changes, names = Progress(quiet), assignments(set), list(map(set_text, sets))
    with opened_store(storage) as store, opened_target(target, knobs, match) as loaded:
        effort = loaded.checked_effort(effort or loaded.plan.verdict_effort)
        if sprt and (loaded.seats == 1 or len(sets) > 2):
            raise InputError("--sprt tests the Elo between two sets, and not a solo target or more sets. Use --games.")
        players = list(map(SetResolver(loaded, store, progress.warn).player, names))
        if changes and players[0].command:
            raise InputError("--set changes the first set, which here is a command. Put a parameter set first.")
        players = [
            player
            if player.command
            else Player(_changed(loaded, player.values, changes * (not place), effort, progress.warn), bot=player.bot)
            for place, player in enumerate(players)
        ]
        games = games or (SPRT_GAMES if sprt else FIXED_GAMES)
        if len(sets) > 2:
            names = [f"{name} ({place + 1})" if names.count(name) > 1 else name for place, name in enumerate(names)]
        named = list(zip(names, players, strict=True))
        with opened_arena(loaded, named, games * len(sets) * (len(sets) - 1) // 2, jobs, scheduler, progress) as arena:
            if len(sets) > 2:
                return ratings(arena, named, effort, games, seed)
            if sprt:
                found = comparison.sequential_comparison(arena, players[0], players[1], effort, games, seed, elo0, elo1)
            else:
                found = comparison.fixed_comparison(arena, players[0], players[1], effort, games, seed)
            return found.model_copy(update={"against": "the defaults" if names[1] in ("default", "{}") else names[1]})


def scan(
    target: Target,
    knob: Knob,
    values: str | None,
    points: int,
    origin: str,
    changes: Sequence[str],
    effort: str | None,
    games: int,
    seed: int,
    jobs: int | None,
    scheduler: str | None,
    storage: str | None,
) -> tuple[Value, list[ScanPoint]]:
    """The knob's value in the base set, and a match for each value tried."""
    progress, effort = Progress(), target.checked_effort(effort or target.plan.verdict_effort)
    if knob.name in target.effort_values(effort):
        raise InputError(
            f"The effort '{effort}' sets {knob.name}, so no game would see another value. "
            "Take it out of that effort's set."
        )
    with opened_store(storage) as store:
        base = _changed(
            target, SetResolver(target, store, progress.warn).values(origin), changes, effort, progress.warn
        )
    with blaming("--values"):
        tried = (
            list(map(knob.parsed, values.split(",")))
            if values
            else comparison.scan_values(knob, points, base[knob.name])
        )
    sets = comparison.scan_sets(target.schema, base, knob, tried)
    with opened_arena(target, [], games * len(sets), jobs, scheduler, progress) as arena:
        return base[knob.name], comparison.scan(arena, base, knob.name, sets, effort, games, seed)
