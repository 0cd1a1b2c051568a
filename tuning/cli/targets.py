"""Commands for describing, setting up and trying a target."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from params.errors import InputError, RunError
from tuning.cli.common import (
    AsJson,
    Effort,
    Game,
    Jobs,
    Players,
    Referee,
    Storage,
    TargetName,
    opened_store,
    opened_target,
    print_json,
    print_lines,
)


def params(
    target: TargetName, game: Game = None, referee: Referee = None, players: Players = None, as_json: AsJson = False
) -> None:
    """Show a target's knobs and efforts."""
    from tuning.api.arguments import described
    from tuning.display.progress import warn
    from tuning.display.text import schema_lines

    loaded = described(target, None, {"game": game, "referee": referee, "players": players})
    for note in loaded.notes:
        warn(f"Warning: {note}")
    if as_json:
        print_json([knob.described() for knob in loaded.schema])
    else:
        print_lines([*schema_lines(loaded.schema), "", f"Efforts, cheapest first: {', '.join(loaded.efforts)}"])


def init(
    sources: Annotated[
        list[Path] | None,
        typer.Option(
            "--from",
            help="Marked source, a UCI engine, JSON, SPSA text, or an arena's or pahcer's file. Repeatable.",
        ),
    ] = None,
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write.")] = Path("tune.toml"),
    force: Annotated[
        bool, typer.Option("--force", help="Replace the file if it exists. With --from, only its knobs are.")
    ] = False,
) -> None:
    """Write a commented tune.toml."""
    from params.files import blaming, file_stem, is_empty_or, read_text, read_toml, write_atomically
    from tuning.init.draft import Draft, is_tune_toml

    if output.name != "tune.toml" and not is_empty_or(output, is_tune_toml):
        raise InputError(f"{output} is not a tune.toml, and -o would replace all of it. Give -o another name.")
    if output.exists() and not force:
        raise InputError(f"{output} already exists. Add --force to replace it, or give -o another name.")
    draft = Draft(file_stem(output.resolve().parent.name) or "my-bot")
    for source in sources or []:
        draft.take_from(source, output.parent)
        with blaming(source):
            draft.check()
    draft.settle()
    text = draft.text()
    if sources and output.is_file() and output.stat().st_size:
        read_toml(output)  # a mistake in it is named, and the file is left as it is
        text = draft.merged_into(read_text(output))
    write_atomically(output, text.encode(errors="replace"))
    print_lines(
        [f"Wrote {output}.", *draft.notes, f"Edit its [match] and [bot], then: tune check {shlex.quote(str(output))}"]
    )


def check(
    target: TargetName, game: Game = None, referee: Referee = None, players: Players = None, jobs: Jobs = None
) -> None:
    """Build a target, play a few games, and say what is wrong with it."""
    from sim.contract import Player
    from tuning.api.arguments import opened_arena
    from tuning.display.progress import Progress
    from tuning.judge.checkup import Checkup, Finding
    from tuning.judge.matches import refuse_too_few_starts
    from tuning.play.faults import START
    from tuning.study.watcher import Phase

    progress = Progress()

    def show(finding: Finding) -> None:
        progress.close()
        print_lines([f"{finding.mark:8} {finding.sentence}"])
        sys.stdout.flush()

    with opened_target(target, game, referee, players) as loaded:
        refuse_too_few_starts(loaded)
        loaded.check_knobs([knob for knob in loaded.schema if not knob.held], loaded.schema.defaults(), thorough=True)
        show(Finding("ok", f"{loaded.name} loads and builds, with {len(loaded.schema.knobs)} knobs."))
        for note in loaded.notes:
            show(Finding("warning", note))
        with opened_arena(loaded, [(START, Player(loaded.schema.defaults()))], 0, jobs, None, progress) as arena:
            progress.begins(Phase("Waiting for a few games, each of which may take until its timeout"))
            for finding in Checkup(arena).findings():
                show(finding)


def play(
    target: TargetName,
    seats: Annotated[list[str], typer.Option("--seat", metavar="SET", help="A set, JSON or cmd:COMMAND. One a seat.")],
    seed: Annotated[int, typer.Option(min=0, max=2**31 - 2, help="The game's own seed.")] = 0,
    effort: Effort = None,
    game: Game = None,
    referee: Referee = None,
    players: Players = None,
    storage: Storage = None,
) -> None:
    """Play one game and print the scores. Fault messages give this command, to repeat a game."""
    import numpy as np

    from tuning.display.progress import warn
    from tuning.study.sets import SetResolver, as_played

    with opened_target(target, game, referee, players) as loaded, opened_store(storage) as store:
        if len(seats) != loaded.seats:
            raise InputError(f"{loaded.name} has {loaded.seats} seats. Give --seat that many times.")
        effort = loaded.checked_effort(effort or loaded.plan.verdict_effort)
        seated = list(map(SetResolver(loaded, store, warn).player, seats))
        for player in (player for player in seated if not player.command):
            as_played(loaded, player.values, effort, {}, warn)
        outcomes = loaded.play(seated, effort, np.array([seed]))
    print_lines(
        f"{-score if loaded.minimise else score:z.15g}" if np.isfinite(score) else "failed"
        for score in outcomes.scores[0]
    )
    if outcomes.faults:
        raise RunError("\n".join(fault.told() for fault in outcomes.faults))
