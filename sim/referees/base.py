"""What a kind of referee is: the part of a user's target that turns players and a seed into scores."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from params.schema import Schema, Values
from sim.build.bot import BuildError, SourceBot
from sim.build.snapshot import Snapshot
from sim.build.versions import Versions
from sim.config import Config, MatchSection, seconds_in
from sim.contract import FORFEIT, Fault, Frame, Outcomes, Player, Seeds
from sim.process.launch import Launch, Log
from sim.referees.hosting import Batch, Hosts

Keys = TypeVar("Keys", bound=MatchSection)


@dataclass(frozen=True)
class Setup(Generic[Keys]):
    """What a referee is opened with. Everything has been built."""

    config: Config
    match: Keys
    schema: Schema
    folder: Path
    commands: Mapping[str, tuple[str, ...]]  # by key, such as match.referee
    snapshot: Snapshot
    source: SourceBot | None
    versions: Versions
    function: Callable[..., object] | None = None  # a game that was given from Python

    @property
    def timeout(self) -> float:
        return seconds_in(self.match.timeout)

    def plain_values(self) -> Values:
        """The defaults, at the cheapest effort."""
        return self.schema.defaults() | (self.config.effort[0].set if self.config.effort else {})

    def launch(self, key: str) -> Launch:
        return self.snapshot.launch(Launch(self.commands[key], str(self.folder / self.match.folder_of(key))))

    @contextmanager
    def programs(self, players: Sequence[Player]) -> Iterator[list[Launch]]:
        """Each seat's program, with its marked values built in. Raises BuildError, by seat."""
        own = [seat for seat, player in enumerate(players) if player.is_a_set]
        with ExitStack() as cleanup:
            if not self.source:
                launches = [self.launch("bot.command")] * len(own)
            else:
                try:
                    launches = cleanup.enter_context(self.source.launches([players[seat] for seat in own]))
                except BuildError as error:
                    raise BuildError({own[place]: problem for place, problem in error.problems.items()}) from None
            by_seat = dict(zip(own, launches, strict=True))
            for seat, player in enumerate(players):
                if player.version:
                    by_seat[seat] = cleanup.enter_context(self.versions.launch(player, seat))
                elif player.command:
                    by_seat[seat] = self.snapshot.launch(Launch(player.command, player.folder))
            yield [replace(by_seat[seat], log=Log.of_seat(player.log, seat)) for seat, player in enumerate(players)]


class Referee(ABC, Generic[Keys]):
    """Making one raises InputError if no game could be played."""

    keys: ClassVar[type[MatchSection]]
    seats_programs: ClassVar[bool] = False  # it runs `[bot]`, and a player may be any command
    deterministic = True  # unless `[bot]` says otherwise
    bears_load = False  # no player loses on time because the machine is busy
    cores_per_game = 1
    relative = False  # unless `[match]` does
    start_names: Sequence[str] = ()  # its inputs or openings, of which `seed % len` chooses one
    identity: Sequence[str] = ()  # what its games depend on beside its keys and commands: texts, or files' names

    def __init__(self, setup: Setup[Keys]) -> None:
        self.setup, self.match = setup, setup.match
        self.schema = setup.schema  # it may narrow this
        self.notes: list[str] = []  # what the user should know of how it is played

    @abstractmethod
    def play(self, players: Sequence[Player], effort: str, seeds: Seeds) -> Outcomes:
        """Called from many threads at once. The players' values include their effort's."""

    def fingerprint(self, values: Values) -> dict[str, str]:
        """More parts, for what is in no file."""
        return {}

    def check_player(self, player: Player) -> None:
        """Raise InputError if this other program could play no game."""

    def drawn(self, seed: int, log: str) -> list[Frame]:
        return []

    def prepare(self) -> None:
        """Do any slow one-time work."""

    def close(self) -> None:
        """End the processes that it keeps between games."""


class ProgramReferee(Referee[Keys]):
    """A referee of games between programs. It builds them, and its `hosts` run the games."""

    seats_programs = True
    deterministic = False
    passes_values = True  # to the bots, as `[bot] params` says
    hosts: Hosts[Any]

    def details(self, players: Sequence[Player], effort: str, seeds: Seeds) -> Sequence[object]:
        """By game: what its host needs, beside the programs and the seed."""
        return [None] * len(seeds)

    def close(self) -> None:
        self.hosts.close()

    def play(self, players: Sequence[Player], effort: str, seeds: Seeds) -> Outcomes:
        source = self.setup.source
        edges = sorted({0, len(seeds), *(source.rows_to_build_at(players) if source else ())})
        runs = (slice(*ends) for ends in pairwise(edges))
        played = [self._with_one_build([player.part(rows) for player in players], effort, seeds[rows]) for rows in runs]
        return Outcomes.joined(played, len(players))

    def _with_one_build(self, players: Sequence[Player], effort: str, seeds: Seeds) -> Outcomes:
        try:
            with self.batch(players, effort, seeds) as batch:
                return self.hosts.play(batch)
        except BuildError as error:
            problems = error.problems
        scores = [FORFEIT if seat in problems else 0.0 for seat in range(len(players))]
        faults = [Fault(seat, "did not compile", text.partition("\n")[2] or text) for seat, text in problems.items()]
        return Outcomes.one_by_one(players, seeds, lambda *_: (scores, faults))

    @contextmanager
    def batch(self, players: Sequence[Player], effort: str, seeds: Seeds) -> Iterator[Batch[Any]]:
        """For games that need no other build than the first. Raises BuildError."""
        setup = self.setup
        with setup.programs([player.in_game(0) for player in players]) as programs:
            yield Batch(
                players,
                programs,
                seeds,
                self.details(players, effort, seeds),
                setup.config.bot.params if self.passes_values else None,
                setup.source.free_knobs if setup.source else frozenset(),
                {key: setup.launch(f"match.{key}") for key in self.match.commands()},
            )
