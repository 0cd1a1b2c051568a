"""Does the verdict hold up? Studies, judged as `tune start` judges them, on games whose truth is known.

python -m benchmarks.calibration [--studies 1000]
"""

import argparse
import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from benchmarks.landscapes import LANDSCAPES, Landscape, chance_of, win_chance
from benchmarks.objectives import TableTarget
from benchmarks.running import quiet_arena, searched, study_in_memory
from params.schema import Values, number
from sim.contract import FORFEIT, VOID, Floats, Player, Seeds, Target
from tuning.judge.comparison import match_of
from tuning.judge.explanation import Explainer
from tuning.judge.matches import judged
from tuning.judge.ratings import RoundRobin
from tuning.judge.results import Interval, Verdict
from tuning.judge.statistics import LAST_LOOK
from tuning.records.estimate import shown, strength_curve
from tuning.records.journal import CURVES, StageRecord, judgement_key
from tuning.study.budget import Budget
from tuning.study.judging import Judging, is_to_go_on
from tuning.study.running import run_attempts

START = 0.2
KNOBS = [number("x", START, 0, 1)]


class Coin(TableTarget):
    """Nothing matters."""

    def scores(self, tables: list[Floats], seeds: Seeds) -> Floats:
        return np.column_stack([chance_of(seeds + seat * 2**31, *tables) for seat in range(self.seats)])


class OneSidedVoids(Coin):
    """A fifth of the games that a changed set would lose to the start have no result."""

    def scores(self, tables: list[Floats], seeds: Seeds) -> Floats:
        scores, starts = super().scores(tables, seeds), np.hstack(tables) == START
        start_won = (starts.sum(axis=1) == 1) & starts[np.arange(len(seeds)), scores.argmax(axis=1)]
        return np.where((start_won & (chance_of(seeds + 2**40, *tables) < 0.2))[:, None], VOID, scores)


class RareCrashes(Coin):
    """Alone, a changed set scores a little more, and crashes in one game of a hundred."""

    seats = 1

    def scores(self, tables: list[Floats], seeds: Seeds) -> Floats:
        changed = tables[0] != START
        return np.where(
            changed & (chance_of(seeds + 2**40) < 0.01)[:, None],
            FORFEIT,
            1000 + 300 * chance_of(seeds)[:, None] + 2 * changed,
        )


class Disasters(Coin):
    """Alone, a changed set earns 10 a game, and loses 1,000 in one of a hundred."""

    seats = 1

    def scores(self, tables: list[Floats], seeds: Seeds) -> Floats:
        gain = 10 - 1000 * (chance_of(seeds + 2**40) < 0.01)
        return 100 + 20 * chance_of(seeds)[:, None] + (tables[0] != START) * gain[:, None]


class NoisyShares(Coin):
    """Alone, as an annealer that is seeded by the time: the knob does nothing, and scores vary by a third."""

    seats, relative = 1, True

    def scores(self, tables: list[Floats], seeds: Seeds) -> Floats:
        size = 1 + 99 * chance_of(seeds)
        score = size * (700 + 600 * chance_of(seeds + 2**40, *tables))
        return (-score if self.minimise else score)[:, None]


class NoisyCosts(NoisyShares):
    minimise = True


class HeavyTail(Coin):
    """Alone, the knob does nothing, and a few games score a hundred times the usual."""

    seats = 1

    def scores(self, tables: list[Floats], seeds: Seeds) -> Floats:
        return (chance_of(seeds, *tables) ** -0.7)[:, None]


class FewStarts(Coin):
    starts = 24

    def scores(self, tables: list[Floats], seeds: Seeds) -> Floats:
        return super().scores(tables, seeds % 24)


class TrueGain(Coin):
    """Any change is worth so many Elo."""

    def __init__(self, elo: float) -> None:
        super().__init__("gain", KNOBS)
        self._elo = elo

    def scores(self, tables: list[Floats], seeds: Seeds) -> Floats:
        first, second = (self._elo * (table[:, 0] != START) for table in tables)
        won = chance_of(seeds, *tables) < win_chance(first - second)
        return np.column_stack([won, ~won]).astype(float)


def _crowd(seed: int) -> Target:
    target = Coin("crowd", KNOBS)
    target.seats = 3 + seed % 6
    return target


FAMILIES: dict[str, Callable[[int], Target]] = {
    "nothing matters": lambda _: Coin("coin", KNOBS),
    "one-sided void games": lambda _: OneSidedVoids("voids", KNOBS),
    "rare crashes": lambda _: RareCrashes("crashes", KNOBS),
    "skewed solo scores": lambda _: Disasters("disasters", KNOBS),
    "a heavy tail": lambda _: HeavyTail("tail", KNOBS),
    "noisy relative scores": lambda _: NoisyShares("shares", KNOBS),
    "noisy relative costs": lambda _: NoisyCosts("costs", KNOBS),
    "24 starts, declared": lambda _: FewStarts("starts", KNOBS),
    "three to eight players": _crowd,
    "a true gain of 20 Elo": lambda _: TrueGain(20),
}


