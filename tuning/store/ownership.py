"""One process owns a study and writes it. A dead owner's claim needs no cleaning up."""

import json
import os
import socket
import time
from typing import Any

import psutil
import sqlalchemy as sa

from params.errors import InputError, RunError
from tuning.store.database import Store, journal, studies

SILENT_SECONDS = 60  # after which an owner on another machine counts as dead


def _started(process: psutil.Process) -> int:
    """Seconds from boot to its start, which tell it from a later process with the same number."""
    return round(process.create_time() - psutil.boot_time())


def live_owner(row: Any) -> str | None:
    """Who is running the study, in words."""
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


def refuse_if_running(row: Any) -> None:
    if owner := live_owner(row):
        raise InputError(f"The study '{row.name}' is already running ({owner}). See tune status, or tune stop.")


def request_stop(store: Store, name: str) -> None:
    with store.transaction() as connection:
        connection.execute(studies.update().where(studies.c.name == name).values(stop_requested=True))


class Claim:
    """The right to write one study. Every write checks it, in case it was taken over while this machine slept."""

    def __init__(self, store: Store, name: str, settings: str, seen: Any | None) -> None:
        """`seen` is the study's row as it was when `settings` were drawn up; None makes a new study."""
        self._store, self._name = store, name
        self._owner = json.dumps([socket.gethostname(), os.getpid(), _started(psutil.Process())])
        ours = {"settings": settings, "state": "running", "owner": self._owner, "heartbeat": time.time()}
        with store.transaction() as connection:
            if seen is None:
                try:
                    claimed = bool(connection.execute(studies.insert().values(name=name, **ours)))
                except sa.exc.IntegrityError:
                    claimed = False
            else:
                unchanged = studies.c.name == name, studies.c.owner == seen.owner, studies.c.settings == seen.settings
                claimed = (
                    connection.execute(studies.update().where(*unchanged).values(stop_requested=False, **ours)).rowcount
                    > 0
                )
            if not claimed:
                raise InputError(f"The study '{name}' is already running: another process has just started it.")

    def _update(self, connection: sa.Connection, **values: Any) -> None:
        ours = studies.c.name == self._name, studies.c.owner == self._owner
        if not connection.execute(studies.update().where(*ours).values(heartbeat=time.time(), **values)).rowcount:
            raise RunError(f"The study '{self._name}' was deleted or taken over by another process.")

    def read(self, key: str) -> Any:
        return self._store.read(self._name, key)

    def write(self, key: str, document: Any) -> None:
        text = json.dumps(document, separators=(",", ":"))
        with self._store.transaction() as connection:
            self._update(connection)
            entry = journal.c.study == self._name, journal.c.key == key
            if not connection.execute(journal.update().where(*entry).values(document=text)).rowcount:
                connection.execute(journal.insert().values(study=self._name, key=key, document=text))

    def beat(self, progress: dict[str, Any]) -> bool:
        """Publish progress. Returns whether someone has asked the study to stop."""
        with self._store.transaction() as connection:
            self._update(connection, progress=json.dumps(progress))
            return bool(connection.scalar(sa.select(studies.c.stop_requested).where(studies.c.name == self._name)))

    def release(self, state: str, progress: dict[str, Any]) -> None:
        with self._store.transaction() as connection:
            self._update(connection, state=state, owner="", progress=json.dumps(progress))
