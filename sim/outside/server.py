"""`[match] server`: a program that stays alive, and plays a game for each line of JSON that it is sent."""

from collections.abc import Iterator, Sequence
from itertools import repeat

import numpy as np
from pydantic import ConfigDict, TypeAdapter, ValidationError
from pydantic_core import to_json

from params.errors import InputError
from params.schema import Values
from sim.contract import VOID, Fault, Outcomes, Player, Seeds
from sim.outside.pool import Pool
from sim.outside.process import ProgramError
from sim.outside.referee import Referee, Setup
from sim.outside.resident import Resident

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


class ServerReferee(Referee):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        if setup.source or setup.config.bot.command is not None:
            raise InputError("match.server plays every seat itself. Remove bot.command and bot.source.")
        setup.declare("match.server", setup.config.match.server or "")
        self._servers = Pool(Resident)

    def close(self) -> None:
        self._servers.close()

    def play(self, players: Sequence[Player], effort: str, seeds: Seeds) -> Outcomes:
        # One game at a time: with several lines under way, a skipped answer would shift the rest onto other games.
        setup, rows, faults = self.setup, list[Sequence[float | None]](), list[Fault]()
        launch, seats = setup.launch("match.server"), len(players)
        lineups = zip(*(_values_by_game(player, len(seeds)) for player in players), strict=True)
        requests = [
            to_json({"seed": seed, "seats": lineup}) for seed, lineup in zip(seeds.tolist(), lineups, strict=True)
        ]
        with self._servers.member() as server:
            for request in requests:
                try:
                    rows.append(_scores_in(server.ask(launch, request, setup.timeout), seats))
                except ProgramError as error:
                    faults.append(Fault(None, str(error), server.stderr(), len(rows)))
                    rows.append([VOID] * seats)
                    server.close()
        scores = np.array(rows, float).reshape(len(seeds), seats)
        return Outcomes(scores, faults).with_failed_scores(setup.config.match.failure_scores)
