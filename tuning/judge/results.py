"""What measurements find. Each result's `model_dump()` is what `--json` prints."""

from typing import Annotated, Literal, NamedTuple, TypeVar

from pydantic import BaseModel, Field

from params.schema import Value, Values
from tuning.playing.faults import FaultCount

Conclusion = Literal["better", "worse", "inconclusive"]
_Kind = TypeVar("_Kind")
IfAny = Annotated[_Kind | None, Field(exclude_if=lambda value: value is None)]  # None leaves the key out of JSON


class Interval(NamedTuple):
    middle: float
    low: float
    high: float

    def negated(self) -> "Interval":
        return Interval(-self.middle, -self.high, -self.low)


class Measure(BaseModel, frozen=True):
    """A difference in strength with its 95% interval: in Elo, or for one player in the score."""

    elo: IfAny[float] = None
    elo_low: IfAny[float] = None
    elo_high: IfAny[float] = None
    mean: IfAny[float] = None
    mean_low: IfAny[float] = None
    mean_high: IfAny[float] = None
    relative: IfAny[bool] = None  # the mean is a share of the larger score
    minimise: IfAny[bool] = None  # lower is better
    games: int

    @staticmethod
    def of(interval: Interval, games: int, solo: bool, relative: bool = False, minimise: bool = False) -> "Measure":
        middle, low, high = interval
        if solo:
            return Measure(
                mean=middle,
                mean_low=low,
                mean_high=high,
                relative=relative or None,
                minimise=minimise or None,
                games=games,
            )
        return Measure(elo=middle, elo_low=low, elo_high=high, games=games)

    @property
    def solo(self) -> bool:
        return self.elo is None

    @property
    def interval(self) -> Interval:
        numbers = (self.mean, self.mean_low, self.mean_high) if self.solo else (self.elo, self.elo_low, self.elo_high)
        return Interval(*(number or 0.0 for number in numbers))

    @property
    def gain(self) -> Interval:
        """The interval, turned so that higher is better."""
        return self.interval.negated() if self.minimise else self.interval


class Loss(BaseModel, frozen=True):
    """A start on which the first did worse than the second, or lost a game."""

    seed: int
    name: str
    lead: float
    seat: int = 0  # in which it did worst
    failed: IfAny[bool] = None  # then the lead is only what a failure is counted as

    def seating(self, first: _Kind, second: _Kind, seats: int) -> list[_Kind]:
        """Who sat where in the lost game."""
        return [first if seat == self.seat else second for seat in range(seats)]


class MatchResult(Measure, frozen=True):
    result: Conclusion
    effort: str
    speed: float = 1.0
    against: IfAny[str] = None  # what the first side played, in words
    note: IfAny[str] = None
    too_few: IfAny[bool] = None  # the figures mean nothing
    fails_more: IfAny[bool] = None  # clearly more often than its rival
    # For two players, by game.
    wins: IfAny[int] = None
    draws: IfAny[int] = None
    defeats: IfAny[int] = None
    failures: IfAny[tuple[int, int]] = None  # the games in which each side failed
    failed_starts: IfAny[tuple[int, int]] = None  # on which the first failed, and of how many
    # For one player: the starts on which it did better and worse.
    won: IfAny[int] = None
    lost: IfAny[int] = None
    losses: IfAny[list[Loss]] = None  # the worst few


class SequentialTest(BaseModel, frozen=True):
    accepted: Literal["H0", "H1"] | None
    llr: float
    lower: float
    upper: float
    elo0: float
    elo1: float


class Comparison(MatchResult, frozen=True):
    first: str = ""
    sprt: IfAny[SequentialTest] = None
    faults: list[FaultCount] = []
    unfinished: IfAny[bool] = None  # it was stopped early, so its result is inconclusive whatever the figures
    replay: IfAny[str] = None  # a command that plays a lost game again


class ScanPoint(MatchResult, frozen=True):
    value: Value
    also: IfAny[Values] = None  # other knobs that had to change with it, to keep a constraint


class Scan(BaseModel, frozen=True):
    target: str
    knob: str
    base: Value  # its value in the set that every point played
    base_set: str  # in words
    points: list[ScanPoint]
    top_effort: str
    faults: list[FaultCount]


class OpponentChange(Measure, frozen=True):
    name: str
    held_out: bool
    start_elo: float
    tuned_elo: float


class Undoing(MatchResult, frozen=True):
    """The result against itself with these knobs put back. Positive: the change pays."""

    name: str
    knobs: list[str]


class Explanation(BaseModel, frozen=True):
    knobs: list[Undoing]
    groups: list[Undoing]
    # The fewest changes that keep the gain: all the values, the knobs that differ from the start, and their matches.
    minimal: Values
    minimal_knobs: list[str]
    minimal_against_start: MatchResult | None
    minimal_against_full: MatchResult | None
    games: int


class Rating(Measure, frozen=True):
    """Against the average of all the players."""

    name: str
    failures: int = 0  # games in which it crashed or was late


class Pairing(MatchResult, frozen=True):
    first: str
    second: str


class Ratings(BaseModel, frozen=True):
    players: list[Rating]
    matches: list[Pairing]
    effort: str
    faults: list[FaultCount]
    unfinished: IfAny[bool] = None
    too_close: IfAny[list[str]] = None  # the leader, and those that the games cannot tell from it
    circle: IfAny[list[str]] = None  # each beats the next, and the last beats the first
    unrated: IfAny[list[str]] = None  # no game links them to the rest


class Verdict(MatchResult, frozen=True):
    attempt: int
    error_allowed: float
    opponents: list[OpponentChange]
    # Of an extension: its values against the earlier result, and which of the two the study now has.
    against_previous: IfAny[MatchResult] = None
    kept: IfAny[Literal["new", "previous"]] = None
    against_default: IfAny[MatchResult] = None  # if the start is another set
    games_needed: IfAny[int] = None  # if it is still open: so many more are likely to decide it
    unread: IfAny[list[str]] = None  # knobs that were put back, because no value of theirs changes a game
    silent: IfAny[list[str]] = None  # knobs that changed none of a few games, and stay as the search left them
    real_games: IfAny[MatchResult] = None  # of a solo target that stands in for a real game
    population: IfAny[Ratings] = None  # if the game is circular: the start, the result and self-play's choice
