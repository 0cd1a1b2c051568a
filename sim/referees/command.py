"""`[match] referee`: a command that starts the bots, and prints brutaltester's scores or psyleague's JSON."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from params.errors import InputError
from sim.config import Config, MatchSection
from sim.contract import FORFEIT, VOID, Fault, GameResult
from sim.process import clock
from sim.process.program import Program, ProgramError
from sim.process.system import system
from sim.referees.base import ProgramReferee, Setup
from sim.referees.hosting import Game, Host, Hosts
from sim.referees.scores import labelled_score, read_result, score_pattern

SEAT = re.compile(r"\{[pP]([1-8])\}|%P([1-8])%")
ALL_SEATS = ("{PLAYERS}", "{players}", "%ALL_PLAYERS%")
BOT_FILE = re.compile(r"%DIR%[/\\](%P[1-8]%|%ALL_PLAYERS%)(?:\.\w+)?")  # psyleague's; a seat is a path already
FAILED = "was reported as failed by the referee"
NEGATIVE = ", with a negative score. If scores can be negative, say negative_scores = true in [match]"


class CommandKeys(MatchSection):
    key = "referee"
    purpose = "a referee"
    solo_keys = (*MatchSection.solo_keys, "score")

    referee: str
    protocol: Literal["scores", "relay"] | None = None
    negative_scores: bool = False
    score_line: int | None = None
    send_seed: bool | None = None
    score: str | None = None

    def commands(self) -> dict[str, str]:
        return {"referee": self.referee}

    def check(self, config: Config, folder: Path) -> None:
        score_pattern(self.score)
        if seats_named(self.referee, self.players) != set(range(1, self.players + 1)):
            raise InputError(
                f"match.referee must name each of {{p1}} to {{p{self.players}}}, or {{PLAYERS}}. "
                "Correct it, or match.players."
            )


def seats_named(text: str, seats: int) -> set[int]:
    everyone = range(1, seats + 1) if any(mark in text for mark in ALL_SEATS) else ()
    return {int(new or old) for new, old in SEAT.findall(text)} | set(everyone)


def filled(template: Sequence[str], bots: Sequence[str], seed: int) -> Iterator[str]:
    for word in template:
        word = BOT_FILE.sub(r"\1", word)
        if word in ALL_SEATS:
            yield from bots
            continue
        fixed = {"{seed}": str(seed), "{SEED}": str(seed), "%DIR%": "."} | dict.fromkeys(ALL_SEATS, " ".join(bots))
        for mark, text in fixed.items():
            word = word.replace(mark, text)
        yield SEAT.sub(lambda found: bots[int(found[1] or found[2]) - 1], word)


def void_game(seats: int, reason: object, referee: Program | None) -> GameResult:
    return [VOID] * seats, [Fault(None, str(reason), referee.stderr.text() if referee else "")]


def _solo_score(output: str, stderr: str, match: CommandKeys) -> tuple[list[float], list[bool]]:
    """stderr comes first, because a solver's own answer may pass through on stdout."""
    if (score := labelled_score(score_pattern(match.score), stderr, output)) is not None:
        return [score], [False]
    if match.score:
        raise ProgramError(f"printed nothing that matches {match.score!r}")
    return read_result(output, 1, match.score_line)


def scored_game(game: Game[None], match: CommandKeys, timeout: float) -> GameResult:
    """The referee starts the bots and prints the result."""
    deadline = clock.now() + timeout
    template, bots, scratch = game.other("referee"), game.bots, game.scratch
    solo = len(bots) == 1
    referee = None
    failed_alone = scratch / "failed" if solo else None
    with ExitStack() as cleanup:
        launchers = [
            system.write_launcher(bot, scratch / f"seat{number}", failed_alone, cleanup)
            for number, bot in enumerate(bots, 1)
        ]
        tails = [tail for _, tail in launchers]
        for tail in tails:
            cleanup.callback(tail.finish)
        try:
            command = list(filled(template.command, [str(path) for path, _ in launchers], game.seed))
            referee = cleanup.enter_context(Program(replace(template, command=command), tails))
            output, ending = referee.read_all(deadline)
            if ending:
                raise ProgramError(ending)
            stderr = referee.stderr.text()
            scores, failed = (
                _solo_score(output, stderr, match) if solo else read_result(output, len(bots), match.score_line)
            )
        except ProgramError as error:
            return void_game(len(bots), error, referee)
        reasons = {
            seat: FAILED + ("" if '"ranks"' in output else NEGATIVE) for seat in range(len(bots)) if failed[seat]
        }
        reasons = {} if match.negative_scores and '"ranks"' not in output else reasons
        if solo and scores[0] in match.failure_scores:
            reasons[0] = f"was given the score that match.failure names, {scores[0]:g}"
        elif failed_alone and scores[0] == 0 and failed_alone.exists():
            reasons[0] = "exited with an error and was given a score of 0"
        faults = [Fault(seat, reason, tails[seat].text() or stderr) for seat, reason in reasons.items()]
    return [FORFEIT if seat in reasons else score for seat, score in enumerate(scores)], faults


@dataclass
class CommandHost(Host[None]):
    match: CommandKeys
    timeout: float

    def game(self, game: Game[None]) -> GameResult:
        return scored_game(game, self.match, self.timeout)


class CommandReferee(ProgramReferee[CommandKeys]):
    keys = CommandKeys

    def __init__(self, setup: Setup[CommandKeys]) -> None:
        super().__init__(setup)
        self.hosts = Hosts(CommandHost(self.match, setup.timeout))
