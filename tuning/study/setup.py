"""From a command's options to a study's settings."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import date
from fnmatch import fnmatchcase

from params.errors import InputError, blaming, shown, suggestion
from params.schema import Schema, Values
from sim.contract import Opponent, Player, Target
from tuning.records.settings import Choices, PoolOpponent, Settings
from tuning.search.other_methods import METHODS
from tuning.study.sets import SetResolver, as_played

MAX_NAME = 100


def checked_name(name: str) -> str:
    is_plain = name.strip() and name.isprintable() and "@" not in name and not name.startswith("-")
    if not is_plain or len(name) > MAX_NAME or name in ("default", "tuned"):
        raise InputError(
            f"A study cannot be called {shown(name)}. Give --name up to {MAX_NAME} printable characters with no '@' "
            "and no '-' first, other than 'default' and 'tuned'."
        )
    return name


def _into_ranges(schema: Schema, choices: Choices, start: Values) -> Values:
    """The values that must change for the start to lie in each --range."""
    moved: Values = {}
    for name, (low, high) in choices.ranges.items():
        if low < high and not low <= float(start[name]) <= high:
            if name in choices.held:
                raise InputError(
                    f"{name} is also given --set, to a value outside {low:g}:{high:g}. Give one of the two."
                )
            moved[name] = schema[name].checked(low if float(start[name]) < low else high)
    schema.check_constraints(start | moved)
    return moved


def _searched(schema: Schema, only: list[str], held: Values, start: Values, fixed: Mapping[str, str]) -> list[str]:
    knobs = schema.by_name
    names = {name for name, knob in knobs.items() if not knob.held and not only}
    for pattern in (part.strip() for text in only for part in text.split(",")):
        matching = [name for name in knobs if name == pattern or (pattern not in knobs and fnmatchcase(name, pattern))]
        if not matching:
            raise InputError(f"--only {shown(pattern)} matches no knob. {suggestion(pattern, knobs)}")
        if set(matching) <= fixed.keys():
            raise InputError(
                f"--only {pattern}: the effort '{fixed[matching[0]]}' sets {matching[0]}, so no game would see another "
                "value. Take it out of that effort's set."
            )
        names.update([name for name in matching if not knobs[name].held] or matching)
    names -= {*held, *fixed}
    live = [
        name
        for name, knob in knobs.items()
        if name in names and (schema.matters(knob, start) or schema.condition(knob).keys() <= names)
    ]
    if not live:
        raise InputError(
            "No knob is left to search: each is held, or waits on a switch that is off. Loosen --only or --set."
        )
    return live


def pool_opponent(opponent: Opponent, start: Values) -> PoolOpponent:
    player = opponent.player or Player(start)
    return PoolOpponent(
        name=opponent.name,
        values=player.values,
        command=list(player.command),
        folder=player.folder,
        version=player.version,
        bot=player.bot,
        weight=opponent.weight,
        held_out=opponent.held_out,
    )


def _fingerprint(target: Target, start: Values, opponents: list[PoolOpponent]) -> dict[str, str]:
    parts = target.identity.fingerprint(start)
    for opponent in opponents:
        if not opponent.player.is_a_set:
            own, installed = target.rivals.hashes(opponent.player)
            parts |= {f"opponent {opponent.name}": own, f"installed {opponent.name}": installed}
    return parts


def _origin(choices: Choices, is_given: bool, sets: SetResolver, old: Settings | None, schema: Schema) -> Values:
    """Another study moves on, and may be deleted, so what was taken from one is not looked up again."""
    is_as_before = old and choices.origin and choices.origin == old.choices.origin
    if old and is_as_before and not (is_given and sets.is_file(choices.origin)):
        return {name: value for name, value in old.start.items() if name in schema.by_name}
    return sets.values(choices.origin or "default")


def _moved(opponent: PoolOpponent, old_target: str, new_target: str) -> PoolOpponent:
    """A file or folder that is gone may have been moved with the target. Its fingerprint tells if it is the same."""

    def now(path: str) -> str:
        if os.path.exists(path) or not all(map(os.path.isabs, (path, old_target, new_target))):
            return path
        return os.path.normpath(os.path.join(new_target, os.path.relpath(path, old_target)))

    places = {"folder": opponent.folder and now(opponent.folder), "version": now(opponent.version)}
    return opponent.model_copy(update=places)


def _pool(
    choices: Choices, target: Target, sets: SetResolver, old: Settings | None, start: Values
) -> list[PoolOpponent]:
    if choices.against and target.seats == 1:
        raise InputError(f"{target.name} has one player, so it cannot play --against anyone. Leave that out.")
    if old and choices.against and choices.against == old.choices.against:
        return [_moved(opponent, old.target, target.reference) for opponent in old.opponents]
    kept = [each for each in target.opponents if each.held_out or not choices.against]
    return [pool_opponent(opponent, start) for opponent in [*map(sets.opponent, choices.against), *kept]]


def settings_for(
    name: str, target: Target, given: Choices, sets: SetResolver, old: Settings | None, warn: Callable[[str], None]
) -> Settings:
    """The settings that these options ask for, as yet with no attempt. Those that are not given stay as in `old`."""
    choices = (old.choices if old else Choices()).model_copy(
        update={key: getattr(given, key) for key in given.model_fields_set}
    )
    if choices.sampler not in METHODS:
        raise InputError(f"There is no sampler {shown(choices.sampler)}. {suggestion(choices.sampler, METHODS)}")
    schema = target.schema
    start = schema.completed(_origin(choices, "origin" in given.model_fields_set, sets, old, schema) | choices.held)
    fixed = {
        name: effort
        for effort in target.efforts.names
        for name in target.efforts.values_of(effort)
        if name in schema.by_name
    }
    for effort in target.efforts.names:
        as_played(target, start, effort, choices.held, lambda _: None)
    if fixed and not old:
        warn(f"Note: {', '.join(fixed)} is set by an effort, so it is not searched.")
    for clash in fixed.keys() & choices.ranges:
        raise InputError(f"--range: the effort '{fixed[clash]}' sets {clash}. Take it out of that effort's set.")
    with blaming("--range"):
        moved = _into_ranges(schema, choices, start)
        if not old:
            for knob_name, value in moved.items():
                warn(f"Note: {knob_name} = {start[knob_name]} is outside its --range, so it starts at {value}.")
        start |= moved
        knobs = {knob.name: knob.reaching(start[knob.name]) for knob in schema}
        for knob_name, (low, high) in choices.ranges.items():
            knobs[knob_name] = replace(schema[knob_name], low=low, high=high, default=start[knob_name], held=False)
    opponents = _pool(choices, target, sets, old, start)
    searched = _searched(Schema(tuple(knobs.values())), choices.only, choices.held, start, fixed)
    fingerprint = _fingerprint(target, start, opponents)
    return Settings(
        name=name if old else checked_name(name),
        target=target.reference,
        target_options=list(target.options),
        fingerprint=fingerprint,
        top_effort=target.efforts.top,
        sources=list(target.identity.sources),
        files=target.identity.files(),
        code=target.identity.code_hashes(),
        own_values=schema.defaults(),
        relative=target.relative,
        seats=target.seats,
        minimise=target.minimise,
        choices=choices,
        knobs=[knob.described() for knob in knobs.values()],
        constraints=list(schema.constraints),
        start=start,
        moved_into_range=old.moved_into_range if old else list(moved),
        is_from_another_bot=old.is_from_another_bot if old else sets.is_of_another_bot(choices.origin, fingerprint),
        created=old.created if old else date.today(),
        searched=searched,
        set_by_effort=list(fixed),
        opponents=opponents,
        opponents_are_chosen=bool(choices.against)
        or any(opponent.command and not opponent.held_out for opponent in opponents),
        attempts=old.attempts if old else [],
    )
