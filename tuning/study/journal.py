"""Resuming by replay: a study is one deterministic procedure whose decisions and results are each written down once."""

import time
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from tuning.judge.statistics import Tally
from tuning.play.arena import Arena
from tuning.play.matches import Match

CHECKPOINT_SECONDS = 2.0


class Documents(Protocol):
    def read(self, key: str) -> Any: ...

    def write(self, key: str, document: Any) -> None: ...


class InMemory(dict[str, Any]):
    """Documents for a study that need not outlive its process."""

    def read(self, key: str) -> Any:
        return self.get(key)

    def write(self, key: str, document: Any) -> None:
        self[key] = document


class Journal:
    def __init__(self, documents: Documents, arena: Arena) -> None:
        self.documents, self._arena = documents, arena
        self.seconds = 0.0  # that the latest call of `played` took, over all the runs that worked on it
        self.replayed_games = 0

    def decided(self, key: str, decide: Callable[[], Any]) -> Any:
        document = self.documents.read(key)
        if document is None:
            document = decide()
            self.documents.write(key, document)
        return document

    def played(self, key: str, matches: Sequence[Match]) -> list[Tally]:
        """Plays only the matches that no earlier run finished."""
        document = self.documents.read(key) or {"tallies": [None] * len(matches), "seconds": 0.0}
        tallies = document["tallies"]
        self.replayed_games += sum(tally[0] for tally in tallies if tally)
        missing = [index for index, tally in enumerate(tallies) if tally is None]
        saved = time.monotonic()

        def save() -> None:
            nonlocal saved
            document["seconds"] += time.monotonic() - saved
            saved = time.monotonic()
            self.documents.write(key, document)

        for position, samples in self._arena.play([matches[index] for index in missing]):
            tallies[missing[position]] = self._arena.tally(matches[missing[position]], samples).as_row()
            if time.monotonic() - saved > CHECKPOINT_SECONDS:
                save()
        if missing:
            save()
        self.seconds = document["seconds"]
        return [Tally(*tally) for tally in tallies]
