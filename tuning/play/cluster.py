"""Playing on a Dask cluster. Workers only play: they need the same evaltune, and no access to the store."""

import logging
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from params.errors import InputError, RunError
from sim.cache import source_hash
from sim.contract import VOID, Fault, Outcomes, Target
from sim.process import clock
from tuning.play.workers import BatchResult, Deliver, Games, play_batch

if TYPE_CHECKING:
    from distributed import Future

CONNECT_SECONDS = 10
FIRST_WORKER_SECONDS = 10
LOST_WORKERS_SECONDS = 60  # long enough for a worker to be restarted
ROLL_CALL_SECONDS = 0.5
FATAL_DEATHS = 3  # of workers that were playing one task

_targets: dict[str, Target] = {}  # on a worker, by command


def code_version() -> str:
    return source_hash("params/**/*.py", "sim/**/*.py", "tuning/play/*.py")


def enlist(code: str, command: str, pickled: bytes) -> None:
    import cloudpickle

    if code != code_version():
        raise RunError("it has other evaltune code. Install the same version there, and restart it")
    target = cloudpickle.loads(pickled)
    target.prepare()
    _targets[command] = target


def play_on_worker(command: str, batch: Sequence[Games]) -> BatchResult:
    return play_batch(_targets[command], batch)


def dismiss(command: str) -> None:
    if target := _targets.pop(command, None):
        target.close()


@dataclass(eq=False)
class Task:
    batch: Sequence[Games]
    deliver: Deliver
    deaths: int = 0
    future: "Future | None" = None


