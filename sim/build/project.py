"""A project as it was when the command began, in a private folder from which no link leads out.

A file lies there under its own absolute path, so a relative path leads where it does in the original, or nowhere.
"""

import io
import os
import re
import shutil
import tarfile
import tempfile
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path

from params.errors import InputError
from params.files import MAX_BYTES, from_here
from sim.build.selection import Part, is_cache
from sim.process.custody import passed_environment, scratch_folder
from sim.process.system import system

COMPILED = (".o", ".obj", ".a", ".lib", ".so", ".dylib", ".dll", ".exe", ".gch", ".pch", ".class", ".jar")
LONG_AGO = 315_705_600 * 10**9  # in 1980, since a zip file has no earlier date
COPY_NAME = r"copy-\w{8}"
HOME_FOLDER = ("~", "$HOME", "${HOME}", "$(HOME)")
SOMETHING_MISSING = re.compile(r"(?i)no such file|not ?found|(cannot|can't|could not|unable to) (find|open)|no rule to")
OWN_VARIABLES = ("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP", "TUNE_CACHE", "TUNE_STORAGE")


def inside(home: Path, path: Path) -> Path:
    """Where an absolute path lies in the copy at `home`."""
    return home / path.relative_to(path.anchor)


def private_folder() -> Path:
    return Path(tempfile.mkdtemp(prefix="copy-", dir=scratch_folder())).resolve()


def files_under(folder: Path) -> Iterator[Path]:
    """With links, but without git's own files."""
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name != ".git"]
        linked = [name for name in folders if os.path.islink(os.path.join(parent, name))]
        yield from (Path(parent, name) for name in (*names, *linked))


def copy_file(source: Path | str, copy: Path | str) -> None:
    """It keeps its date, unless that is still to come."""
    found, copy = os.stat(source), Path(copy)
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.unlink(missing_ok=True)
    shutil.copyfile(source, copy)
    copy.chmod(found.st_mode & 0o777 | 0o600)
    set_date(copy, min(found.st_mtime_ns, time.time_ns()))


def set_date(path: Path, nanoseconds: int) -> None:
    os.utime(path, ns=(nanoseconds, nanoseconds))


def copy_part(part: Part, home: Path, earlier: "Project | None" = None) -> None:
    """A file that the `earlier` copy has is taken from there, so that both have the same."""
    for folder in part.folders:
        inside(home, folder).mkdir(parents=True, exist_ok=True)
    for path in part.files:
        source = earlier.path(path) if earlier and earlier.path(path).is_file() else path
        try:
            with suppress(FileNotFoundError):  # an editor's or a build's, which came and went
                copy_file(source, inside(home, path))
        except OSError as error:
            raise InputError(
                f"cannot copy {from_here(path)} to {scratch_folder().parent}: {error.strerror}. Make room there, or "
                "set TMPDIR to another folder."
            ) from None
    for path, end in part.links.items():
        link_within(home, path, end)


def link_within(home: Path, path: Path, end: Path) -> None:
    link, copied_end = inside(home, path), inside(home, end)
    for folder in (link.parent, copied_end.parent):
        folder.mkdir(parents=True, exist_ok=True)
    if not os.path.lexists(link):
        system.link(link, Path(os.path.relpath(copied_end, link.parent)))


def _spellings(tree: Path) -> set[str]:
    """A shell, and so CMake, may know the folder by a path that leads through a link. A script may start from home."""
    paths = {tree}
    with suppress(ValueError):  # on Windows, of another drive
        typed = Path(os.path.normpath(os.path.join(os.environ.get("PWD", ""), os.path.relpath(tree))))
        if typed.is_absolute() and typed.resolve() == tree:
            paths.add(typed)
    texts = {text for path in paths for text in (str(path), path.as_posix(), path.as_posix().replace(" ", "\\ "))}
    if Path.home().resolve() in tree.parents:
        texts |= {f"{home}/{tree.relative_to(Path.home().resolve()).as_posix()}" for home in HOME_FOLDER}
    return texts


