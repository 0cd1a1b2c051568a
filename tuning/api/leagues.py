"""`tuning.league`."""

from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn, Unpack

from params.errors import InputError, RunError, blaming
from sim.config import seconds_in
from sim.contract import Target
from sim.process import clock
from tuning.api.arguments import (
    KnobsLike,
    MatchKeys,
    PathLike,
    SetLike,
    TargetLike,
    checking_numbers,
    named_set,
    opened_arena,
    opened_store,
    opened_target,
)
from tuning.display.progress import Progress
from tuning.judge.results import Ratings
from tuning.playing.arena import Arena
from tuning.playing.faults import Culprit
from tuning.playing.matches import games_per_sample
from tuning.records.settings import set_name
from tuning.store.database import Store
from tuning.store.leagues import LeagueClaim, LeagueRow, StoredMatch, league_rows, refuse_if_playing, stored_matches
from tuning.store.ownership import patiently
from tuning.study.league import League, Roster, joined, present
from tuning.study.sets import SetResolver, check_players, seated
from tuning.study.setup import checked_name
from tuning.study.watcher import Phase

PUBLISHING_SECONDS, PUBLISHING_SHARE = 2.0, 0.05  # the least time between two tables, and their share of all time


@checking_numbers
def league(
    target: TargetLike,
    *joining: SetLike,
    knobs: KnobsLike | None = None,
    name: str | None = None,
    games: int | None = None,
    time: str | float | None = None,
    effort: str | None = None,
    speed: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    storage: PathLike | None = None,
    quiet: bool = False,
    **match: Unpack[MatchKeys],
) -> Ratings:
    """Let these players join a stored league, play `games` or for a `time`, and rate all that have ever played in it.

    The keywords are the options of `tune league`. A `target` that is a function needs `knobs`, as in `start`.
    """
    if games and time:
        raise InputError("--games and --time both say how much to play. Give one of them.")
    with blaming("--time"):
        seconds = None if time is None else seconds_in(time)
    progress = Progress(quiet)
    with opened_store(storage) as store, opened_target(target, knobs, match, quiet, needs_knobs=False) as loaded:
        name = checked_name(name or match.get("game") or loaded.name)
        row = league_rows(store).get(name)
        if not row and not joining:
            raise InputError(f"There is no league '{name}' in {store.label}. To begin it, name two players or more.")
        if not (joining or games or seconds) and row:
            return _stored_table(row, loaded, store)
        if row:
            refuse_if_playing(row)
        if games and games < games_per_sample(loaded):
            raise InputError(f"--games {games} is too few for one seed. Give at least {games_per_sample(loaded)}.")
        roster = _roster(row, loaded, effort, speed, seed)
        resolver = SetResolver(loaded, store, progress.warn)
        named = [
            (set_name(each), seated(loaded, resolver.player(each), set_name(each), roster.effort, {}, progress.warn))
            for each in map(named_set, joining)
        ]
        check_players(loaded, [player for _, player in named], progress.warn)
        roster = joined(roster, loaded, named, progress.warn)
        playing = present(roster, loaded, progress.warn) if games or seconds else {}
        if (games or seconds) and len(playing) < 2:
            raise InputError(f"The league '{name}' needs two players that can play. Name some more.")
        claim = patiently(store, lambda: LeagueClaim(store, name, roster.model_dump_json(), row), progress.warn)
        table = _with_its_games(name, roster, row, loaded, store)

        def write(match: StoredMatch | None = None, **columns: str) -> None:
            patiently(store, lambda: claim.write(match, **columns), progress.warn)

        try:
            if playing:
                culprits = [(Culprit("set", roster.names[place]), player) for place, player in playing.items()]
                progress = _Publishing(quiet, lambda: write(ratings=table.ratings().model_dump_json()))
                with opened_arena(loaded, culprits, 0, jobs, scheduler, progress) as arena:
                    progress.begins(Phase("Playing", games, so_far=table.ratings))
                    table.play(arena, playing, games, seconds, write)
        finally:
            found = table.ratings()
            with suppress(RunError):  # every game is written, and a dead owner's claim needs no cleaning up
                write(ratings=found.model_dump_json(), owner="")
        return found


def _stored_table(row: LeagueRow, target: Target, store: Store) -> Ratings:
    roster = Roster.model_validate_json(row.settings)
    if roster.referee != target.identity.referee_hash():  # it might read the scores in another way
        return Ratings.model_validate_json(row.ratings) if row.ratings else _refused(row)
    return _with_its_games(row.name, roster, row, target, store).ratings()


def _with_its_games(name: str, roster: Roster, row: LeagueRow | None, target: Target, store: Store) -> League:
    latest = Ratings.model_validate_json(row.ratings) if row and row.ratings else None
    table = League(target, roster.names, roster.effort, roster.seed, latest)
    table.add(list(stored_matches(store, name, target.seats)))
    return table


def _refused(row: LeagueRow) -> NoReturn:
    raise InputError(
        f"The referee or its settings have changed since the league '{row.name}' began, and games are never mixed. "
        "Put them back, or begin another league with --name."
    )


def _roster(row: LeagueRow | None, target: Target, effort: str | None, speed: float | None, seed: int) -> Roster:
    if not row:
        effort = target.efforts.at_speed(effort or target.plan.verdict_effort, speed)
        return Roster(referee=target.identity.referee_hash(), effort=effort, seed=seed)
    roster = Roster.model_validate_json(row.settings)
    if roster.referee != target.identity.referee_hash():
        _refused(row)
    if target.efforts.at_speed(effort or roster.effort, speed) != roster.effort:
        raise InputError(f"The league '{row.name}' is played at effort {roster.effort}. For another, give a --name.")
    return roster


class _Publishing(Progress):
    """Also writes the table, for the dashboard. That is the league's heartbeat too."""

    def __init__(self, quiet: bool, publish: Callable[[], None]) -> None:
        super().__init__(quiet)
        self._publish = publish
        self._next_table = 0.0

    def tick(self, games: int, arena: Arena | None) -> None:
        super().tick(games, arena)
        if (began := clock.now()) >= self._next_table:
            self._publish()
            self._next_table = began + max(PUBLISHING_SECONDS, (clock.now() - began) / PUBLISHING_SHARE)
