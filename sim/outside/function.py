"""Games that are a Python function. Each runs in a helper process, so it can use a core, time out and crash."""

import json
import math
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from params.errors import InputError, shown
from params.schema import Values
from sim.contract import FORFEIT, VOID, Fault, GameResult, Outcomes, Player, Seeds
from sim.outside.process import Launch, Program, ProgramError
from sim.outside.referee import Referee, Setup

HOST = Path(__file__).with_name("function_host.py")
IMPORT_SECONDS = 120


class FunctionError(Exception):
    def __init__(self, reason: str, stderr: str = "") -> None:
        self.reason, self.stderr = reason, stderr


class FunctionReferee(Referee):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        file, _, name = (setup.config.match.python or "").strip().rpartition(":")
        if not (setup.folder / file).is_file():
            raise InputError(f'match.python: there is no file {shown(file or name)}. Write it like "game.py:play".')
        setup.commands["match.python"] = file, name
        self._launch = Launch(
            [sys.executable, "-P", "-B", str(HOST), str(setup.folder / file), name], str(setup.folder)
        )
        self._timeout = setup.timeout
        self._idle: list[Program] = []

    def _exchange(self, host: Program, request: str, timeout: float) -> Any:
        try:
            host.send(request)
            reply = json.loads(host.read_line(time.monotonic() + timeout))
        except ProgramError as error:
            with host:
                raise FunctionError(str(error), host.stderr.text()) from None
        if "error" in reply:
            if request:
                self._idle.append(host)
                raise FunctionError(reply["error"])
            with host:
                raise FunctionError(reply["error"])
        return reply["result"]

    def _host(self) -> Program:
        try:
            return self._idle.pop()
        except IndexError:
            host = Program(self._launch)
            self._exchange(host, "", IMPORT_SECONDS)
            return host

    def check(self) -> None:
        try:
            self._idle.append(self._host())
        except FunctionError as error:
            raise InputError(f"match.python: loading it {error.reason}. Correct that and try again.") from None

    def close(self) -> None:
        while self._idle:
            self._idle.pop().__exit__()

    def play(self, players: Sequence[Player], seeds: Seeds) -> Outcomes:
        defaults = players[0].values | self.setup.schema.defaults()
        return Outcomes.one_by_one(
            players, seeds, lambda seated, seed: self.game([each.values for each in seated], seed, defaults)
        )

    def _call(self, seats: Sequence[Values], seed: int) -> list[float | None]:
        host = self._host()
        scores = self._exchange(host, json.dumps([seats, seed]) + "\n", self._timeout)
        self._idle.append(host)
        if len(scores) != len(seats):
            raise FunctionError(f"returned {len(scores)} scores for {len(seats)} seats")
        return scores

    def _fails(self, seats: Sequence[Values], seed: int) -> bool:
        try:
            self._call(seats, seed)
        except FunctionError:
            return True
        return False

    def game(self, seats: Sequence[Values], seed: int, defaults: Values) -> GameResult:
        try:
            scores = self._call(seats, seed)
        except FunctionError as error:
            guilty = self._culprits(seats, seed, defaults)
            if not guilty:
                return [VOID] * len(seats), [Fault(None, error.reason, error.stderr)]
            faults = [Fault(seat, error.reason, error.stderr) for seat in guilty]
            return [FORFEIT if seat in guilty else 0.0 for seat in range(len(seats))], faults
        usable = [FORFEIT if score is None or not math.isfinite(score) else score for score in scores]
        return usable, [
            Fault(seat, f"was scored {scores[seat]}") for seat, score in enumerate(usable) if score == FORFEIT
        ]

    def _culprits(self, seats: Sequence[Values], seed: int, defaults: Values) -> list[int]:
        """The function is referee and bots at once. Blame a seat whose values break a game the defaults finish."""
        changed = [seat for seat, values in enumerate(seats) if values != defaults]
        if not changed or self._fails([defaults] * len(seats), seed):
            return []
        alone = {seat: [seats[seat] if other == seat else defaults for other in range(len(seats))] for seat in changed}
        return [seat for seat in changed if self._fails(alone[seat], seed)]
