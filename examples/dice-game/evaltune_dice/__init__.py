"""Pig: roll a die as often as you dare, but a 1 loses the turn's points. The first to 100 wins."""

import numba
import numpy as np

GOAL = 100


@numba.njit
def games(hold_at: np.ndarray, chase: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    scores = np.zeros((len(seeds), 2))
    for game in range(len(seeds)):
        np.random.seed(seeds[game])  # all chance comes from the game's own seed
        totals, seat = scores[game], 0
        while totals.max() < GOAL:
            points, enough = 0, hold_at[seat, game] + chase[seat, game] * (totals[1 - seat] - totals[seat])
            while True:
                roll = np.random.randint(1, 7)
                if roll == 1:
                    break
                points += roll
                if points >= enough or totals[seat] + points >= GOAL:
                    totals[seat] += points
                    break
            seat = 1 - seat
    return scores


def play(seats: list[dict[str, np.ndarray]], seeds: np.ndarray) -> np.ndarray:
    return games(*(np.array([seat[knob] for seat in seats], float) for knob in ("hold_at", "chase")), seeds)


TARGET = {
    "params": {"hold_at": {"default": 8, "min": 2}, "chase": {"default": 0.0, "min": -1.0, "max": 1.0}},
    "match": {"python": play, "batched": True},
}
