"""The one contract that everything that plays must meet."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from params.errors import InputError, printable, shown, suggestion
from params.schema import Knob, Schema, Values

Seeds = NDArray[np.int64]
Floats = NDArray[np.float64]
Rows = slice | NDArray[np.int64]
FORFEIT = -np.inf  # the score of a seat whose bot failed
VOID = np.nan  # every score of a game whose referee failed
TIMED_OUT = "timed out"  # in the reason for a fault that cost its whole time limit
USUAL_STEP = 4.0  # what an effort costs, in games of the one before it
GIT = "git:"  # before a revision, as a player
FROM_PYTHON = "python:"  # a reference starts so if its game is a function that was given to `tuning.start`


@dataclass(frozen=True, eq=False)
class Probes:
    """Values that differ from game to game."""

    knobs: tuple[Knob, ...]
    table: Floats  # a row a game, and a column of `Knob.code`s a knob

    def values(self, row: int) -> Values:
        return {knob.name: knob.decoded(code) for knob, code in zip(self.knobs, self.table[row].tolist(), strict=True)}


@dataclass(frozen=True)
class Player:
    """The target's own bot with these values, another version of it, or another program."""

    values: Values = field(default_factory=dict)
    command: tuple[str, ...] = ()
    folder: str | None = None  # where the command runs
    version: str = ""  # `git:` and a commit's hash, or the absolute path of a source file
    bot: str = ""  # another of a built-in game's bots than the target's own
    probes: Probes | None = None  # they take the place of those `values`
    speed: float = 1.0  # its marked time limits are divided by this. The target sets it, by the effort.
    searching: bool = field(default=False, compare=False)  # a short cut may stand in for its real program
    log: str | None = field(default=None, compare=False)  # a file for all that is said in its game

    @property
    def is_a_set(self) -> bool:
        """Of values for the target's own knobs."""
        return not self.command and not self.version

    def part(self, rows: Rows) -> "Player":
        return replace(self, probes=Probes(self.probes.knobs, self.probes.table[rows])) if self.probes else self

    def in_game(self, row: int) -> "Player":
        return replace(self, values=self.values | self.probes.values(row), probes=None) if self.probes else self


@dataclass(frozen=True)
class Opponent:
    name: str
    player: Player | None = None  # None: the study's starting values
    weight: float = 1.0
    held_out: bool = False  # played only for the verdict


@dataclass(frozen=True)
class Fault:
    seat: int | None  # None: the referee
    reason: str
    stderr: str = ""
    row: int = 0  # of the outcomes

    def told(self) -> str:
        who = "The referee" if self.seat is None else f"Player {self.seat + 1}"
        return printable(f"{who} {self.reason}." + (f" The end of its stderr:\n{self.stderr}" if self.stderr else ""))


GameResult = tuple[list[float], list[Fault]]  # each seat's score
TimedResult = tuple[list[float], list[Fault], float]  # with the seconds that a solver took


@dataclass(frozen=True)
class Outcomes:
    scores: Floats  # a row per seed and a column per seat; higher is better
    faults: Sequence[Fault] = ()
    build_seconds: float = 0.0  # spent waiting for programs to be built
    seconds: Floats | None = None  # by seed: what a solver took, or else the whole game

    @staticmethod
    def one_by_one(
        players: Sequence[Player], seeds: Seeds, game: Callable[[Sequence[Player], int], GameResult | TimedResult]
    ) -> "Outcomes":
        scores = np.zeros((len(seeds), len(players)))
        seconds = np.zeros(len(seeds))
        faults = []
        for row, seed in enumerate(seeds.tolist()):
            began = time.perf_counter()
            result = game([player.in_game(row) for player in players], seed)
            scores[row] = result[0]
            seconds[row] = result[2] if len(result) == 3 else time.perf_counter() - began
            faults += [replace(fault, row=row) for fault in result[1]]
        return Outcomes(scores, faults, seconds=seconds)

    @staticmethod
    def joined(parts: Sequence["Outcomes"], seats: int) -> "Outcomes":
        if len(parts) == 1:
            return parts[0]
        firsts = np.cumsum([0, *(len(part.scores) for part in parts)]).tolist()
        faults = [
            replace(each, row=each.row + first)
            for part, first in zip(parts, firsts, strict=False)
            for each in part.faults
        ]
        seconds = [np.full(len(part.scores), np.nan) if part.seconds is None else part.seconds for part in parts]
        scores = np.vstack([np.empty((0, seats)), *(part.scores for part in parts)])
        return Outcomes(scores, faults, seconds=np.concatenate([np.empty(0), *seconds]))

    def with_failed_scores(self, failures: Sequence[float]) -> "Outcomes":
        """A seat forfeits if its score is not a finite number, or is one of the `failures`."""
        scores = self.scores.copy()
        faults = list(self.faults)
        void = {fault.row for fault in self.faults}
        for row, seat in np.argwhere(~np.isfinite(scores) | np.isin(scores, failures)).tolist():
            if row not in void:
                faults.append(Fault(seat, f"was scored {scores[row, seat]}", row=row))
                scores[row, seat] = FORFEIT
        return Outcomes(scores, faults)


