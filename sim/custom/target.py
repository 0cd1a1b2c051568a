"""A user's target, open: built, checked, and ready to play."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from params.errors import InputError, blaming
from params.files import from_here, is_small_file
from params.marks.source import code_hash, likely_clocks
from params.schema import Knob, Schema, Values
from sim.build import checks
from sim.build.bot import SourceBot
from sim.build.marked import MarkedBot
from sim.build.running import build_in_place
from sim.build.snapshot import Snapshot, command_hash, installed_hash, sources_named
from sim.build.versions import Present, Versions
from sim.build.workshop import seconds_waited
from sim.config import Config, MatchSection
from sim.contract import FORFEIT, Fault, Floats, Frame, Opponent, Outcomes, Plan, Player, Seeds, Target
from sim.custom.efforts import Efforts
from sim.process import clock
from sim.process.commands import check_executable
from sim.process.load import CAN_TELL_WAITING
from sim.referees.base import Referee, Setup

DEFAULT_SECONDS = 600
SHORTCUT_SEEDS = 2**31 - 2**25 + 7919 * np.arange(4)  # no search or verdict has such seeds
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


def _source_bot(origin: Origin) -> SourceBot | None:
    if not origin.marked:
        return None
    return SourceBot.of(origin.marked, origin.config.bot, origin.folder, getattr(origin.config.match, "inputs", None))


class CustomTarget(Target):
    preparation = "Loading the referee"

    def __init__(
        self, name: str, schema: Schema, notes: tuple[str, ...], origin: Origin, kind: type[Referee[MatchSection]]
    ) -> None:
        config, match = origin.config, origin.config.match
        self._origin, self._snapshot = origin, Snapshot()
        has_clock = bool(origin.marked and origin.marked.clocks)
        self._efforts = Efforts(config.effort, has_clock)
        self.has_written_efforts = bool(config.effort)
        self.top_speed = origin.marked.top_speed if origin.marked else 1.0
        with ExitStack() as if_it_fails:
            self._build_in_place()
            self._source = _source_bot(origin)
            if self._source:
                if_it_fails.callback(self._source.close)
            self._versions = Versions(self._present())
            setup = Setup(
                config,
                match,
                schema,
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
        self.name = name
        self.reference = origin.reference
        self.options = origin.options
        self.notes = (*notes, *referee.notes)
        self.sources = tuple(map(str, origin.marked.sources)) if origin.marked else ()
        self.seats = match.players
        self.minimise = match.minimize
        self.symmetric = match.symmetric
        self.seats_programs = referee.seats_programs
        self.may_mark_failures = match.failure is not False and (match.minimize or referee.relative)
        self.relative = referee.relative if match.relative is None else match.relative
        said = config.bot.deterministic
        self.deterministic = not has_clock and (referee.deterministic if said is None else said)
        self.bears_load = referee.bears_load and CAN_TELL_WAITING
        self.cores_per_game = referee.cores_per_game
        self.may_ignore_knobs = not match.sets_engine_options and (self.deterministic or not referee.seats_programs)
        self.start_names = referee.start_names
        self.starts = len(referee.start_names) or match.starts
        self.efforts = tuple(self._efforts.written)
        self.plan = Plan(DEFAULT_SECONDS, self.efforts, self.at_speed(self.efforts[-1], 1))
        self._has_tried_shortcut = False
        self._programs = self._programs_hash()
        self._installed = {
            f"installed {key}": found
            for key, command in origin.commands.items()
            if not key.endswith(".build") and (found := installed_hash(command, origin.folder))
        }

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
        values = values | self.effort_values(self.efforts[0])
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
            if self.seats_programs
            else [self.bot_hash(), self._referee.fingerprint(self.schema.defaults()).get("function")]
        )
        return command_hash([*commands, *self._referee.identity, json.dumps([keys, efforts, own])], folder)

    def bot_hash(self) -> str:
        words = [word for key, command in self._origin.commands.items() if key.startswith("bot.") for word in command]
        code = [*sorted(self.code_hashes().values()), self._snapshot.imports_version(), *self._installed.values()]
        return command_hash([*words, *code], self._origin.folder)

    def check_knobs(self, knobs: Sequence[Knob], start: Values, changed: Collection[str], thorough: bool) -> None:
        if self._source:
            checks.check_marks(self._source, knobs, start, changed, thorough)

    def build_together(self, players: Sequence[Player], effort: str) -> None:
        if self._source:
            self._source.build_together([player for player in self._at_effort(players, effort) if player.is_a_set])

    def prepare_search(self, knobs: Sequence[Knob], start: Values, effort: str) -> None:
        """A short cut must play as the plain build does, as far as the games repeat."""
        if not self._source or not self._source.has_shortcut or self._has_tried_shortcut:
            return
        self._has_tried_shortcut = True
        nudged = self.schema.nudged(start, knobs)

        def scores(searching: bool, seeds: Seeds = SHORTCUT_SEEDS) -> Floats:
            players = [Player(values, searching=searching) for values in [nudged, *[start] * (self.seats - 1)]]
            return self.play(players, effort, seeds).scores

        self.prepare()
        if not self.deterministic:
            scores(False, SHORTCUT_SEEDS[:1])  # this one pays for the builds
            began = clock.now()
            scores(False, SHORTCUT_SEEDS[:1])
            if clock.now() - began > self._source.build_seconds():
                return
        (searcher,) = self._at_effort([Player(start)], effort)
        if not self._source.take_shortcut([knob.name for knob in knobs], searcher):
            return
        plain, quick = scores(False), scores(True)
        if np.array_equal(plain, quick, equal_nan=True):
            return
        fails_more = np.isfinite(quick).sum() < np.isfinite(plain).sum()
        if fails_more or self.deterministic or np.array_equal(scores(False), plain, equal_nan=True):
            self._source.drop_shortcut()

    def build_seconds(self) -> float:
        return self._source.build_seconds() if self._source else 0.0

    def free_knobs(self) -> frozenset[str]:
        return self._source.free_knobs if self._source else frozenset()

    def _at_effort(self, players: Sequence[Player], effort: str) -> list[Player]:
        own = self._efforts[effort]
        if not own.values and own.speed == 1:
            return list(players)
        return [
            each if each.command else replace(each, values=each.values | own.values, speed=own.speed)
            for each in players
        ]

    def foresee(self, players: Sequence[Player], effort: str) -> None:
        if self._source:
            self._source.foresee([player.in_game(0) for player in self._at_effort(players, effort) if player.is_a_set])

    def pin(self, player: Player) -> None:
        self._snapshot.pin(player.command, Path(player.folder or "."))
        self._versions.pin(player)
        if not player.is_a_set and player not in [opponent.player for opponent in self.opponents]:
            self._referee.check_player(player)

    def built_version(self, name: str) -> Player:
        return self._versions.player(name) if self.seats_programs else super().built_version(name)

    def version_hash(self, player: Player) -> str:
        return self._versions[player].source_hash

    def ignored_by(self, player: Player, effort: str) -> list[str]:
        speed = ["the speed"] if self.speed_of(effort) != 1 else []
        if not player.version:
            return speed if player.command else []
        own, other = self._origin.marked, self._versions[player].bot.marked
        built_in = [
            name
            for name, value in self.effort_values(effort).items()
            if own and name in own.knobs and own.knobs[name]["default"] != value
        ]
        return [*([] if other.clocks else speed), *(name for name in built_in if name not in other.knobs)]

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
        knobs = self.schema.by_name
        return {str(path): code_hash(file, knobs) for path, file in sorted(files.items()) if is_small_file(file)}

    def drawn(self, seed: int, log: str) -> list[Frame]:
        return self._referee.drawn(seed, log)

    def prepare(self) -> None:
        self._referee.prepare()

    def close(self) -> None:
        self._referee.close()
        self._versions.close()
        if self._source:
            self._source.close()

    def effort_values(self, effort: str) -> Values:
        return self._efforts[effort].values

    def speed_of(self, effort: str) -> float:
        return self._efforts[effort].speed

    def at_speed(self, effort: str, speed: float | None) -> str:
        return self._efforts.at_speed(effort, self.speed_of(effort) if speed is None else speed)

    def checked_effort(self, effort: str) -> str:
        return self.at_speed(effort, None)

    def likely_clocks(self) -> list[str]:
        paths = self._origin.marked.reached if self._origin.marked else ()
        return [line for path in paths for line in likely_clocks(from_here(path))]

    def cost_ratio(self, effort: str, other: str) -> float:
        first = self._efforts[effort]
        second = self._efforts[other]
        return 2.0 ** (first.rank - second.rank) * second.speed / first.speed

    def play(self, players: Sequence[Player], effort: str, seeds: Seeds) -> Outcomes:
        seated = self._at_effort(players, effort)
        waited = seconds_waited()
        outcomes = self._snapshot.unmixed(lambda: self._referee.play(seated, self._efforts[effort].written, seeds))
        faults = list(map(self._explained_fault, outcomes.faults))
        outcomes = replace(outcomes, faults=faults, build_seconds=seconds_waited() - waited)
        if not self.minimise:
            return outcomes
        return replace(outcomes, scores=np.where(outcomes.scores == FORFEIT, FORFEIT, -outcomes.scores))
