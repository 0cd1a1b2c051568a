"""A league in the store: its players, and every game that they have played. One process writes it at a time."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import sqlalchemy as sa

from params.errors import InputError, RunError
from sim.contract import Floats, Seeds
from tuning.store.database import Store, league_games, leagues
from tuning.store.ownership import live_owner, this_process

SEEDS, SCORES = np.dtype("<i8"), np.dtype("<f8")


@dataclass(frozen=True)
class LeagueRow:
    name: str
    settings: str
    ratings: str
    owner: str
    heartbeat: float


@dataclass(frozen=True)
class StoredMatch:
    pair: tuple[int, int]
    seeds: Seeds
    scores: Floats  # by lineup, seed and seat


def league_rows(store: Store) -> dict[str, LeagueRow]:
    if not store.exists:
        return {}
    with store.transaction() as connection:
        if not sa.inspect(connection).has_table(leagues.name):  # a store of an earlier format
            return {}
        return {row.name: LeagueRow(*row) for row in connection.execute(leagues.select().order_by(leagues.c.name))}


def stored_matches(store: Store, name: str, seats: int) -> Iterator[StoredMatch]:
    with store.transaction() as connection:
        rows = connection.execute(
            league_games.select().where(league_games.c.league == name).order_by(league_games.c.number)
        )
        for _, _, first, second, stored_seeds, scores in rows:
            seeds = np.frombuffer(stored_seeds, SEEDS)
            yield StoredMatch((first, second), seeds, np.frombuffer(scores, SCORES).reshape(-1, len(seeds), seats))


def refuse_if_playing(row: LeagueRow) -> None:
    if owner := live_owner(row):
        raise InputError(f"The league '{row.name}' is being played ({owner}). Wait for that command, or stop it.")


class LeagueClaim:
    """The right to write one league. Every write checks it."""

    def __init__(self, store: Store, name: str, settings: str, seen: LeagueRow | None) -> None:
        """`seen` is its row as it was when `settings` were made; None makes a new league."""
        self._store, self._name, self._owner = store, name, this_process()
        ours = {"settings": settings, "owner": self._owner, "heartbeat": time.time()}
        taken = InputError(f"Another command has just changed the league '{name}'. Give this one again.")
        store.create()
        with store.transaction() as connection:
            if seen:
                unchanged = leagues.c.name == name, leagues.c.owner == seen.owner, leagues.c.settings == seen.settings
                if not connection.execute(leagues.update().where(*unchanged).values(ours)).rowcount:
                    raise taken
            else:
                try:
                    connection.execute(leagues.insert().values(name=name, **ours))
                except sa.exc.IntegrityError:
                    raise taken from None
            self._matches = connection.scalar(sa.select(sa.func.count()).where(league_games.c.league == name)) or 0

    def write(self, match: StoredMatch | None = None, **columns: str) -> None:
        """With nothing to write, it only shows that its owner lives."""
        ours = leagues.c.name == self._name, leagues.c.owner == self._owner
        with self._store.transaction() as connection:
            if not connection.execute(leagues.update().where(*ours).values(heartbeat=time.time(), **columns)).rowcount:
                raise RunError(f"The league '{self._name}' was deleted or taken over by another process.")
            if match:
                connection.execute(
                    league_games.insert().values(
                        league=self._name,
                        number=self._matches,
                        first=match.pair[0],
                        second=match.pair[1],
                        seeds=match.seeds.astype(SEEDS).tobytes(),
                        scores=match.scores.astype(SCORES).tobytes(),
                    )
                )
        self._matches += match is not None