@dataclass(frozen=True)
class Plan:
    """What `tune start` does when it is given no options."""

    seconds: float
    efforts: tuple[str, ...]  # that its search may use, cheapest first
    verdict_effort: str
    verdict_games: int | None = None  # None: in proportion to the search


@dataclass(frozen=True)
class Frame:
    """One position of a game, drawn as lines of text."""

    caption: str
    lines: Sequence[str]
    legend: str = ""


class Efforts:
    """How hard a bot may think. A plan chooses among them. These are fixed, and have one speed."""

    are_written = True  # else the speeds are evaltune's to choose
    top_speed = 1.0  # that is sensible. Above 1 if the bot has a marked clock.

    def __init__(self, *names: str, costs: Sequence[float] = ()) -> None:
        """Cheapest first, with what a game costs at each, if that is known."""
        self.names = names
        self._costs = dict(zip(names, costs or [USUAL_STEP**rank for rank in range(len(names))], strict=True))

    @property
    def top(self) -> str:
        """At which the bot plays for real."""
        return self.at_speed(self.names[-1], 1)

    def checked(self, effort: str) -> str:
        return self.at_speed(effort, None)

    def at_speed(self, effort: str, speed: float | None) -> str:
        """The effort that is like this one, but at that speed."""
        if speed not in (None, 1):
            raise InputError("This bot has no marked clock, so it has one speed. Leave the speed out.")
        if effort not in self.names:
            raise InputError(f"There is no effort {shown(effort)}. {suggestion(effort, self.names)}")
        return effort

    def speed_of(self, effort: str) -> float:
        return 1.0

    def values_of(self, effort: str) -> Values:
        """What it sets in every seat, whatever the players' own values."""
        return {}

    def cost_ratio(self, effort: str, other: str) -> float:
        """About how many games at `other` take as long as one at `effort`."""
        return self._costs[effort] / self._costs[other]

    def likely_clocks(self) -> list[str]:
        """Lines of the bot's source that look like time limits, each with its place."""
        return []


class Builds:
    """What a search and a verdict must know of how a set becomes a program. Here nothing is built."""

    def check_knobs(self, knobs: Sequence[Knob], start: Values, changed: Collection[str], thorough: bool) -> None:
        """Raise InputError if one of the knobs that will be `changed` provably does not reach the bot."""

    def prepare_search(self, knobs: Sequence[Knob], start: Values, effort: str) -> None:
        """Find out which short cuts a search of these knobs may take."""

    def seconds(self) -> float:
        """What a search pays for each new set before it can play."""
        return 0.0

    def free_knobs(self) -> frozenset[str]:
        """Those that a search can change all the same without a build."""
        return frozenset()

    def foresee(self, players: Sequence[Player], effort: str) -> None:
        """These will play soon, so their programs may be built meanwhile."""

    def make_together(self, players: Sequence[Player], effort: str) -> None:
        """These are about to be judged, so no program that was built earlier may play for one of them."""


