"""What a built-in game is. Methods import their kernels when called, because numba takes most of a second to load."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from sim.contest.table import Bot, GameRecord, Table
from sim.contract import Description, Frame, Player
from sim.process.launch import answers_in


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
