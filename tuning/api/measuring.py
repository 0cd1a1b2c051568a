"""`tuning.compare` and `tuning.scan`."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack, overload

from params.errors import InputError, blaming
from params.files import write_atomically
from params.schema import Knob, Value, Values
from sim.contract import Target
from sim.registry import is_target
from tuning.api.arguments import (
    Assignments,
    KnobsLike,
    MatchKeys,
    PathLike,
    SetLike,
    TargetLike,
    assigned,
    checking_numbers,
    match_keys,
    named_set,
    opened_arena,
    opened_store,
    opened_target,
)
from tuning.api.outputs import check_output, is_page
from tuning.display.progress import Progress
from tuning.judge import comparison
from tuning.judge.ratings import ratings
from tuning.judge.results import Comparison, Ratings, Scan
from tuning.playing.faults import Culprit
from tuning.records.commands import target_words
from tuning.records.settings import set_name
from tuning.records.summary import StoredStudy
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
    speed: float | None
    seed: int
    jobs: int | None
    scheduler: str | None
    storage: PathLike | None
    quiet: bool


def _changed(target: Target, values: Values, changes: Values, effort: str, warn: Callable[[str], None]) -> Values:
    if changes:
        with blaming("--set"):
            target.schema.check_constraints(target.schema.defaults() | values | changes)
    return as_played(target, values | changes, effort, changes, warn)


def _with_target(
    first: TargetLike, sets: tuple[SetLike, ...], match: MatchKeys, storage: PathLike | None
) -> tuple[TargetLike, tuple[SetLike, ...], MatchKeys]:
    if not isinstance(first, str) or (len(sets) > 1 and is_target(first)):
        return first, sets, match
    with opened_store(storage) as store:
        names = [name for name in store.names() if name in (first, *sets)]
        studies = [StoredStudy.read(store, name).settings for name in names]
    if not studies or (is_target(first) and first not in names):
        return first, sets, match
    targets = sorted({" ".join(target_words(study)) for study in studies})
    if len(targets) > 1:
        raise InputError(f"These studies are of different targets: {', '.join(targets)}. Name the one to play first.")
    return studies[0].target, (first, *sets), match_keys(studies[0]) | match


@overload
def compare(first: str, second: SetLike, /, **options: Unpack[CompareKeys]) -> Comparison: ...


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
    speed: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    storage: PathLike | None = None,
    quiet: bool = False,
    **match: Unpack[MatchKeys],
) -> Comparison | Ratings:
    """Is the first set better than the second? With three or more, rate them all; `games` are then each pair's.

    A set is a dict of values, or any SET of the command line. The keywords are the options of `tune compare`. A
    `target` that is a function needs `knobs`, and takes the keys of `[match]`, as in `start`. Studies know their
    target, so among sets that include one it may be left out.
    """
    target, sets, match = _with_target(target, sets, match, storage)
    if not 2 <= len(sets) <= MOST_PLAYERS:
        raise InputError(f"compare takes from 2 to {MOST_PLAYERS} parameter sets, and got {len(sets)}.")
    if not -1000 <= elo0 < elo1 <= 1000:
        raise InputError("--elo0 must be below --elo1, and both within 1000 of zero.")
    progress = Progress(quiet)
    given = list(map(named_set, sets))
    names = list(map(set_name, given))
    with opened_store(storage) as store, opened_target(target, knobs, match) as loaded:
        effort = loaded.at_speed(effort or loaded.plan.verdict_effort, speed)
        if sprt and (loaded.seats == 1 or len(sets) > 2):
            raise InputError("--sprt tests the Elo between two sets, and not a solo target or more sets. Use --games.")
        players = list(map(SetResolver(loaded, store, progress.warn).player, given))
        changes = assigned(loaded.schema, set)
        if changes and players[0].command:
            raise InputError("--set changes the first set, which here is a command. Put a parameter set first.")
        for place, player in enumerate(players):
            if not player.command:
                values = _changed(loaded, player.values, {} if place else changes, effort, progress.warn)
                players[place] = replace(player, values=values)
        games = games or (SPRT_GAMES if sprt else FIXED_GAMES)
        if len(sets) > 2:
            names = [f"{name} ({place + 1})" if names.count(name) > 1 else name for place, name in enumerate(names)]
        named = list(zip(names, players, strict=True))
        culprits = [(Culprit("set", name), player) for name, player in named]
        with opened_arena(loaded, culprits, games * math.comb(len(sets), 2), jobs, scheduler, progress) as arena:
            if len(sets) > 2:
                return ratings(arena, named, effort, games, seed)
            if sprt:
                found = comparison.sequential_comparison(arena, players[0], players[1], effort, games, seed, elo0, elo1)
            else:
                found = comparison.fixed_comparison(arena, players[0], players[1], effort, games, seed)
    return found.model_copy(update={"against": "the defaults" if given[1] in ("default", {}) else names[1]})


@checking_numbers
def scan(
    target: TargetLike,
    knob: str,
    *,
    knobs: KnobsLike | None = None,
    values: str | Sequence[Value] | None = None,
    points: int = 7,
    games: int = 400,
    from_: SetLike = "default",
    set: Assignments | None = None,
    output: PathLike | None = None,
    effort: str | None = None,
    speed: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    storage: PathLike | None = None,
    quiet: bool = False,
    **match: Unpack[MatchKeys],
) -> Scan:
    """Play each value of one knob against the base set, on the same seeds. `output` is a file for the chart."""
    progress = Progress(quiet)
    with opened_store(storage) as store, opened_target(target, knobs, match) as loaded:
        moved = loaded.schema[knob]
        effort = loaded.at_speed(effort or loaded.plan.verdict_effort, speed)
        if output:
            check_output(Path(output), is_page, store, loaded.files())
        if knob in loaded.effort_values(effort):
            raise InputError(
                f"The effort '{effort}' sets {knob}, so no game would see another value. "
                "Take it out of that effort's set."
            )
        origin = SetResolver(loaded, store, progress.warn).values(named_set(from_))
        base = _changed(loaded, origin, assigned(loaded.schema, set), effort, progress.warn)
        sets = comparison.scan_sets(loaded.schema, base, moved, _tried(moved, values, points, base[knob]))
        with opened_arena(loaded, [], games * len(sets), jobs, scheduler, progress) as arena:
            found = comparison.scan(arena, base, knob, sets, effort, games, seed)
    if output:
        from tuning.display.charts import scan_chart

        write_atomically(Path(output), scan_chart(knob, found, moved.log).to_html().encode())
    return Scan(knob=knob, base=base[knob], points=found)


def _tried(knob: Knob, values: str | Sequence[Value] | None, points: int, base: Value) -> list[Value]:
    with blaming("--values"):
        if not values:
            return comparison.scan_values(knob, points, base)
        return list(map(knob.parsed, values.split(","))) if isinstance(values, str) else list(map(knob.checked, values))
