"""Other people's programs, which may hang, crash, flood their output or leave children behind."""

import contextlib
import os
import select
import shlex
import shutil
import signal
import subprocess
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import psutil

from params.errors import InputError, shown
from sim.process import clock
from sim.process.custody import marked_environment
from sim.process.load import longest_wait, seconds_waiting

MAX_OUTPUT = 1_000_000  # bytes of unread stdout
TAIL = 2_000  # bytes of stderr kept
POLL_SECONDS = 0.02
PROMPT_SECONDS = 0.005  # an answer that comes within this needs no look at the machine's load


class _Owner:
    """The programs of one command or call. Its threads share it, by running in copies of its context."""

    def __init__(self) -> None:
        self.programs: set[Program] = set()
        self.lock = threading.Lock()
        self.ended = False


_owner: ContextVar[_Owner | None] = ContextVar("owner", default=None)


class ProgramError(Exception):
    """The message completes a sentence that starts with the program's name."""


class TimedOut(ProgramError):
    def __init__(self) -> None:
        super().__init__("timed out")


@dataclass(frozen=True)
class Launch:
    command: Sequence[str]
    folder: str | None = None
    environment: Mapping[str, str] = field(default_factory=dict)


def split_command(text: str, folder: Path, must_exist: bool = True) -> tuple[str, ...]:
    """A command's words, quoted as in a POSIX shell, though no shell runs it."""
    try:
        words = tuple(shlex.split(text))
    except ValueError as error:
        raise InputError(f"cannot split {shown(text)} into words: {error}. Balance its quotes.") from None
    if not words or "\0" in text:
        raise InputError("the command is empty or holds a NUL character. Name a program.")
    if operator := next((word for word in words if word in ("&&", "||", "|", ">", ">>", "<", ";", "2>&1")), None):
        raise InputError(f"'{operator}' needs a shell, and commands run without one. Write: sh -c '...'")
    if must_exist:
        check_executable(words[0], folder)
    return words


def check_executable(program: str, folder: Path) -> None:
    if shutil.which(str(folder.resolve() / program) if "/" in program else program):
        return
    if (folder / program).is_file():
        fix = f"Run chmod +x {shlex.quote(program)}." if "/" in program else f"Write it as ./{program}."
        raise InputError(f"{shown(program)} is there, but cannot be run. {fix}")
    raise InputError(f"there is no program {shown(program)}. Build or install it, or correct the path.")


class Tail:
    """The end of whatever is written to a pipe."""

    def __init__(self, descriptor: int) -> None:
        os.set_blocking(descriptor, False)
        self.descriptor = descriptor
        self.open = True
        self._kept = b""

    def drain(self) -> None:
        with contextlib.suppress(BlockingIOError):
            data = os.read(self.descriptor, 1 << 16)
            self.open, self._kept = bool(data), (self._kept + data)[-TAIL:]

    def text(self) -> str:
        self.drain()
        return self._kept.decode(errors="replace").strip()


