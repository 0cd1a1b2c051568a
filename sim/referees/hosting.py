"""Where games between programs are run: one job's in this process, and each other job's in a helper process.

Starting programs and carrying their lines is Python's work, and the threads of one process would take turns at it.
"""

import json
import math
import tempfile
import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Generic, Literal, TypeVar

import numpy as np

from params.errors import TuneError
from params.formats import as_variables
from params.schema import as_text
from sim.cache import ROOT
from sim.contract import VOID, Fault, GameResult, Outcomes, Player, Seeds, TimedResult
from sim.process import custody
from sim.process.launch import Launch, Log
from sim.process.pool import Helper, HelperLost, Pool, connection_to_parent

Detail = TypeVar("Detail")
Passing = Literal["env", "args", "file"] | None  # how a bot is given its values, if it is


@dataclass(frozen=True)
class Batch(Generic[Detail]):
    """Games that have the same programs."""

    players: Sequence[Player]
    programs: Sequence[Launch]  # by seat
    seeds: Seeds
    details: Sequence[Detail]  # by game: whatever else its referee needs
    passing: Passing
    marked: frozenset[str] = frozenset()  # knobs that a short cut reads from the environment
    others: Mapping[str, Launch] = field(default_factory=dict)  # the programs of `[match]`, by key


class Game(Generic[Detail]):
    def __init__(self, batch: Batch[Detail], row: int, players: Sequence[Player], cleanup: ExitStack) -> None:
        self._cleanup = cleanup
        self.seed, self.detail, self._others = int(batch.seeds[row]), batch.details[row], batch.others
        self.log = players[0].log
        self.bots = [
            program if player.command else self._given(program, player, seat, batch)
            for seat, (player, program) in enumerate(zip(players, batch.programs, strict=True))
        ]

    @cached_property
    def scratch(self) -> Path:
        """A folder that lasts as long as the game."""
        folder = tempfile.TemporaryDirectory(dir=custody.scratch_folder(), ignore_cleanup_errors=True)
        return Path(self._cleanup.enter_context(folder))

    def other(self, key: str) -> Launch:
        """The referee or the scorer."""
        return replace(self._others[key], log=Log(self.log, key) if self.log else None)

    def _given(self, bot: Launch, player: Player, seat: int, batch: Batch[Detail]) -> Launch:
        values, command = player.values, bot.command
        read = values if batch.passing == "env" else {name: values[name] for name in batch.marked & values.keys()}
        environment = {**bot.environment, **as_variables(read)}
        if batch.passing == "args":
            command = [*command, *(f"--{name}={as_text(value)}" for name, value in values.items())]
        if batch.passing == "file":
            file = self.scratch / f"params{seat}.json"
            file.write_text(json.dumps(values), encoding="utf-8")
            environment["TUNE_PARAMS"] = str(file)
        return replace(bot, command=command, environment=environment)


class Host(ABC, Generic[Detail]):
    """The part of a referee that runs games, one at a time. Each job has a copy of it."""

    keeps_time_itself = False  # and makes no allowance for a busy Python, so it never shares the study's process

    @abstractmethod
    def game(self, game: Game[Detail]) -> GameResult | TimedResult: ...

    def close(self) -> None:
        """End the processes that it keeps between games."""

    def play(self, batch: Batch[Detail]) -> Outcomes:
        rows = iter(range(len(batch.seeds)))

        def one(players: Sequence[Player], _: int) -> GameResult | TimedResult:
            with ExitStack() as cleanup:
                return self.game(Game(batch, next(rows), players, cleanup))

        with custody.one_environment():
            return Outcomes.one_by_one(batch.players, batch.seeds, one)


def _new_helper(host: Host[Detail]) -> Helper[Outcomes | TuneError]:
    # This process may have found evaltune in its working folder, or beside its script.
    program = f"import sys; sys.path.append({str(ROOT)!a}); import {__name__} as it; it.serve()"
    helper = Helper[Outcomes | TuneError](["-c", program])
    helper.send((custody.scratch_folder(), host))
    return helper


class Hosts(Generic[Detail]):
    def __init__(self, host: Host[Detail]) -> None:
        self.here = host
        self._is_busy_here = threading.Lock()
        self._helpers = Pool(partial(_new_helper, host))

    def __reduce__(self) -> tuple[object, ...]:
        """Another machine starts its own."""
        return Hosts, (self.here,)

    def play(self, batch: Batch[Detail]) -> Outcomes:
        if not self.here.keeps_time_itself and self._is_busy_here.acquire(blocking=False):
            try:
                return self.here.play(batch)
            finally:
                self._is_busy_here.release()
        try:
            with self._helpers.member() as helper:
                helper.send(batch)
                answer = helper.receive(math.inf)  # it times every wait for a program
        except HelperLost as error:
            faults = [Fault(None, error.reason, error.stderr, row) for row in range(len(batch.seeds))]
            return Outcomes(np.full((len(batch.seeds), len(batch.players)), VOID), faults)
        if isinstance(answer, TuneError):
            raise answer
        return answer

    def close(self) -> None:
        self.here.close()
        self._helpers.close()


def serve() -> None:
    """In a helper."""
    connection = connection_to_parent()
    scratch, host = connection.recv()
    custody.leave_to_parent(scratch)
    while True:
        batch = connection.recv()
        try:
            connection.send(host.play(batch))
        except TuneError as error:
            connection.send(error)
