"""Playing on a Dask cluster. Workers only play: they need the same evaltune, and no access to the store.

A worker that fits is given resources named after this command. Dask then places the tasks, and replaces lost ones.
"""

import concurrent.futures
import logging
import threading
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from params.errors import InputError, RunError
from sim.cache import source_hash
from sim.contract import VOID, Fault, Outcomes, Target
from sim.process import clock
from tuning.playing.workers import BatchResult, Deliver, Games, play_batch

if TYPE_CHECKING:
    from distributed import Future, Worker

CONNECT_SECONDS = 10
CLOSE_SECONDS = 4
FIRST_WORKER_SECONDS = 10
LOST_WORKERS_SECONDS = 60  # long enough for a worker to be restarted
ROLL_CALL_SECONDS = 0.5
SILENT_SECONDS = 120  # of the scheduler, before it counts as gone
FATAL_DEATHS = 3  # of workers that were playing one task

_targets: dict[str, Target] = {}  # on a worker, by command


def code_version() -> str:
    return source_hash("params/**/*.py", "sim/**/*.py", "tuning/playing/*.py")


def enlist(code: str, command: str, pickled: bytes) -> None:
    import cloudpickle

    if code != code_version():
        raise RunError("it has other evaltune code. Install the same version there, and restart it")
    target = cloudpickle.loads(pickled)
    target.prepare()
    _targets[command] = target


def _resources(command: str, games: float, suspects: float) -> dict[str, float]:
    return {f"{command} games": games, f"{command} suspects": suspects}


async def offer(command: str, spare: int, dask_worker: "Worker") -> None:
    await dask_worker.set_resources(**_resources(command, max(1, dask_worker.state.nthreads - spare), 1))


async def dismiss(command: str, dask_worker: "Worker") -> None:
    await dask_worker.set_resources(**_resources(command, 0, 0))
    if command in _targets:
        _targets.pop(command).close()


def play_on_worker(command: str, task: str, batch: Sequence[Games]) -> BatchResult | None:
    """None if the task was begun before. Its worker died then, and it may have been the cause."""
    from distributed import get_client, get_worker

    client = get_client()
    if task in client.get_metadata(command, {}).values():
        return None
    client.set_metadata([command, f"{get_worker().id} {threading.get_ident()}"], task)
    return play_batch(_targets[command], batch)


@dataclass(frozen=True)
class Task:
    batch: Sequence[Games]
    deliver: Deliver
    deaths: int = 0
    name: str = field(default_factory=lambda: uuid.uuid4().hex)


