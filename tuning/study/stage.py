"""One stage: a search at one effort. Rounds are asked for ahead of time and learnt from in order.

What is asked depends only on how many rounds have been learnt from, never on which games ended first. So the result
is the same with any number of workers. A resume reads the log again, and so has the same result too.
"""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from params.errors import RunError
from params.schema import Value
from sim.contract import Floats, Player, Probes, Seeds
from sim.process import clock
from tuning.judge.statistics import Z_95
from tuning.playing.arena import Arena, Ticket
from tuning.playing.matches import Match, games_per_sample
from tuning.playing.seeds import SeedStream
from tuning.records.estimate import Reading, pooled, strength_curve
from tuning.records.journal import CURVES, Checkpoint, StageRecord, stage_key
from tuning.records.log import LoggedMatch, Purpose, Round, most_games, round_key
from tuning.records.settings import PoolOpponent, Settings
from tuning.search.findings import Finding, sentence
from tuning.search.method import Duels, Method
from tuning.store.documents import Journal
from tuning.study.budget import Prices
from tuning.study.reading import Reader
from tuning.study.watcher import Phase, Watcher

GOLDEN_RATIO = (5**0.5 - 1) / 2
SAVE_SECONDS = 2.0
CHECKPOINTS = 40  # a stage, closer together at its beginning
WATCHED_SHARE = 0.04  # of the games, for the recommendation against the start

AnyMethod = TypeVar("AnyMethod", bound=Method)


class Opposition:
    """The pool as a fixed opposition: which opponent meets which seed."""

    def __init__(self, opponents: Sequence[PoolOpponent]) -> None:
        self._places = [place for place, opponent in enumerate(opponents) if not opponent.held_out]
        searched = [opponents[place] for place in self._places]
        self._bounds = np.cumsum([opponent.weight for opponent in searched])

    def _drawn(self, first_position: int, count: int) -> Seeds:
        """Multiples of the golden ratio spread evenly, so even a short run of seeds follows the weights closely."""
        fractions = (first_position + np.arange(count)) * GOLDEN_RATIO % 1
        return np.searchsorted(self._bounds, fractions * self._bounds[-1], side="right")

    def opponent(self, position: int) -> int:
        """By its place in the pool."""
        return self._places[self._drawn(position, 1)[0]]

    def shares(self, seeds: Seeds, first_position: int) -> list[tuple[int, Seeds]]:
        drawn = self._drawn(first_position, len(seeds))
        return [(place, seeds[drawn == index]) for index, place in enumerate(self._places) if index in drawn]


@dataclass(frozen=True)
class Context:
    """What all of a study's steps work with."""

    settings: Settings
    arena: Arena
    journal: Journal
    watcher: Watcher


@dataclass
class InPlay:
    round_: Round
    tickets: list[Ticket]  # by match
    missing_when_saved: int | None = None

    @property
    def missing(self) -> int:
        return sum(ticket.missing for ticket in self.tickets)

    @property
    def games(self) -> int:
        return sum(ticket.games for ticket in self.tickets)


def _subject(finding: Finding) -> tuple[str, str | None]:
    """A finding may come and go, and change in its details. It is announced once."""
    return finding.kind, getattr(finding, "knob", None)


