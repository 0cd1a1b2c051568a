"""What the store knows about a study, as one JSON document. It needs neither the target nor Optuna."""

import json
import shlex
from typing import Any

from params.schema import Knob, Value
from tuning.store.database import Store
from tuning.store.ownership import live_owner
from tuning.study.settings import Settings

Summary = dict[str, Any]
BOUND_MARGIN = 0.02  # of the range


def settings_of(store: Store, name: str) -> Settings:
    return Settings.model_validate_json(store.row(name).settings)


def stages_of(store: Store, settings: Settings) -> list[dict[str, Any]]:
    """The stages that have finished."""
    stored = [store.read(settings.name, f"stage/{index}") for index in range(len(settings.rungs))]
    return [stage | {"effort": rung.effort} for stage, rung in zip(stored, settings.rungs, strict=True) if stage]


def summary_of(store: Store, name: str) -> Summary:
    """While an extension is unfinished, `params` and `verdict` stay those of the last attempt that was judged."""
    row = store.row(name)
    settings, progress = Settings.model_validate_json(row.settings), json.loads(row.progress)
    results = [store.read(name, f"verdict/{number + 1}") for number in range(len(settings.attempts))]
    latest = next(filter(None, reversed(results)), None)
    counts = results[-1] or progress
    params = (latest or progress).get("params", settings.start)
    effects = {entry["name"]: entry for entry in (latest["effects"] if latest else [])}
    return {
        "study": name,
        "state": "interrupted" if row.state == "running" and not live_owner(row) else row.state,
        "trials": counts.get("trials", 0),
        "games": counts.get("games", 0),
        "params": params,
        "verdict": latest and latest["verdict"],
        "target": settings.target,
        "attempt": len(settings.attempts),
        "knobs": [_knob_line(knob, settings.start[knob.name], params, effects) for knob in settings.searched_knobs],
        "faults": progress.get("faults", []),
        "progress": progress.get("line", ""),
        "cpu_seconds": progress.get("cpu_seconds", {}),
        "commands": repeating_commands(settings),
    }


def _knob_line(knob: Knob, start: Value, params: dict[str, Any], effects: dict[str, Any]) -> dict[str, Any]:
    value, effect = params[knob.name], effects.get(knob.name, {})
    at_bound = knob.numeric and not BOUND_MARGIN < knob.fraction(value) < 1 - BOUND_MARGIN
    return {
        "name": knob.name,
        "help": knob.help,
        "start": start,
        "value": value,
        "effect": effect.get("effect"),
        "error": effect.get("error"),
        "measurable": bool(effect) and abs(effect["effect"]) > effect["error"],
        "at_bound": at_bound,
    }


def repeating_commands(settings: Settings) -> list[str]:
    choices = settings.choices
    study = ["tune", "start", settings.target, "--name", settings.name]
    options = {
        "--seed": [str(choices.seed)],
        "--sampler": [choices.sampler] if choices.sampler != "mirrored" else [],
        "--effort": [choices.effort] if choices.effort else [],
        "--from": [choices.origin] if choices.origin else [],
        "--only": choices.only,
        "--set": choices.held,
        "--range": choices.ranges,
        "--against": choices.against,
    }
    words = [word for flag, values in options.items() for value in values for word in (flag, value)]
    return [
        shlex.join([*study, *(["--extend"] if number else words), *attempt.arguments])
        for number, attempt in enumerate(settings.attempts)
    ]
