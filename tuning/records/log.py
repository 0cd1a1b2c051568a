"""The log: every game of a search, a round to a document. All that the search knows is derived from it."""

from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, PlainSerializer, PlainValidator

from sim.contract import Floats, Seeds
from tuning.playing.arena import GameFault
from tuning.playing.matches import Played, seatings
from tuning.records.settings import Settings
from tuning.search.belief import Kind
from tuning.search.method import Duels
from tuning.store.documents import LOG, Key, StoredArray, packed, unpacked

MOST_VALUES = 10**9  # in a study's log, which is then a few gigabytes
VALUES_A_GAME = 4  # beside its knobs

# self-play: between probes. dear: a probe against the start, or probes against a rival. watch: the recommendation
# against the start. trial and race: whole candidates against the pool.
Purpose = Literal["self-play", "dear", "watch", "trial", "race"]


class LoggedMatch(BaseModel):
    """A side is a row of the searched knobs' codes, or a table with a row for each seed."""

    first: StoredArray
    second: StoredArray | None = None
    opponent: int | None = None  # by its place in the pool. Each side plays it, and not the other side.
    seeds: Annotated[Seeds, PlainValidator(unpacked), PlainSerializer(packed)]
    scores: StoredArray = np.empty(0)  # by lineup, seed and seat, once it has been handed out
    faults: list[GameFault] = []

    @property
    def is_apart(self) -> bool:
        return self.second is not None and (self.opponent is not None or self.scores.shape[2] == 1)

    def lineups(self) -> list[list[Floats | int]]:
        """Who sat where: a side, or an opponent."""
        second = self.first if self.second is None else self.second
        sides: list[Floats | int] = [self.first, second] if self.is_apart else [self.first]
        other = second if self.opponent is None else self.opponent
        return seatings(sides, other, self.scores.shape[2], len(self.scores) // len(sides))

    def played(self, relative: bool) -> Played:
        return Played(self.seeds, self.scores, self.is_apart, relative)


class Round(BaseModel):
    """Matches that are asked for together, and learnt from together."""

    purpose: Purpose
    effort: str
    matches: list[LoggedMatch]
    repeats: float = 0.0  # how many more duels each of its sets plays, to pay for its build


class EarlierDuels(BaseModel):
    """Of an earlier version of the bot, in terms of today's knobs."""

    first: StoredArray
    second: StoredArray
    leads: StoredArray
    level: int
    is_dear: bool
    against_start: bool
    slope: float
    repeats: float

    def as_duels(self) -> Duels:
        nobody = np.zeros((2, len(self.leads)), bool)
        kind = Kind(self.level, self.is_dear)
        return Duels(
            self.first, self.second, self.leads, nobody, nobody, kind, self.against_start, self.slope, self.repeats
        )


class Earlier(BaseModel):
    """What a study took from the one that it is `--after`. It is a copy, so that one may change or be deleted."""

    duels: list[EarlierDuels] = []
    edits: list[int] = []  # the levels among them that follow an edit

    @property
    def levels(self) -> int:
        return self.duels[-1].level + 1 if self.duels else 0


EARLIER = Key(f"{LOG}earlier", Earlier)


def round_key(number: int) -> Key[Round]:
    return Key(f"{LOG}{number}", Round)


def most_games(settings: Settings) -> int:
    return MOST_VALUES // (len(settings.searched) + VALUES_A_GAME)
