"""We start the bots and own the clock. The game's own classes, unmodified, do the rest, in a JVM for each job.

The SDK's messages are a line `[[NAME] count]`, and then so many lines.
"""

import math
import re
import shutil
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from filelock import FileLock

from params.errors import InputError
from sim.build.running import run_build
from sim.cache import cache_folder, source_hash
from sim.contract import FORFEIT, VOID, Fault, GameResult
from sim.process import clock
from sim.process.launch import REMARK, Launch, Log
from sim.process.pool import Pool
from sim.process.program import Program, ProgramError
from sim.referees.hosting import Game, Host

HOST = Path(__file__).with_name("Host.java")
HEADER = re.compile(r"\[\[(\w+)\] ?(\d+)\]")
JVM_OPTIONS = (
    "-XX:+IgnoreUnrecognizedVMOptions",
    "--add-opens=java.base/java.lang=ALL-UNNAMED",  # for Guice
    "-XX:+UseSerialGC",  # these two keep it from taking cores from the bots
    "-XX:TieredStopAtLevel=1",
    "-Xmx1g",
    "-XX:+ExitOnOutOfMemoryError",
    "-XX:+DisplayVMOutputToStderr",
    "-XX:-UsePerfData",
    "-Dfile.encoding=UTF-8",
)
# The SDK ends a player that broke a rule just as it ends one that was beaten. Only the referee's words differ.
REJECTION = re.compile(r"(?i)invalid|illegal|unrecogni[sz]ed|unknown (action|command)|expected|not valid|disqualif")


@dataclass(frozen=True)
class Turn:
    seat: int
    prompt: list[str]
    lines_wanted: int
    seconds: float


@dataclass(frozen=True)
class Answer:
    lines: list[str]
    seconds: float


@dataclass(frozen=True)
class Ending:
    scores: list[float]
    summary: list[str]  # the referee's words on the last turn of which it said any
    tooltips: dict[int, list[str]]  # and on each seat


Ask = Callable[[Turn], Answer | None]  # None: it gave none in time


class RefereeFailed(Exception):
    def __init__(self, reason: str, stderr: str) -> None:
        self.reason = reason
        self.stderr = stderr


def host_launch(class_path: Sequence[Path], league: int, folder: Path, mode: str = "multi") -> Launch:
    """Compiles the host, if that has not been done."""
    if not (shutil.which("java") and shutil.which("javac")):
        raise InputError("it needs java and javac. Install a JDK (on Debian: apt install default-jdk).")
    built = cache_folder(f"codingame-{source_hash('sim/referees/codingame/Host.java')}")
    with FileLock(built / "lock"):
        if not (built / "done").exists():
            # For the oldest Java, since another may run it later.
            javac = ["javac", "-nowarn", "-source", "8", "-target", "8", "-d", ".", str(HOST)]
            problem = run_build(Launch(javac, str(built))).problem
            if problem:
                raise InputError(problem)
            (built / "done").touch()
    options = [*JVM_OPTIONS, f"-Dgame.mode={mode}", f"-Dleague.level={league}", "-cp", str(built)]
    return Launch(["java", *options, "Host", *map(str, class_path)], str(folder))


class Jvm:
    def __init__(self, launch: Launch, timeout: float) -> None:
        """`timeout` is for each thing that the referee has to say."""
        try:
            self._program = Program(launch)
        except ProgramError as error:
            raise RefereeFailed(str(error), "") from None
        self._timeout = timeout
        self._unsent: list[str] = []

    def close(self) -> None:
        self._program.close()

    def play(self, seats: int, seed: int, ask: Ask, afresh: bool) -> Ending:
        """Raises RefereeFailed."""
        try:
            self._send("PLAY_AFRESH" if afresh else "PLAY")
            self._send("INIT", str(seats), f"seed={seed}")
            return self._to_the_end(seats, ask)
        except ProgramError as error:
            raise RefereeFailed(str(error), self._program.stderr.text()) from None

    def _to_the_end(self, seats: int, ask: Ask) -> Ending:
        said: dict[str, list[str]] = {}
        tooltips: dict[int, list[str]] = {}
        self._send("GET_GAME_INFO")
        while True:
            name, lines = self._receive()
            if lines or name != "SUMMARY":
                said[name] = lines
            if name == "TOOLTIP":
                for words, seat in zip(lines[::2], lines[1::2], strict=False):
                    tooltips |= {int(seat): [words]} if seat.isdecimal() else {}
            if name == "FAIL":
                raise RefereeFailed("failed", "\n".join([*lines, *self._trace()]))
            if name == "OVER":
                return Ending(_scores(said.get("SCORES", []), seats), said.get("SUMMARY", []), tooltips)
            if name == "NEXT_PLAYER_INFO":
                turn = _turn(lines, said.get("NEXT_PLAYER_INPUT", []), seats)
                self._pass_on(ask(turn), with_time="MONITORING" in said)
                self._send("GET_GAME_INFO")

    def _pass_on(self, answer: Answer | None, with_time: bool) -> None:
        if answer is None:
            self._send("SET_PLAYER_TIMEOUT")
        else:
            time = [str(int(1000 * answer.seconds))] if with_time else []
            # Java would take each of these characters for the end of a line.
            lines = (re.sub("[\r\x85\u2028\u2029]", " ", line) for line in answer.lines)
            self._send("SET_PLAYER_OUTPUT", *time, *lines)

    def _trace(self) -> list[str]:
        """The host ends after a failure, and says its cause."""
        self._program.how_it_ended(clock.now() + 1)
        return self._program.stderr.text().splitlines()[-1:]

    def _send(self, name: str, *lines: str) -> None:
        """It goes with whatever follows, once an answer is wanted."""
        self._unsent += [f"[[{name}] {len(lines)}]", *lines]

    def _receive(self) -> tuple[str, list[str]]:
        if self._unsent:
            self._program.send("\n".join([*self._unsent, ""]))
            self._unsent.clear()
        deadline = clock.now() + self._timeout
        header = None
        while not header:
            header = HEADER.fullmatch(self._program.read_line(deadline))
        return header[1], [self._program.read_line(deadline) for _ in range(int(header[2]))]


def _turn(info: list[str], prompt: list[str], seats: int) -> Turn:
    try:
        seat, lines_wanted, milliseconds = map(int, info[:3])
        return Turn(range(seats).index(seat), prompt, lines_wanted, milliseconds / 1000)
    except ValueError:
        raise ProgramError(f"asked for a move with {info!r:.80}, which is no seat, count of lines and time") from None


def _scores(lines: list[str], seats: int) -> list[float]:
    try:
        by_seat = {int(seat): float(score) for seat, score in map(str.split, lines)}
        return [by_seat[seat] for seat in range(seats)]
    except (ValueError, KeyError):
        raise ProgramError(f"ended with {lines!r:.80}, which is not a score for each of {seats} seats") from None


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