class Cluster:
    """Places each task itself, so that it knows which workers fit and which task a dead one was playing."""

    batch_seconds = 1.0

    def __init__(self, target: Target, address: str, warn: Callable[[str], None]) -> None:
        try:
            import cloudpickle
            from distributed import Client
        except ImportError:
            raise InputError("--scheduler needs Dask. Install evaltune's extra 'cluster'.") from None
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        self._command, self._pickled = uuid.uuid4().hex, cloudpickle.dumps(target)
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise RunError(
                f"No Dask scheduler answers at {address} ({error}). Start one with: dask scheduler"
            ) from None
        self._address, self._warn, self._seats = address, warn, target.seats
        self._threads: dict[str, int] = {}  # of every worker there is
        self._enlisting: dict[str, Future] = {}
        self._playing: dict[str, list[Task]] = {}  # by worker that fits
        self._refused: dict[str, str] = {}
        self._unplaced: list[Task] = []
        self._ready: list[Deliver] = []
        self._settling, self._called = threading.Lock(), -np.inf
        self._give_up = clock.now() + FIRST_WORKER_SECONDS

    def slots(self) -> int:
        if clock.now() - self._called > ROLL_CALL_SECONDS:
            self._roll_call()
        for worker, future in [entry for entry in self._enlisting.items() if entry[1].done()]:
            del self._enlisting[worker]
            if future.status == "finished":
                self._playing[worker] = []
            else:
                self._refused[worker] = f"The worker at {worker} is left out: {_error_of(future)}."
                self._warn(self._refused[worker])
        while self._playing and self._ready:
            self._ready.pop()(BatchResult([]))
        self._place()
        return max(1, sum(self._threads[worker] for worker in self._playing))

    def _roll_call(self) -> None:
        gone = RunError(f"The scheduler at {self._address} is gone. Start it again; the same command resumes.")
        if self._client.status != "running":
            raise gone
        try:
            self._threads, self._called = self._client.nthreads(), clock.now()
        except OSError:
            raise gone from None
        self._enlisting = {worker: each for worker, each in self._enlisting.items() if worker in self._threads}
        for worker in self._playing.keys() - self._threads.keys():
            for task in self._playing.pop(worker):
                if self._settle(task):
                    self._lost(task)
        for worker in self._threads.keys() - {*self._playing, *self._enlisting, *self._refused}:
            arguments = code_version(), self._command, self._pickled
            self._enlisting[worker] = self._client.submit(enlist, *arguments, workers=[worker], pure=False)
        if self._playing or self._enlisting:
            self._give_up = self._called + (LOST_WORKERS_SECONDS if self._playing else FIRST_WORKER_SECONDS)
        elif self._called > self._give_up:
            reasons = [f"The scheduler has no workers that fit. Start one with: dask worker {self._address}"]
            raise RunError("\n".join([*reasons, *self._refused.values()]))

    def _lost(self, task: Task) -> None:
        """Its worker died. Play it again, a game at a time if that keeps happening, until one game is to blame."""
        again = Task(task.batch, task.deliver, task.deaths + 1)
        if again.deaths > 1 and sum(len(games.seeds) for games in task.batch) > 1:
            self._unplaced += _split(again)
        elif again.deaths < FATAL_DEATHS:
            self._unplaced.append(again)
        else:
            fault = Fault(None, f"killed {FATAL_DEATHS} Dask workers")
            task.deliver(BatchResult([Outcomes(np.full((1, self._seats), VOID), [fault])]))

    def _place(self) -> None:
        for tasks in self._playing.values():
            tasks[:] = [task for task in tasks if task.future]
        while self._unplaced and self._playing:
            worker = min(self._playing, key=lambda each: len(self._playing[each]) / self._threads[each])
            tasks = self._playing[worker]
            # A suspect has its worker to itself, so that no other task shares the blame.
            if tasks and any(task.deaths for task in (self._unplaced[0], *tasks)):
                return
            tasks.append(task := self._unplaced.pop(0))
            task.future = self._client.submit(play_on_worker, self._command, task.batch, workers=[worker], pure=False)
            task.future.add_done_callback(lambda future, task=task: self._collect(task, future))

    def _settle(self, task: Task) -> bool:
        """True for just one of the two that may come: the task's result, and the news of its worker's death."""
        with self._settling:
            future, task.future = task.future, None
        return future is not None

    def _collect(self, task: Task, future: "Future") -> None:
        """A result may die with its worker on the way here. The next roll call then settles the task."""
        while task.future:
            try:
                result = future.result(CONNECT_SECONDS)
            except Exception as error:
                if future.status != "error":
                    if self._client.status != "running":
                        return
                    time.sleep(ROLL_CALL_SECONDS)
                    continue
                result = error
            if self._settle(task):
                task.deliver(result)

    def prepare(self, deliver: Deliver) -> None:
        self._ready.append(deliver)

    def submit(self, batch: Sequence[Games], deliver: Deliver) -> None:
        self._unplaced.append(Task(batch, deliver))
        self._place()

    def close(self) -> None:
        with suppress(Exception):
            self._client.run(dismiss, self._command, workers=list(self._playing), on_error="ignore", callback_timeout=2)
        with suppress(Exception):
            self._client.close(timeout=1)


def _error_of(future: "Future") -> str:
    try:
        return str(future.result()).rstrip(".")
    except Exception as error:
        return str(error).rstrip(".")


def _split(task: Task) -> list[Task]:
    """A task for each game. The last to finish delivers them all."""
    places = [(index, row) for index, games in enumerate(task.batch) for row in range(len(games.seeds))]
    found: dict[tuple[int, int], Outcomes] = {}

    def joined(index: int) -> Outcomes:
        rows = [found[place] for place in places if place[0] == index]
        faults = [replace(fault, row=row) for row, each in enumerate(rows) for fault in each.faults]
        return Outcomes(np.vstack([each.scores for each in rows]), faults)

    def single(index: int, row: int) -> Task:
        def deliver(result: BatchResult | BaseException) -> None:
            if isinstance(result, BaseException):
                return task.deliver(result)
            found[index, row] = result.outcomes[0]
            if len(found) == len(places):
                task.deliver(BatchResult(list(map(joined, range(len(task.batch)))), Cluster.batch_seconds))

        games, rows = task.batch[index], slice(row, row + 1)
        one = replace(games, players=[player.part(rows) for player in games.players], seeds=games.seeds[rows])
        return Task([one], deliver, FATAL_DEATHS - 2)

    return [single(*place) for place in places]
