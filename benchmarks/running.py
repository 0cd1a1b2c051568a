"""What the benchmarks share: the command, studies with no store, and a look into a store."""

import socket
import sqlite3
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

from sim.contract import Player, Target
from tuning.playing.arena import Arena
from tuning.playing.faults import FaultLog
from tuning.playing.workers import BatchResult, Deliver, Games, Workers, play_batch
from tuning.records.journal import StageRecord
from tuning.records.settings import Choices
from tuning.store.database import Store
from tuning.store.documents import InMemory
from tuning.study.budget import Budget, planned_attempt
from tuning.study.running import run_stages
from tuning.study.sets import SetResolver
from tuning.study.setup import settings_for
from tuning.study.stage import Context
from tuning.study.watcher import Watcher

TUNE = [sys.executable, "-m", "tuning"]


class Inline:
    """Workers that play on the caller's thread."""

    batch_seconds = 1.0

    def __init__(self, target: Target) -> None:
        self._target = target

    def slots(self) -> int:
        return 1

    def prepare(self, deliver: Deliver) -> None:
        deliver(BatchResult([]))

    def submit(self, batch: Sequence[Games], deliver: Deliver) -> None:
        deliver(play_batch(self._target, batch))

    def close(self) -> None: ...


def quiet_arena(target: Target, workers: Workers | None = None) -> Arena:
    baseline = Player(target.schema.defaults())
    return Arena(target, workers or Inline(target), FaultLog(target), baseline, lambda games: None)


def study_in_memory(
    target: Target, budgets: Sequence[Budget], seed: int, workers: Workers | None = None, effort: str | None = None
) -> Context:
    """As `tune start` would set it up, by default at the cheapest effort, with an extension for each further budget."""
    watcher = Watcher()
    sets = SetResolver(target, Store("unused.db"), watcher.warn)
    settings = settings_for("bench", target, Choices(seed=seed, effort=effort), sets, None, watcher.warn)
    attempts = [planned_attempt(target, effort or target.efforts.names[0], budget) for budget in budgets]
    return Context(
        settings.model_copy(update={"attempts": attempts}), quiet_arena(target, workers), InMemory(), watcher
    )


def searched(context: Context) -> StageRecord:
    """The last stage of its first search."""
    return run_stages(context, context.settings.attempts[0], [])[-1]


def seconds_for(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def query(store: Path, sql: str) -> list[tuple[str | float, ...]]:
    try:
        with closing(sqlite3.connect(f"file:{store}?mode=rw", uri=True, timeout=30)) as connection:
            return connection.execute(sql).fetchall()
    except sqlite3.OperationalError:  # not made yet
        return []
