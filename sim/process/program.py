"""Other people's programs, which may hang, crash, flood their output or leave children behind."""

import contextlib
import os
import signal
import subprocess
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import ContextVar
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Self

from sim.contract import TIMED_OUT
from sim.process import clock
from sim.process.custody import marked_environment, scratch_folder
from sim.process.launch import ANSWERED, PROMPT_SECONDS, SENT, Descriptors, Launch, Tail
from sim.process.load import longest_wait, seconds_waiting
from sim.process.system import system

MAX_OUTPUT = 1_000_000  # bytes of unread stdout
POLL_SECONDS = 0.02


class _Owner:
    """The programs of one command or call. Its threads share it, by running in copies of its context."""

    def __init__(self) -> None:
        self.groups: set[system.Group] = set()
        self.lock = threading.Lock()
        self.ended = False


_owner: ContextVar[_Owner | None] = ContextVar("owner", default=None)


class ProgramError(Exception):
    """The message completes a sentence that starts with the program's name."""


class TimedOut(ProgramError):
    def __init__(self) -> None:
        super().__init__(TIMED_OUT)


@contextlib.contextmanager
def _started(launch: Launch, streams: Sequence[system.Stream], keep: Sequence[int] = ()) -> Iterator[system.Group]:
    environment = marked_environment() | dict(launch.environment)
    owner = _owner.get() or _Owner()
    with owner.lock:
        if owner.ended:
            raise ProgramError("was not started, as the run is over")
        try:
            group = system.Group(launch, environment, streams, keep, scratch_folder())
        except OSError as error:
            raise ProgramError(f"could not start: {error.strerror} ({launch.command[0]})") from None
        owner.groups.add(group)
    try:
        yield group
    finally:
        group.kill()
        owner.groups.discard(group)


