"""The sets that a search has passed through, and how each does against the start.

Self-play can walk round a circle, each step beating the last. It shows as a latest set that does worse against the
start than an earlier one did, or than the start itself.
"""

import numpy as np

from sim.contract import Floats
from tuning.search.method import Stateful

NEW_MEMBER = 0.6  # probe widths from the latest member, at which a recommendation plays as another set
RECENT = 0.2  # of the games against the start: how far back the recommendation's own go
MARGIN = 0.15  # of lead, about 50 Elo. The latest set has learnt from more games, so an earlier one must lead by this.
SUSPECT = -0.5  # standard errors beyond that margin, from which an earlier set is played again
CIRCLE = 2.0  # and from which the search turns back to it


class Population(Stateful):
    """The first member is the start, and the last the latest. Leads are from -1 to 1: a variance of 1 at most."""

    saved = ("members", "samples", "totals", "recent", "circle")

    def __init__(self, start: Floats) -> None:
        self.members = start[None]
        self.samples, self.totals = np.full(1, np.inf), np.zeros(1)  # against the start, which is known to draw
        self.recent = np.zeros(2)  # the same two sums for the recommendation, fading as it moves on
        self.circle = np.empty((0, len(start)))  # once one is found: the best member, and the last that followed it

    @property
    def is_circular(self) -> bool:
        return len(self.circle) > 0

    def add(self, row: Floats) -> None:
        self.members = np.vstack([self.members, row])
        self.samples = np.append(self.samples, 0)
        self.totals = np.append(self.totals, 0)

    @property
    def latest(self) -> int:
        return len(self.members) - 1

    def learn(self, member: int, leads: Floats) -> None:
        self.samples[member] += len(leads)
        self.totals[member] += leads.sum()
        if member == self.latest:
            fade = np.exp(-len(leads) / (RECENT * self.samples[1:].sum() + 2))
            self.recent = fade * self.recent + [len(leads), leads.sum()]

    def _advantages(self) -> Floats:
        """By how many standard errors each member is ahead of the latest, beyond the margin."""
        # Each is credited with a win and a loss, so that its first few games prove little.
        samples = self.samples + 2
        recent_samples = self.recent[0] + 2
        gaps = self.totals / samples - self.recent[1] / recent_samples
        if self.latest:
            gaps[self.latest] = -np.inf  # it is no rival to itself
        return (gaps - MARGIN) / np.sqrt(1 / samples + 1 / recent_samples)

    def to_replay(self) -> int | None:
        """While an earlier member may be the best: it or the latest, whichever is less known."""
        advantages = self._advantages()
        rival = int(np.argmax(advantages))
        if advantages[rival] <= SUSPECT:
            return None
        return rival if self.samples[rival] < self.recent[0] else self.latest

    def better_than_latest(self) -> Floats | None:
        advantages = self._advantages()
        return self.members[np.argmax(advantages)] if advantages.max() > 0 else None

    def round_the_circle(self) -> Floats:
        """Its best member, its last, and one between them."""
        first, last = (int(np.argmax((self.members == row).all(axis=1))) for row in self.circle)
        return self.members[sorted({first, (first + last) // 2, last})]

    def way_back(self) -> Floats | None:
        """Once, when a circle is plain: the best place that the search has been."""
        advantages = self._advantages()
        if self.is_circular or advantages.max() < CIRCLE:
            return None
        self.circle = self.members[[int(np.argmax(advantages)), -1]]
        self.recent = np.zeros(2)
        return self.circle[0]
