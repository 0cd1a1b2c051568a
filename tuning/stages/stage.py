"""One stage: a search at one effort. Rounds are asked for ahead of time and learnt from in order.

What is asked depends only on how many rounds have been learnt from, never on which games ended first. So the result
is the same with any number of workers, and after any resume.
"""

import math
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar

import numpy as np

from params.schema import Value
from sim.contract import Floats, Player
from sim.process import clock
from tuning.judge.strength import Reading, pooled
from tuning.playing.arena import Arena, Ticket
from tuning.playing.matches import NO_SCORES, Match, Played, games_per_sample
from tuning.playing.seeds import SeedStream
from tuning.records.journal import Checkpoint, Round, StageRecord, stage_key
from tuning.records.settings import Settings
from tuning.search.method import Method, Stateful
from tuning.stages.opposition import Opposition
from tuning.stages.watcher import Phase, Watcher
from tuning.store.documents import Journal

SAVE_SECONDS = 2.0
CHECKPOINTS = 40  # a stage, closer together at its beginning
WATCHED_SHARE = 0.04  # of the games, for the recommendation against the start
FEW_PAIRS = 4  # times the root of the samples: pairs of sets, where each must be built
MOST_SCORES_SAVED = 4096  # of a match in play; a larger one is quick, and is played again

Kind = TypeVar("Kind", bound=Method)


@dataclass(frozen=True)
class Context:
    """What all of a study's steps work with."""

    settings: Settings
    arena: Arena
    journal: Journal
    watcher: Watcher


