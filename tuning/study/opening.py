"""What comes before any game of a study: check everything, and then make, resume or extend it in the store."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from params.errors import InputError, RunError
from params.schema import Knob
from sim.contract import Target
from tuning.judge.matches import refuse_too_few_starts
from tuning.playing.matches import games_per_sample
from tuning.records.commands import resume_words
from tuning.records.log import EARLIER, Earlier, most_games, round_key
from tuning.records.settings import Attempt, Choices, PoolOpponent, Settings
from tuning.records.summary import StoredStudy
from tuning.store.database import Store, StudyRow
from tuning.store.optuna_studies import is_in_optuna
from tuning.store.ownership import Claim, patiently, refuse_if_running
from tuning.study.budget import Budget, planned_attempt
from tuning.study.edits import Edits, earlier_duels, refuse_if_different
from tuning.study.sets import SetResolver, refuse_if_unequal
from tuning.study.setup import settings_for

Warn = Callable[[str], None]
UNDER_WAY = ("running", "queued")
WAITING_SECONDS = 1.0


@dataclass(frozen=True)
class Request:
    name: str
    choices: Choices  # those that are not set keep a stored study's values
    budget: Budget
    extend: bool
    is_queued: bool = False
    is_dry_run: bool = False  # it plans a new study, even if one has that name, unless it extends it


@dataclass(frozen=True)
class Opening:
    """A study that is about to run."""

    settings: Settings
    row: StudyRow | None  # as it is in the store
    is_new: bool  # it has not begun, though it may have been queued
    has_work: bool

    @property
    def resumes(self) -> bool:
        return bool(self.row and not self.is_new and self.row.state != "finished")


def checked(request: Request, target: Target, store: Store, warn: Warn) -> Opening:
    """Raises for any mistake in the input, and changes nothing in the store."""
    is_stored = request.extend or (request.name in store.names() and not request.is_dry_run)
    row = store.row(request.name) if is_stored else None
    if row:
        refuse_if_running(row)
    stored = StoredStudy.of(store, row) if row else None
    queued = stored.settings if stored and stored.settings.is_provisional else None
    old = None if queued else stored
    given = request.choices
    if queued:
        given = queued.choices.model_copy(update={key: getattr(given, key) for key in given.model_fields_set})
    refuse_too_few_starts(target)
    for note in target.notes:
        warn(f"Warning: {note}")
    sets = SetResolver(target, store, warn, is_provisional=request.is_queued)
    parent = given.origin if not old and isinstance(given.origin, str) and sets.is_study(given.origin) else None
    if given.after and given.origin:
        raise InputError("--after starts from the bot as it is now, and --from from other values. Give one of them.")
    if not old and (parent := parent or given.after) and not request.is_queued and not request.is_dry_run:
        _wait_for_verdict(store, parent, warn, insists=bool(queued))
    if old:
        _as_before_export(target, old)
    settings = settings_for(request.name, target, given, sets, old.settings if old else None, warn)
    attempts = [planned_attempt(target, settings.choices.effort, request.budget)]
    if old:
        refuse_if_different(old, settings, request.budget, store)
        attempts = _attempts_after(old, attempts[0], request, target, warn)
    else:
        if given.after:
            _check_earlier(StoredStudy.read(store, given.after), settings, target, warn)
        target.builds.check_knobs(settings.searched_knobs, settings.start, settings.searched, thorough=False)
        attempts = queued.attempts if queued and not attempts[0].arguments else attempts
    settings = settings.model_copy(update={"attempts": attempts, "is_provisional": request.is_queued and not old})
    if store.path and os.path.isabs(settings.target):
        with suppress(ValueError):  # on another drive
            from_store = os.path.relpath(settings.target, store.path.resolve().parent)
            settings = settings.model_copy(update={"target_from_store": from_store})
    _refuse_if_too_long(settings)
    has_work = request.extend or not old or old.state != "finished" or attempts != old.settings.attempts
    if has_work:
        for opponent in settings.opponents:
            target.rivals.pin(opponent.player)
            _refuse_if_unequal(target, opponent, attempts[-1], settings.name if old else None)
    return Opening(settings, row, not old, has_work)


def known_target(store: Store, name: str) -> Settings:
    """A study's settings, with its target where it is now."""
    settings = StoredStudy.read(store, name).settings
    if store.path and settings.target_from_store:
        beside_store = os.path.normpath(store.path.resolve().parent / settings.target_from_store)
        if os.path.exists(beside_store):
            return settings.model_copy(update={"target": beside_store})
    if os.path.isabs(settings.target) and not os.path.exists(settings.target):
        raise InputError(
            f"The target of the study '{name}' is no longer at {settings.target}. "
            f"Say where it is: {store.command('start', 'TARGET', *settings.target_options, '--name', name)}"
        )
    return settings


def _as_before_export(target: Target, study: StoredStudy) -> None:
    """An export of the study's own result is no edit. The target gets back the defaults that it had."""

    def as_before(knob: Knob) -> Knob:
        before = study.settings.defaults.get(knob.name)
        if before is not None and any(result[knob.name] == knob.default for result in study.results):
            with suppress(InputError):  # its range has changed too, which is then said
                return replace(knob, default=before)
        return knob

    knobs = tuple(map(as_before, target.schema))
    if knobs != target.schema.knobs:
        target.schema = replace(target.schema, knobs=knobs)