class Cluster:
    batch_seconds = 1.0

    def __init__(self, target: Target, address: str, spare_cores: int, warn: Callable[[str], None]) -> None:
        try:
            import cloudpickle
            from distributed import Client
        except ImportError:
            raise InputError("--scheduler needs Dask. Install evaltune's extra 'cluster'.") from None
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        self._command = uuid.uuid4().hex
        self._pickled = cloudpickle.dumps(target)
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise RunError(
                f"No Dask scheduler answers at {address} ({error}). Start one with: dask scheduler"
            ) from None
        self._address = address
        self._spare = spare_cores
        self._warn = warn
        self._seats = target.seats
        self._enlisting: dict[str, Future] = {}  # by worker
        self._slots: dict[str, int] = {}  # by worker that fits
        self._refusals: dict[str, str] = {}
        self._ids: dict[str, object] = {}
        self._paused: set[str] = set()
        self._free_slots = 0
        self._warnings: list[str] = []
        self._ready: list[Deliver] = []
        self._sent: dict[concurrent.futures.Future[BatchResult | None], Task] = {}
        self._give_up = clock.now() + FIRST_WORKER_SECONDS
        self._answered = clock.now()
        self._error: BaseException | None = None
        self._closing = threading.Event()
        # A call to a silent scheduler never returns, so the study's own thread makes none.
        threading.Thread(target=self._keep_calling, daemon=True).start()

    def slots(self) -> int:
        if self._error:
            raise self._error
        if clock.now() - self._answered > SILENT_SECONDS:
            raise self._gone()
        while self._warnings:
            self._warn(self._warnings.pop(0))
        while self._free_slots and self._ready:
            self._ready.pop()(BatchResult([]))
        return max(1, self._free_slots)

    def _keep_calling(self) -> None:
        try:
            while not self._closing.is_set():
                self._roll_call()
                self._answered = clock.now()
                self._closing.wait(ROLL_CALL_SECONDS)
        except Exception as error:
            self._error = error if isinstance(error, RunError) else self._gone()

    def _gone(self) -> RunError:
        return RunError(f"The scheduler at {self._address} is gone. Start it again; the same command resumes.")

    def _roll_call(self) -> None:
        if self._client.status != "running":
            raise self._gone()
        workers = self._client.scheduler_info(n_workers=-1)["workers"]
        # Another worker may come to the same address, so each is known by its own id too.
        present = {address for address, worker in workers.items() if self._ids.get(address) == worker["id"]}
        self._ids = {address: worker["id"] for address, worker in workers.items()}
        self._slots = {worker: slots for worker, slots in self._slots.items() if worker in present}
        self._enlisting = {worker: future for worker, future in self._enlisting.items() if worker in present}
        self._refusals = {worker: reason for worker, reason in self._refusals.items() if worker in present}
        for worker in workers.keys() - {*self._slots, *self._enlisting, *self._refusals}:
            arguments = code_version(), self._command, self._pickled
            self._enlisting[worker] = self._client.submit(enlist, *arguments, workers=[worker], pure=False)
        for worker in [worker for worker, future in self._enlisting.items() if future.done()]:
            self._admit(worker, workers[worker]["nthreads"])
        # Dask pauses a worker that is short of memory, and leaves it the tasks that it has.
        paused = {address for address, worker in workers.items() if worker["status"] == "paused"}
        if (paused - self._paused) & self._slots.keys():
            self._send_again(as_new=True)
        self._paused = paused
        self._free_slots = sum(slots for worker, slots in self._slots.items() if worker not in paused)
        if self._free_slots or self._enlisting.keys() - paused:
            self._give_up = clock.now() + (LOST_WORKERS_SECONDS if self._slots else FIRST_WORKER_SECONDS)
        elif clock.now() > self._give_up:
            reason = f"The scheduler has no workers that fit. Start one with: dask worker {self._address}"
            short = [f"The worker at {worker} is paused for lack of memory." for worker in paused]
            raise RunError("\n".join([reason, *self._refusals.values(), *short]))

    def _admit(self, worker: str, threads: int) -> None:
        future = self._enlisting.pop(worker)
        if future.status != "finished":
            self._refusals[worker] = f"The worker at {worker} is left out: {_error_of(future)}."
            self._warnings.append(self._refusals[worker])
            return
        self._client.run(offer, self._command, self._spare, workers=[worker], on_error="ignore")
        if not self._slots.keys() - self._paused:
            self._send_again()
        self._slots[worker] = max(1, threads - self._spare)

    def prepare(self, deliver: Deliver) -> None:
        self._ready.append(deliver)

    def submit(self, batch: Sequence[Games], deliver: Deliver) -> None:
        self._send(Task(batch, deliver))

    def _send(self, task: Task) -> None:
        # A worker plays one suspect at a time, so that they do not share the blame.
        resources = _resources(self._command, 1, suspects=min(1, task.deaths))
        executor = self._client.get_executor(pure=False, resources=resources)
        future = executor.submit(play_on_worker, self._command, task.name, task.batch)
        self._sent[future] = task
        future.add_done_callback(partial(self._collect, task))

    def _send_again(self, as_new: bool = False) -> None:
        """Dask looks at tasks that no worker could take when one joins, but not when one is given resources.

        `as_new`: one that has begun already is not suspected of killing its worker.
        """
        for future, task in list(self._sent.items()):
            if future.cancel():
                self._send(Task(task.batch, task.deliver, task.deaths) if as_new else task)

    def _collect(self, task: Task, future: "concurrent.futures.Future[BatchResult | None]") -> None:
        self._sent.pop(future, None)
        if future.cancelled():  # it was sent again; or the scheduler is gone, as the next roll call will say
            return
        error = future.exception()
        result = None if type(error).__name__ == "KilledWorker" else error or future.result()
        if result is None:
            self._play_again(Task(task.batch, task.deliver, task.deaths + 1))
        else:
            task.deliver(result)

    def _play_again(self, task: Task) -> None:
        """A game at a time if its workers keep dying, until one game is to blame."""
        if task.deaths > 1 and sum(len(games.seeds) for games in task.batch) > 1:
            for single in _split(task):
                self._send(single)
        elif task.deaths < FATAL_DEATHS:
            self._send(task)
        else:
            fault = Fault(None, f"killed {FATAL_DEATHS} Dask workers")
            task.deliver(BatchResult([Outcomes(np.full((1, self._seats), VOID), [fault])]))

    def close(self) -> None:
        self._closing.set()
        leaving = threading.Thread(target=self._leave, daemon=True)
        leaving.start()
        leaving.join(CLOSE_SECONDS)

    def _leave(self) -> None:
        with suppress(Exception):
            self._client.run(dismiss, self._command, workers=list(self._slots), on_error="ignore", callback_timeout=2)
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