@dataclass(frozen=True)
class Project:
    """Its paths are the original's, but for `home`. Nothing is ever built in it."""

    home: Path
    spellings: Mapping[str, Path]  # of the files and folders that were copied
    installations: tuple[Path, ...]  # virtual environments, which are used where they are
    left_out: tuple[Path, ...]  # an absolute path into one of these still leads to the user's own
    advice: str  # for a bot that does not find something
    naming_files: tuple[Path, ...] = ()  # text files that have an absolute path into the project

    @staticmethod
    def of(home: Path, part: Part, advice: str) -> "Project":
        """Once all the files are there."""
        tops = set(part.trees)
        trees = [tree for tree in tops if tops.isdisjoint(tree.parents)]
        spellings = {text: tree for tree in trees for text in _spellings(tree)}
        project = Project(home, spellings, tuple(part.installations), (*part.left_out, *part.installations), advice)
        naming_files = []
        for copy in (each for each in files_under(home) if not each.is_symlink()):
            with copy.open("rb") as file:
                head = file.read(MAX_BYTES)
            if b"\0" not in head and project._paths.search(_text(head)):
                naming_files.append(Path(trees[0].anchor, copy.relative_to(home)))
            is_compiled = copy.suffix.lower() in COMPILED or (b"\0" in head and copy.stat().st_mode & 0o100)
            # A Makefile may not know what includes what, so the user's own objects may be stale. Cargo does know.
            if is_compiled and not any(map(is_cache, copy.parents[: -len(home.parts)])):
                set_date(copy, LONG_AGO)
        return replace(project, naming_files=tuple(naming_files))

    def __reduce__(self) -> tuple[object, ...]:
        """Another machine is sent the files."""
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w") as archive:
            archive.add(self.home, ".")
        return _unpacked, (packed.getvalue(), [getattr(self, field.name) for field in fields(self)[1:]])

    def path(self, original: Path) -> Path:
        return inside(self.home, original)

    def copied(self) -> "Project":
        home = private_folder()
        shutil.copytree(self.home, home, symlinks=True, copy_function=copy_file, dirs_exist_ok=True)
        return replace(self, home=home)

    @cached_property
    def _paths(self) -> re.Pattern[str]:
        trees = "|".join(map(re.escape, sorted(self.spellings, key=len, reverse=True)))
        return re.compile(rf"(?P<tree>{trees})(?![\w.+-])(?P<rest>[^\s\"'`:;,()]*)")

    def relocated(self, text: str, only: Collection[Path] | None = None) -> str:
        """Absolute paths into the project lead into this copy instead. If `only` is given, just the paths of those."""

        def moved(found: re.Match[str]) -> str:
            before = text[max(0, found.start() - 2) : found.start()]
            is_part_of_another = re.search(r"[\w.~/\\})]$", before) and before not in ("-I", "-L")
            tree = self.spellings[found["tree"]]
            path = Path(os.path.normpath(f"{tree}{found['rest']}"))
            is_the_users = any(map(path.is_relative_to, self.left_out)) and not self.path(path).exists()
            if is_part_of_another or is_the_users or (only is not None and path not in only):
                return found[0]
            copy = str(self.path(tree)) if "/" not in found["tree"] else self.path(tree).as_posix()
            return (copy.replace(" ", "\\ ") if "\\ " in found["tree"] else copy) + found["rest"]

        return self._paths.sub(moved, text)

    def relocated_file(self, content: bytes, only: Collection[Path] | None) -> bytes:
        return self.relocated(_text(content), only).encode(errors="surrogateescape")

    def relocated_variables(self) -> dict[str, str]:
        """Those that lead into the project, such as PYTHONPATH. In a home folder they lead to the user's tools."""
        if any(Path.home().is_relative_to(tree) for tree in self.spellings.values()):
            return {}
        variables = {name: value for name, value in passed_environment().items() if name.isidentifier()}
        moved = {name: self.relocated(value) for name, value in variables.items() if name not in OWN_VARIABLES}
        return {name: value for name, value in moved.items() if value != variables[name]}

    def explained(self, message: str) -> str:
        """What a program said in any copy, with the user's own paths, and with advice if it missed a file."""
        homes = re.escape(f"{self.home.parent}{os.sep}") + COPY_NAME
        message = re.sub(homes, "", message)
        needs_advice = SOMETHING_MISSING.search(message) and self.advice not in message
        return f"{message}\n{self.advice}" if needs_advice else message

    def close(self) -> None:
        shutil.rmtree(self.home, ignore_errors=True)


def _text(content: bytes) -> str:
    return content.decode(errors="surrogateescape")


def _unpacked(packed: bytes, other_fields: list[object]) -> Project:
    home = private_folder()
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        archive.extraction_filter = lambda member, _: member  # it is the command's own
        archive.extractall(home)
    return Project(home, *other_fields)  # type: ignore[arg-type]
