"""What a built-in game offers to programs: a table to play at, a bot, and its recorded games."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

from sim.contract import Frame

FIRST_TURN_SECONDS = 1.0
TURN_SECONDS = 0.1

ReadLine = Callable[[], str]
GameRecord = dict[str, Any]


class Table(ABC):
    """One game in progress, in the contest's text protocol."""

    over: bool
    faults: list[str | None]  # by seat: why it was disqualified
    record: GameRecord  # in the form that `tune replay` reads

    @abstractmethod
    def prompts(self) -> list[str | None]:
        """Each seat's input for this turn; None for a seat that is not asked."""

    @abstractmethod
    def play(self, answers: Sequence[str | None]) -> None:
        """None is a time-out, from a seat that was asked."""

    @abstractmethod
    def scores(self) -> list[int]:
        """Higher wins; negative for a bot that failed."""


class Bot(Protocol):
    def answer(self, read_line: ReadLine, started: float | None) -> str:
        """Read one turn and answer it. With `started`, a `time.monotonic()`, the answer is due by the clock."""


def differences(expected: GameRecord, actual: GameRecord, place: str) -> Iterator[str]:
    for key, value in expected.items():
        if actual[key] != value:
            yield f"{place}: {key} is {value} in the file, but {actual[key]} by the rules"


def side_by_side(caption: str, *columns: Sequence[str]) -> Frame:
    return Frame(caption, ["      ".join(parts) for parts in zip(*columns, strict=True)])
