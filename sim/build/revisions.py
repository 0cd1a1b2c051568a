"""Git for a copy: a commit's files, and a repository of the copy's own. The user's is only ever read."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from params.errors import InputError, printable
from sim.build.project import inside
from sim.build.selection import MOST
from sim.process.custody import passed_environment, scratch_folder

SUBMODULE = "160000"  # as a mode in git's trees
NO_SIDE_EFFECTS = ("-c", "core.splitIndex=false", "-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}")


@dataclass(frozen=True)
class Tree:
    """A commit of the repository or of a submodule."""

    folder: Path  # where its files belong
    repository: Path  # git's own folder, which has its objects
    commit: str
    sizes: list[int]


def _git(folder: Path, *words: str, index: Path | None = None, given: str = "") -> str:
    environment = passed_environment() | ({"GIT_INDEX_FILE": str(index)} if index else {})
    try:
        done = subprocess.run(
            ["git", *NO_SIDE_EFFECTS, *words],
            cwd=folder,
            env=environment,
            input=os.fsencode(given),
            capture_output=True,
        )
    except (OSError, ValueError) as error:
        raise InputError(f"cannot run git: {error}. Install it, or name a source file.") from None
    if done.returncode:
        raise InputError(printable(f"git says: {done.stderr.decode(errors='replace').strip()[:1000]}"))
    return os.fsdecode(done.stdout).removesuffix("\n")


def _git_on(repository: Path, work_tree: Path, *words: str, index: Path | None = None) -> str:
    """The work tree that the repository itself names may be gone, as that of a submodule that was moved."""
    return _git(work_tree, f"--git-dir={repository}", f"--work-tree={work_tree}", *words, index=index)


def top_of(folder: Path) -> Path:
    try:
        return Path(_git(folder, "rev-parse", "--show-toplevel")).resolve()
    except InputError as error:
        raise InputError(f"{folder} is in no usable git repository. Name a source file instead.\n{error}") from None


def _repository_of(folder: Path) -> Path:
    return Path(_git(folder, "rev-parse", "--absolute-git-dir"))


def commit_of(revision: str, folder: Path) -> str:
    top = top_of(folder)
    try:
        found = _git(top, "rev-parse", "--verify", "--end-of-options", revision.strip())
        return _git(top, "rev-parse", "--verify", "--end-of-options", f"{found}^{{commit}}")
    except InputError as error:
        raise InputError(f"there is no such commit in {top}. Choose one from git log.\n{error}") from None


def _clone(repository: Path, copy: Path) -> None:
    """It borrows the objects, and has no remote through which it could write back."""
    with tempfile.TemporaryDirectory(dir=scratch_folder()) as scratch:
        _git(Path(scratch), "clone", "--quiet", "--shared", "--no-checkout", "--template=", "--", str(repository), "it")
        copy.mkdir(parents=True, exist_ok=True)
        shutil.move(Path(scratch, "it", ".git"), copy / ".git")
    _git(copy, "config", "--remove-section", "remote.origin")


def copy_repositories(folder: Path, others: list[Path], home: Path) -> None:
    """For a build that asks git something. If git cannot read a repository, the user's own build cannot either."""
    enclosing = [each for each in (folder, *folder.parents) if os.path.exists(each / ".git")][:1]
    for top in dict.fromkeys([*enclosing, *others]):
        with suppress(InputError):
            _clone(_repository_of(top), inside(home, top))
            staged = _git(top, "ls-files", "--stage", "-z")
            _git(inside(home, top), "update-index", "-z", "--index-info", given=staged)


def _trees(folder: Path, repository: Path, commit: str) -> Iterator[Tree]:
    listing = _git_on(repository, scratch_folder(), "ls-tree", "-rlz", commit)
    entries = [entry.split("\t", 1) for entry in listing.split("\0") if entry]
    facts = {name: text.split() for text, name in entries}  # mode, type, hash and size
    yield Tree(folder, repository, commit, [int(size) for *_, size in facts.values() if size.isdecimal()])
    for name, (mode, _, own_commit, _) in facts.items():
        if mode == SUBMODULE:
            yield from _trees(folder / name, _holder_of(own_commit, folder / name, repository), own_commit)


def _holder_of(commit: str, submodule: Path, parent: Path) -> Path:
    """A submodule may have been moved or removed since, so every repository that its parent keeps is asked."""
    common = Path(_git_on(parent, scratch_folder(), "rev-parse", "--git-common-dir"))
    kept = [head.parent for place in (parent, common) for head in (place / "modules").rglob("HEAD")]
    checked_out = [_repository_of(submodule)] if os.path.exists(submodule / ".git") else []
    for repository in (*checked_out, *kept):
        with suppress(InputError):
            _git_on(repository, scratch_folder(), "cat-file", "-e", f"{commit}^{{commit}}")
            return repository
    raise InputError(
        f"the submodule {submodule.name} is not checked out, or lacks the commit {commit[:10]}. "
        "Run: git submodule update --init --recursive"
    )


def check_out(commit: str, top: Path, home: Path) -> None:
    """The whole repository, with its submodules. Files that were not committed are not there."""
    trees = list(_trees(top, _repository_of(top), commit))
    sizes = [size for tree in trees for size in tree.sizes]
    if len(sizes) > MOST.files or sum(sizes) > MOST.size:
        raise InputError(f"the commit is over the limit of {MOST}. Build it yourself, and name it with cmd:.")
    for tree in trees:
        copy = inside(home, tree.folder)
        _clone(tree.repository, copy)
        _git(copy, "update-ref", "--no-deref", "HEAD", tree.commit)
        # By the user's repository, since its settings say how files are filtered.
        index = copy / ".git" / "index"
        _git_on(tree.repository, copy, "read-tree", tree.commit, index=index)
        _git_on(tree.repository, copy, "checkout-index", "--all", "--force", index=index)