class Stage(Stateful, ABC, Generic[Kind]):
    saved: ClassVar[tuple[str, ...]] = ("method", "watched", "start_scores")

    def __init__(self, context: Context, records: Sequence[StageRecord], method: Kind) -> None:
        """`records` are those of the stages so far, and last this one's."""
        self.context = context
        self.settings = context.settings
        self.arena = context.arena
        self.records = records
        self.record = records[-1]
        self.method = method
        self.space = method.space
        self.index = len(records) - 1
        self.plan = self.settings.stages[len(records) - 1]
        self.start = Player(self.settings.start, searching=True)
        self.opposition = Opposition(self.settings.opponents)
        self.unit = games_per_sample(self.arena.target)
        self.seeds = SeedStream("search", self.settings.choices.seed, starts=self.arena.target.starts)
        self.watched, self.start_scores = 0, np.zeros(2)  # samples asked for; the start's solo games, and their mean
        self._tickets: deque[list[Ticket]] = deque()  # by round in play
        self._lap = clock.now()

    @abstractmethod
    def next_round(self) -> tuple[int, dict[str, Floats]] | None:
        """Its samples and its proposal; None if no more should be in play now."""

    @abstractmethod
    def matches(self, round_: Round) -> list[Match]:
        """Takes its seeds from `self.seeds`."""

    @abstractmethod
    def learn(self, round_: Round, matches: list[Match], played: list[Played]) -> None: ...

    def watch(self, round_: Round, leads: Floats) -> None:
        """Hears how the recommendation did against the start."""

    def checkpoint_ends(self) -> None: ...

    def recommendation(self) -> Floats:
        return self.method.recommend()

    def conclusion(self) -> Floats:
        return self.recommendation()

    @property
    def games_in_play(self) -> int:
        return sum(ticket.games for tickets in self._tickets for ticket in tickets)

    @property
    def games_asked(self) -> int:
        return self.record.games - self.record.games_before + self.games_in_play

    @property
    def done(self) -> float:
        """The share of the budget that has been learnt from."""
        if self.plan.seconds:
            return self.record.seconds / self.plan.seconds
        return (self.record.games - self.record.games_before) / (self.plan.games or 1)

    @property
    def speed(self) -> float:
        """Games a second; before the first has ended, a guess that errs low."""
        return self.arena.workers.slots() / (self.arena.game_seconds(self.plan.effort) or self.plan.seconds or 1)

    @property
    def games_left(self) -> int:
        """That have not been asked for. A time budget's are a forecast."""
        if not self.plan.seconds:
            return (self.plan.games or 0) - self.games_asked
        if self.record.seconds >= self.plan.seconds:
            return 0
        left = int((self.plan.seconds - self.record.seconds) * self.speed) - self.games_unplayed
        return max(left, self.unit if self.games_unplayed <= self.arena.workers.slots() else 0)

    @property
    def games_unplayed(self) -> int:
        return sum(ticket.missing for tickets in self._tickets for ticket in tickets)

    @property
    def score_range(self) -> tuple[float, float]:
        known = self.record.score_range
        return NO_SCORES if known is None else (float(known[0]), float(known[1]))

    def round_seed(self) -> int:
        entropy = np.random.SeedSequence([self.settings.choices.seed, self.index, self.record.rounds])
        return int(entropy.generate_state(1)[0])

    def player(self, row: Floats) -> Player:
        return Player(self.settings.full(self.space.values(row)), searching=True)

    def listed(self, row: Floats) -> list[Value]:
        values = self.player(row).values
        return [values[name] for name in self.settings.searched]

    def run(self, name: str) -> None:
        record = self.record
        phase = Phase(name, self.plan.games, self.plan.seconds, stages=list(self.records))
        self.current = self.recommendation()
        if not record.checkpoints:
            self._open_checkpoint()
        self._tickets.extend(map(self._submitted, record.in_play))
        self.context.watcher.begins(phase)
        self._lap, saved = clock.now(), -np.inf
        self._ask()
        while record.in_play:
            if self._tickets[0] and not any(ticket.missing for ticket in self._tickets[0]):
                self._tell()
                self._ask()
                continue
            phase.played = self.games_asked - self.games_unplayed
            phase.spent = record.seconds
            if clock.now() - saved > SAVE_SECONDS:
                self._save()
                saved = clock.now()
            try:
                self.arena.advance()
            except BaseException:
                self._save()
                raise
            self._note_time()
            if self.plan.seconds:
                self._ask()
        self.current = self.conclusion()
        self._note_recommendation()
        self.checkpoint_ends()
        record.finished = True
        self._save()

    def _note_time(self) -> None:
        before, self._lap = self._lap, clock.now()
        self.record.seconds += self._lap - before

    def _ask(self) -> None:
        record = self.record
        while self.games_left > 0 and (planned := self.next_round()):
            round_ = Round.model_construct(
                number=record.rounds,
                first_seed=record.seeds_used,
                samples=planned[0],
                proposal=planned[1],
                watched=self.watch_due,
                recommendation=self.current,
                scores=[],
            )
            self.watched += round_.watched
            record.in_play.append(round_)
            self._tickets.append(self._submitted(round_))
            record.rounds = record.rounds + 1
            record.seeds_used = self.seeds.used
            self.arena.dispatch()

    def samples_to_watch(self) -> int:
        """So far, of the recommendation against the start."""
        return int(WATCHED_SHARE * self.games_asked / self.unit)

    @property
    def watch_due(self) -> int:
        """Samples, in the next round. They are never the last of the budget."""
        due = self.samples_to_watch() - self.watched
        return max(0, min(due, self.games_left // self.unit - 1)) if due >= self.repeats / 2 else 0

    @property
    def repeats(self) -> int:
        """The samples that a pair of sets plays, to pay for its builds."""
        building = self.arena.target.build_seconds()
        if not building:
            return 1
        if self.plan.games:  # the result must not depend on how long anything took
            return math.ceil(math.sqrt(self.plan.games / self.unit) / FEW_PAIRS)
        playing = self.unit * max(1e-3, (self.arena.game_seconds(self.plan.effort) or building))
        budget = (self.plan.seconds or 0) * self.arena.workers.slots() / playing
        return math.ceil(min(2 * building / playing, math.sqrt(budget)))

    def _submitted(self, round_: Round) -> list[Ticket]:
        self.seeds.used = round_.first_seed
        matches = self.matches(round_)
        if round_.watched:
            seeds = self.seeds.take(round_.watched)
            matches.append(Match(self.player(round_.recommendation), self.start, self.plan.effort, seeds))
        earlier = [*round_.scores, *[None] * len(matches)]
        return [self.arena.submit(match, scores) for match, scores in zip(matches, earlier, strict=False)]

    def _tell(self) -> None:
        record = self.record
        round_ = self.record.in_play.pop(0)
        tickets = self._tickets.popleft()
        matches = [ticket.match for ticket in tickets]
        played = [ticket.played() for ticket in tickets]
        record.games += sum(ticket.games for ticket in tickets)
        for each in played if self.settings.solo else ():
            record.score_range = np.array(each.score_range(self.score_range))
        if round_.watched:
            matches.pop()
            self._note_watched(round_, played.pop())
        self.learn(round_, matches, played)
        ends = self.done >= (len(record.checkpoints) / CHECKPOINTS) ** 1.5 and len(record.checkpoints) < CHECKPOINTS
        if ends or round_.number % 4 == 0:  # a recommendation costs more than a round of quick games
            self.current = self.recommendation()
        if ends:
            self._note_recommendation()
            self.checkpoint_ends()
            self._open_checkpoint()

    def _note_watched(self, round_: Round, played: Played) -> None:
        leads = played.leads(known=self.score_range)
        point = self.record.checkpoints[-1]
        unit = float(np.abs(leads).max()) or 1.0
        new = Reading(
            self.record.games, len(leads), unit * float(np.mean(leads / unit)), unit * float(np.std(leads / unit))
        )
        point.middle, point.samples, point.mean, point.deviation = vars(pooled(point.reading, new)).values()
        if played.solo and len(scores := played.scores[1][np.isfinite(played.scores[1])]):
            self.start_scores[0] += len(scores)
            self.start_scores[1] += np.sum((scores - self.start_scores[1]) / self.start_scores[0])
        self.watch(round_, leads)

    def _open_checkpoint(self) -> None:
        self.record.checkpoints.append(Checkpoint(games=self.record.games, values=self.listed(self.current)))

    def _note_recommendation(self) -> None:
        point = self.record.checkpoints[-1]
        point.games = self.record.games
        point.values = self.listed(self.current)
        self.record.params = self.player(self.current).values

    def _save(self) -> None:
        self._note_recommendation()
        for round_, tickets in zip(self.record.in_play, self._tickets, strict=True):
            small = all(ticket.games <= MOST_SCORES_SAVED for ticket in tickets)
            round_.scores = [ticket.scores for ticket in tickets if small]
        self.record.state = self.state()
        self.context.journal.write(stage_key(self.index), self.record)
