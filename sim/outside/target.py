"""A tune.toml as a target."""

import json
import shlex
import subprocess
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from params.errors import InputError
from params.files import blaming
from sim.contract import FORFEIT, Opponent, Outcomes, Plan, Player, Seeds, Target
from sim.outside.config import OpponentSection, read_config
from sim.outside.fingerprint import fingerprint
from sim.outside.process import check_executable
from sim.outside.referee import Referee, Setup

DEFAULT_SECONDS = 600
BUILD_SECONDS = 1800


class OutsideTarget(Target):
    preparation = "Compiling the referee (once per installation)"

    def __init__(self, path: Path, kinds: Mapping[str, Callable[[Setup], Referee]]) -> None:
        self._path, self._config = path, read_config(path)
        self._folder, self.reference = path.resolve().parent, str(path.resolve())
        config, match = self._config, self._config.match
        self.name = config.name or self._folder.name
        self.seats, self.minimise, self.symmetric = match.players, match.minimize, match.symmetric
        with blaming(path):
            self.schema = config.knob_schema()
            asked = [key for key in kinds if getattr(match, key) is not None]
            if len(asked) != 1:
                raise InputError(f"[match] needs exactly one of {', '.join(kinds)}.")
            if match.minimize and self.seats > 1:
                raise InputError("match.minimize is for one player. With more, the higher score wins; remove it.")
            self._setup = Setup(config, self._folder, self.schema)
            if config.bot.build is not None:
                self._setup.declare("bot.build", config.bot.build)
            self._referee = kinds[asked[0]](self._setup)
            self.seats_programs = self._referee.seats_programs
            self._read_efforts()
            self._read_opponents()
        self.deterministic = (
            self._referee.deterministic if config.bot.deterministic is None else config.bot.deterministic
        )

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
            player = Player(command=self._setup.declare(f"{key}.command", section.command), folder=str(self._folder))
        else:
            with blaming(f"{key}.set"):
                player = Player(self.schema.completed(section.set or {}))
        name = section.name or section.command or (key if section.set else "start")
        return Opponent(name, player if section.command or section.set else None, section.weight, section.held_out)

    def build(self) -> None:
        """Run the build command, then check that everything the games need is there."""
        for key, command in self._setup.commands.items():
            with blaming(f"{self._path}: {key}"):
                if key != "match.python":
                    check_executable(command[0], self._folder)
                if key == "bot.build":
                    self._run_build(command)
        with blaming(self._path):
            self._referee.check()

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
        words = [
            word for key, command in self._setup.commands.items() if not key.startswith("opponent") for word in command
        ]
        return fingerprint([*words, json.dumps([match, self._config.bot.params, self._effort_values])], self._folder)

    def prepare(self) -> None:
        self._referee.prepare()

    def close(self) -> None:
        self._referee.close()

    def play(self, players: Sequence[Player], effort: str, seeds: Seeds) -> Outcomes:
        seated = [replace(player, values=player.values | self._effort_values[effort]) for player in players]
        outcomes = self._referee.play(seated, seeds)
        if not self.minimise:
            return outcomes
        return replace(outcomes, scores=np.where(outcomes.scores == FORFEIT, FORFEIT, -outcomes.scores))
