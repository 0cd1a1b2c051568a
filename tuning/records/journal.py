"""Everything that a study writes down, and the key of each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import BaseModel

from params.schema import Knob, Value, Values
from sim.contract import Floats, Frame
from tuning.judge.matches import InputRow
from tuning.judge.results import Explanation, IfAny, Interval, Undoing, Verdict
from tuning.judge.statistics import LAST_LOOK, samples_at_look
from tuning.playing.faults import FaultCount
from tuning.search.findings import Finding
from tuning.search.method import SEARCH_VERSION
from tuning.store.documents import Key, StoredArray

Bearing = Literal["matters", "flat", "too few games to say"]


@dataclass(frozen=True)
class Reading:
    """The mean lead over the start of the recommendations at about this many games."""

    games: float
    samples: int
    mean: float
    deviation: float


class Checkpoint(BaseModel):
    """A stretch of a search: the recommendation at its end, and how those on the way did against the start."""

    games: int
    values: list[Value]  # of the searched knobs
    spreads: list[float] = []  # of the numbers among them
    middle: float | None = None  # the games at which the samples were taken, on average
    samples: int = 0
    mean: float = 0.0
    deviation: float = 0.0

    @property
    def reading(self) -> Reading:
        return Reading(self.games if self.middle is None else self.middle, self.samples, self.mean, self.deviation)


class TrialCount(BaseModel, frozen=True):
    """Of the study's view in Optuna."""

    count: int


class StageRecord(BaseModel):
    """Counts are those of the whole study so far."""

    search_version: int = SEARCH_VERSION
    effort: str
    measured_against: Literal["the start", "the pool"] = "the start"  # in its checkpoints
    finished: bool = False
    went_back: bool = False  # its result is not its last recommendation, which did worse than the start
    params: Values
    games: int = 0
    games_before: int = 0
    trials: int = 0  # that an earlier release gave Optuna
    seeds_used: int = 0
    seconds: float = 0.0  # of this stage
    # The log's rounds are numbered through the whole study. Those that are asked and not yet learnt from are in play.
    first_round: int = 0
    rounds_learnt: int = 0
    rounds_asked: int = 0
    origin: Values | None = None  # where the model began, if a search with no log came before
    watched: int = 0  # samples of the recommendation against the start, in this stage
    last_finisher: list[Value] | None = None  # the latest of those recommendations that finished most of its games
    dear_owed: float = 1.0  # rounds. The first shows at once if the probes wreck the bot.
    built: StoredArray | None = None  # where sets need a build: those that are meeting each other
    built_duels: int = 0  # that they have had
    checkpoints: list[Checkpoint] = []
    findings: list[Finding] = []


class Effect(BaseModel, frozen=True):
    """What undoing a knob's change costs, with a 95% margin."""

    name: str
    effect: float
    error: float

    @staticmethod
    def of(undoing: Undoing) -> "Effect":
        middle, low, high = undoing.interval
        return Effect(name=undoing.name, effect=middle, error=(high - low) / 2)


class Looks(BaseModel, frozen=True):
    """Where a main match that may stop early stands, so that it can go on."""

    first_seed: int  # its place in the verdict's seeds
    planned: int  # samples
    taken: int = 0

    def samples(self, look: int) -> int:
        return samples_at_look(self.planned, look)

    def reaching(self, samples: float) -> int:
        """The first look that has so many samples, or else the last of all."""
        return next((look for look in range(1, LAST_LOOK) if self.samples(look) >= samples), LAST_LOOK)


class Judgement(BaseModel, frozen=True):
    verdict: Verdict
    params: Values
    games: int
    verdict_seeds_used: int
    looks: Looks | None = None
    effects: list[Effect] = []  # once they have been measured


class Scores(BaseModel, frozen=True):
    scores: StoredArray
    seconds: StoredArray | None = None


class InputRows(BaseModel, frozen=True):
    rows: list[InputRow]


class LostGames(BaseModel, frozen=True):
    """By seed: games that the result lost, as they were played again."""

    logs: dict[int, str]
    frames: dict[int, list[Frame]] = {}


class Progress(BaseModel):
    """What a running study says of itself, in its row."""

    line: str = ""
    faults: list[FaultCount] = []


class Waiting(BaseModel, frozen=True):
    """A study's place in the queue."""

    since: float
    folder: str  # where its command was typed
    options: list[str]  # of where its games are played


TRIALS = Key("trials", TrialCount)
WAITING = Key("waiting", Waiting)
LARGE_KEYS = "verdict/%/%"  # as a pattern for SQL. Most readers need none of these.


def stage_key(index: int) -> Key[StageRecord]:
    return Key(f"stage/{index}", StageRecord)


def judgement_key(attempt: int) -> Key[Judgement]:
    return Key(f"verdict/{attempt}", Judgement)


def scores_key(attempt: int, match: str, part: int) -> Key[Scores]:
    return Key(f"verdict/{attempt}/{match}/{part}", Scores)


def explanation_key(attempt: int) -> Key[Explanation]:
    return Key(f"explanation/{attempt}", Explanation)


def input_rows_key(attempt: int) -> Key[InputRows]:
    return Key(f"verdict/{attempt}/inputs", InputRows)


def lost_games_key(attempt: int) -> Key[LostGames]:
    return Key(f"verdict/{attempt}/lost", LostGames)


class KnobCurve(BaseModel, frozen=True):
    """The gain at each value over the knob's starting value, with its 95% band: in Elo, or in a solo game's score."""

    name: str
    effect: Bearing
    values: list[Value]
    elo: IfAny[list[float]] = None
    elo_low: IfAny[list[float]] = None
    elo_high: IfAny[list[float]] = None
    mean: IfAny[list[float]] = None
    mean_low: IfAny[list[float]] = None
    mean_high: IfAny[list[float]] = None

    @property
    def intervals(self) -> list[Interval]:
        """By value."""
        parts = self.elo or self.mean, self.elo_low or self.mean_low, self.elo_high or self.mean_high
        return [Interval(*each) for each in zip(*(part or [] for part in parts), strict=True)]


class Profile(BaseModel, frozen=True):
    """A curve as far as any game has gone, with no band. Its points are on the knob's scale."""

    points: StoredArray
    gains: StoredArray


class Curves(BaseModel, frozen=True):
    knobs: list[KnobCurve]
    profiles: list[Profile]

    def gains(self, knobs: Sequence[Knob], rows: Floats) -> Floats:
        """Of each set over the start."""
        total = np.zeros(len(rows))
        for knob, profile, codes in zip(knobs, self.profiles, rows.T, strict=True):
            total += np.interp(np.log(codes) if knob.log else codes, profile.points, profile.gains)
        return np.array([float(f"{gain:.5g}") for gain in total])


CURVES = Key("curves", Curves)
