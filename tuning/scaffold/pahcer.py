"""A pahcer_config.toml as the `[match]` and `[bot]` of a tune.toml."""

import os
import re
import shlex
from pathlib import Path
from typing import Literal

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
        self._marks = dict[str, str]()
        solve, *scoring = settings.test.test_steps
        if not solve.stdin or not SEED.search(solve.stdin):
            raise InputError(f"{path}: the first test step needs a stdin with {{SEED04}} in it, to find the inputs by.")
        builds = [
            f"(cd {shlex.quote(place)} && {line})" if place != "." else line
            for step in settings.test.compile_steps
            for place, line in [(self._place(step.current_dir), shlex.join([step.program, *step.args]))]
        ]
        self.match: dict[str, Value] = {"players": 1, "inputs": SEED.sub("*", self._place(solve.stdin))}
        self.bot = {"command": shlex.join(self._command(solve))}
        self._marks = {
            self._place(file): mark for file, mark in ((solve.stdin, "{input}"), (solve.stdout, "{output}")) if file
        }
        for step in scoring:
            self.match["scorer"] = re.sub(r"'(\{\w+put\})'", r"\1", shlex.join(self._command(step)))
        if left := SEED.search(f"{self.bot['command']} {self.match.get('scorer')}"):
            raise InputError(
                f"{path}: a test step has {left[0]} in an argument that is neither the solver's stdin nor its stdout. "
                "Take it out, or write [match] yourself."
            )
        self.match["score"] = re.sub(r"\(\?<(?=\w)", "(?P<", settings.problem.score_regex)
        self.match |= {"minimize": settings.problem.objective == "Min", "failure": 0}  # pahcer's wrong answer
        if builds:
            alone = len(builds) == 1 and not builds[0].startswith("(")
            self.bot["build"] = builds[0] if alone else shlex.join(["sh", "-c", " && ".join(builds)])

    def _place(self, *parts: str) -> str:
        return os.path.normpath(os.path.join(self._root, *parts))

    def _command(self, step: Step) -> list[str]:
        """Commands run in one folder, so a step's paths are written as from there."""
        program, arguments = step.program, step.args
        if (program, arguments[:1]) == ("cargo", ["run"]) and "--bin" in arguments[:-1]:
            program, arguments = self._built_once(step)

        def moved(word: str) -> str:
            path = self._place(step.current_dir, word)
            if path in self._marks or "/" not in word or word.startswith("-"):
                return self._marks.get(path, word)
            return path if "/" in path else f"./{path}"

        words = list(map(moved, [program, *arguments]))
        if step.stdin and self._marks.get(self._place(step.stdin)) == "{input}":
            return ["sh", "-c", 'exec "$@" <"$0"', "{input}", *words]
        return words

    def _built_once(self, step: Step) -> tuple[str, list[str]]:
        """`cargo run` takes a lock, and longer than many solvers."""
        name, *_ = rest = step.args[step.args.index("--bin") + 1 :]
        manifest = self._place(step.current_dir, "Cargo.toml")
        built = str(self.match.get("build", shlex.join(["cargo", "build", "--release", "--manifest-path", manifest])))
        self.match["build"] = f"{built} --bin {shlex.quote(name)}"
        own = [word for word in rest[1:] if word not in ("--release", "-r", "--quiet", "-q", "--")]
        return f"./target/release/{name}", own


def _settings(path: Path) -> Settings:
    try:
        return Settings.model_validate(read_toml(path))
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(
            f"{path}: {'.'.join(map(str, problem['loc']))}: {problem['msg']}. Correct it, or write [match] yourself."
        ) from None
