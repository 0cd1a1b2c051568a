"""Making and building the private copy. The user's own files are only read."""

import glob
import hashlib
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from params.errors import InputError
from params.files import blaming
from params.formats import constant_name
from params.marks.source import MarkedSource, SourceFile, knobs_of
from params.marks.syntax import LANGUAGES
from sim.machine.cache import cache_folder
from sim.outside.building import INCLUDE, files_under, one_at_a_time, run_build
from sim.outside.config import BotSection
from sim.outside.process import check_executable, split_command
from sim.outside.snapshot import Snapshot, local_imports
from sim.private import c_family, go, managed, rust, scripts
from sim.private.rewriting import WAY_ROUND, Recipe, Rewrite, Slot, Unit

# By language: its rewriting, and the program and Debian package that it needs.
TOOLCHAINS: dict[str, tuple[Rewrite, str, str]] = {
    "cpp": (c_family.cpp, "g++", "g++"),
    "c": (c_family.c, "gcc", "gcc"),
    "rust": (rust.rust, "rustc", "rustc"),
    "java": (managed.java, "javac", "default-jdk"),
    "c_sharp": (managed.c_sharp, "mcs", "mono-mcs"),
    "go": (go.go, "go", "golang-go"),
    "python": (scripts.python, "python3", "python3"),
    "javascript": (scripts.javascript, "node", "nodejs"),
}
KINDS = {bool: "switch", int: "int", float: "float", str: "text"}
MOST_PROJECT_BYTES = 50_000_000  # copied for a build command of the user's own


def _brought_in(source: SourceFile, language: str) -> Iterator[Path]:
    """The files beside it that it may need."""
    folder, code = source.path.parent, source.code
    if language == "python":
        yield from local_imports(source.path)
    elif language == "rust":
        for name in map(os.fsdecode, re.findall(rb"\bmod\s+(\w+)\s*;", code)):
            yield from (
                place / each
                for place in (folder, folder / source.path.stem)
                for each in (f"{name}.rs", f"{name}/mod.rs")
            )
    elif language == "javascript":
        for name in map(os.fsdecode, re.findall(rb"""(?:require\(|from|import)\s*["'](\.[^"'\0]+)""", code)):
            yield from (folder / f"{name}{ending}" for ending in ("", ".js", "/index.js"))
    elif language == "java":
        yield from (
            folder / f"{name}.java" for name in sorted({*map(os.fsdecode, re.findall(rb"\b[A-Z]\w{0,80}", code))})
        )
    elif language in ("c", "cpp"):
        yield from (folder / os.fsdecode(name) for name in INCLUDE.findall(code))


