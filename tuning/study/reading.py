"""Reads the log into the model, whichever method asked for the games, and says what the model has found."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from params.schema import Knob
from sim.contract import FORFEIT, TIMED_OUT, Floats, Player
from tuning.judge.statistics import ELO_PER_LOG_ODDS, Z_95
from tuning.playing.matches import NO_SCORES, Played, ScoreRange
from tuning.records.journal import Bearing, Curves, KnobCurve, Profile
from tuning.records.log import LoggedMatch, Round
from tuning.records.settings import Settings
from tuning.search.belief import SLIGHT, Belief, Kind
from tuning.search.findings import Circle, Finding
from tuning.search.hills import Hill
from tuning.search.method import Duels
from tuning.search.mirrored import Mirrored

CURVE_POINTS = 15
OVERCONFIDENCE = 1.4  # of the errors, as measured. Each knob is fitted as if the others were known.
PLAINLY_MISLED, SURE = 0.9, 0.975  # chances


class Reader:
    def __init__(self, settings: Settings, search: Mirrored, first_level: int = 0) -> None:
        """Levels before the `first_level` are those of earlier versions of the bot."""
        self._settings = settings
        self.rounds_read = 0
        self._first_level = first_level
        self._efforts: list[str] = []  # by level, from there
        self.search = search
        self._space = search.space
        self._start = search.space.row(settings.start)
        self._score_ranges: defaultdict[str, ScoreRange] = defaultdict(lambda: NO_SCORES)  # by effort
        # By effort and opponent: the samples won against it, and those played. One is imagined, and drawn.
        self._records: defaultdict[tuple[str, int], Floats] = defaultdict(lambda: np.array([0.5, 1.0]))

    def leads(self, match: LoggedMatch, effort: str) -> Floats:
        """A solo failure is priced by the scores that have been read."""
        return match.played(self._settings.relative).leads(known=self._score_ranges[effort])

    def read(self, round_: Round) -> list[Duels]:
        """Returns what it told the model."""
        told = self.duels(round_)
        for duels in told:
            self.search.tell(duels)
        return told

    def duels(self, round_: Round) -> list[Duels]:
        """Of the next round of the log."""
        effort = round_.effort
        self.rounds_read += 1
        if self._efforts[-1:] != [effort]:
            self._efforts.append(effort)
        if self._settings.solo:
            for match in round_.matches:
                self._score_ranges[effort] = match.played(False).score_range(self._score_ranges[effort])
        matches: Iterable[LoggedMatch] = round_.matches
        if round_.purpose in ("trial", "race"):
            matches = _in_pairs(map(self._as_duel_if_against_start, matches))
        return [self._duels(round_, match) for match in matches]

    def _as_duel_if_against_start(self, match: LoggedMatch) -> LoggedMatch:
        if match.opponent is None or self._settings.opponents[match.opponent].player != Player(self._settings.start):
            return match
        return match.model_copy(update={"second": self._start, "opponent": None})

    def _duels(self, round_: Round, match: LoggedMatch) -> Duels:
        assert match.second is not None
        played = match.played(self._settings.relative)
        shape = len(match.seeds), len(self._space.knobs)
        first, second = np.broadcast_to(match.first, shape), np.broadcast_to(match.second, shape)
        failed = played.failures()
        has_result = ~np.isnan(match.scores).any(axis=(0, 2))
        return Duels(
            first,
            second,
            np.where(has_result, played.leads(known=self._score_ranges[round_.effort]), np.nan),
            failed,
            hung=_hung(match, played),
            kind=self._kind(round_),
            against_start=match.opponent is None and np.array_equal(match.second, self._start),
            slope=1.0 if match.opponent is None else self._slope(round_.effort, match.opponent, played),
            repeats=round_.repeats,
        )

    def _kind(self, round_: Round) -> Kind:
        is_the_question = round_.purpose == "watch" and not self._settings.opponents_are_chosen
        return Kind(self._first_level + len(self._efforts) - 1, round_.purpose == "dear" or is_the_question)

    def _slope(self, effort: str, opponent: int, played: Played) -> float:
        """Through an equal opponent a lead is half that of a direct duel. Through a far stronger one it is nothing."""
        record = self._records[effort, opponent]
        record += len(played.seeds) * np.array([played.mean_share(), 1])
        share = record[0] / record[1]
        return float(2 * share * (1 - share))

    def findings(self) -> list[Finding]:
        may_circle = not self._settings.solo and not self._settings.opponents_are_chosen
        return [*self.search.failures.findings(), *(self._circle() if may_circle else ())]

    def _circle(self) -> Iterator[Circle]:
        """Where self-play would take a knob to a value that is plainly worse against the start."""
        misled = {place: belief for place, belief in enumerate(self.search.beliefs) if belief.misled > PLAINLY_MISLED}
        if not misled:
            return
        best = self.search.best()
        favoured = best.copy()
        finished = self.search.points(self.search.failures.finished)
        for place, belief in misled.items():
            points = belief.within(*finished[:, place])
            top = points[np.argmax(belief.strength(points, Kind(self.search.model.level)))]
            if belief.gain(top) < belief.gain(best[place]) - SLIGHT:
                favoured[place] = top
        kept, led = (self._space.values(self.search.written(points)) for points in (best, favoured))
        if names := [name for name in kept if kept[name] != led[name]]:
            yield Circle(
                best={name: kept[name] for name in names}, latest={name: led[name] for name in names}, path=[led]
            )

    def spreads(self) -> list[float]:
        return [float(f"{belief.spread():.3g}") for belief in self.search.beliefs if isinstance(belief, Hill)]

    def curves(self, result: Floats) -> Curves:
        curves, profiles = [], []
        parts = zip(self._space.knobs, self.search.beliefs, self._start.tolist(), result.tolist(), strict=True)
        for knob, belief, start, value in parts:
            logits = belief.measured(belief.places)
            logits = logits - np.interp(knob.scaled(start), belief.places, logits)
            curves.append(self._curve(knob, belief, logits, start, value))
            profiles.append(Profile(points=belief.places, gains=self._sign * self._unit * logits))
        return Curves(knobs=curves, profiles=profiles)

    @property
    def _unit(self) -> float:
        return self.search.model.score_per_logit if self._settings.solo else ELO_PER_LOG_ODDS

    @property
    def _sign(self) -> int:
        return -1 if self._settings.minimise else 1

    def _curve(self, knob: Knob, belief: Belief, logits: Floats, start: float, result: float) -> KnobCurve:
        """`logits` are the gains at the belief's places."""
        codes = _shown_points(belief, knob.scaled(result))
        if isinstance(belief, Hill):
            precision = np.ptp(codes) / CURVE_POINTS / 10 or belief.spread()
            codes = np.exp(codes) if knob.log else codes
            if knob.kind == "int":
                codes = np.round(codes)
            else:
                codes = np.array([knob.tidied(code, precision * (code if knob.log else 1)) for code in codes.tolist()])
        codes = np.unique([*codes, start, result])
        points, base = np.log(codes) if knob.log else codes, knob.scaled(start)
        gains = np.where(points == base, 0, np.interp(points, belief.places, logits))
        margins = Z_95 * OVERCONFIDENCE * np.sqrt(belief.variances(points, base))
        effect: Bearing = "too few games to say"
        if belief.sureness(points, base) > SURE:
            effect = "matters"
        elif np.all(np.abs(gains) + margins < SLIGHT):
            effect = "flat"
        middle, low, high = (
            [float(f"{each:z.4g}") for each in self._unit * (self._sign * gains + side * margins)]
            for side in (0, -1, 1)
        )
        curve = KnobCurve(name=knob.name, effect=effect, values=list(map(knob.decoded, codes.tolist())))
        if self._settings.solo:
            return curve.model_copy(update={"mean": middle, "mean_low": low, "mean_high": high})
        return curve.model_copy(update={"elo": middle, "elo_low": low, "elo_high": high})


