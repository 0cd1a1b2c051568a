"""From a call's arguments to a target, a store, an arena, and a file that may safely be written."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypedDict, TypeVar, cast

import numpy as np
from pydantic import TypeAdapter, ValidationError

from params.errors import InputError, blaming, shown, suggestion
from params.files import is_empty_or
from params.schema import Schema, Value, Values
from sim.build.running import build_watcher
from sim.config import MAX_SPEED
from sim.contract import Description, Player, Target
from sim.custom.loading import MatchOptions
from sim.process.program import owning_programs
from sim.registry import describe, describe_python
from tuning.display.progress import BuildProgress, Progress
from tuning.display.spreadsheet import is_input_table
from tuning.playing import interrupts
from tuning.playing.arena import Arena
from tuning.playing.cluster import Cluster
from tuning.playing.faults import Culprit, FaultLog
from tuning.playing.workers import Threads, Workers, default_jobs
from tuning.records.settings import NamedSet, Settings
from tuning.store.database import Store
from tuning.study.watcher import Phase

PathLike = str | os.PathLike[str]
TargetLike = PathLike | Callable[..., object]
KnobsLike = Mapping[str, Mapping[str, object] | Value]
SetLike = PathLike | Mapping[str, Value]
Assignments = Mapping[str, Value] | Sequence[str]
Ranges = Mapping[str, tuple[float, float]] | Sequence[str]

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

LIMITS = {
    "games": (1, 100_000_000),
    "confirm_games": (1, 10_000_000),
    "seed": (0, 2**63 - 1),
    "jobs": (1, 1024),
    "points": (2, 200),
    "players": (1, 8),
    "speed": (1, MAX_SPEED),
    "confirm_speed": (1, MAX_SPEED),
    "port": (1, 65535),
}
PAGE = re.compile(r'(?is)\s*<(!doctype )?html.*(· evaltune</title>|"text":"Strength along )')


def new_workers(
    target: Target, players: Sequence[Player], jobs: int | None, scheduler: str | None, warn: Callable[[str], None]
) -> Workers:
    watches_clock = not target.deterministic or not all(player.is_a_set for player in players)
    needs_spare_core = watches_clock and not target.bears_load
    if scheduler:
        return Cluster(target, scheduler, int(needs_spare_core), warn)
    return Threads(target, jobs or max(1, default_jobs(needs_spare_core) // target.cores_per_game))


class MatchKeys(TypedDict, total=False):
    """For a function, the keys of a tune.toml's `[match]`, and its constraints. For a source file, the first three."""

    game: str | None
    referee: str | None
    players: int | None
    batched: bool
    minimize: bool
    relative: bool
    symmetric: bool
    starts: int
    failure: float | Sequence[float] | bool
    timeout: str | float
    deterministic: bool
    constraints: Sequence[str]


def _checked_number(name: str, given: object, low: int, high: int) -> float:
    may_have_fraction = name.endswith("speed")
    with suppress(ValidationError):
        number = TypeAdapter(float if may_have_fraction else int).validate_python(given)
        if low <= number <= high:
            return number
    kind = "number" if may_have_fraction else "whole number"
    raise InputError(f"{name} cannot be {shown(given)}. Use a {kind} from {low} to {high:,}.")


