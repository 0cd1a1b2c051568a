"""Whether settings fit a study that already exists. Results are never mixed."""

import shlex
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from params.errors import InputError
from tuning.study.settings import Settings


def differences(old: Settings, new: Settings) -> list[str]:
    def changed(before: Mapping[str, object], after: Mapping[str, object]) -> str:
        return ", ".join(sorted(key for key in before.keys() | after.keys() if before.get(key) != after.get(key)))

    def knobs(settings: Settings) -> Mapping[str, object]:
        return {knob.name: replace(knob, help="") for knob in settings.knobs}

    def rivals(settings: Settings) -> Mapping[str, object]:
        pool = {rival.name: rival.model_dump(exclude={"folder"}) for rival in settings.rivals}
        return {name: rival | {"values": {}} if name == "start" else rival for name, rival in pool.items()}

    found = {
        "the version of the game, or the files of the bot or referee": old.version != new.version
        and f"{old.version} -> {new.version}",
        "a file that the game or the bot imports": old.imports_version not in ("", new.imports_version) and "changed",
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
        command = shlex.join(["tune", "start", new.target, *new.target_options, "--name", fresh, "--from", old.name])
        raise InputError(
            f"The study '{old.name}' was started with other settings, and results are never mixed. What differs:\n"
            + "".join(f"  - {line}\n" for line in found)
            + f"To start a new study from its result: {command}"
        )
