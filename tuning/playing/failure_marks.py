"""Many judges give a wrong answer a cost of 0 or -1, which would be the best of all. Only the user can tell."""

import numpy as np

from params.errors import InputError
from sim.contract import Floats, Target

USUAL_MARKS = {0.0, 1.0}  # costs of 0 and -1, which a search must not even begin to learn from
MOST_MARKS = 2  # more kinds of score than this on the far side of zero are a scale, not marks
ENOUGH_GAMES = 24  # to have seen such a scale


class FailureMarks:
    """Scores are those of the contract, where a cost is negative and higher is better."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._games = self._ordinary = 0
        self._others: set[float] = set()

    def note(self, scores: Floats) -> None:
        if self._target.may_mark_failures and len(self._others) <= MOST_MARKS:
            finished = scores[np.isfinite(scores)]
            self._games += len(finished)
            self._ordinary += int((finished < 0).sum())
            self._others.update(finished[finished >= 0].tolist())
            if self._games >= ENOUGH_GAMES or self._others <= USUAL_MARKS:
                self.refuse_if_seen()

    def refuse_if_seen(self) -> None:
        others = sorted(self._others)
        if not self._ordinary or not 0 < len(others) <= MOST_MARKS or any(score % 1 for score in others):
            return
        if not self._target.minimise and others != [0]:
            return
        marks = [-int(score) for score in others]
        raise InputError(
            f"{self._target.name}: a run scored {' and another '.join(map(str, marks))}, which beats every other "
            "score, and is also how many judges mark a wrong answer. Say which it is in [match], and go on with the "
            f"same command: failure = {marks if len(marks) > 1 else marks[0]} if that run failed, or failure = false "
            "if the score is real."
        )
