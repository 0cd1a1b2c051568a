"""The files that a game's programs are made of. People edit and rebuild while a study runs, and it must not notice."""

import ast
import hashlib
import os
import re
import shutil
import tempfile
import threading
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from params.constraints import PARSING
from params.errors import RunError
from params.marks.syntax import LANGUAGES
from sim.build.project import inside
from sim.process.custody import scratch_folder
from sim.process.launch import Launch
from sim.process.system import system

LARGEST_COPY = 200_000_000  # bytes; a larger file is only watched
MOST_NEIGHBOURS = 5000
OUTPUTS = (".log", ".out", ".err", ".pgn", ".db")

Result = TypeVar("Result")
Signature = tuple[int, int, int] | None


def signature(path: Path) -> Signature:
    try:
        return (found := path.stat()).st_ino, found.st_size, found.st_mtime_ns
    except OSError:
        return None


def _is_readable(path: Path) -> bool:
    return os.path.isfile(path) and os.access(path, os.R_OK)


def _parts(word: str) -> list[str]:
    return list(dict.fromkeys([word, *word.split()]))  # a word may be a whole command, as after `sh -c`


def command_hash(words: Iterable[str], folder: Path) -> str:
    """A hash of the words and of every file that they name. A program found on PATH counts by its name alone."""
    digest = hashlib.sha256()
    for word in words:
        digest.update(word.encode(errors="replace") + b"\0")
        for path in filter(_is_readable, (system.program_file(folder / part) for part in _parts(word))):
            digest.update(content_hash(path))
    return digest.hexdigest()[:16]


def installed_hash(command: Sequence[str], folder: Path) -> str | None:
    """Of a program on PATH that is given no file to run, and so is itself what plays."""
    files = (system.program_file(folder / part) for word in command for part in _parts(word))
    program = None if any(map(_is_readable, files)) else shutil.which(command[0])
    return content_hash(Path(program)).hex()[:16] if program and _is_readable(Path(program)) else None


def content_hash(path: Path) -> bytes:
    if path.suffix == ".jar" and zipfile.is_zipfile(path):  # a jar holds the time at which it was built
        with zipfile.ZipFile(path) as jar:
            return repr(sorted((entry.filename, entry.CRC) for entry in jar.infolist())).encode()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _imported_names(path: Path) -> Iterator[tuple[int, str]]:
    with suppress(SyntaxError, ValueError, RecursionError):
        with PARSING:
            tree = ast.parse(path.read_bytes())
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                yield from ((0, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ((node.level, f"{node.module or ''}.{alias.name}") for alias in node.names)


def local_imports(script: Path) -> list[Path]:
    """The modules beside a Python script that it imports, directly or not."""
    found = [script]
    for path in found:
        for level, name in _imported_names(path):
            place = path.parents[min(level, len(path.parents)) - 1] if level else script.parent
            for part in filter(None, name.split(".")):
                place /= part
                found += [
                    each
                    for each in (place.with_suffix(".py"), place / "__init__.py")
                    if _is_readable(each) and each not in found
                ]
    return found[1:]


def sources_named(command: Sequence[str], folder: Path) -> list[Path]:
    """The source files that it names, with the modules that they import from beside them."""
    paths = (Path(os.path.realpath(folder / part)) for word in command for part in _parts(word))
    named = [path for path in paths if path.suffix.lower() in LANGUAGES and _is_readable(path)]
    return named + [module for path in named if path.suffix == ".py" for module in local_imports(path)]


class Snapshot:
    """Programs run from the user's own files until one changes, and from then on from copies of what they were."""

    def __init__(self) -> None:
        self.contents: dict[Path, bytes] = {}
        self._unmovable: set[Path] = set()  # named where the copy's path cannot be put in
        self._imports: list[Path] = []
        self._signatures: dict[Path, Signature] = {}
        self._mirror: Path | None = None
        self._in_use, self._lock = False, threading.Lock()

    def __getstate__(self) -> dict[str, object]:
        """On another machine every file is compared anew."""
        unseen = {path: (0, 0, 0) if path in self.contents else seen for path, seen in self._signatures.items()}
        return vars(self) | {"_lock": None, "_mirror": None, "_in_use": False, "_signatures": unseen}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state, _lock=threading.Lock())

    def pin(self, command: Sequence[str], folder: Path) -> None:
        for word in command:
            for part in _parts(re.sub(r">\s*\S+", "", word)):
                path = system.program_file(Path(os.path.abspath(folder / part)))
                if _is_readable(path) and (path.suffix not in OUTPUTS or os.access(path, os.X_OK)):
                    imports = local_imports(path) if path.suffix == ".py" else []
                    self._imports += imports
                    self.pin_files([path, *imports], movable=part == word)

    def pin_files(self, paths: Iterable[Path], movable: bool = True) -> None:
        for path in paths:
            self._signatures.setdefault(path, signature(path))
            if path not in self.contents and path.stat().st_size <= LARGEST_COPY:
                self.contents[path] = path.read_bytes()
            if not movable or path not in self.contents:
                self._unmovable.add(path)

    @property
    def paths(self) -> list[Path]:
        return list(self._signatures)

    def imports_version(self) -> str:
        return hashlib.sha256(b"\0".join(self.contents.get(path, b"") for path in self._imports)).hexdigest()[:16]

    def _look(self) -> None:
        for path, seen in self._signatures.items():
            if (now := signature(path)) != seen:
                with self._lock:
                    self._deal_with(path, now)

    def _deal_with(self, path: Path, now: Signature) -> None:
        same = _is_readable(path) and path.read_bytes() == self.contents.get(path)
        if path in self._unmovable and not same:
            raise RunError(
                f"{path} was changed during the run, and no game with the new file was kept. "
                "Put it back to resume, or start another study."
            )
        if not same or self._in_use:  # a game may have met it half written
            self._mirror = self._mirror or self._mirrored()
        self._signatures[path] = now

    def _mirrored(self) -> Path:
        """The copies, among links to all their neighbours."""
        root = Path(tempfile.mkdtemp(dir=scratch_folder()))
        for path, content in self.contents.items():
            (copy := inside(root, path)).parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(content)
            copy.chmod(0o700)
        for folder in {
            folder for path in self.contents for folder in (path.parents if system.CAN_LINK else [path.parent])
        }:
            with suppress(OSError):
                for name in os.listdir(folder)[:MOST_NEIGHBOURS]:
                    if not os.path.lexists(link := inside(root, folder / name)):
                        system.link(link, folder / name)
        return root

    def launch(self, launch: Launch) -> Launch:
        if not (mirror := self._mirror):
            return launch

        def moved(word: str) -> str:
            path = system.program_file(Path(os.path.abspath(Path(launch.folder or ".", word))))
            is_ours = path in self.contents or (
                os.path.isabs(word) and not path.exists() and inside(mirror, path).is_dir()
            )
            return str(inside(mirror, path)) if is_ours else word

        return replace(launch, command=list(map(moved, launch.command)), folder=launch.folder and moved(launch.folder))

    def unmixed(self, play: Callable[[], Result]) -> Result:
        """Games during which a file changed are played again."""
        while True:
            self._look()
            self._in_use, mirror = True, self._mirror
            result = play()
            self._look()
            if mirror is self._mirror:
                return result
