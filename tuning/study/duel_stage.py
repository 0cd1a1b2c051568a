"""A stage whose method learns from duels."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from sim.contract import Floats
from tuning.records.journal import StageRecord
from tuning.records.log import LoggedMatch, Round
from tuning.search.method import DuelMethod, Duels
from tuning.study.budget import BUILT_TOGETHER, needs_build
from tuning.study.reading import Reader
from tuning.study.stage import Context, Stage

# The games in play. Enough for many workers and for a slow game among quick ones; few enough to learn from in time.
USUAL_WINDOW, WINDOW_SHARE, ROUNDS_IN_WINDOW = 176, 1 / 20, 8
GAMES_A_WORKER, BATCHES_IN_PLAY = 4, 3  # so that none idles
MOST_IN_PLAY = 1 / 4  # of the games so far, for the sake of whole batches
MOST_CELLS = 2_000_000  # games in play times knobs, which bounds the memory
RIVALS_SHARE = 0.5  # of the rounds, at least, if the user has named any
BUILT_PAIRINGS = list(combinations(range(BUILT_TOGETHER), 2))
UNCHANGED = 0.25  # of the knobs, in a duel against the start under a full alarm


class DuelStage(Stage[DuelMethod]):
    def __init__(self, context: Context, records: Sequence[StageRecord], method: DuelMethod, reader: Reader) -> None:
        super().__init__(context, records, method, reader)
        schema = self.settings.knob_schema
        self._conditions = [
            (place, self.settings.searched.index(name), schema[name].code(value))
            for place, knob in enumerate(self.space.knobs)
            for name, value in schema.condition(knob).items()
            if name in self.settings.searched
        ]
        self._has_rivals = self.settings.opponents_are_chosen and not self.settings.solo

    @property
    def _budget(self) -> float:
        """In games. That of a time is a forecast."""
        return self.plan.games or self.speed * (self.plan.seconds or 0)

    def _window(self) -> int:
        """With a budget in games, it must not depend on the workers."""
        at_first = min(USUAL_WINDOW, WINDOW_SHARE * self._budget)
        later = WINDOW_SHARE * self.games_asked
        window = max(at_first, later)
        if self.plan.seconds:
            for_each_worker = GAMES_A_WORKER * self.arena.workers.slots()
            for_whole_batches = BATCHES_IN_PLAY * self.arena.workers.batch_seconds * self.speed
            window = max(window, for_each_worker, min(for_whole_batches, MOST_IN_PLAY * self.games_asked))
        in_memory = MOST_CELLS / len(self.space.knobs)
        two_duels = 2 * self.unit
        return int(max(two_duels, min(window, in_memory)))

    def next_round(self) -> Round | None:
        window = self._window()
        is_starved = self.plan.seconds and self.games_unplayed <= self.arena.workers.slots()
        if self.games_in_play >= window * (ROUNDS_IN_WINDOW if is_starved else 1):
            return None
        left = self.games_left // self.unit
        count = min(left, max(1, window // ROUNDS_IN_WINDOW // self.unit))
        if count < 1:
            return None
        if self.plan.seconds:
            self.reader.search.budget = int(self._budget / self.unit)
        is_built = needs_build(self.arena.target, self.settings.searched)
        pairing = self.prices.duels_a_pairing(self.plan)
        duels_a_set = (BUILT_TOGETHER - 1) * pairing
        if self.watch_due() >= max(count, duels_a_set / 2):
            return self.watch_round(self.watch_due())
        if left == count and self.reader.search.failures.seen:  # so that the latest recommendation can be the result
            return self.watch_round(count)

        is_dear = self._is_dear_due() and left >= 2
        if is_dear:
            self.record.dear_owed -= 1
        opponent = self.opposition.opponent(self.record.rounds_asked) if is_dear and self._has_rivals else None
        if opponent is not None:  # each of its duels takes twice the games
            count = max(1, count // 2)
        if pairing:
            count = min(count, pairing)
        sides = np.array(self.method.ask(count, self.round_seed()))
        if pairing:
            sides = np.where(is_built, self._built_pair(count, pairing)[:, None], sides)
        if is_dear and opponent is None:
            first, second = self._playable_table(self._partly_unchanged(sides[0], ~is_built)), self.start
        else:
            first, second = map(self._playable_table, sides)
        match = LoggedMatch(first=first, second=second, opponent=opponent, seeds=self.seeds.take(count))
        repeats = max(0, duels_a_set - 1) * float(is_built.mean()) ** 2
        return self.new_round("dear" if is_dear else "self-play", match, repeats=repeats)

    def _is_dear_due(self) -> bool:
        self.record.dear_owed += max(self.method.dear_share(), RIVALS_SHARE if self._has_rivals else 0)
        return self.record.dear_owed >= 1

    def _partly_unchanged(self, rows: Floats, is_free: NDArray[np.bool_]) -> Floats:
        """Under an alarm some knobs keep their starting values. That tells which of them the loss is due to."""
        luck = np.random.default_rng(self.round_seed() + 2).random(rows.shape)
        return np.where(is_free & (luck < UNCHANGED * self.reader.search.alarm()), self.start, rows)

    def _built_pair(self, count: int, duels_a_pairing: int) -> Floats:
        record = self.record
        if record.built is None or record.built_duels >= len(BUILT_PAIRINGS) * duels_a_pairing:
            sets = np.vstack(self.method.ask(BUILT_TOGETHER // 2, self.round_seed() + 1))
            record.built, record.built_duels = self._playable_table(sets), 0
        pairing = BUILT_PAIRINGS[record.built_duels // duels_a_pairing]
        record.built_duels += count
        return record.built[list(pairing)]

    def _playable_table(self, rows: Floats) -> Floats:
        """As `playable` makes each row, but quickly where there are no constraints."""
        if self.space.constraints:
            return np.array(list(map(self.playable, rows)))
        playable = rows.copy()
        for place, switch, code in self._conditions:
            playable[rows[:, switch] != code, place] = self.start[place]
        return playable

    def learn(self, round_: Round, duels: list[Duels]) -> None:
        if self.method is not self.reader.search and round_.purpose != "watch":
            self.method.tell(duels[0])

    def conclusion(self) -> Floats:
        """Where sets fail, the last step may be over an edge. So the result is then a set that has finished games."""
        found = super().conclusion()
        if self.method is self.reader.search and self.reader.search.has_found_nothing():
            return self.space.start  # of the model, which is where an earlier search ended if this one took over
        if self.record.went_back or not self.reader.search.failures.seen:
            return found
        if self.record.last_finisher is None:
            return self.start
        return self.space.row(dict(zip(self.settings.searched, self.record.last_finisher, strict=True)))
