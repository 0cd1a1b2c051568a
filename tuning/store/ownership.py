"""One process owns a study and writes it, on a thread so that no game waits. A dead owner's claim lapses."""

import json
import os
import socket
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Protocol

import psutil
import sqlalchemy as sa

from params.errors import InputError, RunError
from tuning.store.database import IS_NOT_LOG, Result, Store, StudyRow, journal, studies
from tuning.store.documents import LOG, Document, InMemory, Journal, Key
from tuning.store.location import Locked, Unreachable

SILENT_SECONDS = 60  # after which an owner on another machine counts as dead
HEARTBEAT_SECONDS = 0.5
PARTING_SECONDS = 5  # that a study which is told to stop waits for a locked store


# Shows the study elsewhere, if that is due. It is given the study's state, its journal, and a function to call often.
Show = Callable[[str, Journal, Callable[[], None]], None]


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


class _Overtaken(Exception):
    """The study's state has changed while it was being shown."""


class Writer:
    """A journal whose documents reach the store within a heartbeat, all that are waiting in one transaction."""

    def __init__(self, claim: Claim, progress: str, show: Show, warn: Callable[[str], None]) -> None:
        self._claim = claim
        self._show = show
        self._flushed = 0.0
        self._warn = warn
        self.progress, self.stop_requested = progress, False
        self._journal = InMemory(claim.store.documents(claim.row))  # no one else writes it, so it is read once
        self._is_cut_off = False
        self._unwritten: dict[str, str] = {}
        self._lock = threading.Lock()
        self._wake = threading.Event()
        self._final_state: str | None = None
        self._error: BaseException | None = None
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def read(self, key: Key[Document]) -> Document | None:
        if not key.name.startswith(LOG):
            return self._journal.read(key)
        with self._lock:
            text = self._unwritten.get(key.name)
        return key.kind.model_validate_json(text) if text else self._claim.store.document(self._claim.row.name, key)

    def write(self, key: Key[Document], document: Document) -> None:
        text = document.model_dump_json()
        if not key.name.startswith(LOG):
            self._journal.texts[key.name] = text
        with self._lock:
            self._unwritten[key.name] = text

    def check(self) -> None:
        if self._error:
            raise self._error

    def _flush(self, final_state: str | None = None) -> None:
        self._flushed = time.monotonic()
        with self._lock:
            documents = dict(self._unwritten)
        self.stop_requested |= self._claim.write(documents, self.progress, final_state)
        with self._lock:
            self._unwritten = {key: text for key, text in self._unwritten.items() if text is not documents.get(key)}

    def _carry_on(self, state: str | None) -> None:
        if state != self._final_state:
            raise _Overtaken
        if time.monotonic() - self._flushed > HEARTBEAT_SECONDS:
            self._flush()

    def _step(self) -> bool:
        """Returns whether the claim has been given up."""
        state = self._final_state
        self._flush()
        with suppress(_Overtaken):
            self._show(state or "running", self, partial(self._carry_on, state))
            if state:
                self._flush(state)
                return True
            self._wake.wait(HEARTBEAT_SECONDS)
        return False

    def _step_if_reachable(self) -> bool:
        """The games go on meanwhile, and what they find is written when the server is back."""
        try:
            is_done = self._step()
        except Unreachable:
            if not self._is_cut_off:
                self._warn(f"Lost the connection to {self._claim.store.label}. The study goes on, and keeps trying.")
            self._is_cut_off = True
            time.sleep(HEARTBEAT_SECONDS)
            return False
        self._is_cut_off = False
        return is_done

    def _run(self) -> None:
        try:
            while not patiently(self._claim.store, self._step_if_reachable, self._warn):
                pass
        except BaseException as error:
            self._error = error
            try:
                self._flush("failed")
            except Exception:  # the first error is the one to report
                return

    def finish(self, tick: Callable[[], None]) -> None:
        """Returns once everything is in the store. `tick` may raise, to give up waiting."""
        self._final_state = "finished"
        self._wake.set()
        while self._thread.is_alive():
            self._thread.join(0.05)
            tick()
        self.check()

    def abandon(self, state: str) -> None:
        self._final_state = state
        self._wake.set()
        self._thread.join(PARTING_SECONDS)
