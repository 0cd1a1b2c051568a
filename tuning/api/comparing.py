"""`tuning.compare`."""

import json
from collections.abc import Callable, Sequence
from itertools import combinations
from pathlib import Path
from typing import Unpack, overload

from params.errors import InputError, RunError
from params.files import write_atomically
from params.schema import Values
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
    check_table,
    checking_numbers,
    match_keys,
    named_set,
    opened_arena,
    opened_store,
    opened_target,
)
from tuning.display.measurements import result_lines
from tuning.display.progress import Progress, warn
from tuning.display.spreadsheet import input_table
from tuning.judge.comparison import Comparing
from tuning.judge.matches import input_rows
from tuning.judge.ratings import RoundRobin
from tuning.judge.results import Comparison, Ratings
from tuning.playing.faults import Culprit, play_words
from tuning.records.commands import assignments, target_words, typed_reference
from tuning.records.settings import NamedSet, set_name
from tuning.records.summary import StoredStudy
from tuning.store.database import Store
from tuning.study.sets import SetResolver, check_players, seated
from tuning.study.watcher import Phase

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
    csv: PathLike | None
    on_stop: Callable[[Comparison | Ratings], None] | None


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
    csv: PathLike | None = None,
    on_stop: Callable[[Comparison | Ratings], None] | None = None,
    **match: Unpack[MatchKeys],
) -> Comparison | Ratings:
    """Is the first set better than the second? With three or more, rate them all; `games` are then each pair's.

    A set is a dict of values, or any SET of the command line. The keywords are the options of `tune compare`. A
    `target` that is a function needs `knobs`, and takes the keys of `[match]`, as in `start`. Studies know their
    target, so among sets that include one it may be left out.

    If it is interrupted or fails, `on_stop` is given what it has so far. By default that goes to stderr.
    """
    target, sets, match = _with_target(target, sets, match, storage)
    if not 2 <= len(sets) <= MOST_PLAYERS:
        raise InputError(f"compare takes from 2 to {MOST_PLAYERS} parameter sets, and got {len(sets)}.")
    if not -1000 <= elo0 < elo1 <= 1000:
        raise InputError("--elo0 must be below --elo1, and both within 1000 of zero.")
    progress = Progress(quiet)
    given = list(map(named_set, sets))
    with opened_store(storage) as store, opened_target(target, knobs, match, quiet, needs_knobs=False) as loaded:
        effort = loaded.efforts.at_speed(effort or loaded.plan.verdict_effort, speed)
        if sprt and (loaded.seats == 1 or len(sets) > 2):
            raise InputError("--sprt tests the Elo between two sets, and not a solo target or more sets. Use --games.")
        if csv:
            check_table(Path(csv), loaded.seats, store, loaded.identity.files())
        changes = assigned(loaded.schema, set)
        names = _names(given, changes)
        resolver = SetResolver(loaded, store, progress.warn)
        players = [
            seated(loaded, resolver.player(each), name, effort, {} if place else changes, progress.warn)
            for place, (each, name) in enumerate(zip(given, names, strict=True))
        ]
        check_players(loaded, players, progress.warn)
        games = games or (SPRT_GAMES if sprt else FIXED_GAMES)
        named = list(zip(names, players, strict=True))
        culprits = [(Culprit("set", name), player) for name, player in named]

        def reported(found: Comparison | Ratings) -> Comparison | Ratings:
            if csv:
                matches = list(zip(combinations(names, 2), contest.played, strict=False))
                write_atomically(Path(csv), input_table(input_rows(loaded, matches)))
            if isinstance(found, Ratings):
                return found
            against = "the defaults" if given[1] in ("default", {}) else names[1]
            typed = [json.dumps(players[0].values) if changes else set_name(given[0]), set_name(given[1])]
            replay = _lost_game(loaded, typed, found, store)
            return found.model_copy(update={"first": names[0], "against": against, "replay": replay})

        with opened_arena(loaded, culprits, 0, jobs, scheduler, progress) as arena:
            contest = (
                RoundRobin(arena, named, effort, games, seed)
                if len(sets) > 2
                else Comparing(arena, players, effort, games, seed, (elo0, elo1) if sprt else None)
            )
            progress.begins(Phase("Playing", None if sprt else contest.games, so_far=contest.so_far))
            try:
                found = contest.result()
            except (KeyboardInterrupt, RunError):
                progress.close()
                (on_stop or _say)(reported(contest.so_far()))
                raise
        return reported(found)


def _names(given: Sequence[NamedSet], changes: Values) -> list[str]:
    names = list(map(set_name, given))
    if changes:
        names[0] += f" with {', '.join(assignments(changes))}"
    return [f"{name} ({place + 1})" if names.count(name) > 1 else name for place, name in enumerate(names)]


def _lost_game(target: Target, players: Sequence[str], found: Comparison, store: Store) -> str | None:
    if not found.losses or not target.seats_programs:
        return None
    loss = found.losses[0]
    seats = loss.seating(players[0], players[1], target.seats)
    words = play_words(typed_reference(target.reference), target.options, found.effort, loss.seed, seats)
    return store.command(*words, "--log", "game.txt")


def _say(found: Comparison | Ratings) -> None:
    warn("\n".join(result_lines(found)))
