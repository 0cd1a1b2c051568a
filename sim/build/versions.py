"""Other versions of a bot, as players: `git:REV`, or another source file. Each is built as the bot itself is."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from params.errors import InputError, blaming
from params.files import from_here, read_toml
from params.marks.source import SourceFile
from params.schema import Values
from sim.build.bot import BuildError, SourceBot, commands_of, recipe_of
from sim.build.checks import check_version
from sim.build.copying import check_out, commit_of, completed_commit, new_home, top_of
from sim.build.languages import suffixes_like
from sim.build.marked import MarkedBot
from sim.build.project import copy_file, inside, set_date
from sim.build.snapshot import Snapshot, command_hash, installed_hash
from sim.build.workspace import digest
from sim.config import BotSection, Config, validated
from sim.contract import GIT, Efforts, Player, Rivals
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
        self.present = present
        self._loaded: dict[str, Version] = {}

    def __getitem__(self, player: Player) -> Version:
        if player.version not in self._loaded:  # a stored study named it
            self.player(player.version)
        return self._loaded[player.version]

    def player(self, name: str) -> Player:
        """Built and checked."""
        with blaming(name):
            if not name.startswith(GIT):
                reference = str(Path(name).resolve())
            elif self.present:
                reference = GIT + commit_of(name.removeprefix(GIT), self.present.folder)
            else:
                raise InputError("a built-in bot has no revisions. Name your own bot's source as the target.")
            if reference not in self._loaded:
                self._load(reference)
        return Player(self._loaded[reference].values, version=reference)

    def _load(self, reference: str) -> None:
        present = self.present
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


@dataclass(frozen=True)
class OtherPrograms(Rivals):
    snapshot: Snapshot
    versions: Versions
    efforts: Efforts
    check: Callable[[Player], None] = lambda _: None  # raises InputError if the referee could not seat it

    def version(self, name: str) -> Player:
        return self.versions.player(name)

    def pin(self, player: Player) -> None:
        self.snapshot.pin(player.command, Path(player.folder or "."))
        if player.version:
            self.versions[player]
        if not player.is_a_set:
            self.check(player)

    def hashes(self, player: Player) -> tuple[str, str]:
        if player.version:
            return self.versions[player].source_hash, ""
        folder = Path(player.folder or ".")
        return command_hash(player.command, folder), installed_hash(player.command, folder) or ""

    def ignored_by(self, player: Player, effort: str) -> list[str]:
        speed = ["the speed"] if self.efforts.speed_of(effort) != 1 else []
        if not player.version:
            return speed if player.command else []
        present = self.versions.present
        own = present.source.marked.knobs if present and present.source else {}
        other = self.versions[player].bot.marked
        changes = self.efforts.values_of(effort).items()
        built_in = [name for name, value in changes if name in own and own[name]["default"] != value]
        return [*([] if other.clocks else speed), *(name for name in built_in if name not in other.knobs)]


def _revision(commit: str, present: Present) -> Version:
    """If the commit has the tune.toml, that says how it is built."""
    top = top_of(present.folder)
    section = present.section
    listed = list(present.source.marked.listed) if present.source else []
    values: Values = {}
    with new_home() as home, _with_original_paths(home):
        check_out(commit, top, home)
        if not inside(home, present.folder).is_dir():
            raise InputError(f"that commit has nothing in {present.folder}. Commit the bot, or choose a later one.")
        if present.file and inside(home, present.file).is_file():
            document = read_toml(inside(home, present.file))
            with blaming(present.file.name):
                config = validated(Config, {"match": {}} | {key: document.get(key, {}) for key in ("bot", "params")})
            # What is to be copied from outside the repository is a matter of today's disk.
            section = config.bot.model_copy(update={"root": section.root, "exclude": section.exclude})
            listed = section.sources_in(present.folder)
            values = {name: knob.default for name, knob in config.params.items()}
        for path in (path for path in listed if not inside(home, path).is_file()):
            raise InputError(f"that commit has no {from_here(path)}. Commit it, or choose a later one.")
        if not listed and section.command is None:
            raise InputError("its tune.toml has neither bot.source nor bot.command. Choose a later commit.")
        today = present.source.recipe.project if present.source else None
        committed = _read_in(home, listed, present)
        commands = commands_of(committed, section)
        project = completed_commit(home, top, committed, section, commands, present.runs_in, today)
        marked = _read_in(home, listed, present)  # now with any header from outside the repository
    bot = SourceBot(marked, recipe_of(project, marked, section, commands, present.runs_in), section.command is not None)
    return Version(bot, {name: value for name, value in values.items() if name not in bot.marked.knobs})


def _other_source(path: Path, present: Present | None) -> Version:
    """With the bot's own commands, it takes the place of the bot's source. Else it has its language's."""
    with_marks = bool(present and present.needs_marks)
    other = MarkedBot.read([from_here(path)], path.parent, with_marks)
    source_hash = digest([SourceFile(each).code for each in other.reached])
    own = present.source if present else None
    is_alike = own and own.has_own_commands and path.suffix.lower() in suffixes_like([*own.marked.listed])
    if not present or not own or not is_alike:
        return Version(SourceBot.of(other, BotSection(), present.runs_in if present else Path.cwd()), {}, source_hash)
    project = own.recipe.project.copied()
    for place, file in _replacements(other, own.marked).items():
        copy_file(file, project.path(place))
        set_date(project.path(place), time.time_ns())
    with _with_original_paths(project.home):
        marked = _read_in(project.home, list(own.marked.listed), present)
    commands = own.recipe.build, own.recipe.command
    recipe = recipe_of(project, marked, present.section, commands, present.runs_in)
    return Version(SourceBot(marked, recipe, True), {}, source_hash)


def _replacements(other: MarkedBot, own: MarkedBot) -> dict[Path, Path]:
    """By the place of each in the bot's folder: the other file, what it brings in, and namesakes beside it."""
    first = other.listed[0]
    replaced = next((path for path in own.files if path.name == first.name and path in own.reached), own.listed[0])

    def place(file: Path) -> Path:
        return Path(os.path.normpath(replaced.parent / os.path.relpath(file, first.parent)))

    found = {place(file): file for file in other.neighbours if place(file) in own.files}
    return found | {place(file): file for file in other.reached[1:]} | {replaced: first}


@contextmanager
def _with_original_paths(home: Path) -> Iterator[None]:
    """In messages."""
    try:
        yield
    except InputError as error:
        raise InputError(str(error).replace(str(from_here(home)), "").replace(str(home), "")) from None


def _read_in(home: Path, listed: list[Path], present: Present) -> MarkedBot:
    """The bot as that copy has it, under the original's paths."""

    def original(path: Path) -> Path:
        return present.folder.anchor / path.relative_to(home) if path.is_relative_to(home) else path

    copy = MarkedBot.read([inside(home, path) for path in listed], inside(home, present.folder), present.needs_marks)
    return copy.moved(original)
