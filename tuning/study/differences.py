"""Whether settings fit a study that already exists. Results are never mixed."""

import itertools
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from params.errors import InputError
from params.schema import Schema
from tuning.records.commands import can_be_typed, choice_words, target_words
from tuning.records.settings import Settings
from tuning.records.summary import StoredStudy
from tuning.store.database import Store
from tuning.study.budget import Budget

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
