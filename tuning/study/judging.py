"""The verdict: the recommendation against the starting values, on seeds that nothing was searched on."""

import math
from typing import Any

from params.errors import RunError
from params.schema import Values
from sim.contract import Player, Target
from tuning.judge.statistics import Tally, error_allowed, judged
from tuning.play.matches import Match, rotations
from tuning.play.seeds import SeedStream
from tuning.study.journal import Journal
from tuning.study.settings import Rival, Settings

SAMPLES_PER_CHECKPOINT = 25
# The games of each side against a pool opponent and against an unseen one, as shares of the main match.
POOL_SHARE, HELD_OUT_SHARE = 0.1, 0.25


class Verdict:
    def __init__(self, settings: Settings, attempt: int, target: Target, search_games: int, seeds_used: int) -> None:
        """`attempt` counts from 1. `seeds_used` is the number that earlier attempts took."""
        self._settings, self._attempt, self._plan = settings, attempt, settings.attempts[attempt - 1]
        self._seeds = SeedStream("verdict", settings.choices.seed, seeds_used)
        self._unit = 2 if settings.solo else rotations(target)
        games = self._plan.verdict_games or min(4000, max(100, search_games // 4))
        self._samples = max(1, games // self._unit)
        self._others = [rival for rival in settings.rivals if rival.player != Player(settings.start)]

    def _samples_against(self, rival: Rival) -> int:
        return math.ceil(self._samples * (HELD_OUT_SHARE if rival.held_out else POOL_SHARE))

    @property
    def games(self) -> int:
        return self._unit * (self._samples + 2 * sum(map(self._samples_against, self._others)))

    def play(self, params: Values, journal: Journal) -> dict[str, Any]:
        effort, tuned, start = self._plan.verdict_effort, Player(params), Player(self._settings.start)
        pairings = [Match(tuned, start, effort, self._seeds.take(self._samples))]
        for rival in self._others:
            seeds = self._seeds.take(self._samples_against(rival))
            pairings += [Match(side, rival.player, effort, seeds) for side in (start, tuned)]
        size = max(SAMPLES_PER_CHECKPOINT, self._samples // 200)
        cuts = [(index, cut) for index, match in enumerate(pairings) for cut in range(0, len(match.seeds), size)]
        parts = journal.played(
            f"verdict/{self._attempt}/games", [pairings[index].part(cut, cut + size) for index, cut in cuts]
        )
        tallies = [Tally() for _ in pairings]
        for (index, _), part in zip(cuts, parts, strict=True):
            tallies[index] += part
        if not tallies[0].samples + tallies[0].forfeits + tallies[0].rival_forfeits:
            raise RunError("No game of the verdict had a result, because the referee failed. Try: tune check")
        return reported(judged(tallies[0], self._settings.solo, self._attempt), self._settings.minimise) | {
            "effort": effort,
            "attempt": self._attempt,
            "error_allowed": error_allowed(self._attempt),
            "opponents": [_change(*each) for each in zip(self._others, tallies[1::2], tallies[2::2], strict=True)],
        }

    @property
    def seeds_used(self) -> int:
        return self._seeds.used


def reported(match: dict[str, Any], minimise: bool) -> dict[str, Any]:
    """A minimised score is negated inside, and turned back here."""
    if not minimise:
        return match
    return match | {"mean": -match["mean"], "mean_low": -match["mean_high"], "mean_high": -match["mean_low"]}


def _change(rival: Rival, start: Tally, tuned: Tally) -> dict[str, Any]:
    before, after = judged(start, solo=False), judged(tuned, solo=False)
    change = after["elo"] - before["elo"]
    below = math.hypot(after["elo"] - after["elo_low"], before["elo_high"] - before["elo"])
    above = math.hypot(after["elo_high"] - after["elo"], before["elo"] - before["elo_low"])
    return {
        "name": rival.name,
        "held_out": rival.held_out,
        "start_elo": before["elo"],
        "tuned_elo": after["elo"],
        "elo": change,
        "elo_low": change - below,
        "elo_high": change + above,
        "games": start.games + tuned.games,
    }
