"""Other versions of a bot, as players: `git:REV`, or another source file. Each is built as the bot itself is."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from params.errors import InputError, blaming
from params.files import from_here, read_toml
from params.marks.source import SourceFile
from params.schema import Values
from sim.build.bot import BuildError, SourceBot, commands_of, recipe_of
from sim.build.checks import check_version
from sim.build.languages import suffixes_like
from sim.build.marked import MarkedBot
from sim.build.project import File, Project, inside
from sim.build.revisions import commit_of, project_at
from sim.build.workspace import Recipe, digest
from sim.config import BotSection, Config, validated
from sim.contract import GIT, Player
from sim.process.custody import scratch_folder
from sim.process.launch import Launch


@dataclass(frozen=True)
class Present:
    """The bot as it is today."""

    folder: Path  # where it is built
    runs_in: Path
    section: BotSection
    source: SourceBot | None
    file: Path | None  # its tune.toml
    needs_marks: bool  # an effort or a speed goes through them


@dataclass(frozen=True)
class Version:
    bot: SourceBot
    values: Values  # the defaults in its own tune.toml, for a bot that reads its values
    source_hash: str = ""  # a commit needs none


class Versions:
    def __init__(self, present: Present | None) -> None:
        """A built-in bot has no `present`, and can only meet source files."""
        self._present = present
        self._loaded: dict[str, Version] = {}

    def __getitem__(self, player: Player) -> Version:
        return self._loaded[player.version]

    def pin(self, player: Player) -> None:
        if player.version and player.version not in self._loaded:  # a stored study named it
            self.player(player.version)

    def source_hash(self, player: Player) -> str:
        self.pin(player)
        return self[player].source_hash

    def player(self, name: str) -> Player:
        """Built and checked."""
        with blaming(name):
            if not name.startswith(GIT):
                reference = str(Path(name).resolve())
            elif self._present:
                reference = GIT + commit_of(name.removeprefix(GIT), self._present.folder)
            else:
                raise InputError("a built-in bot has no revisions. Name your own bot's source as the target.")
            if reference not in self._loaded:
                self._load(reference)
        return Player(self._loaded[reference].values, version=reference)

    def _load(self, reference: str) -> None:
        present = self._present
        if present and reference.startswith(GIT):
            version = _revision(reference.removeprefix(GIT), present)
        else:
            version = _other_source(Path(reference), present)
        with ExitStack() as if_it_fails:
            if_it_fails.callback(version.bot.close)
            check_version(version.bot)
            if_it_fails.pop_all()
        self._loaded[reference] = version

    @contextmanager
    def launch(self, player: Player, seat: int) -> Iterator[Launch]:
        """Raises BuildError."""
        with ExitStack() as cleanup:
            try:
                (launch,) = cleanup.enter_context(self[player].bot.launches([player]))
            except BuildError as error:
                raise BuildError({seat: error.problems[0]}) from None
            yield launch

    def close(self) -> None:
        for version in self._loaded.values():
            version.bot.close()


def _revision(commit: str, present: Present) -> Version:
    """If the commit has the tune.toml, that says how it is built."""
    project = project_at(commit, present.folder)
    section = present.section
    listed = list(present.source.marked.listed) if present.source else []
    values: Values = {}
    with _laid_out(project) as root:
        if present.file and present.file in project.files:
            document = read_toml(inside(root, present.file))
            with blaming(present.file.name):
                config = validated(Config, {"match": {}} | {key: document.get(key, {}) for key in ("bot", "params")})
            section, listed = config.bot, config.bot.sources_in(present.folder)
            values = {name: knob.default for name, knob in config.params.items()}
        for path in (path for path in listed if not inside(root, path).is_file()):
            raise InputError(f"that commit has no {from_here(path)}. Commit it, or choose a later one.")
        bot = _bot(project, root, listed, section, present, commit, is_fixed=True)
    return Version(bot, {name: value for name, value in values.items() if name not in bot.marked.knobs})


def _other_source(path: Path, present: Present | None) -> Version:
    """With the bot's own commands, it takes the place of the bot's source. Else it has its language's."""
    with_marks = bool(present and present.needs_marks)
    other = MarkedBot.read([from_here(path)], path.parent, with_marks)
    source_hash = digest([SourceFile(each).code for each in other.reached])
    own = present.source if present else None
    if (
        not present
        or not own
        or not own.has_own_commands
        or path.suffix.lower() not in suffixes_like([*own.marked.listed])
    ):
        recipe = recipe_of(other, BotSection(), present.runs_in if present else Path.cwd(), None)
        return Version(SourceBot(other, replace(recipe, label=str(path)), False), {}, source_hash)
    project = own.recipe.project
    files = project.files | {place: File.read(file) for place, file in _replacements(other, own.marked).items()}
    folders = project.folders | {parent for place in files for parent in place.parents}
    links = {place: end for place, end in project.links.items() if place not in files and place not in folders}
    project = Project(files, folders, links)
    with _laid_out(project) as root:
        bot = _bot(project, root, list(own.marked.listed), present.section, present, str(path), is_fixed=False)
    return Version(bot, {}, source_hash)


def _replacements(other: MarkedBot, own: MarkedBot) -> dict[Path, Path]:
    """By the place of each in the bot's folder: the other file, what it brings in, and namesakes beside it."""
    first = other.listed[0]
    replaced = next((path for path in own.files if path.name == first.name and path in own.reached), own.listed[0])

    def place(file: Path) -> Path:
        return Path(os.path.normpath(replaced.parent / os.path.relpath(file, first.parent)))

    found = {place(file): file for file in other.neighbours if place(file) in own.files}
    return found | {place(file): file for file in other.reached[1:]} | {replaced: first}


@contextmanager
def _laid_out(project: Project) -> Iterator[Path]:
    """The root of a copy to read from. Messages have the original's paths."""
    with tempfile.TemporaryDirectory(dir=scratch_folder()) as scratch:
        root = Path(scratch).resolve() / "copy"
        project.copy_to(root)
        try:
            yield root
        except InputError as error:
            raise InputError(str(error).replace(str(from_here(root)), "").replace(str(root), "")) from None


def _bot(
    project: Project, root: Path, listed: list[Path], section: BotSection, present: Present, label: str, is_fixed: bool
) -> SourceBot:
    def original(path: Path) -> Path:
        return present.folder.anchor / path.relative_to(root) if path.is_relative_to(root) else path

    if not listed and section.command is None:
        raise InputError("its tune.toml has neither bot.source nor bot.command. Choose a later commit.")
    folder = inside(root, present.folder)
    copy = MarkedBot.read([inside(root, path) for path in listed], folder, present.needs_marks)
    build, command = commands_of(copy, section)
    command = tuple(word.replace(str(folder), str(present.folder)) for word in command)
    marked = copy.moved(original)
    # A file that is only linked is the user's own, and must not be written.
    marked = replace(marked, sources={path: each for path, each in marked.sources.items() if path in project.files})
    sources = tuple(path for path in marked.files if path in project.files)
    recipe = Recipe(project, present.folder, build, command, present.runs_in, sources, label, is_fixed)
    return SourceBot(marked, recipe, section.command is not None)
