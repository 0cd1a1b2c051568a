"""A bot from marked source. To play a set: copy the project, write the values in as an export does, and build."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from params.errors import InputError, blaming
from params.marks.source import SourceFile
from params.schema import Values
from sim.build import cpp_shortcut, rust_shortcut
from sim.build.copying import copy_of
from sim.build.languages import ROWS, Words, default_commands
from sim.build.marked import MarkedBot
from sim.build.project import Project
from sim.build.workshop import Build, Workshop
from sim.build.workspace import Precompiled, Recipe, opening_of
from sim.config import BotSection
from sim.contract import Player
from sim.process.commands import split_command
from sim.process.launch import Launch

SHORTCUTS = {ROWS["cpp"]: cpp_shortcut.reading_at_start_up, ROWS["rust"]: rust_shortcut.reading_at_start_up}
MOST_SHORTCUTS_TRIED = 12  # at a build each


class BuildError(Exception):
    def __init__(self, problems: dict[int, str]) -> None:
        """By the place of each player whose set does not compile."""
        self.problems = problems


def _without(values: Values, names: frozenset[str]) -> Values:
    return {name: value for name, value in values.items() if name not in names}


def commands_of(marked: MarkedBot, section: BotSection) -> tuple[Words, Words]:
    """The build and the command."""

    def words(key: str, text: str | None) -> Words:
        with blaming(f"bot.{key}"):
            return () if text is None else split_command(text, marked.folder, must_exist=False)

    if section.command is not None:
        return words("build", section.build), words("command", section.command)
    if section.build is not None:
        raise InputError('bot.build needs bot.command too, to say what it made. Add, say, command = "./bot".')
    if not marked.language:
        raise InputError(
            f"{marked.listed[0].name} is in a language that has no default commands. Give bot.command, and bot.build "
            "if it is compiled."
        )
    if not shutil.which(program := (marked.language.build or marked.language.command)[0]):
        raise InputError(
            f"{marked.listed[0].name} needs {program}, which is not installed. Install it (on Debian: apt install "
            f"{marked.language.package}), or give another build and command in the [bot] of a tune.toml."
        )
    codes = {path: marked.codes[path] for path in marked.reached}
    build, command = default_commands(
        marked.language, codes, len(marked.listed), lambda path: os.path.join(".", os.path.relpath(path, marked.folder))
    )
    # It may be run from another folder.
    return build, tuple(
        os.path.normpath(marked.folder / word) if word.startswith(f".{os.sep}") else word for word in command
    )


def recipe_of(
    project: Project, marked: MarkedBot, section: BotSection, commands: tuple[Words, Words], runs_in: Path
) -> Recipe:
    sources = tuple(path for path in marked.files if project.path(path).is_file())
    dependants = {path: marked.dependants(path) for path in marked.sources} if section.build else {}
    return Recipe(project, marked.folder, *commands, runs_in, sources, bool(section.build), dependants)


def _precompiled(marked: MarkedBot) -> Precompiled | None:
    if marked.language != ROWS["cpp"] or len(marked.listed) > 1:
        return None
    first = marked.listed[0]
    code, source = marked.codes[first], marked.sources.get(first)
    changing = [mark.literal.start for mark in (*source.marks, *source.clocks)] if source else []
    opening = opening_of(code[: min(changing, default=len(code))].rpartition(b"\n")[0])
    return Precompiled(opening) if opening else None


class SourceBot:
    def __init__(self, marked: MarkedBot, recipe: Recipe, has_own_commands: bool) -> None:
        self.marked = marked
        self.recipe = recipe
        self.has_own_commands = has_own_commands
        self.workshop = Workshop(recipe, marked.with_values, is_warm=False)
        self.warm_recipe = replace(recipe, precompiled=None if has_own_commands else _precompiled(marked))
        self._warm = Workshop(self.warm_recipe, marked.with_values, is_warm=True)
        self._shortcut: Workshop | None = None
        self.free_knobs: frozenset[str] = frozenset()  # that the short cut reads at start-up
        self.missing_returns: list[str] = []  # the compiler's warnings of them
        self._has_built_knobs = True  # among those that are searched

    @staticmethod
    def of(marked: MarkedBot, section: BotSection, runs_in: Path, inputs: str | None = None) -> "SourceBot":
        """As it is on disk now. `inputs` is a solver's pattern for them."""
        commands = commands_of(marked, section)
        project = copy_of(marked, section, commands, runs_in, inputs)
        return SourceBot(marked, recipe_of(project, marked, section, commands, runs_in), section.command is not None)

    def explained(self, message: str) -> str:
        """What was said of a failure, with the user's own paths and with what is known of its cause."""
        if self.missing_returns and "was killed by signal" in message:
            advice = "That is often harmless without optimisation, as on CodinGame, but crashes with -O2. Add a return."
            message = "\n".join([message, *self.missing_returns[:3], advice])
        return self.recipe.project.explained(message)

    def _sets(self, players: Sequence[Player]) -> list[Values]:
        return [self.marked.values_at(player.values, player.speed) for player in players]

    @contextmanager
    def launches(self, players: Sequence[Player]) -> Iterator[list[Launch]]:
        """Raises BuildError."""
        builds: dict[int, Build] = {}
        with ExitStack() as cleanup:
            for workshop, sets in self._to_build(players).items():
                builds |= zip(sets, cleanup.enter_context(workshop.built(list(sets.values()))), strict=True)
            problems = {place: build.problem for place, build in builds.items() if build.problem}
            if problems:
                raise BuildError(problems)
            yield [builds[place].launch for place in range(len(players))]

    def rows_to_build_at(self, players: Sequence[Player]) -> set[int]:
        """Those games, after the first, in which a seat needs another build than in the game before."""
        rows: set[int] = set()
        for player in players:
            if probes := player.probes:
                built = self.marked.knobs.keys() - (self.free_knobs if player.searching else ())
                table = probes.table[:, [knob.name in built for knob in probes.knobs]]
                rows.update((np.flatnonzero((table[1:] != table[:-1]).any(axis=1)) + 1).tolist())
        return rows

    def _to_build(self, players: Sequence[Player]) -> dict[Workshop, dict[int, Values]]:
        """What is built in, by each player's place."""
        found: dict[Workshop, dict[int, Values]] = {}
        for place, (player, values) in enumerate(zip(players, self._sets(players), strict=True)):
            if player.searching:
                found.setdefault(self._shortcut or self._warm, {})[place] = _without(values, self.free_knobs)
            else:
                found.setdefault(self.workshop, {})[place] = values
        return found

    def foresee(self, players: Sequence[Player]) -> None:
        if self.recipe.build:
            for workshop, sets in self._to_build(players).items():
                workshop.foresee(list(sets.values()))

    def build_together(self, players: Sequence[Player]) -> None:
        """Anew, since a library that is named by its absolute path may have changed since an earlier build."""
        self.workshop.forget()
        with self.workshop.built(self._sets(players)):
            pass

    def build_seconds(self) -> float:
        if not self.recipe.build or not self._has_built_knobs:
            return 0.0
        return (self._shortcut or self._warm).seconds or self.workshop.seconds

    @property
    def has_shortcut(self) -> bool:
        return self.marked.language in SHORTCUTS and bool(self.recipe.build)

    def take_shortcut(self, searched: Sequence[str], player: Player) -> bool:
        """Whether it can read any of these. Those that it cannot, such as an array's size, are found by halving."""
        names = [name for name in searched if name in self.marked.knobs]
        (values,) = self._sets([player])
        groups = [names] if names else []
        for _ in range(MOST_SHORTCUTS_TRIED):
            if groups and not self._try_shortcut(self.free_knobs.union(group := groups.pop()), values):
                groups += [group[: len(group) // 2], group[len(group) // 2 :]] if len(group) > 1 else []
        self._has_built_knobs = not self.free_knobs.issuperset(names)
        return bool(self._shortcut)

    def _try_shortcut(self, free: frozenset[str], values: Values) -> bool:
        project = self.recipe.project
        sources = {
            path: self.marked.sources.get(path) or SourceFile(project.path(path)) for path in self.marked.reached
        }
        assert self.marked.language
        reading_at_start_up = SHORTCUTS[self.marked.language]
        if reading_at_start_up(sources, free, {}) is None:
            return False
        is_usual_cpp = self.marked.language == ROWS["cpp"] and not self.has_own_commands
        recipe = replace(self.warm_recipe, links_statically=is_usual_cpp)
        shortcut = Workshop(recipe, lambda built_in: reading_at_start_up(sources, free, built_in) or {}, True)
        with shortcut.built([_without(values, free)]) as (build,):
            builds = not build.problem
        if builds:
            self.drop_shortcut()
            self._shortcut, self.free_knobs = shortcut, free
        else:
            shortcut.close()
        return builds

    def drop_shortcut(self) -> None:
        shortcut, self._shortcut = self._shortcut, None
        self.free_knobs, self._has_built_knobs = frozenset(), True
        if shortcut:
            shortcut.close()

    def close(self) -> None:
        self.drop_shortcut()
        self._warm.close()
        self.workshop.close()
        self.recipe.project.close()
        if self.warm_recipe.precompiled:
            self.warm_recipe.precompiled.close()