class Stage(ABC, Generic[AnyMethod]):
    def __init__(self, context: Context, records: Sequence[StageRecord], method: AnyMethod, reader: Reader) -> None:
        """`records` are those of the stages so far, and last this one's."""
        self.context = context
        self.settings = context.settings
        self.arena = context.arena
        self.records = records
        self.record = records[-1]
        self.method = method
        self.reader = reader
        self.space = method.space
        self.index = len(records) - 1
        self.plan = self.settings.stages[self.index]
        self.start = self.space.row(self.settings.start)
        self.opposition = Opposition(self.settings.opponents)
        self.unit = games_per_sample(self.arena.target)
        self.seeds = SeedStream("search", self.settings.choices.seed, self.record.seeds_used, self.arena.target.starts)
        self.in_play: deque[InPlay] = deque()
        self._announced = {_subject(finding) for record in records for finding in record.findings}
        self._lap = clock.now()

    @abstractmethod
    def next_round(self) -> Round | None:
        """None if no more should be in play now. Its seeds are from `self.seeds`."""

    @abstractmethod
    def learn(self, round_: Round, duels: list[Duels]) -> None:
        """From a round of this stage, which may have been played before a resume. So it leaves the record alone."""

    def recommendation(self) -> Floats:
        return self.method.recommend()

    def conclusion(self) -> Floats:
        """The start, if the running estimate is a standard error below it, and the latest games against it agree."""
        if found := strength_curve(self.settings, self.records, only_now=True):
            lead, _, high = found.leads[-1]
            readings = [point for point in self.record.checkpoints if point.samples]
            latest = readings[3 * len(readings) // 4 :]
            is_behind_of_late = sum(point.samples * point.mean for point in latest) < 0
            self.record.went_back = is_behind_of_late and lead + (high - lead) / Z_95 < 0
        return self.start if self.record.went_back else self.recommendation()

    @property
    def games_in_play(self) -> int:
        return sum(each.games for each in self.in_play)

    @property
    def games_unplayed(self) -> int:
        return sum(each.missing for each in self.in_play)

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
    def prices(self) -> Prices:
        """Before the first game has ended, a guess that errs high."""
        effort = self.plan.effort
        seconds = self.arena.game_seconds(effort) or self.plan.seconds or 1
        return Prices.of(
            self.arena.target, self.settings.searched, {effort: seconds}, max(1, self.arena.workers.slots())
        )

    @property
    def speed(self) -> float:
        """Games a second."""
        return self.prices.games_a_second(self.plan)

    @property
    def games_left(self) -> int:
        """That have not been asked for. A time budget's are a forecast."""
        if not self.plan.seconds:
            return (self.plan.games or 0) - self.games_asked
        if self.record.seconds >= self.plan.seconds or self._is_log_full:
            return 0
        left = int((self.plan.seconds - self.record.seconds) * self.speed) - self.games_unplayed
        return max(left, self.unit if self.games_unplayed <= self.arena.workers.slots() else 0)

    @property
    def _is_log_full(self) -> bool:
        return self.record.games >= most_games(self.settings)

    def round_seed(self) -> int:
        entropy = np.random.SeedSequence([self.settings.choices.seed, self.record.rounds_asked])
        return int(entropy.generate_state(1)[0])

    def new_round(self, purpose: Purpose, *matches: LoggedMatch, repeats: float = 0.0) -> Round:
        return Round(purpose=purpose, effort=self.plan.effort, matches=list(matches), repeats=repeats)

    def playable(self, row: Floats) -> Floats:
        return self.space.row(self.settings.full(self.space.values(row)))

    def listed(self, row: Floats) -> list[Value]:
        return list(self.space.values(self.playable(row)).values())

    def watch_due(self) -> int:
        """Samples of the recommendation against the start. There are more early on, when it changes most."""
        asked = self.games_asked / self.unit
        return min(int(WATCHED_SHARE * asked + np.sqrt(asked) / 2) - self.record.watched, self.games_left // self.unit)

    def watch_round(self, samples: int) -> Round:
        self.record.watched += samples
        match = LoggedMatch(
            first=self.playable(self.recommendation()), second=self.start, seeds=self.seeds.take(samples)
        )
        return self.new_round("watch", match)

    def run(self, name: str) -> None:
        record = self.record
        self._read_log()
        phase = Phase(name, self.plan.games, self.plan.seconds, stages=list(self.records))
        if not record.checkpoints:
            self._open_checkpoint()
        self.context.watcher.begins(phase)
        self._lap, saved = clock.now(), -np.inf
        self._ask()
        while self.in_play:
            if not self.in_play[0].missing:
                self._tell()
                self._ask()
                continue
            phase.played = self.games_asked - self.games_unplayed
            phase.spent = record.seconds
            if clock.now() - saved > SAVE_SECONDS:
                self._save(self.recommendation())
                saved = clock.now()
            try:
                self.arena.advance()
            except BaseException:
                self._save(self.recommendation())
                raise
            self._note_time()
            if self.plan.seconds:
                self._ask()
        if self.plan.seconds and self._is_log_full:
            self.context.watcher.warn(f"The search ends here: this study holds {most_games(self.settings):,} games.")
        self.reader.search.fit()
        self._end_checkpoint()
        result = self.conclusion()
        record.finished = True
        self._save(result)

    def _read_log(self) -> None:
        record = self.record
        self.context.watcher.begins(Phase("Reading the games so far"))
        for number in range(self.reader.rounds_read, record.rounds_asked):
            round_ = self.context.journal.read(round_key(number))
            if round_ is None:
                raise RunError(f"The store has lost games of '{self.settings.name}'. Start another study --from it.")
            if number >= record.rounds_learnt:
                self._submit(round_)
                continue
            duels = self.reader.read(round_)
            if number >= record.first_round:
                self.learn(round_, duels)
            elif number == record.first_round - 1:  # as when the stage before ended
                self.reader.search.fit()
            self.arena.look_up()

    def _note_time(self) -> None:
        before, self._lap = self._lap, clock.now()
        self.record.seconds += self._lap - before

    def _ask(self) -> None:
        while self.games_left > 0 and (round_ := self.next_round()):
            self._submit(round_)
            self.record.rounds_asked += 1
            self.record.seeds_used = self.seeds.used
            self.arena.dispatch()

    def _player(self, side: Floats) -> Player:
        if side.ndim == 1:
            return Player(self.settings.start | self.space.values(side), searching=True)
        return Player(self.settings.start, probes=Probes(self.space.knobs, side), searching=True)

    def _submit(self, round_: Round) -> None:
        tickets = []
        for logged in round_.matches:
            opponent = None if logged.opponent is None else self.settings.opponents[logged.opponent].player
            second, via = (opponent, None) if logged.second is None else (self._player(logged.second), opponent)
            match = Match(self._player(logged.first), second, round_.effort, logged.seeds, via)
            ticket = self.arena.submit(match, logged.scores if logged.scores.size else None)
            # Shared from here on, so that the log has each game as it ends.
            logged.scores, ticket.faults = ticket.scores, logged.faults
            tickets.append(ticket)
        self.in_play.append(InPlay(round_, tickets))

    def _tell(self) -> None:
        record = self.record
        ended = self.in_play.popleft()
        round_ = ended.round_
        self.context.journal.write(round_key(record.rounds_learnt), round_)
        record.rounds_learnt += 1
        record.games += ended.games
        self.learn(round_, self.reader.read(round_))
        if round_.purpose == "watch":
            self._note_watched(round_.matches[0])
        if len(record.checkpoints) < CHECKPOINTS and self.done >= (len(record.checkpoints) / CHECKPOINTS) ** 1.5:
            self._end_checkpoint()
            self._open_checkpoint()

    def _note_watched(self, match: LoggedMatch) -> None:
        record = self.record
        if 2 * match.played(self.settings.relative).failures()[0].sum() > len(match.seeds):
            return  # such a set is never the result, so it says nothing of how strong that will be
        record.last_finisher = self.listed(match.first)
        leads = self.reader.leads(match, self.plan.effort)
        point = record.checkpoints[-1]
        unit = float(np.abs(leads).max()) or 1.0
        new = Reading(record.games, len(leads), unit * float(np.mean(leads / unit)), unit * float(np.std(leads / unit)))
        point.middle, point.samples, point.mean, point.deviation = vars(pooled(point.reading, new)).values()

    def _open_checkpoint(self) -> None:
        self.record.checkpoints.append(Checkpoint(games=self.record.games, values=self.listed(self.recommendation())))

    def _end_checkpoint(self) -> None:
        record = self.record
        self._note_values(self.recommendation())
        record.checkpoints[-1].spreads = self.reader.spreads()
        findings = self.reader.findings()
        for finding in findings:
            if _subject(finding) not in self._announced:
                self._announced.add(_subject(finding))
                self.context.watcher.warn(sentence(finding))
        record.findings = findings

    def _note_values(self, row: Floats) -> None:
        point = self.record.checkpoints[-1]
        point.games = self.record.games
        point.values = self.listed(row)
        self.record.params = self.settings.full(self.space.values(row))

    def _save(self, result: Floats) -> None:
        """The record goes last, so it never counts a round that the store lacks."""
        journal = self.context.journal
        self._note_values(result)
        for number, each in enumerate(self.in_play, self.record.rounds_learnt):
            if each.missing != each.missing_when_saved:
                journal.write(round_key(number), each.round_)
                each.missing_when_saved = each.missing
        journal.write(CURVES, self.reader.curves(self.playable(result)))
        journal.write(stage_key(self.index), self.record)
