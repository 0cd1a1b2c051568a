"""Self-play can walk round a cycle, each step beating the last. It shows as a centre that does worse against the start
than an earlier one did, or than the start itself.
"""

import numpy as np

from sim.contract import Floats
from tuning.search.method import Stateful

CENTRES_KEPT = 6
SUSPICIOUS, CERTAIN = 1.8, 3.3  # standard errors
USUAL_SHARE, SUSPICIOUS_SHARE = 0.01, 0.08  # of the games, for earlier centres against the start
RECENT = 0.3  # of the samples so far: how far back the present centre's games go


class CycleGuard(Stateful):
    """Leads are from -1 to 1, so one sample's variance is at most 1."""

    saved = ("centres", "tallies", "names", "present", "found")

    def __init__(self, start: Floats) -> None:
        self._start = start
        self.centres, self.names = np.empty((0, len(start))), np.empty(0)
        self.tallies = np.empty((0, 2))  # by earlier centre: samples against the start, and the sum of its leads
        self.present = np.zeros(2)  # the same for the recommendation, fading
        self.found = False

    def remember(self, centre: Floats, name: int) -> None:
        self.centres, self.names = np.vstack([self.centres, centre]), np.append(self.names, name)
        self.tallies = np.vstack([self.tallies, np.zeros(2)])
        if len(self.names) > CENTRES_KEPT:
            kept = np.arange(len(self.names)) != np.argmin(self._hopes()[:-1])
            self.centres, self.names, self.tallies = self.centres[kept], self.names[kept], self.tallies[kept]

    def _hopes(self) -> Floats:
        samples, total = self.tallies.T
        return total / (samples + 4) + 1 / np.sqrt(samples + 1)

    def to_replay(self) -> int | None:
        """The place of the earlier centre that may be the best."""
        return int(np.argmax(self._hopes())) if len(self.names) and not self.found else None

    def share(self) -> float:
        return SUSPICIOUS_SHARE if self._alarms().max() > SUSPICIOUS else USUAL_SHARE

    def _alarms(self) -> Floats:
        """By how many standard errors the start, and then each earlier centre, is ahead of the present one."""
        samples, total = np.vstack([[1e18, 0], self.tallies]).T
        count = self.present[0] + 4
        return (total / (samples + 4) - self.present[1] / count) / np.sqrt(1 / (samples + 4) + 1 / count)

    def learn_earlier(self, name: int, leads: Floats) -> None:
        self.tallies[self.names == name] += len(leads), leads.sum()

    def learn_present(self, leads: Floats, samples_so_far: int) -> None:
        fade = np.exp(-len(leads) / (RECENT * samples_so_far + 30))
        self.present = fade * self.present + [len(leads), leads.sum()]

    def way_back(self) -> Floats | None:
        """Once, when a cycle is certain: the best place that the search has been."""
        if self.found or self._alarms().max() < CERTAIN:
            return None
        self.found = True
        return np.vstack([self._start, self.centres])[np.argmax(self._alarms())]
