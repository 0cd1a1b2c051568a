"""What all built-in targets share: memory per thread, shipped parameter sets, and games against other programs."""

import threading
from abc import abstractmethod
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

import params
from params.files import read_values
from params.schema import Values
from sim.build.snapshot import Snapshot
from sim.build.versions import Versions
from sim.cache import game_hash
from sim.contest.game import Game
from sim.contest.seats import OwnSeat, refereed_game
from sim.contract import Description, Floats, Frame, GameResult, Outcomes, Player, Seeds, Target
from sim.process.launch import Launch, Log

TUNED_SETS = Path(params.__file__).parent / "tuned"
# A pool opponent that is late because the tuner has the machine busy has not been outplayed.
OUTSIDE_TIME_SCALE = 5.0
# The code that each target's `version` stands for. With any other, studies of this code do not resume.
RELEASED_CODE = {"puzzle": "8605e4f1265e652e", "forest": "338e28e07e2b101a"}

Memory = TypeVar("Memory")


class BuiltInTarget(Target, Description):
    """It needs nothing built, so it is its own description."""

    bot = ""  # which of the game's searches plays, unless a player names another
    version = "1"  # raised when a release changes how it plays
    preparation = "Compiling (once per installation)"
    _per_thread = threading.local()

    def __init__(self, name: str, game: Game) -> None:
        self.name = self.reference = name
        self.game, self._snapshot = game, Snapshot()
        self._versions = Versions(None)

    def fingerprint(self, values: Values) -> dict[str, str]:
        code = game_hash(self.game.name)
        return {"programs": self.version if code == RELEASED_CODE[self.game.name] else f"{self.version}+{code}"}

    def open(self) -> Target:
        return self

    def pin(self, player: Player) -> None:
        self._snapshot.pin(player.command, Path(player.folder or "."))
        self._versions.pin(player)

    def built_version(self, name: str) -> Player:
        return self._versions.player(name) if self.seats_programs else super().built_version(name)

    def version_hash(self, player: Player) -> str:
        return self._versions[player].source_hash

    def close(self) -> None:
        self._versions.close()

    @abstractmethod
    def play_own(self, players: Sequence[Player], effort: str, seeds: Seeds, scores: Floats) -> None:
        """Fill `scores` from games between the built-in bots."""

    def memory(self, allocate: Callable[[], Memory]) -> Memory:
        kept = self._per_thread.__dict__
        if self.game.name not in kept:
            kept[self.game.name] = allocate()
        return kept[self.game.name]

    def seated(self, player: Player) -> Player:
        return player if player.bot else replace(player, bot=self.bot)

    def _entrant(self, player: Player, seat: int, effort: str, cleanup: ExitStack) -> Launch | OwnSeat:
        log = Log.of_seat(player.log, seat)
        if player.version:
            return replace(cleanup.enter_context(self._versions.launch(player, seat)), log=log)
        if player.command:
            return self._snapshot.launch(Launch(player.command, player.folder, log=log))
        return OwnSeat(self.game.bot(self.seated(player), effort), log)

    def _with_programs(self, effort: str, players: Sequence[Player], seed: int) -> GameResult:
        with ExitStack() as cleanup:
            entrants = [self._entrant(player, seat, effort, cleanup) for seat, player in enumerate(players)]
            return refereed_game(self.game.table(seed, is_recorded=False), entrants, OUTSIDE_TIME_SCALE)

    def play(self, players: Sequence[Player], effort: str, seeds: Seeds) -> Outcomes:
        if self.seats_programs and any(player.log or not player.is_a_set for player in players):
            return self._snapshot.unmixed(
                lambda: Outcomes.one_by_one(players, seeds, partial(self._with_programs, effort))
            )
        scores = np.zeros((len(seeds), self.seats))
        self.play_own(list(map(self.seated, players)), effort, seeds, scores)
        return Outcomes(scores)

    def shipped(self, name: str) -> Values | None:
        path = TUNED_SETS / f"{self.name}.json"
        return read_values(path, self.schema) if name == "tuned" and path.exists() else super().shipped(name)

    def drawn(self, seed: int, log: str) -> list[Frame]:
        return self.game.drawn(seed, log)
