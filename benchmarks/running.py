"""What the benchmarks share: the command, an arena with no study, and a look into a store."""

import socket
import sqlite3
import sys
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from sim.contract import Target
from tuning.play.arena import Arena
from tuning.play.faults import FaultLog
from tuning.play.workers import Workers

TUNE = [sys.executable, "-m", "tuning"]


def quiet_arena(target: Target, workers: Workers) -> Arena:
    return Arena(target, workers, FaultLog(target), lambda games: None)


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


def query(store: Path, sql: str) -> list[Any]:
    try:
        with closing(sqlite3.connect(f"file:{store}?mode=rw", uri=True, timeout=30)) as connection:
            return connection.execute(sql).fetchall()
    except sqlite3.OperationalError:  # not made yet
        return []
