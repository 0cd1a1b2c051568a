"""Lends out built programs. Games that need the same set share one build, and sets are built side by side."""

import queue
import threading
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from params.schema import Values
from sim.build.workspace import Recipe, Workspace
from sim.process import clock
from sim.process.launch import Launch

SPARE = 5  # warm work folders beyond those in play: for the other sets that meet them, the start, and the next pair
MOST_FRESH = 32  # work folders that are kept while they are not in play: enough for any comparison

_waited = ContextVar("waited", default=0.0)


def seconds_waited() -> float:
    """For builds, by this thread, so far."""
    return _waited.get()


@dataclass(eq=False)
class Build:
    workspace: Workspace
    values: Values
    users: int = 0
    is_done: bool = False
    problem: str | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)

    @cached_property
    def launch(self) -> Launch:
        """The variable tells an engine that is kept alive from one that another set left in the same folder."""
        return self.workspace.launch({"EVALTUNE_BUILD": uuid.uuid4().hex})


class Workshop:
    def __init__(self, recipe: Recipe, rewritten: Callable[[Values], Mapping[Path, bytes]], is_warm: bool) -> None:
        """A warm one builds a set where another was built, which is quicker, and is for the search alone."""
        self._recipe, self._rewritten, self._is_warm = recipe, rewritten, is_warm
        self._builds: list[Build] = []  # the one that was used longest ago first
        self._most_in_use = 0
        self._lock = threading.Lock()
        self._foreseen: queue.Queue[Sequence[Values] | None] | None = None
        self.seconds = 0.0  # that the latest builds took

    def __reduce__(self) -> tuple[object, ...]:
        """Another machine builds its own."""
        return Workshop, (self._recipe, self._rewritten, self._is_warm), {"seconds": self.seconds}

    def _claim(self, values: Values) -> Build:
        with self._lock:
            build = next((each for each in self._builds if each.values == values), None)
            build = build or Build(self._free_workspace(), values)
            self._builds = [*(each for each in self._builds if each is not build), build]
            build.users += 1
            return build

    def _free_workspace(self) -> Workspace:
        idle = [each for each in self._builds if not each.users]
        self._most_in_use = max(self._most_in_use, len(self._builds) - len(idle) + 1)
        if self._is_warm:  # a new work folder starts cold, so a set that is played alone takes an old one
            has_room = self._most_in_use > 1 and len(self._builds) < self._most_in_use + SPARE
        else:
            has_room = len(idle) < MOST_FRESH
        if has_room or not idle:
            return Workspace(self._recipe)
        oldest = idle[0]
        self._builds.remove(oldest)
        if self._is_warm and oldest.is_done and not oldest.problem:  # else a file there may be half made
            return oldest.workspace
        oldest.workspace.close()
        return Workspace(self._recipe)

    def _finish(self, build: Build, waits: bool) -> None:
        if not build.lock.acquire(blocking=waits):
            return
        try:
            if not build.is_done:
                began = clock.now()
                build.problem = build.workspace.build(self._rewritten(build.values))
                build.is_done = True
                took = clock.now() - began
                self.seconds = (self.seconds + took) / 2 if self.seconds else took
        finally:
            build.lock.release()

    @contextmanager
    def built(self, sets: Sequence[Values]) -> Iterator[list[Build]]:
        began = clock.now()
        builds = list(map(self._claim, sets))
        try:
            for waits in (False, True):  # first those that no other thread is building
                for build in builds:
                    self._finish(build, waits)
            _waited.set(_waited.get() + clock.now() - began)
            yield builds
        finally:
            with self._lock:
                for build in builds:
                    build.users -= 1

    def foresee(self, sets: Sequence[Values]) -> None:
        """Builds them in the background, unless that is busy with others."""
        if not self._foreseen:
            self._foreseen = queue.Queue(1)
            threading.Thread(target=copy_context().run, args=(self._build_ahead, self._foreseen), daemon=True).start()
        if any(all(build.values != values for build in self._builds) for values in sets):
            with suppress(queue.Full):
                self._foreseen.put_nowait(sets)

    def _build_ahead(self, foreseen: "queue.Queue[Sequence[Values] | None]") -> None:
        while (sets := foreseen.get()) and self._foreseen:
            with suppress(Exception), self.built(sets):  # the game that needs them will meet the same error
                pass

    def forget(self) -> None:
        """No game gets any of the builds so far. One that is still in play goes with the scratch folder."""
        with self._lock:
            builds, self._builds = self._builds, []
        for build in builds:
            if not build.users:
                build.workspace.close()

    def close(self) -> None:
        foreseen, self._foreseen = self._foreseen, None
        if foreseen:
            with suppress(queue.Full):
                foreseen.put_nowait(None)
        self.forget()
