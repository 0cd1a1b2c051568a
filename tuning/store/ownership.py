"""One process owns a study and writes it. A dead owner's claim needs no cleaning up."""

import json
import os
import socket
import time
from collections.abc import Callable, Mapping
from typing import Protocol

import psutil
import sqlalchemy as sa

from params.errors import InputError, RunError
from tuning.store.database import IS_NOT_LOG, Result, Store, StudyRow, journal, studies
from tuning.store.location import Locked

SILENT_SECONDS = 60  # after which an owner on another machine counts as dead


def _started(process: psutil.Process) -> int:
    """Seconds from boot to its start, which tell it from a later process with the same number."""
    return round(process.create_time() - psutil.boot_time())


class Owned(Protocol):
    @property
    def owner(self) -> str: ...

    @property
    def heartbeat(self) -> float: ...


def this_process() -> str:
    """As an owner."""
    return json.dumps([socket.gethostname(), os.getpid(), _started(psutil.Process())])


def live_owner(row: Owned) -> str | None:
    """Who is running it, in words."""
    if not row.owner:
        return None
    host, pid, started = json.loads(row.owner)
    if host != socket.gethostname():
        alive = time.time() - row.heartbeat < SILENT_SECONDS
    else:
        try:
            process = psutil.Process(pid)
            alive = abs(_started(process) - started) <= 2 and process.status() != psutil.STATUS_ZOMBIE
        except psutil.Error:
            alive = False
    return f"process {pid} on {host}" if alive else None


def refuse_if_running(row: StudyRow) -> None:
    if owner := live_owner(row):
        raise InputError(f"The study '{row.name}' is already running ({owner}). Wait for it, or stop it.")


def request_stop(store: Store, name: str) -> None:
    store.refuse_if_read_only()
    with store.transaction() as connection:
        connection.execute(studies.update().where(studies.c.name == name).values(stop_requested=True))


def _paused_neighbours(store: Store) -> list[str]:
    def is_paused(owner: str) -> bool:
        host, pid, _ = json.loads(owner)
        try:
            return host == socket.gethostname() and psutil.Process(pid).status() == psutil.STATUS_STOPPED
        except psutil.Error:
            return False

    rows = map(store.row, store.names())
    return [f"the paused study '{row.name}' ({live_owner(row)})" for row in rows if row.owner and is_paused(row.owner)]


def patiently(store: Store, write: Callable[[], Result], warn: Callable[[str], None]) -> Result:
    """A process that is paused in the middle of a write holds SQLite's one lock until it goes on."""
    warned = False
    while True:
        try:
            return write()
        except Locked:
            if not warned:
                holder = " or ".join(_paused_neighbours(store)) or "another program"
                warn(f"Waiting to write {store.label}, which is locked by {holder}. Resume or end that.")
            warned = True


class Claim:
    """The right to write one study. Every write checks it, in case it was taken over while this machine slept."""

    def __init__(
        self, store: Store, name: str, settings: str, seen: StudyRow | None, documents: Mapping[str, str]
    ) -> None:
        """`seen` is the study's row as it was when `settings` were made; None makes a new study."""
        self.store, self._name = store, name
        self._owner = this_process()
        ours = {"settings": settings, "state": "running", "owner": self._owner, "heartbeat": time.time()}
        with store.transaction() as connection:
            if seen is None:
                try:
                    claimed = bool(connection.execute(studies.insert().values(name=name, **ours)))
                except sa.exc.IntegrityError:
                    claimed = False
            else:
                stored = seen.old_settings or seen.settings
                unchanged = studies.c.name == name, studies.c.owner == seen.owner, studies.c.settings == stored
                update = studies.update().where(*unchanged).values(stop_requested=False, **ours)
                claimed = connection.execute(update).rowcount > 0
            if not claimed:
                raise InputError(f"The study '{name}' is already running: another process has just started it.")
            if seen and seen.upgraded_journal is not None:
                connection.execute(journal.delete().where(journal.c.study == name, IS_NOT_LOG))
                self._put(connection, seen.upgraded_journal)
            self._put(connection, documents)
        self.row = store.row(name)

    def _put(self, connection: sa.Connection, documents: Mapping[str, str]) -> None:
        for key, text in documents.items():
            entry = journal.c.study == self._name, journal.c.key == key
            if not connection.execute(journal.update().where(*entry).values(document=text)).rowcount:
                connection.execute(journal.insert().values(study=self._name, key=key, document=text))

    def write(self, documents: Mapping[str, str], progress: str, final_state: str | None = None) -> bool:
        """Returns whether someone has asked the study to stop. A `final_state` gives the claim up."""
        ours = studies.c.name == self._name, studies.c.owner == self._owner
        ending = {"state": final_state, "owner": ""} if final_state else {}
        with self.store.transaction() as connection:
            update = studies.update().where(*ours).values(heartbeat=time.time(), progress=progress, **ending)
            if not connection.execute(update).rowcount:
                raise RunError(f"The study '{self._name}' was deleted or taken over by another process.")
            self._put(connection, documents)
            stop = connection.scalar(sa.select(studies.c.stop_requested).where(studies.c.name == self._name))
        self.store.check_in_place()
        return bool(stop)
