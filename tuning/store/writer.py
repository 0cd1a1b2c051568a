"""All of a running study's writing, on a thread of its own, so that the games never wait for the database."""

import threading
from collections.abc import Callable

from tuning.store.documents import Document, Key
from tuning.store.ownership import Claim, patiently

HEARTBEAT_SECONDS = 0.5
PARTING_SECONDS = 5  # that a study which is told to stop waits for a locked store


class Writer:
    """A journal whose documents reach the store within a heartbeat, all that are waiting in one transaction."""

    def __init__(self, claim: Claim, progress: str, chore: Callable[[], bool], warn: Callable[[str], None]) -> None:
        """`chore` does one piece of the less urgent writing, and says whether there is more."""
        self._claim = claim
        self._chore = chore
        self._warn = warn
        self.progress, self.stop_requested = progress, False
        self._unwritten: dict[str, str] = {}
        self._lock = threading.Lock()
        self._wake = threading.Event()
        self._final_state: str | None = None
        self._error: BaseException | None = None
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def read(self, key: Key[Document]) -> Document | None:
        if text := self._unwritten.get(key.name):
            return key.kind.model_validate_json(text)
        return self._claim.store.read(self._claim.row, key)

    def write(self, key: Key[Document], document: Document) -> None:
        text = document.model_dump_json()
        with self._lock:
            self._unwritten[key.name] = text

    def check(self) -> None:
        if self._error:
            raise self._error

    def _flush(self, final_state: str | None = None) -> None:
        with self._lock:
            documents = dict(self._unwritten)
        self.stop_requested |= self._claim.write(documents, self.progress, final_state)
        with self._lock:
            self._unwritten = {key: text for key, text in self._unwritten.items() if text is not documents.get(key)}

    def _step(self) -> bool:
        """Returns whether the claim has been given up."""
        state = self._final_state
        self._flush()
        with self._claim.store.explaining():
            busy = state in (None, "finished") and self._chore()
        if state and not busy:
            self._flush(state)
            return True
        if not busy:
            self._wake.wait(HEARTBEAT_SECONDS)
        return False

    def _run(self) -> None:
        try:
            while not patiently(self._claim.store, self._step, self._warn):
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
