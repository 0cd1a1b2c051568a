"""The JVM that referees one job's games, and the SDK's messages: a line `[[NAME] count]`, and then so many lines."""

import re
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from params.errors import InputError
from sim.build.running import run_build
from sim.cache import cache_folder, source_hash
from sim.process import clock
from sim.process.launch import Launch
from sim.process.program import Program, ProgramError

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
