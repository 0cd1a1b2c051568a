"""From a command's options to a study's settings, and whether they fit a study that already exists."""

import shlex
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from params.errors import InputError, shown, suggestion
from params.files import blaming
from params.schema import Knob, Schema, Values
from sim.contract import Opponent, Target
from sim.outside.fingerprint import fingerprint
from tuning.play.matches import rotations
from tuning.study.sets import SetResolver
from tuning.study.settings import SAMPLERS, Attempt, Choices, Rival, Rung, Settings

MIN_STAGE_SAMPLES = 100
MIN_STAGE_SECONDS = 1.0
MIN_SAMPLES = 10
MAX_NAME = 100


@dataclass(frozen=True)
class Budget:
    games: int | None = None
    seconds: float | None = None
    verdict_games: int | None = None
    verdict_effort: str | None = None

    def as_much_as(self, attempt: Attempt) -> "Budget":
        """As much time as that attempt had, or as many games as its last stage."""
        return replace(
            self, games=attempt.rungs[-1].games, seconds=sum(rung.seconds or 0 for rung in attempt.rungs) or None
        )

    def arguments(self) -> list[str]:
        seconds = self.seconds and f"{self.seconds:g}s"
        options = {"--games": self.games, "--time": seconds, "--confirm-games": self.verdict_games}
        options["--confirm-effort"] = self.verdict_effort
        return [word for flag, value in options.items() if value for word in (flag, str(value))]


def checked_name(name: str) -> str:
    if (
        not name.strip()
        or len(name) > MAX_NAME
        or "@" in name
        or not name.isprintable()
        or name in ("default", "tuned")
    ):
        raise InputError(
            f"A study cannot be called {shown(name)}. Give --name up to {MAX_NAME} printable characters with no '@', "
            "other than 'default' and 'tuned'."
        )
    return name


def planned_attempt(target: Target, effort: str | None, budget: Budget, previous: Attempt | None = None) -> Attempt:
    """An extension goes on at the last effort, and is judged as the attempt before it was."""
    if budget.games and budget.seconds:
        raise InputError("--games and --time both set the search's budget. Give one of them.")
    if budget.games and budget.games < (fewest := MIN_SAMPLES * rotations(target)):
        raise InputError(f"--games {budget.games} is too few for one round of search. Give at least {fewest}.")
    effort = previous.rungs[-1].effort if previous else effort
    ladder = [(target.checked_effort(effort), 1.0)] if effort else list(target.plan.ladder)
    verdict_effort = budget.verdict_effort or (previous and previous.verdict_effort)
    verdict_effort = verdict_effort or max(target.plan.verdict_effort, ladder[-1][0], key=target.efforts.index)
    return Attempt(
        rungs=_rungs(ladder, budget.games, budget.seconds or target.plan.seconds, rotations(target)),
        verdict_effort=target.checked_effort(verdict_effort),
        verdict_games=budget.verdict_games or (previous.verdict_games if previous else target.plan.verdict_games),
        arguments=budget.arguments(),
    )


