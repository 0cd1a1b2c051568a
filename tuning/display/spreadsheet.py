"""Tables as CSV: a verdict's scores by input, and a search's games."""

import csv
import io
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np

from params.schema import as_text
from sim.contract import Fault, Floats
from tuning.judge.matches import InputRow
from tuning.playing.arena import UNPLAYED
from tuning.records.log import Round
from tuning.records.settings import Settings

COLUMNS = list(InputRow.model_fields)
GAME_COLUMNS = ["effort", "seed", "purpose", "fault"]


def is_input_table(text: str) -> bool:
    return text.partition("\n")[0].strip() == ",".join(COLUMNS)


def _as_text(words: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{words}" if words.lstrip().startswith(("=", "+", "-", "@")) or words.startswith(("\t", "\r")) else words


def _encoded(rows: Iterable[Sequence[object]]) -> bytes:
    file = io.StringIO()
    csv.writer(file).writerows(rows)
    return file.getvalue().encode(errors="replace")


def input_table(rows: Sequence[InputRow]) -> bytes:
    def cells(row: InputRow) -> list[object]:
        score = "" if row.score is None else f"{row.score:z.15g}"
        seconds = "" if row.seconds is None else f"{row.seconds:.3f}"
        return [_as_text(row.input), _as_text(row.side), score, seconds, row.runs, row.failures]

    return _encoded([COLUMNS, *map(cells, rows)])


def is_game_table(text: str) -> bool:
    return text.startswith(",".join(GAME_COLUMNS))


def game_table(settings: Settings, rounds: Iterable[Round]) -> Iterator[bytes]:
    """A round at a time, since the whole may not fit in memory."""
    seats = range(1, settings.seats + 1)
    names = [f"{word}_{seat}" for word in ("player", "score") for seat in seats]
    yield _encoded([[*GAME_COLUMNS, *names, *(f"p{seat}.{name}" for seat in seats for name in settings.searched)]])
    for round_ in rounds:
        yield _encoded(_game_rows(settings, round_))


def _game_rows(settings: Settings, round_: Round) -> Iterator[list[object]]:
    knobs = settings.searched_knobs
    start = [knob.code(settings.start[knob.name]) for knob in knobs]

    def seated(side: Floats | int, row: int) -> tuple[str, list[object]]:
        if isinstance(side, int):
            return _as_text(settings.opponents[side].name), [""] * len(knobs)
        codes = side.tolist() if side.ndim == 1 else side[row].tolist()
        values = (knob.decoded(code) for knob, code in zip(knobs, codes, strict=True))
        cells: list[object] = [_as_text(each) if isinstance(each, str) else as_text(each) for each in values]
        return "start" if codes == start else "candidate", cells

    for match in round_.matches:
        faults: dict[tuple[int, int], list[str]] = {}
        for lineup, row, seat, reason in match.faults:
            faults.setdefault((lineup, row), []).append(Fault(seat, reason).told())
        lineups = match.lineups()
        for row, lineup in np.argwhere(match.scores[:, :, 0].T != UNPLAYED).tolist():
            names, values = zip(*(seated(side, row) for side in lineups[lineup]), strict=True)
            scores = match.scores[lineup, row] * (-1 if settings.minimise else 1)
            yield [
                *(_as_text(round_.effort), int(match.seeds[row]), round_.purpose),
                " ".join(faults.get((lineup, row), ())),
                *names,
                *(score + 0.0 if math.isfinite(score) else "" for score in scores.tolist()),
                *chain.from_iterable(values),
            ]
