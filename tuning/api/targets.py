"""Describing, setting up and trying a target."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import numpy as np

from params.errors import InputError, blaming
from params.files import file_stem, is_empty_or, read_text, read_toml, write_atomically
from params.schema import Knob, KnobJson, Schema, Value, Values
from sim.contract import Fault, Player
from tuning.api.arguments import (
    KnobsLike,
    MatchKeys,
    PathLike,
    SetLike,
    TargetLike,
    check_output,
    checking_numbers,
    described,
    listed,
    named_set,
    opened_arena,
    opened_store,
    opened_target,
)
from tuning.display.progress import Progress, warn
from tuning.judge.checkup import Checkup, Finding, broken_promise
from tuning.judge.matches import refuse_too_few_starts
from tuning.playing.faults import START, Culprit
from tuning.playing.logs import is_game_log, logged_game, reported_scores
from tuning.playing.seeds import SeedStream
from tuning.records.settings import set_name
from tuning.search.other_methods import distributions_of
from tuning.study.sets import SetResolver, check_players, seated
from tuning.study.watcher import Phase

if TYPE_CHECKING:
    from optuna.distributions import BaseDistribution
    from optuna.trial import BaseTrial

LAST_SEED = 2**31 - 2


@dataclass(frozen=True)
class Knobs:
    schema: Schema
    efforts: tuple[str, ...]  # cheapest first

    def __iter__(self) -> Iterator[KnobJson]:
        return (knob.described() for knob in self.schema)

    def defaults(self) -> Values:
        return self.schema.defaults()

    @property
    def distributions(self) -> dict[str, "BaseDistribution"]:
        """Optuna's, for the knobs that are not held."""
        return distributions_of(_ranged(knob) for knob in self.schema if not knob.held)

    def suggest(self, trial: "BaseTrial") -> Values:
        """A whole set that meets the constraints. A knob whose `when` does not hold is not asked for."""
        values = self.defaults()
        asked = set()
        for knob in sorted(self.schema, key=lambda knob: (knob.numeric, knob.when is not None)):
            if not knob.held and self.schema.matters(knob, values):
                values[knob.name] = _suggested(trial, _ranged(knob))
                asked.add(knob.name)
        return self.schema.within_constraints(values, frozenset(asked), self.defaults())


def _ranged(knob: Knob) -> Knob:
    """One with no range reaches as far again as its default."""
    return knob.around(float(knob.default)) if knob.numeric else knob


def _suggested(trial: "BaseTrial", knob: Knob) -> Value:
    if not knob.numeric:
        return knob.checked(trial.suggest_categorical(knob.name, knob.options))
    if knob.kind == "int":
        return trial.suggest_int(knob.name, int(knob.low), int(knob.high), log=knob.log)
    return trial.suggest_float(knob.name, knob.low, knob.high, log=knob.log)


@dataclass(frozen=True)
class Game:
    scores: list[float | None]  # by seat; None for a bot that failed, or a game with no result
    faults: Sequence[Fault]


@checking_numbers
def params(target: TargetLike, knobs: KnobsLike | None = None, **match: Unpack[MatchKeys]) -> Knobs:
    """A target's knobs and efforts. Nothing is built."""
    description = described(target, knobs, match)
    for note in description.notes:
        warn(f"Warning: {note}")
    return Knobs(description.schema, description.efforts.names)


def init(
    from_: PathLike | Sequence[PathLike] | None = None, *, output: PathLike = "tune.toml", force: bool = False
) -> list[str]:
    """Write a commented tune.toml, filled in from those files. Returns notes on what was taken from them."""
    from tuning.scaffold.draft import Draft, is_tune_toml

    path = Path(output)
    sources = list(map(Path, listed(from_)))
    if path.name != "tune.toml" and not is_empty_or(path, is_tune_toml):
        raise InputError(f"{path} is not a tune.toml, and -o would replace all of it. Give -o another name.")
    if path.exists() and not force:
        raise InputError(f"{path} already exists. Add --force to replace it, or give -o another name.")
    draft = Draft(file_stem(path.resolve().parent.name) or "my-bot")
    for source in sources:
        draft.take_from(source, path.parent)
        with blaming(source):
            draft.check()
    draft.settle()
    text = draft.text()
    if sources and path.is_file() and path.stat().st_size:
        read_toml(path)  # a mistake in it is named, and the file is left as it is
        text = draft.merged_into(read_text(path))
    write_atomically(path, text.encode(errors="replace"))
    return draft.notes


