"""Matches that can be looked at while they are played."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from tuning.playing.arena import Arena
from tuning.playing.matches import Match, Played

GROWTH = 20  # each part adds this fraction of the samples before it, which is the most that a stop can lose


class Ongoing:
    """Of equal length, and played side by side in parts. The parts depend on the length alone, and not on the jobs."""

    def __init__(self, arena: Arena, matches: Sequence[Match]) -> None:
        self._arena = arena
        samples = len(matches[0].seeds)
        cuts = [0]
        while cuts[-1] < samples:
            cuts.append(min(samples, cuts[-1] + max(1, cuts[-1] // GROWTH)))
        self._parts = [[arena.submit(match.part(*span)) for match in matches] for span in pairwise(cuts)]

    def parts(self) -> Iterator[list[Played]]:
        """In order, as each ends."""
        for tickets in self._parts:
            yield list(map(self._arena.result, tickets))

    def result(self) -> list[Played]:
        return [Played.joined(parts) for parts in zip(*self.parts(), strict=True)]

    def so_far(self) -> list[Played]:
        """Only up to the first part that is still in play, so that quick games count no more than slow ones."""
        ended = takewhile(lambda tickets: not any(ticket.missing for ticket in tickets), self._parts)
        return [Played.joined([ticket.played() for ticket in tickets]) for tickets in zip(*ended, strict=True)]