def checking_numbers(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    @wraps(function)
    def checked(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Returned:
        for name, (low, high) in LIMITS.items():
            if keywords.get(name) is not None:
                keywords[name] = _checked_number(name, keywords[name], low, high)
        return function(*arguments, **keywords)

    return checked


def _plain(thing: object) -> object:
    """As TOML would have given it."""
    if isinstance(thing, Mapping):
        return {key: _plain(value) for key, value in thing.items()}
    if isinstance(thing, np.generic | np.ndarray):
        return thing.tolist()
    return list(map(_plain, thing)) if isinstance(thing, list | tuple | range) else thing


def named_set(given: SetLike) -> NamedSet:
    if isinstance(given, Mapping):
        return cast(Values, _plain(given))
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"{shown(given)} is not a parameter set. Give a dict, a file, or a study's name.")
    return os.fspath(given)


def listed(given: object) -> list[Any]:
    """For an option that takes one value or several."""
    if given is None:
        return []
    return list(given) if isinstance(given, Sequence) and not isinstance(given, str) else [given]


def assigned(schema: Schema, given: Assignments | None) -> Values:
    """The values of `set`."""
    with blaming("--set"):
        if isinstance(given, Mapping):
            return {name: schema[name].checked(_plain(value)) for name, value in given.items()}
        return schema.assignments(listed(given))


def ranges(schema: Schema, given: Ranges | None) -> dict[str, tuple[float, float]]:
    """The bounds of `range`."""
    found: dict[str, tuple[float, float]] = {}
    with blaming("--range"):
        for name, ends in given.items() if isinstance(given, Mapping) else map(_range_text, listed(given)):
            knob = schema[name]
            if not knob.numeric:
                raise InputError(f"{name} is not a number, so it has no range. Hold it with --set, or leave it out.")
            low, high = (knob.parsed(end) if isinstance(end, str) else knob.checked(_plain(end)) for end in ends)
            bounds = cast(tuple[float, float], (low, high))
            if found.setdefault(name, bounds) != bounds:
                raise InputError(f"{name} is given two ranges. Keep one.")
    return found


def _range_text(text: str) -> tuple[str, tuple[str, str]]:
    name, equals, bounds = text.partition("=")
    low, colon, high = bounds.partition(":")
    if not equals or not colon:
        raise InputError(f"{shown(text)} is not a range. Write it as name=MIN:MAX.")
    return name.strip(), (low, high)


@contextmanager
def opened_store(location: PathLike | None) -> Iterator[Store]:
    with closing(Store(location)) as store:
        yield store


def described(target: TargetLike, knobs: KnobsLike | None, keys: MatchKeys, needs_knobs: bool = True) -> Description:
    if unknown := keys.keys() - MatchKeys.__annotations__:
        name = min(unknown)
        raise InputError(
            f"There is no keyword {shown(name)}. {suggestion(name, [*LIMITS, 'time', *MatchKeys.__annotations__])}"
        )
    match: dict[str, object] = {key: _plain(value) for key, value in keys.items() if value is not None}
    if not callable(target):
        if not isinstance(target, str | os.PathLike):
            raise InputError(f"{shown(target)} is not a target. Give a function, a built-in's name, or a file.")
        if extra := [*(["knobs"] if knobs else []), *(match.keys() - vars(MatchOptions()).keys())]:
            raise InputError(f"{extra[0]} is for a game that is a function, and {target} has its own. Leave it out.")
        options = MatchOptions(keys.get("game"), keys.get("referee"), keys.get("players"))
        description = describe(os.fspath(target), options)
        if needs_knobs:
            description.require_knobs()
        return description
    name = getattr(target, "__name__", type(target).__name__).strip("<>")
    if not isinstance(knobs, Mapping) or not knobs:
        raise InputError(f'{name} needs its knobs, such as {{"aim": {{"default": 20, "min": 0, "max": 100}}}}.')
    document = {
        "name": name,
        "params": {
            key: _plain(knob if isinstance(knob, Mapping) else {"default": knob}) for key, knob in knobs.items()
        },
        "constraints": match.pop("constraints", []),
        "bot": {"deterministic": match.pop("deterministic", None)},
        "match": match | {"python": name},
    }
    return describe_python(target, document)


def match_keys(settings: Settings) -> MatchKeys:
    """Those that a study's source file was given."""
    options = MatchOptions.of(settings.target_options)
    return MatchKeys(game=options.game, referee=options.referee, players=options.players)


@contextmanager
def opened_target(
    target: TargetLike, knobs: KnobsLike | None, keys: MatchKeys, quiet: bool = False, needs_knobs: bool = True
) -> Iterator[Target]:
    token = build_watcher.set(BuildProgress(quiet))
    try:
        with owning_programs(), closing(described(target, knobs, keys, needs_knobs).open()) as loaded:
            yield loaded
    finally:
        build_watcher.reset(token)


@contextmanager
def opened_arena(
    target: Target,
    named: Sequence[tuple[Culprit, Player]],
    games: int,
    jobs: int | None,
    scheduler: str | None,
    progress: Progress,
) -> Iterator[Arena]:
    players = [player for _, player in named]
    for player in players:
        target.rivals.pin(player)
    with (
        interrupts.deferred(),
        closing(progress),
        closing(new_workers(target, players, jobs, scheduler, progress.warn)) as workers,
    ):
        baseline = Player(target.schema.defaults())
        arena: Arena = Arena(
            target, workers, FaultLog(target, named), baseline, lambda games: progress.tick(games, arena)
        )
        progress.begins(Phase(target.preparation))
        arena.prepare()
        progress.begins(Phase("Playing", games))
        yield arena
    for fault in arena.faults.counts.values():
        progress.warn(fault.described())


def is_page(text: str) -> bool:
    return bool(PAGE.match(text))


def _is_same(path: Path, other: str) -> bool:
    return os.path.realpath(path) == os.path.realpath(other) or (
        path.exists() and os.path.exists(other) and path.samefile(other)
    )


def check_output(
    path: Path,
    is_of_its_kind: Callable[[str], bool],
    store: Store,
    target_files: Iterable[str],
    advice: str = "",
    flag: str = "-o",
) -> None:
    """An output replaces only an earlier one of its kind, and never a store or a target's file."""
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: give a file name in a folder that exists.")
    if store.path and any(_is_same(path, f"{store.path}{ending}") for ending in ("", "-wal", "-shm", "-journal")):
        raise InputError(f"{path} is the store itself. Give {flag} another file.")
    if any(_is_same(path, file) for file in target_files):
        raise InputError(
            f"{path} is part of the target, and {flag} would replace all of it. Give {flag} another file.{advice}"
        )
    if not is_empty_or(path, is_of_its_kind):
        raise InputError(
            f"{path} is not an earlier output of this command, and {flag} would replace all of it. "
            f"Give {flag} another file, or remove that one first.{advice}"
        )


def check_table(path: Path, seats: int, store: Store, target_files: Iterable[str]) -> None:
    if seats != 1:
        raise InputError("--csv lists the scores of a game for one player, such as a solver. Leave it out.")
    check_output(path, is_input_table, store, target_files, flag="--csv")
