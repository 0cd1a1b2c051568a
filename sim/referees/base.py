"""What a kind of referee is: the part of a user's target that turns players and a seed into scores."""

import json
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, Generic, TypeVar

from params.schema import Schema, Values, as_text
from sim.build.bot import BuildError, SourceBot, as_variables
from sim.build.snapshot import Snapshot
from sim.build.versions import Versions
from sim.config import Config, MatchSection, seconds_in
from sim.contract import FORFEIT, Fault, GameResult, Outcomes, Player, Seeds, TimedResult
from sim.process.custody import scratch_folder
from sim.process.launch import Launch, Log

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

    def referee_launch(self, players: Sequence[Player]) -> Launch:
        log = players[0].log
        return replace(self.launch("match.referee"), log=Log(log, "referee") if log else None)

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

    def prepare(self) -> None:
        """Do any slow one-time work."""

    def close(self) -> None:
        """End the processes that it keeps between games."""


class ProgramReferee(Referee[Keys]):
    """A referee that plays one game at a time between programs."""

    seats_programs = True
    deterministic = False

    @abstractmethod
    def game(self, players: Sequence[Player], effort: str, seed: int) -> GameResult | TimedResult: ...

    def play(self, players: Sequence[Player], effort: str, seeds: Seeds) -> Outcomes:
        def game(seated: Sequence[Player], seed: int) -> GameResult | TimedResult:
            try:
                return self.game(seated, effort, seed)
            except BuildError as error:
                faults = [
                    Fault(seat, "did not compile", problem.partition("\n")[2] or problem)
                    for seat, problem in error.problems.items()
                ]
                return [FORFEIT if seat in error.problems else 0.0 for seat in range(len(seated))], faults

        return Outcomes.one_by_one(players, seeds, game)

    @contextmanager
    def launches(self, players: Sequence[Player]) -> Iterator[tuple[list[Launch], Path]]:
        """How to start each seat with its values, and a folder that lasts as long as the game."""
        with (
            self.setup.programs(players) as programs,
            tempfile.TemporaryDirectory(dir=scratch_folder(), ignore_cleanup_errors=True) as scratch,
        ):
            launches = [
                program if player.command else self._given(program, player.values, Path(scratch, f"params{seat}.json"))
                for seat, (player, program) in enumerate(zip(players, programs, strict=True))
            ]
            yield launches, Path(scratch)

    def _given(self, bot: Launch, values: Values, file: Path) -> Launch:
        if self.setup.config.bot.params == "args":
            return replace(
                bot, command=[*bot.command, *(f"--{name}={as_text(value)}" for name, value in values.items())]
            )
        if self.setup.config.bot.params == "file":
            file.write_text(json.dumps(values), encoding="utf-8")
            return replace(bot, environment={**bot.environment, "TUNE_PARAMS": str(file)})
        return replace(bot, environment={**bot.environment, **as_variables(values)})