class Identity:
    """What the store keeps, to tell later whether a target is still the same. This one is known by its version."""

    sources: tuple[str, ...] = ()  # the files that have the knobs' marks

    def __init__(self, version: str = "") -> None:
        self._version = version

    def fingerprint(self, values: Values) -> dict[str, str]:
        """By part: a hash that changes whenever these values and the same seed could give another game."""
        return {"programs": self._version}

    def referee_hash(self) -> str:
        """Changes with the rules of its games, whichever programs play them."""
        return self._version

    def bot_hash(self) -> str:
        """Changes with its own bot's code, and not with the values that are written in it."""
        return ""

    def code_hashes(self) -> dict[str, str]:
        """By each source file of the user's bot: a hash that no export changes."""
        return {}

    def files(self) -> list[str]:
        """Those that it is known to be made of. No output may replace one."""
        return []


class Rivals:
    """The other programs that a target's bot may meet: commands, commits and source files. Here there are none."""

    def version(self, name: str) -> Player:
        """`git:REV` or a source file, built. It plays with its own literals."""
        raise NotImplementedError

    def pin(self, player: Player) -> None:
        """Its files count as they are now, for as long as the target lives. Raises InputError if it cannot play."""

    def hashes(self, player: Player) -> tuple[str, str]:
        """Of that program: one that changes with its own files, and one with what it runs from PATH."""
        return "", ""

    def ignored_by(self, player: Player, effort: str) -> list[str]:
        """What this effort changes in the target's own bot, but cannot change in that program."""
        return []


class Description(ABC):
    """What is known of a target before anything is built or started."""

    name: str
    schema: Schema
    efforts: Efforts
    notes: tuple[str, ...]  # what looks amiss in its files

    def require_knobs(self) -> None:  # noqa: B027
        """Raise InputError, and say how to add some, if it has none. Only a comparison of versions needs none."""

    def submission(self, values: Values) -> str:
        """The bot with these values, as one source file for its contest."""
        raise InputError(f"{self.name} has no submission. Choose another --format, or for your own source use --into.")

    @abstractmethod
    def open(self) -> "Target":
        """Make whatever the games need, and raise InputError if something is missing."""


class Target(ABC):
    """An open target. Whoever opened it closes it."""

    name: str
    reference: str  # what `load_target` needs to make this target again, on any machine
    options: tuple[str, ...] = ()  # what a command needs beside the reference
    schema: Schema
    efforts: Efforts
    builds: Builds = Builds()
    identity: Identity = Identity()
    rivals: Rivals = Rivals()
    plan: Plan
    opponents: tuple[Opponent, ...] = (Opponent("start"),)
    seats: int = 2
    symmetric: bool = False  # swapping the seats would replay the same game
    deterministic: bool = True
    bears_load: bool = False  # though its games do not repeat, they can be played on every core
    cores_per_game: int = 1
    notes: tuple[str, ...] = ()  # what looks amiss in its files
    may_ignore_knobs: bool = False  # its bot may never read one, and the same games played again can show that
    real_game: "Target | None" = None  # of a solo target that stands in for one
    starts: int | None = None  # if seeds that differ by a multiple of this give the same start
    start_names: Sequence[str] = ()  # of those starts, if they are inputs or openings
    relative: bool = False  # a solo score counts as a share of the larger of two on the same seed
    minimise: bool = False  # a solo score that is reported negated, so that higher is better
    # Whether a solo score of 0 or better, among worse ones, may be a judge's way to say that a run failed.
    may_mark_failures: bool = False
    seats_programs: bool = True  # whether a Player may be a command
    preparation: str = ""  # what `prepare` does, for the progress line

    @abstractmethod
    def play(self, players: Sequence[Player], effort: str, seeds: Seeds) -> Outcomes:
        """One game per seed, with `players[i]` in seat i. Called from many threads at once."""

    def prepare(self, opponent: Player | None = None) -> None:
        """Do any slow one-time work, such as compiling, so that it does not count as the time of a game."""
        own = Player(self.schema.defaults())
        self.play([own, *[opponent or own] * (self.seats - 1)], self.efforts.names[0], np.empty(0, np.int64))

    def close(self) -> None:  # noqa: B027
        """End the processes that it keeps between games."""

    def shipped(self, name: str) -> Values | None:
        """A parameter set that comes with the target."""
        return self.schema.defaults() if name == "default" else None

    def drawn(self, seed: int, log: str) -> list[Frame]:
        """The game of that log, to step through, if the target can draw one."""
        return []
