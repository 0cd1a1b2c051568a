"""What each change of a result is worth: the result plays itself with that change undone."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from params.schema import Schema, Values
from sim.contract import Player
from tuning.judge.comparison import samples_in
from tuning.judge.matches import judged
from tuning.judge.results import Explanation, MatchResult, Undoing
from tuning.playing.arena import Arena
from tuning.playing.matches import Match, Played, games_per_sample
from tuning.playing.seeds import SeedStream

# Shares of the games.
FIRST_LOOK, CLOSER_LOOKS, GROUPS, NARROWING, JUDGING = 0.2, 0.48, 0.1, 0.1, 0.12
CLOSER_ROUNDS, HEADLINE = 4, 5  # the largest few figures are the ones that people read
SHORTLIST = HEADLINE + 3
MOST_GROUPED = 6
TOLERANCE = 0.15  # of the gain, that a smaller set may seem to lose
MOST_LOST = 0.5  # of the gain: what its own match must rule out, for it to be said to keep the gain

Knobs = tuple[str, ...]


def _shortlists(knobs: int) -> list[int]:
    """How many knobs each closer look has. Of very many, each look keeps half."""
    halving: list[int] = []
    count = 2 * SHORTLIST
    while 2 * count <= knobs:
        halving.insert(0, count)
        count *= 2
    return halving + [SHORTLIST] * max(1, CLOSER_ROUNDS - len(halving)) if knobs else []


class Explainer:
    def __init__(self, arena: Arena, schema: Schema, start: Values, result: Values, effort: str, seed: int) -> None:
        self._arena = arena
        self._schema = schema
        self._start = start
        self._result = result
        self._effort = effort
        self._seeds = SeedStream("choose", seed, starts=arena.target.starts)
        self._unseen = SeedStream("explain", seed, starts=arena.target.starts)
        self._changed = tuple(name for name, value in result.items() if value != start[name])
        self._played: dict[Knobs, list[Played]] = {}
        self._games = 0

    def _without(self, knobs: Collection[str]) -> Values:
        undone = self._result | {name: self._start[name] for name in knobs}
        return self._schema.repaired(undone, frozenset(self._changed) - set(knobs))

    def _play(self, pairs: Sequence[tuple[Values, Values]], games: float) -> list[Played]:
        """The games are shared out evenly, each pair on seeds of its own."""
        target = self._arena.target
        samples = samples_in(target, max(2 * games_per_sample(target), int(games / max(1, len(pairs)))), self._seeds)
        played = self._arena.play(
            [Match(Player(one), Player(other), self._effort, self._seeds.take(samples)) for one, other in pairs]
        )
        self._games += sum(each.games for each in played)
        return played

    def _undo(self, sets: Sequence[Knobs], games: float) -> None:
        for knobs, played in zip(
            sets, self._play([(self._result, self._without(knobs)) for knobs in sets], games), strict=True
        ):
            self._played.setdefault(knobs, []).append(played)

    def _cost(self, knobs: Knobs) -> tuple[float, float]:
        """As a lead, with its standard error."""
        leads = Played.joined(self._played[knobs]).leads()
        unit = float(np.abs(leads).max()) or 1.0
        variance = np.var(leads / unit) + 1 / len(leads)  # as if one more had been decided, so a few ties prove little
        return unit * float(np.mean(leads / unit)), unit * math.sqrt(variance / len(leads))

    def _judged(self, played: Played) -> MatchResult:
        return judged(self._arena.target, played, self._effort)

    def _undoing(self, knobs: Knobs) -> Undoing:
        name = "all the changes" if knobs == self._changed and len(knobs) > 1 else " + ".join(knobs)
        return Undoing(**dict(self._judged(Played.joined(self._played[knobs]))), name=name, knobs=list(knobs))

    def run(self, games: int) -> Explanation:
        singles: list[Knobs] = [(name,) for name in self._changed]
        self._undo(singles, FIRST_LOOK * games)
        counts = _shortlists(len(singles))
        for count in counts:
            self._undo(self._in_doubt(singles, count), CLOSER_LOOKS * games / len(counts))
        singles.sort(key=lambda knobs: -self._cost(knobs)[0])
        groups = self._groups(singles, GROUPS * games)
        kept = self._fewest([name for (name,) in singles], NARROWING * games)
        self._seeds = self._unseen  # what was chosen is judged on other seeds and starts
        minimal = self._without([name for name in self._changed if name not in kept])
        trials = None
        if len(kept) < len(singles):
            trials = list(
                map(self._judged, self._play([(minimal, self._start), (minimal, self._result)], JUDGING * games))
            )
        holds = trials is not None and self._keeps_the_gain(trials[1])
        return Explanation(
            knobs=list(map(self._undoing, singles)),
            groups=list(map(self._undoing, groups)),
            minimal=minimal if holds else self._result,
            minimal_knobs=kept if holds else list(self._changed),
            minimal_against_start=trials[0] if trials and holds else None,
            minimal_against_full=trials[1] if trials and holds else None,
            games=self._games,
        )

    def _in_doubt(self, singles: Sequence[Knobs], count: int) -> list[Knobs]:
        """Those that may be among the largest. One that is plainly small needs no more games."""
        costs = {knobs: self._cost(knobs) for knobs in singles}
        hopes = sorted(singles, key=lambda knobs: -abs(costs[knobs][0]) - costs[knobs][1])
        return hopes[:count]

    def _keeps_the_gain(self, against_full: MatchResult) -> bool:
        gain = self._undoing(self._changed).gain.middle
        return against_full.result != "worse" and not against_full.too_few and against_full.gain.low > -MOST_LOST * gain

    def _groups(self, singles: Sequence[Knobs], games: float) -> list[Knobs]:
        """Knobs that cost less to undo together than one of them does alone only make sense together."""
        if len(singles) < 2:
            return []
        large = [name for (name,) in singles[:MOST_GROUPED] if self._cost((name,))[0] > 2 * self._cost((name,))[1]]
        tried = [tuple(large[:size]) for size in range(2, len(large) + 1) if size < len(singles)]
        tried += [(large[0], other) for other in large[2:4]]
        self._undo([self._changed, *tried], games)

        def is_joint(knobs: Knobs) -> bool:
            (together, error) = self._cost(knobs)
            alone = [self._cost((name,)) for name in knobs]
            sum_error = math.hypot(error, *(each for _, each in alone))
            return together + 2 * sum_error < sum(cost for cost, _ in alone) and together < alone[0][0] + error

        joint = sorted(filter(is_joint, tried), key=lambda knobs: self._cost(knobs)[0])
        return [*joint[:2], self._changed]

    def _fewest(self, ranked: list[str], games: float) -> list[str]:
        """Bisects for the shortest head of the ranking that the whole result does not clearly beat."""
        if len(ranked) < 2:
            return ranked
        gain = max(0.0, self._cost(self._changed)[0])
        low = 0
        high = len(ranked)
        steps = math.ceil(math.log2(len(ranked)))
        while high - low > 1:
            middle = (low + high) // 2
            self._undo([rest := tuple(ranked[middle:])], games / steps)
            low, high = (low, middle) if self._cost(rest)[0] <= TOLERANCE * gain else (middle, high)
        return ranked[:high]
