"""A project as it was at a commit. Nothing in the repository is written: not its work tree, index or branches."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from params.errors import InputError, printable
from sim.build.project import MOST_BYTES, MOST_FILES, File, Project
from sim.process.custody import scratch_folder

SUBMODULE = "160000"  # as a mode in git's trees
OWN_INDEX = ("-c", "core.splitIndex=false", "-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}")


def _git(folder: Path, *words: str, index: Path | None = None) -> str:
    command = ["git", *(OWN_INDEX if index else ()), *words]
    environment = os.environ | ({"GIT_INDEX_FILE": str(index)} if index else {})
    try:
        done = subprocess.run(command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot run git: {error}. Install it, or name a source file.") from None
    if done.returncode:
        raise InputError(printable(f"git says: {done.stderr.decode(errors='replace').strip()[:1000]}"))
    return os.fsdecode(done.stdout).removesuffix("\n")


def _top_of(folder: Path) -> Path:
    try:
        return Path(_git(folder, "rev-parse", "--show-toplevel")).resolve()
    except InputError as error:
        raise InputError(f"{folder} is in no usable git repository. Name a source file instead.\n{error}") from None


def commit_of(revision: str, folder: Path) -> str:
    top = _top_of(folder)
    try:
        found = _git(top, "rev-parse", "--verify", "--end-of-options", revision.strip())
        return _git(top, "rev-parse", "--verify", "--end-of-options", f"{found}^{{commit}}")
    except InputError as error:
        raise InputError(f"there is no such commit in {top}. Choose one from git log.\n{error}") from None


def _trees(repository: Path, commit: str) -> Iterator[tuple[Path, str, list[int]]]:
    """The repository and its submodules, each with its commit and its files' sizes."""
    entries = [entry.split("\t", 1) for entry in _git(repository, "ls-tree", "-rlz", commit).split("\0") if entry]
    facts = {name: text.split() for text, name in entries}  # mode, type, hash and size
    yield repository, commit, [int(size) for *_, size in facts.values() if size.isdecimal()]
    for name, (mode, _, own_commit, _) in facts.items():
        if mode != SUBMODULE:
            continue
        try:
            if not os.path.lexists(repository / name / ".git"):
                raise InputError(f"git says: {_git(repository, 'submodule', 'status', '--', name)}")
            yield from _trees(repository / name, own_commit)
        except InputError as error:
            raise InputError(
                f"the submodule {name} is not checked out, or lacks the commit {own_commit[:10]}. "
                f"Run: git submodule update --init --recursive\n{error}"
            ) from None


def project_at(commit: str, folder: Path) -> Project:
    """The whole repository, under its usual paths. Files that were not committed are not in it."""
    top = _top_of(folder)
    trees = list(_trees(top, commit))
    sizes = [size for _, _, own in trees for size in own]
    if len(sizes) > MOST_FILES or sum(sizes) > MOST_BYTES:
        raise InputError(
            f"the commit is over the limit of {MOST_FILES:,} files or {MOST_BYTES // 10**6} MB. "
            "Build it yourself, and name it with cmd:."
        )
    files: dict[Path, File] = {}
    links = {path: end for path, end in Project.read(top, []).links.items() if not path.is_relative_to(top)}
    with tempfile.TemporaryDirectory(dir=scratch_folder()) as scratch:
        copy = Path(scratch, "copy")
        for number, (repository, own_commit, _) in enumerate(trees):
            index = Path(scratch, f"index{number}")
            prefix = (copy / repository.relative_to(top)).as_posix()
            _git(repository, "read-tree", own_commit, index=index)
            _git(repository, "checkout-index", "--all", "--force", f"--prefix={prefix}/", index=index)
        for path in copy.rglob("*"):
            original = top / path.relative_to(copy)
            if path.is_symlink():
                links[original] = Path(os.path.normpath(original.parent / path.readlink()))
            elif path.is_file():
                files[original] = File.read(path)
    folders = {top, *top.parents, *(parent for path in (*files, *links) for parent in path.parents)}
    if folder not in folders:
        raise InputError(f"that commit has nothing in {folder}. Commit the bot, or choose a later one.")
    return Project(files, frozenset(folders), links)
