"""A pahcer_config.toml as the `[match]` and `[bot]` of a tune.toml."""

import argparse
import os
import re
import shlex
from pathlib import Path, PurePosixPath
from typing import Literal, NoReturn

from pydantic import BaseModel, Field, ValidationError

from params.errors import InputError
from params.files import read_toml
from params.schema import Value

SEED = re.compile(r"\{SEED(04)?\}")


class Step(BaseModel):
    program: str
    args: list[str] = []
    current_dir: str = "."
    stdin: str | None = None
    stdout: str | None = None


class Problem(BaseModel):
    objective: Literal["Max", "Min"]
    score_regex: str


class Test(BaseModel):
    compile_steps: list[Step] = []
    test_steps: list[Step] = Field(min_length=1, max_length=2)


class Settings(BaseModel):
    problem: Problem
    test: Test


class Pahcer:
    def __init__(self, path: Path, folder: Path) -> None:
        """`folder` is where the tune.toml will be."""
        settings = _settings(path)
        self._root = os.path.relpath(path.parent, folder)
        self._folder = folder
        self._tools: dict[str, list[str]] = {}  # by Cargo.toml: what is built from it
        solve, *scoring = settings.test.test_steps
        if not solve.stdin or not SEED.search(solve.stdin):
            raise InputError(f"{path}: the first test step needs a stdin with {{SEED04}} in it, to find the inputs by.")
        builds = [
            f"(cd {shlex.quote(place)} && {line})" if place != "." else line
            for step in settings.test.compile_steps
            for place, line in [(self._place(step.current_dir), shlex.join([step.program, *step.args]))]
        ]
        self.match: dict[str, Value] = {"players": 1, "inputs": SEED.sub("*", self._place(solve.stdin))}
        self.bot = {"command": _typed(self._solver_command(solve))}
        for step in scoring:
            self.match |= self._scorer_keys(step, solve)
        if left := SEED.search(f"{self.bot['command']} {self.match.get('scorer')}"):
            raise InputError(
                f"{path}: a test step has {left[0]} in an argument that is neither the solver's stdin nor its stdout. "
                "Take it out, or write [match] yourself."
            )
        self.match["score"] = re.sub(r"\(\?<(?=\w)", "(?P<", settings.problem.score_regex)
        self.match |= {"minimize": settings.problem.objective == "Min", "failure": 0}
        self.match["failure_below"] = 1  # pahcer's wrong answer
        if self._tools:
            self.match["build"] = _in_turn(
                [
                    shlex.join(["cargo", "build", "--release", "--manifest-path", manifest, *choice])
                    for manifest, choice in self._tools.items()
                ]
            )
        if builds:
            self.bot["build"] = _in_turn(builds)

    def _place(self, *parts: str) -> str:
        return Path(os.path.normpath(os.path.join(self._root, *parts))).as_posix()

    def _solver_command(self, step: Step) -> list[str]:
        """It runs beside the tune.toml, so its paths are written as from there."""
        program, *arguments = self._words(step, self._marks_of(step))

        def moved(word: str, is_path: bool) -> str:
            path = self._place(step.current_dir, word)
            if word.startswith(("-", "{")) or not is_path:
                return word
            return path if "/" in path else f"./{path}"

        is_there = [os.path.exists(self._folder / self._place(step.current_dir, word)) for word in arguments]
        return [
            moved(program, "/" in program),
            *(moved(word, "/" in word or there) for word, there in zip(arguments, is_there, strict=True)),
        ]

    def _scorer_keys(self, step: Step, solve: Step) -> dict[str, Value]:
        marks = self._marks_of(solve)
        words = self._words(step, marks)
        if step.stdin and marks.get(self._place(step.stdin)) == "{input}":
            words = ["sh", "-c", 'exec "$@" <"$0"', "{input}", *words]
        keys: dict[str, Value] = {"scorer": _typed(words), "solver_may_score": True}  # pahcer reads every step
        return keys | ({"scorer_folder": place} if (place := self._place(step.current_dir)) != "." else {})

    def _marks_of(self, solve: Step) -> dict[str, str]:
        return {
            self._place(file): mark for file, mark in ((solve.stdin, "{input}"), (solve.stdout, "{output}")) if file
        }

    def _words(self, step: Step, marks: dict[str, str]) -> list[str]:
        """As from the step's own folder."""
        return [marks.get(self._place(step.current_dir, word), word) for word in self._without_cargo_run(step)]

    def _without_cargo_run(self, step: Step) -> list[str]:
        """That takes a lock, and longer than many solvers. So the tool is built once, and then run by its path."""
        if (step.program, step.args[:1]) != ("cargo", ["run"]):
            return [step.program, *step.args]
        try:
            options = _cargo_run().parse_args(step.args[1:])
        except argparse.ArgumentError:
            return [step.program, *step.args]
        self._tools.setdefault(self._place(step.current_dir, options.manifest_path), []).extend(["--bin", options.bin])
        tool = PurePosixPath(options.manifest_path).parent / "target/release" / options.bin
        arguments = [word for word in options.arguments if word != "--"]
        return [str(tool) if tool.is_absolute() else f"./{tool}", *arguments]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise argparse.ArgumentError(None, message)


def _cargo_run() -> argparse.ArgumentParser:
    """With any other option, the command is left as it is."""
    parser = _Parser(add_help=False, allow_abbrev=False)
    parser.add_argument("--bin", required=True)
    parser.add_argument("--manifest-path", default="Cargo.toml")
    parser.add_argument("--release", "-r", "--quiet", "-q", action="store_true")
    parser.add_argument("arguments", nargs="*")
    return parser


def _typed(words: list[str]) -> str:
    return re.sub(r"'(\{\w+put\})'", r"\1", shlex.join(words))


def _in_turn(commands: list[str]) -> str:
    is_plain = len(commands) == 1 and not commands[0].startswith("(")
    return commands[0] if is_plain else shlex.join(["sh", "-c", " && ".join(commands)])


def _settings(path: Path) -> Settings:
    try:
        return Settings.model_validate(read_toml(path))
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(
            f"{path}: {'.'.join(map(str, problem['loc']))}: {problem['msg']}. Correct it, or write [match] yourself."
        ) from None
