"""A bot that has changed since a study: what differs, and what that study's games still say."""

import itertools
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from params.errors import InputError
from params.schema import Knob, Schema, as_text
from sim.contract import Floats
from tuning.records.commands import can_be_typed, choice_words, target_words
from tuning.records.log import Earlier, EarlierDuels, Round
from tuning.records.settings import Settings
from tuning.records.summary import StoredStudy
from tuning.search.method import Duels
from tuning.search.mirrored import Mirrored
from tuning.store.database import Store
from tuning.study.budget import Budget
from tuning.study.reading import Reader
from tuning.study.running import space_of

# Of the earlier games, only the latest are taken.
MOST_VALUES = 1_000_000  # duels times knobs
MOST_LEVELS = 3  # efforts, and versions of the bot
PARTS = {
    "programs": "the code of the game, the bot or the referee",
    "imports": "a file that the game or the bot imports",
    "installed": "a program that is found on PATH",
    "failure": "match.failure",
    "built": "the program that the build makes",
    "commands": "bot.build or bot.command",
    "function": "the function's code",
    "games": "the data that the function uses, as its games show",
}


@dataclass(frozen=True)
class Edits:
    added: list[str]
    removed: list[str]
    edited: dict[str, str]  # by knob: its value now, which the study neither began nor ended with

    @staticmethod
    def since(study: StoredStudy, schema: Schema) -> "Edits":
        known = [study.settings.defaults, study.settings.start, study.params, *study.results]
        return Edits(
            added=[knob.name for knob in schema if knob.name not in study.params],
            removed=[name for name in study.params if name not in schema.by_name],
            edited={
                knob.name: as_text(knob.default)
                for knob in schema
                if knob.name in study.params and all(values[knob.name] != knob.default for values in known)
            },
        )

    def lines(self, study: str) -> list[str]:
        edited = [f"{name} = {value}" for name, value in self.edited.items()]
        parts = {"Added": self.added, "Removed": self.removed, "Edited": edited}
        lines = [f"{word} since '{study}': {', '.join(names)}." for word, names in parts.items() if names]
        if self.added and self.removed:
            lines.append(f"If a knob was renamed, keep its old name in its mark: // tune: {self.removed[0]}")
        return lines or [f"No knob was added, removed or edited since '{study}'."]


def earlier_duels(old: Settings, inherited: Earlier, rounds: Iterable[Round], new: Settings) -> Earlier:
    """From the `old` study's rounds, and from what it took from one before it.

    Duels in which a set failed are left out, since the edit may have mended that.
    """
    kept: deque[EarlierDuels] = deque()
    room = MOST_VALUES // len(new.searched)
    knobs = space_of(new).knobs
    for duels in _all_duels(old, inherited, rounds):
        is_whole = ~duels.failed.any(axis=0) & ~np.isnan(duels.leads)
        if not is_whole.any():
            continue
        first, second = (
            np.column_stack([_column(side[is_whole], old, knob, new) for knob in knobs])
            for side in (duels.first, duels.second)
        )
        kept.append(
            EarlierDuels(
                first=first,
                second=second,
                leads=duels.leads[is_whole],
                level=duels.kind.level,
                is_dear=duels.kind.is_dear,
                against_start=duels.against_start,
                slope=duels.slope,
                repeats=duels.repeats,
            )
        )
        room -= len(first)
        while len(kept) > 1 and (room < 0 or kept[0].level <= duels.kind.level - MOST_LEVELS):
            room += len(kept.popleft().leads)
    first_level = kept[0].level if kept else 0
    return Earlier(
        duels=[each.model_copy(update={"level": each.level - first_level}) for each in kept],
        edits=[level - first_level for level in (*inherited.edits, inherited.levels) if level > first_level],
    )


def _all_duels(old: Settings, inherited: Earlier, rounds: Iterable[Round]) -> Iterator[Duels]:
    yield from (each.as_duels() for each in inherited.duels)
    reader = Reader(old, Mirrored(space_of(old)), inherited.levels)
    for round_ in rounds:
        yield from reader.duels(round_)


