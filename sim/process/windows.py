"""Programs on Windows. A job object takes the place of a process group, and threads that of polling."""

import ctypes
import json
import os
import queue
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from ctypes import wintypes
from functools import partial
from itertools import islice
from multiprocessing.connection import Connection
from pathlib import Path
from typing import IO

import mslex
import psutil

from sim.process.launch import Descriptors, Launch, Log, Tail

assert sys.platform == "win32"

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGBREAK)
PYTHON = sys.executable  # python3 is often a stub that opens the Microsoft Store
PROGRAM_ENDING = ".exe"
ESCAPE = ""  # a backslash belongs to a path
CAN_LINK = False  # that takes a privilege
CHUNK = 1 << 16
MOST_COPIED_FILES, MOST_COPIED_BYTES = 5_000, 50_000_000  # in place of one link
SEAT = Path(__file__).with_name("seat.py")

CREATE_SUSPENDED = 0x4
EXTENDED_LIMIT_INFORMATION = 9
KILL_ON_JOB_CLOSE = 0x2000
PROCESS_SET_QUOTA_AND_TERMINATE = 0x0101

Stream = int | IO[bytes]

joined = mslex.join  # a command, as it can be typed in cmd.exe

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = wintypes.HANDLE


class _JobLimits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, of which only the flags are set."""

    _fields_ = (
        ("time_limits", ctypes.c_int64 * 2),
        ("flags", wintypes.DWORD),
        ("working_set", ctypes.c_size_t * 2),
        ("processes", wintypes.DWORD),
        ("affinity", ctypes.c_size_t),
        ("classes", wintypes.DWORD * 2),
        ("io", ctypes.c_uint64 * 6),
        ("memory", ctypes.c_size_t * 4),
    )


def _succeeded(result: int | None) -> int:
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result


def program_file(path: Path) -> Path:
    """`./bot` means bot.exe."""
    endings = (".exe", ".com", ".cmd", ".bat")
    return next((Path(f"{path}{ending}") for ending in endings if os.path.isfile(f"{path}{ending}")), path)


def can_hold_launchers(folder: str) -> bool:
    """Referees split a launcher's path on spaces."""
    return " " not in folder and os.path.isdir(folder) and os.access(folder, os.W_OK)


def link(place: Path, end: Path) -> None:
    """A copy, unless that would be large."""
    end = place.parent / end
    with suppress(OSError):
        paths = list(islice(end.rglob("*"), MOST_COPIED_FILES)) if end.is_dir() else [end]
        if len(paths) < MOST_COPIED_FILES and sum(path.stat().st_size for path in paths) < MOST_COPIED_BYTES:
            if end.is_dir():
                shutil.copytree(end, place, copy_function=shutil.copyfile)
            else:
                shutil.copyfile(end, place)


def start_apart(
    command: Sequence[str], folder: str | None, environment: Mapping[str, str], stdin: Stream, output: Stream
) -> "subprocess.Popen[bytes]":
    """It outlives this process and its terminal."""
    start = partial(subprocess.Popen, command, cwd=folder, env=environment, stdin=stdin, stdout=output, stderr=output)
    flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    try:  # an SSH login ends all that is in its job
        return start(creationflags=flags | subprocess.CREATE_BREAKAWAY_FROM_JOB)
    except PermissionError:  # the job lets nothing leave
        return start(creationflags=flags)


def sweeper_command(script: Path, mark: str, folder: str) -> list[str]:
    """Jobs end with this process by themselves, so only the folder is left."""
    wait_and_remove = "import shutil, sys, time; sys.stdin.read(); time.sleep(1); shutil.rmtree(sys.argv[1], True)"
    return [sys.executable, "-I", "-c", wait_and_remove, folder]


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
        """It inherits the handles in `keep`."""
        name, *arguments = launch.command
        # Windows would look for it from this process's folder, and only as an .exe.
        program = program_file(Path(launch.folder or ".", name).absolute()) if os.path.dirname(name) else None
        for handle in keep:
            os.set_handle_inheritable(handle, True)
        stdin, stdout, stderr = streams
        self.process = subprocess.Popen(
            [program or shutil.which(name) or name, *arguments],
            cwd=launch.folder,
            env=environment,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            startupinfo=subprocess.STARTUPINFO(lpAttributeList={"handle_list": list(keep)}),
            creationflags=CREATE_SUSPENDED | subprocess.CREATE_NEW_PROCESS_GROUP,
        )
        self._jobs = [wintypes.HANDLE(_succeeded(_kernel.CreateJobObjectW(None, None)))]
        try:
            self._join(self._jobs[0])
        except OSError:
            self.process.kill()
            raise
        psutil.Process(self.process.pid).resume()

    def _join(self, job: wintypes.HANDLE) -> None:
        limits = _JobLimits(flags=KILL_ON_JOB_CLOSE)
        size = ctypes.sizeof(limits)
        _succeeded(_kernel.SetInformationJobObject(job, EXTENDED_LIMIT_INFORMATION, ctypes.byref(limits), size))
        process = wintypes.HANDLE(_kernel.OpenProcess(PROCESS_SET_QUOTA_AND_TERMINATE, False, self.process.pid))
        try:
            _succeeded(_kernel.AssignProcessToJobObject(job, process))
        finally:
            _kernel.CloseHandle(process)

    def kill(self) -> None:
        with suppress(IndexError):  # two threads may come here, and a handle is closed once
            job = self._jobs.pop()
            _kernel.TerminateJobObject(job, 1)
            _kernel.CloseHandle(job)


