"""Programs on Linux and macOS."""

import itertools
import os
import re
import select
import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import cache
from multiprocessing.connection import Connection
from pathlib import Path
from typing import IO

import psutil

from sim.process.launch import FLOOD, Descriptors, Launch, Log, Tail
from sim.process.load import LISTS_CHILDREN, descendants

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
PYTHON = "python3"
PROGRAM_ENDING = ""
ESCAPE = "\\"  # in a command
CAN_LINK = True
CHUNK = 1 << 16
CHAT_SECONDS = 0.002
ENTRY = 16  # characters, in the register of groups

Stream = int | IO[bytes]

joined = shlex.join  # a command, as it can be typed in this system's shell


def program_file(path: Path) -> Path:
    return path


def can_hold_launchers(folder: str) -> bool:
    """Referees split a launcher's path on spaces."""
    is_usable = re.fullmatch(r"[\w/.+-]+", folder) and os.access(folder, os.W_OK | os.X_OK)
    return bool(is_usable) and not os.statvfs(folder).f_flag & getattr(os, "ST_NOEXEC", 0)


def link(place: Path, end: Path) -> None:
    place.symlink_to(end)


def start_apart(
    command: Sequence[str], folder: str | None, environment: Mapping[str, str], stdin: Stream, output: Stream
) -> "subprocess.Popen[bytes]":
    """It outlives this process and its terminal."""
    return subprocess.Popen(
        command, cwd=folder, env=environment, stdin=stdin, stdout=output, stderr=output, start_new_session=True
    )


def sweeper_command(script: Path, mark: str, folder: str) -> list[str]:
    """Until stdin closes only a shell waits, which costs nothing to start."""
    return ["sh", "-c", 'read -r _; exec "$@"', "sh", sys.executable, "-P", str(script), mark, folder]


class _Register:
    """The process groups that are alive, in a file for the sweeper, since macOS hides some programs' environments."""

    def __init__(self, folder: Path) -> None:
        self._file = os.open(folder / f"{os.getpid()}.groups", os.O_WRONLY | os.O_CREAT)
        self._free: list[int] = []
        self._places = itertools.count()

    def add(self, group: int) -> int:
        """Returns its place."""
        try:
            place = self._free.pop()
        except IndexError:
            place = next(self._places)
        self._write(place, f"{group:{ENTRY}}")
        return place

    def remove(self, place: int) -> None:
        self._write(place, " " * ENTRY)
        self._free.append(place)

    def _write(self, place: int, entry: str) -> None:
        with suppress(OSError):
            os.pwrite(self._file, entry.encode(), place * ENTRY)


_register_in = cache(_Register)


def _descendants(pid: int) -> list[int]:
    if LISTS_CHILDREN:
        return descendants(pid)
    with suppress(psutil.Error):  # this reads every process of the machine
        return [child.pid for child in psutil.Process(pid).children(recursive=True)]
    return []


class Group:
    """A process with all that it starts."""

    def __init__(
        self,
        launch: Launch,
        environment: Mapping[str, str],
        streams: Sequence[Stream],
        keep: Sequence[int],
        scratch: Path,
    ) -> None:
        """It inherits the descriptors in `keep`."""
        stdin, stdout, stderr = streams
        self.process = subprocess.Popen(
            launch.command,
            bufsize=0,
            cwd=launch.folder,
            env=environment,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
            pass_fds=keep,
        )
        self._register = _register_in(scratch)
        self._places = [self._register.add(self.process.pid)]

    def kill(self) -> None:
        # A child may have left the group.
        if self.process.poll() is None:
            for child in _descendants(self.process.pid):
                with suppress(OSError):
                    os.kill(child, signal.SIGKILL)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        with suppress(IndexError):  # two threads may come here
            self._register.remove(self._places.pop())


class PipeTail(Tail):
    def __init__(self, descriptor: int, log: Log | None) -> None:
        super().__init__(log)
        os.set_blocking(descriptor, False)
        self.descriptor = descriptor
        self.is_open, self.floods = True, False

    def drain(self) -> None:
        with suppress(BlockingIOError):
            data = os.read(self.descriptor, CHUNK)
            self.is_open, self.floods = bool(data), len(data) >= FLOOD
            self.add(data)


