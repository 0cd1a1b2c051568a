"""A tune.toml as a target."""

import json
import shlex
import subprocess
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from params.errors import InputError, shown, suggestion
from params.files import blaming
from params.formats import variable_name
from params.schema import Values, as_text
from sim.contract import FORFEIT, Opponent, Outcomes, Plan, Player, Seeds, Target
from sim.games import GAMES, game_module
from sim.outside import referees
from sim.outside.config import OpponentSection, read_config, seconds_in
from sim.outside.fingerprint import fingerprint
from sim.outside.function import Function, FunctionError
from sim.outside.process import Launch, check_executable, split_command
from sim.outside.table import refereed_games

DEFAULT_SECONDS = 600
BUILD_SECONDS = 1800


class OutsideTarget(Target):
    preparation = "Compiling the referee (once per installation)"

    def __init__(self, path: Path) -> None:
        self._path, self._config = path, read_config(path)
        self._folder, self.reference = path.resolve().parent, str(path.resolve())
        config, match = self._config, self._config.match
        self.name = config.name or self._folder.name
        self.seats, self.minimise = match.players, match.minimize
        self.deterministic = bool(match.python) if config.bot.deterministic is None else config.bot.deterministic
        self.seats_programs = not match.python
        self._commands: dict[str, tuple[str, ...]] = {}  # by key
        with blaming(path):
            self.schema = config.knob_schema()
            self._read_match()
            self._read_efforts()
            self._read_opponents()

    def _command(self, key: str, text: str) -> tuple[str, ...]:
        with blaming(key):
            self._commands[key] = split_command(text, self._folder, must_exist=False)
        return self._commands[key]

    def _read_match(self) -> None:
        match, bot = self._config.match, self._config.bot
        if sum(kind is not None for kind in (match.referee, match.game, match.python)) != 1:
            raise InputError("[match] needs exactly one of referee, game and python.")
        if match.minimize and self.seats > 1:
            raise InputError("match.minimize is for one player. With more, the higher score wins; remove it.")
        with blaming("match.timeout"):
            self._timeout = seconds_in(match.timeout)
        self.symmetric = match.symmetric
        if bot.build is not None:
            self._command("bot.build", bot.build)
        if match.python is not None:
            file, _, name = match.python.strip().rpartition(":")
            if not (self._folder / file).is_file():
                raise InputError(f'match.python: there is no file {shown(file or name)}. Write it like "game.py:play".')
            self._commands["match.python"] = (file, name)
            self._function = Function(self._folder / file, name, self._folder, self._timeout)
            return
        if bot.command is None:
            raise InputError('bot.command is missing. Add a [bot] section with, say, command = "./bot".')
        self._command("bot.command", bot.command)
        if match.referee is not None:
            self._read_referee(self._command("match.referee", match.referee))
        elif match.game not in GAMES:
            raise InputError(f"match.game cannot be {shown(match.game)}. {suggestion(match.game or '', GAMES)}")
        elif self.seats != 2:
            raise InputError(f"match.players: {match.game} is a game for two. Set it to 2.")

    def _read_referee(self, template: Sequence[str]) -> None:
        named = referees.seats_named(template, self.seats)
        self._relays = self._config.match.protocol == "relay" or (not named and not self._config.match.protocol)
        if named != (set() if self._relays else set(range(1, self.seats + 1))):
            wanted = (
                "no seat, as it is a relay" if self._relays else f"each of {{p1}} to {{p{self.seats}}}, or {{PLAYERS}}"
            )
            raise InputError(f"match.referee must name {wanted}. Correct it, or match.players.")

    def _read_efforts(self) -> None:
        efforts = self._config.effort
        self._effort_values = {effort.name: effort.set for effort in efforts} or {"default": {}}
        if len(self._effort_values) < len(efforts):
            raise InputError("effort.name: two efforts have one name. Rename one.")
        self.efforts = tuple(self._effort_values)
        # Each effort gets twice the time of the one before it.
        ladder = tuple((name, 2**step / (2 ** len(self.efforts) - 1)) for step, name in enumerate(self.efforts))
        self.plan = Plan(DEFAULT_SECONDS, ladder, self.efforts[-1])

    def _read_opponents(self) -> None:
        if self.seats == 1 and self._config.opponent:
            raise InputError("[[opponent]]: a game for one player has no opponents. Remove them.")
        opponents = [
            self._opponent(f"opponent[{number}]", each) for number, each in enumerate(self._config.opponent, 1)
        ]
        if self.seats > 1 and all(opponent.held_out for opponent in opponents):
            opponents.insert(0, Opponent("start"))
        self.opponents = tuple(opponents)

    def _opponent(self, key: str, section: OpponentSection) -> Opponent:
        if section.command is not None and (section.set is not None or not self.seats_programs):
            raise InputError(f"{key}: a command cannot go with set, or with a Python game. Remove one.")
        if section.command is not None:
            player = Player(command=self._command(f"{key}.command", section.command), folder=str(self._folder))
        else:
            with blaming(f"{key}.set"):
                player = Player(self.schema.completed(section.set or {}))
        name = section.name or section.command or (key if section.set else "start")
        return Opponent(name, player if section.command or section.set else None, section.weight, section.held_out)

    def build(self) -> None:
        """Run the build command, then check that everything the games need is there."""
        for key, command in sorted(self._commands.items(), key=lambda entry: entry[0] != "bot.build"):
            with blaming(f"{self._path}: {key}"):
                if key == "match.python":
                    try:
                        self._function.load()
                    except FunctionError as error:
                        raise InputError(f"loading it {error.reason}. Correct that and try again.") from None
                    continue
                check_executable(command[0], self._folder)
                if key == "bot.build":
                    self._run_build(command)

    def _run_build(self, command: Sequence[str]) -> None:
        try:
            done = subprocess.run(
                command, cwd=self._folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                timeout=BUILD_SECONDS, check=False,
            )  # fmt: skip
        except (OSError, subprocess.TimeoutExpired) as error:
            raise InputError(f"{error}. Try it by hand: {shlex.join(command)}") from None
        if done.returncode:
            tail = "\n".join(done.stdout.decode(errors="replace").splitlines()[-20:])
            raise InputError(f"the build failed with status {done.returncode}. Fix it and try again.\n{tail[-3000:]}")

    @cached_property
    def version(self) -> str:  # type: ignore[override]
        match = self._config.match.model_dump(exclude={"timeout", "referee", "python"}, exclude_defaults=True)
        words = [word for key, command in self._commands.items() if not key.startswith("opponent") for word in command]
        return fingerprint([*words, json.dumps([match, self._config.bot.params, self._effort_values])], self._folder)

    def prepare(self) -> None:
        if self._config.match.game:
            game_module(self._config.match.game, "protocol").Table(0).play([None, None])

    def play(self, players: Sequence[Player], effort: str, seeds: Seeds) -> Outcomes:
        scores, faults = np.zeros((len(seeds), self.seats)), []
        for row, seed in enumerate(seeds.tolist()):
            scores[row], new_faults = self._game(players, self._effort_values[effort], seed)
            faults += [replace(fault, seed=seed) for fault in new_faults]
        return Outcomes(np.where(scores == FORFEIT, FORFEIT, -scores) if self.minimise else scores, faults)

    def _game(self, players: Sequence[Player], effort: Values, seed: int) -> referees.Game:
        match = self._config.match
        if match.python:
            return self._function.game(
                [player.values | effort for player in players], seed, self.schema.defaults() | effort
            )
        with referees.scratch_folder() as scratch:
            bots = [self._launch(player, effort, scratch / f"params{seat}.json") for seat, player in enumerate(players)]
            if match.game:
                outcomes = refereed_games(match.game, bots, np.array([seed]), match.time_scale, self._timeout)
                return outcomes.scores[0].tolist(), list(outcomes.faults)
            play = referees.relayed_game if self._relays else referees.scored_game
            return play(Launch(self._commands["match.referee"], str(self._folder)), bots, seed, self._timeout, scratch)

    def _launch(self, player: Player, effort: Values, file: Path) -> Launch:
        if player.command:
            return Launch(player.command, player.folder)
        command, folder, values = self._commands["bot.command"], str(self._folder), player.values | effort
        if self._config.bot.params == "args":
            return Launch([*command, *(f"--{name}={as_text(value)}" for name, value in values.items())], folder)
        if self._config.bot.params == "file":
            file.write_text(json.dumps(values), encoding="utf-8")
            return Launch(command, folder, {"TUNE_PARAMS": str(file)})
        return Launch(command, folder, {variable_name(name): as_text(value) for name, value in values.items()})
