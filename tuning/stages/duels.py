"""A stage whose method learns from duels."""

from collections.abc import Sequence

import numpy as np

from sim.contract import Floats, Player, Probes
from tuning.playing.matches import Match, Played
from tuning.records.estimate import strength_curve
from tuning.records.findings import sentence
from tuning.records.journal import Round, StageRecord, Trial
from tuning.search.fences import Fences
from tuning.search.findings import Circle
from tuning.search.method import DuelMethod, State
from tuning.search.population import NEW_MEMBER, Population
from tuning.stages.stage import CHECKPOINTS, Context, Stage

# The games in play. Enough for many workers and for a slow game among quick ones; few enough to learn from in time.
USUAL_WINDOW, WINDOW_SHARE, ROUNDS_IN_WINDOW = 176, 1 / 24, 8
HEAD_START = 8000  # games. However long a run will be, its first steps must not be leaps.
MOST_CELLS = 2_000_000  # games in play times knobs
QUEUED_SECONDS = 0.1  # of work, on a time budget
EXPLORING_ROUND = 16  # every so many rounds may look past a fence
TRIAL_PARAMETERS = 1200  # a stage's worth: Optuna takes 2 ms to store each
REPLAY_SHARE = 0.4  # of the duels' games, while an earlier set may be better than the latest
LAST_MATCH = 1.5  # times the root of the samples: the search's last set against the start, before one is chosen
BEHIND = 0.5  # standard errors by which a solo set must lose that match, for the start to be kept
BUILT_SHARE = 0.5  # of their due in games, for knobs that need a build. Their builds take as long again.
OPENING_SHARE = 0.2  # of the first stage: the most that its opening may take
NAMED_KNOBS = 4  # in the words for a circle
DIRECT, THROUGH_START = -1, -2  # how a round's duels are settled, if not through the pool


