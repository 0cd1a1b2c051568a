"""Everything that defines a study. It is stored with it, so that the study can be read without its target."""

import json
from dataclasses import replace
from datetime import date
from functools import cached_property

from pydantic import BaseModel

from params.schema import Knob, KnobJson, Schema, Values
from sim.contract import Player
from tuning.store.migrations import FORMAT_VERSION

NamedSet = str | Values  # a SET as the command line names it, or the values themselves


def set_name(given: NamedSet) -> str:
    return given if isinstance(given, str) else json.dumps(given)


class PoolOpponent(BaseModel, frozen=True):
    """An opponent as it is stored."""

    name: str
    values: Values = {}
    command: list[str] = []
    folder: str | None = None
    version: str = ""
    bot: str = ""
    weight: float = 1.0
    held_out: bool = False

    @property
    def player(self) -> Player:
        return Player(self.values, tuple(self.command), self.folder, self.version, self.bot)


class StagePlan(BaseModel, frozen=True):
    """A part of the search, at one effort, with a budget in games or else in seconds."""

    effort: str
    games: int | None = None
    seconds: float | None = None
    # If games were timed.
    expected_games: int | None = None
    expected_seconds: float | None = None


class Attempt(BaseModel, frozen=True):
    """A search and its verdict. `--extend` adds one."""

    stages: list[StagePlan]
    verdict_effort: str
    verdict_games: int | None  # None: in proportion to the search
    verdict_seconds: float | None = None  # if games are dear: it stops once it is decided, and within this time
    verdict_pace: float | None = None  # in games a second, if they were timed
    arguments: list[str]  # the options that asked for this budget
    last_look: int = 0  # up to which its verdict goes on, once it was left open and given more games

    @property
    def seconds(self) -> float:
        """Of its search, or 0 if its budget is in games."""
        return sum(stage.seconds or 0 for stage in self.stages)


class Choices(BaseModel, frozen=True):
    """The options that make a study what it is. When resuming, those that are not given keep their values."""

    seed: int = 0
    sampler: str = "mirrored"
    effort: str | None = None
    only: list[str] = []
    held: Values = {}
    ranges: dict[str, tuple[int | float, int | float]] = {}
    origin: NamedSet | None = None
    after: str | None = None  # a study whose games are cheap evidence
    against: list[NamedSet] = []


class Settings(BaseModel, frozen=True):
    format: int = FORMAT_VERSION
    name: str
    target: str
    target_options: list[str] = []
    fingerprint: dict[str, str]  # of the target's parts, and of each opponent that is another program
    top_effort: str
    sources: list[str]  # the files that have the knobs' marks
    files: list[str]  # that the target is known to be made of
    code: dict[str, str] | None = None  # of the bot's source files: a hash of each without its comments and knobs
    own_values: Values | None = None  # the target's defaults, whatever the start is
    seats: int
    minimise: bool
    relative: bool = False
    choices: Choices
    knobs: list[KnobJson]
    constraints: list[str]
    start: Values
    moved_into_range: list[str] = []  # knobs whose --range left out the value that they would have started at
    is_from_another_bot: bool = False  # the study that it started from played other code, or other knobs
    target_from_store: str | None = None  # its path from the store's folder, for when both are moved
    created: date | None = None
    is_provisional: bool = False  # it was queued and has not begun, so its start is still to be looked up
    searched: list[str]
    set_by_effort: list[str]  # knobs; `start` has their own values all the same
    opponents: list[PoolOpponent]
    opponents_are_chosen: bool  # by the user, who then wants strength against them above all
    attempts: list[Attempt]

    @cached_property
    def knob_schema(self) -> Schema:
        return Schema(tuple(each.knob() for each in self.knobs), tuple(self.constraints))

    @property
    def searched_knobs(self) -> list[Knob]:
        return [self.knob_schema[name] for name in self.searched]

    @property
    def searched_schema(self) -> Schema:
        """With every knob that this study did not search as held."""
        return Schema(tuple(replace(knob, held=knob.name not in self.searched) for knob in self.knob_schema))

    @property
    def defaults(self) -> Values:
        return self.own_values or self.knob_schema.defaults()

    @property
    def baseline(self) -> str:
        return set_name(self.choices.origin or "default")

    @property
    def solo(self) -> bool:
        return self.seats == 1

    @property
    def stages(self) -> list[StagePlan]:
        return [stage for attempt in self.attempts for stage in attempt.stages]

    def full(self, searched_values: Values) -> Values:
        """A knob that does not matter, by its `when`, keeps its starting value."""
        schema = self.knob_schema
        values = self.start | searched_values
        idle = {knob.name: self.start[knob.name] for knob in schema if not schema.matters(knob, values)}
        return self.within_constraints(values | idle)

    def within_constraints(self, values: Values) -> Values:
        return self.knob_schema.within_constraints(values, frozenset(self.searched), self.start)
