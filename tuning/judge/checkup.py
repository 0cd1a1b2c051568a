"""`tune check`: a few games that show whether a target is fit to be tuned."""

import math
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from params.errors import RunError
from params.schema import Knob, Value, Values
from sim.contract import Player, Target
from tuning.judge.statistics import ELO_PER_LOG_ODDS, Z_95, Floats
from tuning.play.faults import START, FaultLog, described
from tuning.play.matches import Sitting
from tuning.play.seeds import SeedStream

SEEDS = 6
Finding = tuple[bool, str]  # whether all is well, and a sentence


def _far_value(knob: Knob, upward: bool) -> Value:
    if knob.numeric:
        return knob.checked(knob.high if upward else knob.low)
    options = [option for option in knob.choices or (False, True) if option != knob.default]
    return options[-1 if upward else 0]


def _extreme(target: Target, upward: bool) -> Values:
    moved = {knob.name: _far_value(knob, upward) for knob in target.schema if not knob.held}
    return target.schema.repaired(target.schema.defaults() | moved, frozenset(moved))


def findings(target: Target, jobs: int) -> Iterator[Finding]:
    start, effort = Player(target.schema.defaults()), target.efforts[0]
    faults, seeds = FaultLog(target, [(START, start)]), SeedStream("compare", 0).take(SEEDS)

    def scores(first: Player, rest: Player = start) -> Floats:
        players = [first, *[rest] * (target.seats - 1)]
        with ThreadPoolExecutor(jobs) as pool:
            games = list(pool.map(lambda seed: target.play(players, effort, np.array([seed])), seeds))
        faults.record(Sitting(players, effort, SEEDS, [fault for game in games for fault in game.faults]))
        return np.vstack([game.scores for game in games])

    began = time.monotonic()
    plain = scores(start)
    seconds = (time.monotonic() - began) / SEEDS
    if faults.entries:
        raise RunError("\n".join(map(described, faults.entries.values())))
    yield True, f"{SEEDS} games with the starting values finished without a fault."
    for opponent in target.opponents:
        if opponent.player and opponent.player.command:
            scores(start, opponent.player)
    yield from ((False, described(entry).replace("candidates", "an opponent")) for entry in faults.entries.values())
    faults.entries.clear()
    extremes = [Player(_extreme(target, upward)) for upward in (False, True)]
    played = np.hstack([plain, *map(scores, extremes)])
    repeats = np.array_equal(
        played[:, : 2 * target.seats], np.hstack([scores(start), scores(extremes[0])]), equal_nan=True
    )
    yield _seed_finding(target, repeats, varies=not (played == played[0]).all())
    yield _parameter_finding(repeats, changes=not np.array_equal(played, np.tile(plain, 3), equal_nan=True))
    yield from (
        (True, "With every knob at one end of its range: " + described(entry)) for entry in faults.entries.values()
    )
    hourly = 3600 / seconds
    reach = Z_95 * (np.std(plain, ddof=1) * 2 if target.seats == 1 else 2 * ELO_PER_LOG_ODDS) / math.sqrt(hourly)
    precision = f"+/-{reach:.2g} {'in the score' if target.seats == 1 else 'Elo'}"
    yield (
        True,
        f"About {hourly:,.0f} games an hour at effort {effort} with {jobs} at a time. "
        f"An hour measures a change to {precision}.",
    )


def _seed_finding(target: Target, repeats: bool, varies: bool) -> Finding:
    if repeats and varies:
        return True, "The seed takes effect: the same seed repeats a game, and other seeds give other games."
    if repeats:
        return (
            False,
            "The seed may have no effect: every seed gave the same scores. "
            "Check the referee's flag ('-d seed=N' or '-seed N').",
        )
    causes = "the referee ignores the seed ('-d seed=N' or '-seed N'?), or the bot uses the clock or its own randomness"
    return not target.deterministic, f"The same seed did not repeat a game, so the seed may not take effect: {causes}."


def _parameter_finding(repeats: bool, changes: bool) -> Finding:
    if not changes:
        return False, "The parameters do not seem to reach the bot: extreme values changed no score. Check bot.params."
    if repeats:
        return True, "The parameters reach the bot: extreme values change its games."
    return (
        True,
        "Games do not repeat, so this cannot tell whether the parameters reach the bot. Try tune scan on one knob.",
    )
