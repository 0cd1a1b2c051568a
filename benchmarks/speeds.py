"""The gain at real speed for equal CPU: the planned search against each single speed.

    python -m benchmarks.speeds [BOT ...] [--by planned,1,3,12,50] [--seeds 8]

Real speed is cheap here, and a simulated clock charges each game and build as a contest bot's would cost. A budget is
in the time of so many games at real speed.
"""

import argparse
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple
from unittest import mock

import numpy as np

from benchmarks.landscapes import Landscape
from benchmarks.objectives import Board, PricedBuilds, objective
from benchmarks.running import Inline, searched, study_in_memory
from benchmarks.samplers import strength
from params.schema import Values, number
from sim.contract import Efforts, Floats, Outcomes, Plan, Player, Seeds, Target
from sim.process import clock
from tuning.playing.workers import Deliver, Games, play_batch
from tuning.study import stage
from tuning.study.budget import Budget
from tuning.study.forecast import forecast

REAL_SECONDS = 10.0  # of a game's thinking
BUDGETS = (120, 500, 2500)  # half an hour on one core is about the first, and a night the last
SPEEDS = (1, 3, 12, 50)

# A bot's game at a speed, and the effort to play it at.
AtSpeed = Callable[[float], tuple[Target, str]]


def _board(name: str, real_work: int, speed: float) -> tuple[Target, str]:
    board = objective(name)
    assert isinstance(board, Board)
    board.work = real_work / speed
    return board, "only"


def _puzzle(speed: float) -> tuple[Target, str]:
    """Depth 3 costs about 12 times as much as depth 2, and 70 times as much as depth 1."""
    return objective("puzzle-depth1"), "depth3" if speed < 2 else "depth2" if speed < 25 else "depth1"


def _hills(headroom: float, drift: float, speed: float) -> tuple[Target, str]:
    """Ten knobs. Every other top moves with the speed, and every knob matters more when there is little time."""
    weights = np.geomspace(1, 0.1, 10) / np.geomspace(1, 0.1, 10).sum()
    fastness = math.log(speed) / math.log(max(SPEEDS))
    real_tops = math.sqrt(headroom / 150) * np.tile([1, 1, -1, -1], 3)[:10]
    tops = 10 + 4 * (real_tops + drift * fastness * np.array([-1, 0, 1, 0, 1, 0, -1, 0, 1, 0]))

    def loss(table: Floats) -> Floats:
        return (1 + fastness) * 150 * ((table - tops) / 4) ** 2 @ weights

    return Landscape("hills", [number(f"x{place}", 10, -math.inf, math.inf) for place in range(10)], loss), "only"


class Bot(NamedTuple):
    at_speed: AtSpeed
    judging_games: int = 0
    fixed_seconds: float = 0.05  # of a game
    build_seconds: float = 0.0
    start: Values | None = None


TUNED_ANNEALER: Values = {
    "first_heat": 0.12,
    "last_heat": 0.02,
    "swap_share": 0.0,
    "longest_move": 30,
    "restarts": 1,
    "keep_best": True,
}
BOTS = {
    "steady": Bot(partial(_hills, 100, 0)),
    "drifting": Bot(partial(_hills, 100, 1.2)),
    "drifting+built": Bot(partial(_hills, 100, 1.2), build_seconds=3),
    "drifting+fixed": Bot(partial(_hills, 100, 1.2), fixed_seconds=1),
    "already-right": Bot(partial(_hills, 0, 1.2)),
    "tree_search": Bot(partial(_board, "tree_search", 1500), 1000),
    "annealer": Bot(partial(_board, "annealer", 20_000), 200),
    "tuned-annealer": Bot(partial(_board, "annealer", 20_000), 400, start=TUNED_ANNEALER),
    "puzzle": Bot(_puzzle, 1000),
}


class AnySpeed(Efforts):
    top_speed = max(SPEEDS)
    are_written = False

    def speed_of(self, effort: str) -> float:
        return float(effort.removesuffix("x"))

    def at_speed(self, effort: str, speed: float | None) -> str:
        return effort if speed is None else f"{speed:g}x"

    def cost_ratio(self, effort: str, other: str) -> float:
        return self.speed_of(other) / self.speed_of(effort)


