"""A work folder: a copy of the project in which a set of values is built, and then played. It ends with its command."""

import hashlib
import os
import re
import shutil
import subprocess
import threading
import time
import uuid
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

from params.errors import InputError
from sim.build.languages import CPP_FLAGS, OUT, Words
from sim.build.project import Project, files_under, private_folder, set_date
from sim.build.running import run_build
from sim.process.commands import check_executable
from sim.process.launch import Launch
from sim.process.system import system

COMMENT = re.compile(rb"(?s)/\*.*?\*/|//[^\n]*")
SETTING = re.compile(rb"\s*(#\s*(pragma\s+(GCC\s+(optimize|target|option)|comment)|define|undef)\b[^\\]*)?")
STANDARD_HEADER = re.compile(rb"\s*#\s*include\s*<[^>]+>\s*")
SECOND = 10**9  # in nanoseconds, as all dates here are
CLOCK_TICK = SECOND // 50  # by which a file's date may lag behind the clock
OWN_IMPORTS = Path(__file__).with_name("own_imports.py")
CODINGAME_JS = Path(__file__).with_name("codingame.js")
NODE_ENDINGS = (".js", ".mjs", ".cjs", ".ts")


def opening_of(code: bytes) -> bytes:
    """The standard headers that it begins with, and the settings that they are compiled under."""
    lines: list[bytes] = []
    opening = b""
    for line in COMMENT.sub(b"", code.removeprefix(b"\xef\xbb\xbf")).splitlines():
        if not STANDARD_HEADER.fullmatch(line) and not SETTING.fullmatch(line):
            break
        lines.append(line)
        if STANDARD_HEADER.fullmatch(line):
            opening = b"\n".join([*lines, b""])
    return opening


@cache
def static_flags() -> Words:
    """With the library inside it, a program starts a millisecond sooner. None where that is not installed."""
    said = subprocess.run(["g++", "-print-file-name=libstdc++.a"], capture_output=True, check=False).stdout
    return ("-static-libstdc++", "-static-libgcc") if os.path.isfile(said.strip()) else ()


class Precompiled:
    """C++'s standard library is most of a small bot's build. The search pays for it only once."""

    def __init__(self, opening: bytes) -> None:
        self._opening = opening
        self._folder: Path | None = None
        self._flags: Words = ()
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[object, ...]:
        """Another machine compiles its own."""
        return Precompiled, (self._opening,)

    def flags(self) -> Words:
        """For g++. None if the headers do not compile by themselves."""
        with self._lock:
            if not self._folder:
                self._folder = private_folder()
                header = self._folder / "opening.h"
                header.write_bytes(self._opening)
                command = ["g++", *CPP_FLAGS, "-x", "c++-header", str(header), "-o", f"{header}.gch"]
                self._flags = () if run_build(Launch(command)).problem else ("-include", str(header))
            return self._flags

    def close(self) -> None:
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)


@dataclass(frozen=True)
class Recipe:
    project: Project
    folder: Path  # where it is built, in the original
    build: Words  # none for a language that needs none
    command: Words
    runs_in: Path
    sources: tuple[Path, ...]  # every file of its language
    goes_by_dates: bool = False  # the build is the user's own, and may skip what looks up to date
    dependants: Mapping[Path, frozenset[Path]] = field(default_factory=dict)  # of each file that a set may change
    precompiled: Precompiled | None = None  # never for a program that is judged
    links_statically: bool = False  # nor this


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode(errors="replace")).hexdigest()[:16]


