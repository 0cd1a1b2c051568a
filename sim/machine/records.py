"""The records that kernels work in, as numpy layouts. Nothing here needs numba."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from params.schema import Knob
from sim.contract import Player

Record = Any  # one element of a structured array; kernels get it by pointer, with no reference counting
Array = Any
Pointer = Any


def knob_fields(knobs: Iterable[Knob]) -> list[tuple[str, type]]:
    """Record fields that let a kernel read each knob by name."""
    return list({knob.name: np.float64 if knob.kind == "float" else np.int64 for knob in knobs}.items())


def layout(*fields: tuple[Any, ...]) -> np.dtype[np.void]:
    return np.dtype(list(fields), align=True)


def player_records(record: np.dtype[np.void], players: Sequence[Player], games: int) -> Array:
    """A row a game and a column a seat, with each player's values in the fields of those names."""
    row = np.zeros(len(players), record)
    for seat, player in enumerate(players):
        for name, value in player.values.items():
            row[name][seat] = value
    bots = np.tile(row.view(np.uint8), (games, 1)).view(record)
    for seat, player in enumerate(players):
        if player.probes:
            for knob, column in zip(player.probes.knobs, player.probes.table.T, strict=True):
                bots[knob.name][:, seat] = column
    return bots
