"""Where games are played: this machine's threads, or a Dask cluster."""

import queue
import threading
import time
from collections.abc import Callable, Sequence
from contextvars import copy_context
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from sim.contract import Outcomes, Player, Seeds, Target
from tuning.playing.blame import with_blame


@dataclass(frozen=True)
class Games:
    """A game a seed, with one lineup."""

    players: Sequence[Player]
    effort: str
    seeds: Seeds
    baseline: Player  # values that are trusted to finish a game


@dataclass(frozen=True)
class BatchResult:
    outcomes: list[Outcomes]
    seconds: float = 0.0


Deliver = Callable[[BatchResult | BaseException], None]  # called once, on any thread


def play_batch(target: Target, batch: Sequence[Games]) -> BatchResult:
    start = time.perf_counter()
    outcomes = [with_blame(target, games.players, games.effort, games.seeds, games.baseline) for games in batch]
    playing = time.perf_counter() - start - sum(each.build_seconds for each in outcomes)
    return BatchResult(outcomes, playing)


class Workers(Protocol):
    batch_seconds: float  # how long a batch should take

    def slots(self) -> int:
        """How many batches can be played at once, right now. Called several times a second."""

    def prepare(self, deliver: Deliver) -> None: ...

    def submit(self, batch: Sequence[Games], deliver: Deliver) -> None: ...

    def close(self) -> None: ...


def default_jobs(needs_spare_core: bool = False) -> int:
    from joblib import cpu_count  # knows of affinity and of a container's quota

    return max(1, cpu_count() - needs_spare_core)


class Threads:
    """Kernels release the GIL and outside bots are processes. A game that is still in play holds up no exit."""

    batch_seconds = 0.1

    def __init__(self, target: Target, jobs: int) -> None:
        self._target = target
        self._jobs = jobs
        self._closed = False
        self._tasks: queue.SimpleQueue[tuple[Callable[[], BatchResult], Deliver] | None] = queue.SimpleQueue()
        for _ in range(jobs):
            threading.Thread(target=copy_context().run, args=(self._work,), daemon=True).start()

    def _work(self) -> None:
        while (task := self._tasks.get()) and not self._closed:
            work, deliver = task
            try:
                deliver(work())
            except BaseException as error:
                deliver(error)

    def slots(self) -> int:
        return self._jobs

    def _prepared(self) -> BatchResult:
        self._target.prepare()
        return BatchResult([])

    def prepare(self, deliver: Deliver) -> None:
        self._tasks.put((self._prepared, deliver))

    def submit(self, batch: Sequence[Games], deliver: Deliver) -> None:
        for games in batch:
            self._target.builds.foresee(games.players, games.effort)
        self._tasks.put((partial(play_batch, self._target, batch), deliver))

    def close(self) -> None:
        self._closed = True
        for _ in range(self._jobs):
            self._tasks.put(None)
