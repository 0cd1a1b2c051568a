"""Which values have finished a game, and which sets have failed.

The model steers away from failures by itself, but goes on testing the edge. That is too dear where games hang.
"""

import numpy as np
from numpy.typing import NDArray

from sim.contract import Floats
from tuning.search.findings import FailingOption, FailureBound, Finding
from tuning.search.method import Duels
from tuning.search.space import Space

FAILURES_KEPT = 64
FEWEST_NAMED = 3  # failures, and one in so many of them, that a knob must explain to be named


class Failures:
    def __init__(self, space: Space) -> None:
        self._space = space
        self.finished = np.array([space.start, space.start])  # the lowest and highest of each knob
        self._options = {place: {int(space.start[place])} for place in np.flatnonzero(~space.is_number).tolist()}
        self._failed = self._hung = np.empty((0, len(space.knobs)))
        self._spared = self._failed  # the other sides of their duels

    @property
    def seen(self) -> bool:
        return bool(len(self._failed))

    def note(self, duels: Duels) -> None:
        """A set whose game had no result, or was cut short by the other's failure, neither failed nor finished."""
        sides = np.array([duels.first, duels.second])
        is_finished = ~duels.failed if self._space.is_solo else np.tile(~duels.failed.any(axis=0), (2, 1))
        finished = np.vstack([self.finished, sides[is_finished & ~np.isnan(duels.leads)]])
        for place, options in self._options.items():
            options.update(finished[2:, place].astype(int).tolist())
        self.finished = np.array([finished.min(axis=0), finished.max(axis=0)])
        if duels.failed.any():
            self._failed = np.vstack([self._failed, sides[duels.failed]])[-FAILURES_KEPT:]
            self._spared = np.vstack([self._spared, sides[duels.failed[::-1] & ~duels.failed]])[-FAILURES_KEPT:]
            self._hung = np.vstack([self._hung, sides[duels.hung]])[-FAILURES_KEPT:]

    def short_of_hangs(self) -> Floats:
        """The lowest and highest rows to play: where a number explains hangs, as far as games have finished."""
        limits = np.full_like(self.finished, np.inf) * [[-1], [1]]
        names = [knob.name for knob in self._space.knobs]
        for finding in self._explanations(self._hung):
            if isinstance(finding, FailureBound):
                limits[int(finding.fails_at > finding.limit), names.index(finding.knob)] = finding.limit
        return limits

    def _suspects(self, failed: Floats) -> list[tuple[NDArray[np.bool_], Finding]]:
        """Each with the failures that it would explain."""
        found: list[tuple[NDArray[np.bool_], Finding]] = []
        for place, (knob, values) in enumerate(zip(self._space.knobs, failed.T, strict=True)):
            if not knob.numeric:
                never_finished = set(values.astype(int).tolist()) - self._options[place]
                found += [
                    (values == at, FailingOption(knob=knob.name, option=knob.options[at])) for at in never_finished
                ]
                continue
            for sign, limit in zip((-1, 1), self.finished[:, place], strict=True):
                is_beyond = sign * values > sign * limit
                # A bot may fail whenever it loses. Then the sets that beat it are beyond the limit just as often.
                if is_beyond.sum() > FEWEST_NAMED * np.sum(sign * self._spared[:, place] > sign * limit):
                    nearest = sign * np.min(sign * values[is_beyond])
                    found.append((is_beyond, FailureBound(knob=knob.name, fails_at=nearest, limit=limit)))
        return found

    def findings(self) -> list[Finding]:
        return self._explanations(self._failed)

    def _explanations(self, failed: Floats) -> list[Finding]:
        found: list[Finding] = []
        while len(failed) >= FEWEST_NAMED and (suspects := self._suspects(failed)):
            explained, finding = max(suspects, key=lambda suspect: suspect[0].sum())
            if explained.sum() < max(FEWEST_NAMED, len(failed) / FEWEST_NAMED):
                break
            found.append(finding)
            failed = failed[~explained]
        return found
