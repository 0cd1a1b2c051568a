"""A stage whose method has whole candidates scored against the pool, and ends with a race of the best."""

import math
from collections.abc import Sequence

import numpy as np

from sim.contract import Floats
from tuning.playing.matches import Match, Played, rotations
from tuning.records.journal import Round, StageRecord, Trial
from tuning.search.method import State, TrialMethod
from tuning.stages.stage import Context, Stage

RACE_SHARE = 0.2
FINALISTS = 8
MOST_TRIALS = 300


class TrialStage(Stage[TrialMethod]):
    saved = (*Stage.saved, "tried", "finalists", "totals")

    def __init__(self, context: Context, records: Sequence[StageRecord], method: TrialMethod) -> None:
        super().__init__(context, records, method)
        width = len(self.space.knobs)
        self.tried = np.empty((0, width + 1))
        self.finalists = np.empty((0, width))
        self.totals = np.empty(0)
        self._cost = self.unit if self.settings.relative else rotations(self.arena.target)  # of one sample

    def next_round(self) -> tuple[int, State] | None:
        if self.record.in_play or len(self.finalists) == 1:
            return None
        left = self.games_left - self.watch_due * self.unit
        asked = self.games_asked
        whole = left + asked
        size = self.method.per_round * self._cost
        searching = min(left, int((1 - RACE_SHARE) * whole) - asked)
        if not len(self.finalists) and (searching >= size or (not asked and (self.plan.seconds or left >= size))):
            trials = min(MOST_TRIALS, 1.5 * math.sqrt(whole / self._cost))
            samples = max(1, min(searching // size, round((1 - RACE_SHARE) * whole / self._cost / trials)))
            return samples, {"rows": self.method.ask(self.round_seed())}
        if not len(self.finalists):
            self._choose_finalists()
        heats = math.ceil(math.log2(len(self.finalists)))
        samples = left // max(1, heats) // (len(self.finalists) * self._cost)
        return (samples, {"rows": self.finalists}) if samples and heats else None

    def _choose_finalists(self) -> None:
        best = self.tried[np.argsort(-self.tried[:, -1], kind="stable"), :-1]
        rows = np.vstack([self.method.recommend(), self.space.start, best])
        self.finalists = rows[np.sort(np.unique(rows, axis=0, return_index=True)[1])[:FINALISTS]]
        self.totals = np.zeros(len(self.finalists))

    def matches(self, round_: Round) -> list[Match]:
        """Every candidate meets the same opponents on the same seeds."""
        players = list(map(self.player, round_.proposal["rows"]))
        seeds = self.seeds.take(round_.samples)
        if self.settings.solo:
            return [
                Match(player, self.start if self.settings.relative else None, self.plan.effort, seeds)
                for player in players
            ]
        shares = self.opposition.shares(seeds, round_.first_seed)
        return [Match(player, opponent, self.plan.effort, share) for player in players for opponent, share in shares]

    def learn(self, round_: Round, matches: list[Match], played: list[Played]) -> None:
        rows = round_.proposal["rows"]
        leads = np.concatenate([each.leads(known=self.score_range) for each in played]).reshape(len(rows), -1)
        scores = np.sum(leads / round_.samples, axis=1)
        if len(self.finalists):  # the scores that made the finalists are partly luck, so only fresh ones count
            totals = self.totals + scores
            kept = np.argsort(-totals, kind="stable")[: (len(rows) + 1) // 2]
            self.finalists = self.finalists[kept]
            self.totals = totals[kept]
            return
        self.method.tell(rows, scores)
        self.tried = np.vstack([self.tried, np.column_stack([rows, scores])])
        for row, score in zip(rows, (scores if self.settings.solo else (1 + scores) / 2).tolist(), strict=True):
            self.record.new_trials.append(
                Trial(values=self.listed(row), score=score, games=round_.samples * self._cost)
            )
        self.record.trials += len(rows)

    def recommendation(self) -> Floats:
        return self.finalists[0] if len(self.finalists) else self.method.recommend()
