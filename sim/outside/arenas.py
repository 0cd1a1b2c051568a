"""Games under an outside referee: brutaltester's scores, psyleague's and cgarena's JSON, and the `###` relay."""

import contextlib
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from params.errors import InputError
from sim.contract import FORFEIT, VOID, Fault, GameResult, Player
from sim.machine import clock
from sim.outside.config import MatchSection
from sim.outside.process import Launch, Program, ProgramError, Tail
from sim.outside.referee import ProgramReferee, Setup
from sim.outside.scores import labelled_score, read_result, score_pattern

SEAT = re.compile(r"\{[pP]([1-8])\}|%P([1-8])%")
ALL_SEATS = ("{PLAYERS}", "{players}", "%ALL_PLAYERS%")
BOT_FILE = re.compile(
    r"%DIR%[/\\](%P[1-8]%|%ALL_PLAYERS%)(?:\.\w+)?"
)  # psyleague's path to a bot; a seat is a path already
PATIENCE_SECONDS = 5
FAILED = "was reported as failed by the referee"
NEGATIVE = ", with a negative score. If scores can be negative, say negative_scores = true in [match]"


def seats_named(template: Sequence[str], seats: int) -> set[int]:
    text = " ".join(template)
    everyone = range(1, seats + 1) if any(mark in text for mark in ALL_SEATS) else ()
    return {int(new or old) for new, old in SEAT.findall(text)} | set(everyone)


def _filled(template: Sequence[str], bots: Sequence[str], seed: int) -> Iterator[str]:
    for word in template:
        word = BOT_FILE.sub(r"\1", word)
        if word in ALL_SEATS:
            yield from bots
            continue
        fixed = {"{seed}": str(seed), "{SEED}": str(seed), "%DIR%": "."} | dict.fromkeys(ALL_SEATS, " ".join(bots))
        for mark, text in fixed.items():
            word = word.replace(mark, text)
        yield SEAT.sub(lambda found: bots[int(found[1] or found[2]) - 1], word)


def _launcher(launch: Launch, path: Path, cleanup: ExitStack, notes_failure: bool) -> Tail:
    """Write a script that starts one seat's bot with its own parameters, and sends us its stderr."""
    pipe = f"{path}.stderr"
    os.mkfifo(pipe)
    descriptor = os.open(pipe, os.O_RDWR)
    cleanup.callback(os.close, descriptor)
    lines = ["#!/bin/sh", f"exec 2>{shlex.quote(pipe)}", f"cd {shlex.quote(launch.folder or '.')} || exit"]
    lines += [f"export {name}={shlex.quote(value)}" for name, value in launch.environment.items()]
    run = f'{shlex.join(launch.command)} "$@"'
    lines.append(f"{run} || {{ status=$?; : >{path}.failed; exit $status; }}" if notes_failure else f"exec {run}")
    path.write_text("\n".join([*lines, ""]), encoding="utf-8")
    path.chmod(0o700)
    return Tail(descriptor)


def _void(seats: int, reason: object, referee: Program | None) -> GameResult:
    return [VOID] * seats, [Fault(None, str(reason), referee.stderr.text() if referee else "")]


def _solo_score(output: str, stderr: str, match: MatchSection) -> tuple[list[float], list[bool]]:
    """stderr comes first, because a solver's own answer may pass through on stdout."""
    if (score := labelled_score(score_pattern(match.score), stderr, output)) is not None:
        return [score], [False]
    if match.score:
        raise ProgramError(f"printed nothing that matches {match.score!r}")
    return read_result(output, 1, match.score_line)


def scored_game(template: Launch, bots: Sequence[Launch], seed: int, setup: Setup, scratch: Path) -> GameResult:
    """The referee starts the bots and prints the result."""
    deadline, referee, match, solo = clock.now() + setup.timeout, None, setup.config.match, len(bots) == 1
    paths = [scratch / f"seat{number + 1}" for number in range(len(bots))]
    with ExitStack() as cleanup:
        tails = [_launcher(bot, path, cleanup, solo) for bot, path in zip(bots, paths, strict=True)]
        try:
            command = list(_filled(template.command, list(map(str, paths)), seed))
            referee = cleanup.enter_context(Program(Launch(command, template.folder), tails))
            output, ending = referee.read_all(deadline)
            if ending:
                raise ProgramError(ending)
            stderr = referee.stderr.text()
            scores, failed = (
                _solo_score(output, stderr, match) if solo else read_result(output, len(bots), match.score_line)
            )
        except ProgramError as error:
            return _void(len(bots), error, referee)
        reasons = {seat: FAILED + NEGATIVE * ('"ranks"' not in output) for seat in range(len(bots)) if failed[seat]}
        reasons = {} if match.negative_scores and '"ranks"' not in output else reasons
        if solo and scores[0] in match.failure_scores:
            reasons[0] = f"was given the score that match.failure names, {scores[0]:g}"
        elif solo and scores[0] == 0 and Path(f"{paths[0]}.failed").exists():
            reasons[0] = "exited with an error and was given a score of 0"
        faults = [Fault(seat, reason, tails[seat].text() or stderr) for seat, reason in reasons.items()]
    return [FORFEIT if seat in reasons else score for seat, score in enumerate(scores)], faults


