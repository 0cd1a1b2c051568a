"""`[match] inputs`: a solver reads an input on stdin, and a scorer or its own output gives the score."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import Field

from params.errors import InputError, blaming, printable
from sim.config import Config, MatchSection
from sim.contract import FORFEIT, Fault, GameResult, Player
from sim.process import clock
from sim.process.program import TAIL, Launch, ProgramError, run_to_files
from sim.referees.base import ProgramReferee, Setup
from sim.referees.inputs import Input, read_inputs
from sim.referees.scores import labelled_score, lone_number, score_pattern

LARGEST_OUTPUT = 200_000_000  # bytes
INPUTS_TRIED = 3


class SolverKeys(MatchSection):
    key = "inputs"
    purpose = "a solver with inputs"

    players: int = Field(1, ge=1, le=8)
    inputs: str
    score: str | None = None
    scorer: str | None = None

    def commands(self) -> dict[str, str]:
        return {} if self.scorer is None else {"scorer": self.scorer}

    def check(self, config: Config, folder: Path) -> None:
        score_pattern(self.score)
        if self.players > 1:
            raise InputError("match.inputs is for one player. With more, the higher score wins; remove it.")
        if self.starts:
            raise InputError("match.starts is for games with no inputs or openings to count; remove it.")


class Unsolved(Exception):
    def __init__(self, reason: str, stderr: str) -> None:
        """The reason completes a sentence that starts with the solver's name."""
        self.reason = reason
        self.stderr = stderr[-TAIL:].strip()


@dataclass(frozen=True)
class Run:
    stdout: str
    stderr: str
    failure: str | None


def _run(launch: Launch, source: Path, output: Path, seconds: float) -> Run:
    errors = output.with_suffix(".err")
    try:
        failure = run_to_files(launch, source, output, errors, clock.now() + seconds, LARGEST_OUTPUT)
    except ProgramError as error:
        failure = str(error)
    stdout, stderr = (path.read_text("utf-8-sig", "replace") if path.exists() else "" for path in (output, errors))
    return Run(stdout, stderr, failure)


class SolverReferee(ProgramReferee[SolverKeys]):
    keys = SolverKeys
    relative = True
    bears_load = True

    def __init__(self, setup: Setup[SolverKeys]) -> None:
        super().__init__(setup)
        self._pattern = score_pattern(self.match.score)
        if self.match.scorer is not None and "{output}" not in self.match.scorer:
            self.notes.append("match.scorer names no {output}, so it gets the solver's answer on stdin.")
        with blaming("match.inputs"):
            self._inputs, repeats = read_inputs(self.match.inputs, setup.folder)
        if repeats:
            self.notes.append(f"{repeats:,} inputs are copies of others, and are left out.")
        self.start_names = [each.name for each in self._inputs]
        self.identity = [hashlib.sha256(each.content).hexdigest() for each in self._inputs]
        self._try_the_defaults()

    def _try_the_defaults(self) -> None:
        player = Player(self.setup.plain_values())
        problems = []
        for problem in self._inputs[:INPUTS_TRIED]:
            try:
                first = self._solved(player, problem)
                has_clock = self.setup.source and self.setup.source.marked.clocks
                if self.setup.config.bot.deterministic is None and not has_clock:
                    self.deterministic = first == self._solved(player, problem)
                return
            except Unsolved as error:
                problems.append(f"On {problem.name} it {error.reason}.\n{error.stderr}".strip())
        raise InputError(
            printable(f"the solver got no score on any of the first inputs. Correct it, or [match]. {problems[0]}")
        )

    def game(self, players: Sequence[Player], effort: str, seed: int) -> GameResult:
        problem = self._inputs[seed % len(self._inputs)]
        try:
            return [self._solved(players[0], problem)[0]], []
        except Unsolved as error:
            return [FORFEIT], [Fault(0, f"{error.reason}, on {problem.name}", error.stderr)]

    def _solved(self, player: Player, problem: Input) -> tuple[float, str]:
        """The score and the answer."""
        match = self.match
        with self.launches([player]) as ((solver,), scratch):
            source = problem.file(scratch)
            answer = scratch / "answer.txt"
            run = solved = _run(solver, source, answer, self.setup.timeout)
            if run.failure:
                raise Unsolved(run.failure, run.stderr)
            if match.scorer is not None:
                run = _run(self._scorer(source, answer), answer, scratch / "score.txt", self.setup.timeout)
        score = self._score_in(run)
        if score in match.failure_scores:
            raise Unsolved(f"was given the score that match.failure names, {score:g}", run.stderr)
        return score, solved.stdout

    def _scorer(self, source: Path, answer: Path) -> Launch:
        scorer = self.setup.launch("match.scorer")
        paths = {"{input}": str(source), "{output}": str(answer)}
        words = [re.sub(r"\{(in|out)put\}", lambda mark: paths[mark[0]], word) for word in scorer.command]
        return replace(scorer, command=words)

    def _score_in(self, run: Run) -> float:
        """A scorer may print a bare number. From a solver, that would be its answer."""
        match = self.match
        by_scorer = match.scorer is not None
        try:
            if run.failure:
                raise ProgramError(run.failure)
            score = labelled_score(self._pattern, run.stderr, run.stdout)
            if score is None and by_scorer and not match.score:
                score = lone_number(run.stdout)
            if score is None:
                wanted = f"nothing that matches {match.score!r}" if match.score else "no line like 'Score = 123'"
                raise ProgramError(f"printed no score: {wanted}, but {run.stdout.strip()[-120:]!r}")
        except ProgramError as error:
            raise Unsolved(
                f"had its answer refused: the scorer {error}" if by_scorer else str(error), run.stderr
            ) from None
        return score
