"""Pig: roll a die as often as you dare, but a 1 loses the turn's points. The first to 100 wins."""

import random

GOAL = 100


def holds(bot: dict, turn_points: int, own: int, best_other: int) -> bool:
    if own + turn_points >= GOAL:
        return True
    if bot["all_in"] and best_other >= bot["all_in_from"]:
        return False
    return turn_points >= bot["hold_at"] + bot["chase"] * (best_other - own)


def play(seats: list[dict], seed: int) -> list[float]:
    dice = [random.Random(f"{seed} {seat}") for seat in range(len(seats))]
    scores = [0] * len(seats)
    while True:
        for seat, bot in enumerate(seats):
            points = 0
            while (roll := dice[seat].randint(1, 6)) > 1:
                points += roll
                if holds(bot, points, scores[seat], max(scores[:seat] + scores[seat + 1 :])):
                    scores[seat] += points
                    break
            if scores[seat] >= GOAL:
                return [float(score) for score in scores]
