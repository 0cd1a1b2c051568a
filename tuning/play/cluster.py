"""Playing on a Dask cluster. Workers only play: they need the same code and files, and no access to the store."""

import hashlib
import inspect
import logging
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from functools import cache
from typing import Any

from params.errors import InputError, RunError
from sim.contract import Target
from sim.machine.cache import source_hash
from sim.registry import load_target
from tuning.play import matches as match_rules
from tuning.play.matches import Match
from tuning.play.workers import BatchResult, play_batch

CONNECT_SECONDS = 10
FIRST_WORKER_SECONDS = 10
LOST_WORKERS_SECONDS = 60  # long enough for a worker to be restarted

_loading = threading.Lock()
_targets: dict[tuple[str, str], Target] = {}


@cache
def code_version() -> str:
    return hashlib.sha256((source_hash() + inspect.getsource(match_rules)).encode()).hexdigest()[:16]


def play_on_worker(code: str, reference: str, version: str, matches: Sequence[Match]) -> BatchResult:
    from distributed import get_worker

    refusal = f"The worker at {get_worker().address} was refused:"
    if code != code_version():
        raise RunError(f"{refusal} it has other evaltune code. Install the same version there, and restart it.")
    with _loading:
        if (reference, version) not in _targets:
            try:
                target = load_target(reference, build=False)
                same = target.version == version
            except InputError as error:
                raise RunError(f"{refusal} {error}") from None
            if not same:
                raise RunError(
                    f"{refusal} its bot, referee or {reference} differs from this machine's. Copy them there."
                )
            target.prepare()
            _targets[reference, version] = target
    return play_batch(_targets[reference, version], matches)


class Cluster:
    batch_seconds = 1.0

    def __init__(self, target: Target, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError("--scheduler needs Dask. Install it with: pip install 'evaltune[cluster]'") from None
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        try:
            self._client: Any = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise RunError(
                f"No Dask scheduler answers at {address} ({error}). Start one with: dask scheduler"
            ) from None
        self._address, self._executor = address, self._client.get_executor(pure=False)
        self._identity = code_version(), target.reference, target.version
        self._slots, self._counted = 0, -1.0
        self._give_up = time.monotonic() + FIRST_WORKER_SECONDS

    def slots(self) -> int:
        now = time.monotonic()
        if now - self._counted > 1:
            if self._client.status != "running":
                raise RunError(f"The scheduler at {self._address} is gone. Start it again; the same command resumes.")
            self._slots, self._counted = sum(self._client.nthreads().values()), now
            if self._slots:
                self._give_up = now + LOST_WORKERS_SECONDS
            elif now > self._give_up:
                raise RunError(f"The scheduler has no workers. Start one with: dask worker {self._address}")
        return max(1, self._slots)

    def prepare(self) -> "Future[object]":
        return self._executor.submit(play_on_worker, *self._identity, [])

    def submit(self, matches: Sequence[Match]) -> "Future[BatchResult]":
        return self._executor.submit(play_on_worker, *self._identity, matches)

    def close(self) -> None:
        self._client.close(timeout=1)
