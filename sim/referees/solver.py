"""`[match] inputs`: a solver reads an input on stdin, and a scorer or its own output gives the score."""

import glob
import hashlib
import os
import re
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import Field

from params.errors import InputError, blaming, printable, shown
from params.files import read_bytes, write_atomically
from sim.build.snapshot import Signature, signature
from sim.config import Config, MatchSection
from sim.contract import FORFEIT, Fault, Player, Seeds, TimedResult
from sim.process import clock
from sim.process.custody import scratch_folder
from sim.process.launch import ANSWERED, KEPT, REMARK, SENT, STDERR, TAIL, Launch, with_cause
from sim.process.program import ProgramError, ending_of, run_to_files
from sim.referees.base import ProgramReferee, Setup
from sim.referees.hosting import Game, Host, Hosts
from sim.referees.scores import labelled_score, lone_number, score_pattern

MOST_INPUTS, MOST_BYTES = 100_000, 1_000_000_000
# What Windows, macOS and editors leave beside files. Hidden ones match no pattern anyway.
LITTER = re.compile(r"(?i)[:\uf03a](Zone\.Identifier|com\.\w+.*)$|(^|/)(thumbs\.db|desktop\.ini)$|(^|/)__MACOSX/|~$")
LARGEST_OUTPUT = 200_000_000  # bytes
LONGEST_LOGGED = 5_000_000  # of an input or an output
INPUTS_TRIED = 3


@dataclass(frozen=True)
class Input:
    name: str
    path: Path
    content: bytes
    seen: Signature

    def file(self) -> Path:
        """The user's own while it is unchanged, since a scorer may look beside it. Else a copy."""
        if signature(self.path) == self.seen:
            return self.path
        copy = scratch_folder() / f"input-{hashlib.sha256(self.content).hexdigest()}" / self.path.name
        if not copy.exists():
            copy.parent.mkdir(exist_ok=True)
            write_atomically(copy, self.content)
        return copy


def read_inputs(pattern: str, folder: Path) -> tuple[list[Input], int]:
    """In order of name, each content once; and how many repeats that left out."""
    wanted = os.path.join(glob.escape(pattern), "**", "*") if os.path.isdir(folder / pattern) else pattern
    matches = glob.iglob(wanted, root_dir=folder, recursive=True) if pattern.strip() and "\0" not in pattern else ()
    files = (Path(name).as_posix() if os.sep != "/" else name for name in matches if os.path.isfile(folder / name))
    names = sorted(islice((name for name in files if not LITTER.search(name)), MOST_INPUTS + 1))
    if not names:
        raise InputError(
            f'{shown(pattern)} matches no file in {folder}. Write it like "in/*.txt", or for subfolders "in/**/*.txt".'
        )
    if len(names) > MOST_INPUTS or sum((folder / name).stat().st_size for name in names) > MOST_BYTES:
        raise InputError(
            f"{shown(pattern)} matches more than the limit of {MOST_INPUTS:,} files or {MOST_BYTES // 10**9} GB. "
            "Narrow it."
        )
    distinct: dict[bytes, Input] = {}
    for name in names:
        seen = signature(folder / name)
        content = read_bytes(folder / name, MOST_BYTES)
        distinct.setdefault(hashlib.sha256(content).digest(), Input(name, folder / name, content, seen))
    return list(distinct.values()), len(names) - len(distinct)


class SolverKeys(MatchSection):
    key = "inputs"
    purpose = "a solver with inputs"

    players: int = Field(1, ge=1, le=8)
    inputs: str
    score: str | None = None
    scorer: str | None = None
    scorer_folder: str = "."
    solver_may_score: bool = False  # where the scorer prints no score, the solver's own counts
    exit_codes: list[int] = Field([0], min_length=1)
    scorer_exit_codes: list[int] = Field([0], min_length=1)
    failure_below: float | None = None

    def commands(self) -> dict[str, str]:
        return {} if self.scorer is None else {"scorer": self.scorer}

    def folder_of(self, key: str) -> str:
        return self.scorer_folder if key == "match.scorer" else "."

    def check(self, config: Config, folder: Path) -> None:
        score_pattern(self.score)
        if self.scorer is None:
            for key in self.model_fields_set & {"scorer_folder", "scorer_exit_codes"}:
                raise InputError(f"match.{key} is for a scorer. Add match.scorer, or remove it.")
        if "\0" in self.scorer_folder or not (folder / self.scorer_folder).is_dir():
            raise InputError(f"match.scorer_folder: there is no folder {shown(self.scorer_folder)}. Correct it.")
        if self.players > 1:
            raise InputError("match.inputs is for one player. With more, the higher score wins; remove it.")
        if self.starts:
            raise InputError("match.starts is for games with no inputs or openings to count; remove it.")


class Unsolved(Exception):
    def __init__(self, reason: str, stderr: str, seconds: float) -> None:
        """The reason completes a sentence that starts with the solver's name."""
        self.reason = reason
        self.stderr = with_cause(stderr[-KEPT:], TAIL)
        self.seconds = seconds


@dataclass(frozen=True)
class Run:
    stdout: str
    stderr: str
    failure: str | None
    seconds: float


def _read(path: Path) -> str:
    return path.read_text("utf-8-sig", "replace") if path.is_file() else ""


def _with_paths(launch: Launch, source: Path, answer: Path) -> Launch:
    paths = {"{input}": str(source), "{output}": str(answer)}
    words = [re.sub(r"\{(in|out)put\}", lambda mark: paths[mark[0]], word) for word in launch.command]
    return replace(launch, command=words)


class Problem(NamedTuple):
    name: str
    file: Path