def _rungs(ladder: list[tuple[str, float]], games: int | None, seconds: float, unit: int) -> list[Rung]:
    """A budget too small for the whole ladder drops its cheapest rungs."""
    if games:
        while len(ladder) > 1 and games // unit < MIN_STAGE_SAMPLES * (2 ** len(ladder) - 1):
            ladder = ladder[1:]
        # Each rung has half the games of the one before it.
        counts = [games // unit * 2**step // (2 ** len(ladder) - 1) * unit for step in range(len(ladder))][::-1]
        counts[0] += games - sum(counts)
        return [Rung(effort=effort, games=count) for (effort, _), count in zip(ladder, counts, strict=True)]
    while len(ladder) > 1 and seconds * ladder[0][1] < MIN_STAGE_SECONDS:
        ladder = ladder[1:]
    return [Rung(effort=effort, seconds=seconds * share / sum(dict(ladder).values())) for effort, share in ladder]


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


def _searched(knobs: dict[str, Knob], only: list[str], held: Values, start: Values) -> list[str]:
    names = {name for name, knob in knobs.items() if not knob.held and not only}
    for pattern in (part.strip() for text in only for part in text.split(",")):
        matching = [name for name in knobs if fnmatchcase(name, pattern)]
        if not matching:
            raise InputError(f"--only {shown(pattern)} matches no knob. {suggestion(pattern, knobs)}")
        names.update([name for name in matching if not knobs[name].held] or matching)
    names -= held.keys()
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
    player = opponent.player
    common: dict[str, Any] = {"name": opponent.name, "weight": opponent.weight, "held_out": opponent.held_out}
    if player is None or not player.command:
        return Rival(values=player.values if player else start, bot=player.bot if player else "", **common)
    return _fingerprinted(Rival(command=list(player.command), folder=player.folder, **common))


def _fingerprinted(rival: Rival) -> Rival:
    mark = fingerprint(rival.command, Path(rival.folder or ".")) if rival.command else ""
    return rival.model_copy(update={"fingerprint": mark})


def drawn_up(name: str, target: Target, given: dict[str, Any], sets: SetResolver, old: Settings | None) -> Settings:
    """The settings that these options ask for, as yet with no attempt. `given` holds the `Choices` that were typed."""
    choices = Choices(**(old.choices.model_dump() if old else {}) | given)
    if choices.sampler not in SAMPLERS:
        raise InputError(f"There is no sampler {shown(choices.sampler)}. {suggestion(choices.sampler, SAMPLERS)}")
    schema = target.schema
    with blaming("--set"):
        held = dict(map(schema.assignment, choices.held))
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
    with blaming("--range"):
        knobs = schema.by_name | {
            knob.name: knob for knob in (_narrowed(schema, text, start) for text in choices.ranges)
        }
    if choices.against and target.seats == 1:
        raise InputError(f"{target.name} has one player, so it cannot play --against anyone. Leave that out.")
    if old and choices.against and choices.against == old.choices.against:
        rivals = list(map(_fingerprinted, old.rivals))
    else:
        pool = [
            *map(sets.opponent, choices.against),
            *(each for each in target.opponents if each.held_out or not choices.against),
        ]
        rivals = [_rival(opponent, start) for opponent in pool]
    return Settings(
        name=checked_name(name),
        target=target.reference,
        version=target.version,
        seats=target.seats,
        minimise=target.minimise,
        choices=choices,
        knobs=[knob.described() for knob in knobs.values()],
        ordered=list(schema.ordered),
        start=start,
        searched=_searched(knobs, choices.only, held, start),
        rivals=rivals,
        rivals_are_chosen=bool(choices.against) or any(rival.command and not rival.held_out for rival in rivals),
        attempts=old.attempts if old else [],
    )


def differences(old: Settings, new: Settings) -> list[str]:
    def changed(before: dict[str, Any], after: dict[str, Any]) -> str:
        return ", ".join(sorted(key for key in before.keys() | after.keys() if before.get(key) != after.get(key)))

    def knobs(settings: Settings) -> dict[str, Any]:
        return {str(knob["name"]): knob | {"help": ""} for knob in settings.knobs}

    def rivals(settings: Settings) -> dict[str, Any]:
        pool = {rival.name: rival.model_dump(exclude={"folder"}) for rival in settings.rivals}
        return {name: rival | {"values": {}} if name == "start" else rival for name, rival in pool.items()}

    found = {
        "the version of the game, or the files of the bot or referee": old.version != new.version
        and f"{old.version} -> {new.version}",
        "the schema": changed(knobs(old), knobs(new)),
        "the starting values": changed(old.start, new.start),
        "the knobs searched": ", ".join(sorted(set(old.searched) ^ set(new.searched))),
        "the constraints": old.ordered != new.ordered and "changed",
        "the opponents": changed(rivals(old), rivals(new)),
    }
    for option in ("seed", "sampler", "effort"):
        before, after = getattr(old.choices, option), getattr(new.choices, option)
        found[f"--{option}"] = before != after and f"{'not given' if before is None else before} -> {after}"
    if old.target != new.target and not (Path(old.target).is_absolute() and Path(new.target).is_absolute()):
        found = {"the target": f"{old.target} -> {new.target}"}
    return [f"{what}: {how}" for what, how in found.items() if how]


def refuse_if_different(old: Settings, new: Settings, taken: list[str]) -> None:
    if found := differences(old, new):
        fresh = next(name for number in range(2, len(taken) + 3) if (name := f"{old.name}-{number}") not in taken)
        command = shlex.join(["tune", "start", new.target, "--name", fresh, "--from", old.name])
        raise InputError(
            f"The study '{old.name}' was started with other settings, and results are never mixed. What differs:\n"
            + "".join(f"  - {line}\n" for line in found)
            + f"To start a new study from its result: {command}"
        )