def _shown_points(belief: Belief, result: float) -> Floats:
    """Evenly over where the search has been, and is looking."""
    if not isinstance(belief, Hill):
        return belief.places
    ends = [belief.start, result, *belief.probed[[1, -2]]]
    return np.linspace(min(ends), max(ends), CURVE_POINTS)


def _hung(match: LoggedMatch, played: Played) -> NDArray[np.bool_]:
    """By side and seed."""
    scores = np.zeros_like(match.scores)
    for lineup, row, seat, reason in match.faults:
        if seat is not None and TIMED_OUT in reason:
            scores[lineup, row, seat] = FORFEIT
    return replace(played, scores=scores).failures()


def _in_pairs(matches: Iterable[LoggedMatch]) -> Iterator[LoggedMatch]:
    """Two candidates that played the same opponent on the same seeds have in effect had a duel."""
    waiting: dict[int | None, LoggedMatch] = {}
    for match in matches:
        if match.second is not None:
            yield match
        elif first := waiting.pop(match.opponent, None):
            later = [fault._replace(lineup=fault.lineup + len(first.scores)) for fault in match.faults]
            both = {"scores": np.vstack([first.scores, match.scores]), "faults": first.faults + later}
            yield first.model_copy(update={"second": match.first, **both})
        else:
            waiting[match.opponent] = match