def _answers_after(template: Launch, line: str, seconds: float) -> float | None:
    """How long a relay referee that is sent only this takes to act on it, or to die of it."""
    began = clock.now()
    with (
        contextlib.suppress(ProgramError),
        Program(Launch(list(_filled(template.command, [], 1)), template.folder)) as referee,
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
    seats, deadline, referee = len(bots), clock.now() + timeout, None
    programs: dict[int, Program] = {}
    with ExitStack() as cleanup:
        busy: int | None = None  # the seat being waited on
        try:
            for busy, bot in enumerate(bots):
                programs[busy] = cleanup.enter_context(Program(bot))
            busy, listener = None, None
            referee = cleanup.enter_context(Program(Launch(list(_filled(template.command, [], seed)), template.folder)))
            referee.send(f"###Seed {seed}\n" * send_seed + f"###Start {seats}\n")
            while not (line := referee.read_line(deadline)).startswith("###End"):
                if order := re.fullmatch(r"###(Input|Output|Error) (\d)(?: (\d{1,6}))?\s*", line):
                    seat = int(order[2])
                    if seat >= seats:
                        raise ProgramError(f"named a seat that is not there: {line!r}")
                    listener = seat if order[1] == "Input" else None
                    for _ in range(int(order[3] or 1) if order[1] == "Output" else 0):
                        busy = seat
                        answer, busy = programs[seat].read_line(deadline), None
                        referee.send(answer + "\n")
                elif listener is not None:
                    programs[listener].send(line + "\n")
                if clock.now() > deadline:
                    raise ProgramError("timed out")
            return _finishing_order(line, seats), []
        except ProgramError as error:
            if busy is None:
                return _void(seats, f"{error} (in the ### relay protocol)", referee)
            stderr = programs[busy].stderr.text() if busy in programs else ""
            return [FORFEIT if seat == busy else 0.0 for seat in range(seats)], [Fault(busy, str(error), stderr)]


def _finishing_order(line: str, seats: int) -> list[float]:
    groups = line.removeprefix("###End").split()
    places = {digit: place for place, tied in enumerate(groups) for digit in tied}
    if sorted("".join(groups)) != list(map(str, range(seats))):
        raise ProgramError(f"ended with {line[:60]!r}, which does not list each of the {seats} seats once")
    return [-float(places[str(seat)]) for seat in range(seats)]


class ArenaReferee(ProgramReferee):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        match = setup.config.match
        named = seats_named(setup.declare("match.referee", match.referee or ""), setup.seats)
        self._relays = match.protocol == "relay" or (not named and not match.protocol)
        if named != (set() if self._relays else set(range(1, setup.seats + 1))):
            wanted = (
                "no seat, as it is a relay" if self._relays else f"each of {{p1}} to {{p{setup.seats}}}, or {{PLAYERS}}"
            )
            raise InputError(f"match.referee must name {wanted}. Correct it, or match.players.")

    def check(self) -> None:
        match = self.setup.config.match
        score_pattern(match.score)
        self._send_seed = bool(match.send_seed)
        if self._relays and match.send_seed is None:
            self._send_seed = takes_seed_line(self.setup.launch("match.referee"), self.setup.seats)
            if not self._send_seed:
                self.setup.notes.append(
                    "the referee does not take a ###Seed line, so it is left out, and the referee chooses its own "
                    "games. "
                    "To decide that yourself, say send_seed = true or false in [match]."
                )

    def game(self, players: Sequence[Player], seed: int) -> GameResult:
        referee = self.setup.launch("match.referee")
        with self.launches(players) as (bots, scratch):
            if self._relays:
                return relayed_game(referee, bots, seed, self.setup.timeout, self._send_seed)
            return scored_game(referee, bots, seed, self.setup, scratch)
