"""What a kind of referee is: the part of a tune.toml's target that turns players and a seed into scores."""

import json
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from params.errors import InputError
from params.files import blaming
from params.formats import variable_name
from params.marks.comments import KnobKeys
from params.schema import Values, as_text
from sim.contract import GameResult, Outcomes, Player, Seeds
from sim.outside.config import Config, seconds_in
from sim.outside.custody import scratch_folder
from sim.outside.process import Launch, split_command
from sim.outside.snapshot import Snapshot


def as_variables(values: Values) -> dict[str, str]:
    return {variable_name(name): as_text(value) for name, value in values.items()}


class PrivateCopy(Protocol):
    """A bot that evaltune builds itself, from marked source."""

    version: str
    knobs: dict[str, KnobKeys]

    def build(self, snapshot: Snapshot) -> tuple[str, ...]:
        """Returns the command that starts it."""


class Setup:
    """A tune.toml as a referee sees it."""

    def __init__(self, config: Config, folder: Path, label: object, source: PrivateCopy | None = None) -> None:
        """`label` is what messages call it."""
        self.config, self.folder, self.label, self.source = config, folder, str(label), source
        self.seats, self.snapshot = config.match.players, Snapshot()
        self.commands: dict[str, tuple[str, ...]] = {}  # by key
        self.identity: list[str] = []  # whatever else the games depend on
        self.notes: list[str] = []  # what the user should know of how it is played
        self.function: bytes | None = None  # a pickled game, in place of a file's
        with blaming(label):
            self.schema = config.knob_schema()
            config.check()
            with blaming("match.timeout"):
                self.timeout = seconds_in(config.match.timeout)

    def declare(self, key: str, text: str) -> tuple[str, ...]:
        with blaming(key):
            self.commands[key] = split_command(text, self.folder, must_exist=False)
        return self.commands[key]

    def declare_bot(self) -> None:
        if self.source:
            return
        if self.config.bot.command is None:
            raise InputError('bot.command is missing. Add a [bot] section with, say, command = "./bot".')
        self.declare("bot.command", self.config.bot.command)

    def plain_values(self) -> Values:
        """The defaults, at the cheapest effort."""
        return self.schema.defaults() | (self.config.effort[0].set if self.config.effort else {})

    def launch(self, key: str) -> Launch:
        return self.snapshot.launch(Launch(self.commands[key], str(self.folder)))


class Referee(ABC):
    """Making one checks its keys and starts nothing."""

    seats_programs = False  # whether a Player may be a command
    deterministic = True  # unless `[bot]` says otherwise
    relative = False  # unless `[match]` does
    start_names: Sequence[str] = ()  # once checked: its inputs or openings, of which `seed % len` chooses one

    def __init__(self, setup: Setup) -> None:
        self.setup = setup

    def check(self) -> None:  # noqa: B027
        """After the build: raise InputError if no game could be played."""

    def check_player(self, player: Player) -> None:  # noqa: B027
        """The same, for another program."""

    def prepare(self) -> None:  # noqa: B027
        """Do any slow one-time work."""

    @abstractmethod
    def play(self, players: Sequence[Player], effort: str, seeds: Seeds) -> Outcomes:
        """Called from many threads at once. The players' values include their effort's."""

    def close(self) -> None:  # noqa: B027
        """End the processes that it keeps between games."""


class ProgramReferee(Referee):
    """A referee for which `[bot]` is started anew in each game."""

    seats_programs = True
    deterministic = False

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        setup.declare_bot()

    @abstractmethod
    def game(self, players: Sequence[Player], seed: int) -> GameResult: ...

    def play(self, players: Sequence[Player], effort: str, seeds: Seeds) -> Outcomes:
        return Outcomes.one_by_one(players, seeds, self.game)

    @contextmanager
    def launches(self, players: Sequence[Player]) -> Iterator[tuple[list[Launch], Path]]:
        """How to start each seat, and a folder that lasts as long as the game."""
        with tempfile.TemporaryDirectory(dir=scratch_folder(), ignore_cleanup_errors=True) as name:
            yield (
                [self._launch(player, Path(name, f"params{seat}.json")) for seat, player in enumerate(players)],
                Path(name),
            )

    def _launch(self, player: Player, file: Path) -> Launch:
        if player.command:
            return self.setup.snapshot.launch(Launch(player.command, player.folder))
        bot, values = self.setup.launch("bot.command"), player.values
        variables = as_variables(values)
        marked = variables if self.setup.source else {}
        if self.setup.config.bot.params == "args":
            return Launch(
                [*bot.command, *(f"--{name}={as_text(value)}" for name, value in values.items())], bot.folder, marked
            )
        if self.setup.config.bot.params == "file":
            file.write_text(json.dumps(values), encoding="utf-8")
            return Launch(bot.command, bot.folder, marked | {"TUNE_PARAMS": str(file)})
        return Launch(bot.command, bot.folder, variables)
