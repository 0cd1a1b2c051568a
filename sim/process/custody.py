"""However this process ends, the programs that it started and its scratch folder go with it.

Every program carries a mark in its environment. A keeper waits for a pipe that only this process holds to close, and
then runs `sweeper.py`, which kills whatever has the mark. On Windows the system does the killing.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path

from filelock import FileLock, Timeout

from params.errors import PASSWORD, RunError
from sim.cache import cache_folder
from sim.process.system import system

SWEEPER = Path(__file__).with_name("sweeper.py")
# Those of `git rev-parse --local-env-vars` that lead to a repository, from whichever folder git runs in.
GIT_PLACES = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_PREFIX",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_GRAFT_FILE",
    "GIT_SHALLOW_FILE",
)
IN_USE = "in-use"  # a file in a scratch folder, whose lock its process holds

_starting = threading.Lock()
_parents_scratch: list[Path] = []  # in a helper
_environment: ContextVar[dict[str, str] | None] = ContextVar("environment", default=None)


def _scratch_parent() -> str:
    """Launchers are run from it."""
    shared = os.environ.get("PUBLIC", "/tmp")  # on Windows, a user's own folder may have a space in its path
    for folder in (tempfile.gettempdir(), shared, "/var/tmp", "/dev/shm", str(cache_folder("scratch")), os.getcwd()):
        if system.can_hold_launchers(folder):
            return folder
    raise RunError("No temporary folder lets programs run. Set TMPDIR to one that does, with no space in its path.")


def _lock_of(folder: Path) -> FileLock:
    return FileLock(folder / f"{IN_USE}.lock", blocking=False, thread_local=False)


def _remove_abandoned(parent: Path) -> None:
    """After a power cut, or a kill that took the keeper too."""
    for folder in parent.glob("tune-*"):
        with suppress(OSError, Timeout):
            if not folder.is_symlink() and (folder / IN_USE).exists():
                with _lock_of(folder):
                    pass
                shutil.rmtree(folder, ignore_errors=True)


@cache
def _keeper(pid: int) -> tuple[str, Path, "subprocess.Popen[bytes]", FileLock]:
    mark = f"EVALTUNE_{uuid.uuid4().hex}"
    folder = Path(tempfile.mkdtemp(prefix="tune-", dir=_scratch_parent()))
    command = system.sweeper_command(SWEEPER, mark, str(folder))
    keeper = system.start_apart(command, "/", os.environ, subprocess.PIPE, subprocess.DEVNULL)
    lock = _lock_of(folder)
    lock.acquire()
    (folder / IN_USE).touch()
    _remove_abandoned(folder.parent)
    return mark, folder, keeper, lock


def leave_to_parent(scratch: Path) -> None:
    """For a helper of ours. It carries its parent's mark, and so will the programs that it starts."""
    _parents_scratch.append(scratch)


def passed_environment() -> dict[str, str]:
    """Without any database's password, which no bot needs and any may print, and without a git hook's repository."""
    environment = {
        name: value
        for name, value in os.environ.items()
        if name not in ("PGPASSWORD", *GIT_PLACES) and not ("postgres" in value.lower() and PASSWORD.search(value))
    }
    if PASSWORD.search(environment.get("TUNE_STORAGE", "")):
        del environment["TUNE_STORAGE"]
    return environment


def marked_environment() -> dict[str, str]:
    if (environment := _environment.get()) is not None:
        return environment
    if _parents_scratch:
        return passed_environment()
    with _starting:
        return passed_environment() | {_keeper(os.getpid())[0]: "1"}


@contextmanager
def one_environment() -> Iterator[None]:
    """Works it out once for all the programs that this thread starts inside, since that takes as long as a start."""
    token = _environment.set(marked_environment())
    try:
        yield
    finally:
        _environment.reset(token)


def scratch_folder() -> Path:
    if _parents_scratch:
        return _parents_scratch[0]
    with _starting:
        return _keeper(os.getpid())[1]


def start_on_its_own(
    arguments: list[str], variables: dict[str, str], log: Path, folder: str | None
) -> "subprocess.Popen[bytes]":
    """A Python that outlives this process and its terminal."""
    with log.open("ab") as output:
        command = [sys.executable, "-P", *arguments]
        return system.start_apart(command, folder, os.environ | variables, subprocess.DEVNULL, output)