class Workspace:
    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe
        self._written: dict[Path, bytes] = {}
        self._dated: set[Path] = set()  # in the copy
        self._began = 0  # its first build
        self.printed: list[str] = []  # by its last build
        self._newest = 0  # no file of the last build is later

    @cached_property
    def _copy(self) -> Project:
        copy = self._recipe.project.copied()
        for original in copy.naming_files:
            path = copy.path(original)
            date = path.stat().st_mtime_ns
            path.write_bytes(self._relocated(copy, original, path.read_bytes()))
            set_date(path, date)
        self._newest = max((path.lstat().st_mtime_ns for path in files_under(copy.home)), default=0)
        return copy

    def _relocated(self, copy: Project, original: Path, content: bytes) -> bytes:
        """A bot's own source may name the user's files, to write a log there. Only what it includes must be moved."""
        if original not in copy.naming_files:
            return content
        return copy.relocated_file(content, self._recipe.sources if original in self._recipe.sources else None)

    @property
    def _out(self) -> Path:
        return self._copy.home / ".out"

    def path(self, original: Path) -> Path:
        return self._copy.path(original)

    @cached_property
    def _variables(self) -> dict[str, str]:
        copy = self._copy
        trees = {str(tree): str(copy.path(tree)) for tree in copy.spellings.values()}
        left_out = [str(path) for path in copy.left_out if path.is_dir() and not copy.path(path).exists()]
        (hook := copy.home / ".hooks").mkdir()
        install = f"\nOwnImports({trees!a}, {[*left_out, str(copy.home)]!a}).install()\n"
        (hook / "sitecustomize.py").write_bytes(OWN_IMPORTS.read_bytes() + install.encode())
        variables = copy.relocated_variables()
        if any(path.suffix.lower() in NODE_ENDINGS for path in self._recipe.sources):
            prelude = Path(shutil.copyfile(CODINGAME_JS, hook / "codingame.cjs")).as_posix()
            options = variables.get("NODE_OPTIONS", os.environ.get("NODE_OPTIONS", ""))
            variables["NODE_OPTIONS"] = f'--require "{prelude}" {options}'.strip()
        search_path = variables.get("PYTHONPATH", os.environ.get("PYTHONPATH"))
        return variables | {"PYTHONPATH": os.pathsep.join(filter(None, [str(hook), search_path]))}

    def _launch(self, words: Words, folder: Path) -> Launch:
        def moved(word: str) -> str:
            path = Path(os.path.normpath(folder / word))
            if any(path.is_relative_to(each) for each in self._copy.installations):
                return str(path)
            return self._copy.relocated(word).replace(OUT, str(self._out))

        return Launch(list(map(moved, words)), str(self.path(folder)), self._variables)

    @cached_property
    def _command(self) -> Launch:
        return self._launch(self._recipe.command, self._recipe.runs_in)

    def launch(self, environment: Mapping[str, str] | None = None) -> Launch:
        command = self._command
        return Launch(command.command, command.folder, {**command.environment, **(environment or {})})

    def build(self, rewritten: Mapping[Path, bytes]) -> str | None:
        """Returns the problem, if there is one, with the user's own paths in it."""
        recipe = self._recipe
        changed = {path: content for path, content in rewritten.items() if self._written.get(path) != content}
        self._clear_programs_away()
        self._write(changed)
        if not recipe.build:
            return None
        shutil.rmtree(self._out, ignore_errors=True)
        self._out.mkdir(exist_ok=True)
        self._began = self._began or self._out.stat().st_mtime_ns
        quicker = recipe.precompiled.flags() if recipe.precompiled else ()
        quicker += static_flags() if recipe.links_statically else ()
        launch = self._launch((*recipe.build, *quicker), recipe.folder)
        try:
            check_executable(launch.command[0], self.path(recipe.folder))
        except InputError as error:
            return str(error)
        problem, self.printed = run_build(launch)
        self._newest = max(self._newest, time.time_ns())
        return problem and self._copy.explained(problem)

    def _clear_programs_away(self) -> None:
        """An engine may still be running from one. Windows then lets it be moved, but not removed or replaced."""
        bin_ = self._copy.home / ".old"
        for path in self.programs():
            bin_.mkdir(exist_ok=True)
            path.rename(bin_ / uuid.uuid4().hex)
        shutil.rmtree(bin_, ignore_errors=True)

    def _write(self, changed: Mapping[Path, bytes]) -> None:
        """Some makes, and Python, compare whole seconds. So what has changed gets a second that nothing else has."""
        copy = self._copy
        if not changed:
            return
        date = (self._newest // SECOND + 1) * SECOND
        if self._recipe.goes_by_dates:  # what it builds must be of that second too
            time.sleep(max(0, date + CLOCK_TICK - time.time_ns()) / SECOND)
        self._newest = date = max(date, time.time_ns() // SECOND * SECOND)
        # A Makefile may not know what includes what.
        dependants = {each for path in changed for each in self._recipe.dependants.get(path, ())} - changed.keys()
        self._redate(filter(os.path.exists, map(self.path, dependants)), date)
        for original, content in changed.items():
            self.path(original).write_bytes(self._relocated(copy, original, content))
            self._redate([self.path(original)], date + SECOND if dependants else date)
        self._written |= changed

    def _redate(self, paths: Iterable[Path], date: int) -> None:
        """They keep their order, since one may be generated from another."""
        for place, path in enumerate(sorted(paths, key=lambda path: path.stat().st_mtime_ns)):
            set_date(path, date + 1000 * place)
            self._dated.add(path)

    def _made_among(self, paths: Iterable[Path]) -> list[Path]:
        made = set()
        if self._began:
            for path in paths:
                with suppress(OSError):
                    if path not in self._dated and not path.is_symlink() and path.stat().st_mtime_ns >= self._began:
                        made.add(path)
        return sorted(made)

    def products(self) -> list[Path]:
        """All the files that its builds have written."""
        hook = self._copy.home / ".hooks"
        return self._made_among(path for path in files_under(self._copy.home) if not path.is_relative_to(hook))

    def named(self) -> list[Path]:
        """What the words of its command name in the work folder."""
        launch = self.launch()
        words = (os.path.realpath(os.path.join(launch.folder or "", word)) for word in launch.command)
        paths = (system.program_file(Path(word)) for word in words)
        return [path for path in paths if path.is_relative_to(self._copy.home) and os.path.exists(path)]

    def programs(self) -> list[Path]:
        """The products that its command names, by themselves or by their folder."""
        return self._made_among(
            each for path in self.named() for each in ([path] if path.is_file() else files_under(path))
        )

    def close(self) -> None:
        if "_copy" in vars(self):
            self._copy.close()
