"""A project's files as they were when the command began, and a working copy of them.

The copy stands among links to everything that was not copied, so any path leads where it does in the original.
"""

import json
import os
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from params.errors import InputError
from sim.process.system import system

MOST_FILES, MOST_BYTES = 50_000, 500_000_000  # copied for a build of the user's own
LARGE_FOLDER = 5_000  # entries. No sources are looked for in one, and no more neighbours are linked.
SHARED = (".git", "node_modules")  # a build only reads them
STORE_ENDINGS = (".db", ".db-wal", ".db-shm")


@dataclass(frozen=True)
class File:
    content: bytes
    mode: int
    modified: int  # in nanoseconds

    @staticmethod
    def read(path: Path) -> "File":
        found = path.stat()
        return File(path.read_bytes(), found.st_mode & 0o777 | 0o600, found.st_mtime_ns)


def _is_shared(path: Path) -> bool:
    return path.name in SHARED or path.name.endswith(STORE_ENDINGS) or os.path.exists(path / "pyvenv.cfg")


def _is_a_builds_own(path: Path) -> bool:
    """Such a folder is neither copied nor linked: it holds the original's paths, and a build would write in it."""
    tags = ("CACHEDIR.TAG", "CMakeCache.txt")
    return not _is_shared(path) and (path.name == "__pycache__" or any(os.path.exists(path / tag) for tag in tags))


def _entries(folder: Path) -> list[Path]:
    with suppress(OSError):
        return sorted(folder.iterdir())
    return []


def _walk(folder: Path) -> Iterator[Path]:
    """Folders and files, but no link, and nothing that is shared or a build's own."""
    for path in _entries(folder):
        if path.is_symlink() or _is_shared(path):
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not _is_a_builds_own(path):
            yield path
            yield from _walk(path)


def source_files(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """A file may lie in a home folder, so hidden folders and very large ones are passed over."""
    found = []
    for path in _entries(folder):
        inside = [path]
        if path.is_dir() and not (path.is_symlink() or path.name.startswith(".") or _is_shared(path)):
            inside = [] if _is_a_builds_own(path) else list(islice(_walk(path), LARGE_FOLDER))
        if len(inside) < LARGE_FOLDER:
            found += [each for each in inside if each.suffix.lower() in suffixes and os.path.isfile(each)]
    return [path for path in found if not path.is_symlink() and os.access(path, os.R_OK)]


def whole_folder(folder: Path, but: Collection[Path]) -> list[Path]:
    paths = list(islice((path for path in _walk(folder) if path not in but), MOST_FILES + 1))
    if len(paths) > MOST_FILES or sum(path.stat().st_size for path in paths) > MOST_BYTES:
        raise InputError(
            f"bot.build runs in a copy of {folder}, which is over the limit of {MOST_FILES:,} files or "
            f"{MOST_BYTES // 10**6} MB. Give the bot a folder of its own."
        )
    return [path for path in paths if os.access(path, os.R_OK)]


@dataclass(frozen=True)
class Project:
    """All its paths are absolute."""

    files: dict[Path, File]
    folders: frozenset[Path]
    links: dict[Path, Path]  # to where each leads in the original

    @staticmethod
    def read(folder: Path, copied: Iterable[Path]) -> "Project":
        files: dict[Path, File] = {}
        folders = {folder, *folder.parents}
        for path in copied:
            folders.update(path.parents)
            if path.is_dir():
                folders.add(path)
            else:
                files[path] = File.read(path)
        links = {
            path: path.resolve() if os.path.islink(path) and os.path.exists(path) else path
            for parent in folders
            if system.CAN_LINK or parent.is_relative_to(folder)
            for path in _entries(parent)[: None if parent.is_relative_to(folder) else LARGE_FOLDER]
            if path not in files and path not in folders and not _is_a_builds_own(path)
        }
        return Project(files, frozenset(folders), links)

    def copy_to(self, root: Path) -> None:
        """Brings an earlier copy up to date. What builds have made in it stays, unless a file has gone."""
        manifest = root.with_suffix(".json")
        earlier = json.loads(manifest.read_text()) if manifest.exists() else None
        manifest.unlink(missing_ok=True)
        now = {"files": list(map(str, self.files)), "links": list(map(str, self.links))}
        if not earlier or not set(earlier["files"]) <= set(now["files"]):
            shutil.rmtree(root, ignore_errors=True)
        for link in (inside(root, Path(name)) for name in (earlier["links"] if earlier else [])):
            system.unlink(link)
        for folder in self.folders:
            inside(root, folder).mkdir(parents=True, exist_ok=True)
        for path, file in self.files.items():
            _restore(inside(root, path), file)
        for path, end in self.links.items():
            if not os.path.lexists(inside(root, path)):
                is_copied = end in self.files or end in self.folders
                system.link(inside(root, path), inside(root, end) if is_copied else end)
        manifest.write_text(json.dumps(now))


def inside(root: Path, path: Path) -> Path:
    """Where an absolute path lies in the copy at `root`."""
    return root / path.relative_to(path.anchor)


def _restore(copy: Path, file: File) -> None:
    with suppress(OSError):
        found = copy.lstat()
        if (found.st_size, found.st_mtime_ns) == (len(file.content), file.modified):
            return
    copy.unlink(missing_ok=True)
    copy.write_bytes(file.content)
    copy.chmod(file.mode)
    os.utime(copy, ns=(file.modified, file.modified))
