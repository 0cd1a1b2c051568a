"""`tuning.start`, which is also `tune start`."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from typing import Unpack, cast

from params.errors import InputError, blaming
from sim.config import seconds_in
from sim.contract import Target
from sim.registry import is_target
from tuning.api.arguments import (
    Assignments,
    KnobsLike,
    MatchKeys,
    PathLike,
    Ranges,
    SetLike,
    TargetLike,
    assigned,
    checking_numbers,
    listed,
    match_keys,
    named_set,
    new_workers,
    opened_arena,
    opened_store,
    opened_target,
    ranges,
)
from tuning.api.stored import Result
from tuning.display.optuna_view import Follower, sync_if_behind
from tuning.display.plans import DryRun, plan_lines, plan_warnings
from tuning.display.progress import Progress
from tuning.playing import interrupts
from tuning.playing.faults import CANDIDATES
from tuning.playing.workers import default_jobs
from tuning.records.settings import Choices, Settings
from tuning.store.database import Store
from tuning.study.budget import FEW_GAMES, FEWEST_GAMES, Budget
from tuning.study.forecast import Forecast, forecast, needs_timing
from tuning.study.opening import Opening, Request, checked, claimed, known_target
from tuning.study.queue import enqueue, playing_options, run_detached, serve_in_background, waiting
from tuning.study.running import Runner
from tuning.study.watcher import Phase


@checking_numbers
def start(
    target: TargetLike,
    knobs: KnobsLike | None = None,
    *,
    name: str | None = None,
    games: int | None = None,
    time: str | float | None = None,
    confirm_games: int | None = None,
    confirm_effort: str | None = None,
    confirm_speed: float | None = None,
    effort: str | None = None,
    speed: float | None = None,
    seed: int | None = None,
    sampler: str | None = None,
    only: str | Sequence[str] | None = None,
    set: Assignments | None = None,
    range: Ranges | None = None,
    from_: SetLike | None = None,
    after: str | None = None,
    against: SetLike | Sequence[SetLike] | None = None,
    extend: bool = False,
    detach: bool = False,
    queue: bool = False,
    dry_run: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    storage: PathLike | None = None,
    quiet: bool = False,
    **match: Unpack[MatchKeys],
) -> Result | DryRun:
    """Search, then judge. The same call again resumes the study, or returns its result.

    `target` is any TARGET of the command line, a study to go on with, or a game: `play(seats, seed)` returns a score a
    seat. A game needs `knobs`, as in the `[params]` of a tune.toml, and takes the keys of `[match]` as keywords. The
    other keywords are the options of `tune start`; `quiet` leaves out the progress on stderr. With `dry_run`, it
    returns the plan.

    Raises:
        InputError: For a mistake in the arguments. Nothing was stored.
        RunError: If the games could not be played or stored.
        KeyboardInterrupt: After the study has stopped cleanly.
    """
    with blaming("--time"):
        seconds = None if time is None else seconds_in(time)
    if (detach or queue) and callable(target):
        raise InputError(
            "A function lives in this process, so its study cannot be detached or queued. Name it in a tune.toml."
        )
    if isinstance(target, str) and name in (None, target) and not is_target(target):
        with opened_store(storage) as store:
            if target in store.names():
                known = known_target(store, target)
                given_keys = {key: value for key, value in match.items() if value is not None}
                target, name, match = known.target, known.name, cast(MatchKeys, match_keys(known) | given_keys)
    with (
        opened_store(storage) as store,
        opened_target(target, knobs, match, quiet) as loaded,
        closing(Progress(quiet)) as progress,
    ):
        if speed is not None:
            effort = loaded.efforts.at_speed(effort or loaded.efforts.names[-1], speed)
        if confirm_speed is not None:
            confirm_effort = loaded.efforts.at_speed(confirm_effort or loaded.plan.verdict_effort, confirm_speed)
        budget = Budget(games, seconds, confirm_games, confirm_effort)
        choices = {
            "seed": seed,
            "sampler": sampler,
            "effort": effort,
            "origin": None if from_ is None else named_set(from_),
            "after": after,
            "only": listed(only) or None,
            "held": assigned(loaded.schema, set) or None,
            "ranges": ranges(loaded.schema, range) or None,
            "against": list(map(named_set, listed(against))) or None,
        }
        given = Choices.model_construct(None, **{key: value for key, value in choices.items() if value is not None})
        request = Request(loaded.name if name is None else name, given, budget, extend, queue, dry_run)
        opening = checked(request, loaded, store, progress.warn)
        if dry_run:
            # More jobs than there are cores here are taken to be another machine's.
            timing_jobs = jobs and min(jobs, default_jobs())
            return DryRun(_forecast(opening.settings, loaded, timing_jobs, scheduler, quiet, jobs), loaded)
        if opening.is_new and not queue and needs_timing(loaded, opening.settings):
            was_queued = request.name in waiting(store)
            found = _forecast(opening.settings, loaded, jobs, scheduler, quiet)
            if was_queued and request.name not in waiting(store):  # it was stopped meanwhile
                return Result(store, request.name)
            if not quiet:
                progress.warn("\n".join(plan_lines(found, loaded)))
            opening = replace(opening, settings=opening.settings.model_copy(update={"attempts": [found.attempt]}))
        elif opening.is_new and games and games < FEWEST_GAMES:
            progress.warn(
                f"Warning: {games} games can find only a huge gain. For a moderate one, give --games {FEW_GAMES}."
            )
        options = playing_options(jobs, scheduler)
        status = store.command("status", request.name)
        if opening.has_work and queue:
            enqueue(claimed(opening, store, progress.warn), options)
            serve_in_background(store, progress.warn, own=request.name)
            progress.warn(f"Queued the study '{request.name}'. To see how far it is: {status}")
        elif opening.has_work and detach:
            log = run_detached(claimed(opening, store, progress.warn), opening.settings, options)
            progress.warn(f"Running in the background, with its output in {log}. To see how far it is: {status}")
        elif opening.has_work:
            _run(opening, loaded, store, jobs, scheduler, progress)
        else:
            sync_if_behind(store, request.name)
        return Result(store, request.name)


def _forecast(
    settings: Settings,
    target: Target,
    jobs: int | None,
    scheduler: str | None,
    quiet: bool,
    for_jobs: int | None = None,
) -> Forecast:
    progress = Progress(quiet)
    players = [opponent.player for opponent in settings.opponents]
    with opened_arena(target, [(CANDIDATES, player) for player in players], 0, jobs, scheduler, progress) as arena:
        progress.begins(Phase("Timing a few games"))
        found = forecast(arena, settings, for_jobs or max(1, arena.workers.slots()))
        arena.faults.counts.clear()  # those at a speed that was too high say nothing of the study
    for warning in plan_warnings(found, target):
        progress.warn(warning)
    return found


def _run(
    opening: Opening, target: Target, store: Store, jobs: int | None, scheduler: str | None, progress: Progress
) -> None:
    settings = opening.settings
    target.builds.prepare_search(settings.searched_knobs, settings.start, settings.stages[0].effort)
    players = [opponent.player for opponent in settings.opponents]
    with closing(new_workers(target, players, jobs, scheduler, progress.warn)) as workers:
        if opening.resumes:
            progress.warn(f"Resuming the study '{settings.name}'.")
        progress.follow(settings, target)
        claim = claimed(opening, store, progress.warn)
        with interrupts.deferred():
            Runner(settings, target, claim, workers, progress).run(Follower(store, settings.name))
