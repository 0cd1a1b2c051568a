"""A user's target, open: built, checked, and ready to play."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

import numpy as np

from params.errors import InputError, blaming
from sim.build import checks
from sim.build.bot import SourceBot
from sim.build.running import build_in_place
from sim.build.snapshot import Snapshot
from sim.build.versions import OtherPrograms, Present, Versions
from sim.build.workshop import seconds_waited
from sim.config import MatchSection
from sim.contract import FORFEIT, Builds, Description, Fault, Frame, Opponent, Outcomes, Plan, Player, Seeds, Target
from sim.custom.builds import SourceBuilds
from sim.custom.efforts import CustomEfforts
from sim.custom.origin import CustomIdentity, Origin
from sim.process.commands import check_executable
from sim.process.load import CAN_TELL_WAITING
from sim.referees.base import Referee, Setup

DEFAULT_SECONDS = 600


def _source_bot(origin: Origin) -> SourceBot | None:
    if not origin.marked:
        return None
    return SourceBot.of(origin.marked, origin.config.bot, origin.folder, getattr(origin.config.match, "inputs", None))


class CustomTarget(Target):
    efforts: CustomEfforts
    preparation = "Loading the referee"

    def __init__(
        self, description: Description, efforts: CustomEfforts, origin: Origin, kind: type[Referee[MatchSection]]
    ) -> None:
        config, match = origin.config, origin.config.match
        self._origin = origin
        self._snapshot = Snapshot()
        self.efforts = efforts
        with ExitStack() as if_it_fails:
            self._build_in_place()
            self._source = _source_bot(origin)
            if self._source:
                if_it_fails.callback(self._source.close)
            self._versions = Versions(self._present())
            setup = Setup(
                config,
                match,
                description.schema,
                origin.folder,
                origin.commands,
                self._snapshot,
                self._source,
                self._versions,
                origin.function,
            )
            if self._source:
                checks.check_start(self._source, setup.plain_values())
            try:
                self._referee = referee = kind(setup)
            except InputError as error:
                raise InputError(self._explained(str(error))) from None
            if_it_fails.callback(referee.close)
            self.schema = referee.schema
            self.opponents = self._opponents()
            if_it_fails.pop_all()
        self.name = description.name
        self.reference = origin.reference
        self.options = origin.options
        self.notes = (*description.notes, *referee.notes)
        self.seats = match.players
        self.minimise = match.minimize
        self.symmetric = match.symmetric
        self.seats_programs = referee.seats_programs
        self.may_mark_failures = match.failure is not False and (match.minimize or referee.relative)
        self.relative = referee.relative if match.relative is None else match.relative
        said = config.bot.deterministic
        self.deterministic = not efforts.has_clock and (referee.deterministic if said is None else said)
        self.bears_load = referee.bears_load and CAN_TELL_WAITING
        self.cores_per_game = referee.cores_per_game
        self.may_ignore_knobs = not match.sets_engine_options and (self.deterministic or not referee.seats_programs)
        self.start_names = referee.start_names
        self.starts = len(referee.start_names) or match.starts
        self.plan = Plan(DEFAULT_SECONDS, efforts.names, efforts.top)
        self.builds = SourceBuilds(self, self._source, efforts) if self._source else Builds()
        self.identity = CustomIdentity(origin, efforts, referee)
        self.rivals = OtherPrograms(self._snapshot, self._versions, efforts, self._check_rival)

    def _explained(self, message: str) -> str:
        return self._source.explained(message) if self._source else message

    def _explained_fault(self, fault: Fault) -> Fault:
        if fault.seat is None:
            return fault
        stderr = self._explained(f"{fault.reason}\n{fault.stderr}").split("\n", fault.reason.count("\n") + 1)[-1]
        return replace(fault, stderr=stderr.strip())

    def _present(self) -> Present:
        origin, marked = self._origin, self._origin.marked
        needs_marks = bool(marked and (marked.clocks or any(each.set for each in origin.config.effort)))
        folder = marked.folder if marked else origin.folder
        return Present(folder, origin.folder, origin.config.bot, self._source, origin.file, needs_marks)

    def _build_in_place(self) -> None:
        """Run the builds, check that every other command is there, and fix what its files are."""
        for key, command in self._origin.commands.items():
            folder = self._origin.folder / self._origin.config.match.folder_of(key)
            with blaming(key):
                check_executable(command[0], folder)
                if key.endswith(".build"):
                    build_in_place(command, folder)
                else:
                    self._snapshot.pin(command, folder)

    def _opponents(self) -> tuple[Opponent, ...]:
        opponents = []
        for number, section in enumerate(self._origin.config.opponent, 1):
            key, player = f"opponent[{number}]", None
            if section.command is not None:
                player = Player(
                    dict(section.options), self._origin.commands[f"{key}.command"], str(self._origin.folder)
                )
            elif section.set:
                with blaming(f"{key}.set"):
                    player = Player(self.schema.completed(section.set))
            name = section.name or section.command or (key if section.set else "start")
            opponents.append(Opponent(name, player, section.weight, section.held_out))
        if self._origin.config.match.players > 1 and all(opponent.held_out for opponent in opponents):
            opponents.insert(0, Opponent("start"))
        return tuple(opponents)

    def _check_rival(self, player: Player) -> None:
        if player not in [opponent.player for opponent in self.opponents]:
            self._referee.check_player(player)

    def drawn(self, seed: int, log: str) -> list[Frame]:
        return self._referee.drawn(seed, log)

    def prepare(self, opponent: Player | None = None) -> None:
        self._referee.prepare()

    def close(self) -> None:
        self._referee.close()
        self._versions.close()
        if self._source:
            self._source.close()

    def play(self, players: Sequence[Player], effort: str, seeds: Seeds) -> Outcomes:
        seated = self.efforts.applied(players, effort)
        waited = seconds_waited()
        outcomes = self._snapshot.unmixed(lambda: self._referee.play(seated, self.efforts[effort].written, seeds))
        faults = list(map(self._explained_fault, outcomes.faults))
        outcomes = replace(outcomes, faults=faults, build_seconds=seconds_waited() - waited)
        if not self.minimise:
            return outcomes
        return replace(outcomes, scores=np.where(outcomes.scores == FORFEIT, FORFEIT, -outcomes.scores))
