"""Cuts matches into batches that keep every worker busy. How they are cut never changes a result."""

import queue
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextvars import copy_context
from itertools import pairwise, takewhile
from threading import Thread
from typing import NamedTuple, TypeVar

import numpy as np

from params.errors import RunError, TuneError
from sim.contract import Floats, Player, Target
from tuning.playing import interrupts
from tuning.playing.faults import FailureMarks, FaultLog
from tuning.playing.matches import Match, Played
from tuning.playing.workers import BatchResult, Games, Workers

TICK_SECONDS = 0.1
BATCHES_A_WORKER = 2  # one in play, and the next at hand
FADING = 0.95  # of earlier timings, with each new batch
TIMED_SHARE = 0.25  # of the games that were timed: the largest batch
SMALLEST_BATCH = 0.02  # of the usual one
UNPLAYED = np.inf  # no game has this score

Done = TypeVar("Done")
GROWTH = 20  # each part adds this fraction of the samples before it, which is the most that a stop can lose


class GameFault(NamedTuple):
    lineup: int
    row: int
    seat: int | None  # None: the referee
    reason: str


class Ticket:
    """A match in play."""

    def __init__(self, match: Match, target: Target, scores: Floats | None) -> None:
        self.match = match
        self.lineups = match.lineups(target)
        self._apart = match.is_apart(target)
        self._relative = target.relative
        shape = len(self.lineups), len(match.seeds), target.seats
        self.scores = np.full(shape, UNPLAYED) if scores is None else scores.copy()
        self.seconds = np.full(shape[:2], np.nan)
        self.faults: list[GameFault] = []
        self.games = shape[0] * shape[1]
        self.missing = int((self.scores[:, :, 0] == UNPLAYED).sum())

    def played(self) -> Played:
        return Played(self.match.seeds, self.scores, self._apart, self._relative, self.seconds)


class Piece(NamedTuple):
    ticket: Ticket
    lineup: int
    start: int
    stop: int


