"""Games under a built-in referee, between programs, built-in bots, or one of each."""

import math
from collections.abc import Sequence
from contextlib import ExitStack, closing
from typing import Protocol

from sim.contest.records import TO_ASK, WAITED_FOR
from sim.contest.table import FIRST_TURN_SECONDS, TURN_SECONDS, Bot, Table
from sim.contract import FORFEIT, Fault, GameResult
from sim.machine.records import Record
from sim.process import clock
from sim.process.launch import ANSWERED, FLOOD, PROMPT_SECONDS, SENT, Launch, Log
from sim.process.load import OneCore
from sim.process.program import Program, ProgramError

READABLE = 1  # POLLIN, on every system that has it


class Seat(Protocol):
    def ask(self, prompt: str, seconds: float) -> str:
        """Raises ProgramError."""

    def stderr(self) -> str: ...


class OwnSeat:
    """A built-in bot, in this process. It works to its effort, not to the clock."""

    def __init__(self, bot: Bot, log: Log | None = None) -> None:
        self._bot = bot
        self._log = log

    def ask(self, prompt: str, seconds: float) -> str:
        began = clock.now()
        answer = self._bot.answer(iter(prompt.splitlines()).__next__, None)
        if self._log:
            self._log.write(SENT, prompt)
            self._log.write(ANSWERED, answer, clock.now() - began)
        return answer

    def stderr(self) -> str:
        return ""


class ProgramSeat:
    """A program, started when it is first asked, so that start-up counts against its first turn alone."""

    def __init__(self, launch: Launch, cleanup: ExitStack, is_timed: bool = False) -> None:
        self._launch, self._cleanup, self._is_timed = launch, cleanup, is_timed
        self._program: Program | None = None
        self.seconds: list[float] = []  # of every answer, if it `is_timed`

    @property
    def pid(self) -> int:
        assert self._program
        return self._program.pid

    def ask(self, prompt: str, seconds: float) -> str:
        self._program = self._program or self._cleanup.enter_context(Program(self._launch))
        self._program.send(prompt)
        return self.answer(seconds)

    def answer(self, seconds: float, waited: float = 0) -> str:
        assert self._program
        (answer,), taken = self._program.read_answer(1, seconds, waited)
        self.seconds.append(taken)
        return answer

    def wire(self, record: Record) -> None:
        """Lets the compiled referee talk to it, if nothing is under way."""
        if self._program and not self._is_timed and (pipes := self._program.idle_pipes()):
            record["is_wired"], record["input"] = True, pipes.input
            record["patience"], record["flood"] = PROMPT_SECONDS, FLOOD
            record["polled"] = pipes.output, READABLE, pipes.errors, READABLE

    def unwire(self, record: Record) -> None:
        """Takes over whatever the compiled referee has left."""
        if not self._program or not record["is_wired"]:
            return
        self._program.stderr.add(record["stderr"][: record["stderr_length"]].tobytes())
        record["is_wired"] = record["stderr_length"] = 0
        if record["state"] == WAITED_FOR:
            unsent = record["prompt"][record["sent"] : record["prompt_length"]]
            self._program.take_over(unsent.tobytes(), record["answer"][: record["answer_length"]].tobytes())

    def stderr(self) -> str:
        return self._program.stderr.text() if self._program else ""


def _see_to(table: Table, number: int, seat: Seat, time_scale: float) -> float:
    """Hears one seat's answer in this turn, and returns the seconds that it took. Raises ProgramError."""
    record = table.seats[number]
    turn_seconds = TURN_SECONDS if record["has_answered"] else FIRST_TURN_SECONDS
    limit = min(turn_seconds * time_scale or math.inf, float(record["seconds_left"]))
    began = clock.now()
    if isinstance(seat, ProgramSeat):
        seat.unwire(record)
    if isinstance(seat, ProgramSeat) and record["state"] != TO_ASK:
        began -= float(record["waited"])
        table.hear(number, seat.answer(limit, float(record["waited"])))
    else:
        table.hear(number, seat.ask(table.prompt(number), limit))
    seconds = clock.now() - began
    record["seconds_left"] -= seconds
    record["has_answered"] = True
    if isinstance(seat, ProgramSeat) and (TURN_SECONDS * time_scale or math.inf) > PROMPT_SECONDS:
        seat.wire(record)
    return seconds


def play_at_table(
    table: Table, seats: Sequence[Seat], time_scale: float, timeout: float = math.inf, one_core: OneCore | None = None
) -> list[Fault]:
    """A `time_scale` of 0 lifts the limits per turn."""
    reasons = {}
    table.seats["seconds_left"] = timeout / len(seats)
    for number in table.seats_to_see_to():
        try:
            seconds = _see_to(table, number, seats[number], time_scale)
        except ProgramError as error:
            reasons[number] = str(error)
            table.hear(number, None)
            continue
        if one_core and seconds >= PROMPT_SECONDS:
            one_core.let_go()
        elif one_core and table.seats["is_wired"].all():  # a program that starts later would have only that core
            one_core.keep([seat.pid for seat in seats if isinstance(seat, ProgramSeat)])
    faults = []
    for number, (seat, fault) in enumerate(zip(seats, table.faults, strict=True)):
        if fault and isinstance(seat, ProgramSeat):
            seat.unwire(table.seats[number])
        if fault:
            faults.append(Fault(number, reasons.get(number, fault), seat.stderr()))
    return faults


def refereed_game(
    table: Table, entrants: Sequence[Launch | OwnSeat], time_scale: float, timeout: float = math.inf
) -> GameResult:
    with closing(OneCore()) as one_core, ExitStack() as cleanup:
        seats = [ProgramSeat(entrant, cleanup) if isinstance(entrant, Launch) else entrant for entrant in entrants]
        faults = play_at_table(table, seats, time_scale, timeout, one_core)
    return [FORFEIT if score < 0 else score for score in table.scores()], faults
