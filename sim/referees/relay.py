"""`[match] referee`, in the `###` protocol of older brutaltester referees: we start the bots, and carry the lines."""

import contextlib
import re
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from params.errors import InputError
from sim.config import Config
from sim.contract import FORFEIT, Fault, GameResult
from sim.process import clock
from sim.process.launch import Launch
from sim.process.program import Program, ProgramError, TimedOut
from sim.referees.base import ProgramReferee, Setup
from sim.referees.command import CommandKeys, filled, seats_named, void_game
from sim.referees.hosting import Game, Host, Hosts

PATIENCE_SECONDS = 5
ORDER = re.compile(r"###(Input|Output|Error) (\d)(?: (\d{1,6}))?\s*")


class RelayKeys(CommandKeys):
    @classmethod
    def claims(cls, table: Mapping[str, object]) -> bool:
        return table.get("protocol", "scores" if seats_named(str(table["referee"]), 1) else "relay") == "relay"

    def check(self, config: Config, folder: Path) -> None:
        if seats_named(self.referee, self.players):
            raise InputError("match.referee must name no seat, as it is a relay. Correct it, or match.protocol.")


def _answers_after(template: Launch, line: str, seconds: float) -> float | None:
    """How long a relay referee that is sent only this takes to act on it, or to die of it."""
    began = clock.now()
    with (
        contextlib.suppress(ProgramError),
        Program(Launch(list(filled(template.command, [], 1)), template.folder)) as referee,
    ):
        referee.send(line)
        while not referee.read_line(began + seconds).startswith("###"):
            pass
    return clock.now() - began if clock.now() < began + seconds else None


def takes_seed_line(template: Launch, seats: int) -> bool:
    """Many take their first line for `###Start`, whatever it says. Those begin a game at `###Seed` alone."""
    usual = _answers_after(template, f"###Start {seats}\n", PATIENCE_SECONDS)
    return usual is None or _answers_after(template, f"###Seed {seats}\n", 3 * usual + 0.5) is None


def relayed_game(template: Launch, bots: Sequence[Launch], seed: int, timeout: float, send_seed: bool) -> GameResult:
    """We start the bots, and carry lines between them and the referee."""
    seats = len(bots)
    deadline = clock.now() + timeout
    referee = None
    programs: dict[int, Program] = {}
    with ExitStack() as cleanup:
        busy: int | None = None  # the seat being waited on
        try:
            for busy, bot in enumerate(bots):
                programs[busy] = cleanup.enter_context(Program(bot))
            busy, listener = None, None
            prompt: list[str] = []  # it goes in one piece, or each line would wake the bot
            referee = cleanup.enter_context(Program(Launch(list(filled(template.command, [], seed)), template.folder)))
            referee.send((f"###Seed {seed}\n" if send_seed else "") + f"###Start {seats}\n")
            while not (line := referee.read_line(deadline)).startswith("###End"):
                order = ORDER.fullmatch(line)
                if not order and listener is not None:
                    prompt.append(f"{line}\n")
                if prompt and listener is not None and (order or not referee.has_line()):
                    programs[listener].send("".join(prompt))
                    prompt.clear()
                if order:
                    seat = int(order[2])
                    if seat >= seats:
                        raise ProgramError(f"named a seat that is not there: {line!r}")
                    listener = seat if order[1] == "Input" else None
                    for _ in range(int(order[3] or 1) if order[1] == "Output" else 0):
                        busy = seat
                        answer = programs[seat].read_line(deadline)
                        busy = None
                        referee.send(answer + "\n")
                if clock.now() > deadline:
                    raise TimedOut
            return _finishing_order(line, seats), []
        except ProgramError as error:
            if busy is None:
                return void_game(seats, f"{error} (in the ### relay protocol)", referee)
            stderr = programs[busy].stderr.text() if busy in programs else ""
            return [FORFEIT if seat == busy else 0.0 for seat in range(seats)], [Fault(busy, str(error), stderr)]


def _finishing_order(line: str, seats: int) -> list[float]:
    groups = line.removeprefix("###End").split()
    places = {digit: place for place, tied in enumerate(groups) for digit in tied}
    if sorted("".join(groups)) != list(map(str, range(seats))):
        raise ProgramError(f"ended with {line[:60]!r}, which does not list each of the {seats} seats once")
    return [-float(places[str(seat)]) for seat in range(seats)]


@dataclass
class RelayHost(Host[None]):
    timeout: float
    send_seed: bool

    def game(self, game: Game[None]) -> GameResult:
        return relayed_game(game.other("referee"), game.bots, game.seed, self.timeout, self.send_seed)


class RelayReferee(ProgramReferee[RelayKeys]):
    keys = RelayKeys

    def __init__(self, setup: Setup[RelayKeys]) -> None:
        super().__init__(setup)
        send_seed = self.match.send_seed
        if send_seed is None:
            send_seed = takes_seed_line(setup.launch("match.referee"), self.match.players)
            if not send_seed:
                self.notes.append(
                    "the referee does not take a ###Seed line, so it is left out, and the referee chooses its own "
                    "games. To decide that yourself, say send_seed = true or false in [match]."
                )
        self.hosts = Hosts(RelayHost(setup.timeout, send_seed))
