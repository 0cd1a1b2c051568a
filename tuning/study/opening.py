"""What comes before any game of a study: check everything, and then make, resume or extend it in the store."""

from collections.abc import Callable
from dataclasses import dataclass

from params.errors import InputError
from sim.contract import Target
from tuning.judge.matches import refuse_too_few_starts
from tuning.records.journal import INHERITANCE, Inheritance
from tuning.records.settings import Attempt, Choices, Settings
from tuning.records.summary import StoredStudy
from tuning.search.method import SEARCH_VERSION
from tuning.stages.ladder import method_state
from tuning.store.database import Store, StudyRow
from tuning.store.ownership import Claim, patiently, refuse_if_running
from tuning.store.trials import optuna_names, optuna_storage
from tuning.study.budget import Budget, planned_attempt
from tuning.study.differences import changed_parts, refuse_if_different
from tuning.study.sets import SetResolver
from tuning.study.setup import settings_for

Warn = Callable[[str], None]


@dataclass(frozen=True)
class Request:
    name: str
    choices: Choices  # those that are not set keep a stored study's values
    budget: Budget
    extend: bool


@dataclass(frozen=True)
class Opening:
    """A study that is about to run."""

    settings: Settings
    row: StudyRow | None  # None for a new one
    inheritance: Inheritance | None
    has_work: bool

    @property
    def resumes(self) -> bool:
        return bool(self.row and self.row.state != "finished")


def checked(request: Request, target: Target, store: Store, warn: Warn) -> Opening:
    """Raises for any mistake in the input, and changes nothing in the store."""
    row = store.row(request.name) if request.extend or request.name in store.names() else None
    if row:
        refuse_if_running(row)
    old = StoredStudy.of(store, row) if row else None
    refuse_too_few_starts(target)
    for note in target.notes:
        warn(f"Warning: {note}")
    sets = SetResolver(target, store, warn)
    settings = settings_for(request.name, target, request.choices, sets, old.settings if old else None, warn)
    attempts = [planned_attempt(target, settings.choices.effort, request.budget)]
    if old:
        refuse_if_different(old, settings, request.budget, store)
        attempts = _attempts_after(old, attempts[0], request, target, warn)
    else:
        target.check_knobs(settings.searched_knobs, settings.start)
    settings = settings.model_copy(update={"attempts": attempts})
    has_work = request.extend or not old or old.state != "finished"
    for opponent in settings.opponents if has_work else ():
        target.pin(opponent.player)
    origin = settings.choices.origin
    parent = StoredStudy.read(store, origin) if not old and isinstance(origin, str) and sets.is_study(origin) else None
    return Opening(settings, row, _inheritance(parent, settings) if parent else None, has_work)


def _attempts_after(old: StoredStudy, asked: Attempt, request: Request, target: Target, warn: Warn) -> list[Attempt]:
    attempts, budget = old.settings.attempts, request.budget
    if request.extend and old.state == "finished":
        budget = budget if budget.games or budget.seconds else budget.as_much_as(attempts[-1])
        return [*attempts, planned_attempt(target, None, budget, attempts[-1])]
    if request.extend and len(attempts) == 1:
        warn(f"The study '{request.name}' is not finished, so it resumes. Extend it afterwards.")
    elif asked.arguments and all(asked.arguments != each.arguments for each in attempts):
        warn(f"The study '{request.name}' keeps the budget it was started with. Only --extend adds to it.")
    return attempts


def _inheritance(parent: StoredStudy, new: Settings) -> Inheritance | None:
    old = parent.settings
    if not parent.stages or parent.stages[-1].search_version != SEARCH_VERSION:
        return None
    if old.choices.sampler != new.choices.sampler:
        return None
    stage = parent.stages[-1]
    return Inheritance(
        knobs=[knob.described() for knob in old.searched_knobs],
        start=old.start,
        state=method_state(stage.state),
        same_games=not changed_parts(old.fingerprint, new.fingerprint)
        and stage.effort == new.stages[0].effort
        and old.choices.against == new.choices.against
        and old.choices.held == new.choices.held,
    )


def claimed(opening: Opening, store: Store, warn: Warn) -> Claim:
    """The study is in the store from here on, and this process owns it."""
    settings = opening.settings
    documents = {INHERITANCE.name: opening.inheritance.model_dump_json()} if opening.inheritance else {}

    def claim() -> Claim:
        store.create()
        if not opening.row:
            _refuse_if_name_is_taken(store, settings.name)
        return Claim(store, settings.name, settings.model_dump_json(), opening.row, documents)

    return patiently(store, claim, warn)


def _refuse_if_name_is_taken(store: Store, name: str) -> None:
    storage = optuna_storage(store)
    with store.explaining():
        taken = optuna_names(storage, name)
    storage.engine.dispose()
    if taken and name not in store.names():
        raise InputError(f"{store.label} holds someone else's Optuna study '{taken[0]}'. Choose another --name.")
