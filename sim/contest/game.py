"""What a built-in game and its targets are. Kernels are imported when called: numba takes most of a second to load."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

import params
from params.files import read_values
from params.schema import Values
from sim.build.snapshot import Snapshot
from sim.build.versions import OtherPrograms, Versions
from sim.cache import game_hash
from sim.contest.seats import OwnSeat, refereed_game
from sim.contest.table import Bot, GameRecord, Table
from sim.contract import Description, Floats, Frame, GameResult, Identity, Outcomes, Player, Seeds, Target
from sim.process.launch import Launch, Log, answers_in

TUNED_SETS = Path(params.__file__).parent / "tuned"
# A pool opponent that is late because the tuner has the machine busy has not been outplayed.
OUTSIDE_TIME_SCALE = 5.0
# The code that each target's `version` stands for. With any other, studies of this code do not resume.
RELEASED_CODE = {"puzzle": "220cd5bf8925ffe9", "forest": "4de01c41e4a68255"}

Memory = TypeVar("Memory")


class Game(ABC):
    name: str
    legend: str  # of its frames
    targets: Mapping[str, Callable[[str, "Game"], Description]]  # by name. `tune bot` plays the first that fits.

    @abstractmethod
    def table(self, seed: int, is_recorded: bool = True) -> Table:
        """A new game, in the contest's text protocol."""

    @abstractmethod
    def bot(self, player: Player, effort: str) -> Bot:
        """One of the game's searches as a contest program."""

    @abstractmethod
    def differences(self, record: GameRecord) -> Iterator[str]:
        """Where a recorded game departs from the engine."""

    @abstractmethod
    def frames(self, record: GameRecord) -> list[Frame]: ...

    def drawn(self, seed: int, log: str) -> list[Frame]:
        """The game in which the two seats answered as in that log."""
        table = self.table(seed)
        answers = [iter(answers_in(log, seat)) for seat in range(2)]
        while not table.over:
            table.play(
                [next(own, None) if asked else None for own, asked in zip(answers, table.prompts(), strict=True)]
            )
        *frames, last = self.frames(table.record)
        faults = [f"Player {seat} {fault}." for seat, fault in enumerate(table.faults, 1) if fault]
        ending = Frame(f"{last.caption}. {' '.join(faults) or self.ending(table.results())}", last.lines)
        return [replace(frame, legend=self.legend) for frame in (*frames, ending)]

    @abstractmethod
    def ending(self, results: list[int]) -> str:
        """Why a game with no fault ended."""

    @abstractmethod
    def speeds(self) -> dict[str, float]:
        """The rates that `tune bench` prints."""


class BuiltInTarget(Target, Description):
    """It needs nothing built, so it is its own description."""

    bot = ""  # which of the game's searches plays, unless a player names another
    version = "1"  # raised when a release changes how it plays
    preparation = "Compiling (once per installation)"
    _per_thread = threading.local()

    def __init__(self, name: str, game: Game) -> None:
        self.name = self.reference = name
        self.game = game
        self._snapshot = Snapshot()
        self._versions = Versions(None)
        self.rivals = OtherPrograms(self._snapshot, self._versions, self.efforts)
        code = game_hash(game.name)
        self.identity = Identity(self.version if code == RELEASED_CODE[game.name] else f"{self.version}+{code}")

    def open(self) -> Target:
        return self

    def close(self) -> None:
        self._versions.close()

    @abstractmethod
    def play_own(self, players: Sequence[Player], effort: str, seeds: Seeds, scores: Floats) -> None:
        """Fill `scores` from games between the built-in bots."""

    def memory(self, allocate: Callable[[], Memory]) -> Memory:
        kept = self._per_thread.__dict__
        if self.game.name not in kept:
            kept[self.game.name] = allocate()
        return kept[self.game.name]

    def seated(self, player: Player) -> Player:
        return player if player.bot else replace(player, bot=self.bot)

    def _entrant(self, player: Player, seat: int, effort: str, cleanup: ExitStack) -> Launch | OwnSeat:
        log = Log.of_seat(player.log, seat)
        if player.version:
            return replace(cleanup.enter_context(self._versions.launch(player, seat)), log=log)
        if player.command:
            return self._snapshot.launch(Launch(player.command, player.folder, log=log))
        return OwnSeat(self.game.bot(self.seated(player), effort), log)

    def _with_programs(self, effort: str, players: Sequence[Player], seed: int) -> GameResult:
        with ExitStack() as cleanup:
            entrants = [self._entrant(player, seat, effort, cleanup) for seat, player in enumerate(players)]
            return refereed_game(self.game.table(seed, is_recorded=False), entrants, OUTSIDE_TIME_SCALE)

    def play(self, players: Sequence[Player], effort: str, seeds: Seeds) -> Outcomes:
        if self.seats_programs and any(player.log or not player.is_a_set for player in players):
            return self._snapshot.unmixed(
                lambda: Outcomes.one_by_one(players, seeds, partial(self._with_programs, effort))
            )
        scores = np.zeros((len(seeds), self.seats))
        self.play_own(list(map(self.seated, players)), effort, seeds, scores)
        return Outcomes(scores)

    def shipped(self, name: str) -> Values | None:
        path = TUNED_SETS / f"{self.name}.json"
        return read_values(path, self.schema) if name == "tuned" and path.exists() else super().shipped(name)

    def drawn(self, seed: int, log: str) -> list[Frame]:
        return self.game.drawn(seed, log)
