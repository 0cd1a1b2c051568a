"""A stage whose method learns from duels."""

from collections.abc import Sequence

import numpy as np

from sim.contract import Floats, Player, Probes
from tuning.playing.matches import Match, Played
from tuning.records.estimate import strength_curve
from tuning.records.findings import sentence
from tuning.records.journal import Round, StageRecord, Trial
from tuning.search.cycles import CycleGuard
from tuning.search.fences import Fences
from tuning.search.findings import Circle
from tuning.search.method import DuelMethod, State
from tuning.stages.stage import CHECKPOINTS, Context, Stage

# The games in play. Enough for many workers and for a slow game among quick ones; few enough to learn from in time.
USUAL_WINDOW, WINDOW_SHARE, ROUNDS_IN_WINDOW = 176, 1 / 24, 8
HEAD_START = 8000  # games. However long a run will be, its first steps must not be leaps.
MOST_CELLS = 2_000_000  # games in play times knobs
QUEUED_SECONDS = 0.1  # of work, on a time budget
EXPLORING_ROUND = 16  # every so many rounds may look past a fence
TRIAL_PARAMETERS = 1200  # a stage's worth: Optuna takes 2 ms to store each
DIRECT, THROUGH_START = -1, -2  # how a round's duels are settled, if not through the pool


