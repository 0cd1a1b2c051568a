"""`tune start`."""

import sys
from typing import Annotated

import typer

from tuning.cli.common import (
    DEFAULT_STORAGE,
    MAX_GAMES,
    AsJson,
    Jobs,
    Scheduler,
    Storage,
    TargetName,
    new_workers,
    opened_store,
    print_json,
    print_lines,
)

Option = typer.Option
Texts = list[str] | None


def start(
    target: TargetName,
    name: Annotated[str | None, Option(help="The study's name. [default: the target's]")] = None,
    games: Annotated[int | None, Option(min=1, max=MAX_GAMES, help="The search's budget in games.")] = None,
    time: Annotated[str | None, Option(help="The search's budget in time, such as 10m, without compiling.")] = None,
    confirm_games: Annotated[int | None, Option(min=1, max=10_000_000, help="Games for the verdict.")] = None,
    confirm_effort: Annotated[str | None, Option(help="The effort of the verdict.")] = None,
    effort: Annotated[str | None, Option(help="Search at this one effort instead of up the ladder.")] = None,
    seed: Annotated[
        int | None, Option(min=0, max=2**63 - 1, help="Chooses the candidates and games. [default: 0]")
    ] = None,
    sampler: Annotated[str | None, Option(help="mirrored (the default), spsa, tpe, cmaes or random.")] = None,
    only: Annotated[Texts, Option(metavar="GLOB", help="Search only these knobs. Repeatable.")] = None,
    held: Annotated[Texts, Option("--set", metavar="K=V", help="Hold a knob at a value. Repeatable.")] = None,
    ranges: Annotated[Texts, Option("--range", metavar="K=MIN:MAX", help="Narrow a knob's range. Repeatable.")] = None,
    origin: Annotated[str | None, Option("--from", metavar="SET", help="Start from tuned, a file or a study.")] = None,
    against: Annotated[Texts, Option(metavar="SET[@WEIGHT]", help="An opponent, or cmd:COMMAND. Repeatable.")] = None,
    extend: Annotated[bool, Option("--extend", help="Add budget to a finished study and judge it again.")] = False,
    detach: Annotated[bool, Option("--detach", help="Run in the background.")] = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    storage: Storage = DEFAULT_STORAGE,
    as_json: AsJson = False,
) -> None:
    """Search, then judge. The same command again resumes, or reprints the result."""
    from params.files import blaming
    from sim.outside.config import seconds_in
    from tuning.report.text import next_steps, study_lines
    from tuning.study.launch import Launcher
    from tuning.study.setup import Budget
    from tuning.study.summary import summary_of

    with blaming("--time"):
        budget = Budget(games, None if time is None else seconds_in(time), confirm_games, confirm_effort)
    choices = {"seed": seed, "sampler": sampler, "effort": effort, "origin": origin}
    lists = {"only": only, "held": held, "ranges": ranges, "against": against}
    given = {key: value for key, value in (choices | lists).items() if value not in (None, [])}
    with opened_store(storage) as store:
        launcher = Launcher(store, target, name, given, budget, extend)
        if launcher.has_work and detach:
            log = launcher.detach(jobs, scheduler)
            print(
                f"Running in the background, with its output in {log}. See tune status, or tune stop.", file=sys.stderr
            )
        elif launcher.has_work:
            try:
                launcher.run(
                    new_workers(launcher.target, (rival.player for rival in launcher.settings.rivals), jobs, scheduler)
                )
            except KeyboardInterrupt:
                print("Interrupted. The same command resumes.", file=sys.stderr)
                raise
        summary = summary_of(store, launcher.settings.name)
    if as_json:
        print_json(summary)
    elif summary["state"] != "running":
        elsewhere = [] if storage == DEFAULT_STORAGE else ["--storage", store.label]
        print_lines([*study_lines(summary), "", *next_steps(summary, elsewhere, launcher.target.efforts[-1])])
