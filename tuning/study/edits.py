"""A bot that has changed since a study: what differs, and what that study's games still say."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from params.schema import Knob, Schema, as_text
from sim.contract import Floats
from tuning.records.log import Earlier, EarlierDuels, Round
from tuning.records.settings import Settings
from tuning.records.summary import StoredStudy
from tuning.search.method import Duels
from tuning.search.mirrored import Mirrored
from tuning.stages.ladder import space_of
from tuning.stages.reading import Reader

# Of the earlier games, only the latest are taken.
MOST_VALUES = 1_000_000  # duels times knobs
MOST_LEVELS = 3  # efforts, and versions of the bot


@dataclass(frozen=True)
class Edits:
    added: list[str]
    removed: list[str]
    edited: dict[str, str]  # by knob: its value now, which the study neither began nor ended with

    @staticmethod
    def since(study: StoredStudy, schema: Schema) -> "Edits":
        known = [study.settings.defaults, study.settings.start, study.params, *study.results]
        return Edits(
            added=[knob.name for knob in schema if knob.name not in study.params],
            removed=[name for name in study.params if name not in schema.by_name],
            edited={
                knob.name: as_text(knob.default)
                for knob in schema
                if knob.name in study.params and all(values[knob.name] != knob.default for values in known)
            },
        )

    def lines(self, study: str) -> list[str]:
        edited = [f"{name} = {value}" for name, value in self.edited.items()]
        parts = {"Added": self.added, "Removed": self.removed, "Edited": edited}
        lines = [f"{word} since '{study}': {', '.join(names)}." for word, names in parts.items() if names]
        if self.added and self.removed:
            lines.append(f"If a knob was renamed, keep its old name in its mark: // tune: {self.removed[0]}")
        return lines or [f"No knob was added, removed or edited since '{study}'."]


def earlier_duels(old: Settings, inherited: Earlier, rounds: Iterable[Round], new: Settings) -> Earlier:
    """From the `old` study's rounds, and from what it took from one before it.

    Duels in which a set failed are left out, since the edit may have mended that.
    """
    kept: deque[EarlierDuels] = deque()
    room = MOST_VALUES // len(new.searched)
    knobs = space_of(new).knobs
    for duels in _all_duels(old, inherited, rounds):
        is_whole = ~duels.failed.any(axis=0) & ~np.isnan(duels.leads)
        if not is_whole.any():
            continue
        first, second = (
            np.column_stack([_column(side[is_whole], old, knob, new) for knob in knobs])
            for side in (duels.first, duels.second)
        )
        kept.append(
            EarlierDuels(
                first=first,
                second=second,
                leads=duels.leads[is_whole],
                level=duels.kind.level,
                is_dear=duels.kind.is_dear,
                against_start=duels.against_start,
                slope=duels.slope,
                repeats=duels.repeats,
            )
        )
        room -= len(first)
        while len(kept) > 1 and (room < 0 or kept[0].level <= duels.kind.level - MOST_LEVELS):
            room += len(kept.popleft().leads)
    first_level = kept[0].level if kept else 0
    return Earlier(
        duels=[each.model_copy(update={"level": each.level - first_level}) for each in kept],
        edits=[level - first_level for level in (*inherited.edits, inherited.levels) if level > first_level],
    )


def _all_duels(old: Settings, inherited: Earlier, rounds: Iterable[Round]) -> Iterator[Duels]:
    yield from (each.as_duels() for each in inherited.duels)
    reader = Reader(old, Mirrored(space_of(old)), inherited.levels)
    for round_ in rounds:
        yield from reader.duels(round_)


def _column(rows: Floats, old: Settings, knob: Knob, new: Settings) -> Floats:
    """The knob's codes in those rows. One that was not searched then, or not as this kind, stays at its start."""
    start = knob.code(new.start[knob.name])
    before = old.knob_schema[knob.name] if knob.name in old.searched else None
    if not before or before.numeric != knob.numeric or not set(before.options) <= set(knob.options):
        return np.full(len(rows), start)
    codes = rows[:, old.searched.index(knob.name)]
    if knob.numeric:
        return np.clip(codes, knob.low, knob.high)
    return np.array([knob.code(option) for option in before.options])[codes.astype(int)]