class DuelStage(Stage[DuelMethod]):
    saved = (*Stage.saved, "fences", "guard", "replays_owed", "watched_ever", "travelled_from")

    def __init__(self, context: Context, records: Sequence[StageRecord], method: DuelMethod) -> None:
        super().__init__(context, records, method)
        self.fences, self.guard = Fences(self.space), CycleGuard(self.space.start)
        self.replays_owed, self.watched_ever, self.travelled_from = 0.0, 0, self.space.start
        self._guarded = not self.settings.solo and not self.settings.opponents_are_chosen
        self._trials = min(CHECKPOINTS, max(3, TRIAL_PARAMETERS // len(self.space.knobs)))

    def _window(self) -> int:
        """With a budget in games, it must not depend on the workers."""
        budget = self.plan.games or self.speed * (self.plan.seconds or 0)
        window = max(min(USUAL_WINDOW, budget / 10), WINDOW_SHARE * (self.games_asked + min(budget / 8, HEAD_START)))
        if self.plan.seconds:
            queued = self.speed * max(QUEUED_SECONDS, 3 * self.arena.workers.batch_seconds)
            window = max(window, 4 * self.arena.workers.slots(), min(queued, self.games_asked / 4))
        return int(max(2 * self.unit * self.repeats, min(window, MOST_CELLS / len(self.space.knobs))))

    def next_round(self) -> tuple[int, State] | None:
        window = self._window()
        starved = self.plan.seconds and self.games_unplayed <= self.arena.workers.slots()
        if self.games_in_play >= window * (8 if starved else 1):
            return None
        left = self.games_left // self.unit - self.watch_due
        count = min(left, max(1, window // ROUNDS_IN_WINDOW // self.unit))
        if count < 1:
            return None
        route, extra = self._route() if left >= 2 else DIRECT, self._replay(left - 2 * count)
        count = count if route == DIRECT else max(1, count // 2)
        repeats = max(1, min(self.repeats, left // (1 if route == DIRECT else 2)))
        count = 1 if self.arena.target.build_seconds() else count
        proposal = self.method.ask(count, self.round_seed(), max(1, window // self.unit // repeats))
        limits = self.fences.limits(self.record.rounds % EXPLORING_ROUND == 0)
        return count * repeats, proposal | extra | {
            "route": np.array(route),
            "limits": limits,
            "repeats": np.array(repeats),
        }

    def _route(self) -> int:
        """Direct duels teach four times as much per game, but only about self-play."""
        if self.guard.found:
            return THROUGH_START
        through_pool = self.settings.opponents_are_chosen and not self.settings.solo and self.record.rounds % 3
        return self.record.rounds if through_pool else DIRECT

    def _replay(self, room: int) -> State:
        """An earlier centre to play against the start, if one is due."""
        place, samples = self.guard.to_replay(), min(room, int(self.replays_owed))
        if place is None or samples < self.repeats:
            return {}
        self.replays_owed -= samples
        return {"earlier": self.guard.centres[place], "replay": np.array([self.guard.names[place], samples])}

    def _prober(self, rows: Floats) -> Player:
        schema, searched = self.settings.knob_schema, frozenset(self.settings.searched)
        if any(searched & {*pair} for pair in schema.ordered):
            rows = np.array(
                [
                    self.space.row(schema.repaired(self.settings.start | self.space.values(row), searched))
                    for row in rows
                ]
            )
        return Player(self.settings.start, probes=Probes(self.space.knobs, rows), searching=True)

    def matches(self, round_: Round) -> list[Match]:
        proposal, effort = round_.proposal, self.plan.effort
        self.space.low, self.space.high = proposal["limits"]
        first, second = (
            self._prober(np.repeat(rows, int(proposal.get("repeats", 1)), axis=0))
            for rows in self.method.duels(proposal)
        )
        self.space.low, self.space.high = self.fences.limits()
        route = int(proposal["route"])
        via = None if route == DIRECT else self.start if route == THROUGH_START else self.opposition.opponent(route)
        matches = [Match(first, second, effort, self.seeds.take(round_.samples), via)]
        if "replay" in proposal:
            matches.append(
                Match(self.player(proposal["earlier"]), self.start, effort, self.seeds.take(int(proposal["replay"][1])))
            )
        return matches

    def learn(self, round_: Round, matches: list[Match], played: list[Played]) -> None:
        duels, sides = played[0], (matches[0].first, matches[0].second)
        first, second = (side.probes.table for side in sides if side and side.probes)
        failed, leads = duels.failures(), duels.leads(known=self.score_range)
        self.fences.learn(np.vstack([first, second]), failed.ravel(), duels.finished().ravel())
        self.space.low, self.space.high = self.fences.limits()
        if failed.any():
            self._note_findings()
        if duels.solo:  # the price of a failure that the fences will prevent would only drown the other differences
            novel = failed & self.fences.untried(np.vstack([first, second])).reshape(failed.shape)
            leads = np.where(novel[0] == novel[1], leads, np.where(novel[0], -np.inf, np.inf))
        if not self.guard.found or round_.proposal["route"] == THROUGH_START:
            repeats = int(round_.proposal.get("repeats", 1))
            with np.errstate(invalid="ignore"):
                leads = leads.reshape(-1, repeats).mean(axis=1)
            self.method.tell(round_.proposal, first[::repeats], second[::repeats], leads)
        if self._guarded:
            self._keep_guard(round_, played[1:])

    def _note_findings(self) -> None:
        findings = self.fences.findings()
        known = {getattr(finding, "knob", None) for finding in self.record.findings}
        for finding in findings:
            if getattr(finding, "knob", None) not in known:
                self.context.watcher.warn(sentence(finding))
        self.record.findings = findings

    def _keep_guard(self, round_: Round, replays: list[Played]) -> None:
        for played in replays:
            self.guard.learn_earlier(int(round_.proposal["replay"][0]), played.leads())
        self.replays_owed = min(self.replays_owed, round_.samples + 1) + self.guard.share() * round_.samples
        if round_.number % 4 == 0 and self.method.distance(self.current, self.travelled_from) > 1:
            self.travelled_from = self.current
            self.guard.remember(self.current, round_.number)
        if (best := self.guard.way_back()) is not None:
            self.method.restart_at(best)
            self.context.watcher.warn(sentence(Circle()))

    def watch(self, leads: Floats) -> None:
        self.watched_ever += len(leads)
        if self._guarded:
            self.guard.learn_present(leads, self.watched_ever)

    def checkpoint_ends(self) -> None:
        record, spreads = self.record, self.method.spreads()
        record.checkpoints[-1].spreads = [] if spreads is None else [float(f"{each:.3g}") for each in spreads]
        if not record.in_play:
            record.findings = [*self.fences.findings(), *[Circle()] * self.guard.found]
        made = len(record.new_trials) - (self.index == 0)
        if record.in_play and len(record.checkpoints) * self._trials < (max(0, made) + 1) * CHECKPOINTS:
            return
        found = strength_curve(self.settings, self.records, only_now=True)
        if found or not record.in_play:
            if not record.trials:
                self._add_trial(self.space.start, 0.0, 0)
            self._add_trial(self.current, found.leads[-1].middle if found else 0.0, self.watched_ever * self.unit)

    def _add_trial(self, row: Floats, lead: float, games: int) -> None:
        base = 0.0 if self.settings.relative else float(self.start_scores[1])
        score = base + lead if self.settings.solo else min(1.0, max(0.0, (1 + lead) / 2))
        self.record.new_trials.append(Trial(values=self.listed(row), score=score, games=games))
        self.record.trials += 1

    def conclusion(self) -> Floats:
        found = strength_curve(self.settings, self.records, only_now=True)
        middle, low, _ = found.leads[-1] if found else (0.0, 0.0, 0.0)
        return self.method.conclude(gain_was_seen=middle > (middle - low) * 0.6)
