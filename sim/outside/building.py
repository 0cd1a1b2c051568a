"""Running a build command, but only if something that it reads or makes has changed."""

import contextlib
import fcntl
import hashlib
import itertools
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from params.errors import InputError
from sim.machine import clock
from sim.machine.cache import cache_folder
from sim.outside.process import Launch, Program, ProgramError
from sim.outside.snapshot import signature

BUILD_SECONDS = 1800
MOST_FILES = 20_000
# These know better than we do what is out of date.
BUILD_TOOLS = ("make", "cmake", "ninja", "cargo", "go", "mvn", "gradle", "gradlew", "dotnet", "bazel", "npm", "meson")
NOT_INPUTS = re.compile(r".*\.(log|db|db-wal|db-shm|html|pgn|pyc)|\..*|__pycache__|best\.json")
INCLUDE = re.compile(rb'^\s*#\s*include\s*"([^"\n\0]+)"', re.MULTILINE)


def run_build(command: Sequence[str], folder: Path) -> str:
    merged = ["sh", "-c", 'exec "$@" 2>&1', "sh", *command]
    try:
        with Program(Launch(merged, str(folder))) as build:
            output, ending = build.read_all(clock.now() + BUILD_SECONDS)
    except ProgramError as error:
        raise InputError(f"the build {error}. Try it by hand: {shlex.join(command)}") from None
    if ending:
        lines = output.splitlines()
        first = next((at for at, line in enumerate(lines) if re.search(r"\berror\b", line, re.IGNORECASE)), len(lines))
        excerpt = "\n".join(lines[max(0, min(first - 1, len(lines) - 20)) :][:20])
        raise InputError(f"the build failed {ending.removeprefix('exited ')}. Fix it and try again.\n{excerpt[:3000]}")
    return output


@contextlib.contextmanager
def one_at_a_time(path: Path) -> Iterator[None]:
    """Two commands that build the same thing at once would spoil each other's files."""
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def files_under(folder: Path) -> Iterator[Path]:
    for root, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not NOT_INPUTS.fullmatch(name))
        yield from (Path(root, name) for name in sorted(names) if not NOT_INPUTS.fullmatch(name))


def _state(command: Sequence[str], folder: Path) -> str | None:
    """Of every file that the build may read or write; None if there are too many to tell."""
    named = [folder / part.removeprefix("-I") for word in command for part in word.split()]
    roots = [folder, *(path for path in named if os.path.isdir(path))]
    files = [
        *filter(os.path.isfile, named),
        *itertools.islice((path for root in roots for path in files_under(root)), MOST_FILES),
    ]
    if len(files) >= MOST_FILES:
        return None
    for path in files:  # headers may lie anywhere
        if path.suffix in (".c", ".cc", ".cpp", ".h", ".hpp") and os.path.isfile(path):
            headers = (
                Path(os.path.normpath(path.parent / os.fsdecode(name))) for name in INCLUDE.findall(path.read_bytes())
            )
            files += [header for header in headers if header not in files]
    return hashlib.sha256(repr([(path, signature(path)) for path in files]).encode()).hexdigest()


def build_if_changed(command: Sequence[str], folder: Path) -> None:
    stamp = cache_folder("builds") / f"build-{hashlib.sha256(repr((command, folder)).encode()).hexdigest()[:16]}"
    words = {os.path.basename(part) for word in command for part in word.split()}
    with one_at_a_time(stamp):
        if words.isdisjoint(BUILD_TOOLS) and stamp.read_text() == _state(command, folder):
            return
        stamp.write_text("")
        run_build(command, folder)
        stamp.write_text(_state(command, folder) or "")
