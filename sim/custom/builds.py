"""A marked bot's builds at each effort, and the trial of a short cut."""

from collections.abc import Collection, Sequence

import numpy as np

from params.schema import Knob, Values
from sim.build import checks
from sim.build.bot import SourceBot
from sim.contract import Builds, Floats, Player, Seeds, Target
from sim.custom.efforts import CustomEfforts
from sim.process import clock

SHORTCUT_SEEDS = 2**31 - 2**25 + 7919 * np.arange(4)  # no search or verdict has such seeds


class SourceBuilds(Builds):
    def __init__(self, target: Target, source: SourceBot, efforts: CustomEfforts) -> None:
        self._target = target
        self._source = source
        self._efforts = efforts
        self._may_try_shortcut = source.has_shortcut

    def check_knobs(self, knobs: Sequence[Knob], start: Values, changed: Collection[str], thorough: bool) -> None:
        checks.check_marks(self._source, knobs, start, changed, thorough)

    def prepare_search(self, knobs: Sequence[Knob], start: Values, effort: str) -> None:
        """A short cut must play as the plain build does, as far as the games repeat."""
        if not self._may_try_shortcut:
            return
        self._may_try_shortcut = False
        target = self._target
        nudged = target.schema.nudged(start, knobs)

        def scores(searching: bool, seeds: Seeds = SHORTCUT_SEEDS) -> Floats:
            players = [Player(values, searching=searching) for values in [nudged, *[start] * (target.seats - 1)]]
            return target.play(players, effort, seeds).scores

        target.prepare()
        if not target.deterministic:
            scores(False, SHORTCUT_SEEDS[:1])  # this one pays for the builds
            began = clock.now()
            scores(False, SHORTCUT_SEEDS[:1])
            if clock.now() - began > self._source.build_seconds():
                return
        (searcher,) = self._efforts.applied([Player(start)], effort)
        if not self._source.take_shortcut([knob.name for knob in knobs], searcher):
            return
        plain, quick = scores(False), scores(True)
        if np.array_equal(plain, quick, equal_nan=True):
            return
        fails_more = np.isfinite(quick).sum() < np.isfinite(plain).sum()
        if fails_more or target.deterministic or np.array_equal(scores(False), plain, equal_nan=True):
            self._source.drop_shortcut()

    def seconds(self) -> float:
        return self._source.build_seconds()

    def free_knobs(self) -> frozenset[str]:
        return self._source.free_knobs

    def _own(self, players: Sequence[Player], effort: str) -> list[Player]:
        return [player.in_game(0) for player in self._efforts.applied(players, effort) if player.is_a_set]

    def foresee(self, players: Sequence[Player], effort: str) -> None:
        self._source.foresee(self._own(players, effort))

    def make_together(self, players: Sequence[Player], effort: str) -> None:
        self._source.build_together(self._own(players, effort))
