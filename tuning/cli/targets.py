"""Commands for describing, setting up and trying a target."""

from pathlib import Path
from typing import Annotated

import typer

from params.errors import InputError, RunError
from tuning.cli.common import (
    DEFAULT_STORAGE,
    AsJson,
    Effort,
    Jobs,
    Storage,
    TargetName,
    opened_store,
    print_json,
    print_lines,
)


def params(target: TargetName, as_json: AsJson = False) -> None:
    """Show a target's knobs and efforts."""
    from sim.registry import load_target
    from tuning.report.text import schema_lines

    loaded = load_target(target, build=False)
    if as_json:
        print_json([knob.described() for knob in loaded.schema])
    else:
        print_lines([*schema_lines(loaded.schema), "", f"Efforts, cheapest first: {', '.join(loaded.efforts)}"])


def init(
    sources: Annotated[
        list[Path] | None,
        typer.Option("--from", help="Marked source, flat JSON, SPSA text, or an arena's configuration. Repeatable."),
    ] = None,
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write.")] = Path("tune.toml"),
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
) -> None:
    """Write a commented tune.toml."""
    from params.files import blaming, file_stem, write_atomically
    from tuning.cli.scaffold import Draft

    if output.exists() and not force:
        raise InputError(f"{output} already exists. Add --force to replace it, or give -o another name.")
    draft = Draft(file_stem(output.resolve().parent.name) or "my-bot")
    for source in sources or []:
        draft.take_from(source, output.parent)
        with blaming(source):
            draft.check()
    write_atomically(output, draft.text().encode(errors="replace"))
    print_lines([f"Wrote {output}.", *draft.notes, f"Edit its [match] and [bot], then: tune check {output}"])


def check(target: TargetName, jobs: Jobs = None) -> None:
    """Build a target, play a few games, and say what is wrong with it."""
    from sim.registry import load_target
    from tuning.judge.checkup import findings
    from tuning.play.workers import default_jobs

    loaded = load_target(target)
    print(f"ok       {loaded.name} loads and builds, with {len(loaded.schema.knobs)} knobs.", flush=True)
    loaded.prepare()
    for fine, sentence in findings(loaded, jobs or default_jobs(loaded.deterministic)):
        print(f"{'ok' if fine else 'warning':8} {sentence}", flush=True)


def play(
    target: TargetName,
    seats: Annotated[list[str], typer.Option("--seat", metavar="SET", help="A set, JSON or cmd:COMMAND. One a seat.")],
    seed: Annotated[int, typer.Option(min=0, max=2**31 - 2, help="The game's own seed.")] = 0,
    effort: Effort = None,
    storage: Storage = DEFAULT_STORAGE,
) -> None:
    """Play one game and print the scores. Fault messages give this command, to repeat a game."""
    import numpy as np

    from sim.registry import load_target
    from tuning.study.sets import SetResolver

    loaded = load_target(target)
    if len(seats) != loaded.seats:
        raise InputError(f"{loaded.name} has {loaded.seats} seats. Give --seat that many times.")
    with opened_store(storage) as store:
        players = list(map(SetResolver(loaded, store).player, seats))
    outcomes = loaded.play(players, loaded.checked_effort(effort or loaded.plan.verdict_effort), np.array([seed]))
    print_lines(
        f"{-score if loaded.minimise else score:g}" if np.isfinite(score) else "failed" for score in outcomes.scores[0]
    )
    if outcomes.faults:
        raise RunError("\n".join(fault.told() for fault in outcomes.faults))
