"""From a command's options to a study's settings."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from params.errors import InputError, shown, suggestion
from params.files import blaming
from params.schema import Knob, Schema, Values
from sim.build.snapshot import command_hash
from sim.contract import Opponent, Player, Target
from tuning.search.registry import METHODS
from tuning.study.sets import SetResolver, as_played
from tuning.study.settings import Choices, Rival, Settings

MAX_NAME = 100


def checked_name(name: str) -> str:
    if (
        not name.strip()
        or len(name) > MAX_NAME
        or "@" in name
        or name.startswith("-")
        or not name.isprintable()
        or name in ("default", "tuned")
    ):
        raise InputError(
            f"A study cannot be called {shown(name)}. Give --name up to {MAX_NAME} printable characters with no '@' "
            "and no '-' first, "
            "other than 'default' and 'tuned'."
        )
    return name


def _narrowed(schema: Schema, text: str, start: Values) -> Knob:
    name, equals, bounds = text.partition("=")
    low, colon, high = bounds.partition(":")
    if not equals or not colon:
        raise InputError(f"{shown(text)} is not a range. Write it as name=MIN:MAX.")
    knob = schema[name.strip()]
    if not knob.numeric:
        raise InputError(f"{knob.name} is not a number, so it has no range. Hold it with --set, or leave it out.")
    bottom, top = float(knob.parsed(low)), float(knob.parsed(high))
    if bottom < top and not bottom <= float(start[knob.name]) <= top:
        raise InputError(f"{knob.name} starts at {start[knob.name]}, outside {bounds}. Widen the range, or use --from.")
    return replace(knob, low=bottom, high=top, default=start[knob.name], held=False)


def _searched(
    knobs: dict[str, Knob], only: list[str], held: Values, start: Values, fixed: Mapping[str, str]
) -> list[str]:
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
        if name in names and (not knob.when or knob.when in names or start[knob.when])
    ]
    if not live:
        raise InputError(
            "No knob is left to search: each is held, or waits on a switch that is off. Loosen --only or --set."
        )
    return live


def _rival(opponent: Opponent, start: Values) -> Rival:
    player = opponent.player or Player(start)
    return Rival(
        name=opponent.name, values=player.values, command=list(player.command), folder=player.folder, bot=player.bot,
        weight=opponent.weight, held_out=opponent.held_out,
    )  # fmt: skip


def _fingerprint(target: Target, start: Values, rivals: list[Rival]) -> dict[str, str]:
    programs = [rival for rival in rivals if rival.command]
    return target.fingerprint(start) | {
        f"opponent {rival.name}": command_hash(rival.command, Path(rival.folder or ".")) for rival in programs
    }


def settings_for(
    name: str,
    target: Target,
    given: Mapping[str, object],
    sets: SetResolver,
    old: Settings | None,
    warn: Callable[[str], None],
) -> Settings:
    """The settings that these options ask for, as yet with no attempt. `given` holds the `Choices` that were typed."""
    choices = Choices.model_validate({**(old.choices.model_dump() if old else {}), **given})
    if choices.sampler not in METHODS:
        raise InputError(f"There is no sampler {shown(choices.sampler)}. {suggestion(choices.sampler, METHODS)}")
    schema = target.schema
    with blaming("--set"):
        held = schema.assignments(choices.held)
    # Another study moves on, and may be deleted, so what was taken from one is not looked up again.
    if (
        old
        and choices.origin
        and choices.origin == old.choices.origin
        and not ("origin" in given and sets.is_file(choices.origin))
    ):
        origin = {name: value for name, value in old.start.items() if name in schema.by_name}
    else:
        origin = sets.values(choices.origin or "default")
    start = schema.completed(origin | held)
    fixed = {
        name: effort for effort in target.efforts for name in target.effort_values(effort) if name in schema.by_name
    }
    if fixed:
        for effort in target.efforts:
            as_played(target, start, effort, held, lambda _: None)
        if not old:
            warn(f"Note: {', '.join(fixed)} is set by an effort, so it is not searched.")
    with blaming("--range"):
        knobs = schema.by_name | {
            knob.name: knob for knob in (_narrowed(schema, text, start) for text in choices.ranges)
        }
    narrowed = [text.partition("=")[0].strip() for text in dict.fromkeys(choices.ranges)]
    for twice in (name for name in narrowed if narrowed.count(name) > 1):
        raise InputError(f"--range: {twice} is given two ranges. Keep one.")
    for clash in fixed.keys() & narrowed:
        raise InputError(f"--range: the effort '{fixed[clash]}' sets {clash}. Take it out of that effort's set.")
    if choices.against and target.seats == 1:
        raise InputError(f"{target.name} has one player, so it cannot play --against anyone. Leave that out.")
    if old and choices.against and choices.against == old.choices.against:
        rivals = old.rivals
    else:
        pool = [
            *map(sets.opponent, choices.against),
            *(each for each in target.opponents if each.held_out or not choices.against),
        ]
        rivals = [_rival(opponent, start) for opponent in pool]
    searched = _searched(knobs, choices.only, held, start, fixed)
    return Settings(
        name=name if old else checked_name(name),
        target=target.reference,
        target_options=list(target.options),
        fingerprint=_fingerprint(target, start, rivals),
        top_effort=target.efforts[-1],
        sources=list(target.sources),
        files=target.files(),
        relative=target.relative,
        seats=target.seats,
        minimise=target.minimise,
        choices=choices,
        knobs=[knob.described() for knob in knobs.values()],
        ordered=list(schema.ordered),
        start=start,
        searched=searched,
        set_by_effort=list(fixed),
        rivals=rivals,
        rivals_are_chosen=bool(choices.against) or any(rival.command and not rival.held_out for rival in rivals),
        attempts=old.attempts if old else [],
    )