def _check_earlier(earlier: StoredStudy, settings: Settings, target: Target, warn: Warn) -> None:
    old = earlier.settings
    if not old.start.keys() & settings.start.keys() or (old.seats, old.minimise) != (settings.seats, settings.minimise):
        raise InputError(f"--after: the study '{old.name}' is of another bot or game. Name a study of this one.")
    warn("\n".join(Edits.since(earlier, target.schema).lines(old.name)))
    if earlier.stages and not earlier.stages[-1].rounds_asked:
        warn(f"The study '{old.name}' was searched by an earlier release, which kept no games. This one begins anew.")


def _taken_from_earlier(settings: Settings, store: Store) -> dict[str, str]:
    """The documents with which a new study begins."""
    if not settings.choices.after or settings.is_provisional:
        return {}
    earlier = StoredStudy.read(store, settings.choices.after)
    name = earlier.settings.name
    numbers = range(earlier.stages[-1].rounds_learnt if earlier.stages else 0)
    rounds = filter(None, (store.document(name, round_key(number)) for number in numbers))
    taken = earlier_duels(earlier.settings, store.document(name, EARLIER) or Earlier(), rounds, settings)
    return {EARLIER.name: taken.model_dump_json()}


def _refuse_if_too_long(settings: Settings) -> None:
    most = most_games(settings)
    if sum(stage.games or 0 for stage in settings.stages) > most:
        raise InputError(
            f"Every game is kept, and a study of {len(settings.searched)} knobs holds at most {most:,}. "
            "Give fewer --games, or start another study --from this one."
        )


def _refuse_if_unequal(target: Target, opponent: PoolOpponent, attempt: Attempt, begun: str | None) -> None:
    """`begun` names a study whose plan is already stored."""
    name = f"The opponent {opponent.name}"
    anew = f" To go on from the values of '{begun}', start a study of another --name --from it." if begun else ""
    refuse_if_unequal(target, opponent.player, name, attempt.verdict_effort, anew)
    if not opponent.held_out:
        for stage in attempt.stages:
            keeping = " Or keep it for the verdict alone, with held_out = true in its [[opponent]]."
            refuse_if_unequal(target, opponent.player, name, stage.effort, keeping + anew)


def _wait_for_verdict(store: Store, name: str, warn: Warn, insists: bool) -> None:
    """`insists`: no one is there to see that the study was stopped short of one."""
    if StoredStudy.read(store, name).state in UNDER_WAY:
        warn(f"Waiting for the verdict of the study '{name}', to start from its result.")
        insists = True
    while (parent := StoredStudy.read(store, name)).state in UNDER_WAY:
        time.sleep(WAITING_SECONDS)
    if insists and parent.state != "finished":
        resuming = store.command(*resume_words(parent.settings))
        raise RunError(
            f"The study '{name}' ended with no verdict, so there is no result to start from. First: {resuming}"
        )


def _attempts_after(old: StoredStudy, asked: Attempt, request: Request, target: Target, warn: Warn) -> list[Attempt]:
    attempts, budget = old.settings.attempts, request.budget
    if request.extend and old.state == "finished":
        budget = budget if budget.games or budget.seconds else budget.as_much_as(attempts[-1])
        return [*attempts, planned_attempt(target, None, budget, attempts[-1])]
    if not request.extend and (last_look := _further_look(old, budget, target)):
        return [*attempts[:-1], attempts[-1].model_copy(update={"last_look": last_look})]
    if request.extend and len(attempts) == 1:
        warn(f"The study '{request.name}' is not finished, so it resumes. Extend it afterwards.")
    elif asked.arguments and all(asked.arguments != each.arguments for each in attempts):
        warn(f"The study '{request.name}' keeps the budget it was started with. Only --extend adds to it.")
    return attempts


def _further_look(old: StoredStudy, budget: Budget, target: Target) -> int | None:
    """The look at which an open verdict will have the games that --confirm-games now asks for."""
    looks = old.judgements[-1].looks if len(old.judgements) == len(old.settings.attempts) else None
    if not looks or not budget.verdict_games:
        return None
    last_look = looks.reaching(budget.verdict_games // games_per_sample(target))
    is_open = old.judgements[-1].verdict.result == "inconclusive" and last_look > looks.taken
    return last_look if is_open or last_look == old.settings.attempts[-1].last_look else None


def claimed(opening: Opening, store: Store, warn: Warn) -> Claim:
    """The study is in the store from here on, and this process owns it."""
    settings = opening.settings
    documents = _taken_from_earlier(settings, store) if opening.is_new else {}

    def claim() -> Claim:
        store.refuse_if_read_only()
        taken = is_in_optuna(store, settings.name)  # first, since this refuses another Optuna's tables
        store.create()
        if taken and not opening.row and settings.name not in store.names():
            raise InputError(
                f"{store.label} holds someone else's Optuna study '{settings.name}'. Choose another --name."
            )
        return Claim(store, settings.name, settings.model_dump_json(), opening.row, documents)

    return patiently(store, claim, warn)