@checking_numbers
def check(
    target: TargetLike,
    knobs: KnobsLike | None = None,
    *,
    jobs: int | None = None,
    quiet: bool = False,
    on_finding: Callable[[Finding], None] = lambda _: None,
    **match: Unpack[MatchKeys],
) -> list[Finding]:
    """Build a target, play a few games, and return what is right and wrong. `on_finding` hears each at once."""
    progress = Progress(quiet)
    findings: list[Finding] = []

    def found(finding: Finding) -> None:
        progress.close()
        findings.append(finding)
        on_finding(finding)

    with opened_target(target, knobs, match, quiet) as loaded:
        defaults = loaded.schema.defaults()
        refuse_too_few_starts(loaded)
        loaded.builds.check_knobs(
            [knob for knob in loaded.schema if not knob.held], defaults, defaults.keys(), thorough=True
        )
        found(Finding("ok", f"{loaded.name} loads and builds, with {len(defaults)} knobs."))
        for note in loaded.notes:
            found(Finding("warning", note))
        programs = [(Culprit("opponent", each.name), each.player) for each in loaded.opponents if each.player]
        with opened_arena(loaded, [(START, Player(defaults)), *programs], 0, jobs, None, progress) as arena:
            progress.begins(Phase("Waiting for a few games, each of which may take until its timeout"))
            for finding in Checkup(arena).findings():
                found(finding)
    return findings


@checking_numbers
def play(
    target: TargetLike,
    *seats: SetLike,
    knobs: KnobsLike | None = None,
    seed: int = 0,
    effort: str | None = None,
    speed: float | None = None,
    log: PathLike | None = None,
    storage: PathLike | None = None,
    **match: Unpack[MatchKeys],
) -> Game:
    """Play one game on its own `seed`, with a player for each seat. `log` is a file for all that is said in it."""
    if seed > LAST_SEED:
        raise InputError(f"A game's seed is at most {LAST_SEED}.")
    with opened_store(storage) as store, opened_target(target, knobs, match, needs_knobs=False) as loaded:
        if len(seats) != loaded.seats:
            raise InputError(f"{loaded.name} has {loaded.seats} seats. Give --seat that many times.")
        effort = loaded.efforts.at_speed(effort or loaded.plan.verdict_effort, speed)
        resolver = SetResolver(loaded, store, warn)
        named = [
            (set_name(given), seated(loaded, resolver.player(given), set_name(given), effort, {}, warn))
            for given in map(named_set, seats)
        ]
        check_players(loaded, [player for _, player in named], warn)
        if log:
            check_output(Path(log), is_game_log, store, loaded.identity.files(), flag="--log")
            outcomes = logged_game(loaded, named, effort, seed, Path(log))
        else:
            outcomes = loaded.play([player for _, player in named], effort, np.array([seed]))
    return Game(reported_scores(loaded, outcomes), outcomes.faults)


def check_target(target: PathLike, *, games: int = 16) -> None:
    """Raise InputError, with the cause, unless the target keeps the promises that a study relies on.

    Its default values finish their games; seeds give different games; a game depends on its values and seed alone, and
    not on the batch that it is in; each game can have values of its own; and a target that says its seats are
    symmetric is so.
    """
    with opened_target(target, None, {}, quiet=True) as loaded:
        if problem := broken_promise(loaded, SeedStream("compare", 0, starts=loaded.starts).take(games)):
            raise InputError(f"{target}: {problem}.")
