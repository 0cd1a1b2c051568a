"""The one copy that a command makes of a bot: as it is on disk, or as it was at a commit."""

import glob
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from params.errors import InputError, shown
from params.files import from_here, is_small_file
from sim.build.languages import ROWS, Words
from sim.build.marked import MarkedBot
from sim.build.mentions import Mention, may_name_paths, names_in_words
from sim.build.project import Project, copy_part, files_under, inside, link_within, private_folder
from sim.build.revisions import copy_repositories
from sim.build.selection import Selection, entries, is_installation
from sim.config import BotSection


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
