"""The one copy that a command makes of a bot: as it is on disk, or as it was at a commit.

A copy has a git repository of its own. The user's is only ever read.
"""

import glob
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from params.errors import InputError, printable, shown
from params.files import from_here, is_small_file
from sim.build.languages import ROWS, Words
from sim.build.marked import MarkedBot
from sim.build.project import Project, copy_part, files_under, inside, link_within, private_folder
from sim.build.selection import MOST, Mention, Selection, entries, is_installation, may_name_paths, names_in_words
from sim.config import BotSection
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


@contextmanager
def new_home() -> Iterator[Path]:
    """A private folder, which goes if the copy is not finished."""
    home = private_folder()
    try:
        yield home
    except BaseException:
        shutil.rmtree(home, ignore_errors=True)
        raise


def _matches(patterns: Sequence[str], folder: Path) -> set[Path]:
    names = (name for pattern in patterns for name in glob.iglob(pattern, root_dir=folder, recursive=True))
    paths = (Path(os.path.normpath(folder / name)) for name in names)
    return {path.parent.resolve() / path.name for path in paths}


def _root(section: BotSection, folder: Path) -> Path | None:
    if section.root is None:
        return None
    root = Path(os.path.realpath(folder / section.root.strip()))
    if not folder.is_relative_to(root):
        raise InputError(f'bot.root cannot be {shown(section.root)}. Name this folder or one above it, such as "..".')
    for path in (path for path in section.sources_in(folder) if not path.is_relative_to(root)):
        needed = Path(os.path.relpath(os.path.commonpath([root, path]), folder)).as_posix()
        raise InputError(f'{from_here(path)} is above bot.root. To copy it too, write root = "{needed}" in [bot].')
    return root


def _excluded(section: BotSection, marked: MarkedBot) -> set[Path]:
    patterns = [pattern.strip().rstrip("/") for pattern in section.exclude]
    excluded = _matches([*patterns, *map(glob.escape, patterns)], marked.folder)
    for path in (path for path in (marked.folder, *marked.reached) if not excluded.isdisjoint((path, *path.parents))):
        raise InputError(f"bot.exclude leaves out {from_here(path)}, which the bot is made of. Narrow it.")
    return excluded


def _in_commands(marked: MarkedBot, commands: tuple[Words, Words], runs_in: Path) -> list[Mention]:
    keys = zip(("bot.build", "bot.command"), commands, (marked.folder, runs_in), strict=True)
    return [Mention(name, key, (folder,), True) for key, words, folder in keys for name in names_in_words(words)]


def copy_of(
    marked: MarkedBot, section: BotSection, commands: tuple[Words, Words], runs_in: Path, inputs: str | None
) -> Project:
    """`inputs` is a solver's pattern for them."""
    folder, root = marked.folder, _root(section, marked.folder)
    input_files = _matches([inputs, os.path.join(glob.escape(inputs), "**", "*")] if inputs else [], folder)
    selection = Selection(folder, root, _excluded(section, marked), input_files)
    is_whole = bool(root or section.build)  # a build of the user's own may read anything
    if is_whole:
        selection.take(root or folder)
    else:
        selection.take_what_is_small(folder)
    scripts = [path for path in selection.chosen.files if is_whole and may_name_paths(path)]
    for path in marked.reached:
        selection.take(path)
    for path in marked.neighbours:
        if path not in selection.chosen.files and is_small_file(path):
            selection.take_unless_excluded(path)
    selection.take_tool_settings(["node_modules"] if marked.language == ROWS["javascript"] else [])
    mentions = _in_commands(marked, commands, runs_in) if section.command else []
    for path in marked.reached:
        mentions += selection.mentions_in(path, [folder, runs_in], is_the_bots=True)
    selection.follow(mentions)
    for path in (path for path in scripts if "node_modules" not in path.parts):
        selection.follow(selection.mentions_in(path, [folder], is_the_bots=False))
    selection.chosen.folders.add(runs_in)
    with new_home() as home:
        copy_part(selection.chosen, home)
        if section.build:
            copy_repositories(folder, selection.chosen.repositories, home)
        return Project.of(home, selection.chosen, selection.advice())


def completed_commit(
    home: Path,
    top: Path,
    marked: MarkedBot,
    section: BotSection,
    commands: tuple[Words, Words],
    runs_in: Path,
    today: Project | None,
) -> Project:
    """`home` has the commit of the repository at `top`. What it names outside that is added, as today's bot has it."""
    folder, root = marked.folder, _root(section, marked.folder)
    selection = Selection(folder, root, {top, *_excluded(section, marked)}, ())
    if root and not root.is_relative_to(top):
        selection.take(root)
    mentions = _in_commands(marked, commands, runs_in) if section.command else []
    for copy in list(files_under(inside(home, top))):
        path = top / copy.relative_to(inside(home, top))
        is_used = path in marked.reached or (bool(section.build) and path.is_relative_to(folder))
        if copy.is_symlink():
            end = Path(os.path.normpath(path.parent / copy.readlink()))
            if not end.is_relative_to(top):
                end = Path(os.path.realpath(end))
            copy.unlink()
            link_within(home, path, end)
            if path.is_relative_to(folder):
                selection.take_unless_excluded(end)
        elif is_used and may_name_paths(path):
            mentions += selection.mentions_in(path, [folder, runs_in], path in marked.reached, text=copy)
    selection.take_tool_settings()
    selection.follow(mentions)
    chosen = selection.chosen
    chosen.folders = {each for each in chosen.folders if not each.is_relative_to(top)} | {runs_in}
    chosen.links = {path: end for path, end in chosen.links.items() if not path.is_relative_to(top)}
    chosen.trees.append(top)
    chosen.left_out.remove(top)
    chosen.installations += filter(is_installation, [*entries(folder), *entries(top)])
    copy_part(chosen, home, today)
    return Project.of(home, chosen, selection.advice())
