"""What all built-in targets share: memory per thread, shipped parameter sets, and games against other programs."""

import threading
from abc import abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

import params
from params.files import read_values
from params.schema import Values
from sim.contract import Frame, Outcomes, Player, Seeds, Target
from sim.games import game_module
from sim.outside.process import Launch
from sim.outside.table import OwnSeat, play_at_table, refereed_games
from sim.records import Array

TUNED_SETS = Path(params.__file__).parent / "tuned"
# A pool opponent that is late because the tuner has the machine busy has not been outplayed.
OUTSIDE_TIME_SCALE = 5.0


class BuiltInTarget(Target):
    game: str
    preparation = "Compiling (once per installation)"
    _per_thread = threading.local()

    def __init__(self, name: str) -> None:
        self.name = self.reference = name

    @abstractmethod
    def play_own(self, sets: Sequence[Values], effort: str, seeds: Seeds, scores: Array) -> None:
        """Fill `scores` from games between the built-in bots."""

    @property
    def kernels(self) -> ModuleType:
        return game_module(self.game, "kernels")

    def memory(self, allocate: Callable[[], Any]) -> Any:
        kept = self._per_thread.__dict__
        if self.game not in kept:
            kept[self.game] = allocate()
        return kept[self.game]

    def play(self, players: Sequence[Player], effort: str, seeds: Seeds) -> Outcomes:
        if any(player.command for player in players):
            bot = game_module(self.game, "bot").Bot
            entrants = [
                Launch(player.command, player.folder)
                if player.command
                else lambda p=player: OwnSeat(bot(p.values, effort))
                for player in players
            ]
            return refereed_games(self.game, entrants, seeds, OUTSIDE_TIME_SCALE)
        scores = np.zeros((len(seeds), self.seats))
        self.play_own([player.values for player in players], effort, seeds, scores)
        return Outcomes(scores)

    def shipped(self, name: str) -> Values | None:
        path = TUNED_SETS / f"{self.name}.json"
        return read_values(path, self.schema) if name == "tuned" and path.exists() else super().shipped(name)

    def showcase(self, players: Sequence[Player], effort: str, seed: int) -> list[Frame]:
        table, bot = game_module(self.game, "protocol").Table(seed), game_module(self.game, "bot").Bot
        play_at_table(table, [OwnSeat(bot(player.values, effort)) for player in players], time_scale=0)
        return game_module(self.game, "replay").frames(table.record)
