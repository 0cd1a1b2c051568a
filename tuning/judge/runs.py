"""What each side scored on each input, in a game for one."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from sim.contract import Target
from tuning.playing.matches import Played


class InputRow(BaseModel, frozen=True):
    """Means are over the runs that finished."""

    input: str
    side: str
    score: float | None
    seconds: float | None
    runs: int
    failures: int


def input_rows(target: Target, matches: Sequence[tuple[Sequence[str], Played]]) -> list[InputRow]:
    """Each match comes with the names of its two sides."""
    names = target.start_names
    runs: dict[tuple[int, str], list[tuple[float, float]]] = {}  # by start and side: scores and seconds
    for sides, played in matches:
        starts = (played.seeds % target.starts if target.starts else played.seeds).tolist()
        scores = -played.scores[:, :, 0] if target.minimise else played.scores[:, :, 0]
        seconds = np.full_like(scores, np.nan) if played.seconds is None else played.seconds
        for side, own_scores, own_seconds in zip(sides, scores.tolist(), seconds.tolist(), strict=True):
            for start, score, took in zip(starts, own_scores, own_seconds, strict=True):
                runs.setdefault((start, side), []).append((score, took))
    return [
        InputRow(
            input=names[start] if names else f"seed {start}",
            side=side,
            score=_mean([score for score, _ in own]),
            seconds=_mean([took for _, took in own]),
            runs=len(own),
            failures=sum(not np.isfinite(score) for score, _ in own),
        )
        for (start, side), own in sorted(runs.items(), key=lambda entry: entry[0][0])
    ]


def _mean(numbers: Sequence[float]) -> float | None:
    known = [number for number in numbers if np.isfinite(number)]
    return sum(known) / len(known) if known else None
