"""What a built-in game offers to programs: a table to play at, a bot, and its recorded games."""

import gzip
import io
import json
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar, Protocol

import numpy as np

from params.errors import InputError
from params.files import decoded, read_bytes
from sim.contest.records import (
    ANSWERED,
    ASK,
    LONGEST_ANSWER,
    NOT_ASKED,
    OVER,
    PLAY_ON,
    PLAY_TURN,
    SEAT,
    SILENT,
    START,
    WRITE_PROMPTS,
)
from sim.contract import Frame
from sim.machine.native import native
from sim.machine.records import Array

FIRST_TURN_SECONDS = 1.0
TURN_SECONDS = 0.1

ReadLine = Callable[[], str]
GameRecord = dict[str, Any]
MAX_BYTES = 100_000_000  # after unpacking


class Table(ABC):
    """One game in progress. Its rules and its text protocol are compiled, in the module `referee`."""

    referee: ClassVar[str]
    layout: ClassVar[np.dtype[np.void]]  # of the game's state
    expected: ClassVar[str]  # completes "answered 'this', ..."

    def __init__(self, seed: int, is_recorded: bool = True) -> None:
        self.state, self.seats = self.new_state(seed), np.zeros(2, SEAT)
        self._referee = native(self.referee, "referee", quiet=True)
        self._arguments = seed, self.state.ctypes.data, self.seats.ctypes.data
        self._is_recorded = is_recorded
        self.over = False
        self._order(START)
        self.record = self.new_record(seed) if is_recorded else {}  # in the form that `tune replay` reads

    def new_state(self, seed: int) -> Array:
        return np.zeros(1, self.layout)

    @abstractmethod
    def new_record(self, seed: int) -> GameRecord: ...

    @abstractmethod
    def play(self, answers: Sequence[str | None]) -> None:
        """Advances, and records the turn."""

    @abstractmethod
    def scores(self) -> list[int]:
        """Higher wins; negative for a bot that failed."""

    def _order(self, order: int) -> int:
        answer = self._referee(order, *self._arguments)
        self.over = answer == OVER
        return answer

    def write_prompts(self) -> None:
        """Again, for a state that was changed from outside."""
        self._order(WRITE_PROMPTS)

    def prompt(self, number: int) -> str:
        seat = self.seats[number]
        return seat["prompt"][: seat["prompt_length"]].tobytes().decode()

    def prompts(self) -> list[str | None]:
        """Each seat's input for this turn; None for a seat that is not asked."""
        return [self.prompt(number) or None for number in range(len(self.seats))]

    def hear(self, number: int, answer: str | None) -> None:
        """None is a time-out, from a seat that was asked."""
        seat = self.seats[number]
        if seat["state"] != NOT_ASKED:
            data = (answer or "").encode(errors="replace")[:LONGEST_ANSWER]
            seat["answer"][: len(data)] = np.frombuffer(data, np.uint8)
            seat["state"], seat["answer_length"] = SILENT if answer is None else ANSWERED, len(data)

    def _answer(self, number: int) -> str | None:
        seat = self.seats[number]
        if seat["state"] != ANSWERED:
            return None
        return seat["answer"][: seat["answer_length"]].tobytes().decode(errors="replace")

    def advance(self, answers: Sequence[str | None]) -> None:
        for number, answer in enumerate(answers):
            self.hear(number, answer)
        self._order(PLAY_TURN)

    def seats_to_see_to(self) -> Iterator[int]:
        """Plays the game to its end. It waits at each seat that the referee cannot ask itself, until that is heard."""
        while not self.over:
            number = self._order(ASK if self._is_recorded else PLAY_ON)
            if number >= 0:
                yield number
            elif not self.over:
                self.play(list(map(self._answer, range(len(self.seats)))))

    def results(self) -> list[int]:
        return self.seats["result"].tolist()

    @property
    def faults(self) -> list[str | None]:
        """By seat: why it was disqualified."""

        def fault(answer: str | None) -> str:
            return "gave no answer" if answer is None else f"answered {answer[:60]!r}, {self.expected}"

        disqualified = self.seats["is_disqualified"].tolist()
        return [fault(self._answer(number)) if is_out else None for number, is_out in enumerate(disqualified)]


class Bot(Protocol):
    def answer(self, read_line: ReadLine, started: float | None) -> str:
        """Read one turn and answer it. With `started`, a `time.monotonic()`, the answer is due by the clock."""


def differences(expected: GameRecord, actual: GameRecord, place: str) -> Iterator[str]:
    for key, value in expected.items():
        if actual[key] != value:
            yield f"{place}: {key} is {value} in the file, but {actual[key]} by the rules"


def side_by_side(caption: str, *columns: Sequence[str]) -> Frame:
    return Frame(caption, ["      ".join(parts) for parts in zip(*columns, strict=True)])


def _unpacked(path: Path) -> bytes:
    data = read_bytes(path, MAX_BYTES)
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path} is a damaged gzip file ({error}). Copy it again.") from None
    if len(data) > MAX_BYTES:
        raise InputError(f"{path} unpacks to more than the limit of {MAX_BYTES // 1_000_000} MB. Split it.")
    return data


@contextmanager
def expecting_a_game(path: Path, line: int) -> Iterator[None]:
    try:
        yield
    except (KeyError, IndexError, TypeError, ValueError, OverflowError, AttributeError, RecursionError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else str(error)[:120]
        raise InputError(
            f"{path}, line {line}: not a record of this game ({cause}). Each line must be one game, in JSON."
        ) from None


def read_records(path: Path) -> Iterator[tuple[int, GameRecord]]:
    """Each record with its line number."""
    lines = decoded(_unpacked(path), path).split("\n")
    if not any(map(str.strip, lines)):
        raise InputError(f"{path} is empty. Is it the right file?")
    for number, line in enumerate(lines, 1):
        if line.strip():
            with expecting_a_game(path, number):
                record = json.loads(line.strip())
            yield number, record
