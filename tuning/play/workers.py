"""Where games are played: this machine's threads, or a Dask cluster."""

import os
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Protocol

from sim.contract import Target
from tuning.judge.statistics import Floats
from tuning.play.matches import Match, Sitting, play_match


@dataclass(frozen=True)
class BatchResult:
    played: list[tuple[Floats, list[Sitting]]]  # by match
    seconds: float
    cpu_seconds: float  # of the playing thread, so without other programs


def play_batch(target: Target, matches: Sequence[Match]) -> BatchResult:
    start, cpu_start = time.perf_counter(), time.thread_time()
    played = [play_match(target, match) for match in matches]
    return BatchResult(played, time.perf_counter() - start, time.thread_time() - cpu_start)


class Workers(Protocol):
    batch_seconds: float  # how long a batch should take

    def slots(self) -> int:
        """How many batches can be played at once, right now."""

    def prepare(self) -> "Future[object]": ...

    def submit(self, matches: Sequence[Match]) -> "Future[BatchResult]": ...

    def close(self) -> None: ...


def default_jobs(deterministic: bool) -> int:
    """A bot that watches the clock plays worse on a full machine, so it is left a spare core."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return cores if deterministic else max(1, cores - 1)


class Threads:
    """Kernels release the GIL and outside bots are processes, so threads are enough."""

    batch_seconds = 0.1

    def __init__(self, target: Target, jobs: int) -> None:
        self._target, self._jobs, self._pool = target, jobs, ThreadPoolExecutor(jobs)

    def slots(self) -> int:
        return self._jobs

    def prepare(self) -> "Future[object]":
        return self._pool.submit(self._target.prepare)

    def submit(self, matches: Sequence[Match]) -> "Future[BatchResult]":
        return self._pool.submit(play_batch, self._target, matches)

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
