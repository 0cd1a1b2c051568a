"""We start the bots and own the clock. The game's own classes, unmodified, do the rest."""

import math
import re
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial

from sim.contract import FORFEIT, VOID, Fault, GameResult
from sim.process.launch import REMARK, Launch, Log
from sim.process.pool import Pool
from sim.process.program import Program, ProgramError
from sim.referees.codingame.jvm import Answer, Ending, Jvm, RefereeFailed, Turn
from sim.referees.hosting import Game, Host

# The SDK ends a player that broke a rule just as it ends one that was beaten. Only the referee's words differ.
REJECTION = re.compile(r"(?i)invalid|illegal|unrecogni[sz]ed|unknown (action|command)|expected|not valid|disqualif")


class Bots:
    """One game's programs. Each starts when it is first asked, so start-up counts against its own first turn alone."""

    def __init__(self, launches: Sequence[Launch], time_scale: float, timeout: float, cleanup: ExitStack) -> None:
        self._launches = launches
        self._time_scale = time_scale or math.inf
        self._seconds_left = [timeout / len(launches)] * len(launches)
        self._cleanup = cleanup
        self._programs: dict[int, Program] = {}
        self.faults: dict[int, Fault] = {}  # by seat

    def ask(self, turn: Turn) -> Answer | None:
        seat = turn.seat
        if seat in self.faults:
            return None if turn.lines_wanted else Answer([], 0)
        try:
            if seat not in self._programs:
                self._programs[seat] = self._cleanup.enter_context(Program(self._launches[seat]))
            self._programs[seat].send("".join(f"{line}\n" for line in turn.prompt))
            limit = min(max(turn.seconds, 1e-3) * self._time_scale, self._seconds_left[seat])
            lines, seconds = self._programs[seat].read_answer(turn.lines_wanted, limit)
        except ProgramError as error:
            self.blame(seat, str(error))
            return None
        self._seconds_left[seat] -= seconds
        return Answer(lines, seconds / self._time_scale)  # a referee may keep a clock of its own by this

    def blame(self, seat: int, reason: str) -> None:
        stderr = self._programs[seat].stderr.text() if seat in self._programs else ""
        self.faults.setdefault(seat, Fault(seat, reason, stderr))


def _rejection(ending: Ending, seat: int) -> str | None:
    """The referee's words, if it threw that player out for a move."""
    if ending.scores[seat] >= 0:
        return None
    own = [line for line in ending.summary if f"${seat}" in line] or [
        each for each in ending.summary if "$" not in each
    ]
    words = " ".join(dict.fromkeys([*own, *ending.tooltips.get(seat, [])]))
    return words[:300].rstrip(". ") if REJECTION.search(words) else None


@dataclass
class CodinGameHost(Host[None]):
    launch: Launch
    time_scale: float
    timeout: float
    afresh: bool = False  # each game gets the referee's classes anew
    jvms: Pool[Jvm] = field(init=False)

    def __post_init__(self) -> None:
        self.jvms = Pool(partial(Jvm, self.launch, max(self.timeout, 60)))

    def close(self) -> None:
        self.jvms.close()

    def game(self, game: Game[None]) -> GameResult:
        """A JVM may die of what earlier games left in it, so a game that fails is played again in a new one."""
        try:
            return self._game(game, is_second_try=False)
        except RefereeFailed:
            pass
        try:
            return self._game(game, is_second_try=True)
        except RefereeFailed as error:
            return [VOID] * len(game.bots), [Fault(None, error.reason, error.stderr)]

    def _game(self, game: Game[None], is_second_try: bool) -> GameResult:
        with self.jvms.member(new=is_second_try) as jvm, ExitStack() as cleanup:
            bots = Bots(game.bots, self.time_scale, self.timeout, cleanup)
            ending = jvm.play(len(game.bots), game.seed, bots.ask, self.afresh)
            for seat in range(len(game.bots)):
                if words := _rejection(ending, seat):
                    bots.blame(seat, f"had a move rejected by the referee: {words}")
        if game.log and ending.summary:
            Log(game.log, "referee").write(REMARK, "\n".join(ending.summary))
        scores = [FORFEIT if seat in bots.faults else score for seat, score in enumerate(ending.scores)]
        return scores, list(bots.faults.values())
