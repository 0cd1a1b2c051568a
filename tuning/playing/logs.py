"""One game, with all that was said in it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from params.errors import printable
from params.files import write_atomically
from sim.contract import Outcomes, Player, Target

HEADING = "# A game in evaltune."
KEY = "# < is a line that it was sent, > one that it answered, with the time since it was asked, and ! its stderr."


def is_game_log(text: str) -> bool:
    return text.startswith(HEADING)


def reported_scores(target: Target, outcomes: Outcomes) -> list[float | None]:
    """Of the first game. None for a bot that failed, or a game with no result."""
    scores = -outcomes.scores[0] if target.minimise else outcomes.scores[0]
    return [score if np.isfinite(score) else None for score in scores.tolist()]


def score_text(score: float | None) -> str:
    return "failed" if score is None else f"{score:z.15g}"


def logged_game(target: Target, named: Sequence[tuple[str, Player]], effort: str, seed: int, log: Path) -> Outcomes:
    seats = [f"# player {seat} is {printable(name)}" for seat, (name, _) in enumerate(named, 1)]
    write_atomically(log, "\n".join([f"{HEADING} Seed {seed}, effort {effort}.", *seats, KEY, ""]).encode())
    players = [replace(player, log=str(log.absolute())) for _, player in named]
    outcomes = target.play(players, effort, np.array([seed]))
    ending = [replace(fault, stderr="").told() for fault in outcomes.faults]
    ending.append(f"Scores: {', '.join(map(score_text, reported_scores(target, outcomes)))}")
    with log.open("ab") as file:
        file.write("".join(f"# {line}\n" for line in ending).encode())
    return outcomes
