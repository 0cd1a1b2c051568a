"""A stage whose method has whole candidates scored against the pool, and ends with a race of the best."""

import math
from collections.abc import Sequence

import numpy as np

from sim.contract import Floats
from tuning.playing.matches import rotations
from tuning.records.journal import StageRecord
from tuning.records.log import LoggedMatch, Purpose, Round
from tuning.search.method import Duels, TrialMethod
from tuning.study.reading import Reader
from tuning.study.stage import WATCHED_SHARE, Context, Stage

RACE_SHARE = 0.2
FINALISTS = 8
MOST_TRIALS = 300


class TrialStage(Stage[TrialMethod]):
    def __init__(self, context: Context, records: Sequence[StageRecord], method: TrialMethod, reader: Reader) -> None:
        super().__init__(context, records, method, reader)
        self._tried = np.empty((0, len(self.space.knobs)))
        self._scores = np.empty(0)
        self._finalists = np.empty((0, len(self.space.knobs)))
        self._totals = np.empty(0)  # of the finalists, in the race
        self._cost = self.unit if self.settings.relative else rotations(self.arena.target)  # of one sample

    def next_round(self) -> Round | None:
        if self.in_play or len(self._finalists) == 1:
            return None
        if (due := self.watch_due()) > 0:
            return self.watch_round(due)
        asked = self.games_asked
        left = self.games_left - int(WATCHED_SHARE * self.games_left)
        whole = left + asked
        size = self.method.per_round * self._cost
        searching = min(left, int((1 - RACE_SHARE) * whole) - asked)
        if not len(self._finalists) and (searching >= size or (not asked and (self.plan.seconds or left >= size))):
            trials = min(MOST_TRIALS, 1.5 * math.sqrt(whole / self._cost))
            samples = max(1, min(searching // size, round((1 - RACE_SHARE) * whole / self._cost / trials)))
            return self._round("trial", self.method.ask(self.round_seed()), samples)
        finalists = self._finalists if len(self._finalists) else self._chosen_finalists()
        heats = math.ceil(math.log2(len(finalists)))
        samples = (left if heats > 1 else self.games_left) // max(1, heats) // (len(finalists) * self._cost)
        return self._round("race", finalists, samples) if samples and heats else None

    def _chosen_finalists(self) -> Floats:
        best = self._tried[np.argsort(-self._scores, kind="stable")]
        rows = np.vstack([self.playable(self.method.recommend()), self.space.start, best])
        return rows[np.sort(np.unique(rows, axis=0, return_index=True)[1])[:FINALISTS]]

    def _round(self, purpose: Purpose, rows: Floats, samples: int) -> Round:
        """Every candidate meets the same opponents on the same seeds."""
        first_seed = self.seeds.used
        seeds = self.seeds.take(samples)
        sides = list(map(self.playable, rows))
        if self.settings.solo:
            second = self.start if self.settings.relative else None
            return self.new_round(purpose, *(LoggedMatch(first=side, second=second, seeds=seeds) for side in sides))
        shares = self.opposition.shares(seeds, first_seed)
        matches = (LoggedMatch(first=side, opponent=place, seeds=share) for side in sides for place, share in shares)
        return self.new_round(purpose, *matches)

    def _scored(self, round_: Round) -> tuple[Floats, Floats]:
        """Its candidates, and the mean lead of each."""
        opponents = len({match.opponent for match in round_.matches})
        rows = np.array([match.first for match in round_.matches[::opponents]])
        leads = np.concatenate([self.reader.leads(match, round_.effort) for match in round_.matches])
        samples = len(leads) // len(rows)
        return rows, np.sum(leads.reshape(len(rows), samples) / samples, axis=1)

    def learn(self, round_: Round, duels: list[Duels]) -> None:
        if round_.purpose == "watch":
            return
        rows, scores = self._scored(round_)
        if round_.purpose == "trial":
            self.method.tell(rows, scores)
            self._tried, self._scores = np.vstack([self._tried, rows]), np.append(self._scores, scores)
            return
        # The scores that made the finalists are partly luck, so only fresh ones count.
        totals = self._totals + scores if len(self._totals) else scores
        kept = np.argsort(-totals, kind="stable")[: (len(rows) + 1) // 2]
        self._finalists, self._totals = rows[kept], totals[kept]

    def recommendation(self) -> Floats:
        return self._finalists[0] if len(self._finalists) else self.method.recommend()
