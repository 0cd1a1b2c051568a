"""Programs that stay alive between games, one for each thread that is playing, and Python helpers of our own."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from multiprocessing import Pipe
from multiprocessing import connection as connections
from typing import Generic, Protocol, TypeVar

from sim.process import clock
from sim.process.launch import Launch
from sim.process.program import Program, ProgramError

Answer = TypeVar("Answer")


class Closable(Protocol):
    def close(self) -> None: ...


Member = TypeVar("Member", bound=Closable)


class Pool(Generic[Member]):
    def __init__(self, start: Callable[[], Member]) -> None:
        self._start = start
        self._idle: list[Member] = []
        self._closed = False

    def __reduce__(self) -> tuple[object, ...]:
        """Another machine starts its own."""
        return Pool, (self._start,)

    @contextmanager
    def member(self, new: bool = False) -> Iterator[Member]:
        """One that raised anything is not trusted again."""
        try:
            member = self._start() if new else self._idle.pop()
        except IndexError:
            member = self._start()
        try:
            yield member
        except BaseException:
            member.close()
            raise
        self._idle.append(member)
        if self._closed:
            self.close()

    def close(self) -> None:
        self._closed = True
        while self._idle:
            self._idle.pop().close()


class HelperLost(Exception):
    def __init__(self, reason: str, stderr: str) -> None:
        self.reason, self.stderr = reason, stderr


class Helper(Generic[Answer]):
    def __init__(self, arguments: Sequence[str], folder: str | None = None) -> None:
        """It finds the descriptor of its end of the connection as its last argument."""
        self._connection, theirs = Pipe()
        with theirs:
            command = [sys.executable, "-P", *arguments, str(theirs.fileno())]
            self._program = Program(Launch(command, folder), keep=[theirs.fileno()])

    def send(self, message: object) -> None:
        try:
            self._connection.send(message)
        except OSError:
            raise self._lost() from None

    def receive(self, seconds: float) -> Answer:
        try:
            self._program.wait_for(self._connection, clock.now() + seconds)
            return self._connection.recv()
        except ProgramError as error:
            raise HelperLost(str(error), self._program.stderr.text()) from None
        except (EOFError, OSError):
            raise self._lost() from None

    def _lost(self) -> HelperLost:
        return HelperLost(self._program.how_it_ended(clock.now() + 0.2), self._program.stderr.text())

    def close(self) -> None:
        self._program.close()
        self._connection.close()


def connection_to_parent() -> connections.Connection:
    """For the helper itself."""
    return getattr(connections, "PipeConnection", connections.Connection)(int(sys.argv[-1]))  # Windows has its own
