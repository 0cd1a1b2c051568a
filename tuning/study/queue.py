"""Studies that run in turn. The queue is in the store, so it outlasts the process that works through it."""

import hashlib
import os
import time
from contextlib import suppress

from filelock import FileLock, Timeout

from params.errors import InputError
from sim.cache import cache_folder
from tuning.records.commands import resume_words
from tuning.records.journal import WAITING, Waiting
from tuning.records.summary import StoredStudy
from tuning.store.database import Store
from tuning.store.location import Locked, Unreachable
from tuning.store.ownership import Claim
from tuning.study.detaching import in_background, log_of

POLL_SECONDS = 1.0
INTERRUPTED = 130


def _lock(store: Store) -> FileLock:
    name = hashlib.sha256(os.fsencode(store.location)).hexdigest()[:16]
    return FileLock(cache_folder("locks") / f"queue-{name}", blocking=False)


def is_served(store: Store) -> bool:
    """Whether a process on this machine is working through the queue."""
    with suppress(Timeout), _lock(store):
        return False
    return True


def waiting(store: Store) -> dict[str, Waiting]:
    """In order, with the one that is running."""
    return dict(sorted(store.in_every_study(WAITING).items(), key=lambda entry: entry[1].since))


def enqueue(claim: Claim, options: list[str]) -> None:
    place = Waiting(since=time.time(), folder=os.getcwd(), options=options)
    claim.write({WAITING.name: place.model_dump_json()}, claim.row.progress, "stopped")


def serve_in_background(store: Store) -> None:
    if not is_served(store):
        in_background(store, ["queue", "--wait"], log_of(store, "evaltune-queue"))


def serve(store: Store) -> None:
    """Until the queue is empty. Only one process serves it, and the others wait for that one."""
    while True:
        with suppress(Timeout, Locked, Unreachable):
            if not waiting(store):
                return
            with _lock(store):
                while _run_next(store):
                    pass
        time.sleep(POLL_SECONDS)


def _run_next(store: Store) -> bool:
    """Returns whether there was one."""
    queue = waiting(store)
    for name, place in queue.items():
        with suppress(InputError):  # it has just been deleted or renamed
            study = StoredStudy.read(store, name)
            if study.state == "running":
                time.sleep(POLL_SECONDS)
            elif study.settings.is_provisional and study.settings.baseline in queue:
                continue
            else:
                _run(store, study, place)
        return True
    return False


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
        raise KeyboardInterrupt
    if status and StoredStudy.read(store, name).state == "queued":
        row = store.row(name)
        progress = StoredStudy.of(store, row).progress.model_copy(update={"line": reason})
        Claim(store, name, row.settings, row, {}).write({}, progress.model_dump_json(), "failed")
    if waiting(store).get(name) == place:
        store.forget(name, WAITING)