class Clocked(Target):
    """The bot as one with a marked clock. `now` is the time that its games and builds would have taken."""

    name = reference = "clocked"
    efforts = AnySpeed("1x")
    plan = Plan(600, efforts.names, "1x")
    deterministic = False

    def __init__(self, bot: Bot) -> None:
        self._bot = bot
        self._games: dict[str, tuple[Target, str]] = {}
        self._built: set[tuple[str, tuple[object, ...]]] = set()
        self.now = 0.0
        self.builds = PricedBuilds(bot.build_seconds)
        real, _ = bot.at_speed(1)
        start = real.schema.defaults() | (bot.start or {})
        self.schema = replace(real.schema, knobs=tuple(replace(knob, default=start[knob.name]) for knob in real.schema))
        self.seats, self.symmetric, self.relative = real.seats, real.symmetric, real.relative

    def game_seconds(self, effort: str) -> float:
        return self._bot.fixed_seconds + REAL_SECONDS / self.efforts.speed_of(effort)

    def play(self, players: Sequence[Player], effort: str, seeds: Seeds) -> Outcomes:
        if effort not in self._games:
            self._games[effort] = self._bot.at_speed(self.efforts.speed_of(effort))
        self.now += len(seeds) * self.game_seconds(effort)
        if self._bot.build_seconds:
            sets = {(effort, tuple(each.in_game(row).values.values())) for each in players for row in range(len(seeds))}
            self.now += len(sets - self._built) * self._bot.build_seconds
            self._built |= sets
        game, own_effort = self._games[effort]
        return game.play(players, own_effort, seeds)

    def gain(self, values: Values, seed: int) -> float:
        real, effort = self._bot.at_speed(1)
        if not isinstance(real, Landscape):
            real.schema, real.efforts = self.schema, Efforts(effort)
        return strength(real, values, self._bot.judging_games, seed) if values != self.schema.defaults() else 0.0


class Priced(Inline):
    """Workers whose games take the simulated time."""

    def __init__(self, target: Clocked) -> None:
        super().__init__(target)
        self._clocked = target

    def submit(self, batch: Sequence[Games], deliver: Deliver) -> None:
        seconds = sum(len(games.seeds) * self._clocked.game_seconds(games.effort) for games in batch)
        deliver(replace(play_batch(self._clocked, batch), seconds=seconds))


class Run(NamedTuple):
    gain: float
    planned_games: int
    games: int
    seconds: float  # as a share of the budget, with the timing


def run(name: str, budget: int, speed: int | None, seed: int) -> Run:
    """With no `speed`, as it is planned."""
    target = Clocked(BOTS[name])
    seconds = budget * REAL_SECONDS
    context = study_in_memory(target, [Budget(seconds=seconds)], seed, Priced(target), f"{speed}x" if speed else None)
    with mock.patch.object(clock, "now", lambda: target.now), mock.patch.object(stage, "SAVE_SECONDS", math.inf):
        attempt = forecast(context.arena, context.settings, jobs=1).attempt
        context = replace(context, settings=context.settings.model_copy(update={"attempts": [attempt]}))
        record = searched(context)
    planned = sum(plan.expected_games or 0 for plan in attempt.stages)
    return Run(target.gain(record.params, seed), planned, record.games, target.now / seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bots", nargs="*", default=list(BOTS), help=", ".join(BOTS))
    parser.add_argument("--by", default=",".join(["planned", *map(str, SPEEDS)]))
    parser.add_argument("--budgets", type=int, nargs="+", default=BUDGETS)
    parser.add_argument("--seeds", type=int, default=8)
    options = parser.parse_args()
    columns = options.by.split(",")
    print("| Bot | Budget | " + " | ".join(columns) + " |")
    print("|---" * (len(columns) + 2) + "|")
    for name in options.bots:
        for budget in options.budgets:
            cells = []
            for column in columns:
                speed = None if column == "planned" else int(column)
                gains = [run(name, budget, speed, seed).gain for seed in range(options.seeds)]
                cells.append(f"{np.mean(gains):z.1f} ±{1.96 * np.std(gains, ddof=1) / np.sqrt(len(gains)):.1f}")
            print(f"| {name} | {budget:,} | " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    main()