class Pipes:
    """A process's three pipes. No call blocks for longer than it is told."""

    def __init__(self, process: "subprocess.Popen[bytes]", log: Log | None, others: Iterable[Tail]) -> None:
        """`others` are drained meanwhile, so that their programs never wait to write."""
        assert process.stdin and process.stdout and process.stderr
        self._process = process
        self._input = process.stdin.fileno()
        self._output = process.stdout.fileno()
        os.set_blocking(self._input, False)
        self.stderr = PipeTail(process.stderr.fileno(), log)
        self.descriptors: Descriptors | None = Descriptors(self._input, self._output, self.stderr.descriptor)
        self._tails = {tail.descriptor: tail for tail in (self.stderr, *others) if isinstance(tail, PipeTail)}
        self._unsent = b""
        self._is_chatty = False  # the last wait ended for a little stderr
        self._stdout_poller = select.poll()
        self._stdout_poller.register(self._output, select.POLLIN)
        self._poller = select.poll()
        for descriptor in (self._output, *self._tails):
            self._poller.register(descriptor, select.POLLIN)

    @property
    def unsent(self) -> int:
        return len(self._unsent)

    def write(self, data: bytes) -> None:
        """What does not fit in the pipe goes during a later `read`."""
        was_waiting = bool(self._unsent)
        self._unsent += data
        try:
            self._unsent = self._unsent[os.write(self._input, self._unsent) :]
        except BlockingIOError:
            pass
        except BrokenPipeError:
            self._unsent = b""
        if self._unsent:
            self._poller.register(self._input, select.POLLOUT)
        elif was_waiting:
            self._poller.unregister(self._input)

    def close_input(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()

    def read(self, seconds: float) -> bytes | None:
        """What has come on stdout: empty at its end, and None if nothing has."""
        if self._is_chatty and not self._unsent:  # else each word that it logs would wake this process
            began = time.perf_counter()
            self._stdout_poller.poll(1000 * min(seconds, CHAT_SECONDS))
            seconds = max(0, seconds - (time.perf_counter() - began))
        has_output = self._is_chatty = False
        for descriptor, _ in self._poller.poll(1000 * seconds):
            if descriptor == self._output:
                has_output = True
            elif descriptor == self._input:
                self.write(b"")
            else:
                self._tails[descriptor].drain()
                self._is_chatty = not self._tails[descriptor].floods
                if not self._tails[descriptor].is_open:
                    self._poller.unregister(descriptor)
        return os.read(self._output, CHUNK) if has_output else None

    def wait_for(self, connection: Connection, seconds: float) -> bool:
        poller = select.poll()
        for descriptor in (connection.fileno(), self.stderr.descriptor):
            poller.register(descriptor, select.POLLIN)
        if connection.fileno() in dict(poller.poll(1000 * seconds)):
            return True
        self.stderr.drain()
        return False

    def close(self) -> None:
        with suppress(BrokenPipeError):
            self._process.__exit__(None, None, None)


def write_launcher(launch: Launch, path: Path, failed: Path | None, cleanup: ExitStack) -> tuple[Path, Tail]:
    """A script that starts the program, and its stderr. If the program exits with an error, `failed` is made."""
    pipe = f"{path}.stderr"
    os.mkfifo(pipe)
    descriptor = os.open(pipe, os.O_RDWR)
    cleanup.callback(os.close, descriptor)
    lines = ["#!/bin/sh", f"exec 2>{shlex.quote(pipe)}", f"cd {shlex.quote(launch.folder or '.')} || exit"]
    lines += [f"export {name}={shlex.quote(value)}" for name, value in launch.environment.items()]
    run = f'{shlex.join(launch.command)} "$@"'
    lines.append(f"{run} || {{ status=$?; : >{failed}; exit $status; }}" if failed else f"exec {run}")
    path.write_text("\n".join([*lines, ""]), encoding="utf-8")
    path.chmod(0o700)
    return path, PipeTail(descriptor, launch.log)