class DuelStage(Stage[DuelMethod]):
    saved = (
        *Stage.saved,
        "fences",
        "population",
        "replays_owed",
        "watched_ever",
        "built_values",
        "built_samples",
        "last_leads",
    )

    def __init__(self, context: Context, records: Sequence[StageRecord], method: DuelMethod) -> None:
        super().__init__(context, records, method)
        self.fences = Fences(self.space)
        self.population = Population(self.space.row(self.settings.start))
        if self.record.origin not in (None, self.settings.start):
            self.population.add(self.space.start)
        self.replays_owed = 0.0  # samples
        self.watched_ever = 0
        # Where only some knobs need a build, most rounds hold those still.
        free = self.arena.target.free_knobs()
        self._is_built = np.array([knob.name not in free for knob in self.space.knobs])
        self.built_values = self.space.start.copy()
        self.built_samples = 0  # of the rounds that moved them
        self.last_leads = np.empty(0)  # of the recommendation against the start, since the last duel
        self._may_circle = not self.settings.solo and not self.settings.opponents_are_chosen
        self._trials = min(CHECKPOINTS, max(3, TRIAL_PARAMETERS // len(self.space.knobs)))

    def _window(self) -> int:
        """With a budget in games, it must not depend on the workers."""
        budget = self.plan.games or self.speed * (self.plan.seconds or 0)
        window = max(min(USUAL_WINDOW, budget / 20), WINDOW_SHARE * (self.games_asked + min(budget / 8, HEAD_START)))
        if self.plan.seconds:
            queued = self.speed * max(QUEUED_SECONDS, 3 * self.arena.workers.batch_seconds)
            window = max(window, 4 * self.arena.workers.slots(), min(queued, self.games_asked / 4))
        return int(max(2 * self.unit * self.repeats, min(window, MOST_CELLS / len(self.space.knobs))))

    def next_round(self) -> tuple[int, State] | None:
        if len(rows := self._opening()):
            opening = {"opening": rows, "latest": np.array(self.population.latest)}
            return None if self.record.in_play else (len(rows), opening)
        if self._is_in_last_match():
            return self._last_match()
        window = self._window()
        starved = self.plan.seconds and self.games_unplayed <= self.arena.workers.slots()
        if self.games_in_play >= window * (8 if starved else 1):
            return None
        left = self.games_left // self.unit - self.watch_due
        count = min(left, max(1, window // ROUNDS_IN_WINDOW // self.unit))
        if count < 1:
            return None
        route = self._route() if left >= 2 else DIRECT
        extra = self._replay(left - 2 * count)
        count = count if route == DIRECT else max(1, count // 2)
        repeats = 1
        if self._is_time_to_build():
            count, repeats = 1, max(1, min(self.repeats, left // (1 if route == DIRECT else 2)))
            self.built_samples += repeats
        elif self.arena.target.build_seconds():
            extra["held"] = np.where(self._is_built, self.built_values, np.nan)
        proposal = self.method.ask(count, self.round_seed(), max(1, window // self.unit))
        limits = self.fences.limits(self.record.rounds % EXPLORING_ROUND == 0)
        return count * repeats, proposal | extra | {
            "route": np.array(route),
            "limits": limits,
            "latest": np.array(self.population.latest),
            "repeats": np.array(repeats),
        }

    def _opening(self) -> Floats:
        rows = self.method.opening(self.round_seed())
        share = len(rows) * self.unit / self.plan.games if self.plan.games else 0
        return rows if self.index == 0 and self.done + share < OPENING_SHARE else rows[:0]

    def _is_time_to_build(self) -> bool:
        if not self.arena.target.build_seconds() or self._is_built.all():
            return bool(self.arena.target.build_seconds())
        return self.built_samples + self.repeats <= BUILT_SHARE * self._is_built.mean() * self.games_asked / self.unit

    def _is_in_last_match(self) -> bool:
        has_a_choice = len(self.population.members) > 2 or self.settings.solo
        return has_a_choice and self.games_left / self.unit <= LAST_MATCH * np.sqrt(self.games_asked / self.unit)

    def _last_match(self) -> tuple[int, State] | None:
        """A round with no duels, once all the duels have been learnt from."""
        if self.record.in_play or not self.watch_due:
            return None
        self.current = self.recommendation()
        return 0, {"latest": np.array(self.population.latest)}

    @property
    def watch_due(self) -> int:
        return self.games_left // self.unit if self._is_in_last_match() else super().watch_due

    def _route(self) -> int:
        """Direct duels teach four times as much per game, but only about self-play."""
        if self.population.is_circular:
            return THROUGH_START
        through_pool = self.settings.opponents_are_chosen and not self.settings.solo and self.record.rounds % 3
        return self.record.rounds if through_pool else DIRECT

    def samples_to_watch(self) -> int:
        """More of them early on, because a circle can be walked in a hundred games."""
        return super().samples_to_watch() + self._may_circle * int(np.sqrt(self.games_asked / self.unit) / 2)

    def _replay(self, room: int) -> State:
        """A member of the population to play against the start, if one is due."""
        samples = min(room, int(self.replays_owed))
        place = self.population.to_replay() if samples >= self.repeats else None
        if place is None:
            return {}
        self.replays_owed -= samples
        return {"member": self.population.members[place], "replay": np.array([place, samples])}

    def _prober(self, rows: Floats) -> Player:
        settings, space = self.settings, self.space
        if any(name in settings.searched for each in settings.knob_schema.linear_constraints for name in each.names):
            rows = np.array(
                [space.row(settings.within_constraints(settings.start | space.values(row))) for row in rows]
            )
        return Player(self.settings.start, probes=Probes(self.space.knobs, rows), searching=True)

    def matches(self, round_: Round) -> list[Match]:
        if not round_.samples:
            return []
        proposal, effort = round_.proposal, self.plan.effort
        if "opening" in proposal:
            seeds = self.seeds.take(round_.samples)
            return [Match(self._prober(proposal["opening"]), self.player(self.space.start), effort, seeds)]
        self.space.low, self.space.high = proposal["limits"]
        held = proposal.get("held", np.nan)
        first, second = (
            self._prober(np.repeat(np.where(np.isnan(held), rows, held), int(proposal["repeats"]), axis=0))
            for rows in self.method.duels(proposal)
        )
        self.space.low, self.space.high = self.fences.limits()
        route = int(proposal["route"])
        via = None if route == DIRECT else self.start if route == THROUGH_START else self.opposition.opponent(route)
        matches = [Match(first, second, effort, self.seeds.take(round_.samples), via)]
        if "replay" in proposal:
            matches.append(
                Match(self.player(proposal["member"]), self.start, effort, self.seeds.take(int(proposal["replay"][1])))
            )
        return matches

    def learn(self, round_: Round, matches: list[Match], played: list[Played]) -> None:
        if "opening" in round_.proposal:
            self.method.tell_opening(played[0].leads(known=self.score_range))
        elif round_.samples:
            self._learn_from_duels(round_, matches, played)
        if self._may_circle:
            self._tend_population(round_, played[1:])

    def _learn_from_duels(self, round_: Round, matches: list[Match], played: list[Played]) -> None:
        self.last_leads = np.empty(0)
        duels = played[0]
        sides = (matches[0].first, matches[0].second)
        first, second = (side.probes.table for side in sides if side and side.probes)
        failed = duels.failures()
        leads = duels.leads(known=self.score_range)
        repeats = int(round_.proposal["repeats"])
        # A set that is played again is no new evidence against its values.
        ever_failed, ever_finished = (each.reshape(-1, repeats).sum(axis=1) > 0 for each in (failed, duels.finished()))
        self.fences.learn(np.vstack([first[::repeats], second[::repeats]]), ever_failed, ever_finished)
        self.space.low, self.space.high = self.fences.limits()
        if failed.any():
            self._note_findings()
        if duels.solo:  # the price of a failure that the fences will prevent would only drown the other differences
            novel = failed & self.fences.untried(np.vstack([first, second])).reshape(failed.shape)
            leads = np.where(novel[0] == novel[1], leads, np.where(novel[0], -np.inf, np.inf))
        if not self.population.is_circular or round_.proposal["route"] == THROUGH_START:
            self.method.tell(round_.proposal, first[::repeats], second[::repeats], leads)
        if "held" not in round_.proposal and self._is_built.any() and not self._is_built.all():
            self.built_values = self.recommendation()

    def _note_findings(self) -> None:
        findings = self.fences.findings()
        known = {getattr(finding, "knob", None) for finding in self.record.findings}
        for finding in findings:
            if getattr(finding, "knob", None) not in known:
                self.context.watcher.warn(sentence(finding))
        self.record.findings = findings

    def _tend_population(self, round_: Round, replays: list[Played]) -> None:
        population = self.population
        for played in replays:
            population.learn(int(round_.proposal["replay"][0]), played.leads())
        owed = REPLAY_SHARE * round_.samples
        self.replays_owed = min(self.replays_owed, owed + self.repeats) + owed
        best = population.way_back()
        if best is not None:
            self.method.restart_at(best)
            self.current = self.recommendation()
            population.add(self.current)
            self.context.watcher.warn(sentence(self._circle()))
        elif self.method.distance(self.current, population.members[-1]) > NEW_MEMBER:
            population.add(self.current)

    def _circle(self) -> Circle:
        best, latest = self.population.circle
        one_changed = np.where(np.eye(len(best), dtype=bool), latest, best)
        gaps = np.array([self.method.distance(best, row) for row in one_changed])
        places = [place for place in np.argsort(-gaps)[:NAMED_KNOBS] if best[place] != latest[place]]
        names = [self.space.knobs[place].name for place in places]
        first = self.space.values(best)
        last = self.space.values(latest)
        return Circle(
            best={name: first[name] for name in names},
            latest={name: last[name] for name in names},
            path=list(map(self.space.values, self.population.round_the_circle())),
        )

    def watch(self, round_: Round, leads: Floats) -> None:
        self.watched_ever += len(leads)
        if self._may_circle:
            self.population.learn(int(round_.proposal["latest"]), leads)
        if self.settings.solo and not round_.samples:
            self.last_leads = np.append(self.last_leads, leads)

    def checkpoint_ends(self) -> None:
        record, spreads = self.record, self.method.spreads()
        record.checkpoints[-1].spreads = [] if spreads is None else [float(f"{each:.3g}") for each in spreads]
        if not record.in_play:
            record.findings = [*self.fences.findings(), *([self._circle()] if self.population.is_circular else [])]
        made = len(record.new_trials) - (self.index == 0)
        if record.in_play and len(record.checkpoints) * self._trials < (max(0, made) + 1) * CHECKPOINTS:
            return
        found = strength_curve(self.settings, self.records, only_now=True)
        if found or not record.in_play:
            if not record.trials:
                self._add_trial(self.space.start, 0.0, 0)
            estimated = self.recommendation() if record.went_back else self.current
            self._add_trial(estimated, found.leads[-1].middle if found else 0.0, self.watched_ever * self.unit)

    def _add_trial(self, row: Floats, lead: float, games: int) -> None:
        base = 0.0 if self.settings.relative else float(self.start_scores[1])
        score = base + lead if self.settings.solo else min(1.0, max(0.0, (1 + lead) / 2))
        self.record.new_trials.append(Trial(values=self.listed(row), score=score, games=games))
        self.record.trials += 1

    def _lost_last_match(self) -> bool:
        if len(self.last_leads) < 2:
            return False
        leads = self.last_leads / (np.abs(self.last_leads).max() or 1.0)  # so that squares stay finite
        return bool(leads.mean() + BEHIND * leads.std(ddof=1) / np.sqrt(len(leads)) < 0)

    def conclusion(self) -> Floats:
        better = self.population.members[0] if self._lost_last_match() else self.population.better_than_latest()
        self.record.went_back = better is not None
        return self.recommendation() if better is None else better
