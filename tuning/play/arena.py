"""Cuts matches into batches that keep every worker busy. How they are cut never changes a result."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from typing import TypeVar

import numpy as np

from params.errors import InputError, RunError
from sim.contract import Target
from tuning.judge.statistics import Floats, Tally
from tuning.play.faults import FaultLog
from tuning.play.matches import Match, games_per_sample
from tuning.play.workers import BatchResult, Workers

TICK_SECONDS = 0.2
Piece = tuple[int, int, int]  # a match's index, and a range of its seeds
Result = TypeVar("Result")


class Arena:
    def __init__(self, target: Target, workers: Workers, faults: FaultLog, tick: Callable[[int], None]) -> None:
        """`tick` is called several times a second with the games just finished. It may raise, to stop play."""
        self.target, self.workers, self.faults, self._tick = target, workers, faults, tick
        self._game_seconds: dict[str, float] = {}  # by effort
        self.cpu_seconds = 0.0

    def prepare(self) -> None:
        preparing = self.workers.prepare()
        while not wait([preparing], TICK_SECONDS).done:
            self.workers.slots()
            self._tick(0)
        _result_of(preparing)

    def samples(self, matches: Sequence[Match]) -> list[Floats]:
        found = dict(self.play(matches))
        return [found[index] for index in range(len(matches))]

    def tallies(self, matches: Sequence[Match]) -> list[Tally]:
        return [self.tally(*both) for both in zip(matches, self.samples(matches), strict=True)]

    def tally(self, match: Match, samples: Floats) -> Tally:
        return Tally.of(samples, len(samples) * games_per_sample(self.target, match))

    def play(self, matches: Sequence[Match]) -> Iterator[tuple[int, Floats]]:
        """Each match's index and samples, as it finishes."""
        samples = [np.empty(len(match.seeds)) for match in matches]
        missing = [len(match.seeds) for match in matches]
        yield from ((index, samples[index]) for index, count in enumerate(missing) if not count)
        waiting = deque((index, 0, count) for index, count in enumerate(missing) if count)
        unsent = sum(self._games(matches, piece) for piece in waiting)
        running: dict[Future[BatchResult], list[Piece]] = {}
        while waiting or running:
            slots = self.workers.slots()
            while waiting and len(running) < 2 * slots + 1:
                pieces = self._next_batch(matches, waiting, unsent / (2 * slots))
                unsent -= sum(self._games(matches, piece) for piece in pieces)
                running[self.workers.submit([matches[index].part(start, stop) for index, start, stop in pieces])] = (
                    pieces
                )
            finished = 0
            for future in wait(running, TICK_SECONDS, FIRST_COMPLETED).done:
                pieces, batch = running.pop(future), _result_of(future)
                games = sum(self._games(matches, piece) for piece in pieces)
                self._note_speed(matches[pieces[0][0]].effort, batch, games)
                finished += games
                for (index, start, stop), (scores, sittings) in zip(pieces, batch.played, strict=True):
                    for sitting in sittings:
                        self.faults.record(sitting)
                    samples[index][start:stop] = scores
                    missing[index] -= stop - start
                    if not missing[index]:
                        yield index, samples[index]
            self._tick(finished)

    def _games(self, matches: Sequence[Match], piece: Piece) -> int:
        return (piece[2] - piece[1]) * games_per_sample(self.target, matches[piece[0]])

    def _note_speed(self, effort: str, batch: BatchResult, games: int) -> None:
        seconds = batch.seconds / games
        self._game_seconds[effort] = 0.8 * self._game_seconds.get(effort, seconds) + 0.2 * seconds
        self.cpu_seconds += batch.cpu_seconds

    def _next_batch(self, matches: Sequence[Match], waiting: deque[Piece], fair_share: float) -> list[Piece]:
        """Batches shrink towards the end, so that the workers finish together."""
        usual = self.workers.batch_seconds / self._game_seconds.get(matches[waiting[0][0]].effort, np.inf)
        room = min(usual, max(fair_share, usual / 10))
        pieces: list[Piece] = []
        while waiting and (room >= 1 or not pieces):
            index, start, stop = waiting.popleft()
            cut = min(stop, start + max(1, int(room / games_per_sample(self.target, matches[index]))))
            pieces.append((index, start, cut))
            room -= self._games(matches, pieces[-1])
            if cut < stop:
                waiting.appendleft((index, cut, stop))
        return pieces


def _result_of(future: "Future[Result]") -> Result:
    try:
        return future.result()
    except (InputError, RunError):
        raise
    except (Exception, CancelledError) as error:
        raise RunError(f"A worker could not play its games: {type(error).__name__}: {error}") from error
