"""From a match's games to a conclusion that its faults, its skew or its repeats cannot have made."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from pydantic import BaseModel

from params.errors import InputError
from sim.contract import Floats, Seeds, Target
from tuning.judge import statistics
from tuning.judge.results import Conclusion, Interval, Loss, MatchResult, Measure
from tuning.playing.matches import Played

FEWEST_SAMPLES = 6  # winning every one of fewer is not yet a chance of 2.5%
OUTLYING = 5  # times the middle four fifths of the scores, past which a score is a disaster or a windfall
LOSSES_SHOWN = 5
LONGEST_CYCLE = 512

Floor = Callable[[Floats, float], float]


def judged(target: Target, played: Played, effort: str, attempt: int = 1, look: int | None = None) -> MatchResult:
    """The interval is always 95%; a later attempt needs more than that to be called.

    `look` counts from 1, in a match that may stop at any of its planned looks.
    """
    period = target.starts or period_of(played) or 2**62
    _, starts = np.unique(played.seeds % period, return_inverse=True)

    def by_start(doubt: int) -> Floats:
        return np.bincount(starts, played.leads(doubt) / np.bincount(starts)[starts]).astype(float)

    leads = by_start(0)
    at_worst, at_best = (by_start(-1), by_start(1)) if played.void_games else (leads, leads)
    floor = _solo_floor(played, leads) if played.solo else statistics.lead_floor
    tail = statistics.error_at_look(0.025, look)
    interval = Interval(statistics.mean(leads), floor(at_worst, tail), -floor(-at_best, tail))
    error = statistics.error_at_look(statistics.error_allowed(attempt), look)
    result: Conclusion = "inconclusive"
    if 0.5 ** len(leads) <= error:
        result = "better" if floor(at_worst, error) > 0 else "worse" if floor(-at_best, error) > 0 else result
    against = objections(target, played)
    notes = [*against, *_notes(target, played, leads, result)]
    if not played.solo:
        sweep = 1 - 1 / (len(leads) + 1)  # as if there had been one tie more, since a sweep has no finite Elo
        middle = float(np.clip(interval.middle, -sweep, sweep))
        interval = Interval(*map(statistics.elo_of_lead, interval._replace(middle=middle)))
    has_loss = (leads < 0) | (np.bincount(starts, played.defeats()) > 0)
    by_lead = np.argsort(leads, kind="stable")
    worst = by_lead[has_loss[by_lead]][:LOSSES_SHOWN].tolist()
    wins, draws, defeats = played.tally() if target.seats == 2 and not played.apart else (None, None, None)
    failed = np.bincount(starts, played.failures()[0]) > 0
    interval = interval.negated() if target.minimise else interval
    return MatchResult(
        **dict(Measure.of(interval, played.games, played.solo, played.relative, target.minimise)),
        wins=wins,
        draws=draws,
        defeats=defeats,
        failures=played.failed_games() if played.failures().any() else None,
        failed_starts=(int(failed.sum()), len(failed)) if failed.any() else None,
        result="inconclusive" if against and result == "better" else result,
        effort=effort,
        speed=target.efforts.speed_of(effort),
        note="; ".join(notes) or None,
        too_few=len(leads) < FEWEST_SAMPLES or None,
        fails_more=bool(_failure_objection(played)) or None,
        won=int((leads > 0).sum()) if played.solo else None,
        lost=int((leads < 0).sum()) if played.solo else None,
        losses=[_loss(target, played, np.flatnonzero(starts == start), float(leads[start])) for start in worst] or None,
    )


def _loss(target: Target, played: Played, places: Seeds, lead: float) -> Loss:
    """`places` are those of all the seeds of one start."""
    place = int(places[np.argmin(played.leads()[places])])
    seed, names = int(played.seeds[place]), target.start_names
    return Loss(
        seed=seed,
        name=names[seed % len(names)] if names else f"seed {seed}",
        lead=-lead if target.minimise else lead,
        seat=played.worst_seat(place),
        failed=bool(played.failures()[0, place]) or None,
    )


def refuse_too_few_starts(target: Target) -> None:
    if target.starts and target.starts // 2 < FEWEST_SAMPLES:
        raise InputError(
            f"{target.reference} has only {target.starts} different inputs, openings or starts, which is too few for a "
            f"verdict. Half are kept for it, so give at least {2 * FEWEST_SAMPLES}, and better some hundreds."
        )


def _solo_floor(played: Played, leads: Floats) -> Floor:
    """Allows for one start that was not met, as bad as the largest difference or disaster that was."""
    scores = played.scores[np.isfinite(played.scores)]
    largest = float(np.abs(leads).max())
    if len(scores):
        low, middle, high = np.quantile(scores, [0.1, 0.5, 0.9], method="nearest").tolist()
        farthest = max(abs(score - middle) for score in played.score_range())
        if farthest > OUTLYING * (high - low) and not played.relative:
            largest = max(largest, farthest)
        if np.ptp(leads) <= 1e-9 * largest and high - low <= largest * (1 + 1e-9):  # no sign of what may go wrong
            largest = max(largest, 1.0 if played.relative else abs(middle))
    return partial(_floor_below, -largest or -1.0)


def _floor_below(worst: float, leads: Floats, error: float) -> float:
    return statistics.skewed_floor(leads, min(worst, float(leads.min())), error)


def objections(target: Target, played: Played) -> list[str]:
    """Why the first cannot be called better, whatever its score."""
    return [*_failure_objection(played), *_cycle_objection(None if target.starts else period_of(played))]


def _failure_objection(played: Played) -> list[str]:
    own, other = played.failures()
    if not statistics.clearly_more(int((own & ~other).sum()), int((other & ~own).sum())):
        return []
    return [f"it failed on {own.sum():,} seeds and its rival on {other.sum():,}, so it cannot be called better"]


def period_of(played: Played) -> int | None:
    """The number of starts, if the scores plainly follow from `seed % that`."""
    seeds = played.seeds[: 8 * LONGEST_CYCLE]
    rows = np.nan_to_num(played.scores[:, : len(seeds)]).swapaxes(0, 1).reshape(len(seeds), -1)
    kinds = np.unique(rows, axis=0, return_inverse=True)[1].ravel()
    commonest = np.bincount(kinds).max()
    if len(seeds) - commonest >= 20:
        for period in range(2, min(LONGEST_CYCLE, len(seeds) // 3) + 1):
            starts = seeds % period
            by_start = np.empty(period, int)
            by_start[starts] = kinds
            if (by_start[starts] == kinds).all():
                return period
    return None


def _cycle_objection(cycle: int | None) -> list[str]:
    if not cycle:
        return []
    return [
        f"the games repeat every {cycle} seeds, so each was counted once and none is new to a search. "
        f"Say starts = {cycle} in [match]"
    ]


def _notes(target: Target, played: Played, leads: Floats, result: Conclusion) -> list[str]:
    notes, count = [], len(leads)
    if played.void_games:
        notes.append(
            f"{played.void_games:,} games had no result, and the interval allows for any way they might have gone"
        )
    if target.starts and count < len(played.seeds):
        notes.append(f"each of the {count:,} starts counts once")
    if count > 1 and np.ptp(leads) <= 1e-12 * np.abs(leads).max():
        tie = ", a tie, so the two may play identically" if not leads[0] else ""
        notes.append(f"zero variance: every seed gave the same result{tie}")
    elif not target.starts and (distinct := few_distinct_games(played)):
        notes.append(
            f"only {distinct} different games were seen. If there are so few starts, say how many in [match] starts"
        )
    if played.solo and result == "better":
        notes.append(f"a disaster on fewer than one start in {max(2, count // 3):,} could have been missed")
        if statistics.clearly_more(int((leads < 0).sum()), int((leads > 0).sum())):
            advice = "" if played.relative else ". If each should count alike, say relative = true in [match]"
            notes.append(f"the mean is better, but most starts ({(leads < 0).mean():.0%}) got worse{advice}")
    return notes


def few_distinct_games(played: Played) -> int:
    """How many games differed, if suspiciously few; else 0. Scores with many digits do not repeat by chance."""
    scores = played.scores[0][np.isfinite(played.scores[0]).all(axis=1)]
    fractions = np.round(scores % 1, 9)
    have_many_digits = len(np.unique(fractions)) > 2 and (np.round(fractions, 4) != fractions).any()
    distinct = len(np.unique(scores, axis=0))
    return distinct if have_many_digits and len(played.seeds) >= 50 and distinct < len(played.seeds) / 4 else 0


class InputRow(BaseModel, frozen=True):
    """What one side scored on one input, in a game for one. Means are over the runs that finished."""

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
