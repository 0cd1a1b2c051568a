"""Games under an outside referee: brutaltester's scores, psyleague's and cgarena's JSON, and the `###` relay."""

import contextlib
import json
import math
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from params.errors import InputError
from sim.contract import FORFEIT, VOID, Fault, GameResult, Player
from sim.machine import clock
from sim.outside.process import Launch, Program, ProgramError, Tail
from sim.outside.referee import ProgramReferee, Setup

SEAT = re.compile(r"\{[pP]([1-8])\}|%P([1-8])%")
ALL_SEATS = ("{PLAYERS}", "{players}", "%ALL_PLAYERS%")
SCORE = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")


def seats_named(template: Sequence[str], seats: int) -> set[int]:
    text = " ".join(template)
    everyone = range(1, seats + 1) if any(mark in text for mark in ALL_SEATS) else ()
    return {int(new or old) for new, old in SEAT.findall(text)} | set(everyone)


def _filled(template: Sequence[str], bots: Sequence[str], seed: int) -> Iterator[str]:
    for word in template:
        if word in ALL_SEATS:
            yield from bots
            continue
        fixed = {"{seed}": str(seed), "{SEED}": str(seed), "%DIR%": "."} | dict.fromkeys(ALL_SEATS, " ".join(bots))
        for mark, text in fixed.items():
            word = word.replace(mark, text)
        yield SEAT.sub(lambda found: bots[int(found[1] or found[2]) - 1], word)


def _launcher(launch: Launch, path: Path, cleanup: ExitStack) -> Tail:
    """Write a script that starts one seat's bot with its own parameters, and sends us its stderr."""
    pipe = f"{path}.stderr"
    os.mkfifo(pipe)
    descriptor = os.open(pipe, os.O_RDWR)
    cleanup.callback(os.close, descriptor)
    lines = ["#!/bin/sh", f"exec 2>{shlex.quote(pipe)}", f"cd {shlex.quote(launch.folder or '.')} || exit"]
    lines += [f"export {name}={shlex.quote(value)}" for name, value in launch.environment.items()]
    path.write_text("\n".join([*lines, f'exec {shlex.join(launch.command)} "$@"\n']), encoding="utf-8")
    path.chmod(0o700)
    return Tail(descriptor)


def read_result(output: str, seats: int) -> tuple[list[float], list[bool]]:
    """Each seat's score, and whether it failed."""
    for opening in list(re.finditer(r"^\s*?[\[{]", output, re.MULTILINE))[-200:] if '"ranks"' in output else []:
        with contextlib.suppress(ValueError, KeyError, TypeError, RecursionError):
            return _ranked(json.JSONDecoder().raw_decode(output, opening.end() - 1)[0], seats)
    runs: list[list[float]] = [[]]
    for words in filter(None, map(str.split, output.splitlines())):
        if all(SCORE.fullmatch(word) and math.isfinite(float(word)) for word in words):
            runs[-1] += map(float, words)
        else:
            runs.append([])
    for run in runs:
        if len(run) >= seats:
            return run[:seats], [score < 0 for score in run[:seats]]
    raise ProgramError(f"printed neither {seats} scores nor JSON with {seats} ranks, but {output.strip()[-120:]!r}")


def _ranked(document: Any, seats: int) -> tuple[list[float], list[bool]]:
    """psyleague allows a list of games. Their ranks add up to one result."""
    scores, failed = [0.0] * seats, [False] * seats
    for game in document if isinstance(document, list) and document else [document]:
        ranks, errors = game["ranks"], game.get("errors") or [0] * seats
        for seat, rank, error in zip(range(seats), ranks, errors, strict=True):
            if not math.isfinite(rank):
                raise ValueError(rank)
            scores[seat], failed[seat] = scores[seat] - rank, failed[seat] or bool(error)
    return scores, failed


def _void(seats: int, reason: object, referee: Program | None) -> GameResult:
    return [VOID] * seats, [Fault(None, str(reason), referee.stderr.text() if referee else "")]


def scored_game(template: Launch, bots: Sequence[Launch], seed: int, timeout: float, scratch: Path) -> GameResult:
    """The referee starts the bots and prints the result."""
    deadline, referee = clock.now() + timeout, None
    paths = [scratch / f"seat{number + 1}" for number in range(len(bots))]
    with ExitStack() as cleanup:
        tails = [_launcher(bot, path, cleanup) for bot, path in zip(bots, paths, strict=True)]
        try:
            command = list(_filled(template.command, list(map(str, paths)), seed))
            referee = cleanup.enter_context(Program(Launch(command, template.folder), tails))
            output, ending = referee.read_all(deadline)
            if ending:
                raise ProgramError(ending)
            scores, failed = read_result(output, len(bots))
        except ProgramError as error:
            return _void(len(bots), error, referee)
        faults = [
            Fault(seat, "was reported as failed by the referee", tails[seat].text() or referee.stderr.text())
            for seat in range(len(bots))
            if failed[seat]
        ]
    return [FORFEIT if lost else score for score, lost in zip(scores, failed, strict=True)], faults


def relayed_game(template: Launch, bots: Sequence[Launch], seed: int, timeout: float, scratch: Path) -> GameResult:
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
            referee.send(f"###Seed {seed}\n###Start {seats}\n")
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

    def game(self, players: Sequence[Player], seed: int) -> GameResult:
        play = relayed_game if self._relays else scored_game
        with self.launches(players) as (bots, scratch):
            return play(self.setup.launch("match.referee"), bots, seed, self.setup.timeout, scratch)
