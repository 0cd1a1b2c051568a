"""However this process ends, the programs that it started and its scratch folder go with it.

Every program carries a mark in its environment. A keeper waits for a pipe that only this process holds to close, and
then runs `sweeper.py`, which kills whatever has the mark. On Windows the system does the killing.
"""

import os
import subprocess
import sys
import tempfile
import threading
import uuid
from functools import cache
from pathlib import Path

from params.errors import PASSWORD, RunError
from sim.cache import cache_folder
from sim.process.system import system

SWEEPER = Path(__file__).with_name("sweeper.py")

_starting = threading.Lock()
_left_to_parent = threading.Event()


def _scratch_parent() -> str:
    """Launchers are run from it."""
    shared = os.environ.get("PUBLIC", "/tmp")  # on Windows, a user's own folder may have a space in its path
    for folder in (tempfile.gettempdir(), shared, "/var/tmp", "/dev/shm", str(cache_folder("scratch")), os.getcwd()):
        if system.can_hold_launchers(folder):
            return folder
    raise RunError("No temporary folder lets programs run. Set TMPDIR to one that does, with no space in its path.")


@cache
def _keeper(pid: int) -> tuple[str, Path, "subprocess.Popen[bytes]"]:
    mark = f"EVALTUNE_{uuid.uuid4().hex}"
    folder = tempfile.mkdtemp(prefix="tune-", dir=_scratch_parent())
    command = system.sweeper_command(SWEEPER, mark, folder)
    return mark, Path(folder), system.start_apart(command, "/", os.environ, subprocess.PIPE, subprocess.DEVNULL)


def leave_to_parent() -> None:
    """For a helper of ours. It carries its parent's mark, and so will the programs that it starts."""
    _left_to_parent.set()


def marked_environment() -> dict[str, str]:
    """Without any database's password, which no bot needs and any may print."""
    environment = {
        name: value
        for name, value in os.environ.items()
        if name != "PGPASSWORD" and not ("postgres" in value.lower() and PASSWORD.search(value))
    }
    if PASSWORD.search(environment.get("TUNE_STORAGE", "")):
        del environment["TUNE_STORAGE"]
    if _left_to_parent.is_set():
        return environment
    with _starting:
        return environment | {_keeper(os.getpid())[0]: "1"}


def scratch_folder() -> Path:
    with _starting:
        return _keeper(os.getpid())[1]


def notes_folder() -> Path | None:
    """Where the sweeper looks for process groups, since macOS hides some programs' environments."""
    return None if _left_to_parent.is_set() else scratch_folder()


def start_on_its_own(
    arguments: list[str], variables: dict[str, str], log: Path, folder: str | None
) -> "subprocess.Popen[bytes]":
    """A Python that outlives this process and its terminal."""
    with log.open("ab") as output:
        command = [sys.executable, "-P", *arguments]
        return system.start_apart(command, folder, os.environ | variables, subprocess.DEVNULL, output)