class PrivateBot:
    """Making one reads the marks. Only `build` needs a compiler."""

    def __init__(self, paths: Sequence[Path], bot: BotSection, folder: Path, inputs: str | None = None) -> None:
        self._inputs = inputs
        self._bot, self._folder, self.version = bot, folder, ""
        languages = [LANGUAGES.get(path.suffix.lower()) for path in sorted(paths, key=lambda path: path.suffix == ".h")]
        if None in languages:
            raise InputError(
                f"{paths[0]}: a private copy can be made of C++, C, Rust, Java, C#, Go, Python and JavaScript. "
                "For another "
                "language, have the bot read its TUNE_ variables, and start with: tune init --from FILE"
            )
        self._language = str(languages[0])
        self._sources: list[SourceFile] = [MarkedSource(path, needs_marks=len(paths) == 1) for path in paths]
        self._listed, self.knobs = len(paths), knobs_of(self._sources)
        for source in self._sources:
            for mark in (mark for mark in source.marks if mark.literal.is_text and "choices" not in mark.keys):
                raise InputError(
                    f"{source.path}, line {mark.line}: {mark.name} is text, so it needs its options. "
                    "Add choices=a,b to its mark."
                )
        for source in self._sources:
            for path in filter(os.path.isfile, _brought_in(source, self._language)):
                if path.resolve() not in (each.path.resolve() for each in self._sources):
                    self._sources.append(SourceFile(Path(os.path.normpath(path))))

    def _units(self) -> list[Unit]:
        kinds = {constant_name(name): KINDS[type(keys["default"])] for name, keys in self.knobs.items()}
        units, count = [], 0
        for place, source in enumerate(self._sources):
            slots = [
                Slot(number, mark, kinds[constant_name(mark.name)]) for number, mark in enumerate(source.marks, count)
            ]
            units.append(Unit(source, self._language, slots, is_listed=place < self._listed))
            count += len(slots)
        return units

    def build(self, snapshot: Snapshot) -> tuple[str, ...]:
        rewrite, program, package = TOOLCHAINS[self._language]
        if not (self._bot.build or self._bot.command) and not shutil.which(program):
            raise InputError(
                f"{self._sources[0].path} needs {program}, which is not installed. Install it (on Debian: apt install "
                f"{package}), or give another build and command in the [bot] of a tune.toml."
            )
        places = [Path(os.path.abspath(source.path)) for source in self._sources]
        root = Path(os.path.commonpath([self._folder, *(place.parent for place in places)]))
        here, units = self._folder.relative_to(root), self._units()
        paths = [os.path.relpath(place, self._folder) for place in places]
        recipe = rewrite(units, paths)
        build, command = self._commands(recipe, paths[: self._listed])
        files = {path: unit.code() for path, unit in zip(paths, units, strict=True)}
        files |= {path: text.encode(errors="surrogateescape") for path, text in recipe.files.items()}
        # Where the files lie shows in messages, but changes no game.
        portable = [
            re.sub(rb'#line 1 ".*|' + re.escape(os.fsencode(self._folder)), b"", code) for code in files.values()
        ]
        self.version = _digest([build, command, portable])
        files = self._project() | files
        home = cache_folder("builds") / f"bot-{_digest([build, files, str(root), shutil.which(build[0])])}"
        with one_at_a_time(home.with_suffix(".lock")):
            if not (home / ".built").exists():
                self._build_in(home / here, files, build, dict(zip(paths, self._sources, strict=True)))
                (home / ".built").touch()
        snapshot.pin_files(
            path
            for path in home.rglob("*")
            if path.is_file() and not {"target", "__pycache__"} & {*path.relative_to(home).parts}
        )
        in_copy = [home / here / word for word in command]
        return tuple(
            os.path.abspath(path) if word and os.path.exists(path) else word
            for word, path in zip(command, in_copy, strict=True)
        )

    def _commands(self, recipe: Recipe, sources: Sequence[str]) -> tuple[Sequence[str], Sequence[str]]:
        def words(key: str, text: str) -> list[str]:
            with blaming(f"bot.{key}"):
                split = split_command(text, self._folder, must_exist=False)
            return [part for word in split for part in (sources if word == "{source}" else [word])]

        if self._bot.build and not self._bot.command:
            raise InputError('bot.build needs bot.command too, to say what it made. Add, say, command = "./bot".')
        build = (
            words("build", self._bot.build) + [*recipe.files] * (self._language == "go")
            if self._bot.build
            else recipe.build
        )
        return build, words("command", self._bot.command) if self._bot.command else recipe.command

    def _project(self) -> dict[str, bytes]:
        """A build command of the user's own may need any file of theirs, such as a Makefile."""
        made = {word.removeprefix("./") for word in (self._bot.command or "").split()}
        made |= {
            os.path.normpath(name) for name in glob.glob(self._inputs or "", root_dir=self._folder, recursive=True)
        }
        paths = [path for path in files_under(self._folder) if path.is_file()] if self._bot.build else []
        paths += [path for path in [self._folder / "package.json"] if self._language == "javascript" and path.is_file()]
        names = {str(path.relative_to(self._folder)): path for path in paths}
        names = {
            name: path
            for name, path in names.items()
            if name not in made and "/target/" not in f"/{name}" and path.suffix not in (".o", ".class", ".jar")
        }
        if sum(path.stat().st_size for path in names.values()) > MOST_PROJECT_BYTES:
            raise InputError(
                f"bot.build runs in a copy of {self._folder}, which is over the limit of 50 MB. "
                "Give the bot a folder of its own."
            )
        return {name: path.read_bytes() for name, path in names.items()}

    def _build_in(
        self, folder: Path, files: dict[str, bytes], build: Sequence[str], sources: dict[str, SourceFile]
    ) -> None:
        def attempt(contents: dict[str, bytes]) -> str | None:
            shutil.rmtree(folder, ignore_errors=True)
            for path, content in contents.items():
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_bytes(content)
                (folder / path).chmod(0o755 if content.startswith(b"#!") else 0o644)
            if (self._folder / "node_modules").is_dir():
                (folder / "node_modules").symlink_to(self._folder / "node_modules")
            try:
                check_executable(build[0], folder)
                run_build(build, folder)
            except InputError as error:
                return str(error).replace(f"{folder}/", "")
            return None

        if problem := attempt(files):
            name = self._sources[0].path
            originals = {
                f"{path}{ending}": source.code for path, source in sources.items() for ending in ("", ".marked")
            }
            if own_problem := attempt(files | originals):
                raise InputError(f"{name}: {own_problem}")
            raise InputError(
                f"{name} builds, but not with its knobs as variables: the line below needs a true constant, such as an "
                f"array's size or a case. {WAY_ROUND}\n" + problem.partition("\n")[2]
            )


def _digest(parts: Sequence[object]) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
