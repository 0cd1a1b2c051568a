"""A tune.toml as a target, or whatever stands for one."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from params.errors import InputError
from params.files import blaming
from params.schema import Values
from sim.contract import FORFEIT, Opponent, Outcomes, Plan, Player, Seeds, Target
from sim.outside.building import build_if_changed
from sim.outside.config import OpponentSection
from sim.outside.process import check_executable
from sim.outside.referee import ProgramReferee, Referee, Setup
from sim.outside.snapshot import fingerprint

DEFAULT_SECONDS = 600

RefereeKinds = Mapping[str, Callable[[Setup], Referee]]


class OutsideTarget(Target):
    preparation = "Compiling the referee (once per installation)"

    def __init__(self, setup: Setup, reference: str, kinds: RefereeKinds) -> None:
        self.setup, self.reference, self.schema = setup, reference, setup.schema
        config, match = setup.config, setup.config.match
        self.name, self._built = config.name or setup.folder.name, False
        self.seats, self.minimise, self.symmetric = match.players, match.minimize, match.symmetric
        self.may_mark_failures = match.failure is not False and (match.minimize or match.inputs is not None)
        with blaming(setup.label):
            asked = [key for key in kinds if getattr(match, key) is not None]
            if len(asked) != 1:
                raise InputError(f"[match] needs exactly one of {', '.join(kinds)}.")
            if match.build is not None:
                setup.declare("match.build", match.build)
            if config.bot.build is not None and not setup.source:
                setup.declare("bot.build", config.bot.build)
            self._referee = referee = kinds[asked[0]](setup)
            self.seats_programs = referee.seats_programs
            self.may_ignore_knobs = isinstance(referee, ProgramReferee) and not setup.source
            self.relative = referee.relative if match.relative is None else match.relative
            self._read_efforts()
            self._read_opponents()
        self._ask_referee()

    def _ask_referee(self) -> None:
        """It knows more once it has been checked."""
        referee, said = self._referee, self.setup.config.bot.deterministic
        self.schema, self.deterministic = self.setup.schema, referee.deterministic if said is None else said
        self.start_names, self.starts = referee.start_names, len(referee.start_names) or self.setup.config.match.starts

    def _read_efforts(self) -> None:
        efforts = self.setup.config.effort
        self._effort_values = {effort.name: effort.set for effort in efforts} or {"default": {}}
        if len(self._effort_values) < len(efforts):
            raise InputError("effort.name: two efforts have one name. Rename one.")
        self.efforts = tuple(self._effort_values)
        # Each effort gets twice the time of the one before it.
        ladder = tuple((name, 2**step / (2 ** len(self.efforts) - 1)) for step, name in enumerate(self.efforts))
        self.plan = Plan(DEFAULT_SECONDS, ladder, self.efforts[-1])

    def _read_opponents(self) -> None:
        sections = self.setup.config.opponent
        if self.seats == 1 and sections:
            raise InputError("[[opponent]]: a game for one player has no opponents. Remove them.")
        opponents = [self._opponent(f"opponent[{number}]", each) for number, each in enumerate(sections, 1)]
        if self.seats > 1 and all(opponent.held_out for opponent in opponents):
            opponents.insert(0, Opponent("start"))
        self.opponents = tuple(opponents)

    def _opponent(self, key: str, section: OpponentSection) -> Opponent:
        if section.command is not None and (section.set is not None or not self.seats_programs):
            raise InputError(f"{key}: a command cannot go with set, or with a game that seats no programs. Remove one.")
        if section.command is not None:
            command = self.setup.declare(f"{key}.command", section.command)
            player = Player(dict(section.options), command, str(self.setup.folder))
        else:
            with blaming(f"{key}.set"):
                player = Player(self.schema.completed(section.set or {}))
        name = section.name or section.command or (key if section.set else "start")
        return Opponent(name, player if section.command or section.set else None, section.weight, section.held_out)

    def build(self) -> None:
        """Run the build, check that everything the games need is there, and fix what those files are."""
        setup = self.setup
        if self._built:
            return
        if setup.source:
            setup.commands["bot.command"] = setup.source.build(setup.snapshot)
        for key, command in setup.commands.items():
            with blaming(f"{setup.label}: {key}"):
                if key != "match.python":
                    check_executable(command[0], setup.folder)
                if key.endswith(".build"):
                    build_if_changed(command, setup.folder)
                else:
                    setup.snapshot.pin(command, setup.folder)
        with blaming(setup.label):
            self._referee.check()
            self._ask_referee()
            self._read_opponents()
        failure = setup.config.match.failure
        self.fingerprint = {
            "programs": self._version(),
            "imports": setup.snapshot.imports_version(),
            "failure": "" if failure is None else json.dumps(failure),
        }
        self._built = True
        self.notes += tuple(setup.notes)

    def _version(self) -> str:
        setup = self.setup
        match = setup.config.match.model_dump(
            exclude={"timeout", "referee", "python", "pgn", "failure"}, exclude_defaults=True
        )
        commands = {key: command for key, command in setup.commands.items() if not key.startswith("opponent")}
        if setup.source:
            commands["bot.command"] = (setup.source.version,)
        words = [word for command in commands.values() for word in command]
        return fingerprint(
            [*words, json.dumps([match, setup.config.bot.params, self._effort_values]), *setup.identity], setup.folder
        )

    def pin(self, player: Player) -> None:
        self.setup.snapshot.pin(player.command, Path(player.folder or "."))
        if player.command and player not in [opponent.player for opponent in self.opponents]:
            self._referee.check_player(player)

    def files(self) -> list[str]:
        return sorted({*map(str, self.setup.snapshot.paths), *map(os.path.abspath, self.sources)})

    def prepare(self) -> None:
        self._referee.prepare()

    def close(self) -> None:
        self._referee.close()

    def effort_values(self, effort: str) -> Values:
        return self._effort_values[effort]

    def cost_ratio(self, effort: str, other: str) -> float:
        return 2.0 ** (self.efforts.index(effort) - self.efforts.index(other))

    def play(self, players: Sequence[Player], effort: str, seeds: Seeds) -> Outcomes:
        fixed = self._effort_values[effort]
        seated = [
            replace(player, values=player.values | fixed) if fixed and not player.command else player
            for player in players
        ]
        outcomes = self.setup.snapshot.unmixed(lambda: self._referee.play(seated, effort, seeds))
        if not self.minimise:
            return outcomes
        return replace(outcomes, scores=np.where(outcomes.scores == FORFEIT, FORFEIT, -outcomes.scores))