def verdict(target: Target, seed: int, games: int = 1000) -> Verdict:
    """A short search would often leave the start alone, which is no test. So the verdict is always given a change."""
    context = study_in_memory(target, [Budget(20 * target.seats, verdict_games=games)], seed)
    record = searched(context)
    if record.params["x"] == START:
        record.params = {"x": START + 0.5 * np.random.default_rng(seed).random()}
    return Judging(context, [record], []).run().verdict


def called_better(family: str, comparisons: int) -> int:
    """Of so many matches between a changed set and the start, with no search before them."""
    games = 1000 if family in ("rare crashes", "skewed solo scores") else 96  # enough to meet what is rare
    count = 0
    for seed in range(comparisons):
        arena = quiet_arena(FAMILIES[family](seed))
        changed = Player({"x": START + 0.5 * np.random.default_rng(seed).random()})
        (played,) = arena.play([match_of(arena.target, changed, Player({"x": START}), "only", games, seed)])
        count += judged(arena.target, played, "only").result == "better"
    return count


def early_verdict(target: Target, seed: int, games: int = 200, goes_on: bool = False) -> Verdict:
    """As for games that are dear: it stops at the first of its planned looks that decides it.

    If it is left open and `goes_on`, it is given all the further games that it can take, whether it offers them or not.
    """
    context = study_in_memory(target, [Budget(20 * target.seats, verdict_games=games)], seed)
    attempt = context.settings.attempts[0].model_copy(update={"verdict_seconds": math.inf, "last_look": LAST_LOOK})
    context = replace(context, settings=context.settings.model_copy(update={"attempts": [attempt]}))
    changed = StageRecord(effort="only", params={"x": START + 0.5 * np.random.default_rng(seed).random()})
    judgement = Judging(context, [changed], []).run()
    if goes_on and is_to_go_on(judgement, attempt):
        judgement = Judging(context, [changed], []).gone_on(judgement)
    return judgement.verdict


def ever_better(seed: int, attempts: int = 6) -> bool:
    context = study_in_memory(Coin("coin", KNOBS), [Budget(20, verdict_games=100)] * attempts, seed)
    run_attempts(context)
    found = (context.journal.read(judgement_key(number + 1)) for number in range(attempts))
    return any(each and each.verdict.result == "better" for each in found)


def running_bands(landscape: Landscape, games: int, seed: int) -> list[tuple[Interval, float]]:
    """At a sixteenth, a quarter and all of a search: the band as it was then, and the truth."""
    context = study_in_memory(landscape, [Budget(games)], seed)
    record, settings, found = searched(context), context.settings, []
    for share in (1 / 16, 1 / 4, 1):
        points = [point for point in record.checkpoints if point.games <= share * games]
        so_far = record.model_copy(update={"checkpoints": points, "games": points[-1].games})
        if curve := strength_curve(settings, [so_far], only_now=True):
            found.append(
                (
                    shown(settings, curve.leads[-1]),
                    landscape.elo(dict(zip(settings.searched, points[-1].values, strict=True))),
                )
            )
    return found


def curve_bands(landscape: Landscape, games: int, seed: int) -> list[tuple[Interval, float]]:
    """Each point of each knob's curve but its start, and the truth there with the other knobs at the result."""
    context = study_in_memory(landscape, [Budget(games)], seed)
    result = searched(context).params
    curves = context.journal.read(CURVES)
    found = []
    for curve in curves.knobs if curves else ():
        start = context.settings.start[curve.name]
        base = landscape.elo(result | {curve.name: start})
        bands = map(Interval, curve.elo or (), curve.elo_low or (), curve.elo_high or ())
        for value, band in zip(curve.values, bands, strict=True):
            if value != start:
                found.append((band, landscape.elo(result | {curve.name: value}) - base))
    return found


def explained(seed: int, games: int = 4000) -> list[tuple[Interval, float]]:
    landscape = LANDSCAPES["lopsided-6"]()
    start = landscape.schema.defaults()
    result: Values = {name: 0.33 + 0.05 * place for place, name in enumerate(start)}
    found = Explainer(quiet_arena(landscape), landscape.schema, start, result, "only", seed).run(games)
    return [
        (each.interval, landscape.elo(result) - landscape.elo(result | {each.name: start[each.name]}))
        for each in found.knobs
    ]


