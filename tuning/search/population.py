"""The sets that a search has passed through, and how each does against the start.

Self-play can walk round a circle, each step beating the last. It shows as a latest set that does worse against the
start than an earlier one did, or than the start itself.
"""

import numpy as np

from sim.contract import Floats
from tuning.search.method import Stateful

NEW_MEMBER = 0.6  # the distance from the latest member at which a recommendation is another set
MOST_MEMBERS = 12
RECENT = 0.25  # of the games against the start: how far back the recommendation's own go
DRAWN_SAMPLES = 4  # that every member is credited with, so that its first few games prove little
MARGIN = 0.2  # of lead, about 70 Elo. The latest set has learnt from more games, so an earlier one must lead by this.
# In standard errors beyond that margin:
SUSPECT = -0.4  # an earlier set is played again
CIRCLE = 2.2  # the search turns back to it


class Population(Stateful):
    """The first member is the start, and the last the latest. Leads are from -1 to 1: a variance of 1 at most."""

    saved = ("members", "names", "samples", "totals", "recent", "circle")

    def __init__(self, start: Floats) -> None:
        self.members, self.names = start[None], np.zeros(1)
        self.samples, self.totals = np.full(1, np.inf), np.zeros(1)  # against the start, which is known to draw
        self.recent = np.zeros(2)  # the same two sums for the recommendation, fading as it moves on
        self.circle = np.empty((0, len(start)))  # once one is found: the best member, and the last that followed it

    @property
    def is_circular(self) -> bool:
        return len(self.circle) > 0

    def add(self, row: Floats) -> None:
        if len(self.names) >= MOST_MEMBERS:
            kept = np.arange(len(self.names)) != 1 + np.argmin(self._advantages()[1:-1])
            self.members, self.names = self.members[kept], self.names[kept]
            self.samples, self.totals = self.samples[kept], self.totals[kept]
        self.members, self.names = np.vstack([self.members, row]), np.append(self.names, self.names[-1] + 1)
        self.samples, self.totals = np.append(self.samples, 0), np.append(self.totals, 0)

    def learn(self, name: float, leads: Floats) -> None:
        self.samples[self.names == name] += len(leads)
        self.totals[self.names == name] += leads.sum()
        if name == self.names[-1]:
            fade = np.exp(-len(leads) / (RECENT * self.samples[1:].sum() + DRAWN_SAMPLES))
            self.recent = fade * self.recent + [len(leads), leads.sum()]

    def _advantages(self) -> Floats:
        """By how many standard errors each member is ahead of the latest, beyond the margin."""
        samples, recent_samples = self.samples + DRAWN_SAMPLES, self.recent[0] + DRAWN_SAMPLES
        gaps = self.totals / samples - self.recent[1] / recent_samples
        return (gaps - MARGIN) / np.sqrt(1 / samples + 1 / recent_samples)

    def to_replay(self) -> int | None:
        """While an earlier member may be the best: it or the latest, whichever is less known."""
        advantages = self._advantages()
        rival = int(np.argmax(advantages))
        if advantages[rival] <= SUSPECT:
            return None
        return rival if self.samples[rival] < self.recent[0] else len(self.names) - 1

    def better_than_latest(self) -> Floats | None:
        advantages = self._advantages()
        return self.members[np.argmax(advantages)] if advantages.max() > 0 else None

    def way_back(self) -> Floats | None:
        """Once, when a circle is plain: the best place that the search has been."""
        advantages = self._advantages()
        if self.is_circular or advantages.max() < CIRCLE:
            return None
        self.circle = self.members[[int(np.argmax(advantages)), -1]]
        self.recent = np.zeros(2)
        return self.circle[0]