class Program:
    """A process in a group of its own. Leaving the `with` block ends the whole group."""

    def __init__(self, launch: Launch, also_drain: Iterable[Tail] = (), keep: Sequence[int] = ()) -> None:
        pipe = subprocess.PIPE
        environment = marked_environment() | dict(launch.environment)
        self._owner = _owner.get() or _Owner()
        with self._owner.lock:
            if self._owner.ended:
                raise ProgramError("was not started, as the run is over")
            try:
                self._process = process = subprocess.Popen(
                    launch.command, cwd=launch.folder, env=environment, stdin=pipe, stdout=pipe, stderr=pipe,
                    start_new_session=True, pass_fds=keep,
                )  # fmt: skip
            except OSError as error:
                raise ProgramError(f"could not start: {error.strerror} ({launch.command[0]})") from None
            self._owner.programs.add(self)
        assert process.stdin and process.stdout and process.stderr
        self._input = process.stdin.fileno()
        self._output = process.stdout.fileno()
        os.set_blocking(self._input, False)
        self.stderr = Tail(process.stderr.fileno())
        self._tails = [self.stderr, *also_drain]
        self._unsent = b""
        self._unread = b""
        self._ended = False
        self._answers = select.poll()
        self._answered = [(self._output, select.POLLIN)]
        self._used = False
        for descriptor in (self._output, self.stderr.descriptor):
            self._answers.register(descriptor, select.POLLIN)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.kill()
        self._owner.programs.discard(self)
        with contextlib.suppress(BrokenPipeError):
            self._process.__exit__(None, None, None)

    def kill(self) -> None:
        if self._process.poll() is None:
            with contextlib.suppress(psutil.Error):  # a child may have left the group
                for child in psutil.Process(self._process.pid).children(recursive=True):
                    with contextlib.suppress(psutil.Error):
                        child.kill()
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)

    def send(self, text: str) -> None:
        """What does not fit in the pipe goes later, so a program that never reads cannot block us."""
        self._unsent += text.encode()
        if len(self._unsent) > MAX_OUTPUT:
            raise ProgramError("was sent over 1 MB that it did not read")
        self._write()

    def _write(self) -> None:
        try:
            self._unsent = self._unsent[os.write(self._input, self._unsent) :]
        except BlockingIOError:
            pass
        except BrokenPipeError:
            self._unsent = b""

    def _pump(self, deadline: float) -> None:
        # The usual case, which engines and simulators meet thousands of times a second.
        usual = not self._unsent and len(self._tails) == 1 and len(self._unread) < 1 << 16
        if (
            usual
            and deadline - clock.now() > POLL_SECONDS
            and self._answers.poll(1000 * POLL_SECONDS) == self._answered
        ):
            data = os.read(self._output, 1 << 16)
            self._unread = self._unread + data
            self._ended = not data
        else:
            self._pump_everything(deadline)

    def _pump_everything(self, deadline: float) -> None:
        poller = select.poll()
        tails = {tail.descriptor: tail for tail in self._tails if tail.open}
        for descriptor in (self._output, *tails):
            poller.register(descriptor, select.POLLIN)
        if self._unsent:
            poller.register(self._input, select.POLLOUT)
        exited = self._process.poll() is not None
        late = clock.now() > deadline
        ready = dict(poller.poll(0 if exited else 1000 * max(0, min(POLL_SECONDS, deadline - clock.now()))))
        for descriptor in ready.keys() & tails.keys():
            tails[descriptor].drain()
        if self._input in ready:
            self._write()
        if self._output in ready:
            data = os.read(self._output, 1 << 16)
            self._unread = self._unread + data
            self._ended = not data
        elif exited:  # a child that it left behind holds the pipe open
            self._ended = True
        if len(self._unread) > MAX_OUTPUT:
            raise ProgramError("printed more than the limit of 1 MB")
        if late and not self._ended:
            raise TimedOut

    def wait_for(self, descriptor: int, deadline: float) -> None:
        """Until there is something to read on a channel of its own, or it has closed that."""
        poller = select.poll()
        for each in (descriptor, self.stderr.descriptor):
            poller.register(each, select.POLLIN)
        while descriptor not in dict(poller.poll(1000 * POLL_SECONDS)):
            self.stderr.drain()
            if self._process.poll() is not None and descriptor not in dict(poller.poll(0)):
                raise ProgramError(self.how_it_ended(deadline))
            if clock.now() > deadline:
                raise TimedOut

    def read_line(self, deadline: float) -> str:
        while b"\n" not in self._unread and not self._ended:
            self._pump(deadline)
        if not self._unread:
            raise ProgramError(f"{self.how_it_ended(clock.now() + 0.1)} without answering")
        line, _, self._unread = self._unread.partition(b"\n")
        return line.decode(errors="replace").removesuffix("\r")

    def read_answer(self, count: int, seconds: float) -> tuple[list[str], float]:
        """So many lines within a time limit, and the time that they took. Waiting for a core does not count."""
        began = clock.now()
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
        with contextlib.suppress(TimedOut):
            while self._unread.count(b"\n") < count and not self._ended:
                self._pump(deadline)
        return self._ended or self._unread.count(b"\n") >= count

    def exchange(self, line: bytes, seconds: float) -> str:
        """Send a line, and read the one line that answers it."""
        if self._used and (self._output, select.POLLIN) in self._answers.poll(0):
            self._pump(clock.now() + seconds)
            if stray := self._unread.strip()[:60].decode(errors="replace"):
                raise ProgramError(f"printed {stray!r} between two games. Logs belong on stderr")
        self._unsent, self._used = line + b"\n", True
        self._write()
        deadline, text = clock.now() + seconds, ""
        while not text:
            text = self.read_line(deadline).lstrip("\ufeff").strip()
        if self._unread.strip():
            raise ProgramError(f"answered one game with several lines, from {text[:60]!r}. Logs belong on stderr")
        return text

    def read_all(self, deadline: float) -> tuple[str, str | None]:
        """Its whole output, and how it ended if that was not cleanly."""
        assert self._process.stdin
        self._process.stdin.close()
        while not self._ended:
            self._pump(deadline)
        ending = self.how_it_ended(deadline)
        return self._unread.decode("utf-8-sig", errors="replace"), ending if self._process.returncode != 0 else None

    def how_it_ended(self, deadline: float) -> str:
        try:
            status = self._process.wait(max(0, deadline - clock.now()))
        except subprocess.TimeoutExpired:
            return "closed its output"
        return f"exited with status {status}" if status >= 0 else f"was killed by signal {-status}"


def run_to_files(
    launch: Launch, source: Path, output: Path, errors: Path, deadline: float, largest: int | None = None
) -> str | None:
    """Returns how it ended, if that was not cleanly. `largest` limits the bytes of any file that it writes."""
    limit = f"ulimit -f {largest // 512}; " if largest else ""
    # The pipe stays open as descriptor 3, and so tells when the program ends.
    script = f'{limit}exec 3>&1 <"$1" >>"$2" 2>>"$3"; shift 3; exec "$@"'
    command = ["sh", "-c", script, "sh", str(source), str(output), str(errors), *launch.command]
    with Program(replace(launch, command=command)) as program:
        return program.read_all(deadline)[1]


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
            for program in list(owner.programs):
                program.kill()
