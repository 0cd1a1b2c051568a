"""A study as Optuna and its dashboard see it: some of the sets that played, each with the model's estimate for it."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from params.schema import Knob, Values
from sim.process import clock
from tuning.display.studies import by_importance, headline, unit_name
from tuning.display.text import match_sentence
from tuning.records.journal import CURVES, TRIALS, TrialCount
from tuning.records.log import round_key
from tuning.records.summary import StoredStudy
from tuning.store.database import Store
from tuning.store.documents import Journal
from tuning.store.optuna_studies import EARLIER, created, emptied, loaded, move, opened_optuna

# Optuna takes a millisecond or two to store each parameter of a trial.
MOST_TRIALS, MOST_WHILE_UNFINISHED, MOST_KNOBS = 200, 40, 32
GAMES_A_TRIAL = 10
FIRST_SECONDS = 5.0  # before a running study is first shown
CPU_SHARE = 0.01  # of one core, for showing a running study
ABOUT = (
    "The best trial is the result. The others are some of the sets that played, but none that the model rates above "
    "the result. Believe the verdict, and not a trial's value."
)


class ShownSet(NamedTuple):
    values: Values
    gain: float  # over the start
    effort: str


def sync(store: Store, study: StoredStudy, between_trials: Callable[[], None] = lambda: None) -> int:
    """Derives the whole view from the log, in place of what it was. Returns the number of its trials."""
    settings = study.settings
    sets = shown_sets(store, study) if study.games or study.verdict else []
    ranges = {knob.name: _range(knob, sets) for knob in settings.knob_schema} if sets else {}
    with opened_optuna(store) as storage:
        if (before := loaded(storage, settings.name)) and _is_from_earlier_release(before):
            move(storage, settings.name, settings.name + EARLIER)
        view = emptied(storage, settings.name, settings.minimise, _value_name(study))
        view.set_user_attr("about", ABOUT)
        for each in sets:
            between_trials()
            view.add_trial(
                optuna.trial.create_trial(
                    params=each.values,
                    distributions={name: ranges[name] for name in each.values},
                    value=each.gain,
                    user_attrs={"effort": each.effort} | ({"result": True} if each is sets[-1] else {}),
                )
            )
        for key, words in _description(study).items():  # last, so that a view with the right state is whole
            view.set_user_attr(key, words)
    return len(sets)


def sync_if_behind(store: Store, name: str, leaves_earlier: bool = False) -> None:
    """As after a kill, or a delete in optuna-dashboard. A running study sees to its own.

    What an earlier release wrote stays as long as its best trial is the result, and with `leaves_earlier` in any case.
    """
    if store.read_only:
        return
    study = StoredStudy.read(store, name)
    with opened_optuna(store) as storage:
        if study.state == "running":
            created(storage, name, study.settings.minimise)
            return
        view = loaded(storage, name)
        if view and view.user_attrs.get("state") == _state(study):
            return
        if view and _is_from_earlier_release(view) and not study.knob_curves:
            has_result = any(each.user_attrs.get("result") for each in view.get_trials(deepcopy=False))
            if leaves_earlier or has_result or not study.verdict:
                return
    sync(store, study)


def _is_from_earlier_release(view: optuna.Study) -> bool:
    return "about" not in view.user_attrs and bool(view.get_trials(deepcopy=False))


class Follower:
    """Keeps a running study's view up to date: ever more seldom, and once more at its end."""

    def __init__(self, store: Store, name: str) -> None:
        self._store, self._name = store, name
        self._began = clock.now()
        self._due = self._began + FIRST_SECONDS

    def __call__(self, state: str, journal: Journal, between_trials: Callable[[], None]) -> None:
        if state == "running" and clock.now() < self._due:
            return
        began = time.thread_time()
        study = replace(StoredStudy.read(self._store, self._name), state=state)
        with suppress(KeyError):  # it was deleted in optuna-dashboard meanwhile
            journal.write(TRIALS, TrialCount(count=sync(self._store, study, between_trials)))
        self._due = clock.now() + max(clock.now() - self._began, (time.thread_time() - began) / CPU_SHARE)


def shown_sets(store: Store, study: StoredStudy) -> list[ShownSet]:
    """In the order in which they played, and last the result. Only that has every knob."""
    settings, verdict = study.settings, study.verdict
    effort = verdict.effort if verdict else settings.stages[0].effort
    curves = study.journal.read(CURVES)
    if not curves:
        return [ShownSet(study.params, verdict.interval.middle if verdict else 0.0, effort)]
    knobs = settings.searched_knobs
    result = np.array([knob.code(study.params[knob.name]) for knob in knobs])
    result_gain = float(curves.gains(knobs, result[None])[0])
    most = MOST_TRIALS if study.state == "finished" else MOST_WHILE_UNFINISHED
    count = min(most, study.games // GAMES_A_TRIAL)
    places = sorted(settings.searched.index(curve.name) for curve in by_importance(study)[:MOST_KNOBS])
    played = _played_rows(store, study, count)
    found = []
    if played:
        gains = curves.gains(knobs, np.array(list(played))).tolist()
        for (row, row_effort), gain in zip(played.items(), gains, strict=True):
            if gain > result_gain if settings.minimise else gain < result_gain:
                values = {knobs[place].name: knobs[place].decoded(row[place]) for place in places}
                found.append(ShownSet(values, gain, row_effort))
    evenly = np.linspace(0, len(found), min(count, len(found)), endpoint=False).astype(int)
    return [*(found[place] for place in evenly), ShownSet(study.params, result_gain, effort)]


def _played_rows(store: Store, study: StoredStudy, count: int) -> dict[tuple[float, ...], str]:
    """Some more than `count`, each with its effort. More are from early rounds, in which the search moves most."""
    rounds = study.stages[-1].rounds_learnt
    numbers = sorted({int(rounds * (place / count) ** 2) for place in range(count)})
    played: dict[tuple[float, ...], str] = {}
    for number in numbers:
        if round_ := store.document(study.settings.name, round_key(number)):
            rows = np.vstack([match.first for match in round_.matches])
            for row in rows[: math.ceil(4 * count / len(numbers))].tolist():
                played.setdefault(tuple(row), round_.effort)
    return played


def _range(knob: Knob, sets: list[ShownSet]) -> BaseDistribution:
    """Of the values that played. Optuna's importances could not tell those apart in a range that is far wider."""
    values = [each.values[knob.name] for each in sets if knob.name in each.values]
    if not knob.numeric:
        return CategoricalDistribution([option for option in knob.options if option in values])
    low, high = min(map(float, values)), max(map(float, values))
    if knob.kind == "int":
        return IntDistribution(int(low), int(high), log=knob.log)
    return FloatDistribution(low, high, log=knob.log)


def _value_name(study: StoredStudy) -> str:
    source = "as modelled" if study.knob_curves else "by the verdict"
    return f"{unit_name(study.settings)} over the starting values, {source}"


def _state(study: StoredStudy) -> str:
    verdict_games = f" and {study.verdict.games:,} in verdict {study.verdict.attempt}" if study.verdict else ""
    return f"{study.state}, after {study.games:,} search games{verdict_games}"


def _description(study: StoredStudy) -> dict[str, str]:
    return {
        "verdict": match_sentence(study.verdict) if study.verdict else "none yet",
        "warnings": " ".join(headline(study).warnings) or "none",
        "state": _state(study),
    }
