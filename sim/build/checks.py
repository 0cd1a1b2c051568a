"""Experiments that show whether what plays is what was marked, and what tells one built bot from another."""

import math
import os
import shlex
import tempfile
from collections.abc import Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import replace
from pathlib import Path

from params.errors import InputError, blaming
from params.schema import Knob, Values
from sim.build.bot import SourceBot
from sim.build.snapshot import OUTPUTS, content_hash
from sim.build.workshop import Build
from sim.build.workspace import Recipe, Workspace, digest
from sim.process import clock
from sim.process.commands import check_executable
from sim.process.custody import scratch_folder
from sim.process.launch import Launch
from sim.process.program import Program, ProgramError

TRIAL_SECONDS = 3
MOST_GROUPS = 8  # of marks that are tried before a study, at a build each
FEWEST_GROUPS_A_CORE = 2  # since each core also builds the start


def _check_built(bot: SourceBot, build: Build) -> Launch:
    if build.problem:
        language = bot.marked.language
        hint = f"\n{language.hint}" if language and language.hint and not bot.has_own_commands else ""
        raise InputError(f"{bot.marked.listed[0].name if bot.marked.listed else 'bot.build'}: {build.problem}{hint}")
    launch = build.workspace.launch()
    with blaming("bot.command, in a copy of the folder after the build"):
        check_executable(launch.command[0], Path(launch.folder or "."))
    return launch


def check_start(bot: SourceBot, values: Values) -> None:
    """The starting values build, and the command runs what was built."""
    with bot.workshop.built([bot.marked.values_at(values)]) as (build,):
        _check_built(bot, build)
        bot.missing_returns = [line for line in build.workspace.printed if "[-Wreturn-type]" in line]
        may_miss_marks = bot.has_own_commands and bot.marked.sources
        if may_miss_marks and not _names_its_own(bot, build.workspace) and not _needs_its_own(bot, build.workspace):
            raise InputError(
                f"bot.command ({shlex.join(bot.recipe.command)}) runs the same without {bot.marked.listed[0].name} and "
                "all that was built from it, so no value would reach the bot. Have bot.build make the program inside "
                "the folder, and bot.command run it by a relative path."
            )


def check_version(bot: SourceBot) -> None:
    """It builds, and the command runs this version, and not some program that is the same for all."""
    recipe = bot.recipe
    with bot.workshop.built([bot.marked.values_at({})]) as (build,):
        launch = _check_built(bot, build)
        for own, copied in zip(recipe.command, launch.command, strict=True):
            is_input = os.path.isfile(recipe.runs_in / own) and Path(own).suffix not in OUTPUTS
            if is_input and not os.path.exists(Path(launch.folder or ".", copied)):
                raise InputError(f"it has no {own}, which bot.command names. Commit that, or have bot.build make it.")
        if build.workspace.named() or tuple(launch.command) != recipe.command:
            return
        with tempfile.TemporaryDirectory(dir=scratch_folder()) as empty:
            if _trial(launch) == _trial(replace(launch, folder=empty)):
                raise InputError(
                    f"bot.command ({shlex.join(recipe.command)}) runs the same without its files, so it would not play "
                    "this version. Have bot.build make the program, and bot.command run it by a relative path."
                )


def _names_its_own(bot: SourceBot, workspace: Workspace) -> bool:
    marked = {workspace.path(path).resolve() for path in bot.marked.sources}
    return bool(workspace.programs()) or (not bot.recipe.build and not marked.isdisjoint(workspace.named()))


def _needs_its_own(bot: SourceBot, workspace: Workspace) -> bool:
    """Whether the command does something else once the marked files and the build's products are spoilt."""
    whole = _trial(workspace.launch())
    bot.workshop.forget()
    for path in (*workspace.products(), *map(workspace.path, bot.marked.sources)):
        path.write_bytes(b"\0)(")
    spoilt = _trial(workspace.launch())
    # A script of the project's may import the marked file only once it has been given a game.
    named = {workspace.path(path).resolve() for path in bot.marked.reached} & set(workspace.named())
    workspace.close()
    return spoilt != whole or (bool(named) and not bot.recipe.build)


def _trial(launch: Launch) -> tuple[str | None, ...]:
    """What it does with no input."""
    try:
        with Program(launch) as program:
            return (*program.read_all(clock.now() + TRIAL_SECONDS), program.stderr.text())
    except ProgramError as error:
        return (str(error),)


