"""A work folder: a copy of the project in which one set of values at a time is built, and then played.

Work folders are kept in the cache from one command to the next, so that incremental builds stay quick.
"""

import hashlib
import itertools
import os
import re
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from params.errors import InputError
from sim.build.languages import OUT, Words
from sim.build.project import Project, inside
from sim.build.running import build_problem
from sim.build.snapshot import Signature, signature
from sim.cache import cache_folder
from sim.process.commands import check_executable
from sim.process.launch import Launch
from sim.process.system import system

LATER = 1000  # nanoseconds
MOST_KEPT, MOST_BYTES_KEPT = 64, 4_000_000_000  # of the work folders that are not in use


@dataclass(frozen=True)
class Recipe:
    project: Project
    folder: Path  # where it is built, in the original
    build: Words  # none for a language that needs none
    command: Words
    runs_in: Path
    sources: tuple[Path, ...]  # every file of its language
    label: str = ""  # sets its work folders apart from those of the same commands
    is_fixed: bool = False  # the label tells the project exactly, so what an earlier command built still holds


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode(errors="replace")).hexdigest()[:16]


def _files_under(folder: Path) -> Iterator[tuple[Path, os.stat_result]]:
    for parent, _, names in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            with suppress(OSError):
                if not path.is_symlink():
                    yield path, path.stat()


def _installed_programs() -> list[Signature]:
    """Changes when a compiler, or anything else on PATH, is installed or replaced."""
    return [signature(Path(folder)) for folder in os.get_exec_path()]


def _lock_of(home: Path) -> FileLock:
    return FileLock(home.with_suffix(".lock"), blocking=False, thread_local=False)


class Workspace:
    def __init__(self, recipe: Recipe) -> None:
        """Takes the first of this recipe's work folders that no one is using."""
        self._recipe = recipe
        name = digest(recipe.folder, recipe.build, recipe.command, recipe.label)
        for number in itertools.count():
            self._home = cache_folder("builds") / f"{name}-{number}"
            self._lock = _lock_of(self._home)
            with suppress(Timeout):
                self._lock.acquire()
                break
        self._root = self._home / "copy"
        self._out = self._home / "out"
        self._is_current = False
        self._touched = self._began = 0  # in nanoseconds: when the sources were last written, and the build began

    def path(self, original: Path) -> Path:
        return inside(self._root, original)

    def _words(self, words: Words) -> list[str]:
        """The project's own absolute path leads to the copy too."""
        original = re.compile(re.escape(str(self._recipe.folder)) + r"(?![^/\\\s'\"])")
        copy = str(self.path(self._recipe.folder))
        return [original.sub(lambda _: copy, word).replace(OUT, str(self._out)) for word in words]

    def build(self, rewritten: Mapping[Path, bytes]) -> str | None:
        """Returns the problem, if there is one, with the user's own paths in it."""
        recipe = self._recipe
        receipt = self._home / f"built-{digest(sorted(rewritten.items()), _installed_programs())}"
        if recipe.is_fixed and receipt.exists():
            return None
        for earlier in self._home.glob("built-*"):
            earlier.unlink()
        problem = self._built_anew(rewritten)
        if recipe.is_fixed and not problem:
            receipt.touch()
        return problem

    def _built_anew(self, rewritten: Mapping[Path, bytes]) -> str | None:
        recipe = self._recipe
        if not self._is_current:
            self._home.mkdir(exist_ok=True)
            (self._home / "size").unlink(missing_ok=True)
            recipe.project.copy_to(self._root)
            self._is_current = True
        elif recipe.build:
            for path in self.programs():  # an engine may still be running from one
                path.unlink()
        self._write(rewritten)
        if not recipe.build:
            return None
        shutil.rmtree(self._out, ignore_errors=True)
        self._out.mkdir()
        (self._home / "began").touch()
        self._began = (self._home / "began").stat().st_mtime_ns
        words = self._words(recipe.build)
        folder = self.path(recipe.folder)
        try:
            check_executable(words[0], folder)
        except InputError as error:
            return str(error)
        problem = build_problem(words, folder)
        return problem and problem.replace(str(self._root), self._recipe.folder.drive)

    def _write(self, rewritten: Mapping[Path, bytes]) -> None:
        """Every source looks new, since a Makefile may not know what includes what. The marked ones look newest."""
        now = time.time_ns() // LATER * LATER  # some file systems keep no finer time
        for path in map(self.path, self._recipe.sources):
            with suppress(FileNotFoundError):
                os.utime(path, ns=(now, now))
        for original, content in rewritten.items():
            path = self.path(original)
            path.write_bytes(content)
            os.utime(path, ns=(now + LATER, now + LATER))
            # Python takes bytecode for fresh if its source has the same size and second.
            shutil.rmtree(path.parent / "__pycache__", ignore_errors=True)
        self._touched = now

    def _was_made(self, found: os.stat_result) -> bool:
        is_source = found.st_mtime_ns - self._touched in (0, LATER)
        return bool(self._recipe.build) and found.st_mtime_ns >= self._began and not is_source

    def products(self) -> list[Path]:
        """All the files that the last build wrote."""
        found = itertools.chain(_files_under(self._root), _files_under(self._out))
        return sorted(path for path, status in found if self._was_made(status))

    def named(self) -> list[Path]:
        """What the words of its command name in the work folder."""
        launch = self.launch()
        words = (os.path.realpath(os.path.join(launch.folder or "", word)) for word in launch.command)
        paths = (system.program_file(Path(word)) for word in words)
        return [path for path in paths if path.is_relative_to(self._home.resolve()) and os.path.exists(path)]

    def programs(self) -> list[Path]:
        """The products that its command names, by themselves or by their folder."""
        found = [
            each for path in self.named() for each in ([(path, path.stat())] if path.is_file() else _files_under(path))
        ]
        return sorted({path for path, status in found if self._was_made(status)})

    def launch(self, environment: Mapping[str, str] | None = None) -> Launch:
        folder = self._recipe.runs_in
        is_copied = folder in self._recipe.project.folders
        return Launch(
            self._words(self._recipe.command), str(self.path(folder) if is_copied else folder), environment or {}
        )

    def close(self) -> None:
        with suppress(OSError):
            (self._home / "size").write_text(str(_size(self._home)))
        self._lock.release()


def _size(home: Path) -> int:
    with suppress(OSError, ValueError):
        return int((home / "size").read_text())
    return sum(status.st_size for _, status in _files_under(home))


def trim_cache() -> None:
    """Removes the work folders that were used longest ago."""
    homes = []
    for path in cache_folder("builds").iterdir():
        with suppress(OSError):  # another command may be trimming too
            homes += [(path.stat().st_mtime, path)] if path.is_dir() else []
    total = 0
    for place, (_, home) in enumerate(sorted(homes, reverse=True)):
        with suppress(Timeout), _lock_of(home):
            total += _size(home)
            if place >= MOST_KEPT or total > MOST_BYTES_KEPT:
                for receipt in home.glob("built-*"):  # first, in case the removal is cut short
                    receipt.unlink()
                shutil.rmtree(home, ignore_errors=True)
