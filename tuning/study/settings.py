"""Everything that defines a study. It is stored with it, so that the study can be read without its target."""

from functools import cached_property

from pydantic import BaseModel

from params.schema import Knob, Schema, Values
from sim.contract import Player

SAMPLERS = ("mirrored", "spsa", "tpe", "cmaes", "random")


class Rival(BaseModel):
    name: str
    values: Values = {}
    command: list[str] = []
    folder: str | None = None
    fingerprint: str = ""  # of the files that its command names
    bot: str = ""
    weight: float = 1.0
    held_out: bool = False

    @property
    def player(self) -> Player:
        return Player(self.values, tuple(self.command), self.folder, self.bot)


class Rung(BaseModel):
    """A stage of the search, with a budget in games or else in seconds."""

    effort: str
    games: int | None = None
    seconds: float | None = None


class Attempt(BaseModel):
    """A search and its verdict. `--extend` adds one."""

    rungs: list[Rung]
    verdict_effort: str
    verdict_games: int | None  # None: in proportion to the search
    arguments: list[str]  # the options that asked for this budget


class Choices(BaseModel):
    """The options that make a study what it is, as given. Left out when resuming, they keep their values."""

    seed: int = 0
    sampler: str = "mirrored"
    effort: str | None = None
    only: list[str] = []
    held: list[str] = []
    ranges: list[str] = []
    origin: str | None = None
    against: list[str] = []


class Settings(BaseModel):
    name: str
    target: str
    version: str
    seats: int
    minimise: bool
    choices: Choices
    knobs: list[dict[str, object]]
    ordered: list[tuple[str, str]]
    start: Values
    searched: list[str]
    rivals: list[Rival]
    rivals_are_chosen: bool  # by the user, who then wants strength against them above all
    attempts: list[Attempt]

    @cached_property
    def knob_schema(self) -> Schema:
        return Schema(tuple(map(Knob.from_description, self.knobs)), tuple(self.ordered))

    @property
    def searched_knobs(self) -> list[Knob]:
        return [self.knob_schema[name] for name in self.searched]

    @property
    def solo(self) -> bool:
        return self.seats == 1

    @property
    def rungs(self) -> list[Rung]:
        return [rung for attempt in self.attempts for rung in attempt.rungs]

    def full(self, searched_values: Values) -> Values:
        return self.knob_schema.repaired(self.start | searched_values, frozenset(self.searched))