@dataclass
class SolverHost(Host[Problem]):
    match: SolverKeys
    timeout: float

    def game(self, game: Game[Problem]) -> TimedResult:
        try:
            score, _, seconds = self.solved(game)
        except Unsolved as error:
            return [FORFEIT], [Fault(0, f"{error.reason}, on {game.detail.name}", error.stderr)], error.seconds
        return [score], [], seconds

    def solved(self, game: Game[Problem]) -> tuple[float, str, float]:
        """The score, the answer, and the solver's seconds."""
        (solver,), (name, source), scratch = game.bots, game.detail, game.scratch
        answer = scratch / "answer.txt"
        if solver.log:
            solver.log.write(REMARK, f"solves {name}")
            solver.log.write(SENT, _read(source)[:LONGEST_LOGGED])
        stdout = scratch / "solver.txt" if any("{output}" in word for word in solver.command) else answer
        solved = self._run(_with_paths(solver, source, answer), source, stdout, "exit_codes")
        if solved.failure:
            raise Unsolved(solved.failure, solved.stderr, solved.seconds)
        text = solved.stdout if stdout == answer else _read(answer)
        scored = None
        if self.match.scorer is not None:
            answer.touch()
            scorer = _with_paths(game.other("scorer"), source, answer)
            scored = self._run(scorer, answer, scratch / "score.txt", "scorer_exit_codes")
        try:
            return self._accepted(self._score_in(solved, scored)), text, solved.seconds
        except ProgramError as error:
            raise Unsolved(str(error), (scored or solved).stderr, solved.seconds) from None

    def _run(self, launch: Launch, source: Path, output: Path, codes_key: str) -> Run:
        errors = output.with_suffix(".err")
        began = clock.now()
        failure = None
        try:
            status = run_to_files(launch, source, output, errors, began + self.timeout, LARGEST_OUTPUT)
            if status not in getattr(self.match, codes_key):
                failure = ending_of(status) + (
                    f" (match.{codes_key} lists those that mean success)" if status >= 0 else ""
                )
        except ProgramError as error:
            failure = str(error)
        seconds = clock.now() - began
        run = Run(_read(output), _read(errors), failure, seconds)
        if launch.log:
            for sign, text in ((ANSWERED, run.stdout), (STDERR, run.stderr)):
                if text:
                    launch.log.write(sign, text[:LONGEST_LOGGED])
            launch.log.write(REMARK, "ended", seconds)
        return run

    def _score_in(self, solved: Run, scored: Run | None) -> float:
        """A scorer may print a bare number. From a solver, that would be its answer."""
        match, pattern = self.match, score_pattern(self.match.score)
        run = scored or solved
        try:
            if run.failure:
                raise ProgramError(run.failure)
            score = labelled_score(pattern, run.stderr, run.stdout)
            if score is None and match.solver_may_score:
                score = labelled_score(pattern, solved.stderr, solved.stdout)
            if score is None and scored and not match.score:
                score = lone_number(run.stdout)
            if score is None:
                wanted = f"nothing that matches {match.score!r}" if match.score else "no line like 'Score = 123'"
                raise ProgramError(f"printed no score: {wanted}, but {run.stdout.strip()[-120:]!r}")
        except ProgramError as error:
            raise ProgramError(f"had its answer refused: the scorer {error}" if scored else str(error)) from None
        return score

    def _accepted(self, score: float) -> float:
        if score in self.match.failure_scores:
            raise ProgramError(f"was given the score that match.failure names, {score:g}")
        if self.match.failure_below is not None and score < self.match.failure_below:
            raise ProgramError(f"was given {score:g}, which is less than match.failure_below")
        return score


class SolverReferee(ProgramReferee[SolverKeys]):
    keys = SolverKeys
    relative = True
    bears_load = True

    def __init__(self, setup: Setup[SolverKeys]) -> None:
        super().__init__(setup)
        if self.match.scorer is not None and "{output}" not in self.match.scorer:
            self.notes.append("match.scorer names no {output}, so it gets the solver's answer on stdin.")
        with blaming("match.inputs"):
            self._inputs, repeats = read_inputs(self.match.inputs, setup.folder)
        if repeats:
            self.notes.append(f"{repeats:,} inputs are copies of others, and are left out.")
        self.start_names = [each.name for each in self._inputs]
        self.identity = [hashlib.sha256(each.content).hexdigest() for each in self._inputs]
        host = SolverHost(self.match, setup.timeout)
        self.hosts = Hosts(host)
        self._try_the_defaults(host)

    def details(self, players: Sequence[Player], effort: str, seeds: Seeds) -> list[Problem]:
        inputs = (self._inputs[seed % len(self._inputs)] for seed in seeds.tolist())
        return [Problem(each.name, each.file()) for each in inputs]

    def _try_the_defaults(self, host: SolverHost) -> None:
        players = [Player(self.setup.plain_values())]

        def score_and_answer(seed: int) -> tuple[float, str]:
            with self.batch(players, "", np.array([seed])) as batch, ExitStack() as cleanup:
                return host.solved(Game(batch, 0, players, cleanup))[:2]

        problems = []
        for seed, problem in enumerate(self._inputs[:INPUTS_TRIED]):
            try:
                first = score_and_answer(seed)
                has_clock = self.setup.source and self.setup.source.marked.clocks
                if self.setup.config.bot.deterministic is None and not has_clock:
                    self.deterministic = first == score_and_answer(seed)
                return
            except Unsolved as error:
                problems.append(f"On {problem.name} it {error.reason}.\n{error.stderr}".strip())
        raise InputError(
            printable(f"the solver got no score on any of the first inputs. Correct it, or [match]. {problems[0]}")
        )