def _code_in(workspace: Workspace) -> list[Path]:
    """A program may be a launcher, with the code in libraries beside it."""
    folders = {path.parent for path in workspace.programs()}
    return [path for path in workspace.products() if path.parent in folders or not folders]


class MarkTrial:
    """Builds in one work folder throughout, because a program may hold its folder's path."""

    def __init__(self, bot: SourceBot, recipe: Recipe, knobs: Sequence[Knob], start: Values) -> None:
        self._bot, self._knobs, self._start = bot, knobs, start
        self._workspace = Workspace(recipe)
        self._made: dict[str, str] = {}

    def _program(self, values: Values) -> str:
        key = digest(self._bot.marked.values_at(values))
        if key not in self._made:
            problem = self._workspace.build(self._bot.marked.with_values(values))
            self._made[key] = key if problem else digest(list(map(content_hash, _code_in(self._workspace))))
        return self._made[key]

    def _moved(self, knobs: Iterable[Knob], end: int) -> Values:
        return {knob.name: knob.far_values(self._start[knob.name])[end] for knob in knobs}

    def _arrives(self, group: Sequence[Knob]) -> bool:
        # A knob may matter only while another is away from its start.
        others = self._moved((knob for knob in self._knobs if knob not in group), 1)
        bases = (self._start, self._start | others)
        return any(
            self._program(base) != self._program(base | self._moved(group, end)) for base in bases for end in (1, 0)
        )

    def first_lost(self, groups: Sequence[Sequence[Knob]]) -> Knob | None:
        """The first knob of a group that changes nothing."""
        try:
            return next((group[0] for group in groups if not self._arrives(group)), None)
        finally:
            self._workspace.close()


def check_marks(bot: SourceBot, knobs: Sequence[Knob], start: Values, changed: Collection[str], thorough: bool) -> None:
    """Two sets that give the same program show that a mark did not arrive. Only `changed` knobs count."""
    from joblib import cpu_count

    if not bot.recipe.build:
        return
    by_name = {knob.name: knob for knob in knobs}
    lines: dict[str, list[Knob]] = {}
    for source in bot.marked.sources.values():
        for mark in (mark for mark in source.marks if mark.name in by_name):
            lines.setdefault(f"{source.path}, line {mark.line}", []).append(by_name.pop(mark.name))
    places = list(lines)
    size = 1 if thorough else max(1, math.ceil(len(places) / MOST_GROUPS))
    groups = [[knob for place in places[at : at + size] for knob in lines[place]] for at in range(0, len(places), size)]
    marked = [knob for group in groups for knob in group]
    tried = [group for group in groups if any(knob.name in changed for knob in group)]
    recipe = bot.warm_recipe if len(tried) > 1 else bot.recipe
    cores = max(1, min(cpu_count(), len(tried) // FEWEST_GROUPS_A_CORE, MOST_GROUPS))

    def first_lost(core: int) -> Knob | None:
        return MarkTrial(bot, recipe, marked, start).first_lost(tried[core::cores])

    threads = ThreadPoolExecutor(cores)
    others = [threads.submit(copy_context().run, first_lost, core) for core in range(1, cores)]
    threads.shutdown(wait=False)
    lost = [first_lost(0), *(each.result() for each in others)]
    for place, (knob, *_) in lines.items():
        if knob in lost:
            raise InputError(
                f"{place}: the build makes the same program whatever {knob.name} is. Check that the bot uses it, and "
                "that the build reads this file. Or take the mark off."
            )


def fingerprint(bot: SourceBot, values: Values) -> dict[str, str]:
    """A built program has a hash. Where it has none that repeats, or may load more, its sources count."""
    parts = {"commands": digest(bot.recipe.build, bot.recipe.command) if bot.has_own_commands else "default"}
    if bot.recipe.build:
        with bot.workshop.built([bot.marked.values_at(values)]) as (build,):
            first = list(map(content_hash, build.workspace.programs()))
            again = Workspace(bot.recipe)
            try:
                again.build(bot.marked.with_values(values))
                if first and first == list(map(content_hash, again.programs())):
                    parts["built"] = digest(first)
            finally:
                again.close()
    if bot.has_own_commands or "built" not in parts:
        for path in bot.recipe.sources:
            marked = bot.marked.sources.get(path)
            content = marked.without_values() if marked else bot.recipe.project.path(path).read_bytes()
            parts[f"file {os.path.relpath(path, bot.marked.folder)}"] = digest(content)
    return parts
