"""However this process ends, the programs that it started and its scratch folder go with it.

Every program carries a mark in its environment. A keeper waits for a pipe that only this process holds to close, and
then runs `sweeper.py`, which kills whatever has the mark.
"""

import os
import re
import subprocess
import sys
import tempfile
import threading
import uuid
from functools import cache
from pathlib import Path

from params.errors import PASSWORD, RunError
from sim.cache import cache_folder

SWEEPER = Path(__file__).with_name("sweeper.py")

_starting = threading.Lock()
_left_to_parent = threading.Event()


def _scratch_parent() -> str:
    """Launchers are run from it, and referees split their paths on spaces."""
    for folder in (tempfile.gettempdir(), "/tmp", "/var/tmp", "/dev/shm", str(cache_folder("scratch")), os.getcwd()):
        usable = re.fullmatch(r"[\w/.+-]+", folder) and os.access(folder, os.W_OK | os.X_OK)
        if usable and not os.statvfs(folder).f_flag & getattr(os, "ST_NOEXEC", 0):
            return folder
    raise RunError("No temporary folder lets programs run. Set TMPDIR to one that does, with no space in its path.")


@cache
def _keeper(pid: int) -> tuple[str, Path, "subprocess.Popen[bytes]"]:
    mark = f"EVALTUNE_{uuid.uuid4().hex}"
    folder = tempfile.mkdtemp(prefix="tune-", dir=_scratch_parent())
    command = ["sh", "-c", 'read -r _; exec "$@"', "sh", sys.executable, "-P", str(SWEEPER), mark, folder]
    quiet = subprocess.DEVNULL
    return (
        mark,
        Path(folder),
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, cwd="/", start_new_session=True),
    )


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


def start_on_its_own(
    arguments: list[str], variables: dict[str, str], log: Path, folder: str | None
) -> "subprocess.Popen[bytes]":
    """A Python that outlives this process and its terminal."""
    with log.open("ab") as output:
        return subprocess.Popen(
            [sys.executable, "-P", *arguments],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env=os.environ | variables,
            start_new_session=True,
        )
