"""What the store knows about a study, and whether its values may be shipped. It needs neither the target nor Optuna."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel

from params.files import is_small_file
from params.marks.source import code_hash
from params.schema import Knob, Value, Values
from tuning.judge.results import Explanation, MatchResult, Verdict
from tuning.playing.faults import FaultCount
from tuning.records.commands import repeating_commands, set_in_words
from tuning.records.estimate import Curve, Strength, strength, strength_curve
from tuning.records.journal import (
    CURVES,
    LARGE_KEYS,
    TRIALS,
    WAITING,
    Judgement,
    KnobCurve,
    Progress,
    StageRecord,
    explanation_key,
    judgement_key,
    stage_key,
)
from tuning.records.settings import Settings
from tuning.search.findings import sentence
from tuning.store.database import Store, StudyRow
from tuning.store.documents import InMemory
from tuning.store.ownership import live_owner

BOUND_MARGIN = 0.06  # of the way from the start


class KnobChange(BaseModel, frozen=True):
    name: str
    help: str
    start: Value
    value: Value
    spread: float | None  # a standard error of the value, on the knob's scale
    # What undoing the change costs, with a 95% margin, once `tune explain` has measured it.
    effect: float | None
    error: float | None
    measurable: bool
    at_bound: bool

    @property
    def moved(self) -> bool:
        return self.value != self.start


class Summary(BaseModel, frozen=True):
    """While an extension is unfinished, `params` and `verdict` stay those of the last attempt that was judged."""

    study: str
    state: str
    trials: int
    games: int
    params: Values
    verdict: Verdict | None
    strength: Strength | None
    target: str
    baseline: str  # `default`, or what --from named
    against_default: MatchResult | None  # None where the verdict is that match
    created: date | None
    attempt: int
    search_version: int | None
    knobs: list[KnobChange]
    curves: list[KnobCurve] | None  # None for a study with no log
    findings: list[str]
    faults: list[FaultCount]
    progress: str
    commands: list[str]


@dataclass(frozen=True)
class StoredStudy:
    state: str
    settings: Settings
    progress: Progress
    journal: InMemory  # each document is parsed when it is first needed, so that a list of studies is quick

    @staticmethod
    def read(store: Store, name: str, whole: bool = False) -> "StoredStudy":
        """Only the `whole` has the verdict's games."""
        return StoredStudy.of(store, store.row(name), whole)

    @staticmethod
    def of(store: Store, row: StudyRow, whole: bool = False) -> "StoredStudy":
        journal = InMemory(store.documents(row, but="" if whole else LARGE_KEYS))
        state = "interrupted" if row.state == "running" and not live_owner(row) else row.state
        if state not in ("running", "finished") and journal.read(WAITING):
            state = "queued"
        settings = Settings.model_validate_json(row.settings)
        return StoredStudy(state, settings, Progress.model_validate_json(row.progress), journal)

    @cached_property
    def stages(self) -> list[StageRecord]:
        """Those that have begun."""
        return list(filter(None, (self.journal.read(stage_key(index)) for index in range(len(self.settings.stages)))))

    @cached_property
    def judgements(self) -> list[Judgement]:
        attempts = range(1, len(self.settings.attempts) + 1)
        return list(filter(None, (self.journal.read(judgement_key(attempt)) for attempt in attempts)))

    @cached_property
    def explanation(self) -> Explanation | None:
        return self.journal.read(explanation_key(len(self.judgements)))

    @property
    def games(self) -> int:
        """Of the search."""
        latest = self.judgements if self.state == "finished" else self.stages
        return latest[-1].games if latest else 0

    @property
    def params(self) -> Values:
        latest = self.judgements or self.stages
        return latest[-1].params if latest else self.settings.start

    @property
    def results(self) -> list[Values]:
        """By attempt. Any of them may have been exported."""
        return [judgement.params for judgement in self.judgements]

    @property
    def verdict(self) -> Verdict | None:
        if not self.judgements:
            return None
        known = {"against": _start_in_words(self.settings), "minimise": self.settings.minimise or None}
        return self.judgements[-1].verdict.model_copy(update=known)

    @property
    def against_defaults(self) -> MatchResult | None:
        """Whichever match was played against them, if any was."""
        verdict = self.verdict
        if (
            verdict
            and self.settings.start == self.settings.knob_schema.defaults()
            and not self.settings.moved_into_range
        ):
            return verdict.against_default or verdict
        return verdict.against_default if verdict else None

    @cached_property
    def changed_files(self) -> list[Path]:
        return changed_files(self.settings)

    @cached_property
    def curve(self) -> Curve | None:
        return strength_curve(self.settings, self.stages)

    @cached_property
    def knob_curves(self) -> list[KnobCurve] | None:
        curves = self.journal.read(CURVES)
        return curves.knobs if curves else None

    @cached_property
    def summary(self) -> Summary:
        settings = self.settings
        stage = self.stages[-1] if self.stages else None
        trials = self.journal.read(TRIALS)
        return Summary(
            study=settings.name,
            state=self.state,
            trials=trials.count if trials else stage.trials if stage else 0,
            games=stage.games if stage else 0,
            params=self.params,
            verdict=self.verdict,
            strength=None if self.verdict and not self.verdict.games else self._strength,
            target=settings.target,
            baseline=settings.baseline,
            against_default=self.verdict.against_default if self.verdict else None,
            created=settings.created,
            attempt=len(settings.attempts),
            search_version=stage.search_version if stage else None,
            knobs=knob_changes(settings, stage, self.params, self._effects),
            curves=self.knob_curves,
            findings=list(map(sentence, stage.findings if stage else [])),
            faults=self.progress.faults,
            progress=self.progress.line,
            commands=repeating_commands(settings),
        )

    @property
    def _strength(self) -> Strength | None:
        return strength(self.settings, self.stages, strength_curve(self.settings, self.stages, only_now=True))

    @cached_property
    def _effects(self) -> dict[str, tuple[float, float]]:
        effects = self.judgements[-1].effects if self.judgements else []
        return {each.name: (each.effect, each.error) for each in effects}


