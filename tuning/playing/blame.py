"""Whose fault a game without a result was. A referee that times out or dies has often only waited for a bot."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sim.contract import FORFEIT, Outcomes, Player, Seeds, Target


def with_blame(target: Target, players: Sequence[Player], effort: str, seeds: Seeds, baseline: Player) -> Outcomes:
    """Play, and turn a void game into a loss for a player that cannot finish that seed even against itself."""
    outcomes = target.play(players, effort, seeds)
    if not outcomes.faults:
        return outcomes
    scores, faults = outcomes.scores.copy(), []
    for fault in outcomes.faults:
        seated = [player.in_game(fault.row) for player in players]
        guilty = _culprits(target, seated, effort, seeds[[fault.row]], baseline) if fault.seat is None else []
        if guilty:
            scores[fault.row] = [FORFEIT if seat in guilty else 0.0 for seat in range(len(seated))]
        faults += [replace(fault, seat=seat) for seat in guilty] or [fault]
    return replace(outcomes, scores=scores, faults=faults)


def _culprits(target: Target, seated: list[Player], effort: str, seed: Seeds, baseline: Player) -> list[int]:
    def fails(player: Player) -> bool:
        return not np.isfinite(target.play([player] * len(seated), effort, seed).scores).all()

    distinct = [player for seat, player in enumerate(seated) if player not in seated[:seat]]
    suspects = distinct if len(distinct) == 1 else list(filter(fails, distinct))
    if suspects == distinct and (baseline in distinct or fails(baseline)):
        return []
    return [seat for seat, player in enumerate(seated) if player in suspects]