def _reader(pipe: IO[bytes], take: Callable[[bytes], None]) -> threading.Thread:
    def read() -> None:
        with pipe:
            while data := os.read(pipe.fileno(), CHUNK):
                take(data)
        take(b"")

    thread = threading.Thread(target=read, daemon=True)
    thread.start()
    return thread


class PipeTail(Tail):
    def __init__(self, process: "subprocess.Popen[bytes]", log: Log | None) -> None:
        super().__init__(log)
        assert process.stderr
        self._process = process
        self._thread = _reader(process.stderr, self.add)

    def drain(self) -> None:
        if self._process.poll() is not None:
            self._thread.join(0.5)


class FileTail(Tail):
    def __init__(self, file: IO[bytes], log: Log | None) -> None:
        super().__init__(log)
        self._file = file

    def drain(self) -> None:
        while data := self._file.read(CHUNK):
            self.add(data)


class Pipes:
    """A process's three pipes. No call blocks for longer than it is told."""

    def __init__(self, process: "subprocess.Popen[bytes]", log: Log | None, others: Iterable[Tail]) -> None:
        assert process.stdin and process.stdout
        self._process = process
        self.descriptors: Descriptors | None = None  # they cannot be polled
        self._is_closed = False
        self._incoming: queue.Queue[bytes] = queue.Queue(16)
        self._outgoing: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._queued = self._written = 0  # bytes
        self.stderr = PipeTail(process, log)
        self._reader = _reader(process.stdout, self._take)
        threading.Thread(target=self._write_all, args=(process.stdin,), daemon=True).start()

    def _take(self, data: bytes) -> None:
        while not self._is_closed:
            with suppress(queue.Full):
                return self._incoming.put(data, timeout=0.1)

    def _write_all(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:
            while (data := self._outgoing.get()) is not None:
                pipe.write(data)
                pipe.flush()
                self._written += len(data)

    @property
    def unsent(self) -> int:
        return self._queued - self._written

    def write(self, data: bytes) -> None:
        self._queued += len(data)
        self._outgoing.put(data)

    def close_input(self) -> None:
        self._outgoing.put(None)

    def read(self, seconds: float) -> bytes | None:
        """What has come on stdout: empty at its end, and None if nothing has."""
        if self._process.returncode is not None:  # its last words may still be on their way
            seconds = 0.5 if self._reader.is_alive() else 0
        with suppress(queue.Empty):
            return self._incoming.get(timeout=seconds)
        return None

    def wait_for(self, connection: Connection, seconds: float) -> bool:
        try:
            return connection.poll(seconds)
        except BrokenPipeError:
            return True

    def close(self) -> None:
        self._is_closed = True
        self.close_input()
        self._process.wait()


def write_launcher(launch: Launch, path: Path, failed: Path | None, cleanup: ExitStack) -> tuple[Path, Tail]:
    """A script that starts the program, and its stderr. If the program exits with an error, `failed` is made.

    The command goes through a file of JSON, because cmd.exe would interpret some of its characters.
    """
    name, *arguments = launch.command
    program = str(program_file(Path(launch.folder or ".", name))) if os.path.dirname(name) else shutil.which(name)
    stderr = path.with_suffix(".stderr")
    stderr.touch()
    seat = [[program or name, *arguments], launch.folder, dict(launch.environment), str(stderr), str(failed or "")]
    path.with_suffix(".json").write_text(json.dumps(seat), encoding="utf-8")
    script = path.with_suffix(".cmd")
    script.write_text(f'@"{sys.executable}" -I -S "{SEAT}" "%~dpn0.json" %*\n', encoding="oem")
    return script, FileTail(cleanup.enter_context(stderr.open("rb")), launch.log)
