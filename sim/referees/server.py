"""`[match] server`: a program that stays alive, and plays a game for each line of JSON that it is sent."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from itertools import repeat
from pathlib import Path

import numpy as np
from pydantic import ConfigDict, TypeAdapter, ValidationError
from pydantic_core import to_json

from params.errors import InputError
from params.schema import Values
from sim.config import Config, MatchSection
from sim.contract import VOID, Fault, Outcomes, Player, Seeds
from sim.process.launch import Log
from sim.process.pool import Pool
from sim.process.program import Program, ProgramError
from sim.referees.base import Referee, Setup

ANSWER = TypeAdapter(list[float | None], config=ConfigDict(strict=True, allow_inf_nan=False))


def _values_by_game(player: Player, games: int) -> Iterator[Values]:
    if not player.probes:
        return repeat(player.values, games)
    names = [knob.name for knob in player.probes.knobs]
    columns = [
        column if knob.kind == "float" else map(knob.decoded, column)
        for knob, column in zip(player.probes.knobs, player.probes.table.T.tolist(), strict=True)
    ]
    return (player.values | dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True))


def _scores_in(answer: str, seats: int) -> list[float | None]:
    try:
        if len(scores := ANSWER.validator.validate_json(answer)) == seats:
            return scores
    except ValidationError:
        pass
    raise ProgramError(
        f"answered {answer[:120]!r}, which is not a JSON list of {seats} finite scores. Logs belong on stderr"
    )


class ServerKeys(MatchSection):
    key = "server"
    purpose = "a server"

    server: str

    def commands(self) -> dict[str, str]:
        return {"server": self.server}

    def check(self, config: Config, folder: Path) -> None:
        if config.bot.source or config.bot.command is not None:
            raise InputError("match.server plays every seat itself. Remove bot.command and bot.source.")


class ServerReferee(Referee[ServerKeys]):
    keys = ServerKeys

    def __init__(self, setup: Setup[ServerKeys]) -> None:
        super().__init__(setup)
        self._timeout = setup.timeout
        self._servers = Pool(self._start)

    def _start(self) -> Program:
        return Program(self.setup.launch("match.server"))

    def _server(self, log: str | None) -> AbstractContextManager[Program]:
        if log:
            return Program(replace(self.setup.launch("match.server"), log=Log(log, "server")))
        return self._servers.member()

    def close(self) -> None:
        self._servers.close()

    def play(self, players: Sequence[Player], effort: str, seeds: Seeds) -> Outcomes:
        # One game at a time: with several lines under way, a skipped answer would shift the rest onto other games.
        rows: list[Sequence[float | None]] = []
        faults: list[Fault] = []
        seats = len(players)
        lineups = zip(*(_values_by_game(player, len(seeds)) for player in players), strict=True)
        requests = [
            to_json({"seed": seed, "seats": lineup}) for seed, lineup in zip(seeds.tolist(), lineups, strict=True)
        ]
        while len(rows) < len(requests):
            stderr = ""
            try:
                with self._server(players[0].log) as server:
                    try:
                        for request in requests[len(rows) :]:
                            rows.append(_scores_in(server.exchange(request, self._timeout), seats))
                    except ProgramError:
                        stderr = server.stderr.text()
                        raise
            except ProgramError as error:
                faults.append(Fault(None, str(error), stderr, len(rows)))
                rows.append([VOID] * seats)
        scores = np.array(rows, float).reshape(len(seeds), seats)
        return Outcomes(scores, faults).with_failed_scores(self.match.failure_scores)
