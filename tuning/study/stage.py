"""One stage: a search at one effort against one opposition, from a starting point to a recommendation."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from params.schema import Values
from sim.contract import Player
from tuning.judge.statistics import Tally
from tuning.play.arena import Arena
from tuning.play.matches import rotations
from tuning.play.seeds import SeedStream
from tuning.search.proposer import Proposer
from tuning.study.journal import Journal
from tuning.study.opposition import Opposition, mean_scores, per_player
from tuning.study.rounds import Round, divided, listed, named
from tuning.study.settings import Settings

RACE_SHARE = 0.2  # of a stage's budget, for samplers whose best trials have to race
CALIBRATION_SECONDS = 0.25


@dataclass
class Standing:
    """How far a study has come. Each stage takes it up where the last one left it."""

    params: Values
    games: int = 0
    trials: int = 0
    seeds_used: int = 0
    # A point per round: games so far, the stage, the centre's samples and mean score, and the recommendation.
    path: list[dict[str, Any]] = field(default_factory=list)


RoundListener = Callable[[Round, list[Tally], Standing], None]


class Stage:
    def __init__(self, settings: Settings, index: int, arena: Arena, journal: Journal, standing: Standing) -> None:
        self._settings, self._index, self._arena, self._journal = settings, index, arena, journal
        self._standing, self._rung = standing, settings.rungs[index]
        self._opposition = Opposition(settings.rivals)
        self._seeds = SeedStream("search", settings.choices.seed, standing.seeds_used)
        self._unit = rotations(arena.target)  # games in one sample
        self._races = settings.choices.sampler in ("tpe", "cmaes", "random")
        self._spent_units, self._seconds, self._lap = 0, 0.0, time.monotonic()
        self._speed = 0.0  # samples a second

    def run(self, on_round: RoundListener) -> None:
        settings, standing = self._settings, self._standing
        if self._rung.seconds:
            self._calibrate()
        units = self._units_left(self._search_share)
        seed = int(np.random.default_rng([settings.choices.seed, self._index]).integers(2**31))
        proposer = Proposer(
            settings.choices.sampler, settings.searched_knobs, standing.params, seed, units, not settings.solo
        )
        for number in range(proposer.rounds):
            key = f"stage/{self._index}/round/{number}"
            document = self._journal.decided(key, lambda number=number: self._next_round(proposer, number))  # type: ignore[misc]
            if not document:
                break
            played = Round(**document)
            tallies = self._play(
                key, played.matches(settings, self._opposition, self._rung.effort, self._seeds), played.seconds_before
            )
            values = played.trial_values(tallies)
            duels = list(played.duel_results(settings, tallies, self._unit))
            proposer.tell(
                [named(settings, each) for each in played.trials], values, played.trial_samples * self._unit, duels
            )
            standing.trials += len(played.trials)
            standing.params = settings.full(proposer.recommendation())
            self._note(played, values)
            on_round(played, tallies, standing)
        if self._races:
            standing.params = self._race(proposer)
        standing.seeds_used = self._seeds.used

    @property
    def _search_share(self) -> float:
        return 1 - RACE_SHARE * self._races

    def _elapsed(self) -> float:
        return self._seconds + time.monotonic() - self._lap

    def _units_left(self, share: float) -> int:
        if self._rung.seconds:
            return int((share * self._rung.seconds - self._seconds) * self._speed)
        return int(share * (self._rung.games or 0)) // self._unit - self._spent_units

    def _play(self, key: str, matches: list[Any], seconds_before: float) -> list[Tally]:
        tallies = self._journal.played(f"{key}/games", matches)
        games = sum(tally.games for tally in tallies)
        self._standing.games += games
        self._spent_units += games // self._unit
        seconds = seconds_before + self._journal.seconds
        self._speed = games / self._unit / max(seconds - self._seconds, 1e-6)
        self._seconds, self._lap = seconds, time.monotonic()
        return tallies

    def _calibrate(self) -> None:
        """Play until the speed is known well enough to turn seconds into games."""
        player = Player(self._standing.params)
        for step in range(12):
            key, before = f"stage/{self._index}/calibration/{step}", self._seconds
            count = self._journal.decided(key, lambda step=step: self._arena.workers.slots() << 2 * step)  # type: ignore[misc]
            position = self._seeds.used
            self._play(
                key, self._opposition.matches([player], self._rung.effort, self._seeds.take(count), position), before
            )
            if self._seconds - before > min(CALIBRATION_SECONDS, (self._rung.seconds or 0) / 50) / 2:
                return

    def _next_round(self, proposer: Proposer, number: int) -> dict[str, Any]:
        """Empty when the budget is spent."""
        settings, left = self._settings, self._units_left(self._search_share)
        if number and left < proposer.trials_per_round:
            return {}
        units = left // (proposer.rounds - number)
        trial_samples, duel_samples, indirect = divided(
            units, proposer.trials_per_round, proposer.plays_duels, settings
        )
        trials, duels = proposer.ask(number, len(duel_samples))
        couples = [(listed(settings, plus), listed(settings, minus)) for plus, minus in duels]
        candidates = [listed(settings, trial) for trial in trials]
        return vars(Round(candidates, trial_samples, couples, duel_samples, indirect, self._elapsed()))

    def _note(self, played: Round, values: list[float | None]) -> None:
        # TPE and random search have no centre, so the mean of their trials stands in for it.
        has_centre = self._settings.choices.sampler not in ("tpe", "random")
        known = [value for value in (values[:1] if has_centre else values) if value is not None]
        if known:
            point = {"games": self._standing.games, "stage": self._index, "samples": played.trial_samples * len(known)}
            self._standing.path.append(
                point | {"score": sum(known) / len(known), "values": listed(self._settings, self._standing.params)}
            )

    def _race(self, proposer: Proposer) -> Values:
        """Successive halving on fresh seeds. The scores that made the finalists are partly luck, so do not count."""
        finalists = [self._settings.full(params) for params in proposer.finalists()]
        totals = [Tally() for _ in finalists]
        heats = math.ceil(math.log2(len(finalists)))
        for heat in range(heats):
            key = f"stage/{self._index}/race/{heat}"
            plan = {
                "samples": max(1, self._units_left(1) // (heats - heat) // len(finalists)),
                "seconds": self._elapsed(),
            }
            plan, position = self._journal.decided(key, plan.copy), self._seeds.used
            seeds = self._seeds.take(plan["samples"])
            matches = self._opposition.matches(list(map(Player, finalists)), self._rung.effort, seeds, position)
            tallies = per_player(self._play(key, matches, plan["seconds"]), len(finalists))
            totals = [total + tally for total, tally in zip(totals, tallies, strict=True)]
            scores = [-math.inf if score is None else score for score in mean_scores(totals)]
            kept = np.argsort(np.negative(scores), kind="stable")[: (len(finalists) + 1) // 2]
            finalists, totals = [finalists[index] for index in kept], [totals[index] for index in kept]
        return finalists[0]