def _start_in_words(settings: Settings) -> str:
    origin = f"{settings.baseline}'s values in today's bot" if settings.is_from_another_bot else settings.baseline
    changed = {name: settings.start[name] for name in (*settings.choices.held, *settings.moved_into_range)}
    return set_in_words(origin, changed)


def knob_changes(
    settings: Settings, stage: StageRecord | None, params: Values, effects: Mapping[str, tuple[float, float]]
) -> list[KnobChange]:
    numbers = [knob.name for knob in settings.searched_knobs if knob.numeric]
    latest = next((point.spreads for point in reversed(stage.checkpoints) if point.spreads), []) if stage else []
    spreads = dict(zip(numbers, latest, strict=False))

    def change(knob: Knob) -> KnobChange:
        start = settings.start[knob.name]
        value = params[knob.name]
        effect, error = effects.get(knob.name, (None, None))
        return KnobChange(
            name=knob.name,
            help=knob.help,
            start=start,
            value=value,
            spread=spreads.get(knob.name),
            effect=effect,
            error=error,
            measurable=value != start if effect is None else abs(effect) > (error or 0),
            at_bound=knob.numeric and _rests_on_a_bound(knob, float(start), float(value)),
        )

    return list(map(change, settings.searched_knobs))


def _rests_on_a_bound(knob: Knob, start: float, value: float) -> bool:
    """Only if the search took it there, and the bot could go further."""
    fenced = knob.fenced(start)
    if knob.limits and (knob.high >= knob.limits[1] if value > start else knob.low <= knob.limits[0]):
        return False
    bound = 1.0 if value > start else 0.0
    return abs(fenced.fraction(value) - bound) < BOUND_MARGIN * abs(fenced.fraction(start) - bound)


def loses(match: MatchResult) -> bool:
    return match.result == "worse" or bool(match.fails_more)


def objection(verdict: Verdict | None, counts_defaults: bool = True) -> str | None:
    """It completes "These values ...". A gain on a poor start may still leave the bot below its defaults."""
    matches = [verdict, verdict.against_default if counts_defaults else None] if verdict else []
    for match in filter(loses, filter(None, matches)):
        return f"{'played worse' if match.result == 'worse' else 'failed more often'} than {match.against}"
    return None


def changed_files(settings: Settings, written: Sequence[Path] = ()) -> list[Path]:
    """The bot's files whose code is not what was judged. Those to be `written` may be the bot's in another place."""
    judged = {Path(path): code for path, code in (settings.code or {}).items()}

    def code_of(path: Path) -> str | None:
        return code_hash(path, settings.start) if is_small_file(path) else None

    places = {path: path for path in judged}
    strangers = []
    for path in (each for each in map(Path.resolve, written) if each not in judged):
        code = code_of(path)
        twin = next((each for each in judged if judged[each] == code), None)
        if twin:
            places = {each: path.parent / os.path.relpath(each, twin.parent) for each in judged} | {twin: path}
        elif settings.sources:
            strangers.append(path)
    return strangers + [
        place for path, place in places.items() if os.path.exists(place) and code_of(place) != judged[path]
    ]


def is_usable(study: StoredStudy) -> bool:
    """`export` refuses by the same, so no message advises what it would refuse."""
    verdict = study.verdict
    return bool(verdict and verdict.games) and not objection(verdict) and not study.changed_files
