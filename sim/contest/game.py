"""What a built-in game is. Methods import their kernels when called, because numba takes most of a second to load."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping

from sim.contest.table import Bot, GameRecord, Table
from sim.contract import Description, Frame, Player


class Game(ABC):
    name: str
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

    @abstractmethod
    def speeds(self) -> dict[str, float]:
        """The rates that `tune bench` prints."""