def _column(rows: Floats, old: Settings, knob: Knob, new: Settings) -> Floats:
    """The knob's codes in those rows. One that was not searched then, or not as this kind, stays at its start."""
    start = knob.code(new.start[knob.name])
    before = old.knob_schema[knob.name] if knob.name in old.searched else None
    if not before or before.numeric != knob.numeric or not set(before.options) <= set(knob.options):
        return np.full(len(rows), start)
    codes = rows[:, old.searched.index(knob.name)]
    if knob.numeric:
        return np.clip(codes, knob.low, knob.high)
    return np.array([knob.code(option) for option in before.options])[codes.astype(int)]


def changed_parts(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    """The one answer to whether a study's programs are still the same."""
    changed = [part for part in old if part in new and old[part] != new[part]]
    return list(dict.fromkeys(PARTS.get(part.split()[0], part) for part in changed))


def differences(old: Settings, new: Settings, is_judged: bool) -> list[str]:
    def changed(before: Mapping[str, object], after: Mapping[str, object]) -> str:
        return ", ".join(sorted(key for key in before.keys() | after.keys() if before.get(key) != after.get(key)))

    def knobs(settings: Settings) -> Mapping[str, object]:
        return {knob.name: replace(knob, help="", limits=None) for knob in settings.knobs}

    def opponents(settings: Settings) -> Mapping[str, object]:
        pool = {
            each.name: each.model_dump(
                exclude={"folder", "version"} if Path(each.version).is_absolute() else {"folder"}
            )
            for each in settings.opponents
        }
        return {name: opponent | {"values": {}} if name == "start" else opponent for name, opponent in pool.items()}

    # A search stops at the first score that may mark a failure, so it can go on once it is told what that means.
    settled = {part: mark for part, mark in old.fingerprint.items() if mark or is_judged}
    found: dict[str, str | bool] = {
        **dict.fromkeys(changed_parts(settled, new.fingerprint), "changed"),
        "the schema": changed(knobs(old), knobs(new)),
        "the starting values": changed(old.start, new.start),
        "the knobs searched": ", ".join(sorted(set(old.searched) ^ set(new.searched))),
        "the constraints": _comparisons(old.knob_schema) != _comparisons(new.knob_schema) and "changed",
        "the opponents": changed(opponents(old), opponents(new)),
    }
    for option in ("seed", "sampler", "effort", "after"):
        before = getattr(old.choices, option)
        after = getattr(new.choices, option)
        found[f"--{option}"] = before != after and f"{'not given' if before is None else before} -> {after}"
    if old.target != new.target and not (Path(old.target).is_absolute() and Path(new.target).is_absolute()):
        found = {"the target": f"{old.target} -> {new.target}"}
    return [f"{what}: {how}" for what, how in found.items() if how]


def refuse_if_different(study: StoredStudy, new: Settings, budget: Budget, store: Store) -> None:
    old = study.settings
    found = differences(old, new, bool(study.judgements))
    if not found:
        return
    taken = store.names()
    fresh = next(name for number in itertools.count(2) if (name := f"{old.name}-{number}") not in taken)
    # Another target under the same name may share no knob with the study.
    shares_knobs = bool(old.start.keys() & new.start.keys())

    def way(keyword: str, **changes: str | None) -> str:
        if not can_be_typed(new):
            return f"add name={fresh!r}{f', {keyword}={old.name!r}' if keyword else ''} to the call"
        choices = choice_words(new.choices.model_copy(update=changes))
        return store.command("start", *target_words(new), "--name", fresh, *choices, *budget.arguments())

    ways = [f"To start a new study: {way('')}"]
    if shares_knobs:
        ways = [
            f"To tune the bot as it is now, with what its games say: {way('after', after=old.name, origin=None)}",
            f"To start a new study from its result: {way('from_', after=None, origin=old.name)}",
        ]
    raise InputError(
        f"The study '{old.name}' was started with other settings, and results are never mixed. What differs:\n"
        + "".join(f"  - {line}\n" for line in found)
        + "\n".join(ways)
    )


def _comparisons(schema: Schema) -> list[tuple[dict[str, float], bool]]:
    return [(each.terms, each.strict) for each in schema.linear_constraints]