def ending_of(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    return f"was killed by signal {-status} ({signal.strsignal(-status)})"


class Program:
    """A process in a group of its own. Leaving the `with` block ends the whole group."""

    def __init__(self, launch: Launch, also_drain: Iterable[Tail] = (), keep: Sequence[int] = ()) -> None:
        self._running = contextlib.ExitStack()
        self._process = self._running.enter_context(_started(launch, [subprocess.PIPE] * 3, keep)).process
        self._pipes = system.Pipes(self._process, launch.log, also_drain)
        self.pid, self.stderr = self._process.pid, self._pipes.stderr
        self._log = launch.log
        self._asked = clock.now()  # kept up to date only for the log
        self._unread = bytearray()
        self._ended = False
        self._used = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._running.close()
        self.stderr.finish()
        self._pipes.close()

    def send(self, text: str) -> None:
        """What does not fit in the pipe goes later, so a program that never reads cannot block us."""
        data = text.encode()
        if self._pipes.unsent + len(data) > MAX_OUTPUT:
            raise ProgramError("was sent over 1 MB that it did not read")
        self._write(data)

    def _write(self, data: bytes) -> None:
        if self._log:
            self._log.write(SENT, data.decode())
            self._asked = clock.now()
        self._pipes.write(data)

    def _pump(self, deadline: float) -> None:
        left = deadline - clock.now()
        data = self._pipes.read(max(0, min(POLL_SECONDS, left)))
        if data is None and self._process.poll() is not None:  # a child that it left behind may hold the pipe open
            data = self._pipes.read(0) or b""
        if data is not None:
            self._unread += data
            self._ended = not data
        if len(self._unread) > MAX_OUTPUT:
            raise ProgramError("printed more than the limit of 1 MB")
        if left < 0 and not self._ended:
            raise TimedOut

    def wait_for(self, connection: Connection, deadline: float) -> None:
        """Until there is something to read on a channel of its own, or it has closed that."""
        while not self._pipes.wait_for(connection, POLL_SECONDS):
            if self._process.poll() is not None and not self._pipes.wait_for(connection, 0):
                raise ProgramError(self.how_it_ended(deadline))
            if clock.now() > deadline:
                raise TimedOut

    def has_line(self) -> bool:
        """That has already been read from its pipe."""
        return b"\n" in self._unread

    def read_line(self, deadline: float) -> str:
        while b"\n" not in self._unread and not self._ended:
            self._pump(deadline)
        if not self._unread:
            raise ProgramError(f"{self.how_it_ended(clock.now() + 0.1)} without answering")
        end = self._unread.find(b"\n") + 1 or len(self._unread)
        line = self._unread[:end].decode(errors="replace").removesuffix("\n").removesuffix("\r")
        del self._unread[:end]
        if self._log:
            self._log.write(ANSWERED, line, clock.now() - self._asked)
        return line

    def idle_pipes(self) -> Descriptors | None:
        """For compiled code to talk through: only if nothing is under way, and nothing is to be logged."""
        return None if self._log or self._unread or self._ended or self._pipes.unsent else self._pipes.descriptors

    def take_over(self, unsent: bytes, received: bytes) -> None:
        """An exchange that such code has begun."""
        self._unread += received
        if unsent:
            self._write(unsent)

    def read_answer(self, count: int, seconds: float, waited: float = 0) -> tuple[list[str], float]:
        """So many lines within a time limit, and the time that they took. Waiting for a core does not count."""
        began = clock.now() - waited
        waiting, excused = None, 0.0
        deadline = began + min(seconds, PROMPT_SECONDS)
        while not self._has_lines(count, deadline):
            if waiting is None:
                waiting = seconds_waiting(self._process.pid)
            else:
                excused = longest_wait(waiting, seconds_waiting(self._process.pid))
                if clock.now() > began + seconds + excused:
                    raise TimedOut
            deadline = began + seconds + excused
        return [self.read_line(deadline) for _ in range(count)], min(seconds, max(0, clock.now() - began - excused))

    def _has_lines(self, count: int, deadline: float) -> bool:
        """Or has ended. Lines that are there count, however late this process is to look."""
        try:
            while self._unread.count(b"\n") < count and not self._ended:
                self._pump(deadline)
            return True
        except TimedOut:
            return self._unread.count(b"\n") >= count

    def exchange(self, line: bytes, seconds: float) -> str:
        """Send a line, and read the one line that answers it."""
        if self._used and (stray := (self._pipes.read(0) or b"").strip()[:60].decode(errors="replace")):
            raise ProgramError(f"printed {stray!r} between two games. Logs belong on stderr")
        self._used = True
        self._write(line + b"\n")
        deadline, text = clock.now() + seconds, ""
        while not text:
            text = self.read_line(deadline).lstrip("\ufeff").strip()
        if self._unread.strip():
            raise ProgramError(f"answered one game with several lines, from {text[:60]!r}. Logs belong on stderr")
        return text

    def read_all(self, deadline: float) -> tuple[str, str | None]:
        """Its whole output, and how it ended if that was not cleanly."""
        self._pipes.close_input()
        while not self._ended:
            self._pump(deadline)
        ending = self.how_it_ended(deadline)
        output = self._unread.decode("utf-8-sig", errors="replace")
        if self._log:
            self._log.write(ANSWERED, output)
        return output, ending if self._process.returncode != 0 else None

    def how_it_ended(self, deadline: float) -> str:
        try:
            return ending_of(self._process.wait(max(0, deadline - clock.now())))
        except subprocess.TimeoutExpired:
            return "closed its output"


def run_to_files(
    launch: Launch,
    source: Path,
    output: Path,
    errors: Path,
    deadline: float,
    largest: int | None = None,
    tick: Callable[[], None] = lambda: None,
) -> int:
    """Returns its exit status. `largest` limits the bytes of each of the two files."""
    with (
        source.open("rb") as stdin,
        output.open("ab") as stdout,
        errors.open("ab") as stderr,
        contextlib.ExitStack() as running,
    ):
        streams = stdin, stdout, stdout if errors == output else stderr
        process = running.enter_context(_started(launch, streams)).process
        waiter = threading.Thread(target=process.wait, daemon=True)  # a wait with a time limit would only poll
        waiter.start()
        while True:
            waiter.join(POLL_SECONDS)
            tick()
            if largest and max(os.fstat(file.fileno()).st_size for file in (stdout, stderr)) > largest:
                raise ProgramError(f"wrote more than the limit of {largest // 10**6} MB")
            if not waiter.is_alive():
                return process.returncode
            if clock.now() > deadline:
                raise TimedOut


@contextlib.contextmanager
def owning_programs() -> Iterator[None]:
    """Programs started inside end on the way out, though threads may still be waiting for their games."""
    owner = _Owner()
    token = _owner.set(owner)
    try:
        yield
    finally:
        _owner.reset(token)
        with owner.lock:
            owner.ended = True
            for group in list(owner.groups):
                group.kill()
