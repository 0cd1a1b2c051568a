"""Running a build command."""

import hashlib
import os
import re
import shlex
import tempfile
from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from params.errors import InputError
from sim.cache import cache_folder
from sim.process import clock
from sim.process.custody import scratch_folder
from sim.process.launch import Launch
from sim.process.program import ProgramError, ending_of, run_to_files

BUILD_SECONDS = 1800
LINES_SHOWN = 20
FIXED_DATE = "315532800"  # for compilers that would put today's in the program, and so make it another one tomorrow


class Built(NamedTuple):
    problem: str | None  # what happened, with the first error that it printed
    lines: list[str]  # all that it printed


class BuildWatcher:
    """Hears of the builds that are run in its context. This one says nothing."""

    def building(self) -> None:
        """Called many times a second while one runs."""

    def built(self) -> None: ...


build_watcher = ContextVar("build_watcher", default=BuildWatcher())  # noqa: B039


def run_build(build: Launch) -> Built:
    date = {"SOURCE_DATE_EPOCH": os.environ.get("SOURCE_DATE_EPOCH", FIXED_DATE)}
    launch = replace(build, environment={**build.environment, **date})
    watcher = build_watcher.get()
    with tempfile.TemporaryDirectory(dir=scratch_folder()) as scratch:
        log = Path(scratch, "log")
        try:
            status = run_to_files(
                launch, Path(os.devnull), log, log, clock.now() + BUILD_SECONDS, tick=watcher.building
            )
        except ProgramError as error:
            return Built(f"the build {error}. Try it by hand: {shlex.join(build.command)}", [])
        finally:
            watcher.built()
        lines = log.read_text("utf-8", "replace").splitlines()
    if not status:
        return Built(None, lines)
    first = next((at for at, line in enumerate(lines) if re.search(r"(?i)\berror\b", line)), len(lines))
    excerpt = "\n".join(lines[max(0, min(first - 1, len(lines) - LINES_SHOWN)) :][:LINES_SHOWN])
    ending = ending_of(status).removeprefix("exited ")
    return Built(f"the build failed {ending}. Fix it and try again.\n{excerpt[:3000]}", lines)


def build_in_place(command: Sequence[str], folder: Path) -> None:
    """Only the build knows what it reads, so it always runs. Two at once would spoil each other's files."""
    with FileLock(cache_folder("locks") / hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]):
        problem = run_build(Launch(command, str(folder))).problem
    if problem:
        raise InputError(problem)
