"""Studies that go on in the background, at once or in turn."""

import hashlib
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from subprocess import Popen

from filelock import FileLock, Timeout

from params.errors import InputError, RunError
from params.files import file_stem
from sim.cache import cache_folder
from sim.process.custody import start_on_its_own
from tuning.records.commands import resume_words
from tuning.records.journal import WAITING, Waiting
from tuning.records.settings import Settings
from tuning.records.summary import StoredStudy
from tuning.store.database import Store
from tuning.store.location import Locked, Unreachable
from tuning.store.ownership import Claim, live_owner

POLL_SECONDS, START_POLL_SECONDS, ADOPTING_SECONDS = 1.0, 0.05, 10.0
INTERRUPTED = 130


def playing_options(jobs: int | None, scheduler: str | None) -> list[str]:
    return [f"--{flag}={value}" for flag, value in {"jobs": jobs, "scheduler": scheduler}.items() if value]


def log_of(store: Store, name: str) -> Path:
    return (store.path or Path("studies")).with_name(f"{file_stem(name)}.log")


def in_background(store: Store, words: list[str], log: Path, folder: str | None = None) -> "Popen[bytes]":
    # The URL goes by environment, where other users cannot read its password.
    return start_on_its_own(["-m", "tuning", *words], {"TUNE_STORAGE": store.location}, log, folder)


def run_detached(claim: Claim, settings: Settings, options: list[str]) -> Path:
    """Give the study up, and have another process resume it. Returns that process's log."""
    store = claim.store
    claim.write({}, claim.row.progress, "stopped")
    log = log_of(store, settings.name)
    child = in_background(store, [*resume_words(settings), *options], log)
    while child.poll() is None and not live_owner(store.row(settings.name)):
        time.sleep(0.05)
    if child.returncode:
        raise RunError(f"The background run failed:\n{log.read_text('utf-8', 'replace')[-1000:]}")
    return log


def _lock(store: Store, since: float | None = None) -> FileLock:
    """Of the study that is running, or of the process that waits for the turn of the place of that time."""
    name = hashlib.sha256(os.fsencode(f"{store.location} {since}")).hexdigest()[:16]
    return FileLock(cache_folder("locks") / f"queue-{name}", blocking=False)


def _has_waiter(store: Store, place: Waiting) -> bool:
    with suppress(Timeout), _lock(store, place.since):
        return False
    return True


def is_served(store: Store) -> bool:
    """Whether each queued study has a process on this machine."""
    return all(_has_waiter(store, place) for place in waiting(store).values())


def waiting(store: Store) -> dict[str, Waiting]:
    """In order, with the one that is running."""
    return dict(sorted(store.in_every_study(WAITING).items(), key=lambda entry: entry[1].since))


def enqueue(claim: Claim, options: list[str]) -> None:
    place = Waiting(since=time.time(), folder=os.getcwd(), options=options)
    claim.write({WAITING.name: place.model_dump_json()}, claim.row.progress, "stopped")


def serve_in_background(store: Store, warn: Callable[[str], None], own: str | None = None) -> None:
    """Each study that has no process gets one, with this environment. `own` is one that has just been queued."""
    unserved = {name: place for name, place in waiting(store).items() if not _has_waiter(store, place)}
    if adopted := [name for name in unserved if name != own]:
        warn(
            f"The environment that was queued with {', '.join(adopted)} is gone, as after a restart, so this one takes "
            "its place. To give a study another, queue it again from there."
        )
    waiters = {name: _waiter(store, place) for name, place in unserved.items()}
    for name, waiter in waiters.items():  # until no other command would take it for unserved
        while waiter.poll() is None and not _has_waiter(store, unserved[name]):
            time.sleep(START_POLL_SECONDS)


def _waiter(store: Store, place: Waiting) -> "Popen[bytes]":
    arguments = ["-m", __name__, "queue", repr(place.since)]
    return start_on_its_own(arguments, {"TUNE_STORAGE": store.location}, log_of(store, "evaltune-queue"), None)


def serve(store: Store, warn: Callable[[str], None]) -> None:
    """Returns once the queue is empty."""
    serve_in_background(store, warn)
    while True:
        with suppress(Locked, Unreachable):
            if not waiting(store):
                return
            if not is_served(store):
                time.sleep(ADOPTING_SECONDS)  # it may have only just been queued
                serve_in_background(store, warn)
        time.sleep(POLL_SECONDS)


def _wait_and_run(store: Store, since: float) -> None:
    """A place is known by its time, since its study may be renamed, or queued again from elsewhere."""
    with _lock(store, since).acquire(timeout=POLL_SECONDS, blocking=True):
        while True:
            with suppress(Timeout, Locked, Unreachable, InputError):  # a study may just have been deleted or renamed
                queue = waiting(store)
                name = next((name for name, place in queue.items() if place.since == since), None)
                if name is None:
                    return
                if name == _next_to_run(store, queue):
                    with _lock(store):
                        return _run(store, StoredStudy.read(store, name), queue[name])
            time.sleep(POLL_SECONDS)


def _next_to_run(store: Store, queue: dict[str, Waiting]) -> str | None:
    for name in queue:
        study = StoredStudy.read(store, name)
        if study.state == "running":
            return None
        if not (study.settings.is_provisional and study.settings.baseline in queue):
            return name
    return None


def _run(store: Store, study: StoredStudy, place: Waiting) -> None:
    name = study.settings.name
    log = log_of(store, name)
    try:
        status = in_background(store, [*resume_words(study.settings), *place.options], log, place.folder).wait()
    except OSError as error:
        status, reason = 1, f"Error: {error}"
    else:
        reason = f"It ended with status {status}. See {log}"
    if status == INTERRUPTED and name in waiting(store):  # not by `tune stop`: the machine may be shutting down
        return
    if status and StoredStudy.read(store, name).state == "queued":
        row = store.row(name)
        progress = StoredStudy.of(store, row).progress.model_copy(update={"line": reason})
        Claim(store, name, row.settings, row, {}).write({}, progress.model_dump_json(), "failed")
    if waiting(store).get(name) == place:
        store.forget(name, WAITING)


if __name__ == "__main__":
    with suppress(Timeout):  # another process has this place
        _wait_and_run(Store(), float(sys.argv[-1]))
