"""How to start a program, and where to write down what it says."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from params.errors import printable

TAIL = 2_000  # characters of stderr that are shown
KEPT = 1 << 16  # bytes of it that are searched for the cause of a crash
CAUSE = re.compile(r"\w*(Error|Exception)\b|^panic:|^fatal error|panicked at|^terminate called|Assertion")
STACK_FRAME = re.compile(r"\s+(at|File) ")
PROMPT_SECONDS = 0.005  # an answer that comes within this needs no look at the machine's load
FLOOD = 4_096  # bytes of stderr in one read. A program that writes so fast must not wait for its pipe.
LARGEST_LOG = 100_000_000  # bytes
SENT, ANSWERED, STDERR, REMARK = "<", ">", "!", "-"


@dataclass(frozen=True)
class Log:
    """One party's lines in the log of a game. Several processes may add to the file."""

    path: str
    who: str

    @staticmethod
    def of_seat(path: str | None, seat: int) -> "Log | None":
        return Log(path, f"player {seat + 1}") if path else None

    def write(self, sign: str, text: str, seconds: float | None = None) -> None:
        time = "" if seconds is None else f" [{1000 * seconds:.1f} ms]"
        lines = "".join(f"{self.who} {sign} {printable(line)}{time}\n" for line in text.splitlines() or [""])
        with open(self.path, "ab", buffering=0) as file:
            if os.fstat(file.fileno()).st_size < LARGEST_LOG:
                file.write(lines.encode(errors="replace"))


def answers_in(log: str, seat: int) -> list[str]:
    return re.findall(rf"(?m)^player {seat + 1} {ANSWERED} (.*) \[[\d.]+ ms\]$", log)


@dataclass(frozen=True)
class Launch:
    command: Sequence[str]
    folder: str | None = None
    environment: Mapping[str, str] = field(default_factory=dict)
    log: Log | None = None


def with_cause(stderr: str, shown: int) -> str:
    """Its last characters. Before them comes the line that says why it crashed, if a long stack has pushed that out."""
    earlier, end = stderr[:-shown], stderr[-shown:]

    def causes(text: str) -> list[str]:
        return [line for line in text.splitlines() if CAUSE.search(line) and not STACK_FRAME.match(line)]

    if not earlier or causes(end) or not (found := causes(stderr)):
        return end.strip()
    return f"{found[-1][:300]}\n...\n{end.strip()}"


class Descriptors(NamedTuple):
    """Of a program's pipes, at this end."""

    input: int
    output: int
    errors: int


class Tail:
    """The end of a program's stderr."""

    def __init__(self, log: Log | None) -> None:
        self._log = log
        self._kept = bytearray()
        self._unlogged = b""  # the start of a line

    def add(self, data: bytes) -> None:
        self._kept += data
        del self._kept[:-KEPT]
        if self._log:
            self._unlogged += data
            end = len(self._unlogged) if len(self._unlogged) > 1 << 16 else self._unlogged.rfind(b"\n") + 1
            self._log_up_to(end)

    def _log_up_to(self, end: int) -> None:
        lines, self._unlogged = self._unlogged[:end], self._unlogged[end:]
        if self._log and lines:
            self._log.write(STDERR, lines.decode(errors="replace"))

    def drain(self) -> None:
        """Take in what has been written meanwhile."""

    def text(self) -> str:
        self.drain()
        return with_cause(self._kept.decode(errors="replace"), TAIL)

    def finish(self) -> None:
        if self._log:
            self.drain()
            self._log_up_to(len(self._unlogged))
