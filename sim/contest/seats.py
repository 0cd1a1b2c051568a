"""Games under a built-in referee, between programs, built-in bots, or one of each."""

from collections.abc import Sequence
from contextlib import ExitStack

import numpy as np

from sim.contest.table import FIRST_TURN_SECONDS, TURN_SECONDS, Bot, Table
from sim.contract import FORFEIT, Fault, GameResult
from sim.process import clock
from sim.process.launch import ANSWERED, SENT, Launch, Log
from sim.process.program import Program, ProgramError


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

    def __init__(self, launch: Launch, cleanup: ExitStack) -> None:
        self._launch, self._cleanup = launch, cleanup
        self._program: Program | None = None
        self.seconds: list[float] = []  # per answer

    def ask(self, prompt: str, seconds: float) -> str:
        self._program = self._program or self._cleanup.enter_context(Program(self._launch))
        self._program.send(prompt)
        (answer,), taken = self._program.read_answer(1, seconds)
        self.seconds.append(taken)
        return answer

    def stderr(self) -> str:
        return self._program.stderr.text() if self._program else ""


Seat = OwnSeat | ProgramSeat


def play_at_table(table: Table, seats: Sequence[Seat], time_scale: float, timeout: float = np.inf) -> list[Fault]:
    """Seats think one at a time, so a game needs one core. A `time_scale` of 0 lifts the limits per turn."""
    allowed, reasons = FIRST_TURN_SECONDS, {}
    spent = [0.0] * len(seats)
    while not table.over:
        answers: list[str | None] = [None] * len(seats)
        for index, prompt in enumerate(table.prompts()):
            if prompt is not None:
                start = clock.now()
                limit = min(allowed * time_scale or np.inf, timeout / len(seats) - spent[index])
                try:
                    answers[index] = seats[index].ask(prompt, limit)
                except ProgramError as error:
                    reasons[index] = str(error)
                spent[index] += clock.now() - start
        table.play(answers)
        allowed = TURN_SECONDS
    return [
        Fault(index, reasons.get(index, fault), seats[index].stderr())
        for index, fault in enumerate(table.faults)
        if fault
    ]


def refereed_game(
    table: Table, entrants: Sequence[Launch | OwnSeat], time_scale: float, timeout: float = np.inf
) -> GameResult:
    with ExitStack() as cleanup:
        seats = [ProgramSeat(entrant, cleanup) if isinstance(entrant, Launch) else entrant for entrant in entrants]
        faults = play_at_table(table, seats, time_scale, timeout)
    return [FORFEIT if score < 0 else score for score in table.scores()], faults
