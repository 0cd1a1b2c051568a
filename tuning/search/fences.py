"""Finds where a knob makes games hang or crash, so that the search stays out."""

import numpy as np
from numpy.typing import NDArray

from sim.contract import Floats
from tuning.search.findings import FailingOption, FailureBound, Finding
from tuning.search.method import Stateful
from tuning.search.space import Space

FAILURES_KEPT = 64  # so that a passing outage is forgotten
BY_CHANCE = 0.01  # that failures from other causes would all have fallen past some knob's last good value
SIDES = np.array([[-1.0], [1.0]])  # downwards and upwards, so that "further" is always "greater"


class Fences(Stateful):
    saved = ("reached", "stops", "gave_way", "failed", "counts", "options_finished")

    def __init__(self, space: Space) -> None:
        self._space = space
        self._ends = SIDES * [space.low, space.high]
        self.reached = SIDES * space.start[space.is_number]  # by side and number: the furthest that finished a game
        self.stops = np.full_like(self.reached, np.inf)  # the nearest that is blamed for failures
        self.gave_way = np.zeros(self.reached.shape, bool)  # its last try beyond the bound finished
        self.failed, self.counts = np.empty((0, len(space.start))), np.zeros(2)  # the latest; all, and all failures
        self._options = space.options
        self.options_finished = np.zeros((len(self._options), max((len(k.options) for k in self._options), default=1)))
        self._note_options(space.start[None])

    def _note_options(self, finished: Floats) -> None:
        self.options_finished[np.arange(len(self._options)), finished[:, ~self._space.is_number].astype(int)] = 1

    def learn(self, rows: Floats, failed: NDArray[np.bool_], finished: NDArray[np.bool_]) -> None:
        """`rows` are the first sides of some duels, and then the second sides.

        A candidate whose game had no result, or was cut short by the other's failure, neither failed nor finished.
        """
        # Where both sides fail, the cause may be the machine's or the referee's, and says nothing of a knob.
        failed = failed & ~np.roll(failed, len(failed) // 2)
        if finished.any():
            good = rows if finished.all() else rows[finished]
            ends = SIDES * np.array([good.min(axis=0), good.max(axis=0)])[:, self._space.is_number]
            self.gave_way = self.gave_way | (np.isfinite(self.stops) & (ends > self.reached))
            self.reached = np.maximum(self.reached, ends)
            self._note_options(good)
            self._lift_disproved()
        if failed.any():
            self.gave_way = np.zeros_like(self.gave_way)
        self.counts += len(rows), failed.sum()
        self.failed = np.vstack([self.failed, rows[failed]])[-FAILURES_KEPT:]
        if not len(self.failed):
            return
        places = SIDES * self.failed[:, None, self._space.is_number]
        blamed = self._blamed(places > self.reached)
        failures = blamed.sum(axis=0)
        background = (self.counts[1] * (1 - failures / len(self.failed)) + 1) / (self.counts[0] + 2)
        guilty = (failures >= 2) & (background**failures * self.reached.size < BY_CHANCE) | np.isfinite(self.stops)
        nearest = np.where(blamed, places, np.inf).min(axis=0)
        self.stops = np.where(guilty, np.minimum(nearest, self.stops), np.inf)

    def _blamed(self, suspects: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """By failure, side and number. A set may have many new values, of which one is the cause.

        A knob that has a bound already is blamed. Else it is the suspect in the most failures, if there is one such.
        """
        bounded = suspects & np.isfinite(self.stops)
        records = suspects * suspects.sum(axis=0)
        likeliest = suspects & (records == records.max(axis=(1, 2), keepdims=True, initial=0))
        is_alone = likeliest.sum(axis=(1, 2), keepdims=True) == 1
        return np.where(bounded.any(axis=(1, 2), keepdims=True), bounded, likeliest & is_alone)

    def _lift_disproved(self) -> None:
        """A game has finished where one failed before. So that failure, and those further out, had another cause."""
        disproved = self.stops <= self.reached
        if disproved.any():
            places = SIDES * self.failed[:, None, self._space.is_number]
            self.failed = self.failed[~(disproved & (places >= self.stops)).any(axis=(1, 2))]
            self.stops = np.where(disproved, np.inf, self.stops)

    def untried(self, rows: Floats) -> NDArray[np.bool_]:
        """Whether each row has a number further out than any that has finished a game."""
        return np.sum(SIDES * rows[:, None, self._space.is_number] > self.reached, axis=(1, 2)) > 0

    def limits(self, exploring: bool = False) -> Floats:
        """The lowest and highest numbers to play.

        Exploring goes half way into a gap that is still wide, and else tries again where games failed. A bound that
        gives way is explored in every round, until a game fails.
        """
        stopped = np.isfinite(self.stops)
        gap = np.where(stopped, self.stops - self.reached, 0)
        travelled = np.abs(self.reached - SIDES * self._space.start[self._space.is_number])
        step = np.where(self._space.whole, np.floor(gap / 2), gap / 2 * (gap > 0.04 * travelled))
        furthest = np.where(step > 0, self.reached + step, self.stops)
        furthest = np.where(exploring | self.gave_way, furthest, self.reached)
        return SIDES * np.where(stopped, furthest, self._ends)

    def findings(self) -> list[Finding]:
        found: list[Finding] = [
            FailureBound(knob=knob.name, fails_at=sign * stop, limit=sign * good)
            for sign, stops, reached in zip((-1, 1), self.stops, self.reached, strict=True)
            for knob, stop, good in zip(self._space.numbers, stops, reached, strict=True)
            if np.isfinite(stop)
        ]
        columns = self.failed[:, ~self._space.is_number].astype(int).T
        for knob, column, finished in zip(self._options, columns, self.options_finished, strict=True):
            hopeless = (np.bincount(column, minlength=len(finished)) >= 3) & (finished == 0)
            found += [FailingOption(knob=knob.name, option=knob.options[at]) for at in np.flatnonzero(hopeless)]
        return found