def rated(seed: int, games: int = 300) -> list[tuple[Interval, float]]:
    landscape = LANDSCAPES["lopsided-6"]()
    sets = {str(value): dict.fromkeys(landscape.schema.by_name, value) for value in (0.3, 0.33, 0.4, 0.5)}
    truths = {name: landscape.elo(dict(values)) for name, values in sets.items()}
    found = RoundRobin(
        quiet_arena(landscape), [(name, Player(dict(values))) for name, values in sets.items()], "only", games, seed
    ).result()
    return [(each.interval, truths[each.name] - float(np.mean(list(truths.values())))) for each in found.players]


def coverage(pairs: list[tuple[Interval, float]]) -> tuple[float, float]:
    """The share that cover the truth, and the median half width."""
    covers = [interval.low <= truth <= interval.high for interval, truth in pairs]
    return float(np.mean(covers)), float(np.median([(interval.high - interval.low) / 2 for interval, _ in pairs]))


def print_comparisons(seeds: range) -> None:
    for name in FAMILIES:
        if "gain" not in name:
            print(f"{name}: 'better' in {called_better(name, len(seeds)) / len(seeds):.1%}", flush=True)


def print_verdicts(seeds: range) -> None:
    for name, target in FAMILIES.items():
        print(
            f"{name}: 'better' in {np.mean([verdict(target(seed), seed).result == 'better' for seed in seeds]):.1%}",
            flush=True,
        )
    print(
        f"nothing matters, extended five times: ever 'better' in {np.mean(list(map(ever_better, seeds[::4]))):.1%}",
        flush=True,
    )


def print_early_verdicts(seeds: range) -> None:
    for name in ("nothing matters", "one-sided void games", "noisy relative scores", "three to eight players"):
        found = [early_verdict(FAMILIES[name](seed), seed) for seed in seeds]
        print(f"{name}: 'better' in {np.mean([each.result == 'better' for each in found]):.1%}", flush=True)
    for elo in (50, 100, 200):
        found = [early_verdict(TrueGain(elo), seed) for seed in seeds]
        print(
            f"a true gain of {elo} Elo: 'better' in {np.mean([each.result == 'better' for each in found]):.1%}, after "
            f"{np.mean([each.games for each in found]):.0f} games of 200; the interval covers the truth in "
            f"{coverage([(each.interval, elo) for each in found])[0]:.1%}",
            flush=True,
        )


def print_open_verdicts(seeds: range) -> None:
    for name in ("nothing matters", "one-sided void games", "noisy relative scores", "three to eight players"):
        found = [early_verdict(FAMILIES[name](seed), seed, goes_on=True) for seed in seeds]
        print(f"{name}, gone on: 'better' in {np.mean([each.result == 'better' for each in found]):.1%}", flush=True)
    for elo in (25, 50):
        found = [early_verdict(TrueGain(elo), seed, goes_on=True) for seed in seeds]
        print(
            f"a true gain of {elo} Elo, gone on: 'better' in {np.mean([each.result == 'better' for each in found]):.1%}"
            f", after {np.mean([each.games for each in found]):.0f} games; the interval covers the truth in "
            f"{coverage([(each.interval, elo) for each in found])[0]:.1%}",
            flush=True,
        )


def print_intervals(seeds: range) -> None:
    landscapes = [make() for make in LANDSCAPES.values()]
    bands = [running_bands(landscapes[seed % len(landscapes)], 16_000, seed) for seed in seeds[: len(seeds) // 2]]
    found = {f"the running band, at {1000 * 4**part} games": [each[part] for each in bands] for part in range(3)}
    for games in (1, 4):
        found[f"explain, {2000 * games} games"] = [
            each for seed in seeds[::8] for each in explained(seed, 2000 * games)
        ]
        found[f"ratings, {200 * games} games a pair"] = [
            each for seed in seeds[::4] for each in rated(seed, 200 * games)
        ]
    for name, pairs in found.items():
        print(f"{name}: covers the truth in {coverage(pairs)[0]:.1%} of {len(pairs)}, at ±{coverage(pairs)[1]:.0f} Elo")


def print_curves(seeds: range) -> None:
    """With a hundredth of the studies on each landscape, of 2,000 games each."""
    shares = []
    for name, make in LANDSCAPES.items():
        if make().seats == 2:
            share, width = coverage([each for seed in seeds[::100] for each in curve_bands(make(), 2000, seed)])
            shares.append(share)
            print(f"{name}: the curves' bands cover the truth in {share:.0%}, at ±{width:.0f} Elo", flush=True)
    print(f"On average: {np.mean(shares):.0%}")


def main() -> None:
    parts = {
        "comparisons": print_comparisons,
        "verdicts": print_verdicts,
        "early": print_early_verdicts,
        "open": print_open_verdicts,
        "intervals": print_intervals,
        "curves": print_curves,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=1000)
    parser.add_argument("--only", choices=list(parts))
    options = parser.parse_args()
    for name, part in parts.items():
        if options.only in (None, name):
            part(range(options.studies))


if __name__ == "__main__":
    main()
