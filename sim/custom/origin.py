"""What a user's target is made from, and the hashes that tell when any of that has changed."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from params.files import is_small_file
from params.marks.source import code_hash
from params.schema import Values
from sim.build import checks
from sim.build.marked import MarkedBot
from sim.build.snapshot import command_hash, installed_hash, sources_named
from sim.config import Config, MatchSection
from sim.contract import Identity
from sim.custom.efforts import CustomEfforts
from sim.referees.base import Referee

# Keys of [match] that change no game, or that count by the files that they name.
NOT_IN_FINGERPRINT = {"timeout", "referee", "python", "codingame", "pgn", "failure"}


@dataclass(frozen=True)
class Origin:
    """What a user's target is made from."""

    config: Config
    folder: Path  # where its programs run
    label: str  # what messages call it
    reference: str
    options: tuple[str, ...] = ()
    commands: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by key, but for a marked bot's
    marked: MarkedBot | None = None
    function: Callable[..., object] | None = None
    file: Path | None = None  # its tune.toml


class CustomIdentity(Identity):
    def __init__(self, origin: Origin, efforts: CustomEfforts, referee: Referee[MatchSection]) -> None:
        self._origin = origin
        self._efforts = efforts
        self._referee = referee
        self._source = referee.setup.source
        self._snapshot = referee.setup.snapshot
        self.sources = tuple(map(str, origin.marked.sources)) if origin.marked else ()
        self._programs = self._programs_hash()
        self._installed = {
            f"installed {key}": found
            for key, command in origin.commands.items()
            if not key.endswith(".build") and (found := installed_hash(command, origin.folder))
        }

    def _programs_hash(self) -> str:
        config = self._origin.config
        keys = config.match.model_dump(exclude=NOT_IN_FINGERPRINT, exclude_defaults=True)
        commands = [command for key, command in self._origin.commands.items() if not key.startswith("opponent")]
        words = [word for command in commands for word in command]
        efforts = self._efforts.written
        speeds = [[name, effort.speed] for name, effort in efforts.items() if effort.speed != 1]
        settings = json.dumps([keys, config.bot.params, {name: efforts[name].values for name in efforts}, *speeds])
        identity = self._referee.identity
        elsewhere = [
            command_hash(command, self._origin.folder / folder)
            for key, command in self._origin.commands.items()
            if (folder := config.match.folder_of(key)) != "."
        ]
        return command_hash([*words, *identity, settings, *elsewhere], self._origin.folder)

    def fingerprint(self, values: Values) -> dict[str, str]:
        failure = self._origin.config.match.failure
        values = values | self._efforts.values_of(self._efforts.names[0])
        return {
            "programs": self._programs,
            "imports": self._snapshot.imports_version(),
            **self._installed,
            "failure": "" if failure is None else json.dumps(failure),
            **(checks.fingerprint(self._source, values) if self._source else {}),
            **self._referee.fingerprint(values),
        }

    def referee_hash(self) -> str:
        config, folder = self._origin.config, self._origin.folder
        keys = config.match.model_dump(exclude=NOT_IN_FINGERPRINT - {"failure"}, exclude_defaults=True)
        commands = [
            command_hash(command, folder / config.match.folder_of(key))
            for key, command in self._origin.commands.items()
            if not key.startswith(("bot.", "opponent"))
        ]
        efforts = [[effort.values, effort.speed] for effort in self._efforts.written.values()]
        # A game that seats no programs has the bot's code inside it.
        own = (
            []
            if self._referee.seats_programs
            else [self.bot_hash(), self._referee.fingerprint(self._referee.schema.defaults()).get("function")]
        )
        return command_hash([*commands, *self._referee.identity, json.dumps([keys, efforts, own])], folder)

    def bot_hash(self) -> str:
        words = [word for key, command in self._origin.commands.items() if key.startswith("bot.") for word in command]
        code = [*sorted(self.code_hashes().values()), self._snapshot.imports_version(), *self._installed.values()]
        return command_hash([*words, *code], self._origin.folder)

    def files(self) -> list[str]:
        return sorted({*map(str, self._snapshot.paths), *self.sources})

    def code_hashes(self) -> dict[str, str]:
        if self._source:
            marked, recipe = self._source.marked, self._source.recipe
            paths = {*marked.reached, *(each for found in recipe.dependants.values() for each in found)}
            files = {path: recipe.project.path(path) for path in paths}
        else:
            commands = (command for key, command in self._origin.commands.items() if key.startswith("bot."))
            files = {path: path for command in commands for path in sources_named(command, self._origin.folder)}
        knobs = self._referee.schema.by_name
        return {str(path): code_hash(file, knobs) for path, file in sorted(files.items()) if is_small_file(file)}
