"""All of a running study's writing, on a thread of its own, so that the games never wait for the database."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from tuning.store.documents import LOG, Document, InMemory, Journal, Key
from tuning.store.location import Unreachable
from tuning.store.ownership import Claim, patiently

HEARTBEAT_SECONDS = 0.5
PARTING_SECONDS = 5  # that a study which is told to stop waits for a locked store


# Shows the study elsewhere, if that is due. It is given the study's state, its journal, and a function to call often.
Show = Callable[[str, Journal, Callable[[], None]], None]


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