class Arena:
    def __init__(
        self, target: Target, workers: Workers, faults: FaultLog, baseline: Player, tick: Callable[[int], None]
    ) -> None:
        """`tick` is called several times a second with the games just finished. It may raise, to stop play."""
        self.target = target
        self.workers = workers
        self.faults = faults
        self._baseline = baseline
        self.tick = tick
        self._waiting: deque[Piece] = deque()
        # Not a SimpleQueue, which waits for ever if a signal reaches it after its time-out, as it can after a pause.
        self._finished: queue.Queue[tuple[list[Piece], BatchResult | BaseException]] = queue.Queue()
        self._unsent = self._running = 0  # games, and batches
        self._cost: dict[str, tuple[float, float]] = {}  # by effort: fading sums of seconds and of games
        self._marks = FailureMarks(target)

    def prepare(self) -> None:
        self._running += 1
        self.workers.prepare(lambda result: self._finished.put(([], result)))
        while self._running:
            self.advance()

    def wait_for(self, work: Callable[[], Done]) -> Done:
        """Does it on a thread of its own, so that the study can be stopped meanwhile."""
        done: Future[Done] = Future()

        def run() -> None:
            try:
                done.set_result(work())
            except BaseException as error:
                done.set_exception(error)

        Thread(target=copy_context().run, args=(run,), daemon=True).start()
        while not wait([done], TICK_SECONDS).done:
            self.look_up()
        return done.result()

    def look_up(self) -> None:
        """From other work, so that the study can be followed and stopped meanwhile."""
        interrupts.check()
        self.tick(0)

    def game_seconds(self, effort: str) -> float | None:
        """What a game takes on one worker, once that is known."""
        return max(1e-9, self._cost[effort][0]) / self._cost[effort][1] if effort in self._cost else None

    def submit(self, match: Match, scores: Floats | None = None) -> Ticket:
        """`scores` are those of an earlier ticket for this match, whose games need not be played again."""
        ticket = Ticket(match, self.target, scores)
        for lineup, unplayed in enumerate(ticket.scores[:, :, 0] == UNPLAYED):
            edges = np.flatnonzero(np.diff(unplayed, prepend=False, append=False)).tolist()
            self._waiting.extend(Piece(ticket, lineup, *run) for run in zip(edges[::2], edges[1::2], strict=True))
        self._unsent += ticket.missing
        return ticket

    def play(self, matches: Sequence[Match]) -> list[Played]:
        return list(map(self.result, list(map(self.submit, matches))))

    def result(self, ticket: Ticket) -> Played:
        while ticket.missing:
            self.advance()
        self._marks.refuse_if_seen()
        return ticket.played()

    def advance(self) -> None:
        """Hand out work, and take in a batch if one ends soon."""
        self.dispatch()
        games = 0
        try:
            pieces, result = self._finished.get(timeout=TICK_SECONDS)
        except queue.Empty:
            pass
        else:
            self._running -= 1
            games = self._take_in(pieces, _checked(result))
            self.dispatch()
        interrupts.check()
        self.tick(games)

    def dispatch(self) -> None:
        slots = self.workers.slots()
        while self._waiting and self._running < BATCHES_A_WORKER * slots:
            pieces = self._next_batch(slots)
            self._running += 1
            batch = list(map(self._games, pieces))
            self.workers.submit(batch, lambda result, pieces=pieces: self._finished.put((pieces, result)))  # type: ignore[misc]

    def _games(self, piece: Piece) -> Games:
        rows = slice(piece.start, piece.stop)
        match = piece.ticket.match
        players = [player.part(rows) for player in piece.ticket.lineups[piece.lineup]]
        return Games(players, match.effort, match.seeds[rows], self._baseline)

    def _take_in(self, pieces: list[Piece], result: BatchResult) -> int:
        games = sum(piece.stop - piece.start for piece in pieces)
        if games:
            self._note_cost(pieces[0].ticket.match.effort, games, result)
        for piece, outcomes in zip(pieces, result.outcomes, strict=True):
            self.faults.record(self._games(piece), outcomes.faults)
            self._marks.note(outcomes.scores)
            piece.ticket.faults += [
                GameFault(piece.lineup, piece.start + fault.row, fault.seat, fault.reason) for fault in outcomes.faults
            ]
            piece.ticket.scores[piece.lineup, piece.start : piece.stop] = outcomes.scores
            if outcomes.seconds is not None:
                piece.ticket.seconds[piece.lineup, piece.start : piece.stop] = outcomes.seconds
            piece.ticket.missing -= piece.stop - piece.start
        return games

    def _note_cost(self, effort: str, games: int, result: BatchResult) -> None:
        seconds, count = self._cost.get(effort, (0.0, 0.0))
        # A set that crashes at once, or does not compile, would make games look free.
        all_failed = not any(np.isfinite(outcomes.scores).all(axis=1).any() for outcomes in result.outcomes)
        if not (all_failed and result.seconds * count < seconds * games):
            self._cost[effort] = FADING * seconds + result.seconds, FADING * count + games

    def _next_batch(self, slots: int) -> list[Piece]:
        """Batches shrink as the queue empties, so that no worker idles while another has games to spare."""
        effort = self._waiting[0].ticket.match.effort
        usual = self.workers.batch_seconds / (self.game_seconds(effort) or np.inf)
        # Until many games have been timed, a few quick ones prove little.
        usual = min(usual, self._cost.get(effort, (0.0, 0.0))[1] * TIMED_SHARE)
        fair_share = max(self._unsent / (BATCHES_A_WORKER * slots), SMALLEST_BATCH * usual)
        room = max(1, int(min(usual, fair_share)))
        pieces: list[Piece] = []
        while self._waiting and room:
            piece = self._waiting.popleft()
            cut = min(piece.stop, piece.start + room)
            pieces.append(piece._replace(stop=cut))
            room -= cut - piece.start
            self._unsent -= cut - piece.start
            if cut < piece.stop:
                self._waiting.appendleft(piece._replace(start=cut))
        return pieces


def _checked(result: BatchResult | BaseException) -> BatchResult:
    if isinstance(result, TuneError):
        raise result
    if isinstance(result, BaseException):
        raise RunError(f"A worker could not play its games: {type(result).__name__}: {result}") from result
    return result


class Ongoing:
    """Matches of equal length, played in parts so that they can be looked at meanwhile. No part depends on the jobs."""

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
