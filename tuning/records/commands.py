"""The commands that evaltune suggests for a study. Each runs as printed, and asks what it says it asks."""

from pathlib import Path

from params.files import from_here
from params.schema import Values, as_text
from sim.contract import FROM_PYTHON
from sim.process.system import system
from tuning.judge.statistics import samples_at_look
from tuning.playing.faults import seat_text
from tuning.records.settings import Choices, Settings, set_name


def can_be_typed(settings: Settings) -> bool:
    """A function that was given from Python has no name on the command line."""
    return not settings.target.startswith(FROM_PYTHON)


def target_words(settings: Settings) -> list[str]:
    return [settings.target, *settings.target_options]


def resume_words(settings: Settings) -> list[str]:
    return ["start", *target_words(settings), *([] if settings.name == settings.target else ["--name", settings.name])]


def set_text(settings: Settings, values: Values) -> str:
    return seat_text(settings.target, values, settings.knob_schema)


def assignments(values: Values) -> list[str]:
    return [f"{name}={as_text(value)}" for name, value in values.items()]


def set_in_words(name: str, changes: Values) -> str:
    name = "the defaults" if name == "default" else name
    return f"{name} with {', '.join(assignments(changes))}" if changes else name


def choice_words(choices: Choices) -> list[str]:
    options = {
        "--from": [set_name(choices.origin)] if choices.origin else [],
        "--after": [choices.after] if choices.after else [],
        "--seed": [str(choices.seed)],
        "--sampler": [choices.sampler] if choices.sampler != "mirrored" else [],
        "--effort": [choices.effort] if choices.effort else [],
        "--only": choices.only,
        "--set": assignments(choices.held),
        "--range": [f"{name}={low}:{high}" for name, (low, high) in choices.ranges.items()],
        "--against": list(map(set_name, choices.against)),
    }
    return [word for flag, values in options.items() for value in values for word in (flag, value)]


def repeating_commands(settings: Settings) -> list[str]:
    """For an empty store."""
    if not can_be_typed(settings):
        return []
    start = ["tune", "start", *target_words(settings), "--name", settings.name]
    commands = []
    for number, attempt in enumerate(settings.attempts):
        commands.append([*start, *(["--extend"] if number else choice_words(settings.choices)), *attempt.arguments])
        if attempt.last_look and attempt.verdict_games:
            commands.append([*start, "--confirm-games", str(samples_at_look(attempt.verdict_games, attempt.last_look))])
    return list(map(system.joined, commands))


def typed_reference(reference: str) -> str:
    """For a command that is shown now, and not stored: a file in the working folder is named from there."""
    return str(from_here(reference)) if Path(reference).is_relative_to(Path.cwd()) else reference
